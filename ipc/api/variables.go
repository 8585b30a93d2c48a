package api

import (
	"slices"
	"strings"
)

// KeyVariables are the environment variables that contain secrets.
var KeyVariables = []string{
	"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY", "BRIGHTDATA_API_KEY", "BRIGHTDATA_API_TOKEN", "CONTEXT_DEV_API_KEY",
	"EXA_API_KEY", "GITHUB_TOKEN", "KEENABLE_API_KEY", "PARALLEL_API_KEY", "PI_WEB_AGENT_BRAVE_API_KEY",
	"PI_WEB_AGENT_DEGOOG_API_KEY", "PI_WEB_AGENT_FIRECRAWL_API_KEY",
	"PI_WEB_AGENT_GOOGLE_SERP_API_KEY", "PI_WEB_AGENT_PROXY_PASSWORD", "SCAVIO_API_KEY", "SCRAPELESS_API_KEY",
	"SEARXNG_API_KEY", "SERPER_API_KEY", "TAVILY_API_KEY", "YDC_API_KEY",
}

// ProxyVariables are the environment variables that specify the upstream proxy when the config has none.
var ProxyVariables = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
}

var optionVariables = []string{
	"BRIGHTDATA_ZONE", "HF_ENDPOINT", "PI_WEB_AGENT_DISABLE_KEYLESS_FALLBACK", "PI_WEB_AGENT_PROXY_USERNAME", "SEARXNG_URL",
	BrowserPathVariable,
}

// BrowserPathVariable specifies the browser's executable when headless.path is not set. The daemon reads it from the
// credentials file or its own environment, and never from a request, because it selects a program to run.
const BrowserPathVariable = "PI_WEB_AGENT_BROWSER_PATH"

// VariablePrefix is the name prefix of the other environment variables that the daemon reads.
const VariablePrefix = "WEBSEARCH_"

// IsKey reports whether the variable name contains a secret: it is in KeyVariables, or is a reader's
// WEBSEARCH_NAME_KEY.
func IsKey(name string) bool {
	return slices.Contains(KeyVariables, name) || strings.HasPrefix(name, VariablePrefix) && strings.HasSuffix(name, "_KEY")
}

// VariableNames lists the daemon's environment variables, except those with VariablePrefix.
func VariableNames() []string {
	return slices.Concat(KeyVariables, ProxyVariables, optionVariables, PackageVariables)
}

// IsVariable reports whether the daemon reads the environment variable of this name.
func IsVariable(name string) bool {
	return slices.Contains(KeyVariables, name) || slices.Contains(ProxyVariables, name) ||
		slices.Contains(optionVariables, name) || slices.Contains(PackageVariables, name) ||
		strings.HasPrefix(name, VariablePrefix)
}

// Variables maps the names that IsVariable accepts to their values.
type Variables map[string]string

// VariablesIn returns the daemon's variables in environ, a list of NAME=value entries. It skips empty values.
func VariablesIn(environ []string) Variables {
	variables := Variables{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); value != "" && IsVariable(name) {
			variables[name] = value
		}
	}
	return variables
}
