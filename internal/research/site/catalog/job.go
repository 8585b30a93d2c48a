package catalog

import (
	"cmp"
	"context"
	"os"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/crawl"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	// autoRefreshAge is the age at which an index in use is refreshed in the background.
	autoRefreshAge = 7 * 24 * time.Hour
	// autoRefreshInterval is the minimum interval between background refreshes. It replaces autoRefreshAge once a
	// change to the site has been detected.
	autoRefreshInterval = 24 * time.Hour
)

// A job is a running crawl.
type crawlJob struct {
	progress  index.Info // the Info of the last commit
	isRefresh bool
	// isBackground is true for a background refresh, and for a crawl that resumed when the daemon started.
	isBackground bool
	client       *crawl.Client
	cancel       context.CancelFunc
	done         chan struct{}
}

type jobOptions struct {
	client                 *crawl.Client
	isRefresh, isAutomatic bool
	maxPages               int              // 0 selects the index's stored limit
	entryPage              *crawl.EntryPage // set only for a new index
	requestedScope         *scope.Scope     // the value of crawl.Options.RequestedScope
	resumedInfo            *index.Info      // the last commit of an interrupted crawl
}

// newInitialInfo returns the Info for a new crawl of f with options.
func (v View) newInitialInfo(f *indexFile, options jobOptions) index.Info {
	info := f.info
	switch {
	case options.resumedInfo != nil:
		info = *options.resumedInfo
	case options.isRefresh:
		info = index.Info{
			URL: info.URL, Entry: info.Entry, MaxPages: info.MaxPages, StartedAt: time.Now(), IsAutomatic: options.isAutomatic,
		}
	}
	info.State = api.IndexRunning
	info.Problem = ""
	info.MaxPages = cmp.Or(options.maxPages, info.MaxPages)
	info.Project = v.settings.Project
	info.IsSandboxed = v.settings.IsSandboxed
	info.Identity = v.settings.Identity(f.scope.Root)
	info.CredentialDigest = ""
	return info
}

// startJob starts a crawl of f with options. f.job must be nil, and Catalog.mu must be held.
func (v View) startJob(f *indexFile, options jobOptions) {
	c := v.catalog
	ctx, cancel := context.WithCancel(c.ctx)
	j := &crawlJob{
		progress: v.newInitialInfo(f, options), isRefresh: options.isRefresh, client: options.client,
		isBackground: options.isAutomatic || options.resumedInfo != nil, cancel: cancel, done: make(chan struct{}),
	}
	f.job = j
	f.hasUnreportedFailure = false
	if !j.isRefresh {
		f.info = j.progress
	}
	site := f.scope
	title := f.info.Title
	if options.entryPage != nil {
		title = options.entryPage.Page.Title
	}
	crawlOptions := crawl.Options{
		Path: f.path, Info: j.progress, EntryPage: options.entryPage, RequestedScope: options.requestedScope,
		Client: options.client, Renew: v.settings.Renew,
		OnCommit: func(info index.Info) error { return c.recordCommit(f, j, info) },
	}
	c.workers.Go(func() {
		defer close(j.done)
		defer cancel()
		defer c.OnCrawlEnd()
		f.waitForWrites()
		crawlOptions.Preference = v.getCrawlPreference(site, title)
		var err error
		if j.isRefresh {
			err = c.refreshFile(ctx, f, crawlOptions, options.resumedInfo != nil)
		} else {
			_, err = crawl.Run(ctx, crawlOptions)
		}
		if ctx.Err() != nil {
			err = nil // a canceled crawl is resumable, and not a failure
		}
		c.finishJob(f, err)
		c.flushUpdates(f)
	})
}

// waitForWrites blocks until the current holder of f.writeMu, if any, releases it.
func (f *indexFile) waitForWrites() {
	f.writeMu.Lock()
	defer f.writeMu.Unlock()
}

func (c *Catalog) recordCommit(f *indexFile, j *crawlJob, info index.Info) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	j.progress = info
	if !j.isRefresh {
		f.setInfo(info)
	}
	return c.checkDiskUsage()
}

// setInfo stores info, the result of a crawl's commit, and resets f.fileCache. Catalog.mu must be held.
func (f *indexFile) setInfo(info index.Info) {
	f.info = info
	if site, err := scope.ParseURL(info.URL); err == nil {
		f.scope = site
	}
	f.fileCache = fileCache{pendingUpdates: f.pendingUpdates}
}

// finishJob clears f's job, and records err if it is not nil.
func (c *Catalog) finishJob(f *indexFile, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := f.job
	f.job = nil
	f.hasAllPostings = false
	if err == nil {
		return
	}
	message := errcode.AsError(err).Message
	if j.isRefresh && j.progress.IsAutomatic {
		f.info.AutoRefreshProblem = message
	} else {
		f.info.Problem = message
		f.hasUnreportedFailure = true
	}
	if !j.isRefresh {
		f.info.State = api.IndexFailed
	}
	f.saveInfo()
}

// stopJob cancels f's job, if any, and waits for it. c.mu must be held, and is released while it waits.
func (c *Catalog) stopJob(f *indexFile) {
	for f.job != nil {
		j := f.job
		j.cancel()
		c.mu.Unlock()
		<-j.done
		c.mu.Lock()
	}
}

// refreshFile runs a crawl with options into a temporary file, and renames it over f on success. If isResumed is true,
// it continues the existing temporary file.
func (c *Catalog) refreshFile(ctx context.Context, f *indexFile, options crawl.Options, isResumed bool) error {
	options.PreviousPath = f.path
	options.Path = f.path + refreshSuffix
	if !isResumed {
		if err := index.Remove(options.Path); err != nil {
			return err
		}
	}
	info, err := crawl.Run(ctx, options)
	if err == nil {
		err = c.replaceFile(f, options.Path, info)
	}
	if err != nil && ctx.Err() == nil {
		_ = index.Remove(options.Path) // if this fails, the next refresh removes the file
	}
	return err
}

// replaceFile renames newPath, which info describes, over f. It deletes any other index that f now duplicates.
func (c *Catalog) replaceFile(f *indexFile, newPath string, info index.Info) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	f.replaceMu.Lock()
	err := os.Rename(newPath, f.path)
	f.replaceMu.Unlock()
	if err != nil {
		return err
	}
	f.setInfo(info)
	for _, other := range c.files {
		if other != f && other.job == nil && other.loadErr == nil && isSupersededBy(other.info, info) &&
			(other.info.Project == info.Project || !isLoopbackSite(f.scope)) {
			_ = c.deleteFile(other) // if this fails, the newer index still takes precedence
		}
	}
	return nil
}

// isSupersededBy reports whether every request that can access the index described by old can also access the one
// described by current.
func isSupersededBy(old, current index.Info) bool {
	isOwnFormat1Index := old.CredentialDigest != "" && old.Project == current.Project && current.SignedIn &&
		old.Route == current.Route
	return old.URL == current.URL && old.Entry == current.Entry && !current.IsPrivate &&
		(isOwnFormat1Index || old.CredentialDigest == "" && old.Identity == current.Identity)
}

// isDueForRefresh reports whether f should be refreshed in the background. Catalog.mu must be held.
func (f *indexFile) isDueForRefresh() bool {
	age := time.Since(f.info.StartedAt)
	isFinished := f.info.State == api.IndexDone || f.info.State == api.IndexStopped
	return isFinished && f.job == nil && time.Since(f.info.AutoRefreshAt) > autoRefreshInterval &&
		(age > autoRefreshAge || f.info.ChangeCount > 0 && age > autoRefreshInterval)
}

// scheduleRefresh starts a background refresh of f if one is due and no other crawl is running. It does not block on
// the network.
func (v View) scheduleRefresh(f *indexFile) {
	c := v.catalog
	canStart := func() bool {
		return c.files[f.path] == f && f.isDueForRefresh() && !v.isForeign(f.scope, f.info) && c.countJobs() == 0 &&
			v.checkLimits(false) == nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !canStart() {
		return
	}
	site := f.scope
	c.workers.Go(func() {
		v.startBackgroundJob(site, true, func(v View, client *crawl.Client) {
			if canStart() && v.canAccess(f.scope, f.info) {
				f.info.AutoRefreshAt = time.Now()
				f.saveInfo()
				v.startJob(f, jobOptions{client: client, isRefresh: true, isAutomatic: true})
			}
		})
	})
}

// startBackgroundJob reloads the project's settings, and calls start with a view and a client for site while it holds
// Catalog.mu. It does nothing if the settings are invalid. isAutomatic is passed to NewClient.
func (v View) startBackgroundJob(site scope.Scope, isAutomatic bool, start func(View, *crawl.Client)) {
	c := v.catalog
	ctx, current, release, err := v.settings.Renew(c.ctx)
	if err != nil {
		return
	}
	defer release()
	client := c.limiters.NewClient(ctx, current, site, isAutomatic)
	c.mu.Lock()
	defer c.mu.Unlock()
	start(c.View(current), client)
}

// Resume restarts, in the background, the crawls that the daemon's exit interrupted. renewFor returns the RenewFunc of
// a project. A crawl that a sandboxed command started, or that the project's settings no longer allow, is not restarted
// until the next Index call.
func (c *Catalog) Resume(renewFor func(project string) access.RenewFunc) {
	c.workers.Go(func() {
		c.mu.Lock()
		files := c.scanDirectory()
		c.mu.Unlock()
		for _, f := range files {
			c.resumeFile(f, renewFor)
		}
	})
}

func (c *Catalog) resumeFile(f *indexFile, renewFor func(project string) access.RenewFunc) {
	c.mu.Lock()
	site := f.scope
	info, _, isInterrupted := f.findInterruptedCrawl()
	c.mu.Unlock()
	if !isInterrupted || info.IsSandboxed {
		return
	}
	c.View(access.Settings{Renew: renewFor(info.Project)}).
		startBackgroundJob(site, info.IsAutomatic, func(v View, client *crawl.Client) {
			info, isRefresh, isInterrupted := f.findInterruptedCrawl()
			isAllowed := !info.IsSandboxed && v.canAccess(site, f.info) && v.canAccess(site, info)
			if isInterrupted && isAllowed && c.files[f.path] == f && v.checkLimits(false) == nil {
				v.startJob(f, jobOptions{client: client, isRefresh: isRefresh, resumedInfo: &info})
			}
		})
}

// findInterruptedCrawl returns the last commit of f's unfinished refresh or first crawl, if it has one and no job.
// Catalog.mu must be held.
func (f *indexFile) findInterruptedCrawl() (info index.Info, isRefresh, found bool) {
	if f.job != nil || f.loadErr != nil {
		return index.Info{}, false, false
	}
	if info, err := readInfo(f.path + refreshSuffix); err == nil {
		return info, true, true
	}
	return f.info, false, f.info.State == api.IndexRunning
}
