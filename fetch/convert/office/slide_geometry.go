package office

import (
	"cmp"
	"math"

	"webagentd/fetch/convert/xmltree"
)

// rotationUnitsPerDegree converts the rot attribute of a transform to degrees.
const rotationUnitsPerDegree = 60_000

// rectangle is an area of a slide in English Metric Units. y increases downwards.
type rectangle struct{ left, top, right, bottom float64 }

func (r rectangle) width() float64  { return r.right - r.left }
func (r rectangle) height() float64 { return r.bottom - r.top }

func (r rectangle) overlaps(other rectangle) bool {
	return r.left <= other.right && other.left <= r.right && r.top <= other.bottom && other.top <= r.bottom
}

func (r rectangle) contains(other rectangle) bool {
	return r.left <= other.left && other.right <= r.right && r.top <= other.top && other.bottom <= r.bottom
}

// parseRectangle returns the area that the elements offset and extent specify, and whether both are present.
func parseRectangle(offset, extent *xmltree.Node) (rectangle, bool) {
	x, y := float64(offset.Int("x", 0)), float64(offset.Int("y", 0))
	return rectangle{x, y, x + float64(extent.Int("cx", 0)), y + float64(extent.Int("cy", 0))}, offset != nil && extent != nil
}

// applyFlipAndRotation returns the bounds of r after the flips and the rotation of transform about the center of frame.
func (r rectangle) applyFlipAndRotation(transform *xmltree.Node, frame rectangle) rectangle {
	centerX, centerY := (frame.left+frame.right)/2, (frame.top+frame.bottom)/2
	x, y := (r.left+r.right)/2-centerX, (r.top+r.bottom)/2-centerY
	if isTrueAttribute(transform.Attr("flipH")) {
		x = -x
	}
	if isTrueAttribute(transform.Attr("flipV")) {
		y = -y
	}
	sin, cos := math.Sincos(float64(transform.Int("rot", 0)) / rotationUnitsPerDegree * math.Pi / 180)
	x, y = centerX+x*cos-y*sin, centerY+x*sin+y*cos
	halfWidth := (r.width()*math.Abs(cos) + r.height()*math.Abs(sin)) / 2
	halfHeight := (r.width()*math.Abs(sin) + r.height()*math.Abs(cos)) / 2
	return rectangle{x - halfWidth, y - halfHeight, x + halfWidth, y + halfHeight}
}

// applyGroupTransform maps r from the coordinates of the members of group to those of its parent.
func (r rectangle) applyGroupTransform(group *xmltree.Node) rectangle {
	transform := group.Child("grpSpPr", "xfrm")
	outer, _ := parseRectangle(transform.Child("off"), transform.Child("ext"))
	inner, _ := parseRectangle(transform.Child("chOff"), transform.Child("chExt"))
	if inner.width() <= 0 || inner.height() <= 0 {
		return r
	}
	mapX := func(x float64) float64 { return outer.left + (x-inner.left)*outer.width()/inner.width() }
	mapY := func(y float64) float64 { return outer.top + (y-inner.top)*outer.height()/inner.height() }
	return rectangle{mapX(r.left), mapY(r.top), mapX(r.right), mapY(r.bottom)}.applyFlipAndRotation(transform, outer)
}

// findBounds returns the area of shape on the slide, and whether it is known.
func (s *slide) findBounds(shape *xmltree.Node) (rectangle, bool) {
	if bounds, isCached := s.shapeBounds[shape]; isCached {
		return bounds, true
	}
	for _, n := range append([]*xmltree.Node{shape}, s.findInheritedShapes(shape)...) {
		transform := cmp.Or(n.Child("spPr", "xfrm"), n.Child("grpSpPr", "xfrm"), n.Child("xfrm"))
		bounds, ok := parseRectangle(transform.Child("off"), transform.Child("ext"))
		if !ok {
			continue
		}
		bounds = bounds.applyFlipAndRotation(transform, bounds)
		for group := findAncestor(shape, "grpSp"); group != nil; group = findAncestor(group, "grpSp") {
			bounds = bounds.applyGroupTransform(group)
		}
		s.shapeBounds[shape] = bounds
		return bounds, true
	}
	return rectangle{}, false
}
