package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
)

// hostSummary counts the log entries of one host or search provider.
type hostSummary struct {
	Host         string    `json:"host"`
	AllowedCount int       `json:"allowed"`
	RefusedCount int       `json:"refused"`
	FailedCount  int       `json:"failed"`
	LastTime     time.Time `json:"last"`
	Clients      []string  `json:"clients"`
}

func (s *hostSummary) countEntries() int { return s.AllowedCount + s.RefusedCount + s.FailedCount }

// summarizeByHost returns one summary for each host in entries, in descending order of entry count.
func summarizeByHost(entries []guard.LogEntry) []*hostSummary {
	summaries := map[string]*hostSummary{}
	for _, entry := range entries {
		host := cmp.Or(entry.Host, entry.URL)
		if entry.Method == guard.MethodSearch {
			host = "search:" + entry.Provider
		} else if packageURL, err := pkgurl.Parse(entry.URL); entry.Host == "" && err == nil {
			host = packageURL.WithPath("").String()
		}
		if summaries[host] == nil {
			summaries[host] = &hostSummary{Host: host}
		}
		summary := summaries[host]
		switch entry.Verdict {
		case guard.VerdictRefused:
			summary.RefusedCount++
		case guard.VerdictFailed:
			summary.FailedCount++
		default:
			summary.AllowedCount++
		}
		summary.LastTime = entry.Time
		if index, isListed := slices.BinarySearch(summary.Clients, entry.Client); !isListed {
			summary.Clients = slices.Insert(summary.Clients, index, entry.Client)
		}
	}
	return slices.SortedFunc(maps.Values(summaries), func(a, b *hostSummary) int {
		return cmp.Or(b.countEntries()-a.countEntries(), strings.Compare(a.Host, b.Host))
	})
}

func printHostSummaries(a *app, summaries []*hostSummary) error {
	if !a.outputJSON {
		return a.printReply(nil, func() string { return formatHostSummaries(summaries) })
	}
	for _, summary := range summaries {
		if err := a.printJSON(summary); err != nil {
			return err
		}
	}
	return nil
}

func formatHostSummaries(summaries []*hostSummary) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tALLOWED\tREFUSED\tFAILED\tLAST\tCLIENTS")
	for _, s := range summaries {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n", textutil.SanitizeLine(s.Host), s.AllowedCount, s.RefusedCount,
			s.FailedCount, s.LastTime.Local().Format(time.DateTime),
			textutil.SanitizeLine(strings.Join(s.Clients, ", ")))
	}
	_ = table.Flush() // writing to a strings.Builder cannot fail
	return text.String()
}
