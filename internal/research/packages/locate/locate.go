// Package locate finds the installed copy of a project's dependency, and its lockfile entry.
//
// A project's files are untrusted. A directory that they reference, by a symbolic link or a path, is accepted only if
// its own manifest declares the requested package.
package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
	"webagentd/internal/research/versions"
)

// Project is the dependencies and tool settings that apply in a working directory. It is read-only.
type Project struct {
	toolconfig.Config
	dependencies map[pkgurl.Scheme][]versions.Dependency
	goWorkspace  goWorkspace
}

// Package is the location and the metadata of one version of a package in a project.
type Package struct {
	// URL has the canonical name. URL.Version is empty only if neither the request nor the project specifies a version.
	URL pkgurl.URL
	// Dir is the real path of the installed copy, and ArchivePath of its archive in a tool's cache. Both may be empty.
	Dir, ArchivePath string
	// Includes, if not nil, reports whether a path in Dir belongs to the package. It is set if Dir contains other
	// packages.
	IncludesPath func(path string, isDir bool) bool
	// IsImmutable is set if the files in Dir never change.
	IsImmutable bool

	// ManifestEntry and LockEntry are the package's entries in a manifest and a lockfile. Either may be zero.
	ManifestEntry, LockEntry versions.Dependency
	// IsUnpublished is set if the package comes from a path or a repository, so that no registry has it.
	IsUnpublished bool
	// IsPrivate is set if the package's name must not be sent to a public service.
	IsPrivate bool
	// CargoRegistry is the name of the alternative registry that a crate is declared with.
	CargoRegistry string
	Caveats       []string
}

// IsInstalled reports whether the package's files are on disk.
func (p Package) IsInstalled() bool { return p.Dir != "" || p.ArchivePath != "" }

// GetIntegrity returns the lockfile's hash if that is for the package's version.
func (p Package) GetIntegrity() string {
	if p.LockEntry.Requirement != p.URL.Version {
		return ""
	}
	return p.LockEntry.Integrity
}

// OpenProject reads the project in workingDir, which may be empty. getenv returns the caller's environment variables.
func OpenProject(workingDir string, getenv func(string) string) *Project {
	p := &Project{Config: toolconfig.Config{Getenv: getenv}, dependencies: map[pkgurl.Scheme][]versions.Dependency{}}
	if workingDir == "" {
		return p
	}
	p.Directories = versions.ListProjectDirectories(workingDir)
	schemes := map[string]pkgurl.Scheme{"package.json": pkgurl.NPM, "go.mod": pkgurl.Go, "Cargo.toml": pkgurl.Cargo}
	for _, d := range versions.ListDependencies(workingDir) {
		scheme, isListed := schemes[d.Manifest]
		if !isListed {
			scheme = pkgurl.PyPI
		}
		p.dependencies[scheme] = append(p.dependencies[scheme], d)
	}
	p.goWorkspace = p.readGoWorkspace()
	p.dependencies[pkgurl.Go] = append(p.dependencies[pkgurl.Go], p.goWorkspace.dependencies...)
	return p
}

// Locate returns the package of u, with u's path and fragment. Without a version in u, the installed one applies, or
// else the locked one.
func (p *Project) Locate(u pkgurl.URL) Package {
	pkg := Package{URL: u}
	pkg.ManifestEntry, pkg.LockEntry = p.findEntries(u.Scheme, u.Name)
	switch u.Scheme {
	case pkgurl.NPM:
		p.locateNPM(&pkg)
	case pkgurl.PyPI:
		p.locatePython(&pkg)
	case pkgurl.Go:
		p.locateGo(&pkg)
	case pkgurl.Cargo:
		p.locateCrate(&pkg)
	}
	if locked := pkg.LockEntry; u.Version == "" && locked.Requirement != "" && locked.Requirement != pkg.URL.Version {
		if pkg.IsInstalled() && !pkg.IsUnpublished {
			pkg.Caveats = append(pkg.Caveats, fmt.Sprintf("%s %s is installed and was read, but %s has %s.",
				pkg.URL.Name, pkg.URL.Version, locked.File, locked.Requirement))
		} else if !pkg.IsInstalled() {
			pkg.setVersion(locked.Requirement)
		}
	}
	return pkg
}

// setVersion sets p.URL.Version to version, unless version is invalid in a package URL.
func (p *Package) setVersion(version string) {
	if (pkgurl.URL{Scheme: p.URL.Scheme, Name: p.URL.Name, Version: version}).IsValid() {
		p.URL.Version = version
	}
}

// setDirIfVersionMatches sets p.Dir to dir if version matches p.URL.Version or that is empty. It reports whether it did.
func (p *Package) setDirIfVersionMatches(dir, version string) bool {
	if dir == "" || p.URL.Version != "" && p.URL.Version != version {
		return false
	}
	p.Dir = dir
	p.setVersion(version)
	return true
}

// findEntries returns the nearest manifest entry for name in scheme, and its lockfile entry. An exact requirement is
// returned as locked if there is no lockfile entry.
func (p *Project) findEntries(scheme pkgurl.Scheme, name string) (declared, locked versions.Dependency) {
	name = pkgurl.NormalizeName(scheme, name)
	var candidates []versions.Dependency
	for _, d := range p.dependencies[scheme] {
		switch {
		case pkgurl.NormalizeName(scheme, d.Name) != name:
		case d.IsLocked:
			candidates = append(candidates, d)
		case declared.Name == "":
			declared = d
		}
	}
	candidates = slices.DeleteFunc(candidates, func(d versions.Dependency) bool { return !declared.Allows(d.Requirement) })
	if len(candidates) > 0 {
		return declared, candidates[max(slices.IndexFunc(candidates, func(d versions.Dependency) bool { return d.IsDirect }), 0)]
	}
	version := strings.TrimLeft(declared.Requirement, "= ")
	isExact := version != declared.Requirement || scheme == pkgurl.NPM && strings.Count(version, ".") == 2
	if isExact && version != "" && !strings.ContainsAny(version, "^~<>*xX,|: ") {
		locked = declared
		locked.Requirement = version
	}
	return declared, locked
}

// readLockEntry returns the [[package]] table for locked in its TOML lockfile, or nil.
func (p *Project) readLockEntry(locked versions.Dependency) toolconfig.Table {
	for _, path := range p.ListProjectPaths(locked.File) {
		for _, entry := range toolconfig.ReadTOML(path).ListTables("package") {
			if entry.GetString("name") == locked.Name && entry.GetString("version") == locked.Requirement {
				return entry
			}
		}
	}
	return nil
}

// resolveDirectory returns the real path of dir. It returns "" if dir is missing, or contains the user's home directory.
func (p *Project) resolveDirectory(dir string) string {
	resolved, err := filepath.EvalSymlinks(dir)
	home, _ := filepath.EvalSymlinks(p.JoinHomePath())
	if err != nil || fileutil.IsWithin(home, resolved) {
		return ""
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return ""
	}
	return resolved
}

// isSourcePath reports whether path, in a package's working tree, is outside the directories that builds create.
func isSourcePath(path string, isDir bool) bool {
	return !isDir || !slices.Contains([]string{"target", "build", "dist", "venv"}, path) && !strings.HasSuffix(path, ".egg-info")
}

// GetArchiveDepth returns the number of directories above the package's files in the archive at ArchivePath.
func (p Package) GetArchiveDepth() int {
	if p.URL.Scheme == pkgurl.NPM {
		return strings.Count("node_modules/"+p.URL.Name+"/", "/")
	}
	return 1
}
