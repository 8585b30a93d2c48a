package render

import (
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func isCodeSpan(n *dom.Node) bool {
	return n.Tag == atom.Code || n.Tag == atom.Tt || n.Tag == atom.Kbd || n.Tag == atom.Samp
}

func (r *Renderer) writeInlineCode(n *dom.Node) {
	if n.Has(dom.AnyCodeBlock) {
		r.writeChildren(n)
		return
	}
	style := markdown.Plaintext
	if n.Is(dom.Strikethrough) {
		style = markdown.Strikethrough
	}
	r.WriteStyled(style, func() { r.writeLinkedCode(n) })
}

// writeLinkedCode writes n as a code span, inside the link that covers all of its text if there is one.
func (r *Renderer) writeLinkedCode(n *dom.Node) {
	if n.Find(dom.IsStrikethrough) != nil {
		r.writeEditedCode(n)
		return
	}
	target := ""
	r.addAnchorsWithin(n)
	n.Walk(func(c *dom.Node) bool {
		if c.Tag == atom.A && c.CharCount == n.CharCount && !r.isSelfLink(c, c.Attribute("href")) {
			target = r.Doc.URLs.FormatTarget(c.Attribute("href"))
		}
		return true
	})
	rawText := n.RawText()
	if strings.TrimLeftFunc(rawText, unicode.IsSpace) != rawText {
		r.Separate(markdown.Space)
	}
	r.writeAsLink(target, func() { r.writeCodeSpan(n.VisibleText()) })
	if strings.TrimRightFunc(rawText, unicode.IsSpace) != rawText {
		r.Separate(markdown.Space)
	}
}

// writeEditedCode writes the inline code n as several code spans, because Markdown cannot strike through part of one
// span.
func (r *Renderer) writeEditedCode(n *dom.Node) {
	for c := n.FirstChildNode; c != nil; c = c.Next {
		switch {
		case c.Hidden:
		case dom.IsStrikethrough(c):
			r.WriteStyled(markdown.Strikethrough, func() { r.writeCodeSpan(c.VisibleText()) })
		case c.FirstChildNode != nil:
			r.writeEditedCode(c)
		default:
			r.writeCodeSpan(c.VisibleText())
		}
	}
}
