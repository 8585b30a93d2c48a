package explore

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site"
	"webagentd/ipc/api"
)

// These constants limit the reads and renders for one question.
const (
	maxResultReads           = 22 // the maximum reads of search results and their other versions
	extraReadsWithHints      = 8  // added to maxResultReads for the results of the hint search
	maxRenders               = 2
	batchSize                = 8
	maxPendingPerHost        = 6 // equals fetch's concurrency limit per host
	maxOtherVersionReads     = 6
	maxFollowedLinksPerRound = 3
	// MaxFollowedLinks is the number of links in the best passages that are read.
	MaxFollowedLinks = 6
	// FollowedLinkRank is the SearchRank that is assigned to a followed link.
	FollowedLinkRank = 4
	// minVotesIfSufficient is the minimum rank.Link.Votes for following a link when the corpus is already sufficient.
	minVotesIfSufficient = 0.5
)

// A loader reads pages concurrently into a corpus. Only the goroutine that calls its methods changes the corpus.
type loader struct {
	corpus      *corpus
	readPage    ReadFunc
	readerGroup *sync.WaitGroup
	// isBlocked reports whether a search result's host blocks every read.
	isBlocked func(pageURL string) bool
	sites     *site.View // nil if site indexes and walks are unavailable
	// allowsPinnedVersionURLs allows reading a URL that contains a version from the project's manifests.
	allowsPinnedVersionURLs bool

	queue              []candidate // unread search results, in reading order
	completedReads     chan completedRead
	skippedHosts       []string
	skippedActions     []string // links that may perform an action for a signed-in user
	lastCompletionTime time.Time
	goodEvidenceTime   time.Time // the time at which the confidence first reached goodEvidenceThreshold, or zero
}

type completedRead struct {
	source *source
	result sourceResult
}

func newLoader(c *corpus, read ReadFunc, readers *sync.WaitGroup) *loader {
	const maxReads = maxQuestionLinks + maxResultReads + extraReadsWithHints + MaxFollowedLinks + maxRenders
	return &loader{
		corpus:             c,
		readPage:           read,
		readerGroup:        readers,
		completedReads:     make(chan completedRead, maxReads),
		lastCompletionTime: time.Now(),
	}
}

func (l *loader) countRemainingReads() int {
	limit := maxResultReads
	if len(l.corpus.question.Hints) > 0 {
		limit += extraReadsWithHints
	}
	return limit - l.corpus.countSources(func(s *source) bool { return s.origin == fromSearch || s.origin == fromOtherVersion })
}

func (l *loader) startQuestionLinks(ctx context.Context) {
	links := l.corpus.question.links
	for _, link := range links[:min(len(links), maxQuestionLinks)] {
		l.startSource(ctx, candidate{url: link}, fromQuestion, api.RenderAuto)
	}
}

// enqueue puts candidates before the results of earlier searches.
func (l *loader) enqueue(candidates []candidate) { l.queue = slices.Concat(candidates, l.queue) }

// startQueuedReads starts reading up to batchSize queued results.
func (l *loader) startQueuedReads(ctx context.Context) {
	count := min(batchSize, l.countRemainingReads())
	l.queue = slices.DeleteFunc(l.queue, func(next candidate) (isDequeued bool) {
		host := extractHost(next.url)
		isPendingOnHost := func(s *source) bool { return s.isPending && extractHost(s.url) == host }
		switch {
		case l.corpus.containsURL(next.url):
			return true
		case l.isBlocked(next.url):
			l.skippedHosts = append(l.skippedHosts, host)
			return true
		case count <= 0, ctx.Err() != nil, l.corpus.countSources(isPendingOnHost) >= maxPendingPerHost:
			return false
		}
		l.startSource(ctx, next, fromSearch, api.RenderNever)
		count--
		return true
	})
}

// startLinkedPages starts reading up to maxFollowedLinksPerRound pages that the best passages link to.
func (l *loader) startLinkedPages(ctx context.Context) {
	c := l.corpus
	if !c.isOnTopic() {
		return
	}
	isSufficient := c.hasSufficientEvidence()
	count := min(maxFollowedLinksPerRound, MaxFollowedLinks-c.countSources(func(s *source) bool { return s.origin == fromLink }))
	for _, link := range c.rank().ListLinks() {
		if count == 0 || ctx.Err() != nil || isSufficient && link.Votes < minVotesIfSufficient {
			return
		}
		switch {
		case c.containsURL(link.URL), c.scope.excludes(link.URL), slices.Contains(l.skippedActions, link.URL):
		case strings.Contains(link.URL, "?"): // a query string may request an action
		case l.sites != nil && l.sites.IsActionLink(c.listPages(), link.URL):
			l.skippedActions = append(l.skippedActions, link.URL)
		default:
			l.startSource(ctx, candidate{url: link.URL, searchRank: FollowedLinkRank}, fromLink, api.RenderNever)
			count--
		}
	}
}

// startOtherVersions starts reading, for each page of another version, the same path with the expected version.
func (l *loader) startOtherVersions(ctx context.Context) {
	c := l.corpus
	if len(c.scope.sites) > 0 || ctx.Err() != nil { // another version is outside the requested sites
		return
	}
	c.checkVersions()
	isOtherVersion := func(s *source) bool { return s.origin == fromOtherVersion }
	for _, s := range c.sources {
		versionURL := s.versionMatch.AlternativeURL
		switch {
		case versionURL == "", s.match == nil, s.origin == fromIndex, isOtherVersion(s), c.containsURL(versionURL):
		case s.versionMatch.Expected.File != "" && !l.allowsPinnedVersionURLs:
		case l.countRemainingReads() > 0 && c.countSources(isOtherVersion) < maxOtherVersionReads:
			next := s.candidate
			next.url = versionURL
			l.startSource(ctx, next, fromOtherVersion, api.RenderNever)
		}
	}
}

func (l *loader) startSource(ctx context.Context, next candidate, origin sourceOrigin, render api.Render) {
	s := &source{candidate: next, origin: origin}
	l.corpus.sources = append(l.corpus.sources, s)
	progress.Report(ctx, "Reading %s", weburl.Redact(s.url))
	l.startRead(ctx, s, render)
}

// startRender reads s again in the browser, if it needs one and may be rendered.
func (l *loader) startRender(ctx context.Context, s *source) {
	renderCount := l.corpus.countSources(func(other *source) bool { return other.isRendered })
	if s.NeedsBrowser && s.mayRender && !s.isRendered && ctx.Err() == nil && renderCount < maxRenders {
		s.isRendered = true
		progress.Report(ctx, "Opening %s in the browser", weburl.Redact(s.url))
		l.startRead(ctx, s, api.RenderAlways)
	}
}

// startRead reads s with the mode render in a new goroutine, which sends the result to l.completedReads.
func (l *loader) startRead(ctx context.Context, s *source, render api.Render) {
	startTime := time.Now()
	s.isPending = true
	s.startTime = startTime
	origin := s.origin
	request := ReadRequest{URL: s.url, Render: render, IsFromCaller: origin == fromQuestion}
	l.readerGroup.Go(func() {
		result, err := panics.Call(func() (sourceResult, error) {
			readResult, err := l.readPage(ctx, request)
			return l.corpus.evaluateRead(request.URL, origin, readResult, err), nil
		})
		if err != nil {
			result = sourceResult{err: err}
		}
		result.duration = time.Since(startTime)
		if ctx.Err() == nil {
			l.completedReads <- completedRead{s, result}
		}
	})
}

// recordRead stores read in the corpus, and starts the reads that follow from it.
func (l *loader) recordRead(ctx context.Context, read completedRead) {
	s := read.source
	s.isPending = false
	l.lastCompletionTime = time.Now()
	if s.isRendered && read.result.err != nil && (s.Page != nil || errcode.CodeOf(s.err) == errcode.Blocked) {
		return // keep the result of the read without a browser
	}
	l.corpus.setResult(s, read.result)
	if s.isTopResult && s.NeedsBrowser &&
		(s.match == nil || l.corpus.ranker.RankLexical(s.match).Confidence < goodEvidenceThreshold) {
		l.startRender(ctx, s)
	}
	l.startOtherVersions(ctx)
}

// waitAndRender waits for the pending reads. Unless they answer, it then renders the pages that need a browser.
func (l *loader) waitAndRender(ctx context.Context) {
	l.waitForReads(ctx, l.computeBatchTimeout)
	if l.corpus.reachesConfidence(goodEvidenceThreshold) {
		return
	}
	for _, s := range l.corpus.sources {
		l.startRender(ctx, s)
	}
	l.waitForReads(ctx, l.computeBatchTimeout)
}
