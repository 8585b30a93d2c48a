package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
)

// h1Bonus is added to the title similarity of an h1 element.
const h1Bonus = 35

// FindHeadline returns the heading element in d that is the page title, or nil.
func FindHeadline(d *dom.Document) *dom.Node {
	const (
		maxHeadlineLevel = 3
		levelStep        = 10
		minH3Score       = 2 * h1Bonus // for h2 it is lower by levelStep
		maxH1Count       = 2
	)
	tabTitle := dom.NormalizeWords(ReadTitleElement(d))
	openGraphTitle := dom.NormalizeWords(textutil.TakePrefix(d.Meta["og:title"], dom.MaxTitleChars))
	isProduct := isProductPage(d)
	var bestHeading *dom.Node
	bestScore, h1Count := 0, 0
	var lastHeadingByLevel [maxHeadlineLevel + 1]*dom.Node // the last candidate heading of each level
	d.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || !n.Has(dom.AnyHeading) {
			return false
		}
		if n.HeadingLevel() == 0 {
			return true
		}
		if n.HeadingLevel() > maxHeadlineLevel || n.CharCount == 0 || n.CharCount > dom.MaxTitleChars {
			return false
		}
		text := dom.NormalizeWords(n.VisibleText())
		score := max(
			scoreTitleSimilarity(text, tabTitle),
			scoreTitleSimilarity(text, openGraphTitle),
			scoreTitleSimilarity(strings.TrimLeft(text, "0123456789 "), tabTitle)-1,
		)
		if isSiteHeading(d, n, text, tabTitle, isProduct) || score < h1Bonus && tabTitle != "" && findHeadingTarget(d, n) != "" {
			return false
		}
		lastHeadingByLevel[n.HeadingLevel()] = n
		switch {
		case n.HeadingLevel() == 1:
			score += h1Bonus
			h1Count++
		case score < minH3Score-levelStep*(maxHeadlineLevel-n.HeadingLevel()):
			score = 0
		default:
			score -= h1Bonus + n.HeadingLevel()
		}
		if score > bestScore {
			bestHeading = findEnclosingHeading(n, text, lastHeadingByLevel[:n.HeadingLevel()])
			bestScore = score
		}
		return false
	})
	// An h1 that does not match tabTitle is a section heading if there are several h1 elements, or if a paragraph above
	// it contains the title.
	if bestScore == h1Bonus && (h1Count > maxH1Count || hasTitleParagraphBefore(d, bestHeading, tabTitle)) {
		return nil
	}
	return bestHeading
}

func hasTitleParagraphBefore(d *dom.Document, heading *dom.Node, title string) bool {
	for i := d.Body.Index; i < heading.Index && title != ""; i++ {
		n := &d.Nodes[i]
		if n.Tag == atom.P && n.LinkCount == 0 && n.CharCount < dom.MaxTitleChars &&
			n.IsWithin(dom.ParentDepth, dom.SiteHeader) &&
			n.IsWithin(dom.WrapperDepth, dom.ContentRegion) &&
			dom.NormalizeWords(n.VisibleText()) == title {
			return true
		}
	}
	return false
}

// findEnclosingHeading returns the heading in precedingNodes that contains text, as a class's heading contains its
// constructor's name, or else heading.
func findEnclosingHeading(heading *dom.Node, text string, precedingNodes []*dom.Node) *dom.Node {
	for _, precedingHeading := range precedingNodes {
		if precedingHeading != nil && strings.Contains(" "+dom.NormalizeWords(precedingHeading.VisibleText())+" ", " "+text+" ") {
			return precedingHeading
		}
	}
	return heading
}

// scoreTitleSimilarity scores heading against title from 0 to 100. Most titles start with the heading and end with the
// site's name.
func scoreTitleSimilarity(heading, title string) int {
	const (
		lengthWeight      = 40
		prefixScore       = 60
		commonPrefixScore = 50
		siteNameScore     = 3
		substringScore    = 10
		substringWeight   = 2
		minCommonPrefix   = 30
	)
	share := int(lengthWeight * dom.ComputeRatio(min(len(heading), len(title)), max(len(heading), len(title))))
	switch {
	case heading == "" || title == "":
		return 0
	case hasLeadingWords(title, heading), hasLeadingWords(heading, title):
		return prefixScore + share
	case len(heading) > minCommonPrefix && strings.HasPrefix(title, heading[:minCommonPrefix]):
		return commonPrefixScore
	case !strings.Contains(title, heading):
		return 0
	case strings.HasSuffix(title, " "+heading) && dom.IsMinority(share, lengthWeight):
		return siteNameScore
	case strings.Contains(" "+title+" ", " "+heading+" "):
		return substringScore + substringWeight*share
	}
	return 0
}

// hasLeadingWords reports whether text starts with words, followed by a space or by its end.
func hasLeadingWords(text, words string) bool {
	rest, hasPrefix := strings.CutPrefix(text, words)
	return hasPrefix && (rest == "" || rest[0] == ' ')
}

// isSiteHeading reports whether heading, whose normalized text is text, names the site and not the page. title is the
// normalized title element of d, and isProduct is true for a product page.
func isSiteHeading(d *dom.Document, heading *dom.Node, text, title string, isProduct bool) bool {
	// On a product page, the h1 element may be in a sidebar next to the images.
	layoutHints := dom.Overlay | dom.Footer | dom.HintIf(heading.HeadingLevel() > 1 || !isProduct, dom.Sidebar)
	layoutAncestor := heading.Closest(dom.ComponentDepth, func(n *dom.Node) bool {
		return n.Tag == atom.Nav || n.Is(layoutHints) && dom.IsMinority(n.CharCount, d.Body.CharCount)
	})
	if layoutAncestor != nil || heading.Is(dom.Navigation) ||
		text == dom.NormalizeWords(textutil.TakePrefix(d.Meta["og:site_name"], dom.MaxTitleChars)) && text != title {
		return true
	}
	isContentRegion := func(n *dom.Node) bool { return n.Tag == atom.Article || n.Is(dom.Landmark|dom.ArticleBody) }
	inContent := heading.Closest(dom.WidgetDepth, isContentRegion) != nil
	inSiteHeader := heading.IsWithin(dom.ComponentDepth, dom.SiteHeader) && !inContent
	target := findHeadingTarget(d, heading)
	isHome := target != "" && (target == "/" || strings.TrimSuffix(target, "/") == d.URLs.Origin)
	return isHome || (inSiteHeader || target != "") && strings.HasSuffix(title, " "+text) ||
		inSiteHeader && target != "" && !strings.HasPrefix(title, text)
}

// findHeadingTarget returns the URL of the other page that all of heading links to, or "".
func findHeadingTarget(d *dom.Document, heading *dom.Node) string {
	link := heading.FindTag(atom.A)
	if link == nil && heading.Parent.Tag == atom.A && heading.Parent.CharCount == heading.CharCount {
		link = heading.Parent
	}
	if link == nil || link.CharCount < heading.CharCount || strings.Contains(link.Attribute("href"), "#") {
		return ""
	}
	if target := d.URLs.Resolve(link.Attribute("href")); target != d.URLs.BaseURL {
		return target
	}
	return ""
}

// FindLeadingHeading returns the heading that the text of n starts with, or nil.
func FindLeadingHeading(n *dom.Node) *dom.Node {
	const maxDistance = 24
	visitedCount := 0
	firstMatch := n.Find(func(c *dom.Node) bool {
		visitedCount++
		return c.HeadingLevel() > 0 || c.IsText() && c.CharCount > 0 || visitedCount > maxDistance
	})
	if firstMatch == nil || firstMatch.HeadingLevel() == 0 {
		return nil
	}
	return firstMatch
}
