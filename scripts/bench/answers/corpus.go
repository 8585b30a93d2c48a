package main

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
)

type question struct {
	docsites.Question
	Doc string
}

func (q question) fileName() string { return strings.TrimSuffix(filepath.Base(q.Doc), ".gz") }
func (q question) isDevdocs() bool  { return q.Set == "devdocs" }

func (q question) isParaphrase() bool { return q.Kind == "paraphrase" }

func filterQuestions(questions []question, keep func(question) bool) []question {
	return slices.DeleteFunc(slices.Clone(questions), func(q question) bool { return !keep(q) })
}

// A corpus is the questions, with their documents served on loopback.
type corpus struct {
	dir          string
	questions    []question
	documents    map[string][]byte // keyed by file name
	site         string
	workDir      string
	selectedRows []string // the rows to measure; empty selects all rows
}

func loadCorpus(t testkit.T) *corpus {
	c := &corpus{dir: testkit.RequireSharedPath(t, "corpus/questions"), documents: map[string][]byte{}}
	lines, err := os.ReadFile(filepath.Join(c.dir, "questions.jsonl"))
	testkit.RequireNoError(t, err)
	c.questions = docsites.DecodeLines[question](t, lines)
	for _, q := range c.questions {
		if c.documents[q.fileName()] == nil {
			c.documents[q.fileName()] = testkit.Gunzip(t, filepath.Join(c.dir, q.Doc))
		}
	}
	c.site = testkit.ServeSite(t, c.serveDocument)
	return c
}

func (c *corpus) isSelected(row string) bool {
	return len(c.selectedRows) == 0 || slices.Contains(c.selectedRows, row)
}

func (c *corpus) serveDocument(w http.ResponseWriter, r *http.Request) {
	name := filepath.Base(r.URL.Path)
	types := map[string]string{".html": "text/html", ".md": "text/markdown", ".txt": "text/plain"}
	w.Header().Set("Content-Type", types[filepath.Ext(name)]+"; charset=utf-8")
	w.Header().Set("Cache-Control", "max-age=3600")
	_, _ = w.Write(c.documents[name])
}

// scoreReplies writes output's text for each question under name, runs the corpus's scorer with limit, and returns a predicate
// for the answered questions.
func (c *corpus) scoreReplies(t testkit.T, name string, limit int, output func(question) string) func(question) bool {
	for _, q := range c.questions {
		testkit.WriteFile(t, c.buildOutputPath(name, q.ID), output(q))
	}
	dir := filepath.Dir(c.buildOutputPath(name, ""))
	report, err := exec.Command(testkit.RequireSharedPath(t, "tools/score-answers"), c.dir, dir, strconv.Itoa(limit), "--misses").
		Output()
	testkit.RequireNoError(t, err)
	return func(q question) bool { return !bytes.Contains(report, []byte("miss "+q.ID+":")) }
}

// buildOutputPath returns the path of the reply file for the question id in the run name.
func (c *corpus) buildOutputPath(name, id string) string {
	return filepath.Join(c.workDir, "replies", strings.NewReplacer(" ", "-", ",", "").Replace(name), id+".md")
}
