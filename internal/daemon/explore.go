package daemon

import (
	"context"
	"net/url"
	"time"

	"webagentd/fetch"
	"webagentd/internal/research/explore"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
	"webagentd/search"
)

const (
	exploreTimeout = 30 * time.Second
	recallTimeout  = 10 * time.Second
)

type exploreState struct {
	blockedHosts explore.BlockedHosts
}

func (d *Daemon) startExplore() {
	registerHandler(
		d,
		api.Explore,
		exploreTimeout,
		func(ctx context.Context, s *requestScope, request *api.ExploreRequest) (*api.ExploreReply, error) {
			return d.runExplore(ctx, s, *request)
		},
	)
	registerHandler(d, api.Recall, recallTimeout, d.serveRecall)
}

func (d *Daemon) runExplore(ctx context.Context, s *requestScope, request api.ExploreRequest) (*api.ExploreReply, error) {
	// A question that is only links sends no search, which would otherwise validate the filters.
	err := search.ValidateRequest(
		api.SearchRequest{Query: "any", Freshness: request.Freshness, ExcludeSites: request.ExcludeSites},
	)
	if err != nil {
		return nil, err
	}
	reply, err := d.newExplorer(s).Explore(ctx, request)
	if err != nil {
		return nil, err
	}
	reply.Mode = s.settings.Presentation.GetMode("web_explore")
	return reply, nil
}

// newExplorer returns an Explorer that searches, fetches and recalls under the settings of s.
func (d *Daemon) newExplorer(s *requestScope) explore.Explorer {
	return explore.Explorer{
		Ranker: rank.Ranker{Scorer: d.newScorer(s)}, BlockedHosts: &d.blockedHosts, RouteKey: s.route.Key(),
		Sites:     new(d.newSiteView(s)),
		Packages:  d.newPackageView(s),
		Project:   explore.Project{Dir: s.projectDir, ReadsThroughProvider: s.settings.Fetch.Provider == "firecrawl"},
		IsPrivate: func(ctx context.Context, u *url.URL) bool { return isPrivateURL(ctx, s, u) },
		Search: func(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error) {
			return d.runSearch(ctx, s, request)
		},
		Read: func(ctx context.Context, request explore.ReadRequest) (explore.ReadResult, error) {
			result, err := d.readPage(ctx, s,
				fetch.Request{URL: request.URL, Render: request.Render, Anonymous: !request.IsFromCaller})
			return convertFetchResult(result), err
		},
		Recall: func(ctx context.Context, query string, count int) ([]explore.ReadResult, []string, error) {
			return d.recallCached(ctx, s, fetch.RecallRequest{Query: query, MaxResults: count})
		},
	}
}

func (d *Daemon) recallCached(
	ctx context.Context, s *requestScope, request fetch.RecallRequest,
) (pages []explore.ReadResult, caveats []string, err error) {
	recalled, err := d.fetcher.Recall(ctx, d.buildFetchOptions(s), request)
	for _, result := range recalled.Results {
		pages = append(pages, convertFetchResult(result))
	}
	return pages, recalled.Caveats, err
}

func convertFetchResult(result fetch.Result) explore.ReadResult {
	return explore.ReadResult{
		Page:         result.Page,
		Fragment:     result.Fragment,
		Caveats:      result.Caveats,
		NeedsBrowser: result.NeedsBrowser,
	}
}
