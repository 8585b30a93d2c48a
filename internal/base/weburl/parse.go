// Package weburl parses URLs as browsers do and as people paste them, compares them, and finds the secrets in them.
package weburl

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	// MaxChars is the maximum length of a URL.
	MaxChars = 16000
	// MaxHostBytes is the maximum length of a DNS name, including a trailing dot.
	MaxHostBytes = 254
)

// Parse parses raw by the WHATWG URL standard, relative to base if that is not nil, and preserves the fragment. Any
// input other than a valid http or https URL is an invalid_request error, which never quotes raw because it may contain
// a secret.
func Parse(raw string, base *url.URL) (*url.URL, error) {
	if utf8.RuneCountInString(raw) > MaxChars {
		return nil, NewInvalidError("it is longer than %d characters", MaxChars)
	}
	baseURL := ""
	if base != nil {
		baseURL = base.String()
	}
	parsed, err := whatwg.ParseRef(baseURL, raw)
	if err != nil {
		return nil, NewInvalidError("%s", describeParseError(err))
	}
	if scheme := parsed.Scheme(); scheme != "http" && scheme != "https" {
		return nil, NewInvalidError("only http and https are allowed, not %s:", textutil.Truncate(scheme, 30))
	}
	if len(parsed.Hostname()) > MaxHostBytes || strings.Trim(parsed.Hostname(), ".") == "" || parsed.Port() == "0" {
		return nil, NewInvalidError("its host or port is invalid")
	}
	userinfo := ""
	if parsed.Username() != "" || parsed.Password() != "" {
		userinfo = EscapeInvalidBytes(strings.TrimSuffix(parsed.Username()+":"+parsed.Password(), ":")) + "@"
	}
	u, err := url.Parse(parsed.Scheme() + "://" + userinfo + parsed.Host() + EscapeInvalidBytes(parsed.Pathname()) +
		parsed.Search() + EscapeInvalidBytes(parsed.Hash()))
	if err != nil {
		return nil, NewInvalidError("its host contains an invalid character")
	}
	return u, nil
}

// NewInvalidError returns the invalid_request error for a malformed URL, with a message from format and args.
func NewInvalidError(format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.InvalidRequest, "not a valid URL: "+format, args...).
		WithHint("pass an absolute URL, such as https://example.com/page")
}

func describeParseError(err error) string {
	kind := whatwgerrors.Type(err)
	if kind == whatwgerrors.MissingSchemeNonRelativeURL || kind == "" {
		return "it does not start with http:// or https://"
	}
	return strings.ToLower(string(kind[:1])) + string(kind[1:])
}

// EscapeInvalidBytes percent-encodes the bytes in s that browsers do not escape and that net/url rejects. With any of
// them, net/url fails, or re-encodes the whole path and decodes %2F to a slash.
func EscapeInvalidBytes(s string) string {
	var escaped strings.Builder
	for i := range len(s) {
		c := s[i]
		if c <= ' ' || c >= 0x7F || strings.IndexByte("\"<>\\^`{|}", c) >= 0 || c == '%' && !startsWithHexPair(s[i+1:]) {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func startsWithHexPair(s string) bool {
	return len(s) >= 2 && strings.Trim(s[:2], "0123456789abcdefABCDEF") == ""
}
