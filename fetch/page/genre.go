package page

import (
	"strings"

	"webagentd/internal/base/textutil"
)

var (
	threadURLPattern = textutil.LazyRegexp(`^(?:forums?|discuss|discourse|community|answers|lists|bugs|users)\.|` +
		`/(?:questions|q|t|issues?|pull|discussions?|comments|topics?|threads?)/(?:[^/]+/)?[^/]*\d|` +
		`/(?:forums?|threads?|r)/|/(?:item|viewtopic|showthread|show_bug)\b`)
	documentationURLPattern = textutil.LazyRegexp(`^(?:docs?|developers?|api|reference|manual|learn|man)\.|` +
		`/(?:docs?|documentation|reference|ref|manual|man|api|guides?|handbook|specs?|library|rfc|stable|latest)(?:[/.]|$)`)
)

// InferGenre returns the genre that the URL address suggests, or "".
func InferGenre(address string) Genre {
	_, address, _ = strings.Cut(strings.ToLower(address), "://")
	switch {
	case threadURLPattern().MatchString(address):
		return Thread
	case documentationURLPattern().MatchString(address):
		return Documentation
	}
	return ""
}
