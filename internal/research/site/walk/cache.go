package walk

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/robots"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/site/sitemap"
)

const (
	// cacheTTL is the lifetime of a cache entry.
	cacheTTL        = 5 * time.Minute
	maxCacheBytes   = 16 << 20
	maxCacheEntries = 256
)

// Cache contains recently read sitemaps and page links. The zero value is ready to use.
type Cache struct {
	mu          sync.Mutex
	entries     []*cacheEntry // in order of insertion
	byteCount   int           // the estimated memory of entries
	expiryTimer *time.Timer
}

// A cacheEntry is one site's sitemaps or one page's links. It is visible only to requests with the same route and
// credentialDigest.
type cacheEntry struct {
	route, credentialDigest string
	url                     *url.URL // the site's root, or the page

	sitemaps *siteMaps // nil for a page
	isDomain bool      // the value of scope.Scope.IsDomain for the site
	links    page.Links

	createdAt time.Time
	size      int
}

type siteMaps struct {
	robots  *robots.Rules
	entries []sitemap.ResolvedEntry
}

func newCacheEntry(a access.Settings, u *url.URL) *cacheEntry {
	return &cacheEntry{route: a.Guard.RouteKey(), credentialDigest: a.CredentialDigest(u), url: u, createdAt: time.Now()}
}

func (e *cacheEntry) hasSameVisibility(other *cacheEntry) bool {
	return e.route == other.route && e.credentialDigest == other.credentialDigest
}

func (c *Cache) put(entry *cacheEntry) {
	if entry.size > maxCacheBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A page's entry replaces its earlier one, so that paginated reads do not evict other entries.
	for i, old := range slices.Backward(c.entries) {
		if entry.sitemaps == nil && old.sitemaps == nil && *entry.url == *old.url && entry.hasSameVisibility(old) {
			c.deleteAt(i)
			break
		}
	}
	c.entries = append(c.entries, entry)
	c.byteCount += entry.size
	c.evict()
}

func (c *Cache) deleteAt(i int) {
	c.byteCount -= c.entries[i].size
	c.entries = slices.Delete(c.entries, i, i+1)
}

// evict deletes expired entries and those beyond the limits, and schedules its next call. c.mu must be held.
func (c *Cache) evict() {
	for len(c.entries) > 0 &&
		(c.byteCount > maxCacheBytes || len(c.entries) > maxCacheEntries || time.Since(c.entries[0].createdAt) >= cacheTTL) {
		c.deleteAt(0)
	}
	if c.expiryTimer == nil && len(c.entries) > 0 {
		c.expiryTimer = time.AfterFunc(cacheTTL-time.Since(c.entries[len(c.entries)-1].createdAt), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.expiryTimer = nil
			c.evict()
		})
	}
}

// Clear deletes all entries and stops the expiry timer.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expiryTimer != nil {
		c.expiryTimer.Stop()
	}
	c.entries = nil
	c.byteCount = 0
	c.expiryTimer = nil
}

// listEntries returns the unexpired entries for u's origin that are visible to a, newest first.
func (c *Cache) listEntries(a access.Settings, u *url.URL) (entries []*cacheEntry) {
	caller := newCacheEntry(a, u)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range slices.Backward(c.entries) {
		if entry.hasSameVisibility(caller) && weburl.IsSameOrigin(entry.url, u) && time.Since(entry.createdAt) < cacheTTL {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (c *Cache) findSitemaps(a access.Settings, site scope.Scope) *siteMaps {
	for _, entry := range c.listEntries(a, site.Root) {
		if entry.sitemaps != nil && scope.ComputePageKey(entry.url) == site.Key && entry.isDomain == site.IsDomain {
			return entry.sitemaps
		}
	}
	return nil
}

func (c *Cache) putSitemaps(a access.Settings, site scope.Scope, sitemaps *siteMaps) {
	if weburl.HasSecret(site.Entry.URL) {
		return
	}
	const entryOverheadBytes = 64
	entry := newCacheEntry(a, site.Root)
	entry.sitemaps = sitemaps
	entry.isDomain = site.IsDomain
	for _, e := range sitemaps.entries {
		entry.size += entryOverheadBytes + len(e.Key) + len(e.Title) + len(e.Text)
	}
	c.put(entry)
}

// PutLinks caches the links of p, which was requested as rawURL under a. It ignores a URL with userinfo or a query,
// because such a page may be private.
func (c *Cache) PutLinks(a access.Settings, rawURL string, p *page.Page) {
	if p.Links.Lines == "" || strings.ContainsAny(rawURL, "@?") || strings.Contains(p.URL, "?") {
		return
	}
	if u, err := url.Parse(p.URL); err == nil {
		entry := newCacheEntry(a, u)
		entry.links = p.Links
		entry.size = len(p.Links.Lines)
		c.put(entry)
	}
}

// VisitURLs calls visit with each cached link and sitemap entry from root's origin that is visible to a. u is nil for
// an invalid link.
func (c *Cache) VisitURLs(a access.Settings, root *url.URL, visit func(u *url.URL, title string)) {
	type resolvedLink struct {
		url       *url.URL
		text      string
		isVisited bool
	}
	links := scope.NewLinkCache(false, func(u *url.URL, link page.Link) *resolvedLink {
		return &resolvedLink{url: u, text: link.Text}
	})
	for _, entry := range c.listEntries(a, root) {
		for link := range links.Values(entry.links) {
			if !link.isVisited {
				link.isVisited = true
				visit(link.url, link.text)
			}
		}
		if entry.sitemaps != nil {
			for _, e := range entry.sitemaps.entries {
				visit(e.URL, e.Title)
			}
		}
	}
}
