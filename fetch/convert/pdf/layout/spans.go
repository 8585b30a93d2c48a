package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is text with uniform formatting.
type Span struct {
	Text     string
	Link     string // the target URL, or ""
	IsStruck bool
}

// Text is a line or a table cell.
type Text []Span

// NewPlainText returns text without formatting.
func NewPlainText(text string) Text { return Text{{Text: text}} }

// String returns t without its formatting.
func (t Text) String() string {
	var text strings.Builder
	for _, span := range t {
		text.WriteString(span.Text)
	}
	return text.String()
}

// JoinLines concatenates lines, separated by spaces.
func JoinLines(lines []Text) (joined Text) {
	for i, l := range lines {
		if i > 0 {
			joined = append(joined, Span{Text: " "})
		}
		joined = append(joined, l...)
	}
	return joined
}

// newText groups words, which are in reading order, into spans. A link whose text is its URL becomes plain text.
func newText(words []Word) (text Text) {
	for len(words) > 0 {
		first, end := words[0], 1
		for end < len(words) && words[end].Link == first.Link && words[end].IsStruck == first.IsStruck {
			end++
		}
		if len(text) > 0 && !first.IsJoinedToPrevious {
			text = append(text, Span{Text: " "})
		}
		span := Span{Text: restoreHyphens(joinWords(words[:end])), IsStruck: first.IsStruck}
		if first.Link != nil {
			displayedURL := strings.TrimPrefix(strings.TrimSuffix(*first.Link, "/"), "mailto:")
			if !strings.Contains(span.Text, displayedURL) {
				span.Link = *first.Link
			}
		}
		text = append(text, span)
		words = words[end:]
	}
	return text
}

func joinWords(words []Word) string {
	var text strings.Builder
	for i, w := range words {
		if i > 0 && !w.IsJoinedToPrevious {
			text.WriteByte(' ')
		}
		text.WriteString(w.Text)
	}
	return text.String()
}

func restoreHyphens(text string) string { return strings.ReplaceAll(text, string(LineEndHyphen), "-") }

// dehyphenateLines returns the text of lines. It moves the second part of each hyphenated word to the line of its first
// part.
func dehyphenateLines(lines []line) (texts []Text) {
	var merged [][]Word
	for _, l := range lines {
		words := slices.Clone(sortInLogicalOrder(l.words))
		if len(merged) > 0 {
			previous := merged[len(merged)-1]
			last := &previous[len(previous)-1]
			if prefix, ok := strings.CutSuffix(last.Text, string(LineEndHyphen)); ok && last.Link == words[0].Link {
				last.Text = joinHyphenated(prefix, words[0].Text)
				words = words[1:]
			}
		}
		if len(words) > 0 {
			merged = append(merged, words)
		}
	}
	for _, words := range merged {
		texts = append(texts, newText(words))
	}
	return texts
}

// joinHyphenated joins prefix and suffix, the parts of a hyphenated word. It removes the hyphen only between letters of
// the same case, so "non-ASCII" is unchanged.
func joinHyphenated(prefix, suffix string) string {
	before, _ := utf8.DecodeLastRuneInString(prefix)
	after, _ := utf8.DecodeRuneInString(suffix)
	if unicode.IsLetter(before) && unicode.IsLetter(after) && unicode.IsUpper(before) == unicode.IsUpper(after) {
		return prefix + suffix
	}
	return prefix + "-" + suffix
}
