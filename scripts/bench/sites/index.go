package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// An indexCost is the CPU time and peak memory of indexing a number of pages.
type indexCost struct {
	pageCount int
	cpu       time.Duration
	peakRSS   int64
}

func (c indexCost) add(other indexCost) indexCost {
	return indexCost{c.pageCount + other.pageCount, c.cpu + other.cpu, max(c.peakRSS, other.peakRSS)}
}

func (c indexCost) cpuPerPage() time.Duration { return c.cpu / time.Duration(max(c.pageCount, 1)) }

// measureCrawl starts h's daemon, and indexes up to maxPages from url.
func (b *siteBenchmark) measureCrawl(h *testkit.Home, url string, maxPages int) (indexCost, *api.IndexStatus) {
	h.Serve()
	defer h.Signal(syscall.SIGTERM)
	request := api.IndexRequest{URL: url, MaxPages: maxPages, Wait: true}
	status := testkit.MustCall(h, api.Index, request)
	for status.State == api.IndexRunning {
		status = testkit.MustCall(h, api.Index, request)
	}
	if status.State == api.IndexFailed {
		b.t.Fatalf("%+v", status)
	}
	daemon := testkit.Process(h.PID)
	return indexCost{status.Pages, daemon.CPU(), daemon.PeakRSS()}, status
}

var pagefindCountPattern = regexp.MustCompile(`Indexed (\d+) pages`)

func (b *siteBenchmark) runPagefind(program string, s *benchSite) indexCost {
	if program == "" {
		return indexCost{}
	}
	command := exec.Command(program, "--site", s.dir, "--output-path", testkit.TempDir(b.t))
	out := testkit.Run(b.t, command)
	count := pagefindCountPattern.FindStringSubmatch(out.Stdout)
	if count == nil {
		b.t.Fatalf("Pagefind failed: %+v", out)
	}
	pages, _ := strconv.Atoi(count[1])
	state := command.ProcessState
	return indexCost{pages, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

func (b *siteBenchmark) measureIndexing(pagefind string) {
	measure.PrintTableHeader("Indexing: the daemon downloads, converts and indexes; Pagefind reads from disk", "Site",
		"Pages", "CPU a page", "Peak memory", "Pagefind's pages", "Its CPU a page", "Its peak memory", "CPU over Pagefind's")
	printRow := func(name string, siteResult, peer indexCost) {
		peerColumns := []any{"not run", "", "", ""}
		if peer.pageCount > 0 {
			peerColumns = []any{
				peer.pageCount,
				peer.cpuPerPage(),
				measure.FormatMB(peer.peakRSS),
				measure.FormatRatio(siteResult.cpuPerPage(), peer.cpuPerPage()),
			}
		}
		measure.PrintRow(
			append(
				[]any{name, siteResult.pageCount, siteResult.cpuPerPage(), measure.FormatMB(siteResult.peakRSS)},
				peerColumns...)...)
	}
	h := testkit.NewHome(b.t, b.settings)
	var totalCost, totalPeerCost indexCost
	var statusLines []string
	for _, s := range b.sites {
		siteResult, status := b.measureCrawl(h, s.url, 0)
		peer := b.runPagefind(pagefind, s)
		printRow(s.name, siteResult, peer)
		totalCost = totalCost.add(siteResult)
		totalPeerCost = totalPeerCost.add(peer)
		statusLines = append(statusLines,
			fmt.Sprintf("- %s: %s, %s. %s\n", s.name, status.State, measure.FormatMB(status.Bytes),
				strings.Join(status.Caveats, ". ")))
	}
	printRow("All", totalCost, totalPeerCost)
	fmt.Print("\n", strings.Join(statusLines, ""))
	h.Serve()
	b.measureAnswers("Answers from the index", func() (*testkit.Home, func()) { return h, func() {} })
}

// measureLargeIndex measures questions on an index of 50,000 pages, which consists of copies of all sites with distinct
// headings.
func (b *siteBenchmark) measureLargeIndex() {
	const pages, copies = 50_000, 16
	url := testkit.ServeSite(b.t, func(w http.ResponseWriter, r *http.Request) {
		var contents strings.Builder
		for i := range copies * len(b.sites) {
			s := b.sites[i%len(b.sites)]
			dir := fmt.Sprintf("/copy%d/", i)
			fmt.Fprintf(&contents, `<p><a href="%s">%s</a>`, dir, s.name)
			if path, isInCopy := strings.CutPrefix(r.URL.Path, dir); isInCopy {
				if body, name := s.readFile(path); body != nil && strings.HasSuffix(name, ".html") {
					testkit.NewStaticHandler("text/html",
						string(bytes.Replace(body, []byte("</h1>"), fmt.Appendf(nil, " %d</h1>", i), 1)))(w, r)
					return
				}
			}
		}
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		testkit.NewStaticHandler("text/html", "<title>Manuals</title>"+contents.String())(w, r)
	})
	h := testkit.NewHome(b.t)
	h.WriteConfig(testkit.BuildConfig(b.t, `{"ranking": {"model": "off"}}`))
	buildCost, status := b.measureCrawl(h, url, pages)
	h.Serve()
	daemon := testkit.Process(h.PID)
	var wallTimes, cpuTimes []time.Duration
	for _, q := range b.questions {
		start := time.Now()
		cpuBefore := daemon.CPU()
		testkit.MustCall(h, api.Recall, api.RecallRequest{Query: q.Question, Sites: []string{url}, Count: 7})
		wallTimes = append(wallTimes, time.Since(start))
		cpuTimes = append(cpuTimes, daemon.CPU()-cpuBefore)
	}
	slices.Sort(cpuTimes)
	measure.PrintTableHeader("A question on a large index, through the socket, before the model", "Pages", "File",
		"Peak memory to index", "Median time", "Median CPU", "CPU at the 95th percentile", "Peak memory to answer")
	measure.PrintRow(buildCost.pageCount, measure.FormatMB(status.Bytes), measure.FormatMB(buildCost.peakRSS),
		measure.Median(wallTimes), measure.Median(cpuTimes), cpuTimes[len(cpuTimes)*95/100],
		measure.FormatMB(daemon.PeakRSS()))
}
