package search

import (
	"slices"

	"webagentd/ipc/api"
)

// ListEngines returns the state of every provider under o, in the default order of priority. It sends no requests.
func (s *Service) ListEngines(o Options) *api.EnginesReply {
	reply := &api.EnginesReply{Default: o.getSelectedName(), Choices: o.listEngineChoices()}
	inUse := o.listActiveProviders()
	permittedProviders := o.listPermittedProviders()
	for _, p := range o.configureProviders(ListProviders()) {
		counters := s.counters.GetOrCreate(p.Name)
		engine := api.Engine{
			Name: p.Name, State: api.EngineReady, Lacks: p.missingConfig, InUse: slices.Contains(inUse, p.Name),
			Calls: counters.callCount.Load(), Failures: counters.failureCount.Load(),
		}
		if p.missingConfig != "" {
			engine.State = api.EngineUnconfigured
		} else if !slices.Contains(permittedProviders, p.Name) {
			engine.State = api.EngineExcluded
			engine.Detail = "the config selects " + o.Provider + "; backends.search.priority would permit it"
		} else if cooldown := s.findCooldown(p); cooldown != nil {
			engine.State = api.EngineResting
			engine.Detail = cooldown.String()
		}
		reply.Engines = append(reply.Engines, engine)
	}
	return reply
}

// listActiveProviders returns the providers that a request without an engine may use, excluding keyless fallbacks.
func (o Options) listActiveProviders() []string {
	stages, _ := o.buildPlan("", false) // an invalid plan has no stages
	var names []string
	for _, st := range stages {
		for _, p := range st.providers {
			if !p.isKeylessFallback() {
				names = append(names, p.Name)
			}
		}
	}
	return names
}
