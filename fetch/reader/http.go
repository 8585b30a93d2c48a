package reader

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/httpbody"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/internal/base/weburl"
)

const (
	maxResponseBytes = 32 << 20
	maxRedirects     = 5
)

// bufferedResponse is an HTTP response whose body has been read.
type bufferedResponse struct {
	status int
	header http.Header
	body   []byte
}

func (r bufferedResponse) isHTML() bool {
	return strings.Contains(r.header.Get("Content-Type"), "html")
}

// sendRequest sends request through transport and follows its redirects. It sends the Authorization header only to
// request's origin.
func sendRequest(transport http.RoundTripper, request *http.Request) (bufferedResponse, error) {
	client := http.Client{
		Transport: transport,
		CheckRedirect: func(next *http.Request, previous []*http.Request) error {
			if len(previous) > maxRedirects {
				redirect := bufferedResponse{status: next.Response.StatusCode}
				return newStatusError(redirect, "%s redirected more than %d times", request.URL.Host, maxRedirects)
			}
			if !weburl.IsSameOrigin(next.URL, request.URL) {
				next.Header.Del("Authorization")
			}
			next.Header.Del("Referer") // the previous URL's query may contain an API key
			return nil
		},
	}
	request.Header.Set("User-Agent", version.UserAgent())
	request.Header.Set("Accept-Encoding", "gzip")
	resp, err := client.Do(request) //nolint:bodyclose // readResponse closes it
	if err != nil {
		return bufferedResponse{}, wrapTransportError(request, err)
	}
	return readResponse(request, resp)
}

func readResponse(request *http.Request, resp *http.Response) (bufferedResponse, error) {
	body, err := httpbody.Read(request.Context(), resp, maxResponseBytes)
	if errors.Is(err, httpbody.ErrTooLarge) {
		return bufferedResponse{}, errcode.Errorf(errcode.TooLarge, "the response from %s is larger than %s",
			request.URL.Host, textutil.FormatByteSize(maxResponseBytes))
	}
	if err != nil {
		return bufferedResponse{}, wrapTransportError(request, err)
	}
	return bufferedResponse{status: resp.StatusCode, header: resp.Header, body: body}, nil
}

func wrapTransportError(request *http.Request, err error) error {
	if failure, ok := errors.AsType[*errcode.Error](err); ok {
		return failure
	}
	if ctxErr := request.Context().Err(); ctxErr != nil {
		return errcode.AsError(ctxErr)
	}
	return errcode.Errorf(errcode.ConnectFailed, "the response from %s was truncated or malformed", request.URL.Host).
		WithHint("try again")
}

// newStatusError returns an http_status error with resp's status, and the start of its body unless that is HTML. The
// status determines whether a cached copy is deleted.
func newStatusError(resp bufferedResponse, format string, args ...any) *errcode.Error {
	err := errcode.Errorf(errcode.HTTPStatus, format, args...)
	err.Status = resp.status
	if !resp.isHTML() {
		prefix := resp.body[:min(len(resp.body), utf8.UTFMax*errcode.PublicBodyChars+1)]
		err.Body = textutil.Truncate(strings.TrimSpace(textutil.Sanitize(string(prefix))), errcode.PublicBodyChars)
	}
	return err
}

// apiCall is one of several concurrent API calls.
type apiCall func(context.Context) error

// runConcurrently runs jobs and returns the first error.
func runConcurrently(ctx context.Context, jobs ...apiCall) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range jobs {
		group.Go(func() error {
			_, err := panics.Call(func() (any, error) { return nil, run(ctx) })
			return err
		})
	}
	return group.Wait()
}
