package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// The search variables other than keys. The names are those of toolregistry-hub and pi-web-agent.
const (
	SearXNGVariable        = "SEARXNG_URL"
	zoneVariable           = "BRIGHTDATA_ZONE"
	priorityVariable       = "WEBSEARCH_PRIORITY"
	parallelVariable       = "WEBSEARCH_PARALLEL_ENGINES"
	disableKeylessVariable = "PI_WEB_AGENT_DISABLE_KEYLESS_FALLBACK"
)

// configuredProvider is a provider with the endpoint and keys from one Options value.
type configuredProvider struct {
	*provider.Spec
	client        provider.Client // client.Key is empty; see keys
	keys          []string        // never empty; a single "" means that there is no key
	missingConfig string          // the missing key, endpoint or setting; "" if the provider is usable
	setupHint     string          // the commands that supply missingConfig
}

// isKeylessFallback reports whether p is the free tier of a service that normally requires a key.
func (p *configuredProvider) isKeylessFallback() bool {
	return p.keys[0] == "" && !p.IsKeyOptional && p.missingConfig == ""
}

// configureProvider returns the provider name with its own endpoint and keys. It never uses those of another provider.
func (o Options) configureProvider(name string) *configuredProvider {
	p := &configuredProvider{Spec: provider.LookupSpec(name), keys: []string{""}}
	variable, keys := o.findKeys(p.Spec)
	defaultEndpoint := p.Endpoint
	if len(keys) == 0 {
		defaultEndpoint = cmp.Or(p.KeylessEndpoint, p.Endpoint)
	}
	p.client = provider.Client{
		HTTPClient: o.Route, RedirectTransport: o.RedirectTransport, Endpoint: cmp.Or(o.BaseURLs[name], defaultEndpoint),
	}
	if name == GetBaseURLProvider(o.Provider) {
		p.client.Endpoint = cmp.Or(o.BaseURL, p.client.Endpoint)
	}
	switch name {
	case provider.SearXNG:
		p.client.Endpoint = cmp.Or(p.client.Endpoint, strings.TrimSpace(o.Variables[SearXNGVariable]))
		p.client.SearXNG = o.SearXNG
	case provider.GoogleSERP:
		p.client.KeyHeader = o.KeyHeader
	case provider.BrightData:
		p.client.Zone = o.Variables[zoneVariable]
	}

	var missingItems, setupCommands []string
	if p.client.Endpoint == "" {
		missingItems = append(missingItems, "an endpoint in baseUrls."+name)
		setupCommands = append(setupCommands, "`webagentd set backends.search.baseUrls."+name+" URL`")
	}
	if p.IsOptIn && !slices.Contains(o.listConfiguredNames(), name) {
		missingItems = append(missingItems, "selection in search.provider, fallback, priority or fanout.providers")
		setupCommands = append(setupCommands, "`webagentd set search.provider "+name+"`")
	}
	switch {
	case len(keys) > MaxKeys:
		missingItems = append(missingItems, fmt.Sprintf("a list of at most %d keys in %s", MaxKeys, variable))
		setupCommands = append(setupCommands, "`webagentd key set "+variable+"` with fewer")
	case len(keys) > 0:
		p.keys = keys
	case !p.IsKeyOptional:
		missingItems = append(missingItems, "a key in "+strings.Join(p.KeyVariables, " or "))
		setupCommands = append(setupCommands, "`webagentd key set "+p.KeyVariables[0]+"`")
	}
	if len(missingItems) > 0 {
		p.missingConfig = strings.Join(missingItems, " and ")
		p.setupHint = "run " + strings.Join(setupCommands, " and ")
	}
	return p
}

// findKeys returns the first of spec.KeyVariables that is set, and the keys in it.
func (o Options) findKeys(spec *provider.Spec) (variable string, keys []string) {
	for _, variable := range spec.KeyVariables {
		if keys := splitCommaList(o.Variables[variable]); len(keys) > 0 {
			return variable, keys
		}
	}
	return "", nil
}

// HasTooManyKeys reports whether variable is a provider's key variable and value lists more than MaxKeys keys.
func HasTooManyKeys(variable, value string) bool {
	return isKeyVariable(variable) && len(splitCommaList(value)) > MaxKeys
}

func isKeyVariable(variable string) bool {
	return slices.ContainsFunc(provider.ListSpecs(),
		func(spec *provider.Spec) bool { return slices.Contains(spec.KeyVariables, variable) })
}

// filterSearchVariables returns o.Variables without those that no search reads, such as GITHUB_TOKEN.
func (o Options) filterSearchVariables() api.Variables {
	searchVariables := maps.Clone(o.Variables)
	maps.DeleteFunc(searchVariables, func(name, _ string) bool {
		return !isKeyVariable(name) &&
			!slices.Contains(
				[]string{SearXNGVariable, zoneVariable, priorityVariable, parallelVariable, disableKeylessVariable},
				name)
	})
	if len(searchVariables) == 0 {
		return nil
	}
	return searchVariables
}

// GetBaseURLProvider returns the provider that Options.BaseURL applies to when Options.Provider is selectedProvider.
func GetBaseURLProvider(selectedProvider string) string {
	if selectedProvider == provider.GoogleSERP || selectedProvider == provider.Degoog {
		return selectedProvider
	}
	return provider.SearXNG
}

// listConfiguredNames returns the provider and plan names in o, including unsupported ones.
func (o Options) listConfiguredNames() []string {
	return slices.Concat([]string{o.Provider, o.Fallback}, o.Priority, o.FanoutProviders)
}

// checkProviderSupported returns an error if o.Provider is neither a provider nor a plan, which pi-web-agent's file
// allows.
func (o Options) checkProviderSupported() error {
	if o.Provider == "" || isProvider(o.Provider) || isPlan(o.Provider) {
		return nil
	}
	return errcode.Errorf(errcode.NoBackend, "search.provider is %q, which webagentd does not support; the query was not sent", o.Provider).
		WithHint("the user can choose another with `webagentd set search.provider NAME`; `webagentd engines` lists them")
}

// describeUnsupportedFanout returns a caveat for each unsupported name in o.FanoutProviders, if a request with this
// engine would have used it.
func (o Options) describeUnsupportedFanout(engine string) (caveats []string) {
	for _, name := range o.FanoutProviders {
		if !isProvider(name) && engine == "" && o.isFanoutEnabled() {
			caveats = append(caveats,
				fmt.Sprintf("results may be incomplete: no answer from %q, which webagentd does not support", name))
		}
	}
	return caveats
}

func (o Options) listUsableProviders() []string {
	return slices.DeleteFunc(ListProviders(), func(name string) bool { return o.configureProvider(name).missingConfig != "" })
}

// getSelectedName returns the provider or plan for a request without an engine.
func (o Options) getSelectedName() string { return cmp.Or(o.Provider, provider.DuckDuckGo) }

func (o Options) isFanoutEnabled() bool {
	return o.FanoutMode == FanoutOn || o.FanoutMode == FanoutAuto
}

// listPermittedProviders returns the providers that a request may use. Selecting one provider in the config is a
// privacy choice, so the result is then limited to the providers that the config uses.
func (o Options) listPermittedProviders() []string {
	if o.checkProviderSupported() != nil {
		return nil
	}
	if !isProvider(o.Provider) {
		return ListProviders()
	}
	names := unionProviders([]string{o.Provider, o.Fallback}, o.Priority)
	if o.isFanoutEnabled() {
		return unionProviders(names, o.listFanoutProviders())
	}
	return names
}

func (o Options) listFanoutProviders() []string {
	return findFirstNonEmpty(o.FanoutProviders, o.parseProviderList(parallelVariable), o.listUsableProviders())
}

// listProvidersByPriority returns the providers of the plans auto, hedged and race, in order.
func (o Options) listProvidersByPriority() []string {
	permittedProviders := o.listPermittedProviders()
	return findFirstNonEmpty(o.Priority, intersectNames(o.parseProviderList(priorityVariable), permittedProviders),
		intersectNames(o.listUsableProviders(), permittedProviders))
}

// buildFanoutSet returns the providers that a fanout calls concurrently, with the primary provider first.
func (o Options) buildFanoutSet() []string {
	primaryProvider := o.Provider
	if o.isFanoutEnabled() {
		primaryProvider = o.getSelectedName()
	}
	return intersectNames(unionProviders([]string{primaryProvider}, o.listFanoutProviders(), []string{o.Fallback}),
		o.listPermittedProviders())
}

// parseProviderList returns the providers that variable lists. Unknown names are skipped, because other programs read
// the same variable.
func (o Options) parseProviderList(variable string) []string {
	return unionProviders(splitCommaList(strings.ToLower(o.Variables[variable])))
}

// checkProviderList fails if setting is empty and variable is set but names no known provider. Ignoring the variable
// would send the query to every provider.
func (o Options) checkProviderList(setting []string, variable string) error {
	if len(setting) > 0 || len(splitCommaList(o.Variables[variable])) == 0 || len(o.parseProviderList(variable)) > 0 {
		return nil
	}
	return errcode.Errorf(errcode.InvalidConfig, "%s contains no known search provider", variable).
		WithHint("unset it, or set it to a comma-separated list of: %s", strings.Join(ListProviders(), ", "))
}

// splitCommaList returns the distinct non-empty items in text. It stops at MaxKeys+1 items, which is enough to detect
// an overlong list.
func splitCommaList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" && len(items) <= MaxKeys && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// unionProviders concatenates lists, dropping duplicates and names that are not providers.
func unionProviders(lists ...[]string) []string {
	var names []string
	for _, name := range slices.Concat(lists...) {
		if isProvider(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func intersectNames(names, set []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(set, name) })
}

func findFirstNonEmpty(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
