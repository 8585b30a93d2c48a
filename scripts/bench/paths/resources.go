package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

func (r *benchmarkEnv) measureMemory() {
	// idleDelay exceeds the idle timeouts of the cache and of pooled connections.
	const idleDelay, observationPeriod = 100 * time.Second, 30 * time.Second
	afterPages := r.startDaemon()
	totalPSS := r.fetchThroughMCP(afterPages) // first, because PSS divides the executable's pages among all daemons
	afterModel := r.startDaemon(r.buildModelConfig())
	r.useModelIndexAndDocuments(afterModel)
	unused := r.startDaemon()
	afterFetch := r.startDaemon()
	unused.MustRun("status")
	afterFetch.MustRun("search", benchmarkQuestion)
	afterFetch.MustRun("fetch", r.medianPageURL)
	time.Sleep(idleDelay)
	daemons := []testkit.Process{
		testkit.Process(unused.PID),
		testkit.Process(afterFetch.PID),
		testkit.Process(afterPages.PID),
		testkit.Process(afterModel.PID),
	}
	var wakeups []int64
	for _, daemon := range daemons {
		wakeups = append(wakeups, daemon.WakeupCount())
	}
	time.Sleep(observationPeriod)
	measure.PrintTableHeader(
		fmt.Sprintf("The daemon after %s of idling (target: 40 MB, no periodic wake-ups)", idleDelay), "Having served",
		"Resident", "Not counting the program's own file",
		fmt.Sprintf("Thread wake-ups in the next %s", observationPeriod))
	for i, served := range []string{"a status", "a search and a fetch", fmt.Sprint(len(r.pages), " pages"), "the model, an index, a PDF and a Word file"} {
		measure.PrintRow(served, measure.FormatMB(daemons[i].RSS()), measure.FormatMB(daemons[i].AnonymousRSS()),
			daemons[i].WakeupCount()-wakeups[i])
	}
	fmt.Printf("\nThe daemon and eight MCP front ends right after %d pages: %s PSS (target: 150 MB).\n", len(r.pages),
		measure.FormatMB(totalPSS))
}

func (r *benchmarkEnv) useModelIndexAndDocuments(h *testkit.Home) {
	site := r.serveSamples(baseScale)
	h.MustRun("index", site.buildManualURL())
	h.MustRun("explore", "--site", site.buildManualURL(), samples.Question)
	h.MustRun("fetch", site.buildURL("tables.pdf"), "--query", samples.Question)
	h.MustRun("fetch", site.buildURL("report.docx"), "--query", samples.Question)
}

// fetchThroughMCP fetches r.pages through eight MCP processes of h, and returns the total PSS of those processes
// and the daemon.
func (r *benchmarkEnv) fetchThroughMCP(h *testkit.Home) int64 {
	var processes []*mcpProcess
	for range 8 {
		processes = append(processes, startMCPProcess(r.t, h))
	}
	for i, page := range r.pages {
		if !processes[i%len(processes)].callTool("web_fetch", options{"url": r.siteURL + page.Path}) {
			r.t.Errorf("%s could not be read", page.Path)
		}
	}
	total := testkit.Process(h.PID).PSS()
	for _, f := range processes {
		total += f.process.PSS()
	}
	return total
}

// measureThroughput interleaves the concurrency levels in three rounds, so that drift in CPU speed affects all equally.
func (r *benchmarkEnv) measureThroughput() {
	h := r.startDaemon()
	socket := h.HTTPClient()
	var serial atomic.Int64
	loads := []func(){
		func() { mustSendRequest(r.t, socket, "fetch", options{"url": r.medianPageURL}) },
		func() {
			mustSendRequest(r.t, socket, "fetch", options{"url": fmt.Sprint(r.medianPageURL, "?", serial.Add(1))})
		},
		func() {
			mustSendRequest(r.t, socket, "search", options{"query": fmt.Sprint(benchmarkQuestion, serial.Add(1))})
		},
	}
	levels := []int{1, 2, 4, 8, 16, 32, 64}
	rates := map[[2]int][]float64{}
	for range 3 {
		for _, clients := range levels {
			for i, load := range loads {
				rates[[2]int{clients, i}] = append(rates[[2]int{clients, i}], measureRequestRate(clients, load))
			}
		}
	}
	measure.PrintTableHeader("Requests a second through the socket (target: never falls)", "Clients", "Cached fetch",
		"Uncached fetch", "Search")
	for _, clients := range levels {
		median := func(load int) int { return int(measure.Median(rates[[2]int{clients, load}])) }
		measure.PrintRow(clients, median(0), median(1), median(2))
	}
}

func measureRequestRate(clients int, request func()) float64 {
	var done atomic.Int64
	var running sync.WaitGroup
	start := time.Now()
	for range clients {
		running.Go(func() {
			for time.Since(start) < 500*time.Millisecond {
				request()
				done.Add(1)
			}
		})
	}
	running.Wait()
	return float64(done.Load()) / time.Since(start).Seconds()
}
