package render

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeLink(n *dom.Node) {
	r.addAnchor(n.ID)
	if n.Attribute("name") != n.ID {
		r.addAnchor(n.Attribute("name"))
	}
	if n.Is(dom.SourceLink) {
		return
	}
	href := n.Attribute("href")
	if r.isSelfLink(n, href) {
		if !content.IsPermalinkSymbol(n) {
			r.writeChildren(n)
		} else {
			n.Walk(func(c *dom.Node) bool {
				r.addAnchor(c.ID)
				return true
			})
		}
		return
	}
	if n.Prev != nil && n.Prev.Tag == atom.A {
		r.Separate(markdown.Space)
	}
	target := r.Doc.URLs.FormatTarget(href)
	switch {
	case n.Has(dom.AnyHeading) && !r.IsSingleLine():
		r.cardLink = target
		r.writeChildren(n)
		r.cardLink = ""
	case n.CharCount == 0 && n.Has(dom.AnyImage) && isImageURL(target): // target is a larger copy of the same image
		r.writeChildren(n)
	case n.CharCount == len(target) && target != "" && target[0] != '#' && n.VisibleText() == target:
		r.WriteAutolink(r.Options.mapTarget(target))
	default:
		r.writeAsLink(target, func() { r.writeChildren(n) })
	}
}

// isSelfLink reports whether the link n points at its own position, as a heading's permalink does.
func (r *Renderer) isSelfLink(n *dom.Node, href string) bool {
	const (
		maxSymbolBytes    = 3
		maxAnchorDistance = 4
	)
	if !strings.Contains(href, "#") {
		return false
	}
	title := n.Closest(dom.WrapperDepth, func(a *dom.Node) bool { return a.HeadingLevel() > 0 || a.Tag == atom.Dt })
	if title == nil {
		return href[0] == '#' &&
			(n.Is(dom.Permalink) || n.CharCount <= maxSymbolBytes && dom.NormalizeWords(n.VisibleText()) == "")
	}
	id := r.Doc.URLs.LocalID(href)
	target := r.Doc.NodesByID[id]
	if target == nil || n.Is(dom.Permalink) || title.HeadingLevel() > 0 && dom.IsMajority(n.CharCount, title.CharCount) {
		return id != ""
	}
	return title.Contains(target) || target.Index <= title.Index && title.Index-target.End < maxAnchorDistance
}

func (r *Renderer) writeAsLink(target string, write func()) {
	if target == "" || !r.reserveTargetBytes(target) {
		write()
		return
	}
	r.WriteLink(r.Options.mapTarget(target), write)
}

// reserveTargetBytes adds the length of target to r.targetBytes, and reports whether the total is within the limit. Absolute
// targets repeat the base URL, so without a limit the output could be 100 times the input size.
func (r *Renderer) reserveTargetBytes(target string) bool {
	const (
		baseBytes          = 1 << 20
		bytesPerMarkupByte = 4
	)
	r.targetBytes += len(target)
	return r.targetBytes <= baseBytes+bytesPerMarkupByte*r.Doc.MarkupBytes()
}
