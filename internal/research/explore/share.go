package explore

import (
	"context"
	"sync"

	"webagentd/internal/base/panics"
	"webagentd/internal/base/weburl"
)

// maxSharedPageBytes is the maximum size of a page that deduplicateReads retains. The page cache still deduplicates
// larger ones.
const maxSharedPageBytes = 2 << 20

// deduplicateReads returns a ReadFunc that calls read once for equal requests. All its callers must pass the same context.
func deduplicateReads(read ReadFunc) ReadFunc {
	type sharedRead struct {
		done       chan struct{}
		readResult ReadResult
		err        error
	}
	var reads sync.Map // maps a ReadRequest to its *sharedRead
	return func(ctx context.Context, request ReadRequest) (ReadResult, error) {
		stored, isStarted := reads.LoadOrStore(request, &sharedRead{done: make(chan struct{})})
		entry := stored.(*sharedRead)
		if !isStarted {
			entry.readResult, entry.err = panics.Call(func() (ReadResult, error) { return read(ctx, request) })
			if p := entry.readResult.Page; p != nil && len(p.Content) > maxSharedPageBytes {
				reads.Delete(request)
			}
			close(entry.done)
		}
		<-entry.done
		return entry.readResult, entry.err
	}
}

// sharePages adds the probable pages of all results to each corpus whose evidence is not good.
func sharePages(results []*researchResult) {
	if len(results) == 1 {
		return
	}
	const minProbability = 0.05
	var sharedPages []ReadResult
	for _, result := range results {
		c := result.corpus
		for _, s := range c.sources {
			if s.match != nil && s.Within == nil && s.origin != fromRecall &&
				c.rank().SumDocumentProbability(s.match) >= minProbability {
				sharedPages = append(sharedPages, s.ReadResult)
			}
		}
	}
	for _, result := range results {
		c := result.corpus
		if c.question.isReadRequest || len(c.scope.sites) > 0 || c.reachesConfidence(goodEvidenceThreshold) {
			continue
		}
		for _, readResult := range sharedPages {
			c.addPage(readResult, fromOtherQuestion, searchResultCount)
		}
	}
}

// listDistinctSources returns the sources of all results, without those that an earlier question also has.
func listDistinctSources(results []*researchResult) (sources []*source) {
	seenIdentities := map[string]bool{}
	for _, result := range results {
		first := len(sources)
		for _, s := range result.corpus.sources {
			if s.origin != fromOtherQuestion && !seenIdentities[weburl.GetIdentityKey(s.url)] {
				sources = append(sources, s)
			}
		}
		for _, s := range sources[first:] {
			seenIdentities[weburl.GetIdentityKey(s.url)] = true
		}
	}
	return sources
}
