package headless

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/guard"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/version"
)

// tab is a browser context with one page. It is used once and then disposed of, with its workers.
type tab struct {
	process            *browserProcess
	proxySession       *guard.ProxySession
	ctx                context.Context // cancelled when the tab is released or has crashed
	cancel             context.CancelFunc
	contextID          proto.BrowserBrowserContextID
	mainFrame          frame
	networkTracker     networkTracker
	console            consoleLog
	relay              atomic.Pointer[requestRelay] // nil if no request needs to be relayed
	guard              *guard.Guard                 // set before the first navigation
	session            atomic.Pointer[Session]      // nil unless the tab belongs to a Session
	sourceMaps         sourceMapIndex
	isCrawler          atomic.Bool                // see Request.IsCrawler
	isReadOnly         atomic.Bool                // blocks writes and navigations while revealLazyContent clicks
	softDeadline       time.Time                  // see Request.SoftDeadline; zero for none
	unresponsiveFrames map[proto.PageFrameID]bool // frames that exceeded frameTimeout

	mu sync.Mutex
	// targetSessions contains the DevTools sessions of the page, and of its out-of-process frames and workers.
	targetSessions map[proto.PageFrameID]proto.TargetSessionID
	handlerGroup   sync.WaitGroup
}

func openTab(p *browserProcess, proxy *guard.Proxy) (*tab, error) {
	proxySession, err := proxy.NewSession()
	if err != nil {
		return nil, err
	}
	t := &tab{
		process:            p,
		proxySession:       proxySession,
		unresponsiveFrames: map[proto.PageFrameID]bool{},
		targetSessions:     map[proto.PageFrameID]proto.TargetSessionID{},
	}
	t.ctx, t.cancel = context.WithCancel(p.ctx)
	stopWatchdog := p.startWatchdog()
	err = t.open()
	stopWatchdog()
	if err != nil {
		t.dispose()
		return nil, err
	}
	return t, nil
}

func (t *tab) open() error {
	browser := t.process.newSession(t.ctx, "")
	proxyURL := "http://" + t.proxySession.Addr()
	created, err := proto.TargetCreateBrowserContext{ProxyServer: proxyURL, ProxyBypassList: proxyLoopbackRule}.Call(browser)
	if err != nil {
		return fmt.Errorf("creating a context: %w", err)
	}
	t.contextID = created.BrowserContextID
	denyDownloads := proto.BrowserSetDownloadBehavior{
		Behavior:         proto.BrowserSetDownloadBehaviorBehaviorDeny,
		BrowserContextID: t.contextID,
	}
	if err := denyDownloads.Call(browser); err != nil {
		return fmt.Errorf("denying downloads: %w", err)
	}
	firstPage := make(chan proto.TargetSessionID, 1)
	t.process.pendingPages.Store(t.contextID, firstPage)
	defer t.process.pendingPages.Delete(t.contextID)
	target, err := proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: t.contextID}.Call(browser)
	if err != nil {
		return fmt.Errorf("creating a page: %w", err)
	}
	select {
	case sessionID := <-firstPage:
		t.mainFrame = frame{id: proto.PageFrameID(target.TargetID), sessionID: sessionID}
	case <-t.ctx.Done():
		return fmt.Errorf("attaching to the page: %w", t.ctx.Err())
	}
	t.networkTracker.initialize(t.mainFrame.id)
	t.registerSession(t.mainFrame.id, t.mainFrame.sessionID)
	if err := t.sendCommands(t.mainFrame.sessionID, proto.RuntimeRunIfWaitingForDebugger{}); err != nil {
		return err
	}
	return t.instrumentTarget(t.mainFrame.sessionID)
}

// preload authenticates to the proxy, loads fonts and compiles the reader script, to reduce the latency of the first
// navigation. Errors are ignored.
func (t *tab) preload() {
	defer t.process.startWatchdog()()
	_ = t.sendCommands(t.mainFrame.sessionID, proto.RuntimeEvaluate{AwaitPromise: true, Expression: fmt.Sprintf(
		`document.body.innerHTML = "<h1>a</h1><p>b <code>c</code>"; document.body.offsetHeight;
		fetch(%q, {mode: "no-cors", credentials: "include", signal: AbortSignal.timeout(2000)})`, t.proxySession.PrimeURL())})
	_, _ = t.measurePage(t.ctx)
}

// registerSession stores session as the target session of the frame or worker id, and routes its events to t.
func (t *tab) registerSession(id proto.PageFrameID, session proto.TargetSessionID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		t.process.tabsBySession.Delete(t.targetSessions[id])
		t.targetSessions[id] = session
		t.process.tabsBySession.Store(session, t)
	}
}

// enableNetworkCommand enables a target's Network events, without buffering of response bodies.
var enableNetworkCommand = proto.NetworkEnable{MaxTotalBufferSize: new(0), MaxResourceBufferSize: new(0)}

// instrumentTarget configures the page or out-of-process frame of the target session id before its scripts run.
func (t *tab) instrumentTarget(id proto.TargetSessionID) error {
	return t.sendCommands(id,
		proto.PageEnable{},
		enableNetworkCommand,
		t.buildFetchEnable(),
		t.buildUserAgentOverride(),
		proto.PageAddScriptToEvaluateOnNewDocument{Source: hooksScript},
		proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true},
	)
}

func (t *tab) buildUserAgentOverride() proto.Request {
	userAgent := t.process.userAgent
	if t.isCrawler.Load() {
		userAgent += " " + version.UserAgent()
	}
	return proto.EmulationSetUserAgentOverride{UserAgent: userAgent, AcceptLanguage: "en-US,en"}
}

// sendCommands runs commands in the session with id and discards their results.
func (t *tab) sendCommands(id proto.TargetSessionID, commands ...proto.Request) error {
	return t.process.newSession(t.ctx, id).sendCommands(commands...)
}

func (t *tab) listSessions() []proto.TargetSessionID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.targetSessions))
}

// runHandler runs handler in a goroutine, since the event router must not block on the browser. An error means that the
// request or frame no longer exists, so it is ignored.
func (t *tab) runHandler(handler func() error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		t.handlerGroup.Go(func() { _, _ = panics.Call(func() (any, error) { return nil, handler() }) })
	}
}

// dispose closes the browser context, which also terminates a renderer whose main thread is blocked.
func (t *tab) dispose() {
	t.cancel()
	t.proxySession.Close()
	for _, id := range t.listSessions() {
		t.process.tabsBySession.Delete(id)
	}
	defer t.process.startWatchdog()()
	t.handlerGroup.Wait()
	if t.contextID != "" {
		_ = proto.TargetDisposeBrowserContext{BrowserContextID: t.contextID}.Call(t.process.newSession(t.process.ctx, ""))
	}
}
