package office

import (
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/text/markdown"
)

const (
	// maxTableCells is the maximum number of cells in one table, including empty cells.
	maxTableCells = 2_000_000
	// maxBufferedItems is the maximum number of blocks and runs that have been read but not converted to Markdown.
	maxBufferedItems = 600_000
	// maxBufferedBlocks is the block count at which a list or a code block is flushed before it ends.
	maxBufferedBlocks = 20_000
	maxListDepth      = 12
)

type blockKind uint8

const (
	paragraphBlock blockKind = iota
	headingBlock
	quoteBlock
	listItemBlock
	codeLineBlock
	customBlock
)

// block is a paragraph, or other content with its own write function.
type block struct {
	kind         blockKind
	level        int    // the heading level, or the indentation of a list item
	label        string // the number of a list item; empty for a bullet
	runs         runList
	anchors      []string
	writeContent func() // set if kind is customBlock
}

// blockList collects blocks. Office files have no list or code elements, so it groups consecutive paragraphs into lists
// and code blocks.
type blockList struct {
	*converter
	blocks []block
	// pendingAnchors are the bookmark names that addBlock assigns to the next block.
	pendingAnchors []string
	// If isTopLevel is set, addBlock writes each group of blocks when it is complete. Otherwise the caller passes
	// blocks to writeBlocks.
	isTopLevel bool
}

func (c *converter) newBlockList() *blockList { return &blockList{converter: c} }

// reserveBuffer adds count blocks or runs to c.bufferedCount, checks it against maxBufferedItems, and reports whether
// the conversion continues.
func (c *converter) reserveBuffer(count int) bool {
	c.bufferedCount += count
	if c.bufferedCount > maxBufferedItems {
		const message = "one of its paragraphs or cells has more than %d formatted pieces of text"
		c.setError(errcode.Errorf(errcode.TooLarge, message, maxBufferedItems))
	}
	return c.err == nil
}

func (l *blockList) addBlock(b block) {
	if b.kind != codeLineBlock && b.kind != customBlock && b.runs.isBlank() && b.label == "" || !l.reserveBuffer(1) {
		return
	}
	b.anchors = l.pendingAnchors
	l.pendingAnchors = nil
	l.blocks = append(l.blocks, b)
	if l.isTopLevel && (b.kind != listItemBlock && b.kind != codeLineBlock || len(l.blocks) >= maxBufferedBlocks) {
		l.flush()
	}
}

func (l *blockList) addParagraph(runs runList) { l.addBlock(block{runs: runs}) }

// addPlaceholder adds text in brackets, in place of content that was not read.
func (l *blockList) addPlaceholder(text string) {
	if l.reserveOutput(len(text)) {
		l.addParagraph(newTextRuns("["+text+"]", markdown.Plaintext))
	}
}

func (l *blockList) addCustomBlock(write func()) {
	l.addBlock(block{kind: customBlock, writeContent: write})
}

// endGroup makes the next list item or code line start a new list or code block.
func (l *blockList) endGroup() {
	if last := len(l.blocks) - 1; last >= 0 && (l.blocks[last].kind == listItemBlock || l.blocks[last].kind == codeLineBlock) {
		anchors := l.pendingAnchors
		l.pendingAnchors = nil
		l.addCustomBlock(func() {})
		l.pendingAnchors = anchors
	}
}

func (l *blockList) endsWithCode() bool {
	return len(l.blocks) > 0 && l.blocks[len(l.blocks)-1].kind == codeLineBlock
}

// flush writes and clears l.blocks. l must be the top-level list.
func (l *blockList) flush() {
	if l.err == nil {
		l.writeBlocks(l.blocks)
	}
	l.blocks = nil
	l.bufferedCount = 0
}

func (c *converter) writeBlocks(blocks []block) {
	w := &c.writer
	for len(blocks) > 0 {
		b, end := blocks[0], 1
		for end < len(blocks) && blocks[end].kind == b.kind && (b.kind == listItemBlock || b.kind == codeLineBlock) {
			end++
		}
		if b.kind != listItemBlock {
			w.AddAnchor(b.anchors...)
		}
		switch b.kind {
		case paragraphBlock:
			w.WriteParagraph(func() { c.writeRuns(b.runs) })
		case headingBlock:
			w.WriteHeading(b.level, func() { c.writeRuns(b.runs.removeEmphasis()) })
		case quoteBlock:
			w.WriteQuote(func() { c.writeRuns(b.runs) })
		case listItemBlock:
			w.WriteParagraph(func() { c.writeListItems(blocks[:end], 1) })
		case codeLineBlock:
			c.writeCode(blocks[:end])
		case customBlock:
			b.writeContent()
		}
		blocks = blocks[end:]
	}
}

// writeListItems writes items as a list at depth, and nests each item under the last earlier one that has a lower
// level.
func (c *converter) writeListItems(items []block, depth int) {
	w := &c.writer
	for len(items) > 0 && c.reserveOutput(depth) {
		item, end := items[0], 1
		for depth < maxListDepth && end < len(items) && items[end].level > item.level {
			end++
		}
		w.AddAnchor(item.anchors...)
		w.WriteListItem(item.label, func() {
			if w.IsSingleLine() && item.label != "" { // in a table cell, WriteListItem writes no label
				w.WriteText(item.label+" ", markdown.Plaintext)
			}
			c.writeRuns(item.runs)
			c.writeListItems(items[1:end], depth+1)
		})
		items = items[end:]
	}
}

func (c *converter) writeCode(lines []block) {
	var code strings.Builder
	for i, line := range lines {
		if i > 0 {
			c.writer.AddAnchor(line.anchors...)
		}
		code.WriteString(line.runs.String() + "\n")
	}
	if strings.TrimSpace(code.String()) != "" {
		c.writer.WriteCodeBlock(strings.TrimLeft(code.String(), "\n"), "")
	}
}

// toCell returns the blocks of l as a table cell. It stores their text or their Markdown, which uses less memory.
func (l *blockList) toCell() markdown.Cell {
	var anchors []string
	isUnformatted := true
	for i, b := range l.blocks {
		anchors = append(anchors, b.anchors...)
		l.blocks[i].anchors = nil
		l.bufferedCount -= 1 + len(b.runs)
		isUnformatted = isUnformatted && b.kind == paragraphBlock && b.runs.isUnformatted()
	}
	if isUnformatted && anchors == nil {
		lines := make([]string, len(l.blocks))
		for i, b := range l.blocks {
			lines[i] = b.runs.String()
		}
		return markdown.Cell{Text: strings.Join(lines, "\n")}
	}
	w := &l.writer
	markup := w.CaptureCell(func() { l.writeBlocks(l.blocks) })
	if anchors == nil { // this closure is half the size of the next one
		return markdown.Cell{WriteBody: func() { w.WriteMarkup(markup) }}
	}
	return markdown.Cell{WriteBody: func() {
		w.AddAnchor(anchors...)
		w.WriteMarkup(markup)
	}}
}

// checkTableSize reports whether a table of rowCount by columnCount cells is within maxTableCells, and sets c.err if not.
func (c *converter) checkTableSize(rowCount, columnCount int) bool {
	if rowCount*columnCount > maxTableCells {
		c.setError(errcode.Errorf(errcode.TooLarge, "it has a table of more than %d cells", maxTableCells))
	}
	return c.err == nil
}

func (l *blockList) addTable(rows [][]markdown.Cell) {
	columnCount := 0
	for _, row := range rows {
		columnCount = max(columnCount, len(row))
	}
	const bytesPerCell = len("| ")
	if columnCount > 0 && l.checkTableSize(len(rows), columnCount) && l.reserveOutput(bytesPerCell*len(rows)*columnCount) {
		l.addCustomBlock(func() { l.writer.WriteTable(rows) })
	}
}

// addComment adds text, a reviewer's comment, as a list item. subject and author may be empty.
func (l *blockList) addComment(subject, author, text string) {
	label := "Comment" + wrapIfNotEmpty(" on ", subject, "") + wrapIfNotEmpty(" by ", author, "")
	text = label + ": " + strings.Join(strings.Fields(text), " ")
	l.addBlock(block{kind: listItemBlock, runs: l.appendRun(nil, text, runFormat{})})
}
