package headless

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// actionIdleTime is the time without timers, DOM mutations or requests after which an action is complete.
const actionIdleTime = 30 * time.Millisecond

// actionTimeouts apply after an input event. Their idleTimeout is zero, because measureActivity includes
// actionIdleTime.
var actionTimeouts = stabilityTimeouts{
	timerTimeout:       1200 * time.Millisecond,
	requestTimeout:     5 * time.Second,
	dataRequestTimeout: 10 * time.Second,
	totalTimeout:       10 * time.Second,
}

// coldStartTimeouts apply to a new document that is still blank. They are long because a dev server compiles each
// script on its first request.
var coldStartTimeouts = stabilityTimeouts{
	idleTimeout: blankPageTimeouts.idleTimeout, timerTimeout: blankPageTimeouts.timerTimeout,
	requestTimeout: 30 * time.Second, dataRequestTimeout: 30 * time.Second, totalTimeout: 30 * time.Second,
}

// waitUntilStable waits for the timers, animations, requests and navigations that began after start, in the main frame
// and in s.inputFrame. navigationID identifies the document at start. On timeout it adds a caveat and returns nil.
// If a new document was loaded, it then clears the HTTP cache.
func (s *Session) waitUntilStable(ctx context.Context, start time.Time, navigationID proto.NetworkRequestID) error {
	t := s.tab
	deadline := t.computeDeadline(coldStartTimeouts.totalTimeout, 2*snapshotTimeReserve)
	var detector stabilityDetector
	for sampledNavigationID := navigationID; ; {
		sampleStart := time.Now()
		metrics, err := s.measureActivity(ctx)
		if err != nil && !isPageReplaced(err) {
			return err
		}
		t.process.flushEvents(ctx)
		state := t.networkTracker.getStateSince(start)
		state.hasOpenChannels = false // a dev server's hot-reload WebSocket is always open
		if state.committedNavigation.requestID != sampledNavigationID || err != nil {
			detector = stabilityDetector{}
			sampledNavigationID = state.committedNavigation.requestID
		}
		timeouts := actionTimeouts
		if sampledNavigationID != navigationID && metrics.CharCount < blankPageChars {
			timeouts = coldStartTimeouts
		}
		// The page may not have processed a response that was completed during the sample.
		hadPendingRequests := state.hasPendingRequests
		state.hasPendingRequests = hadPendingRequests || state.lastFinishTime.After(sampleStart)
		shouldStop, isStable := detector.recordSample(time.Now(), timeouts, metrics, state)
		if shouldStop && err == nil || time.Now().After(deadline) {
			if len(state.pendingData) > 0 {
				s.addCaveat(t.formatPendingCaveat(state.pendingData))
			} else if (!isStable || hadPendingRequests) && err == nil {
				s.addCaveat("the page was still loading or changing when it was read")
			}
			if sampledNavigationID == navigationID {
				return nil
			}
			// Each browser context has an in-memory HTTP cache, which retains about 10 MB of a dev server's bundles.
			return t.process.sendWithoutResponse(t.mainFrame.sessionID, proto.NetworkClearBrowserCache{})
		}
		interval := max(time.Since(start)/4, time.Duration(metrics.NextTimerMs)*time.Millisecond, actionIdleTime)
		select {
		case <-time.After(min(interval, maxPollInterval) - time.Since(sampleStart)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// measureActivity observes the main frame for actionIdleTime and returns its metrics, merged with those of s.inputFrame.
func (s *Session) measureActivity(ctx context.Context) (pageMetrics, error) {
	expression := fmt.Sprintf("reader.measureActivity(%d)", actionIdleTime.Milliseconds())
	metrics, err := evaluateInSession[pageMetrics](ctx, s, s.tab.mainFrame, expression)
	if err != nil || s.inputFrame == s.tab.mainFrame {
		return metrics, err
	}
	// The action may have removed s.inputFrame, so an error is ignored.
	if frameMetrics, err := evaluateInSession[pageMetrics](ctx, s, s.inputFrame, expression); err == nil {
		metrics.merge(frameMetrics)
	}
	return metrics, nil
}
