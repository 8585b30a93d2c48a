package html

import (
	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/interstitial"
)

// InterstitialKind is the type of page that a server returned in place of the requested content.
type InterstitialKind = interstitial.Kind

// Aliases of the interstitial.Kind constants, so that callers import only this package.
const (
	NoInterstitial = interstitial.NoInterstitial
	AppShell       = interstitial.AppShell
	BotChallenge   = interstitial.BotChallenge
	SignInPage     = interstitial.SignInPage
	CaptivePortal  = interstitial.CaptivePortal
	NotFound       = interstitial.NotFound
	Maintenance    = interstitial.Maintenance
)

// ParseRefreshTarget returns the URL in header, the value of a Refresh header, if its delay is short enough for a
// redirect, or else "".
func ParseRefreshTarget(header string) string { return content.ParseRefreshTarget(header) }
