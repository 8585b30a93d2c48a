package headless

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/secret"
)

// addCredential adds s.Header to request. For cookies with the same name, the order of precedence is s.jar, s.Header,
// request.Header. Cookies are concatenated as strings, because net/http drops some values that servers accept.
func (s *credentialScope) addCredential(request *http.Request) {
	var renewedPairs []string
	for _, cookie := range s.jar.Cookies(request.URL) {
		renewedPairs = append(renewedPairs, cookie.String())
	}
	var pairs []string
	seenNames := map[string]bool{}
	for _, line := range slices.Concat(renewedPairs, s.Header["Cookie"], request.Header["Cookie"]) {
		for pair := range strings.SplitSeq(line, ";") {
			pair = strings.TrimSpace(pair)
			if name, _, _ := strings.Cut(pair, "="); !seenNames[name] {
				seenNames[name] = true
				pairs = append(pairs, pair)
			}
		}
	}
	for name, values := range s.Header {
		request.Header[name] = values
	}
	if pairs != nil {
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
}

// filterSetCookies moves HttpOnly cookies and renewals of the credential from header, the response header for u, to
// s.jar. The browser must not store them, because it sends a cookie to every port of a host and from any frame. Other
// cookies, such as a CSRF token, remain in header.
func (s *credentialScope) filterSetCookies(u *url.URL, header http.Header) {
	header["Set-Cookie"] = slices.DeleteFunc(header["Set-Cookie"], func(line string) bool {
		cookie, err := http.ParseSetCookie(line)
		if err != nil {
			return true
		}
		if !cookie.HttpOnly && !s.matchesCredential(cookie) {
			return false
		}
		s.jar.SetCookies(u, []*http.Cookie{cookie})
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, value := range (secret.Credential{"Cookie": {cookie.Name + "=" + cookie.Value}}).Secrets() {
			if !slices.Contains(s.issuedSecrets, value) {
				s.issuedSecrets = appendBounded(s.issuedSecrets, value)
			}
		}
		return true
	})
}

func (s *credentialScope) buildIssuedCookieMask() secret.Mask {
	s.mu.Lock()
	defer s.mu.Unlock()
	return secret.NewMask(s.issuedSecrets...)
}

// matchesCredential reports whether cookie has the name of a saved cookie, or a value that is part of a saved header.
func (s *credentialScope) matchesCredential(cookie *http.Cookie) bool {
	if _, err := (&http.Request{Header: s.Header}).Cookie(cookie.Name); err == nil {
		return true
	}
	for _, values := range s.Header {
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, cookie.Value) }) {
			return true
		}
	}
	return false
}
