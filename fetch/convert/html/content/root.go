// Package content selects the main content or the posts of a parsed page, and reads its metadata. It marks other nodes
// as removed, each with the rule that removed it.
package content

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/page"
)

// Selection is the main content of a page.
type Selection struct {
	IsDocumentation bool
	Root            *dom.Node
	Footnotes       []*dom.Node // the footnote blocks outside Root
}

// SelectMainContent returns the main content of d, and removes the boilerplate inside it. headline may be nil.
func SelectMainContent(d *dom.Document, headline *dom.Node, metadata page.Page) Selection {
	s := &contentSelector{Document: d, headline: headline, isDocumentation: metadata.Genre == page.Documentation}
	s.isProduct = isProductPage(d)
	s.isPublished = (metadata.Date != "" || d.Meta["og:type"] == "article") && !s.isProduct
	s.removeBoilerplate()
	root := s.findBestRoot()
	if s.isDocumentation {
		root = s.adjustDocumentationRoot(root)
	} else {
		root = s.includeSiblingPosts(s.includeListRegion(root))
		root = s.includeMetadataBlocks(s.includeLeadingText(root))
	}
	if s.URLs.IsLocal() && s.isApplication() {
		root = cmp.Or(s.findMainRegion(root), s.Body)
	}
	for s.contentForm != nil && !root.Contains(s.contentForm) {
		root = root.Parent
	}
	footnotes := s.findFootnotesAfter(root)
	charsBefore := root.CharCount
	s.trimBoilerplate(root)
	s.restoreTrimmed(root, charsBefore)
	root = s.restorePostList(root)
	if s.isApplication() && root.CharCount > 0 {
		restoreButtons(root)
	}
	return Selection{Root: root, IsDocumentation: s.isDocumentation, Footnotes: slices.DeleteFunc(footnotes, root.Contains)}
}

// findBestRoot returns the candidate element with the highest score, widened to include adjacent text and, on a short
// page, s.headline.
func (s *contentSelector) findBestRoot() *dom.Node {
	candidates := s.findCandidates()
	scoreRoot := s.scoreAsListing
	s.hasConsecutiveParagraphs = s.containsConsecutiveParagraphs(candidates)
	if s.hasConsecutiveParagraphs {
		scoreRoot = s.scoreAsArticle
	}
	bestRoot := s.Body
	bestScore := math.Inf(-1)
	for _, n := range candidates {
		if candidateScore := scoreRoot(n); candidateScore > bestScore {
			bestRoot = n
			bestScore = candidateScore
		}
	}
	// Paragraphs and code blocks next to bestRoot are part of the same text, such as its introduction.
	for bestRoot != s.Body && !bestRoot.Is(dom.ArticleBody|dom.Landmark) && bestRoot.Tag != atom.Article && hasSiblingText(bestRoot) {
		bestRoot = bestRoot.Parent
	}
	for s.headline != nil && !bestRoot.Contains(s.headline) && (s.isShortPage() || s.hasCardsBefore(bestRoot)) {
		bestRoot = bestRoot.Parent
	}
	return bestRoot
}

// hasCardsBefore reports whether cards occur between s.headline and n, in which case n is only the text below a list.
func (s *contentSelector) hasCardsBefore(n *dom.Node) bool {
	return !s.isPublished && !s.isDocumentation && !s.isProduct && s.measureSkippedText(n).CardCharCount > dom.TwoParagraphChars
}

// findCandidates returns the containers that have a substantial share of the page's text.
func (s *contentSelector) findCandidates() []*dom.Node {
	const (
		minProseShare = 0.1
		minTextShare  = 0.2
	)
	candidates := []*dom.Node{s.Body}
	s.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || n.IsText() || n.CharCount == 0 ||
			dom.ComputeRatio(n.ProseCharCount, s.Body.ProseCharCount) <= minProseShare &&
				dom.ComputeRatio(n.CharCount, s.Body.CharCount) < minTextShare {
			return false
		}
		if canBeRoot(n) {
			candidates = append(candidates, n)
		}
		return !dom.IsCodeBlock(n) && !n.Is(dom.Formula)
	})
	return candidates
}

func canBeRoot(n *dom.Node) bool {
	switch n.Tag {
	case atom.P, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dd, atom.Tbody, atom.Tr, atom.Blockquote, atom.Table, atom.A:
		return false
	}
	return n.HeadingLevel() == 0 && !dom.IsCodeBlock(n) && !n.Is(dom.Formula|dom.Callout|dom.FootnoteArea) &&
		(n.Tag != atom.Td || n.Has(dom.AnyBlock) || n.ProseCharCount > dom.ShortTextChars)
}

// containsConsecutiveParagraphs reports whether one of candidates has consecutive paragraphs, which distinguishes an
// article from a list or product page.
func (s *contentSelector) containsConsecutiveParagraphs(candidates []*dom.Node) bool {
	const (
		minUndatedChars = 1000
		minArticleChars = 200
	)
	minParagraphChars := minUndatedChars
	if s.isPublished {
		minParagraphChars = minArticleChars
	}
	return s.isDocumentation ||
		slices.ContainsFunc(candidates, func(n *dom.Node) bool { return dom.CountOwnParagraphChars(n) > minParagraphChars })
}

// scoreAsArticle scores n as the root of an article. The score increases with the share of the page's prose in n, with
// its prose density, and with its proximity to the headline.
func (s *contentSelector) scoreAsArticle(n *dom.Node) float64 {
	const (
		documentationDensityWeight = 0.3
		paragraphWeight            = 0.4
		maxParagraphShare          = 0.6
		cardPenalty                = 0.5
		headlineBonus              = 0.05
	)
	proseShare := computeLogRatio(n.ProseCharCount, s.Body.ProseCharCount)
	proseDensity := computeLogRatio(n.ProseCharCount, n.CharCount)
	if s.isDocumentation { // lists of links are content in documentation
		return proseShare + documentationDensityWeight*proseDensity + scoreSemanticMarkup(n)
	}
	paragraphShare := min(dom.ComputeRatio(dom.CountOwnParagraphChars(n), n.CharCount), maxParagraphShare)
	cardShare := dom.ComputeRatio(n.CardCharCount, n.CharCount)
	skippedShare := dom.ComputeRatio(s.measureSkippedText(n).ProseCharCount, s.Body.ProseCharCount)
	score := proseShare + proseDensity + paragraphWeight*paragraphShare - cardPenalty*cardShare - skippedShare
	if n.Contains(s.headline) {
		score += headlineBonus
	}
	return score + scoreSemanticMarkup(n)
}

// scoreAsListing scores n as the root of a list or product page. The score increases with the share of the page's text
// in n.
func (s *contentSelector) scoreAsListing(n *dom.Node) float64 {
	const (
		densityWeight = 0.4
		headlineBonus = 0.2
	)
	score := computeLogRatio(n.CharCount, s.Body.CharCount) + densityWeight*computeLogRatio(n.ProseCharCount, n.CharCount)
	if n.Contains(s.headline) {
		score += headlineBonus
	}
	return score + scoreSemanticMarkup(n)
}

// computeLogRatio returns the logarithm of part divided by total, smoothed so that it is finite if part is 0.
func computeLogRatio(part, total int) float64 {
	const smoothing = 0.02
	return math.Log(dom.ComputeRatio(part, total) + smoothing)
}

// scoreSemanticMarkup returns the bonus for article or landmark markup on n or on a wrapper with little other text.
func scoreSemanticMarkup(n *dom.Node) (score float64) {
	const (
		minWrappedShare  = 0.9
		articleBodyBonus = 0.6
		articleBonus     = 0.2
		landmarkBonus    = 0.4
	)
	isTightWrapper := func(a *dom.Node) bool { return dom.ComputeRatio(n.CharCount, a.CharCount) >= minWrappedShare }
	if n.Closest(dom.ContainerDepth, func(a *dom.Node) bool { return a.Is(dom.ArticleBody) && isTightWrapper(a) }) != nil {
		score += articleBodyBonus
	}
	if n.Closest(dom.ContainerDepth, func(a *dom.Node) bool { return a.Tag == atom.Article && isTightWrapper(a) }) != nil {
		score += articleBonus
	}
	if n.IsWithin(dom.PageDepth, dom.Landmark) {
		score += landmarkBonus
	}
	return score
}

// measureSkippedText returns the size of the text between the headline and n.
func (s *contentSelector) measureSkippedText(n *dom.Node) (skippedSize dom.TextSize) {
	for ; s.headline != nil && !n.Contains(s.headline); n = n.Parent {
		for c := n.Prev; c != nil && c.End > s.headline.Index; c = c.Prev {
			if !c.Removed {
				skippedSize.ProseCharCount += c.ProseCharCount
				skippedSize.CardCharCount += c.CardCharCount
			}
		}
	}
	return skippedSize
}

// findFootnotesAfter returns the footnote blocks that follow root.
func (s *contentSelector) findFootnotesAfter(root *dom.Node) (footnoteBlocks []*dom.Node) {
	if s.Hints&dom.FootnoteArea == 0 || root.FindTag(atom.Sup) == nil {
		return nil
	}
	s.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || n == root {
			return false
		}
		if n.Is(dom.FootnoteArea) && n.IsBlock && n.Index >= root.End {
			footnoteBlocks = append(footnoteBlocks, n)
			return false
		}
		return true
	})
	return footnoteBlocks
}

// hasSiblingText reports whether the siblings of n continue its text.
func hasSiblingText(n *dom.Node) bool {
	proseChars := 0
	for c := range n.Parent.Children() {
		if c.Tag == atom.P && c.Has(dom.AnyParagraph) || c.Tag == atom.Pre {
			proseChars += c.ProseCharCount
		}
		if c != n && c.Class == n.Class && (isSection(n) && isSection(c) || arePeerSections(n, c)) {
			return true
		}
	}
	return proseChars > dom.TinyTextChars
}

func isSection(n *dom.Node) bool {
	return n.Is(dom.DocSection) && n.Has(dom.AnyHeading) && n.Has(dom.AnyParagraph)
}

// arePeerSections reports whether a and b are section elements that start with headings of the same level.
func arePeerSections(a, b *dom.Node) bool {
	if a.Tag != atom.Section || b.Tag != atom.Section || b.Has(dom.AnyField) || isCardGroup(b) {
		return false
	}
	heading := FindLeadingHeading(a)
	return heading != nil && startsWithHeadingLevel(b, heading.HeadingLevel())
}
