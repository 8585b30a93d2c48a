package reader

import (
	"net/url"
	"strings"

	"webagentd/internal/base/weburl"
)

// maxIDDigits is the length of the longest decimal number that always fits an int64.
const maxIDDigits = 18

// splitPath returns the segments of u's path, still escaped. There is at least one.
func splitPath(u *url.URL) []string { return strings.Split(strings.Trim(u.EscapedPath(), "/"), "/") }

// joinUnescaped joins segments from splitPath into an unescaped path.
func joinUnescaped(segments ...string) string {
	path, _ := url.PathUnescape(strings.Join(segments, "/")) // the segments come from a parsed URL
	return path
}

func isNumericID(text string) bool {
	return text != "" && len(text) <= maxIDDigits && strings.Trim(text, "0123456789") == ""
}

func stripUserAndFragment(u *url.URL) *url.URL {
	stripped := weburl.StripUserinfo(u)
	stripped.Fragment, stripped.RawFragment = "", ""
	return stripped
}
