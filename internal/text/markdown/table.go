package markdown

import (
	"slices"
	"strings"

	"webagentd/fetch/page"
)

const (
	// maxRepeatedLabelBytes is the longest text that is repeated down a row span, or along a span in the header.
	maxRepeatedLabelBytes = 120
	// maxRepeatedValueBytes is the longest text that is repeated along a column span in any other row.
	maxRepeatedValueBytes = 40
	// maxSpannedColumns is the number of leading columns in which spans apply.
	maxSpannedColumns = 256
	// maxSpannedCells bounds the cells that spans add to one page. Further spans are ignored.
	maxSpannedCells = 200_000
	// maxPaddedColumns is the number of columns to which a short row is padded with empty cells.
	maxPaddedColumns = 40
	// cellLineSeparator replaces a line break in a cell, unless the line ends with punctuation.
	cellLineSeparator = ";"
)

// Cell is one cell of a table. A cell that another cell's span covers is left out of its row, as in HTML.
type Cell struct {
	Text       string // plain text, in which a newline is a line break
	WriteBody  func() // if not nil, writes the content after Text
	ColumnSpan int    // 0 means 1
	RowSpan    int    // 0 means 1
}

// WriteTable writes rows as a table whose header is the first row that has text. Empty rows and columns are left out.
// A short text is repeated in each cell that it spans, unless it is the only text of its row: a title.
// An anchor that a cell adds points at its row. WriteTable sets each element of rows to nil once it has been formatted,
// so that a large table is not in memory twice.
func (w *Writer) WriteTable(rows [][]Cell) {
	if w.isSingleLine {
		w.writeTableInline(rows)
		return
	}
	var grid tableGrid
	var texts []string
	for rowIndex, row := range rows {
		firstAnchor := len(w.anchors)
		texts = slices.Grow(texts[:0], len(row))
		grid.currentRow = make([]string, 0, len(row))
		filledCount := 0
		for i, cell := range row {
			texts = append(texts, w.formatCell(cell))
			if texts[i] != "" {
				filledCount++
			}
		}
		for i, cell := range row {
			width := min(max(cell.ColumnSpan, 1), maxSpannedColumns)
			height := min(max(cell.RowSpan, 1), len(rows)-rowIndex)
			if w.spannedCellCount+width*height-1 > maxSpannedCells {
				width, height = 1, 1
			}
			w.spannedCellCount += width*height - 1
			grid.addCell(texts[i], width, height, filledCount == 1)
		}
		w.spannedCellCount += grid.fillRowEnd(maxSpannedCells - w.spannedCellCount)
		grid.endRow(slices.Clone(w.anchors[firstAnchor:]))
		w.anchors = w.anchors[:firstAnchor]
		rows[rowIndex] = nil
	}
	w.writeGrid(&grid)
}

func (w *Writer) writeTableInline(rows [][]Cell) {
	for _, row := range rows {
		for _, cell := range row {
			w.WriteParagraph(func() { w.writeCell(cell) })
		}
	}
}

func (w *Writer) writeCell(cell Cell) {
	w.WriteLines(cell.Text, Plaintext)
	if cell.WriteBody != nil {
		cell.WriteBody()
	}
}

// CaptureCell returns what body writes as the content of a table cell, with its lines joined by cellLineSeparator.
func (w *Writer) CaptureCell(body func()) string { return w.captureLine(cellLineSeparator, body) }

// formatCell returns the Markdown of cell on one line, with its pipes escaped.
func (w *Writer) formatCell(cell Cell) string {
	if cell.Text == "" && cell.WriteBody == nil {
		return ""
	}
	text := w.CaptureCell(func() { w.writeCell(cell) })
	if !strings.Contains(text, "|") {
		return text
	}
	// Backslashes before a pipe are doubled, or the last one would cancel the pipe's own escape.
	parts := strings.Split(text, "|")
	for i, part := range parts[:len(parts)-1] {
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return strings.Join(parts, `\|`)
}

func (w *Writer) writeGrid(grid *tableGrid) {
	if len(grid.rows) == 0 {
		return
	}
	columns := grid.findUsedColumns()
	headerIndex := int32(len(w.blocks))
	w.SeparateBlock()
	for i, row := range grid.rows {
		w.anchors = append(w.anchors, row.anchors...)
		block := w.beginBlock(page.TableRow)
		for _, column := range columns {
			if i > 0 && column >= max(len(row.cells), maxPaddedColumns) {
				break
			}
			w.output = append(w.output, "| "...)
			if column < len(row.cells) && row.cells[column] != "" {
				w.output = append(append(w.output, row.cells[column]...), ' ')
			}
		}
		w.output = append(w.output, '|')
		if i == 0 {
			block.Kind = page.TableHeader
			w.writeRawLine(strings.Repeat("| --- ", len(columns)) + "|")
		} else {
			block.Parent = headerIndex
		}
	}
	w.endBlock()
	w.Separate(ParagraphBreak)
}

// tableGrid assigns cells to columns, allowing for spans.
type tableGrid struct {
	rows         []gridRow
	rowIndex     int       // the index of the current row, including empty rows
	currentRow   []string  // the Markdown of its cells so far
	usedColumns  []bool    // whether a cell with text starts in each column
	openRowSpans []rowSpan // by column
}

type gridRow struct {
	cells   []string
	anchors []page.Anchor
}

// rowSpan is a cell that covers its column in each row before endRow.
type rowSpan struct {
	text   string
	endRow int
}

// addCell adds a cell with text that spans width columns and height rows. isOnlyText is true if no other cell of the
// row has text.
func (g *tableGrid) addCell(text string, width, height int, isOnlyText bool) {
	for column := len(g.currentRow); g.isCovered(column); column++ {
		g.currentRow = append(g.currentRow, g.openRowSpans[column].text)
	}
	firstColumn := len(g.currentRow)
	for len(g.usedColumns) <= firstColumn {
		g.usedColumns = append(g.usedColumns, false)
	}
	g.usedColumns[firstColumn] = g.usedColumns[firstColumn] || text != ""
	endColumn := max(min(firstColumn+width, maxSpannedColumns), firstColumn+1)
	for column := firstColumn; column < endColumn; column++ {
		g.currentRow = append(g.currentRow, text)
		if len(text) > maxRepeatedLabelBytes {
			text = ""
		}
		if height > 1 && column < maxSpannedColumns {
			for len(g.openRowSpans) <= column {
				g.openRowSpans = append(g.openRowSpans, rowSpan{})
			}
			g.openRowSpans[column] = rowSpan{text: text, endRow: g.rowIndex + height}
		}
		if firstColumn == 0 && isOnlyText || len(g.rows) > 0 && len(text) > maxRepeatedValueBytes {
			text = ""
		}
	}
}

func (g *tableGrid) isCovered(column int) bool {
	return column < len(g.openRowSpans) && g.openRowSpans[column].endRow > g.rowIndex
}

// fillRowEnd adds the cells that row spans cover after the last cell of the current row. It returns the number of
// empty cells that it put between them, which is at most maxEmptyCells.
func (g *tableGrid) fillRowEnd(maxEmptyCells int) (emptyCellCount int) {
	for len(g.openRowSpans) > 0 && !g.isCovered(len(g.openRowSpans)-1) {
		g.openRowSpans = g.openRowSpans[:len(g.openRowSpans)-1]
	}
	for column := len(g.currentRow); column < len(g.openRowSpans); column++ {
		switch {
		case g.isCovered(column):
			g.currentRow = append(g.currentRow, g.openRowSpans[column].text)
		case emptyCellCount < maxEmptyCells:
			g.currentRow = append(g.currentRow, "")
			emptyCellCount++
		default:
			return emptyCellCount
		}
	}
	return emptyCellCount
}

func (g *tableGrid) endRow(anchors []page.Anchor) {
	if slices.ContainsFunc(g.currentRow, func(text string) bool { return text != "" }) {
		g.rows = append(g.rows, gridRow{cells: g.currentRow, anchors: anchors})
	}
	g.currentRow = nil
	g.rowIndex++
}

func (g *tableGrid) findUsedColumns() (columns []int) {
	for column, isUsed := range g.usedColumns {
		if isUsed {
			columns = append(columns, column)
		}
	}
	return columns
}
