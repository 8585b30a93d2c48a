package office

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/convert/xmltree"
)

// A presentation stores no positions of words. This file estimates them, without the metrics of the actual fonts.

const (
	// maxLayoutWords is the maximum number of words on one slide whose positions are estimated.
	maxLayoutWords = 2000
	// defaultSideInset and defaultTopInset are the default margins of a text frame, in English Metric Units.
	defaultSideInset, defaultTopInset = 91_440, 45_720
)

// fontMetrics describes a typeface. widthScale multiplies the result of estimateWidthEm.
type fontMetrics struct{ widthScale, ascentEm, lineHeightEm float64 }

// textSpan is a range of bytes in the text of the element run.
type textSpan struct {
	run        *xmltree.Node
	start, end int
}

// positionedWord is a word with its trailing spaces. Lengths are in English Metric Units.
type positionedWord struct {
	textSpan
	left, right, baseline, fontSize float64
}

func (w positionedWord) centerX() float64 { return (w.left + w.right) / 2 }

// textFrame is a text body with the area inside its margins.
type textFrame struct {
	rectangle
	body      *xmltree.Node
	anchor    string // the vertical alignment: "t", "ctr" or "b"
	isWrapped bool
}

// textLayout positions the words of one slide.
type textLayout struct {
	*slide
	fontMetrics
	wordCount int
}

// estimateWidthEm returns the width of text in a typical sans-serif font, as a multiple of the font size.
func estimateWidthEm(text string) (width float64) {
	for _, r := range text {
		switch {
		case isFullWidth(r):
			width++
		case strings.ContainsRune(" iljtfrI.,:;'!()-", r):
			width += 0.28
		case strings.ContainsRune("mwMW%@", r):
			width += 0.82
		case unicode.IsUpper(r):
			width += 0.62
		default:
			width += 0.52
		}
	}
	return width
}

func isFullWidth(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// measureWordBytes returns the length of the first word of text with its trailing spaces. A full-width character ends
// a word.
func measureWordBytes(text string) int {
	var previous rune
	for i, r := range text {
		if r != ' ' && (previous == ' ' || isFullWidth(previous)) {
			return i
		}
		previous = r
	}
	return len(text)
}

// subtractInsets returns r without the margins in the attributes of properties that have names: left, top, right and
// bottom.
func (r rectangle) subtractInsets(properties propertyChain, names [4]string) rectangle {
	r.left += float64(properties.getInt(names[0], defaultSideInset))
	r.top += float64(properties.getInt(names[1], defaultTopInset))
	r.right -= float64(properties.getInt(names[2], defaultSideInset))
	r.bottom -= float64(properties.getInt(names[3], defaultTopInset))
	return r
}

// layOutShape returns the words of shape, a text shape or a table in bounds. It returns nil for rotated text.
func (l *textLayout) layOutShape(shape *xmltree.Node, bounds rectangle) []positionedWord {
	if table := shape.Child("graphic", "graphicData", "tbl"); table != nil {
		return l.layOutTable(table, bounds)
	}
	properties := propertyChain{}.appendIfPresent(shape.Child("txBody", "bodyPr"))
	for _, placeholder := range l.findInheritedShapes(shape) {
		properties = properties.appendIfPresent(placeholder.Child("txBody", "bodyPr"))
	}
	if shape.Child("spPr", "xfrm").Int("rot", 0) != 0 || cmp.Or(properties.getAttribute("vert"), "horz") != "horz" {
		return nil
	}
	frame := textFrame{
		rectangle: bounds.subtractInsets(properties, [4]string{"lIns", "tIns", "rIns", "bIns"}),
		body:      shape.Child("txBody"),
		anchor:    properties.getAttribute("anchor"),
		isWrapped: properties.getAttribute("wrap") != "none",
	}
	words, height := l.layOutFrame(frame)
	frame.alignVertically(words, height)
	return words
}

// layOutTable returns the words of table, whose top left corner is that of bounds. A row is as high as its text if that
// exceeds its specified height.
func (l *textLayout) layOutTable(table *xmltree.Node, bounds rectangle) (words []positionedWord) {
	edges := []float64{bounds.left}
	for column := range table.Child("tblGrid").All("gridCol") {
		edges = append(edges, edges[len(edges)-1]+float64(column.Int("w", 0)))
	}
	type cellLayout struct {
		frame  textFrame
		words  []positionedWord
		height float64
	}
	top := bounds.top
	for row := range table.All("tr") {
		bottom := top + float64(row.Int("h", 0))
		var cells []cellLayout
		var overflow float64
		for i, element := range slices.Collect(row.All("tc")) {
			left, right := getElementOrZero(edges, i), getElementOrZero(edges, i+element.Int("gridSpan", 1))
			properties := propertyChain{element.Child("tcPr")}
			area := rectangle{left, top, right, bottom}.subtractInsets(properties, [4]string{"marL", "marT", "marR", "marB"})
			cell := cellLayout{frame: textFrame{area, element.Child("txBody"), properties.getAttribute("anchor"), true}}
			cell.words, cell.height = l.layOutFrame(cell.frame)
			if element.Int("rowSpan", 1) == 1 {
				overflow = max(overflow, cell.height-area.height())
			}
			cells = append(cells, cell)
		}
		for _, cell := range cells {
			cell.frame.bottom += overflow
			cell.frame.alignVertically(cell.words, cell.height)
			words = append(words, cell.words...)
		}
		top = bottom + overflow
	}
	return words
}

// alignVertically moves words, which have height and start at the top of f, to the position that f.anchor specifies.
func (f textFrame) alignVertically(words []positionedWord, height float64) {
	offset := (f.height() - height) * getAlignmentFraction(f.anchor)
	for i := range words {
		words[i].baseline += offset
	}
}

// getAlignmentFraction returns the fraction of the unused space that precedes text with alignment.
func getAlignmentFraction(alignment string) float64 {
	switch alignment {
	case "ctr":
		return 0.5
	case "r", "b":
		return 1
	}
	return 0
}

// layOutFrame returns the words of frame, starting at its top, and their total height.
func (l *textLayout) layOutFrame(frame textFrame) (words []positionedWord, height float64) {
	reduction := float64(frame.body.Child("bodyPr", "normAutofit").Int("lnSpcReduction", 0)) / percentUnits
	for paragraph := range frame.body.All("p") {
		masterProperties := l.findTextStyle(frame.body.Parent).Child(getLevelElementName(paragraph))
		properties := l.listParagraphProperties(paragraph).appendIfPresent(masterProperties)
		left := frame.left + float64(properties.getInt("marL", 0))
		lines, fontSize := l.breakLines(paragraph, frame.right-left, frame.isWrapped)
		singleHeight := l.lineHeightEm * fontSize
		lineHeight := cmp.Or(parseSpacing(properties.findChild("lnSpc"), singleHeight), singleHeight) - reduction*singleHeight
		if height > 0 {
			height += parseSpacing(properties.findChild("spcBef"), singleHeight)
		}
		for _, line := range lines {
			unusedWidth := frame.right - left - getElementOrZero(line, len(line)-1).right
			offset := left + unusedWidth*getAlignmentFraction(properties.getAttribute("algn"))
			for _, w := range line {
				w.left, w.right = w.left+offset, w.right+offset
				w.baseline = frame.top + height + lineHeight*l.ascentEm/l.lineHeightEm
				words = append(words, w)
			}
			height += lineHeight
		}
		height += parseSpacing(properties.findChild("spcAft"), singleHeight)
	}
	return words, height
}

// parseSpacing returns the length that spacing, an element such as lnSpc, specifies for lines of lineHeight. It returns
// 0 if spacing is nil.
func parseSpacing(spacing *xmltree.Node, lineHeight float64) float64 {
	points := float64(spacing.Child("spcPts").Int("val", 0)) / 100
	return points*emusPerPoint + lineHeight*float64(spacing.Child("spcPct").Int("val", 0))/percentUnits
}

// breakLines splits paragraph into lines, of at most maxWidth if isWrapped is set. The words of each line start at 0.
// It also returns the largest font size.
func (l *textLayout) breakLines(
	paragraph *xmltree.Node, maxWidth float64, isWrapped bool,
) (lines [][]positionedWord, maxFontSize float64) {
	defaults := slices.Concat(listShapeDefaults(paragraph), l.listInheritedDefaults(paragraph))
	var line []positionedWord
	var x float64
	endLine := func() {
		lines = append(lines, line)
		line, x = nil, 0
	}
	for _, run := range listParagraphContent(paragraph) {
		if run.Name == "br" {
			endLine()
		}
		text := run.Child("t").Text()
		fontSize := emusPerPoint * findFontPoints(run, propertyChain{run.Child("rPr")}.appendIfPresent(defaults...))
		for start := 0; start < len(text) && l.wordCount < maxLayoutWords; l.wordCount++ {
			end := start + measureWordBytes(text[start:])
			width := l.widthScale * fontSize * estimateWidthEm(strings.TrimRight(text[start:end], " "))
			if isWrapped && line != nil && x+width > maxWidth {
				endLine()
			}
			span := textSpan{run, start, end}
			line = append(line, positionedWord{textSpan: span, left: x, right: x + width, fontSize: fontSize})
			x += l.widthScale * fontSize * estimateWidthEm(text[start:end])
			maxFontSize = max(maxFontSize, fontSize)
			start = end
		}
	}
	endLine()
	emptySize := findFontPoints(paragraph, propertyChain{paragraph.Child("endParaRPr")}.appendIfPresent(defaults...))
	return lines, cmp.Or(maxFontSize, emusPerPoint*emptySize)
}
