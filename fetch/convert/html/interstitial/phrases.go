package interstitial

import (
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
)

// isBotChallengeText reports whether the normalized text contains a phrase of a human verification or block page.
func isBotChallengeText(text string) bool {
	return dom.ContainsAny(text, "you are human", "you are a human", "you re human", "you re a human", "not a robot", "not a bot",
		"are you a robot", "checking your browser", "verifying your browser", "unusual traffic", "have been blocked",
		"ve been blocked", "press hold", "enable javascript and cookies", "automated access", "complete the security check",
		"enter the characters", "request unsuccessful", "requested url was rejected", "think you were a bot",
		"site connection is secure") ||
		strings.Contains(text, "have permission to access") && strings.Contains(text, "reference")
}

func isBlockPageTitle(title string) bool {
	return slices.Contains([]string{
		"just a moment", "access denied", "attention required cloudflare", "robot check", "pardon our interruption",
		"are you a robot", "human verification", "security check", "client challenge", "one moment please", "request rejected",
		"access to this page has been denied", "making sure you re not a bot", "vercel security checkpoint",
		"verifying your browser", "checking your browser", "ddos guard",
	}, title)
}

func isSignInTitle(title string) bool {
	return dom.ContainsAny(" "+title+" ", " sign in ", " log in ", " login ", " signin ", " sign on ")
}

func requiresSignIn(text string) bool {
	return dom.ContainsAny(text,
		"sign in to continue", "log in to continue", "login to continue", "sign in to view", "log in to view",
		"must be logged in", "need to be logged in", "must be signed in", "must log in", "must sign in",
		"login required")
}

// requiresJavaScript reports whether text is a prompt to enable JavaScript.
func requiresJavaScript(text string) bool {
	text = dom.NormalizeWords(text)
	return dom.ContainsAny(text, "enable javascript", "requires javascript", "javascript is required", "javascript enabled",
		"javascript is disabled", "turn on javascript", "needs javascript", "javascript must be")
}
