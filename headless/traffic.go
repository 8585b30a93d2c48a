package headless

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/weburl"
)

// maxRecordedItems limits the length of each list of finished requests, and the console messages of each severity.
const maxRecordedItems = 500

// Response is the status and headers of a response that the page received.
type Response struct {
	Method string
	URL    *url.URL
	Status int
	Header http.Header
}

// navigation is one document request of the main frame.
type navigation struct {
	requestID        proto.NetworkRequestID
	url              string
	status           int
	header           http.Header
	mediaType        string
	isClientRedirect bool   // an earlier document started the navigation
	errorText        string // Chromium's network error, or ""
}

// networkState is a snapshot of a tab's network activity.
type networkState struct {
	committedNavigation, latestNavigation navigation       // the committed navigation, and the most recently started one
	isLoadingDocument                     bool             // a main-frame document is still downloading
	hasPendingRequests                    bool             // a document, script, stylesheet, XHR or fetch request is pending
	hasOpenChannels                       bool             // a WebSocket, EventSource or worker is open
	isLoadingImages                       bool             // an image or font request is pending
	pendingData                           []networkRequest // see networkRequest.isPendingData
	lastFinishTime                        time.Time        // the time at which the last request finished or failed
}

// requestHistory records a tab's finished requests.
type requestHistory struct {
	redirects         []Response // the redirects that led to the document
	dataResponses     []Response // the XHR and fetch responses that have a body
	hasLiveConnection bool       // the page opened a WebSocket or an EventSource
	failedRequests    []networkRequest
}

// networkTracker maintains a tab's network state from its DevTools events.
type networkTracker struct {
	mu                                    sync.Mutex
	mainFrameID                           proto.PageFrameID
	committedNavigation, latestNavigation navigation
	pendingRequests                       map[proto.NetworkRequestID]*networkRequest
	history                               requestHistory
	newFailures                           []networkRequest // the failures since the last drainFailures call, across navigations
	latestFinishedStartTime               time.Time        // the latest start time among finished content requests
	lastFinishTime                        time.Time        // see networkState
	documentEvents                        chan struct{}    // signalled when a document is committed, and when it has been parsed
}

func (t *networkTracker) initialize(mainFrameID proto.PageFrameID) {
	t.mainFrameID = mainFrameID
	t.pendingRequests = map[proto.NetworkRequestID]*networkRequest{}
	t.documentEvents = make(chan struct{}, 1)
}

func (t *networkTracker) notifyWaiter() {
	select {
	case t.documentEvents <- struct{}{}:
	default:
	}
}

func (t *networkTracker) getState() networkState { return t.getStateSince(time.Time{}) }

// getStateSince returns the network state without the requests that started before since.
func (t *networkTracker) getStateSince(since time.Time) networkState {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := networkState{
		committedNavigation: t.committedNavigation,
		latestNavigation:    t.latestNavigation,
		lastFinishTime:      t.lastFinishTime,
		isLoadingDocument: t.pendingRequests[t.committedNavigation.requestID] != nil ||
			t.pendingRequests[t.latestNavigation.requestID] != nil,
	}
	for _, c := range t.pendingRequests {
		if c.startTime.Before(since) {
			continue
		}
		switch c.resourceType {
		case proto.NetworkResourceTypeDocument, proto.NetworkResourceTypeScript, proto.NetworkResourceTypeStylesheet,
			proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch:
			state.hasPendingRequests = true
		case proto.NetworkResourceTypeEventSource, proto.NetworkResourceTypeWebSocket, resourceTypeWorker:
			state.hasOpenChannels = true
		case proto.NetworkResourceTypeImage, proto.NetworkResourceTypeFont:
			state.isLoadingImages = true
		}
		if c.isPendingData() {
			state.pendingData = append(state.pendingData, *c)
		}
	}
	return state
}

// isBusySince reports whether a content request that started after since is pending, or has finished since the previous
// call.
func (t *networkTracker) isBusySince(since time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	isBusy := t.latestFinishedStartTime.After(since)
	t.latestFinishedStartTime = time.Time{}
	for _, c := range t.pendingRequests {
		isBusy = isBusy || c.startTime.After(since) && t.isContentRequest(c)
	}
	return isBusy
}

func (t *networkTracker) isContentRequest(c *networkRequest) bool {
	if c.resourceType == proto.NetworkResourceTypeScript {
		return getRegistrableDomain(c.url.String()) == getRegistrableDomain(t.committedNavigation.url)
	}
	return c.purpose >= purposeUnknown && c.status < http.StatusBadRequest && !c.isLongLived()
}

// getHistory returns the history. Its slices are append-only, so the caller may read them without the lock.
func (t *networkTracker) getHistory() requestHistory {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.history
}

func (t *networkTracker) recordFailure(request networkRequest) {
	t.history.failedRequests = appendBounded(t.history.failedRequests, request)
	t.newFailures = appendBounded(t.newFailures, request)
}

// drainFailures returns the requests that have failed since its previous call.
func (t *networkTracker) drainFailures() []networkRequest {
	t.mu.Lock()
	defer t.mu.Unlock()
	failures := t.newFailures
	t.newFailures = nil
	return failures
}

// addWorker records the worker with the target ID id as pending. id is also the request ID of the worker's script.
func (t *networkTracker) addWorker(id proto.NetworkRequestID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pendingRequests[id] = &networkRequest{resourceType: resourceTypeWorker}
}

func (t *networkTracker) handleEvent(event *cdp.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	dispatchEvent(event, t.handleRequestStart)
	dispatchEvent(event, t.handleResponse)
	dispatchEvent(event, t.handleNavigation)
	dispatchEvent(event, func(*proto.PageDomContentEventFired) { t.notifyWaiter() })
	dispatchEvent(event, func(e *proto.NetworkLoadingFinished) { t.handleFinish(e.RequestID) })
	dispatchEvent(event, t.handleFailure)
	dispatchEvent(event, func(e *proto.NetworkWebSocketCreated) {
		t.history.hasLiveConnection = true
		request := networkRequest{resourceType: proto.NetworkResourceTypeWebSocket, method: http.MethodGet}
		t.addRequest(e.RequestID, request, strings.Replace(e.URL, "ws", "http", 1), e.Initiator)
	})
	dispatchEvent(event, func(e *proto.NetworkWebSocketFrameError) {
		t.handleFailure(&proto.NetworkLoadingFailed{RequestID: e.RequestID, ErrorText: e.ErrorMessage})
	})
	dispatchEvent(event, func(e *proto.NetworkWebSocketClosed) { t.handleFinish(e.RequestID) })
}

func (t *networkTracker) handleRequestStart(e *proto.NetworkRequestWillBeSent) {
	if e.Type == proto.NetworkResourceTypeDocument && e.FrameID == t.mainFrameID {
		if hop := t.pendingRequests[e.RequestID]; hop != nil && e.RedirectResponse != nil {
			t.history.redirects = appendBounded(t.history.redirects, hop.convertResponse(e.RedirectResponse))
		}
		isClientRedirect := t.committedNavigation.requestID != ""
		t.latestNavigation = navigation{requestID: e.RequestID, url: e.Request.URL, isClientRedirect: isClientRedirect}
	}
	t.history.hasLiveConnection = t.history.hasLiveConnection || e.Type == proto.NetworkResourceTypeEventSource
	isFromSubframe := e.FrameID != "" && e.FrameID != t.mainFrameID
	request := networkRequest{resourceType: e.Type, method: e.Request.Method, isFromSubframe: isFromSubframe}
	t.addRequest(e.RequestID, request, e.Request.URL, e.Initiator)
}

// addRequest records c as pending under id and classifies it by initiator, unless rawURL has a scheme other than HTTP,
// such as blob: or data:.
func (t *networkTracker) addRequest(
	id proto.NetworkRequestID, c networkRequest, rawURL string, initiator *proto.NetworkInitiator,
) {
	var err error
	if c.url, err = weburl.Parse(rawURL, nil); err != nil {
		delete(t.pendingRequests, id)
		return
	}
	c.url = weburl.StripUserinfo(c.url)
	c.id = id
	c.startTime = time.Now()
	if c.isScripted() {
		c.purpose = classifyPurpose(c, t.committedNavigation.url, initiator)
	}
	t.pendingRequests[id] = &c
}

func (t *networkTracker) handleResponse(e *proto.NetworkResponseReceived) {
	c := t.pendingRequests[e.RequestID]
	if c == nil || c.resourceType == resourceTypeWorker {
		return
	}
	response := c.convertResponse(e.Response)
	c.status = response.Status
	c.hasContentLength = response.Header.Get("Content-Length") != ""
	if e.RequestID == t.latestNavigation.requestID {
		t.latestNavigation.status = response.Status
		t.latestNavigation.mediaType = e.Response.MIMEType
		t.latestNavigation.header = response.Header
	}
	if c.isScripted() && c.status != http.StatusNoContent && response.Header.Get("Content-Length") != "0" {
		t.history.dataResponses = appendBounded(t.history.dataResponses, response)
	}
	// A cross-origin response without CORS headers is opaque, so it cannot be the page's data.
	pageURL, _ := url.Parse(t.committedNavigation.url)
	if !c.isFromSubframe && pageURL != nil && !weburl.IsSameOrigin(pageURL, c.url) &&
		response.Header.Get("Access-Control-Allow-Origin") == "" {
		c.purpose = purposeTelemetry
	}
	if c.status >= http.StatusBadRequest {
		t.recordFailure(*c)
	}
}

func (t *networkTracker) handleFailure(e *proto.NetworkLoadingFailed) {
	if e.RequestID == t.latestNavigation.requestID {
		t.latestNavigation.errorText = e.ErrorText
	}
	c := t.pendingRequests[e.RequestID]
	delete(t.pendingRequests, e.RequestID)
	t.lastFinishTime = time.Now()
	isBlockedByClient := strings.Contains(e.ErrorText, "BLOCKED_BY_CLIENT")
	if c == nil || c.resourceType == resourceTypeWorker || isBlockedByClient || c.status >= http.StatusBadRequest {
		return
	}
	// A request cancelled within a second was superseded. One cancelled later probably timed out.
	if e.Canceled && (!c.isPendingData() || time.Since(c.startTime) < time.Second) {
		return
	}
	c.errorText = e.ErrorText
	switch {
	case strings.Contains(e.ErrorText, "BLOCKED_BY_ORB"): // only no-cors requests are subject to ORB
		c.purpose = purposeTelemetry
	case e.CorsErrorStatus != nil:
		c.errorText = "blocked by CORS: " + string(e.CorsErrorStatus.CorsError)
	case e.BlockedReason != "":
		c.errorText = "blocked by the browser: " + string(e.BlockedReason)
	}
	t.recordFailure(*c)
}

func (t *networkTracker) handleFinish(id proto.NetworkRequestID) {
	if c := t.pendingRequests[id]; c != nil && c.resourceType != resourceTypeWorker {
		delete(t.pendingRequests, id)
		t.lastFinishTime = time.Now()
		if t.isContentRequest(c) && c.startTime.After(t.latestFinishedStartTime) {
			t.latestFinishedStartTime = c.startTime
		}
	}
}

// handleNavigation discards the previous document's requests if e commits a navigation in the main frame.
func (t *networkTracker) handleNavigation(e *proto.PageFrameNavigated) {
	if e.Frame.ID != t.mainFrameID {
		return
	}
	documentRequest := t.pendingRequests[proto.NetworkRequestID(e.Frame.LoaderID)]
	clear(t.pendingRequests)
	t.history = requestHistory{redirects: t.history.redirects}
	t.notifyWaiter()
	t.committedNavigation = t.latestNavigation
	if documentRequest != nil {
		t.pendingRequests[t.committedNavigation.requestID] = documentRequest
	}
}

func (c networkRequest) convertResponse(r *proto.NetworkResponse) Response {
	header := http.Header{}
	for name, values := range r.Headers {
		for value := range strings.SplitSeq(values.Str(), "\n") {
			header.Add(name, value)
		}
	}
	return Response{Method: c.method, URL: c.url, Status: r.Status, Header: header}
}

func appendBounded[T any](list []T, item T) []T {
	if len(list) >= maxRecordedItems {
		return list
	}
	return append(list, item)
}
