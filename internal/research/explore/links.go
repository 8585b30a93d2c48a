package explore

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// maxQuestionLinks is the number of a question's links that are read.
const maxQuestionLinks = 8

var (
	// linkPattern matches a URL with a scheme, or a word that may be a URL without one.
	linkPattern           = textutil.LazyRegexp(`(?i)(?:\b[a-z][a-z0-9+.-]*://|[\w.%:@-]*[\w\]][.:/])[^\s<>"\x60，。、）「」]+`)
	explicitLinkPattern   = textutil.LazyRegexp(`(?i)^(?:https?://|www\.[a-z0-9-]+\.)`)
	sourceLocationPattern = textutil.LazyRegexp(`@v?\d|:\d+(?::\d+)?$`) // a version or line number, as in a stack trace
	reservedHostPattern   = textutil.LazyRegexp(`^localhost$|\.(?:test|example)$`)
	commonTLDPattern      = textutil.LazyRegexp(`\.(?:com|org|net|io|dev|edu|gov)$`)
)

// extractLinks returns the distinct links of query, and query without them. A public link without a scheme stays in
// rest, since it may also name a module that the search needs.
func extractLinks(query string, isPrivate func(*url.URL) bool) (links []string, rest string) {
	seenIdentities := map[string]bool{}
	isOnlyLinks := isReadRequest(linkPattern().ReplaceAllString(query, ""))
	rest = linkPattern().ReplaceAllStringFunc(strings.ReplaceAll(query, "](", "] ("), func(match string) string {
		text := trimLink(match)
		link, err := weburl.ParseLink(text)
		isExplicit := explicitLinkPattern().MatchString(text)
		if !isExplicit && (err != nil || !isSchemelessLink(text, link.URL, isOnlyLinks)) {
			return match
		}
		identity := text
		if err == nil {
			identity = weburl.GetIdentityKey(link.URL.String()) + "#" + link.Fragment
		}
		if !seenIdentities[identity] {
			seenIdentities[identity] = true
			links = append(links, weburl.StripTracking(text))
		}
		if !isExplicit && !isOnlyLinks && len(links) <= maxQuestionLinks && mayBeModulePath(link.URL) && !isPrivate(link.URL) {
			return match
		}
		return match[len(text):]
	})
	if len(links) == 0 {
		return nil, query
	}
	return links, strings.NewReplacer("()", "", "<>", "", "``", "", `""`, "").Replace(rest)
}

func mayBeModulePath(u *url.URL) bool {
	return hasPublicSuffix(u.Hostname()) && u.RawQuery == "" && u.User == nil
}

// isSchemelessLink reports whether text, which parses as u, is a URL and not a name such as os.path, net/http or
// and/or. isOnlyLinks is true for a read request.
func isSchemelessLink(text string, u *url.URL, isOnlyLinks bool) bool {
	host := u.Hostname()
	if !strings.Contains(text, host) ||
		strings.HasPrefix(u.Path, "//") { // text has uppercase letters, or is a number that parses as an IP address
		return u.RawQuery != ""
	}
	_, err := netip.ParseAddr(host)
	isIPAddress := err == nil
	isLocalHost := isIPAddress || reservedHostPattern().MatchString(host) ||
		strings.Contains(host, ".") && weburl.IsPrivateName(host)
	switch {
	case !strings.Contains(text, "/"):
		return isOnlyLinks && u.User == nil && (commonTLDPattern().MatchString(host) || isLocalHost && u.Port() != "")
	case strings.Contains(u.RawQuery, "="):
		return true
	case sourceLocationPattern().MatchString(u.Path),
		isIPAddress && strings.Trim(u.Path, "/0123456789") == "": // a source location or a CIDR range
		return false
	}
	return isLocalHost || u.Port() != "" || hasPublicSuffix(host)
}

// hasPublicSuffix reports whether host ends in a registered top-level domain other than .py and .md, which are usually
// file extensions.
func hasPublicSuffix(host string) bool {
	topLevel := host[strings.LastIndexByte(host, '.')+1:]
	_, isRegistered := publicsuffix.PublicSuffix(topLevel)
	return isRegistered && topLevel != host && topLevel != "py" && topLevel != "md"
}

// trimLink removes sentence punctuation from the end of link, but keeps a closing bracket that link itself opened.
func trimLink(link string) string {
	openers := map[string]string{")": "(", "]": "[", "}": "{"}
	for {
		link = strings.TrimRight(link, ".,;:!?'*”’")
		last := link[max(len(link)-1, 0):]
		opener, isCloser := openers[last]
		if !isCloser || strings.Count(link, opener) >= strings.Count(link, last) {
			return link
		}
		link = link[:len(link)-1]
	}
}

// linksSeveralSections reports whether the question also links to another section of link's page.
func (q question) linksSeveralSections(link string) bool {
	return slices.ContainsFunc(q.links, func(other string) bool {
		return other != link && weburl.StripSection(other) == weburl.StripSection(link)
	})
}
