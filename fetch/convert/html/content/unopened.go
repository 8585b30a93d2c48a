package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
)

const (
	maxNamedPanels     = 8   // the maximum number of panel labels in one caveat
	maxCheckedControls = 300 // the maximum number of controls checked, because each check traverses ancestors
)

// unopenedCaveatPrefix is the start of the caveat that names unopened panels.
const unopenedCaveatPrefix = "these tabs or panels are filled only on a click, and were not read: "

// FormatUnopenedCaveat returns a caveat that lists the tabs and disclosures in root whose panels a script fills on a
// click, or "".
func FormatUnopenedCaveat(d *dom.Document, root *dom.Node) string {
	var labels []string
	checkedCount := 0
	for _, control := range d.PanelControls {
		if len(labels) > maxNamedPanels {
			labels[maxNamedPanels] = "…"
			break
		}
		if !root.Contains(control) || control.CharCount < 2 || control.CharCount > dom.TwoSentenceChars ||
			!isInRetainedContent(control) {
			continue
		}
		checkedCount++
		if checkedCount > maxCheckedControls || !isPanelMissing(d, control) {
			continue
		}
		if label := "“" + textutil.Truncate(control.VisibleText(), maxAuthorChars) + "”"; !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	if len(labels) == 0 {
		return ""
	}
	return unopenedCaveatPrefix + strings.Join(labels, ", ")
}

// isInRetainedContent reports whether control belongs to the content, although it and its tab list are removed.
func isInRetainedContent(control *dom.Node) bool {
	tabList := control.Closest(dom.WrapperDepth, func(n *dom.Node) bool { return n.Attribute("role") == "tablist" })
	if tabList == nil {
		tabList = control
	}
	if tabList.Parent.CharCount <= tabList.CharCount && tabList.Parent.Removed { // the parent contains only the tab list
		tabList = tabList.Parent
	}
	return !control.Hidden && !tabList.Hidden &&
		tabList.Parent.Closest(dom.PageDepth, func(n *dom.Node) bool { return n.Removed }) == nil
}

func isPanelMissing(d *dom.Document, control *dom.Node) bool {
	href := control.Attribute("href")
	if control.Attribute("aria-selected") == "true" || control.HasAttribute("disabled") || href != "" && href[0] != '#' {
		return false
	}
	panel := d.NodesByID[control.Attribute("aria-controls")]
	if panel == nil && href != "" {
		panel = d.NodesByID[href[1:]]
	}
	if panel != nil &&
		(panel.CharCount > dom.PhraseChars || panel.Has(dom.AnyImage|dom.AnyEmbed) || panel.CharCount > 0 && !IsLoadingText(panel.RawText())) {
		return false
	}
	if control.Attribute("role") == "tab" {
		return hasTooFewPanels(control)
	}
	heading := control.Closest(dom.GrandparentDepth, func(n *dom.Node) bool { return n.HeadingLevel() > 0 || n.Tag == atom.Dt })
	if heading == nil || !control.HasAttribute("aria-controls") {
		return false // control opens a menu or toggles a setting
	}
	next := heading.NextNonBlank()
	return next == nil || next.CharCount == 0 && !next.Has(dom.AnyImage|dom.AnyEmbed)
}

// hasTooFewPanels reports whether the tab group of tab has at least one panel with content, but fewer such panels than
// tabs.
func hasTooFewPanels(tab *dom.Node) bool {
	const maxGroupNodes = 20_000
	const maxDistance = 5
	for group, depth := tab.Parent, 0; group != nil && depth < maxDistance && group.End-group.Index < maxGroupNodes; group, depth = group.Parent, depth+1 {
		tabCount, filledCount := 0, 0
		group.Walk(func(n *dom.Node) bool {
			switch n.Attribute("role") {
			case "tab":
				tabCount++
			case "tabpanel":
				if n.CharCount > 0 || n.Has(dom.AnyImage|dom.AnyEmbed) {
					filledCount++
				}
			default:
				return true
			}
			return false
		})
		if filledCount > 0 {
			return filledCount < tabCount
		}
	}
	return false
}
