package crawl

import (
	"slices"

	"webagentd/internal/research/site/action"
	"webagentd/internal/research/site/scope"
)

// A urlState is the state of a URL in a crawl. Indexes store these values.
type urlState string

const (
	urlStateQueued     urlState = "queued"
	urlStateStored     urlState = "stored"
	urlStatePartial    urlState = "partial" // stored, although it needs a browser
	urlStateRetained   urlState = "kept"    // failed, and stored from the previous index
	urlStateMoved      urlState = "moved"   // redirects to another page in the scope
	urlStateEmpty      urlState = "no text"
	urlStateDuplicate  urlState = "duplicate"
	urlStateNoStore    urlState = "no-store"
	urlStateUnrendered urlState = "unrendered" // needs a browser, and has no text without one
	urlStateNotFound   urlState = "missing"
	urlStateGone       urlState = "gone" // not found, although the previous index has it
	urlStateFailed     urlState = "failed"

	urlStateUnsupported = urlState(scope.SkipAsset)
	urlStateView        = urlState(scope.SkipView)
	urlStateTrap        = urlState(scope.SkipTrap)
	urlStateSecret      = urlState(scope.SkipSecret)
	urlStateAction      = urlState(scope.SkipAction)
	urlStateDisallowed  = urlState(scope.SkipDisallowed)
	urlStateOutOfScope  = urlState(scope.SkipOutOfScope)
	urlStateSignIn      = urlState(scope.SkipSignIn)
)

func (o urlState) isStored() bool {
	return o == urlStateStored || o == urlStateRetained || o == urlStatePartial
}

// isLinkSkip reports whether o is a SkipReason that scope.Filter.CheckLink can return.
func (o urlState) isLinkSkip() bool {
	return slices.Contains([]urlState{urlStateUnsupported, urlStateView, urlStateTrap, urlStateSecret, urlStateAction}, o)
}

// urlStateLabels lists the states that omit content, most serious first, with the label of their caveat.
var urlStateLabels = []struct {
	state urlState
	label string
}{
	{urlStateFailed, "Could not be read"},
	{urlStateSignIn, "Require a sign-in"},
	{urlStateRetained, "Could not be checked, so the earlier copy stays"},
	{urlStateUnrendered, "Built by scripts that no browser ran, so their text is missing"},
	{urlStatePartial, "Stored without running their scripts, which may add text"},
	{urlStateDisallowed, "Forbidden by robots.txt"},
	{urlStateNoStore, "Not stored, because Cache-Control is no-store or private"},
	{urlStateAction, action.SkippedLabel},
	{urlStateTrap, "Skipped as endless variations of one URL"},
	{urlStateSecret, "Skipped for a key or signature in the URL"},
	{urlStateOutOfScope, "Redirected out of the site"},
	{urlStateGone, "Gone from the site, and dropped"},
	{urlStateNotFound, "Broken links"},
	{urlStateUnsupported, "Not text, or too large"},
	{urlStateView, "Skipped as print, source, search or sorted views"},
	{urlStateDuplicate, "Skipped as duplicates"},
}
