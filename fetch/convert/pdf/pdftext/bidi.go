package pdftext

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/numeric"
)

// sortRightToLeft returns chars, a right-to-left word, in logical order, which it derives from their positions. It does
// not reverse runs of digits and Latin letters.
func sortRightToLeft(chars []char) []char {
	chars = slices.Clone(chars)
	slices.SortStableFunc(chars, compareRightToLeft)
	restoreLigatureOrder(chars)
	for start := 0; start < len(chars); start++ {
		end := start
		for end < len(chars) && (isLeftToRight(chars[end]) ||
			end > start && end+1 < len(chars) && unicode.IsPunct(chars[end].code) && isLeftToRight(chars[end+1])) {
			end++
		}
		slices.Reverse(chars[start:end])
		start = end
	}
	return chars
}

func compareRightToLeft(a, b char) int { return cmp.Compare(b.CenterX(), a.CenterX()) }

func isLeftToRight(c char) bool {
	return unicode.IsDigit(c.code) || unicode.IsLetter(c.code) && !layout.IsRightToLeft(c.code)
}

// restoreLigatureOrder reverses the characters of each ligature glyph in chars, which share one box. PDFium reverses
// them with the rest of the line, except for presentation forms, which it decomposes afterwards.
func restoreLigatureOrder(chars []char) {
	for start := 0; start < len(chars); {
		end := start + 1
		for end < len(chars) && chars[end].Box == chars[start].Box {
			end++
		}
		if ligature := chars[start:end]; len(ligature) > 1 && !isInLogicalOrder(ligature) {
			slices.Reverse(ligature)
		}
		start = end
	}
}

// isInLogicalOrder reports whether ligature is left-to-right text or a common presentation form: lam with alef, the
// word Allah, or a letter with a mark. None of these forms is a ligature when reversed.
func isInLogicalOrder(ligature []char) bool {
	var text strings.Builder
	for _, c := range ligature {
		text.WriteRune(c.code)
	}
	endsInMark := unicode.IsMark(ligature[len(ligature)-1].code)
	hasRightToLeft := slices.ContainsFunc(ligature, func(c char) bool { return !isLeftToRight(c) })
	return slices.Contains([]string{"لا", "لأ", "لإ", "لآ", "الله"}, text.String()) || endsInMark || !hasRightToLeft
}

const (
	openingBrackets, closingBrackets = "([{", ")]}"
	// sentencePunctuation takes the direction of a right-to-left line if it is at the edge of a number or a Latin word.
	sentencePunctuation = ".,:;!?،؛؟" + openingBrackets + closingBrackets
)

// reorderRightToLeftLines returns chars with the words of each mostly right-to-left line rebuilt from their positions.
// In such a line, PDFium reverses the parts of "config.yaml", and moves punctuation across the adjacent space.
func reorderRightToLeftLines(chars []char) []char {
	if !slices.ContainsFunc(chars, isRightToLeft) {
		return chars
	}
	var reordered []char
	for len(chars) > 0 {
		end := 1
		for end < len(chars) && chars[end-1].code != '\n' {
			end++
		}
		reordered = append(reordered, reorderLine(chars[:end])...)
		chars = chars[end:]
	}
	return reordered
}

func isRightToLeft(c char) bool { return layout.IsRightToLeft(c.code) }

func isLeftToRightLetter(c char) bool { return unicode.IsLetter(c.code) && !isRightToLeft(c) }

// reorderLine returns the words of line from left to right, if it is horizontal and mostly right-to-left. Otherwise it
// returns line.
func reorderLine(line []char) (reordered []char) {
	balance := 0
	for _, c := range line {
		balance += numeric.BoolToInt(isRightToLeft(c)) - numeric.BoolToInt(isLeftToRightLetter(c))
	}
	if balance <= 0 {
		return line
	}
	first := line[slices.IndexFunc(line, isRightToLeft)]
	isOffBaseline := func(c char) bool { return !unicode.IsSpace(c.code) && c.OverlapY(first.Box) <= 0 }
	if slices.ContainsFunc(line, isOffBaseline) {
		return line
	}
	words := splitVisualWords(line)
	for i, word := range words {
		hasLatinAtLeft := i > 0 && slices.ContainsFunc(words[i-1], isLeftToRightLetter)
		hasLatinAtRight := i+1 < len(words) && slices.ContainsFunc(words[i+1], isLeftToRightLetter)
		word = orientPunctuation(word, hasLatinAtLeft, hasLatinAtRight)
		if slices.ContainsFunc(word, isRightToLeft) { // in this order, measureWord does not split word at a gap
			slices.SortStableFunc(word, compareRightToLeft)
		}
		reordered = append(reordered, word...)
		reordered = append(reordered, char{code: ' '})
	}
	return append(reordered, char{code: '\n'})
}

// splitVisualWords sorts the characters of line from left to right, and splits them at the gaps. Between two
// right-to-left letters it uses the spaces of line instead, since such a word may contain a gap.
func splitVisualWords(line []char) (words [][]char) {
	type groupedChar struct {
		char
		wordStart int // the index in line of the first character after the previous space
	}
	var sorted []groupedChar
	for start, end := range splitAtSpaces(line) {
		for _, c := range line[start:end] {
			sorted = append(sorted, groupedChar{c, start})
		}
	}
	slices.SortStableFunc(sorted, func(a, b groupedChar) int { return cmp.Compare(a.CenterX(), b.CenterX()) })
	isLetterOrMark := func(c char) bool { return isRightToLeft(c) && !unicode.IsPunct(c.code) || unicode.IsMark(c.code) }
	var right float32
	for i, c := range sorted {
		startsWord := i == 0 || c.Left-right > minSpaceWidthEm*c.Height()
		if i > 0 && isLetterOrMark(c.char) && isLetterOrMark(sorted[i-1].char) {
			startsWord = c.wordStart != sorted[i-1].wordStart
		}
		if startsWord {
			words = append(words, nil)
			right = c.Right
		}
		words[len(words)-1] = append(words[len(words)-1], c.char)
		right = max(right, c.Right)
	}
	return words
}

// orientPunctuation makes the brackets at the right end of word, which is in visual order, opening ones, and those at its
// left end closing ones. If word has no right-to-left letter, it also swaps the punctuation of the two ends. It does not
// change an end of such a word that is next to a Latin word, as hasLatinAtLeft and hasLatinAtRight specify.
func orientPunctuation(word []char, hasLatinAtLeft, hasLatinAtRight bool) []char {
	isReversed := slices.ContainsFunc(word, func(c char) bool { return isRightToLeft(c) && unicode.IsLetter(c.code) })
	start, end := 0, len(word)
	for start < end && (isReversed || !hasLatinAtLeft) && strings.ContainsRune(sentencePunctuation+"%", word[start].code) {
		start++
	}
	for start < end && (isReversed || !hasLatinAtRight) && strings.ContainsRune(sentencePunctuation, word[end-1].code) {
		end--
	}
	isBracket := func(c char) bool { return strings.ContainsRune(openingBrackets+closingBrackets, c.code) }
	if start == end || slices.ContainsFunc(word[start:end], isBracket) { // the brackets may be a pair, as in f(x)
		return word
	}
	replaceBrackets(word[:start], openingBrackets, closingBrackets)
	replaceBrackets(word[end:], closingBrackets, openingBrackets)
	if isReversed {
		return word
	}
	slices.Reverse(word[:start])
	slices.Reverse(word[end:])
	return slices.Concat(word[end:], word[start:end], word[:start])
}

// replaceBrackets replaces each of chars that is in oldBrackets with the byte at the same index of newBrackets.
func replaceBrackets(chars []char, oldBrackets, newBrackets string) {
	for i, c := range chars {
		if index := strings.IndexRune(oldBrackets, c.code); index >= 0 {
			chars[i].code = rune(newBrackets[index])
		}
	}
}
