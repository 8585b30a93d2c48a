package edit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"webagentd/config"
	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
)

func newCondition(path string, values ...string) *api.Condition {
	return &api.Condition{Path: path, Values: values}
}

// listFormFields returns the fields of the settings form, without values and choices. No field is a secret.
func listFormFields() []api.FormField {
	const commaSeparated = " Separate entries with commas."
	whenFirecrawl := newCondition(format.PathFetchProvider, "firecrawl")
	return []api.FormField{
		{Path: format.PathSearchProvider, Title: "Search provider",
			Help: "A provider, or a plan of several. Save a key with: webagentd key set NAME"},
		{Path: format.PathEndpoints + ".searxng", Title: "SearXNG URL", Help: "For example, http://localhost:8080.",
			When: newCondition(format.PathSearchProvider, append(search.ListPlans(), "searxng")...)},
		{Path: format.PathEndpoints + ".google-serp", Title: "Google SERP endpoint",
			Help: "Save its key with: webagentd key set google-serp",
			When: newCondition(format.PathSearchProvider, "google-serp")},
		{Path: format.PathEndpoints + ".degoog", Title: "Degoog URL", Help: "The base URL of your instance.",
			When: newCondition(format.PathSearchProvider, "degoog")},
		{Path: format.PathSearchFallback, Title: "Search fallback", Help: "Used when the search provider fails."},
		{Path: format.PathFanoutMode, Title: "Fanout",
			Help: `"on" queries several providers at once; "auto" does so if the first finds too little.`},
		{Path: format.PathFanoutProviders, Title: "Fanout providers", Help: "Select none to use every usable provider.",
			Many: true, When: newCondition(format.PathFanoutMode, "on", "auto")},

		{Path: format.PathFetchProvider, Title: "Fetch provider",
			Help: `"http" downloads pages directly; "firecrawl" uses a Firecrawl server.`},
		{Path: format.PathFetchURL, Title: "Firecrawl URL", Help: "Save its key with: webagentd key set firecrawl",
			When: whenFirecrawl},
		{Path: format.PathFetchFallback, Title: "Fetch fallback",
			Help: `"http" downloads the page directly when Firecrawl fails.`, When: whenFirecrawl},
		{Path: "backends.headless.provider", Title: "Browser",
			Help: `"local-browser" renders pages that need JavaScript; "off" never starts a browser.`},
		{Path: "backends.headless.actHosts", Title: "Hosts for page actions",
			Help: "Agents may click and type on these, besides allow-listed loopback hosts." + commaSeparated},

		{Path: format.PathProxyURL, Title: "Proxy URL",
			Help: "The upstream proxy; empty for none. Save its password with: webagentd key set proxy"},
		{
			Path:  "backends.proxy.noProxy",
			Title: "Hosts without proxy",
			Help:  "These hosts bypass the upstream proxy." + commaSeparated,
		},
		{Path: format.PathTrustProxyDNS, Title: "Proxy resolves names",
			Help: "Lets the upstream proxy resolve host names. Enable it only if that proxy refuses IP addresses."},
		{Path: format.PathAllowHosts, Title: "Allowed private hosts", Help: "For example, localhost:3000." + commaSeparated},
		{Path: format.PathAllowRanges, Title: "Allowed private ranges", Help: "For example, 10.0.0.0/24." + commaSeparated},
		{
			Path:  format.PathDenyHosts,
			Title: "Denied hosts",
			Help:  "These hosts are refused; *.example.com covers subdomains. User and project lists both apply." + commaSeparated,
		},
		{Path: format.PathOnlyHosts, Title: "Only these hosts",
			Help: "If set, every other host is refused. User and project lists both apply." + commaSeparated},
		{
			Path:  "backends.network.dnsServers",
			Title: "DNS servers",
			Help:  "These replace the system's resolver." + commaSeparated,
		},
		{Path: format.PathCAFile, Title: "Extra root certificates",
			Help: "The path of a PEM file to trust in addition to the system's roots."},

		{Path: format.PathModel, Title: "Ranking model",
			Help: `Leave it empty for the installed model, or enter "off" or another model's directory.`},
		{Path: "cache.maxMB", Title: "Cache size (MB)", Help: "The limit of the page cache on disk; 0 stores nothing."},
		{Path: format.PathDefaultMode, Title: "Display mode", Help: "How much of a result an agent's transcript shows."},
		{Path: format.PathExploreMode, Title: "Display mode of web_explore", Help: "Overrides the display mode for this tool."},
	}
}

// BuildForm returns the fields of the settings form with their current values in scope. listUnusable returns the search
// providers that lack a key or an endpoint under the given settings.
func BuildForm(
	s *config.Snapshot, scope api.Scope, request api.Variables, listUnusable func(*config.Settings) []string,
) ([]api.FormField, error) {
	scope = cmp.Or(scope, api.ScopeUser)
	if err := checkScope(scope, s.ProjectDir()); err != nil {
		return nil, err
	}
	if _, err := s.Settings(nil); errcode.CodeOf(err) == errcode.InvalidConfig {
		return nil, err
	}
	settings, m := s.MergeUpToScope(scope, request)
	settings.Search.Priority = search.ListProviders() // selecting an opt-in provider in the form enables it
	unusableProviders := listUnusable(settings)

	form := slices.DeleteFunc(listFormFields(), func(field api.FormField) bool {
		f, _ := format.LookupField(field.Path)
		return f.UserOnlyReason != "" && scope != api.ScopeUser
	})
	for i := range form {
		field := &form[i]
		field.Value = formatEffectiveValue(m, scope, field.Path)
		field.Choices = buildChoices(field, unusableProviders)
	}
	return form, nil
}

func buildChoices(field *api.FormField, unusableProviders []string) []api.Choice {
	var choices []api.Choice
	if f, _ := format.LookupField(field.Path); f.Choices != nil && f.Default == nil && !field.Many {
		choices = append(choices, api.Choice{Value: "", Label: "none"})
	}
	for _, value := range ListChoices(field.Path) {
		label := value
		if slices.Contains(unusableProviders, value) {
			if field.Many && !slices.Contains(strings.Split(field.Value, ", "), value) {
				continue
			}
			label += " (not configured)"
		}
		choices = append(choices, api.Choice{Value: value, Label: label})
	}
	return choices
}

// formatEffectiveValue returns the value at path in m, formatted for the form. denyHosts and onlyHosts are not
// merged, so for those it returns the list of scope alone.
func formatEffectiveValue(m *format.MergedConfig, scope api.Scope, path string) string {
	if provider, isEndpoint := format.ParseEndpointPath(path); isEndpoint {
		return format.MaskURL(m.GetEndpoint(provider))
	}
	f, _ := format.LookupField(path)
	value := m.GetValue(path)
	for _, layer := range m.HostListLayers {
		if hosts, isSet := layer.Values[path]; isSet && layer.Scope == scope {
			value = hosts
		}
	}
	if !format.AreValuesEqual(value, "") && !format.AreValuesEqual(value, []string{}) {
		return f.FormatValue(value)
	}
	return ""
}

// applyFormValue sets the value at path to text, unless that is already the effective value.
func (d *configDraft) applyFormValue(path, text string) error {
	if isSameFormValue(path, text, formatEffectiveValue(d.mergeLayers(), d.scope, path)) {
		return nil
	}
	if text == "" {
		d.removeOwnValue(path)
		if path == format.PathDenyHosts || path == format.PathOnlyHosts { // the field shows only this scope's list
			return nil
		}
		return d.clearInherited(path)
	}
	if err := CheckFormValue(path, text); err != nil {
		return errcode.Errorf(errcode.InvalidRequest, "%s: %w", format.ShortenPath(path), err)
	}
	return d.setValue(path, text)
}

func isSameFormValue(path, a, b string) bool {
	f, _ := format.LookupField(path)
	if f.Kind != format.KindList {
		return a == b
	}
	return slices.Equal(slices.Sorted(slices.Values(splitList(f, a))), slices.Sorted(slices.Values(splitList(f, b))))
}

// CheckFormValue validates text as a new value for the form field at path.
func CheckFormValue(path, text string) error {
	if provider, isEndpoint := format.ParseEndpointPath(path); isEndpoint {
		path = format.PathSearchURLs + "." + provider
	}
	f, isField := format.LookupField(path)
	if !isField {
		return newUnknownSettingError(path)
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	if format.IsURLPath(path) && (format.MaskURL(text) != text || strings.Contains(text, format.MaskedPlaceholder)) {
		return errSecretInURL
	}
	_, err := f.Decode(convertToJSON(f, text))
	return err
}

var errSecretInURL = errors.New("omit the password and the query string: the form writes no secret into a config file")
