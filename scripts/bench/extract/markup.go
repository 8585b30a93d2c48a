package main

import (
	"path/filepath"
	"strings"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

func benchmarkMarkup(t testkit.T) {
	corpusDir := testkit.RequireSharedPath(t, "corpus/markup")
	ownOutput, peerOutput := outputDir(testkit.TempDir(t)), outputDir(testkit.TempDir(t))
	for _, l := range readLabels(t, filepath.Join(corpusDir, "index.jsonl")) {
		source := readFile(t, filepath.Join(corpusDir, l.ID+".html"))
		ownOutput.writeMarkdown(t, l.ID, extractWithWebagentd(source, l.parseURL()).Content)
		peerOutput.writeMarkdown(t, l.ID, extractWithPeer(source, l.parseURL()))
	}
	measure.PrintTableHeader("Structure kept (targets: code 0.96, tables 0.97, overall 0.95)", "Structure", "webagentd", peerName)
	peerLines := strings.Split(peerOutput.runScorer(t, "score-markup", corpusDir), "\n")
	for i, line := range strings.Split(strings.TrimSpace(ownOutput.runScorer(t, "score-markup", corpusDir)), "\n") {
		a := strings.Fields(line)
		b := strings.Fields(peerLines[i])
		if len(a) == 1 {
			measure.PrintRow("overall", a[0], b[0])
		} else {
			measure.PrintRow(a[0], a[2]+" ("+a[1]+")", b[2]+" ("+b[1]+")")
		}
	}
}
