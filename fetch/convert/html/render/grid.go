package render

import (
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// countGridColumns counts the header cells at the start of n, a table that Javadoc lays out as a CSS grid without
// row elements.
func countGridColumns(n *dom.Node) (columnCount int) {
	for c := range n.Children() {
		if !strings.HasPrefix(c.Class, "table-header ") {
			break
		}
		columnCount++
	}
	return columnCount
}

func (r *Renderer) writeGridTable(n *dom.Node) {
	var cells []markdown.Cell
	for cell := range n.Children() {
		cells = append(cells, markdown.Cell{WriteBody: r.newCellWriter(cell, "")})
	}
	r.WriteTable(slices.Collect(slices.Chunk(cells, countGridColumns(n))))
}
