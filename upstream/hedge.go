package upstream

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"
)

// acknowledgementDelayDivisor sets the interval between two checks of the send queue, as a fraction of hedgeDelay.
const acknowledgementDelayDivisor = 5

// hedgedRequest is the second attempt of a request, sent on a new connection if a reused one does not respond.
type hedgedRequest struct {
	transport          *hedgingTransport
	request            *http.Request
	cancelFirstRequest func()

	mu               sync.Mutex
	timer            *time.Timer
	firstConn        net.Conn      // the connection of the first attempt
	isFirstFinished  bool          // true once the first attempt has returned
	isFirstCancelled bool          // true if the second attempt has cancelled the first
	cancelHedge      func()        // nil until the second attempt starts
	done             chan struct{} // closed once the fields below are final

	freshTransport *http.Transport
	conn           net.Conn
	response       *http.Response
	err            error
}

// scheduleHedge is the GotConn hook of the first attempt. It starts the timer if info.Reused is set and the request body
// can be read again.
func (r *hedgedRequest) scheduleHedge(info httptrace.GotConnInfo) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
	}
	if !r.isFirstFinished {
		r.firstConn = info.Conn
	}
	isReplayable := r.request.Body == nil || r.request.Body == http.NoBody || r.request.GetBody != nil
	if info.Reused && isReplayable {
		r.timer = time.AfterFunc(r.transport.hedgeDelay, func() { r.sendSecondAttempt(info.Conn) })
	}
}

func (r *hedgedRequest) sendSecondAttempt(firstConn net.Conn) {
	// A request that TCP never acknowledged was not delivered, so it can be resent even if it is not idempotent.
	isUndelivered := hasUnacknowledgedAfterDelay(firstConn, r.transport.hedgeDelay/acknowledgementDelayDivisor)
	isIdempotent := (r.request.Method == http.MethodGet || r.request.Method == http.MethodHead) &&
		r.request.Context().Value(atMostOnceKey{}) == nil
	if !isUndelivered && !isIdempotent {
		return
	}
	ctx, isStarted := r.beginAttempt()
	if !isStarted {
		return
	}
	defer close(r.done)
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { r.conn = info.Conn }}
	req := r.request.Clone(httptrace.WithClientTrace(ctx, trace))
	if req.GetBody != nil {
		if req.Body, r.err = req.GetBody(); r.err != nil {
			return
		}
	}
	r.response, r.err = r.freshTransport.RoundTrip(req) //nolint:bodyclose // finish or the caller of sendRequest closes it
	if isUndelivered || r.err == nil && !slices.Contains(busyStatuses, r.response.StatusCode) {
		r.cancelFirstAttempt()
	}
}

// cancelFirstAttempt cancels the first attempt, unless it has already finished.
func (r *hedgedRequest) cancelFirstAttempt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isFirstCancelled = !r.isFirstFinished
	if r.isFirstCancelled {
		r.cancelFirstRequest()
	}
}

// busyStatuses are the status codes with which a slow server may reject the second attempt while it processes the
// first.
var busyStatuses = []int{http.StatusConflict, http.StatusTooManyRequests, http.StatusServiceUnavailable}

func (r *hedgedRequest) beginAttempt() (ctx context.Context, isStarted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isFirstFinished || r.done != nil {
		return nil, false
	}
	ctx, r.cancelHedge = context.WithCancel(r.request.Context())
	r.done = make(chan struct{})
	r.freshTransport = r.transport.template.Clone()
	return ctx, true
}

// finish is called when the first attempt has ended, with firstResponded set if it returned a response. It reports
// whether the result of the second attempt replaces it.
func (r *hedgedRequest) finish(firstResponded bool) bool {
	r.mu.Lock()
	r.isFirstFinished = true
	if r.timer != nil {
		r.timer.Stop()
	}
	isStarted := r.done != nil
	firstResponded = firstResponded && !r.isFirstCancelled
	r.mu.Unlock()
	if !isStarted {
		return false
	}
	if firstResponded {
		r.cancelHedge()
	}
	<-r.done
	if firstResponded || r.err != nil {
		if r.response != nil {
			r.response.Body.Close()
		}
		r.discardAttempt()
	}
	return !firstResponded
}

func (r *hedgedRequest) discardAttempt() {
	r.cancelHedge()
	r.freshTransport.CloseIdleConnections()
}

// hasUnacknowledgedAfterDelay reports whether conn has unacknowledged bytes both now and after delay.
func hasUnacknowledgedAfterDelay(conn net.Conn, delay time.Duration) bool {
	if !hasUnacknowledgedBytes(conn) {
		return false
	}
	time.Sleep(delay)
	return hasUnacknowledgedBytes(conn)
}

func hasUnacknowledgedBytes(conn net.Conn) bool {
	queuedBytes := 0
	switch conn := conn.(type) {
	case interface{ NetConn() net.Conn }:
		return hasUnacknowledgedBytes(conn.NetConn())
	case *net.TCPConn:
		raw, _ := conn.SyscallConn() // fails only for a nil connection
		_ = raw.Control(func(fd uintptr) { queuedBytes, _ = getSendQueueSize(int(fd)) })
	}
	return queuedBytes > 0
}
