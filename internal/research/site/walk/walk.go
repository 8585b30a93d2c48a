// Package walk answers a question from a site that has no index. It runs a best-first crawl of a few pages, ranked by
// their sitemap entries and link texts.
package walk

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"webagentd/fetch"
	"webagentd/fetch/download"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/action"
	"webagentd/internal/research/site/robots"
	"webagentd/internal/research/site/scope"
)

const (
	// MaxRequests is the maximum total number of requests of all walks for one question.
	MaxRequests = 40
	// batchSize is the number of pages that a walk reads in parallel.
	batchSize = 4
	// readTimeout is the timeout for one page, and for all sitemaps together.
	readTimeout = 10 * time.Second
	// maxContentsPages is the number of tables of contents that a walk reads regardless of their score, if no sitemap
	// has titles.
	maxContentsPages = 6
	// minScoreRatio is the fraction of Walk.bestScore above which HasHighScoringPages returns true.
	minScoreRatio = 0.7
)

// Walk reads the pages of one site that are most likely to answer a question.
type Walk struct {
	settings   access.Settings
	cache      *Cache
	scope      scope.Scope
	isExcluded func(url string) bool
	// pageBudget limits the number of pages, including those from the cache, a reader or Firecrawl, which RequestBudget
	// does not count.
	pageBudget *download.RequestBudget

	ranker              *urlRanker
	entryPage           *page.Page
	robots              *robots.Rules
	suggestedCandidates []*candidate

	isStarted, hasSitemaps, isThrottled bool
	remainingContentsPages              int
	bestScore                           float64 // the highest score of a page that was read
	disallowedCount                     int     // pages that robots.txt forbids
	caveats                             []string
}

// Step is the result of reading one page.
type Step struct {
	URL string
	fetch.Result
	Err      error
	Duration time.Duration
}

// NewWalks returns one Walk for question for each element of sites. The walks share MaxRequests and cache, and skip the
// URLs for which isExcluded returns true. Until ReadEntryPage is called, a Walk reads only the URLs passed to
// SuggestURL.
func NewWalks(
	a access.Settings, cache *Cache, sites []scope.Scope, question string, isExcluded func(url string) bool,
) (walks []*Walk) {
	a.RequestBudget = download.NewRequestBudget(MaxRequests)
	pageBudget := download.NewRequestBudget(MaxRequests)
	for _, site := range sites {
		walks = append(walks, &Walk{
			settings: a, cache: cache, scope: site, isExcluded: isExcluded, pageBudget: pageBudget,
			ranker: newURLRanker(site, a.NewFilter(site), question),
		})
	}
	return walks
}

// ReadEntryPage reads the site's entry page, unless entryPage is given, and resolves the scope from it.
func (w *Walk) ReadEntryPage(ctx context.Context, entryPage *page.Page) (step Step) {
	if entryPage == nil {
		step = w.readPage(ctx, w.scope.Input, w.scope.Entry.URL)
	} else {
		step.Page = entryPage
		_ = w.settings.RequestBudget.Consume(1) // counts the caller's request for entryPage
	}
	w.entryPage = step.Page
	var finalURL *url.URL
	if step.Err == nil {
		finalURL = scope.ParsePageURL(step.Page.URL, nil)
	}
	if finalURL != nil && !w.scope.WidenToHost().Contains(finalURL) {
		w.settings.Credentials = nil // credentials must not be sent to a redirect target on another host
	}
	if finalURL != nil {
		w.entryPage = w.settings.AddNavigation(ctx, w.entryPage, w.withUserinfo(finalURL))
	}
	switch {
	case finalURL == nil:
		w.scope = w.scope.WidenToParent()
	case w.scope.WidenToParent().Contains(finalURL):
		w.scope = w.scope.Resolve(finalURL, w.entryPage)
	default:
		redirected := scope.NewPageScope(finalURL)
		w.caveats = append(w.caveats, fmt.Sprintf("%s redirects to %s, so that site was searched.", w.scope, redirected))
		w.scope = redirected
	}
	w.isStarted = true
	w.ranker.scope = w.scope
	w.ranker.filter = w.settings.NewFilter(w.scope)
	w.recordStep(w.ranker.addURL(w.scope.Entry.URL), Step{URL: step.URL, Result: fetch.Result{Page: w.entryPage}, Err: step.Err})
	return step
}

// SuggestURL queues rawURL, a search result, ahead of the ranked candidates if it is in scope.
func (w *Walk) SuggestURL(rawURL string) {
	if c := w.ranker.addListedURL(scope.ParsePageURL(rawURL, nil)); c != nil && !slices.Contains(w.suggestedCandidates, c) {
		w.suggestedCandidates = append(w.suggestedCandidates, c)
	}
}

// ReadNextBatch reads the next batch of pages in parallel. It returns nil when the walk is finished.
func (w *Walk) ReadNextBatch(ctx context.Context) (completed []Step) {
	batch := w.selectBatch(ctx)
	steps := make([]Step, len(batch))
	var wg sync.WaitGroup
	for i, c := range batch {
		wg.Go(func() { steps[i] = w.readPage(ctx, w.withUserinfo(c.url).String(), c.url) })
	}
	wg.Wait()
	for i, step := range steps {
		if errors.Is(step.Err, download.ErrBudgetExhausted) {
			batch[i].isVisited = false
			continue
		}
		if access.GetSkipReason(step.Err) == scope.SkipAction {
			w.ranker.recordAction(batch[i].url)
		}
		if step.Err == nil && !w.scope.ContainsRawURL(step.Page.URL) {
			step.Result = fetch.Result{}
			step.Err = errcode.Errorf(errcode.HTTPStatus, "it redirects out of the site")
		}
		w.recordStep(batch[i], step)
		w.isThrottled = w.isThrottled || download.GetRetryDelay(step.Err) > 0
		completed = append(completed, step)
	}
	return completed
}

// withUserinfo returns u with the entry's user and password if it has the same origin, as a browser would send them.
func (w *Walk) withUserinfo(u *url.URL) *url.URL {
	result := *u
	if weburl.IsSameOrigin(u, w.scope.Entry.URL) {
		result.User = w.scope.Entry.URL.User
	}
	return &result
}

// HasHighScoringPages reports whether an unread page's score exceeds minScoreRatio times w.bestScore.
func (w *Walk) HasHighScoringPages() bool {
	if !w.hasSitemaps {
		return w.bestScore == 0 && len(w.suggestedCandidates) == 0 ||
			slices.ContainsFunc(w.suggestedCandidates, func(c *candidate) bool { return !c.isVisited })
	}
	unvisited := w.ranker.rankUnvisited()
	return len(unvisited) > 0 && unvisited[0].score > minScoreRatio*w.bestScore
}

// countRemainingPages returns how many more pages the budgets allow, with two requests each in case of a redirect.
func (w *Walk) countRemainingPages() int {
	return min(w.settings.RequestBudget.Remaining()/2, w.pageBudget.Remaining())
}

// selectBatch returns the pages to read next, and marks them as visited.
func (w *Walk) selectBatch(ctx context.Context) []*candidate {
	if ctx.Err() != nil || w.isThrottled || w.countRemainingPages() == 0 || !w.isStarted && len(w.suggestedCandidates) == 0 {
		return nil
	}
	if w.robots == nil {
		w.loadRobots(ctx)
	}
	if batch := w.appendAllowedCandidates(nil, w.suggestedCandidates, batchSize); len(batch) > 0 || !w.isStarted {
		return batch
	}
	if !w.hasSitemaps {
		w.loadSitemaps(ctx)
	}
	unvisited := w.ranker.rankUnvisited()
	contentsPages := slices.DeleteFunc(slices.Clone(unvisited), func(c *candidate) bool { return c.contentsLevel == 0 })
	slices.SortStableFunc(contentsPages, func(a, b *candidate) int { return b.contentsLevel - a.contentsLevel })
	batch := w.appendAllowedCandidates(nil, contentsPages, min(w.remainingContentsPages, batchSize/2))
	w.remainingContentsPages -= len(batch)
	return w.appendAllowedCandidates(batch, unvisited, batchSize)
}

// appendAllowedCandidates appends the unvisited, allowed elements of candidates to batch until its length is limit. It marks each
// examined candidate as visited.
func (w *Walk) appendAllowedCandidates(batch, candidates []*candidate, limit int) []*candidate {
	for _, c := range candidates {
		if len(batch) >= min(limit, w.countRemainingPages()) {
			break
		}
		if c.isVisited {
			continue
		}
		c.isVisited = true
		switch {
		case w.isExcluded(c.url.String()), w.ranker.hasVisitedHTMLVariant(c):
		case weburl.IsSameOrigin(c.url, w.scope.Root) && !w.robots.Allows(c.url):
			w.disallowedCount++
		default:
			batch = append(batch, c)
		}
	}
	return batch
}

// readPage fetches rawURL, which is u in its original form or with userinfo.
func (w *Walk) readPage(ctx context.Context, rawURL string, u *url.URL) Step {
	step := Step{URL: weburl.Redact(rawURL)}
	start := time.Now()
	progress.Report(ctx, "Reading %s", step.URL)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	request := fetch.Request{URL: rawURL}
	if filter := w.ranker.filter; filter.SignedIn {
		request.CheckRedirect = func(target *url.URL) error {
			if err := filter.CheckRedirect(u, target); access.GetSkipReason(err) == scope.SkipAction {
				return err
			}
			return nil // fetch returns its own error for a redirect to a sign-in page
		}
	}
	step.Err = w.pageBudget.Consume(1)
	if step.Err == nil {
		step.Result, step.Err = panics.Call(func() (fetch.Result, error) {
			return w.settings.Fetcher.Fetch(ctx, w.settings.Options, request)
		})
	}
	if w.settings.OnFetch != nil {
		w.settings.OnFetch(ctx, step.Result)
	}
	step.Duration = time.Since(start)
	return step
}

// recordStep marks c, which may be nil, as visited, and adds the links of step.Page to w.ranker.
func (w *Walk) recordStep(c *candidate, step Step) {
	if c != nil {
		c.isVisited = true
		w.bestScore = max(w.bestScore, c.score)
	}
	if step.Err != nil {
		return
	}
	if finalCandidate := w.ranker.addURL(scope.ParsePageURL(step.Page.URL, nil)); finalCandidate != nil {
		finalCandidate.isVisited = true
	}
	w.ranker.addLinks(step.Page, c)
	if !weburl.HasSecret(w.scope.Entry.URL) {
		w.cache.PutLinks(w.settings, step.URL, step.Page)
	}
}

// Caveats returns the caveats for the skipped pages. If isAnswered is false, it also reports the number of unread
// pages.
func (w *Walk) Caveats(isAnswered bool) []string {
	caveats := append(slices.Clone(w.caveats), action.FormatCaveats(w.ranker.listSkippedActions())...)
	if isAnswered {
		return caveats
	}
	if w.disallowedCount > 0 {
		caveats = append(caveats,
			fmt.Sprintf("The site's robots.txt forbids %d of the pages that might answer; fetch reads a page that you name.",
				w.disallowedCount))
	}
	if unreadCount := len(w.ranker.rankUnvisited()); unreadCount > 0 {
		caveats = append(caveats, fmt.Sprintf(
			"At least %d more pages of %s were not read; index the site to search them all.", unreadCount, w.scope))
	}
	return caveats
}

// BuildSearchFilter returns the site as a search provider's site filter. It returns "" if the site is or may be private, and
// so must not be sent to a provider.
func (w *Walk) BuildSearchFilter(ctx context.Context) string {
	root := w.scope.Root
	host := strings.TrimSuffix(root.Hostname(), ".")
	_, err := netip.ParseAddr(host)
	isIPAddress := err == nil
	hasCredential := w.settings.Identity(root).SignedIn || weburl.HasSecret(w.scope.Entry.URL)
	if weburl.IsPrivateName(host) || isIPAddress || hasCredential ||
		w.settings.Guard.CheckURL(ctx, root) != nil || w.settings.Guard.MayBeAllowListed(ctx, root) {
		return ""
	}
	return host + strings.TrimSuffix(root.EscapedPath(), "/")
}
