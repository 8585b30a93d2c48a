package model

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func newSleepTask(d time.Duration) func() error {
	return func() error {
		time.Sleep(d)
		return nil
	}
}

func TestSchedulerLimitsConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newCPUScheduler(3)
		start := time.Now()
		var callers sync.WaitGroup
		for range 12 {
			callers.Go(func() { _ = b.run(t.Context(), 1, newSleepTask(time.Second)) })
		}
		synctest.Wait()
		shortCtx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := b.run(shortCtx, 1, newSleepTask(0)); err == nil || time.Since(start) != time.Millisecond {
			t.Errorf("a caller in the queue left after %v with %v", time.Since(start), err)
		}
		callers.Wait()
		if time.Since(start) != 4*time.Second {
			t.Errorf("12 seconds of work on 3 cores took %v", time.Since(start))
		}
	})
}

func TestSchedulerRejectsWorkPastDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newCPUScheduler(2)
		_ = b.run(t.Context(), 100, newSleepTask(100*time.Millisecond))
		_ = b.run(t.Context(), 100, newSleepTask(time.Minute)) // a slow run must not raise timePerToken
		oneSecondCtx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		admit := func(ctx context.Context, tokens int, expected error) (release func()) {
			t.Helper()
			release, err := b.admitTokens(ctx, tokens)
			if !errors.Is(err, expected) {
				t.Fatalf("%d tokens: got %v, expected %v", tokens, err, expected)
			}
			return release
		}
		admit(oneSecondCtx, 2100, errDeadlineTooNear)
		admit(oneSecondCtx, 1900, nil)
		admit(oneSecondCtx, 200, errDeadlineTooNear)
		release := admit(t.Context(), 3000, nil)
		admit(t.Context(), 1, errBusy)
		release()
		admit(t.Context(), 1, nil)
	})
}
