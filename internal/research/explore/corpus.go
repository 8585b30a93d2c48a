package explore

import (
	"context"
	"math"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/versions"
)

// Thresholds of rank.Ranking.Confidence.
const (
	stopThreshold = 0.8 // the confidence from which no more pages are read
	// nameStopThreshold replaces stopThreshold for a question that contains a name.
	nameStopThreshold     = 0.7
	goodEvidenceThreshold = 0.5
	minEvidenceThreshold  = 0.06 // the confidence below which the evidence is api.EvidenceNone
)

// maxRequestBytes limits the content of all pages of one request.
const maxRequestBytes = 64 << 20

// maxEnumeratedPageBytes limits the indexed pages that are ranked whole for an enumeration query.
const maxEnumeratedPageBytes = 1 << 20

// A corpus contains the sources of one question and ranks them. It uses no network. Only evaluateRead may be called
// concurrently with other methods.
type corpus struct {
	question question
	scope    requestScope
	ranker   rank.Ranker
	versions *versions.Question

	sources    []*source
	byteCount  int
	ranking    *rank.Ranking // nil if sources have changed since rank was last called
	isReranked bool
	selection  cachedSelection
}

// A cachedSelection is the result of ranking.Select for limit.
type cachedSelection struct {
	ranking  *rank.Ranking
	limit    int
	excerpts []rank.Excerpt
}

// evaluateRead checks the result of reading sourceURL, and matches its page with the question.
func (c *corpus) evaluateRead(sourceURL string, origin sourceOrigin, readResult ReadResult, err error) sourceResult {
	if err == nil {
		err = checkContent(readResult)
	}
	if err != nil {
		return sourceResult{err: err, ReadResult: ReadResult{NeedsBrowser: readResult.NeedsBrowser}}
	}
	result := sourceResult{ReadResult: readResult}
	if c.question.isReadRequest {
		return result
	}
	if origin == fromQuestion && c.question.linksSeveralSections(sourceURL) {
		result.Within = excerpt.FindAnchoredSection(readResult.Page, readResult.Fragment)
	}
	if origin == fromIndex && c.question.isEnumeration && len(readResult.Page.Content) <= maxEnumeratedPageBytes {
		result.Within = nil // an index returns only matching sections, but a requested section needs all its parts
	}
	result.match = excerpt.Match(readResult.Page, c.question.Query, c.scope.passageLimit, result.Within...)
	if origin == fromQuestion && result.match.IsUnrelated() {
		result.match = nil
	}
	return result
}

// addPage adds the page in readResult as a source with origin and searchRank, unless it is excluded or already ranked.
func (c *corpus) addPage(readResult ReadResult, origin sourceOrigin, searchRank int) {
	if checkContent(readResult) != nil || c.isPageRanked(readResult.Page) || c.scope.excludes(readResult.Page.URL) {
		return
	}
	s := &source{candidate: candidate{url: readResult.Page.URL, searchRank: searchRank}, origin: origin}
	s.sourceResult = c.evaluateRead(s.url, origin, readResult, nil)
	c.sources = append(c.sources, s)
	c.ranking = nil
}

// setResult stores result in s, which is one of c.sources. A duplicate page is kept, but not ranked.
func (c *corpus) setResult(s *source, result sourceResult) {
	s.sourceResult = sourceResult{}
	c.ranking = nil
	if p := result.Page; p != nil {
		if c.byteCount+len(p.Content) > maxRequestBytes/c.scope.questionCount {
			s.duration = result.duration
			s.err = errcode.Errorf(errcode.TooLarge, "it is too large to rank beside the other pages")
			return
		}
		c.byteCount += len(p.Content)
		if s.origin != fromQuestion && c.isPageRanked(p) {
			result.match = nil
		}
	}
	s.sourceResult = result
}

// replaceSearchRanks gives each search result in c its rank in candidates, the results of a later search. A result that
// is not among candidates is ranked after them, and its odds are reduced according to the hints' relevance.
func (c *corpus) replaceSearchRanks(candidates []candidate) {
	const maxPenalty, relevanceScale = 0.8, 3
	penalty := maxPenalty * max(1-relevanceScale*c.rank().HintRelevance, 0)
	for _, s := range c.sources {
		if s.origin != fromSearch {
			continue
		}
		s.searchRank += len(candidates)
		s.oddsPenalty = penalty
		if i := slices.IndexFunc(candidates, func(other candidate) bool { return other.url == s.url }); i >= 0 {
			s.searchRank = candidates[i].searchRank
		}
	}
	c.ranking = nil
}

// removePenalties resets the oddsPenalty of each source that is among candidates.
func (c *corpus) removePenalties(candidates []candidate) {
	for _, s := range c.sources {
		if s.oddsPenalty > 0 && slices.ContainsFunc(candidates, func(other candidate) bool { return other.url == s.url }) {
			s.oddsPenalty = 0
			c.ranking = nil
		}
	}
}

func (c *corpus) countSources(predicate func(*source) bool) (count int) {
	for _, s := range c.sources {
		if predicate(s) {
			count++
		}
	}
	return count
}

func (c *corpus) listPages() (pages []*page.Page) {
	for _, s := range c.sources {
		if s.Page != nil {
			pages = append(pages, s.Page)
		}
	}
	return pages
}

// containsURL reports whether a source was requested as sourceURL or redirected to it.
func (c *corpus) containsURL(sourceURL string) bool {
	identity := weburl.GetIdentityKey(sourceURL)
	return slices.ContainsFunc(c.sources, func(s *source) bool { return s.hasIdentity(identity) })
}

// isPageRanked reports whether a ranked source has the final URL of p.
func (c *corpus) isPageRanked(p *page.Page) bool {
	identity := weburl.GetIdentityKey(p.URL)
	return slices.ContainsFunc(c.sources,
		func(s *source) bool { return s.match != nil && weburl.GetIdentityKey(s.Page.URL) == identity })
}

// findSource returns the element of c.sources whose match is m.
func (c *corpus) findSource(m *rank.MatchedDocument) *source {
	return c.sources[slices.IndexFunc(c.sources, func(s *source) bool { return s.match == m })]
}

// rank returns the ranking of the sources. It is lexical, unless rerank was called after they last changed.
func (c *corpus) rank() *rank.Ranking {
	if c.ranking != nil {
		return c.ranking
	}
	c.checkVersions()
	var documents []*rank.MatchedDocument
	for _, s := range c.sources {
		if s.match != nil && !c.isSuperseded(s) {
			s.match.SearchRank = s.searchRank
			s.match.PriorOdds = c.computePriorOdds(s)
			s.match.IsRequired = s.origin == fromQuestion
			documents = append(documents, s.match)
		}
	}
	c.ranking = c.ranker.RankLexical(documents...)
	c.isReranked = false
	return c.ranking
}

// rerank replaces c.ranking with the Scorer's ranking. It is called after the searches, since it is slow and
// overestimates the confidence for few pages.
func (c *corpus) rerank(ctx context.Context) {
	if lexical := c.rank(); !c.isReranked {
		c.ranking = c.ranker.Rerank(ctx, lexical)
		c.isReranked = true
	}
}

// selectExcerpts returns the best passages of c within limit. It caches the last result, since revalidation selects
// the cited passages before the reply does.
func (c *corpus) selectExcerpts(limit int) []rank.Excerpt {
	if ranking := c.rank(); c.selection.ranking != ranking || c.selection.limit != limit {
		c.selection = cachedSelection{ranking, limit, ranking.Select(limit)}
	}
	return c.selection.excerpts
}

// reachesConfidence reports whether the confidence is at least threshold, or a changelog has all the requested releases.
func (c *corpus) reachesConfidence(threshold float64) bool {
	return c.hasAllReleases() || c.rank().Confidence >= threshold
}

func (c *corpus) getStopThreshold() float64 {
	if c.rank().HasNames() {
		return nameStopThreshold
	}
	return stopThreshold
}

// hasSufficientEvidence reports whether no more pages need to be read.
func (c *corpus) hasSufficientEvidence() bool { return c.reachesConfidence(c.getStopThreshold()) }

// computePriorOdds combines the origin, genre and version of s.
func (c *corpus) computePriorOdds(s *source) float64 {
	const (
		questionLinkOdds   = 8
		preferenceExponent = 5 // a small preference in reading order is a strong one in ranking
	)
	preference := c.question.computePreference(s.Page.URL, s.Page.Genre)
	odds := math.Pow(preference, preferenceExponent) * s.getVersionOdds() * s.getPackageOdds() * (1 - s.oddsPenalty)
	if s.origin == fromQuestion {
		return odds * questionLinkOdds
	}
	return odds
}

// minBytesForAbsence is the minimum total size of the pages for which missing words are reported.
const minBytesForAbsence = 20_000

func (c *corpus) canDetectAbsence() bool {
	byteCount := 0
	for _, s := range c.sources {
		if s.match != nil && s.Within == nil {
			byteCount += len(s.Page.Content)
		}
	}
	return byteCount >= minBytesForAbsence
}

// listMissingWords returns the question's words that no page contains, even as a synonym.
func (c *corpus) listMissingWords() []string {
	if !c.canDetectAbsence() {
		return nil
	}
	return c.rank().MissingWords
}

// isOnTopic reports whether the best passages are about the question's subject. Below minBytesForAbsence the confidence
// is unreliable, so one related page suffices.
func (c *corpus) isOnTopic() bool {
	switch {
	case c.rank().DefinesIdentifierHint():
		return true
	case c.reachesConfidence(minEvidenceThreshold):
		return !c.isSubjectMissing()
	case c.canDetectAbsence():
		return false
	}
	return slices.ContainsFunc(c.sources, func(s *source) bool { return s.match != nil && !s.match.IsUnrelated() })
}

// isSubjectMissing reports whether the evidence is not good, and at least two and a third of the question's keywords are on
// no page.
func (c *corpus) isSubjectMissing() bool {
	missingCount := len(c.listMissingWords())
	return !c.reachesConfidence(goodEvidenceThreshold) && missingCount >= 2 &&
		missingCount*3 >= len(c.question.keywords)
}
