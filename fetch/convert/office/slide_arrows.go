package office

import (
	"slices"
	"unicode/utf8"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxArrowLabelChars is the maximum length of the text that identifies a shape at one end of an arrow.
const maxArrowLabelChars = 60

// readArrows adds to output a list item for each arrow of r.slide that connects two shapes with text, since the
// positions of the shapes do not determine the order of a flowchart.
func (r drawingReader) readArrows(output *blockList) {
	shapes, _ := r.slide.listLeafShapes(r.slide.root)
	connectors := slices.DeleteFunc(slices.Clone(shapes), func(shape *xmltree.Node) bool { return shape.Name != "cxnSp" })
	if len(connectors) == 0 {
		return
	}
	labels := map[string]string{} // by shape ID

	for _, shape := range shapes {
		if id := shape.Child("nvSpPr", "cNvPr").Attr("id"); id != "" && !r.slide.isInvisible(shape) {
			labels[id] = r.formatArrowLabel(shape)
		}
	}
	for _, connector := range connectors {
		ends := connector.Child("nvCxnSpPr", "cNvCxnSpPr")
		start, end := labels[ends.Child("stCxn").Attr("id")], labels[ends.Child("endCxn").Attr("id")]
		if arrow := formatArrow(connector.Child("spPr", "ln")); start != "" && end != "" && arrow != "" {
			output.addBlock(block{kind: listItemBlock, runs: r.appendRun(nil, "Arrow: "+start+arrow+end, runFormat{})})
		}
	}
	output.endGroup()
}

// formatArrowLabel returns the start of the visible text of shape that is not struck.
func (r drawingReader) formatArrowLabel(shape *xmltree.Node) string {
	var label string
	for _, run := range r.readAsOneLine(nil, shape.Child("txBody")) {
		if run.style&markdown.Strikethrough == 0 && len(label) < utf8.UTFMax*maxArrowLabelChars {
			label += string(run.text)
		}
	}
	return textutil.Truncate(textutil.SanitizeLine(label), maxArrowLabelChars)
}

// formatArrow returns the symbol for the arrowheads of line, a ln element, between spaces. It returns "" if line has none.
func formatArrow(line *xmltree.Node) string {
	hasArrowhead := func(name string) bool {
		kind := line.Child(name).Attr("type")
		return kind == "triangle" || kind == "arrow" || kind == "stealth"
	}
	switch atStart, atEnd := hasArrowhead("headEnd"), hasArrowhead("tailEnd"); {
	case atStart && atEnd:
		return " ↔ "
	case atStart:
		return " ← "
	case atEnd:
		return " → "
	}
	return ""
}
