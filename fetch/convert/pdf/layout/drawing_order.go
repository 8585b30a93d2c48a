package layout

import "slices"

// maxReorderedLines is the maximum number of lines on a page that moveLateBlocks reorders.
const maxReorderedLines = 400

// moveLateBlocks returns lines with each block that was drawn after the text below it moved into its vertical gap. A
// browser draws positioned elements, such as code blocks and callouts, after the other content of a page.
func moveLateBlocks(lines []line) []line {
	if len(lines) > maxReorderedLines {
		return lines
	}
	orderedLines := make([]line, 0, len(lines))
	for len(lines) > 0 {
		index := findVerticalGap(orderedLines, lines[0])
		count := 1
		for index >= 0 && count < len(lines) && findVerticalGap(orderedLines, lines[count]) == index {
			count++
		}
		if index < 0 || !isInSameColumn(orderedLines, index, computeBoundingBox(lines[:count])) {
			index = len(orderedLines)
		}
		orderedLines = slices.Insert(orderedLines, index, lines[:count]...)
		lines = lines[count:]
	}
	return orderedLines
}

// findVerticalGap returns the index that splits lines into those above l and at least one below l, or else -1.
func findVerticalGap(lines []line, l line) int {
	isNotBelow := func(other line) bool { return other.Top > l.CenterY() }
	if len(lines) == 0 || isNotBelow(lines[len(lines)-1]) {
		return -1
	}
	index := slices.IndexFunc(lines, func(other line) bool { return other.Bottom < l.CenterY() })
	if index < 0 || slices.ContainsFunc(lines[index:], isNotBelow) {
		return -1
	}
	return index
}

// isInSameColumn reports whether bounds horizontally overlaps lines[index], and the line before it if there is one.
func isInSameColumn(lines []line, index int, bounds Box) bool {
	return lines[index].OverlapX(bounds) > 0 && (index == 0 || lines[index-1].OverlapX(bounds) > 0)
}
