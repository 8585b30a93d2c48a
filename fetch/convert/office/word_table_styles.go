package office

import (
	"cmp"
	"slices"
	"strconv"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/numeric"
	"webagentd/internal/text/markdown"
)

// tableRegions is a set of the parts of a table that a style can format. Bit i is regionNames[i].
type tableRegions uint16

// regionNames lists the values of the type attribute of a tblStylePr element, in order of increasing precedence.
var regionNames = [...]string{
	"wholeTable", "band1Vert", "band2Vert", "band1Horz", "band2Horz", "firstCol", "lastCol", "firstRow", "lastRow",
	"nwCell", "neCell", "swCell", "seCell",
}

// tableStyle is a named table style.
type tableStyle struct {
	// formatsByRegion contains the style or tblStylePr elements for each of regionNames, those of the base style first.
	formatsByRegion [len(regionNames)][]*xmltree.Node
	// defaultProperties is the rPr element of the default paragraph style, which overrides a table style.
	defaultProperties *xmltree.Node
	cellStyleCache    map[tableRegions]wordStyle

	rowBandSize, columnBandSize int
}

// newTableStyle returns the style that element defines. base is the style that it is based on, and may be nil.
func newTableStyle(base *tableStyle, element, defaultProperties *xmltree.Node) *tableStyle {
	base = cmp.Or(base, &tableStyle{})
	s := &tableStyle{
		formatsByRegion:   base.formatsByRegion,
		defaultProperties: defaultProperties,
		cellStyleCache:    map[tableRegions]wordStyle{},
		rowBandSize:       max(element.Child("tblPr", "tblStyleRowBandSize").Int("val", base.rowBandSize), 1),
		columnBandSize:    max(element.Child("tblPr", "tblStyleColBandSize").Int("val", base.columnBandSize), 1),
	}
	for _, format := range slices.Insert(slices.Collect(element.All("tblStylePr")), 0, element) {
		i := max(slices.Index(regionNames[:], format.Attr("type")), 0)
		inherited := s.formatsByRegion[i][max(len(s.formatsByRegion[i])-maxStyleDepth, 0):]
		s.formatsByRegion[i] = append(slices.Clip(inherited), format)
	}
	return s
}

// tableLook specifies which optional regions of its style a table uses.
type tableLook struct {
	hasFirstRow, hasLastRow, hasFirstColumn, hasLastColumn, hasRowBands, hasColumnBands bool
}

// parseTableLook parses n, a tblLook element. Its boolean attributes override the bit mask in its val attribute.
func parseTableLook(n *xmltree.Node) tableLook {
	const defaultMask = "04A0"
	mask, _ := strconv.ParseUint(cmp.Or(n.Attr("val"), defaultMask), 16, 16) // an invalid mask sets no flag
	isSet := func(attribute string, bit uint64) bool {
		if value := n.Attr(attribute); value != "" {
			return isTrueAttribute(value)
		}
		return mask&bit != 0
	}
	return tableLook{
		hasFirstRow: isSet("firstRow", 0x20), hasLastRow: isSet("lastRow", 0x40),
		hasFirstColumn: isSet("firstColumn", 0x80), hasLastColumn: isSet("lastColumn", 0x100),
		hasRowBands: !isSet("noHBand", 0x200), hasColumnBands: !isSet("noVBand", 0x400),
	}
}

// axisPosition is the position of a cell among the rows or among the columns of its table.
type axisPosition struct {
	index           int
	isFirst, isLast bool
}

// findRegions returns the regions of s that contain the cell at row and column, in a table with look.
func (s *tableStyle) findRegions(look tableLook, row, column axisPosition) (regions tableRegions) {
	top, bottom := look.hasFirstRow && row.isFirst, look.hasLastRow && row.isLast
	left, right := look.hasFirstColumn && column.isFirst, look.hasLastColumn && column.isLast
	isInRowBand := look.hasRowBands && !top && !bottom
	isInColumnBand := look.hasColumnBands && !left && !right
	isOddRow := (row.index-numeric.BoolToInt(look.hasFirstRow))/s.rowBandSize%2 == 0
	isOddColumn := (column.index-numeric.BoolToInt(look.hasFirstColumn))/s.columnBandSize%2 == 0
	for i, isMember := range [len(regionNames)]bool{
		true, isInColumnBand && isOddColumn, isInColumnBand && !isOddColumn, isInRowBand && isOddRow, isInRowBand && !isOddRow,
		left, right, top, bottom, top && left, top && right, bottom && left, bottom && right,
	} {
		regions |= tableRegions(numeric.BoolToInt(isMember)) << i
	}
	return regions
}

// resolveCell returns the run properties and the shading that s sets for a cell in regions. It omits bold, italic and
// monospaced text, which in a table style mark headers and not emphasis.
func (s *tableStyle) resolveCell(regions tableRegions) wordStyle {
	style, isCached := s.cellStyleCache[regions]
	if isCached {
		return style
	}
	for _, n := range s.listFormats(regions) {
		style.applyRunProperties(n.Child("rPr"))
		if shading := cmp.Or(n.Child("pPr", "shd"), n.Child("tcPr", "shd"), n.Child("tblPr", "shd")); shading != nil {
			style.cellShading = parseShading(shading)
		}
	}
	style.textStyle &= markdown.Strikethrough
	if s.defaultProperties.Child("color") != nil {
		style.color = color{}
	}
	if s.defaultProperties.Child("sz") != nil {
		style.sizeHalfPoints = 0
	}
	if s.defaultProperties.Child("rFonts").Attr("ascii") != "" {
		style.asciiFont, style.nonASCIIFont = "", ""
	}
	s.cellStyleCache[regions] = style
	return style
}

// listFormats returns the elements of s that apply to a cell in regions, in order of increasing precedence.
func (s *tableStyle) listFormats(regions tableRegions) (formats []*xmltree.Node) {
	for i, regionFormats := range s.formatsByRegion {
		if regions&(1<<i) != 0 {
			formats = append(formats, regionFormats...)
		}
	}
	return formats
}
