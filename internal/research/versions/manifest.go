package versions

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/manifests"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
)

const (
	maxFileBytes = 16 << 20
	// maxRequirementsFiles bounds the files that one requirements file includes with -r and -c, transitively.
	maxRequirementsFiles = 16
)

// A lockfile records the versions that were resolved from a manifest.
type lockfile struct{ name, manifest string }

// lockfiles and manifestFiles are the files that are read in each directory, in order of precedence.
var (
	lockfiles = []lockfile{
		{"package-lock.json", "package.json"}, {"npm-shrinkwrap.json", "package.json"},
		{"pnpm-lock.yaml", "package.json"}, {"yarn.lock", "package.json"}, {"bun.lock", "package.json"},
		{"Cargo.lock", "Cargo.toml"}, {"uv.lock", "pyproject.toml"}, {"poetry.lock", "pyproject.toml"},
		{"pdm.lock", "pyproject.toml"}, {"Pipfile.lock", "Pipfile"}, {"pylock.toml", "pyproject.toml"},
	}
	manifestFiles = []string{
		".nvmrc", ".node-version", ".python-version", "go.mod", "package.json", "Cargo.toml", "requirements.txt",
		"requirements/base.txt", "requirements-dev.txt", "pyproject.toml", "Pipfile",
	}
	// runtimeByFile maps a file that contains only a version to the runtime that it selects.
	runtimeByFile = map[string]string{".nvmrc": "node", ".node-version": "node", ".python-version": "python"}
)

// A dependencyFile is a parsed manifest or lockfile.
type dependencyFile struct {
	name         string
	manifest     string // for a lockfile, the name of the manifest that it is resolved from
	dependencies []dependency

	err  error  // why the file could not be read or parsed
	text []byte // set only with a parse error
}

type dependency struct {
	name, requirement string
	integrity, source string // the values of Dependency.Integrity and Dependency.Source
	isDirect          bool
}

// readDependencyFile reads the file called name in dir. It returns nil if there is no such regular file.
func readDependencyFile(dir, name string) *dependencyFile {
	file := &dependencyFile{name: name}
	path := filepath.Join(dir, name)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if err == nil && strings.HasPrefix(name, "requirements") {
		text, err = flattenRequirements(path, text)
	}
	if err != nil {
		file.err = err
		return file
	}
	file.dependencies, file.err = parseDependencies(name, text)
	if file.err != nil {
		file.text = text
	}
	return file
}

// mayMention reports whether f, which failed to load, may contain library.
func (f *dependencyFile) mayMention(library libraryName) bool {
	return f.text == nil || strings.Contains(normalizeName(string(f.text)), library.key)
}

var conflictMarkerPattern = textutil.LazyRegexp(`(?m)^<{7} `)

func parseDependencies(fileName string, text []byte) ([]dependency, error) {
	if conflictMarkerPattern().Match(text) {
		return nil, errors.New("it has an unresolved merge conflict")
	}
	if runtime := runtimeByFile[fileName]; runtime != "" {
		return parseRuntimeFile(runtime, string(text)), nil
	}
	if fileName == "package-lock.json" || fileName == "npm-shrinkwrap.json" {
		return parseNPMLock(text)
	}
	parsed, err := panics.Call(func() (*manifests.ParseResult, error) { return manifests.Parse(fileName, text) })
	if err != nil {
		return nil, err
	}
	isLockfile := slices.ContainsFunc(lockfiles, func(lock lockfile) bool { return lock.name == fileName })
	if isLockfile && len(parsed.Dependencies) == 0 {
		// This error is reported only if text contains the library's name.
		return nil, errors.New("the lockfile has no dependency entry in a supported format")
	}
	var dependencies []dependency
	for _, d := range parsed.Dependencies {
		dependencies = append(dependencies, dependency{
			name: d.Name, requirement: d.Version, integrity: d.Integrity, source: d.RegistryURL, isDirect: d.Direct,
		})
	}
	return dependencies, nil
}

// parseRuntimeFile returns the first version in text as a dependency on runtime. It omits Node's minor version, because
// Node has one manual per major version.
func parseRuntimeFile(runtime, text string) []dependency {
	fields := strings.Fields(commentPattern().ReplaceAllString(text, ""))
	if len(fields) == 0 {
		return nil
	}
	version := fields[0]
	if runtime == "node" {
		version, _, _ = strings.Cut(version, ".")
	}
	return []dependency{{name: runtime, requirement: version}}
}

var (
	commentPattern = textutil.LazyRegexp(`(?m)(?:^|\s)#.*$`)
	includePattern = textutil.LazyRegexp(`(?m)^\s*(?:-[rc]\s*|--(?:requirement|constraint)[=\s]+)(\S+)`)
	// pipSyntaxPattern matches the syntax that manifests.Parse would include in a version: per-requirement options such
	// as --hash, and the parentheses of "name (==1.0)".
	pipSyntaxPattern = textutil.LazyRegexp(`(?m)[ \t]--.*$|[()]`)
)

// flattenRequirements returns the requirements file at path, whose content is text, with one plain requirement per
// line, followed by the files that it includes.
func flattenRequirements(path string, text []byte) ([]byte, error) {
	var flattened []byte
	paths := []string{path}
	for i := 0; i < len(paths) && i < maxRequirementsFiles; i++ {
		if i > 0 {
			var err error
			if text, err = readText(paths[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
		text = bytes.ReplaceAll(commentPattern().ReplaceAll(text, nil), []byte("\\\n"), []byte(" "))
		for _, match := range includePattern().FindAllSubmatch(text, maxRequirementsFiles) {
			includedPath := filepath.Join(filepath.Dir(paths[i]), string(match[1]))
			paths = sliceutil.AppendUnique(paths, includedPath)
		}
		flattened = append(append(flattened, pipSyntaxPattern().ReplaceAll(text, nil)...), '\n')
	}
	return flattened, nil
}

var lineEndPattern = textutil.LazyRegexp(`[ \t]*\r\n?|[ \t]+\n`)

// readText returns the file at path as UTF-8, with LF line ends and no trailing spaces. PowerShell writes
// requirements.txt as UTF-16. The error is fs.ErrNotExist unless path is a regular file.
func readText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	text, err := fileutil.ReadText(path, maxFileBytes)
	if bytes.ContainsRune(text, '\r') || bytes.Contains(text, []byte(" \n")) || bytes.Contains(text, []byte("\t\n")) {
		text = lineEndPattern().ReplaceAll(text, []byte("\n"))
	}
	return text, err
}
