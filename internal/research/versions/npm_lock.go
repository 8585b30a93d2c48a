package versions

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An npmLockEntry is one package in package-lock.json.
type npmLockEntry struct {
	Name      string `json:"name"` // set if the package is installed under an alias
	Version   string `json:"version"`
	Resolved  string `json:"resolved"`
	Integrity string `json:"integrity"`
}

// An npmLockTree is the nested "dependencies" object of lockfile version 1, by package name.
type npmLockTree map[string]struct {
	npmLockEntry
	Dependencies npmLockTree `json:"dependencies"`
}

// parseNPMLock parses text, the content of package-lock.json or npm-shrinkwrap.json. Like npm, it selects the format by
// the presence of "packages", and ignores lockfileVersion. manifests.Parse depends on that field, key order and
// indentation.
func parseNPMLock(text []byte) (dependencies []dependency, err error) {
	var lock struct {
		Packages     map[string]npmLockEntry `json:"packages"`
		Dependencies json.RawMessage         `json:"dependencies"`
	}
	if err := json.Unmarshal(text, &lock); err != nil {
		return nil, err
	}
	if len(lock.Packages) == 0 && lock.Dependencies != nil {
		var tree npmLockTree
		err := json.Unmarshal(lock.Dependencies, &tree)
		return tree.listDependencies(true), err
	}
	const directory = "node_modules/"
	for _, path := range slices.Sorted(maps.Keys(lock.Packages)) {
		if i := strings.LastIndex(path, directory); i >= 0 {
			dependencies = append(dependencies, lock.Packages[path].toDependency(path[i+len(directory):], i == 0))
		}
	}
	return dependencies, nil
}

// listDependencies returns the packages of t at all depths. isTopLevel is true for the lockfile's root object.
func (t npmLockTree) listDependencies(isTopLevel bool) (dependencies []dependency) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		dependencies = append(dependencies, t[name].toDependency(name, isTopLevel))
		dependencies = append(dependencies, t[name].Dependencies.listDependencies(false)...)
	}
	return dependencies
}

func (e npmLockEntry) toDependency(installedName string, isTopLevel bool) dependency {
	return dependency{
		name: cmp.Or(e.Name, installedName), requirement: e.Version, integrity: e.Integrity, source: e.Resolved,
		isDirect: isTopLevel,
	}
}
