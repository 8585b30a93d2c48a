package headless

import (
	"testing"
	"time"
)

func TestStabilityDetectorStopTime(t *testing.T) {
	const ms, noTimer, fullPage, shortPage = time.Millisecond, -1, 5000, 100
	constantMetrics := func(r pageMetrics) func(time.Duration) pageMetrics {
		return func(time.Duration) pageMetrics { return r }
	}
	for name, c := range map[string]struct {
		metricsAt      func(elapsed time.Duration) pageMetrics
		traffic        networkState
		expectedStop   time.Duration
		expectedStable bool
	}{
		"nothing pending":         {constantMetrics(pageMetrics{CharCount: fullPage, NextTimerMs: noTimer}), networkState{}, 30 * ms, true},
		"a distant timer":         {constantMetrics(pageMetrics{CharCount: fullPage, NextTimerMs: 30000}), networkState{}, 30 * ms, true},
		"a fast interval":         {constantMetrics(pageMetrics{CharCount: fullPage, NextTimerMs: 0}), networkState{}, 630 * ms, true},
		"a long poll":             {constantMetrics(pageMetrics{CharCount: fullPage, NextTimerMs: noTimer}), networkState{hasPendingRequests: true}, 1030 * ms, true},
		"a socket":                {constantMetrics(pageMetrics{CharCount: shortPage, NextTimerMs: noTimer}), networkState{hasOpenChannels: true}, 2030 * ms, true},
		"a spinner and a request": {constantMetrics(pageMetrics{CharCount: shortPage, HasPlaceholder: true, NextTimerMs: noTimer}), networkState{hasPendingRequests: true}, 10300 * ms, true},
		"an empty page":           {constantMetrics(pageMetrics{NextTimerMs: noTimer}), networkState{}, 300 * ms, true},
		"a stalled download":      {constantMetrics(pageMetrics{CharCount: fullPage, NextTimerMs: noTimer}), networkState{isLoadingDocument: true, hasPendingRequests: true}, 10300 * ms, false},
		"an endless feed": {func(elapsed time.Duration) pageMetrics {
			return pageMetrics{CharCount: fullPage + int(elapsed/ms), NextTimerMs: 0}
		}, networkState{}, 4000 * ms, false},
		"content after five seconds": {func(elapsed time.Duration) pageMetrics {
			if remainingMs := 5000 - int(elapsed/ms); remainingMs > 0 {
				return pageMetrics{NextTimerMs: remainingMs}
			}
			return pageMetrics{CharCount: fullPage, NextTimerMs: noTimer}
		}, networkState{}, 5030 * ms, true},
	} {
		var w stabilityDetector
		start := time.Now()
		for elapsed := time.Duration(0); ; elapsed += 10 * ms {
			metrics := c.metricsAt(elapsed)
			shouldStop, isStable := w.recordSample(start.Add(elapsed), metrics.selectTimeouts(c.traffic), metrics, c.traffic)
			if shouldStop || elapsed > time.Minute {
				if elapsed != c.expectedStop || isStable != c.expectedStable {
					t.Errorf("%s: stopped after %s with isStable %t, expected %s and %t", name, elapsed, isStable,
						c.expectedStop, c.expectedStable)
				}
				break
			}
		}
	}
}
