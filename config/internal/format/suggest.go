package format

import "webagentd/internal/base/textutil"

// SuggestKey returns a "did you mean" suffix with the one of names that is closest to word, or "" if none is close.
func SuggestKey(word string, names []string) string {
	if name := textutil.FindClosest(word, names); name != "" {
		return "; did you mean " + QuoteTruncated(name) + "?"
	}
	return ""
}
