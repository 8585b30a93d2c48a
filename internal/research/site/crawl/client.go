package crawl

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"webagentd/fetch"
	"webagentd/fetch/download"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/robots"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	// robotsTTL is the maximum cache lifetime of robots.txt in RFC 9309.
	robotsTTL = 24 * time.Hour
	// maxIneffectiveRenders is the number of consecutive renders without additional text after which only empty pages are
	// rendered.
	maxIneffectiveRenders = 3
)

// Client sends one crawl's requests. It applies the host's rate limit, robots.txt and the scope. It is safe for
// concurrent use.
type Client struct {
	limiter     *rateLimiter
	minInterval time.Duration // the minimum interval between requests; Crawl-delay may raise it
	concurrency int

	crawlDelay         atomic.Int64        // the last Crawl-delay that was applied, in nanoseconds
	tabSemaphore       *semaphore.Weighted // limits the crawl to one browser tab
	ineffectiveRenders atomic.Int32

	robotsMu       sync.Mutex
	robotsByOrigin map[string]cachedRobots
}

type cachedRobots struct {
	rules    *robots.Rules
	loadedAt time.Time
}

// NewClient returns a Client for site under the policy in a. If isAutomatic is true, it uses the lower rate of a
// background refresh.
func (l *Limiters) NewClient(ctx context.Context, a access.Settings, site scope.Scope, isAutomatic bool) *Client {
	c := &Client{
		limiter: l.get(scope.GetKeyHost(site.Key)), minInterval: publicHostInterval, concurrency: maxConcurrentRequests,
		tabSemaphore: semaphore.NewWeighted(1), robotsByOrigin: map[string]cachedRobots{},
	}
	if isAutomatic {
		c.minInterval = backgroundRefreshInterval
		c.concurrency = 1
	}
	if a.IsAllowListed(ctx, site.Root) {
		c.minInterval = 0
	}
	return c
}

// CrawlDelay returns the Crawl-delay in the site's robots.txt.
func (c *Client) CrawlDelay() time.Duration { return time.Duration(c.crawlDelay.Load()) }

// RemainingPause returns the remaining duration of the site's Retry-After. It is zero or negative if none applies.
func (c *Client) RemainingPause() time.Duration { return c.limiter.remainingPause() }

// A requestSession is a Client bound to one snapshot of the settings and to one scope.
type requestSession struct {
	*Client
	settings access.Settings
	scope    scope.Scope // requests and redirects outside it are skipped
	// maxCrawlDelay, if positive, is the upper limit of Crawl-delay for a synchronous request.
	maxCrawlDelay time.Duration
}

// loadRobots returns the rules of u's origin, from the cache if possible.
func (s requestSession) loadRobots(ctx context.Context, u *url.URL) (*robots.Rules, error) {
	s.robotsMu.Lock()
	defer s.robotsMu.Unlock()
	origin := weburl.GetOrigin(u)
	if cached, found := s.robotsByOrigin[origin]; found && time.Since(cached.loadedAt) < robotsTTL {
		return cached.rules, nil
	}
	wait := func(*url.URL) error { return s.limiter.wait(ctx, s.minInterval) }
	if err := wait(u); err != nil {
		return nil, err
	}
	rules, err := s.settings.LoadRobots(ctx, u, wait)
	if err != nil {
		s.limiter.pauseFor(download.GetRetryDelay(err))
		return nil, err
	}
	s.robotsByOrigin[origin] = cachedRobots{rules, time.Now()}
	return rules, nil
}

// waitForRateLimit blocks until the rate limit permits a request for u. It returns a *scope.SkipError if u is out of scope,
// contains a secret or is disallowed by robots.txt.
func (s requestSession) waitForRateLimit(ctx context.Context, u *url.URL) error {
	switch {
	case !s.scope.Contains(u):
		return &scope.SkipError{Reason: scope.SkipOutOfScope, URL: u}
	case weburl.HasSecret(u):
		return &scope.SkipError{Reason: scope.SkipSecret, URL: u}
	}
	rules, err := s.loadRobots(ctx, u)
	if err != nil {
		return err
	}
	if !rules.Allows(u) {
		return &scope.SkipError{Reason: scope.SkipDisallowed, URL: u}
	}
	s.crawlDelay.Store(int64(rules.CrawlDelay))
	return s.limiter.wait(ctx, max(s.minInterval, s.limitCrawlDelay(rules.CrawlDelay)))
}

// A requestTimer cancels a request after fetch.DefaultTimeout. It restarts after each rate-limit delay.
type requestTimer struct{ timer *time.Timer }

// suspend calls wait with the timer stopped, and then restarts it.
func (t requestTimer) suspend(wait func() error) error {
	t.timer.Stop()
	defer t.timer.Reset(fetch.DefaultTimeout)
	return wait()
}

// sendRequest acquires one of the host's request slots, applies the rate limit for u, and calls request with a timeout.
func (s requestSession) sendRequest(ctx context.Context, u *url.URL, request func(context.Context, requestTimer) error) error {
	if err := s.limiter.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.limiter.slots.Release(1)
	if err := s.waitForRateLimit(ctx, u); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(fetch.DefaultTimeout, func() {
		cancel(errcode.Errorf(errcode.Timeout, "%s took more than %s to send a page", u.Host, fetch.DefaultTimeout))
	})
	defer timer.Stop()
	err := request(ctx, requestTimer{timer})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.limiter.pauseFor(download.GetRetryDelay(err))
	return err
}

// newRedirectCheck returns the CheckRedirect function for a request for source. It suspends timer during rate-limit
// delays.
func (s requestSession) newRedirectCheck(ctx context.Context, source *url.URL, timer requestTimer) func(*url.URL) error {
	return func(target *url.URL) error {
		if err := s.settings.NewFilter(s.scope).CheckRedirect(source, target); err != nil {
			return err
		}
		return timer.suspend(func() error { return s.waitForRateLimit(ctx, target) })
	}
}

func (s requestSession) loadFile(ctx context.Context, u *url.URL) (body []byte, err error) {
	err = s.sendRequest(ctx, u, func(ctx context.Context, timer requestTimer) (err error) {
		body, err = s.settings.LoadFile(ctx, u, s.newRedirectCheck(ctx, u, timer))
		return err
	})
	return body, err
}

var errRenderIsIneffective = errors.New("rendering has added no text on this site")

// loadPage loads r.URL under the rate limit. It overwrites r.CheckRedirect and r.BeforeRender.
func (s requestSession) loadPage(ctx context.Context, r access.Request) (response access.Response, err error) {
	var downloadedPage *page.Page // the download that preceded a render
	err = s.sendRequest(ctx, r.URL, func(ctx context.Context, timer requestTimer) (err error) {
		r.CheckRedirect = s.newRedirectCheck(ctx, r.URL, timer)
		r.BeforeRender = func(_ context.Context, downloaded *page.Page) (release func(), err error) {
			if downloaded != nil && downloaded.Content != "" && s.ineffectiveRenders.Load() >= maxIneffectiveRenders {
				return nil, errRenderIsIneffective
			}
			downloadedPage = downloaded
			err = timer.suspend(func() error { return s.acquireTab(ctx, downloaded != nil) })
			return func() { s.tabSemaphore.Release(1) }, err
		}
		response, err = s.settings.LoadPage(ctx, r)
		return err
	})
	switch {
	case err != nil:
		return access.Response{}, err
	case response.Page == nil:
		return response, nil
	case downloadedPage != nil && len(response.Page.Content) <= len(downloadedPage.Content):
		s.ineffectiveRenders.Add(1)
	case downloadedPage != nil:
		s.ineffectiveRenders.Store(0)
	}
	if response.Page.Method == api.MethodHeadless { // the browser does not call CheckRedirect
		err = s.settings.NewFilter(s.scope).CheckRedirect(r.URL, response.URL)
		if err == nil && !s.scope.Contains(response.URL) {
			err = &scope.SkipError{Reason: scope.SkipOutOfScope, URL: response.URL}
		}
	}
	return response, err
}

// acquireTab acquires s.tabSemaphore. If isSecondRequest is true, it first waits for the host's rate limit.
func (s requestSession) acquireTab(ctx context.Context, isSecondRequest bool) error {
	if isSecondRequest {
		if err := s.limiter.wait(ctx, max(s.minInterval, s.limitCrawlDelay(s.CrawlDelay()))); err != nil {
			return err
		}
	}
	return s.tabSemaphore.Acquire(ctx, 1)
}

func (s requestSession) limitCrawlDelay(crawlDelay time.Duration) time.Duration {
	if s.maxCrawlDelay > 0 {
		return min(crawlDelay, s.maxCrawlDelay)
	}
	return crawlDelay
}
