package main

import (
	"context"
	"fmt"
	"math"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/scripts/bench/measure"
)

// countRenders fetches every corpus page with render auto, and prints how many used the browser. The saved HTML of each
// page contains its content, so every render is unnecessary.
func countRenders(t testkit.T) {
	pages := testkit.LoadSavedPages(t, math.MaxInt)
	site := testkit.ServeSavedPages(t)
	h := testkit.Start(t, testkit.SavedPagesConfig, fmt.Sprintf(
		`{"backends": {"headless": {"provider": "local-browser", "path": %q}}}`,
		testkit.RequireProgram(t, "chromium-headless-shell"),
	))
	var renderedPaths []string
	failedCount := 0
	for _, page := range pages {
		_, err := client.Call(context.Background(), h.Client, api.Fetch, api.FetchRequest{URL: site + page.Path})
		if err != nil {
			failedCount++
		}
		if testkit.MustCall(h, api.Status, api.Common{}).Browser.Renders > uint64(len(renderedPaths)) {
			renderedPaths = append(renderedPaths, page.Path)
		}
	}
	measure.PrintTableHeader("Corpus pages that render auto gives to the browser (target: at most 1%)", "Pages",
		"Rendered", "Share", "Failed", "Which")
	measure.PrintRow(len(pages), len(renderedPaths),
		fmt.Sprintf("%.1f%%", 100*float64(len(renderedPaths))/float64(len(pages))), failedCount, renderedPaths)
}
