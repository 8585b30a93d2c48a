package layout

import (
	"slices"
	"sort"

	"webagentd/internal/base/numeric"
)

const (
	minGridEdges = 3 // the edge count on each axis of a grid with two rows and two columns
	minGridWords = 3
	maxGridCells = 4 * maxRulesPerPage
	// edgeTolerance is the distance, in points, within which a rule lies on a cell's edge.
	edgeTolerance = 2 * snapTolerance
	// maxUnruledColumnFraction is the maximum number of lines with unruled columns per cell of a ruled table.
	maxUnruledColumnFraction = 0.25
	// In a grid of at most maxSparseGridRows, one ruled row may contain several unruled ones.
	maxSparseGridRows = 4
	// A cell contains several rows if it has minUnruledRows lines, and minHardBreakFraction of them are not wrapped.
	minUnruledRows       = 3
	minHardBreakFraction = 0.75
	// wrapMarginEm is the space, in addition to its width, that a word needs to fit on the previous line.
	wrapMarginEm = 1.5
	// minGridDensity is the minimum fraction of a ruled table's cells that have text.
	minGridDensity = 1.0 / 3
	// maxUniformValueBytes is the maximum length of a text that counts as a value if all cells of a row contain it.
	maxUniformValueBytes = 11
)

// buildTable returns the table whose rows and columns the rules of g delimit, and those of words that are in it. The
// returned words are nil if g is a figure in drawings, is not a table, or is only partly ruled.
func (g grid) buildTable(words []Word, drawings []Box) (table, []Word) {
	xs, ys := listEdges(g.vertical, g.Left, g.Right), listEdges(g.horizontal, g.Bottom, g.Top)
	slices.Reverse(ys)
	if min(len(xs), len(ys)) < minGridEdges || len(words) < minGridWords || len(xs)*len(ys) > maxGridCells ||
		isFigure(g.Box, drawings) {
		return table{}, nil
	}
	cells := g.assignCells(xs, ys, words)
	removeCaption(cells[0])
	removeCaption(cells[len(cells)-1])
	var rows cellMatrix
	var tableWords []Word
	var cellCount, unruledColumnLines int
	for y, row := range cells {
		previousCount := len(tableWords)
		for x, c := range row {
			if c.firstRow != y || c.firstColumn != x || c.words == nil {
				continue
			}
			c.content = newCellContent(c.words)
			tableWords = append(tableWords, c.words...)
			cellCount++
			if hasUnruledColumns(c.words) {
				unruledColumnLines += len(groupByBaseline(c.words))
			}
		}
		if len(cells) <= maxSparseGridRows && hasUnruledRows(row, xs) {
			return table{}, nil
		}
		if len(tableWords) > previousCount {
			rows = append(rows, buildRuledRow(row, y))
		}
	}
	rows = rows.removeEmptyRowsAndColumns()
	if computeRatio(unruledColumnLines, cellCount) > maxUnruledColumnFraction || !hasTableDensity(rows) {
		return table{}, nil
	}
	return table{Box: g.Box, rows: rows}, tableWords
}

// removeCaption empties row if it is a single cell with a caption or a note, which are not rows of the table.
func removeCaption(row []*ruledCell) {
	if c := row[0]; c == row[len(row)-1] {
		if text := newCellContent(c.words).String(); isCaption(text) || len(text) > maxSpanningCellBytes {
			c.words = nil
		}
	}
}

// listEdges returns low, the distinct positions of rules, and high, in ascending order.
func listEdges(rules []rule, low, high float32) []float32 {
	edges := []float32{low}
	for _, r := range append(slices.Clip(rules), rule{position: high}) {
		if r.position-edges[len(edges)-1] > edgeTolerance {
			edges = append(edges, r.position)
		}
	}
	edges[len(edges)-1] = high
	return edges
}

// ruledCell is a cell of a grid. It may span rows as well as columns.
type ruledCell struct {
	cell
	firstRow int // the index of the cell's first row
	content  *cellContent
}

// assignCells distributes words over the grid with the edges xs and ys, and returns the cell at each row and column.
// Positions with no rule between them share one cell.
func (g grid) assignCells(xs, ys []float32, words []Word) [][]*ruledCell {
	columnCount, rowCount := len(xs)-1, len(ys)-1
	wordsByPosition := make([][]Word, columnCount*rowCount)
	for _, w := range words {
		x := sort.Search(columnCount-1, func(i int) bool { return w.CenterX() < xs[i+1] })
		y := sort.Search(rowCount-1, func(i int) bool { return w.CenterY() > ys[i+1] })
		wordsByPosition[y*columnCount+x] = append(wordsByPosition[y*columnCount+x], w)
	}
	cellSets := newUnionFind(len(wordsByPosition))
	for i := range wordsByPosition {
		x, y := i%columnCount, i/columnCount
		hasLeftRule := hasRuleAtEdge(g.vertical, xs[x], (ys[y]+ys[y+1])/2)
		if x > 0 && !hasLeftRule && !hasCellGap(wordsByPosition[i-1], wordsByPosition[i]) {
			cellSets.union(i, i-1)
		}
		if y > 0 && !hasRuleAtEdge(g.horizontal, ys[y], (xs[x]+xs[x+1])/2) {
			cellSets.union(i, i-columnCount)
		}
	}
	cells := make([][]*ruledCell, rowCount)
	cellsByRoot := map[int]*ruledCell{}
	for i, positionWords := range wordsByPosition {
		x, y := i%columnCount, i/columnCount
		c := cellsByRoot[cellSets.find(i)]
		if c == nil {
			c = &ruledCell{cell: cell{firstColumn: x}, firstRow: y}
			cellsByRoot[cellSets.find(i)] = c
		}
		c.lastColumn = max(c.lastColumn, x)
		c.words = append(c.words, positionWords...)
		cells[y] = append(cells[y], c)
	}
	return cells
}

func hasRuleAtEdge(rules []rule, edge, coordinate float32) bool {
	const epsilon = 0.1 // makes the upper bound inclusive
	return hasRuleBetween(rules, edge-edgeTolerance, edge+edgeTolerance+epsilon, coordinate)
}

// hasCellGap reports whether left and right are separate cells without a rule between them, as in striped rows.
func hasCellGap(left, right []Word) bool {
	return left != nil && right != nil && newLine(right).Left-newLine(left).Right > cellGapEm*right[0].FontSize
}

// hasUnruledColumns reports whether words, the content of one cell, include numbers that are aligned as a separate
// column.
func hasUnruledColumns(words []Word) bool {
	lines := groupByBaseline(words)
	rows := segmentRows(lines, ruleSet{})
	var splitCount, numberCount int
	for _, r := range rows {
		splitCount += numeric.BoolToInt(
			len(r.segments) > 1 && isNumber(r.lastSegment().String()) && r.segments[0].String() != "$",
		)
	}
	for _, l := range lines {
		numberCount += numeric.BoolToInt(isNumber(l.String()))
	}
	return isMajority(splitCount, len(rows)) || len(rows) >= minUnruledRows && isMajority(numberCount, len(rows))
}

// hasUnruledRows reports whether row, whose column edges are xs, contains several rows: its first cell has hard line
// breaks, and another cell has as many lines.
func hasUnruledRows(row []*ruledCell, xs []float32) bool {
	first := row[0]
	labels := groupByBaseline(first.words)
	hardBreakCount := 0
	for i := 1; i < len(labels); i++ {
		next := labels[i].words[0]
		fitsOnPreviousLine := labels[i-1].Width()+next.Width()+wrapMarginEm*next.FontSize < xs[first.lastColumn+1]-xs[0]
		hardBreakCount += numeric.BoolToInt(fitsOnPreviousLine || startsWithUppercase(next.Text) || next.Font.IsMonospaced)
	}
	return len(labels) >= minUnruledRows && computeRatio(hardBreakCount, len(labels)-1) >= minHardBreakFraction &&
		slices.ContainsFunc(row, func(c *ruledCell) bool { return c != first && len(groupByBaseline(c.words)) >= len(labels) })
}

// buildRuledRow returns the contents of cells, which are row y of a grid.
func buildRuledRow(cells []*ruledCell, y int) cellRow {
	row := make(cellRow, len(cells))
	for _, c := range slices.Compact(slices.Clone(cells)) {
		if c.firstRow == y || len(c.content.String()) <= maxSpanningCellBytes {
			row.setContent(c.content, c.firstColumn, c.lastColumn)
		}
	}
	return row
}

// hasTableDensity reports whether more than minGridDensity of the cells of rows have text. The grid of a chart or a
// frame has fewer.
func hasTableDensity(rows cellMatrix) bool {
	var filledCount, dataRowCount int
	for _, row := range rows {
		filledCount += row.countFilledCells()
		distinctCells := slices.CompactFunc(slices.Clone(row), func(a, b *cellContent) bool { return a.String() == b.String() })
		isUniform := row.countFilledCells() == len(row) && len(row) > 1 && len(row[0].plainText) <= maxUniformValueBytes
		dataRowCount += numeric.BoolToInt(distinctCells.countFilledCells() > 1 || isUniform)
	}
	if dataRowCount == 1 { // an empty form has text only in its header
		return len(rows) > 2 && len(rows[0]) > 1 && rows[0].countFilledCells() == len(rows[0])
	}
	return dataRowCount > 1 && computeRatio(filledCount, len(rows)*len(rows[0])) > minGridDensity
}
