package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	// pageMemoryBytes is the maximum total size of the page text that concurrent searches keep in memory.
	pageMemoryBytes = 96 << 20
	// unmeteredResultBytes is the maximum size of a result that is exempt from pageMemoryBytes.
	unmeteredResultBytes = 2 << 20
)

// Results are the matches for a question from one or more indexes.
type Results struct {
	Hits    []Hit    // in descending order of score
	Sources []Source // the indexes that were searched
	// UncoveredSites are the requested sites that may have pages which no index has.
	UncoveredSites []scope.Scope
	Caveats        []string // one for each index that could not be searched
}

// Hit is a page and its best sections.
type Hit struct {
	URL      string // the page's URL when Search returned; Revalidate does not change it
	Page     *page.Page
	Sections []page.Span // in page order; nil if the whole page is to be ranked
	// Version is the page's version if the site has several, such as "2.1" or "next".
	Version string
	Caveats []string // report the page's age and version

	match          index.Match
	file           *indexFile
	editionCaveats []string
	wasChecked     bool // true if Revalidate has checked the page
}

// Source is an index that was searched.
type Source struct {
	scope.Scope
	Caveat string // reports the index's age and completeness
	// IsPartial is true if the index's crawl is running or has stopped early.
	IsPartial bool

	searchTarget
	wasChecked bool // Revalidate has checked its entry
	isDropped  bool // true after Results.dropSource
	// reloadedChangeCount is the file's Info.ChangeCount that the hits reflect.
	reloadedChangeCount int
}

// A snapshot is an immutable copy of an indexFile's state, which can be read without Catalog.mu.
type indexSnapshot struct {
	file  *indexFile
	scope scope.Scope
	info  index.Info
}

// listVisibleSnapshots returns the visible indexes that have a crawled page, newest first.
func (v View) listVisibleSnapshots() (snapshots []indexSnapshot) {
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	for _, f := range v.listVisibleFiles() {
		if f.info.Pages > 0 || f.info.ChangeCount > 0 {
			snapshots = append(snapshots, indexSnapshot{file: f, scope: f.scope, info: f.info})
		}
	}
	return snapshots
}

// coversSite reports whether the crawl of s completed without omissions, and no change has been detected since.
func (s indexSnapshot) coversSite() bool {
	return s.info.State == api.IndexDone && !s.info.Incomplete && s.info.ChangeCount == 0
}

// A searchTarget is an index, or one directory of it, that a search reads.
type searchTarget struct {
	indexSnapshot
	prefix string // the directory's key, or ""
	// requestedSite is the element of the request's sites that selected this target, or nil if the question's text did.
	requestedSite *scope.Scope
}

// Search returns up to limit pages that match question from the indexes of sites. If sites is empty, it searches the
// indexes whose name occurs in question. It sends no request, but may start a background refresh.
func (v View) Search(ctx context.Context, question string, sites []scope.Scope, limit int) Results {
	targets, uncovered := selectTargets(v.listVisibleSnapshots(), question, sites)
	results := Results{UncoveredSites: uncovered}
	v.addHits(ctx, &results, targets, question, limit)
	v.loadPages(ctx, &results)
	v.scheduleRefreshes(results.Sources)
	return results
}

// SearchAll returns up to limit pages that match question from all visible indexes. Results.Sources has only the
// indexes that have a hit or whose crawl is running.
func (v View) SearchAll(ctx context.Context, question string, limit int) Results {
	var targets []searchTarget
	for _, s := range v.listVisibleSnapshots() {
		targets = append(targets, searchTarget{indexSnapshot: s})
	}
	var results Results
	v.addHits(ctx, &results, targets, question, limit)
	results.Sources = slices.DeleteFunc(results.Sources, func(source Source) bool {
		hasHit := slices.ContainsFunc(results.Hits, func(hit Hit) bool { return hit.file == source.file })
		return !hasHit && source.info.State != api.IndexRunning
	})
	v.loadPages(ctx, &results)
	v.scheduleRefreshes(results.Sources)
	return results
}

func (v View) scheduleRefreshes(sources []Source) {
	for _, source := range sources {
		v.scheduleRefresh(source.file)
	}
}

// addHits adds to results up to limit hits for question from targets. It does not set Hit.Page.
func (v View) addHits(ctx context.Context, results *Results, targets []searchTarget, question string, limit int) {
	for _, target := range targets {
		source, hits, err := v.searchIndex(ctx, target, question, limit)
		if err != nil {
			results.addError(ctx, target, err)
			continue
		}
		results.Sources = append(results.Sources, source)
		results.Hits = append(results.Hits, hits...)
	}
	slices.SortStableFunc(results.Hits, func(a, b Hit) int { return cmp.Compare(b.match.Score, a.match.Score) })
	results.Hits = results.Hits[:min(len(results.Hits), limit)]
}

// addError marks target as uncovered, and adds a caveat for err unless ctx is done or the file was deleted.
func (r *Results) addError(ctx context.Context, target searchTarget, err error) {
	r.markUncovered(target)
	if ctx.Err() == nil && !errors.Is(err, fs.ErrNotExist) {
		r.Caveats = append(r.Caveats,
			fmt.Sprintf("The index of %s cannot be read: %v. Remove it, and index the site again.", target.scope, err))
	}
}

func (r *Results) markUncovered(target searchTarget) {
	if target.requestedSite != nil &&
		!slices.ContainsFunc(r.UncoveredSites, func(s scope.Scope) bool { return s.Key == target.requestedSite.Key }) {
		r.UncoveredSites = append(r.UncoveredSites, *target.requestedSite)
	}
}

// selectTargets returns the search targets among indexes for question and sites, and the elements of sites that they do
// not cover.
func selectTargets(
	indexes []indexSnapshot,
	question string,
	sites []scope.Scope,
) (targets []searchTarget, uncovered []scope.Scope) {
	add := func(target searchTarget) {
		isSame := func(other searchTarget) bool {
			return other.scope.Key == target.scope.Key && other.prefix == target.prefix
		}
		if !slices.ContainsFunc(targets, isSame) {
			targets = append(targets, target)
		}
	}
	for _, s := range indexes {
		if len(sites) == 0 && isMentionedIn(question, s.scope, s.info.Title) {
			add(searchTarget{indexSnapshot: s})
		}
	}
	for _, site := range sites {
		siteTargets, isCovered := findSiteTargets(indexes, site)
		for _, target := range siteTargets {
			target.requestedSite = &site
			add(target)
		}
		if !isCovered {
			uncovered = append(uncovered, site)
		}
	}
	return targets, uncovered
}

// findSiteTargets returns the element of indexes whose scope equals site, or else the innermost one that contains site,
// or else all that site contains.
func findSiteTargets(indexes []indexSnapshot, site scope.Scope) (targets []searchTarget, isCovered bool) {
	var enclosing []indexSnapshot
	for _, s := range indexes {
		switch {
		case site.MatchesIndexedSite(s.scope, s.info.Entry):
			return []searchTarget{{indexSnapshot: s}}, s.coversSite()
		case site.ContainsKey(s.scope.Key):
			targets = append(targets, searchTarget{indexSnapshot: s})
		case s.scope.ContainsKey(site.Key):
			enclosing = append(enclosing, s)
		}
	}
	slices.SortStableFunc(enclosing, func(a, b indexSnapshot) int { return len(b.scope.Key) - len(a.scope.Key) })
	for _, s := range enclosing {
		for _, prefix := range []string{site.Key, site.WidenToParent().Key} {
			if s.scope.ContainsKey(prefix) && s.file.hasPagesUnder(prefix) {
				return []searchTarget{{indexSnapshot: s, prefix: prefix}}, s.coversSite()
			}
		}
	}
	return targets, false
}

// hasPagesUnder reports whether f has a page whose key is under prefix. It returns true if f cannot be read, so that
// the search reports the error.
func (f *indexFile) hasPagesUnder(prefix string) (found bool) {
	err := f.withIndex(func(x *index.Index) (err error) {
		found, err = x.HasPagesUnder(prefix)
		return err
	})
	return found || err != nil
}

// searchIndex returns up to limit hits for question from target. It does not set Hit.Page.
func (v View) searchIndex(ctx context.Context, target searchTarget, question string, limit int) (Source, []Hit, error) {
	query := index.Query{Terms: rank.ListIndexTerms(question), Prefix: target.prefix, Limit: limit}
	query.ScanUnindexed = v.catalog.ensurePostings(target.file)
	editions, err := v.newEditionFilter(target, question)
	if err != nil {
		return Source{}, nil, err
	}
	editions.adjustQuery(&query)
	var matches []index.Match
	var unsearchedCount int
	err = target.file.withIndex(func(x *index.Index) (err error) {
		matches, unsearchedCount, err = x.Search(ctx, query)
		return err
	})
	if err != nil {
		return Source{}, nil, err
	}
	hits := editions.selectHits(matches)
	for i := range hits {
		hits[i].file = target.file
	}
	return Source{
		Scope: target.scope, Caveat: describeIndex(target.info, unsearchedCount), searchTarget: target,
		IsPartial: target.info.State != api.IndexDone, reloadedChangeCount: target.info.ChangeCount,
	}, hits, nil
}

// describeIndex returns the caveat that reports the age and completeness in info. unsearchedCount is the number of
// pages without postings.
func describeIndex(info index.Info, unsearchedCount int) string {
	age := formatAge(info.OldestCheckTime()) + " old"
	if !info.OldestCopyAt.IsZero() {
		age = "up to " + age
	}
	text := fmt.Sprintf("The index of %s is %s", info.URL, age)
	switch {
	case info.State != api.IndexDone:
		text += fmt.Sprintf(", and incomplete: it has %d pages of at least %d", max(info.Pages-unsearchedCount, 0),
			info.Pages+info.Queued)
	case info.Incomplete:
		text += ", and may lack pages; its status gives the reason"
	}
	if info.ChangeCount > 0 {
		return text + "." + siteChangedCaveat
	}
	return text + "."
}

const siteChangedCaveat = " The site has changed since the crawl, so new pages may be missing."

func formatAge(checkedAt time.Time) string {
	return textutil.FormatDuration(max(time.Since(checkedAt), time.Second))
}

// FindIndexedSite returns the scope of link, and reports whether link is the root URL or the entry URL of a visible
// index.
func (v View) FindIndexedSite(link string) (scope.Scope, bool) {
	site, err := scope.ParseURL(link)
	return site, err == nil && slices.ContainsFunc(v.listVisibleSnapshots(), func(s indexSnapshot) bool {
		return site.HasEntry(s.info.URL) || site.HasEntry(s.info.Entry)
	})
}

// VisitPages calls visit for each page of the visible indexes within host. It skips a file that cannot be read.
func (v View) VisitPages(host scope.Scope, visit func(index.PageMeta)) {
	for _, s := range v.listVisibleSnapshots() {
		if host.ContainsKey(s.scope.Key) {
			_ = s.file.withIndex(func(x *index.Index) error { return x.VisitPages(visit) })
		}
	}
}
