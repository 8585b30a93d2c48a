package markdown

import (
	"strings"

	"webagentd/internal/base/textutil"
)

// The functions in this file remove the parts of external Markdown that a renderer does not display.

// hiddenTagPattern matches the start tag of an element that is never displayed, or of a text element with an attribute,
// a class or a style that hides it. Its first group or else its second is the tag name.
var hiddenTagPattern = textutil.LazyRegexp(`(?i)^<(?:(template|noscript)>|` +
	`(div|span|p|section|aside|details|pre|ul|li|table|sup|sub|small)\s(?:(?:[^<>"']|"[^"]*"|'[^']*')*\s)?` +
	`(?:hidden(?:="\w*")?[\s>]|class(?:name)?=["'](?:sr-only|visually-hidden|hidden)["']|` +
	`style=(?:["']|["'][^"']*[\s;]|\{\{(?:[^}]*[\s,])?)?` +
	`(?:display:\W*none|visibility:\W*hidden|(?:opacity|font-size):\s*0(?:px)?[\s;"']|color:\s*transparent|left:\s*-\d{4})))`)

// dropHiddenElement removes the element at the current offset if it is hidden.
func (w *sourceRewriter) dropHiddenElement() {
	const maxTagBytes = 300
	rest := w.source[w.offset:]
	tag := rest[:min(len(cutAtAny(rest[1:min(len(rest), maxTagBytes)], "<>"))+len("<>"), len(rest))]
	mayBeHidden := strings.Contains(tag, " ") || tag == "<template>" || tag == "<noscript>"
	var match []string
	if w.DropComments && mayBeHidden {
		match = hiddenTagPattern().FindStringSubmatch(tag)
	}
	if match == nil {
		w.offset++
		return
	}
	textStart := w.offset + len(tag)
	textEnd, elementEnd := w.findEndTag(match[1]+match[2], textStart)
	if elementEnd < 0 {
		w.offset = textStart
		return
	}
	w.dropUntil(elementEnd, w.source[textStart:textEnd])
}

// findEndTag returns the range of the end tag of the element name whose content starts at offset. If nested elements
// are unclosed, it returns the last end tag. Both results are -1 if there is none.
func (w *sourceRewriter) findEndTag(name string, offset int) (start, end int) {
	closer := "</" + name + ">"
	start, end = -1, -1
	for depth := 1; depth > 0 && !w.missingClosers[closer]; {
		content, _, isClosed := strings.Cut(w.source[offset:], closer)
		w.missingClosers[closer] = !isClosed
		if isClosed {
			depth += strings.Count(content, "<"+name+">") + strings.Count(content, "<"+name+" ") - 1
			start = offset + len(content)
			end = start + len(closer)
			offset = end
		}
	}
	return start, end
}

// dropHTMLComment removes the comment at the current offset. A comment that opens an HTML block and has no closer
// extends to the end of the source.
func (w *sourceRewriter) dropHTMLComment() {
	start := w.offset
	w.dropDelimited(len("<!--"), "-->")
	if w.missingClosers["-->"] && w.rawHTML.contains(start) && (start == 0 || w.source[start-1] == '\n') {
		w.offset = start
		w.dropUntil(len(w.source), w.source[start+len("<!--"):])
	}
}

// dropTemplateComment removes the comment of MDX or Liquid at the current offset, or else advances by one byte.
func (w *sourceRewriter) dropTemplateComment() {
	for _, delimiters := range [...][2]string{{"{/*", "*/}"}, {"{ /*", "*/ }"}, {"{% comment %}", "{% endcomment %}"}} {
		if strings.HasPrefix(w.source[w.offset:], delimiters[0]) {
			w.dropDelimited(len(delimiters[0]), delimiters[1])
			return
		}
	}
	w.offset++
}

// dropDeclaration removes the processing instruction, declaration or CDATA section at the current offset if it contains
// a sentence, or else advances by one byte. A browser treats those as comments.
func (w *sourceRewriter) dropDeclaration() {
	rest := w.source[w.offset+len("<?"):]
	text := cutAtAny(rest, "<>")
	if w.DropComments && strings.HasPrefix(rest[len(text):], ">") && ContainsSentence(text) {
		w.dropUntil(w.offset+len("<?")+len(text)+len(">"), text)
	} else {
		w.offset++
	}
}

// isUnusedDefinition reports whether title, the title of a link definition, is a sentence, and no link refers to label,
// which includes its opening bracket.
func (w *sourceRewriter) isUnusedDefinition(label, title string) bool {
	const maxLabelSearches = 16
	if !ContainsSentence(title) || w.labelSearchCount == maxLabelSearches {
		return false
	}
	w.labelSearchCount++
	return strings.Count(strings.ToLower(w.source), strings.ToLower(label)+"]") == 1
}
