package weburl

import (
	"net/netip"
	"net/url"
	"strings"

	"webagentd/internal/base/errcode"
)

// Link is a parsed URL with its section fragment separated.
type Link struct {
	URL      *url.URL // has a fragment only if that is a single-page app's route
	Fragment string
	// GuessedHTTPS is set if the input had no scheme and https was assumed.
	GuessedHTTPS bool
}

// ParseLink parses pasted as ParsePasted does, and separates its section fragment from the URL.
func ParseLink(pasted string) (Link, error) {
	u, guessed, err := parsePasted(pasted)
	if err != nil {
		return Link{}, err
	}
	link := Link{URL: u, GuessedHTTPS: guessed}
	if !isRoute(u.Fragment) {
		link.Fragment = u.Fragment
		u.Fragment = ""
		u.RawFragment = ""
	}
	return link, nil
}

// isRoute reports whether fragment is a single-page app's route, such as /guide or !/guide.
func isRoute(fragment string) bool {
	return strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!")
}

// ParsePasted parses pasted, a URL that may lack a scheme, or be in brackets, quotes or a Markdown link.
func ParsePasted(pasted string) (*url.URL, error) {
	u, _, err := parsePasted(pasted)
	return u, err
}

func parsePasted(pasted string) (u *url.URL, guessed bool, err error) {
	text := trimDelimiters(pasted)
	switch {
	case text == "":
		return nil, false, errcode.Errorf(errcode.InvalidRequest, "the URL is empty").
			WithHint("pass a URL, such as https://example.com/page")
	case hasScheme(text):
		u, err = Parse(text, nil)
		return u, false, err
	case isFilePath(text):
		return nil, false, errcode.Errorf(errcode.InvalidRequest, "not a valid URL: it is a path with no host").
			WithHint("pass an absolute URL; `webagentd extract FILE` reads a local file")
	}
	text = strings.TrimPrefix(text, "//")
	if u, err = Parse("http://"+text, nil); err != nil || expectsPlainHTTP(u, text) {
		return u, false, err
	}
	u, err = Parse("https://"+text, nil)
	return u, true, err
}

// trimDelimiters removes the white space, brackets, quotes and Markdown link syntax around the URL in text.
func trimDelimiters(text string) string {
	for {
		text = strings.Trim(strings.TrimSpace(text), "\ufeff\u200b")
		inner := text
		if _, target, isLink := strings.Cut(text, "]("); isLink && text[0] == '[' && strings.HasSuffix(target, ")") {
			inner = strings.TrimSuffix(target, ")")
		}
		for _, pair := range [...][2]string{{"<", ">"}, {`"`, `"`}, {"'", "'"}, {"`", "`"}, {"(", ")"}, {"“", "”"},
			{"‘", "’"}} {
			if rest, opens := strings.CutPrefix(text, pair[0]); opens {
				if rest, closes := strings.CutSuffix(strings.TrimRight(rest, ".,;"), pair[1]); closes {
					inner = rest
				}
			}
		}
		if inner == text {
			return text
		}
		text = inner
	}
}

// hasScheme reports whether text starts with a scheme, as mailto:x and https://x do but localhost:3000 does not.
func hasScheme(text string) bool {
	end := strings.IndexAny(text, ":/?#[")
	if end <= 0 || text[end] != ':' {
		return false
	}
	port := text[end+1:]
	if stop := strings.IndexAny(port, "/?#"); stop >= 0 {
		port = port[:stop]
	}
	return port == "" || strings.Trim(port, "0123456789") != ""
}

func isFilePath(text string) bool {
	return strings.ContainsRune(`/\.~`, rune(text[0])) && !strings.HasPrefix(text, "//")
}

// expectsPlainHTTP reports whether u, which was parsed from text as http, is an IP address, localhost or port 80, which
// rarely use TLS.
func expectsPlainHTTP(u *url.URL, text string) bool {
	host := u.Hostname()
	_, parseErr := netip.ParseAddr(host)
	authority, _, _ := strings.Cut(text, "/")
	isLocal := parseErr == nil || IsLocalhostName(host)
	return isLocal && u.Port() != "443" || strings.HasSuffix(authority, ":80")
}
