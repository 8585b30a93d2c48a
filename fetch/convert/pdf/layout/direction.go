package layout

import (
	"slices"
	"strings"
	"unicode"
)

// firstRightToLeftRune starts the Hebrew block. No lower code point is right-to-left.
const firstRightToLeftRune = 0x590

// IsRightToLeft reports whether r is a letter of a right-to-left script.
func IsRightToLeft(r rune) bool {
	return r >= firstRightToLeftRune && !unicode.IsDigit(r) &&
		unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

func containsRightToLeft(text string) bool {
	for _, r := range text {
		if r >= firstRightToLeftRune && IsRightToLeft(r) {
			return true
		}
	}
	return false
}

// sortInLogicalOrder returns words, which form one line, in logical order. For right-to-left text it uses their positions,
// since some PDF producers draw in visual order and others in logical order.
func sortInLogicalOrder(words []Word) []Word {
	isRTL := func(w Word) bool { return containsRightToLeft(w.Text) }
	if !slices.ContainsFunc(words, isRTL) {
		return words
	}
	isLTR := func(w Word) bool { return !isRTL(w) && strings.ContainsFunc(w.Text, unicode.IsLetter) }
	words = slices.SortedStableFunc(slices.Values(words), compareLeft)
	if l := newLine(words); l.measureFraction(isRTL) < l.measureFraction(isLTR) {
		reverseRuns(words, isRTL, isLTR)
	} else {
		slices.Reverse(words)
		reverseRuns(words, isLTR, isRTL)
	}
	return words
}

// reverseRuns reverses each maximal run of words that starts and ends with an inRun word and has no breaksRun word.
func reverseRuns(words []Word, inRun, breaksRun func(Word) bool) {
	for start := 0; start < len(words); start++ {
		if !inRun(words[start]) {
			continue
		}
		last := start
		for i := start; i < len(words) && !breaksRun(words[i]); i++ {
			if inRun(words[i]) {
				last = i
			}
		}
		slices.Reverse(words[start : last+1])
		start = last
	}
}
