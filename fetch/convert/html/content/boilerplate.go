package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// maxIncidentalLinks is the maximum number of links that do not form a menu or a list of links.
const maxIncidentalLinks = 2

// contentSelector selects the main content of a page by removing other nodes.
type contentSelector struct {
	*dom.Document
	headline                 *dom.Node // the heading that is the page's title, or nil
	isDocumentation          bool
	hasConsecutiveParagraphs bool        // the content consists of consecutive paragraphs
	isPublished              bool        // the page has a date, or declares itself an article
	isProduct                bool        // the page offers one product
	mayBeList                bool        // the page is not documentation, a product or an article
	contentForm              *dom.Node   // the ancestor of the fields, if the page is a form
	chapterLists             []*dom.Node // the tables of contents that link to other pages
	pageChars                int
	pageProseChars           int // the prose length of the page, excluding reader comments
}

// isShortPage reports whether the page is shorter than dom.ShortPageChars, which disables heuristic removals.
func (s *contentSelector) isShortPage() bool {
	return s.Body.CharCount < dom.ShortPageChars && (!s.isPublished || s.pageChars < dom.ShortPageChars)
}

// removeBoilerplate removes the elements whose tag, role or class marks them as boilerplate.
func (s *contentSelector) removeBoilerplate() {
	s.pageProseChars = s.Body.ProseCharCount
	s.pageChars = s.Body.CharCount
	s.mayBeList = !s.isDocumentation && !s.isProduct && !hasArticleText(s.Body)
	if s.Hints&(dom.Comments|dom.Reviews) != 0 && !s.IsDiscussion {
		s.removeComments()
	}
	s.removeOtherArticles()
	s.contentForm = s.findContentForm()
	s.Body.Walk(func(n *dom.Node) bool {
		if n.Removed || n.IsText() || n.Is(dom.Formula|dom.FormPart) || dom.IsDeclaration(n) && n.HeadingLevel() == 0 {
			return false
		}
		if n.Is(dom.TableOfContents|dom.Navigation) && s.isChapterList(n) {
			s.chapterLists = append(s.chapterLists, n)
			n.IsChapterList = true
			return false
		}
		if s.isBoilerplate(n) && !s.wrapsMainContent(n) {
			if !s.isMislabeledSection(n) {
				n.Remove(lookupBoilerplateRule(n))
				return false
			}
			clearBoilerplateHints(n)
		}
		if n.HeadingLevel() > 0 || n.Tag == atom.Dt {
			removeTitleControls(n)
			return false
		}
		return !dom.IsCodeBlock(n)
	})
	s.Body.MeasureSubtree(false)
}

var rulesByHint = [...]struct {
	hints dom.Hint
	rule  dom.Rule
}{
	{dom.Overlay, dom.RuleOverlay}, {dom.Footer, dom.RuleFooter}, {dom.RelatedContent, dom.RuleRelated},
	{dom.Navigation | dom.TableOfContents, dom.RuleNavigation}, {dom.Promotion, dom.RulePromotion},
	{dom.Sidebar, dom.RuleSidebar}, {dom.Byline, dom.RuleByline}, {dom.SiteHeader, dom.RuleHeader},
	{dom.Caption, dom.RuleCaption},
}

// lookupBoilerplateRule returns the rule for the strongest hint of n, for which isBoilerplate is true.
func lookupBoilerplateRule(n *dom.Node) dom.Rule {
	for _, entry := range rulesByHint {
		if n.Is(entry.hints) {
			return entry.rule
		}
	}
	return dom.RuleControl
}

// wrapsMainContent reports whether n contains the main content despite its boilerplate hints.
func (s *contentSelector) wrapsMainContent(n *dom.Node) bool {
	const (
		minLandmarkShare = 0.1
		minHeadlineShare = 0.2
		minOverlayShare  = 0.9
		dominantShare    = 0.9
		majorityShare    = 0.7
		maxLinkDensity   = 0.5
	)
	switch share := dom.ComputeRatio(n.ProseCharCount, s.pageProseChars); {
	case n.Has(dom.AnyLandmark) && (share > minLandmarkShare || isCardGroup(n)),
		n.Contains(s.headline) && share > minHeadlineShare,
		s.containsListItems(n):
		return true
	case n.Contains(s.contentForm),
		s.contentForm != nil && !n.Is(dom.Overlay) && n.Find(func(c *dom.Node) bool { return c.Is(dom.FormPart) }) != nil:
		return true
	case n.Is(dom.Footer) && n.IsSmall() && dom.HasAnyPrefix(n.VisibleText(), "©", "Copyright"):
		return false
	case s.hasTitledMain() && !n.IsWithin(dom.PageDepth, dom.Landmark) && !n.Has(dom.AnyLandmark):
		return false
	case n.Is(dom.Overlay):
		return share > minOverlayShare && !isConsentDialog(n)
	case n.Tag == atom.Nav || n.Tag == atom.Footer:
		return share > dominantShare && n.ProseCharCount > dom.TinyTextChars
	default:
		return share > dominantShare || share > majorityShare && n.LinkDensity() < maxLinkDensity
	}
}

// hasTitledMain reports whether s.headline is inside a main landmark that also has other content.
func (s *contentSelector) hasTitledMain() bool {
	main := s.headline.Closest(dom.SectionDepth, func(n *dom.Node) bool { return n.Is(dom.Landmark) })
	return main != nil && (main.CharCount-s.headline.CharCount > dom.SentenceChars || main.LinkCount > maxIncidentalLinks)
}

// containsListItems reports whether n contains the cards of a page that is a list. If n is marked as related content,
// the page must have little other text.
func (s *contentSelector) containsListItems(n *dom.Node) bool {
	const (
		minOwnCardShare   = 0.5
		dominantCardShare = 0.75
		minCardShare      = 0.33
	)
	if s.isProduct || !n.Is(dom.Sidebar|dom.RelatedContent) || dom.ComputeRatio(n.CardCharCount, n.CharCount) <= minOwnCardShare {
		return false
	}
	main := n.Closest(dom.SectionDepth, func(a *dom.Node) bool { return a.Is(dom.Landmark) })
	if main == nil {
		return false
	}
	share := dom.ComputeRatio(main.CardCharCount, main.CharCount)
	return share > dominantCardShare && main.ProseCharCount < dom.ShortTextChars ||
		share > minCardShare && !n.Is(dom.RelatedContent) && !s.isPublished
}

func (s *contentSelector) isBoilerplate(n *dom.Node) bool {
	switch n.Tag {
	case atom.A:
		if n.FirstChildNode == nil && !n.HasAttribute("href") { // n is a fragment target
			return false
		}
	case atom.Button:
		label := n.NextNonBlank()
		isTaskCheckbox := n.Attribute("role") == "checkbox" && label != nil && label.Tag == atom.Label && dom.IsTaskLabel(label)
		return !isTaskCheckbox && !isDisclosureButton(n) && !s.isContentButton(n)
	case atom.Form:
		return isConsentForm(n) || n.Has(dom.AnyField) && n.ProseCharCount < dom.ShortTextChars && (!s.isProduct || !hasPrice(n))
	case atom.Label:
		return n.CharCount < dom.LabelChars && !n.Has(dom.AnyHeading) && dom.IsFieldLabel(n)
	case atom.Tr, atom.Th, atom.Thead, atom.Tbody, atom.Dt, atom.Dd, atom.Code:
		return false
	}
	if n.Parent.Has(dom.AnyCodeBlock) && (n.Tag != atom.Td && dom.IsGutter(n) || isSourcePanel(n)) {
		return true
	}
	if !n.Is(dom.Boilerplate) || n.HeadingLevel() > 0 || n.Has(dom.AnyCodeBlock) || isTableValue(n) || s.isTopicalSection(n) ||
		s.isProductDetails(n) || s.isListSidebar(n) || s.isItemDetail(n) ||
		n.Is(dom.Byline|dom.Sidebar) && s.isMetadataList(n) {
		return false
	}
	isNote := n.Is(dom.Callout|dom.FootnoteArea) && !n.Is(dom.Overlay|dom.Promotion) && n.Tag != atom.Nav
	return !isNote && !isInSentence(n) && (s.isLayoutBoilerplate(n) || s.isArticleBoilerplate(n))
}

// isLayoutBoilerplate reports whether n is layout boilerplate. It checks n.Hints against link density and content,
// because names such as "header" and "menu" also occur in main content.
func (s *contentSelector) isLayoutBoilerplate(n *dom.Node) bool {
	const (
		relatedLinkDensity = 0.1
		menuLinkDensity    = 0.3
		textBoxLinkDensity = 0.6
		maxTextBoxLinks    = 10
		maxSidebarShare    = 0.2
		headerLinkDensity  = 0.4
	)
	linkDensity := n.LinkDensity()
	switch {
	case n.Is(dom.Overlay), n.Tag == atom.Nav, n.Is(dom.Footer) && n.Parent.Tag != atom.Blockquote:
		return true
	case n.Is(dom.RelatedContent) && !s.isDocumentation:
		hasOverlayLink := n.Tag == atom.Aside && n.LinkCount > 0 && n.LinkCharCount == 0
		return linkDensity > relatedLinkDensity || hasOverlayLink || n.Has(dom.AnyTeaser) ||
			n.Has(dom.AnyImage) && n.LinkCount > maxIncidentalLinks
	case n.Is(dom.Navigation|dom.TableOfContents) && (linkDensity > menuLinkDensity || !n.Has(dom.AnyParagraph|dom.AnyHeading)):
		return true
	case n.Is(dom.Promotion) && s.ControlledIDs[n.ID] && n.ID != "" && n.LinkCount == 0 && !n.Has(dom.AnyField): // a collapsible panel whose class is "disclosure"
		return false
	case n.Is(dom.Promotion) && n.ProseCharCount < dom.MaxBoxChars && (!s.isDocumentation || !n.Has(dom.AnyParagraph)):
		return true
	case n.Is(dom.Sidebar) && s.isDocumentation && n.Parent.Closest(dom.ComponentDepth, isTextSection) != nil: // a sidebar inside a documentation section
		return linkDensity > textBoxLinkDensity && (!n.Has(dom.AnyParagraph) || n.LinkCount > maxTextBoxLinks)
	case n.Is(dom.Sidebar):
		return linkDensity > menuLinkDensity ||
			(n.Tag == atom.Aside || dom.ComputeRatio(n.ProseCharCount, s.pageProseChars) < maxSidebarShare) &&
				!isAdjacentToParagraph(n)
	case n.Is(dom.SiteHeader) && !n.Contains(s.headline) && (n.IsBlock || !s.isDocumentation):
		return n.LinkCount > maxIncidentalLinks && linkDensity > headerLinkDensity ||
			n.Tag == atom.Header && n.Parent == s.Body && !n.Has(dom.AnyParagraph)
	}
	return false
}

// isArticleBoilerplate reports whether n is a byline, a control or a photo caption. In documentation, it is true only
// for controls.
func (s *contentSelector) isArticleBoilerplate(n *dom.Node) bool {
	switch {
	case s.isDocumentation:
		return n.Is(dom.Control) && n.CharCount < dom.LabelChars && !n.Has(dom.AnyHeading)
	case n.Is(dom.Byline):
		describesItem := n.Closest(dom.WidgetDepth, func(a *dom.Node) bool { return a.IsCard || a.Tag == atom.Dd }) != nil
		return n.CharCount < dom.MaxBoxChars && !describesItem && !n.Contains(s.headline) && !n.Has(dom.AnyTable|dom.AnyCodeSpan)
	case n.Is(dom.Control):
		return n.CharCount < dom.SentenceChars && !n.Has(dom.AnyHeading) && !isDisclosureButton(n)
	case n.Is(dom.Caption) && s.isPublished: // numbered captions are kept, because the text refers to them
		return n.CharCount < dom.TwoParagraphChars && !n.Parent.Has(dom.AnyCodeBlock|dom.AnyTable) && n.Tag != atom.Caption &&
			!n.Has(dom.AnyImage) && !s.isPhotoPostText(n) &&
			!dom.HasAnyPrefix(n.VisibleText(), "Fig", "Table", "Listing")
	}
	return false
}

// isListSidebar reports whether n is a sidebar of the article that contains a titled list of mostly unlinked text, such
// as the ingredients of a recipe or the key points of a report.
func (s *contentSelector) isListSidebar(n *dom.Node) bool {
	const maxLinkDensity = 0.5
	if n.Hints&dom.Boilerplate != dom.Sidebar || s.headline == nil || n.Index < s.headline.Index ||
		n.LinkDensity() > maxLinkDensity || n.Has(dom.AnyField|dom.AnyTeaser|dom.AnyByline) {
		return false
	}
	list := n.FindRetained(func(c *dom.Node) bool { return c.Tag == atom.Ul || c.Tag == atom.Ol })
	return list != nil && list.CharCount > dom.SentenceChars && FindLeadingHeading(n) != nil && s.findMainRegion(n.Parent) != nil
}

// isConsentForm reports whether the first heading of form refers to cookie settings.
func isConsentForm(form *dom.Node) bool {
	heading := form.FindRetained(func(n *dom.Node) bool { return n.HeadingLevel() > 0 })
	return heading != nil && strings.Contains(dom.NormalizeWords(heading.VisibleText()), "cookie") && isConsentDialog(form)
}

func isTextSection(n *dom.Node) bool {
	return n.Is(dom.DocSection) || n.Tag == atom.Section || n.Tag == atom.Dd
}

// isAdjacentToParagraph reports whether n is adjacent to a paragraph, which distinguishes a note from a sidebar.
func isAdjacentToParagraph(n *dom.Node) bool {
	isText := func(c *dom.Node) bool {
		return c != nil &&
			(c.Tag == atom.P || c.Tag == atom.Pre || c.HeadingLevel() > 1 || c.Has(dom.AnyParagraph) && isLeafBlock(c) ||
				c.Tag == atom.Aside && !c.Removed && c.Index < n.Index)
	}
	orderedList := n.FindTag(atom.Ol)
	return isText(n.PreviousNonBlank()) || isText(n.NextNonBlank()) || orderedList != nil && orderedList.HasAttribute("start")
}

// isInSentence reports whether n is inline and has text before or after it.
func isInSentence(n *dom.Node) bool {
	const minSurroundingChars = 12
	if n.Has(dom.AnyBlock) || n.Is(dom.Overlay) && n.Tag != atom.A && n.Prev != nil && !n.Prev.IsText() ||
		n.Attribute("role") == "tooltip" {
		return false
	}
	if n.Prev == nil && !n.Parent.IsBlock && isInSentence(n.Parent) {
		return true
	}
	surroundingChars := 0
	for _, text := range [...]*dom.Node{n.PreviousNonBlank(), n.NextNonBlank()} {
		if text != nil && text.IsText() {
			surroundingChars += text.CharCount
		}
	}
	return surroundingChars > minSurroundingChars
}

// isTableValue reports whether n is in a short table cell, where an author, a date or a button is data.
func isTableValue(n *dom.Node) bool {
	const maxCellLinks = 2
	cell := n.Closest(dom.GrandparentDepth, func(a *dom.Node) bool { return a.Tag == atom.Td })
	isFooter := n.Is(dom.Footer) && n.Has(dom.AnyBlock) && n.CharCount > dom.SentenceChars
	return cell != nil && cell.LinkCount <= maxCellLinks && cell.CharCount < dom.TinyTextChars && !n.Is(dom.Overlay) && !isFooter
}

// clearBoilerplateHints removes the boilerplate hints of section from it and from its descendants, whose classes often
// repeat its own.
func clearBoilerplateHints(section *dom.Node) {
	hints := section.Hints & dom.Boilerplate
	section.Hints &^= hints
	section.Walk(func(n *dom.Node) bool {
		n.Hints &^= hints
		return true
	})
}
