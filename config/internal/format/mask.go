package format

import (
	"encoding/json"
	"reflect"
	"strings"

	"webagentd/ipc/api"
)

const MaskedPlaceholder = "********"

// maskValue returns value with any secret in it masked.
func (f Field) maskValue(value any) any {
	text, isText := value.(string)
	switch {
	case f.SecretVariable != "":
		return MaskedPlaceholder
	case isText && IsURLPath(f.Path):
		return MaskURL(text)
	}
	return value
}

func IsURLPath(path string) bool {
	return path == PathSearchURL || path == PathFetchURL || path == PathProxyURL || IsWithin(path, PathSearchURLs)
}

// MaskURL masks the userinfo and the query string of text. It does not parse text, because invalid URLs must be masked
// too.
func MaskURL(text string) string {
	if scheme, rest, hasCredentials := CutCredentials(text); hasCredentials {
		text = scheme + MaskedPlaceholder + "@" + rest
	}
	if urlWithoutQuery, query, _ := strings.Cut(text, "?"); query != "" {
		return urlWithoutQuery + "?" + MaskedPlaceholder
	}
	return text
}

// CutCredentials splits text around its "user:password@" part, and reports whether it has one.
func CutCredentials(text string) (scheme, rest string, hasCredentials bool) {
	urlWithoutQuery := 0
	if i := strings.Index(text, "://"); i >= 0 {
		urlWithoutQuery = i + len("://")
	}
	rest = text[urlWithoutQuery:]
	authority := rest
	// In a valid URL, an @ in the path does not end the userinfo.
	if authorityEnd := strings.IndexAny(rest, "/?#"); authorityEnd >= 0 && isWebURL(text) {
		authority = rest[:authorityEnd]
	}
	at := strings.LastIndex(authority, "@")
	return text[:urlWithoutQuery], rest[at+1:], at >= 0
}

func EncodeValue(value any) json.RawMessage {
	text, _ := json.Marshal(value) // cannot fail for strings, lists of strings and booleans
	return text
}

func AreValuesEqual(a, b any) bool { return reflect.DeepEqual(a, b) }

// FormatValue formats value on one line, with any secret masked. It returns "" for nil.
func (f Field) FormatValue(value any) string {
	if value == nil {
		return ""
	}
	return api.Setting{Value: f.maskValue(value)}.Text()
}
