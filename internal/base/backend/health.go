package backend

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/internal/base/digest"
)

// These constants are the durations and thresholds of cooldowns.
const (
	DefaultCooldown    = time.Minute      // after a rate limit without Retry-After
	MaxCooldown        = 15 * time.Minute // the upper limit for Retry-After
	outageCooldown     = 30 * time.Second
	outageFailureCount = 3 // the number of consecutive transient failures that start an outage
	initialBackoff     = 2 * time.Minute
	maxBackoff         = time.Hour
)

// Cooldown is a period during which no requests are sent to a service.
type Cooldown struct {
	Cause *Failure
	Until time.Time // zero means until the service's settings change or its Health is reset
}

// IsSoft reports whether the service may still be called when no other is available.
func (c *Cooldown) IsSoft() bool { return c.Cause.Kind.IsTransient() }

// DescribeEnd describes when c ends, for messages.
func (c *Cooldown) DescribeEnd() string {
	if c.Until.IsZero() {
		return "in cooldown until its settings change or it passes `webagentd doctor`"
	}
	remaining := (time.Until(c.Until) + time.Second - 1).Truncate(time.Second)
	return fmt.Sprintf("in cooldown for %s, until %s", remaining, c.Until.Format(time.RFC3339))
}

func (c *Cooldown) String() string { return c.Cause.Reason + "; " + c.DescribeEnd() }

func (c *Cooldown) isExpired() bool {
	return c == nil || !c.Until.IsZero() && !time.Now().Before(c.Until)
}

// Health tracks the failures and cooldowns of one service. The zero value is healthy.
type Health struct {
	mu                  sync.Mutex
	consecutiveFailures int
	outageState         *Cooldown
	pauseCooldown       *Cooldown
	backoffCount        int // since the last success
}

// Cooldown returns the active cooldown, or nil. It accepts a nil receiver.
func (h *Health) Cooldown() *Cooldown {
	if h == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, cooldown := range []*Cooldown{h.pauseCooldown, h.outageState} {
		if !cooldown.isExpired() {
			return cooldown
		}
	}
	return nil
}

// Record records the result of one request, including its retry. A nil failure is a success. A success ends an outage
// but not a rate limit, because the request may have started before the limit was reached.
func (h *Health) Record(failure *Failure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case failure == nil:
		h.consecutiveFailures = 0
		h.outageState = nil
		h.backoffCount = 0
	case failure.Kind.IsTransient():
		h.consecutiveFailures++
		if h.consecutiveFailures >= outageFailureCount {
			h.outageState = &Cooldown{Cause: failure, Until: time.Now().Add(outageCooldown)}
		}
	case failure.Kind == RateLimited:
		h.pauseLocked(failure, min(cmp.Or(failure.RetryAfter, DefaultCooldown), MaxCooldown))
	case failure.Kind.IsKeySpecific(), failure.Kind == Unconfigured:
		h.pauseCooldown = &Cooldown{Cause: failure}
	}
}

// Pause starts a cooldown of duration, unless a longer one is active.
func (h *Health) Pause(cause *Failure, duration time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pauseLocked(cause, duration)
}

func (h *Health) pauseLocked(cause *Failure, duration time.Duration) {
	// Round(0) strips the monotonic reading, so that the cooldown also elapses while the machine is suspended.
	until := time.Now().Round(0).Add(duration)
	if h.pauseCooldown.isExpired() || !h.pauseCooldown.Until.IsZero() && until.After(h.pauseCooldown.Until) {
		h.pauseCooldown = &Cooldown{Cause: cause, Until: until}
	}
}

// BackOff starts a cooldown for cause, a failure without a retry delay. The duration doubles on each call until the
// next success.
func (h *Health) BackOff(cause *Failure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.pauseCooldown.isExpired() {
		return
	}
	duration := min(initialBackoff<<h.backoffCount, maxBackoff)
	if duration < maxBackoff {
		h.backoffCount++
	}
	h.pauseLocked(cause, duration)
}

// Reset resets h, which ends any cooldown.
func (h *Health) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.consecutiveFailures = 0
	h.outageState = nil
	h.pauseCooldown = nil
	h.backoffCount = 0
}

// maxTrackerEntries limits the size of a Tracker, because each request may have different keys.
const maxTrackerEntries = 1024

// Tracker is an LRU map from a provider, endpoint and key to state such as a Health. The state persists across settings
// reloads, and a new key or endpoint has new state. The zero value is ready to use.
type Tracker[T any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[digest.Sum, *T]
}

// GetOrCreate returns the state for keyParts, and creates a zero T if there is none.
func (t *Tracker[T]) GetOrCreate(keyParts ...string) *T {
	id := digest.Of(keyParts...)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries, _ = simplelru.NewLRU[digest.Sum, *T](maxTrackerEntries, nil) // NewLRU fails only for size 0
	}
	state, isTracked := t.entries.Get(id)
	if !isTracked {
		state = new(T)
		t.entries.Add(id, state)
	}
	return state
}

// Find returns the state for keyParts, or nil. It does not create an entry.
func (t *Tracker[T]) Find(keyParts ...string) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		return nil
	}
	state, _ := t.entries.Get(digest.Of(keyParts...))
	return state
}
