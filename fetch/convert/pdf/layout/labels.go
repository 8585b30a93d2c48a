package layout

import (
	"slices"
	"strings"

	"webagentd/internal/base/numeric"
)

const (
	// maxLabelPageLines is the maximum number of lines on a page that is searched for a column of labels.
	maxLabelPageLines = 300
	maxLabelWords     = 5
	// maxLabelWidthRatio is the maximum ratio of the width of a column of labels to that of its values.
	maxLabelWidthRatio = 0.6
	// maxWrappedValueGapEm is the maximum vertical gap between two lines of one value.
	maxWrappedValueGapEm = 0.6
)

// labelPair contains the indexes of a short line and of the nearest line to its right.
type labelPair struct{ labelIndex, valueIndex int }

// joinLabelColumns returns lines with each label followed by its value, where a column of labels was drawn separately
// from the column of values. Unless isSlide is set, a label must end with a colon.
func joinLabelColumns(lines []line, isSlide bool) []line {
	if len(lines) > maxLabelPageLines {
		return lines
	}
	for start := 0; start < len(lines); {
		pairs, end := findLabelPairs(lines, start, isSlide)
		if isLabelColumn(lines, pairs) {
			lines = joinLabelPairs(lines, pairs)
		}
		start = end
	}
	return lines
}

// findLabelPairs returns the run of aligned short lines that begins at lines[start], each with the line to its right, and
// the index after that run.
func findLabelPairs(lines []line, start int, isSlide bool) (pairs []labelPair, end int) {
	for end = start; end < len(lines); end++ {
		l := lines[end]
		isLabel := len(l.words) <= maxLabelWords && (isSlide || endsWithColon(l)) && !hasGutter(l)
		if !isLabel || end > start && !isAlignedBelow(l, lines[end-1]) {
			break
		}
		valueIndex := findValueIndex(lines, l)
		if valueIndex < 0 || end > start && !isAlignedBelow(lines[valueIndex], lines[pairs[len(pairs)-1].valueIndex]) {
			break
		}
		pairs = append(pairs, labelPair{end, valueIndex})
	}
	return pairs, max(end, start+1)
}

func endsWithColon(l line) bool {
	return strings.HasSuffix(l.lastWord().Text, ":") || strings.HasSuffix(l.lastWord().Text, "：")
}

// isAlignedBelow reports whether l is lower than above, and has the same left edge, right edge or center.
func isAlignedBelow(l, above line) bool {
	offset := min(abs(l.Left-above.Left), abs(l.Right-above.Right), abs(l.CenterX()-above.CenterX()))
	return l.CenterY() < above.Bottom && offset < snapTolerance
}

// findValueIndex returns the index in lines of the nearest line to the right of label, or -1.
func findValueIndex(lines []line, label line) int {
	index := -1
	for i, l := range lines {
		if l.Left > label.Right && sharesBaseline(l.Box, label.Box) && (index < 0 || l.Left < lines[index].Left) {
			index = i
		}
	}
	return index
}

// isLabelColumn reports whether pairs, which index lines, are labels with their values. It is false for two lists side
// by side, and for a list beside a paragraph.
func isLabelColumn(lines []line, pairs []labelPair) bool {
	if len(pairs) < 2 {
		return false
	}
	var labels, values []line
	var colonCount, numberCount, lowercaseCount, bulletCount int
	for _, pair := range pairs {
		label, value := lines[pair.labelIndex], lines[pair.valueIndex]
		labels = append(labels, label)
		values = append(values, value)
		colonCount += numeric.BoolToInt(endsWithColon(label) && !endsWithColon(value))
		numberCount += numeric.BoolToInt(isNumber(value.words[0].Text) && !isNumber(label.words[0].Text))
		lowercaseCount += numeric.BoolToInt(startsWithLowercase(value.words[0].Text))
		bulletCount += numeric.BoolToInt(startsWithListMarker(label) || startsWithListMarker(value))
	}
	startsInsideValue := slices.ContainsFunc(lines, func(l line) bool { return continuesValue(values[0], l) })
	if startsInsideValue || bulletCount > 0 || containsRightToLeft(labels[0].String()) {
		return false
	}
	isParagraph := startsWithUppercase(values[0].words[0].Text) && isMajority(lowercaseCount, len(pairs)-1)
	isNarrow := computeBoundingBox(labels).Width() <= maxLabelWidthRatio*computeBoundingBox(values).Width()
	return colonCount == len(pairs) || isMajority(numberCount, len(pairs)) || isNarrow && !isParagraph
}

// startsWithListMarker reports whether l is a bullet, or a number with a period or a parenthesis, followed by text.
func startsWithListMarker(l line) bool {
	marker := l.words[0].Text
	return len(l.words) > 1 && listMarkerPattern().MatchString(marker) && !isInteger(l.words[0]) &&
		!isPrefixSymbol(l.words[0], Word{})
}

// continuesValue reports whether l is the next line of the wrapped text of above.
func continuesValue(l, above line) bool {
	return isAlignedBelow(l, above) && above.Bottom-l.Top <= maxWrappedValueGapEm*l.Height() &&
		abs(l.fontSize()-above.fontSize()) <= maxHeadingSizeDifference
}

// joinLabelPairs returns lines with the value of each of pairs appended to its label, followed by the further lines of
// that value.
func joinLabelPairs(lines []line, pairs []labelPair) (joined []line) {
	isMoved := make([]bool, len(lines))
	for _, pair := range pairs {
		isMoved[pair.labelIndex], isMoved[pair.valueIndex] = true, true
	}
	rowsByLabel := map[int][]line{}
	for _, pair := range pairs {
		row := []line{newLine(slices.Concat(lines[pair.labelIndex].words, lines[pair.valueIndex].words))}
		for i := pair.valueIndex + 1; i < len(lines) && !isMoved[i] && continuesValue(lines[i], lines[i-1]); i++ {
			isOtherLabel := func(l line) bool { return l.Right < lines[i].Left && sharesBaseline(l.Box, lines[i].Box) }
			if slices.ContainsFunc(lines, isOtherLabel) {
				break
			}
			row = append(row, lines[i])
			isMoved[i] = true
		}
		rowsByLabel[pair.labelIndex] = row
	}
	for i, l := range lines {
		joined = append(joined, rowsByLabel[i]...)
		if !isMoved[i] {
			joined = append(joined, l)
		}
	}
	return joined
}
