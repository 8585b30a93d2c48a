package locate

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
)

type npmManifest struct {
	Name, Version string
	Private       any
	PublishConfig struct{ Access, Registry string }
}

func (p *Project) locateNPM(pkg *Package) {
	requested := pkg.URL.Name
	if target, isAlias := strings.CutPrefix(pkg.ManifestEntry.Requirement, "npm:"); isAlias && len(target) > 1 {
		name, _, _ := strings.Cut(target[1:], "@")
		if u := (pkgurl.URL{Scheme: pkgurl.NPM, Name: target[:1] + name}); u.IsValid() {
			pkg.URL.Name = u.Name
			_, pkg.LockEntry = p.findEntries(pkgurl.NPM, u.Name)
		}
	}
	protocol, _, hasProtocol := strings.Cut(pkg.ManifestEntry.Requirement, ":")
	pkg.IsUnpublished = hasProtocol && protocol != "npm" && protocol != "catalog" && protocol != "patch" ||
		!hasProtocol && strings.Contains(protocol, "/") || strings.HasPrefix(pkg.LockEntry.Source, "git")
	registry, isScoped := p.FindNPMRegistry(pkg.URL.Name)
	pkg.IsPrivate = pkg.IsUnpublished || isScoped && !toolconfig.IsPublicRegistry(pkgurl.NPM, registry)
	for _, candidate := range p.listNPMCandidates(requested, pkg.URL.Version) {
		dir := p.resolveDirectory(candidate)
		var manifest npmManifest
		if dir != "" {
			// Unmarshal decodes the other fields even if one has an unexpected type.
			_ = json.Unmarshal([]byte(toolconfig.ReadText(filepath.Join(dir, "package.json"))), &manifest)
		}
		if manifest.Name != pkg.URL.Name {
			continue
		}
		isLinked := !strings.Contains(dir, "/node_modules/")
		pkg.IsUnpublished = pkg.IsUnpublished || isLinked
		pkg.IsPrivate = pkg.IsPrivate || isLinked || manifest.Private == true || manifest.PublishConfig.Access == "restricted"
		if pkg.setDirIfVersionMatches(dir, manifest.Version) {
			return
		}
	}
	p.locateYarnArchive(pkg)
}

// listNPMCandidates returns the directories that may contain name at version: Node's resolution paths, and then pnpm's
// virtual store.
func (p *Project) listNPMCandidates(name, version string) (candidates []string) {
	if len(p.Directories) == 0 {
		return nil
	}
	var virtualStoreDirs []string
	for dir := p.Directories[0]; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, "node_modules")
		if _, err := os.Stat(modules); err != nil {
			continue
		}
		candidates = append(candidates, filepath.Join(modules, name))
		virtualStoreDirs = append(virtualStoreDirs, filepath.Join(modules, ".pnpm", "node_modules", name))
		if version != "" {
			storeEntry := strings.ReplaceAll(name, "/", "+") + "@" + version
			virtualStoreDirs = append(virtualStoreDirs, filepath.Join(modules, ".pnpm", storeEntry, "node_modules", name))
		}
	}
	return append(candidates, virtualStoreDirs...)
}

// locateYarnArchive sets found.ArchivePath to the package's zip file in Yarn's Plug'n'Play cache, if it exists.
func (p *Project) locateYarnArchive(pkg *Package) {
	u := pkg.URL.Root()
	u.Version = cmp.Or(u.Version, pkg.LockEntry.Requirement)
	if pkg.LockEntry.File != "yarn.lock" || u.Version == "" || !u.IsValid() {
		return
	}
	pattern := strings.ReplaceAll(u.Name, "/", "-") + "-npm-" + u.Version + "-" + strings.Repeat("[0-9a-f]", 10) + "-*.zip"
	for _, cache := range p.ListYarnCaches() {
		for _, archive := range toolconfig.Glob(cache, pattern) {
			pkg.ArchivePath = archive
			pkg.URL.Version = u.Version
			return
		}
	}
}

// GetTypesPackageName returns the name of the DefinitelyTyped package for the npm package name.
func GetTypesPackageName(name string) string {
	return "@types/" + strings.Replace(strings.TrimPrefix(name, "@"), "/", "__", 1)
}
