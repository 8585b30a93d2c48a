// Package layout derives reading order, paragraphs, headings, code blocks and tables from the positions of the words
// and rules on a PDF's pages. A constant whose name ends in Em is a multiple of the font size or the line height.
package layout

import (
	"slices"

	"webagentd/internal/base/panics"
)

// LineEndHyphen is the last character of a word that is hyphenated at the end of a line.
const LineEndHyphen = '\x02'

// fontSizePrecision is the step, in points, to which font sizes are rounded when the body size is determined.
const fontSizePrecision = 0.1

// Font contains the properties of a typeface that affect layout.
type Font struct{ IsBold, IsMonospaced bool }

// Word is a sequence of characters without white space.
type Word struct {
	Box
	Text       string
	Link       *string // the target URL; the words of one link share the pointer
	Font       *Font
	FontSize   float32 // the font size in points
	StartsLine bool
	IsRotated  bool // set if the word is perpendicular to the other text on the page
	IsStruck   bool
	// IsCheckbox is set if the word is the state of a form field.
	IsCheckbox bool
	// IsJoinedToPrevious is set if no space separates the word from the previous one, as when only a part of a word is struck.
	IsJoinedToPrevious bool

	index int // the index in Page.Words
}

// Page is the content of one page. Words are in drawing order.
type Page struct {
	Box
	Words []Word
	Rules []Box // horizontal and vertical lines
	Fills []Box // shaded rectangles
	// Drawings are diagonal lines, curves and images, which charts and diagrams have and tables do not.
	Drawings []Box
}

// BlockKind is the type of a Block.
type BlockKind int

// These constants are the values of Block.Kind.
const (
	Paragraph BlockKind = iota
	Heading
	Code
	Table
)

// Block is one structural element of a page.
type Block struct {
	Kind  BlockKind
	Lines []Text
	Rows  [][]Cell // set if Kind is Table
	Level int      // the level of a Heading, from 1

	fontSize float32 // set if Kind is Heading
}

// AnalyzePages returns the blocks of each of pages in reading order. If the analysis of a page panics, its lines are
// returned in drawing order.
func AnalyzePages(pages []Page) [][]Block {
	d := &documentState{bodySize: findBodySize(pages)}
	var lineNumbers []Word
	for i := range pages {
		pages[i].Words, lineNumbers = removeLineNumbers(pages[i].Words, lineNumbers)
		pages[i].Words = joinDropCaps(pages[i].Words, d.bodySize)
	}
	removeHeadersAndFooters(pages, d.bodySize)
	blocks := make([][]Block, len(pages))
	for i, page := range pages {
		var err error
		blocks[i], err = panics.Call(func() ([]Block, error) { return d.analyzePage(page), nil })
		if err != nil {
			blocks[i] = []Block{{Lines: dehyphenateLines(splitDrawnLines(page.Words))}}
		}
	}
	assignHeadingLevels(blocks, d.bodySize)
	return blocks
}

// documentState is the state that is shared between pages.
type documentState struct {
	bodySize float32
	// lastCodeOrigin is the origin of the last block if that is a code block, which may continue on the next page.
	lastCodeOrigin *codeOrigin
}

func (d *documentState) analyzePage(page Page) (blocks []Block) {
	if len(page.Words) == 0 {
		return nil
	}
	rules := collectRules(page)
	tables, otherWords := findTables(page, rules)
	lines := sortColumns(separateColumns(fillBlanks(splitDrawnLines(otherWords), rules.horizontal)))
	isSlide := page.Width() > page.Height() && len(lines) <= maxSlideLines
	if isSlide {
		lines = sortTextBoxes(lines)
	} else {
		lines = moveLateBlocks(lines)
	}
	lines = joinLabelColumns(lines, isSlide)
	for i := range tables {
		tables[i].lineIndex = findInsertionIndex(lines, tables[i].Box)
	}
	slices.SortStableFunc(tables, func(a, b table) int { return a.lineIndex - b.lineIndex })
	segmenter := newSegmenter(d, lines)
	start := 0
	for _, t := range tables {
		blocks = append(blocks, segmenter.splitBlocks(lines[start:t.lineIndex])...)
		blocks = append(blocks, Block{Kind: Table, Rows: t.rows.toSpannedCells()})
		start = t.lineIndex
		d.lastCodeOrigin = nil
	}
	return append(blocks, segmenter.splitBlocks(lines[start:])...)
}

// findInsertionIndex returns the index in lines at which to insert a table with bounds: after the nearest line above
// it.
func findInsertionIndex(lines []line, bounds Box) int {
	above, below := -1, len(lines)
	for i, l := range lines {
		switch {
		case l.OverlapX(bounds) <= 0:
		case l.CenterY() > bounds.CenterY() && (above < 0 || l.Bottom <= lines[above].Bottom):
			above = i
		case l.CenterY() <= bounds.CenterY():
			below = min(below, i)
		}
	}
	if above < 0 {
		return below
	}
	return above + 1
}

// findBodySize returns the font size of most of the text in pages.
func findBodySize(pages []Page) float32 {
	bytesBySize := map[float32]int{}
	for _, page := range pages {
		for _, w := range page.Words {
			bytesBySize[roundToStep(w.FontSize, fontSizePrecision)] += len(w.Text)
		}
	}
	return findMostFrequent(bytesBySize)
}
