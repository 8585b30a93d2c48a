package pdftext

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"webagentd/fetch/convert/pdf/layout"
	"webagentd/fetch/convert/symbols"
	"webagentd/internal/text/markdown"
)

const (
	// deletedCode marks a character for removal.
	deletedCode = -1
	softHyphen  = '\u00ad'
	// minSpaceWidthEm is the minimum gap between two words.
	minSpaceWidthEm = 0.16
	// minNumberGapEm is the minimum gap between two numbers, as in adjacent cells. It is smaller because digits have no
	// kerning.
	minNumberGapEm = 0.1
	// minRightToLeftGapEm is the minimum gap between two right-to-left words. It is larger because some Arabic letters
	// are followed by a gap inside a word.
	minRightToLeftGapEm = 0.35
	// minDropCapSizeRatio is the minimum ratio of the size of a drop cap to that of the next letter.
	minDropCapSizeRatio = 2.2
	// minLetterSpacedChars is the minimum length of a word in which letter spacing is measured.
	minLetterSpacedChars = 3
)

// char is one character of a page. A space has an empty Box.
type char struct {
	layout.Box
	index          int // the index in PDFium's text page
	code           rune
	isStruck       bool
	startsOverline bool
	isHidden       bool   // set if the character is invisible
	suffix         string // written after code: a combining accent, the rest of a ligature, or a script delimiter
}

func isDeleted(c char) bool { return c.code == deletedCode }

func (p *pageExtractor) readChars() []char {
	count := p.text.CharCount()
	p.charBuffer = slices.Grow(p.charBuffer[:0], count)
	chars := p.charBuffer[:count]
	for i := range chars {
		c := &chars[i]
		*c = char{index: i, code: p.text.ReadCode(i)}
		if c.code == softHyphen { // some fonts map their hyphen glyph to it, and a glyph in a PDF is always drawn
			c.code = '-'
		}
		if c.code != ' ' && c.code != '\n' {
			c.Box = normalizeBox(layout.Box(p.text.ReadBox(i)))
		}
	}
	p.decodeSymbols(chars)
	p.expandLigatures(chars)
	return combineAccents(chars)
}

// decodeSymbols replaces the codes of symbol fonts in chars with their Unicode characters. Producers map such a code to
// the private-use range or to a Latin letter.
func (p *pageExtractor) decodeSymbols(chars []char) {
	const heightTolerance = 0.01
	var font symbols.Font
	var fontHeight float32 // the box height depends on the font, so the font name is read only when the height changes
	for i, c := range chars {
		isPrivateUse := symbols.IsPrivateUse(c.code)
		if !isPrivateUse && (c.code > unicode.MaxLatin1 || !unicode.IsLetter(c.code) || c.code == 'µ') {
			continue
		}
		if isPrivateUse || font != nil || max(c.Height()-fontHeight, fontHeight-c.Height()) > heightTolerance {
			font = p.findSymbolFont(c)
			fontHeight = c.Height()
		}
		if character, ok := font.LookupCharacter(c.code); ok {
			chars[i].code = character
		}
	}
}

// findSymbolFont returns the symbol font that defines the code of c, or nil.
func (p *pageExtractor) findSymbolFont(c char) symbols.Font {
	name := p.text.ReadFontName(c.index)
	if !strings.HasSuffix(name, "OpenSymbol") {
		return symbols.LookupFont(name)
	}
	size, transform := p.text.ReadFontSize(c.index)
	advance := c.Width()
	if math.Abs(float64(transform.B)) > math.Abs(float64(transform.A)) {
		advance = c.Height()
	}
	emWidth := size * math.Hypot(float64(transform.A), float64(transform.B))
	return symbols.FindReplacedFont(c.code, advance/float32(emWidth))
}

// splitAtSpaces yields the start and end index of each run of chars that ends at white space or a line-end hyphen.
func splitAtSpaces(chars []char) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := skipSpaces(chars, 0); start < len(chars); {
			end := start + 1
			for end < len(chars) && !unicode.IsSpace(chars[end].code) && chars[end-1].code != layout.LineEndHyphen {
				end++
			}
			if !yield(start, end) {
				return
			}
			start = skipSpaces(chars, end)
		}
	}
}

func unionBoxes(chars []char) layout.Box {
	bounds := chars[0].Box
	for _, c := range chars {
		bounds = bounds.Union(c.Box)
	}
	return bounds
}

// buildWords groups chars into words, and counts the words with glyphs that have no Unicode mapping.
func (p *pageExtractor) buildWords(chars []char) (words []layout.Word, unmappedCount int) {
	const typicalWordChars = 6
	words = make([]layout.Word, 0, len(chars)/typicalWordChars)
	startsLine := true
	previousEnd := 0
	for start, end := range splitAtSpaces(chars) {
		startsLine = startsLine || slices.ContainsFunc(chars[previousEnd:start], func(c char) bool { return c.code == '\n' })
		spacing := measureLetterSpacing(chars[start:end])
		for isJoined := false; start < end; {
			length, endsAtGap := measureWord(chars[start:end], spacing)
			wordChars := chars[start : start+length]
			if slices.ContainsFunc(wordChars, isUnmapped) {
				unmappedCount++
			}
			if text := decodeWord(wordChars); text != "" {
				word := layout.Word{
					Box:                unionBoxes(wordChars),
					Text:               text,
					StartsLine:         startsLine,
					IsStruck:           wordChars[0].isStruck,
					IsJoinedToPrevious: isJoined,
				}
				p.setStyle(&word, wordChars)
				if word.StartsLine && len(words) > 0 {
					removeFalseLineBreak(words[len(words)-1], &word)
				}
				words = append(words, word)
				startsLine = false
			}
			isJoined = !endsAtGap
			start += length
			startsLine = startsLine || start < end && isStackedDigit(chars[start-1], chars[start])
		}
		startsLine = startsLine || chars[end-1].code == layout.LineEndHyphen
		previousEnd = end
	}
	return words, unmappedCount
}

// removeFalseLineBreak clears word.StartsLine if word closely follows previous at the same height. PDFium generates a
// line break after a superscript, and after every character of a page that it assumes to have vertical text.
func removeFalseLineBreak(previous layout.Word, word *layout.Word) {
	const maxOverlapEm, maxGapEm = 0.25, 1
	smallerSize, largerSize := min(previous.FontSize, word.FontSize), max(previous.FontSize, word.FontSize)
	gapEm := (word.Left - previous.Right) / largerSize
	isLevel := word.OverlapY(previous.Box) > min(word.Height(), previous.Height())/2
	isUpright := !word.IsRotated && !previous.IsRotated
	if isLevel && isUpright && gapEm > -maxOverlapEm && gapEm < maxGapEm && largerSize < minDropCapSizeRatio*smallerSize {
		word.StartsLine = false
		// A footnote number must not extend an adjacent number.
		startsNumber := unicode.IsDigit(rune(word.Text[0])) && !strings.HasSuffix(previous.Text, "(")
		isSeparateNumber := startsNumber && smallerSize < maxScriptHeight*largerSize
		word.IsJoinedToPrevious = gapEm < minNumberGapEm && !isSeparateNumber
	}
}

// measureWord returns the number of chars before the first gap that exceeds spacing by the width of a space. A drop cap
// and a change of isStruck also end a word. PDFium does not detect the spaces that Ghostscript creates by kerning.
func measureWord(chars []char, spacing float32) (length int, endsAtGap bool) {
	right := chars[0].Right
	for length = 1; length < len(chars); length++ {
		c := chars[length]
		minGap := minSpaceWidthEm * c.Height()
		if unicode.IsDigit(c.code) && unicode.IsDigit(chars[length-1].code) {
			minGap = minNumberGapEm * c.Height()
		}
		if layout.IsRightToLeft(c.code) {
			minGap = minRightToLeftGapEm * c.Height()
		}
		if c.Left-right > spacing+minGap || isStackedDigit(chars[length-1], c) {
			return length, true
		}
		mayFollowDropCap := length == 1 && unicode.IsUpper(chars[0].code) && unicode.IsLetter(c.code) &&
			chars[0].Height() > minDropCapSizeRatio*c.Height()
		if mayFollowDropCap || c.isStruck != chars[0].isStruck && c.code != layout.LineEndHyphen {
			break
		}
		right = max(right, c.Right)
	}
	return length, false
}

// isStackedDigit reports whether above and c are upright digits on different lines. PDFium generates no line break
// between the numbers of a column that have one digit each.
func isStackedDigit(above, c char) bool {
	return unicode.IsDigit(above.code) && unicode.IsDigit(c.code) && c.Height() > c.Width() &&
		c.OverlapX(above.Box) > c.Width()/2 &&
		c.OverlapY(above.Box) < minSpaceWidthEm*c.Height()
}

// measureLetterSpacing returns the minimum gap between adjacent chars, which is positive in a letter-spaced heading.
func measureLetterSpacing(chars []char) float32 {
	if len(chars) < minLetterSpacedChars {
		return 0
	}
	minGap := chars[1].Left - chars[0].Right
	for i := 2; i < len(chars); i++ {
		minGap = min(minGap, chars[i].Left-chars[i-1].Right)
	}
	if minGap > chars[0].Height() {
		return 0 // chars are single-character table cells
	}
	return max(minGap, 0)
}

// isUnmapped reports whether the code of c is a glyph index and not a Unicode character.
func isUnmapped(c char) bool {
	if isPrintableASCII(c.code) {
		return false
	}
	return c.code != layout.LineEndHyphen &&
		(unicode.IsControl(c.code) || unicode.Is(unicode.Co, c.code) || c.code == unicode.ReplacementChar)
}

func isPrintableASCII(code rune) bool { return code >= ' ' && code <= '~' }

// decodeASCIIWord returns the text of chars if all of them are printable ASCII without a suffix.
func decodeASCIIWord(chars []char) (text string, ok bool) {
	const typicalWordBytes = 32
	codes := make([]byte, 0, typicalWordBytes)
	for i := range chars {
		if !isPrintableASCII(chars[i].code) || chars[i].suffix != "" || chars[i].startsOverline {
			return "", false
		}
		codes = append(codes, byte(chars[i].code))
	}
	return string(codes), true
}

// decodeWord returns the normalized text of chars in logical order.
func decodeWord(chars []char) string {
	if text, ok := decodeASCIIWord(chars); ok {
		return text
	}
	form := norm.NFC
	if slices.ContainsFunc(chars, isRightToLeft) {
		chars = sortRightToLeft(chars)
		form = norm.NFKC // Arabic is often stored as presentation forms
	}
	var text strings.Builder
	for i := 0; i < len(chars); i++ {
		r := chars[i].code
		if utf16.IsSurrogate(r) && i+1 < len(chars) {
			i++
			r = utf16.DecodeRune(r, chars[i].code)
		}
		if r == layout.LineEndHyphen || !unicode.IsControl(r) {
			if chars[i].startsOverline {
				text.WriteString(markdown.OverlineOpener)
			}
			text.WriteRune(r)
			text.WriteString(chars[i].suffix)
		}
	}
	return form.String(text.String())
}
