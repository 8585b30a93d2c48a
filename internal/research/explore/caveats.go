package explore

import (
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/ipc/api"
)

// listWarnings returns the caveats of a that affect whether its findings answer, in descending order of importance.
func (a *questionAnswer) listWarnings() []string {
	mismatches := listVersionMismatches(a.listCitedSources())
	warnings := slices.Concat(
		a.listEvidenceCaveats(),
		mismatches,
		a.listAbsenceCaveats(),
		a.sites.listWarnings(),
		a.truncationCaveats,
	)
	if a.isTimedOut {
		warnings = append(warnings, "The deadline came before the research was finished; this is what had been read by then.")
	}
	return warnings
}

// listOtherCaveats returns the caveats of a about its searches and sources, in descending order of importance.
func (a *questionAnswer) listOtherCaveats() []string {
	c := a.corpus
	cited := a.listCitedSources()
	caveats := slices.Concat(
		listPinCaveats(cited), c.versions.Caveats(), a.packages.Caveats, a.listSearchCaveats(cited),
		a.sites.listCaveats(a.evidence, cited, len(c.scope.sites) > 0), listReadCaveats(c, cited, a.skippedHosts),
	)
	hasPrimarySource := slices.ContainsFunc(cited, func(s *source) bool { return s.Page.Genre != page.Thread })
	if !c.question.isReadRequest && len(cited) > 0 && !hasPrimarySource {
		caveats = append(caveats, "Only community sources support this.")
	}
	caveats = append(caveats, c.rank().Caveats()...)
	for _, s := range cited {
		for _, caveat := range slices.Concat(s.Page.Caveats.Texts(), s.Caveats) {
			caveats = append(caveats, s.finalURL()+": "+caveat)
		}
	}
	return caveats
}

func (a *questionAnswer) listEvidenceCaveats() []string {
	const prefix = "There is no usable evidence: "
	switch c := a.corpus; {
	case a.evidence == api.EvidenceGood:
		return nil
	case a.evidence == api.EvidenceThin:
		return []string{api.ThinEvidence}
	case len(c.sources) == 0 && len(c.scope.sites) > 0:
		return []string{prefix + "no page of the index matches the question."}
	case len(c.sources) == 0 && len(a.trace.Queries) == 0 && len(a.packages.PrivateNames) > 0:
		return []string{prefix + "no file of the package matches the question."}
	case len(c.sources)+len(a.skippedHosts) == 0:
		return []string{prefix + "the search found nothing."}
	case c.countSources(hasLoadedPage) == 0:
		return []string{prefix + "no page could be read."}
	}
	return []string{prefix + "nothing on the pages that were read matches the question."}
}

// listAbsenceCaveats returns caveats for the question's words and hints that no page contains, and for its literals
// and proper names that no finding contains.
func (a *questionAnswer) listAbsenceCaveats() (caveats []string) {
	c := a.corpus
	if words := c.listMissingWords(); len(words) > 0 && a.evidence != api.EvidenceGood {
		caveats = append(caveats, "No page that was read mentions: "+textutil.Truncate(strings.Join(words, ", "), 200)+".")
	}
	if len(a.findings) > 0 && !c.question.isReadRequest {
		caveats = append(caveats, excerpt.DescribeMissingLiterals(c.question.Text, a.joinFullText())...)
	}
	if a.evidence == api.EvidenceGood && !c.question.isReadRequest && c.canDetectAbsence() {
		caveats = append(caveats, excerpt.DescribeMissingNames(c.rank(), a.joinFullText())...)
	}
	return append(caveats, excerpt.DescribeMissingTerms(c.rank(), "No page that was read contains")...)
}

func (a *questionAnswer) listSearchCaveats(cited []*source) []string {
	if a.searchErr == nil {
		return a.searchCaveats
	}
	caveats := append([]string{"The search failed: " + errcode.AsError(a.searchErr).Message}, a.searchCaveats...)
	if slices.ContainsFunc(cited, func(s *source) bool { return s.origin == fromRecall }) {
		caveats = append(caveats,
			"No search provider answered, so findings come from recall: cached pages read earlier, which may be out of date.")
	}
	return caveats
}

// listReadCaveats returns caveats for the question's links that are not in cited, the sources of c that failed, and
// skippedHosts.
func listReadCaveats(c *corpus, cited []*source, skippedHosts []string) []string {
	var caveats, blockedHosts, failedThreads, failedPages []string
	if extraCount := len(c.question.links) - maxQuestionLinks; extraCount > 0 {
		caveats = append(caveats,
			fmt.Sprintf("Only the first %d links in the question were read, leaving %d.", maxQuestionLinks, extraCount))
	}
	for _, s := range c.sources {
		switch {
		case s.origin == fromQuestion:
			caveats = append(caveats, describeQuestionLink(s, slices.Contains(cited, s), c.question.isReadRequest)...)
		case s.Page != nil, s.origin == fromOtherVersion, s.origin == fromLink:
		case s.origin == fromWalk && c.reachesConfidence(goodEvidenceThreshold):
		case errcode.CodeOf(s.err) == errcode.Blocked:
			blockedHosts = append(blockedHosts, s.url)
		case page.InferGenre(s.url) == page.Thread:
			failedThreads = append(failedThreads, s.url+" ("+describeFailure(s)+")")
		default:
			failedPages = append(failedPages, s.url+" ("+describeFailure(s)+")")
		}
	}
	return slices.Concat(
		caveats,
		formatList("Blocked by a bot check or a login wall, so could not be read", blockedHosts),
		formatList(
			"Not tried, since these hosts have blocked every recent read",
			slices.Compact(slices.Sorted(slices.Values(skippedHosts))),
		),
		formatList("A discussion thread could not be read", failedThreads),
		formatList("Some results could not be read", failedPages),
	)
}

func describeQuestionLink(s *source, isCited, isReadRequest bool) []string {
	switch {
	case s.Page == nil:
		reason := describeFailure(s)
		if !s.isPending && errcode.AsError(s.err).Hint != "" {
			reason += "; " + errcode.AsError(s.err).Hint
		}
		return []string{fmt.Sprintf("The link %s could not be read: %s", s.url, reason)}
	case !isCited:
		return []string{fmt.Sprintf("The link %s was read, but no passage of it is among the best matches.", s.url)}
	case s.match == nil && !isReadRequest:
		return []string{fmt.Sprintf("No passage of the link %s matches the question, so its opening is given.", s.url)}
	}
	return nil
}

// describeFailure returns why s was not read, without its URL.
func describeFailure(s *source) string {
	if s.isPending {
		return "it was too slow"
	}
	failure := errcode.AsError(s.err)
	if failure.Code == errcode.Blocked && s.origin == fromQuestion {
		return "it is blocked by a bot check or a login wall"
	}
	return textutil.Truncate(strings.ReplaceAll(failure.Message, s.url, "it"), 160)
}

// formatList returns one caveat with label and the first items, or none if items is empty.
func formatList(label string, items []string) []string {
	const maxItems = 3
	if len(items) == 0 {
		return nil
	}
	if len(items) > maxItems {
		items = append(items[:maxItems:maxItems], fmt.Sprintf("and %d more", len(items)-maxItems))
	}
	return []string{label + ": " + strings.Join(items, "; ")}
}
