package scope

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/weburl"
)

// ComputePageKey returns the normalized form of u, which is equal for all URLs of one page. Indexes store it, so its format
// must not change.
func ComputePageKey(u *url.URL) string {
	normalized := *u
	normalized.Fragment, normalized.RawFragment = "", ""
	if name := path.Base(u.Path); name == "index.html" || name == "index.htm" {
		normalized.Path = strings.TrimSuffix(u.Path, name)
		normalized.RawPath = ""
	}
	key := weburl.GetIdentityKey(normalized.String())
	if route := GetHashRoute(u); route != "" {
		return key + "/#" + route
	}
	return key
}

// GetKeyHost returns the host and port in key, a result of ComputePageKey.
func GetKeyHost(key string) string {
	host, _ := splitKey(key)
	return host
}

func splitKey(key string) (host, pathAndQuery string) {
	if i := strings.IndexAny(key, "/?"); i >= 0 {
		return key[:i], key[i:]
	}
	return key, ""
}

// GetHashRoute returns the route in u's fragment, such as "/guide" for #/guide, without docsify's "?id=" anchor.
// It returns "" for an ordinary fragment.
func GetHashRoute(u *url.URL) string {
	if weburl.StripSection("#"+u.Fragment) == "" {
		return ""
	}
	route, _, _ := strings.Cut(u.Fragment, "?id=")
	route, _, _ = strings.Cut(route, "#")
	if strings.Trim(route, "!/") == "" {
		return ""
	}
	return route
}

// ParsePageURL resolves reference against base, which must be normalized or nil. It removes tracking parameters and any
// fragment other than a hash route. It returns nil if the result is not an http or https URL.
func ParsePageURL(reference string, base *url.URL) *url.URL {
	if base != nil && isPlainPath(reference) && isPlainPath(base.EscapedPath()) && strings.HasPrefix(base.Scheme, "http") {
		return base.ResolveReference(&url.URL{Path: reference}) // fast path for plain relative links
	}
	return parseWithWHATWG(reference, base)
}

// isPlainPath reports whether text is a path that net/url and the WHATWG parser resolve identically.
func isPlainPath(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c|0x20)-'a' >= 26 && c-'0' >= 10 && c != '/' && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	return text != "" && !strings.Contains(text, "//")
}

func parseWithWHATWG(reference string, base *url.URL) *url.URL {
	u, err := weburl.Parse(reference, base)
	if err != nil {
		return nil
	}
	return ParseNormalizedURL(u.String())
}

// ParseNormalizedURL is a faster ParsePageURL for rawURL, an absolute URL that package weburl has normalized.
func ParseNormalizedURL(rawURL string) *url.URL {
	u, err := url.Parse(weburl.StripTracking(weburl.StripSection(rawURL)))
	if err != nil {
		return nil
	}
	u.Fragment = GetHashRoute(u)
	u.RawFragment = ""
	return u
}

// GetExtension returns the lowercase extension of urlPath, with its dot.
func GetExtension(urlPath string) string { return strings.ToLower(path.Ext(urlPath)) }

var pageExtensions = []string{
	".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp", ".cgi", ".md", ".rst", ".txt", ".xml", ".pdf",
}

// HasPageExtension reports whether name ends in one of pageExtensions.
func HasPageExtension(name string) bool { return slices.Contains(pageExtensions, GetExtension(name)) }

// ListHTMLVariantKeys returns the keys of the HTML pages of which key may be a copy in another format, as page.md is of
// page and page.html. It returns nil for any other key.
func ListHTMLVariantKeys(key string) []string {
	if !slices.Contains([]string{".md", ".txt", ".rst", ".pdf"}, GetExtension(key)) {
		return nil
	}
	stem := strings.TrimSuffix(key, path.Ext(key))
	return []string{strings.TrimSuffix(strings.TrimSuffix(stem, "/index.html"), "/index"), stem + ".html"}
}

// SplitWords returns the runs of letters and digits in text, in lowercase.
func SplitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
