package pdftext

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// TeX draws an accent separately from its letter, and its bitmap fonts have no Unicode mapping.

// maxAccentDistance is the maximum index distance between an accent and its letter in PDFium's character list.
const maxAccentDistance = 200

// toCombiningMark returns the combining form of the spacing accent r, or 0.
func toCombiningMark(r rune) rune {
	const spacing = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛"
	const combining = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
	if r != '`' && r < '¨' {
		return 0
	}
	if i := slices.Index([]rune(spacing), r); i >= 0 {
		return []rune(combining)[i]
	}
	return 0
}

// combineAccents attaches each accent in chars to the letter that it is drawn on, and removes the spaces that PDFium
// has generated around it.
func combineAccents(chars []char) []char {
	for i, accent := range chars {
		mark := toCombiningMark(accent.code)
		if mark == 0 {
			continue
		}
		x, y := accent.CenterX(), accent.CenterY()
		nearbyChars := chars[max(i-maxAccentDistance, 0):min(i+maxAccentDistance, len(chars))]
		base := slices.IndexFunc(nearbyChars, func(c char) bool {
			return c.Left < x && x < c.Right && c.Bottom < y && y < c.Top && unicode.IsLetter(c.code) &&
				toCombiningMark(c.code) == 0
		})
		if base < 0 {
			continue
		}
		nearbyChars[base].suffix = string(mark)
		if nearbyChars[base].code == 'ı' {
			nearbyChars[base].code = 'i'
		}
		for j := max(i-1, 0); j < min(i+2, len(chars)); j++ {
			if j == i || chars[j].code == ' ' {
				chars[j].code = deletedCode
			}
		}
	}
	return slices.DeleteFunc(chars, isDeleted)
}

// expandLigatures replaces the control codes in chars that encode ligatures in a bitmap font. Math fonts have Greek
// letters at those codes, so a code must be adjacent to two Latin letters.
func (p *pageExtractor) expandLigatures(chars []char) {
	ligatures := [...]string{"ff", "fi", "fl", "ffi", "ffl"} // the codes start at 0x0B in the OT1 encoding, and at 0x1B in T1
	isLatin := func(i int) bool {
		return i >= 0 && i < len(chars) && chars[i].code < utf8.RuneSelf && unicode.IsLetter(chars[i].code)
	}
	for i, c := range chars {
		index := c.code&^0x10 - 0x0B
		isLineEnd := c.code == '\r' && !isLatin(i+1)
		if index < 0 || int(index) >= len(ligatures) || isLineEnd {
			continue
		}
		isInWord := isLatin(i-1) && (isLatin(i-2) || isLatin(i+1)) || isLatin(i+1) && isLatin(i+2)
		if isInWord && p.text.ReadFontName(c.index) == "" {
			chars[i].code = 'f'
			chars[i].suffix = ligatures[index][1:]
		}
	}
}
