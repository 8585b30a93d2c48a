package model

import (
	"context"
	"sync"
	"time"
)

// maxBacklog is the longest estimated queue time at which a new call is admitted. Beyond it, lexical ranking is used.
const maxBacklog = 2 * time.Second

// cpuScheduler limits the CPU cores that all callers use together, and rejects work that would miss its deadline.
type cpuScheduler struct {
	coreSlots chan struct{} // semaphore with one slot per core

	mu           sync.Mutex
	queuedTokens int           // the total tokens of the admitted calls
	timePerToken time.Duration // fastest observed, so that one slow run cannot disable the model; 0 before the first run
}

func newCPUScheduler(cores int) *cpuScheduler {
	return &cpuScheduler{coreSlots: make(chan struct{}, cores)}
}

func (b *cpuScheduler) coreCount() int { return cap(b.coreSlots) }

// admitTokens adds tokens to the queue until release is called. It fails if the queue exceeds maxBacklog or ctx's deadline.
func (b *cpuScheduler) admitTokens(ctx context.Context, tokens int) (release func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.estimateDuration(b.queuedTokens) > maxBacklog {
		return nil, errBusy
	}
	if deadline, ok := ctx.Deadline(); ok && b.estimateDuration(b.queuedTokens+tokens) > time.Until(deadline) {
		return nil, errDeadlineTooNear
	}
	b.queuedTokens += tokens
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.queuedTokens -= tokens
	}, nil
}

func (b *cpuScheduler) estimateDuration(tokens int) time.Duration {
	return b.timePerToken * time.Duration(tokens) / time.Duration(b.coreCount())
}

// run calls work when a core is free, in FIFO order, and records its duration per token.
func (b *cpuScheduler) run(ctx context.Context, tokens int, work func() error) error {
	select {
	case b.coreSlots <- struct{}{}:
		defer func() { <-b.coreSlots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	start := time.Now()
	if err := work(); err != nil {
		return err
	}
	timePerToken := time.Since(start) / time.Duration(tokens)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timePerToken == 0 || timePerToken < b.timePerToken {
		b.timePerToken = timePerToken
	}
	return nil
}
