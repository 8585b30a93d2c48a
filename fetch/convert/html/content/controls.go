package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// removeTitleControls removes the controls next to the text of the heading or term title.
func removeTitleControls(title *dom.Node) {
	title.Walk(func(n *dom.Node) bool {
		isControl := n.Tag == atom.Button && !isDisclosureButton(n) || strings.Contains(n.Class, "editsection") ||
			n.Is(dom.Navigation|dom.Overlay) && dom.IsMinority(n.CharCount, title.CharCount)
		n.RemoveIf(isControl && n.CharCount < title.CharCount && !n.Is(dom.Permalink), dom.RuleControl)
		return !n.Removed
	})
}

// isDisclosureButton reports whether button is the heading of a collapsed section, or a word in a sentence.
func isDisclosureButton(button *dom.Node) bool {
	const minQuestionChars = 15
	return button.Has(dom.AnyHeading) || isEntireTitle(button) || isInSentence(button) && !button.Is(dom.CodeWidget) ||
		button.CharCount > minQuestionChars && button.CharCount < dom.TinyTextChars &&
			strings.HasSuffix(button.VisibleText(), "?")
}

// isEntireTitle reports whether n has all the text of a heading or a term.
func isEntireTitle(n *dom.Node) bool {
	return n.CharCount == n.Parent.CharCount && (n.Parent.HeadingLevel() > 0 || n.Parent.Tag == atom.Dt)
}

// isContentButton reports whether the label of button is content, such as an operation, response or field in an API
// reference that expands on a click.
func (s *contentSelector) isContentButton(button *dom.Node) bool {
	isSwitch := button.Attribute("role") == "tab" || button.HasAttribute("aria-haspopup")
	if isSwitch || button.Is(dom.CodeWidget|dom.Overlay|dom.Promotion) || !button.IsSmall() || button.CharCount == 0 {
		return false
	}
	cell := button.Closest(dom.WrapperDepth, func(n *dom.Node) bool { return n.Tag == atom.Td || n.Tag == atom.Th })
	if cell != nil && cell.PreviousNonBlank() == nil && cell.Parent.CharCount > cell.CharCount {
		return true // the button is the label of its row
	}
	textNodeCount := 0
	button.Walk(func(n *dom.Node) bool {
		if n.IsText() && n.CharCount > 1 {
			textNodeCount++
		}
		return !n.Hidden
	})
	if s.isDocumentation || button.Has(dom.AnyCodeSpan) {
		return textNodeCount > 1 || button.Has(dom.AnyCodeSpan) || isRequestOrStatus(button.VisibleText()) || expandsText(button)
	}
	return !s.isProduct && (isRequestOrStatus(button.VisibleText()) || expandsText(button))
}

// expandsText reports whether button is the title of the collapsed text that follows it.
func expandsText(button *dom.Node) bool {
	const maxLinkDensity = 0.5
	panel := button.NextNonBlank()
	if !button.HasAttribute("aria-expanded") || button.PreviousNonBlank() != nil || panel == nil || panel.Hidden ||
		!panel.IsBlock ||
		panel.ProseCharCount == 0 {
		return false
	}
	return panel.LinkDensity() < maxLinkDensity && !panel.Has(dom.AnyField) &&
		!dom.HasAnyPrefix(
			dom.NormalizeWords(button.VisibleText())+" ",
			"show ", "hide ", "read ", "see ", "view ", "more ", "toggle ", "expand ", "open ", "close ", "menu ",
		)
}

// isRequestOrStatus reports whether text starts with an HTTP method and a path, or with a status code.
func isRequestOrStatus(text string) bool {
	method, _, hasPath := strings.Cut(text, "/")
	isStatus := len(text) > len("200 ") && text[3] == ' ' && dom.IsDigitsOnly(text[:3]) && text[0] >= '2' && text[0] <= '5' &&
		text[1] <= '2' &&
		dom.IsUpper(text[4])
	return isStatus ||
		hasPath && slices.Contains([]string{"get", "head", "post", "put", "patch", "delete"}, dom.NormalizeWords(method))
}

// IsPermalinkSymbol reports whether link is a symbol next to a title, such as ¶, and not the title's text.
func IsPermalinkSymbol(link *dom.Node) bool {
	if link.CharCount > len("Permalink") || link.Has(dom.AnyFormula) || isEntireTitle(link) && !link.Parent.Has(dom.AnyImage) {
		return false
	}
	text := dom.NormalizeWords(link.VisibleText())
	return text == "" || link.Is(dom.Permalink) && slices.Contains([]string{"link", "permalink", "anchor"}, text)
}

// isApplication reports whether the page is an application whose buttons are content: it is served by a local
// development server, or it is short and not an article.
func (s *contentSelector) isApplication() bool {
	if s.isDocumentation || s.isPublished {
		return false
	}
	return s.URLs.IsLocal() ||
		s.pageChars < dom.ShortPageChars && !s.Body.Has(dom.AnyCodeBlock) && s.Body.FindTag(atom.Article) == nil
}

// restoreButtons restores the labeled buttons in root and the toolbars that contain them. It does not update the
// TextSize of their ancestors, so interstitial detection does not count buttons as content.
func restoreButtons(root *dom.Node) {
	isLabeledButton := func(n *dom.Node) bool {
		hasLabel := n.Tag == atom.Button && n.CharCount > 1 || dom.IsButtonInput(n) && n.Attribute("value") != ""
		return hasLabel && n.Attribute("role") != "tab" && !n.Is(dom.CodeWidget) && !n.Hidden
	}
	root.Walk(func(n *dom.Node) bool {
		isRestorable := n.RemovedBy == dom.RuleControl || n.RemovedBy == dom.RuleAboveHeadline ||
			n.RemovedBy == dom.RuleBoilerplatePhrase || n.RemovedBy == dom.RuleNavigation && !n.Has(dom.AnyField) && n.LinkCount == 0
		switch {
		case isLabeledButton(n) && (isRestorable || n.Tag == atom.Input || !n.Removed && !n.Has(dom.AnyHeading) && !isEntireTitle(n) && n.IsSmall()):
			n.UndoRemove()
			n.Hints |= dom.FormPart
			return false
		case isRestorable && !n.Hidden && n.Tag != atom.Form && n.Find(isLabeledButton) != nil:
			n.UndoRemove()
		}
		return !n.Removed
	})
}

// isSourcePanel reports whether n is the collapsed source code that pdoc adds to each module, class and function. It
// repeats the documentation, once for each level of nesting.
func isSourcePanel(n *dom.Node) bool {
	const maxToggleDistance = 3
	if !n.Has(dom.AnyCodeBlock) || !n.HasClass("pdoc-code") {
		return false
	}
	for range maxToggleDistance {
		if n = n.PreviousNonBlank(); n == nil || n.HasClass("view-source-toggle-state") {
			return n != nil
		}
	}
	return false
}
