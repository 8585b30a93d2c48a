package explore

import (
	"fmt"
	"slices"
	"strings"

	"webagentd/internal/base/weburl"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/versions"
)

// These factors multiply a page's prior odds, depending on whether it documents the expected version.
const (
	expectedVersionOdds = 2
	otherVersionOdds    = 0.25
)

// versionInfo contains the version information of a source's page.
type versionInfo struct {
	isChecked    bool
	versionMatch versions.Match
	changes      versions.Changes
	// subject is the question without its version numbers, if this page shows that they are versions.
	subject        string
	matchedSubject string // the subject that the page was matched with; empty if the full question was used
}

// checkVersions sets the versionInfo of new pages, and matches all pages with the first subject that one has.
func (c *corpus) checkVersions() {
	subject := ""
	for _, s := range c.sources {
		if s.Page != nil && !s.isChecked {
			s.isChecked = true
			s.versionMatch = c.versions.MatchPage(s.Page)
			if s.versionMatch.IsManual && !s.versionMatch.Expected.IsComparison() {
				s.subject = c.versions.RemoveVersions(s.versionMatch.Expected)
			}
			c.narrowToReleases(s)
		}
		if subject == "" && s.subject != c.question.Text {
			subject = s.subject
		}
	}
	for _, s := range c.sources {
		if subject != "" && s.match != nil && s.matchedSubject != subject {
			s.match = excerpt.Match(s.Page, rank.Query{Text: subject, Hints: c.question.Hints}, c.scope.passageLimit, s.Within...)
			s.matchedSubject = subject
			c.ranking = nil
		}
	}
}

// isSuperseded reports whether another source is the expected version of the page s. A superseded source is not ranked.
func (c *corpus) isSuperseded(s *source) bool {
	if s.origin == fromQuestion || s.versionMatch.AlternativeURL == "" {
		return false
	}
	identity := weburl.GetIdentityKey(s.versionMatch.AlternativeURL)
	return slices.ContainsFunc(c.sources, func(other *source) bool {
		return other.match != nil && other.hasIdentity(identity) && other.versionMatch.Status == versions.MatchExpected &&
			versions.IsSamePage(s.Page.URL, other.Page.URL)
	})
}

func (s *source) getVersionOdds() float64 {
	switch s.versionMatch.Status {
	case versions.MatchExpected:
		return expectedVersionOdds
	case versions.MatchOther:
		return otherVersionOdds
	}
	return 1
}

// listPinCaveats returns a caveat for each source in cited that documents the version that a manifest pins.
func listPinCaveats(cited []*source) (caveats []string) {
	for _, s := range cited {
		if expected := s.versionMatch.Expected; s.versionMatch.Status == versions.MatchExpected && expected.File != "" {
			caveats = append(caveats, fmt.Sprintf(
				"Pages for %s were preferred, since %s pins it. Name a version to ask about another.", expected, expected.File))
		}
	}
	return caveats
}

// listVersionMismatches returns caveats for the sources in cited that document another version than the expected one.
func listVersionMismatches(cited []*source) (caveats []string) {
	var mismatched []versions.ExpectedVersion
	mismatches := map[versions.ExpectedVersion][]string{}
	for _, s := range cited {
		if expected := s.versionMatch.Expected; s.versionMatch.Status == versions.MatchOther {
			if mismatches[expected] == nil {
				mismatched = append(mismatched, expected)
			}
			mismatches[expected] = append(mismatches[expected], fmt.Sprintf("%s is for %s", s.finalURL(), s.versionMatch.Version))
		}
	}
	for _, expected := range mismatched {
		reason := "the question names"
		if expected.File != "" {
			reason = expected.File + " pins"
		}
		caveats = append(caveats,
			fmt.Sprintf("Version mismatch: %s %s, but %s.", reason, expected, strings.Join(mismatches[expected], ", and ")))
	}
	return caveats
}
