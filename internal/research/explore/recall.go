package explore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// AnswerRecall answers request with the pages from w.Recall, sorted by the probability of their passages.
func (w Explorer) AnswerRecall(ctx context.Context, request api.RecallRequest) (*api.RecallReply, error) {
	if err := cmp.Or(validateQuery("the query", request.Query), excerpt.ValidateTerms(request.Terms)); err != nil {
		return nil, err
	}
	if request.Count < 0 || request.Count > api.MaxCount {
		return nil, errcode.Errorf(errcode.InvalidRequest, "count is %d; it must be from 1 to %d", request.Count, api.MaxCount).
			WithHint("leave it out for %d results", api.DefaultCount)
	}
	const extraPageCount = 5 // recalled beyond count, since the ranking reorders the index's results
	count := cmp.Or(request.Count, api.DefaultCount)
	query := excerpt.NewQuery(request.Query, request.Terms)
	pages, caveats, err := recallPages(ctx, w.Recall, query, count+extraPageCount)
	if err != nil {
		return nil, err
	}
	limit := computeResultChars(count)
	var results []sourceResult
	var documents []*rank.MatchedDocument
	for _, p := range pages {
		if checkContent(p.ReadResult) == nil {
			match := excerpt.Match(p.Page, query, limit, p.Within...)
			match.SearchRank = p.searchRank
			results = append(results, sourceResult{ReadResult: p.ReadResult, match: match})
			documents = append(documents, match)
		}
	}
	ranking := w.Rank(ctx, documents...)
	results = slices.DeleteFunc(results, func(result sourceResult) bool {
		return result.match.IsUnrelated() && !ranking.FilterDocument(result.match).HasSemanticMatch()
	})
	results = filterByPhrase(results, ranking, request.Query)
	slices.SortStableFunc(results, func(a, b sourceResult) int {
		return cmp.Compare(ranking.SumDocumentProbability(b.match), ranking.SumDocumentProbability(a.match))
	})

	if len(results) > 0 {
		caveats = append(caveats, excerpt.DescribeWeakMatch(results[0].match, ranking)...)
	}
	missingTerms := excerpt.DescribeMissingTerms(ranking, "No recalled page contains")
	reply := &api.RecallReply{Caveats: slices.Concat(caveats, ranking.Caveats(), missingTerms)}
	for i, result := range results[:min(count, len(results))] {
		reply.Results = append(reply.Results, api.Result{
			Title: result.Page.Title, URL: result.Page.URL, Method: result.Page.Method, Providers: []string{"recall"},
			Content: excerpt.FormatPassages(result.Page, ranking.FilterDocument(result.match), limit),
			Score:   math.Round(1000*ranking.SumDocumentProbability(result.match)) / 1000,
		})
		reply.Caveats = append(reply.Caveats, prefixResultNumber(i, result.Caveats)...)
	}
	return reply, nil
}

// filterByPhrase removes the results that lack query as a phrase, if query has at least minPhraseWords and another
// result contains it. It keeps those that have at least minProbability in ranking.
func filterByPhrase(results []sourceResult, ranking *rank.Ranking, query string) []sourceResult {
	const minPhraseWords, minProbability = 3, 0.5
	if len(strings.Fields(query)) < minPhraseWords {
		return results
	}
	hasPhrase := ranking.FindDocumentsWithPhrase(query)
	return slices.DeleteFunc(results, func(result sourceResult) bool {
		return len(hasPhrase) > 0 && !hasPhrase[result.match] && ranking.SumDocumentProbability(result.match) < minProbability
	})
}

// recallPages looks up query's text, and then its text with its hints, each for count pages.
func recallPages(ctx context.Context, recall RecallFunc, query rank.Query, count int) ([]rankedPage, []string, error) {
	pages, caveats, err := recall(ctx, query.Text, count)
	lists := [][]ReadResult{pages}
	if err == nil && len(query.Hints) > 0 {
		pages, _, err = recall(ctx, query.CombinedText(), count)
		lists = append(lists, pages)
	}
	return mergeRankedPages(lists), caveats, err
}

// addRecalledPages adds cached pages to c in place of a search that failed with searchErr, and returns the caveats of
// the lookup. It adds none if the request or a setting caused searchErr.
func addRecalledPages(ctx context.Context, recall RecallFunc, c *corpus, searchErr error) []string {
	switch errcode.CodeOf(searchErr) {
	case errcode.InvalidRequest, errcode.InvalidConfig, errcode.UntrustedProject, errcode.AddressRefused:
		return nil
	}
	progress.Report(ctx, "Looking through pages read earlier")
	pages, caveats, _ := recallPages(ctx, recall, c.question.Query, batchSize) // the reply reports searchErr instead
	for _, p := range pages {
		c.addPage(p.ReadResult, fromRecall, p.searchRank)
	}
	return caveats
}
