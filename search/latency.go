package search

import (
	"slices"
	"sync"
	"time"
)

// MaxHedgeDelay and minHedgeDelay are the bounds of the adaptive hedge delay.
const (
	MaxHedgeDelay = 2 * time.Second
	minHedgeDelay = 250 * time.Millisecond // a shorter delay adds requests without a noticeable gain
)

const (
	maxLatencySamples = 50
	minLatencySamples = 5
)

// latencyTracker stores the latencies of a provider's recent responses.
type latencyTracker struct {
	mu      sync.Mutex
	samples []time.Duration
}

func (l *latencyTracker) add(elapsed time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.samples = append(l.samples[max(0, len(l.samples)-maxLatencySamples+1):], elapsed)
}

// addCancelled records the elapsed time of a cancelled call if it is at least the current hedge delay. Otherwise the
// delay would never increase for a provider that has become slower.
func (l *latencyTracker) addCancelled(elapsed time.Duration) {
	if elapsed >= l.computeHedgeDelay() {
		l.add(elapsed)
	}
}

// computeHedgeDelay returns 1.5 times the 80th percentile of l.samples, which exceeds most normal latencies and is
// insensitive to outliers.
func (l *latencyTracker) computeHedgeDelay() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.samples) < minLatencySamples {
		return MaxHedgeDelay
	}
	sortedSamples := slices.Sorted(slices.Values(l.samples))
	return min(max(sortedSamples[len(sortedSamples)*8/10]*3/2, minHedgeDelay), MaxHedgeDelay)
}
