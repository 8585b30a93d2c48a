package daemon

import (
	"context"
	"time"

	"webagentd/guard"
	"webagentd/headless/act"
	"webagentd/internal/base/errcode"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

const actTimeout = time.Minute

func (d *Daemon) serveAct(ctx context.Context, s *requestScope, request *api.ActRequest) (*api.ActReply, error) {
	if s.settings.Headless.Provider == "off" {
		return nil, errcode.Errorf(errcode.NoBackend, "act needs the browser, and backends.headless.provider is off").
			WithHint("run `webagentd set backends.headless.provider local-browser`")
	}
	return d.actService.Act(ctx, d.buildActOptions(ctx, s), *request)
}

// buildActOptions returns the options for the request with ctx and s.
func (d *Daemon) buildActOptions(ctx context.Context, s *requestScope) act.Options {
	settings := s.settings
	return act.Options{
		Project: settings.Project, Guard: s.guard, Program: settings.Headless.Path,
		ActHosts: settings.Headless.ActHosts, AllowHosts: settings.Network.AllowHosts, ClientPID: s.caller.PID,
		Reload: func() (act.Options, error) {
			_, current, release, err := d.openScope(ctx, s.caller, settings.Project)
			if err != nil {
				return act.Options{}, err
			}
			defer release()
			return d.buildActOptions(ctx, current), nil
		},
		LogAction: func(pageURL, action string, err error) {
			activity := guard.Activity{
				Method:    guard.MethodAct,
				URL:       pageURL,
				Action:    action,
				ErrorCode: string(errcode.CodeOf(err)),
			}
			d.guardLog.RecordActivity(ctx, activity)
		},
	}
}

func (d *Daemon) serveActAsText(ctx context.Context, s *requestScope, request *api.ActRequest) (*api.ActTextReply, error) {
	reply, err := d.serveAct(ctx, s, request)
	if err != nil {
		return nil, err
	}
	text := present.MarkUntrusted(present.FormatAct(reply))
	return &api.ActTextReply{Model: text, Images: reply.Images, FailedStep: reply.FailedStep}, nil
}
