package versions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/terms"
)

// maxDirectories bounds the search for dependency files: the working directory and its ancestors.
const maxDirectories = 8

// serverClients are client packages that have the same name as their server. Such a name in a question refers to the
// server, whose versions differ from the package's.
var serverClients = terms.NewLazySet(`redis postgresql mysql mariadb mongodb sqlite sqlite3 docker kubernetes elasticsearch
	opensearch kafka nats etcd consul vault neo4j cassandra clickhouse memcached influxdb git graphql ldap`)

// A project is the dependency files that apply in a working directory. They are read on first use.
type project struct {
	workingDir  string
	directories []projectDirectory // nearest first; nil until loaded
	caveats     []string           // one per file that failed to load and may pin a library that was looked up
}

type projectDirectory struct {
	manifests, lockfiles []*dependencyFile
}

// findPin returns the project's version of library from the nearest directory that pins it. A lockfile, which may be in
// an ancestor directory, applies only if it satisfies the manifest's range.
func (p *project) findPin(library libraryName) (ExpectedVersion, bool) {
	if serverClients()[library.key] {
		return ExpectedVersion{}, false
	}
	if p.directories == nil {
		p.directories = readProject(p.workingDir)
	}
	var declared []ExpectedVersion // the manifests' ranges, from the nearest directory first
	for _, directory := range p.directories {
		nearerPins := declared
		for _, file := range directory.manifests {
			for _, requirement := range p.findRequirements(file, library) {
				if !slices.ContainsFunc(nearerPins, requirement.conflictsWith) {
					declared = append(declared, requirement.ExpectedVersion)
				}
			}
		}
		for _, file := range directory.lockfiles {
			locked := slices.DeleteFunc(p.findRequirements(file, library), func(r requirement) bool {
				return slices.ContainsFunc(nearerPins, r.conflictsWith) || r.isStale(file.manifest, declared)
			})
			if pin, found := selectLockedVersion(locked); found {
				return pin, true
			}
		}
	}
	for _, pin := range declared {
		if pin.From != "" && pin.To != "" {
			return pin, true
		}
	}
	return ExpectedVersion{}, false
}

// A requirement is one file's version range for a library. An empty From or To is unbounded.
type requirement struct {
	ExpectedVersion
	isDirect bool
}

// conflictsWith reports whether other is a different package of the same short name, or excludes r's versions.
func (r requirement) conflictsWith(other ExpectedVersion) bool {
	return normalizeName(r.module) != normalizeName(other.module) ||
		other.From != "" && r.To != "" && compareSeries(r.To, other.From) < 0 ||
		other.To != "" && r.From != "" && compareSeries(r.From, other.To) > 0
}

// isStale reports whether the locked version r conflicts with the nearest of declared that is from manifest.
func (r requirement) isStale(manifest string, declared []ExpectedVersion) bool {
	i := slices.IndexFunc(declared, func(expected ExpectedVersion) bool { return expected.File == manifest })
	return i >= 0 && r.conflictsWith(declared[i])
}

// selectLockedVersion returns the version of the direct dependency, or else the only version in locked.
func selectLockedVersion(locked []requirement) (ExpectedVersion, bool) {
	locked = slices.DeleteFunc(locked, func(r requirement) bool { return r.From == "" || r.To == "" })
	directRequirements := slices.DeleteFunc(slices.Clone(locked), func(r requirement) bool { return !r.isDirect })
	for _, candidates := range [][]requirement{directRequirements, locked} {
		hasOtherVersion := func(r requirement) bool { return !candidates[0].Includes(r.From) }
		if len(candidates) > 0 && !slices.ContainsFunc(candidates, hasOtherVersion) {
			return candidates[0].ExpectedVersion, true
		}
	}
	return ExpectedVersion{}, false
}

// findRequirements returns file's entries for library, and records a caveat if file failed to load.
func (p *project) findRequirements(file *dependencyFile, library libraryName) (requirements []requirement) {
	if file.err != nil && file.mayMention(library) {
		caveat := fmt.Sprintf("The project's %s could not be read, so any version of %s that it pins was not applied: %s.",
			file.name, library.text, textutil.Truncate(textutil.SanitizeLine(file.err.Error()), 160))
		p.caveats = sliceutil.AppendUnique(p.caveats, caveat)
	}
	for _, d := range file.dependencies {
		if slices.Contains(listPackageKeys(d.name), library.key) {
			versions := ExpectedVersion{Library: library.text, File: file.name, key: library.key, module: d.name}
			versions.From, versions.To = parseRequirement(d.requirement, file.name == "Cargo.toml")
			requirements = append(requirements, requirement{ExpectedVersion: versions, isDirect: d.isDirect})
		}
	}
	return requirements
}

var majorSuffixPattern = textutil.LazyRegexp(`[/.]v\d+$`)

// listPackageKeys returns the keys by which a question may name the package called packageName.
func listPackageKeys(packageName string) []string {
	parts := strings.Split(majorSuffixPattern().ReplaceAllString(packageName, ""), "/")
	last := parts[len(parts)-1]
	switch scope := parts[0]; {
	case scope == "@types":
		return nil
	case strings.HasPrefix(scope, "@") && last == "core":
		return []string{normalizeName(packageName), normalizeName(scope)}
	case strings.HasPrefix(scope, "@") && !strings.Contains(last, "-"): // @sentry/node is not Node
		return []string{normalizeName(packageName)}
	}
	return []string{normalizeName(packageName), normalizeName(last)}
}

// readProject reads the dependency files of each directory in ListProjectDirectories(workingDir).
func readProject(workingDir string) (directories []projectDirectory) {
	for _, dir := range ListProjectDirectories(workingDir) {
		var directory projectDirectory
		for _, name := range manifestFiles {
			if file := readDependencyFile(dir, name); file != nil {
				directory.manifests = append(directory.manifests, file)
			}
		}
		for _, lock := range lockfiles {
			if file := readDependencyFile(dir, lock.name); file != nil {
				file.manifest = lock.manifest
				directory.lockfiles = append(directory.lockfiles, file)
			}
		}
		directories = append(directories, directory)
	}
	return directories
}

// ListProjectDirectories returns workingDir and its ancestors up to the root of its Git repository. Outside a
// repository it returns only workingDir, because an ancestor may belong to an unrelated project.
func ListProjectDirectories(workingDir string) (directories []string) {
	for dir := workingDir; len(directories) < maxDirectories; dir = filepath.Dir(dir) {
		directories = append(directories, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return directories
		}
	}
	return []string{workingDir}
}
