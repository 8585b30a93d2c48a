package crawl

import (
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/edition"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

const (
	// maxFrontierBytes bounds the memory of one crawl's URLs, to about 150,000 typical ones.
	maxFrontierBytes    = 48 << 20
	targetOverheadBytes = 160 // the memory of a crawlTarget without its strings
	entryID             = 1
)

// A crawlTarget is a URL that the crawl has discovered.
type crawlTarget struct {
	id       int
	url, key string
	state    urlState

	isInFlight bool
	// isOnlyInSitemap is true if the URL occurs in a sitemap and in no link.
	isOnlyInSitemap bool
	// isQueryVariant is true if the referring page has the same path and a different query.
	isQueryVariant bool
	wasRendered    bool
	attemptCount   int8
	// emptyDepth is the number of consecutive unstored pages on the link path to this target.
	emptyDepth int8
}

// A frontier is all targets of a crawl, and the queue of those that have not been requested.
type frontier struct {
	onChange func(index.URLRecord)

	targets       []*crawlTarget // indexed by ID minus 1
	byKey         map[string]*crawlTarget
	countsByState map[urlState]int
	queue         *targetQueue

	byteCount     int // the estimated memory of targets
	hasOverflowed bool
}

func newFrontier(preference edition.Preference, onChange func(index.URLRecord)) *frontier {
	return &frontier{
		onChange: onChange, byKey: map[string]*crawlTarget{}, countsByState: map[urlState]int{}, queue: newQueue(preference),
	}
}

// restoreTarget adds the target in record, from an interrupted crawl. It queues the target again if its request failed.
func (f *frontier) restoreTarget(record index.URLRecord) {
	u, err := url.Parse(record.URL)
	if err != nil {
		u = new(url.URL) // the target is inserted anyway, so that the IDs are consecutive
		record.Outcome = string(urlStateTrap)
	}
	t := f.insert(record.URL, scope.ComputePageKey(u), urlState(record.Outcome))
	switch t.state {
	case urlStateQueued:
		f.queue.push(t, u, isLowPriority(u))
	case urlStateFailed, urlStateUnrendered, urlStateSignIn:
		f.setState(t, urlStateQueued)
		f.queue.push(t, u, true)
	case urlStateStored:
		f.queue.recordEdition(u)
	}
}

func (f *frontier) insert(rawURL, key string, state urlState) *crawlTarget {
	if start := strings.Index(rawURL, key); start >= 0 {
		key = rawURL[start : start+len(key)] // shares the memory of rawURL
	}
	t := &crawlTarget{id: len(f.targets) + 1, url: rawURL, key: key, state: state}
	f.targets = append(f.targets, t)
	f.byKey[key] = t
	f.countsByState[state]++
	f.byteCount += len(rawURL) + len(key) + targetOverheadBytes
	return t
}

func (f *frontier) createTarget(rawURL, key string, state urlState) *crawlTarget {
	t := f.insert(rawURL, key, state)
	f.saveTarget(t)
	return t
}

func (f *frontier) saveTarget(t *crawlTarget) {
	f.onChange(index.URLRecord{ID: t.id, URL: t.url, Outcome: string(t.state)})
}

func (f *frontier) setState(t *crawlTarget, state urlState) {
	f.countsByState[t.state]--
	f.countsByState[state]++
	t.state = state
	f.saveTarget(t)
}

// isLowPriority reports whether u has a query, an asset extension or the extension of an alternative format.
func isLowPriority(u *url.URL) bool {
	return u.RawQuery != "" || scope.ListHTMLVariantKeys(u.Path) != nil || scope.HasAssetExtension(u)
}

// add returns the target for u, or nil if the frontier is full. It queues the target unless skip is set or u was
// already requested. isListed is true if u is from a sitemap.
func (f *frontier) add(u *url.URL, skip scope.SkipReason, isListed bool) (t *crawlTarget, queued bool) {
	key := scope.ComputePageKey(u)
	t = f.byKey[key]
	switch {
	case t == nil && f.byteCount > maxFrontierBytes:
		f.hasOverflowed = true
		return nil, false
	case t == nil && skip != scope.NotSkipped:
		return f.createTarget(textutil.TakePrefix(weburl.Redact(u.String()), scope.MaxURLBytes), key, urlState(skip)), false
	case t == nil:
		t = f.createTarget(u.String(), key, urlStateQueued)
	case skip != scope.NotSkipped:
		return t, false
	case t.state.isLinkSkip() && t.attemptCount == 0: // an earlier link to u was skipped because of its text
		f.setState(t, urlStateQueued)
	case t.state == urlStateQueued && t.isOnlyInSitemap && !isListed: // a link raises the priority of a sitemap entry
	default:
		return t, false
	}
	t.isOnlyInSitemap = isListed
	f.queue.push(t, u, isListed || isLowPriority(u))
	return t, true
}

// resolveRedirect returns the target for finalURL, the URL of t after redirects. If that is a different target, it sets
// t's state to urlStateMoved.
func (f *frontier) resolveRedirect(t *crawlTarget, finalURL *url.URL) *crawlTarget {
	key := scope.ComputePageKey(finalURL)
	if key == t.key {
		t.url = finalURL.String()
		return t
	}
	f.setState(t, urlStateMoved)
	if existing := f.byKey[key]; existing != nil {
		return existing
	}
	return f.createTarget(finalURL.String(), key, urlStateQueued)
}

// hasHTMLVariant reports whether t is an alternative format, such as Markdown, of an HTML page that is already stored.
func (f *frontier) hasHTMLVariant(t *crawlTarget) bool {
	return slices.ContainsFunc(scope.ListHTMLVariantKeys(t.key), func(key string) bool {
		variant := f.byKey[key]
		return variant != nil && (variant.state.isStored() || variant.state == urlStateDuplicate)
	})
}
