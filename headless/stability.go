package headless

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/errcode"
)

const (
	// scriptTimeout is the maximum time for which a page's scripts may block its main thread.
	scriptTimeout = 10 * time.Second
	// snapshotTimeReserve is the time before a request's deadline that is reserved for serializing the page.
	snapshotTimeReserve = 750 * time.Millisecond

	minPollInterval = 10 * time.Millisecond
	maxPollInterval = 100 * time.Millisecond
)

// stabilityTimeouts specify how long to wait after a page's text last grew, by the kind of pending work.
type stabilityTimeouts struct {
	idleTimeout        time.Duration // applies when no work is pending
	timerTimeout       time.Duration // applies while a timer, a socket or a worker is pending
	requestTimeout     time.Duration // applies while a request is pending
	dataRequestTimeout time.Duration // applies while a data request is pending
	totalTimeout       time.Duration // the overall limit, which also applies while the text is growing
}

// blankPageTimeouts, shortPageTimeouts and fullPageTimeouts are selected by character count. The timeouts are longer
// for less text, because such a page is more likely to be still loading.
var (
	blankPageTimeouts = stabilityTimeouts{
		idleTimeout: 300 * time.Millisecond, timerTimeout: 6 * time.Second,
		requestTimeout: 10 * time.Second, dataRequestTimeout: 10 * time.Second, totalTimeout: 15 * time.Second,
	}
	shortPageTimeouts = stabilityTimeouts{
		idleTimeout: 30 * time.Millisecond, timerTimeout: 2 * time.Second,
		requestTimeout: 3 * time.Second, dataRequestTimeout: 5 * time.Second, totalTimeout: 6 * time.Second,
	}
	fullPageTimeouts = stabilityTimeouts{
		idleTimeout: 30 * time.Millisecond, timerTimeout: 600 * time.Millisecond,
		requestTimeout: time.Second, dataRequestTimeout: 3 * time.Second, totalTimeout: 4 * time.Second,
	}
)

const (
	blankPageChars = 16
	shortPageChars = 600
)

func (m pageMetrics) selectTimeouts(network networkState) stabilityTimeouts {
	hasErrorStatus := network.committedNavigation.status >= http.StatusBadRequest
	switch {
	case network.isLoadingDocument,
		m.CharCount < blankPageChars,
		m.CharCount < shortPageChars && (m.HasPlaceholder || hasErrorStatus):
		return blankPageTimeouts
	case m.CharCount < shortPageChars, m.HasPlaceholder:
		return shortPageTimeouts
	default:
		return fullPageTimeouts
	}
}

// stabilityDetector detects that a page is stable. Only an increase in the character count is a change, so a displayed
// clock does not delay the result.
type stabilityDetector struct {
	maxCharCount      int
	hadPlaceholder    bool
	lastGrowthTime    time.Time
	idleSince         time.Time // zero while work is pending or the text is growing
	timeoutsStartTime time.Time // when timeouts last changed
	timeouts          stabilityTimeouts
}

// recordSample records metrics and network at time now. It reports whether polling must stop under timeouts, and
// whether the page is stable.
func (w *stabilityDetector) recordSample(
	now time.Time, timeouts stabilityTimeouts, metrics pageMetrics, network networkState,
) (shouldStop, isStable bool) {
	const minGrowthChars = 8 // smaller increases, such as another digit in a counter, are ignored
	if w.lastGrowthTime.IsZero() || metrics.CharCount > w.maxCharCount+minGrowthChars ||
		metrics.HasPlaceholder != w.hadPlaceholder {
		w.maxCharCount = metrics.CharCount
		w.hadPlaceholder = metrics.HasPlaceholder
		w.lastGrowthTime = now
		w.idleSince = time.Time{}
	}
	if timeouts != w.timeouts {
		w.timeouts = timeouts
		w.timeoutsStartTime = now
	}
	sinceGrowth := now.Sub(w.lastGrowthTime)
	isLoading := network.hasPendingRequests || metrics.IsParsing
	isPending := isLoading && sinceGrowth < timeouts.requestTimeout ||
		w.listPendingData(network) != nil && sinceGrowth < timeouts.dataRequestTimeout ||
		network.hasOpenChannels && sinceGrowth < timeouts.timerTimeout ||
		metrics.NextTimerMs >= 0 && sinceGrowth+time.Duration(metrics.NextTimerMs)*time.Millisecond < timeouts.timerTimeout
	if isPending {
		w.idleSince = time.Time{}
	} else if w.idleSince.IsZero() {
		w.idleSince = now
	}
	if !isPending && now.Sub(w.idleSince) >= timeouts.idleTimeout {
		return true, !network.isLoadingDocument
	}
	return now.Sub(w.timeoutsStartTime) >= timeouts.totalTimeout, false
}

// listPendingData returns network.pendingData, except for periodic requests: those that started more than
// w.timeouts.timerTimeout after w.lastGrowthTime.
func (w *stabilityDetector) listPendingData(network networkState) (requests []networkRequest) {
	for _, c := range network.pendingData {
		if c.startTime.Sub(w.lastGrowthTime) < w.timeouts.timerTimeout {
			requests = append(requests, c)
		}
	}
	return requests
}

// pageWaiter waits for one tab's content, across client-side redirects.
type pageWaiter struct {
	*tab
	request      Request
	detector     stabilityDetector
	navigationID proto.NetworkRequestID
	deadline     time.Time // the time at which the page is captured even if it is not stable
	parsedAt     time.Time // the time of the first poll at which parsing was complete
}

func (t *tab) waitUntilStable(ctx context.Context, r Request) (RenderResult, error) {
	start := time.Now()
	w := pageWaiter{tab: t, request: r, deadline: t.computeDeadline(blankPageTimeouts.totalTimeout, snapshotTimeReserve)}
	for {
		rendered, err := w.pollStability(ctx)
		isNavigating := errors.Is(err, errNavigated) && time.Since(w.deadline) < snapshotTimeReserve
		if !isNavigating && !errors.Is(err, errNotStable) {
			return rendered, err
		}
		select {
		case <-time.After(min(max(time.Since(start)/8, minPollInterval), maxPollInterval)):
		case <-t.networkTracker.documentEvents:
		case <-ctx.Done():
			return RenderResult{}, ctx.Err()
		}
	}
}

// computeDeadline returns the current time plus wait, or t.softDeadline minus reserve if that is earlier. reserve is
// capped at a quarter of the remaining time.
func (t *tab) computeDeadline(wait, reserve time.Duration) time.Time {
	if remaining := time.Until(t.softDeadline); !t.softDeadline.IsZero() && remaining < wait+reserve {
		return t.softDeadline.Add(-min(reserve, remaining/4))
	}
	return time.Now().Add(wait)
}

var errNotStable = errors.New("the page is not stable yet")

func (w *pageWaiter) pollStability(ctx context.Context) (RenderResult, error) {
	current := w.networkTracker.getState().committedNavigation
	switch {
	case current.requestID == "":
		return RenderResult{}, errNotStable
	case w.isUnrenderable(current):
		return w.describeResponse(current)
	case current.requestID != w.navigationID:
		w.detector = stabilityDetector{}
		w.navigationID = current.requestID
	}
	metrics, err := w.measurePage(ctx)
	if err != nil {
		return RenderResult{}, err
	}
	now := time.Now()
	if w.parsedAt.IsZero() && !metrics.IsParsing {
		w.parsedAt = now
	}
	network := w.networkTracker.getState()
	if network.latestNavigation.isDownload() && metrics.selectTimeouts(network) == blankPageTimeouts {
		return w.describeResponse(network.latestNavigation)
	}
	shouldStop, isStable := w.detector.recordSample(now, metrics.selectTimeouts(network), metrics, network)
	if !shouldStop && now.Before(w.deadline) {
		return RenderResult{}, errNotStable
	}
	return w.capturePage(
		ctx,
		w.request,
		waitResult{
			navigation:      current,
			metrics:         metrics,
			isStable:        isStable,
			pendingRequests: w.detector.listPendingData(network),
			parsedAt:        w.parsedAt,
		},
	)
}

func newScriptTimeoutError() error {
	return errcode.Errorf(errcode.Timeout, "the page's scripts blocked the main thread for %s", scriptTimeout).
		WithHint(renderNeverHint)
}
