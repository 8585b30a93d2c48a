package interstitial

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
)

func (s interstitialDetector) isAppShell() bool {
	const maxScriptLookups = 16
	if content.FindRefreshTarget(s.Document) == "" && (s.isFramed() || s.redirectsByScript()) {
		return true
	}
	runsScripts := s.PreloadsScript || s.Body.HasAttribute("onload") || s.HasScripts()
	isForm := slices.ContainsFunc(s.FormFields, func(n *dom.Node) bool { return n.Is(dom.FormPart) })
	if !runsScripts || content.FindRefreshTarget(s.Document) != "" {
		return false
	}
	if s.contentSize.CharCount < dom.ShortTextChars && s.hasEmptyDataContainer() ||
		content.HasTemplateBody(s.Document, s.contentSize) {
		return true
	}
	if s.contentSize.ProseCharCount >= dom.TinyTextChars || isForm {
		return false
	}
	isEmpty := s.contentSize.CharCount == 0
	if isEmpty && s.headline == nil && !s.Body.Has(dom.AnyImage) {
		return true
	}
	emptyElementCount := 0
	return s.Body.Find(func(n *dom.Node) bool {
		switch {
		case n.IsText():
			return s.isPlaceholder(n)
		case n.Tag == atom.Noscript:
			return s.contentSize.CharCount < dom.LabelChars && (isEmpty || !content.IsDocumentationPage(s.Document)) &&
				requiresJavaScript(n.RawText()) &&
				!strings.Contains(n.RawText(), "comments")
		case n.CharCount > 0 || n.Hidden || n.Has(dom.AnyImage|dom.AnyField) || !n.IsBlock && n.Tag != 0 || s.contentSize.ProseCharCount >= dom.SentenceChars && !n.Is(dom.Landmark):
			return false
		}
		emptyElementCount++
		return n.Is(dom.MountPoint|dom.Landmark) ||
			n.ID != "" && (isEmpty || emptyElementCount < maxScriptLookups && isEmptyInSource(n) && s.isFilledByScript(n))
	}) != nil
}

// hasEmptyDataContainer reports whether an element for data below the headline is empty: a table with only a header, a
// list without items, a loading indicator, or an element with an ID on a page with almost no text.
func (s interstitialDetector) hasEmptyDataContainer() bool {
	if s.headline == nil {
		return false
	}
	scope := s.headline.Closest(dom.SectionDepth, func(n *dom.Node) bool {
		return n.Is(dom.Landmark|dom.ArticleBody|dom.ContentRegion) || n == s.Body
	})
	isEmptyContainer := false
	cmp.Or(scope, s.Body).Walk(func(n *dom.Node) bool {
		if isEmptyContainer || n.IsText() || n.Removed && n != s.headline ||
			n.Is(dom.Boilerplate|dom.Comments) && !n.Contains(s.headline) && n.CharCount == 0 {
			return false
		}
		if n.Index < s.headline.End {
			return true
		}
		isEmpty := isEmptyInSource(n)
		switch {
		case n.Tag == atom.Table:
			rows := dom.FindTableRows(n)
			isEmptyContainer = len(rows) == 1 && rows[0].FindTag(atom.Td) == nil || len(rows) == 0 && n.ID != ""
		case !isEmpty:
		case n.Is(dom.LoadingIndicator) && n.IsBlock:
			isEmptyContainer = s.contentSize.CharCount < dom.TwoParagraphChars
		case n.Tag == atom.Ul || n.Tag == atom.Ol || n.Tag == atom.Dl:
			isEmptyContainer = n.ID != "" && s.contentSize.ProseCharCount < dom.TinyTextChars || s.contentSize.CharCount == 0
		case n.IsBlock && n.Tag != atom.Hr || n.Tag == 0:
			isEmptyContainer = (n.ID != "" || n.Tag == 0 || len(n.Attr) > 0 && n.Class != "" && s.contentSize.CharCount == 0) &&
				s.contentSize.CharCount < dom.LabelChars &&
				!s.Body.Has(dom.AnyImage)
		}
		return !isEmpty || !isEmptyContainer
	})
	return isEmptyContainer
}

// isEmptyInSource reports whether n has no content in the source. It is false if the children of n were only removed.
func isEmptyInSource(n *dom.Node) bool {
	return n.CharCount == 0 && !n.Has(dom.AnyImage|dom.AnyEmbed|dom.AnyField|dom.AnyFormula) && n.IsSmall() &&
		strings.TrimSpace(n.RawText()) == ""
}

// isFilledByScript reports whether an inline script looks up the ID of n.
func (s interstitialDetector) isFilledByScript(n *dom.Node) bool {
	return !n.Is(dom.Comments|dom.Promotion|dom.Overlay) && slices.ContainsFunc(s.Scripts, func(s dom.Script) bool {
		return dom.ReferencesID(string(s.Body), n.ID)
	})
}

// isPlaceholder reports whether the text node text is a placeholder for the content.
func (s interstitialDetector) isPlaceholder(text *dom.Node) bool {
	if text.CharCount == 0 || max(text.CharCount, s.contentSize.CharCount) >= dom.TwoSentenceChars ||
		text.Closest(dom.ContainerDepth, dom.IsHidden) != nil {
		return false
	}
	if s.contentSize.CharCount >= dom.SentenceChars || !text.Parent.IsWithin(dom.GrandparentDepth, dom.MountPoint) ||
		text.CharCount < s.contentSize.CharCount {
		return requiresJavaScript(text.Data) || s.contentSize.CharCount < dom.SentenceChars && content.IsLoadingText(text.Data)
	}
	// The text is all that a mount point contains, so an ellipsis marks a placeholder in any language.
	words := strings.TrimSpace(text.Data)
	return requiresJavaScript(words) || strings.HasPrefix(words, "Loading") || content.IsLoadingText(words) ||
		content.EndsWithEllipsis(words)
}

// isFramed reports whether all of the page's content is in frames.
func (s interstitialDetector) isFramed() bool {
	return s.contentSize.CharCount == 0 && slices.ContainsFunc(s.Frames, func(n *dom.Node) bool {
		return s.URLs.Resolve(n.Attribute("src")) != "" && !n.Is(dom.HidingHints) &&
			n.Parent.Closest(dom.ContainerDepth, dom.IsHidden) == nil
	})
}

// redirectsByScript reports whether the page has almost no text and a short script that changes its location.
func (s interstitialDetector) redirectsByScript() bool {
	return s.pageSize.CharCount < dom.TinyTextChars && slices.ContainsFunc(s.Scripts, func(s dom.Script) bool {
		if len(s.Body) > dom.ShortTextChars {
			return false
		}
		code := strings.ReplaceAll(string(s.Body), " ", "")
		return dom.ContainsAny(code, "location=", "location.href=", "location.replace(", "location.assign(") &&
			!dom.ContainsAny(code, "click", "==", "if(")
	})
}
