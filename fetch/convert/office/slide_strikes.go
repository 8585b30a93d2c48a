package office

import (
	"cmp"
	"iter"
	"slices"

	"webagentd/fetch/convert/xmltree"
)

const (
	// maxStrikeLines is the number of lines above which a slide is a diagram, and is not searched for strikethroughs.
	maxStrikeLines = 40
	// maxStrikeThickness is the maximum height of a horizontal line, in English Metric Units.
	maxStrikeThickness = 6 * emusPerPoint
	// A strikethrough is from minStrikeHeightEm to maxStrikeHeightEm above the baseline.
	minStrikeHeightEm, maxStrikeHeightEm = 0.04, 0.65
	// maxDiagonalOverhang is the maximum distance by which a diagonal strikethrough extends past the shape of the
	// text, in English Metric Units.
	maxDiagonalOverhang = 36 * emusPerPoint
)

// narrowFont and wideFont are the approximate metrics of Calibri and Arial. findDrawnStrikes marks a word only if a line
// crosses it with both.
var (
	narrowFont = fontMetrics{widthScale: 0.95, ascentEm: 0.95, lineHeightEm: 1.2}
	wideFont   = fontMetrics{widthScale: 1.06, ascentEm: 1, lineHeightEm: 1.2}
)

// strikeLine is a line shape that may be drawn over text.
type strikeLine struct {
	rectangle
	zIndex int // the index in the result of appendLeafShapes
}

// findDrawnStrikes sets s.struckSpans to the words that a line shape is drawn over. It adds a caveat if the result
// depends on the font.
func (s *slide) findDrawnStrikes() {
	shapes, _ := s.listLeafShapes(s.root)
	var lines []strikeLine
	for i, shape := range shapes {
		if bounds, ok := s.findBounds(shape); ok && isStrikeCandidate(shape, bounds) {
			lines = append(lines, strikeLine{bounds, i})
		}
	}
	if len(lines) == 0 || len(lines) > maxStrikeLines {
		return
	}
	narrowSpans, wideSpans := s.findCrossedWords(shapes, lines, narrowFont), s.findCrossedWords(shapes, lines, wideFont)
	s.struckSpans = map[*xmltree.Node][]textSpan{}
	isStruckInWideFont := map[textSpan]bool{}
	for _, span := range wideSpans {
		isStruckInWideFont[span] = true
	}
	for _, span := range narrowSpans {
		if isStruckInWideFont[span] {
			s.struckSpans[span.run] = append(s.struckSpans[span.run], span)
		}
	}
	if !slices.Equal(narrowSpans, wideSpans) {
		s.slidePart.addCaveat("a line is drawn over or next to slide text, so some words may be struck but not marked")
	}
}

// isStrikeCandidate reports whether shape, which has bounds, is a visible line or a thin bar. It is false for an arrow,
// and for a connector that is attached to another shape.
func isStrikeCandidate(shape *xmltree.Node, bounds rectangle) bool {
	properties := shape.Child("spPr")
	geometry := properties.Child("prstGeom").Attr("prst")
	connections := shape.Child("nvCxnSpPr", "cNvCxnSpPr")
	isAttached := cmp.Or(connections.Child("stCxn"), connections.Child("endCxn")) != nil
	switch {
	case isAttached || formatArrow(properties.Child("ln")) != "":
		return false
	case geometry == "line" || geometry == "straightConnector1":
		return properties.Child("ln", "noFill") == nil
	}
	isPainted := properties.Child("noFill") == nil || properties.Child("ln", "noFill") == nil
	return shape.Name == "sp" && isPainted && bounds.height() <= maxStrikeThickness && collectText(shape) == ""
}

// findCrossedWords returns the words of shapes that one of lines crosses, if their font has metrics.
func (s *slide) findCrossedWords(shapes []*xmltree.Node, lines []strikeLine, metrics fontMetrics) (spans []textSpan) {
	layout := &textLayout{slide: s, fontMetrics: metrics}
	for zIndex, shape := range shapes {
		bounds, ok := s.findBounds(shape)
		isIrrelevant := func(line strikeLine) bool {
			return !line.overlaps(bounds) || line.zIndex <= zIndex && s.hasFillOver(shapes[line.zIndex+1:], bounds)
		}
		visibleLines := slices.DeleteFunc(slices.Clone(lines), isIrrelevant)
		if !ok || len(visibleLines) == 0 {
			continue
		}
		words := layout.layOutShape(shape, bounds)
		isCrossed := make([]bool, len(words))
		for _, line := range visibleLines {
			line.markCrossedWords(words, bounds, isCrossed)
		}
		for i, w := range words {
			if isCrossed[i] {
				spans = append(spans, w.textSpan)
			}
		}
	}
	return spans
}

// hasFillOver reports whether one of shapes overlaps area, and is not a line or a text box without a fill.
func (s *slide) hasFillOver(shapes []*xmltree.Node, area rectangle) bool {
	return slices.ContainsFunc(shapes, func(shape *xmltree.Node) bool {
		bounds, _ := s.findBounds(shape)
		isUnfilled := shape.Name == "cxnSp" || shape.Name == "sp" && s.findShapeFill(shape).state == unspecifiedColor
		return !isUnfilled && bounds.overlaps(area)
	})
}

// markCrossedWords sets isCrossed for each of words that l strikes. shapeBounds is the area of their shape. A diagonal
// strikes all words in its bounds, unless it extends more than maxDiagonalOverhang past shapeBounds.
func (l strikeLine) markCrossedWords(words []positionedWord, shapeBounds rectangle, isCrossed []bool) {
	const margin = maxDiagonalOverhang
	outerBounds := rectangle{
		shapeBounds.left - margin, shapeBounds.top - margin, shapeBounds.right + margin, shapeBounds.bottom + margin,
	}
	isDiagonal := l.height() > maxStrikeThickness
	if isDiagonal && !outerBounds.contains(l.rectangle) {
		return
	}
	for i, w := range words {
		top, bottom := w.baseline-maxStrikeHeightEm*w.fontSize, w.baseline-minStrikeHeightEm*w.fontSize
		lineY, wordY := (l.top+l.bottom)/2, (top+bottom)/2
		isLevel := top <= lineY && lineY <= bottom || isDiagonal && l.top <= wordY && wordY <= l.bottom
		isCrossed[i] = isCrossed[i] || isLevel && l.left < w.centerX() && w.centerX() < l.right && l.width() > w.fontSize/2
	}
}

// splitAtDrawnStrikes yields the parts of the text of run, each with whether a line shape strikes it.
func (s *slide) splitAtDrawnStrikes(run *xmltree.Node) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		text, offset := run.Child("t").Text(), 0
		if s != nil {
			for _, span := range s.struckSpans[run] {
				if !yield(text[offset:span.start], false) || !yield(text[span.start:span.end], true) {
					return
				}
				offset = span.end
			}
		}
		yield(text[offset:], false)
	}
}
