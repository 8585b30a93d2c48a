package render

import (
	"bytes"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// minLongCodeLines is the minimum line count of a code block whose anchors point at individual lines instead of the
// first line.
const minLongCodeLines = 40

func (r *Renderer) writeCodeBlock(n *dom.Node) {
	preservesWhitespace := n.Tag != atom.Table && (n.Tag != atom.Div || !dom.HasBlockChild(n))
	var l dom.CodeText
	l.ReadChildren(n, preservesWhitespace)
	if l.HideLineNumbers() {
		l = dom.CodeText{}
		l.ReadChildren(n, preservesWhitespace)
	}
	r.addAnchor(n.ID)
	var lineAnchors map[int][]string
	if r.IsSingleLine() || bytes.Count(l.Text, []byte("\n")) < minLongCodeLines {
		n.Walk(func(c *dom.Node) bool {
			r.addAnchor(dom.CodeID(c))
			return true
		})
	} else {
		lineAnchors = l.AnchorsByLine()
	}
	if !r.IsSingleLine() {
		r.separateBlock(n)
	}
	language := dom.FindCodeLanguage(n)
	// Merge adjacent code blocks of one language: a shell transcript may have one block per command.
	for next := n.NextNonBlank(); n.Tag == atom.Code && next != nil && !next.Removed && dom.IsCodeBlock(next) && language != "" &&
		dom.FindCodeLanguage(next) == language; next = next.NextNonBlank() {
		l.PendingNewline = !l.AtLineStart()
		next.Remove(dom.RuleRewritten)
		next.Hidden = true
		l.ReadChildren(next, true)
	}
	if l.ConvertToDiff(language) {
		language = "diff"
	}
	for _, ids := range lineAnchors {
		for i, id := range ids {
			ids[i] = r.Options.mapAnchor(id)
		}
	}
	r.WriteAnchoredCodeBlock(l.String(), language, lineAnchors)
}
