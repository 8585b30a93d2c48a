package explore

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site"
	"webagentd/internal/research/versions"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// A requestScope contains the options of a request that apply to all its questions.
type requestScope struct {
	sites         []site.Site // if not empty, only pages of these sites are used
	excludedSites []string
	packages      []packages.Target
	freshness     string
	questionCount int
	passageLimit  int // the limit argument of rank.Match
}

func (s requestScope) excludes(pageURL string) bool {
	u, err := url.Parse(pageURL)
	return err == nil && slices.ContainsFunc(s.excludedSites, func(text string) bool {
		excluded, err := provider.ParseSite(text)
		return err == nil && excluded.Contains(u)
	})
}

// A researchResult contains a question's corpus, and the trace, caveats and errors of the steps that filled it.
type researchResult struct {
	corpus        *corpus
	trace         api.Trace // trace.Reads is not set
	sites         siteReport
	packages      packages.SearchResult
	searchCaveats []string
	skippedHosts  []string // the hosts that BlockedHosts excluded
	searchErr     error    // the error of the first search
	err           error    // the reply's error if there are no findings
	isTimedOut    bool
}

// researchQuestion collects the pages for input within scope. Reads that are still running when it returns are tracked
// by readers.
func (w Explorer) researchQuestion(
	ctx context.Context, input api.Question, scope requestScope, readers *sync.WaitGroup,
) *researchResult {
	q := parseQuestion(input, func(u *url.URL) bool { return w.IsPrivate != nil && w.IsPrivate(ctx, u) })
	if w.Sites != nil && !q.isReadRequest {
		q.links, scope.sites = moveIndexedLinks(w.Sites, q.links, scope.sites)
	}
	c := &corpus{question: q, scope: scope, ranker: w.Ranker, versions: versions.NewQuestion(q.Text, w.Project.Dir)}
	l := newLoader(c, w.Read, readers)
	l.sites = w.Sites
	l.allowsPinnedVersionURLs = !w.Project.ReadsThroughProvider
	l.isBlocked = func(pageURL string) bool { return w.BlockedHosts.shouldSkip(w.RouteKey, pageURL) }
	s := &searcher{search: w.Search, question: q, scope: scope}
	result := &researchResult{corpus: c}

	l.startQuestionLinks(ctx)
	if q.isReadRequest {
		l.waitForReads(ctx, getMaxTimeout)
	} else {
		if w.Packages != nil {
			result.packages = addPackageHits(ctx, w.Packages, c)
			s.search = newWordOmittingSearch(s.search, result.packages.PrivateNames)
		}
		if w.Sites != nil {
			result.sites = searchSites(ctx, w.Sites, l, s)
		}
		if len(c.scope.sites) == 0 {
			l.waitForReads(ctx, getQuestionLinkTimeout)
			switch {
			case c.isAnsweredByPackage():
			case c.isPrivateQuestion(result.packages.PrivateNames):
				s.caveats = append(s.caveats, privateQuestionCaveat)
			default:
				result.searchErr = searchWeb(ctx, s, l)
			}
		}
		l.waitForReads(ctx, l.computeFinalTimeout)
		addSupplementaryHits(c, &result.packages)
		revalidateCitedHits(ctx, w.Sites, c, &result.sites.indexResults)
	}

	result.trace = s.trace
	result.searchCaveats = s.caveats
	result.sites.caveats = append(result.sites.caveats, site.FormatActionCaveats(l.skippedActions)...)
	result.skippedHosts = l.skippedHosts
	result.isTimedOut = ctx.Err() != nil
	if len(result.packages.Hits) == 0 {
		result.err = cmp.Or(result.packages.Err, result.searchErr)
	}
	if result.err == nil && len(result.sites.indexResults.Sources) == 0 && c.countSources(hasLoadedPage) == 0 {
		result.err = result.sites.entryErr
	}
	return result
}

func hasLoadedPage(s *source) bool { return s.Page != nil }

// minHintRelevance is the rank.Ranking.HintRelevance below which the question is also searched without its hints.
const minHintRelevance = 0.85

// maxSearches limits the searches for one question.
const maxSearches = 3

// maxFollowUpRounds limits the rounds of requests after the first results have been read.
const maxFollowUpRounds = 4

// searchWeb sends the first search with s, reads its results with l, and returns the search's error. Until the corpus
// is sufficient, each further round concurrently starts the remaining results, the linked pages and another search.
func searchWeb(ctx context.Context, s *searcher, l *loader) error {
	c := l.corpus
	candidates, err := s.runSearch(ctx, c.question.buildFirstQuery(), searchResultCount, nil)
	if err != nil {
		return err
	}
	l.enqueue(candidates)
	l.startQueuedReads(ctx)
	l.waitAndRender(ctx)
	followUps := c.question.planFollowUps(len(candidates) >= searchResultCount, c.getStopThreshold())
	if len(c.question.Hints) > 0 && len(followUps) > 0 && c.rank().HintRelevance < minHintRelevance && ctx.Err() == nil {
		// The first results may be about the subject of the hints, whatever the confidence is.
		followUps = runFollowUp(ctx, s, l, followUps)
		l.waitAndRender(ctx)
	}
	if query := c.buildMissingTextQuery(); query != "" && len(s.trace.Queries) < maxSearches && ctx.Err() == nil {
		l.startLinkedPages(ctx)
		runFollowUp(ctx, s, l, []plannedSearch{{query: query, resultCount: searchResultCount}})
		l.waitAndRender(ctx)
		followUps = followUps[:min(len(followUps), maxSearches-len(s.trace.Queries))]
	}
	for range maxFollowUpRounds {
		isSufficient := c.hasSufficientEvidence()
		sourceCount := len(c.sources)
		searchCount := len(s.trace.Queries)
		shouldSearch := len(followUps) > 0 && !c.reachesConfidence(followUps[0].maxConfidence) && l.countRemainingReads() > 0
		l.startLinkedPages(ctx)
		if !isSufficient {
			l.startQueuedReads(ctx)
		}
		if shouldSearch && ctx.Err() == nil {
			followUps = runFollowUp(ctx, s, l, followUps)
		}
		if len(c.sources) == sourceCount && len(s.trace.Queries) == searchCount {
			break
		}
		l.waitAndRender(ctx)
		if isSufficient {
			break
		}
	}
	return nil
}

// buildMissingTextQuery returns a search query for the text of a question with hints that no page contains: its error
// message, or else its hints after its most distinctive keywords. It returns "" if no text is missing, or if only hints
// are missing and c has sufficient evidence for a question with one part.
func (c *corpus) buildMissingTextQuery() string {
	const keywordCount = 2
	if len(c.question.Hints) == 0 {
		return ""
	}
	if messages := c.rank().FindMissingErrorMessages(); len(messages) > 0 {
		return textutil.TakePrefix(strings.Join(extractKeywords(messages[0]), " "), maxSearchChars)
	}
	if !rank.HasSeveralParts(c.question.Text) && (c.hasSufficientEvidence() || c.rank().HasIrrelevantHints()) {
		return ""
	}
	missing := c.rank().FindMissingHints()
	if len(missing) == 0 {
		return ""
	}
	keywords := selectDistinctiveWords(c.question.keywords, keywordCount)
	return newQuestion(rank.Query{Text: strings.Join(keywords, " "), Hints: missing}).buildHintQuery()
}

// runFollowUp sends the first of followUps, starts reading its results, and returns the searches that remain.
func runFollowUp(ctx context.Context, s *searcher, l *loader, followUps []plannedSearch) []plannedSearch {
	candidates, err := s.runSearch(ctx, followUps[0].query, followUps[0].resultCount, nil)
	if err != nil {
		s.addFailureCaveat(err)
		return nil
	}
	if followUps[0].omitsHints && l.corpus.rank().HasIrrelevantHints() {
		l.corpus.replaceSearchRanks(candidates)
	}
	l.corpus.removePenalties(candidates)
	l.enqueue(candidates)
	l.receiveCompletedReads(ctx)
	l.startQueuedReads(ctx)
	return followUps[1:]
}
