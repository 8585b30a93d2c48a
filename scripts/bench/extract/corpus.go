package main

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"webagentd/internal/test/testkit"
)

// corpusEntry is one entry of a corpus index file.
type corpusEntry struct{ ID, URL, Type string }

// isHeldOut reports whether the page id is in the third of the corpus that the extraction rules were not tuned on.
func isHeldOut(id string) bool { return crc32.ChecksumIEEE([]byte(id))%3 == 0 }

func (l corpusEntry) parseURL() *url.URL {
	parsed, err := url.Parse(l.URL)
	if err != nil {
		return &url.URL{}
	}
	return parsed
}

func readLabels(t testkit.T, path string) (labels []corpusEntry) {
	for line := range bytes.Lines(readFile(t, path)) {
		var l corpusEntry
		testkit.RequireNoError(t, json.Unmarshal(line, &l))
		labels = append(labels, l)
	}
	return labels
}

func readFile(t testkit.T, path string) []byte {
	data, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	return data
}

// outputDir is a directory of Markdown files for a scorer to read.
type outputDir string

func (o outputDir) writeMarkdown(t testkit.T, id, markdown string) {
	testkit.WriteFile(t, filepath.Join(string(o), id+".md"), markdown)
}

// runScorer runs the program scorer with flags on the Markdown files in o and on corpusDir, and returns its standard
// output.
func (o outputDir) runScorer(t testkit.T, scorer, corpusDir string, flags ...string) string {
	arguments := append([]string{testkit.RequireSharedPath(t, "tools/"+scorer), corpusDir, string(o)}, flags...)
	result := testkit.Run(t, exec.Command(testkit.RequireProgram(t, "python3"), arguments...))
	if result.Status != 0 {
		t.Fatalf("%s: %s", scorer, result.Stderr)
	}
	return result.Stdout
}
