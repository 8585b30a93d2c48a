package download

import (
	"context"
	"sync/atomic"
	"time"
)

// preemptInterval is the minimum time between two preemptions, so that a waiter can acquire the released slot.
const preemptInterval = 100 * time.Millisecond

// semaphore is a counting semaphore that tracks its waiters, so that a stalled holder can be preempted.
type semaphore struct {
	acquiredSlots       chan struct{}
	waiterCount         atomic.Int32
	lastPreemptionNanos atomic.Int64 // Unix time in nanoseconds
}

func newSemaphore(slotCount int) *semaphore {
	return &semaphore{acquiredSlots: make(chan struct{}, slotCount)}
}

func (s *semaphore) acquire(ctx context.Context) error {
	s.waiterCount.Add(1)
	defer s.waiterCount.Add(-1)
	select {
	case s.acquiredSlots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *semaphore) release() { <-s.acquiredSlots }

// tryPreempt reports whether a stalled holder must release its slot. It is true at most once per preemptInterval.
func (s *semaphore) tryPreempt() bool {
	now := time.Now().UnixNano()
	last := s.lastPreemptionNanos.Load()
	return s.waiterCount.Load() > 0 && time.Duration(now-last).Abs() > preemptInterval &&
		s.lastPreemptionNanos.CompareAndSwap(last, now)
}
