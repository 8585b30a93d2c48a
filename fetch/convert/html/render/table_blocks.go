package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// hasColumnLabels reports whether table, whose rows are rows, has a short header cell for each column and no row spans.
func hasColumnLabels(table *dom.Node, rows []*dom.Node) bool {
	if len(rows) < 2 || table.Attribute("role") == "presentation" {
		return false
	}
	labels := slices.Collect(rows[0].Children())
	return len(labels) > 1 && rows[0].CharCount > 0 &&
		!slices.ContainsFunc(labels, func(c *dom.Node) bool {
			return c.Tag != atom.Th || c.CharCount > dom.LabelChars || c.HasAttribute("colspan")
		}) &&
		table.Find(func(c *dom.Node) bool { return c.Tag == atom.Td && parseSpan(c, "rowspan") > 1 }) == nil
}

// writeLabeledRows writes each cell of rows as blocks, after the header of its column.
func (r *Renderer) writeLabeledRows(rows []*dom.Node) {
	var labels []string
	for cell := range rows[0].Children() {
		r.addAnchorsWithin(cell)
		labels = append(labels, cell.VisibleText())
	}
	for _, row := range rows[1:] {
		r.addAnchor(row.ID)
		cells := slices.Collect(row.Children())
		for i, cell := range cells {
			r.Separate(markdown.ParagraphBreak)
			r.addAnchor(cell.ID)
			if len(cells) == len(labels) && labels[i] != "" && (cell.CharCount > 0 || cell.Has(dom.AnyImage)) {
				r.writeLabel(labels[i])
			}
			r.writeChildren(cell)
		}
	}
}

// hasRowLabel reports whether row consists of a short header cell and one data cell.
func hasRowLabel(row *dom.Node) bool {
	cells := listLeadingElements(row)
	return len(cells) == 2 && cells[0].Tag == atom.Th && cells[1].Tag == atom.Td && !cells[0].Removed && !cells[1].Removed &&
		cells[0].CharCount > 0 && cells[0].CharCount <= dom.LabelChars && cells[0].LinkCount == 0
}

func (r *Renderer) writeLabeledRow(row *dom.Node) {
	cells := listLeadingElements(row)
	r.addAnchorsWithin(cells[0])
	r.addAnchor(cells[1].ID)
	r.writeLabel(cells[0].VisibleText())
	r.writeChildren(cells[1])
}

func (r *Renderer) writeLabel(text string) {
	r.WriteStyled(markdown.Bold, func() { r.writeText(strings.TrimSuffix(text, ":") + ":") })
	r.Separate(markdown.Space)
}
