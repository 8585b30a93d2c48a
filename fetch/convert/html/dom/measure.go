package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// Text length thresholds, in bytes without white space.
const (
	PhraseChars       = 20 // the length of a short phrase
	LabelChars        = 40 // the longest label of a control
	SentenceChars     = 80 // from this length, all of a block's text counts as prose
	TwoSentenceChars  = 2 * SentenceChars
	TinyTextChars     = 200 // a shorter page is nearly empty
	TwoParagraphChars = 2 * TinyTextChars
	ShortTextChars    = 600  // a shorter page may have more content in its script data than in its markup
	maxCardChars      = 700  // the longest teaser for another page
	MaxBoxChars       = 800  // the longest byline or promotion
	ShortPageChars    = 1000 // in a shorter page, only declared boilerplate is removed
	LongTextChars     = 2 * ShortTextChars
	ArticleChars      = 2 * ShortPageChars // a page with more prose is treated as an article
)

// TextSize counts the text in a subtree, without removed descendants. Characters are bytes other than white space.
type TextSize struct {
	CharCount      int
	LinkCharCount  int // the part of CharCount that is inside links
	LinkCount      int
	ProseCharCount int // the part of CharCount that is prose; see countProseChars
	CardCharCount  int // the part of CharCount that is inside cards
}

// inlineSize counts inline text that has not yet been attributed to its block.
type inlineSize struct{ charCount, linkCharCount int }

func (s TextSize) LinkDensity() float64 { return ComputeRatio(s.LinkCharCount, s.CharCount) }

// MeasureSubtree sets the sizes and features of n and its descendants, and returns the size of the inline text of n. inLink is
// true if an ancestor of n is a link. Removed nodes are not updated.
func (n *Node) MeasureSubtree(inLink bool) (inlineTextSize inlineSize) {
	const minLinkedHeadingDensity = 0.8
	n.TextSize = TextSize{}
	n.features = n.computeOwnFeatures()
	if n.Tag == atom.A && n.HasAttribute("href") {
		n.LinkCount = 1
		inLink = true
	}
	for c := n.FirstChildNode; c != nil; c = c.Next {
		switch {
		case c.Removed:
			continue
		case c.IsText():
			c.LinkCharCount = 0
			if inLink {
				c.LinkCharCount = c.CharCount
			}
			inlineTextSize = inlineSize{inlineTextSize.charCount + c.CharCount, inlineTextSize.linkCharCount + c.LinkCharCount}
		default:
			childSize := c.MeasureSubtree(inLink)
			inlineTextSize = inlineSize{
				inlineTextSize.charCount + childSize.charCount,
				inlineTextSize.linkCharCount + childSize.linkCharCount,
			}
		}
		n.TextSize = TextSize{
			n.CharCount + c.CharCount,
			n.LinkCharCount + c.LinkCharCount,
			n.LinkCount + c.LinkCount,
			n.ProseCharCount + c.ProseCharCount,
			n.CardCharCount + c.CardCharCount,
		}
		n.features |= c.features
	}
	if inLink && n.Has(AnyHeading|AnyImage) ||
		n.HeadingLevel() > 0 && n.LinkDensity() > minLinkedHeadingDensity && !isToggleHeading(n) ||
		inLink && n.Tag == atom.A && n.Has(AnyBlock) {
		n.features |= AnyTeaser
	}
	if n.Has(AnyTeaser) {
		n.markCards()
	}
	if n.Is(Declaration) { // type links in a declaration are not navigation
		n.LinkCharCount = 0
		n.LinkCount = 0
		n.ProseCharCount = n.CharCount
		n.features &^= AnyTeaser
		inlineTextSize = inlineSize{}
	}
	if !n.IsBlock {
		return inlineTextSize
	}
	n.ProseCharCount += countProseChars(n, inlineTextSize)
	if inlineTextSize.charCount-inlineTextSize.linkCharCount >= SentenceChars {
		n.features |= AnyParagraph
	}
	return inlineSize{}
}

// isToggleHeading reports whether the link in heading has no other page as its target, as in an accordion.
func isToggleHeading(heading *Node) bool {
	link := heading.FindTag(atom.A)
	return link != nil && HasAnyPrefix(link.Attribute("href"), "#", "javascript:")
}

// countProseChars returns how many characters of text, the inline text of block, count as prose: few for labels and
// links, and all for sentences, code and table cells.
func countProseChars(block *Node, text inlineSize) int {
	unlinkedChars := text.charCount - text.linkCharCount
	switch {
	case block.Tag == atom.Pre:
		return text.charCount
	case block.Tag == atom.Td, block.Tag == atom.Dt, block.Tag == atom.Dd:
		return unlinkedChars
	case unlinkedChars >= SentenceChars && unlinkedChars > text.linkCharCount:
		return text.charCount
	}
	return unlinkedChars * min(unlinkedChars+PhraseChars, SentenceChars) / SentenceChars
}

func (n *Node) computeOwnFeatures() (f Feature) {
	switch n.Tag {
	case atom.H1:
		f = AnyHeading | AnyTopHeading
	case atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		f = AnyHeading
	case atom.Pre:
		f = AnyCodeBlock
	case atom.Table:
		f = AnyTable
	case atom.Img:
		f = AnyImage
	case atom.Code, atom.Tt:
		f = AnyCodeSpan
	case atom.Input:
		if IsTextInput(n) {
			f = AnyField
		}
	}
	if n.IsBlock {
		f |= AnyBlock
	}
	if n.declaresColor {
		f |= anyColor
	}
	if n.Is(Landmark) {
		f |= AnyLandmark
	}
	if n.Is(Formula) {
		f |= AnyFormula
	}
	if n.Is(Author | Date) {
		f |= AnyByline
	}
	if n.Is(Embed) {
		f |= AnyEmbed
	}
	if n.Is(Gutter) {
		f |= AnyGutter
	}
	return f
}

func IsTextInput(field *Node) bool {
	switch field.Attribute("type") {
	case "hidden", "checkbox", "radio", "submit", "button", "image", "range", "number":
		return false
	}
	return true
}

// markCards marks the children of n as cards if most of its text is in teasers with the same tag and class.
func (n *Node) markCards() {
	const (
		minSimilarCards = 2
		minTeaserShare  = 0.5
	)
	similarTeaserCount, teaserChars := 0, 0
	var previousTeaser *Node
	for c := range n.Children() {
		if isTeaser(c) {
			teaserChars += c.CharCount
			if previousTeaser != nil && previousTeaser.Data == c.Data && FirstClass(previousTeaser) == FirstClass(c) {
				similarTeaserCount++
			}
			previousTeaser = c
		}
	}
	if similarTeaserCount < minSimilarCards || ComputeRatio(teaserChars, n.CharCount) < minTeaserShare {
		return
	}
	for c := range n.Children() {
		c.IsCard = isTeaser(c)
		if c.IsCard {
			n.CardCharCount += c.CharCount - c.CardCharCount
			c.CardCharCount = c.CharCount
		}
	}
}

func FirstClass(n *Node) string {
	firstClass, _, _ := strings.Cut(strings.TrimSpace(n.Class), " ")
	return strings.TrimRight(firstClass, "0123456789")
}

func isTeaser(n *Node) bool {
	return n.Has(AnyTeaser) && n.CharCount > 0 && n.CharCount-n.CardCharCount < maxCardChars && n.Tag != atom.P &&
		n.Tag != atom.Figure &&
		n.HeadingLevel() == 0
}

// CountOwnParagraphChars returns the length of the unlinked text directly in n and in its child paragraphs.
func CountOwnParagraphChars(n *Node) (charCount int) {
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if !c.Removed && (c.Tag == atom.P || c.IsText()) {
			charCount += c.CharCount - c.LinkCharCount
		}
	}
	return charCount
}
