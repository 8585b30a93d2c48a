// Package interstitial recognizes a page that a server returned in place of the requested content.
package interstitial

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
)

// Kind is the type of page that a server returned in place of the requested content.
type Kind string

// The kinds of interstitial.
const (
	NoInterstitial Kind = ""
	AppShell       Kind = "app shell"  // scripts have not yet rendered the content
	BotChallenge   Kind = "bot wall"   // a bot challenge or block page
	SignInPage     Kind = "login wall" // a sign-in form in place of the content

	CaptivePortal Kind = "captive portal" // the network's sign-in page, in place of the site
	NotFound      Kind = "not found"      // a "not found" page, with any status code
	Maintenance   Kind = "maintenance"    // a notice that the site is down
)

// maxInterstitialChars is the maximum content length of an interstitial.
const maxInterstitialChars = 1500

// interstitialDetector classifies a page that has little content.
type interstitialDetector struct {
	*dom.Document
	contentSize, pageSize dom.TextSize // the sizes of the main content and of all visible text
	titleText             string       // the title element and the headline, normalized
	visibleText           string       // the result of readLeadingText, normalized
	headline              *dom.Node
}

// Detect returns the kind of interstitial that d is, or NoInterstitial. contentSize is the size of the main content,
// pageSize is the size of all visible text, and headline may be nil. The kind is determined from the markup, and then
// checked against the wording.
func Detect(d *dom.Document, headline *dom.Node, contentSize, pageSize dom.TextSize) Kind {
	if contentSize.CharCount > maxInterstitialChars || d.Body.Has(dom.AnyCodeBlock) || d.Hints&dom.Declaration != 0 {
		return NoInterstitial
	}
	s := interstitialDetector{
		Document:    d,
		contentSize: contentSize,
		pageSize:    pageSize,
		headline:    headline,
		titleText:   dom.NormalizeWords(content.ReadTitleElement(d)),
		visibleText: dom.NormalizeWords(readLeadingText(d.Body)),
	}
	if headline != nil {
		s.titleText += " " + dom.NormalizeWords(headline.VisibleText())
	}
	notice := s.detectNotice()
	switch {
	case s.isBotChallenge():
		return BotChallenge
	case s.isCaptivePortal():
		return CaptivePortal
	case notice != NoInterstitial && s.pageSize.CharCount > 0: // an app may have such a title until it has loaded
		return notice
	case s.isSignInPage():
		return SignInPage
	case s.isAppShell():
		return AppShell
	}
	return NoInterstitial
}

// readLeadingText returns the visible text of body, up to the text node that exceeds maxSearchedChars characters.
func readLeadingText(body *dom.Node) string {
	const maxSearchedChars = 20_000
	charCount := 0
	return body.ExtractTextExcluding(func(n *dom.Node) bool {
		if n.IsText() {
			charCount += n.CharCount
		}
		return n.Hidden || dom.IsTitleDecoration(n) || charCount > maxSearchedChars
	})
}

func (s interstitialDetector) isBotChallenge() bool {
	const (
		maxChallengeLinks = 3
		maxPageChars      = 2 * maxInterstitialChars
	)
	if s.pageSize.CharCount > maxPageChars {
		return false
	}
	if s.Hints&dom.BotChallenge != 0 {
		return !strings.Contains(s.visibleText, "error code 5") // the same template also reports a server outage
	}
	// The block page of Anubis is localized, has status 200 and no script, so it is recognized by its asset URLs.
	isAnubis := func(n *dom.Node) bool {
		return n.Tag != atom.A && strings.Contains(n.Attribute("src")+n.Attribute("href"), "/.within.website/x/")
	}
	if s.Root.Find(isAnubis) != nil && !s.isArticle(dom.TinyTextChars) {
		return true
	}
	hasChallengeText := isBotChallengeText(s.visibleText)
	hasMatchingTitle := isBlockPageTitle(dom.NormalizeWords(content.ReadTitleElement(s.Document)))
	isNearlyEmpty := s.contentSize.CharCount < dom.TinyTextChars && s.Body.LinkCount <= maxChallengeLinks
	if s.loadsChallenge() {
		return hasChallengeText || hasMatchingTitle || isNearlyEmpty && s.Hints&dom.MountPoint == 0
	}
	if s.isArticle(dom.SentenceChars) {
		return false
	}
	// A page with an unrelated headline only mentions bot checks.
	isMainTopic := s.headline == nil || hasMatchingTitle || isBotChallengeText(s.titleText)
	if s.Hints&dom.Captcha != 0 && !s.hasNonCaptchaField() {
		return isNearlyEmpty && s.Hints&dom.MountPoint == 0 || hasChallengeText && isMainTopic
	}
	return hasMatchingTitle &&
		(hasChallengeText && s.contentSize.ProseCharCount < dom.ShortTextChars || s.contentSize.CharCount < dom.SentenceChars) ||
		hasChallengeText && isNearlyEmpty && isMainTopic
}

func (s interstitialDetector) isArticle(minProseChars int) bool {
	return s.contentSize.ProseCharCount > minProseChars && s.Body.FindTag(atom.Article) != nil
}

// hasNonCaptchaField reports whether the page has a form of its own, which a captcha may only protect.
func (s interstitialDetector) hasNonCaptchaField() bool {
	return slices.ContainsFunc(s.FormFields, func(n *dom.Node) bool {
		return n.Tag != atom.Select && (n.Tag == atom.Textarea || dom.IsTextInput(n)) &&
			!dom.ContainsAny(strings.ToLower(n.Attribute("name")+n.ID), "captcha", "answer", "code")
	})
}

// loadsChallenge reports whether the page loads the challenge of a common bot filter. It ignores the passive scripts of
// those filters, which ordinary pages also include.
func (s interstitialDetector) loadsChallenge() bool {
	signatures := []string{
		"_cf_chl_opt", "captcha-delivery.com", "gokuProps", "_Incapsula_Resource?CWUDNSAI", "_Incapsula_Resource?SWUDNSAI",
		"_pxCaptcha", "KPSDK", "/_fs-ch-", "/.within.website/", "/challenge-platform/h/",
	}
	return slices.ContainsFunc(s.Frames, func(n *dom.Node) bool { return dom.ContainsAny(n.Attribute("src"), signatures...) }) ||
		slices.ContainsFunc(s.Scripts, func(script dom.Script) bool {
			return dom.ContainsAny(string(script.Tag)+string(script.Body), signatures...)
		})
}

func (s interstitialDetector) isSignInPage() bool {
	if s.isArticle(dom.TinyTextChars) {
		return false
	}
	hasMatchingTitle := isSignInTitle(s.titleText)
	if !hasMatchingTitle && s.isNonSignInForm() {
		return false
	}
	for _, field := range s.FormFields {
		if s.isOutsideContent(field) {
			continue
		}
		switch kind := strings.ToLower(field.Attribute("type")); {
		case kind == "password" && (s.contentSize.ProseCharCount < dom.TwoSentenceChars || hasMatchingTitle && s.contentSize.ProseCharCount < dom.ShortTextChars):
			return true
		case (kind == "email" || field.Attribute("autocomplete") == "username") && hasMatchingTitle && s.contentSize.ProseCharCount < dom.TinyTextChars:
			return true
		}
	}
	return s.contentSize.ProseCharCount < dom.TwoSentenceChars && requiresSignIn(s.visibleText)
}

// isNonSignInForm reports whether the page has more fields than a sign-in form, as a sign-up or settings form has.
func (s interstitialDetector) isNonSignInForm() bool {
	const maxSignInInputs = 2
	inputCount := 0
	for _, field := range s.FormFields {
		if field.Is(dom.FormPart) && field.Tag != atom.Select && dom.IsTextInput(field) {
			inputCount++
		}
	}
	return inputCount > maxSignInInputs ||
		inputCount > 0 && dom.ContainsAny(s.titleText, "sign up", "register", "create", "settings", "profile", "new password")
}

// isOutsideContent reports whether field is hidden, or is in removed boilerplate.
func (s interstitialDetector) isOutsideContent(field *dom.Node) bool {
	return field.Closest(dom.PageDepth, func(n *dom.Node) bool {
		return n.Hidden || n.Tag == atom.Form && strings.Contains(n.ID, "hidden") ||
			s.contentSize.CharCount > 0 && n.Is(dom.SiteHeader|dom.Navigation|dom.Sidebar|dom.Footer) && n.Removed
	}) != nil
}

// ReplacesContent reports whether the server returned another page in place of the requested one.
func (o Kind) ReplacesContent() bool { return o != NoInterstitial && o != AppShell }

// Description returns a description of the interstitial, for an error message.
func (o Kind) Description() string {
	switch o {
	case SignInPage:
		return "a sign-in form"
	case CaptivePortal:
		return "a network's sign-in page"
	case NotFound:
		return `a "not found" notice`
	case Maintenance:
		return "a maintenance notice"
	}
	return "a bot check"
}
