// Command paths times every feature through each interface, and measures the whole daemon: start, memory, wake-ups,
// throughput and latency under load. It requires Linux, nginx, curl, Chromium, the ranking model and the corpus.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"webagentd/internal/test/testkit"
)

// benchmarkEnv contains a site of saved pages, and a search endpoint that returns three of them.
type benchmarkEnv struct {
	t                           testkit.T
	siteURL                     string
	pages                       []testkit.SavedPage
	medianPageURL, largePageURL string // the URLs of a median page and of the largest
	searchURL                   string
	otherBinary                 string         // another build of the program
	rowPattern                  *regexp.Regexp // selects rows of the growth and beside tables
	comparisonDuration          time.Duration  // the minimum duration of one cell of the beside table
}

func main() {
	only := flag.String("only", "", "one table: features, growth, command, beside, busy, throughput or memory")
	other := flag.String("beside", "", "another build of webagentd, whose CPU time the beside table compares")
	rows := flag.String("rows", "", "only the rows of the growth and beside tables whose names match this regexp")
	duration := flag.Duration("duration", 2*time.Second, "the minimum duration of each comparison in the beside table")
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		r := newBenchmarkEnv(t)
		r.otherBinary = *other
		r.rowPattern = regexp.MustCompile(*rows)
		r.comparisonDuration = *duration
		for _, table := range []struct {
			name string
			run  func()
		}{
			{"features", r.measureFeatures}, {"growth", r.measureScaling}, {"command", r.measureCommand}, {"beside", r.compareBuilds},
			{"busy", r.measureLatencyUnderLoad}, {"throughput", r.measureThroughput}, {"memory", r.measureMemory},
		} {
			if *only == "" || *only == table.name {
				table.run()
			}
		}
	})
}

func newBenchmarkEnv(t testkit.T) *benchmarkEnv {
	r := &benchmarkEnv{t: t, siteURL: testkit.ServeSavedPages(t), pages: testkit.LoadSavedPages(t, 200)}
	bySize := slices.SortedFunc(slices.Values(r.pages), func(a, b testkit.SavedPage) int { return len(a.HTML) - len(b.HTML) })
	median := bySize[len(bySize)/2]
	largest := bySize[len(bySize)-1]
	r.medianPageURL = r.siteURL + median.Path
	r.largePageURL = r.siteURL + largest.Path
	fmt.Printf("\nThe median page has %d KB of HTML and the large one %d KB.\n", len(median.HTML)>>10, len(largest.HTML)>>10)
	var results []map[string]string
	for _, page := range bySize[len(bySize)/2:][:3] {
		results = append(results, map[string]string{"url": r.siteURL + page.Path, "title": "A page", "content": "Its snippet."})
	}
	reply, err := json.Marshal(map[string]any{"results": results})
	testkit.RequireNoError(t, err)
	// nginx serves the search endpoint, because this process can add milliseconds of latency while it waits for a command.
	files := testkit.TempDir(t)
	testkit.WriteFile(t, filepath.Join(files, "search"), string(reply))
	r.searchURL, _ = testkit.StartNginx(t, files, "default_type application/json; error_page 405 =200 $uri;")
	return r
}

func (r *benchmarkEnv) newHome(settings ...string) *testkit.Home {
	search := fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, r.searchURL)
	h := testkit.NewHome(r.t, append([]string{testkit.SavedPagesConfig, search}, settings...)...)
	h.Env = append(h.Env, "TMPDIR="+testkit.TempDir(r.t)) // the command saves images there
	return h
}

func (r *benchmarkEnv) buildModelConfig() string {
	return fmt.Sprintf(`{"ranking": {"model": %q}}`, testkit.RequireModel(r.t))
}

func (r *benchmarkEnv) startDaemon(settings ...string) *testkit.Home {
	h := r.newHome(settings...)
	h.Serve()
	return h
}
