package provider

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// Site is a domain with its subdomains, optionally narrowed to a path.
type Site struct {
	Host string
	Path string // "", or starting with a slash and not ending with one
}

// maxSiteChars allows for the longest domain name plus a path.
const maxSiteChars = 500

// ParseSite parses input in any of the forms go.dev, *.go.dev, site:go.dev, https://www.go.dev/ and github.com/golang.
// The result is safe to use in a query operator.
func ParseSite(input string) (Site, error) {
	text := strings.TrimPrefix(strings.TrimSpace(input), "site:")
	if !strings.Contains(text, "://") {
		text = "https://" + strings.TrimLeft(text, "*.")
	}
	if len(text) <= maxSiteChars && text == textutil.SanitizeLine(text) && !strings.ContainsAny(text, ` "()|,!*<>`) {
		if u, err := weburl.Parse(text, nil); err == nil && u.User == nil {
			site := Site{Host: strings.TrimPrefix(normalizeHost(u), "www."), Path: strings.TrimRight(u.EscapedPath(), "/")}
			if site.Host != "" && strings.Trim(site.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == "" {
				return site, nil
			}
		}
	}
	return Site{}, fmt.Errorf("%q is not a domain", textutil.Truncate(input, 80))
}

func (s Site) String() string { return s.Host + s.Path }

// Contains reports whether u is on s.Host or a subdomain, and under s.Path.
func (s Site) Contains(u *url.URL) bool {
	return strings.HasSuffix("."+normalizeHost(u), "."+s.Host) &&
		strings.HasPrefix(strings.ToLower(u.EscapedPath())+"/", strings.ToLower(s.Path)+"/")
}

func normalizeHost(u *url.URL) string { return strings.TrimSuffix(u.Hostname(), ".") }

func (q Query) matchesSiteFilters(u *url.URL) bool {
	containsURL := func(s Site) bool { return s.Contains(u) }
	return (len(q.Sites) == 0 || slices.ContainsFunc(q.Sites, containsURL)) && !slices.ContainsFunc(q.ExcludeSites, containsURL)
}

// matchesDisplayedURL applies the site filters to a result whose URL is known only from its breadcrumb u. A nil u
// fails any filter. An exclusion covers its whole host, because a breadcrumb may abbreviate the path.
func (q Query) matchesDisplayedURL(u *url.URL) bool {
	if u == nil {
		return len(q.Sites)+len(q.ExcludeSites) == 0
	}
	isExcludedHost := slices.ContainsFunc(q.ExcludeSites, func(s Site) bool { return Site{Host: s.Host}.Contains(u) })
	return !isExcludedHost && q.matchesSiteFilters(u)
}

// listFilterDomains returns q's site filters as whole domains. Paths are enforced later by matchesSiteFilters.
func (q Query) listFilterDomains() (includedDomains, excludedDomains []string) {
	for _, site := range q.Sites {
		includedDomains = append(includedDomains, site.Host)
	}
	for _, site := range q.ExcludeSites {
		if site.Path == "" {
			excludedDomains = append(excludedDomains, site.Host)
		}
	}
	return includedDomains, excludedDomains
}

// listIncludeOrExcludeDomains is listFilterDomains for a service that rejects a request with both lists.
// includedDomains takes precedence.
func (q Query) listIncludeOrExcludeDomains() (includedDomains, excludedDomains []string) {
	includedDomains, excludedDomains = q.listFilterDomains()
	if len(includedDomains) > 0 {
		return includedDomains, nil
	}
	return nil, excludedDomains
}
