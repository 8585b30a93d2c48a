// Package flight deduplicates concurrent calls, like singleflight, but applies each caller's own deadline.
package flight

import (
	"context"
	"sync"

	"webagentd/internal/base/panics"
)

// Group merges concurrent calls that have the same key. The zero value is ready.
type Group[K comparable, V any] struct {
	mu         sync.Mutex
	callsByKey map[K]*sharedCall[V]
	workGroup  sync.WaitGroup
}

type sharedCall[V any] struct {
	cancel      context.CancelFunc
	done        chan struct{}
	waiterCount int
	value       V
	err         error
}

// Do returns the result of work, which runs once for all concurrent calls with key. Each caller returns when its ctx
// ends, and work is cancelled when the last caller has returned. work receives the first caller's context values but
// not its deadline.
func (g *Group[K, V]) Do(ctx context.Context, key K, work func(context.Context) (V, error)) (V, error) {
	c := g.addWaiter(ctx, key, work)
	defer g.removeWaiter(key, c)
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
		var zero V
		return zero, ctx.Err()
	}
}

// Wait returns when all work has ended, including work whose callers have all returned.
func (g *Group[K, V]) Wait() { g.workGroup.Wait() }

func (g *Group[K, V]) addWaiter(ctx context.Context, key K, work func(context.Context) (V, error)) *sharedCall[V] {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.callsByKey[key]
	if c == nil {
		sharedContext, cancel := context.WithCancel(context.WithoutCancel(ctx))
		c = &sharedCall[V]{cancel: cancel, done: make(chan struct{})}
		if g.callsByKey == nil {
			g.callsByKey = map[K]*sharedCall[V]{}
		}
		g.callsByKey[key] = c
		g.workGroup.Go(func() {
			c.value, c.err = panics.Call(func() (V, error) { return work(sharedContext) })
			g.mu.Lock()
			g.removeCall(key, c)
			g.mu.Unlock()
			close(c.done)
		})
	}
	c.waiterCount++
	return c
}

func (g *Group[K, V]) removeWaiter(key K, c *sharedCall[V]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.waiterCount--
	if c.waiterCount == 0 {
		g.removeCall(key, c)
		c.cancel()
	}
}

func (g *Group[K, V]) removeCall(key K, c *sharedCall[V]) {
	if g.callsByKey[key] == c {
		delete(g.callsByKey, key)
	}
}
