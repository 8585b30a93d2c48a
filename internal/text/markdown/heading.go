package markdown

import (
	"cmp"
	"html"
	"strings"

	"webagentd/internal/base/textutil"
)

// maxHeadingBytes is the length of the prefix of a heading that is converted to plain text.
const maxHeadingBytes = 8 << 10

var (
	// headingSuffixPattern matches the closing sequence of an ATX heading, and an ID such as {#id}, {: #id} or {/*id*/}.
	headingSuffixPattern = textutil.LazyRegexp(`\s+#+\s*$|\s*\\?\{(?::? *#[\w-][^{}]*|/\*[^{}]*\*/)\}[\s#]*$`)
	// inlineMarkupPattern matches a backslash escape, a code span, a character reference, or the tag of an inline HTML
	// element. It does not match other text in angle brackets, such as a type parameter.
	inlineMarkupPattern = textutil.LazyRegexp("\\\\.|``.+?``|`[^`]+`|&#?\\w+;" +
		`|</?(?:a|abbr|b|br|code|div|em|font|i|img|kbd|mark|small|span|strong|sub|sup|tt|u)(?:\s[^<>]*)?/?>`)
	imagePattern = textutil.LazyRegexp(`!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])`)
)

// ToHeadingText returns source, the inline content of a heading, as plain text without its ID and its HTML tags.
func ToHeadingText(source string) string {
	source = textutil.TakePrefix(source, maxHeadingBytes)
	if strings.ContainsAny(source, "#{") {
		source = headingSuffixPattern().ReplaceAllString(source, "")
	}
	if strings.ContainsAny(source, "<&") {
		source = inlineMarkupPattern().ReplaceAllStringFunc(source, decodeInlineHTML)
	}
	return ToPlainText(source)
}

// decodeInlineHTML returns the text that markup, a match of inlineMarkupPattern, represents.
func decodeInlineHTML(markup string) string {
	switch {
	case markup[0] == '&':
		return html.UnescapeString(markup)
	case strings.HasPrefix(markup, "<br"):
		return " "
	case markup[0] == '<':
		return ""
	}
	return markup
}

// FindLeadingTitle returns the plain text of the first-level heading that source starts with, or "". It omits images,
// such as build badges, unless the heading has no other text.
func FindLeadingTitle(source string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(source), "\n")
	heading, ok := strings.CutPrefix(textutil.TakePrefix(firstLine, maxHeadingBytes), "# ")
	if !ok {
		return ""
	}
	return cmp.Or(ToHeadingText(imagePattern().ReplaceAllString(heading, "")), ToHeadingText(heading))
}
