package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"webagentd/internal/present"
	"webagentd/internal/research/excerpt"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

func newFetchCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newFetchCommand(a), newExtractCommand(a)}
}

func newFetchCommand(a *app) *cobra.Command {
	renderModes := []string{string(api.RenderAuto), string(api.RenderNever), string(api.RenderAlways)}
	var request api.FetchRequest
	command := &cobra.Command{
		Use:   "fetch URL...",
		Short: "Read pages, or selected parts of them, as Markdown",
		Long: `Reads each URL and prints its main content as Markdown. A long page is truncated, and ends with its remaining
headings; --query, --section, --find and --outline select one part of the page.

Several URLs are read concurrently and printed in order; --json prints one reply per line. If any fails, the others are
still printed and the exit status is 1.`,
		Example: `  webagentd fetch https://pkg.go.dev/context
  webagentd fetch https://git-scm.com/docs/git-log --query "follow a file across renames"
  webagentd fetch https://www.sqlite.org/wal.html --outline
  webagentd fetch localhost:5173 --console --screenshot
  webagentd fetch https://www.sqlite.org/wal.html#checkpointing https://www.sqlite.org/isolation.html`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, urls []string) error {
			if !slices.Contains(renderModes, string(request.Render)) {
				return newUsageErrorf("--render is %q; it must be one of %s", request.Render, strings.Join(renderModes, ", "))
			}
			if err := excerpt.ValidateView(request.View); err != nil {
				return usageError{err}
			}
			request.Common = a.buildCommonFields()
			request.URL = urls[0]
			if len(urls) > 1 {
				return a.fetchAll(command.Context(), request, urls)
			}
			reply, err := callWithProgress(command.Context(), a, api.Fetch, request)
			if err != nil {
				return err
			}
			return a.printPage(reply, request.Raw)
		},
	}
	addViewFlags(command, &request.View, &request.Raw)
	command.Flags().
		StringVar((*string)(&request.Render), "render", renderModes[0], "`when` to use the browser: "+strings.Join(renderModes, ", "))
	command.Flags().BoolVar(&request.Links, "links", false, "also list the page's links, including navigation")
	command.Flags().BoolVar(&request.Fresh, "fresh", false, "skip the cache")
	command.Flags().
		BoolVar(&request.Screenshot, "screenshot", false, "save a screenshot of the page, or of a PDF's #page=N, and print its path")
	command.Flags().
		BoolVar(&request.Console, "console", false, "list the page's console messages, exceptions and failed requests")
	_ = command.RegisterFlagCompletionFunc("render", cobra.FixedCompletions(renderModes, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// addViewFlags adds the flags that fetch and extract share to command, and binds them to view and raw.
func addViewFlags(command *cobra.Command, view *api.View, raw *bool) {
	flags := command.Flags()
	flags.StringVarP(&view.Query, "query", "q", "", "print the passages that answer this `question`")
	flags.StringArrayVar(&view.Terms, "term", nil, "with --query, "+termFlagUsage)
	flags.StringVar(&view.Section, "section", "", "print the section with this `heading`, anchor or key path")
	flags.StringVar(&view.Find, "find", "", "print exact matches of this `text` in context")
	flags.BoolVar(&view.Outline, "outline", false, "list the headings or keys with their sizes")
	flags.IntVar(&view.Offset, "offset", 0, "continue from this character offset")
	view.MaxChars = flags.Int("max-chars", api.DefaultMaxChars, "maximum number of characters to print; 0 for no limit")
	flags.BoolVar(raw, "raw", false, "print the source instead of Markdown")
}

// printPage prints reply. If omitHeader is set, stdout receives only the content, so that it can be piped.
func (a *app) printPage(reply *api.FetchReply, omitHeader bool) error {
	var imageLines string
	if !a.outputJSON {
		var err error
		if imageLines, err = saveImages(reply.Images); err != nil {
			return err
		}
	}
	return a.printReply(reply, func() string {
		if !omitHeader {
			return present.FormatFetch(reply) + imageLines
		}
		for _, caveat := range slices.Concat(reply.Caveats, reply.Console) {
			a.printNotef("%s", caveat)
		}
		return reply.Content + imageLines
	})
}

// fetchAll sends request for each of urls concurrently, and prints the replies in the order of urls.
func (a *app) fetchAll(ctx context.Context, request api.FetchRequest, urls []string) error {
	const maxConcurrentFetches = 8
	var fetchGroup errgroup.Group
	fetchGroup.SetLimit(maxConcurrentFetches)
	hasFailed, hasPrinted := false, false
	lastDone := make(chan struct{})
	close(lastDone)
	for _, request.URL = range urls {
		request := request
		previousDone := lastDone
		currentDone := make(chan struct{})
		lastDone = currentDone
		fetchGroup.Go(func() error {
			defer close(currentDone)
			reply, err := client.Call(ctx, a.client, api.Fetch, request)
			<-previousDone
			if err != nil {
				hasFailed = true
				a.reportError(prefixErrorWithURL(request.URL, err))
				return nil
			}
			if hasPrinted && !a.outputJSON {
				fmt.Print("\n---\n\n")
			}
			hasPrinted = true
			return a.printPage(reply, false)
		})
	}
	if err := fetchGroup.Wait(); err != nil || !hasFailed {
		return err
	}
	return exitCode(1)
}

// prefixErrorWithURL returns err with url in its message.
func prefixErrorWithURL(url string, err error) error {
	apiErr := *api.AsError(err)
	if !strings.Contains(apiErr.Message, url) {
		apiErr.Message = url + ": " + apiErr.Message
	}
	return &apiErr
}
