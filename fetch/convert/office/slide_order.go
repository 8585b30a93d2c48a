package office

import (
	"cmp"
	"math"
	"slices"

	"webagentd/fetch/convert/xmltree"
)

const (
	// overlapToleranceFraction is the fraction of its size by which splitAtGaps shrinks a shape on each side.
	overlapToleranceFraction = 0.15
	// minColumnGapRatio is the ratio of the column gap to the row gap above which a grid of shapes is read by columns.
	minColumnGapRatio = 2
	// maxLabelWidthRatio is the maximum ratio of the width of a label to that of the value at its right.
	maxLabelWidthRatio = 0.6
	// maxHeadingHeightRatio is the maximum ratio of the height of a heading that is not bold to that of the text below it.
	maxHeadingHeightRatio = 0.55
	// minBandGapRatio is the ratio to the widest gap between rows from which a gap separates two bands of rows.
	minBandGapRatio = 0.5
)

// positionedShape is a shape with its position.
type positionedShape struct {
	rectangle
	element *xmltree.Node
	zIndex  int
	members []positionedShape // the members of a group, in drawing order
}

// shapeSorter collects the shapes of a slide or a group.
type shapeSorter struct {
	*slide
	placeholders, unpositionedShapes []*xmltree.Node // the shapes that have no position, or no content
	// rightToLeftBalance is the number of shapes with right-to-left text minus the number with other text.
	rightToLeftBalance     int
	shapeCount, lastZIndex int
}

// sortShapes sorts shapes from drawing order into reading order, and replaces each group with its members. Shapes
// without content or a position are last.
func (s *slide) sortShapes(shapes []*xmltree.Node) []*xmltree.Node {
	if s == nil || len(shapes) > maxSlideShapes {
		return shapes
	}
	sorter := &shapeSorter{slide: s}
	positioned := sorter.collectPositionedShapes(shapes)
	if sorter.rightToLeftBalance > 0 {
		mirrorShapes(positioned)
	}
	sorted := sorter.placeholders
	for _, shape := range sortByXYCut(positioned) {
		sorted = append(sorted, shape.element)
	}
	return append(sorted, sorter.unpositionedShapes...)
}

// collectPositionedShapes returns those of shapes that have content and a position, and stores the others in s.
func (s *shapeSorter) collectPositionedShapes(shapes []*xmltree.Node) (positioned []positionedShape) {
	s.shapeCount += len(shapes)
	for _, element := range shapes {
		bounds, ok := s.findBounds(element)
		isEmpty := element.Name == "sp" && element.Find("t") == nil
		switch kind := getPlaceholderType(element); {
		case !ok && kind != "":
			s.placeholders = append(s.placeholders, element)
		case !ok || isEmpty || isTitleShape(element) || s.isInvisible(element) || kind == "sldNum" || kind == "dt" || kind == "ftr":
			s.unpositionedShapes = append(s.unpositionedShapes, element)
		default:
			if shape, hasContent := s.newPositionedShape(element, bounds); hasContent {
				positioned = append(positioned, shape)
			}
		}
	}
	return positioned
}

// newPositionedShape returns element with bounds, and false if it is a group without content. A group that would exceed
// maxSlideShapes has no members, and is sorted when it is read.
func (s *shapeSorter) newPositionedShape(element *xmltree.Node, bounds rectangle) (positionedShape, bool) {
	s.lastZIndex++
	shape := positionedShape{rectangle: bounds, element: element, zIndex: s.lastZIndex}
	if paragraph := element.Child("txBody", "p"); isTrueAttribute(paragraph.Child("pPr").Attr("rtl")) {
		s.rightToLeftBalance++
	} else if paragraph != nil {
		s.rightToLeftBalance--
	}
	if members := appendShapes(nil, element); len(members) > 0 && s.shapeCount+len(members) <= maxSlideShapes {
		shape.members = s.collectPositionedShapes(members)
		return shape, shape.members != nil
	}
	return shape, true
}

// mirrorShapes reflects shapes horizontally, so that the rightmost one is read first.
func mirrorShapes(shapes []positionedShape) {
	for i, shape := range shapes {
		shapes[i].left, shapes[i].right = -shape.right, -shape.left
		mirrorShapes(shape.members)
	}
}

// expandGroups returns shapes with each group replaced by its members, and whether there was a group.
func expandGroups(shapes []positionedShape) (members []positionedShape, hasGroup bool) {
	for _, shape := range shapes {
		if shape.members == nil {
			members = append(members, shape)
		} else {
			members = append(members, shape.members...)
			hasGroup = true
		}
	}
	return members, hasGroup
}

func splitRows(shapes []positionedShape) (rows [][]positionedShape, gaps []float64) {
	return splitAtGaps(shapes, func(s positionedShape) (float64, float64) { return s.top, s.bottom })
}

func splitColumns(shapes []positionedShape) (columns [][]positionedShape, gaps []float64) {
	return splitAtGaps(shapes, func(s positionedShape) (float64, float64) { return s.left, s.right })
}

// sortByXYCut splits shapes into rows or columns at the gaps between them, recursively. A group is read as a unit,
// unless it overlaps other shapes or is a column of labels or values.
func sortByXYCut(shapes []positionedShape) (sorted []positionedShape) {
	rows, rowGaps := splitRows(shapes)
	columns, columnGaps := splitColumns(shapes)
	isIndivisible := len(rows) <= 1 && len(columns) <= 1
	if members, hasGroup := expandGroups(shapes); hasGroup && (isIndivisible || hasLabelColumn(members)) {
		return sortByXYCut(members)
	}
	groups := rows
	switch {
	case len(shapes) < 2:
		return shapes
	case isIndivisible: // the shapes overlap, so the topmost one is first
		groups = [][]positionedShape{rows[0][:1], rows[0][1:]}
	case len(rows) == 1, isStaggeredRow(rows, columns):
		groups = columns
	case len(columns) == 1:
		groups = mergeColumnRows(rows)
	case hasLabelColumn(shapes):
	case len(rows) == 2 && hasHeadingRow(rows):
		groups = columns
	// For any other grid, the drawing order selects row or column order. If it matches neither, the layout selects it.
	case isInDrawingOrder(rows):
		groups = mergeIntoBands(rows, rowGaps)
	case isInDrawingOrder(columns), hasHeadingRow(rows),
		len(rows) == 2 && slices.Max(columnGaps) > minColumnGapRatio*max(rowGaps[0], 0):
		groups = columns
	default:
		groups = mergeIntoBands(rows, rowGaps)
	}
	for _, group := range groups {
		sorted = append(sorted, sortByXYCut(group)...)
	}
	return sorted
}

// isStaggeredRow reports whether rows and columns, two groupings of the same shapes, are one sequence of equally wide
// shapes from left to right: a staircase, or a timeline that alternates between two rows.
func isStaggeredRow(rows, columns [][]positionedShape) bool {
	const minStairs, minTimelineShapes, maxWidthDifference = 3, 4, 0.1
	isAlternating := len(rows) == 2 && len(columns) >= minTimelineShapes
	for i, column := range columns {
		shape, first := column[0], columns[0][0]
		if len(column) > 1 || math.Abs(shape.width()-first.width()) > maxWidthDifference*first.width() {
			return false
		}
		isAlternating = isAlternating && (i == 0 || shape.top > columns[i-1][0].bottom || shape.bottom < columns[i-1][0].top)
	}
	return isAlternating || len(columns) >= minStairs && len(rows) == len(columns)
}

// hasLabelColumn reports whether shapes form several rows, each with a narrow shape and then a wide one.
func hasLabelColumn(shapes []positionedShape) bool {
	rows, _ := splitRows(shapes)
	return len(rows) > 1 && !slices.ContainsFunc(rows, func(row []positionedShape) bool {
		cells, _ := splitColumns(row)
		return len(row) != 2 || len(cells) != 2 || cells[0][0].width() > maxLabelWidthRatio*cells[1][0].width()
	})
}

// hasHeadingRow reports whether rows[0] has a heading for each shape of rows[1]: it is the only bold row, or it is much
// lower than the only other row.
func hasHeadingRow(rows [][]positionedShape) bool {
	isRegular := func(s positionedShape) bool {
		return !isTrueAttribute(s.element.Child("txBody", "p", "r", "rPr").Attr("b"))
	}
	isBoldRow := func(row []positionedShape) bool { return !slices.ContainsFunc(row, isRegular) }
	isOnlyBoldRow := isBoldRow(rows[0]) && !slices.ContainsFunc(rows[1:], isBoldRow)
	isLow := len(rows) == 2 && rows[0][0].height() <= maxHeadingHeightRatio*rows[1][0].height()
	return len(rows[0]) > 1 && len(rows[0]) == len(rows[1]) && (isOnlyBoldRow || isLow)
}

// mergeIntoBands merges the elements of rows that are separated by the narrower ones of gaps, such as the headings and
// the bodies of a row of cards.
func mergeIntoBands(rows [][]positionedShape, gaps []float64) [][]positionedShape {
	maxGap := slices.Max(gaps)
	bands := [][]positionedShape{rows[0]}
	for i, row := range rows[1:] {
		if last := len(bands) - 1; maxGap > 0 && gaps[i] < minBandGapRatio*maxGap {
			bands[last] = slices.Concat(bands[last], row)
		} else {
			bands = append(bands, row)
		}
	}
	return bands
}

// mergeColumnRows merges consecutive elements of rows that together form columns, such as those between two full-width
// shapes. At least two groups remain, since rows as a whole form no columns.
func mergeColumnRows(rows [][]positionedShape) (groups [][]positionedShape) {
	hasColumns := func(shapes []positionedShape) bool {
		columns, _ := splitColumns(shapes)
		return len(columns) > 1
	}
	for _, row := range rows {
		if last := len(groups) - 1; last >= 0 && len(groups[last]) > 1 && hasColumns(slices.Concat(groups[last], row)) {
			groups[last] = slices.Concat(groups[last], row)
		} else {
			groups = append(groups, row)
		}
	}
	return groups
}

// splitAtGaps groups the shapes whose values of interval overlap, in ascending order. It also returns the gap
// after each group but the last.
func splitAtGaps(
	shapes []positionedShape, interval func(positionedShape) (start, end float64),
) (groups [][]positionedShape, gaps []float64) {
	shrinkInterval := func(s positionedShape) (float64, float64) {
		start, end := interval(s)
		return start + overlapToleranceFraction*(end-start), end - overlapToleranceFraction*(end-start)
	}
	shapes = slices.Clone(shapes)
	slices.SortStableFunc(shapes, func(a, b positionedShape) int {
		startA, _ := shrinkInterval(a)
		startB, _ := shrinkInterval(b)
		return cmp.Compare(startA, startB)
	})
	var shrunkEnd, fullEnd float64
	for i, shape := range shapes {
		start, end := shrinkInterval(shape)
		fullStart, shapeEnd := interval(shape)
		if i == 0 {
			shrunkEnd, fullEnd = end, shapeEnd
		}
		if i == 0 || start > shrunkEnd {
			groups = append(groups, nil)
		}
		if i > 0 && start > shrunkEnd {
			gaps = append(gaps, fullStart-fullEnd)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], shape)
		shrunkEnd, fullEnd = max(shrunkEnd, end), max(fullEnd, shapeEnd)
	}
	return groups, gaps
}

// isInDrawingOrder reports whether every zIndex in each of groups is lower than every zIndex in the next group.
func isInDrawingOrder(groups [][]positionedShape) bool {
	compareZIndex := func(a, b positionedShape) int { return a.zIndex - b.zIndex }
	for i := 1; i < len(groups); i++ {
		if slices.MaxFunc(groups[i-1], compareZIndex).zIndex > slices.MinFunc(groups[i], compareZIndex).zIndex {
			return false
		}
	}
	return true
}
