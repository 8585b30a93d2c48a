package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// trimBoilerplate removes the boilerplate inside root that is identified only by its text or position.
func (s *contentSelector) trimBoilerplate(root *dom.Node) {
	if s.headline != nil && root.Contains(s.headline) && root != s.headline {
		s.removeBeforeHeadline(root)
		s.headline.Remove(dom.RuleHeadline)
	}
	t := boilerplateTrimmer{contentSelector: s, root: root, seenFingerprints: map[[2]uint64]bool{}}
	t.trimChildren(root)
	root.MeasureSubtree(false)
	s.removeTrailingHeadings(root)
}

// removeBeforeHeadline removes the labels and breadcrumbs in root that precede s.headline.
func (s *contentSelector) removeBeforeHeadline(root *dom.Node) {
	const maxProseShare = 0.2
	var precedingNodes []*dom.Node
	proseChars := 0
	for n := s.headline; n != root; n = n.Parent {
		for c := n.Prev; c != nil; c = c.Prev {
			if !c.Removed {
				precedingNodes = append(precedingNodes, c)
				proseChars += c.ProseCharCount
			}
		}
	}
	for _, n := range precedingNodes {
		isText := n.Has(dom.AnyCodeBlock) ||
			n.Has(dom.AnyParagraph) &&
				(s.isDocumentation || n.Tag == atom.P || n.Tag == atom.Blockquote || s.headline.HeadingLevel() > 1)
		isFeaturedPost := s.mayBeList && !s.isPublished && n.IsWithin(dom.GrandparentDepth, dom.Landmark) &&
			FindLeadingHeading(n) != nil && n.FindRetained(isSentenceBlock) != nil
		isText = isText || isFeaturedPost || s.isDocumentation && isIntroduction(n)
		isAnchor := !n.IsText() && n.FirstChildNode == nil && !n.Has(dom.AnyImage|dom.AnyEmbed) && !n.IsBlock
		n.RemoveIf(float64(proseChars) < maxProseShare*float64(root.ProseCharCount) && !isText && !isAnchor,
			dom.RuleAboveHeadline)
	}
}

// isIntroduction reports whether n, above a documentation headline, is text or a list of facts, or names the page's
// parent, as "Package java.util" does.
func isIntroduction(n *dom.Node) bool {
	const maxLinkDensity = 0.5
	isText := n.Tag == atom.Blockquote || n.HeadingLevel() > 0 || n.Tag == atom.P || n.FindTag(atom.P) != nil ||
		n.Tag == atom.Dl || n.FindTag(atom.Dl) != nil
	isLabelledLink := n.LinkCount == 1 && n.CharCount < dom.SentenceChars && n.LinkCharCount < n.CharCount-len("«")
	return isText && n.LinkDensity() < maxLinkDensity ||
		isLabelledLink && n.Parent.Has(dom.AnyHeading) && n.Parent.CharCount < dom.ShortTextChars
}

type boilerplateTrimmer struct {
	*contentSelector
	root             *dom.Node
	lastTextBlock    *dom.Node
	proseCharsBefore int                // the prose of root that precedes the current node
	seenFingerprints map[[2]uint64]bool // the hashes of each visited text block and of its list item
}

func (t *boilerplateTrimmer) trimChildren(parent *dom.Node) {
	for n := parent.FirstChildNode; n != nil; n = n.Next {
		if n.Removed || n.IsText() {
			continue
		}
		if !n.IsBlock && !n.Has(dom.AnyBlock) {
			if t.isPublished && !t.isDocumentation && isStandaloneInline(n) {
				t.trimTextBlock(n)
			}
			continue
		}
		proseChars := t.proseCharsBefore + n.ProseCharCount
		switch {
		case n == t.contentForm, dom.IsDeclaration(n), n.IsChapterList:
		case !t.isDocumentation && isResponsiveDuplicate(n),
			t.isProduct && (n.Tag == atom.Ul || n.Tag == atom.Table) && t.isRepeatedBlock(n):
			n.Remove(dom.RuleDuplicate)
		case dom.IsCodeBlock(n):
			t.removeLanguageLabel(n)
		case n.Is(dom.Formula), n.Is(dom.FootnoteArea), n.Tag == atom.Table && dom.IsDataTable(n, dom.FindTableRows(n)):
		case t.isNavigationLinks(n):
			n.Remove(dom.RuleLinkGroup)
			removeOrphanedHeading(n)
		case t.isUnrelatedCards(n) && !t.isSiblingPost(n):
			n.Remove(dom.RuleCardGroup)
			removeOrphanedHeading(n)
		case isLeafBlock(n):
			t.trimTextBlock(n)
		default:
			t.trimChildren(n)
		}
		t.proseCharsBefore = proseChars
	}
}

func isLeafBlock(n *dom.Node) bool {
	for c := range n.Children() {
		if c.Has(dom.AnyBlock) {
			return false
		}
	}
	return true
}

// isNavigationLinks reports whether n is a group of links that is navigation and not content.
func (t *boilerplateTrimmer) isNavigationLinks(n *dom.Node) bool {
	const (
		minLinkDensity  = 0.6
		maxTextShare    = 0.5
		minOutlineLinks = 3
		linkPageDensity = 0.35
	)
	if n.LinkCount == 0 || n.HeadingLevel() > 0 || n.Tag == atom.Li || n.Tag == atom.Dt || n.Tag == atom.Dd ||
		n.Has(dom.AnyCodeBlock) ||
		n.LinkDensity() < minLinkDensity ||
		dom.ComputeRatio(n.CharCount, t.root.CharCount) > maxTextShare {
		return false
	}
	if t.hasOnlySelfLinks(n) {
		return false
	}
	if n.LinkCount >= minOutlineLinks && t.isPageOutline(n) {
		return true
	}
	if t.isDocumentation || t.root.ProseCharCount < dom.TinyTextChars || t.isShortPage() ||
		t.root.LinkDensity() > linkPageDensity ||
		n.Has(dom.AnyParagraph) ||
		t.isListContent(n) {
		return false
	}
	isAtContentEdge := t.proseCharsBefore < dom.SentenceChars ||
		t.root.ProseCharCount-t.proseCharsBefore-n.ProseCharCount < dom.TinyTextChars
	if n.Tag == atom.Ul || n.Tag == atom.Ol || n.Tag == atom.P || n.Tag == atom.Dl {
		return isAtContentEdge && !hasIntroduction(n)
	}
	return (isAtContentEdge || n.Has(dom.AnyImage)) && (n.LinkCount > 1 || !n.Has(dom.AnyHeading))
}

// hasOnlySelfLinks reports whether each link in n points at n or one of its descendants, as in a short section whose
// heading is a permalink.
func (t *boilerplateTrimmer) hasOnlySelfLinks(n *dom.Node) bool {
	isOutgoingLink := func(c *dom.Node) bool {
		return c.Tag == atom.A && !n.Contains(t.NodesByID[t.URLs.LocalID(c.Attribute("href"))])
	}
	return n.Has(dom.AnyHeading) && n.Find(isOutgoingLink) == nil
}

// hasIntroduction reports whether a heading, or text that ends with a colon, precedes n.
func hasIntroduction(n *dom.Node) bool {
	const maxIntroductionChars = 500
	previousSibling := n.PreviousNonBlank()
	return previousSibling != nil && !previousSibling.Removed &&
		(previousSibling.HeadingLevel() > 0 || previousSibling.CharCount < maxIntroductionChars && strings.HasSuffix(previousSibling.VisibleText(), ":"))
}

// isPageOutline reports whether nearly all links in n point at fragments of this page.
func (t *boilerplateTrimmer) isPageOutline(n *dom.Node) bool {
	const (
		maxSummaryLinkDensity = 0.85
		minFragmentLinkShare  = 0.9
		leadingShare          = 0.2
	)
	fragmentLinkCount := 0
	n.Walk(func(c *dom.Node) bool {
		if c.Tag == atom.A && t.URLs.LocalID(c.Attribute("href")) != "" {
			fragmentLinkCount++
		}
		return c.Tag != atom.A && !c.Removed
	})
	isSummary := t.isDocumentation &&
		(n.Has(dom.AnyTable) && n.LinkCharCount < n.CharCount || n.LinkDensity() < maxSummaryLinkDensity) // a summary of members with their types
	return dom.ComputeRatio(fragmentLinkCount, n.LinkCount) >= minFragmentLinkShare && n.Tag != atom.P && !isSummary &&
		!completesSentence(n) &&
		(float64(t.proseCharsBefore) < leadingShare*float64(t.root.ProseCharCount) || !t.isDocumentation)
}

// completesSentence reports whether n is a list that completes the sentence before it.
func completesSentence(n *dom.Node) bool {
	previousSibling := n.PreviousNonBlank()
	return previousSibling != nil && previousSibling.Tag == atom.P && previousSibling.CharCount > dom.LabelChars &&
		hasIntroduction(n) &&
		!dom.ContainsAny(
			dom.NormalizeWords(previousSibling.VisibleText()),
			"this article", "this guide", "this post", "this page", "cover", "jump", "contents",
		)
}

// removeOrphanedHeading removes the heading before the removed block n, if its section has no other content.
func removeOrphanedHeading(n *dom.Node) {
	previous := n.PreviousNonBlank()
	nextSibling := n.NextNonBlank()
	if previous != nil && previous.HeadingLevel() > 0 &&
		(nextSibling == nil || nextSibling.HeadingLevel() > 0 && nextSibling.HeadingLevel() <= previous.HeadingLevel()) {
		previous.Remove(n.RemovedBy)
	}
}

// trimTextBlock removes the text block n if its wording marks it as boilerplate.
func (t *boilerplateTrimmer) trimTextBlock(n *dom.Node) {
	if n.CharCount == 0 || n.Tag == atom.Dt || n.Tag == atom.Dd {
		return
	}
	t.lastTextBlock = n
	phrase := ""
	if n.CharCount < dom.TwoSentenceChars && n.FindTag(atom.Code) == nil {
		phrase = dom.NormalizeWords(n.RetainedText())
	}
	teasers := t.findLabeledTeasers(n, phrase)
	switch {
	case t.isDocumentation && strings.HasSuffix(phrase, "reserved") && t.root.ProseCharCount-t.proseCharsBefore-n.ProseCharCount > dom.SentenceChars: // the first line of a license
	case t.isDocumentation, t.isShortPage() && !isRelatedSectionLabel(phrase):
		n.RemoveIf(n.HeadingLevel() == 0 && n.Tag != atom.Li && isControlLabel(phrase), dom.RuleBoilerplatePhrase)
	case teasers != nil:
		for _, teaser := range teasers {
			teaser.Remove(dom.RuleRelatedLabel)
		}
	case n.HeadingLevel() > 0 && isControlLabel(phrase):
		// A one-word heading, such as "Loading", may be a real section title.
		n.RemoveIf(dom.ContainsAny(phrase, " ", "advert"), dom.RuleBoilerplatePhrase)
	case n.HeadingLevel() == 0 && n.Tag != atom.Li && (isControlLabel(phrase) || isBoilerplateLine(phrase, n.LinkCharCount > 0)):
		n.RemoveIf(!t.isItemDate(n, phrase), dom.RuleBoilerplatePhrase)
	case n.CharCount < dom.SentenceChars && isRelatedSectionLabel(phrase):
		t.removeRelatedSection(n)
	case t.isPublished && t.isSelfPromotion(n):
		n.Remove(dom.RulePromotion)
	case t.isRepeatedBlock(n):
		n.Remove(dom.RuleDuplicate)
	}
}

// removeRelatedSection removes a label such as "Related posts" and the section that it introduces.
func (t *boilerplateTrimmer) removeRelatedSection(label *dom.Node) {
	const (
		maxSectionNodes = 100
		maxProseShare   = 0.3
		// A section is in the middle of the text if more than this share of the prose follows it.
		maxFollowingShare = 1.0 / 3
		minLinkShare      = 1.0 / 3
	)
	labelWrapper := label
	for labelWrapper.Parent != t.root && labelWrapper.Parent.CharCount == label.CharCount {
		labelWrapper = labelWrapper.Parent
	}
	section := []*dom.Node{labelWrapper}
	proseChars, linkChars := 0, 0
	for n := labelWrapper.Next; n != nil && len(section) < maxSectionNodes; n = n.Next {
		isSameOrHigherHeading := n.HeadingLevel() > 0 && (label.HeadingLevel() == 0 || n.HeadingLevel() <= label.HeadingLevel())
		if isSameOrHigherHeading && !n.Removed && n.LinkCharCount == 0 ||
			n.Tag == atom.P && n.Has(dom.AnyParagraph) && label.HeadingLevel() == 0 {
			break
		}
		if n.Has(dom.AnyCodeBlock|dom.AnyTable) && !n.Removed {
			return
		}
		if !n.Removed {
			section = append(section, n)
			proseChars += n.ProseCharCount
			linkChars += n.LinkCharCount
		}
	}
	// Without links, "Related work" and "Recommended: 8 GB" introduce content.
	words := dom.NormalizeWords(label.VisibleText())
	if linkChars == 0 && proseChars > 0 && (strings.HasPrefix(words, "related") || words == "recommended") {
		return
	}
	isInMiddle := dom.ComputeRatio(t.root.ProseCharCount-t.proseCharsBefore-proseChars, t.root.ProseCharCount) > maxFollowingShare
	if float64(proseChars) > maxProseShare*float64(t.root.ProseCharCount) ||
		isInMiddle && float64(linkChars) < minLinkShare*float64(proseChars) {
		section = section[:1]
	}
	for _, n := range section {
		n.Remove(dom.RuleRelatedLabel)
	}
}

// removeTrailingHeadings removes the last headings in n if their sections were removed. It reports whether n
// still has text.
func (s *contentSelector) removeTrailingHeadings(n *dom.Node) bool {
	lastChild := n.FirstChildNode
	for lastChild != nil && lastChild.Next != nil {
		lastChild = lastChild.Next
	}
	hasRemovedContent := false
	for c := lastChild; c != nil; c = c.Prev {
		switch {
		case c.Removed:
			hasRemovedContent = hasRemovedContent || c.CharCount > 0 || c.Has(dom.AnyField)
		case c.CharCount == 0 && !c.Has(dom.AnyImage|dom.AnyFormula|dom.AnyEmbed|dom.AnyField):
			hasRemovedContent = hasRemovedContent || c.IsBlock && !s.isDocumentation
		case c.HeadingLevel() > 1 && c.LinkCharCount == 0 && !c.Is(dom.Declaration) && (hasRemovedContent || c.CharCount == n.CharCount):
			c.Remove(dom.RuleEmptySection)
		case !c.Has(dom.AnyHeading) || c.HeadingLevel() > 0 || c.Has(dom.AnyTeaser) || s.removeTrailingHeadings(c):
			return true
		}
	}
	return false
}

// isUnrelatedCards reports whether n is a group of teasers near the end of a page that is not a list.
func (t *boilerplateTrimmer) isUnrelatedCards(n *dom.Node) bool {
	const (
		minCardShare      = 0.7
		listPageCardShare = 0.4
		minPrecedingShare = 0.5
	)
	return !t.isDocumentation && dom.ComputeRatio(n.CardCharCount, n.CharCount) > minCardShare &&
		float64(t.root.CardCharCount) < listPageCardShare*float64(t.root.CharCount) &&
		float64(t.proseCharsBefore) > minPrecedingShare*float64(t.root.ProseCharCount-n.ProseCharCount)
}

// removeLanguageLabel removes the language name above the code block code, because the fence repeats it.
func (t *boilerplateTrimmer) removeLanguageLabel(code *dom.Node) {
	const maxLanguageChars = 12
	label := t.lastTextBlock
	if before := code.PreviousNonBlank(); before != nil && before.Tag == atom.Span {
		label = before
	}
	t.lastTextBlock = nil
	if label != nil && (label.Tag == atom.Div || label.Tag == atom.Span) && label.CharCount < maxLanguageChars {
		label.RemoveIf(label.CharCount > 0 && strings.EqualFold(label.RetainedText(), dom.FindCodeLanguage(code)),
			dom.RuleRewritten)
	}
}

// isSelfPromotion reports whether the paragraph n advertises another article or a subscription.
func (t *boilerplateTrimmer) isSelfPromotion(n *dom.Node) bool {
	const (
		maxPromotionChars  = 4 * dom.SentenceChars
		minArticleMultiple = 3
	)
	if n.LinkCount == 0 || n.CharCount > maxPromotionChars || n.CharCount < dom.PhraseChars ||
		t.root.ProseCharCount < minArticleMultiple*n.CharCount {
		return false
	}
	text := n.VisibleText()
	isHeadline := n.LinkCharCount == n.CharCount && n.LinkCount == 1 && text == strings.ToUpper(text) &&
		text != strings.ToLower(text)
	isAtContentEdge := t.proseCharsBefore < dom.TinyTextChars || t.root.ProseCharCount-t.proseCharsBefore < dom.ShortTextChars
	return isHeadline || isAtContentEdge && isSubscriptionPrompt(strings.ToLower(text))
}

// isSiblingPost reports whether n is an article element directly in t.root that follows another one of its class.
func (t *boilerplateTrimmer) isSiblingPost(n *dom.Node) bool {
	previous := n.PreviousNonBlank()
	return n.Tag == atom.Article && n.Parent == t.root && previous != nil && !previous.Removed && previous.Tag == atom.Article &&
		!previous.Contains(t.headline) && dom.FirstClass(previous) == dom.FirstClass(n)
}
