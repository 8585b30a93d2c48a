package interstitial

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
)

// maxNoticeTitleWords is the maximum number of words in the title of a notice.
const maxNoticeTitleWords = 10

// detectNotice returns NotFound or Maintenance if the page has little text and a matching title, or else
// NoInterstitial. It excludes documentation about such errors, which explains them and has their name in its URL.
func (s interstitialDetector) detectNotice() Kind {
	if s.contentSize.ProseCharCount >= dom.ShortTextChars || s.hasInlineCode() || s.isDated() {
		return NoInterstitial
	}
	path := " " + dom.NormalizeWords(strings.TrimPrefix(s.URLs.PageURL, s.URLs.Origin)) + " "
	isExplanation := isErrorDocumentation(s.titleText + " " + s.visibleText)
	isNotice := func(hasNoticeMessage bool, pathKeywords ...string) bool {
		pathHasKeyword := dom.ContainsAny(path, pathKeywords...)
		if hasNoticeMessage {
			return !isExplanation || !pathHasKeyword
		}
		return !isExplanation && !pathHasKeyword
	}
	switch {
	case s.hasTitle(isNotFoundTitle):
		if isNotice(isNotFoundMessage(s.visibleText), " 404 ", " not found ", " notfound ") {
			return NotFound
		}
	case dom.ContainsAny(s.titleText+s.URLs.PageURL, "status", "incident"): // on a status page, an outage is the content
	case s.hasTitle(isOutageTitle):
		if isNotice(isRetryLaterMessage(s.visibleText), " maintenance ", " 503 ") {
			return Maintenance
		}
	case s.hasTitle(isMaintenanceTitle):
		if isRetryLaterMessage(s.visibleText) && !isExplanation {
			return Maintenance
		}
	case s.contentSize.CharCount < dom.TinyTextChars && isOutageMessage(s.visibleText) && !isExplanation:
		return Maintenance
	}
	return NoInterstitial
}

// hasInlineCode reports whether the text has code other than the requested URL.
func (s interstitialDetector) hasInlineCode() bool {
	return s.contentSize.ProseCharCount >= dom.SentenceChars && s.Body.Find(func(n *dom.Node) bool {
		return n.Tag == atom.Code && !dom.HasAnyPrefix(n.VisibleText(), "/", "http")
	}) != nil
}

// isDated reports whether the page is a dated post, which may announce maintenance or discuss missing pages.
func (s interstitialDetector) isDated() bool {
	return s.Meta["article:published_time"] != "" || s.Body.Find(func(n *dom.Node) bool {
		return n.Tag == atom.Time && n.Closest(dom.ComponentDepth, func(a *dom.Node) bool { return a.Tag == atom.Article }) != nil
	}) != nil
}

// hasTitle reports whether matches is true for the headline, the first visible heading, or a part of the title
// element.
func (s interstitialDetector) hasTitle(matches func(normalized string) bool) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune("|·•–—»", r) }
	titles := strings.FieldsFunc(strings.ReplaceAll(content.ReadTitleElement(s.Document), " - ", "|"), isSeparator)
	if s.headline != nil {
		titles = append(titles, s.headline.VisibleText())
	} else if firstHeading := s.Body.Find(func(n *dom.Node) bool {
		return n.HeadingLevel() > 0 && !n.IsWithin(dom.ContainerDepth, dom.Navigation|dom.HidingHints)
	}); firstHeading != nil {
		titles = append(titles, firstHeading.VisibleText())
	}
	if len(titles) == 0 {
		titles = append(titles, s.visibleText)
	}
	return slices.ContainsFunc(titles, func(title string) bool {
		title = dom.NormalizeWords(title)
		return strings.Count(title, " ") < maxNoticeTitleWords && matches(title)
	})
}

// isCaptivePortal reports whether the page is a network gateway's form that must be submitted before traffic is
// forwarded.
func (s interstitialDetector) isCaptivePortal() bool {
	const maxPortalLinks = 5
	text := " " + s.visibleText + " "
	mentionsNetwork := dom.ContainsAny(" "+s.titleText+text,
		" wi fi ", " wifi ", " wlan ", " hotspot ", " captive portal ", " guest network ", " this network ",
		" network login ", " internet access ", " access the internet ", " get online ", " connect to the internet ")
	requiresAction := dom.ContainsAny(text,
		"accept the terms", "accept our terms", "agree to the terms", "accept and connect", "accept connect",
		"to get online", "to access the internet", "to use the internet", "to connect to the internet",
		"to continue", "voucher", "room number", "sign in to", "log in to", "login to", "must authenticate",
		"must accept", "you agree to", "authentication required", "nutzungsbedingungen")
	// A page that only explains how to connect has no button.
	return mentionsNetwork && requiresAction && !s.IsDiscussion && s.Body.LinkCount <= maxPortalLinks &&
		s.Body.FindTag(atom.Ol) == nil &&
		!s.isArticle(dom.TinyTextChars) &&
		s.Body.Find(func(n *dom.Node) bool {
			isButton := n.Tag == atom.Button || n.Attribute("type") == "submit" || n.Tag == atom.A && (n.Is(dom.Control) ||
				n.CharCount < dom.PhraseChars && dom.HasAnyPrefix(dom.NormalizeWords(n.VisibleText())+" ", "connect ", "continue ", "accept ", "i agree "))
			return isButton && !s.isOutsideContent(n) && !n.IsWithin(dom.ComponentDepth, dom.Overlay) &&
				!strings.Contains(dom.NormalizeWords(n.VisibleText()+n.Attribute("value")), "search")
		}) != nil
}
