package headless

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/weburl"
)

// initiatorTimeout limits the wait for the Network event that identifies a paused request's initiator.
const initiatorTimeout = 3 * time.Second

// Credential contains the saved headers of one origin. They are never passed to the browser: the daemon relays the
// requests that require them.
type Credential struct {
	Origin *url.URL
	Header http.Header // with canonical names
	// Mask, if set, replaces each byte of a secret with an asterisk. It is applied to screenshots, and to text before
	// truncation. The page receives unmasked responses, so the caller must mask RenderResult.HTML.
	Mask func(string) string
}

// credentialScope selects the requests that include the Credential: same-origin requests by the origin's own documents
// and scripts, with no preceding cross-origin redirect or navigation.
type credentialScope struct {
	Credential
	mainFrameID proto.PageFrameID
	jar         http.CookieJar // cookies that the site sets for the credential, which the browser must not store

	mu                 sync.Mutex
	issuedSecrets      []string // the secret values that have been in jar
	parentFrames       map[proto.PageFrameID]proto.PageFrameID
	crossOriginFrames  map[proto.PageFrameID]bool // frames that have ever navigated to another origin
	decisionsByRequest map[proto.NetworkRequestID]*credentialDecision
}

// credentialDecision records whether a request may include the credential.
type credentialDecision struct {
	readySignal chan struct{} // closed once the request's initiator has been checked
	isDenied    bool
}

// newCredentialScope returns the scope of c for the page with mainFrameID, or nil if c is nil or u is not of c.Origin.
func newCredentialScope(c *Credential, u *url.URL, mainFrameID proto.PageFrameID) *credentialScope {
	if c == nil || !weburl.IsSameOrigin(c.Origin, u) {
		return nil
	}
	jar, _ := cookiejar.New(nil) // cookiejar.New never returns an error
	return &credentialScope{
		Credential: *c, mainFrameID: mainFrameID, jar: jar, parentFrames: map[proto.PageFrameID]proto.PageFrameID{},
		crossOriginFrames: map[proto.PageFrameID]bool{}, decisionsByRequest: map[proto.NetworkRequestID]*credentialDecision{},
	}
}

func (s *credentialScope) isSameOrigin(rawURL string) bool {
	u, err := weburl.Parse(strings.TrimPrefix(rawURL, "blob:"), nil)
	return err == nil && weburl.IsSameOrigin(u, s.Origin)
}

func (s *credentialScope) handleEvent(event *cdp.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dispatchEvent(event, func(e *proto.PageFrameAttached) { s.parentFrames[e.FrameID] = e.ParentFrameID })
	dispatchEvent(event, func(e *proto.PageFrameNavigated) {
		if e.Frame.URL != "about:blank" && !s.isSameOrigin(e.Frame.URL) {
			s.crossOriginFrames[e.Frame.ID] = true
		}
	})
	dispatchEvent(event, func(e *proto.NetworkRequestWillBeSent) {
		decision := s.getDecision(e.RequestID)
		if e.RedirectResponse == nil {
			decision.isDenied = decision.isDenied || !s.isSameOrigin(e.DocumentURL) || !s.isSameOriginInitiator(e.Initiator)
			decision.markReady()
		}
	})
}

func (s *credentialScope) getDecision(id proto.NetworkRequestID) *credentialDecision {
	if s.decisionsByRequest[id] == nil {
		s.decisionsByRequest[id] = &credentialDecision{readySignal: make(chan struct{})}
	}
	return s.decisionsByRequest[id]
}

func (decision *credentialDecision) markReady() {
	select {
	case <-decision.readySignal:
	default:
		close(decision.readySignal)
	}
}

// isSameOriginInitiator reports whether initiator is the origin's markup, or has one of the origin's scripts on its
// stack.
func (s *credentialScope) isSameOriginInitiator(initiator *proto.NetworkInitiator) bool {
	if initiator.Stack == nil {
		return s.isSameOrigin(initiator.URL) || initiator.URL == "" && initiator.Type == proto.NetworkInitiatorTypeOther
	}
	// The parents of a PendingScript stack are the code that inserted the script element, not the initiator.
	for stack := initiator.Stack; stack != nil && stack.Description != "PendingScript"; stack = stack.Parent {
		if slices.ContainsFunc(
			stack.CallFrames,
			func(callFrame *proto.RuntimeCallFrame) bool { return s.isSameOrigin(callFrame.URL) },
		) {
			return true
		}
	}
	return false
}

// allowsRequest reports whether paused may include the credential. It must be called for every request of a redirect
// chain.
func (s *credentialScope) allowsRequest(ctx context.Context, paused *proto.FetchRequestPaused) bool {
	s.mu.Lock()
	decision := s.getDecision(paused.NetworkID)
	s.mu.Unlock()
	isEligible := s.isSameOrigin(paused.Request.URL) && paused.NetworkID != "" && decision.waitUntilReady(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	decision.isDenied = decision.isDenied || !isEligible || !s.isTrustedFrame(paused.FrameID)
	if decision.isDenied && paused.ResourceType == proto.NetworkResourceTypeDocument {
		s.crossOriginFrames[paused.FrameID] = true
	}
	return !decision.isDenied
}

func (decision *credentialDecision) waitUntilReady(ctx context.Context) bool {
	select {
	case <-decision.readySignal:
		return true
	case <-time.After(initiatorTimeout):
	case <-ctx.Done():
	}
	return false
}

// isTrustedFrame reports whether the frame with id and all its ancestors have only loaded the origin's documents.
func (s *credentialScope) isTrustedFrame(id proto.PageFrameID) bool {
	for ; id != "" && !s.crossOriginFrames[id]; id = s.parentFrames[id] {
		if id == s.mainFrameID {
			return true
		}
	}
	return false
}
