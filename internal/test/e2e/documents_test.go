package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const ordersSpec = `openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders:
    post:
      summary: Place an order for any number of kettles
      requestBody: {content: {application/json: {schema: {properties: {quantity: {type: integer}}}}}}
  /orders/{id}/x:
    post: {summary: Cancel, description: The money is refunded within three days.}
`

func readOfficeSample(t *testing.T, name string) (path, body string) {
	path = filepath.Join(testkit.FindRepositoryRoot(), "fetch/convert/testdata/golden", name)
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	return path, string(content)
}

func fetchView(h *testkit.Home, url string, view api.View) string {
	return testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: view}).Content
}

func TestViewsApplyToSpecsAndSlides(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	h := testkit.Start(t, web.Config)
	spec := web.ServeSite(testkit.NewStaticHandler("application/yaml", ordersSpec))
	assertContainsAll(t, fetchView(h, spec, api.View{Outline: true}), "- POST /orders — Place an order",
		"- POST /orders/{id}/x — Cancel")
	for _, name := range []string{"POST /orders", "post /orders"} {
		operation := fetchView(h, spec, api.View{Section: name})
		assertContainsAll(t, operation, "`quantity` (integer)")
		assertContainsNone(t, operation, "refunded")
	}
	assertContainsAll(t, fetchView(h, spec, api.View{Find: "refunded"}), "POST /orders/{id}/x — Cancel, at offset")
	assertContainsAll(t, fetchView(h, spec, api.View{Query: "when is the money refunded?"}), "three days")
	source := testkit.MustCall(h, api.Fetch,
		api.FetchRequest{URL: spec, Raw: true, View: api.View{Section: "paths./orders.post.summary"}})
	if expected := "      summary: Place an order for any number of kettles"; source.Content != expected {
		t.Errorf("a path in the source returned %q", source.Content)
	}

	path, body := readOfficeSample(t, "python.pptx")
	slides := web.ServeSite(testkit.NewStaticHandler("application/octet-stream", body))
	for _, slide := range []string{fetchView(h, slides+"/#slide-2", api.View{}), h.MustRun("extract", path, "--section", "Goals")} {
		assertContainsAll(t, slide, "## Slide 2: Goals", "Mention the recall.")
		assertContainsNone(t, slide, "Figures")
	}
}

func TestDataFileViewsUseKeyPaths(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var versions []string
	for i := range 5000 {
		versions = append(versions, fmt.Sprintf(`"1.%d.0":{"engines":{"node":">=%[1]d"}}`, i))
	}
	body := `{"name":"kettle","versions":{` + strings.Join(versions, ",") + `},"license":"MIT"}`
	url := testkit.ServeSite(t, testkit.NewStaticHandler("application/json", body))
	if actual := fetchView(h, url, api.View{MaxChars: new(0)}); actual != body {
		t.Errorf("with no view, the file changed: %.200s", actual)
	}
	assertContainsAll(t, fetchView(h, url, api.View{Outline: true}), `- name: "kettle"`, "- versions (5000 keys, ",
		`  - versions["1.0.0"] (1 key`, "(4975 more)", `- license: "MIT"`)
	if actual := fetchView(h, url, api.View{Section: "versions.1.4321.0.engines"}); actual != `{"node":">=4321"}` {
		t.Errorf("the section is %s", actual)
	}
	assertContainsAll(t, fetchView(h, url, api.View{Find: ">=4321"}), `[versions["1.4321.0"].engines.node, at offset`)
	missingKeyErr := testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: url, View: api.View{Section: "licence"}},
		api.InvalidRequest)
	assertContainsAll(t, missingKeyErr.Hint, `"name", "versions", "license"`)

	var services strings.Builder
	for i := range 100 {
		fmt.Fprintf(&services, "service%d:\n  image: worker\n  replicas: %[1]d\n\n", i)
	}
	valuesURL := testkit.ServeSite(t,
		testkit.NewStaticHandler("application/yaml", services.String()+"cache:\n  eviction: oldest first\n"))
	assertContainsAll(t, fetchView(h, valuesURL, api.View{Query: "cache eviction"}), "[From ", "eviction: oldest first")

	file := filepath.Join(testkit.TempDir(t), "pyproject.toml")
	testkit.WriteFile(t, file, "[tool.a]\nx = 1\n[project]\nname = 'b'\n[tool.c]\ny = 2\n")
	assertContainsAll(t, h.MustRun("extract", file, "--section", "tool"), "[tool.a]\nx = 1\n[tool.c]\ny = 2")
}

func TestSectionNamesThePathThatItResolvedTo(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	url := testkit.ServeSite(t, testkit.NewStaticHandler("application/json", `{
		"overrides": {"old-widget": {"dependencies": {"react": "16.0.0"}}},
		"a.b": "literal", "a": {"b": "nested"}, "port": 80, "port": 8080}`))
	const fullPath = "this is overrides.old-widget.dependencies.react"
	for _, c := range []struct {
		view            api.View
		content, caveat string
	}{
		{api.View{Section: "dependencies.react"}, `"16.0.0"`, fullPath},
		{api.View{Section: "/dependencies/react"}, `"16.0.0"`, fullPath},
		{api.View{Section: "react", Outline: true}, `"16.0.0"`, fullPath},
		{api.View{Section: "overrides.old-widget.dependencies.react"}, `"16.0.0"`, ""},
		{api.View{Section: "a.b"}, `"nested"`, ""},
		{api.View{Section: `["a.b"]`}, `"literal"`, ""},
		{api.View{Section: "port"}, "8080", "occurs more than once"},
	} {
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: c.view})
		caveats := strings.Join(reply.Caveats, "\n")
		if reply.Content != c.content || !strings.Contains(caveats, c.caveat) || c.caveat == "" && caveats != "" {
			t.Errorf("section %q: got %s with caveats %q", c.view.Section, reply.Content, caveats)
		}
	}
	file := filepath.Join(testkit.TempDir(t), "values.yaml")
	testkit.WriteFile(t, file, "staging:\n  db:\n    host: db.test\n")
	output := h.Run("extract", file, "--section", "db.host")
	assertContainsAll(t, output.Stdout+output.Stderr, "host: db.test", "this is staging.db.host")
}

func TestRepositoryFilesAreConvertedByFormat(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	_, workbook := readOfficeSample(t, "libreoffice.xlsx")
	for name, body := range map[string]string{
		"api.yaml": ordersSpec, "sales.xlsx": workbook, "package.json": `{"scripts": {"test": "go test"}}`, "Makefile": "## build\nall:\n",
		"tour.ipynb": `{"cells": [{"cell_type": "code", "source": ["boil()\n", "pour()"]}], "nbformat": 4}`,
	} {
		site.handle("raw.githubusercontent.com/o/r/main/"+name, testkit.NewStaticHandler("text/plain", body))
	}
	site.handle("api.github.com/gists/1", newJSONHandler(`{"comments": 0, "files": {"a.ipynb": {"content": %q}}}`,
		`{"cells": [{"cell_type": "markdown", "source": "# Tour"}], "nbformat": 4}`))
	assertContainsAll(t, fetchView(h, "https://gist.github.com/u/1", api.View{}), "## a.ipynb\n\n### Tour")
	const blob = "https://github.com/o/r/blob/main/"
	assertContainsAll(t, fetchView(h, blob+"api.yaml", api.View{Section: "POST /orders"}), "`quantity` (integer)")
	assertContainsAll(t, fetchView(h, blob+"sales.xlsx", api.View{}), "| 29 Feb 2024 | $1,234.50 |")
	for actual, expected := range map[string]string{
		fetchView(h, blob+"tour.ipynb", api.View{}):                                                 "```\nboil()\npour()\n```",
		fetchView(h, blob+"package.json", api.View{Section: "scripts.test"}):                        `"go test"`,
		fetchView(h, blob+"api.yaml#L3-L4", api.View{}):                                             "paths:\n  /orders:\n",
		testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: blob + "api.yaml", Raw: true}).Content: ordersSpec,
	} {
		if actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestViewersAreReadFromTheirSpec(t *testing.T) {
	t.Parallel()
	const swaggerUI = `<!doctype html><div id="swagger-ui"></div><script src="swagger-ui-bundle.js"></script><script src="%s"></script>`
	var summary atomic.Value
	summary.Store("Cancel")
	guide := strings.Repeat("Every call needs a key, which the console hands out. ", 8)
	forbiddenURL := testkit.ListenForbidden(t)
	pages := map[string]string{
		"/spring/":                       fmt.Sprintf(swaggerUI, "swagger-initializer.js"),
		"/spring/swagger-initializer.js": `SwaggerUIBundle({url: "/demo.json", "configUrl": "/config"})`,
		"/config":                        `{"urls": [{"url": "../spec", "name": "shop"}, {"url": "/admin.json", "name": "admin"}]}`,
		"/express/":                      fmt.Sprintf(swaggerUI, "swagger-ui-init.js"),
		"/express/swagger-ui-init.js":    `var o = {"swaggerDoc": {"openapi": "3.0.0", "paths": {"/inline": {"get": {}}}}}; SwaggerUIBundle({url: url})`,
		"/guide":                         `<!doctype html><main><p>` + guide + `</p><redoc spec-url="/spec"></redoc></main>`,
		"/refused":                       `<!doctype html><rapi-doc spec-url="` + forbiddenURL + `/spec"></rapi-doc><script src="a.js"></script>`,
	}
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/spec" {
			fmt.Fprint(w, strings.Replace(ordersSpec, "Cancel", summary.Load().(string), 1))
			return
		}
		w.Header().Set("ETag", `"same"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(pages[r.URL.Path]))
	})
	h := testkit.Start(t, `{"backends": {"headless": {"provider": "off"}}}`)
	fetchContentAndCaveats := func(path string) string {
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site + path})
		return reply.Content + "\n" + strings.Join(reply.Caveats, "\n")
	}
	assertContainsAll(t, fetchContentAndCaveats("/spring/"), "Spec: "+site+"/spec", "### POST /orders —",
		"other specs, which can be fetched: "+site+"/admin.json")
	assertContainsAll(t, fetchContentAndCaveats("/express/"), "### GET /inline")
	assertContainsAll(t, fetchContentAndCaveats("/guide"), "which the console hands out.", "— Cancel")
	summary.Store("Withdraw")
	assertContainsAll(t, fetchContentAndCaveats("/guide"), "— Withdraw")
	assertContainsAll(t, fetchContentAndCaveats("/refused"), "the API spec that this page shows could not be read: ",
		"builds its content with JavaScript")
}
