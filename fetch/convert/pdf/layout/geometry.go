package layout

import (
	"maps"
	"math"
	"slices"
)

// Box is a rectangle in points, on a page that has been rotated upright. y increases upwards.
type Box struct{ Left, Right, Top, Bottom float32 }

// Height returns Top minus Bottom.
func (b Box) Height() float32 { return b.Top - b.Bottom }

// Width returns Right minus Left.
func (b Box) Width() float32 { return b.Right - b.Left }

// Area returns the area of b in square points.
func (b Box) Area() float32 { return b.Width() * b.Height() }

// Union returns the bounding box of b and other.
func (b Box) Union(other Box) Box {
	return Box{min(b.Left, other.Left), max(b.Right, other.Right), max(b.Top, other.Top), min(b.Bottom, other.Bottom)}
}

// Intersect returns the area that b and other share. If they share none, its width or height is negative.
func (b Box) Intersect(other Box) Box {
	return Box{max(b.Left, other.Left), min(b.Right, other.Right), min(b.Top, other.Top), max(b.Bottom, other.Bottom)}
}

// Expand returns b with margin added on each side.
func (b Box) Expand(margin float32) Box {
	return Box{b.Left - margin, b.Right + margin, b.Top + margin, b.Bottom - margin}
}

// CenterX returns the x coordinate of the center of b.
func (b Box) CenterX() float32 { return (b.Left + b.Right) / 2 }

// CenterY returns the y coordinate of the center of b.
func (b Box) CenterY() float32 { return (b.Top + b.Bottom) / 2 }

// OverlapX returns the width that b and other share. If they share none, it is the negated gap between them.
func (b Box) OverlapX(other Box) float32 { return min(b.Right, other.Right) - max(b.Left, other.Left) }

// OverlapY returns the height that b and other share. If they share none, it is the negated gap between them.
func (b Box) OverlapY(other Box) float32 { return min(b.Top, other.Top) - max(b.Bottom, other.Bottom) }

// ContainsCenter reports whether the center of other lies in b.
func (b Box) ContainsCenter(other Box) bool {
	x, y := other.CenterX(), other.CenterY()
	return b.Left <= x && x <= b.Right && b.Bottom <= y && y <= b.Top
}

// findMostFrequent returns the key of counts with the highest count. Among equal counts, it returns the smallest key.
func findMostFrequent(counts map[float32]int) (mostFrequent float32) {
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		if counts[value] > counts[mostFrequent] {
			mostFrequent = value
		}
	}
	return mostFrequent
}

func roundToStep(value, step float32) float32 { return float32(math.Round(float64(value/step))) * step }

func abs(value float32) float32 { return max(value, -value) }

func computeMedian(values []float32) float32 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// computeRatio returns part divided by whole, or 0 if whole is 0.
func computeRatio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func isMajority(part, whole int) bool { return 2*part > whole }
