package main

import (
	"path/filepath"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// compareQueryCost times a fetch with a query on cached pages of c, with rankingConfig, in this build and in the build
// at otherBinary. It alternates between the two for each question.
func compareQueryCost(t testkit.T, c *corpus, label, rankingConfig, otherBinary string) {
	const questionInterval = 10 // one in this many questions is sent
	otherHome := testkit.NewHome(t, rankingConfig)
	otherHome.Binary = otherBinary
	otherHome.Serve()
	homes := [2]*testkit.Home{testkit.Start(t, rankingConfig), otherHome}
	var wallTimes, cpuTimes [len(homes)][]time.Duration
	var totalCPU [len(homes)]time.Duration
	for i := 0; i < len(c.questions); i += questionInterval {
		q := c.questions[i]
		for build, home := range homes {
			request := api.FetchRequest{URL: c.site + "/" + q.fileName()}
			testkit.MustCall(home, api.Fetch, request) // caches the page
			request.Query = q.Question.Question
			start := time.Now()
			startCPU := testkit.Process(home.PID).CPU()
			testkit.MustCall(home, api.Fetch, request)
			wallTimes[build] = append(wallTimes[build], time.Since(start))
			cpuTime := testkit.Process(home.PID).CPU() - startCPU
			cpuTimes[build] = append(cpuTimes[build], cpuTime)
			totalCPU[build] += cpuTime
		}
	}
	measure.PrintTableHeader("A query on a cached page, "+label, "Measure", "This build", filepath.Base(otherBinary), "Ratio")
	printRow := func(name string, own, other time.Duration) {
		measure.PrintRow(name, own, other, measure.FormatRatio(own, other))
	}
	printRow("Median time", measure.Median(wallTimes[0]), measure.Median(wallTimes[1]))
	printRow("Median CPU", measure.Median(cpuTimes[0]), measure.Median(cpuTimes[1]))
	printRow("Total CPU", totalCPU[0], totalCPU[1])
}
