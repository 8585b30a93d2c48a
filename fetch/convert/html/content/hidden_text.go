package content

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// FindHiddenSentence returns the first invisible sentence under roots, or "". It ignores hidden dialogs, menus, forms
// and duplicates of visible text, which are common and are not content.
func FindHiddenSentence(roots []*dom.Node) (sentence string) {
	visit := func(n *dom.Node) bool {
		switch {
		case sentence != "":
		case n.Hidden:
			sentence = readHiddenSentence(n)
		case n.IsText() && !n.Removed:
			if decodedText := markdown.DecodeTagCharacters(n.Data); markdown.ContainsSentence(decodedText) {
				sentence = decodedText
			}
		}
		return sentence == "" && !n.Removed
	}
	for _, root := range roots {
		root.Walk(visit)
	}
	return sentence
}

// readHiddenSentence returns the text of the hidden node n if it is a sentence of content, or else "".
func readHiddenSentence(n *dom.Node) string {
	const maxLinkDensity = 0.5
	if n.CharCount < dom.PhraseChars ||
		n.RemovedBy != dom.RuleHidden && n.RemovedBy != dom.RuleOffScreen && n.RemovedBy != dom.RuleIllegible {
		return ""
	}
	isControl := func(c *dom.Node) bool {
		return c.Tag == atom.A || c.Tag == atom.Button || c.Tag == atom.Form || c.Tag == atom.Label
	}
	isInterface := n.Is(dom.Boilerplate|dom.Tooltip|dom.LoadingIndicator) || n.Has(dom.AnyField|dom.AnyImage) ||
		n.FindTag(atom.Button) != nil ||
		n.LinkDensity() > maxLinkDensity ||
		n.HasAttribute("aria-live") ||
		n.HasAttribute("role") ||
		n.Closest(dom.ComponentDepth, isControl) != nil
	if isInterface && n.RemovedBy != dom.RuleIllegible {
		return ""
	}
	text := n.VisibleText()
	if !markdown.ContainsSentence(text) ||
		n.RemovedBy != dom.RuleIllegible && !strings.ContainsAny(text, ".!?:。") && n.CharCount < dom.LabelChars {
		return ""
	}
	for _, sibling := range [...]*dom.Node{n.PreviousNonBlank(), n.NextNonBlank()} {
		if sibling != nil && !sibling.Hidden && sibling.CharCount >= dom.PhraseChars &&
			!dom.IsMinority(n.CharCount, sibling.CharCount) &&
			strings.HasPrefix(text, textutil.TakePrefix(sibling.VisibleText(), dom.PhraseChars)) {
			return ""
		}
	}
	return text
}

// HasUncertainText reports whether a retained sentence under roots is in an element that may be invisible.
func HasUncertainText(roots []*dom.Node) (isFound bool) {
	for _, root := range roots {
		root.Walk(func(n *dom.Node) bool {
			if isFound || n.Removed {
				return false
			}
			if !n.HasStyle(dom.UncertainHiding) {
				return true
			}
			isFound = n.CharCount-n.LinkCharCount >= dom.PhraseChars && markdown.ContainsSentence(n.RetainedText())
			return false
		})
	}
	return isFound
}

// HasHiddenBody reports whether most of the prose in d is in one hidden element that is not a consent dialog, while
// contentSize, the size of the selection, is below dom.ShortTextChars.
func HasHiddenBody(d *dom.Document, contentSize dom.TextSize) bool {
	const minHiddenMultiple = 2 // for a selection of at least dom.TinyTextChars
	if contentSize.ProseCharCount >= dom.ShortTextChars {
		return false
	}
	minHiddenChars := dom.TinyTextChars
	if contentSize.CharCount < dom.LabelChars {
		minHiddenChars = dom.SentenceChars
	} else if contentSize.ProseCharCount >= dom.TinyTextChars {
		minHiddenChars = minHiddenMultiple * contentSize.CharCount
	}
	return d.Body.Find(func(n *dom.Node) bool {
		isClosed := n.Hidden && n.RemovedBy != dom.RuleNotRendered || n.RemovedBy == dom.RuleOverlay
		isMenu := n.Is(dom.Navigation) && n.LinkCount > maxIncidentalLinks
		return isClosed && !isMenu && !n.Parent.Hidden && n.Has(dom.AnyParagraph) && n.ProseCharCount > minHiddenChars &&
			dom.IsMinority(contentSize.CharCount, n.ProseCharCount) && !isConsentDialog(n)
	}) != nil
}

// HasTemplateBody reports whether d has much more prose in a template, a hidden text area or a template script than
// contentSize, the size of the selection. A script probably inserts that prose into the page.
func HasTemplateBody(d *dom.Document, contentSize dom.TextSize) bool {
	const minScriptSentences = 3
	minChars := max(dom.TinyTextChars, 2*contentSize.CharCount)
	isTemplateScript := func(s dom.Script) bool {
		return dom.ContainsAny(string(s.Tag), "template", "text/html", "markdown") && len(s.Body) > minChars &&
			bytes.Count(s.Body, []byte(". "))+bytes.Count(s.Body, []byte(".<")) >= minScriptSentences
	}
	isTemplate := func(n *dom.Node) bool {
		return n.Tag == atom.Template && n.Hidden && n.ProseCharCount > minChars && !isConsentDialog(n) ||
			n.Tag == atom.Textarea && n.Is(dom.HidingHints) && len(n.RawText()) > minChars
	}
	return contentSize.ProseCharCount < dom.TinyTextChars &&
		(slices.ContainsFunc(d.Scripts, isTemplateScript) || d.Body.Find(isTemplate) != nil)
}

func isConsentDialog(n *dom.Node) bool {
	const maxDialogChars = 4000
	return dom.ContainsAny(strings.ToLower(n.Class+n.ID), "cookie", "consent", "onetrust", "gdpr") ||
		n.CharCount < maxDialogChars && strings.Contains(n.RawText(), "cookies")
}
