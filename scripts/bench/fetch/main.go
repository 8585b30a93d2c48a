// Command fetch measures plain fetch and the cache through the socket: time, CPU and memory.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/scripts/bench/measure"
)

func main() {
	count := flag.Int("pages", 200, "how many corpus pages to fetch")
	selectedPart := flag.String("only", "", "run one part: cached, large, uncached or peers")
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		for _, part := range []struct {
			name string
			run  func(testkit.T)
		}{
			{"cached", measureCachedFetch},
			{"large", measureConcurrentLargeFetches},
			{"uncached", func(t testkit.T) { measureUncachedFetch(t, *count) }},
			{"peers", compareWithPythonPeers},
		} {
			if *selectedPart == "" || *selectedPart == part.name {
				part.run(t)
			}
		}
	})
}

// generateManualPage returns a documentation page of about size bytes.
func generateManualPage(size int) string {
	var page strings.Builder
	page.WriteString("<!doctype html><title>Manual</title><main><h1>Manual</h1>")
	for section := 0; page.Len() < size; section++ {
		fmt.Fprintf(&page, `<h2 id="s%d">Section %[1]d</h2>`, section)
		page.WriteString(
			strings.Repeat(
				`<p>A naïve pool keeps <code>idle</code> connections, as <a href="/pool">the guide</a> explains, and closes the oldest when it is full.</p>`,
				12,
			),
		)
	}
	return page.String()
}

func newCacheableHandler(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		testkit.NewStaticHandler("text/html", page)(w, r)
	}
}

func measureCachedFetch(t testkit.T) {
	h := testkit.Start(t)
	socket := h.HTTPClient()
	roundTrip := func(method, path, body string) func() {
		return func() {
			request, _ := http.NewRequest(method, "http://webagentd"+path, strings.NewReader(body))
			response, err := socket.Do(request)
			testkit.RequireNoError(t, err)
			defer response.Body.Close()
			if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
				t.Fatalf("%s answered %s, %v", path, response.Status, err)
			}
		}
	}
	measure.PrintTableHeader("A cached fetch beside /v1/health (target: at most 5x)", "Page", "Health", "Fetch",
		"Ratio", "From the middle", "Ratio")
	for _, size := range []int{30 << 10, 1 << 20, 12 << 20} {
		site := testkit.ServeSite(t, newCacheableHandler(generateManualPage(size)))
		middleOffset := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site}).TotalChars / 2
		if !testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site}).Cached {
			t.Fatalf("the page was not cached")
		}
		times := measure.TimeInterleaved(2000,
			roundTrip(http.MethodGet, api.Health.Path, ""),
			roundTrip(http.MethodPost, api.Fetch.Path, fmt.Sprintf(`{"url": %q}`, site)),
			roundTrip(http.MethodPost, api.Fetch.Path, fmt.Sprintf(`{"url": %q, "offset": %d}`, site, middleOffset)))
		measure.PrintRow(fmt.Sprint(size>>10, " KB"), times[0], times[1], measure.FormatRatio(times[1], times[0]),
			times[2], measure.FormatRatio(times[2], times[0]))
	}
}

func measureUncachedFetch(t testkit.T, count int) {
	pages := testkit.LoadSavedPages(t, count)
	site := testkit.ServeSavedPages(t)
	peerCPU := measure.MeasureProcessCPU(func() {
		for _, page := range pages {
			base, _ := url.Parse(site + page.Path)
			if article, err := readability.FromReader(bytes.NewReader(page.HTML), base); err == nil && article.Node != nil {
				_, _ = htmltomarkdown.ConvertNode(article.Node)
			}
		}
	})
	perPage := func(total time.Duration) time.Duration { return total / time.Duration(len(pages)) }
	measure.PrintTableHeader(
		fmt.Sprintf("CPU for each of %d uncached corpus pages, cache writing included (target: under 1x)", len(pages)),
		"Sent as", "Read", "Daemon", "go-readability + html-to-markdown", "Ratio", "Indexing at the first recall",
		"Resident at start", "Peak", "3 s later")
	for _, encoding := range [][2]string{{"plain", ""}, {"gzip", "/gzip"}} {
		h := testkit.Start(t, testkit.SavedPagesConfig)
		daemon := testkit.Process(h.PID)

		testkit.MustCall(h, api.Health, api.Common{})
		idleRSS := daemon.RSS()
		startCPU := daemon.CPU()
		readCount := fetchAndStore(t, h, site+encoding[1], pages)
		time.Sleep(3 * time.Second)
		cpuTime := daemon.CPU() - startCPU
		peakRSS := daemon.PeakRSS()
		finalRSS := daemon.RSS()
		testkit.MustCall(h, api.Recall, api.RecallRequest{Query: "connection pool"})
		measure.PrintRow(encoding[0], readCount, perPage(cpuTime), perPage(peerCPU), measure.FormatRatio(cpuTime, peerCPU),
			perPage(daemon.CPU()-startCPU-cpuTime), measure.FormatMB(idleRSS), measure.FormatMB(peakRSS),
			measure.FormatMB(finalRSS))
	}
}

// fetchAndStore fetches each of pages from baseURL through the daemon of h, and waits until all are in the cache. It
// returns the number of successful fetches.
func fetchAndStore(t testkit.T, h *testkit.Home, baseURL string, pages []testkit.SavedPage) (readCount int64) {
	for _, page := range pages {
		request := api.FetchRequest{URL: baseURL + page.Path}
		if _, err := client.Call(context.Background(), h.Client, api.Fetch, request); err == nil {
			readCount++
		}
	}
	storedCount := testkit.MustCall(h, api.Cache, api.Common{}).Pages // the cache route waits for pending writes
	if storedCount != readCount {
		t.Fatalf("%d pages were read and %d stored", readCount, storedCount)
	}
	return readCount
}
