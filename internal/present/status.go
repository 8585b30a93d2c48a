package present

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// FormatStatus formats status as a table with one row for each component.
func FormatStatus(status *api.StatusReply) string {
	var builder strings.Builder
	table := tabwriter.NewWriter(&builder, 0, 0, 2, ' ', 0)
	row := func(subject, format string, args ...any) {
		fmt.Fprintf(table, "%s:\t%s\n", subject, textutil.SanitizeLine(fmt.Sprintf(format, args...)))
	}
	row("daemon", "version %s, pid %d, uptime %s, started by the %s",
		status.Version, status.PID, time.Duration(status.UptimeSeconds)*time.Second, status.Owner)
	row("socket", "%s", status.Socket)
	for _, client := range status.Clients {
		row("client", "%s (pid %d): requests %d, running %d, waiting %d", client.Name, client.PID, client.Requests,
			client.Running, client.Waiting)
	}
	var unconfiguredNames []string
	for _, provider := range status.Providers {
		if provider.Lacks != "" && provider.Calls == 0 {
			unconfiguredNames = append(unconfiguredNames, provider.Name)
			continue
		}
		row("provider", "%s: %s, calls %d, failures %d", provider.Name, provider.State, provider.Calls, provider.Failures)
	}
	if len(unconfiguredNames) > 0 {
		row("not set up", "%s", strings.Join(unconfiguredNames, ", "))
	}
	cache := status.Cache
	row("cache", "pages %d, %.1f MB, hits %d, misses %d", cache.Pages, float64(cache.Bytes)/(1<<20), cache.Hits, cache.Misses)
	for _, index := range status.Indexes {
		row("index", "%s", FormatIndexLine(index))
	}
	browserState := "stopped"
	if status.Browser.Running {
		browserState = "running"
	}
	row("browser", "%s, renders %d", browserState, status.Browser.Renders)
	row("guard", "allowed %d, refused %d, open tunnels %d", status.Guard.Allowed, status.Guard.Refused, status.Guard.Tunnels)
	for _, problem := range status.Problems {
		row("problem", "%s", problem.Message)
		if problem.Hint != "" {
			row("hint", "%s", problem.Hint)
		}
	}
	table.Flush()
	return builder.String()
}
