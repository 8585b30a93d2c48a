package content

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// findContentForm returns the ancestor of the fields if the page's purpose is a form, or nil. It marks the fields,
// labels and buttons with FormPart.
func (s *contentSelector) findContentForm() *dom.Node {
	const maxFormProseChars = 4 * dom.ShortTextChars
	if s.isDocumentation || s.isPublished || s.isProduct || s.Body.CardCharCount > dom.TinyTextChars {
		return nil
	}
	var form *dom.Node
	inputCount := 0
	for _, n := range s.FormFields {
		if !dom.IsEditableField(n) || !s.isInContent(n) {
			continue
		}
		if n.Tag != atom.Input || dom.IsTextInput(n) || n.Attribute("type") == "number" {
			inputCount++
		}
		for form = cmp.Or(form, n.Parent); !form.Contains(n); {
			form = form.Parent
		}
	}
	if inputCount == 0 {
		return nil
	}
	form = cmp.Or(form.Closest(dom.ContainerDepth, func(n *dom.Node) bool { return n.Tag == atom.Form }), form)
	otherProseChars := s.Body.ProseCharCount - form.ProseCharCount
	if otherProseChars > min(inputCount*dom.TinyTextChars, dom.LongTextChars) ||
		form.ProseCharCount > maxFormProseChars ||
		inputCount == 1 && form.Tag != atom.Form {
		return nil
	}
	form.Walk(func(n *dom.Node) bool {
		if dom.IsEditableField(n) && s.isInContent(n) ||
			!n.Hidden && (n.Tag == atom.Button || n.Tag == atom.Label || dom.IsButtonInput(n)) {
			n.Hints |= dom.FormPart
			n.UndoRemove()
			return n.Tag == atom.Label
		}
		return !n.Hidden
	})
	return form
}

// isInContent reports whether field is visible, and is neither a search input nor inside boilerplate.
func (s *contentSelector) isInContent(field *dom.Node) bool {
	name := strings.ToLower(field.Attribute("name"))
	description := strings.ToLower(field.JoinAttributes("name", "type", "placeholder", "id", "class"))
	if name == "q" || name == "s" || strings.Contains(description, "search") {
		return false
	}
	return field.Parent.Closest(dom.PageDepth, func(n *dom.Node) bool {
		isLayout := n.Is(dom.SiteHeader|dom.Navigation|dom.Sidebar|dom.Footer|dom.Comments|dom.Overlay) &&
			!n.Contains(s.headline) &&
			!n.Has(dom.AnyLandmark)
		return n.Hidden || isLayout && n.Tag != atom.Body && n.CharCount < s.Body.CharCount
	}) == nil
}
