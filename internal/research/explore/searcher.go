package explore

import (
	"context"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
)

// searchResultCount is the default number of results that a search requests.
const searchResultCount = 10

// A searcher sends the searches for one question, and records them.
type searcher struct {
	search   SearchFunc
	question question
	scope    requestScope

	trace   api.Trace
	caveats []string
}

// runSearch searches for query, within sites if that is not empty, and returns up to count results in reading order.
func (s *searcher) runSearch(ctx context.Context, query string, count int, sites []string) ([]candidate, error) {
	progress.Report(ctx, "Searching for %s", query)
	s.trace.Queries = append(s.trace.Queries, query)
	reply, err := s.search(ctx, api.SearchRequest{
		Query: query, Count: count, Sites: sites, ExcludeSites: s.scope.excludedSites, Freshness: s.scope.freshness,
	})
	if err != nil {
		failure := errcode.AsError(err)
		attempt := api.Attempt{Provider: "search", Outcome: string(failure.Code), Detail: failure.Message}
		s.trace.Attempts = append(s.trace.Attempts, attempt)
		return nil, err
	}
	s.trace.Attempts = append(s.trace.Attempts, reply.Attempts...)
	s.caveats = append(s.caveats, reply.Caveats...)
	return s.question.orderCandidates(reply.Results), nil
}

func (s *searcher) addFailureCaveat(err error) {
	s.caveats = append(s.caveats, "A further search failed: "+errcode.AsError(err).Message)
}
