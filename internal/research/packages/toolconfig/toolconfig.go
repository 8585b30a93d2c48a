// Package toolconfig reads the cache directories and registry settings of npm, Yarn, pip, uv, Poetry, Go and Cargo. It
// runs none of those tools.
package toolconfig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/module"

	"webagentd/internal/base/fileutil"
)

// maxFileBytes is the maximum size of a manifest or a settings file.
const maxFileBytes = 16 << 20

// Config is the settings that apply in one project.
type Config struct {
	// Directories are the working directory and its ancestors in the project, nearest first.
	Directories []string
	// Getenv returns a variable of the caller's environment.
	Getenv func(name string) string
}

// JoinHomePath joins the user's home directory and elements.
func (c Config) JoinHomePath(elements ...string) string {
	return filepath.Join(append([]string{cmp.Or(c.Getenv("HOME"), os.DevNull)}, elements...)...)
}

// joinUserConfigPath joins the XDG configuration directory and elements.
func (c Config) joinUserConfigPath(elements ...string) string {
	return filepath.Join(append([]string{cmp.Or(c.Getenv("XDG_CONFIG_HOME"), c.JoinHomePath(".config"))}, elements...)...)
}

// ListProjectPaths returns the path of name in each of the project's directories.
func (c Config) ListProjectPaths(name string) (paths []string) {
	for _, dir := range c.Directories {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// ReadText returns the file at path as UTF-8 with LF line ends, or "" unless it is a readable regular file.
func ReadText(path string) string {
	text, _ := fileutil.ReadText(path, maxFileBytes)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Table is a TOML table.
type Table map[string]any

// ReadTOML returns the TOML file at path. It is empty if the file is missing or invalid.
func ReadTOML(path string) Table {
	var table map[string]any
	_ = toml.Unmarshal([]byte(ReadText(path)), &table)
	return table
}

// GetTable returns the nested table at keys, or nil.
func (t Table) GetTable(keys ...string) Table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

// GetString returns the string at keys, or "".
func (t Table) GetString(keys ...string) string {
	value, _ := t.GetTable(keys[:len(keys)-1]...)[keys[len(keys)-1]].(string)
	return value
}

// ListTables returns the array of tables at key.
func (t Table) ListTables(key string) (tables []Table) {
	values, _ := t[key].([]any)
	for _, value := range values {
		table, _ := value.(map[string]any)
		tables = append(tables, table)
	}
	return tables
}

// Glob returns the paths below dir that match pattern. Unlike in filepath.Glob, dir is literal.
func Glob(dir, pattern string) []string {
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
	matches, _ := filepath.Glob(filepath.Join(escaped, pattern))
	return matches
}

// readAssignments returns the key=value lines of the file at path. An indented line without a key continues a value.
func readAssignments(path string) map[string]string {
	values := map[string]string{}
	lastKey := ""
	for line := range strings.Lines(ReadText(path)) {
		trimmed := strings.TrimSpace(line)
		key, value, isAssignment := strings.Cut(trimmed, "=")
		switch {
		case trimmed == "" || strings.ContainsAny(trimmed[:1], "#;["):
		case isAssignment:
			lastKey = strings.TrimSpace(key)
			values[lastKey] = strings.Trim(strings.TrimSpace(value), `"'`)
		case line[0] == ' ' || line[0] == '\t':
			values[lastKey] += " " + trimmed
		}
	}
	return values
}

// GetGoSetting returns what `go env name` would print, without the go command's built-in defaults.
func (c Config) GetGoSetting(name string) string {
	userFile := cmp.Or(c.Getenv("GOENV"), c.joinUserConfigPath("go", "env"))
	macFile := c.JoinHomePath("Library", "Application Support", "go", "env")
	return cmp.Or(c.Getenv(name), readAssignments(userFile)[name], readAssignments(macFile)[name])
}

// FindGoRoot returns the directory of the Go installation, or "".
func (c Config) FindGoRoot() string {
	command, _ := exec.LookPath("go")
	command, _ = filepath.EvalSymlinks(command)
	roots := []string{c.GetGoSetting("GOROOT"), filepath.Dir(filepath.Dir(command)), "/usr/local/go"}
	roots = slices.DeleteFunc(roots, func(root string) bool {
		return !filepath.IsAbs(root) || !strings.HasPrefix(ReadText(filepath.Join(root, "VERSION")), "go")
	})
	return cmp.Or(roots...)
}

// FindGoModuleCache returns the directory of downloaded modules.
func (c Config) FindGoModuleCache() string {
	goPath, _, _ := strings.Cut(c.GetGoSetting("GOPATH"), string(filepath.ListSeparator))
	return cmp.Or(c.GetGoSetting("GOMODCACHE"), filepath.Join(cmp.Or(goPath, c.JoinHomePath("go")), "pkg", "mod"))
}

// IsPrivateGoModule reports whether modulePath matches GOPRIVATE or GONOPROXY.
func (c Config) IsPrivateGoModule(modulePath string) bool {
	return module.MatchPrefixPatterns(c.GetGoSetting("GOPRIVATE")+","+c.GetGoSetting("GONOPROXY"), modulePath)
}

// FindCargoHome returns the directory of Cargo's downloads and user settings.
func (c Config) FindCargoHome() string {
	return cmp.Or(c.Getenv("CARGO_HOME"), c.JoinHomePath(".cargo"))
}

// JoinUnlessAbsolute returns path, taken as relative to dir unless it is absolute.
func JoinUnlessAbsolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
