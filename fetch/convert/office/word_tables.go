package office

import (
	"slices"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxWordColumns is Word's limit on the columns of a table.
const maxWordColumns = 63

// maxHiddenRowTwips is the largest exact height of a row that displays no text.
const maxHiddenRowTwips = 20 * maxHiddenRowPoints

// wordTable collects the rows of a table.
type wordTable struct {
	rows [][]markdown.Cell
	// cellsAbove maps each grid column to the cell that starts in that column and covers the previous row.
	cellsAbove map[int]cellIndex
	// firstCellBlocks is the content of the first cell. addTable uses it if cellCount is 1.
	firstCellBlocks []block
	cellCount       int
	unreadRow       *xmltree.Node // the last tr element that was added
}

type cellIndex struct{ row, column int }

// addRow adds the tr element row to table. It reads the previous row, since a table style formats the last row
// differently.
func (d *wordDocument) addRow(row *xmltree.Node, table *wordTable) {
	if isDiscarded(row, "tbl") {
		return
	}
	if table.unreadRow != nil {
		d.readRow(table.unreadRow, table, false)
	}
	table.unreadRow = row
}

// isDiscarded reports whether n, below its ancestor containerName, is inside a tracked deletion or an unused alternative.
func isDiscarded(n *xmltree.Node, containerName string) bool {
	wrapper := findAncestor(n, containerName, "del", "moveFrom", "Fallback")
	if wrapper == nil || wrapper.Name == containerName {
		return false
	}
	return wrapper.Name != "Fallback" || wrapper.Parent.Child("Choice") != nil
}

// readRows adds the rows below n to table, at any depth of wrappers.
func (d *wordDocument) readRows(n *xmltree.Node, table *wordTable) {
	for child := range n.All("") {
		if child.Name == "tr" {
			d.addRow(child, table)
		} else {
			d.readRows(child, table)
		}
	}
}

func appendCellElements(cells []*xmltree.Node, parent *xmltree.Node) []*xmltree.Node {
	for child := range parent.All("") {
		if child.Name == "tc" {
			cells = append(cells, child)
		} else {
			cells = appendCellElements(cells, child)
		}
	}
	return cells
}

// continuesMerge reports whether merge, a vMerge or hMerge element, joins its cell to the previous one.
func continuesMerge(merge *xmltree.Node) bool { return merge != nil && merge.Attr("val") != "restart" }

// readRow adds the cells of n, a tr element, to table. isLast is set for the last row.
func (d *wordDocument) readRow(n *xmltree.Node, table *wordTable, isLast bool) {
	elements := slices.DeleteFunc(appendCellElements(nil, n), func(cell *xmltree.Node) bool { return isDiscarded(cell, "tr") })
	if len(elements) == 0 || n.Child("trPr", "del") != nil {
		return
	}
	height := n.Child("trPr", "trHeight")
	isCollapsed := height.Attr("hRule") == "exact" && height.Int("val", 0) > 0 && height.Int("val", 0) <= maxHiddenRowTwips
	if isCollapsed || isToggleEnabled(n.Child("trPr", "hidden")) {
		d.writer.OmitHiddenText(collectText(n))
		return
	}
	properties := findAncestor(n, "tbl").Child("tblPr")
	style, look := d.styles[properties.Child("tblStyle").Attr("val")].table, parseTableLook(properties.Child("tblLook"))
	isHeader := len(table.rows) == 0 || isToggleEnabled(n.Child("trPr", "tblHeader"))
	rowPosition := axisPosition{index: len(table.rows), isFirst: isHeader, isLast: isLast}
	outerStyle := d.cellStyle
	wasSingleLine := d.isSingleLine
	d.isSingleLine = wasSingleLine || len(elements) > 1 || len(table.rows) > 0
	gridColumn := min(max(n.Child("trPr", "gridBefore").Int("val", 0), 0), maxWordColumns)
	rowIndex := len(table.rows)
	table.rows = append(table.rows, make([]markdown.Cell, gridColumn, gridColumn+len(elements)))
	cellsInRow := map[int]cellIndex{}
	for i, element := range elements {
		d.cellStyle = wordStyle{}
		if style != nil {
			columnPosition := axisPosition{index: i, isFirst: i == 0, isLast: i == len(elements)-1}
			d.cellStyle = style.resolveCell(style.findRegions(look, rowPosition, columnPosition))
		}
		if d.cellStyle.cellShading.state == unspecifiedColor && outerStyle.cellShading.state != unspecifiedColor {
			d.cellStyle.cellShading = unknownColor
		}
		row := table.rows[rowIndex]
		span := min(max(element.Child("tcPr", "gridSpan").Int("val", 1), 1), maxWordColumns)
		aboveIndex, hasCellAbove := table.cellsAbove[gridColumn]
		switch {
		case continuesMerge(element.Child("tcPr", "vMerge")) && hasCellAbove:
			mergeStartCell := &table.rows[aboveIndex.row][aboveIndex.column]
			mergeStartCell.RowSpan++
			span = mergeStartCell.ColumnSpan
			cellsInRow[gridColumn] = aboveIndex
		case continuesMerge(element.Child("tcPr", "hMerge")) && len(row) > 0:
			row[len(row)-1].ColumnSpan += span
		default:
			cellsInRow[gridColumn] = cellIndex{rowIndex, len(row)}
			table.rows[rowIndex] = append(row, d.readCell(element, span, table))
		}
		gridColumn += span
		if !d.checkTableSize(len(table.rows), gridColumn) {
			break
		}
	}
	table.cellsAbove = cellsInRow
	d.isSingleLine = wasSingleLine
	d.cellStyle = outerStyle
}

func (d *wordDocument) readCell(element *xmltree.Node, columnSpan int, table *wordTable) markdown.Cell {
	content := d.newBlockList()
	d.readContainer(element, content)
	var cell markdown.Cell
	if table.cellCount == 0 {
		table.firstCellBlocks = content.blocks
		cell.WriteBody = func() { d.writeBlocks(content.blocks) }
	} else {
		cell = content.toCell()
	}
	table.cellCount++
	cell.ColumnSpan, cell.RowSpan = columnSpan, 1
	return cell
}

// addTable adds table to output. A single-cell table is a frame around a note or code, so only its content is added.
func (d *wordDocument) addTable(table *wordTable, output *blockList) {
	if table.unreadRow != nil {
		d.readRow(table.unreadRow, table, true)
	}
	if table.cellCount == 1 {
		blocks := table.firstCellBlocks
		output.addCustomBlock(func() { d.writeBlocks(blocks) })
	} else {
		output.addTable(table.rows)
	}
}

// collectText returns the text of the t and v elements below n, with a space before each paragraph and data point.
func collectText(n *xmltree.Node) string {
	var text strings.Builder
	var appendText func(*xmltree.Node)
	appendText = func(n *xmltree.Node) {
		switch n.Name {
		case "t", "v":
			text.WriteString(n.Text())
		case "p", "pt", "br":
			text.WriteByte(' ')
		}
		for child := range n.All("") {
			appendText(child)
		}
	}
	if n != nil {
		appendText(n)
	}
	return textutil.SanitizeLine(text.String())
}
