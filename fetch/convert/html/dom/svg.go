package dom

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/internal/text/markdown"
)

const (
	maxIconBytes  = 4 << 10 // the maximum markup size of an SVG icon
	MaxLabelChars = 1000    // the length to which the joined labels of a diagram are truncated
)

// mayContainText reports whether svgMarkup, the markup of an svg element, has labels, is a figure, or is the icon of a
// cell, a list item or a row. Other svg elements are removed before parsing, because they are most of the bytes of many pages.
func (s *splitPage) mayContainText(svgMarkup []byte) bool {
	startTag, _, _ := bytes.Cut(svgMarkup, []byte(">"))
	isRowIcon := s.tagEnd > 0 && s.isAfterBlock &&
		(s.opensItem || ContainsAny(string(startTag), "check", `-x"`, "-x ", "xmark", "x-circle"))
	return (s.tableDepth > 0 || isRowIcon) && len(svgMarkup) < maxIconBytes ||
		s.figureDepth > 0 && (bytes.Contains(svgMarkup, []byte("<title")) || bytes.Contains(svgMarkup, []byte("aria-label"))) ||
		bytes.Contains(svgMarkup, []byte("<text")) || bytes.Contains(svgMarkup, []byte("<foreignObject"))
}

// markDrawing marks the svg or canvas element n as an Embed if it has several labels or is a figure with a description,
// and otherwise hides it.
func markDrawing(n *Node) {
	const maxIconLabels = 2 // in a table cell, an icon can have both an aria-label and a title
	inCell := n.Closest(WrapperDepth, func(a *Node) bool { return a.Tag == atom.Td }) != nil
	labels := DescribeDrawing(n)
	if n.Attribute("width") == "0" || n.Attribute("height") == "0" {
		labels = nil
	}
	if len(labels) > maxIconLabels || len(labels) > 1 && !inCell ||
		len(labels) == 1 && (n.Parent.Tag == atom.Figure || n.Tag == atom.Canvas) {
		n.Hints |= Embed
	} else {
		n.markHidden(RuleNotRendered)
	}
}

func DescribeDrawing(n *Node) []string {
	labels := collectSVGLabels(n.Node)
	if name := markdown.CleanLine(n.Attribute("aria-label")); name != "" && !slices.Contains(labels, name) {
		return append([]string{name}, labels...)
	}
	return labels
}

// collectSVGLabels returns each distinct text that svg displays or is described by, in source order.
func collectSVGLabels(svg *html.Node) (labels []string) {
	seenLabels := map[string]bool{"": true}
	var visit func(*html.Node)
	visit = func(parent *html.Node) {
		for c := parent.FirstChild; c != nil; c = c.NextSibling {
			isLabel := c.Data == "text" || c.Data == "foreignObject" || parent == svg && (c.Data == "title" || c.Data == "desc")
			switch {
			case c.Type != html.ElementNode || c.Data == "defs" || c.Data == "symbol" || isInvisibleSVGElement(c):
			case !isLabel:
				visit(c)
			default:
				// SVG editors write "Created with NAME" into desc.
				text := markdown.CleanLine(collectVisibleText(c))
				if !seenLabels[text] && !strings.HasPrefix(text, "Created with") {
					labels = append(labels, text)
					seenLabels[text] = true
				}
			}
		}
	}
	visit(svg)
	return labels
}

func isInvisibleSVGElement(element *html.Node) bool {
	const invisibleFlags = noVisibility | zeroOpacity | zeroScale | offScreenPosition | tinyFont | transparentFill
	for _, a := range element.Attr {
		style := a.Val
		switch a.Key {
		case "display", "visibility", "opacity", "font-size":
			style = a.Key + ":" + a.Val
		case "fill-opacity":
			style = "opacity:" + a.Val
		case "fill":
			style = "color:" + a.Val
		case "style":
		default:
			continue
		}
		if flags := parseStyle(style, nil).flags; flags&invisibleFlags != 0 && flags&entranceState == 0 || flags&noDisplay != 0 {
			return true
		}
	}
	return false
}

func collectVisibleText(label *html.Node) string {
	var text strings.Builder
	var visit func(*html.Node)
	visit = func(parent *html.Node) {
		for c := parent.FirstChild; c != nil; c = c.NextSibling {
			if c.Type == html.TextNode {
				text.WriteString(c.Data + " ")
			} else if !isInvisibleSVGElement(c) {
				visit(c)
			}
		}
	}
	visit(label)
	return text.String()
}
