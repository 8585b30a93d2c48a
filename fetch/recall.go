package fetch

import (
	"context"
	"fmt"

	"webagentd/fetch/cache"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
)

// RecallRequest is a full-text search of the cached pages.
type RecallRequest struct {
	Query      string
	MaxResults int
	// FilterURL, if set, reports whether the page at url may be a result.
	FilterURL func(url string) bool
}

// RecallResult is the pages that match a RecallRequest, best first.
type RecallResult struct {
	Results []Result
	Caveats []string
}

// Recall searches the cached pages that options' policy and credentials could have read. It uses no network.
func (s *Service) Recall(ctx context.Context, options Options, request RecallRequest) (RecallResult, error) {
	matches, err := s.store.cache.Search(ctx, cache.Query{
		Text: request.Query, MaxResults: request.MaxResults, Namespaces: options.listNamespaces(s.store.cache),
		Filter: func(url string, connections *guard.ConnectionLog) bool {
			return (request.FilterURL == nil || request.FilterURL(url)) && cache.IsVisible(options.Guard, url, connections)
		},
	})
	if err != nil && ctx.Err() == nil {
		err = errcode.Errorf(errcode.BackendFailed, "cannot search the page cache: %w", err).
			WithHint("`webagentd cache` shows its path; check that its disk has free space")
	}
	var result RecallResult
	for _, entry := range matches.Entries {
		result.Results = append(result.Results, Result{Page: entry.Page, Cached: true, Caveats: getAgeCaveats(entry)})
	}
	if matches.UnindexedCount > 0 {
		caveat := fmt.Sprintf("%d stored pages are still being indexed and were not searched; repeat the request shortly",
			matches.UnindexedCount)
		result.Caveats = []string{caveat}
	}
	return result, err
}
