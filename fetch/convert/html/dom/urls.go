package dom

import (
	"net/url"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/markdown"
)

// MaxTargetBytes is the maximum length of a link target. Longer targets are embedded data, and are dropped.
const MaxTargetBytes = 2000

// URLResolver resolves the URLs in a page.
type URLResolver struct {
	Base    *url.URL // nil if unknown
	BaseURL string   // Base as a string, without its fragment
	Origin  string
	PageURL string // the page's own URL, which equals BaseURL unless a base element changes that
}

func newURLResolver(base *url.URL) URLResolver {
	if base == nil || !base.IsAbs() {
		return URLResolver{}
	}
	strippedURL := *base
	strippedURL.User = nil
	strippedURL.Fragment = ""
	strippedURL.RawFragment = ""
	if len(strippedURL.RawQuery) > MaxTargetBytes {
		strippedURL.RawQuery = ""
	}
	pageURL := EncodeTarget(strippedURL.String())
	return URLResolver{
		Base:    &strippedURL,
		BaseURL: pageURL,
		PageURL: pageURL,
		Origin:  strippedURL.Scheme + "://" + strippedURL.Host,
	}
}

// applyBaseHref applies href, the value of the page's base element.
func (l *URLResolver) applyBaseHref(href string) {
	if base, err := url.Parse(l.Resolve(href)); href != "" && err == nil && strings.HasPrefix(base.Scheme, "http") {
		page := l.PageURL
		*l = newURLResolver(base)
		l.PageURL = page
	}
}

// Resolve returns href as an absolute URL that is safe as a Markdown link target, or "" if its scheme is not http,
// https, ftp, mailto or tel.
func (l *URLResolver) Resolve(href string) string {
	if _, obfuscated, found := strings.Cut(href, ObfuscatedEmailPath); found {
		href = "mailto:" + decodeObfuscatedEmail(obfuscated)
	}
	href = EncodeTarget(strings.TrimSpace(href))
	switch {
	case href == "" || href == "#" || len(href) > MaxTargetBytes:
		return ""
	case HasAnyPrefix(href, "https://", "http://"):
		return href
	case href[0] == '#':
		return l.BaseURL + href
	case href[0] == '/' && !strings.HasPrefix(href, "//") && !strings.Contains(href, "/."):
		return l.Origin + href
	}
	target, err := url.Parse(href)
	if err != nil {
		if target, err = url.Parse(strings.ReplaceAll(href, "%", "%25")); err != nil {
			return ""
		}
	}
	switch target.Scheme {
	case "", "http", "https", "ftp", "mailto", "tel":
	default:
		return ""
	}
	if l.Base != nil {
		target = l.Base.ResolveReference(target)
	} else if before, _, _ := strings.Cut(href, "/"); target.Scheme == "" && strings.Contains(before, "&") {
		return "" // a Markdown reader would decode an entity here, perhaps into a scheme
	}
	return EncodeTarget(target.String())
}

// FormatTarget returns href as a bare fragment if it points into this page, and else as an absolute URL.
func (l *URLResolver) FormatTarget(href string) string {
	if localID := l.LocalTarget(href); localID != "" {
		return localID
	}
	return l.Resolve(href)
}

// LocalTarget returns "#id" if href points into this page, or else "". A single-page app's route is another page.
func (l *URLResolver) LocalTarget(href string) string {
	rawURL, id, _ := strings.Cut(href, "#")
	if id == "" || id[0] == '/' || id[0] == '!' || len(id) > MaxTargetBytes {
		return ""
	}
	if rawURL == "" && l.BaseURL != l.PageURL || rawURL != "" && !l.resolvesTo(rawURL, l.PageURL) {
		return ""
	}
	return "#" + EncodeTarget(strings.TrimSpace(id))
}

// resolvesTo reports whether rawURL resolves to page. It compares the last path segment first, which avoids
// resolving most links.
func (l *URLResolver) resolvesTo(rawURL, page string) bool {
	name := rawURL[strings.LastIndexByte(rawURL, '/')+1:]
	return (strings.ContainsAny(name, "% ") || strings.Trim(name, ".") == "" || strings.HasSuffix(page, name)) &&
		l.Resolve(rawURL) == page
}

// LocalID returns the ID that href names in this page, or "".
func (l *URLResolver) LocalID(href string) string {
	rawURL, id, found := strings.Cut(href, "#")
	if !found || rawURL != "" && !l.resolvesTo(rawURL, l.BaseURL) {
		return ""
	}
	if decoded, err := url.PathUnescape(id); err == nil {
		return decoded
	}
	return id
}

// EncodeTarget removes the characters that browsers ignore in href, and encodes those that would end a
// Markdown link target.
func EncodeTarget(href string) string {
	safeLength := 0
	for safeLength < len(href) && !needsEncoding(rune(href[safeLength])) {
		safeLength++
	}
	if safeLength == len(href) {
		return href
	}
	keepParentheses := markdown.IsBalanced(href, '(', ')')
	var encoded strings.Builder
	for _, r := range href {
		switch {
		case r == '\t' || r == '\n' || textutil.IsControlOrInvisible(r):
		case r == '\\':
			encoded.WriteByte('/')
		case !needsEncoding(r) || keepParentheses && (r == '(' || r == ')'):
			encoded.WriteRune(r)
		default:
			encoded.WriteString(url.PathEscape(string(r)))
		}
	}
	return encoded.String()
}

// needsEncoding reports whether r cannot occur literally in a Markdown link target.
func needsEncoding(r rune) bool {
	return r <= ' ' || r >= 0x7F || r == '(' || r == ')' || r == '<' || r == '>' || r == '\\' || r == '`' || r == '"'
}

// IsLocal reports whether the host of the page is localhost or a loopback address, as for a development server.
func (l *URLResolver) IsLocal() bool {
	if l.Base == nil {
		return false
	}
	host := l.Base.Hostname()
	return weburl.IsLocalhostName(host) || host == "127.0.0.1" || host == "::1" ||
		host == "0.0.0.0"
}
