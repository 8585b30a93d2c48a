package search

import (
	"slices"
	"sync/atomic"
	"time"

	"webagentd/internal/base/backend"
)

// MaxKeys is the maximum number of keys in one variable.
const MaxKeys = 64

// endpointState is the observed state of a provider's endpoint, shared by its keys.
type endpointState struct {
	health  backend.Health // tracks outages
	latency latencyTracker
	nextKey atomic.Uint64
}

// keyState is the observed state of one key at one endpoint.
type keyState struct {
	health  backend.Health // tracks rate limits, credit and key validity
	limiter rateLimiter

	useAlternateRequest atomic.Bool // true once the alternate request format has succeeded after the default one was blocked
}

type providerCounters struct{ callCount, failureCount atomic.Uint64 }

func (s *Service) getEndpointState(p *configuredProvider) *endpointState {
	return s.endpointStates.GetOrCreate(append([]string{p.Name, p.client.Endpoint}, p.keys...)...)
}

func (s *Service) getKeyState(p *configuredProvider, key string) *keyState {
	return s.keyStates.GetOrCreate(p.Name, p.client.Endpoint, p.client.KeyHeader, p.client.Zone, key)
}

func (s *Service) recordHealth(p *configuredProvider, key string, failure *backend.Failure) {
	if failure != nil {
		s.counters.GetOrCreate(p.Name).failureCount.Add(1)
	}
	switch {
	case failure == nil:
		s.getEndpointState(p).health.Record(nil)
		s.getKeyState(p, key).health.Record(nil)
	case failure.Kind.IsTransient():
		s.getEndpointState(p).health.Record(failure)
	case failure.Kind == backend.Blocked && (p.BlocksBursts || p.isKeylessFallback()): // the block applies to the client's IP address
		s.getKeyState(p, key).health.BackOff(failure)
	default:
		s.getKeyState(p, key).health.Record(failure)
	}
}

// findCooldown returns the reason why p must not be called now, or nil. If every key is in a cooldown, it returns the
// one that ends first.
func (s *Service) findCooldown(p *configuredProvider) *backend.Cooldown {
	if p.missingConfig != "" {
		return &backend.Cooldown{
			Cause: &backend.Failure{Kind: backend.Unconfigured, Reason: "it lacks " + p.missingConfig, Hint: p.setupHint},
		}
	}
	var shortestCooldown *backend.Cooldown
	for _, key := range p.keys {
		cooldown := s.getKeyState(p, key).health.Cooldown()
		if cooldown == nil {
			return s.getEndpointState(p).health.Cooldown()
		}
		if shortestCooldown == nil || shortestCooldown.Until.IsZero() ||
			!cooldown.Until.IsZero() && cooldown.Until.Before(shortestCooldown.Until) {
			shortestCooldown = cooldown
		}
	}
	return shortestCooldown
}

func describeCooldown(p *configuredProvider, cooldown *backend.Cooldown) string {
	if p.missingConfig != "" {
		return cooldown.Cause.Reason
	}
	return cooldown.String()
}

// rotateKeys returns the keys of p that are not in a cooldown, in round-robin order.
func (s *Service) rotateKeys(p *configuredProvider) []string {
	keys := slices.DeleteFunc(slices.Clone(p.keys),
		func(key string) bool { return s.getKeyState(p, key).health.Cooldown() != nil })
	if len(keys) == 0 {
		return p.keys[:1] // the last key has just entered a cooldown, which acquireRateLimit will report
	}
	firstIndex := (s.getEndpointState(p).nextKey.Add(1) - 1) % uint64(len(keys))
	return slices.Concat(keys[firstIndex:], keys[:firstIndex])
}

func (s *Service) getHedgeDelay(p *configuredProvider, configuredDelay time.Duration) time.Duration {
	if configuredDelay > 0 {
		return configuredDelay
	}
	return s.getEndpointState(p).latency.computeHedgeDelay()
}
