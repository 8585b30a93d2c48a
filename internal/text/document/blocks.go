package document

import (
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// textBlock is a paragraph, list item, heading, definition term, table row or code block.
type textBlock struct {
	start, end int // in bytes, without the last newline
	kind       Kind
	level      int  // of a heading
	sectionEnd int  // offset at which the section of a term or a nested heading ends, or 0 if it is not known
	isItem     bool // the block is the first paragraph of a list item
	inItem     bool // the block is a later block of a list item
	itemStart  int  // if inItem is set, the start of the enclosing item
}

// Kind is the type of a block or a passage.
type Kind uint8

// The kinds. Headings and terms are never passages.
const (
	Prose Kind = iota
	headingKind
	termKind
	Code
	TableHeader // includes the delimiter row
	TableRow
)

// MaxBlocks bounds the memory for a page's structure. All text after that many blocks counts as one paragraph.
const MaxBlocks = markdown.MaxBlocks

var kindsByBlockKind = [...]Kind{
	page.Paragraph: Prose, page.ListItem: Prose, page.Term: Prose, page.Heading: headingKind, page.Post: headingKind,
	page.Code: Code, page.TableHeader: TableHeader, page.TableRow: TableRow,
}

// convertBlocks returns pageBlocks as blocks of p, with the terms of definitions marked. A term is one that the page
// marks as such, or a line at the start of a paragraph for which isTerm is true.
func convertBlocks(p *page.Page, pageBlocks []page.Block) []textBlock {
	storedEnds := map[int]int{} // pages that were stored without blocks list their definitions separately
	for _, definition := range p.Definitions {
		storedEnds[definition.Start] = definition.End
	}
	blocks := make([]textBlock, 0, len(pageBlocks))
	for _, source := range pageBlocks {
		b := textBlock{
			start: int(source.Start),
			end:   int(source.End),
			kind:  kindsByBlockKind[source.Kind],
			level: int(source.Level),
		}
		b.sectionEnd = max(int(source.SectionEnd), storedEnds[b.start])
		b.isItem = source.Kind == page.ListItem
		if source.Parent >= 0 && pageBlocks[source.Parent].Kind == page.ListItem {
			b.inItem = true
			b.itemStart = int(pageBlocks[source.Parent].Start)
		}
		for b.kind == Prose && b.start < b.end && len(blocks) < MaxBlocks {
			line, _, _ := strings.Cut(p.Content[b.start:b.end], "\n")
			if !isTerm(strings.TrimSpace(line)) {
				break
			}
			blocks = append(blocks, textBlock{start: b.start, end: b.start + len(line), kind: termKind, sectionEnd: b.sectionEnd})
			b.start += len(line) + 1
			b.sectionEnd = 0
		}
		if b.kind == Prose && b.sectionEnd > b.end && b.end-b.start <= maxTermBytes {
			b.kind = termKind
		}
		if b.start < b.end {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
