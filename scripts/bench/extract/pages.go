package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tiktoken-go/tokenizer"
	"golang.org/x/net/html"

	extract "webagentd/fetch/convert/html"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/htmlpeers"
	"webagentd/scripts/bench/measure"
)

const (
	batchSize           = 20 // pages in memory at once; both extractors process each batch in turn
	tokenSampleInterval = 10 // the sampling interval for token counts, because tokenizing is slow
)

// benchmarkTotals are sums over both sets of pages.
type benchmarkTotals struct {
	pageCount                 int
	parseCPU, ownCPU, peerCPU time.Duration
	interstitialIDs           []string
	sampledPages              [][3]string // the path of a page, webagentd's Markdown and the peer's Markdown
}

func benchmarkPages(t testkit.T) {
	var totals benchmarkTotals
	measure.PrintTableHeader("F1 (targets: mixed 0.90 held out, documentation 0.945, forum 0.82, article 0.945, news 0.965)",
		"Pages", "Count", "webagentd", "Tuned on", "Held out", peerName, htmlpeers.Names[0], htmlpeers.Names[1])
	for _, name := range []string{"mixed", "news"} {
		corpusDir := testkit.RequireSharedPath(t, "corpus/pages/"+name)
		ownOutput, peerOutput := outputDir(testkit.TempDir(t)), outputDir(testkit.TempDir(t))
		for labels := range slices.Chunk(readLabels(t, filepath.Join(corpusDir, "truth.jsonl")), batchSize) {
			totals.convertBatch(t, corpusDir, labels, ownOutput, peerOutput)
		}
		peerScores := [][]pageScore{readScores(t, corpusDir, peerOutput)}
		for _, peerName := range htmlpeers.Names {
			peerScores = append(peerScores, scorePythonPeer(t, corpusDir, peerName))
		}
		printQuality(name, readScores(t, corpusDir, ownOutput), peerScores)
	}
	pageCount := time.Duration(totals.pageCount)
	measure.PrintTableHeader("CPU a page, HTML bytes to Markdown (target: 0.3x)", "html.Parse alone", "webagentd",
		peerName, "Ratio")
	measure.PrintRow(totals.parseCPU/pageCount, totals.ownCPU/pageCount, totals.peerCPU/pageCount,
		measure.FormatRatio(totals.ownCPU, totals.peerCPU))
	measure.PrintTableHeader("Pages classified as interstitials", "Pages", "Interstitials", "IDs")
	measure.PrintRow(totals.pageCount, len(totals.interstitialIDs), strings.Join(totals.interstitialIDs, ", "))
	totals.printTokenCounts(t)
}

func (totals *benchmarkTotals) convertBatch(
	t testkit.T,
	corpusDir string,
	labels []corpusEntry,
	ownOutput, peerOutput outputDir,
) {
	sources := make([][]byte, len(labels))
	for i, l := range labels {
		sources[i] = testkit.Gunzip(t, filepath.Join(corpusDir, l.ID+".html.gz"))
	}
	measureCPU := func(convert func(i int)) time.Duration {
		runtime.GC() // so that one extractor's garbage is not counted for the other
		return measure.MeasureProcessCPU(func() {
			for i := range sources {
				convert(i)
			}
		})
	}
	results := make([]extract.Result, len(labels))
	peerTexts := make([]string, len(labels))
	totals.parseCPU += measureCPU(func(i int) { _, _ = html.Parse(bytes.NewReader(sources[i])) })
	totals.ownCPU += measureCPU(func(i int) { results[i] = extractWithWebagentd(sources[i], labels[i].parseURL()) })
	totals.peerCPU += measureCPU(func(i int) { peerTexts[i] = extractWithPeer(sources[i], labels[i].parseURL()) })
	for i, l := range labels {
		ownOutput.writeMarkdown(t, l.ID, results[i].Content)
		peerOutput.writeMarkdown(t, l.ID, peerTexts[i])
		if results[i].Interstitial != extract.NoInterstitial {
			totals.interstitialIDs = append(totals.interstitialIDs, fmt.Sprintf("%s (%s)", l.ID, results[i].Interstitial))
		}
		totals.pageCount++
		if totals.pageCount%tokenSampleInterval == 0 {
			path := filepath.Join(corpusDir, l.ID+".html.gz")
			totals.sampledPages = append(totals.sampledPages, [3]string{path, results[i].Content, peerTexts[i]})
		}
	}
}

func (totals *benchmarkTotals) printTokenCounts(t testkit.T) {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	testkit.RequireNoError(t, err)
	var tokenCounts [3]int
	for _, texts := range totals.sampledPages {
		texts[0] = string(testkit.Gunzip(t, texts[0]))
		for i, text := range texts {
			// Encoding takes quadratic time in a run without spaces, such as a data URI.
			for piece := range slices.Chunk([]rune(text), 2000) {
				count, err := codec.Count(string(piece))
				testkit.RequireNoError(t, err)
				tokenCounts[i] += count
			}
		}
	}
	n := len(totals.sampledPages)
	measure.PrintTableHeader(fmt.Sprintf("Tokens a page (o200k_base, %d pages)", n), "HTML", "webagentd", "Saved", peerName)
	savedShare := fmt.Sprintf("%.1f%%", 100-100*float64(tokenCounts[1])/float64(tokenCounts[0]))
	measure.PrintRow(tokenCounts[0]/n, tokenCounts[1]/n, savedShare, tokenCounts[2]/n)
}

// pageScore is the scorer's result for one page.
type pageScore struct {
	ID, Type              string
	Empty                 bool
	Precision, Recall, F1 float64
}

// scorePythonPeer converts each page in corpusDir with the peer name, and returns the scores.
func scorePythonPeer(t testkit.T, corpusDir, name string) []pageScore {
	const pagesPerProcess = 100
	output := outputDir(testkit.TempDir(t))
	for entries := range slices.Chunk(readLabels(t, filepath.Join(corpusDir, "truth.jsonl")), pagesPerProcess) {
		var pages []htmlpeers.Page
		for _, entry := range entries {
			source := testkit.Gunzip(t, filepath.Join(corpusDir, entry.ID+".html.gz"))
			pages = append(pages, htmlpeers.Page{HTML: string(source), URL: entry.URL})
		}
		for i, text := range htmlpeers.Convert(t, name, pages).Texts {
			output.writeMarkdown(t, entries[i].ID, text)
		}
	}
	return readScores(t, corpusDir, output, "--plain")
}

func readScores(t testkit.T, corpusDir string, outputDir outputDir, flags ...string) []pageScore {
	path := filepath.Join(string(outputDir), "scores.json")
	outputDir.runScorer(t, "score-extraction", corpusDir, append(flags, "--json", path)...)
	var report struct{ Pages []pageScore }
	testkit.RequireNoError(t, json.Unmarshal(readFile(t, path), &report))
	return report.Pages
}

func printQuality(corpusName string, ownScores []pageScore, peers [][]pageScore) {
	kinds := []string{corpusName}
	if corpusName == "mixed" {
		kinds = append(kinds, "article", "documentation", "forum", "service", "listing", "product", "collection")
	}
	for _, kind := range kinds {
		isOtherType := func(s pageScore) bool { return kind != corpusName && s.Type != kind }
		allScores := slices.DeleteFunc(slices.Clone(ownScores), isOtherType)
		tuningScores := slices.DeleteFunc(slices.Clone(allScores), func(s pageScore) bool { return isHeldOut(s.ID) })
		heldOutScores := slices.DeleteFunc(slices.Clone(allScores), func(s pageScore) bool { return !isHeldOut(s.ID) })
		row := []any{kind, len(allScores), computeF1(allScores), computeF1(tuningScores), computeF1(heldOutScores)}
		for _, peer := range peers {
			row = append(row, computeF1(slices.DeleteFunc(slices.Clone(peer), isOtherType)))
		}
		measure.PrintRow(row...)
	}
}

// computeF1 aggregates pages as the scorer does: the mean F1, or for news the F1 of the mean precision and recall.
func computeF1(pages []pageScore) float64 {
	var f1Sum, precision, recall, nonEmptyCount float64
	for _, s := range pages {
		f1Sum += s.F1
		precision += s.Precision
		recall += s.Recall
		if !s.Empty {
			nonEmptyCount++
		}
	}
	if pages[0].Type != "news" {
		return f1Sum / float64(len(pages))
	}
	precision /= nonEmptyCount
	recall /= float64(len(pages))
	return 2 * precision * recall / (precision + recall)
}
