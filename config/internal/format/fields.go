// Package format contains the code that config and config/edit share: the table of settings, the parsing and validation
// of files, the merging of layers, and trust records.
package format

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/upstream"
)

// The full paths of the settings that code refers to.
const (
	PathSchema          = "$schema"
	PathCleared         = "backends.cleared"
	PathSearchProvider  = "backends.search.provider"
	PathSearchFallback  = "backends.search.fallback"
	PathSearchURL       = "backends.search.baseUrl"
	PathSearchURLs      = "backends.search.baseUrls"
	PathEndpoints       = "backends.search.endpoints" // used only in backends.cleared and in edits
	PathFanoutMode      = "backends.search.fanout.mode"
	PathFanoutProviders = "backends.search.fanout.providers"
	PathFetchProvider   = "backends.fetch.provider"
	PathFetchURL        = "backends.fetch.baseUrl"
	PathFetchKey        = "backends.fetch.apiKey"
	PathFetchFallback   = "backends.fetch.fallback"
	PathBrowser         = "backends.headless.path"
	PathProxyURL        = "backends.proxy.url"
	PathProxyUsername   = "backends.proxy.username"
	PathProxyPassword   = "backends.proxy.password"
	PathAllowRanges     = "backends.network.allowRanges"
	PathAllowHosts      = "backends.network.allowHosts"
	PathDenyHosts       = "backends.network.denyHosts"
	PathOnlyHosts       = "backends.network.onlyHosts"
	PathTrustProxyDNS   = "backends.network.trustProxyDns"
	PathCAFile          = "backends.network.caFile"
	PathModel           = "ranking.model"
	PathDefaultMode     = "presentation.defaultMode"
	PathTools           = "presentation.tools"
	PathExploreMode     = "presentation.tools.web_explore.mode"
)

// FirecrawlKeyVariable is the environment variable for Firecrawl's API key.
const FirecrawlKeyVariable = "PI_WEB_AGENT_FIRECRAWL_API_KEY"

// Values maps the full path of each setting to its value, which is a string, []string, int or bool.
type Values map[string]any

func (v Values) GetText(path string) string {
	text, _ := v[path].(string)
	return text
}

func (v Values) GetList(path string) []string {
	list, _ := v[path].([]string)
	return list
}

// FieldKind is the JSON type of a Field.
type FieldKind int

const (
	KindText FieldKind = iota
	KindList
	KindNumber
	KindBool
)

// Field describes one setting of a config file.
type Field struct {
	Path    string
	Kind    FieldKind
	Default any

	Choices  []string             // the allowed values of a text or list field; case-insensitive
	MaxValue int                  // the maximum of a number field; the minimum is 0
	Validate func([]string) error // validates a text or list field

	SecretVariable  string // if set, the field is a secret, and this environment variable is the alternative to it
	IsLenient       bool   // an invalid value is reported and ignored instead of rejecting the file
	NeedsNoTrust    bool   // a project's value applies without the user's trust
	IsUnclearable   bool   // backends.cleared cannot remove it
	UserOnlyReason  string // if set, a project's value is ignored for this reason
	RiskDescription string // the warning that `webagentd trust` prints for the field
}

const (
	riskQueries          = "changes which providers receive your searches"
	riskKey              = "your searches, and your key for this provider, are sent to this address"
	riskPrivateAddresses = "agents can reach these private addresses"
)

var ListFields = sync.OnceValue(func() []Field {
	providers := search.ListProviders()
	modes := []string{string(api.ModeCompact), string(api.ModePreview), string(api.ModeVerbose)}

	fields := []Field{
		{
			Path:            PathSearchProvider,
			Default:         "duckduckgo",
			Choices:         slices.Concat(providers, search.ListPlans()),
			IsUnclearable:   true,
			RiskDescription: riskQueries,
		},
		{Path: PathSearchFallback, Choices: providers, RiskDescription: riskQueries},
		{Path: PathSearchURL, Validate: checkEndpoint, RiskDescription: riskKey},
	}
	for _, provider := range providers {
		fields = append(fields, Field{Path: PathSearchURLs + "." + provider, Validate: checkEndpoint, RiskDescription: riskKey})
	}
	fields = append(fields, []Field{
		{Path: "backends.search.keyHeader", Default: "X-API-Key", Validate: checkHeaderName},
		{Path: "backends.search.options.categories", Kind: KindList, IsLenient: true},
		{Path: "backends.search.options.language", IsLenient: true},
		{Path: "backends.search.options.safesearch", Kind: KindNumber, MaxValue: 2, IsLenient: true},
		{Path: PathFanoutMode, Default: "off", Choices: []string{"off", "on", "auto"}, RiskDescription: riskQueries},
		{Path: PathFanoutProviders, Kind: KindList, Choices: providers, RiskDescription: riskQueries},
		{Path: "backends.search.priority", Kind: KindList, Choices: providers, RiskDescription: riskQueries},
		{Path: "backends.search.hedgeAfterMs", Kind: KindNumber, MaxValue: api.MaxTimeoutSeconds * 1000},

		{
			Path:            PathFetchProvider,
			Default:         "http",
			Choices:         []string{"http", "firecrawl"},
			IsUnclearable:   true,
			RiskDescription: "changes which service fetches pages",
		},
		{
			Path:            PathFetchURL,
			Validate:        checkEndpoint,
			RiskDescription: "the pages you read, and your Firecrawl key, are sent to this address",
		},
		{Path: PathFetchKey, SecretVariable: FirecrawlKeyVariable},
		{Path: PathFetchFallback, Choices: []string{"http"}},
		{Path: "backends.fetch.options.formats", Kind: KindList, Default: []string{"markdown"}, IsLenient: true},
		{Path: "backends.fetch.options.onlyMainContent", Kind: KindBool, Default: true, IsLenient: true},

		{
			Path:          "backends.headless.provider",
			Default:       "local-browser",
			Choices:       []string{"local-browser", "off"},
			IsUnclearable: true,
		},
		{
			Path:            PathBrowser,
			UserOnlyReason:  "a project can never name a program to run",
			RiskDescription: "never used: a project cannot name a program to run",
		},
		{
			Path:            "backends.headless.actHosts",
			Kind:            KindList,
			Validate:        checkHostPatterns,
			RiskDescription: "agents can click, type and submit forms on these hosts",
		},

		{Path: PathProxyURL, Validate: checkProxy, RiskDescription: "changes the proxy that carries all of your traffic"},
		{Path: PathProxyUsername},
		{Path: PathProxyPassword, SecretVariable: upstream.PasswordVariable},
		{
			Path:            "backends.proxy.noProxy",
			Kind:            KindList,
			Validate:        upstream.ValidateNoProxy,
			RiskDescription: "these hosts bypass your proxy",
		},

		{Path: PathAllowRanges, Kind: KindList, Validate: checkAllowRanges, RiskDescription: riskPrivateAddresses},
		{Path: PathAllowHosts, Kind: KindList, Validate: checkAllowHosts, RiskDescription: riskPrivateAddresses},
		{Path: PathDenyHosts, Kind: KindList, Validate: checkHostPatterns, NeedsNoTrust: true, IsUnclearable: true},
		{Path: PathOnlyHosts, Kind: KindList, Validate: checkHostPatterns, NeedsNoTrust: true, IsUnclearable: true},
		{
			Path:            PathTrustProxyDNS,
			Kind:            KindBool,
			Default:         false,
			RiskDescription: "when true, the proxy resolves host names instead of the guard",
		},
		{
			Path:            "backends.network.dnsServers",
			Kind:            KindList,
			Validate:        checkDNSServers,
			RiskDescription: "these servers receive and answer every DNS lookup",
		},
		{
			Path:            PathCAFile,
			RiskDescription: "the owner of a certificate in it can impersonate any site; a change to its content needs trust again",
		},

		{
			Path:            PathModel,
			IsUnclearable:   true,
			UserOnlyReason:  "a project can never choose the ranking model",
			RiskDescription: "never used: a project cannot choose the ranking model",
		},

		{Path: PathCleared, Kind: KindList, IsUnclearable: true},
		{
			Path:          PathDefaultMode,
			Default:       string(api.ModeCompact),
			Choices:       modes,
			IsLenient:     true,
			NeedsNoTrust:  true,
			IsUnclearable: true,
		},
	}...)
	for _, tool := range []string{"web_explore", "web_search", "web_fetch", "web_fetch_headless", "web_recall"} {
		fields = append(fields, Field{
			Path:          PathTools + "." + tool + ".mode",
			Choices:       modes,
			IsLenient:     true,
			NeedsNoTrust:  true,
			IsUnclearable: true,
		})
	}
	return append(fields,
		Field{Path: "cache.maxMB", Kind: KindNumber, Default: 512, MaxValue: math.MaxInt32, IsUnclearable: true})
})

func LookupField(path string) (Field, bool) {
	if i := slices.IndexFunc(ListFields(), func(f Field) bool { return f.Path == path }); i >= 0 {
		return ListFields()[i], true
	}
	return Field{}, false
}

// IsWithin reports whether path is section or a descendant of it.
func IsWithin(path, section string) bool {
	rest, hasPrefix := strings.CutPrefix(path, section)
	return hasPrefix && (rest == "" || rest[0] == '.' || section == "")
}

// ListKeys returns the valid keys directly under section. The empty section is the top level.
func ListKeys(section string) []string {
	keys := map[string]bool{}
	for _, f := range ListFields() {
		if f.Path != section && IsWithin(f.Path, section) {
			key, _, _ := strings.Cut(strings.TrimPrefix(f.Path[len(section):], "."), ".")
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func JoinPath(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}
