package content

import (
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// The functions in this file prevent the removal of dates, authors and links from the items of a list page. Next to an
// article they are boilerplate, but on a list page they are data.

// hasArticleText reports whether the child paragraphs of body, or of one of its descendants, exceed dom.ShortPageChars.
func hasArticleText(body *dom.Node) bool {
	isArticleText := func(n *dom.Node) bool {
		return n.ProseCharCount > dom.ShortPageChars && dom.CountOwnParagraphChars(n) > dom.ShortPageChars &&
			!hasTitleParagraphs(n)
	}
	return isArticleText(body) || body.FindRetained(isArticleText) != nil
}

// hasTitleParagraphs reports whether about every second child of n is a paragraph that starts with a link and has a
// class, as in a list of titles and summaries.
func hasTitleParagraphs(n *dom.Node) bool {
	const minTitleShare = 0.4
	childCount, titleCount := 0, 0
	for c := range n.Children() {
		childCount++
		if c.Tag == atom.P && c.Class != "" && c.LinkCount > 0 && c.CharCount < dom.TwoSentenceChars && startsWithLink(c) {
			titleCount++
		}
	}
	return dom.ComputeRatio(titleCount, childCount) >= minTitleShare
}

// startsWithLink reports whether the first text in n is inside a link.
func startsWithLink(n *dom.Node) bool {
	firstText := n.Find(func(c *dom.Node) bool { return c.IsText() && c.CharCount > 0 })
	return firstText != nil && firstText.LinkCharCount > 0
}

// findListItem returns the list item that is n or contains n, or nil. It always returns nil unless s.mayBeList is true.
func (s *contentSelector) findListItem(n *dom.Node) *dom.Node {
	if !s.mayBeList {
		return nil
	}
	return n.Closest(dom.WidgetDepth, isListItem)
}

// isListItem reports whether n is a card, the description of a term, or one of several entries with the same tag and class.
func isListItem(n *dom.Node) bool {
	const (
		minSimilarSiblings = 2
		maxSiblingDistance = 4 // allows for items that consist of two alternating elements
	)
	if n.IsCard || n.Tag == atom.Dd {
		return true
	}
	if !isLinkedEntry(n) {
		return false
	}
	similarCount := 0
	for _, step := range [...]func(*dom.Node) *dom.Node{(*dom.Node).PreviousNonBlank, (*dom.Node).NextNonBlank} {
		sibling := step(n)
		for distance := 0; sibling != nil && distance < maxSiblingDistance; distance++ {
			if sibling.Tag == n.Tag && isLinkedEntry(sibling) && dom.FirstClass(sibling) == dom.FirstClass(n) {
				similarCount++
			}
			sibling = step(sibling)
		}
	}
	return similarCount >= minSimilarSiblings
}

// isLinkedEntry reports whether n is a short block with both links and unlinked text.
func isLinkedEntry(n *dom.Node) bool {
	hasEntryMarkup := n.IsBlock && n.Class != "" || n.Tag == atom.Li || n.Tag == atom.Article
	hasEntryLength := (n.CharCount >= dom.LabelChars || n.Tag == atom.P && n.CharCount >= dom.PhraseChars) &&
		n.CharCount <= dom.MaxBoxChars
	return hasEntryMarkup && hasEntryLength && n.LinkCount > 0 && n.LinkCharCount < n.CharCount
}

// isItemDetail reports whether n is a short part of a list item, with no boilerplate hint other than those of a header,
// a footer or a byline.
func (s *contentSelector) isItemDetail(n *dom.Node) bool {
	const detailHints = dom.SiteHeader | dom.Footer | dom.Byline
	if n.Is(dom.Boilerplate&^detailHints) || n.CharCount > dom.TinyTextChars {
		return false
	}
	item := s.findListItem(n.Parent)
	return item != nil && item.CharCount > n.CharCount
}

// includeListRegion returns the ancestor of root that contains the main landmark, if root is only the introduction to
// the cards in that landmark. Otherwise it returns root.
func (s *contentSelector) includeListRegion(root *dom.Node) *dom.Node {
	if !s.mayBeList || root.IsWithin(dom.PageDepth, dom.Landmark) {
		return root
	}
	landmark := s.Body.FindRetained(func(n *dom.Node) bool { return n.Is(dom.Landmark) })
	for landmark != nil && isCardGroup(landmark) && !root.Contains(landmark) {
		root = root.Parent
	}
	return root
}

// includeSiblingPosts returns the parent of the article element that contains root, if that is one of several posts on an
// index page: its heading links to another page, and is not s.headline. Otherwise it returns root.
func (s *contentSelector) includeSiblingPosts(root *dom.Node) *dom.Node {
	post := root.Closest(dom.WrapperDepth, func(n *dom.Node) bool { return n.Tag == atom.Article })
	if post == nil || post.Contains(s.headline) {
		return root
	}
	isLinkedPost := func(n *dom.Node) bool {
		if n == nil || n.Removed || n.Tag != atom.Article || dom.FirstClass(n) != dom.FirstClass(post) {
			return false
		}
		heading := FindLeadingHeading(n)
		return heading != nil && findHeadingTarget(s.Document, heading) != ""
	}
	if !isLinkedPost(post) || !isLinkedPost(post.NextNonBlank()) && !isLinkedPost(post.PreviousNonBlank()) {
		return root
	}

	return post.Parent
}

// isCardGroup reports whether most of the text of n is in cards.
func isCardGroup(n *dom.Node) bool { return dom.IsMajority(n.CardCharCount, n.CharCount) }

// isListContent reports whether the group of links n belongs to the list that is the page's content: it is part of an
// item, or it consists of cards that directly follow the headline or are typical of the page.
func (t *boilerplateTrimmer) isListContent(n *dom.Node) bool {
	const minCardShare = 0.25
	if t.findListItem(n) != nil {
		return true
	}
	followsHeadline := t.headline != nil && t.headline.Index < n.End && t.proseCharsBefore < dom.ShortTextChars
	isLeading := followsHeadline && !t.isPublished && !t.isProduct
	isTypical := t.mayBeList && dom.ComputeRatio(t.root.CardCharCount, t.root.CharCount) > minCardShare
	return isCardGroup(n) && (isLeading || isTypical)
}

// isItemDate reports whether n is in a list item and phrase, its normalized text, contains a digit, as a date does.
func (t *boilerplateTrimmer) isItemDate(n *dom.Node, phrase string) bool {
	return strings.ContainsFunc(phrase, unicode.IsDigit) && t.findListItem(n) != nil
}
