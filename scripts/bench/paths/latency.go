package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// measureLatencyUnderLoad times a cached fetch during continuous explore requests from eight clients and an
// unthrottled crawl.
func (r *benchmarkEnv) measureLatencyUnderLoad() {
	site := r.serveSamples(largeScale)
	measure.PrintTableHeader(
		"A cached fetch, with eight agents exploring and a crawl running (target: 99th percentile under 10 ms)",
		"Ranking", "Fetches", "Median", "99th percentile", "Slowest", "Explores a second", "Pages crawled a second")
	for _, ranking := range [][2]string{{"lexical", "{}"}, {"with the model", r.buildModelConfig()}} {
		h := r.startDaemon(ranking[1])
		socket := h.HTTPClient()
		nextQuery := newUniqueGenerator(samples.Question + " %d " + site.buildURL("article.html"))
		nextCrawlURL := site.newManualURLGenerator("busy")
		explore := func() int { mustSendRequest(r.t, socket, "explore", options{"query": nextQuery()}); return 1 }
		crawl := func() int {
			status := testkit.MustCall(h, api.Index, api.IndexRequest{URL: nextCrawlURL(), Wait: true})
			testkit.MustCall(h, api.RemoveIndex, api.RemoveIndexRequest{URL: status.URL})
			return status.Pages
		}
		fetch := func() { mustSendRequest(r.t, socket, "fetch", options{"url": r.medianPageURL}) }
		fetch()
		explore()

		ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
		var load sync.WaitGroup
		var explored, crawled atomic.Int64
		repeat := func(work func() int, done *atomic.Int64) {
			load.Go(func() {
				for ctx.Err() == nil {
					done.Add(int64(work()))
				}
			})
		}
		startTime := time.Now()
		for range 8 {
			repeat(explore, &explored)
		}
		repeat(crawl, &crawled)
		var times []time.Duration
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			times = append(times, measure.TimeInterleaved(1, fetch)[0])
		}
		stop()
		load.Wait()
		slices.Sort(times)
		perSecond := func(done *atomic.Int64) string {
			return fmt.Sprintf("%.0f", float64(done.Load())/time.Since(startTime).Seconds())
		}
		measure.PrintRow(ranking[0], len(times), measure.Median(times), times[len(times)*99/100], times[len(times)-1],
			perSecond(&explored), perSecond(&crawled))
	}
}
