package headless

import (
	"context"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/markdown"
)

// maxStatusMessageChars is the character count below which a page is classified as a status message, such as "Something went
// wrong".
const maxStatusMessageChars = 80

// waitResult is the state of a page when waitUntilStable stopped polling.
type waitResult struct {
	navigation      navigation
	metrics         pageMetrics
	isStable        bool
	pendingRequests []networkRequest // data requests with no complete response
	parsedAt        time.Time        // the time of the first poll at which parsing was complete, or zero
}

// capturePage returns the HTML and caveats of the page that result describes, with the screenshot and console if r
// enables them.
func (t *tab) capturePage(ctx context.Context, r Request, result waitResult) (RenderResult, error) {
	rendered, err := t.describeResponse(result.navigation)
	if err != nil {
		return RenderResult{}, err
	}
	if !result.parsedAt.IsZero() {
		rendered.StabilityWait = time.Since(result.parsedAt)
	}
	snapshot, err := t.takeSnapshot(ctx)
	if err != nil {
		return RenderResult{}, err
	}
	if t.networkTracker.getState().committedNavigation.requestID != result.navigation.requestID {
		return RenderResult{}, errNavigated
	}
	// The History API changes the URL without a navigation.
	if currentURL, err := weburl.Parse(snapshot.url, nil); err == nil {
		rendered.URL = currentURL
	}
	if r.Screenshot {
		var caveats []string
		rendered.Screenshot, caveats, err = t.takeScreenshot(ctx, r.Fragment)
		if err != nil {
			return RenderResult{}, err
		}
		rendered.Caveats = rendered.Caveats.With(page.CaveatRender, caveats...)
	}
	isClickAllowed := !weburl.HasSecret(r.URL) && !t.relay.Load().hasCredential()
	snapshot, revealCaveats := t.revealLazyContent(ctx, snapshot, isClickAllowed)
	rendered.HTML = t.maskIssuedCookies(snapshot.html)
	if snapshot.omitsSentences {
		rendered.Caveats = markdown.AppendHiddenTextCaveat(rendered.Caveats)
	}
	rendered.Caveats = rendered.Caveats.With(page.CaveatUnopened, revealCaveats...)
	history := t.networkTracker.getHistory()
	rendered.Redirects = history.redirects
	rendered.DataResponses = history.dataResponses
	rendered.HasLiveConnection = history.hasLiveConnection
	t.addDiagnostics(ctx, r, result, &rendered)
	isNearDeadline := !t.softDeadline.IsZero() && time.Until(t.softDeadline) < 2*snapshotTimeReserve
	rendered.IsIncomplete = rendered.IsIncomplete || isNearDeadline && rendered.Caveats != nil
	return rendered, nil
}

// addDiagnostics sets rendered.Console if r.Console is set, and adds caveats for failed requests, script errors and a
// result that is not stable.
func (t *tab) addDiagnostics(ctx context.Context, r Request, result waitResult, rendered *RenderResult) {
	history := t.networkTracker.getHistory()
	isShortPage := result.metrics.CharCount < shortPageChars
	isNearlyEmpty := result.metrics.CharCount < maxStatusMessageChars || isShortPage && result.metrics.HasPlaceholder
	if r.Console || isNearlyEmpty {
		t.collectConsole(ctx)
	}
	contentFailures := history.findContentFailures(rendered.URL, isShortPage)
	addFailureCaveat := func(caveat string) {
		rendered.Caveats = rendered.Caveats.With(page.CaveatRender, caveat)
		rendered.IsIncomplete = true
	}
	if contentFailures != nil {
		addFailureCaveat(t.formatFailureCaveat(contentFailures))
	}
	if r.Console {
		t.logFailedRequests(history.failedRequests, nil)
		rendered.Console = t.drainConsole(ctx, maxConsoleBytes)
	} else if isNearlyEmpty {
		minSeverity := severityUncaught
		if result.metrics.CharCount < blankPageChars || result.metrics.HasPlaceholder {
			minSeverity = severityError
			t.logFailedRequests(excludeEndpoints(history.failedRequests, contentFailures), nil)
		}
		if caveat := t.formatErrorCaveat(ctx, minSeverity); caveat != "" {
			addFailureCaveat(caveat)
		}
	}
	switch {
	case result.pendingRequests != nil:
		addFailureCaveat(t.formatPendingCaveat(result.pendingRequests))
	case !result.isStable:
		rendered.Caveats = rendered.Caveats.With(page.CaveatPartial,
			"the page was still loading or changing when it was read, so it may be incomplete")
	}
}
