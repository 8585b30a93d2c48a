package office

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
)

const (
	// maxIllegibleHalfPoints is the largest font size, in half points, that counts as invisible.
	maxIllegibleHalfPoints = 3
	// maxIllegibleWidthPercent is the largest horizontal scale of characters that counts as invisible.
	maxIllegibleWidthPercent = 5
	// minInvisibleTransparency is in thousandths of a percent.
	minInvisibleTransparency = percentUnits - maxInvisibleAlpha
	// maxPagePoints is Word's limit on the width and the height of a page.
	maxPagePoints = 1584
	emusPerPoint  = 12_700
	// drawingCoverageParagraphs is the number of paragraphs after its anchor that a drawing behind the text is assumed
	// to cover.
	drawingCoverageParagraphs = 40
)

// pageBackground describes the page color and the drawings behind the text of a Word document.
type pageBackground struct {
	pageColor color
	// coveredParagraphCount is the number of paragraphs that the last drawing behind the text may still cover.
	coveredParagraphCount int
	// hasHeaderDrawing is nil until the headers have been checked for a drawing behind the text.
	hasHeaderDrawing *bool
}

func isBehindText(n *xmltree.Node) bool {
	return n.Name == "anchor" && isTrueAttribute(n.Attr("behindDoc")) || strings.Contains(n.Attr("style"), "z-index:-")
}

var vmlOffsetPattern = textutil.LazyRegexp(`(?:^|;)\s*(?:margin-)?(?:left|top):\s*-?([\d.]+)pt`)

// isOffPage reports whether n, an anchor or a VML shape, has an offset that is outside a page of any size.
func isOffPage(n *xmltree.Node) bool {
	var offsets []string
	limit := float64(maxPagePoints)
	if n.Name == "anchor" {
		offsets = []string{n.Child("positionH", "posOffset").Text(), n.Child("positionV", "posOffset").Text()}
		limit *= emusPerPoint
	} else if style := n.Attr("style"); style != "" {
		for _, match := range vmlOffsetPattern().FindAllStringSubmatch(style, -1) {
			offsets = append(offsets, match[1])
		}
	}
	return slices.ContainsFunc(offsets, func(offset string) bool {
		value, err := strconv.ParseFloat(offset, 64)
		return err == nil && math.Abs(value) > limit
	})
}

func containsDrawingBehindText(n *xmltree.Node) bool {
	return n != nil && (isBehindText(n) || slices.ContainsFunc(n.Children, containsDrawingBehindText))
}

func (b *pageBackground) recordDrawing(n *xmltree.Node) {
	if isBehindText(n) {
		b.coveredParagraphCount = drawingCoverageParagraphs
	}
}

func (b *pageBackground) endParagraph() { b.coveredParagraphCount = max(b.coveredParagraphCount-1, 0) }

// isIllegible reports whether text of p in style is tiny, is transparent, or has the color of its background.
func (p *paragraphReader) isIllegible(style wordStyle) bool {
	if style.sizeHalfPoints > 0 && style.sizeHalfPoints <= maxIllegibleHalfPoints || style.isTransparent || style.isCondensed {
		return true
	}
	if style.color.state != knownColor {
		return false
	}
	background := cmp.Or(style.highlight, style.runShading, style.paragraphShading, p.findContainerColor())
	if background.state != unspecifiedColor {
		return style.color.lacksContrastWith(background)
	}
	return style.color.lacksContrastWith(cmp.Or(p.pageBackground.pageColor, white)) && !p.mayHaveDrawingBehind()
}

// findContainerColor returns the color of the cell, table or text box that contains p.
func (p *paragraphReader) findContainerColor() color {
	for n := p.element.Parent; n != nil; n = n.Parent {
		var background color
		switch n.Name {
		case "txbxContent":
			background = p.findTextBoxFill(n)
		case "tc":
			background = cmp.Or(parseShading(n.Child("tcPr", "shd")), p.cellStyle.cellShading)
		case "tr":
			background = parseShading(n.Child("tblPrEx", "shd"))
		case "tbl":
			background = parseShading(n.Child("tblPr", "shd"))

		}
		if background.state != unspecifiedColor {
			return background
		}
	}
	return color{}
}

// findTextBoxFill returns the solid fill of the DrawingML or VML shape around content, a txbxContent element, or else
// unknownColor.
func (p *paragraphReader) findTextBoxFill(content *xmltree.Node) color {
	shape := content.Parent.Parent
	if properties := shape.Child("spPr"); properties != nil {
		return cmp.Or(p.loadTheme().parseFill(properties), unknownColor)
	}
	if shape == nil || shape.Child("fill") != nil || strings.HasPrefix(shape.Attr("filled"), "f") {
		return unknownColor
	}
	fill, _, _ := strings.Cut(shape.Attr("fillcolor"), " ")
	if hex, isHex := strings.CutPrefix(fill, "#"); isHex {
		return parseHexColor(hex)
	}
	return parseNamedColor(fill)
}

func (p *paragraphReader) mayHaveDrawingBehind() bool {
	if p.pageBackground.hasHeaderDrawing == nil {
		p.pageBackground.hasHeaderDrawing = new(slices.ContainsFunc(p.mainPart.relationships, func(r relationship) bool {
			return (r.kind == "header" || r.kind == "footer") && containsDrawingBehindText(p.mainPart.openTarget(r).parseXML())
		}))
	}
	if p.hasDrawingBehind == nil {
		p.hasDrawingBehind = new(containsDrawingBehindText(p.element))
	}
	return *p.pageBackground.hasHeaderDrawing || p.pageBackground.coveredParagraphCount > 0 || *p.hasDrawingBehind
}

// parseShading returns the color of shading, a shd element that may be nil.
func parseShading(shading *xmltree.Node) color {
	switch pattern, fill := shading.Attr("val"), shading.Attr("fill"); {
	case pattern == "solid":
		return parseHexColor(shading.Attr("color"))
	case pattern != "" && pattern != "clear" && pattern != "nil":
		return unknownColor
	case pattern == "nil" || fill == "" || fill == "auto":
		return color{}
	default:
		return parseHexColor(fill)
	}
}

// parseWordColor returns the text color of n, a color element. If themeColor is the background color and val is black
// or invalid, as generators write it, the result is white.
func parseWordColor(n *xmltree.Node) color {
	rgb := parseHexColor(n.Attr("val"))
	isThemeBackground := n.Attr("themeColor") == "background1" || n.Attr("themeColor") == "light1"
	if isThemeBackground && n.Attr("themeShade") == "" && (rgb == black || rgb == unknownColor) {
		return white
	}
	return rgb
}

var highlightColors = map[string]string{
	"black": "000000", "white": "FFFFFF", "red": "FF0000", "green": "00FF00", "blue": "0000FF", "yellow": "FFFF00",
	"cyan": "00FFFF", "magenta": "FF00FF", "lightGray": "C0C0C0", "darkGray": "808080",
}

func parseHighlight(name string) color {
	if name == "none" {
		return color{}
	}
	return parseHexColor(highlightColors[name])
}
