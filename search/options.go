package search

import (
	"net/http"
	"slices"
	"time"

	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// The names of the plans, which combine providers. A provider's name is also a plan that uses only that provider.
const (
	PlanAuto     = "auto"
	PlanHedged   = "hedged"
	PlanRace     = "race"
	PlanParallel = "parallel"
)

// The values of Options.FanoutMode that enable fanout. Any other value disables it.
const (
	FanoutOn   = "on"
	FanoutAuto = "auto"
)

// ListPlans returns the names of the plans.
func ListPlans() []string { return []string{PlanAuto, PlanHedged, PlanRace, PlanParallel} }

// ListProviders returns the provider names in the default order of priority.
func ListProviders() []string {
	var names []string
	for _, spec := range provider.ListSpecs() {
		names = append(names, spec.Name)
	}
	return names
}

func isProvider(name string) bool { return provider.LookupSpec(name) != nil }
func isPlan(name string) bool     { return slices.Contains(ListPlans(), name) }

// Route sends requests to configured endpoints. *upstream.Route implements it.
type Route interface {
	provider.HTTPDoer
	// Key identifies the route. It is part of the cache key, so that results are not shared between routes.
	Key() string
}

// Options are the search settings for one request. Provider and plan names are in lower case.
type Options struct {
	Provider        string // a provider or plan; "" uses DuckDuckGo and permits every provider
	Fallback        string
	BaseURL         string
	BaseURLs        map[string]string
	KeyHeader       string
	SearXNG         provider.SearXNGOptions
	FanoutMode      string
	FanoutProviders []string
	Priority        []string
	HedgeAfter      time.Duration // 0 selects the adaptive delay
	Variables       api.Variables
	Route           Route `json:"-"`

	// RedirectTransport resolves redirect links in results. If it is nil, the links are returned unresolved.
	RedirectTransport http.RoundTripper `json:"-"`
	// Secrets are the user's saved keys, passwords and header values. They are removed from the query.
	Secrets []string `json:"-"`
	// OnAttempt, if set, is called with the redacted query for each provider attempt, also when the search fails.
	OnAttempt func(query string, attempt api.Attempt) `json:"-"`
}
