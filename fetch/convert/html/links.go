package html

import (
	"cmp"

	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxLinkTextChars is the length to which link texts are truncated in the list of a page's links.
const maxLinkTextChars = 120

// collectLinks returns all links and frames in d. It must be called before any boilerplate is removed.
func collectLinks(d *dom.Document) page.Links {
	type link struct{ target, text string }
	const partsPerLine = 4
	links := make([]link, 0, d.Body.LinkCount)
	var actionTargets strings.Builder
	indexByTarget := make(map[string]int, d.Body.LinkCount)
	hiddenEnd := int32(0) // the end of the last hidden element that is not a closed menu
	for i := range d.Nodes {
		n := &d.Nodes[i]
		if n.Hidden && n.Index >= hiddenEnd && !isMenu(n) {
			hiddenEnd = n.End
		}
		target := readLinkTarget(n)
		if target == "" || d.URLs.LocalTarget(target) != "" {
			continue
		}
		if hasActionMarkup(n) {
			actionTargets.WriteString(target + "\n")
		}
		index, isKnown := indexByTarget[target]
		if !isKnown {
			index = len(links)
			indexByTarget[target] = index
			links = append(links, link{target: target})
		}
		if links[index].text == "" && n.Index >= hiddenEnd {
			links[index].text = describeLink(n)
		}
	}
	parts := make([]string, 0, partsPerLine*len(links))
	for _, l := range links {
		parts = append(parts, l.target, "\t", l.text, "\n")
	}
	return page.Links{
		Base: d.URLs.BaseURL, Lines: strings.Join(parts, ""), ActionTargets: actionTargets.String(), HasScripts: d.HasScripts(),
	}
}

// hasActionMarkup reports whether link has an attribute that Rails, Turbo, htmx or a wiki sets on state-changing links.
func hasActionMarkup(link *dom.Node) bool {
	for _, attribute := range link.Attr {
		switch attribute.Key {
		case "data-method", "data-turbo-method":
			if !strings.EqualFold(attribute.Val, "get") {
				return true
			}
		case "data-confirm", "data-turbo-confirm", "hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete":
			return true
		case "rel":
			if strings.Contains(strings.ToLower(attribute.Val), "nofollow") {
				return true
			}
		case "onclick":
			if strings.Contains(attribute.Val, "confirm(") {
				return true
			}
		}
	}
	return false
}

func isMenu(n *dom.Node) bool {
	const minLinkDensity = 0.8
	return n.LinkCount > 0 && n.LinkDensity() >= minLinkDensity &&
		(n.Tag == atom.Ul || n.IsWithin(dom.WidgetDepth, dom.Navigation|dom.Sidebar|dom.TableOfContents))
}

func readLinkTarget(n *dom.Node) string {
	target := ""
	switch n.Tag {
	case atom.A, atom.Area:
		target = n.Attribute("href")
	case atom.Meta: // DocFX's scripts load its tables of contents, and nothing else links to them
		if name := cmp.Or(n.Attribute("name"), n.Attribute("property")); name == "docfx:navrel" || name == "docfx:tocrel" {
			target = n.Attribute("content")
		}
	case atom.Frame, atom.Iframe:
		if !n.Is(dom.HidingHints) && n.Parent.Tag != atom.Noscript {
			target = n.Attribute("src")
		}
	}
	if target == "#" || len(target) > dom.MaxTargetBytes || strings.HasPrefix(target, dom.ObfuscatedEmailPath) {
		return ""
	}
	return dom.EncodeTarget(strings.TrimSpace(target))
}

// describeLink returns the text of link, or else its label. For a link around a card it returns the card's
// heading.
func describeLink(link *dom.Node) string {
	text := ""
	switch {
	case link.FirstChildNode != nil && link.FirstChildNode.Next == nil && link.FirstChildNode.IsText():
		text = link.FirstChildNode.Data
	case link.Has(dom.AnyHeading):
		text = link.Find(func(c *dom.Node) bool { return c.HeadingLevel() > 0 }).VisibleText()
	case link.CharCount > 0:
		text = link.VisibleText()
	}
	text = markdown.CleanLine(text)
	if text == "" {
		if image := link.FindTag(atom.Img); image != nil {
			text = image.Attribute("alt")
		}
		text = markdown.CleanLine(cmp.Or(link.Attribute("aria-label"), link.Attribute("title"), link.Attribute("alt"), text))
	}
	return textutil.Truncate(text, maxLinkTextChars)
}
