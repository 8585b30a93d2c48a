package main

import (
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// importGraph maps each package to its imports. Names in this module have no module prefix.
type importGraph map[string][]string

func readImportGraph(t *testing.T) importGraph {
	listOutput, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := importGraph{}
	for line := range strings.Lines(string(listOutput)) {
		names := strings.Fields(line)
		for i := range names {
			names[i] = strings.TrimPrefix(names[i], "webagentd/")
		}
		graph[names[0]] = names[1:]
	}
	return graph
}

// findImportChain returns an import path from package from to package to that avoids visitedPackages, or nil.
func (g importGraph) findImportChain(from, to string, visitedPackages map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	if visitedPackages[from] {
		return nil
	}
	visitedPackages[from] = true
	for _, importedPackage := range g[from] {
		if remainingChain := g.findImportChain(importedPackage, to, visitedPackages); remainingChain != nil {
			return append([]string{from}, remainingChain...)
		}
	}
	return nil
}

func (g importGraph) requirePackages(t *testing.T, names ...string) {
	for _, name := range names {
		if _, ok := g[name]; !ok {
			t.Errorf("a rule refers to %s, which is not in the import graph", name)
		}
	}
}

const (
	sqlitePackage  = "modernc.org/sqlite"
	browserPackage = "github.com/go-rod/rod/lib/cdp"
)

// packageLayers lists the packages from the top layer down. A name also covers its subdirectories that are not listed. A
// package imports only from its own layer and those below.
var packageLayers = [][]string{
	{"cmd"},
	{"internal/daemon"},
	{"internal/doctor", "internal/install", "internal/sandbox", "ipc"},
	{"internal/present", "config"},
	{"internal/research/explore"},
	{"internal/research/packages"},
	{"internal/research/site"},
	{"search", "fetch"},
	{"internal/research"}, // has no network access; package search ranks its merged results with it
	{"fetch/load"},
	{"fetch/cache", "fetch/download", "fetch/freshness", "fetch/reader"},
	{"fetch/convert", "headless"},
	{"internal/base/backend"},
	{"guard"},
	{"upstream"},
	{"internal/text"},
	{"fetch/page"},
	{"ipc/api"},
	{"internal/base"},
}

// findLayer returns the index in layers of package name, or -1 for a package of another module.
func findLayer(name string) int {
	for ; name != "."; name = path.Dir(name) {
		if i := slices.IndexFunc(packageLayers, func(layer []string) bool { return slices.Contains(layer, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestImportsPointDownward(t *testing.T) {
	listOutput, err := exec.Command("go", "list", "-deps", "-f", `{{if .Module}}{{if .Module.Main}}{{.ImportPath}}{{end}}{{end}}`, ".").
		Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := readImportGraph(t)
	for name := range strings.FieldsSeq(strings.ReplaceAll(string(listOutput), "webagentd/", "")) {
		if findLayer(name) < 0 {
			t.Errorf("%s is not in packageLayers", name)
		}
		for _, importedPackage := range graph[name] {
			if layer := findLayer(importedPackage); layer >= 0 && layer < findLayer(name) {
				t.Errorf("%s imports %s, which is in a higher layer", name, importedPackage)
			}
		}
	}
}

func TestForbiddenImports(t *testing.T) {
	graph := readImportGraph(t)
	for _, rule := range []struct {
		importers, forbiddenImports []string
		reason                      string
	}{
		{[]string{"ipc/client", "ipc/mcp"}, []string{"config", "guard", "search", "fetch", sqlitePackage, browserPackage},
			"clients are thin: the daemon does the work"},
		{[]string{"fetch/convert/html", "internal/research/rank", "internal/research/excerpt", "internal/research/model", "internal/research/versions", "internal/present"}, []string{"guard", "upstream", "os/exec", sqlitePackage},
			"what handles a page's text has no way out"},
		{[]string{"fetch/download"}, []string{"fetch/convert"}, "a download does not interpret its body"},
		{[]string{"fetch/load"}, []string{"fetch/cache", "fetch/reader"},
			"a crawl downloads without the cache or the readers"},
	} {
		graph.requirePackages(t, slices.Concat(rule.importers, rule.forbiddenImports)...)
		for _, from := range rule.importers {
			for _, forbiddenImport := range rule.forbiddenImports {
				if chain := graph.findImportChain(from, forbiddenImport, map[string]bool{}); chain != nil {
					t.Errorf("%s: %s", strings.Join(chain, " -> "), rule.reason)
				}
			}
		}
	}
}

func TestRestrictedImporters(t *testing.T) {
	graph := readImportGraph(t)
	for _, rule := range []struct {
		restrictedPackage string
		allowedImporters  []string
		reason            string
	}{
		{"config", []string{"cmd/webagentd", "config/edit", "internal/daemon", "internal/doctor"}, "other packages take their own small options"},
		{"internal/daemon", []string{"cmd/webagentd"}, "it owns the long-lived state"},
		{"charm.land/huh/v2", []string{"cmd/webagentd"}, "only a command has a terminal"},
		{sqlitePackage, []string{"internal/base/sqlitedb"}, "one package opens databases"},
		{browserPackage, []string{"headless"}, "one package drives the browser"},
	} {
		graph.requirePackages(t, rule.restrictedPackage)
		for _, importer := range slices.Sorted(maps.Keys(graph)) {
			if slices.Contains(graph[importer], rule.restrictedPackage) && !slices.Contains(rule.allowedImporters, importer) {
				t.Errorf("%s imports %s: %s", importer, rule.restrictedPackage, rule.reason)
			}
		}
	}
}
