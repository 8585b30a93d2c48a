package tree

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/text/markdown"
	"webagentd/internal/text/sourcecode"
	"webagentd/internal/text/terms"
)

// Role is the purpose of a file. Lower values rank higher.
type Role uint8

// These are the values of Role, in descending order of ranking priority.
const (
	RoleDocumentation Role = iota
	RoleSource
	RoleExample
	RoleChangelog
	RoleInternal  // source in an internal directory, JavaScript beside TypeScript, or a Python stub
	RoleLegacy    // source in the directory of an earlier major version, such as v3/ in version 4
	RoleTest      // this role and the later ones are not indexed
	RoleOther     // data, settings and legal text
	RoleDuplicate // another build of a file, a translation, a bundle or a source map
)

// IsIndexed reports whether files with the role r are indexed.
func (r Role) IsIndexed() bool { return r < RoleTest }

var (
	testDirectories = terms.NewLazySet(
		`test tests __tests__ __mocks__ testdata fixtures benches benchmark benchmarks fuzz coverage`,
	)
	exampleDirectories  = terms.NewLazySet(`example examples _examples demo demos samples`)
	internalDirectories = terms.NewLazySet(
		`internal internals _internal private vendor _vendor vendored third_party compiled scripts`,
	)
	buildDirectories = terms.NewLazySet(`src source lib libs dist distribution build out esm es es5 es6 es2015 esm5 esm2015
		cjs commonjs mjs umd
		amd module modern legacy types dts typings dist-cjs dist-es dist-types`)
	legalNames = terms.NewLazySet(`license licence copying notice authors contributors contributing code_of_conduct
		security sponsors patents`)
	changelogNames = terms.NewLazySet(`changelog changes history news releases release-notes release_notes`)
)

// Classify sets the Role of each file. version is the package's version. Call it before t is shared.
func (t *Tree) Classify(version string) {
	bestByBuildKey := map[string]*File{}
	for i := range t.Files {
		f := &t.Files[i]
		f.Role = classifyPath(f.Path)
		key := getBuildKey(f.Path)
		if key != "" && f.Role.IsIndexed() && (bestByBuildKey[key] == nil || isBetterBuild(f, bestByBuildKey[key])) {
			bestByBuildKey[key] = f
		}
	}
	hasDeclarations := slices.ContainsFunc(t.Files, func(f File) bool { return f.Role == RoleSource && isTypeScript(f.Path) })
	for i := range t.Files {
		f := &t.Files[i]
		key := getBuildKey(f.Path)
		_, isImplemented := t.Find(strings.TrimSuffix(f.Path, "i"))
		if isImplemented && f.Role == RoleSource && path.Ext(f.Path) == ".pyi" {
			f.Role = RoleInternal
		}
		if key == "" || !f.Role.IsIndexed() {
			continue
		}
		stem, isDeclarations := strings.CutSuffix(key, ".d")
		switch implementation := bestByBuildKey[stem]; {
		case bestByBuildKey[key] != f, isDeclarations && implementation != nil && isTypeScript(implementation.Path):
			f.Role = RoleDuplicate
		case hasDeclarations && !isTypeScript(f.Path) && f.Role == RoleSource:
			f.Role = RoleInternal
		}
	}
	t.markLegacyFiles(version)
}

// markLegacyFiles sets RoleLegacy for the indexed files in a directory vN, if the major number of version is higher
// than N and also has such a directory.
func (t *Tree) markLegacyFiles(version string) {
	majorText, _, _ := strings.Cut(version, ".")
	major, err := strconv.Atoi(majorText)
	isCurrent := func(f File) bool { return parseVersionDirectory(f.Path) == major }
	if err != nil || !slices.ContainsFunc(t.Files, isCurrent) {
		return
	}
	for i, f := range t.Files {
		if number := parseVersionDirectory(f.Path); number >= 0 && number < major && f.Role.IsIndexed() {
			t.Files[i].Role = RoleLegacy
		}
	}
}

// parseVersionDirectory returns N for the first directory vN in filePath, or -1.
func parseVersionDirectory(filePath string) int {
	for name := range strings.SplitSeq(path.Dir(filePath), "/") {
		if digits, found := strings.CutPrefix(name, "v"); found {
			if number, err := strconv.Atoi(digits); err == nil {
				return number
			}
		}
	}
	return -1
}

func classifyPath(filePath string) Role {
	directories := strings.Split(path.Dir(filePath), "/")
	isUnder := func(names map[string]bool) bool {
		return slices.ContainsFunc(directories, func(name string) bool { return names[name] })
	}
	name := strings.ToLower(path.Base(filePath))
	stem, extensions, _ := strings.Cut(name, ".")
	language := sourcecode.DetectLanguage(name)
	isTestDirectory := isUnder(testDirectories())
	if language == "python" { // a Python module named test, such as django.test, is public
		isTestDirectory = isTestDirectory && (directories[0] == "test" || !slices.Contains(directories, "test"))
	}
	switch {
	case strings.HasSuffix(name, ".map"), strings.Contains(name, ".min."), strings.Contains(name, ".umd."),
		strings.Contains(name, ".bundle."),
		isTranslation(stem, extensions):
		return RoleDuplicate
	case strings.HasPrefix(name, "example") && strings.HasSuffix(name, "_test.go"):
		return RoleExample
	case isTestDirectory, strings.HasSuffix(name, "_test.go"), strings.Contains(name, ".test"), strings.Contains(name, ".spec."),
		name == "conftest.py", name == "tests.rs":
		return RoleTest
	case language == "" && (legalNames()[strings.Split(stem, "-")[0]] || !IsProse(filePath)), stem == "agents", stem == "claude":
		return RoleOther
	case language == "" && changelogNames()[stem]:
		return RoleChangelog
	case isUnder(internalDirectories()):
		return RoleInternal
	case isUnder(exampleDirectories()):
		return RoleExample
	case language == "":
		return RoleDocumentation
	}
	return RoleSource
}

// isTranslation reports whether a file name's stem and extensions match a translated README, such as README.zh-CN.md or
// README_ja.md.
func isTranslation(stem, extensions string) bool {
	suffix, isReadme := strings.CutPrefix(stem+"."+extensions, "readme")
	parts := strings.FieldsFunc(suffix, func(r rune) bool { return r == '.' || r == '_' || r == '-' })
	return isReadme && len(parts) > 1 && len(parts[0]) == 2 && parts[0] != "en"
}

// IsProse reports whether the file at filePath is documentation in a text format.
func IsProse(filePath string) bool {
	name := strings.ToLower(path.Base(filePath))
	switch path.Ext(name) {
	case ".rst", ".adoc":
		return true
	case ".txt", "":
		stem := strings.TrimSuffix(name, ".txt")
		return stem == "readme" || stem == "metadata" || stem == "llms" || changelogNames()[stem] ||
			strings.HasPrefix(filePath, "doc")
	}
	return markdown.IsFileName(name)
}

func isTypeScript(filePath string) bool { return sourcecode.DetectLanguage(filePath) == "ts" }

// getBuildKey returns a key for filePath that is equal for all builds of one JavaScript module, or "" for another
// language. The key of a declaration file ends in ".d".
func getBuildKey(filePath string) string {
	if language := sourcecode.DetectLanguage(filePath); language != "js" && language != "ts" {
		return ""
	}
	elements := strings.Split(strings.TrimSuffix(filePath, path.Ext(filePath)), "/")
	last := len(elements) - 1
	name := strings.NewReplacer(".esm", "", ".cjs", "", ".es", "").Replace(elements[last])
	first := 0
	for first < last && buildDirectories()[elements[first]] {
		first++
	}
	return path.Join(append(elements[first:last], name)...)
}

// isBetterBuild reports whether f is preferred to other. It compares their sizes, weighted in favor of TypeScript and
// ES modules, because a small file may contain only re-exports.
func isBetterBuild(f, other *File) bool {
	computeScore := func(f *File) int64 {
		score := f.Size
		if isTypeScript(f.Path) {
			score *= 4
		}
		if !strings.Contains(f.Path, "cjs") && !strings.Contains(f.Path, "umd") && !strings.Contains(f.Path, "commonjs") {
			score *= 2
		}
		return score
	}
	return computeScore(f) > computeScore(other)
}
