package daemon

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/search/provider"
)

// searchAndReadTimeout is the total timeout of a search and its `read` step. The search alone is limited by
// search.DefaultTimeout.
const searchAndReadTimeout = 30 * time.Second

type searchState struct {
	search search.Service
}

func (d *Daemon) startSearch() {
	d.registerCleanup(d.search.Wait)
	registerHandler(d, api.Search, searchAndReadTimeout, d.serveSearch)
	registerHandler(
		d,
		api.Engines,
		search.DefaultTimeout,
		func(_ context.Context, s *requestScope, _ *api.Common) (*api.EnginesReply, error) {
			return d.search.ListEngines(d.newSearchOptions(s)), nil
		},
	)
	registerHandler(d, api.HubSearch, search.DefaultTimeout, d.serveHubSearch)
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		listing := api.HubEngines
		listing.Method = method
		registerHandler(d, listing, search.DefaultTimeout, d.serveHubEngines)
	}
}

func (d *Daemon) newSearchOptions(s *requestScope) search.Options {
	settings := s.settings.Search
	options := search.Options{
		Fallback:        settings.Fallback,
		BaseURL:         settings.BaseURL,
		BaseURLs:        settings.BaseURLs,
		KeyHeader:       settings.KeyHeader,
		SearXNG:         provider.SearXNGOptions(settings.Options),
		FanoutMode:      settings.Fanout.Mode,
		FanoutProviders: settings.Fanout.Providers,
		Priority:        settings.Priority,
		HedgeAfter:      time.Duration(settings.HedgeAfterMs) * time.Millisecond,
		Variables:       s.settings.Variables,
		Route:           s.route,
	}
	if fetch := s.settings.Fetch; fetch.Provider == "http" ||
		fetch.Fallback == "http" { // otherwise only Firecrawl may connect to sites
		options.RedirectTransport = s.guard
	}
	if settings.IsProviderSet {
		options.Provider = settings.Provider
	}
	return options
}

func (d *Daemon) runSearch(ctx context.Context, s *requestScope, request api.SearchRequest) (*api.SearchReply, error) {
	options := d.newSearchOptions(s)
	options.Secrets = s.settings.ListSecrets()
	options.OnAttempt = func(query string, attempt api.Attempt) { d.recordSearchAttempt(ctx, query, attempt) }
	return d.search.Search(ctx, options, request)
}

func (d *Daemon) serveSearch(ctx context.Context, s *requestScope, request *api.SearchRequest) (*api.SearchReply, error) {
	reply, err := d.runSearch(ctx, s, *request)
	if err != nil {
		return nil, err
	}
	d.newExplorer(s).ReadResults(ctx, request.Query, reply, request.Read)
	return reply, nil
}

func (d *Daemon) listProviderStatuses(s *requestScope) []api.Engine {
	return d.search.ListEngines(d.newSearchOptions(s)).Engines
}

func (d *Daemon) serveHubSearch(
	ctx context.Context, s *requestScope, hub *api.HubSearchRequest,
) (*api.List[api.HubResult], error) {
	request := api.SearchRequest{
		Common:   hub.Common,
		Query:    hub.Query,
		Count:    min(hub.Count, api.MaxCount),
		Engine:   hub.Engine,
		Fallback: hub.Fallback,
	}
	if !s.settings.Search.IsProviderSet {
		request.Engine = cmp.Or(request.Engine, search.PlanAuto)
	}
	reply, err := d.runSearch(ctx, s, request)
	if err != nil {
		return nil, err
	}
	var results api.List[api.HubResult]
	for _, result := range reply.Results {
		results = append(results,
			api.HubResult{Title: result.Title, URL: result.URL, Content: result.Content, Score: result.Score})
	}
	return &results, nil
}

func (d *Daemon) serveHubEngines(_ context.Context, s *requestScope, _ *api.Common) (*map[string]bool, error) {
	usable := map[string]bool{}
	for _, engine := range d.listProviderStatuses(s) {
		usable[engine.Name] = engine.State == api.EngineReady || engine.State == api.EngineResting
	}
	return &usable, nil
}
