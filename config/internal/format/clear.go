package format

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"webagentd/search"
)

// ListClearablePaths returns the full paths that an entry of backends.cleared may name.
var ListClearablePaths = sync.OnceValue(func() []string {
	paths := []string{"backends.proxy", "backends.network", PathSearchURLs,
		"backends.search.options", "backends.search.fanout", "backends.fetch.options"}
	for _, provider := range search.ListProviders() {
		paths = append(paths, PathEndpoints+"."+provider)
	}
	for _, f := range ListFields() {
		if !f.IsUnclearable {
			paths = append(paths, f.Path)
		}
	}
	return paths
})

// ExpandPath converts path as the user writes it to the full path. The "backends." prefix is optional, and provider
// names are case-insensitive.
func ExpandPath(path string) string {
	path = strings.TrimSpace(path)
	if firstKey, _, _ := strings.Cut(path, "."); !slices.Contains(ListKeys(""), firstKey) {
		path = "backends." + path
	}
	lastDotIndex := strings.LastIndex(path, ".")
	if lastDotIndex < 0 {
		return path
	}
	section := path[:lastDotIndex]
	key := path[lastDotIndex+1:]
	if section == PathEndpoints {
		return JoinPath(section, strings.ToLower(key))
	}
	return JoinPath(section, CanonicalizeKey(section, key))
}

// ShortenPath removes the "backends." prefix from path. Commands and backends.cleared use this form.
func ShortenPath(path string) string { return strings.TrimPrefix(path, "backends.") }

func ShortenPaths(paths []string) []string {
	shortPaths := make([]string, len(paths))
	for i, path := range paths {
		shortPaths[i] = ShortenPath(path)
	}
	return shortPaths
}

func ExplainNotClearable(entry string) string {
	path := ExpandPath(entry)
	if _, isField := LookupField(path); isField || len(ListKeys(path)) > 0 {
		return QuoteTruncated(entry) + " cannot be cleared"
	}
	return QuoteTruncated(entry) + " is not a known path" + SuggestKey(ShortenPath(path), ShortenPaths(ListClearablePaths()))
}

// ListClearedPaths returns the paths in v that marker, an entry of backends.cleared, removes.
func (v Values) ListClearedPaths(marker string) []string {
	if provider, isEndpoint := ParseEndpointPath(marker); isEndpoint {
		return v.ListEndpointPaths(provider, v.GetText(PathSearchProvider))
	}
	var paths []string
	for _, f := range ListFields() {
		if _, isSet := v[f.Path]; isSet && !f.IsUnclearable && IsWithin(f.Path, marker) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// ListEndpointPaths returns the paths in v that set provider's endpoint when search.provider is selectedProvider,
// highest precedence first.
func (v Values) ListEndpointPaths(provider, selectedProvider string) []string {
	paths := []string{PathSearchURLs + "." + provider}
	if provider == search.GetBaseURLProvider(selectedProvider) {
		paths = slices.Insert(paths, 0, PathSearchURL)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return v[path] == nil })
}

func (v Values) dropSections(sections ...string) {
	maps.DeleteFunc(v, func(path string, _ any) bool {
		return slices.ContainsFunc(sections, func(section string) bool { return IsWithin(path, section) })
	})
}

// ParseEndpointPath returns the provider in a path of the form backends.search.endpoints.<provider>.
func ParseEndpointPath(path string) (provider string, ok bool) {
	provider, ok = strings.CutPrefix(path, PathEndpoints+".")
	return provider, ok && slices.Contains(search.ListProviders(), provider)
}

// GetEndpoint returns the URL that the config files set for provider, or "".
func (m *MergedConfig) GetEndpoint(provider string) string {
	return m.Values.GetText(m.FindEndpointPath(provider))
}

// FindEndpointPath returns the setting path of provider's endpoint, or the path to write it to if it is unset.
func (m *MergedConfig) FindEndpointPath(provider string) string {
	selectedProvider := m.Values.GetText(PathSearchProvider)
	if paths := m.Values.ListEndpointPaths(provider, selectedProvider); len(paths) > 0 {
		return paths[0]
	}
	if provider == selectedProvider && provider == search.GetBaseURLProvider(selectedProvider) {
		return PathSearchURL
	}
	return PathSearchURLs + "." + provider
}
