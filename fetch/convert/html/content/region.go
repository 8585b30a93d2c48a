package content

import (
	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// findMarkedRegion returns the element that the page marks as its main region, or nil. It prefers a landmark, and
// then the largest.
func (s *contentSelector) findMarkedRegion() *dom.Node {
	const minProseShare = 0.5
	for _, regionHints := range [...]dom.Hint{dom.Landmark, dom.ArticleBody | dom.ContentRegion} {
		var largestRegion *dom.Node
		s.Body.Walk(func(n *dom.Node) bool {
			if n.Is(regionHints) && n.IsBlock && !n.Removed && n.CharCount > 0 &&
				(largestRegion == nil || n.CharCount > largestRegion.CharCount) {
				largestRegion = n
			}
			return !n.Removed && n.Has(dom.AnyBlock) && !n.Is(regionHints)
		})
		if largestRegion != nil &&
			(float64(largestRegion.ProseCharCount) >= minProseShare*float64(s.Body.ProseCharCount) || s.Body.ProseCharCount-largestRegion.ProseCharCount < dom.ShortTextChars && largestRegion.Has(dom.AnyHeading|dom.AnyBlock)) {
			return largestRegion
		}
	}
	return nil
}

// adjustDocumentationRoot returns the element that a documentation page marks as its body, starting from bestRoot, the
// highest-scoring node. The prose score alone would exclude short lines and link lists, which are content in
// documentation.
func (s *contentSelector) adjustDocumentationRoot(bestRoot *dom.Node) *dom.Node {
	markedRegion := s.findMarkedRegion()
	containsHeadline := func(n *dom.Node) bool { return s.headline == nil || n.Contains(s.headline) }
	switch {
	case markedRegion == nil:
		for bestRoot != s.Body && (!containsHeadline(bestRoot) || !s.containsChapterLists(bestRoot, s.Body)) {
			bestRoot = bestRoot.Parent
		}
		return s.includeLaterSections(bestRoot)
	case !markedRegion.Contains(bestRoot) && containsHeadline(bestRoot) && !containsHeadline(markedRegion) && s.measureSkippedText(markedRegion).ProseCharCount > dom.PhraseChars:
		return bestRoot // there is text between the title and the body
	case !markedRegion.Contains(bestRoot):
		return markedRegion
	}
	for ; bestRoot != markedRegion; bestRoot = bestRoot.Parent {
		isComplete := containsHeadline(bestRoot) || !containsHeadline(markedRegion) ||
			s.measureSkippedText(bestRoot).ProseCharCount < dom.PhraseChars
		if (bestRoot.Is(dom.Landmark|dom.ArticleBody|dom.ContentRegion) || bestRoot.Tag == atom.Article && bestRoot.Contains(s.headline)) &&
			isComplete &&
			s.containsChapterLists(bestRoot, markedRegion) {
			break
		}
	}
	return bestRoot
}

// includeLaterSections widens root to include the sections with headings that follow it.
func (s *contentSelector) includeLaterSections(root *dom.Node) *dom.Node {
	const maxLinkDensity = 0.5
	for n := root; n != s.Body; n = n.Parent {
		for c := n.Next; c != nil; c = c.Next {
			if !c.Removed && c.Has(dom.AnyHeading) && c.LinkDensity() < maxLinkDensity && c.CharCount > dom.LabelChars {
				root = n.Parent
			}
		}
	}
	return root
}
