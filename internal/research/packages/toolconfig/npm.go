package toolconfig

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A yarnServer is the registry settings of .yarnrc.yml, at the top level or for one scope or registry.
type yarnServer struct {
	URL   string `yaml:"npmRegistryServer"`
	Token string `yaml:"npmAuthToken"`
}

// yarnSettings is a .yarnrc.yml file of Yarn 2 or later.
type yarnSettings struct {
	Default      yarnServer            `yaml:",inline"`
	Scopes       map[string]yarnServer `yaml:"npmScopes"`
	Registries   map[string]yarnServer `yaml:"npmRegistries"`
	CacheFolder  string                `yaml:"cacheFolder"`
	GlobalFolder string                `yaml:"globalFolder"`
}

func readYarnSettings(path string) (settings yarnSettings) {
	_ = yaml.Unmarshal([]byte(ReadText(path)), &settings) // the valid fields are decoded despite an error
	return settings
}

// readYarnRegistries returns the registry URLs in the .yarnrc.yml at path, by the equivalent key of .npmrc.
func readYarnRegistries(path string) map[string]string {
	settings := readYarnSettings(path)
	values := map[string]string{"registry": settings.Default.URL}
	for scope, server := range settings.Scopes {
		values["@"+scope+":registry"] = server.URL
	}
	return values
}

// readYarnClassicSettings returns the `key "value"` lines of Yarn 1's .yarnrc at path.
func readYarnClassicSettings(path string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(ReadText(path)) {
		if words := strings.Fields(strings.ReplaceAll(line, `"`, "")); len(words) == 2 {
			values[words[0]] = words[1]
		}
	}
	return values
}

// expandVariables replaces ${NAME}, ${NAME-default} and ${NAME:-default} in value with the results of getenv.
func expandVariables(value string, getenv func(string) string) string {
	if !strings.Contains(value, "${") {
		return value
	}
	return os.Expand(value, func(expression string) string {
		name, defaultValue, _ := strings.Cut(expression, "-")
		return cmp.Or(getenv(strings.TrimRight(name, ":?")), defaultValue)
	})
}

func (c Config) findUserNPMRC() string {
	return cmp.Or(c.Getenv("NPM_CONFIG_USERCONFIG"), c.JoinHomePath(".npmrc"))
}

// FindNPMRegistry returns the configured registry for the package name, or "". isScoped is true if the setting applies
// only to name's scope. Environment variables take precedence over the project's files, and those over the user's.
func (c Config) FindNPMRegistry(name string) (registry string, isScoped bool) {
	scope, _, _ := strings.Cut(name, "/")
	defaultRegistry := cmp.Or(c.Getenv("npm_config_registry"), c.Getenv("NPM_CONFIG_REGISTRY"),
		c.Getenv("YARN_NPM_REGISTRY_SERVER"), c.Getenv("YARN_REGISTRY"))
	scopedRegistry := ""
	addFiles := func(dir, npmrcPath string, getenv func(string) string) {
		for _, values := range []map[string]string{
			readYarnRegistries(filepath.Join(dir, ".yarnrc.yml")), readAssignments(npmrcPath),
			readYarnClassicSettings(filepath.Join(dir, ".yarnrc")),
		} {
			scopedRegistry = cmp.Or(scopedRegistry, expandVariables(values[scope+":registry"], getenv))
			defaultRegistry = cmp.Or(defaultRegistry, expandVariables(values["registry"], getenv))
		}
	}
	for _, dir := range c.Directories {
		// Variables expand to their defaults, because a project's file could put a secret into a URL.
		addFiles(dir, filepath.Join(dir, ".npmrc"), func(string) string { return "" })
	}
	addFiles(c.JoinHomePath(), c.findUserNPMRC(), c.Getenv)
	return cmp.Or(scopedRegistry, defaultRegistry), scopedRegistry != ""
}

// FindNPMAuthorization returns the Authorization header for address from the user's .npmrc and .yarnrc.yml, or "". It
// ignores a project's files, which could send any environment variable to any host.
func (c Config) FindNPMAuthorization(address *url.URL) (authorization string) {
	longestPrefix := 0
	addCredential := func(registry, scheme, credential string) {
		_, prefix, _ := strings.Cut(strings.TrimSuffix(expandVariables(registry, c.Getenv), "/"), "//")
		credential = expandVariables(credential, c.Getenv)
		if credential != "" && len(prefix) > longestPrefix && strings.HasPrefix(address.Host+address.Path, prefix+"/") {
			authorization = scheme + " " + credential
			longestPrefix = len(prefix)
		}
	}
	for key, value := range readAssignments(c.findUserNPMRC()) {
		registry, field, _ := strings.Cut(key, ":_")
		if scheme := map[string]string{"authToken": "Bearer", "auth": "Basic"}[field]; scheme != "" {
			addCredential(registry, scheme, value)
		}
	}
	yarn := readYarnSettings(c.JoinHomePath(".yarnrc.yml"))
	for _, scope := range slices.Sorted(maps.Keys(yarn.Scopes)) {
		addCredential(yarn.Scopes[scope].URL, "Bearer", yarn.Scopes[scope].Token)
	}
	for registry, server := range yarn.Registries {
		addCredential(registry, "Bearer", server.Token)
	}
	addCredential(yarn.Default.URL, "Bearer", yarn.Default.Token)
	return authorization
}

// ListYarnCaches returns the directories in which Yarn 2 and later may store the project's zip files.
func (c Config) ListYarnCaches() []string {
	caches := append(c.ListProjectPaths(".yarn/cache"), c.JoinHomePath(".yarn", "berry", "cache"), c.Getenv("YARN_CACHE_FOLDER"))
	if dataHome := c.Getenv("XDG_DATA_HOME"); dataHome != "" {
		caches = append(caches, filepath.Join(dataHome, "yarn", "berry", "cache"))
	}
	for _, dir := range append(slices.Clip(c.Directories), c.JoinHomePath()) {
		settings := readYarnSettings(filepath.Join(dir, ".yarnrc.yml"))
		if settings.CacheFolder != "" {
			caches = append(caches, JoinUnlessAbsolute(dir, settings.CacheFolder))
		}
		if settings.GlobalFolder != "" {
			caches = append(caches, filepath.Join(JoinUnlessAbsolute(dir, settings.GlobalFolder), "cache"))
		}
	}
	return slices.DeleteFunc(caches, func(dir string) bool { return !filepath.IsAbs(dir) })
}
