package layout

import (
	"slices"
	"strings"

	"webagentd/internal/base/numeric"
)

const (
	maxHeaderLines = 8
	// minNumericRowFraction is the minimum fraction of body lines that have numeric values in a numeric table.
	minNumericRowFraction = 1.0 / 3
	// maxUnderlineDistanceEm is the maximum distance between a spanning header and the rule below it.
	maxUnderlineDistanceEm = 2.2
	// A table is fully ruled if it has at least minRowRules rules, and at least minRuledRowFraction rules per row.
	minRowRules         = 2
	minRuledRowFraction = 2.0 / 3
	// Two lines that overlap by more than sameRowOverlapEm are one row, as when a value is centered beside a two-line
	// label.
	sameRowOverlapEm = 0.45
	// maxSameRowGapEm is the maximum gap between two lines of one row.
	maxSameRowGapEm = 0.6
)

// buildTable merges a.rows, which are text lines, into table rows.
func (a *alignedRows) buildTable() table {
	lines := make([][]cell, len(a.rows))
	for i, r := range a.rows {
		lines[i] = a.splitCells(r)
	}
	headerLineCount := a.countHeaderLines(lines)
	rows := a.buildHeaderRows(lines[:headerLineCount])
	for _, cells := range a.mergeBodyLines(lines, headerLineCount) {
		if len(cells) == 1 {
			cells[0].lastColumn = cells[0].firstColumn
		}
		row := make(cellRow, len(a.columns))
		for _, c := range cells {
			row.setContent(newCellContent(c.words), c.firstColumn, c.lastColumn)
		}
		rows = append(rows, row)
	}
	return table{Box: a.Box, rows: rows.removeEmptyRowsAndColumns(), headerLineCount: headerLineCount}
}

// hasRuleAbove reports whether a full-width rule separates line i from line i-1.
func (a *alignedRows) hasRuleAbove(i int) bool {
	return a.rules.hasFullWidthRule(a.rows[i].CenterY(), a.rows[i-1].CenterY(), a.Box)
}

func (c cell) isNumericValue() bool { return c.firstColumn > 0 && isNumber(newLine(c.words).String()) }

func countNumericValues(cells []cell) (count int) {
	for _, c := range cells {
		count += numeric.BoolToInt(c.isNumericValue())
	}
	return count
}

// countHeaderLines returns the number of lines that precede the first full-width rule, or else the first numeric row.
func (a *alignedRows) countHeaderLines(lines [][]cell) int {
	isNumericRow := func(cells []cell) bool {
		return cells[0].firstColumn == 0 && 2*countNumericValues(cells) >= max(len(cells)-1, 1)
	}
	firstNumeric := slices.IndexFunc(lines, isNumericRow)
	numericCount := len(lines) - len(slices.DeleteFunc(slices.Clone(lines), isNumericRow))
	if computeRatio(numericCount, len(lines)-firstNumeric) < minNumericRowFraction {
		firstNumeric = -1 // too few rows are numeric to locate the header
	}
	for i := 1; i < min(len(lines), maxHeaderLines+1); i++ {
		if a.hasRuleAbove(i) && (firstNumeric < 0 || i <= firstNumeric+1) {
			return i
		}
	}
	if firstNumeric < 0 || firstNumeric > maxHeaderLines {
		return 1
	}
	// A line that has only a label is part of the row below it.
	for firstNumeric > 1 && len(lines[firstNumeric-1]) == 1 && lines[firstNumeric-1][0].firstColumn == 0 {
		firstNumeric--
	}
	return max(firstNumeric, 1)
}

// buildHeaderRows joins the wrapped header cells in lines, and returns one row for each header level.
func (a *alignedRows) buildHeaderRows(lines [][]cell) (rows cellMatrix) {
	stacks := make([][]*cell, len(a.columns)) // the headers of each column, from the top
	for i, cells := range lines {
		for k, c := range cells {
			c = a.extendHeader(c, a.rows[i], slices.Concat(cells[:k], cells[k+1:]), i+1 < len(lines))
			if stack := stacks[c.firstColumn]; stack != nil && a.continuesHeader(*stack[len(stack)-1], c) {
				above := stack[len(stack)-1]
				above.words = slices.Concat(above.words, c.words)
				continue
			}
			for column := c.firstColumn; column <= c.lastColumn; column++ {
				stacks[column] = append(stacks[column], &c)
			}
		}
	}
	contents := map[*cell]*cellContent{}
	levelCount := len(slices.MaxFunc(stacks, func(p, q []*cell) int { return len(p) - len(q) }))
	for level := range levelCount {
		row := make(cellRow, len(a.columns))
		for column, stack := range stacks {
			if stack == nil {
				continue
			}
			header := stack[min(level, len(stack)-1)]
			if contents[header] == nil {
				contents[header] = newCellContent(header.words)
			}
			row[column] = contents[header]
		}
		rows = append(rows, row)
	}
	return rows
}

// continuesHeader reports whether below is a wrapped line of the header above.
func (a *alignedRows) continuesHeader(above, below cell) bool {
	upper, lower := newLine(above.words), newLine(below.words)
	if hasRuleBetween(a.rules.horizontal, lower.CenterY(), upper.Bottom+upper.fontSize()/2, lower.CenterX()) {
		return false
	}
	return above.firstColumn == below.firstColumn && above.lastColumn == below.lastColumn
}

// extendHeader extends c, a cell of r, over the columns that the rules beside it enclose, or that the rule below it
// spans if hasHeaderBelow is set. It returns c unchanged if one of siblings is in that range.
func (a *alignedRows) extendHeader(c cell, r row, siblings []cell, hasHeaderBelow bool) cell {
	text := newLine(c.words)
	extent := Box{Left: a.Left, Right: a.Right}
	for _, vertical := range a.rules.vertical {
		switch {
		case text.CenterY() <= vertical.start || vertical.end <= text.CenterY():
		case vertical.position < text.Left+alignmentTolerance:
			extent.Left = max(extent.Left, vertical.position)
		case vertical.position > text.Right-alignmentTolerance:
			extent.Right = min(extent.Right, vertical.position)
		}
	}
	isBounded := extent.Left > a.Left
	rulesBelow := sliceRules(a.rules.horizontal, r.Bottom-maxUnderlineDistanceEm*text.fontSize(), r.CenterY())
	for _, below := range slices.Backward(rulesBelow) {
		if hasHeaderBelow && below.start < text.CenterX() && text.CenterX() < below.end {
			if below.start > a.columns[0].CenterX() && below.length() > text.Width()-snapTolerance {
				extent.Left, extent.Right = max(extent.Left, below.start), min(extent.Right, below.end)
				isBounded = true
			}
			break
		}
	}
	isShared := slices.ContainsFunc(siblings, func(other cell) bool { return extent.OverlapX(newLine(other.words).Box) > 0 })
	if !isBounded || isShared {
		return c
	}
	for i, column := range a.columns {
		if extent.Left < column.CenterX() && column.CenterX() < extent.Right {
			c.firstColumn, c.lastColumn = min(c.firstColumn, i), max(c.lastColumn, i)
		}
	}
	return c
}

// mergeBodyLines returns the rows of lines[start:]. A line that only continues cells is merged into their row.
func (a *alignedRows) mergeBodyLines(lines [][]cell, start int) (rows [][]cell) {
	var ruleCount, labeledCount int
	for i := start + 1; i < len(lines); i++ {
		ruleCount += numeric.BoolToInt(a.hasRuleAbove(i))
		labeledCount += numeric.BoolToInt(lines[i][0].firstColumn == 0 && len(lines[i]) > 1)
	}
	isFullyRuled := ruleCount >= minRowRules &&
		(labeledCount == 0 || computeRatio(ruleCount, labeledCount) >= minRuledRowFraction)
	for i := start; i < len(lines); i++ {
		if last := len(rows) - 1; last >= 0 && !a.hasRuleAbove(i) && a.continuesRow(rows[last], lines[i], i, isFullyRuled) {
			rows[last] = mergeCells(rows[last], lines[i])
		} else {
			rows = append(rows, lines[i])
		}
	}
	return rows
}

// continuesRow reports whether cells, the cells of line i, continue the row previous. isFullyRuled is set if rules
// separate all rows.
func (a *alignedRows) continuesRow(previous, cells []cell, i int, isFullyRuled bool) bool {
	// Two numeric values in the same column belong to different rows.
	for _, c := range cells {
		isSameColumnValue := func(other cell) bool { return other.firstColumn == c.firstColumn && other.isNumericValue() }
		if c.isNumericValue() && slices.ContainsFunc(previous, isSameColumnValue) {
			return false
		}
	}
	r := a.rows[i]
	switch gapEm := (a.rows[i-1].Bottom - r.Top) / r.fontSize(); {
	case isFullyRuled || gapEm < -sameRowOverlapEm:
		return true
	case gapEm > maxSameRowGapEm:
		return false
	case cells[0].firstColumn != 0:
		return len(previous) == 1 || countNumericValues(cells) == 0
	case previous[0].firstColumn != 0:
		return len(cells) == 1 && !startsWithUppercase(r.String())
	}
	isShorterText := countNumericValues(previous)+countNumericValues(cells) == 0 && len(cells) < len(previous)
	return continuesLabel(previous[0].words, cells[0].words[0].Text) && (len(previous) == 1 || len(cells) == 1 || isShorterText)
}

// connectiveWords lists the words that cannot be the last word of a label.
var connectiveWords = []string{"and", "or", "of", "the", "for", "in", "to", "with", "by", "on", "&"}

// continuesLabel reports whether nextWord, on the next line, continues label.
func continuesLabel(label []Word, nextWord string) bool {
	last := label[len(label)-1].Text
	endsInSeparator := len(last) > 1 && strings.ContainsAny(last[len(last)-1:], ",/-"+string(LineEndHyphen))
	return !strings.HasSuffix(last, ":") &&
		(startsWithLowercase(nextWord) && startsWithUppercase(label[0].Text) || nextWord[0] == '(' ||
			slices.Contains(connectiveWords, last) || endsInSeparator)
}

// mergeCells returns row with each of additions appended to the cell in its column.
func mergeCells(row, additions []cell) []cell {
	row = slices.Clone(row)
	for _, c := range additions {
		i := slices.IndexFunc(row,
			func(other cell) bool { return other.firstColumn <= c.lastColumn && c.firstColumn <= other.lastColumn })
		if i < 0 {
			row = append(row, c)
			continue
		}
		row[i].words = slices.Concat(row[i].words, c.words)
		row[i].lastColumn = min(row[i].lastColumn, max(c.lastColumn, row[i].firstColumn))
	}
	slices.SortFunc(row, func(p, q cell) int { return p.firstColumn - q.firstColumn })
	return row
}
