package explore

import (
	"context"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/research/site"
	"webagentd/ipc/api"
)

// indexPageCount is the number of an index's pages that one lookup returns, each with its best sections.
const indexPageCount = 16

// A siteReport contains the results of site indexes and walks from which the caveats are built.
type siteReport struct {
	indexResults site.Results // the hits of the index lookups
	walks        []*site.Walk
	caveats      []string
	entryErr     error // the error of the first entry page that could not be read
}

// moveIndexedLinks moves the links that are the addresses of indexed sites to sites.
func moveIndexedLinks(view *site.View, links []string, sites []site.Site) ([]string, []site.Site) {
	sites = slices.Clip(sites)
	links = slices.DeleteFunc(links, func(link string) bool {
		indexedSite, isIndexed := view.FindIndexedSite(link)
		if isIndexed {
			sites = append(sites, indexedSite)
		}
		return isIndexed
	})
	return links, sites
}

// searchSites adds pages from the indexes of the corpus's sites, and walks the sites that those do not cover. If
// there are no sites, it adds pages from the indexes that the question names.
func searchSites(ctx context.Context, view *site.View, l *loader, s *searcher) siteReport {
	c := l.corpus
	entryPages := addLinkedSites(ctx, l)
	report := siteReport{indexResults: addIndexHits(ctx, view, c)}
	report.caveats = report.indexResults.Caveats
	if len(c.scope.sites) == 0 {
		return report
	}
	revalidateCitedHits(ctx, view, c, &report.indexResults)
	if len(report.indexResults.UncoveredSites) == 0 {
		return report
	}
	if len(report.indexResults.Hits) > 0 {
		c.rerank(ctx)
		if c.reachesConfidence(goodEvidenceThreshold) {
			return report
		}
	}
	walkSites(ctx, view, c, s, report.indexResults.UncoveredSites, entryPages, &report)
	return report
}

// addIndexHits looks up the question, and then the question with its hints, and adds the pages found to c.
func addIndexHits(ctx context.Context, view *site.View, c *corpus) site.Results {
	results := view.Search(ctx, c.question.Text, c.scope.sites, indexPageCount)
	hits := results.Hits
	lists := [][]ReadResult{listHitPages(results)}
	if len(c.question.Hints) > 0 && len(results.Sources) > 0 {
		withHints := view.Search(ctx, c.question.CombinedText(), c.scope.sites, indexPageCount)
		hits = slices.Concat(hits, withHints.Hits)
		lists = append(lists, listHitPages(withHints))
	}
	results.Hits = nil
	for _, merged := range mergeRankedPages(lists) {
		c.addPage(merged.ReadResult, fromIndex, merged.searchRank)
		results.Hits = append(
			results.Hits,
			hits[slices.IndexFunc(hits, func(hit site.Hit) bool { return hit.Page == merged.Page })],
		)
	}
	return results
}

// revalidateCitedHits revalidates the pages of results that an answer from c would cite, and updates c. It repeats
// until no cited page has changed.
func revalidateCitedHits(ctx context.Context, view *site.View, c *corpus, results *site.Results) {
	for changed := len(results.Sources) > 0; changed; {
		c.rerank(ctx)
		preview := buildAnswer(&researchResult{corpus: c}, c.scope.passageLimit*c.scope.questionCount, 0)
		citedSources := preview.listCitedSources()
		changed = view.Revalidate(ctx, results, func(p *page.Page) bool {
			return slices.ContainsFunc(citedSources, func(s *source) bool { return s.Page == p })
		})
		updateIndexSources(c, results.Hits)
	}
}

// updateIndexSources copies the page and the caveats from hits to each index source of c, and removes the sources that
// are not in hits.
func updateIndexSources(c *corpus, hits []site.Hit) {
	c.sources = slices.DeleteFunc(c.sources, func(s *source) bool {
		if s.origin != fromIndex {
			return false
		}
		i := slices.IndexFunc(hits, func(hit site.Hit) bool { return hit.URL == s.url })
		if i < 0 {
			c.ranking = nil
			return true
		}
		if s.Page != hits[i].Page {
			s.sourceResult = c.evaluateRead(s.url, fromIndex, newHitReadResult(hits[i]), nil)
			c.ranking = nil
		}
		s.Caveats = hits[i].Caveats
		return false
	})
}

func newHitReadResult(hit site.Hit) ReadResult {
	return ReadResult{Page: hit.Page, Within: hit.Sections, Version: hit.Version, Caveats: hit.Caveats}
}

func listHitPages(results site.Results) (pages []ReadResult) {
	for _, hit := range results.Hits {
		pages = append(pages, newHitReadResult(hit))
	}
	return pages
}

// A rankedPage is a stored page with its best index in the lookups that returned it.
type rankedPage struct {
	ReadResult
	searchRank int
}

// mergeRankedPages returns each page of lists once, with the sections of all its occurrences.
func mergeRankedPages(lists [][]ReadResult) (merged []rankedPage) {
	for _, list := range lists {
		for searchRank, readResult := range list {
			i := slices.IndexFunc(merged, func(p rankedPage) bool { return p.Page.URL == readResult.Page.URL })
			switch {
			case i < 0:
				merged = append(merged, rankedPage{readResult, searchRank})
			case merged[i].Page.Content == readResult.Page.Content:
				merged[i].searchRank = min(merged[i].searchRank, searchRank)
				if merged[i].Within != nil && readResult.Within != nil { // nil means the whole page
					merged[i].Within = slices.Concat(merged[i].Within, readResult.Within)
				}
			}
		}
	}
	return merged
}

// listWarnings returns the caveat of each partial index.
func (r siteReport) listWarnings() (warnings []string) {
	for _, index := range r.indexResults.Sources {
		if index.IsPartial {
			warnings = append(warnings, index.Caveat)
		}
	}
	return warnings
}

// listCaveats returns the caveats of the walks for evidence, and the age of each complete index that has a page in
// cited, or of all complete indexes if hasSites.
func (r siteReport) listCaveats(evidence api.Evidence, cited []*source, hasSites bool) []string {
	caveats := slices.Clone(r.caveats)
	for _, walk := range r.walks {
		caveats = append(caveats, walk.Caveats(evidence == api.EvidenceGood)...)
	}
	for _, index := range r.indexResults.Sources {
		isCited := slices.ContainsFunc(cited,
			func(s *source) bool { return s.origin == fromIndex && index.ContainsRawURL(s.Page.URL) })
		if !index.IsPartial && (hasSites || isCited) {
			caveats = append(caveats, index.Caveat)
		}
	}
	return caveats
}
