package layout

import (
	"slices"
	"sort"
)

// alignedRows is a table candidate: a run of rows, and the columns in which their segments are aligned.
type alignedRows struct {
	Box
	rules   ruleSet
	rows    []row
	columns []Box // sorted from left to right; only Left and Right are used
}

func newAlignedRows(rows []row, rules ruleSet) alignedRows {
	a := alignedRows{Box: rows[0].Box, rules: rules, rows: rows}
	for _, r := range rows {
		a.Box = a.Union(r.Box)
	}
	// The rows with the most segments define the columns. Header rows, whose cells may span columns, are added last.
	sorted := slices.Clone(rows)
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(p, q row) int { return len(q.segments) - len(p.segments) })
	for _, r := range sorted {
		for _, segment := range r.segments {
			a.addToColumns(segment.Box, len(r.segments) > 1)
		}
	}
	a.mergeComplementaryColumns()
	return a
}

func (a *alignedRows) addToColumns(segment Box, mayAddColumn bool) {
	first, last := a.findOverlappingColumns(segment)
	switch {
	case first > last && mayAddColumn:
		a.columns = slices.Insert(a.columns, first, segment)
	case first == last && (mayAddColumn || first == 0):
		a.columns[first] = a.columns[first].Union(segment)
	}
}

// findOverlappingColumns returns the inclusive range of columns that segment overlaps. If the range is empty, first is
// the insertion index for a new column.
func (a *alignedRows) findOverlappingColumns(segment Box) (first, last int) {
	first = sort.Search(len(a.columns), func(i int) bool { return a.columns[i].Right > segment.Left })
	last = sort.Search(len(a.columns), func(i int) bool { return a.columns[i].Left >= segment.Right }) - 1
	return first, last
}

// mergeComplementaryColumns merges two adjacent columns if no row has a segment in both, as with numbers and their
// offset header.
func (a *alignedRows) mergeComplementaryColumns() {
	usesColumn := func(r row, column int) bool {
		return slices.ContainsFunc(r.segments, func(segment line) bool {
			first, last := a.findOverlappingColumns(segment.Box)
			return first == column && last == column
		})
	}
	for i := len(a.columns) - 1; i > 0; i-- {
		areBothUsed := slices.ContainsFunc(a.rows, func(r row) bool { return usesColumn(r, i-1) && usesColumn(r, i) })
		if !areBothUsed && !hasRuleBetween(a.rules.vertical, a.columns[i-1].Right, a.columns[i].Left, a.CenterY()) {
			a.columns[i-1] = a.columns[i-1].Union(a.columns[i])
			a.columns = slices.Delete(a.columns, i, i+1)
		}
	}
}

// splitCells assigns the segments of r to columns.
func (a *alignedRows) splitCells(r row) (cells []cell) {
	for _, segment := range r.segments {
		for _, part := range a.splitAtColumns(segment) {
			first, last := a.assignColumns(part)
			if len(cells) > 0 && cells[len(cells)-1].lastColumn >= first {
				previous := &cells[len(cells)-1]
				if previous.firstColumn >= first {
					previous.words = slices.Concat(previous.words, part.words)
					previous.lastColumn = last
					continue
				}
				previous.lastColumn = first - 1 // previous only partly overlaps this column
			}
			cells = append(cells, cell{part.words, first, last})
		}
	}
	return cells
}

// splitAtColumns splits segment between cells that are too close together to be detected by their gap alone.
func (a *alignedRows) splitAtColumns(segment line) (parts []line) {
	start := 0
	for i := 1; i < len(segment.words); i++ {
		left, right := segment.words[i-1], segment.words[i]
		_, leftColumn := a.findOverlappingColumns(newLine(segment.words[start:i]).Box)
		rightColumn, last := a.findOverlappingColumns(right.Box)
		changesColumn := leftColumn >= 0 && leftColumn < rightColumn && rightColumn <= last
		if changesColumn && (right.Left-left.Right > numberGapEm*right.FontSize || isNumber(right.Text) && isNumber(left.Text)) {
			parts = append(parts, newLine(segment.words[start:i]))
			start = i
		}
	}
	return append(parts, newLine(segment.words[start:]))
}

// assignColumns returns the inclusive, non-empty range of columns that segment belongs to.
func (a *alignedRows) assignColumns(segment line) (first, last int) {
	first, last = a.findOverlappingColumns(segment.Box)
	if first <= last {
		return first, last
	}
	left, right := last, first // the columns on either side of segment
	if left >= 0 && right < len(a.columns) && !isNumber(segment.String()) {
		return left, right // segment is a header that is centered over both columns
	}
	if right == len(a.columns) || left >= 0 && segment.Left-a.columns[left].Right < a.columns[right].Left-segment.Right {
		return left, left
	}
	return right, right
}

func (a *alignedRows) collectWords() (words []Word) {
	for _, r := range a.rows {
		words = append(words, r.words...)
	}
	return words
}

// splitAdjacentTables returns the two parts of a if they are ruled tables with different numbers of columns, and otherwise
// only a. drawings are those of the page.
func (a *alignedRows) splitAdjacentTables(drawings []Box) []alignedRows {
	index := a.findSecondHeader()
	if index < 0 {
		return []alignedRows{*a}
	}
	parts := []alignedRows{newAlignedRows(a.rows[:index], a.rules), newAlignedRows(a.rows[index:], a.rules)}
	isNotTable := func(part alignedRows) bool { return !part.isRuled() || !part.isTable(part.buildTable(), drawings) }
	if len(parts[0].columns) == len(parts[1].columns) || slices.ContainsFunc(parts, isNotTable) {
		return []alignedRows{*a}
	}
	return parts
}

// findSecondHeader returns the index of the first inner row of a that has several segments, is between two full-width
// rules and follows an unusually wide gap, or else -1.
func (a *alignedRows) findSecondHeader() int {
	const minGapEm, minGapRatio = 1, 2
	gaps := make([]float32, len(a.rows)-1)
	for i := range gaps {
		gaps[i] = a.rows[i].Bottom - a.rows[i+1].Top
	}
	typicalGap := computeMedian(slices.Clone(gaps))
	for i := minUnruledDataRows; i <= len(a.rows)-minUnruledDataRows; i++ {
		isSeparated := gaps[i-1] > max(minGapEm*a.rows[i].fontSize(), minGapRatio*typicalGap)
		if isSeparated && len(a.rows[i].segments) > 1 && a.hasRuleAbove(i) && a.hasRuleAbove(i+1) {
			return i
		}
	}
	return -1
}
