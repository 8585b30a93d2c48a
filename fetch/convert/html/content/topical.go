package content

import (
	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// isTopicalSection reports whether n is content about the topic that its class suggests, such as cookies or comments.
// It must have a heading, a table or code, be in the main region or in documentation, and have no button.
func (s *contentSelector) isTopicalSection(n *dom.Node) bool {
	const maxLinkDensity = 0.3
	switch {
	case n.HasAttribute("role") || n.Tag == atom.Dialog || n.Tag == atom.Nav || n.Has(dom.AnyField|dom.AnyByline) || n.LinkDensity() > maxLinkDensity:
		return false
	case n.Is(dom.SiteHeader|dom.Footer|dom.Sidebar) || !n.Is(dom.Overlay|dom.Comments) && !s.isDocumentation || n.Is(dom.Promotion) && !n.Has(dom.AnyParagraph):
		return false
	case !n.Has(dom.AnyHeading|dom.AnyTable|dom.AnyCodeSpan) || dom.ContainsAny(n.Class, "modal", "popup", "dialog", "banner", "toast", "tooltip"):
		return false
	}
	isContentRegion := func(a *dom.Node) bool { return a.Is(dom.Landmark|dom.ArticleBody) || a.Tag == atom.Article }
	inContent := s.isDocumentation || n.Closest(dom.PageDepth, isContentRegion) != nil
	title := FindLeadingHeading(n)
	isText := title != nil && n.CharCount > title.CharCount || n.Is(dom.Overlay) && n.Has(dom.AnyTable|dom.AnyCodeSpan)
	if n.Is(dom.Comments) && !s.isDocumentation { // reader comments may lack authors, but not under an unrelated heading
		isText = isText && title != nil && !s.isPublished &&
			!dom.ContainsAny(dom.NormalizeWords(title.VisibleText()), "repl", "respons", "thought", "discuss") &&
			(n.Has(dom.AnyCodeSpan|dom.AnyCodeBlock) || !dom.ContainsAny(dom.NormalizeWords(title.VisibleText()), "omment"))
	}
	return inContent && isText && n.Find(func(c *dom.Node) bool {
		return c.Tag == atom.Button && !c.Is(dom.CodeWidget) || n.Is(dom.Comments) && c.IsBlock && c.Is(dom.Comments)
	}) == nil
}
