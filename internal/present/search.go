package present

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// FormatResults formats each of results as a numbered title, the URL, and the snippet or passages. Page text is
// indented, so that it cannot forge another result.
func FormatResults(results []api.Result) string {
	if len(results) == 0 {
		return "No results.\n"
	}
	entries := make([]string, len(results))
	for i, result := range results {
		var entry strings.Builder
		fmt.Fprintf(&entry, "%d. %s\n   %s", i+1, textutil.SanitizeLine(result.Title), textutil.SanitizeLine(result.URL))
		if result.Method != "" {
			fmt.Fprintf(&entry, " (read by %s)", result.Method)
		}
		entry.WriteString("\n")
		for line := range strings.Lines(strings.TrimSpace(escapeReservedLines(result.Content))) {
			entry.WriteString(strings.TrimRight("   "+line, " \n") + "\n")
		}
		entries[i] = entry.String()
	}
	return strings.Join(entries, "\n")
}

// FormatSearch formats reply's results followed by its caveats.
func FormatSearch(reply *api.SearchReply) string {
	if len(reply.Caveats) == 0 {
		return FormatResults(reply.Results)
	}
	return FormatResults(reply.Results) + "\n" + formatNotes(reply.Caveats)
}

// FormatRecall formats reply's caveats followed by its results.
func FormatRecall(reply *api.RecallReply) string {
	if len(reply.Caveats) == 0 {
		return FormatResults(reply.Results)
	}
	return formatNotes(reply.Caveats) + "\n" + FormatResults(reply.Results)
}

func formatNotes(caveats []string) (text string) {
	for _, caveat := range caveats {
		text += "Note: " + textutil.SanitizeLine(caveat) + "\n"
	}
	return text
}

// FormatAttempt formats the provider, outcome and duration of attempt as one line.
func FormatAttempt(attempt api.Attempt) string {
	line := attempt.Provider + ": " + attempt.Outcome
	if attempt.Millis > 0 {
		line += fmt.Sprintf(" after %d ms", attempt.Millis)
	}
	if attempt.Detail != "" {
		line += ": " + attempt.Detail
	}
	return textutil.SanitizeLine(line)
}

// FormatEngines formats reply as a table of providers, followed by the valid engine and plan names.
func FormatEngines(reply *api.EnginesReply) string {
	var builder strings.Builder
	table := tabwriter.NewWriter(&builder, 0, 0, 2, ' ', 0)
	for _, engine := range reply.Engines {
		note := engine.Detail
		if engine.Lacks != "" {
			note = "lacks " + engine.Lacks
		}
		if engine.InUse {
			engine.State += ", in use"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", engine.Name, engine.State,
			cmp.Or(textutil.SanitizeLine(note), fmt.Sprintf("calls %d, failures %d", engine.Calls, engine.Failures)))
	}
	table.Flush()
	fmt.Fprintf(&builder, "\ndefault: %s\nchoices: %s\n", reply.Default, strings.Join(reply.Choices, ", "))
	return builder.String()
}
