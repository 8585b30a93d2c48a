package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/guard"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
)

type logFlags struct {
	filter               logFilter
	shouldFollow, byHost bool
	lineCount            int
}

func newLogCommand(a *app) *cobra.Command {
	var flags logFlags
	command := &cobra.Command{
		Use:   "log",
		Short: "Show what each client searched for, read and connected to",
		Long: `Show the searches, page reads, page actions and connections of every client, oldest first. It covers every
project unless --project names one. The log contains no credentials and no URL query strings.
With --json, each entry is one line.`,
		Example: `  webagentd log -n 20
  webagentd log --refused -f
  webagentd log --client claude-code --project . --since 2h
  webagentd log --since 7d --by-host`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if flags.lineCount < 0 {
				return newUsageErrorf("--lines cannot be negative")
			}
			if err := (guard.Policy{Layers: []guard.HostLists{{OnlyHosts: flags.filter.hosts}}}).Validate(); err != nil {
				return newUsageErrorf("--host: %w", err)
			}
			return flags.printLog(command.Context(), a)
		},
	}
	flagSet := command.Flags()
	flagSet.BoolVarP(&flags.shouldFollow, "follow", "f", false, "keep showing entries as they are written")
	flagSet.IntVarP(&flags.lineCount, "lines", "n", 0, "show only the last `N` entries (default: all)")
	flagSet.BoolVar(&flags.byHost, "by-host", false, "show one line of counts for each host and search provider")
	flagSet.BoolVar(&flags.filter.refusedOnly, "refused", false, "show only refusals")
	flagSet.StringVar(&flags.filter.client, "client", "", "show only the entries of the client with this `NAME`")
	flagSet.StringSliceVar(&flags.filter.hosts, "host", nil,
		"show only entries for this `HOST`, such as *.example.com (repeatable)")
	flagSet.Var(&flags.filter.since, "since", "show only entries at or after this `TIME`: 30m, 7d, today, 14:30 or a date")
	flagSet.Var(&flags.filter.until, "until", "show only entries before this `TIME`")
	command.MarkFlagsMutuallyExclusive("follow", "by-host")
	return command
}

func (f logFlags) printLog(ctx context.Context, a *app) error {
	filePaths, err := paths.Find()
	if err != nil {
		return err
	}
	if a.hasProjectFlag {
		f.filter.project = config.Load(filePaths, a.project).ProjectDir()
	}
	reader := guard.NewLogReader(guard.BuildLogPath(filePaths.State))
	defer reader.Close()
	var entries []guard.LogEntry
	if err := reader.Read(f.filter.wrapHandler(func(entry guard.LogEntry) { entries = append(entries, entry) })); err != nil {
		return err
	}
	if f.lineCount > 0 {
		entries = entries[max(0, len(entries)-f.lineCount):]
	}
	if len(entries) == 0 && !a.outputJSON && !f.shouldFollow {
		a.printNotef("no entries")
		return nil
	}
	if f.byHost {
		return printHostSummaries(a, summarizeByHost(entries))
	}
	var printErr error
	printEntry := func(entry guard.LogEntry) {
		printErr = cmp.Or(printErr, a.printReply(entry, func() string { return formatLogEntry(entry) }))
	}
	for _, entry := range entries {
		printEntry(entry)
	}
	if f.shouldFollow {
		return cmp.Or(reader.Follow(ctx, f.filter.wrapHandler(printEntry)), printErr)
	}
	return printErr
}

func formatLogEntry(entry guard.LogEntry) string {
	subject := entry.URL
	switch {
	case entry.Method == guard.MethodSearch:
		subject = strings.TrimSpace(entry.Provider + " " + strconv.Quote(entry.Query))
	case subject == "":
		subject = getEntryOrigin(entry).Host
	}
	outcome := entry.Address
	switch {
	case entry.Reason != "" || entry.Action != "":
		outcome = strings.TrimSpace(entry.Action + " " + entry.Reason)
	case entry.Source != "":
		outcome = "from " + entry.Source
	case entry.Status != 0:
		outcome = strings.TrimSpace(strconv.Itoa(entry.Status) + " " + entry.Address)
	}
	return fmt.Sprintf("%s  %-7s  %s %s  %s  [%s, %s]", entry.Time.Local().Format(time.DateTime), entry.Verdict,
		entry.Method, textutil.SanitizeLine(subject), textutil.SanitizeLine(outcome),
		textutil.SanitizeLine(cmp.Or(entry.Client, "unnamed client")),
		textutil.SanitizeLine(cmp.Or(entry.Project, "no project")))
}
