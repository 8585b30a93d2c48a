package daemon

import (
	"context"
	"time"

	"webagentd/internal/doctor"
	"webagentd/internal/present"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

const doctorTimeout = 30 * time.Second

func (d *Daemon) runDoctor(ctx context.Context, caller ipc.Caller, request *api.Common) (*api.DoctorReply, error) {
	subject := doctor.Dependencies{
		Paths: d.paths, Owner: d.owner, Cache: d.getCacheStatus(),
		Config: d.settings.Snapshot(request.Project).Describe(caller.Variables),
	}
	scoped, s, release, err := d.openScope(ctx, caller, request.Project)
	subject.SettingsErr = err
	if err == nil {
		defer release()
		ctx = scoped
		subject.Settings = s.settings
		subject.Guard = s.guard
		subject.Browser = d.browser
		subject.Engines = d.listProviderStatuses(s)
		subject.Firecrawl = d.newFirecrawlClient(s)
		subject.KeylessProviders = d.newSearchOptions(s).ListKeylessFallbacks()
		subject.Scorer = d.newScorer(s)
		subject.Indexes = d.newSiteView(s).List()
		subject.Probe = func(ctx context.Context, name string) error { return d.search.Probe(ctx, d.newSearchOptions(s), name) }
	}
	reply := doctor.Run(ctx, subject)
	reply.Text = present.FormatDoctor(reply.Checks)
	return reply, nil
}
