package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// findLabeledTeasers returns n and the blocks of links that follow it, if n is or starts with a label such as "Don't
// miss" and all of those links are internal. Otherwise it returns nil. phrase is the normalized text of n.
func (t *boilerplateTrimmer) findLabeledTeasers(n *dom.Node, phrase string) []*dom.Node {
	if !t.isPublished || n.Tag == atom.Li || phrase == "" {
		return nil
	}
	if n.LinkCount > 0 {
		// "More:" before a single link usually refers to details about the preceding text.
		label := parseLeadingLabel(n.RetainedText())
		if label != "more" && isTeaserLabel(label) && t.isInternalLinkBlock(n) {
			return []*dom.Node{n}
		}
		return nil
	}
	if !isTeaserLabel(phrase) {
		return nil
	}
	nodes := []*dom.Node{n}
	for next := n.NextNonBlank(); next != nil && t.isInternalLinkBlock(next); next = next.NextNonBlank() {
		nodes = append(nodes, next)
	}
	if len(nodes) == 1 {
		return nil
	}
	return nodes
}

// isInternalLinkBlock reports whether most of the text of n is in links, and all of them have the origin of the page.
func (t *boilerplateTrimmer) isInternalLinkBlock(n *dom.Node) bool {
	isExternalLink := func(c *dom.Node) bool {
		target := t.URLs.Resolve(c.Attribute("href"))
		return c.Tag == atom.A && strings.Contains(target, "://") && !strings.HasPrefix(target, t.URLs.Origin+"/")
	}
	return dom.IsMajority(n.LinkCharCount, n.CharCount) && !n.Has(dom.AnyCodeSpan) && n.Find(isExternalLink) == nil
}

// isStandaloneInline reports whether the inline element n has no adjacent inline content, and precedes a block. It is
// then displayed as a block.
func isStandaloneInline(n *dom.Node) bool {
	previous := n.PreviousNonBlank()
	next := n.NextNonBlank()
	return (previous == nil || previous.IsBlock) && next != nil && next.IsBlock
}
