package dom

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Most RFCs are plain text in pre elements, one per printed page, with the headings inside. Without conversion they
// would be code blocks with no sections.

// preformattedLine is one line of a preformatted RFC or manual page.
type preformattedLine struct {
	nodes []*html.Node
	text  string
}

// structurePreformatted converts a preformatted RFC or manual page in tree to headings and paragraphs, unless that
// could exceed maxNodes.
func structurePreformatted(tree *html.Node, src *splitPage, markers generatorMarkers, maxNodes int) {
	const nodesPerLine = 6

	switch {
	case src.nodeEstimate.estimateNodeCount()+nodesPerLine*bytes.Count(src.Markup, []byte("\n")) > maxNodes:
	case markers.isManualPage:
		structureManualPage(tree)
	default:
		structureRFC(tree)
	}
}

// structureRFC converts the pre elements of tree to headings, paragraphs and code blocks, if one of them
// contains a heading.
func structureRFC(tree *html.Node) {
	var parent *html.Node
	for n := range tree.Descendants() {
		if n.Parent.DataAtom == atom.Pre && findHeadingTag(n) != 0 {
			parent = n.Parent.Parent
			break
		}
	}
	if parent == nil {
		return
	}
	text := newElement(atom.Div)
	text.Attr = []html.Attribute{{Key: "class", Val: "rfcmarkup"}}
	var lines []preformattedLine
	for _, pre := range slices.Collect(parent.ChildNodes()) {
		if pre.DataAtom != atom.Pre {
			continue
		}
		if text.Parent == nil {
			parent.InsertBefore(text, pre)
		}
		parent.RemoveChild(pre)
		lines = joinPrintedPages(lines, extractLines(pre))
	}
	for len(lines) > 0 {
		block := lines[:1]
		if lines[0].text != "" {
			block = lines[:countBlockLines(lines)]
			appendPreformattedBlock(text, classifyRFCBlock(block), block)
		}
		lines = lines[len(block):]
	}
}

func newElement(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

func newTextNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// findHeadingTag returns the heading tag that the tag or class of n names, or 0.
func findHeadingTag(n *html.Node) atom.Atom {
	name := n.DataAtom.String()
	if n.DataAtom == atom.Span {
		name = (&Node{Node: n}).Attribute("class")
	}
	if len(name) != 2 || name[0] != 'h' || name[1] < '1' || name[1] > '6' {
		return 0
	}
	return atom.Lookup([]byte(name))
}

// extractLines removes and returns the lines of pre, without the page header and footer. The elements of a blank line
// are assigned to the next line.
func extractLines(pre *html.Node) (lines []preformattedLine) {
	var nodes []*html.Node
	var text strings.Builder
	blankLineNodes := 0 // the number of leading entries in nodes that come from blank lines
	endLine := func() {
		if strings.TrimSpace(text.String()) != "" {
			lines = append(lines, preformattedLine{nodes, text.String()})
			nodes = nil
		} else {
			lines = append(lines, preformattedLine{})
			elements := slices.DeleteFunc(nodes[blankLineNodes:], func(n *html.Node) bool { return n.Type == html.TextNode })
			nodes = nodes[:blankLineNodes+len(elements)]
		}
		blankLineNodes = len(nodes)
		text.Reset()
	}
	for c := pre.FirstChild; c != nil; c = pre.FirstChild {
		pre.RemoveChild(c)
		switch {
		case c.Type == html.TextNode:
			for part := range strings.Lines(c.Data) {
				part, endsLine := strings.CutSuffix(part, "\n")
				nodes = append(nodes, newTextNode(part))
				text.WriteString(part)
				if endsLine {
					endLine()
				}
			}
		case c.DataAtom == atom.Hr: // a page break, which is a link target
			c.DataAtom = atom.Span
			c.Data = "span"
			c.Attr = slices.DeleteFunc(slices.Clone(c.Attr), func(a html.Attribute) bool { return a.Key != "id" })
			nodes = append(nodes, c)
		case (&Node{Node: c}).Attribute("class") != "grey":
			nodes = append(nodes, c)
			for inner := range c.Descendants() {
				if inner.Type == html.TextNode {
					text.WriteString(inner.Data)
				}
			}
		}
	}
	endLine()
	return lines
}

// joinPrintedPages appends nextPageLines to lines after one blank line, or after none if a sentence continues.
func joinPrintedPages(lines, nextPageLines []preformattedLine) []preformattedLine {
	for len(lines) > 0 && lines[len(lines)-1].text == "" {
		lines = lines[:len(lines)-1]
	}
	for len(nextPageLines) > 0 && nextPageLines[0].text == "" {
		nextPageLines = nextPageLines[1:]
	}
	lastIndex := len(lines) - 1
	if lastIndex >= 0 &&
		(!isLikelyProse(lines[lastIndex:]) || strings.ContainsAny(lines[lastIndex].text[len(lines[lastIndex].text)-1:], ".:")) {
		lines = append(lines, preformattedLine{})
	}
	return append(lines, nextPageLines...)
}

func (l preformattedLine) findHeading() *html.Node {
	if i := slices.IndexFunc(l.nodes, func(n *html.Node) bool { return findHeadingTag(n) != 0 }); i >= 0 {
		return l.nodes[i]
	}
	return nil
}

// countBlockLines returns the number of leading entries of lines before a blank line or a new heading. A heading line
// without a linked section number continues the previous heading.
func countBlockLines(lines []preformattedLine) (lineCount int) {
	isHeading := lines[0].findHeading() != nil
	for lineCount = 1; lineCount < len(lines) && lines[lineCount].text != ""; lineCount++ {
		nextHeading := lines[lineCount].findHeading()
		if (nextHeading != nil) != isHeading ||
			nextHeading != nil && nextHeading.FirstChild != nil && nextHeading.FirstChild.DataAtom == atom.A {
			break
		}
	}
	return lineCount
}

func classifyRFCBlock(lines []preformattedLine) atom.Atom {
	switch firstLine := lines[0]; {
	case firstLine.findHeading() != nil:
		return findHeadingTag(firstLine.findHeading())
	case len(lines) == 1 && IsUpper(firstLine.text[0]) && len(firstLine.text) < LabelChars: // an unnumbered heading, such as "Abstract"
		return atom.H2
	case isLikelyProse(lines):
		return atom.P
	}
	return atom.Pre
}

// appendPreformattedBlock appends lines to text as an element with the tag kind. Consecutive pre elements are merged.
func appendPreformattedBlock(text *html.Node, kind atom.Atom, lines []preformattedLine) {
	block := text.LastChild
	if kind == atom.Pre && block != nil && block.DataAtom == atom.Pre {
		block.AppendChild(newTextNode("\n"))
	} else {
		block = newElement(kind)
		text.AppendChild(block)
	}
	endsInsideWord := false
	for _, l := range lines {
		for _, n := range l.nodes {
			if findHeadingTag(n) != 0 {
				n.DataAtom = atom.Span
				n.Data = "span"
				n.Attr = nil
			}
			if endsInsideWord && n.Type == html.TextNode {
				n.Data = strings.TrimLeft(n.Data, " ")
				endsInsideWord = n.Data == ""
			}
			block.AppendChild(n)
		}
		stem, hasHyphen := strings.CutSuffix(l.text, "-")
		endsInsideWord = kind != atom.Pre && hasHyphen && stem != "" && IsLetter(stem[len(stem)-1])
		if !endsInsideWord {
			block.AppendChild(newTextNode("\n"))
		}
	}
}

// isLikelyProse reports whether lines are mostly words, with no columns, diagram or grammar.
func isLikelyProse(lines []preformattedLine) bool {
	const (
		minWords          = 4
		minPlainWordShare = 2.0 / 3
	)
	isNonWordRune := func(r rune) bool { return !unicode.IsLetter(r) && r != '-' && r != '\'' }
	wordCount, plainWordCount := 0, 0
	for _, l := range lines {
		if ContainsAny(strings.TrimSpace(l.text), "     ", "|", "--+", " = ", "....", ". . .") {
			return false
		}
		for word := range strings.FieldsSeq(l.text) {
			wordCount++
			if !strings.ContainsFunc(strings.Trim(word, `.,;:!?"'()[]`), isNonWordRune) {
				plainWordCount++
			}
		}
	}
	return wordCount >= minWords && ComputeRatio(plainWordCount, wordCount) >= minPlainWordShare
}
