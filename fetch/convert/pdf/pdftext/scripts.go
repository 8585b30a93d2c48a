package pdftext

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/text/markdown"
)

const maxScriptBytes = 16

// These constants are fractions of the height of the character that a superscript or subscript follows.
const (
	minSuperscriptRise = 0.18
	maxSuperscriptRise = 0.8
	minSubscriptDrop   = 0.06
	maxSubscriptDrop   = 0.45
	maxScriptHeight    = 0.9
	minCenterShift     = 0.05
	maxScriptOverlap   = 0.25
)

// markScripts adds delimiters around each superscript and subscript in chars, so that 2^32 differs from 232. It removes
// the spaces and line ends that PDFium has generated before and inside them.
func (p *pageExtractor) markScripts(chars []char) []char {
	for i := 0; i < len(chars); i++ {
		next := skipSpaces(chars, i+1)
		if next == len(chars) {
			break
		}
		isLevel := chars[next].Top == chars[i].Top && chars[next].Bottom == chars[i].Bottom
		if isLevel || !canHaveScript(chars, i) {
			i = next - 1
			continue
		}
		base := chars[i]
		style := estimateScriptStyle(chars[next], base)
		if style == markdown.Plaintext || p.isDropCap(base, chars[next]) {
			continue
		}
		last, text := p.findScriptEnd(chars, i, style)
		if text == "" || text[0] == '^' || text[0] == '_' {
			continue
		}
		if end, isFraction := findDenominatorEnd(chars, last); isFraction && style == markdown.Superscript {
			separateFraction(chars[i:end])
			i = end - 1
			continue
		}
		isFollowedByWord := last+1 < len(chars) && isAlphanumeric(chars[last+1].code)
		opener, closer := markdown.ChooseScriptDelimiters(style, byte(min(base.code, utf8.RuneSelf)), text, isFollowedByWord)
		deleteSpaces(chars[i:last])
		chars[i].suffix += opener
		chars[last].suffix += closer
		i = last
	}
	return slices.DeleteFunc(chars, isDeleted)
}

// canHaveScript reports whether a script after chars[index] needs delimiters. After a period or a comma, that applies
// only if the script would otherwise extend a number.
func canHaveScript(chars []char, index int) bool {
	code := chars[index].code
	followsDigit := index > 0 && unicode.IsDigit(chars[index-1].code)
	return isAlphanumeric(code) || code == ')' || followsDigit && (code == '.' || code == ',')
}

func deleteSpaces(chars []char) {
	for i := range chars {
		if unicode.IsSpace(chars[i].code) {
			chars[i].code = deletedCode
		}
	}
}

// findDenominatorEnd reports whether chars[numeratorEnd], a raised digit, is followed by a slash and lower digits of
// its size, as in ¹/₄. It returns the index after those digits.
func findDenominatorEnd(chars []char, numeratorEnd int) (end int, isFraction bool) {
	numerator, slash := chars[numeratorEnd], skipSpaces(chars, numeratorEnd+1)
	if !unicode.IsDigit(numerator.code) || slash == len(chars) || chars[slash].code != '/' && chars[slash].code != '⁄' {
		return 0, false
	}
	isDenominatorDigit := func(c char) bool {
		isLower := c.CenterY() < numerator.CenterY()-minSuperscriptRise*numerator.Height()
		return unicode.IsDigit(c.code) && isLower && maxScriptHeight*c.Height() < numerator.Height()
	}
	start := skipSpaces(chars, slash+1)
	for end = start; end < len(chars) && isDenominatorDigit(chars[end]); {
		end++
	}
	return end, end > start
}

// separateFraction puts one space between chars[0] and the fraction in the rest of chars, as in 3 1/4.
func separateFraction(chars []char) {
	deleteSpaces(chars)
	chars[0].suffix += " "
}

// isDropCap reports whether the font of letter is too large, relative to that of next, for next to be its superscript.
func (p *pageExtractor) isDropCap(letter, next char) bool {
	size, _ := p.readFontSize(letter.index)
	nextSize, _ := p.readFontSize(next.index)
	return unicode.IsUpper(letter.code) && size > minDropCapSizeRatio*nextSize
}

// findScriptEnd returns the index of the last character of the script in style after chars[baseIndex], and its text.
func (p *pageExtractor) findScriptEnd(chars []char, baseIndex int, style markdown.Style) (last int, text string) {
	base := chars[baseIndex]
	minRise, maxRise := float32(minSuperscriptRise), float32(maxSuperscriptRise)
	if style == markdown.Subscript {
		minRise, maxRise = -maxSubscriptDrop, -minSubscriptDrop
	}
	baseline := p.readBaseline(base)
	last = baseIndex
	for next := skipSpaces(chars, last+1); next < len(chars) && len(text) < maxScriptBytes; next = skipSpaces(chars, next+1) {
		rise := (p.readBaseline(chars[next]) - baseline) / base.Height()
		if !isAdjacent(chars[last], chars[next], base) || rise < minRise || rise > maxRise {
			break
		}
		last = next
		text += string(chars[next].code)
	}
	return last, text
}

func (p *pageExtractor) readBaseline(c char) float32 {
	_, y := p.toUpright.transformPoint(p.text.ReadOrigin(c.index))
	return y
}

func skipSpaces(chars []char, index int) int {
	for index < len(chars) && unicode.IsSpace(chars[index].code) {
		index++
	}
	return index
}

// estimateScriptStyle estimates from their boxes whether c is a superscript or a subscript of base. Boxes depend on the
// font, but unlike baselines they need no call to PDFium.
func estimateScriptStyle(c, base char) markdown.Style {
	isSmaller := c.Height() < maxScriptHeight*base.Height()
	switch shift := (c.CenterY() - base.CenterY()) / base.Height(); {
	case !isAdjacent(base, c, base):
	case shift > minCenterShift && (isSmaller || c.code == '−'):
		return markdown.Superscript
	case shift < -minCenterShift && isSmaller:
		return markdown.Subscript
	}
	return markdown.Plaintext
}

func isAdjacent(left, right, base char) bool {
	gap := right.Left - left.Right
	return gap > -maxScriptOverlap*base.Height() && gap < minSpaceWidthEm*right.Height()
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) && toCombiningMark(r) == 0 || unicode.IsDigit(r)
}
