package search

import (
	"context"
	"slices"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

const (
	// FanoutTimeout is how long after its start a fanout waits for the remaining providers, once one has responded.
	FanoutTimeout = 3 * time.Second
	// providerTimeFraction is the fraction of the remaining time that is a provider's timeout when another provider may
	// follow it.
	providerTimeFraction = 0.6
)

// planRun is the state of one running search. Only the goroutine that calls execute accesses it.
type planRun struct {
	service    *Service
	query      provider.Query
	hedgeDelay time.Duration

	laterStages       []planStage
	selectedProviders []*configuredProvider // the providers that were called or skipped
	deferredProviders []*configuredProvider // skipped for an outage or a full queue; called last if no provider succeeds
	outcomes          []providerOutcome
	hasResult         bool
	fatalOutcome      *providerOutcome // the failure that prevents any fallback
}

// execute runs stages in order until there is a result. ctx must have a deadline.
func (r *planRun) execute(ctx context.Context, stages []planStage) {
	for i, st := range stages {
		r.laterStages = stages[i+1:]
		if st.condition == nil && !r.hasResult || st.condition != nil && st.condition(r) {
			r.runStage(ctx, st)
		}
	}
	if !r.hasAnySuccess() {
		r.runStage(ctx, planStage{providers: r.deferredProviders, concurrency: 1, ignoresOutage: true})
	}
}

// runStage calls the providers of st, and returns after all of those calls have returned.
func (r *planRun) runStage(ctx context.Context, st planStage) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	fanoutDeadline := time.Now().Add(min(FanoutTimeout, getRemainingTime(ctx)/2))
	outcomeChannel := make(chan providerOutcome)
	var hedgeTimer, fanoutTimer <-chan time.Time
	runningCount := 0

	startProviders := func(count int) {
		hedgeTimer = nil
		if ctx.Err() != nil || r.fatalOutcome != nil {
			return
		}
		nextProviders := r.selectProviders(&st, count)
		timeout := r.computeTimeout(ctx, st)
		for _, p := range nextProviders {
			runningCount++
			go func() { outcomeChannel <- r.service.searchProvider(ctx, p, r.query, timeout) }()
			if st.isHedged {
				hedgeTimer = time.After(min(r.service.getHedgeDelay(p, r.hedgeDelay), getRemainingTime(ctx)/2))
			}
		}
	}

	for startProviders(st.concurrency); runningCount > 0; {
		if st.mergesResults && fanoutTimer == nil && r.hasAnySuccess() {
			fanoutTimer = time.After(time.Until(fanoutDeadline))
		}
		select {
		case <-hedgeTimer:
			startProviders(1)
		case <-fanoutTimer:
			cancel(context.DeadlineExceeded)
		case o := <-outcomeChannel:
			runningCount--
			isFinal := r.addOutcome(o, st, ctx.Err() != nil)
			switch {
			case isFinal && !st.mergesResults, o.failure != nil && o.failure.Kind == backend.Refused:
				cancel(nil)
			case runningCount == 0 || st.isHedged:
				startProviders(st.concurrency)
			}
		}
	}
}

// addOutcome records o, and reports whether it is a final result: it has hits, or st accepts an empty result.
func (r *planRun) addOutcome(o providerOutcome, st planStage, isStageDone bool) bool {
	if isStageDone && !st.mergesResults && !r.hasNoHits() {
		o.resultSet = provider.ResultSet{} // another provider has already returned this stage's result
	}
	if o.failure != nil && o.failure.Kind == backend.Refused && r.fatalOutcome == nil {
		r.fatalOutcome = &o
	}
	if o.failure == errQueueFull && o.provider.BlocksBursts && !st.ignoresOutage {
		r.deferredProviders = append(r.deferredProviders, o.provider)
	}
	r.outcomes = append(r.outcomes, o)
	isFinal := len(o.resultSet.Hits) > 0 || o.hasSucceeded && st.acceptsEmpty
	r.hasResult = r.hasResult || isFinal
	return isFinal
}

// selectProviders removes up to count available providers from the front of st and returns them. It records an outcome
// for each provider that it skips.
func (r *planRun) selectProviders(st *planStage, count int) []*configuredProvider {
	var nextProviders []*configuredProvider
	for len(nextProviders) < count && len(st.providers) > 0 {
		p := st.providers[0]
		st.providers = st.providers[1:]
		if r.isSelected(p) && !st.ignoresOutage {
			continue
		}
		r.selectedProviders = append(r.selectedProviders, p)
		cooldown := r.service.findCooldown(p)
		if cooldown == nil || cooldown.IsSoft() && st.ignoresOutage {
			nextProviders = append(nextProviders, p)
			continue
		}
		if cooldown.IsSoft() {
			r.deferredProviders = append(r.deferredProviders, p)
		}
		skippedOutcome := providerOutcome{provider: p, failure: cooldown.Cause}
		skippedOutcome.addAttempt(api.OutcomeSkipped, describeCooldown(p, cooldown), 0)
		r.outcomes = append(r.outcomes, skippedOutcome)
	}
	return nextProviders
}

func (r *planRun) isSelected(p *configuredProvider) bool {
	return slices.ContainsFunc(r.selectedProviders, func(otherProvider *configuredProvider) bool {
		return otherProvider.Spec == p.Spec && otherProvider.isKeylessFallback() == p.isKeylessFallback()
	})
}

// computeTimeout returns the timeout for the providers of st that start now. It reserves part of ctx's time for any
// provider that may follow them.
func (r *planRun) computeTimeout(ctx context.Context, st planStage) time.Duration {
	isAvailable := func(p *configuredProvider) bool { return !r.isSelected(p) && r.service.findCooldown(p) == nil }
	hasAvailableProvider := func(laterStage planStage) bool {
		return !laterStage.skipsTimeReservation && slices.ContainsFunc(laterStage.providers, isAvailable)
	}
	if st.isHedged && hasAvailableProvider(st) ||
		!hasAvailableProvider(st) && !slices.ContainsFunc(r.laterStages, hasAvailableProvider) {
		return getRemainingTime(ctx)
	}
	return time.Duration(providerTimeFraction * float64(getRemainingTime(ctx)))
}

// listOutcomesWithHits returns the outcomes that have hits, in the order in which their providers were selected.
func (r *planRun) listOutcomesWithHits() []providerOutcome {
	outcomes := slices.DeleteFunc(slices.Clone(r.outcomes), func(o providerOutcome) bool { return len(o.resultSet.Hits) == 0 })
	slices.SortStableFunc(outcomes, r.compareSelectionOrder)
	return outcomes
}

func (r *planRun) compareSelectionOrder(a, b providerOutcome) int {
	return slices.Index(r.selectedProviders, a.provider) - slices.Index(r.selectedProviders, b.provider)
}

// getRemainingTime returns the time until ctx's deadline, or DefaultTimeout if it has none.
func getRemainingTime(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return DefaultTimeout
}
