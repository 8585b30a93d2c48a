package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// maxTabs is the maximum number of tabs that are matched to their panels by position.
const maxTabs = 20

// writeTabLabel writes the label of the tab whose panel is n, because the tab list is removed.
func (r *Renderer) writeTabLabel(n *dom.Node) {
	if n.CharCount == 0 || !n.Is(dom.Panel) && (!n.Has(dom.AnyCodeBlock) || !n.IsWithin(dom.GrandparentDepth, dom.Panel)) {
		return
	}
	tab := r.Doc.NodesByID[n.Attribute("aria-labelledby")]
	if previousSibling := n.PreviousNonBlank(); tab == nil && previousSibling != nil && previousSibling.Tag == atom.Label {
		tab = previousSibling
	}
	if tab == nil {
		tab = findTabByPosition(n)
	}
	if tab == nil && n.Is(dom.Panel) {
		tab = findTabByReference(n)
	}
	if title := n.FirstAttribute("data-title", "data-label", "data-tab-title", "label"); tab == nil && title != "" {
		if len(title) <= dom.LabelChars && !n.Has(dom.AnyHeading) {
			r.writeBoldParagraph(title)
		}
		return
	}
	if tab == nil || tab.CharCount > dom.SentenceChars || !tab.IsSmall() || n.Contains(tab) {
		return
	}
	if tab.Closest(dom.ComponentDepth, func(a *dom.Node) bool { return a.Removed }) != nil {
		r.writeBoldParagraph(tab.VisibleText())
	}
}

func (r *Renderer) writeBoldParagraph(text string) {
	r.SeparateBlock()
	r.WriteStyled(markdown.Bold, func() { r.writeText(text) })
	r.Separate(markdown.ParagraphBreak)
}

// findTabByReference returns the short element before panel, or before its parent, that has the ID, name or data-tab
// value of panel in one of its attributes, or nil.
func findTabByReference(panel *dom.Node) (tab *dom.Node) {
	name := panel.FirstAttribute("data-tab", "name", "id")
	isTab := func(n *dom.Node) bool {
		isReference := func(a html.Attribute) bool { return strings.TrimPrefix(a.Val, "#") == name }
		return n.CharCount > 0 && n.CharCount <= dom.LabelChars && slices.ContainsFunc(n.Attr, isReference)
	}
	for _, n := range [...]*dom.Node{panel, panel.Parent} {
		sibling := n.PreviousNonBlank()
		for distance := 0; name != "" && tab == nil && sibling != nil && distance < maxTabs; distance++ {
			if isTab(sibling) {
				tab = sibling
			} else if sibling.IsSmall() {
				tab = sibling.Find(isTab)
			}
			sibling = sibling.PreviousNonBlank()
		}
	}
	return tab
}

// findTabByPosition returns the tab of the panel n, from a preceding list with as many tabs as there are panels.
func findTabByPosition(n *dom.Node) *dom.Node {
	tabList := n.Parent.PreviousNonBlank()
	panels := listLeadingElements(n.Parent)
	isTabList := func(c *dom.Node) bool { return c.Attribute("role") == "tablist" }
	if n.Attribute("role") == "tabpanel" && (tabList == nil || !tabList.Is(dom.Panel) && !isTabList(tabList)) {
		tabList, panels = findSiblingPanels(n)
		if tabList != nil && !isTabList(tabList) && tabList.IsSmall() {
			tabList = tabList.Find(isTabList)
		}
	}
	if tabList == nil || !tabList.Is(dom.Panel) && !isTabList(tabList) {
		return nil
	}
	tabs := listLeadingElements(tabList)
	if i := slices.Index(panels, n); i >= 0 && len(tabs) == len(panels) && len(tabs) > 1 {
		return tabs[i]
	}
	return nil
}

// findSiblingPanels returns the consecutive tab panels that include panel, and the node before them, which may be nil.
func findSiblingPanels(panel *dom.Node) (previous *dom.Node, panels []*dom.Node) {
	isPanel := func(n *dom.Node) bool { return n != nil && n.Attribute("role") == "tabpanel" }
	for count := 0; count < maxTabs && isPanel(panel.PreviousNonBlank()); count++ {
		panel = panel.PreviousNonBlank()
	}
	previous = panel.PreviousNonBlank()
	for ; isPanel(panel) && len(panels) < maxTabs; panel = panel.NextNonBlank() {
		panels = append(panels, panel)
	}
	return previous, panels
}

func listLeadingElements(parent *dom.Node) (elements []*dom.Node) {
	const maxNodes = 4 * maxTabs // each tab may also have an input and white space nodes
	for c, seenCount := parent.FirstChildNode, 0; c != nil && seenCount < maxNodes; c, seenCount = c.Next, seenCount+1 {
		if !c.IsText() && c.Tag != atom.Input {
			elements = append(elements, c)
		}
	}
	return elements
}
