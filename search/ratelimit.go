package search

import (
	"context"
	"sync"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/search/provider"
)

const (
	// rateLimitWindow is one second plus a margin for network jitter.
	rateLimitWindow = 1100 * time.Millisecond
	// reservedResponseTime is the part of the timeout that is reserved for the response when a provider's requests are
	// sequential.
	reservedResponseTime = 1500 * time.Millisecond
)

var errQueueFull = &backend.Failure{
	Kind:   backend.RateLimited,
	Reason: "the queue for its rate limit is full",
	Hint:   "try again in a few seconds, or add a provider or a key: `webagentd engines` lists them",
}

// rateLimiter spaces the requests of one key in FIFO order. The zero value is ready to use.
type rateLimiter struct {
	initOnce      sync.Once
	headSemaphore chan struct{} // a semaphore that the request at the head of the queue has acquired
	limitChanged  chan struct{} // signals the request at the head of the queue when perSecond changes

	mu              sync.Mutex
	isLimitReported bool // perSecond comes from a response rather than from the Spec
	perSecond       int  // 0 means no limit
	lastRequestTime time.Time
	bucketFullTime  time.Time // when the per-minute token bucket will be full
	queueLength     int
}

func (l *rateLimiter) init() {
	l.headSemaphore, l.limitChanged = make(chan struct{}, 1), make(chan struct{}, 1)
}

// updateLimit replaces the Spec's default limit with perSecond, as reported by a response.
func (l *rateLimiter) updateLimit(perSecond int) {
	l.initOnce.Do(l.init)
	l.mu.Lock()
	defer l.mu.Unlock()
	if perSecond > 0 || !l.isLimitReported {
		l.isLimitReported = true
		l.perSecond = max(perSecond, 0)
		select {
		case l.limitChanged <- struct{}{}:
		default:
		}
	}
}

// acquire waits until spec's limits allow a request. It returns errQueueFull if health, which may be nil, is in a
// cooldown, or if the wait would nearly reach ctx's deadline. Call release after the request, also after an error.
func (l *rateLimiter) acquire(ctx context.Context, spec *provider.Spec, health *backend.Health) (release func(), err error) {
	l.initOnce.Do(l.init)
	noRelease, remainingTime := func() {}, getRemainingTime(ctx)
	maxWait := remainingTime * 9 / 10
	if spec.BlocksBursts {
		maxWait = max(remainingTime-reservedResponseTime, remainingTime/2)
	}
	if health.Cooldown() != nil || !l.enqueue(spec, maxWait) {
		return noRelease, errQueueFull
	}
	defer l.dequeue()
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	select {
	case l.headSemaphore <- struct{}{}:
	case <-ctx.Done():
		return noRelease, errQueueFull
	}
	release = func() { <-l.headSemaphore }
	if health.Cooldown() != nil || l.waitForSlot(ctx, spec) != nil {
		err = errQueueFull
	}
	if spec.BlocksBursts {
		return release, err
	}
	release()
	return noRelease, err
}

// waitForSlot waits until spec's limits allow another request, and counts that request. A retry calls it directly,
// without queueing again.
func (l *rateLimiter) waitForSlot(ctx context.Context, spec *provider.Spec) error {
	for remainingTime := l.reserveSlot(spec); remainingTime > 0; remainingTime = l.reserveSlot(spec) {
		select {
		case <-time.After(remainingTime):
		case <-l.limitChanged:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (l *rateLimiter) enqueue(spec *provider.Spec, maxWait time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	isLimitKnown := l.isLimitReported || !spec.ReportsRateLimit
	if isLimitKnown && l.computeDelay(spec, l.queueLength) > max(maxWait, 0) {
		return false
	}
	l.queueLength++
	return true
}

func (l *rateLimiter) dequeue() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queueLength--
}

// reserveSlot counts a request and returns 0 if spec's limits allow one now. Otherwise it returns the delay until they
// do.
func (l *rateLimiter) reserveSlot(spec *provider.Spec) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	remainingTime := l.computeDelay(spec, 0)
	if remainingTime <= 0 {
		_, interval := computeTokenBucket(spec)
		l.lastRequestTime = time.Now()
		l.bucketFullTime = l.lastRequestTime.Add(max(time.Until(l.bucketFullTime), 0) + interval)
	}
	return remainingTime
}

// computeDelay returns the waiting time of a request that has queuePosition requests before it.
func (l *rateLimiter) computeDelay(spec *provider.Spec, queuePosition int) time.Duration {
	minInterval := l.minInterval(spec)
	burst, interval := computeTokenBucket(spec)
	return max(max(minInterval-time.Since(l.lastRequestTime), 0)+time.Duration(queuePosition)*minInterval,
		max(time.Until(l.bucketFullTime), 0)+time.Duration(queuePosition+1-burst)*interval)
}

func (l *rateLimiter) minInterval(spec *provider.Spec) time.Duration {
	perSecond := spec.RequestsPerSecond
	if l.isLimitReported {
		perSecond = l.perSecond
	}
	if perSecond == 0 {
		return 0
	}
	return rateLimitWindow / time.Duration(perSecond)
}

// computeTokenBucket splits spec.RequestsPerMinute into a burst of one third and an interval for the rest. Both are 0
// if there is no limit.
func computeTokenBucket(spec *provider.Spec) (burst int, interval time.Duration) {
	if spec.RequestsPerMinute == 0 {
		return 0, 0
	}
	burst = spec.RequestsPerMinute / 3
	return burst, time.Minute / time.Duration(spec.RequestsPerMinute-burst)
}
