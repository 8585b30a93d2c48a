package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/research/site"
)

const (
	// maxWalks is the number of sites that are walked. They share one question's requests.
	maxWalks = 3
	// walkStepsPerRank is the number of walked pages that share one search rank, since a walk's order is less
	// informative than a search's.
	walkStepsPerRank = 4
)

// addLinkedSites adds the question's links that are entry pages to the sites of l.corpus, and returns those pages by
// site.
func addLinkedSites(ctx context.Context, l *loader) map[string]*page.Page {
	l.waitForReads(ctx, func(s *source) time.Duration {
		switch {
		case !site.MayBeRootURL(s.url):
			return 0
		case strings.HasSuffix(s.url, "/"):
			return renderTimeout
		}
		return readTimeout // the link is probably an article, so the search is not delayed further
	})
	c := l.corpus
	entryPages := map[string]*page.Page{}
	for _, s := range c.sources {
		if s.Page == nil {
			continue
		}
		if linkedSite, isEntry := site.NewSiteFromRootPage(s.url, s.Page); isEntry {
			c.scope.sites = append(slices.Clip(c.scope.sites), linkedSite)
			entryPages[linkedSite.String()] = s.Page
			s.origin = fromWalk // an entry page only identifies the site, so citing it is optional
			c.ranking = nil
		}
	}
	return entryPages
}

// walkSites reads pages of sites into c until the evidence is good and no unread page has a high score, or the request
// budget is exhausted. It records the walks in report.
func walkSites(
	ctx context.Context, view *site.View, c *corpus, s *searcher, sites []site.Site, entryPages map[string]*page.Page,
	report *siteReport,
) {
	report.walks = view.NewWalks(sites, c.question.CombinedText(), c.scope.excludes)
	for i, walk := range report.walks[:min(len(report.walks), maxWalks)] {
		entryPage := entryPages[sites[i].String()]
		first := walk.ReadEntryPage(ctx, entryPage)
		if entryPage == nil {
			addWalkStep(c, first)
		}
		if report.entryErr == nil {
			report.entryErr = first.Err
		}
	}
	if len(report.walks) > maxWalks {
		report.caveats = append(report.caveats,
			fmt.Sprintf("Only the first %d sites that have no index were walked; the others depend on the search.", maxWalks))
	}
	suggestSearchResults(ctx, s, report.walks)
	for activeWalks := slices.Clone(report.walks); len(activeWalks) > 0; {
		activeWalks = slices.DeleteFunc(activeWalks, func(walk *site.Walk) (isDone bool) {
			if c.reachesConfidence(goodEvidenceThreshold) && !walk.HasHighScoringPages() {
				return true
			}
			steps := walk.ReadNextBatch(ctx)
			for _, step := range steps {
				addWalkStep(c, step)
			}
			return len(steps) == 0
		})
	}
}

// suggestSearchResults searches the public sites of walks with s, and queues the results first in each walk.
func suggestSearchResults(ctx context.Context, s *searcher, walks []*site.Walk) {
	var filters []string
	for _, walk := range walks {
		if filter := walk.BuildSearchFilter(ctx); filter != "" {
			filters = append(filters, filter)
		}
	}
	if len(filters) == 0 {
		return
	}
	// The search is optional, so it has a shorter timeout than the walks.
	ctx, cancel := context.WithTimeout(ctx, lastReadTimeout)
	defer cancel()
	candidates, _ := s.runSearch(ctx, s.question.buildSearchQuery(), searchResultCount, filters) // the trace records an error
	for _, walk := range walks {
		for _, result := range candidates {
			walk.SuggestURL(result.url)
		}
	}
}

func addWalkStep(c *corpus, step site.Step) {
	s := &source{candidate: candidate{url: step.URL, searchRank: len(c.sources) / walkStepsPerRank}, origin: fromWalk}
	result := c.evaluateRead(s.url, fromWalk,
		ReadResult{Page: step.Page, Caveats: step.Caveats, NeedsBrowser: step.NeedsBrowser}, step.Err)
	result.duration = step.Duration
	c.sources = append(c.sources, s)
	c.setResult(s, result)
}
