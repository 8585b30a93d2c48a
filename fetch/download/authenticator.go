package download

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/weburl"
)

// Authenticator adds one origin's saved headers to the requests that load one page. If the origin renews or deletes a
// saved cookie, later requests send the updated cookies. A nil Authenticator adds nothing. It is safe for concurrent
// use.
type Authenticator struct {
	origin *url.URL

	mu         sync.Mutex
	credential secret.Credential // copied on write
	secrets    []string
}

// NewAuthenticator returns an Authenticator that sends credential to origin, or nil if credential is nil.
func NewAuthenticator(origin *url.URL, credential secret.Credential) *Authenticator {
	if credential == nil {
		return nil
	}
	return &Authenticator{origin: origin, credential: credential, secrets: credential.Secrets()}
}

// Credential returns the saved headers with the current value of each cookie.
func (a *Authenticator) Credential() secret.Credential {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.credential
}

// Secrets returns the secrets in the saved headers and in each renewal of a saved cookie.
func (a *Authenticator) Secrets() []string {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.secrets)
}

// Wrap returns a transport that calls next, and adds the saved headers to requests for a.origin. After a request to
// another origin it adds none, so that another site cannot redirect an authenticated request to an arbitrary URL.
func (a *Authenticator) Wrap(next http.RoundTripper) http.RoundTripper {
	if a == nil {
		return next
	}
	return &authenticatedTransport{authenticator: a, next: next}
}

// updateCookies applies each of updates that has the name of a saved cookie.
func (a *Authenticator) updateCookies(updates []*http.Cookie) {
	a.mu.Lock()
	defer a.mu.Unlock()
	pairs := splitCookies(http.Header(a.credential))
	changed := false
	for _, update := range updates {
		index := findCookie(pairs, update.Name)
		if index < 0 {
			continue
		}
		changed = true
		if isExpired(update) {
			pairs = slices.Delete(pairs, index, index+1)
			continue
		}
		pairs[index] = (&http.Cookie{Name: update.Name, Value: update.Value, Quoted: update.Quoted}).String()
		a.secrets = append(a.secrets, secret.Credential{"Cookie": {pairs[index]}}.Secrets()...)
	}
	if changed {
		a.credential = maps.Clone(a.credential)
		setCookies(http.Header(a.credential), pairs)
	}
}

type authenticatedTransport struct {
	authenticator *Authenticator
	next          http.RoundTripper
	crossedOrigin atomic.Bool
}

func (t *authenticatedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !weburl.IsSameOrigin(req.URL, t.authenticator.origin) {
		t.crossedOrigin.Store(true)
	}
	if t.crossedOrigin.Load() {
		return t.next.RoundTrip(req)
	}
	authenticated := req.Clone(guard.WithSavedHeaders(req.Context()))
	maps.Copy(authenticated.Header, t.authenticator.Credential())
	cookies := splitCookies(authenticated.Header)
	for _, pair := range splitCookies(req.Header) {
		if name, _, _ := strings.Cut(pair, "="); findCookie(cookies, name) < 0 {
			cookies = append(cookies, pair)
		}
	}
	setCookies(authenticated.Header, cookies)
	resp, err := t.next.RoundTrip(authenticated)
	if err != nil {
		return nil, err
	}
	t.authenticator.updateCookies(resp.Cookies())
	resp.Request = req
	return resp, nil
}

// splitCookies returns the name=value pairs of header's Cookie field verbatim. http.ParseCookie would reject values
// that browsers send, such as JSON.
func splitCookies(header http.Header) []string {
	var pairs []string
	for pair := range strings.SplitSeq(header.Get("Cookie"), ";") {
		pair = strings.TrimSpace(pair)
		if pair != "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func setCookies(header http.Header, pairs []string) {
	header.Del("Cookie")
	if len(pairs) > 0 {
		header.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// findCookie returns the index in pairs of the cookie called name, or -1.
func findCookie(pairs []string, name string) int {
	return slices.IndexFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func isExpired(cookie *http.Cookie) bool {
	return cookie.MaxAge < 0 || cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())
}
