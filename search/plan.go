package search

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// planStage is one step of a plan. planRun runs the stages in order, and calls each provider at most once.
type planStage struct {
	providers            []*configuredProvider
	condition            func(*planRun) bool // whether the stage runs; nil means that it runs if there is no result yet
	concurrency          int                 // the number of providers per batch; the next batch starts when all have failed
	isHedged             bool                // the next provider also starts after the hedge delay
	mergesResults        bool                // all results are merged; otherwise the first final result is used
	acceptsEmpty         bool                // an empty result is final
	ignoresOutage        bool                // providers in an outage cooldown are called too
	skipsTimeReservation bool                // the stage never follows a timeout, so earlier stages reserve no time for it
}

// buildPlan returns the stages for a request with the given engine and fallback fields.
func (o Options) buildPlan(engine string, fallback bool) ([]planStage, error) {
	if err := cmp.Or(o.checkProviderSupported(), o.checkEngine(engine)); err != nil {
		return nil, err
	}
	name := cmp.Or(engine, o.getSelectedName())
	fanoutMode := ""
	if engine == "" && o.isFanoutEnabled() {
		fanoutMode = o.FanoutMode
	}
	if name == PlanParallel {
		fanoutMode = FanoutOn
	}
	if err := o.checkProviderLists(isPlan(name) || fallback, fanoutMode != ""); err != nil {
		return nil, err
	}

	var stages []planStage
	if fanoutMode == FanoutOn {
		stages = append(stages, o.buildFanoutStage(nil))
	} else {
		stages = append(stages, o.buildPrimaryStage(name))
	}
	keylessProviders := o.configureKeylessFallbacks(name)
	if name == provider.DuckDuckGo && len(keylessProviders) > 0 {
		stages = append(stages, planStage{
			providers:            keylessProviders[:1],
			condition:            (*planRun).isBlockedByDuckDuckGo,
			concurrency:          1,
			acceptsEmpty:         true,
			skipsTimeReservation: true,
		})
	}
	if fanoutMode == FanoutAuto {
		stages = append(stages, o.buildFanoutStage((*planRun).needsFanout))
	}
	if fanoutMode != "" {
		stages = append(stages, planStage{
			providers:   o.configureProviders(o.listProvidersByPriority()),
			condition:   (*planRun).hasNoHits,
			concurrency: 1,
		})
	} else {
		stages = append(stages,
			planStage{providers: o.configureProviders([]string{o.Fallback}), concurrency: 1, acceptsEmpty: true})
		if fallback {
			stages = append(stages, planStage{providers: o.configureProviders(o.listRequestFallbacks()), concurrency: 1})
		}
	}
	if o.Provider == "" {
		stages = append(stages, planStage{
			providers:    keylessProviders,
			condition:    (*planRun).hasFailedWithDuckDuckGo,
			concurrency:  1,
			acceptsEmpty: true,
		})
	}
	return stages, nil
}

func (o Options) checkProviderLists(usesPriority, usesFanout bool) (err error) {
	if usesFanout {
		err = o.checkProviderList(o.FanoutProviders, parallelVariable)
	}
	if err == nil && (usesPriority || usesFanout) {
		err = o.checkProviderList(o.Priority, priorityVariable)
	}
	return err
}

func (o Options) buildPrimaryStage(name string) planStage {
	switch name {
	case PlanAuto:
		return planStage{providers: o.configureProviders(o.listProvidersByPriority()), concurrency: 1}
	case PlanHedged:
		return planStage{providers: o.configureProviders(o.listProvidersByPriority()), concurrency: 1, isHedged: true}
	case PlanRace:
		return planStage{providers: o.configureProviders(o.listProvidersByPriority()), concurrency: 2}
	default:
		return planStage{providers: o.configureProviders([]string{name}), concurrency: 1, acceptsEmpty: true}
	}
}

func (o Options) buildFanoutStage(condition func(*planRun) bool) planStage {
	providers := o.configureProviders(o.buildFanoutSet())
	return planStage{providers: providers, condition: condition, concurrency: len(providers), mergesResults: true}
}

// listRequestFallbacks returns the providers that a request with fallback set may continue with.
func (o Options) listRequestFallbacks() []string {
	if isProvider(o.Provider) {
		return unionProviders(o.listProvidersByPriority(), o.listPermittedProviders())
	}
	return o.listProvidersByPriority()
}

func (o Options) configureProviders(names []string) []*configuredProvider {
	var providers []*configuredProvider
	for _, name := range unionProviders(names) {
		providers = append(providers, o.configureProvider(name))
	}
	return providers
}

// configureKeylessFallbacks returns the free tiers that are fallbacks for DuckDuckGo under the provider or plan name.
// If the config selects DuckDuckGo it returns only the first, and if it selects another provider it returns none.
func (o Options) configureKeylessFallbacks(name string) []*configuredProvider {
	isDisabled := slices.Contains([]string{"1", "true", "yes", "on"},
		strings.ToLower(strings.TrimSpace(o.Variables[disableKeylessVariable])))
	isOtherProviderSelected := o.Provider != "" && !isPlan(o.Provider) && o.Provider != provider.DuckDuckGo
	isRequestOnlyPlan := isPlan(name) && o.Provider == "" && len(o.Priority) == 0
	if isDisabled || isOtherProviderSelected || name != provider.DuckDuckGo && !isRequestOnlyPlan {
		return nil
	}
	var providers []*configuredProvider
	for _, spec := range provider.ListKeylessSpecs() {
		client := provider.Client{HTTPClient: o.Route, Endpoint: cmp.Or(o.BaseURLs[spec.Name], spec.Endpoint)}
		providers = append(providers, &configuredProvider{Spec: spec, client: client, keys: []string{""}})
	}
	if o.Provider != "" {
		return providers[:1]
	}
	return providers
}

// ListKeylessFallbacks returns the names of the providers whose free tier may receive the query of a request without an
// engine.
func (o Options) ListKeylessFallbacks() []string {
	var names []string
	for _, p := range o.configureKeylessFallbacks(o.getSelectedName()) {
		names = append(names, p.Name)
	}
	return names
}

// listEngineChoices returns the usable values of a request's engine field.
func (o Options) listEngineChoices() []string {
	return append(intersectNames(o.listUsableProviders(), o.listPermittedProviders()), ListPlans()...)
}

func (o Options) checkEngine(engine string) error {
	switch {
	case engine == "" || isPlan(engine) || slices.Contains(o.listPermittedProviders(), engine):
		return nil
	case isProvider(engine):
		return errcode.Errorf(errcode.InvalidRequest, "engine %s is not permitted: search.provider is %s", engine, o.Provider).
			WithHint("choose one of %s; the user can permit more in backends.search.priority", strings.Join(o.listEngineChoices(), ", "))
	default:
		return errcode.Errorf(errcode.InvalidRequest, "unknown engine %q", textutil.Truncate(engine, 40)).
			WithHint("choose one of %s", strings.Join(o.listEngineChoices(), ", "))
	}
}

// The following methods are values of planStage.condition.

func (r *planRun) hasNoHits() bool { return len(r.listOutcomesWithHits()) == 0 }

// isBlockedByDuckDuckGo reports whether there are no hits and DuckDuckGo was blocked or rate-limited, or its queue was
// full.
func (r *planRun) isBlockedByDuckDuckGo() bool {
	return r.hasNoHits() && slices.ContainsFunc(r.outcomes, func(o providerOutcome) bool {
		return o.provider.Name == provider.DuckDuckGo && o.failure != nil &&
			(o.failure.Kind == backend.Blocked || o.failure.Kind == backend.RateLimited)
	})
}

// hasFailedWithDuckDuckGo reports whether DuckDuckGo failed and no other provider has succeeded.
func (r *planRun) hasFailedWithDuckDuckGo() bool {
	return !r.hasAnySuccess() &&
		slices.ContainsFunc(r.listFailures(), func(o providerOutcome) bool { return o.provider.Name == provider.DuckDuckGo })
}

// needsFanout reports whether there are too few results, or whether all come from one host although the query has no
// site filter.
func (r *planRun) needsFanout() bool {
	const minResultCount = 3
	results := mergeResults(r.query, r.listOutcomesWithHits())
	if len(results) < min(minResultCount, r.query.Count) {
		return true
	}
	if len(results) == 1 || len(r.query.Sites) == 1 || strings.Contains(" "+r.query.Text, " site:") {
		return false
	}
	return !slices.ContainsFunc(results,
		func(result api.Result) bool { return extractHost(result.URL) != extractHost(results[0].URL) })
}

func extractHost(rawURL string) string {
	identityKey := weburl.GetIdentityKey(rawURL)
	return identityKey[:strings.IndexAny(identityKey+"/", "/?")]
}
