package layout

import (
	"slices"
	"strings"

	"webagentd/internal/base/numeric"
)

// maxSpanningCellBytes is the maximum text length of a cell that spans several columns. A longer text is stored only in
// the first column.
const maxSpanningCellBytes = 120

// Cell is a table cell. As in HTML, the positions that its spans cover have no Cell of their own.
type Cell struct {
	Text             Text
	ColSpan, RowSpan int
}

// cell is the words of one cell, and the inclusive range of columns that it covers.
type cell struct {
	words                   []Word
	firstColumn, lastColumn int
}

// cellContent is the text of a cell. The positions of a merged cell share one pointer.
type cellContent struct {
	text      Text
	plainText string
}

func newCellContent(words []Word) *cellContent {
	if len(words) == 0 {
		return nil
	}
	lines := splitDrawnLines(words)
	if !words[0].IsRotated {
		lines = groupByBaseline(words)
	}
	text := JoinLines(dehyphenateLines(lines))
	return &cellContent{text: text, plainText: text.String()}
}

// String returns the plain text of c, which may be nil.
func (c *cellContent) String() string {
	if c == nil {
		return ""
	}
	return c.plainText
}

// cellRow has one entry for each column. nil is an empty cell.
type cellRow []*cellContent

// setContent stores content in the columns of r from first to last. A cell that spans all columns is a title, and is
// stored only in the first.
func (r cellRow) setContent(content *cellContent, first, last int) {
	if content == nil {
		return
	}
	if last-first+1 == len(r) || len(content.plainText) > maxSpanningCellBytes {
		last = first
	}
	for i := first; i <= last; i++ {
		if r[i] == nil {
			r[i] = content
			continue
		}
		text := JoinLines([]Text{r[i].text, content.text})
		r[i] = &cellContent{text: text, plainText: text.String()}
	}
}

func (r cellRow) countFilledCells() (count int) {
	for _, content := range r {
		count += numeric.BoolToInt(content != nil && strings.TrimSpace(content.plainText) != "")
	}
	return count
}

// cellMatrix is a list of rows of equal length.
type cellMatrix []cellRow

// removeEmptyRowsAndColumns deletes the empty rows and columns of m.
func (m cellMatrix) removeEmptyRowsAndColumns() cellMatrix {
	m = slices.DeleteFunc(m, func(row cellRow) bool { return row.countFilledCells() == 0 })
	if len(m) == 0 {
		return nil
	}
	for column := len(m[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(m, func(row cellRow) bool { return row[column] != nil }) {
			for i := range m {
				m[i] = slices.Delete(m[i], column, column+1)
			}
		}
	}
	return m
}

// toSpannedCells returns m with one Cell for each rectangle of positions that share their content.
func (m cellMatrix) toSpannedCells() [][]Cell {
	rows := make([][]Cell, len(m))
	coveredUntil := make([]int, len(m[0])) // for each column, the first row that no earlier Cell covers
	for y, row := range m {
		for x, content := range row {
			if coveredUntil[x] > y {
				continue
			}
			c := Cell{ColSpan: 1, RowSpan: 1}
			if content != nil {
				c.Text = content.text
				for end := x + 1; end < len(row) && row[end] == content && coveredUntil[end] <= y; end++ {
					c.ColSpan++
				}
				for y+c.RowSpan < len(m) && slices.Equal(m[y+c.RowSpan][x:x+c.ColSpan], row[x:x+c.ColSpan]) {
					c.RowSpan++
				}
			}
			for i := range c.ColSpan {
				coveredUntil[x+i] = y + c.RowSpan
			}
			rows[y] = append(rows[y], c)
		}
	}
	return rows
}
