package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"webagentd/internal/base/textutil"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// answerStats counts the results for a set of questions.
type answerStats struct {
	answerableCount, hitCountAt4000Chars, hitCountAt2000Chars int
	unanswerableCount, flaggedCount                           int
	requestCounts                                             []int64
}

func (c *answerStats) add(q docsites.Question, reply *api.ExploreReply, requests int64) {
	text := docsites.JoinFindings(reply)
	testkit.CountIf(&c.answerableCount, !q.IsUnanswerable())
	testkit.CountIf(&c.hitCountAt4000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 4000)))
	testkit.CountIf(&c.hitCountAt2000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 2000)))
	testkit.CountIf(&c.unanswerableCount, q.IsUnanswerable())
	testkit.CountIf(&c.flaggedCount, q.IsUnanswerable() && reply.Evidence != api.EvidenceGood)
	c.requestCounts = append(c.requestCounts, requests)
}

func (c *answerStats) printRow(name string) {
	fraction := func(count int) float64 { return float64(count) / float64(c.answerableCount) }
	measure.PrintRow(
		name,
		c.answerableCount,
		fraction(c.hitCountAt4000Chars),
		fraction(c.hitCountAt2000Chars),
		fmt.Sprintf(
			"%d of %d",
			c.flaggedCount,
			c.unanswerableCount,
		),
		measure.Median(c.requestCounts),
		slices.Max(c.requestCounts),
	)
}

// measureAnswers sends each question with its site, and prints a table called title. acquireHome returns the daemon for
// one question and a function that releases it.
func (b *siteBenchmark) measureAnswers(title string, acquireHome func() (*testkit.Home, func())) {
	measure.PrintTableHeader(title, "Site", "Questions", "Within 4,000", "Within 2,000", "Unanswerable, flagged",
		"Median requests", "Most requests")
	var totalStats answerStats
	var missed []string
	for _, s := range b.sites {
		var siteResult answerStats
		for _, q := range b.questions {
			if q.Set != s.name {
				continue
			}
			h, release := acquireHome()
			s.requestCount.Store(0)
			reply := testkit.MustCall(h, api.Explore,
				api.ExploreRequest{Common: api.Common{Timeout: 300}, Query: q.Question, Sites: []string{s.url}})
			release()
			siteResult.add(q, reply, s.requestCount.Load())
			totalStats.add(q, reply, s.requestCount.Load())
			if b.listMisses && !q.IsUnanswerable() && !q.IsAnsweredBy(textutil.TakePrefix(docsites.JoinFindings(reply), 4000)) {
				missed = append(missed,
					fmt.Sprintf("%s (%s, %d requests): %s\n", q.ID, reply.Evidence, s.requestCount.Load(), q.Question))
			}
		}
		siteResult.printRow(s.name)
	}
	totalStats.printRow("All")
	fmt.Print("\n", strings.Join(missed, ""))
}

// measureWalk measures each question on a new daemon with an empty cache and no index.
func (b *siteBenchmark) measureWalk() {
	h := testkit.NewHome(b.t, b.settings)
	b.measureAnswers("Answers with no index, from an empty cache", func() (*testkit.Home, func()) {
		h.Serve()
		return h, func() {
			testkit.MustCall(h, api.ClearCache, api.Common{})
			h.Signal(syscall.SIGTERM)
		}
	})
}
