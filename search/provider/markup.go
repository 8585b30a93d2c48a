package provider

import (
	"html"
	"strings"

	"webagentd/internal/base/textutil"
)

var (
	highlightPattern      = textutil.LazyRegexp(`(?i)</?(?:b|i|em|strong|mark)>|&#?\w+;`)
	markdownLinkPattern   = textutil.LazyRegexp(`!?\[([^\[\]]*)\]\((?:https?://|[/#])[^\s)]*(?: "[^"]*")?\)`)
	markdownMarkupPattern = textutil.LazyRegexp(`(?m)(^|\.\s)#\s|(^|\s)#{2,6}\s|\B\*\*(\w[^*]*[^*\s(]|\w)\*\*\B|` + "```+\\w*")
)

// stripHighlighting removes highlighting tags from text and decodes HTML entities once. Other text in angle brackets,
// such as Vec<T>, is preserved.
func stripHighlighting(text string) string {
	return highlightPattern().ReplaceAllStringFunc(text, func(markup string) string {
		if markup[0] == '<' {
			return ""
		}
		return html.UnescapeString(markup)
	})
}

// stripMarkdown removes heading markers, emphasis, code fences and link targets from text.
func stripMarkdown(text string) string {
	if strings.Contains(text, "](") {
		text = markdownLinkPattern().ReplaceAllString(text, "$1")
	}
	if strings.ContainsAny(text, "#*`") {
		text = markdownMarkupPattern().ReplaceAllString(text, "$1$2$3")
	}
	return text
}
