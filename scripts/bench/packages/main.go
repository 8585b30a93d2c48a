// Command packages measures answers from installed dependencies: recall compared with ripgrep, latency, CPU and memory.
// scripts/bench/packages/install creates the projects. terms.tsv contains model-written search terms, derived from the
// questions alone.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

var (
	projectsDir    = flag.String("projects", "", "the `directory` that the script install filled")
	outputDir      = flag.String("output", "", "keep the replies in this `directory`")
	selectedTables = flag.String("tables", "tuned,heldout,costs", "the `tables` to measure; sites is also available")
	largeDir       = flag.String("large", "", "also index a copy of this `directory` as one package")
	sembleProgram  = flag.String("semble", "", "compare the CPU time to index with this Semble `program`")
	docsRoot       = flag.String("root", "/", "for the table sites, the `directory` with the Debian packages of docsites")
	modelDir       = flag.String("model", testkit.GetModelDir(), "the ranking model's `directory`, or off")
)

// A questionSet is the questions about one package.
type questionSet struct {
	name, project, url string
	isHeldOut          bool
}

var questionSets = []questionSet{
	{"fastify", "npm", "npm:fastify", false}, {"ky", "npm", "npm:ky", true},
	{"execa", "pnpm", "npm:execa", false}, {"kysely", "pnpm", "npm:kysely", true},
	{"aiohttp", "pip", "pypi:aiohttp", false}, {"attrs", "pip", "pypi:attrs", false},
	{"structlog", "uv", "pypi:structlog", true}, {"cachetools", "uv", "pypi:cachetools", true},
	{"chi", "go", "go:github.com/go-chi/chi/v5", false}, {"go-redis", "go", "go:github.com/redis/go-redis/v9", true},
	{"reqwest", "cargo", "cargo:reqwest", false}, {"serde_json", "cargo", "cargo:serde_json", true},
}

func main() {
	flag.Parse()
	if *projectsDir == "" {
		fmt.Println("Skipped: give -projects, which scripts/bench/packages/install fills.")
		return
	}
	testkit.RunProgram(func(t testkit.T) {
		measureAnswers(t)
		if strings.Contains(*selectedTables, "costs") {
			measureCosts(t)
		}
		if strings.Contains(*selectedTables, "sites") {
			measureSiteQuestions(t)
		}
		if *sembleProgram != "" {
			measureIndexingCPU(t)
		}
	})
}

// startDaemon starts a daemon with the ranking model model and the user's Go and Cargo caches. Its search provider
// returns one URL, which responds with 404.
func startDaemon(t testkit.T, model string) *testkit.Home {
	results := fmt.Sprintf(`{"results": [{"url": %q, "title": "Missing"}]}`, testkit.ServeSite(t, http.NotFound))
	provider := testkit.ServeEndpoint(t, testkit.NewStaticHandler("application/json", results))
	home := testkit.NewHome(t,
		fmt.Sprintf(`{"ranking": {"model": %q}, "backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, model,
			provider))
	moduleCache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	testkit.RequireNoError(t, err)
	home.Env = append(home.Env,
		"GOMODCACHE="+strings.TrimSpace(string(moduleCache)), "CARGO_HOME="+filepath.Join(os.Getenv("HOME"), ".cargo"))
	home.Serve()
	return home
}

func newRequest(project, question string) api.ExploreRequest {
	return api.ExploreRequest{Common: api.Common{Project: filepath.Join(*projectsDir, project)}, Query: question,
		MaxChars: new(budgetChars)}
}

// measureCosts measures fetch with a query, which runs the same package search as explore without a web search.
func measureCosts(t testkit.T) {
	home := startDaemon(t, "off")
	daemon := testkit.Process(home.PID)
	measure.PrintTableHeader("A first question and later ones, without the model", "Package", "First", "Its CPU", "Later, median",
		"Its CPU", "Peak memory")
	measurePackage := func(project, url string, questions []question) {
		var durations, cpuTimes []time.Duration
		for _, q := range questions {
			start := time.Now()
			startCPU := daemon.CPU()
			_, err := home.Client.Fetch(context.Background(), api.FetchRequest{
				Common: api.Common{Project: project, Timeout: 120}, URL: url, View: api.View{Query: q.Question},
			})
			testkit.RequireNoError(t, err)
			durations = append(durations, time.Since(start))
			cpuTimes = append(cpuTimes, daemon.CPU()-startCPU)
		}
		measure.PrintRow(url, durations[0], cpuTimes[0], measure.Median(durations[1:]), measure.Median(cpuTimes[1:]),
			measure.FormatMB(daemon.PeakRSS()))
	}
	for _, set := range questionSets {
		measurePackage(filepath.Join(*projectsDir, set.project), set.url, readQuestions(t, "questions.jsonl", set))
	}
	if *largeDir != "" {
		dir := filepath.Join(home.Project, "node_modules", "large")
		testkit.RequireNoError(t, os.CopyFS(dir, os.DirFS(*largeDir)))
		testkit.WriteFile(t, filepath.Join(dir, "package.json"), `{"name": "large", "version": "1.0.0"}`)
		measurePackage(home.Project, "npm:large", readQuestions(t, "questions.jsonl", questionSets[0]))
	}
}
