package catalog

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"webagentd/internal/research/site/edition"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/versions"
)

// These weights multiply the score of a page that is not in the preferred edition.
const (
	otherVersionWeight     = 0.5
	otherLanguageWeight    = 0.5
	fallbackLanguageWeight = 0.9
)

const (
	// versionRankPenalty is subtracted from otherVersionWeight for each version rank, up to maxPenalizedRank.
	versionRankPenalty = 0.001
	maxPenalizedRank   = 100
	// editionLimitFactor multiplies the limit of a query on a site with several editions.
	editionLimitFactor = 3
)

// An editionFilter restricts the search of a site with several versions or languages to the preferred edition. A page
// of another edition is returned only if its score is about twice that of every preferred page.
type editionFilter struct {
	ranker *edition.Ranker // nil if the site has one edition
	// requestedVersion is the version that the question states or the project pins. Its From is empty if there is none.
	requestedVersion versions.ExpectedVersion
}

func (v View) newEditionFilter(target searchTarget, question string) (editionFilter, error) {
	editions, err := v.catalog.loadEditions(target.file)
	if err != nil || editions.IsEmpty() {
		return editionFilter{}, err
	}
	var filter editionFilter
	preference := edition.Preference{Language: edition.DetectLanguage(question)}
	if editions.HasVersions() {
		filter.requestedVersion, preference.MatchesVersion = v.findRequestedVersion(question, target.scope, target.info.Title)
	}
	filter.ranker = editions.NewRanker(preference)
	return filter, nil
}

// findRequestedVersion returns the version of site's product that question states or the project pins, and a predicate
// that matches a version number against it. The predicate is nil if there is none. title is the title of site's entry
// page.
func (v View) findRequestedVersion(
	question string, site scope.Scope, title string,
) (versions.ExpectedVersion, func(string) bool) {
	requested, found := versions.NewQuestion(question, v.settings.WorkingDir).FindSiteVersion(listSiteNames(site, title))
	if !found {
		return versions.ExpectedVersion{}, nil
	}
	return requested, func(number string) bool { return requested.Includes(versions.Version(number)) }
}

// getCrawlPreference returns the edition of site to crawl first: the project's pinned version, or else the current one.
// title is the title of site's entry page.
func (v View) getCrawlPreference(site scope.Scope, title string) (preference edition.Preference) {
	_, preference.MatchesVersion = v.findRequestedVersion("", site, title)
	return preference
}

// loadEditions returns the editions of f's pages, and caches them in f.editions.
func (c *Catalog) loadEditions(f *indexFile) (*edition.Set, error) {
	c.mu.Lock()
	editions := f.editions
	startedAt := f.info.StartedAt
	pageCount := f.info.Pages
	c.mu.Unlock()
	if editions != nil {
		return editions, nil
	}
	editions = edition.NewSet()
	err := f.withIndex(func(x *index.Index) error {
		return x.VisitPages(func(meta index.PageMeta) { editions.Add(locatePage(meta)) })
	})
	if err != nil {
		return nil, err
	}
	editions.Prune()
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.info.StartedAt.Equal(startedAt) && f.info.Pages == pageCount {
		f.editions = editions
	}
	return editions, nil
}

func locatePage(meta index.PageMeta) edition.Location {
	u, err := url.Parse(meta.URL)
	if err != nil {
		return edition.Location{}
	}
	return edition.ParseLocation(u)
}

// adjustQuery sets query.Weight by edition, and raises query.Limit because selectHits removes duplicate pages.
func (f editionFilter) adjustQuery(query *index.Query) {
	if f.ranker == nil {
		return
	}
	query.Limit *= editionLimitFactor
	query.GetWeight = func(meta index.PageMeta) float64 {
		rank := f.ranker.Rank(locatePage(meta))
		weight := []float64{1, fallbackLanguageWeight, otherLanguageWeight}[rank.Language]
		if rank.Version > 0 {
			// The second term breaks a tie between equal scores in favor of the better-ranked version.
			weight *= otherVersionWeight - versionRankPenalty*float64(min(rank.Version, maxPenalizedRank))
		}
		return weight
	}
}

// selectHits converts matches, which are sorted by weighted score, to hits. It removes duplicates of a page, and the
// matches from other editions that rank below a match from the preferred edition.
func (f editionFilter) selectHits(matches []index.Match) (hits []Hit) {
	if f.ranker == nil {
		for _, match := range matches {
			hits = append(hits, Hit{match: match})
		}
		return hits
	}
	var selected []edition.Location // the location of each element of hits
	hasPreferred := false
	for _, match := range matches {
		location := locatePage(match.PageMeta)
		rank := f.ranker.Rank(location)
		isPreferred := rank.Version == 0 && rank.Language != edition.OtherLanguage
		if hasPreferred && !isPreferred {
			continue
		}
		hasPreferred = hasPreferred || isPreferred
		hit := f.newHit(match, location, rank)
		i := slices.IndexFunc(selected, func(other edition.Location) bool { return other.Path == location.Path })
		switch {
		case i < 0, rank.Version < f.ranker.Rank(selected[i]).Version:
			hits = append(hits, hit)
			selected = append(selected, location)
		case rank.Version == f.ranker.Rank(selected[i]).Version && rank.Language < f.ranker.Rank(selected[i]).Language &&
			match.Score >= otherLanguageWeight*hits[i].match.Score:
			hits[i] = hit
			selected[i] = location
		}
	}
	return hits
}

// newHit converts match, which has location and rank, to a Hit with its version. It adds a caveat unless that is the
// current version.
func (f editionFilter) newHit(match index.Match, location edition.Location, rank edition.Rank) Hit {
	hit := Hit{match: match}
	if !f.ranker.IsVersioned(location) {
		return hit
	}
	hit.Version = cmp.Or(location.Number(), location.Version)
	preferredVersion := f.ranker.PreferredVersion(location)
	var caveat string
	switch {
	case location.IsPrerelease():
		caveat = fmt.Sprintf("this page is for the unreleased version %q", location.Version)
	case rank.Version > 0 && f.ranker.IsRequested(preferredVersion):
		caveat = fmt.Sprintf("this page is for %s, not for %s", describeVersion(location.Version), f.requestedVersion)
	case rank.Version > 0:
		caveat = fmt.Sprintf("this page is for %s, not for the current one", describeVersion(location.Version))
	case f.ranker.IsRequested(location.Version) && f.requestedVersion.File != "":
		caveat = fmt.Sprintf(
			"version %s was preferred, since %s pins %s",
			location.Version,
			f.requestedVersion.File,
			f.requestedVersion,
		)
	default:
		return hit
	}
	hit.editionCaveats = []string{caveat}
	hit.Caveats = hit.editionCaveats
	return hit
}

func describeVersion(segment string) string {
	if segment == "" {
		return "the current version"
	}
	return "version " + segment
}
