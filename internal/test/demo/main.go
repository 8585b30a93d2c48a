// Command demo runs the real commands against a small site and search endpoint that it starts on loopback.
package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"webagentd/internal/test/testkit"
)

//go:embed site
var siteFiles embed.FS

func main() { testkit.RunProgram(runDemo) }

func runDemo(t testkit.T) {
	pages, err := fs.Sub(siteFiles, "site")
	testkit.RequireNoError(t, err)
	site := testkit.Serve(t, testkit.EndpointIP, http.FileServerFS(pages))
	home := testkit.NewHome(t, fmt.Sprintf(`{"backends": {
		"search": {"provider": "searxng", "baseUrl": %q},
		"network": {"allowRanges": [], "allowHosts": [%q]}}}`,
		testkit.ServeEndpoint(t, newSearchHandler(site)), strings.TrimPrefix(site, "http://")))
	runStep := func(caption string, expectedStatus int, args ...string) {
		fmt.Printf("\n# %s\n$ webagentd %s\n", caption, formatCommandLine(args))
		output := home.Run(args...)
		fmt.Print(output.Stdout, output.Stderr)
		if output.Status != expectedStatus {
			t.Fatalf("exit status %d, expected %d", output.Status, expectedStatus)
		}
	}
	runStep("Search. The first command starts the daemon.", 0, "search", "retry backoff")
	runStep("Read a page as Markdown, without its navigation.", 0, "fetch", site+"/retries.html")
	runStep("Explore: search, read, and return the passages that answer.", 0,
		"explore", "--max-chars", "900", "why do I get context deadline exceeded while reading the body?")
	const question = "which statuses are worth retrying?"
	runStep("Ask a site that no search engine knows. Explore follows its links.", 0, "explore", "--site", site,
		"--max-chars", "500", question)
	runStep("Or index it once, for every agent.", 0, "index", site)
	runStep("From then on it answers offline.", 0, "explore", "--site", site, "--max-chars", "500",
		"how do I add jitter to backoff?")
	testkit.WriteFile(t, filepath.Join(home.Project, "go.mod"), "module example.com/app\n")
	runStep("Ask about a dependency. Its installed files answer, here those of Go's standard library.", 0,
		"explore", "--max-chars", "600", "what does csv.Reader do if FieldsPerRecord is negative?")
	runStep("The guard refuses a link into this machine or its network.", 1, "fetch",
		"http://"+testkit.ReserveAddr(t, testkit.EndpointIP)+"/admin")
	runStep("All clients share one daemon and one cache.", 0, "status")
}

// newSearchHandler emulates SearXNG, and returns the pages of site for every query.
func newSearchHandler(site string) http.HandlerFunc {
	results := []map[string]string{
		{
			"url":     site + "/retries.html",
			"title":   "Retries and backoff",
			"content": "When a failed request is safe to retry, and how long to wait.",
		},
		{
			"url":     site + "/timeouts.html",
			"title":   "Timeouts in Go's HTTP client",
			"content": "Which timeout covers which part of a request.",
		},
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
	}
}

func formatCommandLine(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if strings.Contains(arg, " ") {
			words[i] = strconv.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}
