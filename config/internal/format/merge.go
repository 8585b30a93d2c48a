package format

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/ipc/api"
)

// Layer contains the values of one config file.
type Layer struct {
	Scope   api.Scope
	BaseDir string // the base of relative file paths in Values
	Values  Values
}

// MergedConfig is the result of merging layers. It does not contain defaults.
type MergedConfig struct {
	Values         Values
	scopeByPath    map[string]api.Scope
	HostListLayers []Layer // each layer's denyHosts and onlyHosts

	IsSearXNGCleared bool // backends.cleared removed SearXNG's endpoint, so SEARXNG_URL is ignored too
}

// ProviderDependents maps each provider setting to the sections that are dropped when a layer changes the provider.
var ProviderDependents = map[string][]string{
	PathSearchProvider: {PathSearchURL, PathSearchFallback, "backends.search.options", "backends.search.fanout"},
	PathFetchProvider:  {PathFetchURL, PathFetchKey, PathFetchFallback, "backends.fetch.options"},
}

func MergeLayers(layers ...Layer) *MergedConfig {
	m := &MergedConfig{Values: Values{}, scopeByPath: map[string]api.Scope{}}
	for _, l := range layers {
		m.applyLayer(l)
	}
	return m
}

func (m *MergedConfig) applyLayer(l Layer) {
	lowerProxy := m.Values.GetText(PathProxyURL)
	m.clearPaths(l.Values.GetList(PathCleared))
	for provider, dependents := range ProviderDependents {
		if value, isSet := l.Values[provider]; isSet && value != m.GetValue(provider) {
			m.Values.dropSections(dependents...)
		}
	}
	proxy, _ := cmp.Or(l.Values[PathProxyURL], m.Values[PathProxyURL]).(string)
	if !IsSameProxy(lowerProxy, proxy) {
		m.Values.dropSections(PathProxyUsername, PathProxyPassword)
	}

	hostListLayer := Layer{Scope: l.Scope, Values: Values{}}
	for path, value := range l.Values {
		switch path {
		case PathCleared:
		case PathDenyHosts, PathOnlyHosts:
			hostListLayer.Values[path] = value
		case PathCAFile, PathBrowser, PathModel:
			m.Values[path] = l.resolveFilePath(path)
			m.scopeByPath[path] = l.Scope
		default:
			m.Values[path] = value
			m.scopeByPath[path] = l.Scope
		}
	}
	if len(hostListLayer.Values) > 0 {
		m.HostListLayers = append(m.HostListLayers, hostListLayer)
	}
}

func (m *MergedConfig) clearPaths(markers []string) {
	for _, marker := range markers {
		m.Values.dropSections(m.Values.ListClearedPaths(marker)...)
		m.IsSearXNGCleared = m.IsSearXNGCleared || marker == PathEndpoints+".searxng"
	}
}

// GetValue returns the merged value at path, or the field's default, or nil.
func (m *MergedConfig) GetValue(path string) any {
	if value, isSet := m.Values[path]; isSet {
		return value
	}
	f, _ := LookupField(path)
	return f.Default
}

// resolveFilePath returns the file path in the setting at path as an absolute path. A bare executable name is returned
// unchanged, for a lookup in PATH.
func (l Layer) resolveFilePath(path string) string {
	name := l.Values.GetText(path)
	if path == PathModel && (name == "" || strings.EqualFold(name, "off")) {
		return strings.ToLower(name)
	}
	if rest, isUnderHome := strings.CutPrefix(name, "~/"); isUnderHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if !IsRelativeFilePath(path, name) {
		return name
	}
	return filepath.Join(l.BaseDir, name)
}

// IsRelativeFilePath reports whether value, the text of the setting at path, is resolved against Layer.BaseDir.
func IsRelativeFilePath(path, value string) bool {
	if filepath.IsAbs(value) || strings.HasPrefix(value, "~/") {
		return false
	}
	switch path {
	case PathBrowser:
		return strings.Contains(value, "/")
	case PathModel:
		return !strings.EqualFold(value, "off")
	}
	return path == PathCAFile
}

func IsSameProxy(a, b string) bool {
	normalizeURL := func(url string) string {
		return strings.TrimPrefix(strings.ToLower(strings.TrimRight(url, "/")), "http://")
	}
	return normalizeURL(a) == normalizeURL(b)
}

// ListSettings returns every effective value in the order of ListFields, with secrets masked.
func (m *MergedConfig) ListSettings() []api.Setting {
	var settings []api.Setting
	for _, f := range ListFields() {
		if value, isSet := m.Values[f.Path]; isSet {
			settings = append(settings, api.Setting{Path: f.Path, Value: f.maskValue(value), Source: m.scopeByPath[f.Path]})
		} else if f.Default != nil {
			settings = append(settings, api.Setting{Path: f.Path, Value: f.Default, Source: api.ScopeDefault})
		}
		for _, l := range m.HostListLayers {
			if hosts, isSet := l.Values[f.Path]; isSet {
				settings = append(settings, api.Setting{Path: f.Path, Value: hosts, Source: l.Scope})
			}
		}
	}
	return settings
}

// filterFields returns the values of the fields for which predicate returns true.
func (v Values) filterFields(predicate func(Field) bool) Values {
	filteredValues := maps.Clone(v)
	maps.DeleteFunc(filteredValues, func(path string, _ any) bool {
		return !slices.ContainsFunc(ListFields(), func(f Field) bool { return IsWithin(path, f.Path) && predicate(f) })
	})
	return filteredValues
}
