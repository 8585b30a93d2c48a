// Package config builds an immutable Settings from the user's file, a project's file, the credentials file and the
// environment. Store reloads them for the daemon. Package edit changes the files.
package config

import (
	"cmp"

	"webagentd/config/internal/format"
	"webagentd/internal/base/secret"
	"webagentd/ipc/api"
)

// Settings are the settings of one request. They must not be modified, including their slices and maps.
type Settings struct {
	// Project is the directory that contains the project's file, or the request's directory if there is no such file.
	Project string `json:"-"`

	Backends     `json:"backends,omitempty"`
	Presentation Presentation `json:"presentation,omitempty"`
	Cache        Cache        `json:"cache,omitempty"`
	Ranking      Ranking      `json:"ranking,omitempty"`

	// Variables come from the request, the credentials file and the daemon's environment, in that order of precedence.
	Variables api.Variables `json:"-"`
	// Credentials are the saved headers that this project may use, by origin.
	Credentials map[string]secret.Credential `json:"-"`
	// CredentialProjects maps each origin in Credentials to the project directory that its headers were saved for,
	// or to "" if they were saved for every project.
	CredentialProjects map[string]string `json:"-"`
	// LogMask masks the secrets of Credentials in the activity log.
	LogMask secret.Mask `json:"-"`

	savedSecrets []string
}

// Backends contains the settings under the "backends" key of a config file.
type Backends struct {
	Search   Search   `json:"search,omitempty" jsonschema:"the search providers"`
	Fetch    Fetch    `json:"fetch,omitempty" jsonschema:"the service that fetches pages"`
	Headless Headless `json:"headless,omitempty" jsonschema:"the browser for pages that need JavaScript"`
	Proxy    Proxy    `json:"proxy,omitempty" jsonschema:"the upstream proxy that carries every request"`
	Network  Network  `json:"network,omitempty"`
}

// Search contains the settings under backends.search. Provider names are in lower case.
type Search struct {
	Provider     string            `json:"provider,omitempty" jsonschema:"a provider, or a plan that combines them"`
	Fallback     string            `json:"fallback,omitempty" jsonschema:"the provider to use when the first one fails"`
	BaseURL      string            `json:"baseUrl,omitempty" jsonschema:"the endpoint of google-serp or degoog if one is selected, and otherwise of SearXNG"`
	BaseURLs     map[string]string `json:"baseUrls,omitempty" jsonschema:"each provider's endpoint or base URL"`
	KeyHeader    string            `json:"keyHeader,omitempty" jsonschema:"the header that carries google-serp's key"`
	Options      SearchOptions     `json:"options,omitempty" jsonschema:"options for SearXNG"`
	Fanout       Fanout            `json:"fanout,omitempty" jsonschema:"query several providers and merge their results"`
	Priority     []string          `json:"priority,omitempty" jsonschema:"the providers of auto, hedged and race, in order"`
	HedgeAfterMs int               `json:"hedgeAfterMs,omitempty" jsonschema:"the delay of the hedged plan; adaptive if unset"`

	// IsProviderSet is true if a file sets Provider, and false if Provider is the default.
	IsProviderSet bool `json:"-"`
}

// SearchOptions contains the SearXNG request parameters under backends.search.options.
type SearchOptions struct {
	Categories []string `json:"categories,omitempty" jsonschema:"such as it or news"`
	Language   string   `json:"language,omitempty" jsonschema:"such as en or de-DE"`
	SafeSearch *int     `json:"safesearch,omitempty" jsonschema:"0 off, 1 moderate, 2 strict"`
}

// Fanout contains the settings under backends.search.fanout, for querying several providers concurrently.
type Fanout struct {
	Mode      string   `json:"mode,omitempty" jsonschema:"on always fans out; auto does so after too few results"`
	Providers []string `json:"providers,omitempty" jsonschema:"the providers to query; every usable provider if unset"`
}

// Fetch contains the settings under backends.fetch, which select the service that downloads pages.
type Fetch struct {
	Provider string       `json:"provider,omitempty" jsonschema:"http downloads pages directly; firecrawl uses a Firecrawl server"`
	BaseURL  string       `json:"baseUrl,omitempty" jsonschema:"the Firecrawl server"`
	APIKey   string       `json:"apiKey,omitempty" jsonschema:"Firecrawl's key; prefer the variable PI_WEB_AGENT_FIRECRAWL_API_KEY"`
	Fallback string       `json:"fallback,omitempty" jsonschema:"http reads the page directly when Firecrawl fails"`
	Options  FetchOptions `json:"options,omitempty" jsonschema:"options for Firecrawl"`
}

// FetchOptions contains the Firecrawl request parameters under backends.fetch.options.
type FetchOptions struct {
	Formats         []string `json:"formats,omitempty" jsonschema:"the formats to request from Firecrawl"`
	OnlyMainContent bool     `json:"onlyMainContent,omitempty" jsonschema:"omit navigation and footers"`
}

// Headless contains the browser settings under backends.headless.
type Headless struct {
	Provider string `json:"provider,omitempty" jsonschema:"off never starts a browser"`
	Path     string `json:"path,omitempty" jsonschema:"the browser's executable; only the user's file may name one"`

	ActHosts []string `json:"actHosts,omitempty" jsonschema:"hosts on which act may click and type, besides allowed loopback"`
}

// Proxy contains the upstream proxy settings under backends.proxy. URL never contains credentials.
type Proxy struct {
	URL      string   `json:"url,omitempty" jsonschema:"an http, https or socks5 URL, or host:port; empty for no proxy"`
	Username string   `json:"username,omitempty" jsonschema:"else PI_WEB_AGENT_PROXY_USERNAME"`
	Password string   `json:"password,omitempty" jsonschema:"prefer the variable PI_WEB_AGENT_PROXY_PASSWORD"`
	NoProxy  []string `json:"noProxy,omitempty" jsonschema:"hosts and ranges that are reached directly, as in NO_PROXY"`
}

// Network contains the guard's policy settings under backends.network.
type Network struct {
	AllowRanges   []string `json:"allowRanges,omitempty" jsonschema:"private addresses or CIDR ranges that may be reached"`
	AllowHosts    []string `json:"allowHosts,omitempty" jsonschema:"private hosts that may be reached, as host or host:port"`
	TrustProxyDNS bool     `json:"trustProxyDns,omitempty" jsonschema:"send the proxy host names instead of checked addresses"`
	DNSServers    []string `json:"dnsServers,omitempty" jsonschema:"DNS servers to query instead of the system's"`
	CAFile        string   `json:"caFile,omitempty" jsonschema:"a PEM file of root certificates to trust besides the system's"`

	// RootCertificates is the content of CAFile when it was read and, for a project, trusted. The file may have changed since.
	RootCertificates string `json:"-"`
	// HostListLayers contains the host lists of each file separately, because a host must be allowed by all of them.
	HostListLayers []HostLists `json:"-"`
}

// HostLists are one file's denyHosts and onlyHosts.
type HostLists struct {
	DenyHosts []string `json:"denyHosts,omitempty" jsonschema:"hosts that are never reached; *.example.com covers subdomains"`
	OnlyHosts []string `json:"onlyHosts,omitempty" jsonschema:"if not empty, the only hosts that are reached"`
}

// Presentation contains the display modes under the "presentation" key of a config file.
type Presentation struct {
	DefaultMode api.Mode                    `json:"defaultMode,omitempty" jsonschema:"the display mode of every tool"`
	Tools       map[string]ToolPresentation `json:"tools,omitempty" jsonschema:"display modes of single tools, such as web_explore"`
}

// ToolPresentation overrides Presentation.DefaultMode for one tool in presentation.tools.
type ToolPresentation struct {
	Mode api.Mode `json:"mode,omitempty" jsonschema:"overrides defaultMode"`
}

// GetMode returns the display mode of tool, such as web_explore.
func (p Presentation) GetMode(tool string) api.Mode {
	return cmp.Or(p.Tools[tool].Mode, p.DefaultMode)
}

// Cache contains the size limit of the page cache, under the "cache" key of a config file.
type Cache struct {
	MaxMB int `json:"maxMB,omitempty" jsonschema:"the size limit of the page cache in megabytes; 0 disables it"`
}

// Ranking contains the location of the ranking model, under the "ranking" key of a config file.
type Ranking struct {
	Model string `json:"model,omitempty" jsonschema:"a Hugging Face sentence encoder's directory, or off; user config only"`
}

// FirecrawlKey returns fetch.apiKey, or the value of its variable if that is unset.
func (s *Settings) FirecrawlKey() string {
	return cmp.Or(s.Fetch.APIKey, s.Variables[format.FirecrawlKeyVariable])
}
