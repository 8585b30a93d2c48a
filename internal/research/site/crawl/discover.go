package crawl

import (
	"context"
	"errors"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	"webagentd/fetch/page"
	"webagentd/headless"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/site/sitemap"
	"webagentd/ipc/api"
)

const (
	maxSitemaps = 50
	// maxMenuRenders is the maximum number of pages that are rendered only for their links. maxIneffectiveMenuRenders is
	// the maximum number of consecutive such renders without a new link.
	maxMenuRenders            = 20
	maxIneffectiveMenuRenders = 2
	// minTrustedSitemapSize is the minimum number of sitemap entries for isCoveredBySitemap to be true.
	minTrustedSitemapSize = 20
)

// discoveryState is the state of URL discovery from sitemaps, rendered menus and the previous index.
type discoveryState struct {
	listedKeys       map[string]bool // the page keys of the sitemap entries
	outsideLinkCount int             // the result of countOutsideLinks for the entry page
	sitemapFailed    atomic.Bool     // set after a transient error for a sitemap

	renderedDirectories            map[string]bool
	renderCount, ineffectiveStreak int
	renderFailed                   bool

	// isIncomplete is true if a source of URLs failed, so that an undiscovered page may still exist.
	isIncomplete bool
	droppedURLs  []*url.URL // the previous index's pages that are no longer linked or listed
}

// addSitemapEntries adds the URLs in the site's sitemaps to the frontier.
func (c *crawler) addSitemapEntries(ctx context.Context) error {
	c.discovery.listedKeys = map[string]bool{}
	return c.addListedPages(ctx, func(ctx context.Context, r sitemap.Reader) []sitemap.ResolvedEntry {
		entries := r.ReadAll(ctx, c.scope.Root)
		for _, entry := range entries {
			c.discovery.listedKeys[entry.Key] = true
		}
		return entries
	})
}

// isDoxygenMainPage reports whether p, at u, is the main page of a reference that Doxygen generated.
func isDoxygenMainPage(u *url.URL, p *page.Page) bool {
	return (strings.HasSuffix(u.Path, "/") || path.Base(u.Path) == "index.html") && sitemap.IsDoxygenPage(p)
}

// addDoxygenMenus adds the URLs in the Doxygen menu scripts in the directory of mainPageURL to the frontier.
func (c *crawler) addDoxygenMenus(ctx context.Context, mainPageURL *url.URL) error {
	if scope.ComputePageKey(mainPageURL) == c.scope.Key {
		return nil // addSitemapEntries has read the menus in the root directory
	}
	return c.addListedPages(ctx, func(ctx context.Context, r sitemap.Reader) []sitemap.ResolvedEntry {
		return r.ReadDoxygenMenus(ctx, mainPageURL)
	})
}

func (c *crawler) addListedPages(ctx context.Context, read func(context.Context, sitemap.Reader) []sitemap.ResolvedEntry) error {
	return c.withSession(ctx, c.scope.WidenToHost(), func(ctx context.Context, s requestSession) error {
		rules, err := s.loadRobots(ctx, c.scope.Root)
		if err != nil {
			return err
		}
		reader := sitemap.Reader{Scope: c.scope, SitemapURLs: rules.Sitemaps, MaxSitemaps: maxSitemaps, IncludeMenus: true}
		reader.Download = func(ctx context.Context, u *url.URL) []byte {
			body, err := s.loadFile(ctx, u)
			if access.IsTransientError(err) && !access.IsSignInRequired(err) {
				c.discovery.sitemapFailed.Store(true)
			}
			return body
		}
		for _, entry := range read(ctx, reader) {
			c.frontier.add(c.scope.WithRootOrigin(entry.URL), c.filter().CheckListedURL(entry.URL), true)
		}
		return ctx.Err()
	})
}

// discoverAdditionalURLs queues URLs from rendered menus, or else the previous index's undiscovered pages. It is called
// when the queue is empty.
func (c *crawler) discoverAdditionalURLs(ctx context.Context) error {
	for t := c.selectMenuCandidate(); t != nil; t = c.selectMenuCandidate() {
		if err := c.renderMenu(ctx, t); err != nil || c.frontier.countsByState[urlStateQueued] > 0 {
			return err
		}
	}
	undiscoveredURLs, err := c.listUndiscoveredPages()
	if err != nil {
		return err
	}
	d := &c.discovery
	isMenuUnavailable := d.renderFailed && c.previousIndex != nil && c.previousIndex.info.HasScriptedMenu
	c.info.HasScriptedMenu = c.info.HasScriptedMenu || isMenuUnavailable
	if !d.isIncomplete && !d.sitemapFailed.Load() && !isMenuUnavailable {
		d.droppedURLs = undiscoveredURLs
		return nil
	}
	for _, u := range undiscoveredURLs {
		c.frontier.add(u, c.filter().CheckListedURL(u), true)
	}
	return nil
}

// selectMenuCandidate returns the next page to render for script-generated links, or nil: first the entry page, and then
// the first stored page of each directory.
func (c *crawler) selectMenuCandidate() *crawlTarget {
	d := &c.discovery
	hasScripts := c.info.HasScripts || c.previousIndex != nil && c.previousIndex.info.HasScripts
	if !hasScripts || c.isCoveredBySitemap() || d.renderFailed ||
		d.renderCount >= maxMenuRenders || d.ineffectiveStreak >= maxIneffectiveMenuRenders {
		return nil
	}
	c.info.HasScripts = true
	if d.renderedDirectories == nil {
		d.renderedDirectories = map[string]bool{}
	}
	for _, t := range c.frontier.targets {
		directory := path.Dir(trimQuery(t.key))
		switch {
		case t.wasRendered:
		case t.id == entryID:
			return t
		case t.state == urlStateStored && scope.ListHTMLVariantKeys(t.key) == nil && !d.renderedDirectories[directory]:
			d.renderedDirectories[directory] = true
			return t
		}
	}
	return nil
}

// isCoveredBySitemap reports whether the number of sitemap entries is at least 80% of the number of stored pages.
func (c *crawler) isCoveredBySitemap() bool {
	listedCount := len(c.discovery.listedKeys)
	return listedCount >= minTrustedSitemapSize && listedCount*5 >= c.writer.PageCount()*4
}

// renderMenu renders t in the browser and adds its links to the frontier. It does not store them, so each refresh
// renders t again.
func (c *crawler) renderMenu(ctx context.Context, t *crawlTarget) error {
	d := &c.discovery
	t.wasRendered = true
	d.renderCount++
	d.ineffectiveStreak++
	u, err := url.Parse(t.url)
	if err != nil {
		return err
	}
	return c.withSession(ctx, c.scope, func(ctx context.Context, s requestSession) error {
		if s.settings.Browser == nil {
			d.renderFailed = true
			return nil
		}
		response, err := s.loadPage(ctx, access.Request{URL: u, Render: api.RenderAlways})
		if err != nil {
			d.renderFailed = errors.Is(err, headless.ErrNoBrowser) || t.id == entryID
			return ctx.Err()
		}
		c.addLinks(t, response.Page)
		if c.frontier.countsByState[urlStateQueued] > 0 {
			c.connectionRecorder.Merge(response.ConnectionLog)
			c.info.HasScriptedMenu = true
			d.ineffectiveStreak = 0
		}
		return nil
	})
}

// countOutsideLinks counts entryPage's links that are in the parent directory of site but outside site. It returns 0 if
// the parent is the host's root or site is a version directory.
func countOutsideLinks(site scope.Scope, entryPage *page.Page) int {
	parent := scope.NewPageScope(site.ResolvePath("../"))
	if parent.Root.Path == "/" || scope.IsVersionName(path.Base(site.Root.Path)) {
		return 0
	}
	return parent.CountInternalLinks(entryPage, -1) - site.CountInternalLinks(entryPage, -1)
}
