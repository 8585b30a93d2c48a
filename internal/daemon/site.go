package daemon

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"webagentd/fetch"
	"webagentd/fetch/load"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/present"
	"webagentd/internal/research/explore"
	"webagentd/internal/research/site"
	"webagentd/internal/research/site/access"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

const (
	// indexTimeout is the timeout of an index request, which may wait for a whole crawl.
	indexTimeout = api.MaxTimeoutSeconds * time.Second
	// indexesTimeout is the timeout for listing or removing indexes, which includes canceling a crawl.
	indexesTimeout = 30 * time.Second
	// indexProgressInterval is the interval between progress reports while an index request waits.
	indexProgressInterval = 250 * time.Millisecond
)

type siteState struct{ sites *site.Service }

func (d *Daemon) startSites() {
	d.sites = site.NewService(filepath.Join(d.paths.State, "sites"), site.DefaultLimits)
	d.sites.OnCrawlEnd = d.memoryReleaser.scheduleRelease
	d.registerCleanup(d.sites.Close)
	d.sites.Resume(func(project string) access.RenewFunc { return d.newRenewFunc(ipc.Caller{Name: "index"}, project) })
	registerHandler(d, api.Index, indexTimeout, d.serveIndex)
	registerHandler(d, api.Indexes, indexesTimeout, d.listIndexes)
	registerHandler(d, api.RemoveIndex, indexesTimeout, d.removeIndex)
}

func (d *Daemon) newSiteView(s *requestScope) site.View { return d.sites.View(d.newSiteAccess(s)) }

func (d *Daemon) newSiteAccess(s *requestScope) access.Settings {
	return access.Settings{
		Options: d.buildFetchOptions(s), Fetcher: d.fetcher, CredentialProjects: s.settings.CredentialProjects,
		WorkingDir: s.projectDir, Renew: d.newRenewFunc(s.caller, s.settings.Project), OnFetch: d.recordPageRead,
		IsSandboxed: s.caller.Binding != nil,
	}
}

func (d *Daemon) newRenewFunc(caller ipc.Caller, project string) access.RenewFunc {
	return func(ctx context.Context) (context.Context, access.Settings, func(), error) {
		ctx, s, release, err := d.openScope(ctx, caller, project)
		if err != nil {
			return nil, access.Settings{}, nil, err
		}
		return ctx, d.newSiteAccess(s), release, nil
	}
}

func (d *Daemon) listIndexes(_ context.Context, s *requestScope, _ *api.Common) (*api.IndexesReply, error) {
	return d.newSiteView(s).List(), nil
}

func (d *Daemon) removeIndex(_ context.Context, s *requestScope, request *api.RemoveIndexRequest) (*api.IndexStatus, error) {
	return d.newSiteView(s).Remove(request.URL)
}

// serveIndex starts a crawl if the request needs one. With request.Wait, it replies when the crawl ends or shortly before
// ctx's deadline.
func (d *Daemon) serveIndex(ctx context.Context, s *requestScope, request *api.IndexRequest) (*api.IndexStatus, error) {
	crawl, err := d.newSiteView(s).Index(ctx, *request)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	replyDue := time.After(time.Until(deadline) - min(time.Until(deadline)/10, time.Second))
	for isWaiting := request.Wait; isWaiting; {
		select {
		case <-time.After(indexProgressInterval):
			progress.Report(ctx, "%s", present.FormatIndexProgress(crawl.Status()))
		case <-d.stopSignal:
			return nil, errcode.Errorf(errcode.Busy, "the daemon is stopping").
				WithHint("index the site again to continue the crawl")
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-crawl.Done:
			isWaiting = false
		case <-replyDue:
			isWaiting = false
		}
	}
	return new(crawl.Status()), nil
}

// addNearestPagesHint returns err with a hint that lists the URLs from sites that are most similar to url, if err is HTTP
// 404 or 410.
func addNearestPagesHint(err error, sites site.View, url string) error {
	if !load.IsGone(err) {
		return err
	}
	nearest := sites.SuggestURLs(url)
	if len(nearest) == 0 {
		return err
	}
	return errcode.AsError(err).WithHint("the nearest pages of this site are: %s", strings.Join(nearest, " "))
}

// serveRecall searches the indexes of request.Sites, or those that request.Query mentions. It searches the page cache for
// uncovered sites.
func (d *Daemon) serveRecall(ctx context.Context, s *requestScope, request *api.RecallRequest) (*api.RecallReply, error) {
	sites, err := site.Parse(request.Sites...)
	if err != nil {
		return nil, err
	}
	web := d.newExplorer(s)
	web.Recall = func(ctx context.Context, query string, count int) (pages []explore.ReadResult, caveats []string, err error) {
		var recalled site.Results
		if len(sites) > 0 {
			recalled = web.Sites.Search(ctx, query, sites, count)
		} else {
			recalled = web.Sites.SearchAll(ctx, query, count)
		}
		isIndexed := map[string]bool{}
		for _, hit := range recalled.Hits {
			pages = append(pages, explore.ReadResult{Page: hit.Page, Within: hit.Sections, Caveats: hit.Caveats})
			isIndexed[hit.Page.URL] = true
		}
		for _, source := range recalled.Sources {
			caveats = append(caveats, source.Caveat)
		}
		caveats = append(caveats, recalled.Caveats...)
		if len(sites) > 0 && len(recalled.UncoveredSites) == 0 {
			return pages, caveats, nil
		}
		accept := func(url string) bool {
			isUncovered := slices.ContainsFunc(recalled.UncoveredSites, func(s site.Site) bool { return s.ContainsRawURL(url) })
			return !isIndexed[url] && (len(sites) == 0 || isUncovered)
		}
		cached, cacheCaveats, err := d.recallCached(ctx, s,
			fetch.RecallRequest{Query: query, MaxResults: count, FilterURL: accept})
		return append(pages, cached...), append(caveats, cacheCaveats...), err
	}
	return web.AnswerRecall(ctx, *request)
}
