// Package search combines search providers. It builds a plan (plan.go), runs it (execute.go), tracks each provider's
// health (state.go) and merges the results (merge.go). The entry point is Service.Search.
package search

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/flight"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// DefaultTimeout applies to a search whose request has no timeout.
const DefaultTimeout = 10 * time.Second

// Service contains the state that all clients' searches share. The zero value is ready to use.
type Service struct {
	endpointStates backend.Tracker[endpointState]
	keyStates      backend.Tracker[keyState]
	counters       backend.Tracker[providerCounters]
	flightGroup    flight.Group[flightKey, *api.SearchReply]
	cache          responseCache
}

// flightKey identifies concurrent searches that can share one run. It includes the timeout, which determines when a
// provider call is canceled.
type flightKey struct {
	cacheKey   digest.Sum
	timeout    float64
	timeBudget time.Duration
}

// Search runs req, ignoring req.Read. The caller may modify the reply. Errors are *errcode.Error.
func (s *Service) Search(ctx context.Context, o Options, req api.SearchRequest) (*api.SearchReply, error) {
	q, err := parseQuery(req)
	if err != nil {
		return nil, err
	}
	q, redactionCaveats, err := redactQuery(q, o.Secrets)
	if err != nil {
		return nil, err
	}
	engine := strings.ToLower(strings.TrimSpace(req.Engine))
	id, err := computeCacheKey(o, q, engine, req.Fallback)
	if err != nil {
		return nil, err
	}
	var executedPlan atomic.Bool
	reply := s.cache.get(id)
	if reply == nil {
		timeBudget := computeTimeBudget(ctx, req.Timeout)
		reply, err = s.flightGroup.Do(ctx, flightKey{id, req.Timeout, timeBudget.Round(time.Second)},
			func(ctx context.Context) (*api.SearchReply, error) {
				if cachedReply := s.cache.get(id); cachedReply != nil {
					return cachedReply, nil
				}
				stages, err := o.buildPlan(engine, req.Fallback)
				if err != nil {
					return nil, err
				}
				ctx, cancel := context.WithTimeout(ctx, timeBudget)
				defer cancel()
				executedPlan.Store(true)
				run := &planRun{service: s, query: q, hedgeDelay: o.HedgeAfter}
				reply, err := s.executePlan(ctx, run, stages, id)
				for _, outcome := range run.outcomes {
					o.reportAttempts(q.Text, outcome.attempts)
				}
				return reply, err
			})
		if err != nil {
			return nil, errcode.AsError(err)
		}
	}
	if !executedPlan.Load() { // the reply is from the cache, or from an identical search of another caller
		o.reportAttempts(q.Text, reply.Attempts)
	}
	caveats := slices.Concat(reply.Caveats, redactionCaveats, o.describeUnsupportedFanout(engine))
	return &api.SearchReply{
		Results:  slices.Clone(reply.Results),
		Attempts: slices.Clone(reply.Attempts),
		Caveats:  caveats,
		Cached:   reply.Cached,
	}, nil
}

func (o Options) reportAttempts(query string, attempts []api.Attempt) {
	if o.OnAttempt == nil {
		return
	}
	for _, attempt := range attempts {
		o.OnAttempt(query, attempt)
	}
}

func (s *Service) executePlan(ctx context.Context, r *planRun, stages []planStage, id digest.Sum) (*api.SearchReply, error) {
	r.execute(ctx, stages)
	if ctx.Err() != nil && len(r.listFailures()) == 0 && !r.hasAnySuccess() {
		return nil, ctx.Err()
	}
	reply, err := r.buildReply()
	// A cancelled search is not cached, nor is an empty result when some provider failed.
	if err == nil && ctx.Err() == nil && (len(reply.Results) > 0 || len(r.listFailures()) == 0) {
		s.cache.put(id, reply)
	}
	return reply, err
}

// Wait blocks until every running search has finished, including those whose callers have disconnected.
func (s *Service) Wait() { s.flightGroup.Wait() }

// computeCacheKey returns a digest of o, q, engine and fallback, which determine the results and their visibility.
func computeCacheKey(o Options, q provider.Query, engine string, fallback bool) (digest.Sum, error) {
	o.Variables = o.filterSearchVariables()
	encoded, err := json.Marshal([]any{o, q, engine, fallback})
	return digest.Of(string(encoded), o.Route.Key()), err
}

// computeTimeBudget returns the time available to the providers. It is slightly less than timeoutSeconds or ctx's
// remaining time, so that the reply is sent before the deadline.
func computeTimeBudget(ctx context.Context, timeoutSeconds float64) time.Duration {
	totalTimeout := DefaultTimeout
	if timeoutSeconds > 0 {
		totalTimeout = time.Duration(timeoutSeconds * float64(time.Second))
	}
	if deadline, ok := ctx.Deadline(); ok {
		totalTimeout = min(totalTimeout, time.Until(deadline))
	}
	return totalTimeout - min(totalTimeout/10, 100*time.Millisecond)
}
