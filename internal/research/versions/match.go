package versions

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/fetch/page"
)

// MatchStatus is whether a page's version is the expected one.
type MatchStatus int

const (
	// MatchUnknown means that the page has no version, or that no version of its library is expected.
	MatchUnknown MatchStatus = iota
	MatchExpected
	MatchOther
)

// Match is the result of comparing a page's version with a question.
type Match struct {
	Version  Version // the page's version, which is independent of the question
	Status   MatchStatus
	Expected ExpectedVersion // set if Status is known or AlternativeURL is set
	IsManual bool            // the page is part of that library's own manual
	// AlternativeURL is the probable URL of the same page for the expected version. If Status is MatchUnknown, a
	// successful request for it confirms the page's library.
	AlternativeURL string
}

// MatchPage compares p's version with the question's expected version. The status is never MatchOther for another
// library's page, such as the Django page in Celery 5.3's manual.
func (q *Question) MatchPage(p *page.Page) Match {
	t := parseTitle(cmp.Or(p.TabTitle, p.Title))
	location := parseVersionedURL(p.URL, t.manualVersion)
	match := Match{Version: location.version}
	if location.version == "" ||
		location.version.precision() == 1 &&
			t.manualVersion.truncate(1) == location.version { // Python's /3/ is an alias for its newest 3.x
		match.Version = cmp.Or(t.manualVersion, location.version)
	}

	libraryKeys := t.libraryKeys
	if t.manualVersion == "" {
		libraryKeys = append(libraryKeys, location.listLibraryKeys()...)
	}
	var isLibraryManual bool
	if match.Version != "" || location.segmentIndex >= 0 || location.url.Host == "pkg.go.dev" {
		match.Expected, isLibraryManual = q.findExpectedVersion(libraryKeys)
	}
	// A version in the title's subject takes precedence: "3.2 release notes" describes 3.2 in any version of the
	// manual.
	subject, hasSubject := q.findExpectedVersion(t.listSubjectLibraryKeys())
	if hasSubject && match.checkSubject(subject, t.listSubjectVersions(subject.key), isLibraryManual) {
		return match
	}
	if !isLibraryManual && match.Version != "" && t.manualVersion == "" {
		match.inferLibrary(q, location, p.Content)
	}
	if isLibraryManual {
		match.checkManual(location)
	}
	return match
}

// checkSubject sets match from subjectVersions, the versions of expected's library in the title's subject, and reports
// whether it did. isLibraryManual is true if the page is in that library's manual.
func (match *Match) checkSubject(expected ExpectedVersion, subjectVersions []Version, isLibraryManual bool) bool {
	if i := slices.IndexFunc(subjectVersions, expected.Includes); i >= 0 {
		*match = Match{Version: subjectVersions[i], Status: MatchExpected, Expected: expected}
		return true
	}
	if isLibraryManual || len(subjectVersions) != 1 || expected.IsComparison() {
		return false
	}
	// An integer far from the expected major version is a count, as in "Django 10 tips".
	const maxMajorDistance = 4
	if distance := subjectVersions[0].parts()[0] - expected.From.parts()[0]; subjectVersions[0].precision() == 1 &&
		max(distance, -distance) > maxMajorDistance {
		return false
	}
	*match = Match{Version: subjectVersions[0], Status: MatchOther, Expected: expected}
	return true
}

func (match *Match) checkManual(location versionedURL) {
	match.IsManual = true
	switch {
	case match.Version != "" && match.Expected.Includes(match.Version):
		match.Status = MatchExpected
	case match.Expected.IsComparison(): // a later manual also describes earlier changes
	case match.Version != "":
		match.Status = MatchOther
		match.AlternativeURL = location.withVersion(match.Expected)
	default:
		match.AlternativeURL = location.withVersion(match.Expected)
	}
}

// inferLibrary sets match for a page with the versioned URL location and no library in its title, by searching the start of
// content for a library in q.
func (match *Match) inferLibrary(q *Question, location versionedURL, content string) {
	const maxPrefixBytes = 4000
	for _, word := range splitWords(content[:min(len(content), maxPrefixBytes)]) {
		key := normalizeName(word)
		if !slices.ContainsFunc(q.mentions, func(m versionMention) bool { return m.followsName(key) }) {
			continue
		}
		if expected, _ := q.findExpectedVersion([]string{key}); expected.Includes(match.Version) {
			match.Expected = expected
			match.Status = MatchExpected
		} else if !expected.IsComparison() {
			match.Expected = expected
			match.AlternativeURL = location.withVersion(expected)
		}
		return
	}
}

// IsSamePage reports whether URLs a and b have the same last segment, as one page has in two versions of a manual. It is
// false after a redirect to the manual's root.
func IsSamePage(a, b string) bool {
	last := func(rawURL string) string {
		parsed := parseVersionedURL(rawURL, "")
		segments := slices.DeleteFunc(parsed.segments, func(s string) bool { return s == "" || s == "index.html" })
		if len(segments) == 0 {
			return ""
		}
		name, _, _ := strings.Cut(segments[len(segments)-1], "@")
		return name
	}
	return last(a) == last(b)
}
