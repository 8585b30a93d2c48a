package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// removeComments removes reader comments. It runs first, because comments can have more text than their article.
func (s *contentSelector) removeComments() {
	var commentSections []*dom.Node
	proseChars := 0
	s.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || n.IsText() || n.Tag == atom.Pre || n.Tag == atom.Code {
			return false
		}
		if s.isCommentSection(n) {
			commentSections = append(commentSections, n)
			proseChars += n.ProseCharCount
			return false
		}
		return true
	})
	if s.pageProseChars-proseChars < dom.SentenceChars {
		return
	}
	for _, n := range commentSections {
		n.Remove(dom.RuleComments)
	}
	s.pageProseChars -= proseChars
}

// isCommentSection reports whether n contains reader comments. API references use the class "comment" too, but
// without an author.
func (s *contentSelector) isCommentSection(n *dom.Node) bool {
	if !n.Is(dom.Comments|dom.HintIf(!s.isPublished && !s.isDocumentation, dom.Reviews)) || !n.Has(dom.AnyBlock) ||
		n.Contains(s.headline) ||
		n.Has(dom.AnyLandmark) ||
		!n.Has(dom.AnyByline) && s.isItemDetail(n) ||
		s.isTopicalSection(n) ||
		n.FirstChildNode != nil && n.FirstChildNode.Tag == atom.Pre && n.FirstChildNode.CharCount == n.CharCount {
		return false
	}
	return n.Has(dom.AnyByline|dom.AnyField) || n.Tag == atom.Li || n.Is(dom.Reviews) ||
		dom.ContainsAny(strings.ToLower(n.Class+n.ID), "comments", "respond", "disqus", "list")
}

// removeOtherArticles removes the article elements that follow the one containing s.headline. Pages with infinite
// scrolling append them.
func (s *contentSelector) removeOtherArticles() {
	mainArticle := s.headline.Closest(dom.ContainerDepth, func(n *dom.Node) bool { return n.Tag == atom.Article })
	if mainArticle == nil || mainArticle.ProseCharCount < dom.TwoParagraphChars || s.isDocumentation {
		return
	}
	s.Body.Walk(func(n *dom.Node) bool {
		isSimilar := n.Tag == atom.Article && n.Class != "" && dom.FirstClass(n) == dom.FirstClass(mainArticle)
		if isSimilar && n.Index >= mainArticle.End && n.Has(dom.AnyTeaser|dom.AnyTopHeading) {
			n.Remove(dom.RuleOtherArticle)
		}
		return n != mainArticle && !n.Removed && n.Has(dom.AnyBlock)
	})
}
