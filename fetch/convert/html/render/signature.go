package render

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// isSignature reports whether term is code: marked as a declaration, or entirely in unlinked code elements.
func isSignature(term *dom.Node) bool {
	if term.Is(dom.Declaration) {
		return true
	}
	codeChars := 0
	hasNameClass := false
	term.Walk(func(c *dom.Node) bool {
		hasNameClass = hasNameClass || strings.Contains(c.Class, "descname")
		if isCodeSpan(c) && !c.Removed && c.LinkCharCount == 0 {
			codeChars += c.CharCount
		}
		return !isCodeSpan(c)
	})
	return hasNameClass || codeChars > 0 && codeChars >= term.CharCount
}

// writeSignature writes the declaration n as code. It omits the links on type names, which would triple the length, and
// writes only a link that covers most of n.
func (r *Renderer) writeSignature(n *dom.Node) {
	r.addAnchorsWithin(n)
	target, linkCount := "", 0
	n.Walk(func(c *dom.Node) bool {
		if c.Tag == atom.A && c.HasAttribute("href") && !c.Removed {
			c.RemoveIf(dom.IsTitleDecoration(c) || isSourceLink(c), dom.RuleControl)
			linkCount++
			if dom.IsMajority(c.CharCount, n.CharCount) && !r.isSelfLink(c, c.Attribute("href")) {
				target = r.Doc.URLs.FormatTarget(c.Attribute("href"))
			}
		}
		isCodeTool := c.Is(dom.CodeWidget) && dom.IsMinority(c.CharCount, n.CharCount) && dom.IsCodeControl(c)
		c.RemoveIf(c.Tag == atom.Button || isCodeTool, dom.RuleControl)
		return !c.Removed
	})
	if linkCount > 1 || n.HeadingLevel() > 0 {
		target = ""
	}
	if !r.IsSingleLine() && n.IsBlock && n.Tag != atom.Dt && n.FindTag(atom.Br) != nil && n.FindTag(atom.Table) == nil {
		r.writeCodeBlock(n)
		return
	}
	text := n.RawText()
	if !n.IsBlock && strings.HasPrefix(text, " ") {
		r.Separate(markdown.Space)
	}
	r.writeAsLink(target, func() { r.writeCodeSpan(n.RetainedText()) })
	if !n.IsBlock && strings.HasSuffix(text, " ") {
		r.Separate(markdown.Space)
	}
}

func isSourceLink(link *dom.Node) bool {
	return link.CharCount <= len("[source]") && link.PreviousNonBlank() != nil &&
		dom.NormalizeWords(link.VisibleText()) == "source" &&
		(link.Class == "link" || dom.ContainsAny(link.Attribute("href"), "src/", "/blob/", "_modules/"))
}
