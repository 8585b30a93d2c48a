package crawl

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/action"
	"webagentd/internal/research/site/index"
	"webagentd/ipc/api"
)

const (
	// maxSignInProbes is the number of undiscovered pages that checkSession requests to detect an expired session.
	maxSignInProbes = 4
	// minCollapsedPages is the minimum number of pages with one redirect target or text hash that is treated as an
	// outage.
	minCollapsedPages = 3
	// smallCrawlPages is the page count below which a failed menu render produces a caveat.
	smallCrawlPages = 10
)

// checkResult returns an error if a crawl that has ended is not a usable copy of the site.
func (c *crawler) checkResult(ctx context.Context) error {
	if c.previousIndex != nil {
		if err := c.checkSession(ctx); err != nil {
			return err
		}
	}
	counts := c.frontier.countsByState
	readCount := counts[urlStateStored] + counts[urlStatePartial]
	failedCount := counts[urlStateFailed] + counts[urlStateRetained]
	switch {
	case c.info.SignedIn && counts[urlStateSignIn] > readCount && c.previousIndex == nil:
		return c.newSignInError(counts[urlStateSignIn])
	case failedCount > readCount:
		return errcode.Errorf(errcode.HTTPStatus, "%d pages could not be read, and only %d could", failedCount, readCount)
	case readCount == 0 && counts[urlStateUnrendered] > 0:
		return errcode.Errorf(errcode.NoBackend,
			"the site builds its pages with JavaScript, and there is no browser; run `webagentd doctor` for the cause")
	case readCount == 0:
		return errcode.Errorf(errcode.UnsupportedContent, "no page has any text")
	case c.previousIndex != nil && c.previousIndex.info.URL == c.info.URL:
		return c.checkPageCountDrop()
	}
	return nil
}

func (c *crawler) newSignInError(pageCount int) error {
	return errcode.Errorf(errcode.Blocked, "%d pages require a sign-in; save or renew it with `webagentd key set %s`",
		pageCount, weburl.GetOrigin(c.scope.Root))
}

// checkSession returns an error if the saved headers appear to have expired: either most previous pages required a
// sign-in, or many are no longer linked and a sample of those requires one.
func (c *crawler) checkSession(ctx context.Context) error {
	previousCount := c.previousIndex.info.Pages
	droppedURLs := c.discovery.droppedURLs
	if c.previousIndex.signInCount*2 > previousCount {
		return c.newSignInError(c.previousIndex.signInCount)
	}
	isMostDropped := len(droppedURLs)*2 > previousCount && len(droppedURLs) >= minCollapsedPages
	if !isMostDropped && (!c.info.SignedIn || len(droppedURLs)*5 <= previousCount) {
		return nil
	}
	return c.withSession(ctx, c.scope, func(ctx context.Context, s requestSession) error {
		probeCount := min(len(droppedURLs), maxSignInProbes)
		signInCount := 0
		textCounts := map[int64]int{}
		for i := range probeCount {
			response, err := s.loadPage(ctx, access.Request{URL: droppedURLs[i*len(droppedURLs)/probeCount]})
			if access.IsSignInRequired(err) {
				signInCount++
			} else if err == nil {
				textCounts[index.HashText(response.Page)]++
			}
		}
		switch {
		case signInCount*2 > probeCount:
			return c.newSignInError(len(droppedURLs))
		case isMostDropped && slices.Contains(slices.Collect(maps.Values(textCounts)), probeCount):
			return newCollapseError(len(droppedURLs), previousCount)
		}
		return ctx.Err()
	})
}

const shrinkageHint = "if that is right, remove the index and create it again"

func newCollapseError(collapsedCount, previousCount int) error {
	return fmt.Errorf("%d of %d pages now lead to one page, as after a sign-out or during an outage; %s",
		collapsedCount, previousCount, shrinkageHint)
}

// checkPageCountDrop returns an error if a refresh indicates an outage: most previous pages now resolve to one page, or
// fewer than 10% remain.
func (c *crawler) checkPageCountDrop() error {
	before := c.previousIndex.info.Pages
	after := c.writer.PageCount()
	collapsedCounts := slices.AppendSeq(slices.Collect(maps.Values(c.previousIndex.redirectCounts)),
		maps.Values(c.previousIndex.duplicateCounts))
	collapsedCount := slices.Max(append(collapsedCounts, 0))
	switch {
	case collapsedCount >= minCollapsedPages && collapsedCount*2 > before && after*2 < before:
		return newCollapseError(collapsedCount, before)
	case after*10 < before && c.frontier.countsByState[urlStateQueued] == 0:
		return fmt.Errorf("only %d of %d pages are left; %s", after, before, shrinkageHint)
	}
	return nil
}

// listCaveats returns one caveat, with an example URL, for each kind of omitted page. isIncomplete is true if a walk
// could read some of those pages.
func (c *crawler) listCaveats() (caveats []string, isIncomplete bool) {
	f := c.frontier
	if c.info.State == api.IndexDone {
		caveats = c.listCoverageCaveats()
	}
	if f.hasOverflowed {
		caveats = append(caveats,
			fmt.Sprintf("The site has more URLs than a crawl tracks; those after the first %d were ignored.", len(f.targets)))
	}
	isIncomplete = len(caveats) > 0 ||
		f.countsByState[urlStateFailed]+f.countsByState[urlStateNoStore]+f.countsByState[urlStateUnrendered] > 0 ||
		c.info.SignedIn && f.countsByState[urlStateSignIn] > 0
	for _, entry := range urlStateLabels {
		if count := f.countsByState[entry.state]; count > 0 {
			example := f.targets[slices.IndexFunc(f.targets, func(t *crawlTarget) bool { return t.state == entry.state })]
			caveats = append(caveats, action.FormatExample(entry.label, example.url, count))
		}
	}
	if droppedURLs := c.discovery.droppedURLs; len(droppedURLs) > 0 {
		caveats = append(caveats,
			action.FormatExample("No longer linked or listed, and dropped", droppedURLs[0].String(), len(droppedURLs)))
	}
	if c.info.IsPrivate {
		caveats = append(caveats, "The site's Cache-Control is no-store or private, so only this project sees the index.")
	}
	return caveats, isIncomplete
}

// listCoverageCaveats returns a caveat for each indication, from the sitemaps or the navigation, that the finished
// crawl missed pages.
func (c *crawler) listCoverageCaveats() (caveats []string) {
	const prefix = "The index may be incomplete: "
	d := &c.discovery
	pageCount := c.writer.PageCount()
	if unreadCount := c.countUnreadListedPages(); unreadCount*2 > len(d.listedKeys) {
		caveats = append(caveats, fmt.Sprintf(prefix+"%d of the %d pages in the site's sitemap could not be indexed.",
			unreadCount, len(d.listedKeys)))
	}
	if d.sitemapFailed.Load() && c.previousIndex == nil {
		caveats = append(caveats, prefix+"a sitemap could not be read.")
	}
	if d.renderFailed && pageCount < smallCrawlPages && len(d.listedKeys) == 0 {
		caveats = append(caveats, prefix+"the site's scripts may add a menu, and no browser ran them.")
	}
	if d.outsideLinkCount > max(2*pageCount, smallCrawlPages) {
		caveats = append(caveats,
			fmt.Sprintf(prefix+"the entry page links to %d more pages under %s; index that URL to include them.",
				d.outsideLinkCount, c.scope.ResolvePath("../")))
	}
	return caveats
}

// countUnreadListedPages counts the URLs in sitemaps whose content is not in the index under any URL.
func (c *crawler) countUnreadListedPages() (count int) {
	for key := range c.discovery.listedKeys {
		t := c.frontier.byKey[key]
		if t == nil || !t.state.isStored() && t.state != urlStateMoved && t.state != urlStateDuplicate {
			count++
		}
	}
	return count
}
