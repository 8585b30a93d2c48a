package explore

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/packages"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/versions"
	"webagentd/ipc/api"
)

// addPackageHits adds to c the matching pages of the requested packages, and of the dependencies that the question
// names unless the request is for certain sites.
func addPackageHits(ctx context.Context, view *packages.View, c *corpus) packages.SearchResult {
	result := view.Search(ctx, c.question.Query, c.scope.packages, len(c.scope.sites) == 0)
	addPackageSources(c, result.Hits)
	return result
}

// supplementaryOdds multiplies the odds of a package's supplementary hits if the other sources have good evidence.
const supplementaryOdds = 0.05

// addSupplementaryHits moves result.SupplementaryHits to result.Hits and adds them to c. Call it after the web search,
// so that they do not end it early.
func addSupplementaryHits(c *corpus, result *packages.SearchResult) {
	if len(result.SupplementaryHits) == 0 {
		return
	}
	if c.reachesConfidence(goodEvidenceThreshold) {
		for _, hit := range result.SupplementaryHits {
			hit.PriorOdds = min(hit.PriorOdds, 1) * supplementaryOdds
		}
	}
	addPackageSources(c, result.SupplementaryHits)
	result.Hits = append(result.Hits, result.SupplementaryHits...)
}

func addPackageSources(c *corpus, hits []*packages.Hit) {
	for _, hit := range hits {
		s := &source{candidate: candidate{url: hit.Page.URL, searchRank: hit.SearchRank}, origin: fromPackage, packageHit: hit}
		s.sourceResult = c.evaluateRead(s.url, fromPackage,
			ReadResult{Page: hit.Page, Within: hit.Sections, Version: hit.URL.Version}, nil)
		s.versionInfo = versionInfo{isChecked: true, versionMatch: versions.Match{Status: versions.MatchExpected}}
		if s.Page != nil {
			c.sources = append(c.sources, s)
			c.ranking = nil
		}
	}
}

// isAnsweredByPackage reports whether c is sufficient and its best passage is from a package, so that no search is
// needed.
func (c *corpus) isAnsweredByPackage() bool {
	if c.countSources(func(s *source) bool { return s.origin == fromPackage }) == 0 || !c.hasSufficientEvidence() {
		return false
	}
	candidates := c.rank().Candidates
	return len(candidates) > 0 && c.findSource(candidates[0].Source).origin == fromPackage
}

// isPrivateQuestion reports whether the question is about a private package: one of privateNames cannot be an ordinary
// word, or the request lists packages.
func (c *corpus) isPrivateQuestion(privateNames []string) bool {
	return slices.ContainsFunc(privateNames, func(name string) bool {
		return len(c.scope.packages) > 0 || strings.ContainsAny(name, "@/_-.")
	})
}

const privateQuestionCaveat = "The web was not searched, because the question is about a private package."

// newWordOmittingSearch returns a SearchFunc that removes words from each query before it calls search.
func newWordOmittingSearch(search SearchFunc, words []string) SearchFunc {
	if len(words) == 0 {
		return search
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = regexp.QuoteMeta(word)
	}
	pattern := regexp.MustCompile(`(?i)(?:^|[^\pL\d])(?:` + strings.Join(quoted, "|") + `)\b`)
	return func(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error) {
		request.Query = pattern.ReplaceAllString(request.Query, " ")
		return search(ctx, request)
	}
}

// getPackageOdds returns the factor for the kind of file that s is in its package, or 1 for any other source.
func (s *source) getPackageOdds() float64 {
	if s.packageHit == nil {
		return 1
	}
	return s.packageHit.PriorOdds
}

// newPassageFinding returns the finding for e. That of a package cites its lines and its local file.
func newPassageFinding(s *source, e rank.Excerpt) finding {
	f := newFinding(s, e.Section, addGapMarkers(e))
	f.Omitted = e.Truncation.OmittedUnits
	if hit := s.packageHit; hit != nil {
		f.URL, f.Section = hit.BuildCitation(e)
		f.Path = hit.Path
	}
	return f
}

// formatQualifiedName returns the name by which code refers to a package finding's declaration, such as csv.Reader. It
// returns "" for any other finding.
func (f finding) formatQualifiedName() string {
	if f.source.packageHit == nil {
		return ""
	}
	return f.source.packageHit.URL.Name + "." + strings.ReplaceAll(f.Section, " > ", ".")
}

// newSectionLink returns the link that fetches the section of s at sectionIndex.
func newSectionLink(s *source, sectionIndex int) api.SectionLink {
	link := api.SectionLink{Title: s.Page.Title}
	if hit := s.packageHit; hit != nil {
		link.URL, link.Section = s.Page.URL, hit.FormatSection(sectionIndex)
	} else {
		link.URL, link.Section = excerpt.LinkSection(s.Page, sectionIndex)
	}
	return link
}
