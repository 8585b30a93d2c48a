package secret

import (
	"encoding/hex"
	"html"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxEntityBytes = 12

// unescapeText decodes any mix of URL, HTML, JSON and Markdown escape sequences in text.
func unescapeText(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, decoded := range splitEscapes(text) {
		out.WriteString(decoded)
	}
	return out.String()
}

// splitEscapes splits text into escape sequences and the literal runs between them, and yields each in its encoded
// and decoded form. A plus sign decodes to a space, as in a query string.
func splitEscapes(text string) iter.Seq2[string, string] {
	return func(yield func(encoded, decoded string) bool) {
		for rest := text; rest != ""; {
			decoded, size := decodeFirstToken(rest)
			if decoded == "+" {
				decoded = " "
			}
			if !yield(rest[:size], decoded) {
				return
			}
			rest = rest[size:]
		}
	}
}

// decodeFirstToken decodes the escape sequence or literal run at the start of text, which occupies size bytes.
func decodeFirstToken(text string) (decoded string, size int) {
	escapeIndex := strings.IndexAny(text, `%&\+`)
	switch {
	case escapeIndex < 0:
		return text, len(text)
	case escapeIndex > 0:
		return text[:escapeIndex], escapeIndex
	case text[0] == '%' && len(text) >= 3:
		if b, err := hex.DecodeString(text[1:3]); err == nil {
			return string(b), 3
		}
	case text[0] == '&':
		size = strings.IndexByte(text[:min(len(text), maxEntityBytes)], ';') + 1
		if entity := html.UnescapeString(text[:size]); utf8.RuneCountInString(entity) == 1 {
			return entity, size
		}
	case strings.HasPrefix(text, `\u`):
		if r, _, tail, err := strconv.UnquoteChar(text, 0); err == nil {
			return string(r), len(text) - len(tail)
		}
	case text[0] == '\\' && len(text) > 1 && text[1] < utf8.RuneSelf && isEscapable(rune(text[1])):
		return text[1:2], 2
	}
	return text[:1], 1
}
