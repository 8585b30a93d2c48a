package pdftext

import (
	"image"
	"image/color"
	"math"
	"slices"
	"unicode"

	"webagentd/fetch/convert/pdf/layout"
)

const (
	// maxRenderedPages is the maximum number of pages of one file that are rendered. On further pages, text with
	// needsRendering is treated as visible.
	maxRenderedPages = 150
	renderSidePixels = 1000 // the longer side of the bitmap
	// sampleBottomFraction and sampleTopFraction are the fractions of a word's height that delimit the sampled band. Every letter and
	// digit intersects that band.
	sampleBottomFraction = 0.3
	sampleTopFraction    = 0.6
	// sampleInsetFraction is the fraction of a word's height that is excluded from the sample at its left and right ends.
	sampleInsetFraction = 0.15
)

// getSampleBand returns the part of bounds, the box of a word, in which its visibility is checked.
func getSampleBand(bounds layout.Box) layout.Box {
	height := bounds.Height()
	inset := min(sampleInsetFraction*height, bounds.Width()/4)
	return layout.Box{
		Left: bounds.Left + inset, Right: bounds.Right - inset,
		Bottom: bounds.Bottom + sampleBottomFraction*height, Top: bounds.Bottom + sampleTopFraction*height,
	}
}

// isRenderable reports whether word has Latin letters or digits. PDFium does not render other scripts without an
// embedded font.
func isRenderable(word []char) bool {
	return slices.ContainsFunc(word, func(c char) bool { return unicode.IsDigit(c.code) || unicode.Is(unicode.Latin, c.code) })
}

// hideUnrenderedWords hides those of words that have no contrast in the rendered page, which includes its annotations if
// withAnnotations is set.
func (p *pageExtractor) hideUnrenderedWords(words [][]char, withAnnotations bool) {
	bands := make([]layout.Box, len(words))
	for i, word := range words {
		bands[i] = getSampleBand(unionBoxes(word))
	}
	for i, isUniform := range p.findUniformAreas(bands, withAnnotations) {
		if isUniform {
			hideChars(words[i])
		}
	}
}

// findUniformAreas renders areas, with the annotations if withAnnotations is set, and reports for each whether it has
// no contrast.
func (p *pageExtractor) findUniformAreas(areas []layout.Box, withAnnotations bool) []bool {
	isUniform := make([]bool, len(areas))
	for i, background := range p.renderUniformColors(areas, withAnnotations) {
		isUniform[i] = background != nil
	}
	return isUniform
}

// isWhiteArea reports whether area has no contrast with white in the rendered page, which includes its annotations.
func (p *pageExtractor) isWhiteArea(area layout.Box) bool {
	background := p.renderUniformColors([]layout.Box{area}, true)[0]
	return background != nil && math.MaxUint8-min(background.R, background.G, background.B) < minContrast
}

// renderUniformColors renders areas, with the annotations if withAnnotations is set, and returns the color of each. The
// color is nil if the area has contrast, if rendering fails, or if p.renderCount has reached maxRenderedPages.
func (p *pageExtractor) renderUniformColors(areas []layout.Box, withAnnotations bool) []*color.RGBA {
	colors := make([]*color.RGBA, len(areas))
	if len(areas) == 0 || p.renderCount >= maxRenderedPages {
		return colors
	}
	p.renderCount++
	size := p.page.ComputePixelSize(renderSidePixels)
	toPixels := p.toUpright.invertRotation().multiply(matrix(p.page.FindDeviceMatrix(size)))
	samples := make([]image.Rectangle, len(areas))
	var region image.Rectangle
	for i, area := range areas {
		pixels := toPixels.transformBox(area)
		sample := image.Rect(int(pixels.Left), int(pixels.Bottom), int(pixels.Right)+1, int(pixels.Top)+1)
		samples[i] = sample.Intersect(image.Rectangle{Max: size})
		region = region.Union(samples[i])
	}
	bitmap := p.page.Render(size, region, withAnnotations)
	const minSampleSide = 2 // a smaller sample may be inside one glyph stroke
	for i, sample := range samples {
		if bitmap != nil && min(sample.Dx(), sample.Dy()) >= minSampleSide && hasUniformColor(bitmap, sample) {
			colors[i] = new(bitmap.RGBAAt(sample.Min.X, sample.Min.Y))
		}
	}
	return colors
}

// hasUniformColor reports whether each channel varies by less than minContrast in the area sample of bitmap.
func hasUniformColor(bitmap *image.RGBA, sample image.Rectangle) bool {
	lowest, highest := [3]int{255, 255, 255}, [3]int{}
	for y := sample.Min.Y; y < sample.Max.Y; y++ {
		for x := sample.Min.X; x < sample.Max.X; x++ {
			pixel := bitmap.RGBAAt(x, y)
			for i, channel := range [3]uint8{pixel.R, pixel.G, pixel.B} {
				value := int(channel)
				lowest[i], highest[i] = min(lowest[i], value), max(highest[i], value)
				if highest[i]-lowest[i] >= minContrast {
					return false
				}
			}
		}
	}
	return true
}
