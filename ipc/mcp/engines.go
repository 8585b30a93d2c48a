package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// listTimeout is the timeout for the daemon's engine list in tools/list. A later response triggers a list_changed
// notification.
const listTimeout = 2 * time.Second

// engineList tracks the engines that the project may use, and notifies the client when they change.
type engineList struct {
	ctx           context.Context
	cancel        context.CancelFunc
	daemon        *client.Client
	pollingClient *client.Client // has NoStart set, so that polling does not restart a stopped daemon
	notifyChange  func()
	watchers      sync.WaitGroup

	mu                sync.Mutex
	hasListed         bool           // the client has listed the tools; before that, changes need no notification
	advertisedEngines []string       // the engines in the last tool list or notification
	currentWatcher    *engineWatcher // nil while the daemon is not running
}

type engineWatcher struct {
	project string
	cancel  context.CancelFunc
}

func newEngineList(ctx context.Context, daemon *client.Client, notifyChange func()) *engineList {
	e := &engineList{daemon: daemon, notifyChange: notifyChange}
	e.pollingClient = &client.Client{Name: daemon.Name, Home: daemon.Home, Variables: daemon.Variables, NoStart: true}
	e.ctx, e.cancel = context.WithCancel(ctx)
	return e
}

func (e *engineList) close() {
	e.cancel()
	e.watchers.Wait()
}

// listEngines returns the project's engines, and starts the daemon if needed. It returns nil after listTimeout.
func (e *engineList) listEngines(ctx context.Context, project string) []string {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var choices []string
	reply, err := client.Call(ctx, e.daemon, api.EngineChoices, api.ChoicesRequest{Common: api.Common{Project: project}})
	if err == nil {
		choices = reply.Choices
	}
	e.mu.Lock()
	e.hasListed = true
	e.advertisedEngines = choices
	e.mu.Unlock()
	e.watchEngines(project, ctx.Err() != nil)
	return choices
}

// watchEngines long-polls the engines of project until the daemon stops. If isStarting is set, it first waits for the
// daemon to start.
func (e *engineList) watchEngines(project string, isStarting bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.hasListed || e.currentWatcher != nil && e.currentWatcher.project == project {
		return
	}
	if e.currentWatcher != nil {
		e.currentWatcher.cancel()
	}
	ctx, cancel := context.WithCancel(e.ctx)
	w := &engineWatcher{project, cancel}
	knownEngines := e.advertisedEngines
	e.currentWatcher = w
	e.watchers.Go(func() {
		defer e.removeWatcher(w)
		if isStarting {
			_, _ = client.Call(ctx, e.daemon, api.Health, api.Common{}) // an error here recurs in the next call
		}
		request := api.ChoicesRequest{Common: api.Common{Project: project}, Known: knownEngines, Wait: true}
		for {
			reply, err := client.Call(ctx, e.pollingClient, api.EngineChoices, request)
			if err != nil {
				return
			}
			request.Known = reply.Choices
			e.updateEngines(reply.Choices)
		}
	})
}

func (e *engineList) updateEngines(choices []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Equal(e.advertisedEngines, choices) {
		e.advertisedEngines = choices
		e.notifyChange()
	}
}

func (e *engineList) removeWatcher(w *engineWatcher) {
	e.mu.Lock()
	defer e.mu.Unlock()
	w.cancel()
	if e.currentWatcher == w {
		e.currentWatcher = nil
	}
}
