package office

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// wordDocument contains the state of the conversion of one Word file.
type wordDocument struct {
	*part          // the current part: the body, the footnotes or a header
	mainPart       *part
	styles         styleSheet
	cellStyle      wordStyle // the properties that the table style sets for the innermost open cell
	numbering      *listNumbering
	pageBackground pageBackground
	loadTheme      func() colorTheme
	contentTypes   map[string]string // by part name or extension; nil until findContentType is called
	openFields     []wordField       // the open fields, outermost first
	// noteLabels maps each note that visible text refers to, by kind and ID, to its label in the output.
	noteLabels [len(noteKinds)]map[string]string
	noteCounts *[len(noteKinds)]int // the number of notes of each kind, shared with embedded documents
	// pendingRuns are prepended to the next paragraph. They are a drop cap, or the text before a deleted paragraph
	// mark.
	pendingRuns runList
	// isSingleLine is set in a table cell, a note, a header and a footer, which have no headings or code blocks.
	isSingleLine      bool
	sectionProperties []*xmltree.Node // sectPr elements
}

// noteKinds lists the element name and the label prefix of footnotes, endnotes and comments.
var noteKinds = [...]struct{ element, labelPrefix string }{{"footnote", ""}, {"endnote", "end-"}, {"comment", "comment-"}}

func newWordDocument(mainPart *part) *wordDocument {
	return &wordDocument{
		part: mainPart, mainPart: mainPart,
		loadTheme:  sync.OnceValue(func() colorTheme { return newColorTheme(mainPart.openRelatedPart("theme").parseXML(), nil) }),
		noteCounts: new([len(noteKinds)]int),
		styles:     readStyleSheet(mainPart.openRelatedPart("styles").parseXML()),
		numbering:  readNumbering(mainPart.openRelatedPart("numbering").parseXML()),
	}
}

func (d *wordDocument) readBody(output *blockList) {
	var table wordTable // filled row by row, since its XML tree may exceed the node limit
	d.streamXML(func(n *xmltree.Node) bool {
		switch {
		case n.Name == "background" && n.Parent.Name == "document":
			d.pageBackground.pageColor = parseHexColor(n.Attr("color"))
			if len(n.Children) > 0 {
				d.pageBackground.pageColor = unknownColor
			}
		case n.Name == "tr" && isInBody(findAncestor(n, "tbl")):
			d.addRow(n, &table)
		case n.Name == "tbl" && isInBody(n):
			d.addTable(&table, output)
			table = wordTable{}
		case (n.Name == "p" || n.Name == "altChunk" || n.Name == "AlternateContent" || n.Name == "sectPr" ||
			n.Name == "bookmarkStart") && isInBody(n):
			d.readBlock(n, output)
		default:
			return false
		}
		return true
	})
	d.addTable(&table, output) // adds the rows that were read before an XML error
	d.flushPendingRuns(output)
	for kind := range noteKinds {
		d.readNotes(kind, output)
	}
	d.readHeadersAndFooters(output)
}

// isWrapperElement reports whether an element with name only groups its children: a content control or a tracked insertion.
func isWrapperElement(name string) bool {
	return name == "sdt" || name == "sdtContent" || name == "customXml" || name == "ins" || name == "moveTo"
}

// isInBody reports whether n is a child of the body, disregarding wrappers.
func isInBody(n *xmltree.Node) bool {
	if n == nil {
		return false
	}
	parent := n.Parent
	for parent != nil && isWrapperElement(parent.Name) {
		parent = parent.Parent
	}
	return parent != nil && parent.Name == "body"
}

func (d *wordDocument) readBlocks(parent *xmltree.Node, output *blockList) {
	for n := range parent.All("") {
		d.readBlock(n, output)
	}
}

// readContainer adds the blocks of container, which is a cell, a text box, a note or a header, to output.
func (d *wordDocument) readContainer(container *xmltree.Node, output *blockList) {
	outerRuns := d.pendingRuns
	d.pendingRuns = nil
	d.readBlocks(container, output)
	d.flushPendingRuns(output)
	d.pendingRuns = outerRuns
}

func (d *wordDocument) flushPendingRuns(output *blockList) {
	output.addParagraph(d.pendingRuns)
	d.pendingRuns = nil
}

func (d *wordDocument) readBlock(n *xmltree.Node, output *blockList) {
	switch {
	case n.Name == "p":
		d.readParagraph(n, output)
	case n.Name == "tbl":
		var table wordTable
		d.readRows(n, &table)
		d.addTable(&table, output)
	case isWrapperElement(n.Name):
		d.readBlocks(n, output)
	case n.Name == "AlternateContent":
		d.readBlocks(selectAlternative(n), output)
	case n.Name == "altChunk":
		d.readEmbeddedDocument(n.PrefixedAttr("id"), output)
	case n.Name == "bookmarkStart":
		d.addBookmark(n, output)
	case n.Name == "sectPr":
		d.addSection(n)
	}
}

func (d *wordDocument) readParagraph(n *xmltree.Node, output *blockList) {
	properties := n.Child("pPr")
	style := d.styles.resolveParagraph(properties)
	style.mergeRunStyle(d.cellStyle, style)
	p := &paragraphReader{wordDocument: d, element: n, style: style, output: output, runs: d.pendingRuns}
	d.pendingRuns = nil
	p.readInline(n, "")
	d.pageBackground.endParagraph()
	d.writer.OmitHiddenText(p.hiddenText.String())
	d.addSection(properties.Child("sectPr"))
	// An unterminated field instruction would hide the rest of the document, so it ends with its paragraph.
	d.openFields = slices.DeleteFunc(d.openFields, func(f wordField) bool { return !f.isInResult })
	d.hasContent = d.hasContent || !p.runs.isBlank()
	isFramedLetter := properties.Child("framePr") != nil && isUppercaseLetter(p.runs.String())
	isDropCap := style.isDropCap || isFramedLetter
	if isDropCap {
		for i := range p.runs {
			p.runs[i].style &= markdown.Strikethrough
		}
	}
	if isDropCap || p.hasInvisibleMark() {
		d.pendingRuns = p.runs
	} else {
		p.addBlock()
	}
	for _, frame := range p.floatingFrames {
		if frame.Name == "txbxContent" {
			d.readContainer(frame, output)
		} else {
			drawingReader{part: d.part}.readGraphic(frame, output)
		}
	}
}

func isUppercaseLetter(text string) bool {
	letter, length := utf8.DecodeRuneInString(text)
	return length == len(text) && unicode.IsUpper(letter)
}

// hasInvisibleMark reports whether the paragraph mark of p is deleted or hidden, so that Word displays p on one line with
// the next paragraph. It is false for a hidden mark after a heading or a list item.
func (p *paragraphReader) hasInvisibleMark() bool {
	mark := p.element.Child("pPr", "rPr")
	isHidden := isToggleEnabled(mark.Child("vanish")) && p.style.headingLevel == 0 && p.style.numberingID == ""
	return isHidden || cmp.Or(mark.Child("del"), mark.Child("moveFrom")) != nil
}

// generateLabel returns the list label of p. Only the first call increments the list counter.
func (p *paragraphReader) generateLabel() listLabel {
	if p.label == nil {
		p.label = new(p.numbering.generateNextLabel(p.style))
	}
	return *p.label
}

// addBlock adds p to p.output as the kind of block that p.style specifies.
func (p *paragraphReader) addBlock() {
	isBlank := p.runs.isBlank()
	var label listLabel
	if !isBlank || !p.hasOmittedText && !isToggleEnabled(p.element.Child("pPr", "rPr", "vanish")) {
		label = p.generateLabel()
	}
	isCode := (p.style.isCode && p.runs.fitsCodeBlock() || p.runs.isCode()) && !p.isSingleLine && !label.isListItem
	switch {
	case p.style.headingLevel > 0 && !isBlank && !p.isSingleLine:
		if p.style.isTitle && p.title == "" {
			p.title = p.runs.String()
		}
		runs := p.appendRun(nil, wrapIfNotEmpty("", label.text, " "), runFormat{})
		p.output.addBlock(block{kind: headingBlock, level: p.style.headingLevel, runs: append(runs, p.runs...)})
	case isCode || isBlank && p.output.endsWithCode():
		p.output.addBlock(block{kind: codeLineBlock, runs: p.runs})
	case isBlank && !p.isSingleLine: // an empty list item is written only in a cell, where its number identifies the row
	case label.isListItem:
		p.reserveOutput(len(label.text))
		p.output.addBlock(block{kind: listItemBlock, level: label.indent, label: label.text, runs: p.runs})
	case p.style.isQuote:
		p.output.addBlock(block{kind: quoteBlock, runs: p.runs})
	default:
		p.output.addParagraph(p.runs)
	}
}

func (d *wordDocument) addBookmark(n *xmltree.Node, output *blockList) {
	const bytesPerAnchor = 100 // the memory overhead of an anchor
	if name := n.Attr("name"); name != "" && name != "_GoBack" && d.reserveOutput(len(name)+bytesPerAnchor) {
		output.pendingAnchors = append(output.pendingAnchors, name)
	}
}

// assignNoteLabel returns the label of the note of kind with id. Notes are numbered in order of first reference, as in
// Word.
func (d *wordDocument) assignNoteLabel(kind int, id string) string {
	if d.noteLabels[kind] == nil {
		d.noteLabels[kind] = map[string]string{}
	}
	labels := d.noteLabels[kind]
	if labels[id] == "" {
		d.noteCounts[kind]++
		labels[id] = noteKinds[kind].labelPrefix + strconv.Itoa(d.noteCounts[kind])
	}
	return labels[id]
}

// switchToPart makes p, which must not be the body, the current part of d.
func (d *wordDocument) switchToPart(p *part) {
	d.part = p
	d.isSingleLine = true
	d.openFields = nil
}

// readNotes adds to output the notes of kind that visible text refers to.
func (d *wordDocument) readNotes(kind int, output *blockList) {
	if d.noteLabels[kind] == nil {
		return
	}
	d.switchToPart(d.mainPart.openRelatedPart(noteKinds[kind].element + "s"))
	d.streamXML(func(n *xmltree.Node) bool {
		if n.Name != noteKinds[kind].element {
			return false
		}
		if label := d.noteLabels[kind][n.Attr("id")]; label != "" {
			d.addNote(n, label, output)
		}
		return true
	})
}

func (d *wordDocument) addNote(n *xmltree.Node, label string, output *blockList) {
	content := d.newBlockList()
	d.readContainer(n, content)
	author := wrapIfNotEmpty("", textutil.Truncate(n.Attr("author"), maxAuthorChars), ": ")
	output.addCustomBlock(func() {
		w := &d.writer
		w.WriteParagraph(func() {
			w.WriteFootnote(label, func() {
				w.WriteText(author, markdown.Plaintext)
				w.WriteMarkup(w.Capture(func() { d.writeBlocks(content.blocks) }))
			})
		})
	})
}
