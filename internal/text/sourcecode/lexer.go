package sourcecode

import (
	"strings"
	"unicode/utf8"
)

// maxRegexpBytes bounds the search for the end of a JavaScript regular expression.
const maxRegexpBytes = 1000

type lexer struct {
	text, language string
	maskedText     []byte
	comments       []Span
	lastCodeOffset int // the offset of the last byte that is not a space or in a comment, or -1
}

// maskLiterals returns text with spaces in place of comments and of the contents of strings, and the comments' spans.
// Newlines in strings are masked too, so that each line of the result starts outside a string.
func maskLiterals(text, language string) (masked string, comments []Span) {
	l := lexer{text: text, language: language, maskedText: []byte(text), lastCodeOffset: -1}
	for i := 0; i < len(text); {
		if text[i] <= ' ' {
			i++
			continue
		}
		if end := l.findCommentEnd(i); end > i {
			l.comments = append(l.comments, Span{i, end})
			l.mask(i, end, true)
			i = end
			continue
		}
		end := l.findLiteralEnd(i)
		l.mask(i+1, end-1, false)
		if end > i+1 {
			l.maskedText[i], l.maskedText[end-1] = '"', '"'
		}
		l.lastCodeOffset = end - 1
		i = end
	}
	return string(l.maskedText), l.comments
}

func (l *lexer) mask(start, end int, keepsNewlines bool) {
	for i := start; i < end; i++ {
		if !keepsNewlines || l.maskedText[i] != '\n' {
			l.maskedText[i] = ' '
		}
	}
}

func isJavaScript(language string) bool { return language == "js" || language == "ts" }

// findCommentEnd returns the end of the comment that starts at start, or start if none does.
func (l *lexer) findCommentEnd(start int) int {
	rest := l.text[start:]
	if rest[0] != '/' && rest[0] != '#' {
		return start
	}
	usesHash := l.language == "python" || l.language == "ruby"
	switch {
	case rest[0] == '#' && usesHash, !usesHash && strings.HasPrefix(rest, "//"):
		return l.findEnd(start, "\n", 0)
	case !usesHash && strings.HasPrefix(rest, "/*"):
		return l.findEnd(start+2, "*/", 2)
	}
	return start
}

// findEnd returns the offset of the next delimiter from start, plus length, or the end of the text.
func (l *lexer) findEnd(start int, delimiter string, length int) int {
	if i := strings.Index(l.text[start:], delimiter); i >= 0 {
		return start + i + length
	}
	return len(l.text)
}

// findLiteralEnd returns the end of the string or regular expression that starts at start, or else start+1.
func (l *lexer) findLiteralEnd(start int) int {
	rest := l.text[start:]
	switch c := rest[0]; {
	case c == '`' && isJavaScript(l.language):
		return l.findTemplateEnd(start+1, 0)
	case c == '/' && isJavaScript(l.language) && l.expectsOperand():
		return l.findRegexpEnd(start)
	case c == 'r' && l.language == "rust":
		hashes := rest[1 : len(rest)-len(strings.TrimLeft(rest[1:], "#"))]
		if strings.HasPrefix(rest[1+len(hashes):], `"`) {
			return l.findEnd(start+len(hashes)+2, `"`+hashes, len(hashes)+1)
		}
	case c == '\'' && l.language == "rust":
		if r, size := utf8.DecodeRuneInString(rest[1:]); r == '\\' || strings.HasPrefix(rest[1+size:], "'") { // not a lifetime
			return l.findQuoteEnd(start+1, "'", false)
		}
	case (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")) && !isJavaScript(l.language):
		return l.findQuoteEnd(start+3, rest[:3], true)
	case c == '"', c == '\'':
		return l.findQuoteEnd(start+1, rest[:1], l.language == "rust")
	}
	return start + 1
}

func (l *lexer) findQuoteEnd(start int, quote string, isMultiline bool) int {
	for i := start; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\\':
			i++
		case c == '\n' && !isMultiline:
			return start // an unmatched quote is an apostrophe, as in JSX text
		case c == quote[0] && strings.HasPrefix(l.text[i:], quote):
			return i + len(quote)
		}
	}
	return len(l.text)
}

// findTemplateEnd returns the end offset of the template literal whose content begins at start. depth is its nesting
// depth.
func (l *lexer) findTemplateEnd(start, depth int) int {
	openBraces := 0
	for i := start; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\\':
			i++
		case c == '`' && (openBraces == 0 || depth == maxDepth):
			return i + 1
		case c == '`':
			i = l.findTemplateEnd(i+1, depth+1) - 1
		case openBraces > 0 && (c == '"' || c == '\''):
			i = l.findQuoteEnd(i+1, l.text[i:i+1], false) - 1
		case c == '{' && (openBraces > 0 || l.text[i-1] == '$' && l.text[i-2] != '\\'):
			openBraces++
		case c == '}' && openBraces > 0:
			openBraces--
		}
	}
	return len(l.text)
}

// expectsOperand reports whether a slash at the current position starts a regular expression and not a division.
func (l *lexer) expectsOperand() bool {
	return l.lastCodeOffset < 0 || strings.IndexByte("(,=:[!&|?{;>", l.text[l.lastCodeOffset]) >= 0 ||
		strings.HasSuffix(l.text[:l.lastCodeOffset+1], "return")
}

func (l *lexer) findRegexpEnd(start int) int {
	isInClass := false
	for i := start + 1; i < min(len(l.text), start+maxRegexpBytes) && l.text[i] != '\n'; i++ {
		switch c := l.text[i]; {
		case c == '\\':
			i++
		case c == '[', c == ']':
			isInClass = c == '['
		case c == '/' && !isInClass:
			return i + 1
		}
	}
	return start + 1
}

func isIdentifierByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= utf8.RuneSelf
}

// cutIdentifier returns the identifier that text starts with, and the rest without leading spaces.
func cutIdentifier(text string) (identifier, rest string) {
	end := 0
	for end < len(text) && isIdentifierByte(text[end]) {
		end++
	}
	return text[:end], trimLeftSpace(text[end:])
}

func trimLeftSpace(text string) string { return strings.TrimLeft(text, " \t\r\n") }
