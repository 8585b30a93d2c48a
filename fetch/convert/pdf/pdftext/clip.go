package pdftext

import (
	"math"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
)

// maxClipSteps is the maximum number of clipping paths and their segments that are read on one page.
const maxClipSteps = 200_000

// clipRegion is the area in which an object can be drawn. It is empty if its width or height is not positive.
type clipRegion struct {
	layout.Box
	// isApproximate is set if the region is not a rectangle, so that Box is only its bounding box.
	isApproximate bool
}

var unboundedClip = clipRegion{
	Box: layout.Box{Left: -math.MaxInt32, Right: math.MaxInt32, Top: math.MaxInt32, Bottom: -math.MaxInt32},
}

// excludesText reports whether c contains no part of the band of bounds, a text box, that every letter intersects.
func (c clipRegion) excludesText(bounds layout.Box) bool {
	band := getSampleBand(bounds)
	return c.Width() <= 0 || c.Height() <= 0 || c.OverlapX(band) < 0 || c.OverlapY(band) < 0
}

// readClipRegion returns the intersection of region and the clipping paths of object, transformed by toPage.
func (g *graphics) readClipRegion(object engine.Object, toPage matrix, region clipRegion) clipRegion {
	for path := range object.IterateClipPaths() {
		outline, isCached := g.clipOutlines[path.ID()]
		g.clipStepCount++
		if !isCached {
			g.clipStepCount += path.SegmentCount
		}
		if g.clipStepCount > maxClipSteps {
			region.isApproximate = true
			break
		}
		if !isCached {
			outline = readClipOutline(path)
			g.clipOutlines[path.ID()] = outline
		}
		region.Box = region.Intersect(toPage.transformBounds(outline.Box))
		region.isApproximate = region.isApproximate || outline.isApproximate || !toPage.preservesAxes()
	}
	return region
}

// readClipOutline returns the region that path encloses, in its own coordinates.
func readClipOutline(path engine.Path) (outline clipRegion) {
	const minRectanglePoints, maxRectanglePoints = 4, 5
	outline.isApproximate = path.SegmentCount < minRectanglePoints || path.SegmentCount > maxRectanglePoints
	var previous layout.Box
	for i := range path.SegmentCount {
		kind, x, y := path.ReadSegment(i)
		point := layout.Box{Left: x, Right: x, Top: y, Bottom: y}
		if i == 0 {
			outline.Box = point
		} else if kind != enums.FPDF_SEGMENT_LINETO || x != previous.Left && y != previous.Top {
			outline.isApproximate = true
		}
		outline.Box = outline.Union(point)
		previous = point
	}
	return outline
}
