package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/versions"
	"webagentd/ipc/api"
)

// maxMoreSections is the maximum number of entries in api.ExploreReply.More for one question.
const maxMoreSections = 10

// A questionAnswer is the part of a reply for one question.
type questionAnswer struct {
	*researchResult
	findings          []finding
	moreSections      []api.SectionLink
	truncationCaveats []string // the caveats for truncated findings
	evidence          api.Evidence
}

type finding struct {
	api.Finding
	source *source
}

func newFinding(s *source, section int, text string) finding {
	url, path := excerpt.BuildCitation(s.Page, section)
	return finding{source: s, Finding: api.Finding{
		Text: text, URL: url, Title: s.Page.Title, Section: path, Method: s.Page.Method,
		Version: cmp.Or(string(s.versionMatch.Version), s.Version),
	}}
}

// buildAnswers divides limit characters among results. The unused part of a short answer's share is redistributed to
// the longer answers.
func buildAnswers(results []*researchResult, limit int) []questionAnswer {
	moreCount := max(maxMoreSections/len(results), 2)
	answers := make([]questionAnswer, len(results))
	order := make([]int, len(results))
	for i, result := range results {
		answers[i] = buildAnswer(result, limit, moreCount)
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(countChars(answers[a].findings), countChars(answers[b].findings))
	})
	for position, i := range order {
		if share := limit / (len(order) - position); countChars(answers[i].findings) > share {
			answers[i] = buildAnswer(results[i], share, moreCount)
		}
		limit -= countChars(answers[i].findings)
	}
	return answers
}

func countChars(findings []finding) (count int) {
	for _, f := range findings {
		count += utf8.RuneCountInString(f.Text)
	}
	return count
}

// buildAnswer selects findings of at most limit characters from result, and up to moreCount further sections.
func buildAnswer(result *researchResult, limit, moreCount int) questionAnswer {
	c := result.corpus
	a := questionAnswer{researchResult: result}
	if limit == 0 {
		a.evidence = api.EvidenceNone
		return a
	}
	// A link in the question is always cited. If no passage matches, the start of its page is quoted.
	unmatchedSources := slices.DeleteFunc(slices.Clone(c.sources), func(s *source) bool {
		return s.origin != fromQuestion || s.Page == nil || s.match != nil
	})
	startLimit := limit
	if c.hasRelevantPassages() {
		startLimit /= 3
	}
	starts, startCaveats := quotePageStarts(unmatchedSources, startLimit)
	limit -= countChars(starts)
	if changelog := c.findChangelog(); changelog != nil {
		a.findings, a.truncationCaveats = quoteReleases(changelog, limit)
	} else {
		a.addPassages(limit, moreCount)
	}
	a.findings = append(a.findings, starts...)
	a.truncationCaveats = append(a.truncationCaveats, startCaveats...)
	a.evidence = gradeEvidence(c, a.findings)
	return a
}

// hasRelevantPassages reports whether the reply includes the best passages: c is on topic, the best passage is an
// unanswered post, or a link in the question matches.
func (c *corpus) hasRelevantPassages() bool {
	return c.isOnTopic() || c.rank().IsUnansweredPost ||
		slices.ContainsFunc(c.sources, func(s *source) bool { return s.origin == fromQuestion && s.match != nil })
}

// addPassages adds up to limit characters of the best passages, grouped by page and section, and up to moreCount
// further sections.
func (a *questionAnswer) addPassages(limit, moreCount int) {
	c := a.corpus
	ranking := c.rank()
	var excerpts []rank.Excerpt
	if c.hasRelevantPassages() {
		excerpts = c.selectExcerpts(limit)
	}
	for _, e := range rank.SortByRelevance(excerpts) {
		a.findings = append(a.findings, newPassageFinding(c.findSource(e.Source), e))
	}
	if remainder := ranking.FindOmittedParts(excerpts); remainder != nil && len(excerpts) > 0 {
		a.truncationCaveats = append(
			a.truncationCaveats,
			excerpt.DescribeRemainder(c.findSource(remainder.Source).Page, remainder),
		)
	}
	for _, ref := range ranking.SuggestSections(excerpts, moreCount) {
		link := newSectionLink(c.findSource(ref.Source), ref.Section)
		a.moreSections = sliceutil.AppendUnique(a.moreSections, link)
	}
}

// addGapMarkers returns the text of e with rank.GapMarker at each truncated end. Select has counted those characters.
func addGapMarkers(e rank.Excerpt) string {
	text := e.Text
	if e.Truncation.AtStart {
		text = rank.GapMarker + "\n\n" + text
	}
	if e.Truncation.AtEnd {
		text += "\n\n" + rank.GapMarker
	}
	return text
}

// quotePageStarts returns the start of each of sources, with limit characters in total, and a caveat for each truncated
// one.
func quotePageStarts(sources []*source, limit int) (findings []finding, caveats []string) {
	for i, s := range sources {
		share := limit / (len(sources) - i)
		if share == 0 {
			continue
		}
		text, url, nextOffset := excerpt.ReadStart(s.Page, s.Fragment, share)
		if nextOffset > 0 {
			caveats = append(
				caveats,
				fmt.Sprintf("%s is cut at %d characters: fetch it with offset=%d to read on.",
					textutil.SanitizeLine(url), nextOffset, nextOffset),
			)
		}
		f := newFinding(s, 0, text)
		f.URL = url
		findings = append(findings, f)
		limit -= utf8.RuneCountInString(text)
	}
	return findings, caveats
}

func gradeEvidence(c *corpus, findings []finding) api.Evidence {
	switch {
	case len(findings) == 0:
		return api.EvidenceNone
	case c.question.isReadRequest:
		return api.EvidenceGood
	case !c.hasUsableVersion(findings), findings[0].source.origin == fromIndex && c.isAmbiguous():
		return api.EvidenceThin
	case c.reachesConfidence(goodEvidenceThreshold):
		return api.EvidenceGood
	}
	return api.EvidenceThin
}

// minTopProbability is the lower bound of rank.Ranking.TopProbability for good evidence from an index. An index
// returns the best word matches of a whole site, so its passages are on the subject even if none answers.
const minTopProbability = 0.68

// isAmbiguous reports whether the probability of c's passages is spread over too many to identify an answer.
func (c *corpus) isAmbiguous() bool {
	return !c.hasAllReleases() && c.rank().TopProbability() < minTopProbability
}

// hasUsableVersion reports whether the first of findings is not for another version, or any is from a page of the
// expected one that has at least minProbability.
func (c *corpus) hasUsableVersion(findings []finding) bool {
	const minProbability = 0.05
	return findings[0].source.versionMatch.Status != versions.MatchOther || slices.ContainsFunc(findings, func(f finding) bool {
		isExpected := f.source.versionMatch.Status == versions.MatchExpected
		return isExpected && c.rank().SumDocumentProbability(f.source.match) >= minProbability
	})
}

// listCitedSources returns the distinct sources of the findings.
func (a *questionAnswer) listCitedSources() (cited []*source) {
	for _, f := range a.findings {
		cited = sliceutil.AppendUnique(cited, f.source)
	}
	return cited
}

// joinFullText returns all text of the findings, with their titles, sections and URLs.
func (a *questionAnswer) joinFullText() string {
	var parts []string
	for _, f := range a.findings {
		parts = append(parts, f.Title, f.Section, f.URL, f.Text, f.formatQualifiedName())
	}
	return strings.Join(parts, "\n")
}
