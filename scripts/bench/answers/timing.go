package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

const (
	searchDelay = 300 * time.Millisecond
	pageDelay   = 200 * time.Millisecond
	roundCount  = 15
)

// manualTerms are the terms for the first roundCount questions on long manuals. A language model wrote them from the
// questions alone.
var manualTerms = [roundCount]string{
	"END flag; last; per-directory", "versionMin...<versionMax; version range", "first to record; FetchContent_Declare",
	"GIT_PAGER; core.pager; order of preference", "%cI; committer date", "ours; theirs; sides are swapped",
	"binary; -diff -merge -text", "pre-push; local ref; remote ref", "defer statements; evaluated as usual",
	"plugins; search; default plugins", "stdio streams; close; exit", "keepAliveTimeout; 5000",
	"readable.pipe; not closed automatically", "vacuum threshold; autovacuum_vacuum_threshold",
	"INVALID; REINDEX INDEX CONCURRENTLY",
}

func reportExploreTime(t testkit.T, c *corpus, label, rankingConfig string) {
	measure.PrintTableHeader("An explore's time when a search takes 300 ms and each page 200 ms, "+label, "pages",
		"read a call", "median", "floor", "ratio")
	timeQuestions(t, c, rankingConfig, "user guides in Markdown",
		filterQuestions(c.questions, func(q question) bool { return q.Set == "aws" }))
	manuals := filterQuestions(c.questions, func(q question) bool { return q.Kind == "identifier" })
	timeQuestions(t, c, rankingConfig, "long manuals in HTML", manuals)
	for i := range manuals[:roundCount] {
		manuals[i].Terms = strings.Split(manualTerms[i], "; ")
	}
	timeQuestions(t, c, rankingConfig, "the same with terms", manuals)
}

// timeQuestions prints the row name with the median time to explore questions. The search returns each question's
// document first, under a new URL per round so that nothing is cached.
func timeQuestions(t testkit.T, c *corpus, rankingConfig, name string, questions []question) {
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(pageDelay)
		c.serveDocument(w, r)
	})
	var round atomic.Int64
	searchEndpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(searchDelay)
		n := round.Load()
		var results []map[string]string
		for _, q := range slices.CompactFunc(slices.Concat(questions[n:], questions[:n]), func(a, b question) bool { return a.Doc == b.Doc }) {
			results = append(results,
				map[string]string{"url": fmt.Sprintf("%s/%d/%s", site, n, q.fileName()), "title": q.fileName()})
		}
		sendResults(w, results)
	})
	home := testkit.Start(t, formatSearxConfig(searchEndpoint), rankingConfig)
	reads := 0
	elapsed := measure.TimeInterleaved(roundCount, func() {
		q := questions[round.Load()]
		reads += len(testkit.MustCall(home, api.Explore, api.ExploreRequest{Query: q.Question.Question, Terms: q.Terms}).Trace.Reads)
		round.Add(1)
	})[0]
	const floor = searchDelay + pageDelay
	measure.PrintRow(name, fmt.Sprintf("%.1f", float64(reads)/roundCount), elapsed, floor, measure.FormatRatio(elapsed, floor))
}
