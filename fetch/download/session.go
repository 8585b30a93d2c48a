package download

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/publicsuffix"

	"webagentd/guard"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/upstream"
)

const (
	// maxRetryDelay is the longest Retry-After that a Session waits for. A response with a longer one is returned.
	maxRetryDelay = 3 * time.Second

	maxDrainBytes = 4 << 10
	drainTimeout  = 50 * time.Millisecond
)

// SessionOptions configure a Session.
type SessionOptions struct {
	Guard         *guard.Guard
	Authenticator *Authenticator
	RequestBudget *RequestBudget
	Timeout       time.Duration // the caller's total timeout; Get waits for a Retry-After of at most half of it
}

// Session sends the requests of one redirect chain, which share a cookie jar. It is not safe for concurrent use.
type Session struct {
	options   SessionOptions
	transport http.RoundTripper
	cookies   http.CookieJar // nil until a response sets a cookie
	lastURL   *url.URL
}

// NewSession returns a Session with options and an empty cookie jar.
func (s *Service) NewSession(options SessionOptions) *Session {
	return &Session{options: options, transport: options.Authenticator.Wrap(s.Transport(options.Guard))}
}

// Get sends a GET request for u, and repeats it once if the response has a short Retry-After. It follows no redirect.
func (s *Session) Get(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	if s.options.Authenticator != nil && s.lastURL != nil && !weburl.IsSameOrigin(u, s.lastURL) {
		s.cookies = nil // the cookies may be derived from the saved headers, and a cookie's scope is wider than an origin
	}
	s.lastURL = u
	resp, err := s.sendRequest(ctx, u, header)
	if err != nil {
		return nil, err
	}
	delay := NewResponse(u, resp).RetryDelay()
	if delay == 0 || delay > min(maxRetryDelay, s.options.Timeout/2) {
		return resp, nil
	}
	Drain(resp)
	progress.Report(ctx, "%s asked for a wait of %s", u.Host, textutil.FormatDuration(delay))
	if err := backend.Sleep(ctx, delay); err != nil {
		return nil, err
	}
	return s.sendRequest(ctx, u, header)
}

func (s *Session) sendRequest(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	if err := s.options.RequestBudget.Consume(1); err != nil {
		return nil, err
	}
	if u.User == nil && weburl.HasSecret(u) {
		ctx = upstream.WithAtMostOnce(ctx) // the token in u may be valid for one request
	}
	req := (&http.Request{Method: http.MethodGet, URL: weburl.StripUserinfo(u), Header: header.Clone()}).WithContext(ctx)
	if u.User != nil {
		password, _ := u.User.Password()
		req.SetBasicAuth(u.User.Username(), password)
	}
	if s.cookies != nil {
		for _, cookie := range s.cookies.Cookies(u) {
			req.AddCookie(cookie)
		}
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if cookies := resp.Cookies(); len(cookies) > 0 {
		if s.cookies == nil {
			s.cookies, _ = cookiejar.New(
				&cookiejar.Options{PublicSuffixList: publicsuffix.List},
			) // cookiejar.New never returns an error
		}
		s.cookies.SetCookies(u, cookies)
	}
	return resp, nil
}

// IsTLSUnsupported reports whether err shows that the server does not accept TLS. It is false for an invalid certificate,
// which must not cause a retry over plain HTTP.
func IsTLSUnsupported(err error) bool {
	return errcode.CodeOf(err) == errcode.ConnectFailed &&
		(errors.Is(err, syscall.ECONNREFUSED) || errors.As(err, new(tls.RecordHeaderError)))
}

// Drain closes resp's body. It first reads a short body, so that the connection can be reused.
func Drain(resp *http.Response) {
	defer resp.Body.Close()
	if resp.ContentLength > 0 && resp.ContentLength <= maxDrainBytes {
		timer := time.AfterFunc(drainTimeout, func() { resp.Body.Close() })
		defer timer.Stop()
		_, _ = io.Copy(io.Discard, resp.Body)
	}
}
