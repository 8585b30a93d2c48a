package daemon

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"webagentd/fetch"
	"webagentd/fetch/reader"
	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/rank"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

type fetchState struct {
	fetcher         *fetch.Service
	firecrawlHealth backend.Tracker[backend.Health]
}

func (d *Daemon) startFetch() {
	d.fetcher = fetch.NewService(d.paths.Cache, d.getCacheLimit)
	d.registerCleanup(d.fetcher.Close)
	var appliedLimit atomic.Int64
	appliedLimit.Store(-1)
	d.settings.OnChange(func() {
		if limit := d.getCacheLimit(); appliedLimit.Swap(limit) != limit {
			d.fetcher.TrimCache()
		}
	})
	registerHandler(d, api.Fetch, fetch.DefaultTimeout, d.serveFetch)
	registerHandler(d, api.FetchText, fetch.DefaultTimeout, d.serveFetchAsText)
	ipc.Handle(d.server, api.Cache, ipc.Handler[api.Common, api.CacheStatus]{
		Serve: func(context.Context, ipc.Caller, *api.Common) (*api.CacheStatus, error) {
			return new(d.getCacheStatus()), nil
		},
	})
	ipc.Handle(d.server, api.ClearCache, ipc.Handler[api.Common, api.CacheStatus]{Serve: d.clearCache})
}

func (d *Daemon) serveFetch(ctx context.Context, s *requestScope, request *api.FetchRequest) (*api.FetchReply, error) {
	if err := excerpt.ValidateView(request.View); err != nil {
		return nil, err
	}
	ranker := rank.Ranker{Scorer: d.newScorer(s)}
	if pkgurl.HasScheme(request.URL) {
		reply, err := d.newPackageView(s).Fetch(ctx, ranker, request)
		if err == nil {
			d.recordRead(ctx, reply.URL, sourcePackage)
		}
		return reply, err
	}
	pageRequest := fetch.Request{
		URL: request.URL, Render: request.Render, Raw: request.Raw, Fresh: request.Fresh, Offset: request.Offset,
		PrefixChars: getPrefixChars(request),
	}
	result, console, err := d.readOrInspect(ctx, s, pageRequest, request)
	if err != nil {
		return nil, truncateErrorBody(addNearestPagesHint(err, d.newSiteView(s), request.URL), request.MaxChars)
	}
	reply, err := excerpt.BuildRankedReply(ctx, ranker, result.Page, request.View, result.Fragment)
	if result.IsExpired && (err != nil || reply.NextOffset == 0) { // the request reached or passed the end of the expired copy
		if result, err = d.fetcher.RevalidateContinuation(ctx, d.buildFetchOptions(s), pageRequest, result); err != nil {
			return nil, err
		}
		reply, err = excerpt.BuildRankedReply(ctx, ranker, result.Page, request.View, result.Fragment)
	}
	if err != nil {
		return nil, err
	}
	d.fetcher.RecordNextOffset(pageRequest, result, reply.NextOffset)
	reply.Cached = result.Cached
	reply.Console = console
	reply.Caveats = slices.Concat(result.Caveats, reply.Caveats)
	sites := d.newSiteView(s)
	if !result.Page.IsPrefix {
		sites.CacheLinks(request.URL, result.Page)
	}
	if request.Links {
		var linkCaveats []string
		reply.Links, linkCaveats = sites.ListLinks(ctx, request.URL, result.Page, request.Find)
		reply.Caveats = append(reply.Caveats, linkCaveats...)
	}
	return reply, nil
}

// getPrefixChars returns the character limit of request if it reads only the start of a page, or else 0.
func getPrefixChars(request *api.FetchRequest) int {
	if request.Section != "" || request.Query != "" || request.Find != "" || request.Outline || request.Links {
		return 0
	}
	return excerpt.ResolveLimit(request.MaxChars)
}

// truncateErrorBody returns err with its quoted response body shortened to maxChars.
func truncateErrorBody(err error, maxChars *int) error {
	limit := *cmp.Or(maxChars, new(api.DefaultMaxChars))
	failure := *errcode.AsError(err)
	if limit > 0 {
		failure.Body = textutil.Truncate(failure.Body, limit)
	}
	return &failure
}

func (d *Daemon) readPage(ctx context.Context, s *requestScope, request fetch.Request) (fetch.Result, error) {
	ctx, hasLogEntry := guard.TrackEntries(ctx)
	result, err := d.fetcher.Fetch(ctx, d.buildFetchOptions(s), request)
	d.recordPageRead(ctx, result)
	if !hasLogEntry() {
		d.recordUntrackedRead(ctx, request.URL, result, err)
	}
	return result, err
}

func (d *Daemon) buildFetchOptions(s *requestScope) fetch.Options {
	settings := s.settings
	options := fetch.Options{
		Project:           settings.Project,
		Credentials:       settings.Credentials,
		Guard:             s.guard,
		Firecrawl:         d.newFirecrawlClient(s),
		APIKeysByVariable: settings.Variables,
		OnLoad:            func(ctx context.Context, event fetch.LoadEvent) { d.newSiteView(s).RecordLoad(ctx, event) },
		// Only the user's cache.maxMB sizes the shared cache file. A project's value of 0 excludes its pages from that
		// file.
		Transient: settings.Cache.MaxMB == 0 && d.getCacheLimit() > 0,
	}
	if settings.Headless.Provider != "off" {
		options.Browser = func(ctx context.Context, request headless.Request) (headless.RenderResult, error) {
			request.Program = settings.Headless.Path
			return d.browser.Render(ctx, request)
		}
	}
	return options
}

// newFirecrawlClient returns the Firecrawl client that s.settings select, or nil.
func (d *Daemon) newFirecrawlClient(s *requestScope) *reader.Firecrawl {
	settings := s.settings.Fetch
	if settings.Provider != "firecrawl" {
		return nil
	}
	return &reader.Firecrawl{
		BaseURL:         settings.BaseURL,
		Key:             s.settings.FirecrawlKey(),
		Formats:         settings.Options.Formats,
		OnlyMainContent: settings.Options.OnlyMainContent,
		HTTPClient:      s.route,
		Cooldowns:       &d.firecrawlHealth,
		HasFallback:     settings.Fallback == "http",
	}
}

// getCacheLimit returns the user's cache.maxMB in bytes. The limit is infinite while the config is invalid, so that no
// page is evicted.
func (d *Daemon) getCacheLimit() int64 {
	settings, err := d.settings.GetSettings("", nil)
	if err != nil {
		return math.MaxInt64 / 4
	}
	return int64(settings.Cache.MaxMB) << 20
}

func (d *Daemon) getCacheStatus() api.CacheStatus { return d.fetcher.CacheStatus() }

func (d *Daemon) clearCache(context.Context, ipc.Caller, *api.Common) (*api.CacheStatus, error) {
	status := d.getCacheStatus()
	if err := errors.Join(d.fetcher.ClearCache(), d.packageStore.Clear()); err != nil {
		return nil, errcode.Errorf(errcode.Internal, "cannot clear the cache: %w", err).
			WithHint("check the owner and permissions of %s", status.Path)
	}
	return &status, nil
}
