package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// minSentenceWords is the number of words from which omitted text counts as a sentence.
const minSentenceWords = 5

// The Unicode tag characters are invisible copies of ASCII, at tagBase plus the ASCII code.
const (
	tagBase = 0xE0000
	tagEnd  = 0xE007F
)

// IsInvisible reports whether r is a control or formatting character without a glyph. It is false for joiners, which
// some writing systems and emoji require.
func IsInvisible(r rune) bool {
	const softHyphen, zeroWidthSpace, byteOrderMark = 0xAD, 0x200B, 0xFEFF
	return textutil.IsControlOrInvisible(r) || r == softHyphen || r == zeroWidthSpace || r == byteOrderMark ||
		r >= 0x2060 && r <= 0x2064 || r >= 0xE0100 && r <= 0xE01EF // invisible operators; variation selectors
}

// CleanLine returns text without invisible characters, with each run of white space as one space.
func CleanLine(text string) string {
	if trimmed := strings.TrimSpace(text); isCleanASCII(trimmed) {
		return trimmed
	}
	return textutil.SanitizeLine(strings.Map(mapInvisible, text))
}

func mapInvisible(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case IsInvisible(r):
		return -1
	}
	return r
}

// isCleanASCII reports whether text is printable ASCII with single spaces.
func isCleanASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == ' ' && i > 0 && text[i-1] == ' ' {
			return false
		}
	}
	return true
}

// removeInvisible returns text without invisible characters and invalid UTF-8.
func (w *Writer) removeInvisible(text string) string {
	for _, r := range text {
		if (r < ' ' || r > '~') && (r == utf8.RuneError || IsInvisible(r) && !unicode.IsSpace(r)) {
			w.omitTagCharacters(text)
			return strings.Map(mapInvisible, text)
		}
	}
	return text
}

func (w *Writer) omitTagCharacters(text string) { w.OmitHiddenText(DecodeTagCharacters(text)) }

// DecodeTagCharacters returns the ASCII text that the Unicode tag characters in text encode.
func DecodeTagCharacters(text string) string {
	const tagPrefix = "\xF3\xA0" // the first two bytes of every tag character in UTF-8
	if !strings.Contains(text, tagPrefix) {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if r < tagBase || r > tagEnd {
			return -1
		}
		return r - tagBase
	}, text)
}

// OmitHiddenText records that the caller omitted text because it is invisible. If text contains a sentence, BuildPage adds a
// caveat.
func (w *Writer) OmitHiddenText(text string) {
	w.hasHiddenSentence = w.hasHiddenSentence || ContainsSentence(text)
}

// ContainsSentence reports whether text has enough words to be a sentence, as opposed to a label or a directive.
func ContainsSentence(text string) bool {
	const ideographsPerWord = 2
	wordCount, ideographCount := 0, 0
	for word := range strings.FieldsSeq(text) {
		if firstRune, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(firstRune) && !strings.ContainsAny(word, "=_{<") {
			wordCount++
		}
		for _, r := range word {
			if r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				ideographCount++
			}
		}
		if wordCount+ideographCount/ideographsPerWord >= minSentenceWords {
			return true
		}
	}
	return false
}

// AppendHiddenTextCaveat returns caveats with the caveat that invisible text was left out, unless it already has one.
func AppendHiddenTextCaveat(caveats page.Caveats) page.Caveats {
	if hasHiddenTextCaveat(caveats) {
		return caveats
	}
	return caveats.With(page.CaveatHiddenText, "text that is invisible to a reader was left out")
}

func hasHiddenTextCaveat(caveats page.Caveats) bool {
	return slices.ContainsFunc(caveats, func(c page.Caveat) bool { return c.Code == page.CaveatHiddenText })
}
