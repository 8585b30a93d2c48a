package office

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"webagentd/fetch/convert/numfmt"
	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

const (
	// maxNumberFormats is the maximum number of number formats that are parsed. Excel allows 250.
	maxNumberFormats = 5000
	// maxIllegiblePoints is the largest font size, in points, that counts as invisible.
	maxIllegiblePoints = 1.5
)

// cellStyle contains the properties of a cell format that affect its text.
type cellStyle struct {
	format *numfmt.Format
	font   cellFont
	fill   color
}

// cellFont contains the font properties of a cell. It omits bold and italic, which in a sheet mostly mark headers.
type cellFont struct {
	style      markdown.Style
	symbolFont symbols.Font
	color      color
	isTiny     bool
}

// getFont returns s.font with the color of palette that s.format sets for cell, a c element.
func (s cellStyle) getFont(cell *xmltree.Node, palette cellPalette) cellFont {
	const indexOfColor1 = 8
	colorNumber := 0
	switch cell.Attr("t") {
	case "s", "str", "inlineStr":
		colorNumber = s.format.FindTextColor()
	case "", "n":
		if s.format != nil {
			colorNumber = s.format.FindNumberColor(cell.Child("v").Text())
		}
	}
	font := s.font
	if colorNumber != 0 {
		font.color = palette.lookupIndexedColor(indexOfColor1 + colorNumber - 1)
	}
	return font
}

func (p cellPalette) readCellStyles(root *xmltree.Node, isDate1904 bool) (styles []cellStyle) {
	codes := map[int]string{}
	for n := range root.Child("numFmts").All("numFmt") {
		codes[n.Int("numFmtId", 0)] = n.Attr("formatCode")
	}
	var fonts []cellFont
	for n := range root.Child("fonts").All("") {
		if n.Name == "AlternateContent" {
			n = selectAlternative(n).Child("font")
		}
		fonts = append(fonts, p.parseCellFont(n))
	}
	var fills []color
	for n := range root.Child("fills").All("") {
		fills = append(fills, p.parseCellFill(n))
	}
	formats := map[int]*numfmt.Format{}
	for n := range root.Child("cellXfs").All("xf") {
		id := n.Int("numFmtId", 0)
		if formats[id] == nil && len(formats) < maxNumberFormats {
			formats[id] = numfmt.Parse(cmp.Or(codes[id], numfmt.LookupBuiltin(id)), isDate1904)
		}
		style := cellStyle{
			format: formats[id],
			font:   getElementOrZero(fonts, n.Int("fontId", 0)),
			fill:   getElementOrZero(fills, n.Int("fillId", 0)),
		}
		styles = append(styles, style)
	}
	return styles
}

// listStruckFormats reports, for each differential format in the style sheet root, whether it strikes text.
func listStruckFormats(root *xmltree.Node) (isStruck []bool) {
	for format := range root.Child("dxfs").All("dxf") {
		isStruck = append(isStruck, isToggleEnabled(format.Child("font", "strike")))
	}
	return isStruck
}

// parseCellFont parses n, a font element or the rPr element of a run.
func (p cellPalette) parseCellFont(n *xmltree.Node) cellFont {
	size, err := strconv.ParseFloat(n.Child("sz").Attr("val"), 64)
	return cellFont{
		style: setStyle(
			parseVerticalAlignment(n.Child("vertAlign").Attr("val")),
			markdown.Strikethrough,
			isToggleEnabled(n.Child("strike")),
		),
		symbolFont: symbols.LookupFont(cmp.Or(n.Child("name"), n.Child("rFont")).Attr("val")),
		color:      p.parseCellColor(n.Child("color")),
		isTiny:     err == nil && size > 0 && size <= maxIllegiblePoints,
	}
}

func (p cellPalette) parseCellFill(n *xmltree.Node) color {
	switch pattern := n.Child("patternFill"); {
	case pattern != nil && cmp.Or(pattern.Attr("patternType"), "none") == "none":
		return color{}
	case pattern.Attr("patternType") == "solid" && pattern.Child("fgColor") == nil:
		return black
	case pattern.Attr("patternType") == "solid":
		return p.parseCellColor(pattern.Child("fgColor"))
	}
	return unknownColor
}

// cellPalette resolves the theme colors and the indexed colors of a workbook.
type cellPalette struct {
	colorTheme
	indexedColors []color
}

// themeColorNames lists the theme colors in the order of the theme attribute of a color element.
var themeColorNames = strings.Fields("lt1 dk1 lt2 dk2 accent1 accent2 accent3 accent4 accent5 accent6 hlink folHlink")

// newCellPalette returns the palette of a workbook with the parts themeRoot and stylesRoot, which may be nil. Of the
// default indexed colors, it has only the first 16.
func newCellPalette(themeRoot, stylesRoot *xmltree.Node) cellPalette {
	palette := cellPalette{colorTheme: newColorTheme(themeRoot, nil)}
	for n := range stylesRoot.Child("colors", "indexedColors").All("rgbColor") {
		palette.indexedColors = append(palette.indexedColors, parseHexColor(n.Attr("rgb")))
	}
	if palette.indexedColors == nil {
		for hex := range strings.FieldsSeq(strings.Repeat("000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF ", 2)) {
			palette.indexedColors = append(palette.indexedColors, parseHexColor(hex))
		}
	}
	return palette
}

func (p cellPalette) lookupIndexedColor(index int) color {
	return cmp.Or(getElementOrZero(p.indexedColors, index), unknownColor)
}

// parseCellColor returns the color of n, which has an RGB value, a theme color or an indexed color, and may have a tint.
func (p cellPalette) parseCellColor(n *xmltree.Node) color {
	base := parseHexColor(n.Attr("rgb"))
	switch themeName := getElementOrZero(themeColorNames, n.Int("theme", -1)); {
	case themeName != "" && p.colorScheme == nil:
		base = cmp.Or(map[string]color{"lt1": white, "dk1": black}[themeName], unknownColor)
	case themeName != "":
		base = p.lookupSchemeColor(themeName)
	case n.Attr("indexed") != "":
		base = p.lookupIndexedColor(n.Int("indexed", -1))
	}
	tint, _ := strconv.ParseFloat(cmp.Or(n.Attr("tint"), "0"), 64) // an invalid tint is ignored
	return base.adjustLightness(1-math.Abs(tint), max(tint, 0))
}
