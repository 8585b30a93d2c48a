package headless

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/semaphore"

	"webagentd/guard"
	"webagentd/internal/base/weburl"
)

// requestRelay sends intercepted requests through the guard instead of the browser: those that include a credential, and all
// HTTPS requests if a custom CA is configured, because Chromium has no flag that adds a CA without weakening
// verification.
type requestRelay struct {
	ctx         context.Context
	guard       *guard.Guard
	credentials *credentialScope // nil without a credential

	session      *Session // nil unless the tab belongs to a Session
	requestSlots *semaphore.Weighted

	mu                 sync.Mutex
	lastErrorsByOrigin map[string]error // the result of the last request, by origin
}

// startRelay enables the relay if request has a credential for its URL or its guard has a custom CA.
func (t *tab) startRelay(ctx context.Context, request Request) error {
	r := &requestRelay{
		ctx:                ctx,
		guard:              request.Guard,
		credentials:        newCredentialScope(request.Credential, request.URL, t.mainFrame.id),
		lastErrorsByOrigin: map[string]error{},
	}
	r.session = t.session.Load()
	r.requestSlots = semaphore.NewWeighted(maxRelayedPerTab)
	if r.credentials == nil && !r.guard.HasCustomCA() {
		return nil
	}
	t.relay.Store(r)
	if r.credentials == nil {
		return t.sendCommands(t.mainFrame.sessionID, t.buildFetchEnable())
	}
	return t.sendCommands(
		t.mainFrame.sessionID,
		t.buildFetchEnable(),
		// A service worker would resend requests without the credential, and the HTTP cache would share authenticated
		// responses between frames.
		proto.NetworkSetBypassServiceWorker{Bypass: true},
		proto.NetworkSetCacheDisabled{CacheDisabled: true},
		// Async stack traces identify the script that initiated a request through a promise or a timer.
		proto.RuntimeEnable{},
		proto.RuntimeSetAsyncCallStackDepth{MaxDepth: 16},
		proto.RuntimeSetMaxCallStackSizeToCapture{Size: 100},
	)
}

// handlePausedRequest relays paused if it requires the credential or the custom CA, and continues it otherwise. respond
// sends the resulting command to the browser.
func (r *requestRelay) handlePausedRequest(paused *proto.FetchRequestPaused, respond func(proto.Request) error) error {
	withCredential := r.credentials != nil && r.credentials.allowsRequest(r.ctx, paused)
	needsCustomCA := r.guard.HasCustomCA() && strings.HasPrefix(paused.Request.URL, "https:")
	if !withCredential && !needsCustomCA {
		return respond(proto.FetchContinueRequest{RequestID: paused.RequestID})
	}
	if target, err := weburl.Parse(paused.Request.URL, nil); err == nil {
		err = r.forwardRequest(paused, target, withCredential, respond)
		if err == nil || isProtocolError(err) { // the browser rejects a response to a request that the page cancelled
			return err
		}
		r.recordResult(target, err)
	}
	return respond(proto.FetchFailRequest{RequestID: paused.RequestID, ErrorReason: proto.NetworkErrorReasonFailed})
}

// forwardRequest sends paused to target through the guard, with the credential if withCredential is true, and passes
// the response to respond.
func (r *requestRelay) forwardRequest(
	paused *proto.FetchRequestPaused, target *url.URL, withCredential bool, respond func(proto.Request) error,
) error {
	var requestBody []byte
	for _, entry := range paused.Request.PostDataEntries {
		requestBody = append(requestBody, entry.Bytes...)
	}
	if !pendingUploadBytes.TryAcquire(int64(len(requestBody))) {
		return fmt.Errorf("pending request bodies exceed %d MB", maxPendingUploadBytes>>20)
	}
	defer pendingUploadBytes.Release(int64(len(requestBody)))
	if err := r.requestSlots.Acquire(r.ctx, 1); err != nil {
		return err
	}
	defer r.requestSlots.Release(1)

	request, err := http.NewRequestWithContext(r.ctx, paused.Request.Method, target.String(), bytes.NewReader(requestBody))
	if err != nil {
		return err
	}
	for name, value := range paused.Request.Headers {
		request.Header.Set(name, value.Str())
	}
	request.Header.Set("Accept-Encoding", "identity") // the browser does not decode a fulfilled body
	if withCredential {
		request = request.WithContext(guard.WithSavedHeaders(request.Context()))
		r.credentials.addCredential(request)
	}
	response, err := r.guard.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if withCredential {
		r.credentials.filterSetCookies(target, response.Header)
	}
	fulfill := proto.FetchFulfillRequest{
		RequestID:      paused.RequestID,
		ResponseCode:   response.StatusCode,
		ResponsePhrase: "Relayed",
	}
	for name, values := range response.Header {
		for _, value := range values {
			fulfill.ResponseHeaders = append(fulfill.ResponseHeaders, &proto.FetchHeaderEntry{Name: name, Value: value})
		}
	}
	return readRelayedBody(r.ctx, response.Body, func(body []byte) error {
		r.recordResult(target, nil)
		if r.session != nil && response.StatusCode >= http.StatusBadRequest {
			r.session.recordErrorBody(paused.NetworkID, body)
		}
		fulfill.Body = body
		return respond(fulfill)
	})
}

func (r *requestRelay) recordResult(target *url.URL, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastErrorsByOrigin[formatOrigin(target)] = err
}

// hasCredential reports whether the page has a credential. r may be nil.
func (r *requestRelay) hasCredential() bool { return r != nil && r.credentials != nil }

// getLastError returns the error of the last relayed request to the origin of target, or nil. r may be nil.
func (r *requestRelay) getLastError(target *url.URL) error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastErrorsByOrigin[formatOrigin(target)]
}

func formatOrigin(u *url.URL) string { return u.Scheme + "://" + u.Host }
