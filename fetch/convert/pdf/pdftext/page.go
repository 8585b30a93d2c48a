package pdftext

import (
	"slices"
	"strings"
	"sync"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

const (
	// maxUnmappedFraction is the fraction of words with unmapped glyphs above which a page is Garbled.
	maxUnmappedFraction = 0.2
	maxLinksPerPage     = 2000
)

// pageExtractor contains the state of the extraction of one page.
type pageExtractor struct {
	*documentExtractor
	page      engine.Page
	pageIndex int
	text      engine.TextPage
	// toUpright maps page coordinates to upright coordinates, in which most text is horizontal. All boxes use upright
	// coordinates.
	toUpright matrix
	bounds    layout.Box
	lastStyle objectStyle // the style of the text object of the previous word
}

// extractPage returns the input for the layout analysis of the page at index, and the Page without Blocks and Bookmarks.
func (x *documentExtractor) extractPage(index int) (layout.Page, Page) {
	page, ok := x.document.LoadPage(index)
	if !ok {
		return layout.Page{}, Page{Status: Unreadable}
	}
	text, ok := page.LoadText()
	if !ok {
		return layout.Page{}, Page{Status: Unreadable}
	}
	content, result := (&pageExtractor{documentExtractor: x, page: page, pageIndex: index, text: text}).extractContent()
	text.Close()
	page.Close()
	return content, result
}

func (p *pageExtractor) extractContent() (layout.Page, Page) {
	chars := p.readChars()
	p.toUpright = findUprightRotation(chars)
	for i := 0; i < len(chars) && p.toUpright != identityMatrix; i++ {
		chars[i].Box = p.toUpright.transformBox(chars[i].Box)
	}
	p.bounds = p.toUpright.transformRect(p.page.Bounds())
	pageGraphics := p.readGraphics()
	pageAnnotations := p.readAnnotations()
	result := Page{Comments: pageAnnotations.comments, HasUnreadAnnotations: pageAnnotations.isIncomplete}
	result.HiddenText = p.removeInvisibleChars(chars, pageGraphics, pageAnnotations.rectangles)
	if len(pageAnnotations.hiddenTexts) > 0 {
		result.HiddenText += " " + textutil.TakePrefix(strings.Join(pageAnnotations.hiddenTexts, " "), maxHiddenTextBytes)
	}
	getIndex := sync.OnceValue(func() *charIndex { return newCharIndex(chars) })
	markStrikethrough(chars, getIndex, pageGraphics, pageAnnotations)
	markOverlines(pageGraphics.Rules, getIndex)
	words, unmappedCount := p.buildWords(reorderRightToLeftLines(p.markScripts(chars)))
	p.assignLinks(words)
	switch {
	case len(words) == 0 && pageGraphics.hasImage:
		result.Status = Scanned
	case len(words)+len(pageAnnotations.values) == 0:
		result.Status = Blank
	case float64(unmappedCount) > maxUnmappedFraction*float64(len(words)):
		result.Status = Garbled
	}
	checkboxes, words := p.findDrawnCheckboxes(pageGraphics, words, pageAnnotations.areas)
	words = pageGraphics.markFlattenedOptions(words)
	fieldValues, words := splitFlattenedValues(words, pageGraphics.fieldAreas)
	content := pageGraphics.Page
	content.Box = p.bounds
	content.Words = insertValues(words, slices.Concat(pageAnnotations.values, checkboxes, fieldValues))
	return content, result
}

// assignLinks sets the Link of each of words that is inside a link annotation with an http, https, ftp or mailto URL.
func (p *pageExtractor) assignLinks(words []layout.Word) {
	linkCount := 0
	for uri, rect := range p.page.IterateLinks() {
		linkCount++
		if linkCount > maxLinksPerPage {
			return
		}
		scheme, _, _ := strings.Cut(uri, ":")
		if len(uri) > weburl.MaxChars || !slices.Contains([]string{"http", "https", "ftp", "mailto"}, strings.ToLower(scheme)) {
			continue
		}
		area := p.toUpright.transformRect(rect)
		for i, w := range words {
			if area.ContainsCenter(w.Box) || w.ContainsCenter(area) {
				words[i].Link = &uri
			}
		}
	}
}
