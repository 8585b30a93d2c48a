// Command documents compares the CPU time and the extracted words for Word, Excel, PowerPoint and EPUB files with those
// of MarkItDown. It requires a python3 with markitdown[docx,xlsx,pptx], and LibreOffice to write the large files. Its
// arguments are additional input files.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"webagentd/fetch/convert"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

// peerScript prints each file's Markdown and CPU time, without that of starting Python and loading the libraries.
const peerScript = `
import json, sys, time
from markitdown import MarkItDown
converter = MarkItDown()
for name in sys.argv[2:]:
    times = []
    for _ in range(int(sys.argv[1])):
        start = time.process_time()
        try:
            text = converter.convert(name).text_content
        except Exception:
            text = ""
        times.append(time.process_time() - start)
    print(json.dumps({"text": text, "seconds": min(times)}))
`

const repeatCount = 2

type formatTotals struct {
	fileCount, errorCount, peerWordCount, sharedWordCount int
	ownCPU, peerCPU                                       time.Duration
}

func main() {
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		sampleFiles, _ := filepath.Glob(filepath.Join(testkit.FindRepositoryRoot(), "fetch/convert/testdata/golden/[lp][iy]*.*x"))
		measure.PrintTableHeader("Documents", "Files", "Count", "CPU", "MarkItDown's", "Ratio",
			"Share of its distinct words", "Read only by it")
		compareWithMarkItDown(t, "large", writeLargeFiles(t))
		compareWithMarkItDown(t, "small", sampleFiles)
		compareWithMarkItDown(t, "given", flag.Args())
	})
}

func compareWithMarkItDown(t testkit.T, group string, files []string) {
	arguments := append([]string{"-W", "ignore", "-c", peerScript, strconv.Itoa(repeatCount)}, files...)
	peer := testkit.Run(t, exec.Command(testkit.RequireProgram(t, "python3"), arguments...))
	decoder := json.NewDecoder(strings.NewReader(peer.Stdout))
	byFormat := map[string]*formatTotals{}
	for _, file := range files {
		var peerResult struct {
			Text    string
			Seconds float64
		}
		if decoder.Decode(&peerResult) != nil {
			t.Fatalf("MarkItDown did not run: %s", peer.Stderr)
		}
		if peerResult.Text == "" {
			continue
		}
		if byFormat[filepath.Ext(file)] == nil {
			byFormat[filepath.Ext(file)] = &formatTotals{}
		}
		totals := byFormat[filepath.Ext(file)]
		text, cpu, err := convertFile(t, file)
		if err != nil {
			totals.errorCount++
		}
		totals.fileCount = totals.fileCount + 1
		totals.ownCPU = totals.ownCPU + cpu
		totals.peerCPU = totals.peerCPU + time.Duration(peerResult.Seconds*float64(time.Second))
		wordSet := collectWords(text)
		for word := range collectWords(peerResult.Text) {
			totals.peerWordCount++
			if wordSet[word] {
				totals.sharedWordCount++
			}
		}
	}
	for _, format := range slices.Sorted(maps.Keys(byFormat)) {
		totals := byFormat[format]
		measure.PrintRow(group+" "+format, totals.fileCount, totals.ownCPU, totals.peerCPU,
			measure.FormatRatio(totals.ownCPU, totals.peerCPU), float64(totals.sharedWordCount)/float64(totals.peerWordCount),
			totals.errorCount)
	}
}

func convertFile(t testkit.T, file string) (text string, cpu time.Duration, err error) {
	body, err := os.ReadFile(file)
	testkit.RequireNoError(t, err)
	converter := convert.New("")
	defer converter.Close()
	var doc convert.Document
	var times []time.Duration
	for range repeatCount {
		times = append(
			times,
			measure.MeasureProcessCPU(
				func() { doc, err = converter.Convert(context.Background(), convert.Source{Body: body, Name: file}) },
			),
		)
	}
	return strings.Join([]string{doc.Title, doc.Author, doc.Content}, "\n"), slices.Min(times), err
}

// markupPattern matches what either program writes besides a document's words: link targets, tags, and pandas's empty
// cells.
var markupPattern = regexp.MustCompile(`\]\([^)]*\)|<!--.*?-->|</?(?:u|sup|sub|br)>|\bNaN\b|\bUnnamed: \d+`)

func collectWords(text string) map[string]bool {
	wordSet := map[string]bool{}
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(markupPattern.ReplaceAllString(text, " ")), isSeparator) {
		wordSet[word] = true
	}
	return wordSet
}
