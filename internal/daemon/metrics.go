package daemon

import (
	"context"
	"fmt"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"webagentd/internal/base/numeric"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

// serveMetrics returns the status reply for caller and request in the Prometheus text format.
func (d *Daemon) serveMetrics(ctx context.Context, caller ipc.Caller, request *api.Common) (*api.Text, error) {
	status, err := d.serveStatus(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	write := func(name string, value uint64) { metrics.WriteGaugeUint64(&out, "webagentd_"+name, value) }
	write(fmt.Sprintf("build_info{version=%q}", status.Version), 1)
	write("uptime_seconds", uint64(status.UptimeSeconds))
	write("clients", uint64(len(status.Clients)))
	write("settings_problems", uint64(len(status.Problems)))
	write("cache_pages", uint64(status.Cache.Pages))
	write("cache_bytes", uint64(status.Cache.Bytes))
	write("cache_hits_total", status.Cache.Hits)
	write("cache_misses_total", status.Cache.Misses)
	write("browser_running", uint64(numeric.BoolToInt(status.Browser.Running)))
	write("browser_renders_total", status.Browser.Renders)
	write("guard_allowed_total", status.Guard.Allowed)
	write("guard_refused_total", status.Guard.Refused)
	write("guard_tunnels", uint64(status.Guard.Tunnels))
	// The Prometheus format requires the samples of one metric to be adjacent.
	for _, provider := range status.Providers {
		write(fmt.Sprintf("provider_state{provider=%q,state=%q}", provider.Name, provider.State), 1)
	}
	for _, provider := range status.Providers {
		write(fmt.Sprintf("provider_calls_total{provider=%q}", provider.Name), provider.Calls)
	}
	for _, provider := range status.Providers {
		write(fmt.Sprintf("provider_failures_total{provider=%q}", provider.Name), provider.Failures)
	}
	metrics.WriteProcessMetrics(&out)
	metrics.WriteFDMetrics(&out)
	text := api.Text(out.String())
	return &text, nil
}
