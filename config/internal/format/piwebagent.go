package format

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/textutil"
	"webagentd/search"
	"webagentd/search/provider"
)

// This file contains the rules for pi-web-agent's config file. That program adds keys and providers in each release, so
// its file is parsed less strictly than webagentd's.

// piWebAgentConfigFile is the path of the file relative to Pi's user or project directory.
const piWebAgentConfigFile = "extensions/pi-web-agent/config.json"

var (
	// providerPaths are the settings whose values are search provider names.
	providerPaths = []string{PathSearchProvider, PathSearchFallback, PathFanoutProviders}

	// securitySettingPaths are the settings whose omission, such as by a typo, weakens the network policy.
	securitySettingPaths = []string{
		"backends", "backends.search", "backends.proxy", "backends.network", PathProxyURL, PathDenyHosts, PathOnlyHosts,
	}
	// restrictiveKeyPrefixes start the names of settings that restrict access.
	restrictiveKeyPrefixes = []string{"deny", "denied", "block", "forbid", "restrict", "only", "blacklist", "whitelist"}
)

func isPiWebAgentFile(file string) bool {
	return strings.HasSuffix(filepath.ToSlash(file), "/"+piWebAgentConfigFile)
}

// resemblesSecuritySetting reports whether the unknown key in section may be a misspelled, misplaced or
// unsupported setting that restricts network access.
func resemblesSecuritySetting(section, key string) bool {
	closestKey := textutil.FindClosest(key, ListKeys(section))
	if closestKey != "" && slices.Contains(securitySettingPaths, JoinPath(section, closestKey)) {
		return true
	}
	isMisplaced := slices.ContainsFunc(securitySettingPaths, func(path string) bool { return strings.HasSuffix(path, "."+key) })
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(key), prefix) }
	return isMisplaced || slices.ContainsFunc(restrictiveKeyPrefixes, hasPrefix)
}

// isUnsupportedSetting reports whether the unknown key in section is one that pi-web-agent added, as opposed to a
// mistake. isLenient is true if a mistake in section is only a warning.
func isUnsupportedSetting(section, key string, isLenient bool) bool {
	isMisspelled := isLenient && textutil.FindClosest(key, ListKeys(section)) != ""
	return !isMisspelled && !resemblesSecuritySetting(section, key)
}

// isUnsupportedChoice reports whether value is a string that is neither one of f.Choices nor a misspelling of one. It
// is false for providerPaths, which decodePiProviders handles.
func isUnsupportedChoice(f Field, value hujson.Value) bool {
	literal, isLiteral := value.Value.(hujson.Literal)
	if !isLiteral || literal.Kind() != '"' || f.Kind != KindText || f.Choices == nil || slices.Contains(providerPaths, f.Path) {
		return false
	}
	choice := strings.ToLower(strings.TrimSpace(literal.String()))
	return choice != "" && !slices.Contains(f.Choices, choice) && textutil.FindClosest(choice, f.Choices) == ""
}

func describeUnsupportedChoice(value hujson.Value) string {
	return "webagentd does not support the value " + describeJSON(jsonedit.Minimize(value), true)
}

// skipUnsupportedFetchProvider skips section and returns true if it is backends.fetch and object names an unsupported
// provider. The other keys belong to that provider, so its baseUrl and apiKey must not be used for Firecrawl.
func (p *configParser) skipUnsupportedFetchProvider(section string, object *hujson.Object) bool {
	member := findMember(object, "provider")
	if JoinPath(section, "provider") != PathFetchProvider || member == nil {
		return false
	}
	f, _ := LookupField(PathFetchProvider)
	if !isUnsupportedChoice(f, member.Value) {
		return false
	}
	p.skipKey("backends", "fetch", describeUnsupportedChoice(member.Value)+" for its provider")
	return true
}

// skipKey reports key in section as ignored for reason, and records it for ConvertPiWebAgentFile to remove.
func (p *configParser) skipKey(section, key, reason string) {
	sectionKeys := strings.FieldsFunc(section, func(r rune) bool { return r == '.' })
	p.skippedKeys = append(p.skippedKeys, append(sectionKeys, key))
	p.reportProblem(JoinPath(section, key), true, reason)
}

// isLegacyPresentationKey reports whether key is a presentation setting at the top level. pi-web-agent reads those
// when the file has no "presentation" object.
func isLegacyPresentationKey(section, key string) bool {
	return section == "" && slices.Contains(ListKeys("presentation"), key)
}

// decodePiProviders decodes raw for f, one of providerPaths, and translates pi-web-agent's provider names. It retains
// an unsupported name with a warning, because removing it would send queries to the default providers.
func (p *configParser) decodePiProviders(f Field, raw json.RawMessage) (any, error) {
	supportedNames := f.Choices
	f.Choices = nil
	value, err := f.Decode(raw)
	if err != nil {
		return nil, err
	}
	translateName := func(name string) string {
		name = strings.ToLower(name)
		if name == search.PlanParallel {
			return provider.ParallelAI
		}
		if !slices.Contains(supportedNames, name) {
			p.reportProblem(f.Path, true,
				QuoteTruncated(name)+" is not a search provider that webagentd supports, so no query is sent to it")
		}
		return name
	}
	switch value := value.(type) {
	case string:
		return translateName(value), nil
	case []string:
		for i, name := range value {
			value[i] = translateName(name)
		}
	}
	return value, nil
}

// ConvertPiWebAgentFile rewrites data, the content of pi-web-agent's config file, in webagentd's format. Comments and
// layout are preserved. It also returns the paths of the keys that it removed because webagentd does not support them.
func ConvertPiWebAgentFile(data []byte) (convertedText []byte, removedPaths []string, err error) {
	doc, err := jsonedit.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	p := newParser("/"+piWebAgentConfigFile, doc)
	p.parseSection("", doc.Root())
	hasPresentation := doc.Get("presentation") != nil
	for _, key := range ListKeys("presentation") {
		if raw := doc.Get(key); raw != nil && !hasPresentation {
			doc.Remove(key)
			if err := doc.Set(raw, "presentation", key); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, keys := range p.skippedKeys {
		doc.Remove(keys...)
		removedPaths = append(removedPaths, strings.Join(keys, "."))
	}
	for _, path := range providerPaths {
		if value, isSet := p.values[path]; isSet {
			if err := doc.Set(value, strings.Split(path, ".")...); err != nil {
				return nil, nil, err
			}
		}
	}
	return doc.Bytes(), removedPaths, nil
}
