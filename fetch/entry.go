package fetch

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"webagentd/fetch/cache"
	"webagentd/fetch/freshness"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/textutil"
)

// ageCaveatThreshold is the age from which a reply reports the age of a cached copy.
const ageCaveatThreshold = time.Hour

func isFresh(entry *cache.Entry) bool {
	now := time.Now().Round(0) // strip the monotonic clock reading, which does not advance during system suspend
	return now.Before(entry.ExpiresAt) && !now.Before(entry.ValidatedAt)
}

// needsRender reports whether the browser could add content to entry's page.
func needsRender(entry *cache.Entry) bool { return entry.NeedsBrowser || entry.HasUnopenedParts }

// allowsStale reports whether entry's Cache-Control permits serving it after it has expired.
func allowsStale(entry *cache.Entry) bool {
	return !freshness.Parse(http.Header{"Cache-Control": {entry.CacheControl}}).MustRevalidate
}

// chooseNewer returns whichever of a and b has the later ValidatedAt. a may be nil.
func chooseNewer(a, b *cache.Entry) *cache.Entry {
	if a == nil || b.ValidatedAt.After(a.ValidatedAt) {
		return b
	}
	return a
}

func getAgeCaveats(entry *cache.Entry) []string {
	if age := time.Since(entry.ValidatedAt); age > ageCaveatThreshold {
		return []string{"this copy is from " + textutil.FormatDuration(age) + " ago; fetch it with fresh to read it again"}
	}
	return nil
}

// newStoredCopy converts entry, which may be nil, to a load.StoredCopy.
func newStoredCopy(entry *cache.Entry) (stored load.StoredCopy) {
	if entry == nil {
		return stored
	}
	stored = load.StoredCopy{
		Page: entry.Page, NeedsBrowser: entry.NeedsBrowser, HasUnopenedParts: entry.HasUnopenedParts, IsFresh: isFresh(entry),
	}
	stored.URL = entry.Page.URL
	stored.ETag = entry.ETag
	stored.LastModified = entry.LastModified
	return stored
}

// newAPIResult returns the result for p, which a reader or Firecrawl returned for r. It has the default lifetime.
func (r resolvedRequest) newAPIResult(ctx context.Context, p *page.Page) readResult {
	loaded := load.Result{Page: p.Freeze(), URL: r.link.URL, Header: http.Header{}, MaxLifetime: freshness.MaxLifetime}
	return newReadResult(ctx, r.Guard, loaded, nil)
}

// newReadResult builds the cache entry for loaded. previous is the entry that loaded.NotModified refers to.
func newReadResult(ctx context.Context, g *guard.Guard, loaded load.Result, previous *cache.Entry) readResult {
	var entry cache.Entry
	if loaded.NotModified {
		entry = *previous
	}
	entry.Page = loaded.Page
	entry.NeedsBrowser = loaded.NeedsBrowser
	entry.HasUnopenedParts = loaded.HasUnopenedParts
	if loaded.Header != nil {
		policy := mergeHeader(&entry, loaded.Header)
		entry.ValidatedAt = time.Now().Round(0)
		entry.ExpiresAt = entry.ValidatedAt.Add(policy.ResolveLifetime(ctx, g, loaded.URL))
	}
	if limit := entry.ValidatedAt.Add(loaded.MaxLifetime); limit.Before(entry.ExpiresAt) {
		entry.ExpiresAt = limit
	}
	return readResult{
		entry:           &entry,
		isCached:        loaded.NotModified,
		noStore:         loaded.NoStore,
		noStoreRedirect: loaded.NoStoreRedirect,
		caveats:         loaded.Caveats,
	}
}

// mergeHeader copies header's caching fields to entry and returns the resulting policy. A field that is absent from
// header is unchanged in entry, as RFC 9111 requires for a 304.
func mergeHeader(entry *cache.Entry, header http.Header) freshness.Policy {
	entry.CacheControl = cmp.Or(freshness.GetCacheControl(header), entry.CacheControl)
	entry.ExpiresHeader = cmp.Or(header.Get("Expires"), entry.ExpiresHeader)
	entry.ETag = cmp.Or(header.Get("ETag"), entry.ETag)
	entry.LastModified = cmp.Or(header.Get("Last-Modified"), entry.LastModified)
	return freshness.Parse(http.Header{
		"Cache-Control": {entry.CacheControl},
		"Expires":       {entry.ExpiresHeader},
		"Date":          {header.Get("Date")},
		"Age":           {header.Get("Age")},
	})
}
