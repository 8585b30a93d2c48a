package reader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
)

const (
	gitHubAPIOrigin  = "https://api.github.com"
	gitHubRawOrigin  = "https://raw.githubusercontent.com"
	gitHubAPIVersion = "2026-03-10"
	// unsupportedVersionTTL is how long requests omit gitHubAPIVersion after GitHub has rejected it.
	unsupportedVersionTTL = 24 * time.Hour
	gitHubTokenHint       = "`webagentd key import github` saves the token of a signed-in gh command"
)

var errGone = errors.New("HTTP 410")

// gitHubClient adds GitHub's token, rate limits and ETags to a session.
type gitHubClient struct {
	*apiSession
	tokenRejected   atomic.Bool
	responseParts   []page.APIResponsePart      // the responses that the page is built from; guarded by mu
	prefetchedByURL map[string]bufferedResponse // the changed responses that revalidate received, by URL; guarded by mu
}

// get returns the response for address, whose status must be 200.
func (c *gitHubClient) get(ctx context.Context, address string) (bufferedResponse, error) {
	resp, isPrefetched := c.takePrefetched(address)
	var err error
	if !isPrefetched {
		resp, err = c.requestPart(ctx, page.APIResponsePart{URL: address})
	}
	c.recordPart(address, resp)
	if err != nil {
		return bufferedResponse{}, err
	}
	return resp, c.checkStatus(resp)
}

// getJSON decodes the response of get into target.
func (c *gitHubClient) getJSON(ctx context.Context, address string, target any) error {
	resp, err := c.get(ctx, address)
	if err != nil {
		return err
	}
	return c.decodeResponse(resp.body, target)
}

// requestPart sends a conditional GET for part. If GitHub or an organization rejects the token, it retries without it,
// since public pages need none.
func (c *gitHubClient) requestPart(ctx context.Context, part page.APIResponsePart) (bufferedResponse, error) {
	isRawHost := strings.HasPrefix(part.URL, gitHubRawOrigin+"/")
	if c.APIKey == "" || c.tokenRejected.Load() || !isRawHost && !isGitHubAPIURL(part.URL) {
		return c.sendVersioned(ctx, part, "")
	}
	resp, err := c.sendVersioned(ctx, part, c.APIKey)
	isRejected := resp.status == http.StatusUnauthorized || resp.status == http.StatusForbidden
	mayBeRejected := isRawHost && resp.status == http.StatusNotFound // the raw host returns 404 for an invalid token
	if !isRejected && !mayBeRejected {
		return resp, err
	}
	resp, err = c.sendVersioned(ctx, part, "")
	if isRejected || resp.status == http.StatusOK {
		c.tokenRejected.Store(true)
		c.addCodedCaveat(page.CaveatTransport, "GitHub rejected GITHUB_TOKEN, so this was read without it")
	}
	return resp, err
}

func isGitHubAPIURL(address string) bool { return strings.HasPrefix(address, gitHubAPIOrigin+"/") }

// sendVersioned requests part with token and gitHubAPIVersion. If GitHub has retired that version, it omits the version
// header.
func (c *gitHubClient) sendVersioned(ctx context.Context, part page.APIResponsePart, token string) (bufferedResponse, error) {
	versionHealth := c.Cooldowns.GetOrCreate(c.serviceName, "retired version")
	if versionHealth.Cooldown() == nil {
		resp, err := c.sendOnce(ctx, part, token, gitHubAPIVersion)
		if !isVersionError(resp) {
			return resp, err
		}
		versionHealth.Pause(backend.Failf(backend.BadResponse, "API version %s is retired", gitHubAPIVersion),
			unsupportedVersionTTL)
	}
	return c.sendOnce(ctx, part, token, "")
}

func isVersionError(resp bufferedResponse) bool {
	return (resp.status == http.StatusBadRequest || resp.status == http.StatusGone) &&
		bytes.Contains(bytes.ToLower(resp.body), []byte("version"))
}

// sendOnce requests part once. token and apiVersion may be empty.
func (c *gitHubClient) sendOnce(
	ctx context.Context,
	part page.APIResponsePart,
	token, apiVersion string,
) (bufferedResponse, error) {
	callCtx := ctx
	if isGitHubAPIURL(part.URL) { // apiTimeout does not apply to other hosts, which serve large files
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeout(ctx, apiTimeout)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(callCtx, http.MethodGet, part.URL, nil)
	if err != nil {
		return bufferedResponse{}, c.newFallbackError("returned a malformed link")
	}
	// GitHub may ban a client that sends requests while it is rate-limited.
	health := c.Cooldowns.GetOrCreate(c.serviceName, request.URL.Host, token)
	if health.Cooldown() != nil {
		return bufferedResponse{}, c.newRateLimitError()
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	if apiVersion != "" {
		request.Header.Set("X-GitHub-Api-Version", apiVersion)
	}
	if part.ETag != "" {
		request.Header.Set("If-None-Match", part.ETag)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := sendRequest(c.Transport, request)
	if err != nil && ctx.Err() == nil && errcode.CodeOf(err) != errcode.TooLarge {
		return bufferedResponse{}, c.newTransportError(err)
	}
	if limit := parseRateLimit(resp); limit != nil {
		health.Record(limit)
		return bufferedResponse{}, c.newRateLimitError()
	}
	return resp, err
}

// parseRateLimit returns the failure for resp if it reports a primary or secondary rate limit, with status 403 or 429,
// and otherwise nil.
func parseRateLimit(resp bufferedResponse) *backend.Failure {
	hasDelay := resp.header.Get("X-RateLimit-Remaining") == "0" || resp.header.Get("Retry-After") != ""
	isLimited := resp.status == http.StatusTooManyRequests ||
		resp.status == http.StatusForbidden && (hasDelay || bytes.Contains(resp.body, []byte("rate limit")))
	if !isLimited {
		return nil
	}
	failure := backend.NewResponseFailure(backend.RateLimited, resp.status, resp.header)
	if !hasDelay {
		failure.RetryAfter = 0 // X-RateLimit-Reset refers to the primary limit, which is not the one that was reached
	}
	return failure
}

// checkStatus returns nil if resp has status 200, a final error for 404 and 451, and otherwise a FallbackError.
func (c *gitHubClient) checkStatus(resp bufferedResponse) error {
	switch resp.status {
	case http.StatusOK:
		return nil
	case http.StatusNotFound:
		return newStatusError(resp, "GitHub has no such page (%w)", errNotFound).
			WithHint("check the URL; %s", c.formatAccessHint())
	case http.StatusUnavailableForLegalReasons:
		return newStatusError(resp, "GitHub has removed this page (HTTP %d)", resp.status)
	}
	err := c.newFallbackError(fmt.Sprintf("answered HTTP %d", resp.status))
	if resp.status == http.StatusGone && !isVersionError(resp) {
		err.cause = newStatusError(resp, "%w", errGone)
	}
	return err
}

func (c *gitHubClient) formatAccessHint() string {
	if c.tokenRejected.Load() {
		return "GitHub rejected GITHUB_TOKEN, which may have expired or lack the organization's approval"
	}
	return "a private repository needs a valid GITHUB_TOKEN with access to it" +
		formatIf(c.APIKey == "", " ("+gitHubTokenHint+")")
}

func (c *gitHubClient) newRateLimitError() error {
	reason := "GitHub's API rate limit was reached, so the web page was read instead and may lack some comments or files"
	if c.APIKey == "" || c.tokenRejected.Load() {
		reason += "; a valid GITHUB_TOKEN raises the limit (" + gitHubTokenHint + ")"
	}
	return &FallbackError{Reason: reason}
}

// newListJob returns an apiCall that reads the list at address into items. It sends no request if count points to 0.
func newListJob[T any](c *gitHubClient, items *[]T, count *int, address, noun string) apiCall {
	return func(ctx context.Context) (err error) {
		if count == nil || *count > 0 {
			*items, err = listAll[T](ctx, c.apiSession, c.get, address+"?per_page=100", noun)
		}
		return err
	}
}

// ignoreNotFound returns nil if err is a 404, which is valid for an optional resource, and otherwise err.
func ignoreNotFound(err error) error {
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

type gitHubAccount struct{ Login string }

// name returns the login, or "ghost", which is GitHub's name for a deleted account.
func (a gitHubAccount) name() string { return cmp.Or(a.Login, "ghost") }
