// Package crawl downloads a site into an index file. Run is the entry point.
//
// A refresh is a crawl from the same entry URL that uses the previous index as its HTTP cache: on HTTP 304 it reuses
// the stored text and links. Its result therefore equals that of a new crawl, except that a page which fails to load
// retains its previous copy.
package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"webagentd/fetch/download"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/edition"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	// commitInterval is the interval between commits, and so the maximum work that is lost if the process is killed.
	commitInterval = 500 * time.Millisecond
	// maxNonPageProbes is the number of consecutive non-HTML responses for one asset extension after which the other
	// URLs with that extension are skipped.
	maxNonPageProbes = 5
)

// Options are the parameters of Run.
type Options struct {
	// Path is the index file. If it has a crawl's state, that crawl is resumed.
	Path string
	// PreviousPath is the index that a refresh replaces, or "".
	PreviousPath string
	// Info is the initial state.
	Info index.Info
	// EntryPage is the loaded entry page, or nil to load it from Info.Entry.
	EntryPage *EntryPage
	// Requested, if not nil, is the scope in the caller's request. It replaces Info.Entry if that now redirects
	// elsewhere.
	RequestedScope *scope.Scope

	Client     *Client
	Renew      access.RenewFunc
	Preference edition.Preference
	// OnCommit is called after each commit. Its error ends the crawl.
	OnCommit func(index.Info) error
}

// A crawler is the state of one crawl. Only the goroutine in Run uses it; workers report through results.
type crawler struct {
	options       Options
	info          index.Info
	scope         scope.Scope
	writer        *index.Writer
	previousIndex *previousIndex // nil unless this is a refresh

	frontier            *frontier
	linkCache           *scope.LinkCache[index.Edge]
	linkSource          *crawlTarget // the page whose links are being added
	trapDetector        *trapDetector
	textHashes          map[int64]bool
	nonPageProbes       map[string]int // the number of consecutive non-HTML responses for each extension
	connectionRecorder  guard.ConnectionRecorder
	consecutiveFailures int
	discovery           discoveryState

	results       chan loadResult
	workers       sync.WaitGroup
	inFlightCount int
}

// A loadResult is the response to the request for one target.
type loadResult struct {
	access.Response
	err        error
	target     *crawlTarget
	bucket     *bucket
	cachedPage *cachedPage // the target's page in the previous index, or nil
}

// A writeError is an error from writing the index file. It ends the crawl without a final commit.
type writeError struct{ error }

// Run crawls until every URL is processed, options.Info.MaxPages is reached, or ctx is done. It commits the downloaded
// pages unless the error is a writeError, and returns the final Info.
func Run(ctx context.Context, options Options) (index.Info, error) {
	c := &crawler{
		options: options, info: options.Info, trapDetector: newTrapDetector(), textHashes: map[int64]bool{},
		nonPageProbes: map[string]int{}, results: make(chan loadResult, maxConcurrentRequests),
	}
	var err error
	if c.scope, err = scope.ParseURL(c.info.URL); err != nil {
		return c.info, err
	}
	if options.PreviousPath != "" {
		if c.previousIndex, err = openPreviousIndex(options.PreviousPath); err != nil {
			return c.info, err
		}
		defer c.previousIndex.file.Close()
	}
	file, err := index.OpenOrCreate(options.Path)
	if err != nil {
		return c.info, err
	}
	defer file.Close()
	if err := c.restoreState(file); err != nil {
		return c.info, err
	}
	err = c.run(ctx)
	return c.info, err
}

// restoreState initializes c's writer, frontier and text hashes from file, which may be empty.
func (c *crawler) restoreState(file *index.Index) (err error) {
	if c.writer, err = file.NewWriter(); err != nil {
		return err
	}
	c.frontier = newFrontier(c.options.Preference, c.writer.PutURL)
	c.connectionRecorder.Merge(c.info.ConnectionLog)
	if err := file.VisitURLs(c.frontier.restoreTarget); err != nil {
		return err
	}
	return file.VisitPages(func(meta index.PageMeta) { c.textHashes[meta.TextHash] = true })
}

func (c *crawler) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(download.WithBackgroundPriority(ctx))
	_, err := panics.Call(func() (struct{}, error) { return struct{}{}, c.crawl(ctx) })
	isInterrupted := ctx.Err() != nil
	cancel()
	c.workers.Wait()
	switch {
	case errors.As(err, new(*writeError)):
		return err
	case isInterrupted:
		err = ctx.Err()
	case err != nil: // the caller records the failure
	case c.frontier.countsByState[urlStateQueued] > 0:
		c.info.State = api.IndexStopped
	default:
		c.info.State = api.IndexDone
	}
	return cmp.Or(c.commit(true), err)
}

func (c *crawler) crawl(ctx context.Context) error {
	var entryPage *EntryPage
	if len(c.frontier.targets) == 0 {
		var err error
		if entryPage, err = c.resolveEntry(ctx); err != nil {
			return err
		}
	}
	c.linkCache = scope.NewLinkCache(c.info.SignedIn, c.addLink)
	if entryPage != nil {
		entry := c.frontier.createTarget(entryPage.URL.String(), scope.ComputePageKey(entryPage.URL), urlStateQueued)
		if err := c.recordPage(ctx, loadResult{Response: entryPage.Response, target: entry}); err != nil {
			return err
		}
		c.discovery.outsideLinkCount = countOutsideLinks(c.scope, entryPage.Page)
	}
	if err := c.commit(false); err != nil {
		return err
	}
	if err := c.addSitemapEntries(ctx); err != nil {
		return err
	}
	for {
		if err := c.drainQueue(ctx); err != nil {
			return err
		}
		if c.frontier.countsByState[urlStateQueued] > 0 { // the page limit was reached
			return c.checkResult(ctx)
		}
		if err := c.discoverAdditionalURLs(ctx); err != nil {
			return err
		}
		if c.frontier.countsByState[urlStateQueued] == 0 {
			return c.checkResult(ctx)
		}
	}
}

// resolveEntry loads the entry page unless c.options.EntryPage is set, and derives c.scope and c.info.Identity from it.
// A refresh therefore follows an entry URL that now redirects to a new version.
func (c *crawler) resolveEntry(ctx context.Context) (entryPage *EntryPage, err error) {
	err = c.withSession(ctx, c.scope, func(ctx context.Context, s requestSession) error {
		entryPage = c.options.EntryPage
		if entryPage == nil {
			original, err := scope.ParseURL(cmp.Or(c.info.Entry, c.info.URL))
			if err != nil {
				return err
			}
			if entryPage, err = s.LoadEntryPage(ctx, s.settings, original); err != nil {
				return err
			}
		}
		requested := c.options.RequestedScope
		if requested != nil && entryPage.Scope.Key != c.scope.Key &&
			!requested.MatchesIndexedSite(entryPage.Scope, c.info.Entry) {
			if entryPage, err = s.LoadEntryPage(ctx, s.settings, *requested); err != nil {
				return err
			}
			c.info.Entry = requested.Entry.URL.String()
		}
		c.scope = entryPage.Scope
		c.info.URL = c.scope.String()
		c.info.Identity = s.settings.Identity(c.scope.Root)
		c.info.IsPrivate = entryPage.NoStore
		c.info.Title = entryPage.Page.Title
		return nil
	})
	return entryPage, err
}

// drainQueue requests targets until none is queued or the page limit is reached.
func (c *crawler) drainQueue(ctx context.Context) error {
	ticker := time.NewTicker(commitInterval)
	defer ticker.Stop()
	for {
		if err := cmp.Or(ctx.Err(), c.startRequests(ctx)); err != nil || c.inFlightCount == 0 {
			return err
		}
		var isCommitDue bool
		select {
		case r := <-c.results:
			if err := c.handleResult(ctx, r); err != nil {
				return err
			}
			isCommitDue = c.writer.IsFull()
		case <-ticker.C:
			isCommitDue = c.writer.HasPending()
		}
		if isCommitDue {
			if err := c.commit(false); err != nil {
				return err
			}
		}
	}
}

// startRequests starts requests until the concurrency limit or c.info.MaxPages is reached.
func (c *crawler) startRequests(ctx context.Context) error {
	for c.inFlightCount < c.options.Client.concurrency && c.writer.PageCount()+c.inFlightCount < c.info.MaxPages {
		t, b := c.frontier.queue.pop()
		switch {
		case t == nil:
			return nil
		case c.frontier.hasHTMLVariant(t):
			c.frontier.setState(t, urlStateDuplicate)
		case c.trapDetector.isTrap(t):
			c.frontier.setState(t, urlStateTrap)
		case c.nonPageProbes[scope.GetExtension(t.key)] >= maxNonPageProbes:
			c.frontier.setState(t, urlStateUnsupported)
		default:
			if err := c.startRequest(ctx, t, b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *crawler) startRequest(ctx context.Context, t *crawlTarget, b *bucket) error {
	u, err := url.Parse(t.url)
	if err != nil {
		return err
	}
	r := loadResult{target: t, bucket: b}
	if r.cachedPage, err = c.previousIndex.findPage(t.key); err != nil {
		return err
	}
	t.isInFlight = true
	t.attemptCount++
	b.inFlightCount++
	c.inFlightCount++
	c.workers.Go(func() {
		r.err = c.withSession(ctx, c.scope, func(ctx context.Context, s requestSession) (err error) {
			r.Response, err = s.loadPage(ctx, access.Request{URL: u, Validators: r.cachedPage.validators()})
			return err
		})
		c.results <- r
	})
	return nil
}

func (c *crawler) handleResult(ctx context.Context, r loadResult) error {
	r.target.isInFlight = false
	r.bucket.inFlightCount--
	c.inFlightCount--
	switch {
	case ctx.Err() != nil:
		return ctx.Err() // the request was canceled, and its target stays queued
	case r.err != nil:
		return c.recordFailure(r)
	}
	return c.recordPage(ctx, r)
}

// errAccessChanged is the error for a crawl whose access.Identity has changed since it started.
var errAccessChanged = errors.New("the crawl's settings have changed")

// withSession calls callback with a session for the scope within, under the project's current settings, so that a new
// deny rule ends the crawl. It is safe for concurrent use once c.scope and c.info.Identity are final.
func (c *crawler) withSession(
	ctx context.Context,
	within scope.Scope,
	callback func(context.Context, requestSession) error,
) error {
	ctx, current, release, err := c.options.Renew(ctx)
	if err != nil {
		return errcode.Errorf(errcode.InvalidConfig, "%w: %w", errAccessChanged, err)
	}
	defer release()
	if current.Identity(c.scope.Root) != c.info.Identity || !current.CanContactSites() {
		return errcode.Errorf(errcode.InvalidConfig,
			"%w: the proxy, DNS servers, reader or saved headers differ", errAccessChanged)
	}
	_, err = panics.Call(func() (struct{}, error) {
		return struct{}{}, callback(ctx, requestSession{Client: c.options.Client, settings: current, scope: within})
	})
	return err
}

func (c *crawler) commit(isFinal bool) error {
	c.info.Pages = c.writer.PageCount()
	c.info.Queued = c.frontier.countsByState[urlStateQueued]
	c.info.ConnectionLog = c.connectionRecorder.Snapshot()
	c.info.Caveats, c.info.Incomplete = c.listCaveats()
	if err := c.writer.Commit(c.info, isFinal); err != nil {
		return &writeError{fmt.Errorf("cannot write the index: %w", err)}
	}
	err := c.options.OnCommit(c.info)
	if isFinal {
		return nil // the crawl has ended, so OnCommit's error is irrelevant
	}
	return err
}
