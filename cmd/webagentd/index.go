package main

import (
	"context"

	"github.com/spf13/cobra"

	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func newIndexCommands(a *app) []*cobra.Command {
	var request api.IndexRequest
	var shouldList, shouldRemove, noWait bool
	command := &cobra.Command{
		Use:   "index URL",
		Short: "Crawl and index a documentation site, for fast and offline answers",
		Long: `Crawls every page under the URL's directory, and keeps the index until you remove it. explore and recall with
--site then answer from the index, also offline. explore checks the pages that it cites with the site when they are
more than a day old, and an index in use is refreshed in the background when it is a week old.

The daemon runs the crawl, so it continues if you press Ctrl-C. Run the command again to see its progress.`,
		Example: `  webagentd index https://docs.python.org/3/
  webagentd explore --site docs.python.org/3 "delete a directory with everything inside it"
  webagentd index --refresh https://docs.python.org/3/
  webagentd index --list`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			switch ctx := command.Context(); {
			case shouldList && len(args) > 0:
				return newUsageErrorf("--list takes no URL")
			case shouldList:
				return callAndPrint(ctx, a, api.Indexes, a.buildCommonFields(), present.FormatIndexes)
			case len(args) == 0:
				return newUsageErrorf("name a site by its URL, or use --list")
			case shouldRemove:
				return callAndPrint(ctx, a, api.RemoveIndex, api.RemoveIndexRequest{Common: a.buildCommonFields(), URL: args[0]},
					present.FormatIndexRemoved)
			case command.Flags().Changed("max-pages") && (request.MaxPages < 1 || request.MaxPages > api.MaxIndexPages):
				return newUsageErrorf("--max-pages must be from 1 to %d", api.MaxIndexPages)
			}
			request.Common = a.buildCommonFields()
			request.URL = args[0]
			request.Wait = !noWait
			return a.runIndex(command.Context(), request)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&shouldList, "list", false, "list the indexed sites")
	flags.BoolVar(&shouldRemove, "remove", false, "delete the site's index, and end its crawl")
	flags.BoolVar(&request.Refresh, "refresh", false, "crawl the site again now, with conditional requests")
	flags.IntVar(&request.MaxPages, "max-pages", 0, "stop after this many pages (default 5000)")
	flags.BoolVar(&noWait, "no-wait", false, "return once the crawl has started")
	for _, crawlFlag := range []string{"refresh", "max-pages", "no-wait"} {
		command.MarkFlagsMutuallyExclusive("list", "remove", crawlFlag)
	}
	return []*cobra.Command{command}
}

// runIndex sends request, and repeats it while request.Wait is set and the crawl is running. It returns exit status 1 if
// the crawl failed.
func (a *app) runIndex(ctx context.Context, request api.IndexRequest) error {
	status, err := callWithProgress(ctx, a, api.Index, request)
	for err == nil && status.State == api.IndexRunning && request.Wait && request.Timeout == 0 {
		request.Refresh = false
		status, err = callWithProgress(ctx, a, api.Index, request)
	}
	if err == nil {
		err = a.printReply(status, func() string { return present.FormatIndex(status) })
	}
	if err == nil && status.State == api.IndexFailed {
		return exitCode(1)
	}
	return err
}
