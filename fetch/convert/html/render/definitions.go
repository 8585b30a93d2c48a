package render

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// writeDefinitionList writes each term of n with its descriptions as one definition.
func (r *Renderer) writeDefinitionList(n *dom.Node) {
	if n.Closest(dom.ContainerDepth, func(a *dom.Node) bool { return a.IsChapterList }) != nil && !r.IsSingleLine() {
		r.writeChapterList(n)
		return
	}
	for c := n.FirstChildNode; c != nil; {
		if c.Tag == atom.Dt && !c.Removed {
			r.WriteDefinition(func() { c = r.writeDefinition(c) })
		} else {
			r.writeNode(c)
			c = c.Next
		}
	}
}

// writeDefinition writes term, any further terms, and their descriptions. It returns the next definition's term, or nil.
func (r *Renderer) writeDefinition(term *dom.Node) *dom.Node {
	hasDescription := false
	c := term
	for ; c != nil && (c.Tag != atom.Dt || !hasDescription); c = c.Next {
		r.writeNode(c)
		hasDescription = hasDescription || c.Tag == atom.Dd
	}
	return c
}

// writeChapterList writes n, a table of contents in dl markup such as DocBook's, as a nested list.
func (r *Renderer) writeChapterList(n *dom.Node) {
	for c := range n.Children() {
		if c.Tag == atom.Dt {
			r.writeItem(c, "")
		} else {
			r.WriteIndented(func() { r.writeChildren(c) })
		}
	}
}

// writeTerm writes the dt or summary element n on its own line.
func (r *Renderer) writeTerm(n *dom.Node) {
	if isSignature(n) {
		r.writeSignature(n)
		return
	}
	text := r.Capture(func() { r.writeTitle(n) })
	if strings.Contains(n.Parent.Class, "field-list") && !strings.HasSuffix(text, ":") {
		text += ":" // a label such as Parameters, inside a definition
	}
	if text != "" {
		r.WriteStyled(markdown.Bold, func() { r.WriteMarkup(text) })
	}
}
