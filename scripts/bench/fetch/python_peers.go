package main

import (
	"fmt"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/htmlpeers"
	"webagentd/scripts/bench/measure"
)

// compareWithPythonPeers compares the CPU time of whole uncached fetches in a new daemon with the time that each peer
// needs only to convert the same pages. It reports the medians of interleaved rounds.
func compareWithPythonPeers(t testkit.T) {
	const (
		pageCount  = 100
		roundCount = 5
	)
	pages := testkit.LoadSavedPages(t, pageCount)
	site := testkit.ServeSavedPages(t)
	var peerPages []htmlpeers.Page
	for _, page := range pages {
		peerPages = append(peerPages, htmlpeers.Page{HTML: string(page.HTML), URL: site + page.Path})
	}
	var daemonTimes []time.Duration
	peerTimes := map[string][]time.Duration{}
	for range roundCount {
		h := testkit.Start(t, testkit.SavedPagesConfig)
		daemon := testkit.Process(h.PID)
		startCPU := daemon.CPU()
		fetchAndStore(t, h, site, pages)
		daemonTimes = append(daemonTimes, (daemon.CPU()-startCPU)/pageCount)
		h.MustRun("stop")
		for _, name := range htmlpeers.Names {
			peerTimes[name] = append(peerTimes[name], htmlpeers.Convert(t, name, peerPages).CPU/pageCount)
		}
	}
	title := fmt.Sprintf("CPU for each of %d pages: a whole uncached fetch, and a peer's conversion alone", pageCount)
	measure.PrintTableHeader(title, "Peer", "Daemon", "Peer's conversion", "Ratio")
	daemonTime := measure.Median(daemonTimes)
	for _, name := range htmlpeers.Names {
		peerTime := measure.Median(peerTimes[name])
		measure.PrintRow(name, daemonTime, peerTime, measure.FormatRatio(daemonTime, peerTime))
	}
}
