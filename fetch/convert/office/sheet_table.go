package office

import (
	"maps"
	"slices"
	"sort"

	"webagentd/internal/text/markdown"
)

// maxTitleRows is the maximum number of single-cell rows that are written as paragraphs above a sheet's table.
const maxTitleRows = 8

func (s *sheet) toTableCell(cell sheetCell) markdown.Cell {
	if cell.detail == nil {
		return markdown.Cell{Text: cell.text}
	}
	return markdown.Cell{WriteBody: func() { s.writeRuns(cell.detail.runs) }}
}

// addCells adds s.rows to output as one table below its title rows, without empty rows and columns. It sets s.rows to nil.
func (s *sheet) addCells(output *blockList) {
	rows := s.rows
	titleCount := countTitleRows(rows)
	s.rows = nil
	for _, row := range rows[:titleCount] {
		if cell := row.cells[0]; cell.detail != nil {
			output.addParagraph(cell.detail.runs)
		} else {
			output.addParagraph(newTextRuns(cell.text, markdown.Plaintext))
		}
	}
	rows = rows[titleCount:]
	columnIndexes := map[int]int{}
	for _, row := range rows {
		for _, cell := range row.cells {
			columnIndexes[cell.column] = 0
		}
	}
	columns := slices.Sorted(maps.Keys(columnIndexes))
	for i, column := range columns {
		columnIndexes[column] = i
	}
	if !s.checkTableSize(len(rows), len(columns)) {
		return
	}
	table := make([][]markdown.Cell, len(rows))
	for i := range rows {
		table[i] = make([]markdown.Cell, len(columns))
		for _, cell := range rows[i].cells {
			table[i][columnIndexes[cell.column]] = s.toTableCell(cell)
		}
		rows[i].cells = nil
	}
	s.applyMerges(table, rows, columns)
	output.addTable(table)
}

// coveredCellSpan is the ColumnSpan of a cell that a merged cell covers.
const coveredCellSpan = -1

// applyMerges sets the spans of the merged cells in table, and removes the cells that they cover. rows and columns
// have the sheet's numbers for the rows and columns of table.
func (s *sheet) applyMerges(table [][]markdown.Cell, rows []sheetRow, columns []int) {
	findRow := func(number int) int {
		return sort.Search(len(rows), func(i int) bool { return rows[i].number >= number })
	}
	for _, merge := range s.mergedRanges {
		top, bottom := findRow(merge.firstRow), findRow(merge.lastRow+1)
		left, right := sort.SearchInts(columns, merge.firstColumn), sort.SearchInts(columns, merge.lastColumn+1)
		if top >= bottom || left >= right || rows[top].number != merge.firstRow || columns[left] != merge.firstColumn ||
			!s.reserveOutput((bottom-top)*(right-left)) {
			continue
		}
		isMerged := func(row []markdown.Cell) bool {
			return slices.ContainsFunc(row[left:right], func(cell markdown.Cell) bool { return cell.ColumnSpan != 0 })
		}
		if slices.ContainsFunc(table[top:bottom], isMerged) {
			continue // overlapping merge ranges are invalid
		}
		for _, row := range table[top:bottom] {
			for x := left; x < right; x++ {
				row[x].ColumnSpan = coveredCellSpan
			}
		}
		table[top][left].ColumnSpan, table[top][left].RowSpan = right-left, bottom-top
	}
	for i := 0; i < len(table) && len(s.mergedRanges) > 0; i++ {
		table[i] = slices.DeleteFunc(table[i], func(cell markdown.Cell) bool { return cell.ColumnSpan == coveredCellSpan })
	}
}

// countTitleRows returns the number of leading single-cell elements of rows that are not the header of the table.
func countTitleRows(rows []sheetRow) int {
	for i, row := range rows[:min(len(rows), maxTitleRows+1)] {
		if len(row.cells) == 1 {
			continue
		}
		if i > 0 && rows[i-1].cells[0].column > row.cells[0].column && rows[i-1].number+1 == row.number && len(row.cells) == 2 {
			return i - 1 // rows[i-1] is a header whose first cell is empty
		}
		return i
	}
	return 0
}
