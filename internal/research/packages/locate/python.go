package locate

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
	"webagentd/internal/research/versions"
)

// A distribution is a .dist-info directory in site-packages.
type distribution struct{ name, version, sitePackages, infoDir string }

// listDistributions returns the distributions in the first non-empty environment from listEnvironments.
func (p *Project) listDistributions() (distributions []distribution) {
	for _, environment := range p.listEnvironments() {
		for _, sitePackages := range toolconfig.Glob(environment, "lib/*/site-packages") {
			sitePackages = p.resolveDirectory(sitePackages)
			entries, _ := os.ReadDir(sitePackages)
			for _, entry := range entries {
				stem, isInfo := strings.CutSuffix(entry.Name(), ".dist-info")
				if name, version, found := strings.Cut(stem, "-"); isInfo && found && entry.IsDir() {
					distributions = append(distributions,
						distribution{pkgurl.NormalizeName(pkgurl.PyPI, name), version, sitePackages, entry.Name()})
				}
			}
		}
		if len(distributions) > 0 {
			break
		}
	}
	return distributions
}

// listEnvironments returns the candidate virtual environment directories: in the project, in Poetry's cache, and the
// active one.
func (p *Project) listEnvironments() (environments []string) {
	for _, dir := range p.Directories {
		for _, name := range []string{cmp.Or(p.Getenv("UV_PROJECT_ENVIRONMENT"), ".venv"), "venv", "env", ".env"} {
			environments = append(environments, toolconfig.JoinUnlessAbsolute(dir, name))
		}
		environments = append(environments, p.ListPoetryEnvironments(p.resolveDirectory(dir))...)
	}
	environments = append(environments, p.Getenv("VIRTUAL_ENV"), p.Getenv("CONDA_PREFIX"))
	return slices.DeleteFunc(environments, func(dir string) bool { return !filepath.IsAbs(dir) })
}

func (d distribution) readInfo(name string) string {
	return toolconfig.ReadText(filepath.Join(d.sitePackages, d.infoDir, name))
}

// listPaths returns the set of the files that d installed, and of their directories.
func (d distribution) listPaths() map[string]bool {
	paths := map[string]bool{d.infoDir: true, d.infoDir + "/METADATA": true}
	for line := range strings.Lines(d.readInfo("RECORD")) {
		name, _, _ := strings.Cut(line, ",")
		for ; pkgurl.IsVisiblePath(name) && !paths[name] && !strings.HasPrefix(name, d.infoDir); name = path.Dir(name) {
			paths[name] = true
		}
	}
	return paths
}

// findDistribution returns the element of distributions that is called name, or else the one that provides the module
// name.
func findDistribution(distributions []distribution, name string) (distribution, bool) {
	normalized := pkgurl.NormalizeName(pkgurl.PyPI, name)
	i := slices.IndexFunc(distributions, func(d distribution) bool { return d.name == normalized })
	if i < 0 && len(distributions) > 0 && name != "" {
		for _, module := range []string{name + "/__init__.py", name + ".py"} {
			if _, err := os.Lstat(filepath.Join(distributions[0].sitePackages, module)); err == nil && i < 0 {
				i = slices.IndexFunc(distributions, func(d distribution) bool {
					return strings.Contains("\n"+d.readInfo("RECORD"), "\n"+module+",")
				})
			}
		}
	}
	if i < 0 { // the modules of an editable install are not in site-packages
		i = slices.IndexFunc(distributions, func(d distribution) bool {
			return d.readInfo("direct_url.json") != "" && slices.Contains(strings.Fields(d.readInfo("top_level.txt")), name)
		})
	}
	if i < 0 {
		return distribution{}, false
	}
	return distributions[i], true
}

func (p *Project) locatePython(pkg *Package) {
	d, isInstalled := findDistribution(p.listDistributions(), pkg.URL.Name)
	if isInstalled && (pkgurl.URL{Scheme: pkgurl.PyPI, Name: d.name}).IsValid() {
		pkg.URL.Name = d.name
		pkg.ManifestEntry, pkg.LockEntry = p.findEntries(pkgurl.PyPI, d.name)
	}
	indexes, isAssigned := p.ListPythonIndexes(pkg.URL.Name)
	pkg.URL.Name = pkgurl.NormalizeName(pkgurl.PyPI, pkg.URL.Name)
	var origin struct {
		URL     string
		DirInfo struct{ Editable bool } `json:"dir_info"`
	}
	if isInstalled {
		_ = json.Unmarshal([]byte(d.readInfo("direct_url.json")), &origin) // absent for a package from an index
	}
	pkg.IsUnpublished = origin.URL != "" || strings.Contains(pkg.ManifestEntry.Requirement, "://") ||
		p.isLockedOutsideIndex(pkg.LockEntry)
	pkg.IsPrivate = pkg.IsUnpublished || isAssigned && !toolconfig.IsPublicRegistry(pkgurl.PyPI, indexes[0]) ||
		isInstalled && strings.Contains(d.readInfo("METADATA"), "\nClassifier: Private ::")
	switch {
	case !isInstalled:
	case origin.DirInfo.Editable:
		pkg.setDirIfVersionMatches(p.findEditableSource(origin.URL, d.name), d.version)
		pkg.IncludesPath = isSourcePath
	case pkg.setDirIfVersionMatches(d.sitePackages, d.version):
		paths := d.listPaths()
		pkg.IncludesPath = func(path string, _ bool) bool { return paths[path] }
	}
}

// isLockedOutsideIndex reports whether the lockfile entry locked is for a directory, a repository or an archive URL.
func (p *Project) isLockedOutsideIndex(locked versions.Dependency) bool {
	if locked.File == "poetry.lock" && locked.Source != "" {
		return p.readLockEntry(locked).GetString("source", "type") != "legacy"
	}
	return locked.File == "uv.lock" && locked.Source == ""
}

// setupNamePattern matches the name argument in setup.py, and the name option in setup.cfg.
var setupNamePattern = textutil.LazyRegexp(`\b(?i:name)\s*=\s*["']?([\w.-]+)`)

// findEditableSource returns the directory of the file URL address if its pyproject.toml, setup.cfg or setup.py
// declares the project name, or else "".
func (p *Project) findEditableSource(address, name string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	manifest := toolconfig.ReadTOML(filepath.Join(u.Path, "pyproject.toml"))
	declared := []string{manifest.GetString("project", "name"), manifest.GetString("tool", "poetry", "name")}
	setup := toolconfig.ReadText(filepath.Join(u.Path, "setup.cfg")) + toolconfig.ReadText(filepath.Join(u.Path, "setup.py"))
	for _, match := range setupNamePattern().FindAllStringSubmatch(setup, -1) {
		declared = append(declared, match[1])
	}
	if !slices.ContainsFunc(declared, func(other string) bool { return pkgurl.NormalizeName(pkgurl.PyPI, other) == name }) {
		return ""
	}
	return p.resolveDirectory(u.Path)
}
