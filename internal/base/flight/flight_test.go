package flight

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/errcode"
)

func TestDoDeduplicatesAndCancelsWithLastCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group Group[string, int]
		var lifetimes []time.Duration
		var callers sync.WaitGroup
		for _, timeout := range []time.Duration{time.Second, 3 * time.Second, 2 * time.Second} {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				_, err := group.Do(ctx, "page", func(ctx context.Context) (int, error) {
					start := time.Now()
					<-ctx.Done()
					lifetimes = append(lifetimes, time.Since(start))
					return 0, ctx.Err()
				})
				if !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v, expected the caller's own deadline", err)
				}
			})
		}
		callers.Wait()
		group.Wait()
		if len(lifetimes) != 1 || lifetimes[0] != 3*time.Second {
			t.Errorf("work ran for %v, expected once for 3s", lifetimes)
		}
	})
}

func TestDoConvertsPanicToError(t *testing.T) {
	var group Group[string, int]
	_, err := group.Do(t.Context(), "page", func(context.Context) (int, error) { panic("bug") })
	if errcode.CodeOf(err) != errcode.Internal {
		t.Errorf("got %v", err)
	}
}
