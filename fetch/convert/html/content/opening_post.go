package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// findOpeningPost returns the article or link in d that precedes firstPost, if firstPost is marked as a comment on it,
// or else nil. headline may be nil.
func findOpeningPost(d *dom.Document, headline *dom.Node, firstPost Post) *dom.Node {
	if !firstPost.Body.IsWithin(dom.ComponentDepth, dom.Comments) {
		return nil
	}
	if headline != nil {
		if text := findTextBetween(d, headline, firstPost); text != nil {
			return text
		}
	}
	return findSubmittedLink(d, firstPost)
}

func findTextBetween(d *dom.Document, headline *dom.Node, firstPost Post) (largestBlock *dom.Node) {
	const (
		minInnerShare  = 0.8
		maxLinkDensity = 0.4
	)
	d.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || !n.Has(dom.AnyParagraph) || n.End <= headline.Index || n.Index >= firstPost.Container.Index ||
			isOutsideThread(n) {
			return false
		}
		if n.Index <= headline.Index || n.End > firstPost.Container.Index {
			return true
		}
		if n.Is(dom.Overlay | dom.Promotion | dom.Navigation | dom.Callout) {
			return false
		}
		isBetter := largestBlock == nil || n.ProseCharCount > largestBlock.ProseCharCount ||
			largestBlock.Contains(n) && dom.ComputeRatio(n.ProseCharCount, largestBlock.ProseCharCount) > minInnerShare
		if isBetter && n.LinkDensity() < maxLinkDensity {
			largestBlock = n
		}
		return true
	})
	return largestBlock
}

// findSubmittedLink returns the parent of the external link in d that precedes firstPost and whose text is the thread
// title, or nil.
func findSubmittedLink(d *dom.Document, firstPost Post) *dom.Node {
	const minTitleShare = 1.0 / 3
	title := ReadTitleElement(d)
	link := d.Body.Find(func(n *dom.Node) bool {
		if n.Tag != atom.A || n.Removed || n.Index > firstPost.Container.Index ||
			dom.ComputeRatio(n.CharCount, len(title)) < minTitleShare ||
			!n.IsSmall() {
			return false
		}
		target := d.URLs.Resolve(n.Attribute("href"))
		return strings.HasPrefix(title, n.VisibleText()) && strings.HasPrefix(target, "http") &&
			!strings.HasPrefix(target, d.URLs.Origin+"/")
	})
	if link == nil || link.Parent.Contains(firstPost.Body) {
		return nil
	}
	return link.Parent
}

// readThreadByline sets the author and date of the opening post p from a nearby byline that belongs to none of replies.
func (p *Post) readThreadByline(replies []Post) {
	const maxAncestors = 6
	for n, depth := p.Body, 0; p.Author == "" && n.Parent != nil && n.Tag != atom.Body && depth < maxAncestors; n, depth = n.Parent, depth+1 {
		for _, line := range [...]*dom.Node{n.PreviousNonBlank(), n.NextNonBlank()} {
			if line != nil && line.CharCount < dom.TinyTextChars && line.Has(dom.AnyByline) &&
				!line.Is(dom.Comments|dom.Navigation) && (len(replies) == 0 || line.End <= replies[0].Container.Index) {
				p.readByline(line)
			}
		}
	}
	p.normalizeByline()
}
