package pdftext

import (
	"iter"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
)

const (
	// maxGraphicsSteps is the maximum number of objects and path segments that are read on one page.
	maxGraphicsSteps = 40000
	maxFormDepth     = 4
	// A rule is at most maxRuleWidth thick and at least minRuleLength long, in points.
	maxRuleWidth  = 3
	minRuleLength = 2
	// maxGridSegments is the maximum number of segments in a path of rules. A longer path is a drawing.
	maxGridSegments = 2000
	// minWhiteLevel is the minimum value of each color channel of a white fill, which does not count as cell shading.
	minWhiteLevel = 251
)

// graphics contains the objects of a page.
type graphics struct {
	layout.Page
	textObjects  []textObject
	paintedAreas []paintedArea
	smallPaths   []smallPath
	diagonals    []layout.Box // the bounds of the stroked paths that consist of one or two straight lines
	dottedLines  []layout.Box // the bounds of each horizontal run of objects that are shorter than minRuleLength
	// fieldAreas are the bounds of the top-level form XObjects that have the size of a form field.
	fieldAreas []layout.Box
	hasImage   bool // set if the page has an image, or a form XObject that may contain one
	// isIncomplete is set if maxGraphicsSteps or maxFormDepth was reached before all objects were read.
	isIncomplete bool
	stepCount    int

	clipOutlines  map[uint64]clipRegion // by path ID
	clipStepCount int
}

// textObject is a run of text with one color and rendering mode.
type textObject struct {
	engine.Object
	containerState
	zIndex int
}

// containerState is the state that a page or a form XObject passes to its objects.
type containerState struct {
	toPage     matrix
	clip       clipRegion
	depth      int        // the number of enclosing form XObjects
	formBounds layout.Box // the bounds of the innermost enclosing form XObject, if there is one
}

// paintedArea is an image, shading or path that can lie behind or in front of text.
type paintedArea struct {
	layout.Box
	zIndex     int
	isImage    bool
	isFilled   bool
	color      *engine.Color // set for a solid rectangle
	formBounds layout.Box    // the bounds of the innermost enclosing form XObject, if there is one
}

func (p *pageExtractor) readGraphics() *graphics {
	g := &graphics{clipOutlines: map[uint64]clipRegion{}}
	g.addObjects(p.page.IterateObjects(), containerState{toPage: p.toUpright, clip: unboundedClip})
	return g
}

func (g *graphics) addObjects(objects iter.Seq[engine.Object], parent containerState) {
	for object := range objects {
		if g.stepCount >= maxGraphicsSteps || parent.depth > maxFormDepth {
			g.isIncomplete = true
			return
		}
		g.stepCount++
		g.addObject(object, parent)
	}
}

func (g *graphics) addObject(object engine.Object, parent containerState) {
	kind := object.Type()
	if kind == enums.FPDF_PAGEOBJ_TEXT {
		parent.clip = g.readClipRegion(object, parent.toPage, parent.clip)
		g.textObjects = append(g.textObjects, textObject{object, parent, g.stepCount})
		return
	}
	g.hasImage = g.hasImage || kind == enums.FPDF_PAGEOBJ_IMAGE || kind == enums.FPDF_PAGEOBJ_FORM
	bounds := parent.toPage.transformRect(object.Bounds())
	area := paintedArea{Box: bounds, zIndex: g.stepCount, isImage: kind == enums.FPDF_PAGEOBJ_IMAGE}
	area.formBounds = parent.formBounds
	switch {
	case kind == enums.FPDF_PAGEOBJ_FORM:
		if parent.depth == 0 && bounds.Height() <= maxFlattenedFieldHeight {
			g.fieldAreas = append(g.fieldAreas, bounds)
		}
		g.addObjects(object.IterateChildren(), containerState{
			toPage:     matrix(object.Matrix()).multiply(parent.toPage),
			clip:       g.readClipRegion(object, parent.toPage, parent.clip),
			depth:      parent.depth + 1,
			formBounds: bounds,
		})
	case min(area.Width(), area.Height()) <= maxRuleWidth:
		g.addRule(area.Box)
		if kind != enums.FPDF_PAGEOBJ_PATH { // some producers split an image into thin strips
			g.addArea(area, object, parent)
		}
	case kind == enums.FPDF_PAGEOBJ_PATH:
		g.addPath(object, parent, area)
	default:
		area.isFilled = true
		g.Drawings = append(g.Drawings, area.Box)
		g.addArea(area, object, parent)
	}
}

// addArea adds the part of area, the bounds of object in parent, that is inside its clipping paths. It reports
// whether there is such a part.
func (g *graphics) addArea(area paintedArea, object engine.Object, parent containerState) bool {
	clip := g.readClipRegion(object, parent.toPage, parent.clip)
	area.Box = area.Intersect(clip.Box)
	if clip.isApproximate {
		area.color = nil
	}
	if area.Width() <= 0 || area.Height() <= 0 {
		return false
	}
	g.paintedAreas = append(g.paintedAreas, area)
	return true
}

func (g *graphics) addRule(b layout.Box) {
	last := len(g.dottedLines) - 1
	switch {
	case max(b.Width(), b.Height()) >= minRuleLength:
		g.Rules = append(g.Rules, b)
	case last >= 0 && g.dottedLines[last].OverlapY(b) > 0 && g.dottedLines[last].OverlapX(b) > -maxRuleWidth:
		g.dottedLines[last] = g.dottedLines[last].Union(b)
	default:
		g.dottedLines = append(g.dottedLines, b)
	}
}

// isDiagonalOrCross reports whether path is one straight line or two separate ones.
func isDiagonalOrCross(path engine.Path) bool {
	if path.SegmentCount == 4 {
		kind, _, _ := path.ReadSegment(2)
		return kind == enums.FPDF_SEGMENT_MOVETO
	}
	return path.SegmentCount == 2
}

func (g *graphics) addPath(path engine.Object, parent containerState, area paintedArea) {
	isFilled, isStroked := path.DrawMode()
	if !isFilled && !isStroked {
		return
	}
	area.isFilled = isFilled
	toPage := matrix(path.Matrix()).multiply(parent.toPage)
	subpaths, isRectilinear := g.readSubpaths(path.Path(), toPage)
	color, hasColor := path.FillColor()
	if isFilled && hasColor && isRectilinear && len(subpaths) == 1 {
		area.color = &color
	}
	if g.addArea(area, path, parent) && max(area.Width(), area.Height()) <= maxCheckboxSide {
		g.smallPaths = append(g.smallPaths, smallPath{area.Box, path, toPage, isFilled, isStroked})
	}
	if !isRectilinear {
		if isStroked && isDiagonalOrCross(path.Path()) {
			g.diagonals = append(g.diagonals, area.Box)
		}
		g.Drawings = append(g.Drawings, area.Box)
		return
	}
	for _, edges := range subpaths {
		bounds := edges[0]
		for _, edge := range edges {
			bounds = bounds.Union(edge)
			if isStroked {
				g.addRule(edge)
			}
		}
		if min(bounds.Width(), bounds.Height()) <= maxRuleWidth {
			g.addRule(bounds)
		} else if !isStroked && hasColor && color.A > 0 && min(color.R, color.G, color.B) < minWhiteLevel {
			g.Fills = append(g.Fills, bounds)
		}
	}
}

// readSubpaths returns the edges of each subpath of path, transformed by toPage, if all of them are horizontal or
// vertical.
func (g *graphics) readSubpaths(path engine.Path, toPage matrix) (subpaths [][]layout.Box, isRectilinear bool) {
	if path.SegmentCount > maxGridSegments {
		return nil, false
	}
	var start layout.Box
	startsSubpath := true
	for i := range path.SegmentCount {
		g.stepCount++
		kind, x, y := path.ReadSegment(i)
		end := toPage.transformBox(layout.Box{Left: x, Right: x, Top: y, Bottom: y})
		edge := start.Union(end)
		start = end
		switch {
		case kind == enums.FPDF_SEGMENT_MOVETO:
			startsSubpath = true
		case min(edge.Width(), edge.Height()) > maxRuleWidth/2 || kind == enums.FPDF_SEGMENT_BEZIERTO:
			return nil, false
		case startsSubpath:
			subpaths = append(subpaths, []layout.Box{edge})
			startsSubpath = false
		default:
			subpaths[len(subpaths)-1] = append(subpaths[len(subpaths)-1], edge)
		}
	}
	return subpaths, true
}
