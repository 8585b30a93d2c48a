package walk

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/progress"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/robots"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/site/sitemap"
	"webagentd/ipc/api"
)

const (
	maxSitemaps = 4
	// minStaticLinks is the link count below which an entry page is assumed to have a script-generated menu.
	minStaticLinks = 10
)

// loadRobots sets w.robots. If robots.txt cannot be read, all URLs are allowed, because a walk is a small,
// user-initiated read.
func (w *Walk) loadRobots(ctx context.Context) {
	w.robots = new(robots.Rules)
	if cached := w.cache.findSitemaps(w.settings, w.scope); cached != nil {
		w.robots = cached.robots
	} else if w.settings.CanContactSites() {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		rules, _ := w.settings.LoadRobots(ctx, w.scope.Root, nil)
		w.robots = cmp.Or(rules, w.robots)
	}
}

func (w *Walk) loadSitemaps(ctx context.Context) {
	sitemaps := w.cache.findSitemaps(w.settings, w.scope)
	if sitemaps == nil {
		sitemaps = w.downloadSitemaps(ctx)
	}
	w.hasSitemaps = true
	w.ranker.addSitemapEntries(sitemaps.entries)
	if !slices.ContainsFunc(sitemaps.entries, func(e sitemap.ResolvedEntry) bool { return e.Title != "" }) {
		w.remainingContentsPages = maxContentsPages
	}
	if w.entryPage == nil || w.entryPage.Method != api.MethodHTTP || w.settings.Browser == nil {
		return
	}
	if count := len(w.ranker.candidates); count <= 1 || count < minStaticLinks && w.entryPage.Links.HasScripts {
		w.renderEntryMenu(ctx)
	}
}

// renderEntryMenu renders the entry page in the browser, and adds its links to w.ranker.
func (w *Walk) renderEntryMenu(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	entryURL := scope.ParsePageURL(w.entryPage.URL, nil)
	if entryURL == nil {
		return
	}
	response, err := w.settings.LoadPage(ctx, access.Request{URL: w.withUserinfo(entryURL), Render: api.RenderAlways})
	if err == nil {
		w.ranker.addLinks(response.Page, nil)
	}
}

func (w *Walk) downloadSitemaps(ctx context.Context) *siteMaps {
	sitemaps := &siteMaps{robots: w.robots}
	if !w.settings.CanContactSites() {
		return sitemaps
	}
	progress.Report(ctx, "Reading the sitemaps of %s", w.scope)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	reader := sitemap.Reader{
		Scope: w.scope, Download: w.downloadFile, SitemapURLs: w.robots.Sitemaps, MaxSitemaps: maxSitemaps, IncludeText: true,
	}
	generatorRoot := w.scope.Root
	if w.entryPage != nil {
		generatorRoot = sitemap.FindGeneratorRoot(w.scope, w.entryPage)
		linkCount := strings.Count(scope.GetPageLinks(w.entryPage).Lines, "\n")
		reader.IncludeMenus = sitemap.IsDoxygenPage(w.entryPage) || linkCount < minStaticLinks
	}
	sitemaps.entries = reader.ReadAll(ctx, generatorRoot)
	if ctx.Err() == nil && w.settings.RequestBudget.Remaining() > 0 {
		w.cache.putSitemaps(w.settings, w.scope, sitemaps)
	}
	return sitemaps
}

// downloadFile returns the body of u, or nil if u is missing, on another host, or disallowed by robots.txt.
func (w *Walk) downloadFile(ctx context.Context, u *url.URL) []byte {
	checkURL := func(target *url.URL) error {
		if !w.scope.WidenToHost().Contains(target) || !w.robots.Allows(target) {
			return &scope.SkipError{Reason: scope.SkipDisallowed, URL: target}
		}
		return w.ranker.filter.CheckRedirect(u, target)
	}
	if checkURL(u) != nil {
		return nil
	}
	body, _ := w.settings.LoadFile(ctx, w.withUserinfo(u), checkURL)
	return body
}
