package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

const maxDataCellChars = 1500

func FindTableRows(table *Node) (rows []*Node) {
	table.Walk(func(n *Node) bool {
		if n.Tag == atom.Tr && !n.Removed {
			rows = append(rows, n)
		}
		return !n.Removed && (n.Tag == atom.Thead || n.Tag == atom.Tbody || n.Tag == atom.Tfoot)
	})
	return rows
}

// IsDataTable reports whether table contains values, and is not a layout table or one whose cells need several
// lines.
func IsDataTable(table *Node, rows []*Node) bool {
	if role := table.Attribute("role"); role == "presentation" || role == "none" {
		return false
	}
	hasHeaderCell, hasSections := false, false
	columnCount, maxCellChars, totalCellChars := 0, 0, 0
	for _, row := range rows {
		filledCount := 0
		for cell := range row.Children() {
			if cell.Has(AnyTable) || hasMultilineCode(cell) {
				return false
			}
			if cell.CharCount > 0 || cell.Has(AnyImage|AnyFormula) ||
				cell.FirstChildNode != nil && cell.IsSmall() && DescribeIcon(cell) != "" ||
				cell.Tag == atom.Th {
				filledCount++
			}
			hasHeaderCell = hasHeaderCell || cell.Tag == atom.Th
			hasSections = hasSections || cell.Has(AnyHeading) && cell.Has(AnyParagraph)
			maxCellChars = max(maxCellChars, cell.CharCount)
			totalCellChars += cell.CharCount
		}
		columnCount = max(columnCount, filledCount)
	}
	if table.DataAtom != atom.Table && totalCellChars < table.CharCount { // with ARIA roles, text can occur between the cells
		return false
	}
	if hasHeaderCell {
		return len(rows) > 1 && columnCount > 1 || len(rows) > 2 && maxCellChars < SentenceChars
	}
	if len(rows) == 1 { // a label and its values
		return columnCount > 1 && maxCellChars < TwoSentenceChars && table.LinkCount == 0 &&
			!table.Has(AnyHeading|AnyFormula|AnyCodeBlock|AnyField)
	}
	return columnCount > 1 && maxCellChars < maxDataCellChars && !hasSections
}

// hasMultilineCode reports whether cell contains a code block of several lines.
func hasMultilineCode(cell *Node) bool {
	return cell.Find(func(n *Node) bool {
		if n.Removed || !n.IsBlock || !IsCodeBlock(n) {
			return false
		}
		var l CodeText
		l.ReadChildren(n, n.Tag == atom.Pre)
		return strings.Contains(l.String(), "\n")
	}) != nil
}

// applyTableRole changes the tag of the div or span n to the table element that the ARIA role corresponds to.
func (n *Node) applyTableRole(role string) {
	if n.Tag != atom.Div && n.Tag != atom.Span {
		return
	}
	switch role {
	case "table":
		n.Tag = atom.Table
	case "rowgroup":
		n.Tag = atom.Tbody
	case "row":
		n.Tag = atom.Tr
	case "columnheader", "rowheader":
		n.Tag = atom.Th
	case "cell":
		n.Tag = atom.Td
	}
	n.IsBlock = n.IsBlock || isBlockTag(n.Tag)
}
