package explore

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/numeric"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/versions"
)

// minReleaseChars is the minimum size of a truncated release: its heading and one or two entries.
const minReleaseChars = 250

// narrowToReleases restricts s, if it is a changelog, to the releases in the question's version range. They become the
// findings, unless they exceed the limit and the question has a topic to rank them by.
func (c *corpus) narrowToReleases(s *source) {
	if s.match == nil && s.origin != fromQuestion {
		return
	}
	changes := c.versions.SelectChanges(s.Page, s.origin == fromQuestion)
	if len(changes.Releases) == 0 {
		return
	}
	s.Within = nil
	size := 0
	for _, release := range changes.Releases {
		s.Within = append(s.Within, release.Span)
		size += countReleaseChars(s.Page, release)
	}
	s.versionMatch = versions.Match{} // a changelog has no single version
	s.match = excerpt.Match(s.Page, c.question.Query, c.scope.passageLimit, s.Within...)
	if size <= c.scope.passageLimit || !changes.HasTopic {
		s.changes = changes
	} else {
		s.subject = c.versions.RemoveVersions(changes.Expected)
	}
}

func countReleaseChars(p *page.Page, release versions.Release) int {
	return utf8.RuneCountInString(p.Content[release.Start:release.End])
}

// findChangelog returns the source whose releases answer the question, or nil. It prefers a link in the question, then
// a changelog that has all the releases, then the one that has most.
func (c *corpus) findChangelog() (bestSource *source) {
	c.checkVersions()
	sortKey := func(s *source) []int {
		return []int{
			numeric.BoolToInt(s.origin == fromQuestion),
			numeric.BoolToInt(s.changes.IsComplete()),
			len(s.changes.Releases),
			-s.searchRank,
		}
	}
	for _, s := range c.sources {
		if len(s.changes.Releases) > 0 && (bestSource == nil || slices.Compare(sortKey(s), sortKey(bestSource)) > 0) {
			bestSource = s
		}
	}
	return bestSource
}

func (c *corpus) hasAllReleases() bool {
	changelog := c.findChangelog()
	return changelog != nil && changelog.changes.IsComplete()
}

// quoteReleases returns the releases of the changelog s as findings of at most limit characters, with caveats on what
// they lack. Short releases are whole, and the long ones share the remaining characters equally.
func quoteReleases(s *source, limit int) (findings []finding, caveats []string) {
	releases := s.changes.Releases
	shortestFirst := slices.SortedStableFunc(
		slices.Values(releases[:countFittingReleases(s, limit)]),
		func(a, b versions.Release) int {
			return cmp.Compare(countReleaseChars(s.Page, a), countReleaseChars(s.Page, b))
		},
	)
	prefixes := map[versions.Release]excerpt.SpanPrefix{}
	for i, release := range shortestFirst {
		prefixes[release] = excerpt.ReadSpanPrefix(s.Page, release.Span, limit/(len(shortestFirst)-i))
		limit -= utf8.RuneCountInString(prefixes[release].Text)
	}
	var incomplete []versions.Release
	for _, release := range releases {
		prefix := prefixes[release]
		if prefix.IsTruncated || prefix.Text == "" {
			incomplete = append(incomplete, release)
		}
		if prefix.Text != "" {
			f := newFinding(s, prefix.Section, prefix.Text)
			f.Version = string(release.Version)
			findings = append(findings, f)
		}
	}
	if len(incomplete) > 0 {
		offset := excerpt.ReadSpanPrefix(s.Page, incomplete[0].Span, minReleaseChars).Offset
		caveats = append(caveats, fmt.Sprintf(
			"%d of the %d releases are cut short or left out, starting with %s: fetch %s with offset=%d to read them.",
			len(incomplete), len(releases), incomplete[0].Version, s.finalURL(), offset))
	}
	if !s.changes.IsComplete() {
		caveats = append(
			caveats,
			fmt.Sprintf(
				"%s lists only the releases from %s to %s.",
				s.finalURL(),
				s.changes.OldestVersion,
				s.changes.NewestVersion,
			),
		)
	}
	return findings, caveats
}

// countFittingReleases returns how many releases of s get minReleaseChars within limit, and at least 1.
func countFittingReleases(s *source, limit int) int {
	for i, release := range s.changes.Releases {
		limit -= min(countReleaseChars(s.Page, release), minReleaseChars)
		if limit < 0 && i > 0 {
			return i
		}
	}
	return len(s.changes.Releases)
}
