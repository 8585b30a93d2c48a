package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// minCountedTimeout is the shortest timeout that counts as a provider failure, so that one client's very short timeout
// does not start a cooldown for all clients.
const minCountedTimeout = 200 * time.Millisecond

const cancelledDetail = "another provider responded first"

// providerOutcome is the result of one provider in one search. If the call was cancelled, hasSucceeded is false and
// failure is nil.
type providerOutcome struct {
	provider     *configuredProvider
	wasCalled    bool
	hasSucceeded bool
	resultSet    provider.ResultSet
	failure      *backend.Failure
	attempts     []api.Attempt
}

func (o *providerOutcome) addAttempt(result, detail string, elapsed time.Duration) {
	if o.provider.isKeylessFallback() {
		detail = strings.TrimSuffix("keyless: "+detail, ": ")
	}
	o.attempts = append(o.attempts,
		api.Attempt{Provider: o.provider.Name, Outcome: result, Detail: detail, Millis: elapsed.Milliseconds()})
}

// searchProvider sends q to p within timeout. It tries the next key after each failure that is specific to a key.
func (s *Service) searchProvider(
	ctx context.Context, p *configuredProvider, q provider.Query, timeout time.Duration,
) providerOutcome {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	progress.Report(ctx, "searching %s", p.Name)
	o := providerOutcome{provider: p}
	for _, key := range s.rotateKeys(p) {
		s.searchWithKey(ctx, &o, key, q)
		if o.failure == nil || !o.failure.Kind.IsKeySpecific() || ctx.Err() != nil {
			break
		}
	}
	return o
}

// acquireRateLimit waits until key's rate limit allows a request. If key cannot be used, it records the reason in o and
// returns nil.
func (s *Service) acquireRateLimit(ctx context.Context, o *providerOutcome, key string) (release func()) {
	state := s.getKeyState(o.provider, key)
	release, err := state.limiter.acquire(ctx, o.provider.Spec, &state.health)
	cooldown := state.health.Cooldown()
	switch {
	case errors.Is(context.Cause(ctx), context.Canceled):
		o.failure = nil
		o.addAttempt(api.OutcomeCancelled, cancelledDetail, 0)
	case cooldown != nil:
		o.failure = cooldown.Cause
		o.addAttempt(api.OutcomeSkipped, o.provider.formatKeyPrefix(key)+cooldown.String(), 0)
	case err != nil:
		o.failure = errQueueFull
		o.addAttempt(api.OutcomeSkipped, o.provider.formatKeyPrefix(key)+o.failure.Reason, 0)
	default:
		return release
	}
	release()
	return nil
}

func (s *Service) searchWithKey(ctx context.Context, o *providerOutcome, key string, q provider.Query) {
	release := s.acquireRateLimit(ctx, o, key)
	if release == nil {
		return
	}
	defer release() // after recordOutcome, so that the next queued request sees any cooldown that this one starts
	p := o.provider
	state := s.getKeyState(o.provider, key)
	startTime := time.Now()
	var attemptCount atomic.Int32
	resultSet, failure := p.callWithRetry(ctx, func(ctx context.Context) (provider.ResultSet, error) {
		if attemptNumber := attemptCount.Add(1); attemptNumber > 1 {
			if err := state.limiter.waitForSlot(ctx, p.Spec); err != nil {
				return provider.ResultSet{}, err
			}
		}
		return s.sendQuery(ctx, p, key, q)
	}, func(cause *backend.Failure) {
		o.addAttempt(api.OutcomeRetried, cause.Reason, time.Since(startTime))
	})
	o.wasCalled = true
	o.hasSucceeded = failure == nil
	o.resultSet = resultSet
	o.failure = failure
	s.recordOutcome(ctx, o, key, time.Since(startTime))
}

func (p *configuredProvider) callWithRetry(
	ctx context.Context, call func(context.Context) (provider.ResultSet, error), onRetry func(*backend.Failure),
) (provider.ResultSet, *backend.Failure) {
	if p.BlocksBursts {
		return backend.TrySequentially(ctx, call, onRetry)
	}
	return backend.Try(ctx, call, onRetry)
}

// recordOutcome updates the provider's latency and health from o, and adds the attempt to o.
func (s *Service) recordOutcome(ctx context.Context, o *providerOutcome, key string, elapsed time.Duration) {
	p := o.provider
	resultSet := o.resultSet
	failure := o.failure
	endpoint := s.getEndpointState(o.provider)
	switch {
	case failure == nil:
		endpoint.latency.add(elapsed)
		s.recordHealth(p, key, nil)
		if resultSet.SecondPageFailure != nil && resultSet.SecondPageFailure.Kind.IsKeySpecific() {
			s.recordHealth(p, key, resultSet.SecondPageFailure)
		}
		if len(resultSet.Hits) == 0 {
			o.addAttempt(api.OutcomeEmpty, "", elapsed)
		} else {
			o.addAttempt(api.OutcomeOK, "", elapsed)
		}
	case failure.Kind == backend.Timeout && errors.Is(context.Cause(ctx), context.Canceled):
		endpoint.latency.addCancelled(elapsed)
		o.failure = nil
		o.addAttempt(api.OutcomeCancelled, cancelledDetail, elapsed)
	default:
		if failure.Kind != backend.Timeout || ctx.Err() == nil || elapsed >= minCountedTimeout {
			s.recordHealth(p, key, failure)
		}
		detail := failure.Reason
		if cooldown := s.getKeyState(p, key).health.Cooldown(); cooldown != nil {
			detail += "; " + cooldown.DescribeEnd()
		}
		o.addAttempt(string(failure.Kind), p.formatKeyPrefix(key)+detail, elapsed)
	}
}

// sendQuery sends q to p with key. If p blocks the request and has an alternate request format, sendQuery tries that
// format once, and selects it for later requests if it succeeds.
func (s *Service) sendQuery(
	ctx context.Context, p *configuredProvider, key string, q provider.Query,
) (provider.ResultSet, error) {
	state := s.getKeyState(p, key)
	client := p.client
	client.Key = key
	client.OnRateLimit = state.limiter.updateLimit
	client.UseAlternateRequest = state.useAlternateRequest.Load()
	s.counters.GetOrCreate(p.Name).callCount.Add(1)
	resultSet, err := p.Search(ctx, client, q)
	if err == nil || !p.HasAlternateRequest || backend.Classify(err).Kind != backend.Blocked {
		return resultSet, err
	}

	ctx, cancel := context.WithTimeout(ctx, getRemainingTime(ctx)/2) // half of the time is reserved for the fallback
	defer cancel()
	if state.limiter.waitForSlot(ctx, p.Spec) != nil {
		return resultSet, err
	}
	client.UseAlternateRequest = !client.UseAlternateRequest
	s.counters.GetOrCreate(p.Name).callCount.Add(1)
	resultSet, alternateErr := p.Search(ctx, client, q)
	if alternateErr != nil {
		return resultSet, err
	}
	state.useAlternateRequest.Store(client.UseAlternateRequest)
	return resultSet, nil
}

// formatKeyPrefix returns a message prefix that identifies key by its index, or "" if p has only one key.
func (p *configuredProvider) formatKeyPrefix(key string) string {
	if len(p.keys) == 1 {
		return ""
	}
	return fmt.Sprintf("key %d of %d: ", slices.Index(p.keys, key)+1, len(p.keys))
}
