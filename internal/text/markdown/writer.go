package markdown

import (
	"bytes"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// MaxBlocks bounds the memory for a page's structure. All text after that many blocks is recorded as one paragraph.
const MaxBlocks = 300_000

// noBlock is the Parent of a top-level block.
const noBlock = -1

// Separator is the white space between two pieces of text.
type Separator uint8

// The separators, from weakest to strongest.
const (
	NoSeparator Separator = iota
	Space
	LineBreak
	ParagraphBreak
)

// Writer writes a page's Markdown, escapes the text that it is given, and records each block with its parent.
// Markers and separators are written only when text follows them, so an empty body writes nothing.
// The zero value is an empty Writer.
type Writer struct {
	lineBuffer
	containers       []containerBlock
	prefixDepth      int // number of containers that have a line prefix
	headingOffset    int // added to the level of each heading
	inPost           bool
	spannedCellCount int // cells added by column and row spans so far

	blocks              []page.Block
	isBlockEnded        bool // the next line starts a new block, even without a blank line
	anchors             []page.Anchor
	assignedAnchorCount int // number of anchors that have their Offset
	acceptedOffsets     []int
	hasHiddenSentence   bool
}

// lineBuffer is the output and the inline state. Capture replaces it with an empty one.
type lineBuffer struct {
	output           []byte
	pendingSeparator Separator
	lineStart        int  // offset of the current line
	textStart        int  // offset of its text, after the container prefixes
	isTextLine       bool // the current line has inline content, and is not a heading, a row or code
	markersEnd       int  // offset after the list markers that its text starts with
	tightOffset      int  // if it equals len(output), the next block follows without a blank line
	continuedOffset  int  // if it equals len(output), the next block continues the line
	lastBreakOffset  int  // len(output) at the last WriteLineBreak

	spans           []inlineSpan
	lastCloser      string // closing delimiter of the last span
	lastCloserEnd   int
	lastScriptRange scriptRange

	isSingleLine  bool   // in a heading, a term or a table cell
	lineSeparator string // replaces a line break when isSingleLine is set
}

// Grow reserves capacity for size more bytes.
func (w *Writer) Grow(size int) { w.output = slices.Grow(w.output, size) }

// Len returns the number of bytes written. Inside a heading, a cell or Capture, it counts only that text.
func (w *Writer) Len() int { return len(w.output) }

// String returns the Markdown written so far.
func (w *Writer) String() string { return string(w.output) }

// LastByte returns the last byte written, or 0.
func (w *Writer) LastByte() byte {
	if len(w.output) == 0 {
		return 0
	}
	return w.output[len(w.output)-1]
}

// IsSingleLine reports whether w is inside a heading, a table cell or Capture, where blocks are written inline.
func (w *Writer) IsSingleLine() bool { return w.isSingleLine }

// InTableCell reports whether w is directly inside a table cell.
func (w *Writer) InTableCell() bool { return w.lineSeparator != "" }

// Separate requests at least separator before the next text.
func (w *Writer) Separate(separator Separator) {
	w.pendingSeparator = max(w.pendingSeparator, separator)
}

// CancelSeparator makes the next text follow the previous text directly, unless a block ended between them.
func (w *Writer) CancelSeparator() {
	if !w.isBlockEnded {
		w.pendingSeparator = NoSeparator
	}
}

// SeparateBlock requests a blank line before the next text, or only a new line at the start of a list item or callout.
func (w *Writer) SeparateBlock() {
	switch length := len(w.output); {
	case length > 0 && w.continuedOffset == length:
		w.Separate(Space)
	case length > 0 && w.tightOffset == length:
		w.Separate(LineBreak)
	default:
		w.Separate(ParagraphBreak)
	}
}

// ContinueLine makes a block that directly follows the text so far start on the same line, after a space.
func (w *Writer) ContinueLine() { w.continuedOffset = len(w.output) }

// WriteLineBreak ends the line. A second consecutive call ends the paragraph.
func (w *Writer) WriteLineBreak() {
	if w.pendingSeparator >= LineBreak && w.lastBreakOffset == len(w.output) {
		w.Separate(ParagraphBreak)
	}
	w.Separate(LineBreak)
	w.lastBreakOffset = len(w.output)
}

// AddAnchor makes the line of the next text the target of each non-empty URL fragment in ids.
func (w *Writer) AddAnchor(ids ...string) {
	for _, id := range ids {
		if id != "" {
			w.anchors = append(w.anchors, page.Anchor{ID: id})
		}
	}
}

// Capture returns what body writes as one line of Markdown, for WriteMarkup, and does not add it to the output.
func (w *Writer) Capture(body func()) string { return w.captureLine("", body) }

// captureLine returns what body writes as one line, with lineSeparator in place of each line break. It does not assign
// offsets to pending anchors.
func (w *Writer) captureLine(lineSeparator string, body func()) string {
	outerBuffer := w.lineBuffer
	w.lineBuffer = lineBuffer{output: w.output[len(w.output):], isSingleLine: true, lineSeparator: lineSeparator}
	body()
	line := string(w.output)
	w.lineBuffer = outerBuffer
	return line
}

// BuildPage returns p with the Content, Blocks, Anchors and AcceptedOffsets written so far. It adds a caveat if
// OmitHiddenText received a sentence.
func (w *Writer) BuildPage(p page.Page) *page.Page {
	w.endLine()
	p.Title = textutil.SanitizeLine(p.Title)
	p.Author = textutil.SanitizeLine(p.Author)
	p.Content = string(w.output)
	p.Blocks = slices.Clone(w.blocks)
	p.Anchors = slices.Clip(w.anchors[:w.assignedAnchorCount])
	p.AcceptedOffsets = w.acceptedOffsets
	if w.hasHiddenSentence {
		p.Caveats = AppendHiddenTextCaveat(p.Caveats)
	}
	return &p
}

// flushSeparator writes w.pendingSeparator, and the container prefixes if it starts a line.
func (w *Writer) flushSeparator() {
	switch {
	case w.isSingleLine:
		if w.pendingSeparator != NoSeparator {
			w.separateWords()
		}
		w.pendingSeparator = NoSeparator
		return
	case len(w.output) == 0:
		w.startLine()
		w.startBlock()
	case w.pendingSeparator == NoSeparator:
	case w.pendingSeparator == Space:
		w.separateWords()
	default:
		w.closeSpans(0)
		w.endLine()
		w.output = append(w.output, '\n')
		if w.pendingSeparator == ParagraphBreak {
			w.writeBlankLine()
			w.isBlockEnded = true
		}
		w.startLine()
		if w.isBlockEnded {
			w.startBlock()
		}
	}
	w.pendingSeparator = NoSeparator
	w.assignAnchorOffsets()
}

// separateWords writes w.pendingSeparator without starting a line.
func (w *Writer) separateWords() {
	line := w.output[w.textStart:]
	if len(line) == 0 {
		return
	}
	endsWithPunctuation := bytes.ContainsAny(line[len(line)-1:], ".,;:!?") || bytes.HasSuffix(line, []byte(":**"))
	if w.pendingSeparator > Space && !endsWithPunctuation {
		w.output = append(w.output, w.lineSeparator...)
	}
	w.output = append(w.output, ' ')
}

// assignAnchorOffsets points the pending anchors at the current line.
func (w *Writer) assignAnchorOffsets() {
	for ; w.assignedAnchorCount < len(w.anchors); w.assignedAnchorCount++ {
		w.anchors[w.assignedAnchorCount].Offset = w.lineStart
	}
}

func (w *Writer) writeBlankLine() {
	for i := range w.containers {
		if c := &w.containers[i]; c.isStarted {
			w.output = append(w.output, c.prefix...)
		}
	}
	w.output = append(bytes.TrimRight(w.output, " "), '\n')
}

// startLine writes the prefix of each open container.
func (w *Writer) startLine() {
	w.lineStart = len(w.output)
	for i := range w.containers {
		if c := &w.containers[i]; c.isStarted {
			w.output = append(w.output, c.prefix...)
		} else {
			w.output = append(w.output, c.firstPrefix...)
			c.isStarted = true
		}
	}
	w.textStart = len(w.output)
	w.markersEnd = w.textStart
	w.isTextLine = false
}

// writeRawLine starts a line in the current block and writes text to it unescaped.
func (w *Writer) writeRawLine(text string) {
	w.output = append(w.output, '\n')
	w.startLine()
	if text == "" {
		w.output = bytes.TrimRight(w.output, " ")
		w.textStart = len(w.output)
	}
	w.output = append(w.output, text...)
}

// startBlock records a Paragraph at the current line, or a ListItem if the line opens one.
func (w *Writer) startBlock() {
	w.isBlockEnded = false
	block := page.Block{Kind: page.Paragraph, Start: int32(w.lineStart), Parent: noBlock}
	for i := range w.containers {
		c := &w.containers[i]
		if c.firstBlock == noBlock {
			c.firstBlock = int32(len(w.blocks))
			if c.kind == listItemContainer {
				block.Kind = page.ListItem
			}
		} else if c.kind != quoteContainer {
			block.Parent = c.firstBlock
		}
	}
	w.appendBlock(block)
}

func (w *Writer) appendBlock(block page.Block) {
	switch {
	case len(w.blocks) < MaxBlocks:
		w.blocks = append(w.blocks, block)
	case len(w.blocks) == MaxBlocks:
		w.blocks = append(w.blocks, page.Block{Start: block.Start, Parent: noBlock})
	}
}

// currentBlock returns the block of the current line. Past MaxBlocks it returns a block that is not recorded.
func (w *Writer) currentBlock() *page.Block {
	if len(w.blocks) > MaxBlocks {
		return &page.Block{}
	}
	return &w.blocks[len(w.blocks)-1]
}

// endLine extends the last block to the end of the current line. A line of text that starts with a list marker is
// recorded as a ListItem, because Markdown reads it as one.
func (w *Writer) endLine() {
	if len(w.blocks) == 0 {
		return
	}
	if w.isTextLine {
		w.escapeUnderline()
	}
	if w.isTextLine && MeasureListMarker(w.output[w.textStart:]) > 0 {
		block := w.currentBlock()
		if int(block.Start) == w.lineStart {
			block.Kind = page.ListItem
		} else {
			w.appendBlock(page.Block{Kind: page.ListItem, Start: int32(w.lineStart), Parent: block.Parent})
		}
	}
	w.blocks[len(w.blocks)-1].End = int32(len(w.output))
}

// beginBlock starts a block of kind on a new line.
func (w *Writer) beginBlock(kind page.BlockKind) *page.Block {
	w.endBlock()
	w.flushSeparator()
	block := w.currentBlock()
	block.Kind = kind
	return block
}

// endBlock makes the next text start a new line and a new block.
func (w *Writer) endBlock() {
	w.Separate(LineBreak)
	w.isBlockEnded = w.isBlockEnded || !w.isSingleLine
}

// escapeUnderline escapes the current line if it would be read as a setext underline or a table's delimiter row.
func (w *Writer) escapeUnderline() {
	text := w.getTextAfterMarkers()
	if len(bytes.TrimLeft(text, "-=:| ")) == 0 && bytes.ContainsAny(text, "-=") {
		w.output = slices.Insert(w.output, w.markersEnd, '\\')
	}
}
