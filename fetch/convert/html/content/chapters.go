package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// isChapterList reports whether n is a table of contents below the headline that links to other pages.
func (s *contentSelector) isChapterList(n *dom.Node) bool {
	const (
		majorityShare = 0.5
		minShare      = 0.25
		minLinks      = 3
	)
	switch {
	case n.Is(dom.Sidebar|dom.Overlay) || n.LinkCount == 0 || !n.IsBlock, n.Is(dom.Navigation) && !s.isIndexMenu(n):
		return false
	case !s.isDocumentation && (s.isPublished || s.pageProseChars >= dom.ShortTextChars && !n.IsWithin(dom.SectionDepth, dom.Landmark)):
		return false
	case s.headline != nil && n.Index < s.headline.Index:
		return false
	case s.headline == nil && s.Hints&(dom.Landmark|dom.ArticleBody|dom.ContentRegion) != 0 && !n.IsWithin(dom.SectionDepth, dom.Landmark|dom.ArticleBody|dom.ContentRegion|dom.DocSection):
		return false
	}
	externalLinkCount := 0
	n.Walk(func(c *dom.Node) bool {
		if href := c.Attribute("href"); c.Tag == atom.A && href != "" && href != "#" && s.URLs.LocalID(href) == "" {
			externalLinkCount++
		}
		return c.Tag != atom.A && !c.Removed
	})
	return dom.ComputeRatio(externalLinkCount, n.LinkCount) > majorityShare ||
		dom.ComputeRatio(externalLinkCount, n.LinkCount) > minShare && externalLinkCount >= minLinks
}

// isIndexMenu reports whether the navigation element n is the page's content: the main region has little other text, or
// n is a documentation menu next to the headline.
func (s *contentSelector) isIndexMenu(n *dom.Node) bool {
	if s.headline == nil ||
		dom.ContainsAny(strings.ToLower(n.Class+n.Attribute("aria-label")), "crumb", "pag", "prev", "next", "foot") {
		return false
	}
	if s.isDocumentation && n.Tag != atom.Div && n.Class == "menu" && n.Parent == s.headline.Parent {
		return true
	}
	main := n.Closest(dom.ContainerDepth, func(a *dom.Node) bool { return a.Is(dom.Landmark) })
	return main != nil && main.Contains(s.headline) && n.LinkCount > maxIncidentalLinks && !n.Has(dom.AnyField) &&
		(main.CharCount-n.CharCount < dom.TinyTextChars && main.LinkCount-n.LinkCount <= maxIncidentalLinks || n.Is(dom.TableOfContents) && main.ProseCharCount-n.ProseCharCount < dom.ShortTextChars)
}

// containsChapterLists reports whether n contains every chapter list that is inside scope.
func (s *contentSelector) containsChapterLists(n, scope *dom.Node) bool {
	for _, list := range s.chapterLists {
		if scope.Contains(list) && !n.Contains(list) {
			return false
		}
	}
	return true
}
