package office

import (
	"cmp"
	"strings"

	"webagentd/fetch/convert/numfmt"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

// drawingReader reads DrawingML: the shapes on a slide or over a sheet, tables, and diagrams.
type drawingReader struct {
	*part
	slide *slide // nil outside a slide
}

// readShapes adds the shapes in parent to output, in reading order.
func (r drawingReader) readShapes(parent *xmltree.Node, output *blockList) {
	shapes := r.slide.sortShapes(appendShapes(nil, parent))
	for i := 0; i < len(shapes); i++ {
		switch shape := shapes[i]; {
		case r.slide.isInvisible(shape):
			r.writer.OmitHiddenText(collectText(shape))
		case i+1 < len(shapes) && r.areLabelsAndValues(shape, shapes[i+1]):
			r.readLabelsAndValues(shape, shapes[i+1], output)
			i++
		case !isTitleShape(shape):
			r.readShape(shape, output)
		}
	}
}

// appendShapes appends to shapes the shapes and groups that are children of parent.
func appendShapes(shapes []*xmltree.Node, parent *xmltree.Node) []*xmltree.Node {
	for n := range parent.All("") {
		switch n.Name {
		case "sp", "pic", "graphicFrame", "grpSp":
			shapes = append(shapes, n)
		case "AlternateContent":
			shapes = appendShapes(shapes, selectAlternative(n))
		case "twoCellAnchor", "oneCellAnchor", "absoluteAnchor":
			shapes = appendShapes(shapes, n)
		}
	}
	return shapes
}

func (r drawingReader) readShape(shape *xmltree.Node, output *blockList) {
	switch shape.Name {
	case "sp":
		if kind := getPlaceholderType(shape); kind != "sldNum" && kind != "dt" && kind != "ftr" {
			r.readTextBody(shape.Child("txBody"), kind == "body" || kind == "obj", output)
			output.endGroup()
		}
	case "pic":
		properties := shape.Child("nvPicPr", "cNvPr")
		link := r.getExternalURL(properties.Child("hlinkClick").PrefixedAttr("id"))
		output.addParagraph(r.appendImage(nil, cmp.Or(properties.Attr("descr"), properties.Attr("title")), link))
	case "graphicFrame":
		for graphic := range shape.Child("graphic", "graphicData").All("") {
			r.readGraphic(graphic, output)
		}
	case "grpSp":
		r.readShapes(shape, output)
	}
}

func isHiddenShape(shape *xmltree.Node) bool {
	return len(shape.Children) > 0 && isTrueAttribute(shape.Children[0].Child("cNvPr").Attr("hidden"))
}

// readGraphic adds n, a table, a chart or a SmartArt diagram, to output.
func (r drawingReader) readGraphic(n *xmltree.Node, output *blockList) {
	switch n.Name {
	case "tbl":
		r.readTable(n, output)
	case "chart":
		r.openByID(n.PrefixedAttr("id")).readChart(output)
	case "relIds":
		r.openByID(n.PrefixedAttr("dm")).readDiagram(output)
	default:
		output.addPlaceholder(describeEmbeddedObject(cmp.Or(n.Attr("progId"), n.Find("oleObj").Attr("progId"))))
	}
}

func (r drawingReader) readTable(n *xmltree.Node, output *blockList) {
	var rows [][]markdown.Cell
	for element := range n.All("tr") {
		var row []markdown.Cell
		for cellElement := range element.All("tc") {
			if isTrueAttribute(cellElement.Attr("hMerge")) || isTrueAttribute(cellElement.Attr("vMerge")) {
				continue
			}
			content := r.newBlockList()
			r.readTextBody(cellElement.Child("txBody"), false, content)
			cell := content.toCell()
			cell.ColumnSpan, cell.RowSpan = cellElement.Int("gridSpan", 1), cellElement.Int("rowSpan", 1)
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	output.addTable(rows)
}

// readTextBody adds the paragraphs of body to output. hasDefaultBullets applies to those that neither set nor inherit a
// bullet.
func (r drawingReader) readTextBody(body *xmltree.Node, hasDefaultBullets bool, output *blockList) {
	const maxStartNumber = 32767
	var counters [listLevelCount]int
	for paragraph := range body.All("p") {
		runs := r.readRuns(nil, paragraph)
		if runs.isBlank() && !output.endsWithCode() {
			continue
		}
		level := clampListLevel(paragraph.Child("pPr").Int("lvl", 0))
		bullet := r.findBullet(paragraph)
		item := block{kind: listItemBlock, level: level, runs: runs}
		count := 0
		switch {
		case runs.isBlank():
			item.kind = codeLineBlock
		case bullet == nil && (hasDefaultBullets || level > 0):
		case bullet == nil || bullet.Name == "buNone":
			item.kind = paragraphBlock
			if runs.isCode() {
				item.kind = codeLineBlock
			}
		case bullet.Name == "buAutoNum":
			number := min(max(bullet.Int("startAt", 1), 0), maxStartNumber) + counters[level]
			item.label = formatAutoNumber(number, bullet.Attr("type"))
			count = counters[level] + 1
		case bullet.Name == "buChar":
			item.label = decodeBullet(bullet.Attr("char"), bullet.Parent.Child("buFont").Attr("typeface"))
		}
		output.addBlock(item)
		counters[level] = count
		clear(counters[level+1:])
	}
}

// findBullet returns the bullet element that paragraph sets, or inherits from its shape or the slide's layout.
func (r drawingReader) findBullet(paragraph *xmltree.Node) *xmltree.Node {
	for _, properties := range r.slide.listParagraphProperties(paragraph) {
		for _, name := range [...]string{"buNone", "buAutoNum", "buChar", "buBlip"} {
			if bullet := properties.Child(name); bullet != nil {
				return bullet
			}
		}
	}
	return nil
}

// autoNumberFormats maps each prefix of a DrawingML numbering scheme to the equivalent list number format of Word.
var autoNumberFormats = [...][2]string{
	{"alphaLc", "lowerLetter"}, {"alphaUc", "upperLetter"}, {"romanLc", "lowerRoman"}, {"romanUc", "upperRoman"},
	{"circleNum", "decimalEnclosedCircle"}, {"ea1", "chineseCounting"}, {"arabic1", "arabicAlpha"}, {"arabic2", "arabicAbjad"},
	{"hebrew2", "hebrew2"}, {"thaiAlpha", "thaiLetters"}, {"thaiNum", "thaiNumbers"}, {"hindiNum", "hindiNumbers"},
}

// formatAutoNumber returns the label of the item with number in scheme, which is a value such as alphaLcParenR.
func formatAutoNumber(number int, scheme string) string {
	format := "decimal"
	for _, entry := range autoNumberFormats {
		if strings.HasPrefix(scheme, entry[0]) {
			format = entry[1]
		}
	}
	label := numfmt.FormatListNumber(number, format)
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + label + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return label + ")"
	case strings.HasSuffix(scheme, "Plain") && format != "decimal":
		return label
	}
	return label + "."
}
