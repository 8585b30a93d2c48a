package guard

import (
	"net/http"
	"net/url"
	"strings"

	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
)

// secretHeaders are the request headers whose values are masked in that request's log entry, such as a renewed session
// cookie or a proxy client's credentials.
var secretHeaders = []string{"Authorization", "Cookie"}

// buildRequestMask returns c.CredentialMask, extended with the credentials in header.
func (c Caller) buildRequestMask(header http.Header) secret.Mask {
	mask := c.CredentialMask
	for _, name := range secretHeaders {
		if len(header[name]) > 0 {
			mask = mask.Union(secret.NewLogMask(secret.Credential{name: header[name]}))
		}
	}
	return mask
}

// formatLogURL returns the origin t and the path of u, without path parameters. mask is applied before the path is
// truncated, since a truncated secret would not match.
func formatLogURL(t dialTarget, u *url.URL, mask secret.Mask) string {
	path, _, _ := strings.Cut(mask.Apply(u.EscapedPath()), ";") // a path parameter is often a session ID
	return t.scheme + "://" + mask.Apply(t.formatAuthority()) + textutil.Truncate(path, maxLoggedPathChars)
}
