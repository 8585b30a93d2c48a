package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// isProductPage reports whether the Open Graph, JSON-LD or microdata metadata of d declares a single product.
func isProductPage(d *dom.Document) bool {
	openGraphType := d.Meta["og:type"]
	return strings.Contains(openGraphType, "product") && !strings.Contains(openGraphType, "group") ||
		d.Meta["product:price:amount"] != "" || d.ProductItemCount == 1 || d.Body.HasClass("single-product") ||
		d.FindJSONLD("offers") != nil
}

// isProductDetails reports whether n describes the product although its markup is that of an overlay or a sidebar. On
// product pages, the description may be in a drawer, and the name and price in a column next to the images.
func (s *contentSelector) isProductDetails(n *dom.Node) bool {
	if !s.isProduct || !n.Is(dom.Overlay|dom.Sidebar) {
		return false
	}
	if n.Contains(s.headline) {
		return true
	}
	label := n.FindRetained(func(c *dom.Node) bool { return c.IsText() && c.CharCount > 0 && c.Parent.Tag != atom.Button })
	if label == nil || label.CharCount > dom.LabelChars || n.ProseCharCount < dom.SentenceChars {
		return false
	}
	return slices.Contains([]string{"description", "details", "specifications", "features", "information"},
		strings.TrimPrefix(dom.NormalizeWords(label.Data), "product "))
}
