package pdftext

import (
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
)

const (
	// minContrast is the minimum difference in a color channel, out of 255, at which text is visible.
	minContrast = 20
	// Text is illegible below minTextHeight points or minTextHeightFraction of the page height, whichever is smaller.
	minTextHeight         = 1.6
	minTextHeightFraction = 1.0 / 500
	// minCharAspectRatio is the minimum ratio of the width of a legible character to its height.
	minCharAspectRatio = 0.02
	// minScanCoverage is the minimum fraction of a scanned page that images cover.
	minScanCoverage = 0.5
	// maxVisibilityChecks is the maximum number of object pairs that are compared on one page. Above it, the page is
	// rendered.
	maxVisibilityChecks = 50_000_000
	maxHiddenTextBytes  = 2000
)

var defaultPageColor = engine.Color{R: 255, G: 255, B: 255, A: 255}

// visibility is the classification of a text object by its color and the objects that overlap it.
type visibility int

const (
	visible visibility = iota
	invisible
	// needsRendering means that the text is visible if the rendered page has contrast at its position.
	needsRendering
)

// removeInvisibleChars replaces with spaces those of chars that are invisible among the objects of g: text that is off
// the page, clipped, tiny, transparent, in the color of its background, covered, or on a hidden layer. It returns a
// prefix of that text. It does not remove the text layer of a scan.
// coverAnnotations are the bounds of the annotations that may be opaque.
func (p *pageExtractor) removeInvisibleChars(chars []char, g *graphics, coverAnnotations []layout.Box) (hiddenText string) {
	isScan := g.isScan(p.bounds)
	isTooComplex := !isScan && (g.isIncomplete || len(g.textObjects)*len(g.paintedAreas) > maxVisibilityChecks)
	checks := p.classifyTextObjects(g, isScan, isTooComplex)
	var wordsToRender [][]char
	for start, end := range splitAtSpaces(chars) {
		word := chars[start:end]
		for i, c := range word {
			word[i].isHidden = p.isOffPage(c.Box)
		}
		if !isScan {
			p.hideTinyChars(word)
		}
		mustRender := p.applyVisibilityChecks(word, checks)
		containsWord := func(area layout.Box) bool { return area.ContainsCenter(word[0].Box) }
		mayBeCovered := slices.ContainsFunc(coverAnnotations, containsWord)
		if (mustRender || isTooComplex || mayBeCovered) && isRenderable(word) {
			wordsToRender = append(wordsToRender, word)
		}
	}
	p.hideUnrenderedWords(wordsToRender, coverAnnotations != nil)
	var hiddenChars strings.Builder
	followsHidden := false
	for i, c := range chars {
		if hiddenChars.Len() < maxHiddenTextBytes && (c.isHidden || followsHidden && unicode.IsSpace(c.code)) {
			hiddenChars.WriteRune(c.code)
		}
		followsHidden = c.isHidden
		if c.isHidden {
			chars[i] = char{index: c.index, code: ' '}
		}
	}
	return hiddenChars.String()
}

// applyVisibilityChecks hides the characters of word that checks classifies as invisible, and reports whether word
// needs rendering. It hides no character of a partly clipped word, since a truncated number would be a wrong value.
func (p *pageExtractor) applyVisibilityChecks(word []char, checks map[engine.Object]visibilityCheck) (mustRender bool) {
	if len(checks) == 0 {
		return false
	}
	isClipped := true
	for i, c := range word {
		check, found := checks[p.text.FindObject(c.index)]
		word[i].isHidden = c.isHidden || check.visibility == invisible
		mustRender = mustRender || check.visibility == needsRendering
		isClipped = isClipped && found && check.clip.excludesText(c.Box)
	}
	if isClipped {
		hideChars(word)
	}
	return mustRender && !isClipped
}

func hideChars(chars []char) {
	for i := range chars {
		chars[i].isHidden = true
	}
}

func (p *pageExtractor) isOffPage(b layout.Box) bool {
	return p.bounds.Area() > 0 && (p.bounds.OverlapX(b) < 0 || p.bounds.OverlapY(b) < 0)
}

// hideTinyChars hides the illegibly small or narrow characters of word. A punctuation mark in a bitmap font has a small
// box at any font size, so it counts only if word also has a tiny letter or digit.
func (p *pageExtractor) hideTinyChars(word []char) {
	minHeight := min(minTextHeight, minTextHeightFraction*p.bounds.Height())
	isTiny := func(c char) bool {
		return max(c.Width(), c.Height()) < minHeight || c.Width() > 0 && c.Width() < minCharAspectRatio*c.Height()
	}
	// A font without metrics has empty boxes at any size.
	isTinyLetter := func(c char) bool { return isTiny(c) && isAlphanumeric(c.code) && (c.Area() > 0 || p.isTinyFont(c)) }
	if slices.ContainsFunc(word, isTinyLetter) {
		for i, c := range word {
			word[i].isHidden = c.isHidden || isTiny(c)
		}
	}
}

func (p *pageExtractor) isTinyFont(c char) bool {
	size, _ := p.readFontSize(c.index)
	return size < minTextHeight && p.text.ReadFontName(c.index) != ""
}

// textAppearance is the rendering mode and the fill color of a text object.
type textAppearance struct {
	mode  enums.FPDF_TEXT_RENDERMODE
	color engine.Color
}

func (p textAppearance) isTransparent() bool {
	return p.mode == enums.FPDF_TEXTRENDERMODE_INVISIBLE || p.mode == enums.FPDF_TEXTRENDERMODE_FILL && p.color.A < minContrast
}

// lacksContrast reports whether c has less than minContrast on background.
func lacksContrast(c, background engine.Color) bool {
	computeDifference := func(a, b uint32) uint32 { return max(a, b) - min(a, b) }
	return max(
		computeDifference(c.R, background.R),
		computeDifference(c.G, background.G),
		computeDifference(c.B, background.B),
	)*c.A/255 < minContrast
}

func readAppearance(object engine.Object) textAppearance {
	color, ok := object.FillColor()
	if !ok {
		color = engine.Color{A: 255}
	}
	return textAppearance{mode: object.RenderMode(), color: color}
}

// visibilityCheck is the classification of a text object, with the region to which it is clipped.
type visibilityCheck struct {
	visibility visibility
	clip       clipRegion
}

// classifyTextObjects returns a check for each text object of g that may not be entirely visible. isScan is set for a
// scanned page. If isTooComplex is set, it checks only the clipping paths.
func (p *pageExtractor) classifyTextObjects(g *graphics, isScan, isTooComplex bool) map[engine.Object]visibilityCheck {
	checks := map[engine.Object]visibilityCheck{}
	for _, object := range g.textObjects {
		check := visibilityCheck{clip: object.clip}
		if !isTooComplex {
			check.visibility = p.classifyTextObject(object, g, isScan)
		}
		if check.visibility != visible || object.isPartlyClipped() {
			checks[object.Object] = check
		}
	}
	return checks
}

func (o textObject) readPageBounds() layout.Box {
	return o.toPage.transformBounds(layout.Box(o.Bounds()))
}

func (o textObject) isPartlyClipped() bool {
	if o.clip == unboundedClip {
		return false
	}
	bounds := o.readPageBounds()
	return bounds.Intersect(o.clip.Box) != bounds
}

func (p *pageExtractor) classifyTextObject(object textObject, g *graphics, isScan bool) visibility {
	appearance := readAppearance(object.Object)
	if isScan && appearance.isTransparent() {
		return visible
	}
	result := visible
	if appearance.isTransparent() || lacksContrast(appearance.color, defaultPageColor) || len(g.paintedAreas) > 0 {
		result = g.classifyVisibility(appearance, object.readPageBounds(), object.zIndex, isScan)
	}
	// Marked content and form XObjects can be optional content.
	mayBeOnLayer := p.hasLayers && !isScan && (object.depth > 0 || object.HasContentMarks())
	if result == visible && (mayBeOnLayer || object.clip.isApproximate || appearance.mode == enums.FPDF_TEXTRENDERMODE_CLIP) {
		return needsRendering
	}
	return result
}

func (g *graphics) isScan(pageBounds layout.Box) bool {
	var imageArea float32
	for _, area := range g.paintedAreas {
		if area.isImage {
			imageArea += area.Area()
		}
	}
	return imageArea > 0 && imageArea >= minScanCoverage*pageBounds.Area()
}

// classifyVisibility returns the visibility of text with appearance, bounds and zIndex among g.paintedAreas. isScan is set for a scanned
// page.
func (g *graphics) classifyVisibility(appearance textAppearance, bounds layout.Box, zIndex int, isScan bool) visibility {
	var background *paintedArea // the topmost area behind the text
	isCovered := false
	for i := range g.paintedAreas {
		area := &g.paintedAreas[i]
		switch {
		case area.OverlapX(bounds) <= 0 || area.OverlapY(bounds) <= 0:
		case area.zIndex < zIndex:
			background = area
		case area.isImage && isScan:
			return visible // some OCR programs put the text layer behind the image
		case area.isFilled && area.OverlapY(bounds) > bounds.Height()/2:
			isCovered = true
		}
	}
	isLowContrast := appearance.isTransparent() || lacksContrast(appearance.color, defaultPageColor)
	switch {
	case background == nil && (appearance.isTransparent() || isLowContrast && appearance.mode == enums.FPDF_TEXTRENDERMODE_FILL):
		return invisible
	case isCovered || appearance.isTransparent():
		return needsRendering
	case background != nil && background.color != nil && background.ContainsCenter(bounds):
		if lacksContrast(appearance.color, *background.color) {
			return needsRendering
		}
	case isLowContrast:
		return needsRendering
	}
	return visible
}
