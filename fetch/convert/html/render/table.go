package render

import (
	"strconv"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeTable(n *dom.Node) {
	rows := dom.FindTableRows(n)
	isData := dom.IsDataTable(n, rows)
	if r.IsSingleLine() || !isData && !hasColumnLabels(n, rows) {
		r.writeChildren(n)
		return
	}
	for c := range n.Children() {
		if c.Tag == atom.Caption {
			r.writeNode(c)
		}
	}
	if !isData {
		r.writeLabeledRows(rows)
		return
	}
	cells := make([][]markdown.Cell, len(rows))
	groupEnd := 0 // index after the current row group, which a row span cannot cross
	for i, row := range rows {
		for groupEnd < len(rows) && (groupEnd <= i || rows[groupEnd].Parent == row.Parent) {
			groupEnd++
		}
		cellCount := 0
		for range row.Children() {
			cellCount++
		}
		cells[i] = make([]markdown.Cell, 0, cellCount)
		rowID := row.ID
		for cell := range row.Children() {
			cells[i] = append(cells[i], markdown.Cell{
				WriteBody:  r.newCellWriter(cell, rowID),
				ColumnSpan: parseSpan(cell, "colspan"),
				RowSpan:    min(parseSpan(cell, "rowspan"), groupEnd-i),
			})
			rowID = ""
		}
	}
	r.WriteTable(cells)
}

// newCellWriter returns the function that writes the content of n, after the anchor rowID if that is not empty.
func (r *Renderer) newCellWriter(n *dom.Node, rowID string) func() {
	return func() {
		r.addAnchor(rowID)
		r.addAnchor(n.ID)
		if n.Parent.Tag == atom.Tr && n.PreviousNonBlank() == nil {
			r.writeVariantPrefix(n.Parent)
		}
		if n.CharCount > 0 && n.IsSmall() {
			r.writeText(dom.FindLeadingCheckMark(n) + " ")
		}
		if n.Tag == atom.Th {
			r.writeTitle(n)
		} else {
			r.writeChildren(n)
		}
		if r.Len() == 0 && n.IsSmall() {
			r.writeText(dom.DescribeIcon(n))
		}
	}
}

func parseSpan(cell *dom.Node, attribute string) int {
	value := cell.Attribute(attribute)
	if value == "" {
		return 1
	}
	span, _ := strconv.Atoi(value)
	return max(span, 1)
}
