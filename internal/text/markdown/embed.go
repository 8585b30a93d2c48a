package markdown

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// WriteMarkdown writes source, external Markdown such as a comment or a README, so that it cannot change the
// surrounding structure. It nests headings as WriteHeading does, closes an unterminated code block or HTML block, and
// omits comments. mapTarget maps the target of each link and image; nil means RemoveDataURL.
func (w *Writer) WriteMarkdown(source string, mapTarget func(target string) string) {
	if mapTarget == nil {
		mapTarget = RemoveDataURL
	}
	w.omitTagCharacters(source)
	source = RewriteOptions{
		MapTarget:    mapTarget,
		DropComments: true,
		OnComment:    w.OmitHiddenText,
	}.Apply(
		textutil.Sanitize(source),
	)
	source = isolateBlocks(trimBlankLines(source), w.headingOffset)
	w.writeParsed(&page.Page{Content: source, Blocks: Parse(source)})
}

// WritePage appends the Content, Blocks and Anchors of p, which a Writer wrote. Its headings are nested as
// WriteHeading's are, and its posts become headings. Of its caveats, only the one for hidden text is kept.
func (w *Writer) WritePage(p *page.Page) {
	w.hasHiddenSentence = w.hasHiddenSentence || hasHiddenTextCaveat(p.Caveats)
	if w.headingOffset > 0 || p.Blocks == nil {
		w.writeParsed(nestHeadings(p, w.headingOffset))
	} else {
		w.writeParsed(p)
	}
}

// nestHeadings returns a copy of p, with Blocks, in which each heading is deeper by levels.
func nestHeadings(p *page.Page, levels int) *page.Page {
	blocks := slices.Clone(LoadBlocks(p))
	editor := sourceEditor{source: p.Content}
	for i := range blocks {
		block := &blocks[i]
		marker := strings.IndexByte(p.Content[block.Start:block.End], '#')
		if (block.Kind == page.Heading || block.Kind == page.Post) && marker >= 0 {
			addedLevels := min(levels, maxHeadingLevel-int(block.Level))
			editor.insertText(int(block.Start)+marker, strings.Repeat("#", addedLevels))
			block.Level += uint8(addedLevels)
		}
	}
	nestedPage := &page.Page{Content: editor.applyEdits(), Blocks: blocks, Anchors: slices.Clone(p.Anchors)}
	offsets := mapLineStarts(p.Content, nestedPage.Content)
	for i := range blocks {
		offsets.mapBlock(&blocks[i])
	}
	for i := range nestedPage.Anchors {
		nestedPage.Anchors[i].Offset = offsets.mapStart(nestedPage.Anchors[i].Offset)
	}
	return nestedPage
}

// writeParsed copies the lines of p into the open containers, and records its blocks and anchors at their new offsets.
func (w *Writer) writeParsed(p *page.Page) {
	if len(p.Blocks) == 0 {
		return
	}
	if w.isSingleLine {
		for line := range strings.Lines(p.Content) {
			w.WriteMarkup(strings.TrimSpace(line))
			w.Separate(Space)
		}
		return
	}
	w.SeparateBlock()
	w.endBlock()
	w.flushSeparator()
	placeholder := *w.currentBlock()
	offsets := lineOffsets{}
	sourceOffset := 0
	for line := range strings.SplitSeq(p.Content, "\n") {
		if sourceOffset == 0 {
			w.output = append(w.output, line...)
		} else {
			w.writeRawLine(line)
		}
		offsets.addLine(sourceOffset, w.lineStart, len(w.output))
		sourceOffset += len(line) + 1
	}
	for _, anchor := range p.Anchors {
		w.anchors = append(w.anchors, page.Anchor{ID: anchor.ID, Offset: offsets.mapStart(anchor.Offset)})
	}
	w.assignedAnchorCount = len(w.anchors)
	if len(w.blocks) <= MaxBlocks {
		w.blocks = w.blocks[:len(w.blocks)-1]
		w.appendParsedBlocks(p.Blocks, offsets, placeholder)
	}
	w.endBlock()
	w.Separate(ParagraphBreak)
}

// appendParsedBlocks records blocks in place of placeholder, the block that startBlock recorded for their first line.
func (w *Writer) appendParsedBlocks(blocks []page.Block, offsets lineOffsets, placeholder page.Block) {
	firstIndex := int32(len(w.blocks))
	for i, block := range blocks {
		offsets.mapBlock(&block)
		switch {
		case block.Parent != noBlock:
			block.Parent += firstIndex
		case i > 0 && placeholder.Kind == page.ListItem:
			block.Parent = firstIndex
		default:
			block.Parent = placeholder.Parent
		}
		switch {
		case block.Kind == page.Heading, block.Kind == page.Post:
			block.Kind = page.Heading
			block.Level = uint8(min(max(int(block.Level), w.headingOffset+1), maxHeadingLevel))
		case block.Kind == page.Paragraph && i == 0:
			block.Kind = placeholder.Kind
		}
		w.appendBlock(block)
	}
}

// lineOffsets maps the lines of a source to their positions in a copy whose lines have other lengths.
type lineOffsets []lineOffset

type lineOffset struct{ sourceStart, start, end int32 }

func (o *lineOffsets) addLine(sourceStart, start, end int) {
	*o = append(*o, lineOffset{sourceStart: int32(sourceStart), start: int32(start), end: int32(end)})
}

// mapLineStarts pairs the lines of source and edited, which have the same number of lines.
func mapLineStarts(source, edited string) (offsets lineOffsets) {
	for sourceStart, start := 0, 0; sourceStart <= len(source); {
		end := findLineEnd(edited, start)
		offsets.addLine(sourceStart, start, end)
		sourceStart = findLineEnd(source, sourceStart) + 1
		start = end + 1
	}
	return offsets
}

func (o lineOffsets) findLine(sourceOffset int32) lineOffset {
	i, found := slices.BinarySearchFunc(o, sourceOffset, func(line lineOffset, offset int32) int {
		return cmp.Compare(line.sourceStart, offset)
	})
	if !found {
		i = max(i-1, 0)
	}
	return o[i]
}

func (o lineOffsets) mapStart(sourceOffset int) int {
	return int(o.findLine(int32(sourceOffset)).start)
}

func (o lineOffsets) mapBlock(block *page.Block) {
	block.Start = o.findLine(block.Start).start
	block.End = o.findLine(block.End).end
	if block.SectionEnd > 0 {
		block.SectionEnd = o.findLine(block.SectionEnd).end
	}
}

func trimBlankLines(source string) string {
	source = strings.TrimRight(source, " \t\n")
	return source[findLineStart(source, len(source)-len(strings.TrimLeft(source, " \t\n"))):]
}

// sourceEditor applies replacements to source. They must be added in order and must not overlap.
type sourceEditor struct {
	source    string
	output    strings.Builder
	copiedEnd int // source[:copiedEnd] has been written to output
}

func (e *sourceEditor) replaceRange(start, end int, replacement string) {
	if start < e.copiedEnd {
		return
	}
	e.output.WriteString(e.source[e.copiedEnd:start])
	e.output.WriteString(replacement)
	e.copiedEnd = end
}

func (e *sourceEditor) insertText(offset int, text string) { e.replaceRange(offset, offset, text) }

func (e *sourceEditor) applyEdits() string {
	if e.copiedEnd == 0 && e.output.Len() == 0 {
		return e.source
	}
	return e.output.String() + e.source[e.copiedEnd:]
}

// isolateBlocks returns source with each heading deeper by headingOffset, and with no block that continues past its end.
func isolateBlocks(source string, headingOffset int) string {
	if isOneLineParagraph(source) {
		return source
	}
	root, state := parseBlockTree([]byte(source), commonMark)
	editor := sourceEditor{source: source}
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		isLast := node == root.LastChild()
		switch node := node.(type) {
		case *ast.Heading:
			editor.nestHeading(node, headingOffset)
		case *ast.HTMLBlock:
			editor.escapeLines(node.Lines().At(0).Start, findLineEnd(source, findLastLine(node)), headingOffset)
			if isLast && !node.HasClosure() {
				editor.insertText(len(source), findHTMLCloser(node, source))
			}
		case *ast.FencedCodeBlock:
			if isLast && !state.hasClosingFence[node] {
				opening := source[findLineStart(source, node.Pos()):findLineEnd(source, node.Pos())]
				editor.insertText(len(source), "\n"+ParseOpeningFence(opening).Delimiter)
			}
		case *overflowNode:
			start := findLineStart(source, node.Pos())
			fence := textutil.BuildCodeFence(source[start:])
			editor.replaceRange(start, len(source), "\n"+fence+"\n"+source[start:]+"\n"+fence)
			return ast.WalkStop, nil
		}
		return ast.WalkContinue, nil
	})
	return editor.applyEdits()
}

// nestHeading rewrites heading as an ATX heading that is deeper by levels.
func (e *sourceEditor) nestHeading(heading *ast.Heading, levels int) {
	level := min(heading.Level+levels, maxHeadingLevel)
	if !isSetext(heading) {
		lineStart := findLineStart(e.source, heading.Pos())
		e.insertText(lineStart+strings.IndexByte(e.source[lineStart:], '#'), strings.Repeat("#", level-heading.Level))
		return
	}
	lines := heading.Lines()
	words := []string{strings.Repeat("#", level)}
	for i := range lines.Len() {
		words = append(words, strings.TrimSpace(e.source[lines.At(i).Start:lines.At(i).Stop]))
	}
	underline := findLineEnd(e.source, lines.At(lines.Len()-1).Start) + 1
	e.replaceRange(lines.At(0).Start, findLineEnd(e.source, underline), strings.Join(words, " "))
}

// escapeLines escapes the lines of the HTML block from offset start to end, which CommonMark does not parse but a
// language model reads as Markdown. It escapes headings of maxLevel or less, setext underlines and unclosed fences.
func (e *sourceEditor) escapeLines(start, end, maxLevel int) {
	hasUnclosedFence := false
	for start < end {
		line := e.source[start:findLineEnd(e.source, start)]
		next := start + len(line) + 1
		text := trimContainerMarkers(line)
		fence := ParseOpeningFence(line)
		if fence.Delimiter != "" && !hasUnclosedFence {
			if fenceEnd := findClosingFence(e.source[:end], next, fence); fenceEnd >= 0 {
				start = fenceEnd + 1
				continue
			}
			hasUnclosedFence = true
		}
		level := len(text) - len(strings.TrimLeft(text, "#"))
		isUnderline := maxLevel > 0 && text != "" && strings.Trim(text, "-= \t") == ""
		if fence.Delimiter != "" || isUnderline || level > 0 && level <= maxLevel && needsBlockEscape('#', text[1:]) {
			e.insertText(start+len(line)-len(text), `\`)
		}
		start = next
	}
}

// findClosingFence returns the end of the first line from offset start that closes fence, or -1.
func findClosingFence(source string, start int, fence Fence) int {
	for start < len(source) {
		end := findLineEnd(source, start)
		if fence.IsClosedBy(source[start:end]) {
			return end
		}
		start = end + 1
	}
	return -1
}

// findHTMLCloser returns the line that ends block, which has no closing line in source. It returns "" if a blank line
// ends block, or if its first line does.
func findHTMLCloser(block *ast.HTMLBlock, source string) string {
	var closer string
	firstLine := strings.ToLower(source[block.Lines().At(0).Start:block.Lines().At(0).Stop])
	switch block.HTMLBlockType {
	case ast.HTMLBlockType1:
		name := strings.TrimLeft(firstLine, " \t<")
		closer = "</" + cutAtAny(name, " \t\n/>") + ">"
	case ast.HTMLBlockType2:
		closer = "-->"
	case ast.HTMLBlockType3:
		closer = "?>"
	case ast.HTMLBlockType4:
		closer = "</>" // a line with only ">" would look like a quote
		if strings.Contains(firstLine, ">") {
			return ""
		}
	case ast.HTMLBlockType5:
		closer = "]]>"
	}
	if strings.Contains(firstLine, closer) {
		return ""
	}
	return "\n" + closer
}
