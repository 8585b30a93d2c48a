package main

import (
	"cmp"
	"context"
	_ "embed" // for terms.tsv
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"webagentd/internal/present"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

const budgetChars = 4000

//go:embed terms.tsv
var termsFile string

type question struct{ ID, Set, Question string }

func readQuestions(t testkit.T, fileName string, set questionSet) (questions []question) {
	content, err := os.ReadFile(testkit.RequireSharedPath(t, "corpus/packages/"+fileName))
	testkit.RequireNoError(t, err)
	for line := range strings.Lines(string(content)) {
		var q question
		testkit.RequireNoError(t, json.Unmarshal([]byte(line), &q))
		if q.Set == set.name {
			questions = append(questions, q)
		}
	}
	return questions
}

func (q question) listTerms() []string {
	_, rest, _ := strings.Cut("\n"+termsFile, "\n"+q.ID+"\t")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Split(line, "; ")
}

// A retrievalMethod is one system under test. answer returns its reply to q, and whether it made no web search.
type retrievalMethod struct {
	name   string
	answer func(set questionSet, q question) (text string, isLocal bool)
}

func newExploreMethod(name string, home *testkit.Home, usesTerms bool) retrievalMethod {
	return retrievalMethod{name, func(set questionSet, q question) (string, bool) {
		request := newRequest(set.project, q.Question)
		if usesTerms {
			request.Terms = q.listTerms()
		}
		reply, err := home.Client.Explore(context.Background(), request)
		if err != nil {
			return err.Error(), false
		}
		return present.FormatFindings(reply), len(reply.Trace.Queries) == 0
	}}
}

// newRipgrepMethod returns a retrievalMethod that runs ripgrep on the package's directory with the question's terms and
// two lines of context. home locates the package.
func newRipgrepMethod(t testkit.T, home *testkit.Home) retrievalMethod {
	return retrievalMethod{"ripgrep, with terms", func(set questionSet, q question) (string, bool) {
		request := newRequest(set.project, q.Question)
		request.Packages = []string{set.url}
		f := testkit.MustCall(home, api.Explore, request).Findings[0]
		_, pathInPackage, _ := strings.Cut(f.Title, " ")
		command := exec.Command(testkit.RequireProgram(t, "rg"), "--fixed-strings", "--context=2", "--heading", "--sort=path",
			"--no-ignore")
		command.Dir = strings.TrimSuffix(f.Path, pathInPackage)
		for _, term := range q.listTerms() {
			command.Args = append(command.Args, "--regexp", term)
		}
		target := "."
		if strings.HasPrefix(set.url, "pypi:") && pathInPackage != "" { // site-packages also has other packages
			target, _, _ = strings.Cut(pathInPackage, "/")
		} else if pathInPackage == "" {
			command.Dir = filepath.Dir(filepath.Dir(f.Path))
			target = set.name
		}
		command.Args = append(command.Args, target)
		output, _ := command.Output() // ripgrep exits with status 1 if nothing matches
		return string(output), false
	}}
}

func measureAnswers(t testkit.T) {
	home := startDaemon(t, *modelDir)
	dir := cmp.Or(*outputDir, testkit.TempDir(t))
	methods := []retrievalMethod{newExploreMethod("explore", home, false), newExploreMethod("explore, with terms", home, true)}
	if *modelDir == "off" { // the ripgrep method calls explore to locate each package, which is slow with the model
		methods = append(methods, newRipgrepMethod(t, home))
	}
	for _, split := range []string{"tuned", "heldout"} {
		if !strings.Contains(*selectedTables, split) {
			continue
		}
		measure.PrintTableHeader(fmt.Sprintf("The answer within %d characters: %s", budgetChars, split),
			"Method", "Answered", "No search", "No search, and not answered", "Unanswerable, with no search")
		for i, c := range methods {
			measureMethod(t, c, split == "heldout", filepath.Join(dir, fmt.Sprint(i)))
		}
	}
}

func measureMethod(t testkit.T, c retrievalMethod, isHeldOut bool, dir string) {
	isLocalByID := map[string]bool{}
	unanswerableCount, unanswerableLocalCount := 0, 0
	for _, set := range questionSets {
		if set.isHeldOut != isHeldOut {
			continue
		}
		for _, q := range readQuestions(t, "questions.jsonl", set) {
			var text string
			text, isLocalByID[q.ID] = c.answer(set, q)
			testkit.WriteFile(t, filepath.Join(dir, q.ID+".md"), text)
		}
		for _, q := range readQuestions(t, "absent.jsonl", set) {
			_, isLocal := c.answer(set, q)
			unanswerableCount++
			testkit.CountIf(&unanswerableLocalCount, isLocal)
		}
	}
	scores, err := exec.Command(testkit.RequireSharedPath(t, "tools/score-answers"), testkit.RequireSharedPath(t, "corpus/packages"), dir,
		"--misses").
		Output()
	testkit.RequireNoError(t, err)
	answeredCount, localCount, localMissCount := 0, 0, 0
	for id, isLocal := range isLocalByID {
		isMiss := strings.Contains(string(scores), "miss "+id+":")
		testkit.CountIf(&answeredCount, !isMiss)
		testkit.CountIf(&localCount, isLocal)
		testkit.CountIf(&localMissCount, isLocal && isMiss)
	}
	measure.PrintRow(c.name, fmt.Sprintf("%d of %d", answeredCount, len(isLocalByID)),
		localCount, localMissCount, fmt.Sprintf("%d of %d", unanswerableLocalCount, unanswerableCount))
}
