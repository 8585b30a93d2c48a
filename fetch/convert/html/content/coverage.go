package content

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// The checks in this file compare what the heuristics selected with the visible text of the page's main region.

// minRegionCoverage is the minimum fraction of the main region's text that the selection must contain.
const minRegionCoverage = 0.5

// findMainRegion returns the landmark that contains root, or else the article that contains the headline, or nil.
func (s *contentSelector) findMainRegion(root *dom.Node) *dom.Node {
	if landmark := root.Closest(dom.PageDepth, func(n *dom.Node) bool { return n.Is(dom.Landmark) }); landmark != nil {
		return landmark
	}
	return root.Closest(dom.PageDepth, func(n *dom.Node) bool { return n.Tag == atom.Article && n.Contains(s.headline) })
}

// includeLeadingText returns the ancestor of root that includes the page's own short text, which can score lower than
// the notice next to it. It returns root if there is no such text.
func (s *contentSelector) includeLeadingText(root *dom.Node) *dom.Node {
	if root.Contains(s.headline) {
		return root
	}
	isMarkedContent := root.Is(dom.Landmark|dom.ArticleBody) || root.Tag == atom.Article
	isNotice := (!isMarkedContent || !s.isPublished && (!root.Has(dom.AnyHeading) || hasLegalTitle(root))) &&
		isLegalNotice(root) ||
		!root.Is(dom.Landmark) && hasLegalName(root)
	if isMarkedContent && !isNotice {
		return root
	}
	scope := cmp.Or(s.findMainRegion(root.Parent), s.Body)
	heading, sentences := s.findLeadingText(scope, root)
	var leadingNode *dom.Node
	if s.headline == nil {
		leadingNode = findUntitledPost(scope, root)
	}
	switch {
	case leadingNode != nil && heading == nil:
	case isNotice && scope.Contains(s.headline):
		leadingNode = s.headline
	case len(sentences) == 0 && !root.Has(dom.AnyHeading) && isNotice:
		leadingNode = scope.FindRetained(func(n *dom.Node) bool {
			isList := n.Tag == atom.Table || n.Tag == atom.Ul || n.Tag == atom.Ol || n.Tag == atom.Dl
			isStructure := (isList || n.HeadingLevel() > 0 && n.Index < root.Index) && n.LinkCount == 0
			return !root.Contains(n) && !n.Contains(root) && (isStructure || scope != s.Body && isSentenceBlock(n))
		})
	case len(sentences) == 0:
	case isNotice:
		leadingNode = cmp.Or(heading, sentences[0])
	case s.headline == nil && heading != nil && startsWithHeadingLevel(root, heading.HeadingLevel()):
		leadingNode = heading
	case heading != nil && !root.Has(dom.AnyHeading):
		leadingNode = heading
	case scope == s.Body && s.headline == nil:
	case scope.ProseCharCount-root.ProseCharCount > dom.LongTextChars: // the page's own text is not short
	case len(sentences) > 1 && FindLeadingHeading(root) != nil, sentences[0].IsWithin(dom.WrapperDepth, dom.ArticleBody):
		leadingNode = sentences[0]
	}
	for leadingNode != nil && !root.Contains(leadingNode) {
		root = root.Parent
	}
	return root
}

// findLeadingText returns the sentence blocks in scope between s.headline and root, and the first heading there that
// precedes one of them, or nil.
func (s *contentSelector) findLeadingText(scope, root *dom.Node) (heading *dom.Node, sentences []*dom.Node) {
	var lastHeading *dom.Node
	scope.Walk(func(n *dom.Node) bool {
		if n.Removed || n.IsCard || n.Index >= root.Index || s.headline != nil && n.End <= s.headline.Index {
			return false
		}
		if n.HeadingLevel() > 0 && n.LinkCharCount == 0 && n != s.headline {
			lastHeading = n
		}
		if isSentenceBlock(n) {
			heading = cmp.Or(heading, lastHeading)
			sentences = append(sentences, n)
		}
		return n.Has(dom.AnyBlock)
	})
	return heading, sentences
}

// startsWithHeadingLevel reports whether the text of n starts with a heading of the given level.
func startsWithHeadingLevel(n *dom.Node, level int) bool {
	heading := FindLeadingHeading(n)
	return heading != nil && heading.HeadingLevel() == level
}

// hasLegalName reports whether the class or ID of n is typical of a disclaimer.
func hasLegalName(n *dom.Node) bool {
	return dom.ContainsAny(strings.ToLower(n.Class+n.ID), "legal", "disclaim", "disclosure", "fineprint", "fine-print",
		"small-print", "smallprint", "risk-warning")
}

// hasLegalTitle reports whether n starts with a heading that is typical of a disclaimer.
func hasLegalTitle(n *dom.Node) bool {
	heading := FindLeadingHeading(n)
	return heading != nil &&
		dom.HasAnyPrefix(dom.NormalizeWords(heading.VisibleText()), "important", "disclaimer", "disclosure", "legal")
}

// isLegalNotice reports whether the name or the wording of n marks it as a disclaimer or terms of use.
func isLegalNotice(n *dom.Node) bool {
	const (
		minLegalTerms  = 3
		maxNoticeChars = 20_000
	)
	smallPrint := n.FindTag(atom.Small)
	isSmallPrint := smallPrint != nil && smallPrint.CharCount == n.CharCount || n.Tag == atom.Small
	if isSmallPrint || n.Closest(dom.GrandparentDepth, hasLegalName) != nil {
		return true
	}
	if n.CharCount > maxNoticeChars {
		return false
	}
	text := n.RawText()
	termCount := 0
	for _, term := range [...]string{"liability", "liable", "warrant", "advice", "governed by", "without notice", "rights reserved", "permission", "jurisdiction"} {
		if strings.Contains(text, term) {
			termCount++
		}
	}
	return termCount >= minLegalTerms
}

// isSentenceBlock reports whether n is a block of mostly unlinked text that ends with sentence punctuation.
func isSentenceBlock(n *dom.Node) bool {
	const maxLinkDensity = 0.3
	if !n.IsBlock || n.HeadingLevel() > 0 || n.CharCount < dom.PhraseChars || n.LinkDensity() > maxLinkDensity ||
		!isLeafBlock(n) {
		return false
	}
	text := strings.TrimRight(n.RetainedText(), `"”')`)
	return dom.ContainsAny(text[max(len(text)-len("。"), 0):], ".", "!", "?", "。", "！", "？")
}

// textBlockTags are the tags that do not imply a role outside the text.
var textBlockTags = []atom.Atom{atom.Section, atom.Div, atom.Dl, atom.P, atom.Ul, atom.Ol, atom.Li, atom.Details, atom.Blockquote}

// isMislabeledSection reports whether n is content although its class name marks it as boilerplate: it is among the
// paragraphs of the main region, and has sentences, few links and no controls.
func (s *contentSelector) isMislabeledSection(n *dom.Node) bool {
	const maxLinkDensity = 0.25
	isPlainBlock := slices.Contains(textBlockTags, n.Tag) || n.Is(dom.DisplayBlock)
	if !isPlainBlock || n.Is(dom.Caption) || n.HasAttribute("role") || n.Has(dom.AnyField|dom.AnyTeaser|dom.AnyEmbed) ||
		n.CharCount < dom.PhraseChars {
		return false
	}
	hasHeading := FindLeadingHeading(n) != nil
	isTitledSection := hasHeading && (n.Tag == atom.Section || !n.Is(dom.Footer|dom.Sidebar)) && !s.isPublished
	isIllustratedText := n.LinkCount == 0 && !n.Is(dom.Byline|dom.Sidebar)
	if s.isLinkedSentence(n) {
		return isInsideText(n, false) && s.findMainRegion(n.Parent) != nil
	}
	if n.LinkDensity() > maxLinkDensity || !isTitledSection && (n.Has(dom.AnyImage) && !isIllustratedText || hasBylineChild(n)) {
		return false
	}
	if !isInsideText(n, isTitledSection) || s.findMainRegion(n.Parent) == nil || n.Find(isButton) != nil {
		return false
	}
	if !n.Has(dom.AnyTable) && !isSentenceBlock(n) && n.Find(isSentenceBlock) == nil &&
		(n.Is(dom.Control) || n.Find(isLongPhrase) == nil) {
		return false
	}
	text := strings.ToLower(n.RetainedText())
	isPrompt := isSubscriptionPrompt(text) || dom.ContainsAny(text, "subscribe", "sign up") || hasPromotionWording(text)
	return (!isPrompt || isTitledSection && n.Tag == atom.Section && n.LinkCount <= 1) &&
		!isRelatedSectionLabel(dom.NormalizeWords(text)) && (!n.Is(dom.Byline) || isTitledSection || !hasBylineWording(text))
}

// isButton reports whether n is a button, or a link with the class of one.
func isButton(n *dom.Node) bool { return n.Tag == atom.Button || n.Tag == atom.A && n.Is(dom.Control) }

// isLinkedSentence reports whether n, on a page that is not a published article, is marked only as related content and is
// a sentence that starts with a link and ends with unlinked words. A teaser has its label before the link.
func (s *contentSelector) isLinkedSentence(n *dom.Node) bool {
	if s.isPublished || n.Hints&dom.Boilerplate != dom.RelatedContent || !n.IsSmall() || n.LinkCount > maxIncidentalLinks {
		return false
	}
	paragraph := cmp.Or(n.FindTag(atom.P), n)
	isText := func(c *dom.Node) bool { return c.IsText() && c.CharCount > 0 }
	firstText := paragraph.Find(isText)
	lastChild := paragraph.LastChild
	if paragraph.CharCount != n.CharCount || firstText == nil || firstText.LinkCharCount == 0 {
		return false
	}
	return strings.HasSuffix(strings.TrimSpace(lastChild.Data), ".") && dom.NormalizeWords(lastChild.Data) != ""
}

// isLongPhrase reports whether n is an unlinked text node with as many words as a short sentence.
func isLongPhrase(n *dom.Node) bool {
	const minSpaces = 6
	return n.IsText() && n.LinkCharCount == 0 && len(strings.Fields(n.Data)) > minSpaces
}

// hasBylineChild reports whether a descendant of n is an author's name or a date.
func hasBylineChild(n *dom.Node) bool {
	for c := range n.Children() {
		if c.Has(dom.AnyByline) {
			return true
		}
	}
	return false
}

// isInsideText reports whether headings or paragraphs precede and follow n. n may be the last block if isTitledSection
// is true, if it has no links, or if it has a class that names related content but is structured as text.
func isInsideText(n *dom.Node, isTitledSection bool) bool {
	isText := func(c *dom.Node) bool {
		if c == nil {
			return false
		}
		isStructure := c.Tag == atom.Section || c.Tag == atom.Pre || c.Tag == atom.Table || c.HeadingLevel() > 0
		isTextBlock := c.IsBlock && c.CharCount > 0 && c.LinkCount == 0 && !c.Is(dom.Boilerplate) &&
			!c.Has(dom.AnyByline|dom.AnyField)
		return c.Tag == atom.P || (isStructure || isTextBlock && n.LinkCount == 0) && !c.Removed
	}
	mayBeLast := isTitledSection || n.LinkCount == 0 && !n.Is(dom.Footer) || n.Is(dom.RelatedContent) && n.LinkCount <= 1 ||
		(n.Tag == atom.Section || n.Tag == atom.Dl) && !n.Is(dom.Promotion|dom.Footer)
	isLastPart := n.Is(dom.Footer) && n.NextNonBlank() == nil && n.Parent.Tag == atom.Div &&
		n.Parent.CharCount < dom.LongTextChars
	if n.Tag == atom.Li || isLastPart {
		n = n.Parent
	}
	if n.Parent.Tag == atom.Div && n.Parent.CharCount == n.CharCount {
		n = n.Parent
	}
	return isText(n.PreviousNonBlank()) && (isText(n.NextNonBlank()) || mayBeLast)
}

// restorePostList returns the root of an index page and restores its lists of posts, if the selection root consists of a
// few featured teasers or a lead post. Otherwise it returns root.
func (s *contentSelector) restorePostList(root *dom.Node) *dom.Node {
	const (
		maxFeaturedTeasers = 3
		minTeaserShare     = 0.7
	)
	isArticle := s.Meta["og:type"] == "article" || s.Meta["article:published_time"] != ""
	if isArticle || s.isProduct || s.isDocumentation || root.ProseCharCount > dom.ArticleChars && !s.hasIndexTitle() {
		return root
	}
	teaserCount, teaserChars := 0, 0
	visit := func(n *dom.Node) bool {
		if n.Removed || !n.Has(dom.AnyTeaser) || !n.Has(dom.AnyParagraph) {
			return false
		}
		heading := FindLeadingHeading(n)
		if heading == nil || heading == s.headline || findHeadingTarget(s.Document, heading) == "" {
			return true
		}
		teaserCount++
		teaserChars += n.ProseCharCount
		return false
	}
	if visit(root) {
		root.Walk(visit)
	}
	isFeatured := teaserCount <= maxFeaturedTeasers && dom.ComputeRatio(teaserChars, root.ProseCharCount) >= minTeaserShare
	if !isFeatured && !s.isLeadPost(root) {
		return root
	}
	scope := s.findMainRegion(root)
	if scope == nil {
		scope = root.Closest(dom.WrapperDepth, func(n *dom.Node) bool { return n.Contains(s.headline) })
	}
	scope = cmp.Or(scope, root)
	if s.hasIndexTitle() && scope.CardCharCount > root.CardCharCount {
		root = scope
	}
	scope.Walk(func(n *dom.Node) bool {
		switch n.RemovedBy {
		case dom.RuleRelated, dom.RuleRelatedLabel, dom.RuleCardGroup, dom.RuleLinkGroup:
			n.UndoRemove()
			root = scope
		case dom.RuleFooter:
			if s.hasIndexTitle() && scope != s.Body && isCardGroup(n) {
				n.UndoRemove()
				root = scope
			}
		}
		return !n.Removed
	})
	if root.Contains(s.headline) {
		s.headline.Remove(dom.RuleHeadline)
	}
	root.MeasureSubtree(false)
	return root
}

// isLeadPost reports whether root is the unlinked lead post of an index page: it starts with its own heading below
// s.headline, and either it is short or s.headline is a name for a list of posts.
func (s *contentSelector) isLeadPost(root *dom.Node) bool {
	isBlock := func(n *dom.Node) bool { return n.HeadingLevel() > 0 || n.Has(dom.AnyParagraph) && isLeafBlock(n) }
	firstMatch := root.FindRetained(isBlock)
	if s.headline == nil || firstMatch == nil || firstMatch.HeadingLevel() <= s.headline.HeadingLevel() {
		return false
	}
	return s.hasIndexTitle() || !s.isPublished && root.ProseCharCount < dom.ShortTextChars
}

// hasIndexTitle reports whether s.headline is a short name for a list of posts.
func (s *contentSelector) hasIndexTitle() bool {
	if s.headline == nil || s.headline.CharCount >= dom.PhraseChars {
		return false
	}
	return dom.ContainsAny(" "+dom.NormalizeWords(s.headline.VisibleText())+" ",
		" blog ", " news ", " posts ", " articles ", " stories ", " journal ", " updates ", " archive ", " episodes ")
}

// restoreTrimmed restores the card groups and related sections in root if trim removed more than minRegionCoverage
// allows. charsBefore is the text length of root before trim.
func (s *contentSelector) restoreTrimmed(root *dom.Node, charsBefore int) {
	isArticle := s.isPublished && root.ProseCharCount-root.CardCharCount > dom.ShortTextChars ||
		root.ProseCharCount > dom.ArticleChars
	if isArticle || s.isProduct {
		return
	}
	var trimmedNodes []*dom.Node
	trimmedChars := 0
	root.Walk(func(n *dom.Node) bool {
		if n.RemovedBy == dom.RuleRelatedLabel || n.RemovedBy == dom.RuleCardGroup ||
			n.RemovedBy == dom.RuleLinkGroup && n.Has(dom.AnyImage) {
			trimmedNodes = append(trimmedNodes, n)
			trimmedChars += n.CharCount
		}
		return !n.Removed
	})
	if dom.ComputeRatio(charsBefore-trimmedChars, charsBefore) >= minRegionCoverage {
		return
	}
	for _, n := range trimmedNodes {
		n.UndoRemove()
	}
	root.MeasureSubtree(false)
}

// FormatCoverageCaveat returns a caveat if the subtrees in roots, which are in document order, contain less than
// minRegionCoverage of the paragraph text in the main region of d, or else "". Text for which isDeclaredBoilerplate is
// true is not counted.
func FormatCoverageCaveat(d *dom.Document, roots []*dom.Node) string {
	region := roots[0].Closest(dom.PageDepth, func(n *dom.Node) bool { return n.Is(dom.Landmark) })
	if region == nil {
		if region = d.Body.Find(func(n *dom.Node) bool { return n.Is(dom.Landmark) && !n.Hidden }); region == nil {
			return ""
		}
	}
	keptChars, omittedChars := 0, 0
	var visit func(n *dom.Node, isOmitted bool)
	visit = func(n *dom.Node, isOmitted bool) {
		if n.Hidden || n.IsCard || !n.Has(dom.AnyParagraph) || isDeclaredBoilerplate(n) {
			return
		}
		isOmitted = isOmitted || n.Removed
		if !isLeafBlock(n) {
			for c := n.FirstChildNode; c != nil; c = c.Next {
				visit(c, isOmitted)
			}
			return
		}
		for len(roots) > 0 && roots[0].End <= n.Index {
			roots = roots[1:]
		}
		if isOmitted || len(roots) == 0 || roots[0].Index >= n.End {
			omittedChars += n.CharCount
		} else {
			keptChars += n.CharCount
		}
	}
	visit(region, false)
	if omittedChars < dom.ShortTextChars || dom.ComputeRatio(keptChars, keptChars+omittedChars) >= minRegionCoverage {
		return ""
	}
	return fmt.Sprintf("about %d characters of text in the page's main region were left out as boilerplate; "+
		"raw returns the whole source", omittedChars)
}

// isDeclaredBoilerplate reports whether n is reliably not content, because of its tag or the rule that removed it.
func isDeclaredBoilerplate(n *dom.Node) bool {
	switch n.RemovedBy {
	case dom.RuleComments, dom.RuleOtherArticle, dom.RuleDuplicate, dom.RuleQuotedPost, dom.RuleRewritten, dom.RuleOverlay:
		return true
	}
	return n.Tag == atom.Nav || n.Tag == atom.Aside || n.Tag == atom.Footer || n.Tag == atom.Form && n.Removed ||
		n.Is(dom.Signature)
}
