package download

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// maxCooldown caps the time for which a Retry-After suspends requests to a host.
const maxCooldown = time.Hour

// Response is the status and header of a response from URL.
type Response struct {
	URL    *url.URL
	Status int
	Header http.Header
}

// NewResponse returns the status and header of resp, which u sent.
func NewResponse(u *url.URL, resp *http.Response) Response {
	return Response{URL: u, Status: resp.StatusCode, Header: resp.Header}
}

// IsSuccess reports whether the status is 2xx.
func (r Response) IsSuccess() bool { return r.Status/100 == 2 }

// IsRedirect reports whether r redirects to its Location header.
func (r Response) IsRedirect() bool {
	return r.Status >= http.StatusMultipleChoices && r.Status <= http.StatusPermanentRedirect &&
		r.Status != http.StatusNotModified && r.Header.Get("Location") != ""
}

// IsPartial reports whether r is a 206 whose Content-Range does not cover the whole document.
func (r Response) IsPartial() bool {
	if r.Status != http.StatusPartialContent {
		return false
	}
	var lastByte, totalBytes int64
	_, err := fmt.Sscanf(r.Header.Get("Content-Range"), "bytes 0-%d/%d", &lastByte, &totalBytes)
	return err != nil || lastByte+1 != totalBytes
}

// RetryDelay returns the Retry-After duration of a 429 or 503 response, or 0.
func (r Response) RetryDelay() time.Duration {
	isOutage := r.Status == http.StatusServiceUnavailable && r.Header.Get("Retry-After") != ""
	if r.Status == http.StatusTooManyRequests || isOutage {
		return min(backend.ParseRetryAfter(r.Header), maxCooldown)
	}
	return 0
}

// StatusError returns the http_status error for r, with a hint that depends on the status.
func (r Response) StatusError() *errcode.Error {
	delay := r.RetryDelay()
	err := errcode.Errorf(errcode.HTTPStatus, "%s answered %w", r.URL.Host, &statusError{status: r.Status, retryDelay: delay})
	err.Status = r.Status
	switch {
	case delay > 0:
		err.Message += " and asked for a wait of " + textutil.FormatDuration(delay)
		hintSuffix := ""
		if r.Status == http.StatusServiceUnavailable {
			hintSuffix = ", unless it is allow-listed and you fetch with fresh"
		}
		return err.WithHint("try again in %s; until then no request is sent to this host%s",
			textutil.FormatDuration(delay), hintSuffix)
	case r.Status == http.StatusNotFound || r.Status == http.StatusGone:
		return err.WithHint("check the URL, or search for where the page has moved")
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		return err.WithHint("the page requires a sign-in or blocks automated clients; try render always, or another source")
	case r.Status == http.StatusTooManyRequests || r.Status > http.StatusInternalServerError:
		return err.WithHint("the site is unavailable or overloaded; try again later")
	case r.Status == http.StatusInternalServerError:
		return err.WithHint("the server failed on this request; its response or its log may give the cause")
	case r.Status == http.StatusPartialContent:
		return err.WithHint("the server sent a byte range instead of the whole page; try again, or try another source")
	}
	return err.WithHint("check the URL, or try another source")
}

// statusError is the cause of an http_status error.
type statusError struct {
	status     int
	retryDelay time.Duration
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status)))
}

// GetStatus returns the HTTP status of err if it is an http_status error, and otherwise 0.
func GetStatus(err error) int {
	if failure, ok := errors.AsType[*errcode.Error](err); ok {
		return failure.Status
	}
	return 0
}

// GetRetryDelay returns the RetryDelay of the response that caused err, or 0 if err is not an http_status error.
func GetRetryDelay(err error) time.Duration {
	if failure, ok := errors.AsType[*statusError](err); ok {
		return failure.retryDelay
	}
	return 0
}
