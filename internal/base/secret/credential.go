package secret

import (
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/digest"
	"webagentd/internal/base/weburl"
)

// Credential is the set of headers that the user saved for one origin. It is nil if there are none.
type Credential http.Header

// ID returns a digest that identifies the headers without revealing them, or "" if c is empty.
func (c Credential) ID() string {
	if len(c) == 0 {
		return ""
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, name, strings.Join(c[name], "\n"))
	}
	sum := digest.Of(parts...)
	return hex.EncodeToString(sum[:])
}

// Secrets returns the secrets in c: tokens, passwords and session cookies. It omits values that grant no access, such
// as the flag in "ngrok-skip-browser-warning: true" or the cookie "theme=dark".
func (c Credential) Secrets() []string {
	var secrets []string
	for name, values := range c {
		for _, value := range values {
			secrets = append(secrets, findHeaderSecrets(name, value)...)
		}
	}
	return secrets
}

// FindInURL returns the secrets in u, including the Basic authentication token that encodes u.User.
func FindInURL(u *url.URL) []string {
	secrets := weburl.FindSecrets(u)
	if u.User != nil {
		password, _ := u.User.Password()
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	return secrets
}
