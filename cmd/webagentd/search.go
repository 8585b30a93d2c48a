package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/internal/present"
	"webagentd/ipc/api"
	"webagentd/search"
)

func newSearchCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newSearchCommand(a), newEnginesCommand(a)}
}

func newSearchCommand(a *app) *cobra.Command {
	var request api.SearchRequest
	var verbose bool
	command := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Search the web",
		Long: `Searches the web with the configured provider, or with a plan that combines several: auto, hedged, race or
parallel. Without configuration it uses DuckDuckGo, and if that fails, the keyless services of Tavily and then Exa.`,
		Example: `  webagentd search go context cancellation
  webagentd search "structured logging" --site go.dev --freshness year --count 10
  webagentd search "sqlite wal checkpoint" --read 2
  webagentd search --engine parallel --verbose -- rustc -Zbuild-std`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, words []string) error {
			request.Common = a.buildCommonFields()
			request.Query = strings.Join(words, " ")
			if err := search.ValidateRequest(request); err != nil {
				return newUsageErrorf("%v; %s", err, api.AsError(err).Hint)
			}
			reply, err := callWithProgress(command.Context(), a, api.Search, request)
			if err != nil {
				return err
			}
			err = a.printReply(reply, func() string { return present.FormatResults(reply.Results) })
			printSearchNotes(a, reply, verbose)
			return err
		},
	}
	flags := command.Flags()
	flags.IntVarP(&request.Count, "count", "n", api.DefaultCount, "number of results, at most 20")
	flags.StringVarP(&request.Engine, "engine", "e", "",
		"a provider, or auto, hedged, race or parallel (default: the configured one)")
	flags.BoolVar(&request.Fallback, "fallback", false, "after a failure, continue with the other providers")
	flags.StringVar(&request.Freshness, "freshness", "", "search only pages from this `period`: day, week, month or year")
	flags.StringSliceVar(&request.Sites, "site", nil, "return only results from this `domain`; may be repeated")
	flags.StringSliceVar(&request.ExcludeSites, "exclude-site", nil, "exclude results from this `domain`; may be repeated")
	flags.IntVar(&request.Read, "read", 0, "replace the top `N` snippets with passages from the pages")
	flags.BoolVarP(&verbose, "verbose", "v", false, "show each provider that was tried, retried or skipped")
	for flag, values := range map[string][]string{"engine": slices.Concat(search.ListProviders(), search.ListPlans()), "freshness": search.ListPeriods()} {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	return command
}

// printSearchNotes writes reply's caveats to stderr, and also its attempts if verbose is set.
func printSearchNotes(a *app, reply *api.SearchReply, verbose bool) {
	if a.outputJSON {
		return
	}
	if verbose {
		for _, attempt := range reply.Attempts {
			a.printNotef("%s", present.FormatAttempt(attempt))
		}
	}
	for _, caveat := range reply.Caveats {
		a.printNotef("note: %s", caveat)
	}
}

func newEnginesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "engines",
		Short:   "List the search providers, their state and any missing key or endpoint",
		Example: "  webagentd engines\n  EXA_API_KEY=... webagentd engines --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return callAndPrint(command.Context(), a, api.Engines, a.buildCommonFields(), present.FormatEngines)
		},
	}
}
