package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/upstream"
)

const (
	maxDownloadRedirects = 5
	maxDownloadRetries   = 5 // consecutive retries during which no byte arrives
	initialRetryDelay    = 250 * time.Millisecond
	maxRetryDelay        = time.Minute // a longer Retry-After fails the download
)

// Download requests the file at target through route. It follows redirects, except from HTTPS to another scheme, and
// retries HTTP 408, 429 and 5xx. If the connection fails, reading the body resumes with a Range request. The response
// has status 200, and the caller closes its body.
func Download(ctx context.Context, route *upstream.Route, target *url.URL) (*http.Response, error) {
	body := &resumableBody{ctx: ctx, route: route, target: target}
	response, err := body.open()
	if err != nil {
		return nil, err
	}
	response.Body = body
	return response, nil
}

// resumableBody reads target, and resumes with a new request after a connection failure.
type resumableBody struct {
	ctx    context.Context
	route  *upstream.Route
	target *url.URL

	currentBody io.ReadCloser
	offset      int64 // bytes returned by Read
	retryCount  int
}

func (b *resumableBody) Read(buffer []byte) (int, error) {
	for {
		count, readErr := b.currentBody.Read(buffer)
		b.offset += int64(count)
		if readErr == nil || errors.Is(readErr, io.EOF) {
			b.retryCount = 0
			return count, readErr
		}
		if count > 0 {
			return count, nil // the next Read returns the error again
		}
		b.currentBody.Close()
		if !b.waitForRetry(0) {
			return 0, errcode.Errorf(errcode.ConnectFailed, "the download from %s stopped at byte %d: %w",
				b.target.Host, b.offset, readErr).WithHint("try again later")
		}
		if _, err := b.open(); err != nil { //nolint:bodyclose // open stores the body in b.current
			return 0, err
		}
	}
}

func (b *resumableBody) Close() error { return b.currentBody.Close() }

// open sets b.current to a response body that is positioned at b.offset.
func (b *resumableBody) open() (*http.Response, error) {
	for {
		response, err := b.followRedirects()
		if err != nil {
			// A connection failure of the first request is not retried, since its cause is usually a setting.
			if b.offset > 0 && b.waitForRetry(0) {
				continue
			}
			return nil, err
		}
		status := response.StatusCode
		if status == http.StatusOK {
			// The server ignored Range. If skipping fails, the next Read fails too and retries.
			_, _ = io.CopyN(io.Discard, response.Body, b.offset)
		}
		isRequestedRange := status == http.StatusPartialContent && b.offset > 0 &&
			strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", b.offset))
		if status == http.StatusOK || isRequestedRange {
			b.currentBody = response.Body
			return response, nil
		}
		response.Body.Close()
		isTransient := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
		if !isTransient || !b.waitForRetry(ParseRetryAfter(response.Header)) {
			return nil, errcode.Errorf(errcode.HTTPStatus, "%s answered HTTP %d", b.target.Host, status).
				WithHint("try again later")
		}
	}
}

// followRedirects requests b.target from b.offset, and returns the first response that is not a redirect.
func (b *resumableBody) followRedirects() (*http.Response, error) {
	target := b.target
	for range maxDownloadRedirects + 1 {
		request := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{}}
		if b.offset > 0 {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", b.offset))
		}
		response, err := b.route.Do(request.WithContext(b.ctx))
		if err != nil {
			return nil, err
		}
		location := response.Header.Get("Location")
		if response.StatusCode/100 != 3 || location == "" {
			return response, nil
		}
		response.Body.Close()
		next, err := target.Parse(location)
		if err != nil || next.Scheme != "https" && next.Scheme != target.Scheme {
			return nil, errcode.Errorf(errcode.BackendFailed, "%s redirected to a download that is not over HTTPS", target.Host)
		}
		target = next
	}
	return nil, errcode.Errorf(errcode.HTTPStatus, "%s redirected more than %d times", target.Host, maxDownloadRedirects)
}

// waitForRetry sleeps for retryAfter, or with exponential backoff if that is 0. It reports whether to retry.
func (b *resumableBody) waitForRetry(retryAfter time.Duration) bool {
	if b.retryCount == maxDownloadRetries || retryAfter > maxRetryDelay {
		return false
	}
	delay := cmp.Or(retryAfter, initialRetryDelay<<b.retryCount)
	b.retryCount++
	select {
	case <-b.ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
