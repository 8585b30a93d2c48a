package headless

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/progress"
)

var (
	errBrowserCrashed = errcode.Errorf(errcode.BackendFailed, "the browser crashed while rendering the page").
				WithHint("try again, or " + renderNeverHint)
	// errBrowserExited reports a crash before the page loaded. The page cannot have caused it, so the request is
	// retried.
	errBrowserExited = errcode.Errorf(errcode.BackendFailed, "the browser stopped before the page had loaded").
				WithHint("try again")
)

// browserInstance is one browser process from launch to exit, with one preloaded tab.
type browserInstance struct {
	configuredPath string
	proxy          *guard.Proxy
	ctx            context.Context
	cancel         context.CancelFunc

	userCount int // guarded by the Browser's mutex
	idleTimer *time.Timer

	launchDone chan struct{} // closed once process or launchErr is set
	process    *browserProcess
	launchErr  error

	mu             sync.Mutex
	preloadedTab   chan *tab // receives the preloaded tab, or nil if opening it failed
	goroutineGroup sync.WaitGroup
}

func newInstance(ctx context.Context, path string, proxy *guard.Proxy) *browserInstance {
	lifetimeCtx, cancel := context.WithCancel(ctx)
	return &browserInstance{configuredPath: path, proxy: proxy, ctx: lifetimeCtx, cancel: cancel, launchDone: make(chan struct{})}
}

// runProcess launches the first of programs that starts, with loadImages and a profile under getProfilesDir(program). It
// returns after the process has exited and its profile has been deleted.
func (inst *browserInstance) runProcess(programs []string, getProfilesDir func(program string) string, loadImages bool) {
	var firstErr error
	for _, program := range programs {
		var err error
		if inst.process, err = launchProcess(inst.ctx, program, getProfilesDir(program), loadImages); err == nil {
			break
		}
		slog.Warn("a browser did not start", "error", err)
		firstErr = cmp.Or(firstErr, err)
	}
	if inst.process == nil {
		inst.launchErr = firstErr
		inst.cancel()
		close(inst.launchDone)
		return
	}
	close(inst.launchDone)
	<-inst.process.ctx.Done()
	inst.mu.Lock()
	inst.cancel()
	inst.mu.Unlock()
	inst.goroutineGroup.Wait()
	inst.process.close()
}

func (inst *browserInstance) renderPage(ctx context.Context, r Request) (rendered RenderResult, err error) {
	defer func() { inst.stopIfExited(err) }()
	t, err := inst.acquireTab(ctx)
	if err != nil {
		return RenderResult{}, err
	}
	defer inst.preloadTab()
	defer t.cancel()
	progress.Report(ctx, "rendering %s in the browser", r.URL.Host)
	rendered, err = t.renderPage(ctx, r)
	rendered.Program = inst.process.command.Path
	return rendered, err
}

// stopIfExited cancels inst if err is errBrowserExited and the process does not respond, so that a retry launches a new
// one.
func (inst *browserInstance) stopIfExited(err error) {
	if errors.Is(err, errBrowserExited) && inst.process.ping(inst.process.ctx) != nil {
		inst.cancel()
	}
}

// acquireTab waits for the browser to launch, and returns the preloaded tab or else a new one.
func (inst *browserInstance) acquireTab(ctx context.Context) (*tab, error) {
	select {
	case <-inst.launchDone:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if inst.launchErr != nil {
		return nil, inst.launchErr
	}
	inst.mu.Lock()
	pendingTab := inst.preloadedTab
	inst.preloadedTab = nil
	if pendingTab == nil {
		pendingTab = inst.openTabAsync(false)
	}
	inst.mu.Unlock()
	select {
	case t := <-pendingTab:
		if t == nil || t.ctx.Err() != nil {
			return nil, errBrowserExited
		}
		return t, nil
	case <-ctx.Done():
		inst.mu.Lock()
		defer inst.mu.Unlock()
		inst.runInBackground(func() {
			if t := <-pendingTab; t != nil {
				t.cancel()
			}
		})
		return nil, ctx.Err()
	}
}

// preloadTab starts preloading inst.preloadedTab. It is called after a render, to avoid CPU contention with the
// render.
func (inst *browserInstance) preloadTab() {
	inst.mu.Lock()
	defer inst.mu.Unlock()
	if inst.preloadedTab == nil {
		inst.preloadedTab = inst.openTabAsync(true)
	}
}

// openTabAsync returns a channel that receives a new tab, preloaded if preload is true. Its goroutine disposes of the
// tab when the tab is cancelled. inst.mu must be locked.
func (inst *browserInstance) openTabAsync(preload bool) chan *tab {
	pendingTab := make(chan *tab, 1)
	isStarted := inst.runInBackground(func() {
		t, err := panics.Call(func() (*tab, error) { return openTab(inst.process, inst.proxy) })
		if err != nil && inst.process.ctx.Err() == nil {
			slog.Warn("the browser did not open a tab", "error", err)
		}
		if t != nil && preload {
			t.preload()
		}
		pendingTab <- t
		if t != nil {
			<-t.ctx.Done()
			t.dispose()
		}
	})
	if !isStarted {
		close(pendingTab)
	}
	return pendingTab
}

// runInBackground runs task in a goroutine unless inst has stopped. inst.mu must be locked.
func (inst *browserInstance) runInBackground(task func()) (isStarted bool) {
	if inst.ctx.Err() != nil {
		return false
	}
	inst.goroutineGroup.Go(task)
	return true
}
