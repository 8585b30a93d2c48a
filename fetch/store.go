package fetch

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"webagentd/fetch/cache"
	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/flight"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/ipc/api"
)

// store serves pages from the cache, and merges concurrent reads of one page.
type store struct {
	cache   *cache.Cache
	flights flight.Group[flightKey, readResult]
	// lifetimeCtx is canceled by stop, which ends the reads that continue after a prefix was returned.
	lifetimeCtx    context.Context
	cancelLifetime context.CancelFunc
}

// readResult is a page from a source or the cache. Concurrent requests share it, so never append to caveats in place.
type readResult struct {
	entry     *cache.Entry
	isCached  bool
	isExpired bool // see Result.IsExpired
	noStore   bool
	// noStoreRedirect forbids storing the page under the requested URL, but not under its final URL.
	noStoreRedirect bool
	caveats         []string
}

// flightKey identifies the requests that can share one read. Equal cache keys are not sufficient.
type flightKey struct {
	cacheKey         cache.Key
	policyKey        string
	renderMode       api.Render
	bypassesCache    bool
	guessedHTTPS     bool
	isTransient      bool
	timeout          time.Duration
	requestBudget    *download.RequestBudget
	exclusiveRequest *resolvedRequest // set if the request has a CheckRedirect function, which makes the key unique
}

func newFlightKey(r resolvedRequest, pageSource source) flightKey {
	key := flightKey{
		cacheKey:      r.getCacheKey(pageSource, r.link.URL),
		policyKey:     r.Guard.Key(),
		renderMode:    r.Render,
		bypassesCache: r.Fresh,
		guessedHTTPS:  r.link.GuessedHTTPS,
		isTransient:   r.Transient,
		timeout:       pageSource.timeout,
		requestBudget: r.RequestBudget,
	}
	if r.CheckRedirect != nil {
		key.exclusiveRequest = new(r)
	}
	return key
}

// findCopy returns the newest entry of pageSource that is visible to r, or nil, and its key.
func (s *store) findCopy(r resolvedRequest, pageSource source) (*cache.Entry, cache.Key) {
	key := r.getCacheKey(pageSource, r.link.URL)
	entry := s.cache.Get(key)
	if !r.isVisible(entry) {
		entry = nil
	}
	if r.Transient {
		transientKey := getTransientKey(key)
		if transient := s.cache.GetFromMemory(transientKey); r.isVisible(transient) &&
			chooseNewer(entry, transient) == transient {
			return transient, transientKey
		}
	}
	if entry == nil {
		buildKey := func(policyKey string) cache.Key { return r.buildCacheKey(policyKey, pageSource, r.link.URL) }
		if migrated, migratedKey := s.cache.FindFormatOne(r.Guard, r.link.URL, buildKey); migrated != nil {
			return migrated, migratedKey
		}
	}
	return entry, key
}

// isCompatibleWith reports whether entry, which may be nil, is compatible with r's render mode. The modes auto and
// never share a cache key, because they produce the same result for most pages.
func (r resolvedRequest) isCompatibleWith(entry *cache.Entry) bool {
	return entry != nil && (entry.Page.Method != api.MethodHeadless || r.Render != api.RenderNever)
}

// isSatisfiedBy reports whether entry, which may be nil, can be returned for r without a request.
func (r resolvedRequest) isSatisfiedBy(entry *cache.Entry) bool {
	if r.Fresh || !r.isCompatibleWith(entry) || !isFresh(entry) {
		return false
	}
	wouldRender := needsRender(entry) && r.Render != api.RenderNever
	return !wouldRender && (entry.ConnectionLog == nil || !r.Guard.AllowsAnyRefused(*entry.ConnectionLog))
}

func (r resolvedRequest) newCachedResult(entry *cache.Entry) readResult {
	result := readResult{entry: entry, isCached: true, caveats: getAgeCaveats(entry)}
	if entry.NeedsBrowser {
		result.caveats = append(result.caveats, r.newLoadRequest().FormatShellCaveat(nil))
	}
	return result
}

// readWithFallback returns the result of the first of sources that succeeds, or a stale copy if the site is unreachable.
func (s *store) readWithFallback(ctx context.Context, r resolvedRequest, sources []source) (readResult, error) {
	if entry := s.findContinuedCopy(r, sources); entry != nil {
		result := r.newCachedResult(entry)
		result.isExpired = !isFresh(entry)
		return result, nil
	}
	var result readResult
	var err error
	var fallbacks []*fallbackDecision
	for _, pageSource := range sources {
		result, err = s.readCached(ctx, r, pageSource)
		if err == nil || pageSource.checkFallback == nil || ctx.Err() != nil {
			break
		}
		next := pageSource.checkFallback(err)
		if next == nil {
			break
		}
		fallbacks = append(fallbacks, next)
	}
	if stale, ok := s.findStaleCopy(r, sources, err); ok {
		return stale, nil
	}
	var fallbackCaveats []string
	for _, usedFallback := range fallbacks {
		if usedFallback.caveat != "" {
			fallbackCaveats = append(fallbackCaveats, usedFallback.caveat)
		}
		if usedFallback.onSuccess != nil && err == nil && !result.isCached {
			usedFallback.onSuccess()
		}
	}
	result.caveats = slices.Concat(fallbackCaveats, result.caveats)
	return result, err
}

// readCached returns a fresh cached copy for r, or else starts or joins a read by pageSource.
func (s *store) readCached(ctx context.Context, r resolvedRequest, pageSource source) (readResult, error) {
	stored, _ := s.findCopy(r, pageSource)
	if r.isSatisfiedBy(stored) {
		return r.newCachedResult(stored), nil
	}
	if r.allowsPrefix(stored) {
		return s.readOrReturnPrefix(ctx, r,
			func(ctx context.Context) (readResult, error) { return s.readShared(ctx, r, pageSource) })
	}
	return s.readShared(ctx, r, pageSource)
}

// readShared starts or joins a read of r's page by pageSource.
func (s *store) readShared(ctx context.Context, r resolvedRequest, pageSource source) (readResult, error) {
	result, err := s.flights.Do(ctx, newFlightKey(r, pageSource), func(ctx context.Context) (readResult, error) {
		return s.refreshEntry(ctx, r, pageSource)
	})
	if err != nil && ctx.Err() != nil {
		err = errcode.Errorf(errcode.Timeout, "reading %s took more than %s", r.link.URL.Host, r.timeout).
			WithHint("try again later, or with a longer timeout")
	}
	return result, err
}

// refreshEntry reads r's page with pageSource, and updates the cache.
func (s *store) refreshEntry(ctx context.Context, r resolvedRequest, pageSource source) (readResult, error) {
	stored, storedKey := s.findCopy(r, pageSource)
	if r.isSatisfiedBy(stored) {
		return r.newCachedResult(stored), nil // another read finished just before this one started
	}
	previous := stored
	// A copy that another release converted is not revalidated, because a 304 would preserve the old conversion.
	if r.Fresh && !pageSource.alwaysRevalidates || !r.isCompatibleWith(stored) || stored.ProgramVersion != version.Current {
		previous = nil
	}
	ctx, recorder := guard.WithRecorder(ctx)
	result, err := pageSource.readPage(ctx, previous)
	key := r.getCacheKey(pageSource, r.link.URL)
	if invalidatesCopy(err) {
		if stored != nil {
			s.cache.Delete(storedKey)
		}
		s.cache.PutInMemory(getContinuationKey(key), nil)
	}
	if err != nil {
		return readResult{}, err
	}
	connections := recorder.Snapshot()
	if len(connections.Connected) == 0 {
		return result, nil // no request was sent, so result is the cached copy
	}
	// Record the requested host even if a reader contacted only an API host, so that visibility depends on both.
	requestedEndpoint := guard.NewEndpoint(r.link.URL)
	if !slices.ContainsFunc(connections.Connected, func(c guard.Endpoint) bool { return c.Host == requestedEndpoint.Host }) {
		connections.Connected = append(connections.Connected, requestedEndpoint)
	}
	result.entry.ConnectionLog = &connections
	result.entry.ProgramVersion = version.Current
	result.entry.ChangedAt = getChangeTime(stored, result.entry.Page)
	r.setSecondaryKeys(result.entry, pageSource)
	isChanged := stored != nil && result.entry.ChangedAt.After(stored.ChangedAt)
	if (isChanged || r.Fresh) && !r.Transient && !result.entry.NeedsBrowser {
		isOutdated := func(otherKey cache.Key, other *cache.Entry) bool {
			return otherKey != storedKey && other.Page.Content != result.entry.Page.Content
		}
		s.deleteLoadedCopies(r, r.link.URL, isOutdated)
		if finalURL, err := url.Parse(result.entry.Page.URL); err == nil && finalURL.String() != r.link.URL.String() {
			s.deleteLoadedCopies(r, finalURL, isOutdated)
		}
	}
	s.replaceEntry(r, key, result, stored, storedKey)
	return result, nil
}

// replaceEntry stores result under key. stored is the previous entry or nil, and storedKey is its key.
func (s *store) replaceEntry(r resolvedRequest, key cache.Key, result readResult, stored *cache.Entry, storedKey cache.Key) {
	if result.entry.NeedsBrowser && stored != nil && stored.Page.Method == api.MethodHeadless && !result.noStore {
		return // an app shell does not replace the rendered page
	}
	isStorable := !result.noStore && !result.noStoreRedirect
	if r.Transient && isStorable {
		s.cache.PutInMemory(getTransientKey(key), result.entry)
		return
	}
	if stored != nil && (storedKey != key || !isStorable) {
		s.cache.Delete(storedKey)
	}
	if isStorable {
		s.cache.Put(key, result.entry)
		return
	}
	s.cache.PutInMemory(getContinuationKey(key), result.entry)
	finalKey := result.entry.FinalKey
	if !result.noStore && !r.Transient && finalKey != key && finalKey != (cache.Key{}) {
		s.cache.Put(finalKey, result.entry)
	}
}

// invalidatesCopy reports whether err means that a cached copy must not be served again, even as a stale copy.
func invalidatesCopy(err error) bool {
	return load.IsPermanent(err) || errcode.CodeOf(err) == errcode.AddressRefused
}

// findStaleCopy returns the newest expired copy from any of sources, if readErr shows that the site is unreachable.
func (s *store) findStaleCopy(r resolvedRequest, sources []source, readErr error) (readResult, bool) {
	if r.Fresh || !load.IsUnreachable(readErr) {
		return readResult{}, false
	}
	var newest *cache.Entry
	for _, pageSource := range sources {
		if entry, _ := s.findCopy(r, pageSource); r.isCompatibleWith(entry) && !entry.NeedsBrowser && allowsStale(entry) {
			newest = chooseNewer(newest, entry)
		}
	}
	if newest == nil {
		return readResult{}, false
	}
	caveat := fmt.Sprintf("this is a stale copy from %s ago, because the site cannot be reached: %v",
		textutil.FormatDuration(time.Since(newest.ValidatedAt)), readErr)
	return readResult{entry: newest, isCached: true, caveats: []string{caveat}}, true
}
