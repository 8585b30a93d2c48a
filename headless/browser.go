// Package headless renders pages in a shared Chromium process. Each page has a disposable browser context, which can
// connect only to the guard's proxy, under the requesting project's policy. The entry points are Browser.Render and
// Browser.OpenSession.
package headless

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// DefaultIdleTimeout is the time after its last page has closed at which the browser exits.
const DefaultIdleTimeout = time.Minute

const maxConcurrentRenders = 4

// ErrNotPage reports that a URL's response is not HTML, but for example a PDF, JSON or an attachment. If a page
// navigated to that response, the accompanying RenderResult contains only its URL.
var ErrNotPage = errcode.Errorf(errcode.UnsupportedContent, "the response is not HTML, so the browser cannot render it")

// Options configure a Browser.
type Options struct {
	Proxy       *guard.Proxy
	CacheDir    string        // contains the profiles, and the browser that Install downloads
	IdleTimeout time.Duration // DefaultIdleTimeout if zero
}

// Request specifies a page to render.
type Request struct {
	URL     *url.URL
	Guard   *guard.Guard // the network policy for all of the page's connections
	Program string       // the browser's executable; empty to search for one
	// Credential is sent only if URL is of its origin, and then only for that origin's own documents and scripts.
	Credential *Credential
	// SoftDeadline, if set, is the time at which the page is captured even if it is not stable. It does not cancel the
	// render.
	SoftDeadline time.Time
	Console      bool // Console enables RenderResult.Console
	Screenshot   bool
	IsCrawler    bool   // append version.UserAgent to the User-Agent header of every request
	Fragment     string // the ID of the element at which the screenshot starts
}

// RenderResult is the state of a page after its scripts have run.
type RenderResult struct {
	URL        *url.URL // the final URL, after HTTP and script redirects
	Status     int
	Header     http.Header
	HTML       []byte // UTF-8, with open shadow roots and content frames inlined
	Caveats    page.Caveats
	Console    []string // nil unless Request.Console is set
	Screenshot []byte   // PNG; nil unless Request.Screenshot is set
	// IsIncomplete is true if a request failed or did not complete, a script threw an exception, or the deadline
	// passed. A retry may return a different result.
	IsIncomplete bool

	Redirects         []Response // the redirects that led to URL
	DataResponses     []Response // the XHR and fetch responses that have a body
	HasLiveConnection bool       // the page opened a WebSocket or an EventSource

	Program       string        // the path of the browser's executable
	StabilityWait time.Duration // the time spent waiting for content after the document was parsed
}

// Browser launches Chromium on demand and stops it after an idle timeout. It is safe for concurrent use.
type Browser struct {
	options         Options
	renderSlots     chan struct{}
	renderCount     atomic.Uint64
	ctx             context.Context
	cancel          context.CancelFunc
	instanceGroup   sync.WaitGroup
	profileCleanups sync.Map // maps each profiles directory to a function that clears it once

	installMu sync.Mutex

	mu sync.Mutex
	// instances is keyed by the loadImages launch option, which screenshots and sessions set.
	instances map[bool]*browserInstance
}

// New returns a Browser configured by options. It launches no process until the first request.
func New(options Options) *Browser {
	if options.IdleTimeout == 0 {
		options.IdleTimeout = DefaultIdleTimeout
	}
	lifetimeCtx, cancel := context.WithCancel(context.Background())
	return &Browser{
		options:     options,
		renderSlots: make(chan struct{}, maxConcurrentRenders),
		ctx:         lifetimeCtx,
		cancel:      cancel,
		instances:   map[bool]*browserInstance{},
	}
}

// Close stops all browser processes, and returns after their profiles have been deleted.
func (b *Browser) Close() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.instanceGroup.Wait()
}

// Status reports whether a browser is running, and the number of completed renders.
func (b *Browser) Status() api.BrowserStatus {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := api.BrowserStatus{Renders: b.renderCount.Load()}
	for _, inst := range b.instances {
		status.Running = status.Running || inst.ctx.Err() == nil
	}
	return status
}

// Render loads r.URL and returns the page once its content is stable. An HTTP error status is not an error, since bot
// checks use them. If the guard refused or could not connect, Render returns the guard's error.
func (b *Browser) Render(ctx context.Context, r Request) (RenderResult, error) {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return RenderResult{}, errcode.Errorf(errcode.InvalidRequest,
			"the URL scheme is %q; the browser requires http or https", r.URL.Scheme)
	}
	if r.SoftDeadline.Before(time.Now()) {
		r.SoftDeadline = time.Time{} // the request that set SoftDeadline has timed out, but coalesced requests are still waiting
	}
	select {
	case b.renderSlots <- struct{}{}:
		defer func() { <-b.renderSlots }()
	case <-ctx.Done():
		return RenderResult{}, ctx.Err()
	}
	rendered, err := b.tryRender(ctx, r)
	if errors.Is(err, errBrowserExited) && ctx.Err() == nil {
		rendered, err = b.tryRender(ctx, r)
	}
	if err == nil {
		b.renderCount.Add(1)
	}
	return rendered, err
}

func (b *Browser) tryRender(ctx context.Context, r Request) (RenderResult, error) {
	inst, err := b.acquireInstance(r.Program, r.Screenshot)
	if err != nil {
		return RenderResult{}, err
	}
	defer b.releaseInstance(inst, b.options.IdleTimeout)
	return inst.renderPage(ctx, r)
}

// acquireInstance returns the instance for path and loadImages, and starts one if necessary. The caller must pass it to
// releaseInstance.
func (b *Browser) acquireInstance(path string, loadImages bool) (*browserInstance, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() != nil {
		return nil, errcode.Errorf(errcode.Busy, "the daemon is stopping").WithHint("try again")
	}
	if existing := b.instances[loadImages]; existing == nil || existing.configuredPath != path || existing.ctx.Err() != nil {
		programs, err := findExecutables(path, b.options.CacheDir)
		if err != nil {
			return nil, err
		}
		b.removeInstance(loadImages)
		b.instances[loadImages] = b.startInstance(path, programs, loadImages)
	}
	b.instances[loadImages].userCount++
	return b.instances[loadImages], nil
}

// removeInstance deletes b.instances[loadImages], whose process then stops when its userCount reaches zero. b.mu must
// be locked.
func (b *Browser) removeInstance(loadImages bool) {
	if existing := b.instances[loadImages]; existing != nil && existing.userCount == 0 {
		existing.cancel()
	}
	delete(b.instances, loadImages)
}

// removeAllInstances empties b.instances, so that the next request searches for an executable again.
func (b *Browser) removeAllInstances() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for loadImages := range b.instances {
		b.removeInstance(loadImages)
	}
}

func (b *Browser) startInstance(path string, programs []string, loadImages bool) *browserInstance {
	inst := newInstance(b.ctx, path, b.options.Proxy)
	inst.idleTimer = time.AfterFunc(b.options.IdleTimeout, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if inst.userCount == 0 {
			inst.cancel()
		}
	})
	b.instanceGroup.Go(func() { inst.runProcess(programs, b.prepareProfilesDir, loadImages) })
	return inst
}

// prepareProfilesDir returns the parent directory of program's profiles. The first call for a directory deletes the
// stale profiles of a killed daemon.
func (b *Browser) prepareProfilesDir(program string) string {
	dir := resolveProfilesDir(program, b.options.CacheDir)
	removeStaleProfiles, _ := b.profileCleanups.LoadOrStore(dir, sync.OnceFunc(func() { _ = os.RemoveAll(dir) }))
	removeStaleProfiles.(func())()
	return dir
}

// releaseInstance decrements inst.userCount. If it is still zero after idleTimeout, inst stops.
func (b *Browser) releaseInstance(inst *browserInstance, idleTimeout time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	inst.userCount--
	if inst.userCount == 0 && inst != b.instances[false] && inst != b.instances[true] {
		inst.cancel()
	}
	inst.idleTimer.Reset(idleTimeout)
}
