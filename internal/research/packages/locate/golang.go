package locate

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/research/packages/toolconfig"
	"webagentd/internal/research/versions"
)

func (p *Project) locateGo(pkg *Package) {
	workspace := p.goWorkspace
	u := &pkg.URL
	modulePath := workspace.findModulePath(u.Name)
	required := workspace.requiredVersions[modulePath]
	if firstElement, _, _ := strings.Cut(u.Name, "/"); required == "" && !strings.Contains(firstElement, ".") &&
		p.locateStandardPackage(pkg) {
		return
	}
	if u.Version == "" {
		u.Path = strings.TrimPrefix(path.Join(u.Name[len(modulePath):], u.Path), "/")
		u.Name = modulePath
		pkg.setVersion(required)
	} else if '0' <= u.Version[0] && u.Version[0] <= '9' {
		u.Version = "v" + u.Version
	}
	pkg.LockEntry = versions.Dependency{}
	pkg.IsPrivate = p.IsPrivateGoModule(u.Name)
	replacement := cmp.Or(workspace.replacements[module.Version{Path: u.Name, Version: u.Version}],
		workspace.replacements[module.Version{Path: u.Name}])
	isProjectVersion := u.Name == modulePath && u.Version == required
	vendorPath := u.Name
	if replacement.Path != "" && replacement.Version == "" {
		pkg.IsUnpublished = module.IsZeroPseudoVersion(required) || required == "v0.0.0" || required == ""
		pkg.IsPrivate = pkg.IsPrivate || pkg.IsUnpublished
		if isProjectVersion {
			pkg.IsUnpublished = true
			if readModulePath(replacement.Path) == u.Name {
				pkg.Dir = p.resolveDirectory(replacement.Path)
				pkg.IncludesPath = func(name string, isDir bool) bool {
					return !isDir || name != "vendor" && readModulePath(filepath.Join(replacement.Path, name)) == ""
				}
				pkg.Caveats = append(pkg.Caveats, "The project replaces "+u.Name+" with a local directory, which was read.")
			}
			return
		}
	} else if isProjectVersion && module.Check(replacement.Path, replacement.Version) == nil {
		pkg.Caveats = append(pkg.Caveats, "The project replaces "+u.Name+" with "+replacement.String()+", which was read.")
		u.Name, u.Version = replacement.Path, replacement.Version
		pkg.IsPrivate = p.IsPrivateGoModule(u.Name)
	}
	pkg.LockEntry = workspace.findChecksum(u.Name, u.Version)
	if !isProjectVersion || !p.locateVendored(pkg, workspace, vendorPath) {
		p.locateCachedModule(pkg)
	}
}

// locateVendored sets found.Dir to vendor/modulePath if that is inside workspace.dir and modules.txt lists the required
// version. It reports whether it did.
func (p *Project) locateVendored(pkg *Package, workspace goWorkspace, modulePath string) bool {
	vendor := filepath.Join(p.resolveDirectory(workspace.dir), "vendor")
	dir := p.resolveDirectory(filepath.Join(vendor, modulePath))
	moduleList := strings.ReplaceAll(toolconfig.ReadText(filepath.Join(vendor, "modules.txt")), "\n", " ")
	if workspace.dir == "" || dir == "" || !fileutil.IsWithin(dir, vendor) ||
		!strings.Contains(moduleList, "# "+modulePath+" "+workspace.requiredVersions[modulePath]+" ") {
		return false
	}
	pkg.Dir = dir
	pkg.IncludesPath = func(name string, _ bool) bool { return workspace.requiredVersions[modulePath+"/"+name] == "" }
	return true
}

func (p *Project) locateCachedModule(pkg *Package) {
	escapedPath, pathErr := module.EscapePath(pkg.URL.Name)
	escapedVersion, versionErr := module.EscapeVersion(pkg.URL.Version)
	if pathErr == nil && versionErr == nil {
		pkg.Dir = p.resolveDirectory(filepath.Join(p.FindGoModuleCache(), escapedPath+"@"+escapedVersion))
		pkg.IsImmutable = true
	}
}

// locateStandardPackage sets found.Dir to the standard library package found.URL.Name, with the toolchain's version. It
// reports whether that package exists.
func (p *Project) locateStandardPackage(pkg *Package) bool {
	root, version := p.findToolchain()
	u := pkg.URL
	if strings.HasSuffix(u.Name, ".go") && u.Version == "" {
		u.Name, u.Path = path.Dir(u.Name), path.Base(u.Name)
	}

	dir := p.resolveDirectory(filepath.Join(root, "src", u.Name))
	if root == "" || dir == "" {
		return false
	}
	pkg.URL = u
	pkg.IsUnpublished = true
	pkg.setDirIfVersionMatches(dir, version)
	pkg.IncludesPath = func(_ string, isDir bool) bool { return !isDir }
	return true
}

// listStandardPackages returns the import paths of the standard packages whose path is name or ends with it.
func (p *Project) listStandardPackages(name string) (importPaths []string) {
	root, _ := p.findToolchain()
	if root == "" {
		return nil
	}
	source := filepath.Join(root, "src")
	for _, dir := range append([]string{filepath.Join(source, name)}, toolconfig.Glob(source, "*/"+name)...) {
		importPath, _ := filepath.Rel(source, dir)
		isHidden := slices.ContainsFunc(strings.Split(importPath, "/"), func(element string) bool {
			return element == "internal" || element == "cmd" || element == "vendor" || element == "testdata"
		})
		if info, err := os.Stat(dir); err == nil && info.IsDir() && !isHidden {
			importPaths = append(importPaths, importPath)
		}
	}
	return importPaths
}
