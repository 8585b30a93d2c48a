package dom

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// splitPage is a page split into the markup to parse, and the scripts and styles, which are only searched. Scripts, styles
// and SVG are most of a typical page's bytes but contain no visible text.
type splitPage struct {
	Markup       []byte
	movedBytes   int // the number of bytes that were moved from Markup to attributes
	attributes   attributeTable
	Scripts      []Script
	styleSheets  []string
	nodeEstimate nodeEstimate

	tableDepth, figureDepth, codeDepth int  // approximate nesting depth of each at the next tag
	tagEnd                             int  // end of the last tag if it is outside code and followed only by white space, or else 0
	isAfterBlock                       bool // the tag that ends at tagEnd is a block tag
	opensItem                          bool // the tag that ends at tagEnd is <li>

	isXHTML           bool
	formattingTracker formattingTracker
}

// Script is a script element: its start tag and its text.
type Script struct{ Tag, Body []byte }

// Attribute parses s.Tag, and returns the value of its attribute key, or "".
func (s Script) Attribute(key string) string {
	tokenizer := html.NewTokenizer(bytes.NewReader(s.Tag))
	tokenizer.Next()
	element := Node{Node: &html.Node{Attr: tokenizer.Token().Attr}}
	return element.Attribute(key)
}

// splitSource separates the scripts and styles of page from its markup. It stops early if page has too many nodes.
func splitSource(page []byte) *splitPage {
	const (
		maxPrologBytes       = 1024
		typicalBytesPerEntry = 500 // the page size divided by the number of distinct attribute lists
		maxInitialEntries    = 2000
		typicalMarkupRatio   = 4 // the page size divided by the size of Markup
	)
	head := page[:min(len(page), maxPrologBytes)]
	s := &splitPage{Markup: make([]byte, 0, len(page)/typicalMarkupRatio), isXHTML: bytes.Contains(head, []byte("/1999/xhtml"))}
	entryCapacity := min(len(page)/typicalBytesPerEntry, maxInitialEntries)
	s.attributes = attributeTable{make([][]html.Attribute, 0, entryCapacity), make(map[string]int, entryCapacity)}
	for s.nodeEstimate.estimateNodeCount() <= MaxNodes {
		start := bytes.IndexByte(page, '<')
		if start < 0 {
			s.Markup = append(s.Markup, page...)
			return s
		}
		s.appendText(page[:start])
		page = page[start+s.consumeToken(page[start:]):]
	}
	return s
}

// MarkupBytes returns the size of the markup, including the attributes that were moved out of s.Markup.
func (s *splitPage) MarkupBytes() int { return len(s.Markup) + s.movedBytes }

func (s *splitPage) appendText(text []byte) {
	if len(text) == 0 {
		return
	}
	if s.tagEnd > 0 && len(bytes.TrimLeft(text, " \t\r\n")) > 0 {
		s.tagEnd = 0
	}
	s.Markup = append(s.Markup, text...)
	if s.tagEnd == 0 {
		s.nodeEstimate.textCount++
	}
}

// trimIndentation removes the white space between the previous tag and next if next is a block tag, and the previous
// tag is one too or the white space includes a newline. Such white space is about a third of a page's nodes. White space
// before an inline tag remains, because a style can make it the indentation of code.
func (s *splitPage) trimIndentation(next rawTag) {
	space := s.Markup[s.tagEnd:]
	switch {
	case s.tagEnd == 0 || len(space) == 0:
	case isBlockTag(next.name) && (s.isAfterBlock || bytes.IndexByte(space, '\n') >= 0):
		s.Markup = s.Markup[:s.tagEnd]
	default:
		s.nodeEstimate.textCount++
	}
	s.tagEnd = 0
}

// consumeToken processes the tag or comment at the start of rest, and returns its length.
func (s *splitPage) consumeToken(rest []byte) int {
	if bytes.HasPrefix(rest, []byte("<!--")) {
		return findCommentEnd(rest)
	}
	tag, ok := scanTag(rest)
	if !ok {
		s.trimIndentation(tag)
		if end := findBogusCommentEnd(rest); end > 0 {
			s.Markup = append(s.Markup, rest[:end]...)
			s.nodeEstimate.elementCount++
			return end
		}
		s.nodeEstimate.escapeCount++
		s.Markup = append(s.Markup, "&lt;"...) // unescaped, it could form a tag with the text after a removed comment
		return 1
	}
	if s.isSelfClosing(rest[:tag.endOffset], tag) {
		s.trimIndentation(tag)
		s.nodeEstimate.countTag(tag)
		s.Markup = append(append(s.Markup, rest[:tag.endOffset-len("/>")]...), "></"+tag.name.String()+">"...)
		return tag.endOffset
	}
	end := tag.endOffset
	shouldKeep := true
	switch {
	case tag.name == atom.Table:
		s.tableDepth = tag.computeNextDepth(s.tableDepth)
	case tag.name == atom.Figure:
		s.figureDepth = tag.computeNextDepth(s.figureDepth)
	case tag.name == atom.Pre, tag.name == atom.Code:
		s.codeDepth = tag.computeNextDepth(s.codeDepth)
	case tag.isEndTag:
	case tag.name == atom.Script:
		var body []byte
		body, end = scanRawText(rest, tag)
		shouldKeep = bytes.Contains(rest[:tag.endOffset], []byte("math/tex"))
		if !shouldKeep {
			s.Scripts = append(s.Scripts, Script{rest[:tag.endOffset], body})
			s.nodeEstimate.elementCount++
			shouldKeep = isEmbedScript(rest[:tag.endOffset], s.Markup)
		}
		if shouldKeep && bytes.IndexByte(body, '<') >= 0 { // inside math, the parser would read it as markup
			s.nodeEstimate.elementCount += len(body) / len("<p>")
		}
	case tag.name == atom.Style:
		var body []byte
		body, end = scanRawText(rest, tag)
		shouldKeep = false
		s.styleSheets = append(s.styleSheets, applyMediaAttribute(string(rest[:tag.endOffset]), string(body)))
		s.nodeEstimate.elementCount++
	case isRawTextElement(tag.name):
		return s.consumeRawText(rest, tag)
	case tag.name == atom.Svg:
		end = findSVGEnd(rest, tag)
		if s.mayContainText(rest[:end]) {
			end = tag.endOffset
		}
		shouldKeep = end == tag.endOffset
	}
	if shouldKeep {
		s.trimIndentation(tag)
		s.nodeEstimate.countTag(tag)
		s.nodeEstimate.countCopies(s.formattingTracker.openTags, tag)
		expandedLength := len(s.Markup) + end
		s.Markup = s.attributes.appendTag(s.Markup, rest[:end], tag)
		s.movedBytes += expandedLength - len(s.Markup)
		s.Markup = s.formattingTracker.trackTag(s.Markup, tag, s.MarkupBytes())
		if s.codeDepth == 0 {
			s.tagEnd = len(s.Markup)
			s.isAfterBlock = isBlockTag(tag.name)
			s.opensItem = tag.name == atom.Li && !tag.isEndTag
		}
	}
	return end
}

// consumeRawText appends the raw text element tag at the start of rest to s.Markup, escaped so that the parser finds no
// tag in its content. It returns the element's length in rest.
func (s *splitPage) consumeRawText(rest []byte, tag rawTag) int {
	text, end := scanRawText(rest, tag)
	s.nodeEstimate.escapeCount += bytes.Count(text, []byte("<")) + bytes.Count(text, []byte("&"))
	if s.nodeEstimate.estimateNodeCount() > MaxNodes {
		return end
	}
	startTag := rest[:tag.endOffset]
	name := tag.name
	switch name {
	case atom.Xmp, atom.Plaintext:
		startTag = []byte("<pre>")
		name = atom.Pre
		text = bytes.ReplaceAll(text, []byte("&"), []byte("&amp;"))
	case atom.Iframe, atom.Noembed, atom.Noframes: // fallback content, which browsers do not display
		text = nil
	}
	s.trimIndentation(tag)
	s.nodeEstimate.countTag(tag)
	s.Markup = append(s.Markup, startTag...)
	s.appendText(bytes.ReplaceAll(text, []byte("<"), []byte("&lt;")))
	s.Markup = append(s.Markup, "</"+name.String()+">"...)
	return end
}

// isSelfClosing reports whether text, the source of tag, is an empty element such as <a id="x"/>. An HTML parser would
// not close it, and would copy it with its ID into the following elements.
func (s *splitPage) isSelfClosing(text []byte, tag rawTag) bool {
	before, hasSelfClosingSuffix := bytes.CutSuffix(text, []byte("/>"))
	if !hasSelfClosingSuffix || tag.isEndTag || tag.name == 0 || isVoidElement(tag.name) {
		return false
	}
	if last := before[len(before)-1]; tag.attributeCount > 0 && last != '"' && last != '\'' && last > ' ' {
		return false // the slash ends a value
	}
	if tag.name == atom.A {
		return !bytes.Contains(text, []byte("href"))
	}
	return (s.isXHTML || isRawTextElement(tag.name)) && tag.name != atom.Html && tag.name != atom.Body
}
