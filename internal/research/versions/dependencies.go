package versions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/internal/base/textutil"
)

// Dependency is one entry of a project's manifest or lockfile.
type Dependency struct {
	Name        string
	Requirement string // the version if IsLocked, or else a range or a location as the manifest has it
	File        string // the name of the manifest or lockfile
	Manifest    string // File, or the manifest that it is resolved from
	Integrity   string // a hash of the package's archive as ALGORITHM-DIGEST, if File records one
	Source      string // the URL of its registry or archive, if File records one
	IsLocked    bool
	IsDirect    bool
}

// Allows reports whether version may satisfy d.Requirement. It ignores patch numbers.
func (d Dependency) Allows(version string) bool {
	var declared, actual requirement
	declared.From, declared.To = parseRequirement(d.Requirement, d.File == "Cargo.toml")
	actual.From, actual.To = parseRequirement(version, false)
	return !actual.conflictsWith(declared.ExpectedVersion)
}

// ListDependencies returns the entries of all manifests and lockfiles that apply in workingDir, the nearest first.
func ListDependencies(workingDir string) (dependencies []Dependency) {
	for _, dir := range ListProjectDirectories(workingDir) {
		for _, name := range manifestFiles {
			if runtimeByFile[name] == "" {
				dependencies = append(dependencies, loadDependencies(dir, lockfile{name, name})...)
			}
		}
		for _, lock := range lockfiles {
			dependencies = append(dependencies, loadDependencies(dir, lock)...)
		}
	}
	return dependencies
}

// A fileVersion identifies the content of a file.
type fileVersion struct {
	path       string
	size       int64
	modifiedAt time.Time
}

// parsedFiles caches parsed lockfiles across questions.
var parsedFiles = sync.OnceValue(func() *lru.Cache[fileVersion, []Dependency] {
	cache, _ := lru.New[fileVersion, []Dependency](16) // fails only for a size of 0
	return cache
})

func loadDependencies(dir string, source lockfile) (dependencies []Dependency) {
	path := filepath.Join(dir, source.name)
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	key := fileVersion{path, info.Size(), info.ModTime()}
	if cached, isCached := parsedFiles().Get(key); isCached {
		return cached
	}
	file := readDependencyFile(dir, source.name)
	if file == nil {
		return nil
	}
	isLocked := source.name != source.manifest
	for _, d := range file.dependencies {
		dependencies = append(dependencies, Dependency{
			Name: d.name, Requirement: d.requirement, File: source.name, Manifest: source.manifest,
			Integrity: d.integrity, Source: d.source, IsLocked: isLocked, IsDirect: d.isDirect,
		})
	}
	if strings.HasPrefix(source.name, "requirements") { // it may include other files, so it is not cached
		addRequirementHashes(path, dependencies)
	} else if isLocked {
		parsedFiles().Add(key, dependencies)
	}
	return dependencies
}

var hashedRequirementPattern = textutil.LazyRegexp(`(?m)^([\w.-]+)(?:[^\n#]|\\\n)*?--hash[= ]sha256:([0-9a-f]{64})`)

// addRequirementHashes sets the Integrity of each of dependencies to its first hash in the requirements file at path.
func addRequirementHashes(path string, dependencies []Dependency) {
	text, _ := readText(path) // readDependencyFile has just read it
	for _, match := range hashedRequirementPattern().FindAllSubmatch(text, len(dependencies)) {
		if i := slices.IndexFunc(dependencies, func(d Dependency) bool { return d.Name == string(match[1]) }); i >= 0 {
			dependencies[i].Integrity = "sha256-" + string(match[2])
		}
	}
}

// PackageMention is an occurrence of a package's name in a question.
type PackageMention struct {
	Text string
	// Version is the one that the question states for the package, or empty.
	Version Version
	// IsAboutOtherVersions is set if the question compares versions, or is about upgrading or releases.
	IsAboutOtherVersions bool
}

// FindPackageMention returns the question's mention of packageName, and reports whether there is one. It ignores the
// names in serverClients, such as redis.
func (q *Question) FindPackageMention(packageName string) (PackageMention, bool) {
	keys := listPackageKeys(packageName)
	i := slices.IndexFunc(q.names, func(n libraryName) bool { return slices.Contains(keys, n.key) })
	if i < 0 || serverClients()[q.names[i].key] {
		return PackageMention{}, false
	}
	library := q.names[i]
	result := PackageMention{Text: library.text, IsAboutOtherVersions: q.isAboutOtherVersions(library)}
	if slices.ContainsFunc(q.mentions, func(m versionMention) bool { return m.followsName(library.key) }) {
		statedVersions, _ := q.findStatedVersions(library)
		result.Version = statedVersions.From
		result.IsAboutOtherVersions = result.IsAboutOtherVersions || statedVersions.IsComparison()
	}
	return result, true
}
