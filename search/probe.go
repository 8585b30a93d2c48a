package search

import (
	"context"
	"slices"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/search/provider"
)

// Probe sends one search to the provider name with each of its keys, ignoring cooldowns, and ends the cooldown of
// each key that works. It returns the first failure as a *errcode.Error, with the code no_backend if the provider lacks
// a key or an endpoint.
func (s *Service) Probe(ctx context.Context, o Options, name string) error {
	p, err := o.findUsableProvider(name)
	if err == nil {
		_, err = s.probeAllKeys(ctx, p, probeQuery)
	}
	return err
}

// ProbeLive verifies against the real provider name that a well-known query has results, and that the freshness and
// sites filters are accepted. If isKeyless is set, name is one of o.ListKeylessFallbacks. It returns the caveats of
// both searches.
func (s *Service) ProbeLive(ctx context.Context, o Options, name string, isKeyless bool) (caveats []string, err error) {
	p, err := o.findUsableProvider(name)
	if isKeyless {
		p, err = o.findKeylessProvider(name)
	}
	if err != nil {
		return nil, err
	}
	unfilteredResults, err := s.probeAllKeys(ctx, p, probeQuery)
	if err != nil {
		return nil, err
	}
	if len(unfilteredResults.Hits) == 0 {
		return nil, errcode.Errorf(errcode.BackendFailed, "it returned no results for %q", probeQuery.Text).
			WithHint("its response format may have changed; report this with the output of `webagentd doctor --live`")
	}
	filteredResults, err := s.probeAllKeys(ctx, p, filteredProbeQuery)
	if err != nil {
		return nil, errcode.Errorf(errcode.CodeOf(err), "with freshness and sites: %w", err).
			WithHint("%s", errcode.AsError(err).Hint)
	}
	caveats = slices.Concat(unfilteredResults.Caveats, filteredResults.Caveats)
	if len(filteredResults.Hits) == 0 {
		caveats = append(caveats, "it returned no results with freshness and sites")
	}
	if s.getKeyState(p, p.keys[0]).useAlternateRequest.Load() {
		caveats = append(caveats, "it blocked the POST request and accepted the GET request")
	}
	slices.Sort(caveats)
	return slices.Compact(caveats), nil
}

var (
	probeQuery         = provider.Query{Text: "wikipedia", Count: 1}
	filteredProbeQuery = provider.Query{
		Text: "software", Count: 1, Freshness: "year", Sites: []provider.Site{{Host: "wikipedia.org"}},
	}
)

func (o Options) findUsableProvider(name string) (*configuredProvider, error) {
	if !isProvider(name) {
		return nil, errcode.Errorf(errcode.InvalidRequest, "unknown provider %q", name)
	}
	p := o.configureProvider(name)
	if p.missingConfig != "" {
		return nil, errcode.Errorf(errcode.NoBackend, "%s lacks %s", name, p.missingConfig).WithHint("%s", p.setupHint)
	}
	return p, nil
}

func (o Options) findKeylessProvider(name string) (*configuredProvider, error) {
	for _, p := range o.configureKeylessFallbacks(o.getSelectedName()) {
		if p.Name == name {
			return p, nil
		}
	}
	return nil, errcode.Errorf(errcode.InvalidRequest, "%s is not a keyless fallback under these settings", name)
}

// probeAllKeys sends q with each of p.keys. It returns the last key's results, and the first failure.
func (s *Service) probeAllKeys(
	ctx context.Context, p *configuredProvider, q provider.Query,
) (resultSet provider.ResultSet, firstErr error) {
	for _, key := range p.keys {
		var failure *backend.Failure
		resultSet, failure = s.probeKey(ctx, p, key, q)
		if failure != nil && firstErr == nil {
			firstErr = errcode.Errorf(failure.Code(), "%s%w", p.formatKeyPrefix(key), failure).
				WithHint("%s", buildHint(providerOutcome{provider: p, failure: failure}))
		}
	}
	return resultSet, firstErr
}

func (s *Service) probeKey(
	ctx context.Context, p *configuredProvider, key string, q provider.Query,
) (provider.ResultSet, *backend.Failure) {
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()
	state := s.getKeyState(p, key)
	resultSet, failure := p.callWithRetry(ctx, func(ctx context.Context) (provider.ResultSet, error) {
		release, err := state.limiter.acquire(ctx, p.Spec, nil)
		defer release()
		if err != nil {
			return provider.ResultSet{}, err
		}
		return s.sendQuery(ctx, p, key, q)
	}, nil)
	if failure == nil {
		state.health.Reset()
	}
	if failure != errQueueFull {
		s.recordHealth(p, key, failure)
	}
	return resultSet, failure
}
