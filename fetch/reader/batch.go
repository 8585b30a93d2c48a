package reader

import (
	"context"
	"sync"
	"time"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/flight"
	"webagentd/internal/base/sliceutil"
)

const (
	// batchWindow is the time for which a batch accepts IDs. It is short because an explore request starts its reads
	// concurrently.
	batchWindow  = 50 * time.Millisecond
	maxBatchSize = 10
)

// Batches merges concurrent reads for an API that accepts several IDs in one call. The zero value is ready to use.
type Batches struct {
	mu          sync.Mutex
	openBatches map[digest.Sum]*idBatch
	flights     flight.Group[*idBatch, batchResult]
}

type idBatch struct {
	key digest.Sum
	ids []string
}

type batchResult struct {
	value       any
	connections guard.ConnectionLog
	caveats     page.Caveats
}

// Wait returns when all batches have finished, including those whose callers were canceled.
func (b *Batches) Wait() { b.flights.Wait() }

// readBatched adds id to the open batch for group, and returns the result of read for all IDs in it. Callers share
// that result and must not modify it. Only sessions with the same transport and API key share a batch.
func readBatched[T any](
	ctx context.Context, s *apiSession, group, id string, read func(context.Context, *apiSession, []string) (T, error),
) (T, error) {
	pendingBatch := s.Batches.joinBatch(digest.Of(s.serviceName, s.TransportKey, s.APIKey, group), id)
	result, err := s.Batches.flights.Do(ctx, pendingBatch, func(ctx context.Context) (batchResult, error) {
		err := backend.Sleep(ctx, batchWindow)
		ids := s.Batches.closeBatch(pendingBatch)
		if err != nil {
			return batchResult{}, err
		}
		ctx, recorder := guard.WithRecorder(ctx)
		batchSession := &apiSession{Env: s.Env, serviceName: s.serviceName}
		value, err := read(ctx, batchSession, ids)
		return batchResult{value: value, connections: recorder.Snapshot(), caveats: batchSession.caveats}, err
	})
	guard.MergeConnectionLog(ctx, result.connections)
	for _, caveat := range result.caveats {
		s.addCodedCaveat(caveat.Code, caveat.Text)
	}
	value, _ := result.value.(T)
	return value, err
}

func (b *Batches) joinBatch(key digest.Sum, id string) *idBatch {
	b.mu.Lock()
	defer b.mu.Unlock()
	pendingBatch := b.openBatches[key]
	if pendingBatch == nil || len(pendingBatch.ids) == maxBatchSize {
		if b.openBatches == nil {
			b.openBatches = map[digest.Sum]*idBatch{}
		}
		pendingBatch = &idBatch{key: key}
		b.openBatches[key] = pendingBatch
	}
	pendingBatch.ids = sliceutil.AppendUnique(pendingBatch.ids, id)
	return pendingBatch
}

// closeBatch removes closingBatch from b.openBatches, and returns its IDs.
func (b *Batches) closeBatch(closingBatch *idBatch) (ids []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.openBatches[closingBatch.key] == closingBatch {
		delete(b.openBatches, closingBatch.key)
	}
	return closingBatch.ids
}
