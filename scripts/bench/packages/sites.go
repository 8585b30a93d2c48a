package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"webagentd/internal/base/textutil"
	"webagentd/internal/present"
	"webagentd/internal/research/explore"
	"webagentd/internal/research/packages"
	"webagentd/internal/research/rank"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// siteLibraries are the documentation sites whose library is installed in the project "libraries".
var siteLibraries = []string{"flask", "django", "pytest", "celery"}

// measureSiteQuestions measures explore in this process, without the model, on the questions about siteLibraries. Each
// question is prefixed with the library's name, and is sent with and without the installed library.
func measureSiteQuestions(t testkit.T) {
	store := packages.NewStore(testkit.TempDir(t), func() int64 { return math.MaxInt64 })
	defer store.Close()
	view := store.NewView(filepath.Join(*projectsDir, "libraries"), os.Getenv, nil)
	questions := append(docsites.LoadQuestions(t, "first"), docsites.LoadQuestions(t, "second")...)
	workDir := cmp.Or(*outputDir, testkit.TempDir(t))
	measure.PrintTableHeader(fmt.Sprintf("Site questions answered within %d characters", budgetChars),
		"Site", "Questions", "Not installed", "Installed", "With terms, not installed", "With terms, installed")
	for _, p := range docsites.Packages {
		if !slices.Contains(siteLibraries, p.Site) {
			continue
		}
		explorer := p.Open(t, *docsRoot, workDir).NewExplorer()
		answerable := slices.DeleteFunc(slices.Clone(questions), func(q docsites.Question) bool {
			return q.Set != p.Site || q.IsUnanswerable()
		})
		testkit.RequireNoError(t, buildIndex(view, p.Site))
		row := []any{p.Site, len(answerable)}
		for _, usesTerms := range []bool{false, true} {
			for _, explorer.Packages = range []*packages.View{nil, view} {
				row = append(row, countAnswered(t, explorer, answerable, usesTerms))
			}
		}
		measure.PrintRow(row...)
	}
}

// buildIndex indexes the dependency name of view, so that no question reaches the timeout for a mentioned package.
func buildIndex(view *packages.View, name string) error {
	request := &api.FetchRequest{URL: "pypi:" + name, View: api.View{Query: "install"}}
	_, err := view.Fetch(context.Background(), rank.Ranker{}, request)
	return err
}

// countAnswered returns the number of questions that explorer answers. usesTerms adds each question's terms.
func countAnswered(t testkit.T, explorer explore.Explorer, questions []docsites.Question, usesTerms bool) (count int) {
	for _, q := range questions {
		request := api.ExploreRequest{Query: q.Set + ": " + q.Question}
		if usesTerms {
			request.Terms = q.Terms
		}
		reply, err := explorer.Explore(context.Background(), request)
		testkit.RequireNoError(t, err)
		isAnswered := q.IsAnsweredBy(textutil.TakePrefix(docsites.JoinFindings(reply), budgetChars))
		testkit.CountIf(&count, isAnswered)
		if *outputDir != "" {
			name := fmt.Sprintf("%s-terms=%t-installed=%t.md", q.ID, usesTerms, explorer.Packages != nil)
			header := fmt.Sprintln(isAnswered, len(reply.Trace.Queries), q.Question, q.Gold)
			testkit.WriteFile(t, filepath.Join(*outputDir, "sites", name), header+present.FormatFindings(reply))
		}
	}
	return count
}
