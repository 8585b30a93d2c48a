// Package scope defines which URLs belong to a site, which URLs are the same page, and which links are skipped. It
// sends no request.
package scope

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// Scope is a site: the pages under one path prefix of one host.
type Scope struct {
	Input string      // the entry URL as given in the request
	Entry weburl.Link // the first page to request
	Root  *url.URL    // the path prefix, with a trailing slash
	Key   string      // the result of ComputePageKey(Root)
	// IsDomain is true if the site was given as a bare domain, which includes its subdomains and any port.
	IsDomain bool

	// isAmbiguous is true if Entry, such as /docs/intro, may be a directory or a page. Root assumes a directory.
	isAmbiguous bool
}

// ParseURL returns the scope of input: the directory itself for a directory URL, or else the page's parent directory.
func ParseURL(input string) (Scope, error) {
	link, err := weburl.ParseLink(input)
	if err != nil {
		return Scope{}, err
	}
	s := Scope{Input: input, Entry: link}
	name := link.URL.Path[strings.LastIndexByte(link.URL.Path, '/')+1:]
	if name == "" || HasPageExtension(name) {
		return s.withRoot(getParentDirectory(link.URL)), nil
	}
	s.isAmbiguous = true
	return s.withRoot(getParentDirectory(link.URL.JoinPath("/"))), nil
}

// ParseSite parses input, an element of a request's sites: a URL, or a domain with an optional path.
func ParseSite(input string) (Scope, error) {
	text := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(input), "site:"), "*.")
	s, err := ParseURL(text)
	if err != nil {
		return Scope{}, errcode.Errorf(errcode.InvalidRequest, "%q is not a site", textutil.Truncate(weburl.Redact(input), 80)).
			WithHint("give a domain with an optional path, such as go.dev/doc, or a URL")
	}
	if !strings.Contains(text, "://") {
		s.isAmbiguous = false
		s.IsDomain = s.Root.Port() == ""
	}
	return s, nil
}

// NewPageScope returns the scope of the directory that contains pageURL, with pageURL as its entry.
func NewPageScope(pageURL *url.URL) Scope {
	return Scope{Input: pageURL.String(), Entry: weburl.Link{URL: pageURL}}.withRoot(getParentDirectory(pageURL))
}

func getParentDirectory(u *url.URL) *url.URL {
	return weburl.StripUserinfo(u.ResolveReference(&url.URL{Path: "./"}))
}

func (s Scope) withRoot(root *url.URL) Scope {
	s.Root = root
	s.Key = ComputePageKey(root)
	return s
}

func (s Scope) String() string { return s.Root.String() }

// Contains reports whether u is in the scope.
func (s Scope) Contains(u *url.URL) bool { return s.ContainsKey(ComputePageKey(u)) }

// ContainsRawURL parses rawURL and reports whether it is in the scope.
func (s Scope) ContainsRawURL(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && s.Contains(u)
}

// ContainsKey reports whether key, a result of ComputePageKey, is in the scope.
func (s Scope) ContainsKey(key string) bool {
	host, keyPath := splitKey(key)
	rootHost, rootPath := splitKey(s.Key)
	if s.IsDomain {
		hostname := (&url.URL{Host: host}).Hostname()
		if hostname == rootHost || strings.HasSuffix(hostname, "."+rootHost) {
			host = rootHost
		}
	}
	suffix, hasPrefix := strings.CutPrefix(keyPath, rootPath)
	return host == rootHost && hasPrefix && (suffix == "" || suffix[0] == '/' || suffix[0] == '?')
}

// HasEntry reports whether rawURL is the same page as s.Entry.
func (s Scope) HasEntry(rawURL string) bool {
	u := ParsePageURL(rawURL, nil)
	return u != nil && ComputePageKey(u) == ComputePageKey(s.Entry.URL)
}

// MatchesIndexedSite reports whether a request for s refers to the site that has scope other and was indexed from entryURL.
func (s Scope) MatchesIndexedSite(other Scope, entryURL string) bool {
	differsOnlyInPort := s.IsDomain && s.Root.Hostname() == other.Root.Hostname() && s.Root.Path == other.Root.Path
	return s.Key == other.Key || s.HasEntry(entryURL) || differsOnlyInPort
}

// WidenToHost returns the scope of every page on s's host.
func (s Scope) WidenToHost() Scope { return s.withRoot(s.ResolvePath("/")) }

// ResolvePath resolves reference against s.Root.
func (s Scope) ResolvePath(reference string) *url.URL {
	return s.Root.ResolveReference(&url.URL{Path: reference})
}

// WithRootOrigin returns u with the scheme and host of s.Root, and without userinfo.
func (s Scope) WithRootOrigin(u *url.URL) *url.URL {
	rebased := *weburl.StripUserinfo(u)
	rebased.Scheme = s.Root.Scheme
	rebased.Host = s.Root.Host
	return &rebased
}

// WidenToParent returns the scope within which s.Entry may redirect: the parent directory if s.Entry may be a page.
func (s Scope) WidenToParent() Scope {
	if !s.isAmbiguous {
		return s
	}
	s.isAmbiguous = false
	return s.withRoot(getParentDirectory(s.Entry.URL))
}

// Resolve returns the final scope, given that s.Entry led to entryPage at finalURL, which is within s.WidenToParent().
func (s Scope) Resolve(finalURL *url.URL, entryPage *page.Page) Scope {
	redirected := ComputePageKey(finalURL) != ComputePageKey(s.Entry.URL)
	isLeafPage := func() bool {
		return !redirected && !strings.HasSuffix(finalURL.Path, "/") && s.CountInternalLinks(entryPage, 1) == 0
	}
	switch {
	case s.isAmbiguous && (!s.Contains(finalURL) || isLeafPage()):
		s = s.WidenToParent()
	case redirected:
		s = s.narrowToVersion(finalURL)
	}
	root := *s.Root
	if !s.IsDomain || s.Key == ComputePageKey(&url.URL{Scheme: finalURL.Scheme, Host: finalURL.Host, Path: root.Path}) {
		root.Scheme = finalURL.Scheme
		root.Host = finalURL.Host
	}
	s.isAmbiguous = false
	return s.withRoot(&root)
}

// narrowToVersion returns the scope of the innermost version directory in finalURL below s.Root, such as /en/stable/,
// or s if there is none.
func (s Scope) narrowToVersion(finalURL *url.URL) Scope {
	dir := getParentDirectory(finalURL)
	for len(dir.Path) > len(s.Root.Path) {
		if IsVersionName(path.Base(dir.Path)) {
			return s.withRoot(dir)
		}
		dir = dir.ResolveReference(&url.URL{Path: "../"})
	}
	return s
}

// IsVersionName reports whether the path segment segment is a version number or an alias such as "latest".
func IsVersionName(segment string) bool {
	number := strings.TrimPrefix(segment, "v")
	return slices.Contains([]string{"latest", "stable", "current", "main", "master", "dev"}, segment) ||
		number != "" && number[0] <= '9' && strings.Trim(number, "0123456789.x") == ""
}

// CountInternalLinks counts the other pages in the scope that p links to, and stops at limit.
func (s Scope) CountInternalLinks(p *page.Page, limit int) int {
	ownKey := ""
	if u, err := url.Parse(p.URL); err == nil {
		ownKey = ComputePageKey(u)
	}
	keys := map[string]bool{}
	for link := range GetPageLinks(p).All() {
		if u, err := url.Parse(link.URL); err == nil && s.Contains(u) && !HasAssetExtension(u) && ComputePageKey(u) != ownKey {
			keys[ComputePageKey(u)] = true
		}
		if len(keys) == limit {
			break
		}
	}
	return len(keys)
}
