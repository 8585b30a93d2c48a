package layout

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/base/numeric"
)

const (
	// anchorSizeRatio is the font size ratio above which a word replaces the reference word of its line in
	// groupByBaseline.
	anchorSizeRatio = 1.1
	// minLineSpacingEm and maxLineSpacingEm are the bounds of the baseline distance within a paragraph.
	minLineSpacingEm = 0.5
	maxLineSpacingEm = 2.5
)

// line is a sequence of horizontally adjacent words, from left to right.
type line struct {
	Box
	words []Word
}

func newLine(words []Word) line {
	l := line{Box: words[0].Box, words: words}
	for _, w := range words {
		l.Box = l.Union(w.Box)
	}
	return l
}

// splitDrawnLines splits words into lines in drawing order, which is nearly always the reading order.
func splitDrawnLines(words []Word) (lines []line) {
	for len(words) > 0 {
		end := 1
		for end < len(words) && !words[end].StartsLine {
			end++
		}
		lines = append(lines, newLine(words[:end]))
		words = words[end:]
	}
	return lines
}

// groupByBaseline groups words into lines by their vertical position, from top to bottom.
func groupByBaseline(words []Word) (lines []line) {
	words = slices.Clone(words)
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(b.CenterY(), a.CenterY()) })
	for len(words) > 0 {
		// anchor is the largest word, so that superscripts and subscripts join the line without increasing its height.
		end, anchor := 1, words[0]
		for ; end < len(words) && sharesBaseline(words[end].Box, anchor.Box); end++ {
			if words[end].FontSize > anchorSizeRatio*anchor.FontSize && !words[end].IsRotated || anchor.IsRotated {
				anchor = words[end]
			}
		}
		slices.SortStableFunc(words[:end], compareLeft)
		lines = append(lines, newLine(words[:end]))
		words = words[end:]
	}
	return lines
}

// sharesBaseline reports whether a and b overlap vertically by more than half of the smaller height.
func sharesBaseline(a, b Box) bool { return a.OverlapY(b) > min(a.Height(), b.Height())/2 }

func compareLeft(a, b Word) int { return cmp.Compare(a.Left, b.Left) }

// String returns the text of l in reading order.
func (l line) String() string { return joinWords(sortInLogicalOrder(l.words)) }

// measureFraction returns the fraction of the text of l that is in words for which matches is true.
func (l line) measureFraction(matches func(Word) bool) float32 {
	var matchingBytes, totalBytes float32
	for _, w := range l.words {
		totalBytes += float32(len(w.Text))
		if matches(w) {
			matchingBytes += float32(len(w.Text))
		}
	}
	return matchingBytes / max(totalBytes, 1)
}

// findLongestWord returns the longest word of l, which has its typical font size and baseline. Among equal lengths, it
// prefers an ASCII word.
func (l line) findLongestWord() Word {
	bestIndex, bestScore := 0, 0
	for i := range l.words {
		text := l.words[i].Text
		if 2*len(text) < bestScore {
			continue
		}
		if score := 2*utf8.RuneCountInString(text) + numeric.BoolToInt(text[0] < utf8.RuneSelf); score > bestScore {
			bestIndex, bestScore = i, score
		}
	}
	return l.words[bestIndex]
}

func (l line) lastWord() Word { return l.words[len(l.words)-1] }

func (l line) fontSize() float32 { return l.findLongestWord().FontSize }

// measureBaselineDistance returns the vertical distance from the baseline of l down to that of next.
func (l line) measureBaselineDistance(next line) float32 {
	return l.findLongestWord().Bottom - next.findLongestWord().Bottom
}

func isMonospaced(w Word) bool { return w.Font.IsMonospaced }
func isBold(w Word) bool       { return w.Font.IsBold }

func startsWithUppercase(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

func startsWithLowercase(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLower(first)
}

func computeBoundingBox(lines []line) Box {
	bounds := lines[0].Box
	for _, l := range lines {
		bounds = bounds.Union(l.Box)
	}
	return bounds
}

// findLineSpacing returns the baseline distance within the paragraphs of lines. It uses the lower quartile, since many
// paragraphs are short.
func findLineSpacing(lines []line) float32 {
	var distances []float32
	for i := 1; i < len(lines); i++ {
		height := lines[i].findLongestWord().Height()
		distance := lines[i-1].measureBaselineDistance(lines[i])
		if distance > minLineSpacingEm*height && distance < maxLineSpacingEm*height {
			distances = append(distances, distance)
		}
	}
	if distances == nil {
		return 0
	}
	slices.Sort(distances)
	return distances[len(distances)/4]
}

// RemoveWords returns words without those for which shouldRemove is true. If a removed word has StartsLine set, it is
// set on the next remaining word.
func RemoveWords(words []Word, shouldRemove func(Word) bool) []Word {
	filtered := make([]Word, 0, len(words))
	startsLine := false
	for _, w := range words {
		startsLine = startsLine || w.StartsLine
		if !shouldRemove(w) {
			w.StartsLine = startsLine
			filtered = append(filtered, w)
			startsLine = false
		}
	}
	return filtered
}
