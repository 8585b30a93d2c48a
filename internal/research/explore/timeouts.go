package explore

import (
	"context"
	"slices"
	"time"

	"webagentd/ipc/api"
)

// These timeouts are measured from the start of a read.
const (
	questionLinkTimeout = time.Second            // how long a link in the question delays the search
	minGracePeriod      = 500 * time.Millisecond // the minimum wait for a pending page after the evidence is good
	readTimeout         = 3 * time.Second        // the timeout of a search result
	renderTimeout       = 10 * time.Second       // the timeout of a link in the question or of a rendered page
	lastReadTimeout     = 8 * time.Second        // the timeout of a search result when the evidence is not good and no round remains
)

// rankDelay is the debounce interval between the last completed read and the next ranking.
const rankDelay = 100 * time.Millisecond

// A timeoutFunc returns the timeout of a source's read, measured from its start. A read that times out is not
// cancelled, and is used if it completes during a later wait.
type timeoutFunc func(*source) time.Duration

func getMaxTimeout(*source) time.Duration          { return api.MaxTimeoutSeconds * time.Second }
func getQuestionLinkTimeout(*source) time.Duration { return questionLinkTimeout }

func (l *loader) computeBatchTimeout(s *source) time.Duration {
	isImportant := s.origin == fromQuestion || s.origin == fromOtherVersion || s.isRendered
	switch {
	case l.goodEvidenceTime.IsZero() && isImportant:
		return renderTimeout
	case l.goodEvidenceTime.IsZero(), isImportant:
		return readTimeout
	}
	// The grace period is the time from s.startTime to l.goodEvidenceTime, at least minGracePeriod, so it scales with
	// network latency.
	elapsed := max(l.goodEvidenceTime.Sub(s.startTime), 0)
	grace := max(elapsed, minGracePeriod)
	if s.isTopResult {
		grace *= 2
	}
	return min(elapsed+grace, readTimeout)
}

func (l *loader) computeFinalTimeout(s *source) time.Duration {
	switch {
	case l.corpus.reachesConfidence(goodEvidenceThreshold):
		return l.computeBatchTimeout(s)
	case l.corpus.reachesConfidence(minEvidenceThreshold):
		return max(lastReadTimeout, l.computeBatchTimeout(s))
	}
	return getMaxTimeout(s)
}

// waitForReads records completed reads until every pending read has exceeded timeout, or ctx ends.
func (l *loader) waitForReads(ctx context.Context, timeout timeoutFunc) {
	for {
		l.receiveCompletedReads(ctx)
		if !l.hasPendingReads() || ctx.Err() != nil {
			return
		}
		// Ranking is deferred while results keep arriving.
		if l.receiveRead(ctx, rankDelay-time.Since(l.lastCompletionTime)) {
			continue
		}
		if l.goodEvidenceTime.IsZero() && l.corpus.reachesConfidence(goodEvidenceThreshold) {
			l.goodEvidenceTime = l.lastCompletionTime
		}
		var remaining time.Duration
		for _, s := range l.corpus.sources {
			if s.isPending {
				remaining = max(remaining, timeout(s)-time.Since(s.startTime))
			}
		}
		if !l.receiveRead(ctx, remaining) {
			return
		}
	}
}

func (l *loader) hasPendingReads() bool {
	return slices.ContainsFunc(l.corpus.sources, func(s *source) bool { return s.isPending })
}

// receiveCompletedReads records the reads that have already completed.
func (l *loader) receiveCompletedReads(ctx context.Context) {
	for len(l.completedReads) > 0 {
		l.recordRead(ctx, <-l.completedReads)
	}
}

// receiveRead records one read, and reports whether one completed within timeout.
func (l *loader) receiveRead(ctx context.Context, timeout time.Duration) bool {
	if timeout <= 0 && len(l.completedReads) == 0 {
		return false
	}
	select {
	case read := <-l.completedReads:
		l.recordRead(ctx, read)
		return true
	case <-time.After(max(timeout, time.Millisecond)):
	case <-ctx.Done():
	}
	return false
}
