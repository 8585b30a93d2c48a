package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"webagentd/fetch/convert"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/excerpt"
	"webagentd/ipc/api"
)

func newExtractCommand(a *app) *cobra.Command {
	var view api.View
	var raw, explain bool
	var rawURL string
	command := &cobra.Command{
		Use:   "extract FILE",
		Short: "Read a local file as fetch reads a page",
		Long: `Prints the content of an HTML page, PDF, Office file, API spec, notebook or text file as Markdown.
If FILE is -, it reads standard input. It uses no daemon and no network.`,
		Example: `  webagentd extract manual.pdf --query "how do I trap a signal?"
  webagentd extract page.html --url https://example.com/guide/ --max-chars 0
  webagentd extract page.html --explain
  man bash | webagentd extract - --find HISTSIZE`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := excerpt.ValidateView(view); err != nil {
				return usageError{err}
			}
			source, err := readSource(args[0], rawURL)
			if err != nil {
				return err
			}
			if explain {
				return a.printRemovals(source)
			}
			dirs, _ := paths.Find() // without a cache directory, a PDF only takes longer
			source.Raw = raw
			p, err := convert.File(command.Context(), source, dirs.Cache)
			if err != nil {
				return err
			}
			fragment := ""
			if source.URL != nil {
				fragment = source.URL.Fragment
			}
			reply, err := excerpt.BuildReply(p, view, fragment)
			if err != nil {
				return err
			}
			return a.printPage(reply, raw)
		},
	}
	addViewFlags(command, &view, &raw)
	command.Flags().StringVar(&rawURL, "url", "", "the `URL` that the file came from, to make its links absolute")
	command.Flags().BoolVar(&explain, "explain", false, "list the parts of an HTML page that are left out, each with its rule")
	command.MarkFlagsMutuallyExclusive("explain", "raw")
	return command
}

// printRemovals prints one line for each part that is left out of the HTML page in source.
func (a *app) printRemovals(source convert.Source) error {
	removals, err := convert.ExplainHTML(source)
	if err != nil {
		return err
	}
	return a.printReply(map[string]any{"removals": removals}, func() string {
		var output strings.Builder
		table := tabwriter.NewWriter(&output, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "RULE\tCHARS\tELEMENT\tTEXT")
		for _, removal := range removals {
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", removal.Rule, removal.CharCount, removal.Selector, removal.Text)
		}
		_ = table.Flush() // a strings.Builder does not fail
		return output.String()
	})
}

func readSource(name, rawURL string) (source convert.Source, err error) {
	if rawURL != "" {
		if source.URL, err = weburl.ParsePasted(rawURL); err != nil {
			return source, newUsageErrorf("--url: %w", err)
		}
	}
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return source, api.Errorf(api.InvalidRequest, "%w", err).WithHint("extract reads a local file; for a URL, use fetch")
		}
		defer file.Close()
		source.Name = name
	}
	// Convert refuses a body that exceeds MaxBytes, so one more byte is enough.
	if source.Body, err = io.ReadAll(io.LimitReader(file, convert.MaxBytes+1)); err != nil {
		return source, api.Errorf(api.InvalidRequest, "%w", err)
	}
	return source, nil
}
