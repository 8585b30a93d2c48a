package main

import (
	"fmt"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

func fetchPages(t testkit.T, c *corpus, label, rankingConfig string) {
	home := testkit.Start(t, rankingConfig)
	reportPages(t, c, label, func(q question, limit int) string {
		view := api.View{Query: q.Question.Question, MaxChars: &limit}
		return testkit.MustCall(home, api.Fetch, api.FetchRequest{URL: c.site + "/" + q.fileName(), View: view}).Content
	})
}

func reportPages(t testkit.T, c *corpus, label string, fetchText func(q question, limit int) string) {
	measure.PrintTableHeader("Share of answers that a fetch with a query contains, "+label, "characters", "all",
		"devdocs (model-labelled)", "its paraphrases")
	for _, limit := range []int{4000, 2000} {
		isAnswered := c.scoreReplies(t, fmt.Sprint("fetch ", label, " ", limit), limit,
			func(q question) string { return fetchText(q, limit) })
		cells := []any{limit}
		for _, members := range [][]question{c.questions, filterQuestions(c.questions, question.isDevdocs), filterQuestions(c.questions, question.isParaphrase)} {
			cells = append(cells, formatFraction(len(filterQuestions(members, isAnswered)), len(members)))
		}
		measure.PrintRow(cells...)
	}
}
