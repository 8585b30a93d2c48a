package office

import (
	"math"
	"slices"
	"strings"

	"webagentd/fetch/convert/xmltree"
)

const (
	maxLabelWords = 5
	// maxLabelOffset is the maximum vertical offset between a box of labels and its values, in English Metric Units.
	maxLabelOffset = 6 * emusPerPoint
)

// listTextParagraphs returns the paragraphs of shape that have text.
func listTextParagraphs(shape *xmltree.Node) []*xmltree.Node {
	paragraphs := slices.Collect(shape.Child("txBody").All("p"))
	return slices.DeleteFunc(paragraphs, func(paragraph *xmltree.Node) bool { return collectText(paragraph) == "" })
}

// areLabelsAndValues reports whether the text boxes left and right are side by side, and each paragraph of left is a
// short label for one paragraph of right. Either left is much narrower than right, or each label ends with a colon.
func (r drawingReader) areLabelsAndValues(left, right *xmltree.Node) bool {
	if r.slide == nil || findPlaceholder(left) != nil || findPlaceholder(right) != nil {
		return false
	}
	leftBounds, _ := r.slide.findBounds(left)
	rightBounds, _ := r.slide.findBounds(right)
	if math.Abs(leftBounds.top-rightBounds.top) > maxLabelOffset || leftBounds.left >= rightBounds.left {
		return false
	}
	labels, values := listTextParagraphs(left), listTextParagraphs(right)
	hasBullet := func(paragraph *xmltree.Node) bool {
		bullet := r.findBullet(paragraph)
		return bullet != nil && bullet.Name != "buNone"
	}
	if len(labels) < 2 || len(labels) != len(values) || slices.ContainsFunc(slices.Concat(labels, values), hasBullet) {
		return false
	}
	isNarrow := leftBounds.width() <= maxLabelWidthRatio*rightBounds.width()
	return !r.slide.isInvisible(right) && !slices.ContainsFunc(labels, func(label *xmltree.Node) bool {
		text := collectText(label)
		return len(strings.Fields(text)) > maxLabelWords || !isNarrow && !strings.HasSuffix(text, ":")
	})
}

// readLabelsAndValues adds each paragraph of the shape left to output, followed by the corresponding one of right.
func (r drawingReader) readLabelsAndValues(left, right *xmltree.Node, output *blockList) {
	values := listTextParagraphs(right)
	for i, label := range listTextParagraphs(left) {
		output.addParagraph(r.readRuns(nil, label))
		output.addParagraph(r.readRuns(nil, values[i]))
	}
}
