package layout

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// These thresholds distinguish columns of prose from the columns of a table, which is read row by row.
const (
	minColumnLines         = 3
	minColumnChars         = 18  // the minimum length of a typical line
	minColumnWidthFraction = 0.7 // the fraction of the column's width that a typical line covers
	minGutterEm            = 0.9
	maxColumnCount         = 8
	// maxOutdentEm is the maximum distance by which a line may start to the left of its column.
	maxOutdentEm = 2
	// maxColumnLineGapEm and maxColumnIndentEm are the maximum vertical gap and left edge offset between two lines of
	// one column.
	maxColumnLineGapEm = 3
	maxColumnIndentEm  = 4
	// maxColumnMoves is the maximum number of positions by which sortColumns moves a column forward.
	maxColumnMoves = 4
)

// separateColumns splits lines that were drawn across several columns, and orders them column by column.
func separateColumns(lines []line) []line {
	var orderedLines []line
	for len(lines) > 0 {
		left, right, consumedCount := splitAtFirstGutter(lines)
		if len(left) == 0 {
			orderedLines = append(orderedLines, lines[0])
			lines = lines[1:]
			continue
		}
		right = separateColumns(right) // left is the first column, and right contains all other columns
		if isProseColumn(left) && isProseColumn(findColumnPrefix(right)) {
			orderedLines = append(append(orderedLines, left...), right...)
		} else {
			orderedLines = append(orderedLines, lines[:consumedCount]...)
		}
		lines = lines[consumedCount:]
	}
	return orderedLines
}

// splitAtFirstGutter splits a prefix of lines at the first gutter of lines[0], until a line crosses that gutter.
func splitAtFirstGutter(lines []line) (left, right []line, consumedCount int) {
	edge, found := findFirstGutter(lines[0])
	if !found {
		return nil, nil, 0
	}
	for i, l := range lines {
		splitIndex := slices.IndexFunc(l.words, func(w Word) bool { return w.Right > edge })
		if splitIndex < 0 {
			splitIndex = len(l.words)
		}
		crossesGutter := splitIndex < len(l.words) && (l.words[splitIndex].Left < edge-maxOutdentEm*l.Height() ||
			splitIndex > 0 && !isGutter(l.words[splitIndex-1], l.words[splitIndex]))
		if crossesGutter || i > 0 && !isDirectlyBelow(l, lines[i-1]) {
			break
		}
		if splitIndex > 0 {
			left = append(left, newLine(l.words[:splitIndex]))
		}
		if splitIndex < len(l.words) {
			right = append(right, newLine(l.words[splitIndex:]))
		}
		consumedCount++
	}
	return left, right, consumedCount
}

func isDirectlyBelow(l, above line) bool {
	return l.Bottom <= above.Top && above.Bottom-l.Top <= maxColumnLineGapEm*l.Height()
}

// findFirstGutter returns the left edge of the word after the first wide gap in l. A line with maxColumnCount or more
// gaps is a table row, and has no gutter.
func findFirstGutter(l line) (edge float32, found bool) {
	gapCount := 0
	for i := len(l.words) - 1; i > 0; i-- {
		if isGutter(l.words[i-1], l.words[i]) {
			edge = l.words[i].Left
			gapCount++
		}
	}
	return edge, gapCount > 0 && gapCount < maxColumnCount
}

func hasGutter(l line) bool {
	_, found := findFirstGutter(l)
	return found
}

func isGutter(left, right Word) bool { return right.Left-left.Right > minGutterEm*left.Height() }

// isProseColumn reports whether most of lines are wrapped text: long, as wide as their column, and without a gutter.
func isProseColumn(lines []line) bool {
	if len(lines) < minColumnLines {
		return false
	}
	width, fullCount := computeBoundingBox(lines).Width(), 0
	for _, l := range lines {
		if !hasGutter(l) && l.Width() >= minColumnWidthFraction*width && utf8.RuneCountInString(l.String()) >= minColumnChars {
			fullCount++
		}
	}
	return isMajority(fullCount, len(lines))
}

// findColumnPrefix returns the longest prefix of lines in which each line is directly below the previous one.
func findColumnPrefix(lines []line) []line {
	for i := 1; i < len(lines); i++ {
		above, l := lines[i-1], lines[i]
		if !isDirectlyBelow(l, above) || abs(l.Left-above.Left) > maxColumnIndentEm*l.Height() {
			return lines[:i]
		}
	}
	return lines
}

// sortColumns reorders lines so that each column precedes the columns to its right that were drawn immediately before
// it.
func sortColumns(lines []line) []line {
	var columns [][]line
	for len(lines) > 0 {
		column := findColumnPrefix(lines)
		index := len(columns)
		for index > max(0, len(columns)-maxColumnMoves) && precedesColumn(column, columns[index-1]) {
			index--
		}
		columns = slices.Insert(columns, index, column)
		lines = lines[len(column):]
	}
	return slices.Concat(columns...)
}

// precedesColumn reports whether column is left-to-right prose to the left of other.
func precedesColumn(column, other []line) bool {
	a, b := computeBoundingBox(column), computeBoundingBox(other)
	return sharesBaseline(a, b) && a.Right < b.Left && isProseColumn(column) && isProseColumn(other) &&
		!strings.ContainsFunc(column[0].String(), IsRightToLeft)
}

// maxSlideLines is the maximum number of lines on a landscape page that is treated as a slide.
const maxSlideLines = 60

// sortTextBoxes sorts the text boxes in lines, the content of a slide, from drawing order into reading order. A box
// follows all boxes that are above it or to its left, and the drawing order applies otherwise.
func sortTextBoxes(lines []line) []line {
	if slices.ContainsFunc(lines, func(l line) bool { return strings.ContainsFunc(l.String(), IsRightToLeft) }) {
		return lines
	}
	type textBox struct {
		Box
		lines []line
	}
	var boxes []textBox
	for len(lines) > 0 {
		column := findColumnPrefix(lines)
		boxes = append(boxes, textBox{computeBoundingBox(column), column})
		lines = lines[len(column):]
	}
	hasNoPredecessor := func(b textBox) bool {
		return !slices.ContainsFunc(boxes, func(other textBox) bool { return precedesBox(other.Box, b.Box) })
	}
	var sorted []line
	for len(boxes) > 0 {
		index := max(slices.IndexFunc(boxes, hasNoPredecessor), 0) // the index is -1 if precedesBox is cyclic
		sorted = append(sorted, boxes[index].lines...)
		boxes = slices.Delete(boxes, index, index+1)
	}
	return sorted
}

// precedesBox reports whether the text box a is above b, or is to its left at the same height.
func precedesBox(a, b Box) bool {
	return a.OverlapX(b) > 0 && a.Bottom >= b.Top || sharesBaseline(a, b) && a.Right <= b.Left
}
