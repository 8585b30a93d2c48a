package backend

import (
	"context"
	"errors"
	"sync"
	"time"

	"webagentd/internal/base/panics"
)

// retryDelay is the delay before the retry of a transient failure.
const retryDelay = 100 * time.Millisecond

// Try runs call, and retries it once after a transient failure, which it first passes to onRetry unless that is nil. If
// call has not returned after two thirds of ctx's remaining time, the retry runs concurrently with it and the first
// success is returned. Try returns after both calls have returned.
func Try[T any](ctx context.Context, call func(context.Context) (T, error), onRetry func(*Failure)) (T, *Failure) {
	return callWithRetry(ctx, call, onRetry, startRetryTimer(ctx))
}

// TrySequentially is like Try, but never runs call concurrently: it waits for a slow call instead of retrying it.
func TrySequentially[T any](ctx context.Context, call func(context.Context) (T, error), onRetry func(*Failure)) (T, *Failure) {
	return callWithRetry(ctx, call, onRetry, nil)
}

func callWithRetry[T any](
	ctx context.Context, call func(context.Context) (T, error), onRetry func(*Failure), retryTimer <-chan time.Time,
) (T, *Failure) {
	type result struct {
		value   T
		failure *Failure
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result, 2)
	start := func() {
		calls.Go(func() {
			value, err := panics.Call(func() (T, error) { return call(ctx) })
			if _, isClassified := errors.AsType[*Failure](err); err != nil && !isClassified && ctx.Err() != nil {
				err = ctx.Err() // the error results from canceling ctx, not from the service or the proxy
			}
			results <- result{value, Classify(err)}
		})
	}

	start()
	var lastResult result
	runningCount := 1
	select {
	case lastResult = <-results:
		runningCount--
		if lastResult.failure == nil || !lastResult.failure.Kind.IsTransient() || Sleep(ctx, retryDelay) != nil {
			return lastResult.value, lastResult.failure
		}
	case <-retryTimer:
		lastResult.failure = Classify(context.DeadlineExceeded)
	}
	if onRetry != nil {
		onRetry(lastResult.failure)
	}
	start()
	for range runningCount + 1 {
		lastResult = <-results
		if lastResult.failure == nil || !lastResult.failure.Kind.IsTransient() {
			break
		}
	}
	return lastResult.value, lastResult.failure
}

func startRetryTimer(ctx context.Context) <-chan time.Time {
	deadline, ok := ctx.Deadline()
	if !ok || ctx.Err() != nil {
		return nil
	}
	return time.After(time.Until(deadline) * 2 / 3)
}

// Sleep waits for d, and returns ctx's error if ctx is done first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
