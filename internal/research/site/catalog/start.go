package catalog

import (
	"context"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/crawl"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

// Index starts the crawl that r requires, if any, and does not wait for it. For a new index it first loads the entry
// page, so that an invalid r.URL returns an error and creates no file.
func (v View) Index(ctx context.Context, r api.IndexRequest) (*Progress, error) {
	if r.MaxPages < 0 || r.MaxPages > api.MaxIndexPages {
		return nil, errcode.Errorf(errcode.InvalidRequest, "maxPages is %d; it must be from 1 to %d", r.MaxPages, api.MaxIndexPages).
			WithHint("omit it for %d pages", api.DefaultIndexPages)
	}
	requested, err := scope.ParseURL(r.URL)
	if err != nil {
		return nil, err
	}
	if weburl.HasSecret(requested.Entry.URL) {
		return nil, crawl.ExplainEntryError(requested, &scope.SkipError{Reason: scope.SkipSecret, URL: requested.Entry.URL})
	}
	client := v.catalog.limiters.NewClient(ctx, v.settings, requested, false)
	var entryPage *crawl.EntryPage
	if v.hasOnlyForeignIndex(requested) {
		entryPage, _ = client.LoadEntryPage(ctx, v.settings, requested) // if the site is down, the existing index applies
	}
	if progress, err := v.continueExistingIndex(requested, entryPage, client, r); progress != nil || err != nil {
		return progress, err
	}
	if entryPage == nil {
		if entryPage, err = client.LoadEntryPage(ctx, v.settings, requested); err != nil {
			return nil, err
		}
	}
	return v.createIndex(entryPage, client, r)
}

// continueExistingIndex calls continueFile with r for findFile(requested, entryPage). If there is none, it returns nil and
// the result of checkLimits.
func (v View) continueExistingIndex(
	requested scope.Scope, entryPage *crawl.EntryPage, client *crawl.Client, r api.IndexRequest,
) (*Progress, error) {
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	if f := v.findFile(requested, entryPage); f != nil {
		return v.continueFile(f, jobOptions{client: client, requestedScope: &requested}, r)
	}
	return nil, v.checkLimits(true)
}

// continueFile starts a crawl of f with options if r requires one, and returns f's progress. Catalog.mu must be held.
func (v View) continueFile(f *indexFile, options jobOptions, r api.IndexRequest) (*Progress, error) {
	c := v.catalog
	if r.Refresh && f.job != nil && f.job.isBackground {
		c.stopJob(f) // the job may have read pages that changed before this request
	}
	if c.files[f.path] != f || !f.needsCrawl(r) {
		return c.newProgress(f), nil
	}
	if err := v.checkLimits(false); err != nil {
		return nil, err
	}
	options.isRefresh = r.Refresh || f.hasFailedRefresh()
	options.maxPages = r.MaxPages
	v.startJob(f, options)
	return c.newProgress(f), nil
}

// createIndex starts the first crawl of entryPage.Scope with client and r.MaxPages, unless that scope already has an
// index.
func (v View) createIndex(entryPage *crawl.EntryPage, client *crawl.Client, r api.IndexRequest) (*Progress, error) {
	c := v.catalog
	site := entryPage.Scope
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := v.findFile(site, entryPage); f != nil {
		return v.continueFile(f, jobOptions{client: client}, r)
	}
	if err := v.checkLimits(true); err != nil {
		return nil, err
	}
	f := &indexFile{path: c.newPath(site), scope: site, info: index.Info{
		URL: site.String(), Entry: site.Entry.URL.String(), MaxPages: api.DefaultIndexPages, StartedAt: time.Now(),
		ConnectionLog: entryPage.ConnectionLog, IsPrivate: entryPage.NoStore,
	}}
	c.files[f.path] = f
	v.startJob(f, jobOptions{client: client, maxPages: r.MaxPages, entryPage: entryPage})
	return c.newProgress(f), nil
}

func (f *indexFile) needsCrawl(r api.IndexRequest) bool {
	switch {
	case f.job != nil:
		return false
	case r.Refresh, f.info.State == api.IndexRunning:
		return true
	case f.info.Problem != "":
		return !f.hasUnreportedFailure
	}
	return f.info.State == api.IndexStopped && r.MaxPages > f.info.MaxPages
}

func (f *indexFile) hasFailedRefresh() bool {
	return f.info.Problem != "" && f.info.State != api.IndexFailed
}

const removeHint = "remove one with `webagentd index --remove URL`"

// checkLimits returns an error if the settings or Catalog.limits forbid another crawl. isNewIndex includes the limit on
// the number of indexes. Catalog.mu must be held.
func (v View) checkLimits(isNewIndex bool) error {
	c := v.catalog
	switch {
	case !v.settings.CanContactSites():
		return errcode.Errorf(errcode.NoBackend, "a crawl reads the site from this machine, but the settings send every page to Firecrawl").
			WithHint("to allow it, run: webagentd set backends.fetch.fallback http")
	case c.ctx.Err() != nil:
		return errcode.Errorf(errcode.Busy, "the daemon is stopping").WithHint("try again")
	case c.countJobs() >= c.limits.MaxCrawls:
		return errcode.Errorf(errcode.Busy, "%d sites are being indexed, which is the limit", c.countJobs()).
			WithHint("try again when one is done; explore can search the site in the meantime")
	case isNewIndex && len(c.files) >= c.limits.MaxIndexes:
		return errcode.Errorf(errcode.TooLarge, "there are %d indexes, which is the limit", len(c.files)).WithHint(removeHint)
	}
	return c.checkDiskUsage()
}

func (c *Catalog) checkDiskUsage() error {
	if c.measureDiskUsage() < c.limits.MaxBytes {
		return nil
	}
	return errcode.Errorf(errcode.TooLarge, "the indexes have reached their limit of %s in all", textutil.FormatByteSize(c.limits.MaxBytes)).
		WithHint(removeHint)
}

// Progress is a handle to the status of one index's crawl.
type Progress struct {
	// Done is closed when the crawl has ended, or if none was running.
	Done <-chan struct{}

	catalog *Catalog
	file    *indexFile
}

// newProgress returns the Progress of f. c.mu must be held.
func (c *Catalog) newProgress(f *indexFile) *Progress {
	if f.job != nil {
		return &Progress{Done: f.job.done, catalog: c, file: f}
	}
	done := make(chan struct{})
	close(done)
	return &Progress{Done: done, catalog: c, file: f}
}

// Status returns the index's current status, and marks a failure as reported.
func (p *Progress) Status() api.IndexStatus {
	p.catalog.mu.Lock()
	defer p.catalog.mu.Unlock()
	p.file.hasUnreportedFailure = false
	return p.file.buildStatus()
}
