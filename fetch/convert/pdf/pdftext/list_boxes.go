package pdftext

import (
	"slices"

	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/text/markdown"
)

// The highlight of a selected option has at least minHighlightWidthFraction of the width of its list box, and at most
// maxHighlightHeightFraction of its height.
const (
	minHighlightWidthFraction  = 0.8
	maxHighlightHeightFraction = 0.7
	maxListBoxesPerPage        = 100
)

// isOptionHighlight reports whether area has the position and size of the highlight of a selected option in listBox.
func isOptionHighlight(area paintedArea, listBox layout.Box) bool {
	return area.color != nil && min(area.color.R, area.color.G, area.color.B) < minWhiteLevel &&
		listBox.Expand(borderWidthPoints).Intersect(area.Box) == area.Box &&
		area.Width() >= minHighlightWidthFraction*listBox.Width() &&
		area.Height() <= maxHighlightHeightFraction*listBox.Height()
}

// findOptionHighlights returns the highlights of the selected options in listBox.
func (g *graphics) findOptionHighlights(listBox layout.Box) (highlights []layout.Box) {
	for _, area := range g.paintedAreas {
		if isOptionHighlight(area, listBox) {
			highlights = append(highlights, area.Box)
		}
	}
	return highlights
}

// containsCenter reports whether one of areas contains the center of box.
func containsCenter(areas []layout.Box, box layout.Box) bool {
	return slices.ContainsFunc(areas, func(area layout.Box) bool { return area.ContainsCenter(box) })
}

// findFlattenedListBoxes returns the bounds of each form XObject that has a highlight and text that is marked as the
// value of a field, up to maxListBoxesPerPage.
func (g *graphics) findFlattenedListBoxes() (listBoxes []layout.Box) {
	hasHighlight := map[layout.Box]bool{}
	for _, area := range g.paintedAreas {
		if isOptionHighlight(area, area.formBounds) {
			hasHighlight[area.formBounds] = true
		}
	}
	for _, object := range g.textObjects {
		if hasHighlight[object.formBounds] && len(listBoxes) < maxListBoxesPerPage && object.IsFieldText() {
			listBoxes = append(listBoxes, object.formBounds)
			delete(hasHighlight, object.formBounds)
		}
	}
	return listBoxes
}

// markFlattenedOptions returns words with a check box before each option of a flattened list box. The check box of a
// highlighted option is checked.
func (g *graphics) markFlattenedOptions(words []layout.Word) []layout.Word {
	for _, listBox := range g.findFlattenedListBoxes() {
		highlights := g.findOptionHighlights(listBox)
		markedWords := make([]layout.Word, 0, len(words))
		var lastOption layout.Box
		for _, w := range words {
			if listBox.ContainsCenter(w.Box) && lastOption.OverlapY(w.Box) < w.Height()/2 {
				lastOption = w.Box
				checkbox := w
				checkbox.Text = markdown.FormatCheckbox(containsCenter(highlights, w.Box))
				checkbox.IsCheckbox = true
				checkbox.Left = w.Left - w.FontSize
				checkbox.Right = w.Left - w.FontSize/2
				markedWords = append(markedWords, checkbox)
				w.StartsLine = false
			}
			markedWords = append(markedWords, w)
		}
		words = markedWords
	}
	return words
}
