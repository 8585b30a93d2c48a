// Package fetch turns a URL into a page. It chooses the source that reads the URL (sources.go), and caches and
// shares the result (store.go). Package load does the downloading and rendering.
package fetch

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"webagentd/fetch/cache"
	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/fetch/reader"
	"webagentd/guard"
	"webagentd/internal/base/backend"
	"webagentd/ipc/api"
)

// DefaultTimeout applies to a fetch whose context has no deadline.
const DefaultTimeout = 30 * time.Second

// Result is a fetched page with the metadata of the request that returned it.
type Result struct {
	Page     *page.Page
	Cached   bool
	Fragment string   // the section of Page that the URL refers to
	Caveats  []string // caveats about this request; Page.Caveats has those about the content
	// NeedsBrowser is set if Page is an app shell that was not rendered. With an error, it is set if a browser might
	// pass the bot check or sign-in form.
	NeedsBrowser bool
	// IsExpired is set if Page is an expired copy, which was used because Request.Offset continues it.
	IsExpired     bool
	ConnectionLog *guard.ConnectionLog // the servers that supplied Page; nil for a copy in cache format 1
}

// Service fetches pages for all clients, which share its cache and its limits.
type Service struct {
	store         store
	offsetTracker *offsetTracker
	links         linkCache
	loader        *load.Loader
	cooldowns     backend.Tracker[backend.Health] // cooldowns of the readers' APIs
	batches       reader.Batches

	hitCount, missCount atomic.Uint64
}

// NewService returns a Service whose cache is in cacheDir and is limited to cacheBytes() bytes.
func NewService(cacheDir string, cacheBytes func() int64) *Service {
	lifetime, stop := context.WithCancel(context.Background())
	return &Service{
		store:         store{cache: cache.New(cacheDir, cacheBytes), lifetimeCtx: lifetime, cancelLifetime: stop},
		offsetTracker: newOffsetTracker(),
		links:         newLinkCache(),
		loader:        load.New(cacheDir),
	}
}

// Close waits for reads whose callers were canceled, and then flushes and closes the cache.
func (s *Service) Close() {
	s.store.cancelLifetime()
	s.store.flights.Wait()
	s.batches.Wait()
	s.loader.Close()
	s.store.cache.Close()
}

// Loader returns the loader that s uses. It bypasses the cache and the readers, and shares s's limits.
func (s *Service) Loader() *load.Loader { return s.loader }

// Fetch returns the page at request.URL. Errors are *errcode.Error.
func (s *Service) Fetch(ctx context.Context, options Options, request Request) (Result, error) {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	r, err := s.resolveRequest(ctx, options, request)
	if err != nil {
		return Result{}, err
	}
	if r.Fresh {
		s.loader.Downloads().ClearOutage(ctx, r.Guard, r.link.URL)
	}
	read, err := s.readFromSources(ctx, r)
	if download.GetStatus(err) == http.StatusNotFound {
		read, err = s.retryWithoutPunctuation(ctx, r, err)
	}
	if err == nil && reader.NeedsSource(read.entry.Page, r.link.Fragment) {
		r.Raw = true
		read, err = s.readFromSources(ctx, r)
	}
	if read.isCached {
		s.hitCount.Add(1)
	} else {
		s.missCount.Add(1)
	}
	if err != nil {
		return Result{NeedsBrowser: load.NeedsBrowser(err)}, r.newRedactor().RedactError(r.addSignInHint(ctx, err))
	}
	result := Result{
		Page:          read.entry.Page,
		Fragment:      r.link.Fragment,
		Cached:        read.isCached,
		NeedsBrowser:  read.entry.NeedsBrowser,
		IsExpired:     read.isExpired,
		ConnectionLog: read.entry.ConnectionLog,
	}
	lines, err := reader.SelectLines(result.Page, result.Fragment)
	if lines != nil {
		result.Page = lines.Freeze()
		result.Fragment = ""
	}
	result.Caveats = slices.Concat(s.offsetTracker.getCaveats(r, read, result.Page), read.caveats)
	return result, err
}

// CacheStatus returns the cache's size and hit counts.
func (s *Service) CacheStatus() api.CacheStatus {
	status := s.store.cache.Status()
	status.Hits = s.hitCount.Load()
	status.Misses = s.missCount.Load()
	return status
}

// ClearCache deletes every cached page.
func (s *Service) ClearCache() error { return s.store.cache.Clear() }

// TrimCache evicts pages until the cache is within its current size limit.
func (s *Service) TrimCache() { s.store.cache.Trim() }
