package daemon

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"webagentd/fetch/reader"
)

// privacyLookupTimeout is the timeout of the DNS lookup in isPrivateURL, which delays the search.
const privacyLookupTimeout = time.Second

var (
	// publicModuleHosts are public code hosts, which need no DNS lookup. Module paths on them stay searchable on a
	// machine that resolves names only through its proxy.
	publicModuleHosts = []string{
		"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org", "google.golang.org", "go.dev",
		"pkg.go.dev", "gopkg.in", "k8s.io", "sigs.k8s.io", "go.uber.org", "go.opentelemetry.io", "cloud.google.com",
	}
	// fileExtensionTLDs are the top-level domains that are also common file extensions, as in main.rs/lib.rs.
	fileExtensionTLDs = []string{"rs", "sh", "pl", "pm", "cc", "ml", "tf", "mk", "so", "am", "ac", "zip", "java"}
)

// isPrivateURL reports whether u must be withheld from search providers under the settings of s. That is true if u is
// read with saved headers or an API key, and unless its host is known to be public: a name that does not resolve may
// be an intranet host behind a proxy or a disconnected VPN.
func isPrivateURL(ctx context.Context, s *requestScope, u *url.URL) bool {
	if isReadWithCredentials(s, u) {
		return true
	}
	if slices.Contains(publicModuleHosts, u.Hostname()) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, privacyLookupTimeout)
	defer cancel()
	verdict, err := s.guard.Evaluate(ctx, u)
	if len(verdict.Addresses) == 0 {
		return !isFileName(u.Hostname())
	}
	return err != nil || s.guard.MayBeAllowListed(ctx, u)
}

// isReadWithCredentials reports whether s has saved headers for u's host, or an API key for u's reader.
func isReadWithCredentials(s *requestScope, u *url.URL) bool {
	for origin := range s.settings.Credentials {
		saved, err := url.Parse(origin)
		if err == nil && strings.TrimPrefix(saved.Hostname(), "www.") == strings.TrimPrefix(u.Hostname(), "www.") {
			return true
		}
	}
	site := reader.FindSite(u)
	return site != nil && s.settings.Variables[site.KeyVariable] != ""
}

// isFileName reports whether host is one label followed by one of fileExtensionTLDs.
func isFileName(host string) bool {
	_, extension, _ := strings.Cut(host, ".")
	return slices.Contains(fileExtensionTLDs, extension)
}
