package versions

import (
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

// Release is one entry of a changelog, with its heading.
type Release struct {
	Version Version
	page.Span
}

// Changes is the part of a changelog that a question selects.
type Changes struct {
	Expected ExpectedVersion
	Releases []Release // in the page's order
	// HasTopic is true if the question restricts the changes to a topic, as "breaking changes to timeouts" does.
	HasTopic bool
	// OldestVersion and NewestVersion are the range of the whole page, which may be narrower than the question's.
	OldestVersion, NewestVersion Version
}

// IsComplete reports whether the range from c.OldestVersion to c.NewestVersion includes c.Expected.
func (c Changes) IsComplete() bool {
	return compareVersions(c.OldestVersion, c.Expected.From) <= 0 && compareVersions(c.NewestVersion, c.Expected.To) >= 0
}

// SelectChanges returns the releases of p above the question's lower version, up to and including its higher one. The
// result is empty unless p is the changelog of a library in the question, or isLinked is true because the question
// contains p's URL.
func (q *Question) SelectChanges(p *page.Page, isLinked bool) (c Changes) {
	if !q.isAboutChanges || len(q.mentions) < 2 {
		return c
	}
	var found bool
	c.Expected, found = q.findExpectedVersion(listLibraryKeys(p))
	if !found && isLinked {
		c.Expected = q.getMentionedRange()
		found = true
	}
	allReleases := splitReleases(p)
	if !found || !c.Expected.IsComparison() || len(allReleases) < 2 {
		return Changes{}
	}
	c.HasTopic = q.hasTopic(c.Expected.Library)
	byVersion := func(a, b Release) int { return compareVersions(a.Version, b.Version) }
	c.OldestVersion = slices.MinFunc(allReleases, byVersion).Version
	c.NewestVersion = slices.MaxFunc(allReleases, byVersion).Version
	c.Releases = slices.DeleteFunc(allReleases, func(r Release) bool {
		upperBound := r.Version
		if c.Expected.To.precision() == 1 { // "to 18" includes every 18.x
			upperBound = upperBound.truncate(1)
		}
		return compareVersions(r.Version, c.Expected.From) <= 0 || compareVersions(upperBound, c.Expected.To) > 0
	})
	return c
}

var changeWords = terms.NewLazySet(
	`change changes changed changelog log release releases released notes new difference differences
	version versions upgrade upgrading update updating bump list show tell summarise summarize everything happened vs versus`,
)

func (q *Question) hasTopic(library string) bool {
	return slices.ContainsFunc(q.names, func(n libraryName) bool {
		word := strings.ToLower(n.text)
		return !strings.Contains(word, " ") && terms.HasContentWord(word) && !changeWords()[word] &&
			!strings.Contains(strings.ToLower(library), word)
	})
}

// getMentionedRange returns the range from the lowest version in the question to the highest.
func (q *Question) getMentionedRange() ExpectedVersion {
	byVersion := func(a, b versionMention) int { return compareVersions(a.version, b.version) }
	return ExpectedVersion{From: slices.MinFunc(q.mentions, byVersion).version, To: slices.MaxFunc(q.mentions, byVersion).version}
}

// listLibraryKeys returns the normalized names of the libraries that p may be the changelog of.
func listLibraryKeys(p *page.Page) []string {
	t := parseTitle(p.TabTitle)
	a := parseVersionedURL(p.URL, "")
	keys := append(t.libraryKeys, a.listLibraryKeys()...)
	for _, word := range slices.Concat(a.segments, splitWords(p.Title), splitWords(p.TabTitle)) {
		if key := normalizeName(word); !changelogPattern().MatchString(key) && key != "version" && key != "notes" {
			keys = append(keys, key)
		}
	}
	return keys
}

// releasePattern matches the start of a heading such as "[1.2.0] - 2024-03-01", "Version 1.2", "2024-03-01, v1.2.0" or
// "widget 1.2.0".
var releasePattern = textutil.LazyRegexp(
	`^(?i)(?:\d{4}-\d\d-\d\d\W+)?((?:changes (?:in|with) |what.s new in )?(?:[\pL@][\pL@/.-]*[ @]){0,2})\[?v?(\d{1,4}(?:\.\d{1,3}){1,2})(?:$|[^\d.]|\.\D)`,
)

// splitReleases splits p at the headings that start with a version. A release ends at the next release, or at another
// heading of the same or a higher level.
func splitReleases(p *page.Page) (releases []Release) {
	var fence markdown.Fence
	offset := 0
	level := 0
	isInRelease := false
	for line := range strings.Lines(p.Content) {
		start := offset
		offset += len(line)
		depth, text := 0, ""
		switch {
		case p.Genre == page.Verbatim:
			depth, text = parsePlainHeading(line, p.Content[offset:])
		case fence.Delimiter != "":
			if fence.IsClosedBy(line) {
				fence = markdown.Fence{}
			}
		default:
			fence = markdown.ParseOpeningFence(line)
			depth, text = parseMarkdownHeading(line, p.Content[offset:])
		}
		// Some changelogs nest patch releases one level deeper. There, "Dropped Python 3.8" is a subsection and not a
		// release.
		if version, hasNamePrefix := parseReleaseHeading(
			text,
		); version != "" &&
			(!isInRelease || depth <= level || !hasNamePrefix) {
			releases = append(releases, Release{version, page.Span{Start: start}})
			level = depth
			isInRelease = true
		} else if depth > 0 && depth <= level &&
			p.Genre != page.Verbatim {
			isInRelease = false
		}
		if isInRelease {
			releases[len(releases)-1].End = offset
		}
	}
	return releases
}

// parseReleaseHeading returns the version in heading, or "". hasNamePrefix is true if words precede it.
func parseReleaseHeading(heading string) (version Version, hasNamePrefix bool) {
	match := releasePattern().FindStringSubmatch(heading)
	if match == nil {
		return "", false
	}
	if rest, starts := strings.CutPrefix(heading, match[2]); starts && sectionTitlePattern().MatchString(rest) {
		return "", false
	}
	return Version(match[2]), match[1] != ""
}

// sectionTitlePattern matches what follows the number in "2.1. Installing" and "2.1 Getting started", but not in "2.1
// (March 2024)" or "2.1 - 2024-03-01".
var sectionTitlePattern = textutil.LazyRegexp(`^\.? \pL[^\d(]*$`)

func parseMarkdownHeading(line, rest string) (level int, text string) {
	text = strings.TrimLeft(line, "#")
	switch underline := matchUnderline(rest); {
	case len(text) < len(line) && strings.HasPrefix(text, " "):
		level = len(line) - len(text)
	case underline == "" || strings.TrimSpace(line) == "" || markdown.MeasureListMarker(strings.TrimSpace(line)) > 0:
		return 0, ""
	case underline[0] == '=':
		level = 1
	case underline[0] == '-':
		level = 2
	default:
		return 0, ""
	}
	return level, strings.TrimSpace(markdown.ToPlainText(text))
}

func matchUnderline(text string) string {
	return underlinePattern().FindString(text[:min(len(text), 200)])
}

var (
	underlinePattern   = textutil.LazyRegexp(`^(?:={3,}|-{3,}|~{3,}|\+{3,}|\^{3,})\r?(?:\n|$)`)
	bareHeadingPattern = textutil.LazyRegexp(
		`^(?i)(?:#+ |version |release |changes (?:in|with) |v?\d+\.\d+\S*(?:\s*$| +[(/:–-]| +\d))`,
	)
)

// parsePlainHeading recognizes a heading in line of reStructuredText or a NEWS file. rest is the text after line.
func parsePlainHeading(line, rest string) (level int, text string) {
	if matchUnderline(rest) != "" || bareHeadingPattern().MatchString(line) {
		return 1, strings.TrimSpace(strings.TrimLeft(line, "#"))
	}
	return 0, ""
}
