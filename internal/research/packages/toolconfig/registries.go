package toolconfig

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/purl"

	"webagentd/internal/research/packages/pkgurl"
)

// GetPublicRegistry returns the URL of scheme's public registry.
func GetPublicRegistry(scheme pkgurl.Scheme) string { return purl.DefaultRegistry(string(scheme)) }

// IsPublicRegistry reports whether the URL address is on the domain of scheme's public registry, or is the Git index of
// crates.io.
func IsPublicRegistry(scheme pkgurl.Scheme, address string) bool {
	_, publicHost, _ := strings.Cut(GetPublicRegistry(scheme), "://")
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return strings.HasSuffix("."+u.Hostname(), "."+publicHost) ||
		scheme == pkgurl.NPM && u.Hostname() == "registry.yarnpkg.com" ||
		scheme == pkgurl.Cargo && strings.HasSuffix(u.Path, "/rust-lang/crates.io-index")
}

// ListPoetryEnvironments returns the virtual environments that Poetry created for the project whose real path is dir,
// or only the one that `poetry env use` selected.
func (c Config) ListPoetryEnvironments(dir string) (environments []string) {
	settings := []Table{
		ReadTOML(filepath.Join(dir, "poetry.toml")), ReadTOML(c.joinUserConfigPath("pypoetry", "config.toml")),
		ReadTOML(c.JoinHomePath("Library", "Application Support", "pypoetry", "config.toml")),
	}
	configuredRoot := c.Getenv("POETRY_VIRTUALENVS_PATH")
	configuredCache := c.Getenv("POETRY_CACHE_DIR")
	for _, table := range settings {
		configuredRoot = cmp.Or(configuredRoot, table.GetString("virtualenvs", "path"))
		configuredCache = cmp.Or(configuredCache, table.GetString("cache-dir"))
	}
	// The directory name is NAME-HASH-pyX.Y, where HASH is derived from dir.
	sum := sha256.Sum256([]byte(dir))
	pattern := "*-" + base64.URLEncoding.EncodeToString(sum[:])[:8] + "-py*"
	for _, defaultCache := range []string{cmp.Or(c.Getenv("XDG_CACHE_HOME"), c.JoinHomePath(".cache")), c.JoinHomePath("Library", "Caches")} {
		cache := cmp.Or(configuredCache, filepath.Join(defaultCache, "pypoetry"))
		root := strings.Replace(cmp.Or(configuredRoot, "{cache-dir}/virtualenvs"), "{cache-dir}", cache, 1)
		for _, environment := range Glob(root, pattern) {
			name := filepath.Base(environment)
			i := strings.LastIndex(name, "-py")
			if ReadTOML(filepath.Join(root, "envs.toml")).GetString(name[:i], "minor") == name[i+len("-py"):] {
				return []string{environment}
			}
			environments = append(environments, environment)
		}
	}
	return environments
}

// ListPythonIndexes returns the indexes of pip, uv and Poetry for the distribution name: the additional ones, and then
// the default. If the project assigns name to an index, that is the only one, and isAssigned is true.
func (c Config) ListPythonIndexes(name string) (indexes []string, isAssigned bool) {
	defaultIndex := cmp.Or(c.Getenv("UV_DEFAULT_INDEX"), c.Getenv("UV_INDEX_URL"), c.Getenv("PIP_INDEX_URL"))
	indexes = strings.Fields(c.Getenv("UV_INDEX") + " " + c.Getenv("UV_EXTRA_INDEX_URL") + " " + c.Getenv("PIP_EXTRA_INDEX_URL"))
	var tools []Table
	for _, path := range c.ListProjectPaths("pyproject.toml") {
		tools = append(tools, ReadTOML(path).GetTable("tool", "uv"), ReadTOML(path).GetTable("tool", "poetry"))
	}
	for _, path := range append(c.ListProjectPaths("uv.toml"), c.joinUserConfigPath("uv", "uv.toml")) {
		tools = append(tools, ReadTOML(path))
	}
	for _, tool := range tools {
		defaultIndex = cmp.Or(defaultIndex, tool.GetString("index-url"))
		assignedIndex := cmp.Or(tool.GetString("sources", name, "index"), tool.GetString("dependencies", name, "source"))
		for _, index := range slices.Concat(tool.ListTables("index"), tool.ListTables("source")) {
			switch {
			case assignedIndex != "" && index.GetString("name") == assignedIndex:
				return []string{index.GetString("url")}, true
			case index["default"] == true:
				defaultIndex = cmp.Or(defaultIndex, index.GetString("url"))
			case index["explicit"] != true && index["priority"] != "explicit" && index.GetString("url") != "":
				indexes = append(indexes, index.GetString("url"))
			}
		}
	}
	for _, options := range c.listPipOptions() {
		defaultIndex = cmp.Or(defaultIndex, options["index-url"], options["index_url"])
		indexes = append(indexes, strings.Fields(options["extra-index-url"])...)
	}
	return append(indexes, cmp.Or(defaultIndex, GetPublicRegistry(pkgurl.PyPI)+"/simple")), false
}

// listPipOptions returns the options in the project's requirements files and in pip's settings, by precedence.
func (c Config) listPipOptions() (sources []map[string]string) {
	for _, path := range c.ListProjectPaths("requirements.txt") {
		options := map[string]string{}
		for line := range strings.Lines(ReadText(path)) {
			switch words := strings.Fields(strings.Replace(line, "=", " ", 1)); {
			case len(words) < 2:
			case words[0] == "-i", words[0] == "--index-url":
				options["index-url"] = words[1]
			case words[0] == "--extra-index-url":
				options["extra-index-url"] += " " + words[1]
			}
		}
		sources = append(sources, options)
	}
	for _, path := range slices.Concat([]string{c.Getenv("PIP_CONFIG_FILE")}, c.ListProjectPaths(".venv/pip.conf"), []string{
		c.joinUserConfigPath("pip", "pip.conf"), c.JoinHomePath("Library", "Application Support", "pip", "pip.conf"),
		c.JoinHomePath(".pip", "pip.conf"), "/etc/pip.conf",
	}) {
		sources = append(sources, readAssignments(path))
	}
	return sources
}

// ListGoProxies returns the URLs in GOPROXY that precede "direct" or "off". The default is from $GOROOT/go.env.
func (c Config) ListGoProxies() (proxies []string) {
	setting := c.GetGoSetting("GOPROXY")
	if root := c.FindGoRoot(); setting == "" && root != "" {
		setting = readAssignments(filepath.Join(root, "go.env"))["GOPROXY"]
	}
	for proxy := range strings.FieldsFuncSeq(setting, func(r rune) bool { return r == ',' || r == '|' }) {
		if proxy == "direct" || proxy == "off" {
			break
		}
		proxies = append(proxies, proxy)
	}
	return proxies
}

// FindCargoIndex returns the index URL of the registry name, where "" selects the default registry. index is "" for
// crates.io. token is set only if index is from the user's own config.toml.
func (c Config) FindCargoIndex(name string) (index, token string) {
	var files []Table
	userPath := filepath.Join(c.FindCargoHome(), "config.toml")
	for _, path := range append(c.ListProjectPaths(".cargo/config.toml"), userPath) {
		files = append(files, ReadTOML(path))
	}
	for _, file := range files {
		name = cmp.Or(name, file.GetString("source", "crates-io", "replace-with"))
	}
	for _, file := range files {
		index = cmp.Or(index, file.GetString("registries", name, "index"), file.GetString("source", name, "registry"))
	}
	if index != "" && index == ReadTOML(userPath).GetString("registries", name, "index") {
		token = ReadTOML(filepath.Join(c.FindCargoHome(), "credentials.toml")).GetString("registries", name, "token")
	}
	return index, token
}
