package locate

import (
	"cmp"
	"path/filepath"
	"strings"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
)

func (p *Project) locateCrate(pkg *Package) {
	u := &pkg.URL
	if name := cmp.Or(pkg.LockEntry.Name, pkg.ManifestEntry.Name); name != "" {
		u.Name = name // the project's spelling, which may differ in case and separators
	}
	localDir := p.applyCargoManifests(pkg)
	pkg.IsUnpublished = pkg.IsUnpublished || pkg.LockEntry.IsLocked && pkg.LockEntry.Integrity == ""
	pkg.IsPrivate = pkg.IsUnpublished || pkg.CargoRegistry != "" ||
		pkg.LockEntry.Source != "" && !toolconfig.IsPublicRegistry(pkgurl.Cargo, pkg.LockEntry.Source)
	if name, version := readCrate(localDir); name == u.Name {
		pkg.setDirIfVersionMatches(p.resolveDirectory(localDir), cmp.Or(version, pkg.LockEntry.Requirement))
		pkg.IncludesPath = isSourcePath
		return
	}
	if pkg.IsUnpublished {
		p.locateGitCrate(pkg)
	}
	exactURL := u.Root()
	exactURL.Version = cmp.Or(u.Version, pkg.LockEntry.Requirement)
	if exactURL.Version == "" || !exactURL.IsValid() || pkg.IsUnpublished {
		return
	}
	stem := exactURL.Name + "-" + exactURL.Version
	candidates := append(p.ListProjectPaths("vendor/"+stem), p.ListProjectPaths("vendor/"+exactURL.Name)...)
	for _, dir := range append(candidates, toolconfig.Glob(p.FindCargoHome(), "registry/src/*/"+stem)...) {
		if name, version := readCrate(dir); name == exactURL.Name && version == exactURL.Version {
			pkg.setDirIfVersionMatches(p.resolveDirectory(dir), version)
			return
		}
	}
	for _, archive := range toolconfig.Glob(p.FindCargoHome(), "registry/cache/*/"+stem+".crate") {
		pkg.ArchivePath = archive
		u.Version = exactURL.Version
	}
}

// applyCargoManifests sets found.CargoRegistry and found.IsUnpublished from the project's Cargo.toml files. It returns
// the directory of a path dependency or patch, or "".
func (p *Project) applyCargoManifests(pkg *Package) (localDir string) {
	for _, dir := range p.Directories {
		manifest := toolconfig.ReadTOML(filepath.Join(dir, "Cargo.toml"))
		for _, table := range []string{"patch.crates-io", "dependencies", "dev-dependencies", "build-dependencies",
			"workspace.dependencies"} {
			entry := manifest.GetTable(strings.Split(table, ".")...).GetTable(pkg.URL.Name)
			pkg.CargoRegistry = cmp.Or(pkg.CargoRegistry, entry.GetString("registry"))
			pkg.IsUnpublished = pkg.IsUnpublished || entry["path"] != nil || entry["git"] != nil
			if path := entry.GetString("path"); path != "" && localDir == "" {
				localDir = toolconfig.JoinUnlessAbsolute(dir, path)
			}
		}
	}
	return localDir
}

// locateGitCrate sets found.Dir to the crate's directory in Cargo's checkout of the commit in Cargo.lock, if it exists.
func (p *Project) locateGitCrate(pkg *Package) {
	const shortHashLength = 7
	source := p.readLockEntry(pkg.LockEntry).GetString("source")
	_, commit, _ := strings.Cut(source, "#")
	if !strings.HasPrefix(source, "git+") || len(commit) < shortHashLength || strings.Trim(commit, "0123456789abcdef") != "" {
		return
	}
	for _, checkout := range toolconfig.Glob(p.FindCargoHome(), "git/checkouts/*/"+commit[:shortHashLength]+"*") {
		for _, pattern := range []string{"Cargo.toml", "*/Cargo.toml", "*/*/Cargo.toml", "*/*/*/Cargo.toml"} {
			for _, manifest := range toolconfig.Glob(checkout, pattern) {
				dir := p.resolveDirectory(filepath.Dir(manifest))
				if name, _ := readCrate(dir); name == pkg.URL.Name && fileutil.IsWithin(dir, p.resolveDirectory(checkout)) {
					pkg.setDirIfVersionMatches(dir, pkg.LockEntry.Requirement)
					return
				}
			}
		}
	}
}

func readCrate(dir string) (name, version string) {
	if dir == "" {
		return "", ""
	}
	crate := toolconfig.ReadTOML(filepath.Join(dir, "Cargo.toml")).GetTable("package")
	return crate.GetString("name"), crate.GetString("version")
}
