package pdftext

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/text/markdown"
)

// This file detects the check boxes and radio buttons of a printed or flattened form, which are paths instead of
// fields.

const (
	// minCheckboxSide and maxCheckboxSide are in points.
	minCheckboxSide = 5.5
	maxCheckboxSide = 26
	// maxSmallPaths is the number of small paths above which a page is a drawing, and is not searched for check boxes.
	maxSmallPaths = 1500
	// maxLabelGap is the maximum distance, in points, between an empty check box and its label.
	maxLabelGap = 24
	// minLightLevel is the minimum value of each color channel of the interior of an empty check box.
	minLightLevel = 200
	// checkedGlyphs are the characters that select the check box in which they are drawn.
	checkedGlyphs = "Xx×✓✔✗✘✕✖●■◆★•"
	crossMark     = "✗"
)

// These constants are fractions of the side of a check box.
const (
	// A smaller outline than minBorderSize is a dot if it has a dark fill, or if it is also below minInteriorSize.
	minBorderSize   = 0.88
	minInteriorSize = 0.72
	minMarkSize     = 0.25
	maxMarkSize     = 1.8
	maxDotOffset    = 0.2
)

// drawnCheckbox is a small square or circle with the shapes that are drawn in it.
type drawnCheckbox struct {
	layout.Box
	isRound       bool
	hasBorder     bool
	interiorColor engine.Color
	mark          shape // the points of all visible shapes in the interior
	// hasUnknownContent is set if a shape in the interior could not be read.
	hasUnknownContent bool
}

func isLightColor(c engine.Color) bool { return min(c.R, c.G, c.B) >= minLightLevel }

// addShape draws s over the earlier shapes of c.
func (c *drawnCheckbox) addShape(s shape) {
	hasContrast := func(color engine.Color) bool { return !lacksContrast(color, c.interiorColor) }
	isVisible := hasContrast(s.fill) || hasContrast(s.stroke)
	minLayerSize := float32(minInteriorSize)
	if s.fill.A > 0 && !isLightColor(s.fill) {
		minLayerSize = minBorderSize
	}
	switch {
	case s.isOutline() && s.Width() >= minLayerSize*c.Width():
		c.hasBorder = c.hasBorder || isVisible
		if s.fill.A >= minContrast {
			c.interiorColor = blendColors(s.fill, c.interiorColor)
			c.mark = shape{}
		}
	case !isVisible:
	case c.mark.points == nil:
		c.mark = s
	default:
		c.mark.Box = c.mark.Union(s.Box)
		c.mark.points = append(c.mark.points, s.points...)
	}
}

// blendColors returns the opaque color of foreground drawn over background.
func blendColors(foreground, background engine.Color) engine.Color {
	blendChannel := func(front, back uint32) uint32 { return (front*foreground.A + back*(255-foreground.A)) / 255 }
	return engine.Color{
		R: blendChannel(
			foreground.R,
			background.R,
		),
		G: blendChannel(foreground.G, background.G),
		B: blendChannel(foreground.B, background.B),
		A: 255,
	}
}

// isSwatch reports whether c is a solid color, as in the legend of a chart.
func (c *drawnCheckbox) isSwatch() bool {
	return c.mark.points == nil && !isLightColor(c.interiorColor)
}

// formatMark returns the text for c.mark, or "" if it is not a check mark, a cross or a dot. It returns crossMark for a
// cross on a circle or on a colored square.
func (c *drawnCheckbox) formatMark() string {
	mark := c.mark
	offset := math.Hypot(float64(mark.CenterX()-c.CenterX()), float64(mark.CenterY()-c.CenterY()))
	isDot := mark.fill.A > 0 && float32(offset) <= maxDotOffset*c.Width()
	isEmptySquare := !c.isRound && isLightColor(c.interiorColor)
	switch {
	case min(mark.Width(), mark.Height()) < minMarkSize*c.Width():
		return ""
	case mark.hasFourCorners() && !mark.isOutline() && !isEmptySquare:
		return crossMark
	case mark.isCheckMark(), isEmptySquare && (isDot || mark.hasFourCorners()), c.isRound && isDot && mark.isOutline():
		return markdown.FormatCheckbox(true)
	}
	return ""
}

// groupCheckboxes returns each visible square and circle among paths, with the later paths that are drawn in it.
func groupCheckboxes(paths []smallPath) (boxes []drawnCheckbox) {
	for _, path := range paths {
		index := slices.IndexFunc(boxes, func(c drawnCheckbox) bool { return c.ContainsCenter(path.Box) })
		if index < 0 && (!isSquare(path.Box) || path.Width() < minCheckboxSide) {
			continue
		}
		shapes := path.readShapes()
		if index < 0 {
			if len(shapes) == 0 || !shapes[0].isOutline() || shapes[0].Width() < minCheckboxSide {
				continue
			}
			index = len(boxes)
			boxes = append(
				boxes,
				drawnCheckbox{Box: shapes[0].Box, isRound: shapes[0].isRound(), interiorColor: defaultPageColor},
			)
		}
		boxes[index].hasUnknownContent = boxes[index].hasUnknownContent || len(shapes) == 0
		for _, s := range shapes {
			boxes[index].addShape(s)
		}
	}
	return slices.DeleteFunc(boxes, func(c drawnCheckbox) bool { return !c.hasBorder || c.hasUnknownContent })
}

// isStandaloneCheckbox reports whether c is not a cell of a grid, a node of a diagram, or covered by a filled area of g.
func (g *graphics) isStandaloneCheckbox(c drawnCheckbox) bool {
	const tolerance = 0.6 // in points
	isTouching := func(b layout.Box) bool { return min(b.OverlapX(c.Box), b.OverlapY(c.Box)) > -tolerance }
	isExternalRule := func(rule layout.Box) bool { return isTouching(rule) && !c.isBorderOrMark(rule) }
	isOverlay := func(area paintedArea) bool {
		isSmallImage := area.isImage && c.isBorderOrMark(area.Box)
		return isSmallImage || area.isFilled && !c.isBorderOrMark(area.Box) && isTouching(area.Box) && !area.ContainsCenter(c.Box)
	}
	return !slices.ContainsFunc(g.Rules, isExternalRule) && !slices.ContainsFunc(g.paintedAreas, isOverlay)
}

// isBorderOrMark reports whether part has the position and the size of a border or a mark of c.
func (c *drawnCheckbox) isBorderOrMark(part layout.Box) bool {
	const borderWidth = 1.5 // in points
	return c.Expand(borderWidth).ContainsCenter(part) && max(part.Width(), part.Height()) <= maxMarkSize*c.Width()
}

// findDrawnCheckboxes returns the state of each check box that is drawn in g, except under one of annotationAreas. It
// removes their paths from g.Page, and returns words without the characters that are their marks.
func (p *pageExtractor) findDrawnCheckboxes(
	g *graphics, words []layout.Word, annotationAreas []layout.Box,
) (values []annotationValue, otherWords []layout.Word) {
	if len(g.smallPaths) > maxSmallPaths {
		return nil, words
	}
	boxes := slices.DeleteFunc(groupCheckboxes(g.smallPaths), func(c drawnCheckbox) bool {
		return p.isOffPage(c.Box) || slices.ContainsFunc(annotationAreas, c.overlaps) || !g.isStandaloneCheckbox(c)
	})
	var recognizedBoxes, emptyBoxes []drawnCheckbox
	addCheckbox := func(c drawnCheckbox, text string) {
		values = append(values, annotationValue{Box: c.Box, text: text, isCheckbox: true})
		recognizedBoxes = append(recognizedBoxes, c)
	}
	for _, c := range boxes {
		switch content := c.findText(words); {
		case content == "" && c.mark.points == nil && !c.isSwatch():
			emptyBoxes = append(emptyBoxes, c)
		case content == "" && c.formatMark() != "":
			addCheckbox(c, c.formatMark())
		case utf8.RuneCountInString(content) == 1 && strings.Contains(checkedGlyphs, content) && isLightColor(c.interiorColor):
			addCheckbox(c, markdown.FormatCheckbox(true))
		}
	}
	// An empty square or circle may also be a bullet, a marker or a legend key, unless checkedBoxes has a box of its
	// size.
	checkedBoxes := recognizedBoxes
	for _, c := range emptyBoxes {
		isLegendKey := func(other drawnCheckbox) bool { return other.isSwatch() && c.hasSameSize(other) }
		isBlankForm := !c.isRound && c.hasLabel(words) && !slices.ContainsFunc(boxes, isLegendKey)
		if isBlankForm || slices.ContainsFunc(checkedBoxes, c.hasSameSize) {
			addCheckbox(c, markdown.FormatCheckbox(false))
		}
	}
	if recognizedBoxes == nil {
		return nil, words
	}
	isPart := func(part layout.Box) bool {
		return slices.ContainsFunc(recognizedBoxes, func(c drawnCheckbox) bool { return c.isBorderOrMark(part) })
	}
	g.Rules = slices.DeleteFunc(g.Rules, isPart)
	g.Fills = slices.DeleteFunc(g.Fills, isPart)
	g.Drawings = slices.DeleteFunc(g.Drawings, isPart)
	return values, layout.RemoveWords(words, func(w layout.Word) bool {
		return slices.ContainsFunc(recognizedBoxes, func(c drawnCheckbox) bool { return c.overlaps(w.Box) })
	})
}

// overlaps reports whether c contains the center of area, or area contains the center of c.
func (c *drawnCheckbox) overlaps(area layout.Box) bool {
	return c.ContainsCenter(area) || area.ContainsCenter(c.Box)
}

func (c *drawnCheckbox) hasSameSize(other drawnCheckbox) bool {
	return isSquare(layout.Box{Right: c.Width(), Top: other.Width()})
}

// findText returns the concatenated text of those words that overlap c.
func (c *drawnCheckbox) findText(words []layout.Word) string {
	var text strings.Builder
	for _, w := range words {
		if c.overlaps(w.Box) {
			text.WriteString(w.Text)
		}
	}
	return text.String()
}

// hasLabel reports whether one of words is on the line of c, within maxLabelGap.
func (c *drawnCheckbox) hasLabel(words []layout.Word) bool {
	return slices.ContainsFunc(words, func(w layout.Word) bool {
		return w.CenterY() > c.Bottom && w.CenterY() < c.Top && w.OverlapX(c.Box) > -maxLabelGap
	})
}
