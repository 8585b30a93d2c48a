package crawl

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	// maxConsecutiveFailures is the number of consecutive transient errors that ends the crawl.
	maxConsecutiveFailures = 20
	// maxAttempts is the attempt limit of a URL after a transient error, and maxThrottledAttempts after HTTP 429 or
	// Retry-After.
	maxAttempts          = 2
	maxThrottledAttempts = 5
	// maxEmptyDepth is the number of consecutive unstored pages on a link path, after which links are not followed.
	maxEmptyDepth = 2
)

// recordPage stores the page in r, a successful result, and adds its links to the frontier. An error ends the crawl.
func (c *crawler) recordPage(ctx context.Context, r loadResult) (err error) {
	c.consecutiveFailures = 0
	c.connectionRecorder.Merge(r.ConnectionLog)
	t := c.frontier.resolveRedirect(r.target, r.URL)
	if t != r.target && r.cachedPage != nil {
		c.previousIndex.redirectCounts[t.key]++
	}
	if t.state.isStored() {
		return nil
	}
	isNotModified := r.Page == nil
	if isNotModified {
		if r.Page, err = c.previousIndex.file.ReadPage(r.cachedPage.meta); err != nil {
			return err
		}
	}
	c.trapDetector.recordPage(t, r.Page)
	c.info.HasScripts = c.info.HasScripts || r.Page.Links.HasScripts
	t.wasRendered = r.Page.Method == api.MethodHeadless
	textHash := index.HashText(r.Page)
	state := c.classifyPage(t, r, textHash, isNotModified)
	c.frontier.setState(t, state)
	if state == urlStateDuplicate && r.cachedPage != nil && r.cachedPage.meta.TextHash != textHash {
		c.previousIndex.duplicateCounts[textHash]++
	}

	t.emptyDepth = r.target.emptyDepth + 1
	if state.isStored() || state == urlStateNoStore {
		t.emptyDepth = 0
	}
	var edges []index.Edge
	switch {
	case t.emptyDepth > maxEmptyDepth:
	case isNotModified:
		edges = c.addCachedLinks(t, r.cachedPage.edges)
	default:
		edges = c.addLinks(t, r.Page)
	}
	if !isNotModified && isDoxygenMainPage(r.URL, r.Page) {
		edges = nil // without edges, a refresh requests the page unconditionally and reads the menus again
		if err := c.addDoxygenMenus(ctx, r.URL); err != nil {
			return err
		}
	}
	if !state.isStored() {
		return nil
	}
	meta := index.PageMeta{Key: t.key, URL: t.url, Title: r.Page.Title, TextHash: textHash, CheckedAt: time.Now()}
	if state == urlStateStored { // a partial page is stored without validators, so that a refresh retries the render
		meta.ETag = r.ETag
		meta.LastModified = r.LastModified
	}
	c.textHashes[textHash] = true
	return c.writer.AddPage(meta, r.Page, edges)
}

// classifyPage returns the state for t, given its result r and textHash. isNotModified is true for HTTP 304.
func (c *crawler) classifyPage(t *crawlTarget, r loadResult, textHash int64, isNotModified bool) urlState {
	p := r.Page
	if scope.HasAssetExtension(r.URL) && t.id != entryID {
		if isHTML := isNotModified || p.Links.Base != ""; !isHTML {
			c.nonPageProbes[scope.GetExtension(t.key)]++
			return urlStateUnsupported
		}
		delete(c.nonPageProbes, scope.GetExtension(t.key))
	}
	switch {
	case r.NeedsBrowser && (t.id == entryID || p.Content == ""):
		return urlStateUnrendered
	case strings.TrimSpace(p.Content) == "":
		return urlStateEmpty
	case len(p.Content) > index.MaxPageBytes:
		return urlStateUnsupported
	case c.textHashes[textHash] || c.isQueryViewOfStored(t, p):
		return urlStateDuplicate
	case r.NoStore && !c.info.IsPrivate:
		return urlStateNoStore
	case r.NeedsBrowser:
		return urlStatePartial
	}
	return urlStateStored
}

// isQueryViewOfStored reports whether p.Canonical is a stored page that differs from t only in its query. Other
// canonical URLs are ignored, because many sites set the home page as the canonical URL of every page.
func (c *crawler) isQueryViewOfStored(t *crawlTarget, p *page.Page) bool {
	canonicalURL := scope.ParsePageURL(p.CanonicalURL, nil)
	if canonicalURL == nil {
		return false
	}
	canonical := c.frontier.byKey[scope.ComputePageKey(canonicalURL)]
	return canonical != nil && canonical.state.isStored() && trimQuery(canonical.key) == trimQuery(t.key)
}

// addLinks adds the targets of p, the page of source, to the frontier. It returns the links as a non-nil slice.
func (c *crawler) addLinks(source *crawlTarget, p *page.Page) []index.Edge {
	c.linkSource = source
	edges := []index.Edge{}
	for edge := range c.linkCache.Values(scope.GetPageLinks(p)) {
		if edge.Target != 0 && (len(edges) == 0 || edges[len(edges)-1] != edge) {
			edges = append(edges, edge)
		}
	}
	return edges
}

// addLink adds u, the target of link, to the frontier. It returns the zero Edge if u is nil or out of scope.
// c.linkCache memoizes it.
func (c *crawler) addLink(u *url.URL, link page.Link) index.Edge {
	if u == nil || !c.scope.Contains(u) {
		return index.Edge{}
	}
	return c.addEdge(c.linkSource, c.scope.WithRootOrigin(u), c.filter().CheckLink(u, link))
}

func (c *crawler) filter() scope.Filter { return scope.Filter{SignedIn: c.info.SignedIn} }

func (c *crawler) addEdge(source *crawlTarget, u *url.URL, skip scope.SkipReason) index.Edge {
	t, queued := c.frontier.add(u, skip, false)
	if t == nil {
		return index.Edge{}
	}
	if queued {
		t.emptyDepth = source.emptyDepth
		t.isQueryVariant = hasQuery(t.key) && hasQuery(source.key) && trimQuery(t.key) == trimQuery(source.key)
	}
	return index.Edge{Target: int32(t.id), IsSkipped: skip != scope.NotSkipped}
}

// recordFailure retries the failed request in r, or records its state. An error ends the crawl.
func (c *crawler) recordFailure(r loadResult) error {
	t := r.target
	state := urlStateFailed
	switch code := errcode.CodeOf(r.err); {
	case errors.Is(r.err, errAccessChanged):
		return r.err
	case access.IsSignInRequired(r.err):
		state = urlStateSignIn
	case access.GetSkipReason(r.err) != scope.NotSkipped:
		state = urlState(access.GetSkipReason(r.err))
	case load.IsGone(r.err) && r.cachedPage != nil:
		state = urlStateGone
	case load.IsGone(r.err):
		state = urlStateNotFound
	case code == errcode.UnsupportedContent, code == errcode.TooLarge:
		state = urlStateUnsupported
		if u, err := url.Parse(t.url); err == nil && scope.HasAssetExtension(u) {
			c.nonPageProbes[scope.GetExtension(t.key)]++
		}
	case access.IsTransientError(r.err):
		c.consecutiveFailures++
		if c.consecutiveFailures >= maxConsecutiveFailures {
			return r.err
		}
		if c.scheduleRetry(t, r.err) {
			return nil
		}
	}
	if skip, ok := errors.AsType[*scope.SkipError](r.err); ok && r.cachedPage != nil && state != urlStateDisallowed {
		c.previousIndex.redirectCounts[trimQuery(scope.ComputePageKey(skip.URL))]++
	}
	switch {
	case t.id == entryID:
		return ExplainEntryError(c.scope, r.err)
	case t.state != urlStateQueued:
		return nil // another target redirected to t while the request was in flight
	case (state == urlStateFailed || state == urlStateSignIn) && r.cachedPage != nil:
		return c.retainCachedPage(t, r.cachedPage, state)
	}
	c.frontier.setState(t, state)
	return nil
}

// scheduleRetry queues t again with low priority after err. It returns false if t has reached its attempt limit.
func (c *crawler) scheduleRetry(t *crawlTarget, err error) bool {
	isThrottled := download.GetStatus(err) == http.StatusTooManyRequests
	hasRetryAfter := download.GetRetryDelay(err) > 0
	limit := int8(maxAttempts)
	if isThrottled || hasRetryAfter {
		limit = maxThrottledAttempts
	}
	if isThrottled && !hasRetryAfter {
		c.options.Client.limiter.pauseFor(time.Second << (t.attemptCount - 1))
	}
	u, parseErr := url.Parse(t.url)
	if t.attemptCount >= limit || t.state != urlStateQueued || parseErr != nil {
		return false
	}
	c.frontier.queue.push(t, u, true)
	return true
}
