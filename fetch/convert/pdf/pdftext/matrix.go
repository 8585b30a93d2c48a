package pdftext

import (
	"unicode"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
)

// matrix is an affine transformation.
type matrix engine.Matrix

var identityMatrix = matrix{A: 1, D: 1}

func (m matrix) transformPoint(x, y float32) (float32, float32) {
	return m.A*x + m.C*y + m.E, m.B*x + m.D*y + m.F
}

func (m matrix) transformBox(b layout.Box) layout.Box {
	x1, y1 := m.transformPoint(b.Left, b.Bottom)
	x2, y2 := m.transformPoint(b.Right, b.Top)
	return normalizeBox(layout.Box{Left: x1, Right: x2, Top: y2, Bottom: y1})
}

// normalizeBox swaps the opposite sides of b where its width or height is negative.
func normalizeBox(b layout.Box) layout.Box {
	if b.Left > b.Right {
		b.Left, b.Right = b.Right, b.Left
	}
	if b.Bottom > b.Top {
		b.Bottom, b.Top = b.Top, b.Bottom
	}
	return b
}

func (m matrix) transformRect(r engine.Rect) layout.Box { return m.transformBox(layout.Box(r)) }

// transformBounds returns the bounding box of the four corners of b. Unlike transformBox, it supports any rotation in m.
func (m matrix) transformBounds(b layout.Box) layout.Box {
	flipped := layout.Box{Left: b.Left, Right: b.Right, Top: b.Bottom, Bottom: b.Top}
	return m.transformBox(b).Union(m.transformBox(flipped))
}

// preservesAxes reports whether m maps an axis-aligned rectangle to another.
func (m matrix) preservesAxes() bool { return m.B == 0 && m.C == 0 || m.A == 0 && m.D == 0 }

// multiply returns the transformation that applies m and then n.
func (m matrix) multiply(n matrix) matrix {
	e, f := n.transformPoint(m.E, m.F)
	return matrix{A: m.A*n.A + m.B*n.C, B: m.A*n.B + m.B*n.D, C: m.C*n.A + m.D*n.C, D: m.C*n.B + m.D*n.D, E: e, F: f}
}

// invertRotation returns the inverse of m, which must be a pure rotation.
func (m matrix) invertRotation() matrix { return matrix{A: m.A, B: m.C, C: m.B, D: m.D} }

// findUprightRotation returns the rotation by 0 or ±90 degrees after which most of chars advance horizontally.
func findUprightRotation(chars []char) matrix {
	var horizontalCount, upCount, downCount int
	for i := 1; i < len(chars); i++ {
		previous, current := &chars[i-1], &chars[i]
		dx, dy := current.Left-previous.Left, current.Bottom-previous.Bottom
		switch {
		case unicode.IsSpace(previous.code) || unicode.IsSpace(current.code):
		case max(dx, -dx) >= max(dy, -dy):
			horizontalCount++
		case dy > 0:
			upCount++
		default:
			downCount++
		}
	}
	switch {
	case upCount > max(horizontalCount, downCount):
		return matrix{B: -1, C: 1}
	case downCount > horizontalCount:
		return matrix{B: 1, C: -1}
	}
	return identityMatrix
}
