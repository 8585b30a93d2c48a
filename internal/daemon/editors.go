package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/present"
	"webagentd/ipc"
	"webagentd/ipc/api"
	"webagentd/ipc/openapi"
)

// registerEditorRoutes registers the routes for the MCP server and editor extensions.
func (d *Daemon) registerEditorRoutes() {
	var nextReload atomic.Pointer[chan struct{}]
	nextReload.Store(new(make(chan struct{})))
	d.settings.OnChange(func() { close(*nextReload.Swap(new(make(chan struct{})))) })

	registerHandler(d, api.ExploreText, exploreTimeout, d.serveExploreAsText)
	// A handler without a Timeout uses no queue slot, so this long poll does not delay the client's other calls.
	ipc.Handle(d.server, api.EngineChoices, ipc.Handler[api.ChoicesRequest, api.ChoicesReply]{
		Serve: func(ctx context.Context, caller ipc.Caller, request *api.ChoicesRequest) (*api.ChoicesReply, error) {
			return d.waitForEngineChoices(ctx, caller, request, func() <-chan struct{} { return *nextReload.Load() })
		},
	})
	ipc.Handle(d.server, api.OpenAPI, ipc.Handler[api.Common, map[string]any]{
		Serve: func(context.Context, ipc.Caller, *api.Common) (*map[string]any, error) {
			document, err := openapi.BuildDocument(d.server.Routes())
			return &document, err
		},
	})
}

func (d *Daemon) serveExploreAsText(
	ctx context.Context,
	s *requestScope,
	request *api.ExploreRequest,
) (*api.ExploreTextReply, error) {
	reply, err := d.runExplore(ctx, s, *request)
	if err != nil {
		return nil, err
	}
	d.recordStoredReads(ctx, reply)
	return &api.ExploreTextReply{
		Model:      present.MarkUntrusted(present.FormatFindings(reply)),
		Transcript: present.FormatExplore(reply, reply.Mode),
		Verbose:    present.FormatExplore(reply, api.ModeVerbose),
	}, nil
}

func (d *Daemon) waitForEngineChoices(
	ctx context.Context, caller ipc.Caller, request *api.ChoicesRequest, nextReload func() <-chan struct{},
) (*api.ChoicesReply, error) {
	timeout := time.After(time.Duration(cmp.Or(request.Timeout, api.MaxTimeoutSeconds) * float64(time.Second)))
	for {
		reloaded := nextReload() // subscribe before reading the settings, so that no reload is missed
		reply := &api.ChoicesReply{Choices: d.listEngineChoices(ctx, caller, request.Project)}
		if !request.Wait || !slices.Equal(reply.Choices, request.Known) {
			return reply, nil
		}
		select {
		case <-reloaded:
		case <-timeout:
			return reply, nil
		case <-d.stopSignal:
			return nil, errcode.Errorf(errcode.Busy, "the daemon is stopping")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (d *Daemon) listEngineChoices(ctx context.Context, caller ipc.Caller, project string) []string {
	_, s, release, err := d.openScope(ctx, caller, project)
	if err != nil {
		return nil // the next search request reports err
	}
	defer release()
	return d.search.ListEngines(d.newSearchOptions(s)).Choices
}
