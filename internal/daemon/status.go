package daemon

import (
	"context"
	"os"
	"runtime"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/version"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

func (d *Daemon) registerStatusRoutes() {
	ipc.Handle(d.server, api.Health, ipc.Handler[api.Common, api.HealthReply]{
		Serve: func(context.Context, ipc.Caller, *api.Common) (*api.HealthReply, error) {
			return d.getHealth(), nil
		},
	})
	ipc.Handle(d.server, api.Stop, ipc.Handler[api.Common, api.HealthReply]{
		Serve: func(context.Context, ipc.Caller, *api.Common) (*api.HealthReply, error) {
			d.requestStop()
			return d.getHealth(), nil
		},
	})
	ipc.Handle(d.server, api.Status, ipc.Handler[api.Common, api.StatusReply]{Serve: d.serveStatus})
	ipc.Handle(d.server, api.Metrics, ipc.Handler[api.Common, api.Text]{Serve: d.serveMetrics})
}

func (d *Daemon) getHealth() *api.HealthReply {
	return &api.HealthReply{Version: version.Current, PID: os.Getpid(), Owner: d.owner, Build: d.buildID}
}

// serveStatus returns the status for request's project. Invalid settings are reported in the reply, not as an error.
func (d *Daemon) serveStatus(ctx context.Context, caller ipc.Caller, request *api.Common) (*api.StatusReply, error) {
	reply := &api.StatusReply{
		HealthReply:   *d.getHealth(),
		UptimeSeconds: int64(time.Since(d.startTime).Seconds()),
		Socket:        d.paths.Socket,
		Goroutines:    runtime.NumGoroutine(),
		Clients:       d.server.ListClients(),
		Cache:         d.getCacheStatus(),
		Browser:       d.getBrowserStatus(),
		Guard:         d.getGuardStatus(),
	}
	_, s, release, err := d.openScope(ctx, caller, request.Project)
	reply.Problems = d.settings.ListProblems(request.Project)
	if err == nil {
		defer release()
		reply.Providers = d.listProviderStatuses(s)
		reply.Indexes = d.newSiteView(s).List().Sites
	} else if len(reply.Problems) == 0 {
		failure := errcode.AsError(err)
		reply.Problems = append(reply.Problems, api.Problem{Message: failure.Message, Hint: failure.Hint})
	}
	return reply, nil
}
