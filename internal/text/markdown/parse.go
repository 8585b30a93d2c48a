package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"webagentd/fetch/page"
)

// Parse returns the blocks of source, which is external Markdown or a page stored without blocks. Each block covers
// whole lines, and the blocks are in order and do not overlap.
func Parse(source string) []page.Block {
	if isOneLineParagraph(source) {
		return []page.Block{{End: int32(len(source)), Parent: noBlock}}
	}
	root, state := parseBlockTree([]byte(source), documentationDialect)
	collector := blockCollector{source: source, state: state, openItem: noBlock}
	collector.collectChildren(root, noBlock)
	return collector.blocks
}

// isOneLineParagraph reports whether source is one line that starts with a letter. It is a fast path for the
// descriptions in API specifications.
func isOneLineParagraph(source string) bool {
	return source != "" && isLetter(source[0]) && !strings.Contains(source, "\n")
}

// blockCollector flattens a syntax tree into blocks.
type blockCollector struct {
	source       string
	state        *parseState
	blocks       []page.Block
	openItem     int32 // the index that the first block of the current list item has or will have
	isOverflowed bool
}

func (c *blockCollector) collectChildren(container ast.Node, parent int32) {
	firstIndex := int32(len(c.blocks))
	isItem := container.Kind() == ast.KindListItem
	if isItem {
		c.openItem = firstIndex
	}
	for node := container.FirstChild(); node != nil && !c.isOverflowed; node = node.NextSibling() {
		c.collectNode(node, parent)
		if isItem && int32(len(c.blocks)) > firstIndex {
			parent = firstIndex
		}
	}
	if isItem && int32(len(c.blocks)) == firstIndex { // an empty item
		c.addLines(page.ListItem, container.Pos(), container.Pos(), parent)
	}
	if blocks := c.blocks[firstIndex:]; len(blocks) > 0 && container.Kind() != ast.KindDocument {
		limitSections(blocks, int(blocks[len(blocks)-1].End))
	}
}

func (c *blockCollector) collectNode(node ast.Node, parent int32) {
	switch node := node.(type) {
	case *ast.List, *ast.ListItem, *ast.Blockquote:
		c.collectChildren(node, parent)
	case *ast.Paragraph, *ast.TextBlock:
		c.collectParagraph(node, parent)
	case *ast.Heading:
		c.collectHeading(node, parent)
	case *ast.FencedCodeBlock:
		c.addLines(page.Code, node.Pos(), max(node.Pos(), c.state.fenceEndOffsets[node]), parent)
	case *ast.HTMLBlock:
		c.addLines(page.Paragraph, node.Pos(), findLastLine(node), parent)
	case *overflowNode:
		c.addOverflow(node.Pos())
	default:
		c.addLines(page.Paragraph, node.Pos(), node.Pos(), parent)
	}
}

// findLastLine returns an offset in the last line of node.
func findLastLine(node *ast.HTMLBlock) int {
	if node.HasClosure() {
		return node.ClosureLine.Start
	}
	return node.Lines().At(node.Lines().Len() - 1).Start
}

func (c *blockCollector) collectHeading(node *ast.Heading, parent int32) {
	lines := node.Lines()
	kind := page.Heading
	lastLine := node.Pos()
	if lines.Len() == 0 {
		kind = page.Paragraph
	} else if isSetext(node) {
		lastLine = findLineEnd(c.source, lines.At(lines.Len()-1).Start) + 1
		// Front matter parses as a thematic break and a setext heading.
		previous := node.PreviousSibling()
		followsRule := previous != nil && previous.Kind() == ast.KindThematicBreak && !node.HasBlankPreviousLines()
		if lines.Len() > 1 || followsRule {
			c.collectParagraph(node, parent)
			c.addLines(page.Paragraph, lastLine, lastLine, parent)
			return
		}
	}
	if c.addLines(kind, node.Pos(), lastLine, parent) && kind == page.Heading {
		c.blocks[len(c.blocks)-1].Level = uint8(node.Level)
	}
}

// isSetext reports whether heading is underlined. An ATX heading starts before its text.
func isSetext(heading *ast.Heading) bool {
	return heading.Lines().Len() > 0 && heading.Lines().At(0).Start <= heading.Pos()
}

// collectParagraph splits the lines of node into paragraphs, table rows, and list items that are indented too far for
// CommonMark.
func (c *blockCollector) collectParagraph(node ast.Node, parent int32) {
	lines := node.Lines()
	readLine := func(i int) string {
		if i >= lines.Len() {
			return ""
		}
		return strings.TrimSpace(c.source[lines.At(i).Start:lines.At(i).Stop])
	}
	tableHeader := int32(noBlock)
	inParagraph := false
	for i := 0; i < lines.Len() && !c.isOverflowed; i++ {
		line := readLine(i)
		start := lines.At(i).Start
		hasPipe := strings.Contains(line, "|")
		switch {
		case hasPipe && tableHeader == noBlock && isDelimiterRow(readLine(i+1)):
			tableHeader = int32(len(c.blocks))
			i++
			c.addLines(page.TableHeader, start, lines.At(i).Start, parent)
			inParagraph = false
		case hasPipe && tableHeader != noBlock:
			c.addLines(page.TableRow, start, start, tableHeader)
			inParagraph = false
		case MeasureListMarker(line) > 0:
			inParagraph = c.addLines(page.ListItem, start, start, parent)
		case inParagraph:
			c.blocks[len(c.blocks)-1].End = int32(findLineEnd(c.source, start))
		default:
			inParagraph = c.addLines(page.Paragraph, start, start, parent)
		}
	}
}

func isDelimiterRow(line string) bool {
	return strings.Trim(line, "|-: \t") == "" && strings.Contains(line, "-") && strings.Contains(line, "|")
}

// addLines adds a block of kind, from the line that contains firstOffset to the line that contains lastOffset. It
// reports whether it added that block.
func (c *blockCollector) addLines(kind page.BlockKind, firstOffset, lastOffset int, parent int32) bool {
	if len(c.blocks) >= MaxBlocks {
		c.addOverflow(firstOffset)
		return false
	}
	start := findLineStart(c.source, firstOffset)
	if len(c.blocks) > 0 && start <= int(c.blocks[len(c.blocks)-1].End) {
		return false
	}
	if kind == page.Paragraph && c.openItem == int32(len(c.blocks)) {
		kind = page.ListItem
	}
	end := findLineEnd(c.source, lastOffset)
	c.blocks = append(c.blocks, page.Block{Kind: kind, Start: int32(start), End: int32(end), Parent: parent})
	return true
}

// addOverflow adds the rest of the source, from the line that contains offset, as one paragraph.
func (c *blockCollector) addOverflow(offset int) {
	if !c.isOverflowed {
		start := findLineStart(c.source, offset)
		c.blocks = append(c.blocks, page.Block{Start: int32(start), End: int32(len(c.source)), Parent: noBlock})
	}
	c.isOverflowed = true
}

// findLineStart returns the offset of the line of source that contains offset.
func findLineStart(source string, offset int) int {
	return strings.LastIndexByte(source[:min(offset, len(source))], '\n') + 1
}

// findLineEnd returns the offset of the first newline in source at or after offset, or len(source).
func findLineEnd(source string, offset int) int {
	offset = min(offset, len(source))
	if length := strings.IndexByte(source[offset:], '\n'); length >= 0 {
		return offset + length
	}
	return len(source)
}
