package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/search/provider"
)

const (
	searchCheckName   = "search backend"
	fallbackCheckName = "search fallback"
	fetchCheckName    = "fetch backend"

	firecrawlTimeout = 20 * time.Second
)

func (s Dependencies) checkSearch(ctx context.Context) []checkResult {
	settings := s.Settings.Search
	if !slices.Contains(slices.Concat(search.ListProviders(), search.ListPlans()), settings.Provider) {
		return newResultList(
			newResult(searchCheckName, api.CheckFailed, "%s failed: webagentd does not support this provider", settings.Provider).
				withFix("webagentd set search.provider NAME; `webagentd engines` lists them"),
		)
	}
	var probes []checkFunc
	var inUse, readyNames, excludedNames, unconfiguredNames []string
	for _, engine := range s.Engines {
		switch {
		case engine.Name == settings.Provider:
			probes = slices.Insert(probes, 0, s.newProviderCheck(engine))
		case engine.Name == settings.Fallback, engine.State == api.EngineResting, // a successful probe ends the cooldown
			engine.InUse && (engine.Lacks == "" || s.isListedInConfig(engine.Name)):
			probes = append(probes, s.newProviderCheck(engine))
		case engine.Lacks != "":
			unconfiguredNames = append(unconfiguredNames, engine.Name)
		case engine.State == api.EngineExcluded:
			excludedNames = append(excludedNames, engine.Name)
		default:
			readyNames = append(readyNames, engine.Name)
		}
		if engine.InUse && engine.Lacks == "" {
			inUse = append(inUse, engine.Name)
		}
	}
	probeResults := runConcurrently(ctx, probes)
	if !slices.ContainsFunc(probeResults, func(f checkResult) bool { return f.Status == api.CheckOK }) {
		for i, f := range probeResults { // no provider works, so every warning becomes a failure
			probeResults[i] = newErrorResult(f.Name, f.backendName, api.CheckFailed, f.cause)
		}
	}
	return slices.Concat(s.describePlan(inUse), probeResults, s.describeBuiltInFallback(),
		s.describeUnused(readyNames, excludedNames, unconfiguredNames))
}

func (s Dependencies) describeUnused(readyNames, excludedNames, unconfiguredNames []string) []checkResult {
	var groups []string
	addGroup := func(names []string, state string) {
		if len(names) > 0 {
			groups = append(groups, strings.Join(names, ", ")+" ("+state+")")
		}
	}
	addGroup(readyNames, "ready")
	addGroup(excludedNames, "excluded by the choice of "+s.Settings.Search.Provider)
	addGroup(unconfiguredNames, "not set up; `webagentd engines` shows each one's missing key or endpoint")
	if groups == nil {
		return nil
	}
	return newResultList(newResult("unused providers", api.CheckInfo, "%s", strings.Join(groups, "; ")))
}

func (s Dependencies) isListedInConfig(name string) bool {
	return slices.Contains(s.Settings.Search.Priority, name) || slices.Contains(s.Settings.Search.Fanout.Providers, name)
}

func (s Dependencies) newProviderCheck(engine api.Engine) checkFunc {
	settings := s.Settings.Search
	name := searchCheckName
	severity := api.CheckFailed
	if engine.Name != settings.Provider {
		// These failures are only warnings, because searches still succeed: the fallback, an unused or unconfigured
		// provider, and DuckDuckGo, which every plan includes by default.
		if engine.Name == settings.Fallback {
			name = fallbackCheckName
		}
		if name == fallbackCheckName || !engine.InUse || engine.Lacks != "" || engine.Name == provider.DuckDuckGo {
			severity = api.CheckWarning
		}
	}
	return func(ctx context.Context) []checkResult {
		if err := s.Probe(ctx, engine.Name); err != nil {
			return newResultList(newErrorResult(name, engine.Name, severity, err))
		}
		return newResultList(newResult(name, api.CheckOK, "%s ok", engine.Name))
	}
}

func (s Dependencies) describePlan(inUse []string) []checkResult {
	settings := s.Settings.Search
	describe := func(name, plan string) checkResult {
		// A provider that a config file lists has its own result, which reports its missing key or endpoint.
		hasOwnResult := func(e api.Engine) bool {
			return e.InUse && (s.isListedInConfig(e.Name) || e.Name == settings.Provider)
		}
		if len(inUse) == 0 && !slices.ContainsFunc(s.Engines, hasOwnResult) {
			return newResult(name, api.CheckFailed, "%s failed: it has no usable provider", plan).
				withFix("correct WEBSEARCH_PRIORITY and WEBSEARCH_PARALLEL_ENGINES, or set up a provider that they list")
		}
		return newResult(name, api.CheckInfo, "%s (%s)", plan, cmp.Or(strings.Join(inUse, ", "), "none usable"))
	}
	var results []checkResult
	if slices.Contains(search.ListPlans(), settings.Provider) {
		results = newResultList(describe(searchCheckName, settings.Provider))
	}
	if mode := settings.Fanout.Mode; mode == search.FanoutOn || mode == search.FanoutAuto {
		results = append(results, describe("search fanout", mode))
	}
	return results
}

func (s Dependencies) describeBuiltInFallback() []checkResult {
	settings := s.Settings.Search
	switch {
	case len(s.KeylessProviders) > 1:
		return newResultList(
			newResult(fallbackCheckName, api.CheckInfo, "keyless Tavily, then keyless Exa, when no other provider succeeds"),
		)
	case settings.Fallback != "" && settings.Fallback != settings.Provider:
		return nil // checkSearch has probed the configured fallback
	case len(s.KeylessProviders) == 1:
		return newResultList(newResult(fallbackCheckName, api.CheckInfo, "none, except keyless Tavily after a bot check"))
	}
	return newResultList(newResult(fallbackCheckName, api.CheckInfo, "none"))
}

func (s Dependencies) checkFetch(ctx context.Context) []checkResult {
	if s.Firecrawl == nil {
		return newResultList(newResult(fetchCheckName, api.CheckInfo, "http"))
	}
	ctx, cancel := context.WithTimeout(ctx, firecrawlTimeout)
	defer cancel()
	s.Firecrawl.ResetCooldown()
	result := newResult(fetchCheckName, api.CheckOK, "firecrawl ok")
	// An HTTPStatus error comes from the probed site, so Firecrawl itself works.
	if _, err := s.Firecrawl.Read(ctx, buildProbeURL(probeHost)); err != nil && errcode.CodeOf(err) != errcode.HTTPStatus {
		result = newErrorResult(fetchCheckName, "firecrawl", api.CheckFailed, err)
	}
	return []checkResult{result, newResult("fetch fallback", api.CheckInfo, "%s", cmp.Or(s.Settings.Fetch.Fallback, "none"))}
}
