package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (d *Document) readAttributes(n *Node) {
	var class *classInfo
	for _, a := range n.Attr {
		switch a.Key {
		case "class":
			n.Class = a.Val[:min(len(a.Val), maxClassBytes)]
			class = d.lookupClass(a.Val)
			n.Hints |= class.hints
		case "id":
			n.ID = a.Val
			d.registerID(a.Val, n)
		case "role":
			n.Hints |= lookupRoleHints(a.Val)
			n.applyTableRole(a.Val)
			if a.Val == "tab" {
				d.PanelControls = append(d.PanelControls, n)
			}
		case "aria-expanded":
			if a.Val == "false" {
				d.PanelControls = append(d.PanelControls, n)
			}
		case "aria-busy":
			n.Hints |= HintIf(a.Val == "true", LoadingIndicator)
		case "data-diff", "data-diff-type", "data-line-type", "data-code-marker":
			n.Hints |= lookupNameHints(a.Val) & (DiffAdded | DiffRemoved)
			n.Hints |= HintIf(a.Val == "+", DiffAdded) | HintIf(a.Val == "-", DiffRemoved)
		case "itemprop":
			n.Hints |= lookupPropertyHints(a.Val)
		case "rel":
			n.Hints |= HintIf(a.Val == "author", Author)
		case "itemtype":
			if strings.HasSuffix(a.Val, "/Product") {
				d.ProductItemCount++
			}
			if ContainsAny(a.Val, listThreadTypes()...) {
				n.Hints |= ForumMarkup
			}
		case "data-testid", "data-role", "data-component", "slot":
			n.Hints |= d.lookupClass(a.Val).hints &^ classOnlyHints
		case "epub:type":
			n.Hints |= lookupRoleHints("doc-" + a.Val)
		case "hidden":
			n.Hints |= DisplayNone
			if a.Val == "until-found" {
				n.Hints |= Panel
			}
		case "popover":
			n.Hints |= DisplayNone
		case "aria-hidden":
			if a.Val == "true" {
				n.Hints |= AriaHidden
			}
		case "aria-controls", "data-target", "data-bs-target", "data-definition":
			d.ControlledIDs[strings.TrimPrefix(a.Val, "#")] = true
		case "popovertarget":
			if n.FirstChild != nil && n.FirstChild.Type == html.TextNode && isNumberText(n.FirstChild.Data) {
				d.ControlledIDs[a.Val] = true
			}
		case "fxlayout":
			n.Hints |= FlexContainer
		case "data-tab":
			n.Hints |= HintIf(n.IsBlock, Panel)
		case "data-as":
			n.IsBlock = n.IsBlock || a.Val == "p"
		case "data-line":
			n.Hints |= CodeLine
		case "data-math", "data-tex", "data-latex":
			n.Hints |= Formula
		case "data-footnotes":
			n.Hints |= FootnoteArea
		case "data-cfemail":
			n.restoreEmail(a.Val)
		case "data-preloaded":
			d.Meta[a.Key] = a.Val
		}
	}
	d.applyStyle(n, class)
}

// applyGrammarElement sets the tag or block display of n if it is a grammar element of the ECMAScript specification,
// such as emu-production.
func (n *Node) applyGrammarElement() {
	switch n.Data {
	case "emu-production", "emu-rhs":
		n.IsBlock = true
	case "emu-t":
		n.Tag = atom.Code
	case "emu-opt":
		n.Tag = atom.Sub
	}
}

// hasTextDerivedID reports whether the ID of n is probably derived from its text, as in a section about cookies.
// Such an ID gives no hint about the element's role.
func (d *Document) hasTextDerivedID(n *Node) bool {
	const maxLeadingChildren = 8
	if n.Tag == atom.Body {
		return false
	}
	if !n.IsBlock || n.HeadingLevel() > 0 || n.Tag == atom.Dt || n.Tag == atom.Dl || n.Tag == atom.Tr || n.Tag == atom.P {
		return true
	}
	isMember := strings.ContainsAny(n.ID, "(,.") || HasAnyPrefix(n.ID, "method-", "attribute-", "option-", "param-")
	isData := n.Tag == atom.Table &&
		slices.ContainsFunc(d.listLeadingDescendants(n), func(c Node) bool { return c.Tag == atom.Th })
	if isMember || isData || n.Is(FootnoteArea|Declaration) {
		return true
	}
	for c, seenCount := n.FirstChildNode, 0; c != nil && seenCount < maxLeadingChildren && !n.Is(DocSection); c, seenCount = c.Next, seenCount+1 {
		if c.HeadingLevel() > 0 && c.IsSmall() {
			heading := normalizeWithoutSpaces(c.RawText())
			id := normalizeWithoutSpaces(n.ID)
			return strings.Contains(heading, strings.TrimSuffix(id, "s")) || heading != "" && strings.Contains(id, heading)
		}
	}
	return n.Is(DocSection)
}

// hasOwnPermalink reports whether n starts with a permalink to n.ID, as members in an API reference do.
func (d *Document) hasOwnPermalink(n *Node) bool {
	isHeading := func(a *Node) bool { return a.Parent == n && a.HeadingLevel() > 0 }
	leadingNodes := d.listLeadingDescendants(n)
	for i := range leadingNodes {
		link := &leadingNodes[i]
		href := link.Attribute("href")
		if href != "#"+n.ID && d.URLs.LocalID(href) != n.ID {
			continue
		}
		if link.Parent == n && link.Is(Permalink) || link.Closest(WrapperDepth, isHeading) != nil {
			return true
		}
	}
	return false
}

// listLeadingDescendants returns at most smallSubtreeNodes descendants of n, in document order.
func (d *Document) listLeadingDescendants(n *Node) []Node {
	return d.Nodes[n.Index+1 : min(n.End, n.Index+smallSubtreeNodes)]
}

func normalizeWithoutSpaces(s string) string { return strings.ReplaceAll(NormalizeWords(s), " ", "") }
