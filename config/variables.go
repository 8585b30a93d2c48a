package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"webagentd/config/internal/format"
	"webagentd/fetch/reader"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/search/provider"
	"webagentd/upstream"
)

const searxngKeyVariable = "SEARXNG_API_KEY"

// keyedService is a service and the variable names for its key, in order of precedence.
type keyedService struct {
	name      string
	variables []string
}

var keyedServices = sync.OnceValue(func() []keyedService {
	result := []keyedService{
		{"firecrawl", []string{format.FirecrawlKeyVariable}},
		{"proxy", []string{upstream.PasswordVariable}},
	}
	for _, site := range reader.Sites {
		if site.KeyVariable != "" {
			result = append(result, keyedService{string(site.Method), []string{site.KeyVariable}})
		}
	}
	for _, spec := range provider.ListSpecs() {
		isListed := slices.ContainsFunc(result, func(s keyedService) bool { return s.name == spec.Name })
		if len(spec.KeyVariables) > 0 && !isListed {
			result = append(result, keyedService{spec.Name, spec.KeyVariables})
		}
	}
	return result
})

// ListServiceNames returns the service names that ResolveVariableName accepts.
func ListServiceNames() []string {
	var names []string
	for _, s := range keyedServices() {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return names
}

// ResolveVariableName returns the variable that input refers to. input is a variable name or a service name.
func ResolveVariableName(input string) (string, error) {
	for _, s := range keyedServices() {
		if strings.EqualFold(s.name, input) {
			return s.variables[0], nil
		}
	}
	for _, name := range []string{input, strings.ToUpper(input)} {
		if api.IsVariable(name) && isVariableName(name) {
			return name, nil
		}
	}
	return "", newUnknownVariableError(input)
}

// newUnknownVariableError returns the error for the unknown variable name. It does not quote name, which may be a key
// passed in the wrong position.
func newUnknownVariableError(name string) error {
	return errcode.Errorf(errcode.InvalidRequest, "that is not a service or a variable that webagentd reads%s",
		format.SuggestKey(name, slices.Concat(ListServiceNames(), api.VariableNames()))).
		WithHint("name %s, or a variable such as EXA_API_KEY", format.FormatChoices(ListServiceNames()))
}

// ListAliases returns name and all variable names that are equivalent to it.
func ListAliases(name string) []string {
	if slices.Contains(api.ProxyVariables, name) {
		return []string{strings.ToUpper(name), strings.ToLower(name)}
	}
	for _, s := range keyedServices() {
		if slices.Contains(s.variables, name) {
			return s.variables
		}
	}
	return []string{name}
}

// mergeVariables returns lower overridden by upper. A variable in upper also removes its aliases from lower.
func mergeVariables(lower, upper api.Variables) api.Variables {
	result := make(api.Variables, len(lower)+len(upper))
	maps.Copy(result, lower)
	for name := range upper {
		for _, alias := range ListAliases(name) {
			delete(result, alias)
		}
	}
	maps.Copy(result, upper)
	return result
}

// resolveVariables returns the stored variables overridden by request. It omits a stored secret that would be sent to a
// different endpoint or proxy than it was saved with.
func (s *Snapshot) resolveVariables(request api.Variables) api.Variables {
	result := mergeVariables(s.storedVariables, request)
	delete(result, api.BrowserPathVariable)
	if path := s.storedVariables[api.BrowserPathVariable]; path != "" {
		result[api.BrowserPathVariable] = path
	}
	if s.mergedConfig.IsSearXNGCleared {
		delete(result, search.SearXNGVariable)
	}
	if storedURL := s.storedVariables[search.SearXNGVariable]; storedURL != "" && result[search.SearXNGVariable] != storedURL &&
		request[searxngKeyVariable] == "" && s.mergedConfig.GetEndpoint(provider.SearXNG) == "" {
		delete(result, searxngKeyVariable)
	}
	for _, name := range []string{upstream.UsernameVariable, upstream.PasswordVariable} {
		sourceVariables := s.storedVariables
		if request[name] != "" {
			sourceVariables = result
		}
		if result[name] == "" {
			continue
		}
		savedWith := listProxyURLs(s.userLayer.Values, sourceVariables)
		if !maySendProxyCredentials(savedWith, listProxyURLs(s.mergedConfig.Values, result)) {
			delete(result, name)
		}
	}
	return result
}

// listProxyURLs returns the proxy in fileValues, or the proxies in variables if the files set none.
func listProxyURLs(fileValues format.Values, variables api.Variables) []string {
	if url := fileValues.GetText(format.PathProxyURL); url != "" {
		return []string{url}
	}
	var urls []string
	for _, name := range api.ProxyVariables {
		if scheme, remainder, _ := format.CutCredentials(variables[name]); remainder != "" &&
			!strings.EqualFold(name, "no_proxy") {
			urls = append(urls, scheme+remainder)
		}
	}
	return urls
}

// maySendProxyCredentials reports whether credentials that were saved with the proxies savedWith, or with none, may be
// sent to activeProxies.
func maySendProxyCredentials(savedWith, activeProxies []string) bool {
	return len(savedWith) == 0 || !slices.ContainsFunc(activeProxies, func(active string) bool {
		return !slices.ContainsFunc(savedWith, func(saved string) bool { return format.IsSameProxy(saved, active) })
	})
}

// ListSecrets returns every key, password and header value that is saved or is in the request, including those that
// this project may not use.
func (s *Settings) ListSecrets() []string {
	return slices.Concat(s.savedSecrets, listVariableSecrets(s.Variables))
}

// listSavedSecrets returns the secrets in the config files, the stored variables and sites.
func (s *Snapshot) listSavedSecrets(sites []SiteHeaders) []string {
	secrets := listVariableSecrets(s.storedVariables)
	for _, layer := range []format.Layer{s.userLayer, s.projectLayer} {
		for _, f := range format.ListFields() {
			if value := layer.Values.GetText(f.Path); f.SecretVariable != "" && value != "" {
				secrets = append(secrets, value)
			}
		}
	}
	for _, site := range sites {
		secrets = append(secrets, site.buildCredential().Secrets()...)
	}
	return secrets
}

// listVariableSecrets returns each key in variables, and the password of each proxy URL.
func listVariableSecrets(variables api.Variables) (secrets []string) {
	for name, value := range variables {
		switch {
		case name == upstream.PasswordVariable:
			secrets = append(secrets, value)
		case api.IsKey(name):
			secrets = append(secrets, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		default:
			if u, err := url.Parse(value); err == nil {
				secrets = append(secrets, weburl.FindSecrets(u)...)
			}
		}
	}
	return secrets
}

// MaskVariable returns the value of the variable name with any secret in it masked.
func MaskVariable(name, value string) string {
	if api.IsKey(name) {
		return format.MaskedPlaceholder
	}
	return format.MaskURL(value)
}
