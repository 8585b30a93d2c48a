package markdown

import (
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

const (
	// maxNestingDepth bounds the nesting of list items and quotes, because every line repeats their prefixes.
	maxNestingDepth = 12
	// maxContainers also counts the containers that have no prefix.
	maxContainers   = 32
	maxHeadingLevel = 6
	// PostLevel is the heading level of a post.
	PostLevel = 2
)

type containerKind uint8

const (
	listItemContainer containerKind = iota
	quoteContainer                  // a block quote, or any other container that is not the parent of its blocks
	definitionContainer
	postContainer
)

// containerBlock is an open block that contains other blocks.
type containerBlock struct {
	kind        containerKind
	firstPrefix string // the prefix of the first line
	prefix      string // the prefix of the other lines
	isStarted   bool   // its first line has been written
	firstBlock  int32  // index in Writer.blocks, or noBlock
}

// writeContainer runs body inside c, and returns the blocks that body wrote.
func (w *Writer) writeContainer(c containerBlock, body func()) []page.Block {
	depth := w.prefixDepth
	if w.isSingleLine || len(w.containers) >= maxContainers || c.prefix != "" && depth >= maxNestingDepth {
		body()
		return nil
	}
	if c.prefix != "" {
		w.prefixDepth++
	}
	c.firstBlock = noBlock
	firstIndex := len(w.blocks)
	w.containers = append(w.containers, c)
	w.endBlock()
	body()
	w.endBlock()
	w.containers = w.containers[:len(w.containers)-1]
	w.prefixDepth = depth
	blocks := w.blocks[firstIndex:]
	if c.prefix != "" {
		limitSections(blocks, len(w.output))
	}
	return blocks
}

// limitSections ends the section of each heading in blocks at offset end, unless it ends earlier.
func limitSections(blocks []page.Block, end int) {
	for i := range blocks {
		if block := &blocks[i]; block.Kind == page.Heading && block.SectionEnd == 0 {
			block.SectionEnd = int32(end)
		}
	}
}

// WriteParagraph writes body between blank lines. It also groups the items of a list.
func (w *Writer) WriteParagraph(body func()) {
	w.SeparateBlock()
	body()
	w.SeparateBlock()
}

// WriteHeading writes body on one line as a heading. level starts at 1, and WriteNested and WritePost add to it.
func (w *Writer) WriteHeading(level int, body func()) {
	title := w.Capture(func() { w.WriteWithoutBold(body) })
	switch {
	case title == "":
	case w.isSingleLine:
		w.WriteParagraph(func() { w.WriteMarkup(title) })
	default:
		w.writeHeadingLine(page.Heading, max(level, 1)+w.headingOffset, title)
	}
}

func (w *Writer) writeHeadingLine(kind page.BlockKind, level int, title string) {
	level = min(level, maxHeadingLevel)
	w.SeparateBlock()
	w.beginBlock(kind).Level = uint8(level)
	w.output = append(w.output, "######"[:level]...)
	w.output = append(w.output, ' ')
	w.output = append(w.output, title...)
	w.endBlock()
	w.Separate(ParagraphBreak)
}

// WriteNested adds levels to the level of each heading that body writes.
func (w *Writer) WriteNested(levels int, body func()) {
	w.headingOffset += levels
	body()
	w.headingOffset -= levels
}

// WriteListItem writes body as a list item. label is empty for a bullet. A label such as "3." or "3)" is the item's
// marker. Any other label, such as "a.", "(iv)" or "2.1", follows a bullet, because Markdown numbers only in digits.
// To nest a list, write its items in body.
func (w *Writer) WriteListItem(label string, body func()) {
	marker := "- "
	label = escapeLabel(label)
	if label != "" {
		marker = label + " "
		if !isDigit(label[0]) || MeasureListMarker(marker) == 0 {
			marker = "- " + marker
		}
	}
	w.writeWithHangingIndent(listItemContainer, marker, MeasureListMarker(marker), body)
}

func escapeLabel(label string) string {
	if strings.Trim(label, "0123456789.") == "" {
		return label
	}
	var labelWriter Writer
	labelWriter.WriteText(label, Plaintext)
	return labelWriter.String()
}

// WriteIndented indents body by one list level, without a marker. It is for a sublist that is outside its item.
func (w *Writer) WriteIndented(body func()) {
	w.writeWithHangingIndent(quoteContainer, "  ", len("  "), body)
}

// WriteFootnote writes body as the footnote that WriteFootnoteReference(label) refers to.
func (w *Writer) WriteFootnote(label string, body func()) {
	const footnoteIndent = 4
	w.writeWithHangingIndent(listItemContainer, formatFootnoteReference(label)+": ", footnoteIndent, body)
}

// writeWithHangingIndent writes body after marker, and indents its other lines by indentWidth spaces.
func (w *Writer) writeWithHangingIndent(kind containerKind, marker string, indentWidth int, body func()) {
	start := len(w.output)
	w.Separate(LineBreak)
	w.tightOffset = start
	indent := strings.Repeat(" ", indentWidth)
	w.writeContainer(containerBlock{kind: kind, firstPrefix: marker, prefix: indent}, body)
	if len(w.output) > start {
		w.pendingSeparator = LineBreak
	}
	w.tightOffset = 0
}

// WriteQuote writes body as a block quote.
func (w *Writer) WriteQuote(body func()) {
	w.WriteParagraph(func() { w.writeContainer(containerBlock{kind: quoteContainer, firstPrefix: "> ", prefix: "> "}, body) })
}

// WriteCallout writes body as a GitHub alert. kind is NOTE, TIP, IMPORTANT, WARNING or CAUTION.
func (w *Writer) WriteCallout(kind string, body func()) {
	w.WriteQuote(func() {
		w.flushSeparator()
		w.output = append(w.output, "[!"+kind+"]"...)
		w.Separate(LineBreak)
		w.tightOffset = len(w.output)
		body()
	})
}

// WriteDefinition writes a definition. The first paragraph that body writes is recorded as its Term, and the
// other blocks as the children of that Term.
func (w *Writer) WriteDefinition(body func()) {
	blocks := w.writeContainer(containerBlock{kind: definitionContainer}, body)
	if len(blocks) > 1 && (blocks[0].Kind == page.Paragraph || blocks[0].Kind == page.ListItem) {
		blocks[0].Kind = page.Term
		blocks[0].SectionEnd = int32(len(w.output))
	}
}

// WriteCodeBlock writes code in a fence longer than any backtick run in code. language may be empty.
func (w *Writer) WriteCodeBlock(code, language string) { w.WriteAnchoredCodeBlock(code, language, nil) }

// WriteAnchoredCodeBlock writes code in a fence with language. lineAnchors maps zero-based line indexes to anchor IDs.
func (w *Writer) WriteAnchoredCodeBlock(code, language string, lineAnchors map[int][]string) {
	w.omitTagCharacters(code)
	code = strings.TrimRight(textutil.Sanitize(code), "\n")
	if code == "" {
		return
	}
	if w.isSingleLine {
		w.Separate(Space)
		w.WriteText(code, Monospace)
		w.Separate(Space)
		return
	}
	fence := textutil.BuildCodeFence(code)
	w.SeparateBlock()
	w.beginBlock(page.Code)
	w.output = append(w.output, fence+formatLanguage(language)...)
	lineIndex := 0
	for line := range strings.SplitSeq(code, "\n") {
		w.writeRawLine(line)
		w.AddAnchor(lineAnchors[lineIndex]...)
		w.assignAnchorOffsets()
		lineIndex++
	}
	w.writeRawLine(fence)
	w.endBlock()
	w.Separate(ParagraphBreak)
}

func formatLanguage(language string) string {
	language = strings.ReplaceAll(strings.ToLower(textutil.SanitizeLine(language)), "`", "")
	return strings.ReplaceAll(language, " ", "-")
}

// PostHeader describes one post of a thread. Its values are plain text, and empty ones are left out.
type PostHeader struct {
	Author     string
	Date       string
	Details    []string // such as "score 3" or "to alice"
	IsAccepted bool     // the thread marks this post as its answer
}

// WritePost writes header as a heading of PostLevel, and then body. Nothing that body writes can open another post:
// its headings get deeper levels, and a nested WritePost writes an ordinary heading.
func (w *Writer) WritePost(header PostHeader, body func()) {
	writeTitle := func() { w.WriteText(header.formatTitle(), Plaintext) }
	if w.inPost || w.isSingleLine {
		w.WriteHeading(1, writeTitle)
		body()
		return
	}
	w.inPost = true
	w.writeContainer(containerBlock{kind: postContainer}, func() {
		w.writeHeadingLine(page.Post, PostLevel, w.Capture(writeTitle))
		if header.IsAccepted {
			w.acceptedOffsets = append(w.acceptedOffsets, w.lineStart)
		}
		w.WriteNested(PostLevel, body)
	})
	w.inPost = false
	w.Separate(ParagraphBreak)
}

func (h PostHeader) formatTitle() string {
	var fields []string
	for _, field := range slices.Concat([]string{h.Author, h.Date}, h.Details) {
		// A value must not contain the field separator, or an author could add "accepted answer" to a post.
		field = CleanLine(strings.ReplaceAll(field, "·", "-"))
		if field != "" {
			fields = append(fields, field)
		}
	}
	if h.IsAccepted {
		fields = append(fields, "accepted answer")
	}
	if len(fields) == 0 {
		return "Post"
	}
	return strings.Join(fields, " · ")
}
