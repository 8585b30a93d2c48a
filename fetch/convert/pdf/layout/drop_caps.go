package layout

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// minDropCapSizeRatio is the minimum ratio of the font size of a drop cap to that of the body.
	minDropCapSizeRatio = 2
	// maxDropCapLines is the maximum number of lines beside a drop cap.
	maxDropCapLines = 10
	// maxDropCaps is the maximum number of candidates that are checked on one page.
	maxDropCaps = 20
	// minDropCapSpaceEm is the indentation of the first line, relative to the second, that follows a one-letter word.
	minDropCapSpaceEm = 0.2
)

// joinDropCaps returns words with each drop cap prepended to the first word of its paragraph. bodySize is the font size
// of the body.
func joinDropCaps(words []Word, bodySize float32) []Word {
	var candidates []Word
	for _, w := range words {
		letter, length := utf8.DecodeRuneInString(w.Text)
		if length == len(w.Text) && w.FontSize >= minDropCapSizeRatio*bodySize && unicode.IsUpper(letter) {
			candidates = append(candidates, w)
		}
	}
	for _, letter := range candidates[:min(len(candidates), maxDropCaps)] {
		words = joinDropCap(words, letter)
	}
	return words
}

// joinDropCap returns words with letter moved to the start of the top line beside it, if at least two lines are there.
func joinDropCap(words []Word, letter Word) []Word {
	var adjacentWords []Word
	for _, w := range words {
		isBeside := w.CenterY() > letter.Bottom && w.CenterY() < letter.Top && abs(w.Left-letter.Right) < w.FontSize
		if isBeside && letter.FontSize >= minDropCapSizeRatio*w.FontSize {
			adjacentWords = append(adjacentWords, w)
		}
	}
	lines := groupByBaseline(adjacentWords)
	if len(lines) < 2 || len(lines) > maxDropCapLines {
		return words
	}
	firstWord := lines[0].words[0]
	separator := ""
	if firstWord.Left-lines[1].Left > minDropCapSpaceEm*firstWord.FontSize {
		separator = " "
	}
	words = RemoveWords(words, func(w Word) bool { return w.Box == letter.Box })
	for i, w := range words {
		if slices.ContainsFunc(lines, func(l line) bool { return l.words[0].Box == w.Box }) {
			words[i].StartsLine = true // PDFium merges the lines that letter overlaps
			words[i].IsJoinedToPrevious = false
		}
		if w.Box == firstWord.Box {
			words[i].Text = letter.Text + separator + firstWord.Text
		}
	}
	return words
}
