package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// includeMetadataBlocks widens root to include the facts between the headline and root, such as a price or a deadline, and
// removes the other nodes that this adds.
func (s *contentSelector) includeMetadataBlocks(root *dom.Node) *dom.Node {
	if s.headline == nil || root.Index <= s.headline.Index {
		return root
	}
	commonAncestor := root
	for !commonAncestor.Contains(s.headline) {
		commonAncestor = commonAncestor.Parent
	}
	inMain := commonAncestor.IsWithin(dom.PageDepth, dom.Landmark) ||
		commonAncestor.Closest(dom.ComponentDepth, func(n *dom.Node) bool { return n.Tag == atom.Article }) != nil
	var metadataBlocks, otherNodes []*dom.Node
	commonAncestor.Walk(func(n *dom.Node) bool {
		switch isBetweenHeadlineAndRoot := n.Index >= s.headline.End && n.End <= root.Index; {
		case n.Removed, n == root, n == s.headline:
		case n.Contains(root), n.Contains(s.headline):
			return true
		case isBetweenHeadlineAndRoot && s.isMetadataBlock(n, inMain):
			metadataBlocks = append(metadataBlocks, n)
		case isBetweenHeadlineAndRoot && n.Has(dom.AnyBlock) && !n.IsText() && !n.Is(dom.Caption):
			return true
		default:
			otherNodes = append(otherNodes, n)
		}
		return false
	})
	if len(metadataBlocks) == 0 {
		return root
	}
	for _, n := range otherNodes {
		n.Remove(dom.RuleOutsideContent)
	}
	commonAncestor.MeasureSubtree(false)
	return commonAncestor
}

func (s *contentSelector) isMetadataBlock(n *dom.Node, inMain bool) bool {
	const maxLinkDensity = 0.5
	switch {
	case n.CharCount == 0 || n.LinkDensity() > maxLinkDensity || n.IsCard || n.Is(dom.Caption) || n.Has(dom.AnyImage) && n.Has(dom.AnyBlock) && n.Tag != atom.Table && n.Tag != atom.Dl:
		return false
	case n.Tag == atom.Dl, n.Tag == atom.Table, n.Tag == atom.Pre, n.Is(dom.Callout) && n.IsBlock:
		return inMain || !s.isPublished
	case s.isPublished:
		return false
	}
	return (inMain || n.Tag == atom.P) && n.CharCount < dom.ShortTextChars || n.CharCount < dom.SentenceChars && hasPrice(n)
}

// hasPrice reports whether n contains a text node with a currency symbol and a digit.
func hasPrice(n *dom.Node) bool {
	return n.Find(func(c *dom.Node) bool {
		return c.IsText() && c.CharCount < dom.PhraseChars && strings.ContainsAny(c.Data, "$€£¥₹") &&
			strings.ContainsAny(c.Data, "0123456789")
	}) != nil
}

// isMetadataList reports whether n, which has a byline or sidebar hint, is a list of facts about the page's
// subject.
func (s *contentSelector) isMetadataList(n *dom.Node) bool {
	const maxLinkDensity = 0.3
	if s.isPublished || s.headline == nil || n.Index < s.headline.Index || n.LinkDensity() > maxLinkDensity ||
		n.CharCount > dom.MaxBoxChars ||
		n.Has(dom.AnyField) {
		return false
	}
	termCount := 0
	n.Walk(func(c *dom.Node) bool {
		if c.Tag == atom.Dt || c.Tag == atom.Th && c.NextNonBlank() != nil && c.NextNonBlank().Tag == atom.Td ||
			c.Tag == atom.Li && c.IsSmall() && c.CharCount < dom.SentenceChars && strings.Contains(c.VisibleText(), ": ") {
			termCount++
		}
		return !c.Removed
	})
	isKeyValueLine := !n.Has(dom.AnyByline) && n.LinkCount == 0 && n.CharCount < dom.TinyTextChars && n.Is(dom.Byline) &&
		strings.Contains(n.VisibleText(), ": ")
	isTitledRegion := func(a *dom.Node) bool { return (a.Is(dom.Landmark) || a.Tag == atom.Article) && a.Contains(s.headline) }
	return (termCount > 1 || isKeyValueLine) && n.Closest(dom.ContainerDepth, isTitledRegion) != nil
}
