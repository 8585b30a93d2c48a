package headless

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
)

// sessionIdleTimeout is the time after its last session has closed at which the browser exits.
const sessionIdleTimeout = 2 * time.Second

// ErrLoading reports that the page cannot be read, because the response to a navigation has not arrived.
var ErrLoading = errors.New("the page is waiting for the server's response to a navigation")

// SessionOptions configure a Session.
type SessionOptions struct {
	Guard   *guard.Guard // the network policy for all of the page's connections
	Program string       // the browser's executable; empty to search for one
	// CheckURL returns an error for a document that the session must not load, in any frame.
	CheckURL func(context.Context, *url.URL) error
}

// Session is a tab that persists between requests and receives input events. It has its own cookies and storage, and
// does not use a render slot. Only Close and Done may be called concurrently with other methods.
type Session struct {
	tab      *tab
	checkURL func(context.Context, *url.URL) error

	// inputFrame is the frame of the last action's control, which has the keyboard focus.
	inputFrame frame
	// cachedWorldID is the main frame's isolated world. It is valid while the current navigation is
	// cachedWorldNavigationID.
	cachedWorldID           proto.RuntimeExecutionContextID
	cachedWorldNavigationID proto.NetworkRequestID

	mu             sync.Mutex
	caveats        []string // not yet returned by DrainEvents
	errorBodies    map[proto.NetworkRequestID]string
	dialogResponse string // the dialogResponse argument of the running Click
	passwords      []string
	passwordMask   secret.Mask
}

// OpenSession returns a Session with a blank page, configured by options. The session inherits ctx's values but not its
// cancellation.
func (b *Browser) OpenSession(ctx context.Context, options SessionOptions) (*Session, error) {
	t, err := b.openSessionTab(ctx, options.Program)
	if errors.Is(err, errBrowserExited) && ctx.Err() == nil {
		t, err = b.openSessionTab(ctx, options.Program)
	}
	if err != nil {
		return nil, err
	}
	s := &Session{tab: t, checkURL: options.CheckURL, inputFrame: t.mainFrame}
	sessionCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(t.ctx, cancel)
	t.guard = options.Guard
	t.session.Store(s)
	t.proxySession.Bind(sessionCtx, options.Guard)
	err = t.startRelay(sessionCtx, Request{Guard: options.Guard})
	if err == nil {
		err = t.instrumentSessionTarget(t.mainFrame.sessionID)
	}
	if err != nil {
		s.Close()
		return nil, errBrowserExited
	}
	return s, nil
}

// openSessionTab returns a tab in the image-loading instance of program. Cancelling the tab releases the instance.
func (b *Browser) openSessionTab(ctx context.Context, program string) (*tab, error) {
	inst, err := b.acquireInstance(program, true)
	if err != nil {
		return nil, err
	}
	release := func() { b.releaseInstance(inst, min(sessionIdleTimeout, b.options.IdleTimeout)) }
	t, err := inst.acquireTab(ctx)
	if err != nil {
		inst.stopIfExited(err)
		release()
		return nil, err
	}
	context.AfterFunc(t.ctx, release)
	return t, nil
}

// instrumentSessionTarget enables console events, response interception, file chooser interception and focus emulation
// in the target session id.
func (t *tab) instrumentSessionTarget(id proto.TargetSessionID) error {
	if err := t.sendCommands(id, enableConsoleCommands...); err != nil {
		return err
	}
	return t.sendCommands(id,
		t.buildFetchEnable(),
		proto.PageSetInterceptFileChooserDialog{Enabled: true},
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
	)
}

// Close disposes of the session's browser context.
func (s *Session) Close() { s.tab.cancel() }

// Done is closed when the session has been closed, or its page or browser has crashed.
func (s *Session) Done() <-chan struct{} { return s.tab.ctx.Done() }

// bindContext returns a child of ctx that is also cancelled when s closes, and sets the tab's softDeadline to ctx's
// deadline.
func (s *Session) bindContext(ctx context.Context) (context.Context, context.CancelFunc) {
	s.tab.softDeadline, _ = ctx.Deadline()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.tab.ctx, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Navigate loads target and waits until the page is stable. An HTTP error status is not an error.
func (s *Session) Navigate(ctx context.Context, target *url.URL) error {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	t := s.tab
	s.inputFrame = t.mainFrame
	start := time.Now()
	navigateResult, err := proto.PageNavigate{URL: target.String()}.Call(t.process.newSession(ctx, t.mainFrame.sessionID))
	if err != nil {
		return err
	}
	t.process.flushEvents(ctx)
	latest := t.networkTracker.getState().latestNavigation
	if navigateResult.ErrorText != "" || latest.status >= http.StatusBadRequest {
		latest.errorText = navigateResult.ErrorText
		finalURL, err := url.Parse(latest.url)
		if err == nil {
			err = s.checkURL(ctx, finalURL)
		}
		if err == nil {
			_, err = t.describeResponse(latest)
		}
		if err != nil {
			return err
		}
	}
	return s.waitUntilStable(ctx, start, "")
}

// isNavigating reports whether the main frame is waiting for a response. The browser suspends commands until then.
func (s *Session) isNavigating() bool {
	state := s.tab.networkTracker.getState()
	isCommitted := state.latestNavigation.requestID == state.committedNavigation.requestID
	return !isCommitted && state.isLoadingDocument && state.latestNavigation.errorText == ""
}

// evaluateInSession evaluates expression in f. It returns errNavigated if f's document has been replaced, and
// ErrLoading during a navigation. It closes s if the page's scripts block the main thread for scriptTimeout.
func evaluateInSession[T any](ctx context.Context, s *Session, f frame, expression string) (value T, err error) {
	if s.isNavigating() {
		return value, ErrLoading
	}
	limitedCtx, cancel := context.WithDeadline(ctx, s.tab.computeDeadline(scriptTimeout, snapshotTimeReserve/2))
	defer cancel()
	start := time.Now()
	world, err := s.getIsolatedWorld(limitedCtx, f)
	if err == nil {
		value, err = evaluateExpression[T](world, expression)
	}
	switch {
	case isProtocolError(err):
		s.cachedWorldID = 0
		return value, errNavigated
	case err == nil || limitedCtx.Err() == nil || ctx.Err() != nil:
		return value, err
	case s.isNavigating():
		return value, ErrLoading
	case time.Since(start) < scriptTimeout:
		return value, fmt.Errorf("the page did not respond before the request's timeout: %w", context.DeadlineExceeded)
	}
	return value, s.closeUnresponsive()
}

// getIsolatedWorld returns the isolated world of f. That of the main frame is cached, which saves a round trip per call.
func (s *Session) getIsolatedWorld(ctx context.Context, f frame) (isolatedWorld, error) {
	if f != s.tab.mainFrame {
		return s.tab.openIsolatedWorld(ctx, f)
	}
	navigationID := s.tab.networkTracker.getState().committedNavigation.requestID
	if s.cachedWorldID != 0 && s.cachedWorldNavigationID == navigationID {
		session := s.tab.process.newSession(ctx, f.sessionID)
		return isolatedWorld{session: session, contextID: s.cachedWorldID, script: sessionScript}, nil
	}
	world, err := s.tab.openIsolatedWorld(ctx, f)
	s.cachedWorldID = world.contextID
	s.cachedWorldNavigationID = navigationID
	return world, err
}

// closeUnresponsive closes s after a script has blocked the main thread, and returns the timeout error to report.
func (s *Session) closeUnresponsive() error {
	s.Close()
	return errcode.Errorf(errcode.Timeout, "the page's scripts blocked the main thread for %s", scriptTimeout).
		WithHint("the session was closed; look for an infinite loop")
}

// Screenshot returns a PNG of the viewport, with passwords masked.
func (s *Session) Screenshot(ctx context.Context) ([]byte, error) {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	t := s.tab
	if s.isNavigating() {
		return nil, ErrLoading
	}
	if !t.waitForImages(ctx) {
		s.addCaveat(imagesNotLoadedCaveat)
	}
	restore, err := t.maskDisplayedSecrets(ctx)
	defer restore()
	if err != nil {
		return nil, err
	}
	captureResult, err := proto.PageCaptureScreenshot{}.Call(t.process.newSession(ctx, t.mainFrame.sessionID))
	if err != nil {
		return nil, err
	}
	return captureResult.Data, nil
}
