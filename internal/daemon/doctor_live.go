package daemon

import (
	"context"

	"webagentd/internal/doctor"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func (d *Daemon) runLiveChecks(ctx context.Context, s *requestScope, _ *api.Common) (*api.DoctorReply, error) {
	options := d.newSearchOptions(s)
	reply := doctor.RunLive(ctx, doctor.LiveDependencies{
		Engines: d.listProviderStatuses(
			s,
		),
		KeylessProviders: options.ListKeylessFallbacks(),
		Fetcher:          d.fetcher,
		FetchOptions:     d.buildFetchOptions(s),
		Probe: func(ctx context.Context, name string, keyless bool) ([]string, error) {
			return d.search.ProbeLive(ctx, options, name, keyless)
		},
	})
	reply.Text = present.FormatDoctor(reply.Checks)
	return reply, nil
}
