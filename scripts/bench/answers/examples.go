package main

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"webagentd/fetch/convert"
	"webagentd/fetch/page"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/explore"
	"webagentd/internal/research/rank"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/internal/text/document"
	"webagentd/ipc/api"
)

// An example is a query with the pages that are ranked for it.
type example struct {
	docsites.Question
	fold      int
	documents []*rank.MatchedDocument
	// subsets are the prefixes of documents on which the confidence is fitted. They correspond to explore's rounds.
	subsets       [][]*rank.MatchedDocument
	hasHints      bool
	hasWrongHints bool // the hints are those of another question

	containsGold func(normalized string) bool
}

type passageKey struct {
	document *document.Document
	passage  int
}

// normalizedPassages caches docsites.NormalizeMarkdown of each candidate's text, since many examples share a page.
var normalizedPassages = map[passageKey]string{}

func (e *example) isGold(c *rank.Candidate) bool {
	if e.IsUnanswerable() {
		return false
	}
	key := passageKey{c.Source.Document, c.PassageIndex()}
	normalized, isCached := normalizedPassages[key]
	if !isCached {
		normalized = docsites.NormalizeMarkdown(c.Text())
		normalizedPassages[key] = normalized
	}
	return e.containsGold(normalized)
}

// foldCount is the number of groups of sites. Each is measured with weights that were fitted on the others.
const foldCount = 4

// assignFold returns the same fold for a site's name and for the names of its pages.
func assignFold(name string) int {
	i := slices.IndexFunc(docsites.Packages, func(p docsites.Package) bool { return strings.HasPrefix(name, p.Site) })
	if i >= 0 {
		return i % foldCount
	}
	return int(crc32.ChecksumIEEE([]byte(name)) % foldCount)
}

func newExample(q docsites.Question, foldName string) *example {
	return &example{Question: q, fold: assignFold(foldName), containsGold: q.NewGoldMatcher()}
}

func loadSiteQuestions(t testkit.T) []docsites.Question {
	return slices.Concat(docsites.LoadQuestions(t, "first"), docsites.LoadQuestions(t, "second"))
}

// findWrongTerms returns the terms of another answerable question on the site of q.
func findWrongTerms(q docsites.Question, questions []docsites.Question) []string {
	const offset = 7 // adjacent questions can have related subjects
	sameSite := slices.DeleteFunc(slices.Clone(questions),
		func(other docsites.Question) bool { return other.Set != q.Set || other.IsUnanswerable() })
	index := slices.IndexFunc(sameSite, func(other docsites.Question) bool { return other.ID == q.ID })
	if index < 0 {
		index = int(crc32.ChecksumIEEE([]byte(q.ID)) % uint32(len(sameSite)))
	}
	return sameSite[(index+offset)%len(sameSite)].Terms
}

// withProductName returns q with its site's name appended to the question, unless the question contains it.
func withProductName(q docsites.Question) docsites.Question {
	if !strings.Contains(strings.ToLower(q.Question), q.Set) {
		q.Question += " in " + q.Set
	}
	return q
}

// forEachExample builds every example from c and sites, and passes it to visit. Only one is in memory at a time.
func forEachExample(t testkit.T, c *corpus, sites map[string]*docsites.Site, visit func(*example)) {
	questions := loadSiteQuestions(t)
	for _, q := range docsites.LoadQuestions(t, "pages") {
		visit(buildSiteExample(t, sites[q.Set], q, nil))
	}
	for i, q := range questions {
		visit(buildSiteExample(t, sites[q.Set], q, nil))
		visit(buildSiteExample(t, sites[q.Set], q, q.Terms))
		visit(buildSiteExample(t, sites[q.Set], q, findWrongTerms(q, questions)))
		// Each of the less common cases gets half of the questions.
		if i%2 == 0 {
			visit(buildSiteExample(t, sites[q.Set], q, []string{q.Rewording}))
		} else {
			visit(buildSiteExample(t, sites[mergedSite], withProductName(q), nil))
		}
	}
	pages := convertCorpus(t, c)
	for i, q := range c.questions {
		visit(buildPageExample(q, pages, slices.Concat(c.questions[i:], c.questions[:i])))
	}
}

// buildSiteExample matches q and hints with the search results from site, and with the pages that those link to.
func buildSiteExample(t testkit.T, site *docsites.Site, q docsites.Question, hints []string) *example {
	const firstResultCount = 6 // explore reads this many pages of one host at once
	e := newExample(q, q.Set)
	e.hasHints = len(hints) > 0
	e.hasWrongHints = e.hasHints && !slices.Equal(hints, q.Terms) && hints[0] != q.Rewording
	query := rank.Query{Text: q.Question, Hints: hints}
	explorer := site.NewExplorer()
	isRead := map[string]bool{}
	addPage := func(url string, searchRank int) {
		readResult, err := explorer.Read(context.Background(), explore.ReadRequest{URL: url})
		if err == nil && !isRead[url] { // manuals have broken links
			match := excerpt.Match(readResult.Page, query, api.DefaultMaxChars)
			match.SearchRank = searchRank
			e.documents = append(e.documents, match)
			isRead[url] = true
		}
	}
	addResults := func(text string, count int) {
		reply, err := explorer.Search(context.Background(), api.SearchRequest{Query: text, Count: count})
		testkit.RequireNoError(t, err)
		for searchRank, result := range reply.Results {
			addPage(result.URL, searchRank)
		}
	}
	if e.hasHints {
		addResults(query.CombinedText(), api.MaxCount/2)
		addResults(query.Text, api.MaxCount/2)
	} else {
		addResults(query.Text, api.MaxCount)
		maxCount := len(e.documents) + explore.MaxFollowedLinks
		for _, link := range (rank.Ranker{}).RankLexical(e.documents...).ListLinks() {
			if len(e.documents) < maxCount {
				addPage(link.URL, explore.FollowedLinkRank)
			}
		}
	}
	for _, count := range []int{1, firstResultCount, len(e.documents)} {
		e.subsets = append(e.subsets, e.documents[:min(count, len(e.documents))])
	}
	return e
}

// convertCorpus converts the documents of c, and returns them keyed by question.Doc.
func convertCorpus(t testkit.T, c *corpus) map[string]*page.Page {
	pages := map[string]*page.Page{}
	for _, q := range c.questions {
		if pages[q.Doc] == nil {
			source := convert.Source{Body: c.documents[q.fileName()], Name: q.fileName()}
			p, err := convert.File(context.Background(), source, testkit.TempDir(t))
			testkit.RequireNoError(t, err)
			pages[q.Doc] = p.Freeze()
		}
	}
	return pages
}

// buildPageExample ranks the document of q in pages alone. For a long reference page, it also fits the confidence on
// that page among the next three documents of otherQuestions, and on those three without it.
func buildPageExample(q question, pages map[string]*page.Page, otherQuestions []question) *example {
	const resultCount = 4
	e := newExample(q.Question, q.fileName())
	var results []*rank.MatchedDocument
	isRead := map[string]bool{}
	for _, other := range otherQuestions {
		if len(results) == 0 || q.isDevdocs() && other.Set == q.Set && !isRead[other.Doc] && len(results) < resultCount {
			match := excerpt.Match(pages[other.Doc], rank.Query{Text: q.Question.Question}, api.DefaultMaxChars)
			match.SearchRank = len(results)
			results = append(results, match)
			isRead[other.Doc] = true
		}
	}
	e.documents = results[:1]
	if q.isDevdocs() {
		e.subsets = [][]*rank.MatchedDocument{results, results[1:]}
	}
	return e
}
