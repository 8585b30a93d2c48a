package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/internal/present"
	"webagentd/ipc/api"
)

const termFlagUsage = "a `name` or phrase that you expect in the answer; may be repeated"

func newExploreCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newExploreCommand(a), newRecallCommand(a)}
}

func newExploreCommand(a *app) *cobra.Command {
	modes := []string{string(api.ModeCompact), string(api.ModePreview), string(api.ModeVerbose)}
	var mode string
	var request api.ExploreRequest
	var maxChars int
	var questions []string
	command := &cobra.Command{
		Use:   "explore QUESTION",
		Short: "Search, read, and print the passages that answer a question",
		Long: `Reads the links in the question, searches, reads the most promising results, and prints the passages that
answer, word for word, each with its source. Caveats report pages that failed and evidence that is weak.
With --term, pass names that you expect in the answer. They improve the ranking, and unrelated ones have little effect.
If the question names a dependency of the project, its installed version is searched first.`,
		Example: `  webagentd explore "does PostgreSQL lock the table during CREATE INDEX CONCURRENTLY?"
  webagentd explore "delete a folder with its contents in Python" --term shutil.rmtree
  webagentd explore --question "default timeout of requests" --question "default timeout of httpx"
  webagentd explore --package npm:zod@4.1.0 "how do I allow unknown keys?"
  webagentd explore "summarise https://go.dev/blog/context"
  webagentd explore --mode verbose "ERR_STREAM_WRITE_AFTER_END in a pipeline"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, words []string) error {
			if (len(words) == 0) == (len(questions) == 0) {
				return newUsageErrorf("give either a QUESTION or --question")
			}
			if mode != "" && !slices.Contains(modes, mode) {
				return newUsageErrorf("--mode is %q; it must be one of %s", mode, strings.Join(modes, ", "))
			}
			if maxChars < 0 {
				return newUsageErrorf("--max-chars cannot be negative")
			}
			request.Common = a.buildCommonFields()
			request.Query = strings.Join(words, " ")
			request.MaxChars = &maxChars
			for _, question := range questions {
				request.Questions = append(request.Questions, api.Question{Query: question})
			}
			return callAndPrint(command.Context(), a, api.Explore, request, func(reply *api.ExploreReply) string {
				if mode != "" {
					return present.FormatExplore(reply, api.Mode(mode))
				}
				// The configured mode can add details, but the findings and caveats are always printed.
				if reply.Mode == api.ModeVerbose {
					return present.FormatExplore(reply, reply.Mode)
				}
				if reply.Mode == api.ModePreview {
					return present.FormatFindings(reply) + "\n" + present.FormatTrace(reply.Trace)
				}
				return present.FormatFindings(reply)
			})
		},
	}
	command.Flags().StringArrayVar(&request.Terms, "term", nil, termFlagUsage)
	command.Flags().
		StringArrayVar(&questions, "question", nil, "a `question` in place of QUESTION; may be repeated up to 8 times")
	command.Flags().StringArrayVar(&request.Packages, "package", nil,
		"also search this `package`: a dependency's name, or a URL such as npm:zod@4.1.0; may be repeated")
	command.Flags().StringVar(&mode, "mode", "", "print the reply in this display `mode`: "+strings.Join(modes, ", "))
	command.Flags().
		IntVar(&maxChars, "max-chars", api.DefaultMaxChars, "maximum number of characters in the findings; 0 for no limit")
	command.Flags().
		StringVar(&request.Freshness, "freshness", "", "search only pages from this `period`: day, week, month or year")
	command.Flags().
		StringSliceVar(&request.Sites, "site", nil, "answer only from this `site`, a URL or a domain; may be repeated")
	command.Flags().
		StringSliceVar(&request.ExcludeSites, "exclude-site", nil, "exclude results from this `domain`; may be repeated")
	_ = command.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func newRecallCommand(a *app) *cobra.Command {
	var count int
	var sites, terms []string
	command := &cobra.Command{
		Use:   "recall QUERY",
		Short: "Search the pages already read or indexed, with no network",
		Long: `Searches the cached pages and the site indexes that this project may read, and prints the best passages of each
matching page. It sends no request, so the text may be out of date.`,
		Example: `  webagentd recall "retry after header"
  webagentd recall --site docs.python.org/3 "delete a directory" --term rmtree`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, words []string) error {
			if count < 1 || count > api.MaxCount {
				return newUsageErrorf("--count must be from 1 to %d", api.MaxCount)
			}
			request := api.RecallRequest{
				Common: a.buildCommonFields(),
				Query:  strings.Join(words, " "),
				Terms:  terms,
				Count:  count,
				Sites:  sites,
			}
			return callAndPrint(command.Context(), a, api.Recall, request, present.FormatRecall)
		},
	}
	command.Flags().StringArrayVar(&terms, "term", nil, termFlagUsage)
	command.Flags().StringSliceVar(&sites, "site", nil, "search only this `site`, using its index if it has one; may be repeated")
	command.Flags().IntVarP(&count, "count", "n", api.DefaultCount, "number of pages to print, at most 20")
	return command
}
