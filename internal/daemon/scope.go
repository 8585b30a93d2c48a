package daemon

import (
	"context"
	"time"

	"webagentd/config"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

// requestScope contains the settings of one request, and the guard and upstream route that they select.
type requestScope struct {
	caller     ipc.Caller
	projectDir string // the request's project directory, or empty
	settings   *config.Settings
	egress
}

// registerHandler registers serve for endpoint, with timeout as its default timeout. serve receives the project's
// settings, and the request fails if those are invalid. Use ipc.Handle for an endpoint that must work without them.
func registerHandler[Req api.Request, Reply any](
	d *Daemon, endpoint api.Endpoint[Req, Reply], timeout time.Duration,
	serve func(context.Context, *requestScope, *Req) (*Reply, error),
) {
	ipc.Handle(d.server, endpoint, ipc.Handler[Req, Reply]{
		Timeout: timeout,
		Serve: func(ctx context.Context, caller ipc.Caller, request *Req) (*Reply, error) {
			ctx, s, release, err := d.openScope(ctx, caller, (*request).CommonFields().Project)
			if err != nil {
				return nil, err
			}
			defer d.memoryReleaser.scheduleRelease()
			defer release()
			reply, err := serve(ctx, s, request)
			if err == nil {
				d.recordStoredReads(ctx, reply)
			}
			return reply, err
		},
	})
}

// openScope resolves the settings of project for caller. After success, call release when the request ends.
func (d *Daemon) openScope(
	ctx context.Context, caller ipc.Caller, project string,
) (_ context.Context, s *requestScope, release func(), err error) {
	s = &requestScope{caller: caller, projectDir: project}
	if s.settings, err = d.settings.GetSettings(project, caller.Variables); err != nil {
		return nil, nil, nil, err
	}
	ctx, release, err = d.acquireEgress(ctx, s)
	return ctx, s, release, err
}
