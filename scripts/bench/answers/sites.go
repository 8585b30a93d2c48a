package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
	"webagentd/internal/present"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// mergedSite is the name of the site that has the pages of all the others.
const mergedSite = "merged"

func openSites(t testkit.T, root, workDir string) map[string]*docsites.Site {
	sites := map[string]*docsites.Site{}
	var siteList []*docsites.Site
	for _, p := range docsites.Packages {
		sites[p.Site] = p.Open(t, root, workDir)
		siteList = append(siteList, sites[p.Site])
	}
	sites[mergedSite] = docsites.MergeSites(t, siteList, workDir)
	return sites
}

// serveSites serves the files of each of sites under its name, and a list of their entry pages at the root.
func serveSites(t testkit.T, sites map[string]*docsites.Site) (origin string) {
	mux := http.NewServeMux()
	list := "<title>Documentation</title>"
	for _, p := range docsites.Packages {
		mux.Handle("/"+p.Site+"/", http.StripPrefix("/"+p.Site, http.FileServer(http.Dir(sites[p.Site].Dir))))
		list += fmt.Sprintf(`<p><a href="/%s/">%[1]s</a></p>`, p.Site)
	}
	mux.Handle("/{$}", testkit.NewStaticHandler("text/html", list))
	return testkit.ServeSite(t, mux.ServeHTTP)
}

// exploreThroughDaemon measures one daemon for each of sites, with rankingConfig and a mock SearXNG.
func exploreThroughDaemon(t testkit.T, c *corpus, sites map[string]*docsites.Site, label, rankingConfig string) {
	origin := serveSites(t, sites)
	homes := map[string]*testkit.Home{}
	for name, site := range sites {
		searchEndpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
			reply, err := site.Search(r.Context(), api.SearchRequest{Query: r.FormValue("q"), Count: api.MaxCount})
			testkit.RequireNoError(t, err)
			var results []map[string]string
			for _, result := range reply.Results {
				url := strings.Replace(result.URL, docsites.Origin, origin, 1)
				results = append(results, map[string]string{"url": url, "title": result.Title})
			}
			sendResults(w, results)
		})
		homes[name] = testkit.Start(t, formatSearxConfig(searchEndpoint), rankingConfig)
	}
	reportSites(t, c, label, func(siteName, _ string, request api.ExploreRequest) *api.ExploreReply {
		return testkit.MustCall(homes[siteName], api.Explore, request)
	})
}

// exploreMergedIndex indexes all sites under one root, and measures the merged variants from that index.
func exploreMergedIndex(t testkit.T, c *corpus, sites map[string]*docsites.Site, label, rankingConfig string) {
	root := serveSites(t, sites) + "/"
	home := testkit.Start(t, rankingConfig)
	request := api.IndexRequest{URL: root, MaxPages: api.MaxIndexPages, Wait: true, Common: api.Common{Timeout: 30}}
	status := testkit.MustCall(home, api.Index, request)
	for status.State == api.IndexRunning {
		status = testkit.MustCall(home, api.Index, request)
	}
	c.selectedRows = []string{"merged", "merged-terms"}
	reportSites(t, c, fmt.Sprintf("from an index of %d pages, %s", status.Pages, label),
		func(_, _ string, request api.ExploreRequest) *api.ExploreReply {
			request.Sites = []string{root}
			return testkit.MustCall(home, api.Explore, request)
		})
}

// An exploreFunc sends request to the site siteName. product is the site that the question is about.
type exploreFunc func(siteName, product string, request api.ExploreRequest) *api.ExploreReply

// reportSites sends the site questions with explore, and prints one row per request variant under label.
func reportSites(t testkit.T, c *corpus, label string, explore exploreFunc) {
	questions := loadSiteQuestions(t)
	noTerms := func(docsites.Question) []string { return nil }
	ownTerms := func(q docsites.Question) []string { return q.Terms }
	measure.PrintTableHeader("Explore on whole sites, "+label+" (model-labelled)", "request",
		"answer in 4,000 characters", "in 2,000", "median characters", "answerable, not `good`",
		"`good` without the answer", "absent, not `good`", "searches", "reads")
	for _, variant := range []struct {
		name     string
		getTerms func(docsites.Question) []string
	}{
		{"plain", noTerms},
		{"terms", ownTerms},
		{"rewording", func(q docsites.Question) []string { return []string{q.Rewording} }},
		{"wrong-terms", func(q docsites.Question) []string { return findWrongTerms(q, questions) }},
		{"merged", noTerms},
		{"merged-terms", ownTerms},
	} {
		if !c.isSelected(variant.name) {
			continue
		}
		var totals siteTotals
		for _, q := range questions {
			siteName := q.Set
			if strings.HasPrefix(variant.name, mergedSite) {
				siteName = mergedSite
				q = withProductName(q)
			}
			request := api.ExploreRequest{Query: q.Question, Terms: variant.getTerms(q)}
			reply := explore(siteName, q.Set, request)
			totals.add(q, reply)
			header := fmt.Sprintf("%s %q\n%s, answered: %t %q\n\n", q.Question, request.Terms, reply.Evidence,
				q.IsAnsweredBy(textutil.TakePrefix(docsites.JoinFindings(reply), 4000)), q.Gold)
			testkit.WriteFile(t, c.buildOutputPath(variant.name+" "+label, q.ID), header+present.FormatFindings(reply))
		}
		totals.printRow(variant.name)
	}
	if c.isSelected("batches") {
		reportBatches(label, questions, explore)
	}
}

// reportBatches sends the answerable questions of each site in batches of four.
func reportBatches(label string, questions []docsites.Question, explore exploreFunc) {
	const batchSize, maxChars = 4, 8000
	measure.PrintTableHeader("Four questions in 8,000 characters, "+label, "terms", "answered in its own findings")
	for _, termsMode := range []string{"none", "shared", "per question"} {
		var questionCount, answeredCount int
		for _, p := range docsites.Packages {
			ofSite := slices.DeleteFunc(
				slices.Clone(questions),
				func(q docsites.Question) bool { return q.Set != p.Site || q.IsUnanswerable() },
			)
			for batch := range slices.Chunk(ofSite, batchSize) {
				request := api.ExploreRequest{MaxChars: new(maxChars)}
				for i, q := range batch {
					request.Questions = append(request.Questions, api.Question{Query: q.Question})
					switch termsMode {
					case "shared":
						request.Terms = append(request.Terms, q.Terms...)
					case "per question":
						request.Questions[i].Terms = q.Terms
					}
				}
				reply := explore(p.Site, p.Site, request)
				for i, q := range batch {
					ownFindings := slices.DeleteFunc(
						slices.Clone(reply.Findings),
						func(f api.Finding) bool { return *f.Question != i },
					)
					questionCount++
					testkit.CountIf(
						&answeredCount,
						q.IsAnsweredBy(docsites.JoinFindings(&api.ExploreReply{Findings: ownFindings})),
					)
				}
			}
		}
		measure.PrintRow(termsMode, formatFraction(answeredCount, questionCount))
	}
}

// siteTotals counts the outcomes of one row. Except for the unanswerable counts, they are of answerable questions.
type siteTotals struct {
	hitCountAt4000Chars, hitCountAt2000Chars, weakEvidenceCount, goodMissCount, unanswerableCount, unanswerableWeakCount, searchCount, readCount int
	replySizes                                                                                                                                   []int64
}

func (s *siteTotals) add(q docsites.Question, reply *api.ExploreReply) {
	if q.IsUnanswerable() {
		s.unanswerableCount++
		testkit.CountIf(&s.unanswerableWeakCount, reply.Evidence != api.EvidenceGood)
		return
	}
	text := docsites.JoinFindings(reply)
	testkit.CountIf(&s.hitCountAt4000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 4000)))
	testkit.CountIf(&s.hitCountAt2000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 2000)))
	testkit.CountIf(&s.weakEvidenceCount, reply.Evidence != api.EvidenceGood)
	testkit.CountIf(&s.goodMissCount, reply.Evidence == api.EvidenceGood && !q.IsAnsweredBy(text))
	s.searchCount += len(reply.Trace.Queries)
	s.readCount += len(reply.Trace.Reads)
	s.replySizes = append(s.replySizes, int64(utf8.RuneCountInString(text)))
}

func (s *siteTotals) printRow(name string) {
	count := len(s.replySizes)
	measure.PrintRow(name, formatFraction(s.hitCountAt4000Chars, count), formatFraction(s.hitCountAt2000Chars, count),
		measure.Median(s.replySizes), formatFraction(s.weakEvidenceCount, count), formatFraction(s.goodMissCount, count),
		formatFraction(s.unanswerableWeakCount, s.unanswerableCount), float64(s.searchCount)/float64(count),
		float64(s.readCount)/float64(count))
}

func formatFraction(count, total int) string {
	return fmt.Sprintf("%.3f (%d/%d)", float64(count)/float64(total), count, total)
}
