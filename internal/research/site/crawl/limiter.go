package crawl

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"webagentd/internal/base/backend"
)

const (
	// maxConcurrentRequests is a crawl's share of the daemon's six connections per host.
	maxConcurrentRequests = 4
	// publicHostInterval limits a public host to fewer than nine requests per second, with a margin for network jitter.
	publicHostInterval = 130 * time.Millisecond
	// backgroundRefreshInterval is the minimum request interval of a background refresh of a public host.
	backgroundRefreshInterval = 500 * time.Millisecond

	maxLimiters = 256
)

// Limiters contains one rate limiter per host, shared by all crawls. It is safe for concurrent use.
type Limiters struct {
	byHost *lru.Cache[string, *rateLimiter]
}

// NewLimiters returns an empty Limiters.
func NewLimiters() *Limiters {
	byHost, _ := lru.New[string, *rateLimiter](maxLimiters) // fails only for a size below 1
	return &Limiters{byHost}
}

func (l *Limiters) get(host string) *rateLimiter {
	limiter := &rateLimiter{slots: semaphore.NewWeighted(maxConcurrentRequests)}
	if existing, found, _ := l.byHost.PeekOrAdd(host, limiter); found {
		l.byHost.Get(host) // marks it as recently used
		return existing
	}
	return limiter
}

// A rateLimiter bounds the concurrency and the rate of requests to one host.
type rateLimiter struct {
	slots *semaphore.Weighted

	mu                         sync.Mutex
	lastRequestAt, pausedUntil time.Time
}

// wait blocks until interval has passed since the last request and any pause has ended, and records a new request.
func (l *rateLimiter) wait(ctx context.Context, interval time.Duration) error {
	for {
		l.mu.Lock()
		remaining := max(time.Until(l.lastRequestAt.Add(interval)), time.Until(l.pausedUntil))
		if remaining <= 0 {
			l.lastRequestAt = time.Now()
		}
		l.mu.Unlock()
		if remaining <= 0 {
			return nil
		}
		if err := backend.Sleep(ctx, remaining); err != nil {
			return err
		}
	}
}

// pauseFor delays all requests for at least duration.
func (l *rateLimiter) pauseFor(duration time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(duration); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
}

// remainingPause returns the time until l.pausedUntil, which is negative if it has passed.
func (l *rateLimiter) remainingPause() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Until(l.pausedUntil)
}
