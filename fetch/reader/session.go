package reader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/textutil"
)

const (
	// apiTimeout is the timeout of one API call. It is shorter than a fetch's, so that the web page can be loaded
	// afterwards.
	apiTimeout = 12 * time.Second
	// maxListPages limits the requests for one paginated list, such as comments or files.
	maxListPages = 50
)

var (
	errNotFound     = errors.New("HTTP 404")
	nextLinkPattern = textutil.LazyRegexp(`<([^>]+)>;\s*rel="next"`)
)

// apiSession is the state of the API calls for one page. It is safe for concurrent use.
type apiSession struct {
	Env
	serviceName string
	// accessHint explains how to authenticate. It is added to the caveat for a rate limit or a 401, 403 or 404.
	accessHint string

	mu      sync.Mutex
	caveats page.Caveats
}

// addCaveat adds a page.CaveatPartial caveat whose text is format with args.
func (s *apiSession) addCaveat(format string, args ...any) {
	s.addCodedCaveat(page.CaveatPartial, fmt.Sprintf(format, args...))
}

func (s *apiSession) addCodedCaveat(code page.CaveatCode, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caveats = s.caveats.Merge(page.Caveats{{Code: code, Text: text}})
}

// newFallbackError returns a FallbackError whose reason is problem, a predicate such as "is rate-limited".
func (s *apiSession) newFallbackError(problem string) *FallbackError {
	return &FallbackError{Reason: s.serviceName + "'s API " + problem + ", so the web page was read instead"}
}

func (s *apiSession) withAccessHint(err *FallbackError) *FallbackError {
	if s.accessHint != "" {
		err.Reason += "; " + s.accessHint
	}
	return err
}

func (s *apiSession) newMalformedError() error {
	return s.newFallbackError("sent a malformed response")
}

func (s *apiSession) newTransportError(err error) error {
	return s.newFallbackError(fmt.Sprintf("could not be read (%s)", backend.Classify(err).Reason))
}

// newUnexpectedStatusError returns the FallbackError for resp, whose status is not 200.
func (s *apiSession) newUnexpectedStatusError(resp bufferedResponse) error {
	err := s.newFallbackError(fmt.Sprintf("answered HTTP %d", resp.status))
	switch resp.status {
	case http.StatusNotFound:
		err.cause = newStatusError(resp, "%w", errNotFound)
		return s.withAccessHint(err)
	case http.StatusUnauthorized, http.StatusForbidden:
		return s.withAccessHint(err)
	}
	return err
}

// callAPI sends a GET request, or a POST if jsonBody is not nil, and returns the response for any status but 429.
// A rate limit or a network error is a FallbackError.
func (s *apiSession) callAPI(ctx context.Context, address string, jsonBody []byte) (bufferedResponse, error) {
	callCtx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(callCtx, http.MethodGet, address, bytes.NewReader(jsonBody))
	if err != nil {
		return bufferedResponse{}, s.newFallbackError("returned a malformed link")
	}
	request.Header.Set("Accept", "application/json")
	if jsonBody != nil {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
	}
	cooldownKey := []string{s.serviceName, s.TransportKey, request.URL.Host, s.APIKey}
	if s.Cooldowns.Find(cooldownKey...).Cooldown() != nil {
		return bufferedResponse{}, s.withAccessHint(s.newFallbackError("is rate-limited"))
	}
	resp, err := sendRequest(s.Transport, request)
	switch {
	case ctx.Err() != nil:
		return bufferedResponse{}, ctx.Err()
	case err != nil:
		return bufferedResponse{}, s.newTransportError(err)
	case resp.status == http.StatusTooManyRequests:
		s.Cooldowns.GetOrCreate(cooldownKey...).Record(backend.NewStatusFailure(resp.status, resp.header))
		return bufferedResponse{}, s.withAccessHint(s.newFallbackError("is rate-limited"))
	}
	return resp, nil
}

// get sends a GET request to address, and returns an error unless the status is 200.
func (s *apiSession) get(ctx context.Context, address string) (bufferedResponse, error) {
	resp, err := s.callAPI(ctx, address, nil)
	if err == nil && resp.status != http.StatusOK {
		err = s.newUnexpectedStatusError(resp)
	}
	return resp, err
}

// getJSON decodes the response of get into target.
func (s *apiSession) getJSON(ctx context.Context, address string, target any) error {
	resp, err := s.get(ctx, address)
	if err != nil {
		return err
	}
	return s.decodeResponse(resp.body, target)
}

// getFunc sends a GET request whose status must be 200.
type getFunc func(ctx context.Context, address string) (bufferedResponse, error)

// listAll returns the items of the list at address, following its Link headers. If the list does not exist or a later
// page fails, it returns the items so far and adds a caveat, in which noun is the plural name of an item.
func listAll[T any](ctx context.Context, s *apiSession, get getFunc, address, noun string) ([]T, error) {
	var allItems []T
	totalBytes := 0
	for pageIndex := 0; pageIndex < maxListPages && totalBytes < maxResponseBytes; pageIndex++ {
		var items []T
		resp, err := get(ctx, address)
		if err == nil {
			err = s.decodeResponse(resp.body, &items)
		}
		if errors.Is(err, errNotFound) || pageIndex > 0 && errors.As(err, new(*FallbackError)) {
			s.addCaveat("%s did not return all of the %s", s.serviceName, noun)
			return allItems, nil
		}
		if err != nil {
			return nil, err
		}
		allItems = append(allItems, items...)
		totalBytes += len(resp.body)
		nextLink := nextLinkPattern().FindStringSubmatch(resp.header.Get("Link"))
		if nextLink == nil {
			return allItems, nil
		}
		address = nextLink[1]
	}
	s.addCaveat("only the first %d %s are shown", len(allItems), noun)
	return allItems, nil
}
