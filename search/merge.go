package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/weburl"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// A provider adds 1 to the score of its first result and about 0.7 to that of its tenth. With textWeight, a result that
// two providers rank tenth outranks one that a single provider ranks first, and BM25 can move a result a few ranks.
const (
	rankDamping = 20.0
	textWeight  = 0.3
)

// mergeResults combines the hits of outcomes into at most q.Count results, best first, with scores in (0, 1]. The order
// of a single outcome's hits is preserved.
func mergeResults(q provider.Query, outcomes []providerOutcome) []api.Result {
	var results []api.Result
	indexByURL := map[string]int{}
	for _, o := range outcomes {
		position := 0.0
		for _, hit := range o.resultSet.Hits {
			identityKey := weburl.GetIdentityKey(hit.URL)
			i, isDuplicate := indexByURL[identityKey]
			if !isDuplicate {
				i, indexByURL[identityKey] = len(results), len(results)
				results = append(results, api.Result{Title: hit.Title, URL: hit.URL})
			}
			result := &results[i]
			mergeHit(result, hit)
			if !slices.Contains(result.Providers, o.provider.Name) {
				result.Providers = append(result.Providers, o.provider.Name)
				result.Score += rankDamping / (rankDamping + position)
				position++
			}
		}
	}
	maxScore := float64(len(outcomes))
	if len(outcomes) > 1 {
		addTextScores(q.Text, results)
		maxScore += textWeight
		slices.SortStableFunc(results, func(a, b api.Result) int { return cmp.Compare(b.Score, a.Score) })
	}
	results = results[:min(len(results), q.Count)]
	for i := range results {
		results[i].Score = math.Round(results[i].Score/maxScore*1000) / 1000
	}
	return slices.Clone(results)
}

// mergeHit updates result with hit's snippet if it is longer, and with hit's URL if it is preferable: https first, then
// shorter.
func mergeHit(result *api.Result, hit provider.Hit) {
	if utf8.RuneCountInString(hit.Snippet) > utf8.RuneCountInString(result.Content) {
		result.Content = hit.Snippet
	}
	wasHTTPS := strings.HasPrefix(result.URL, "https:")
	isHTTPS := strings.HasPrefix(hit.URL, "https:")
	if isHTTPS && !wasHTTPS || isHTTPS == wasHTTPS && len(hit.URL) < len(result.URL) {
		result.URL = hit.URL
	}
}

func addTextScores(query string, results []api.Result) {
	texts := make([]string, len(results))
	for i, result := range results {
		texts[i] = result.Title + "\n" + result.Content
	}
	scores := rank.ScoreBM25(query, texts)
	if maxScore := slices.Max(scores); maxScore > 0 {
		for i := range results {
			results[i].Score += textWeight * scores[i] / maxScore
		}
	}
}
