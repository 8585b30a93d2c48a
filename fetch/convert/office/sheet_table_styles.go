package office

import (
	"slices"

	"webagentd/fetch/convert/xmltree"
)

// sheetRegionNames lists the values of the type attribute of a tableStyleElement, in the order of regionNames.
var sheetRegionNames = [len(regionNames)]string{
	"wholeTable", "firstColumnStripe", "secondColumnStripe", "firstRowStripe", "secondRowStripe", "firstColumn", "lastColumn",
	"headerRow", "totalRow", "firstHeaderCell", "lastHeaderCell", "firstTotalCell", "lastTotalCell",
}

// findStruckRegions returns the regions that each custom table style in stylesRoot strikes, by style name.
// isStruckFormat has an element for each differential format.
func findStruckRegions(stylesRoot *xmltree.Node, isStruckFormat []bool) map[string]tableRegions {
	regionsByStyle := map[string]tableRegions{}
	for style := range stylesRoot.Child("tableStyles").All("tableStyle") {
		for element := range style.All("tableStyleElement") {
			i := slices.Index(sheetRegionNames[:], element.Attr("type"))
			if i >= 0 && getElementOrZero(isStruckFormat, element.Int("dxfId", -1)) {
				regionsByStyle[style.Attr("name")] |= 1 << i
			}
		}
	}
	return regionsByStyle
}

// readTablePart records the range of the table that n, a tablePart element, refers to, and strikes the cells that its
// style strikes.
func (s *sheet) readTablePart(n *xmltree.Node) {
	if slices.Contains(s.styledRanges, wholeSheetRange) && len(s.struckRegionsByStyle) == 0 {
		return
	}
	table := s.openByID(n.PrefixedAttr("id")).parseXML()
	tableRange := wholeSheetRange
	if reference := table.Attr("ref"); reference != "" {
		tableRange = parseRange(reference)
	}
	s.addStyledRanges(tableRange)
	info := table.Child("tableStyleInfo")
	struckRegions := s.struckRegionsByStyle[info.Attr("name")]
	if struckRegions == 0 {
		return
	}
	look := tableLook{
		hasFirstRow:    table.Int("headerRowCount", 1) > 0,
		hasLastRow:     table.Int("totalsRowCount", 0) > 0,
		hasFirstColumn: isTrueAttribute(info.Attr("showFirstColumn")),
		hasLastColumn:  isTrueAttribute(info.Attr("showLastColumn")),
		hasRowBands:    isTrueAttribute(info.Attr("showRowStripes")),
		hasColumnBands: isTrueAttribute(info.Attr("showColumnStripes")),
	}
	style := &tableStyle{rowBandSize: 1, columnBandSize: 1}
	isComplete := s.strikeCells([]cellRange{tableRange}, func(column, row int) bool {
		rowPosition := axisPosition{row - tableRange.firstRow, row == tableRange.firstRow, row == tableRange.lastRow}
		columnPosition := axisPosition{
			column - tableRange.firstColumn, column == tableRange.firstColumn, column == tableRange.lastColumn,
		}
		return style.findRegions(look, rowPosition, columnPosition)&struckRegions != 0
	})
	if !isComplete {
		s.addCaveat("a sheet has too many tables, so some cells that a table style strikes are not marked")
	}
}
