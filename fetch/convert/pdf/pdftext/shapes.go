package pdftext

import (
	"math"
	"slices"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
)

const (
	maxShapeSegments = 200
	// maxSquareAspectRatio is the maximum ratio between the sides of the bounds of a square or a circle.
	maxSquareAspectRatio = 1.2
)

// These constants are distances from the center of a shape's bounds, whose sides are at distance 1.
const (
	minOutlineRadius = 0.75
	// minCornerRadius is above the distance of a circle's Bézier control points, and below that of a rounded corner.
	minCornerRadius = 1.18
	// minDiagonalExtent is the width and height from which a line is a diagonal, and not a part of a rounded corner.
	minDiagonalExtent = 0.6
)

// smallPath is a painted path object that has the size of a check box or of its mark.
type smallPath struct {
	layout.Box
	object              engine.Object
	toPage              matrix
	isFilled, isStroked bool
}

// pathPoint is an end point or a control point of a path segment.
type pathPoint struct {
	x, y      float32
	isLineEnd bool
}

// shape is one subpath in page coordinates.
type shape struct {
	layout.Box
	points       []pathPoint
	fill, stroke engine.Color // transparent if the shape is not painted that way
}

// readShapes returns the subpaths of p, or nil if p has more than maxShapeSegments. A filled subpath inside the first
// one is a hole, and has the page color.
func (p smallPath) readShapes() (shapes []shape) {
	path := p.object.Path()
	if path.SegmentCount > maxShapeSegments {
		return nil
	}
	var paintedShape shape
	if p.isFilled {
		paintedShape.fill, _ = p.object.FillColor()
	}
	if p.isStroked {
		paintedShape.stroke, _ = p.object.StrokeColor()
	}
	for i := range path.SegmentCount {
		kind, x, y := path.ReadSegment(i)
		x, y = p.toPage.transformPoint(x, y)
		pointBox := layout.Box{Left: x, Right: x, Top: y, Bottom: y}
		if i == 0 || kind == enums.FPDF_SEGMENT_MOVETO {
			paintedShape.Box = pointBox
			shapes = append(shapes, paintedShape)
		}
		last := &shapes[len(shapes)-1]
		last.Box = last.Union(pointBox)
		last.points = append(last.points, pathPoint{x, y, kind == enums.FPDF_SEGMENT_LINETO})
	}
	for i := 1; i < len(shapes) && p.isFilled; i++ {
		if shapes[i].Area() < shapes[0].Area() && shapes[0].ContainsCenter(shapes[i].Box) {
			shapes[i].fill = defaultPageColor
		}
	}
	return slices.DeleteFunc(shapes, func(s shape) bool { return len(s.points) < 2 })
}

func isSquare(b layout.Box) bool {
	return max(b.Width(), b.Height()) < maxSquareAspectRatio*min(b.Width(), b.Height())
}

// normalizePoint returns the coordinates of p relative to the center of s, scaled so that its bounds are from -1 to 1.
func (s shape) normalizePoint(p pathPoint) (x, y float64) {
	return float64(2 * (p.x - s.CenterX()) / s.Width()), float64(2 * (p.y - s.CenterY()) / s.Height())
}

// countCorners returns the number of corners of the bounds of s that have a point at minRadius or more from the center.
func (s shape) countCorners(minRadius float64) int {
	corners := map[[2]bool]bool{}
	for _, p := range s.points {
		if x, y := s.normalizePoint(p); math.Hypot(x, y) >= minRadius {
			corners[[2]bool{x > 0, y > 0}] = true
		}
	}
	return len(corners)
}

// isOutline reports whether s is a circle or a square, which may have rounded corners.
func (s shape) isOutline() bool {
	const minPoints = 4
	if !isSquare(s.Box) || len(s.points) < minPoints {
		return false
	}
	var previousX, previousY float64
	for _, p := range s.points {
		x, y := s.normalizePoint(p)
		isDiagonal := p.isLineEnd && min(math.Abs(x-previousX), math.Abs(y-previousY)) > minDiagonalExtent
		if isDiagonal || math.Hypot(x, y) < minOutlineRadius {
			return false
		}
		previousX, previousY = x, y
	}
	return s.isRound() || s.hasFourCorners()
}

func (s shape) isRound() bool { return s.countCorners(minCornerRadius) == 0 }

func (s shape) hasFourCorners() bool { return s.countCorners(minCornerRadius) == 4 }

// isCheckMark reports whether s has the form of ✓: its lowest point is left of the center, its highest point is at
// the right, and its left end is between them in height.
func (s shape) isCheckMark() bool {
	const minVertexX, maxVertexX, minTipX, minArmY, maxArmY = -0.85, 0.1, 0.5, -0.8, 0.7
	lowest, highest, leftmost := s.points[0], s.points[0], s.points[0]
	for _, p := range s.points {
		if p.y < lowest.y {
			lowest = p
		}
		if p.y > highest.y {
			highest = p
		}
		if p.x < leftmost.x {
			leftmost = p
		}
	}
	vertexX, _ := s.normalizePoint(lowest)
	tipX, _ := s.normalizePoint(highest)
	_, armY := s.normalizePoint(leftmost)
	return vertexX > minVertexX && vertexX < maxVertexX && tipX > minTipX && armY > minArmY && armY < maxArmY
}
