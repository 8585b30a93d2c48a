// Package site answers questions from a documentation site as a whole. It is the entry point to these packages:
//
//   - scope and action decide which URLs belong to a site and which are skipped
//   - sitemap and robots parse the files in which a site describes itself
//   - edition orders a site's versions and languages
//   - access sends requests under one caller's settings
//   - walk reads a few promising pages of a site that has no index
//   - crawl reads a whole site into a file of package index
//   - catalog owns the indexes, keeps them fresh and searches them
package site

import (
	"net/url"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/action"
	"webagentd/internal/research/site/catalog"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/site/walk"
	"webagentd/ipc/api"
)

// These aliases export the subpackage types that callers use.
type (
	Site    = scope.Scope
	Results = catalog.Results
	Hit     = catalog.Hit
	Source  = catalog.Source
	Walk    = walk.Walk
	Step    = walk.Step
)

// DefaultLimits are the daemon's limits.
var DefaultLimits = catalog.Limits{MaxCrawls: 3, MaxIndexes: 200, MaxBytes: 2 << 30}

// Service contains the indexes and the walk cache, which all requests share. It is safe for concurrent use.
type Service struct {
	*catalog.Catalog
	walkCache walk.Cache
}

// NewService returns a Service whose indexes are in dir. It opens no file.
func NewService(dir string, limits catalog.Limits) *Service {
	return &Service{Catalog: catalog.New(dir, limits)}
}

// Close cancels all crawls, waits for them to return, and clears the walk cache.
func (s *Service) Close() {
	s.Catalog.Close()
	s.walkCache.Clear()
}

// View is a Service bound to one request's settings.
type View struct {
	catalog.View
	settings  access.Settings
	walkCache *walk.Cache
}

// View returns the View of a request that has the settings a.
func (s *Service) View(a access.Settings) View {
	return View{View: s.Catalog.View(a), settings: a, walkCache: &s.walkCache}
}

// Parse parses inputs, each a URL or a domain with an optional path, and removes duplicates.
func Parse(inputs ...string) (sites []Site, err error) {
	if len(inputs) > api.MaxSites {
		return nil, errcode.Errorf(errcode.InvalidRequest, "sites has %d entries; the limit is %d", len(inputs), api.MaxSites).
			WithHint("name fewer sites")
	}
	for _, input := range inputs {
		site, err := scope.ParseSite(input)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sites, func(other Site) bool { return other.Key == site.Key }) {
			sites = append(sites, site)
		}
	}
	return sites, nil
}

// NewWalks returns one Walk for each element of sites. See walk.NewWalks for question and isExcluded.
func (v View) NewWalks(sites []Site, question string, isExcluded func(url string) bool) []*Walk {
	return walk.NewWalks(v.settings, v.walkCache, sites, question, isExcluded)
}

// CacheLinks caches the links of p, which was requested as rawURL, for SuggestURLs.
func (v View) CacheLinks(rawURL string, p *page.Page) { v.walkCache.PutLinks(v.settings, rawURL, p) }

// IsActionLink reports whether rawURL must not be followed from sourcePages, because the user has saved headers for its
// origin and the link may perform an action.
func (v View) IsActionLink(sourcePages []*page.Page, rawURL string) bool {
	u, err := url.Parse(rawURL)
	if err != nil || !v.settings.Identity(u).SignedIn {
		return false
	}
	key := scope.ComputePageKey(u)
	for _, p := range sourcePages {
		for link := range scope.GetPageLinks(p).All() {
			target, err := url.Parse(link.URL)
			if err == nil && scope.ComputePageKey(target) == key && action.IsLikelyAction(u, link) {
				return true
			}
		}
	}
	return action.IsLikelyAction(u, page.Link{})
}

// FormatActionCaveats returns the caveat that reports the action links at skippedURLs, or nil if there are none.
func FormatActionCaveats(skippedURLs []string) []string { return action.FormatCaveats(skippedURLs) }
