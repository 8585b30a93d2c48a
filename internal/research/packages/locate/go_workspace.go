package locate

import (
	"fmt"
	goversion "go/version"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"webagentd/internal/research/packages/toolconfig"
	"webagentd/internal/research/versions"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// A goWorkspace is the merged directives of the main modules: the nearest go.mod, or all modules of its go.work.
type goWorkspace struct {
	dir              string                            // contains go.work, or else go.mod; empty if there is neither
	requiredVersions map[string]string                 // the highest required version, by module path
	replacements     map[module.Version]module.Version // a directory has an absolute path and no version
	sumFiles         []string
	// minToolchain is the highest toolchain that a go or toolchain directive requires, such as go1.24.1.
	minToolchain string
	// dependencies are the modules of go.work and their requirements.
	dependencies []versions.Dependency
}

func (p *Project) readGoWorkspace() goWorkspace {
	w := goWorkspace{requiredVersions: map[string]string{}, replacements: map[module.Version]module.Version{}}
	if i := slices.IndexFunc(p.Directories, func(dir string) bool { return readModulePath(dir) != "" }); i >= 0 {
		w.dir = p.Directories[i]
	}
	moduleDir := w.dir
	workPath, work := p.findGoWork(moduleDir)
	if work == nil {
		w.addModule(moduleDir)
		return w
	}
	w.dir = filepath.Dir(workPath)
	w.sumFiles = []string{workPath + ".sum"}
	w.addToolchain(work.Go, work.Toolchain)
	for _, use := range work.Use {
		for _, requirement := range w.addModule(toolconfig.JoinUnlessAbsolute(w.dir, use.Path)) {
			w.addDependency(requirement.Mod.Path, moduleDir == "" && !requirement.Indirect)
		}
	}
	w.addReplacements(w.dir, work.Replace)
	for _, use := range work.Use {
		dir := toolconfig.JoinUnlessAbsolute(w.dir, use.Path)
		if modulePath := readModulePath(dir); modulePath != "" {
			w.replacements[module.Version{Path: modulePath}] = module.Version{Path: dir}
			w.addDependency(modulePath, false)
		}
	}
	return w
}

// findGoWork returns the workspace file that GOWORK names, or else the nearest go.work above the working directory.
// work is nil if there is none, or if it does not use moduleDir, which may be empty.
func (p *Project) findGoWork(moduleDir string) (path string, work *modfile.WorkFile) {
	path = p.GetGoSetting("GOWORK")
	if path == "off" || len(p.Directories) == 0 {
		return "", nil
	}
	for dir := p.Directories[0]; !filepath.IsAbs(path) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			path = filepath.Join(dir, "go.work")
		}
	}
	work, err := modfile.ParseWork(path, []byte(toolconfig.ReadText(path)), nil)
	isUsed := func(use *modfile.Use) bool {
		return moduleDir == "" || toolconfig.JoinUnlessAbsolute(filepath.Dir(path), use.Path) == moduleDir
	}
	if err != nil || !slices.ContainsFunc(work.Use, isUsed) {
		return "", nil
	}
	return path, work
}

// addModule merges the go.mod in dir into w, and returns its requirements.
func (w *goWorkspace) addModule(dir string) []*modfile.Require {
	if dir == "" {
		return nil
	}
	file, err := modfile.Parse("go.mod", []byte(toolconfig.ReadText(filepath.Join(dir, "go.mod"))), nil)
	if err != nil {
		return nil
	}
	for _, requirement := range file.Require {
		if semver.Compare(requirement.Mod.Version, w.requiredVersions[requirement.Mod.Path]) > 0 {
			w.requiredVersions[requirement.Mod.Path] = requirement.Mod.Version
		}
	}
	w.sumFiles = append(w.sumFiles, filepath.Join(dir, "go.sum"))
	w.addReplacements(dir, file.Replace)
	w.addToolchain(file.Go, file.Toolchain)
	return file.Require
}

func (w *goWorkspace) addDependency(modulePath string, isDirect bool) {
	w.dependencies = append(w.dependencies,
		versions.Dependency{Name: modulePath, File: "go.work", Manifest: "go.mod", IsDirect: isDirect})
}

// addReplacements adds directives, whose relative paths are resolved against dir, to w.replacements.
func (w *goWorkspace) addReplacements(dir string, directives []*modfile.Replace) {
	for _, directive := range directives {
		if directive.New.Version == "" {
			directive.New.Path = toolconfig.JoinUnlessAbsolute(dir, directive.New.Path)
		}
		w.replacements[directive.Old] = directive.New
	}
}

// addToolchain raises w.minToolchain to the versions in language and toolchain, either of which may be nil.
func (w *goWorkspace) addToolchain(language *modfile.Go, toolchain *modfile.Toolchain) {
	names := []string{w.minToolchain}
	if language != nil {
		names = append(names, "go"+language.Version)
	}
	if toolchain != nil {
		names = append(names, toolchain.Name)
	}
	w.minToolchain = slices.MaxFunc(names, goversion.Compare)
}

func readModulePath(dir string) string {
	return modfile.ModulePath([]byte(toolconfig.ReadText(filepath.Join(dir, "go.mod"))))
}

// findModulePath returns the longest prefix of importPath that is a known module, or importPath if none is.
func (w goWorkspace) findModulePath(importPath string) string {
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		if w.requiredVersions[prefix] != "" || w.replacements[module.Version{Path: prefix}].Path != "" {
			return prefix
		}
	}
	return importPath
}

// findChecksum returns the entry for modulePath at version in w.sumFiles, or the zero value.
func (w goWorkspace) findChecksum(modulePath, version string) versions.Dependency {
	for _, sumFile := range w.sumFiles {
		if _, rest, found := strings.Cut("\n"+toolconfig.ReadText(sumFile), "\n"+modulePath+" "+version+" "); found {
			sum, _, _ := strings.Cut(rest, "\n")
			return versions.Dependency{
				Name: modulePath, Requirement: version, File: filepath.Base(sumFile), Integrity: strings.TrimSpace(sum),
				IsLocked: true,
			}
		}
	}
	return versions.Dependency{}
}

// findToolchain returns the root directory and the version of the Go toolchain that builds the project: the installed
// one, or the newer one in the module cache that go.mod requires. root is empty if there is none.
func (p *Project) findToolchain() (root, version string) {
	root = p.FindGoRoot()
	version, _, _ = strings.Cut(toolconfig.ReadText(filepath.Join(root, "VERSION")), "\n")
	required := p.goWorkspace.minToolchain
	if goversion.Lang(required) == required {
		required += ".0"
	}
	if goversion.IsValid(required) && goversion.Compare(required, version) > 0 && p.GetGoSetting("GOTOOLCHAIN") != "local" {
		name := fmt.Sprintf("toolchain@v0.0.1-%s.%s-%s", required, runtime.GOOS, runtime.GOARCH)
		if dir := p.resolveDirectory(filepath.Join(p.FindGoModuleCache(), "golang.org", name)); dir != "" {
			return dir, required
		}
	}
	return root, version
}
