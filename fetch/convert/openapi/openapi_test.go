package openapi

import (
	"fmt"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

func mustConvertSpec(t *testing.T, source string) *page.Page {
	t.Helper()
	if !IsSpec([]byte(source)) {
		t.Fatal("IsSpec returned false")
	}
	p, err := Read(t.Context(), []byte(source), &url.URL{Scheme: "https", Host: "a.example", Path: "/spec"})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestIsSpecRejectsOtherFiles(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		`{"dependencies": {"swagger": "2.0.1"}, "paths": {}}`, "openapi: ./spec.yaml\npaths: [src]\n", "swagger: \"2.0\"\n",
		"Write this:\n\n    openapi: 3.0.0\n    paths: {}\n",
	} {
		if IsSpec([]byte(source)) {
			t.Errorf("%q is detected as a spec", source)
		}
	}
}

func TestAliasAndReferenceExpansionIsLimited(t *testing.T) {
	t.Parallel()
	const head = "openapi: 3.0.0\npaths: {/a: {get: {responses: {200: {schema: {$ref: '#/definitions/s0'}}}}}}\n"
	aliases := head + "a0: &a0 [x]\n"
	references := head + "definitions:\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		next := fmt.Sprintf("{$ref: '#/definitions/s%d'}", (i+1)%40)
		references += fmt.Sprintf(
			"  s%d: {allOf: [%s, %[2]s], properties: {a: %[2]s, b: {items: %[2]s}, c: {allOf: [%[2]s, {properties: {d: %[2]s}}]}}}\n",
			i,
			next,
		)
	}
	for _, source := range []string{aliases, head + "a: &a [*a]", head + "a: [" + strings.Repeat("1,", maxSourceValues) + "]", `{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}"} {
		if _, err := Read(t.Context(), []byte(source), nil); errcode.CodeOf(err) != errcode.TooLarge {
			t.Errorf("%.100q returned %v", source[len(source)-20:], err)
		}
	}
	if p := mustConvertSpec(t, references); len(p.Content) > 200_000 {
		t.Errorf("cyclic references produced %d bytes", len(p.Content))
	}
}

func TestLargeSpecsOnlyNameTheirSchemas(t *testing.T) {
	t.Parallel()
	source := "openapi: 3.0.0\ndefinitions: {Big: {properties: {a: {description: " + strings.Repeat("a", 1<<20) + "}}}}\npaths:\n"
	for i := range 40 {
		source += fmt.Sprintf("  /%d: {get: {responses: {200: {schema: {$ref: '#/definitions/Big'}}}}}\n", i)
	}
	if _, last, _ := strings.Cut(
		mustConvertSpec(t, source).Content,
		"### GET /39",
	); !strings.Contains(
		last,
		"- Big, see its schema",
	) {
		t.Errorf("the last operation is %.200q", last)
	}
}

func TestFindViewer(t *testing.T) {
	t.Parallel()
	const spec = `{"openapi": "3.0.0", "info": {"title": "a } b"}, "servers": [{"url": "/v1"}], "paths": {}}`
	newViewer := func(addresses ...string) *Viewer { return &Viewer{SpecURLs: addresses} }
	buildScript := func(code string) string { return "<script>" + code + "</script>" }
	for page, expected := range map[string]*Viewer{
		buildScript(`SwaggerUIBundle({oauth2RedirectUrl: "/no", /* url: "/no" */ url: '/a\u002Db'})`):                                              newViewer("/a-b"),
		buildScript("const where = window.location.origin + '/a'; SwaggerUIBundle({url: where, dom_id: '#a'})"):                                    newViewer("/a"),
		buildScript(`c = JSON.parse('{"urls":[{"url":"a","name":"A"},{"url":"b","name":"B"}],"urls.primaryName":"B"}'); SwaggerUIBundle(c)`):       newViewer("b", "a"),
		buildScript(`SwaggerUIBundle({url: "/demo", "configUrl": "/c"})`):                                                                          {SpecURLs: []string{"/demo"}, ConfigURLs: []string{"/c"}},
		buildScript("var s = " + spec + "; SwaggerUIBundle({spec: s})"):                                                                            {InlineSpec: []byte(spec)},
		`<base href="/b/"><div id="swagger-ui"></div><script src="swagger-ui-bundle.js"></script><script src="./swagger-initializer.js"></script>`: {BaseHref: "/b/", ConfigURLs: []string{"./swagger-initializer.js"}},
		`<redoc spec-url="/a?b=1&amp;c"></redoc>`:                                                                                                  newViewer("/a?b=1&c"),
		buildScript(`Redoc.init("/a", {}, element)`):                                                                                               newViewer("/a"),
		`<div class="redoc-wrap">Text</div>` + buildScript(`const __redoc_state = {"spec": {"data": `+spec+`}};`):                                  {InlineSpec: []byte(spec), IsRendered: true},
		`<rapi-doc spec-url="/a"></rapi-doc>`:                                                                                                      newViewer("/a"),
		`<script id="api-reference" data-url="/a"></script>`:                                                                                       newViewer("/a"),
		`<script id="api-reference" data-configuration='{"spec":{"url":"/a"}}'></script>`:                                                          newViewer("/a"),
		`<script id="api-reference" type="application/json">` + spec + "</script>":                                                                 {InlineSpec: []byte(spec)},
		buildScript(`Scalar.createApiReference("#app", {servers: [{url: "/no"}], sources: [{url: "/a"}]})`):                                        newViewer("/a"),
		buildScript(`SwaggerUIBundle({url: "/specs/" + version})`):                                                                                 nil,
		buildScript(`let u = "/a"; if (b) u = "/b"; SwaggerUIBundle({url: u})`):                                                                    nil,
		`<pre>&lt;redoc spec-url="/a"> SwaggerUIBundle({url: "/a"})</pre><!-- <redoc spec-url="/a"> -->`:                                           nil,
	} {
		d, err := dom.Parse([]byte(page), nil, dom.MaxNodes)
		if err != nil {
			t.Fatal(err)
		}
		actual := FindViewer(d, nil)
		if actual != nil && actual.InlineSpec != nil {
			actual.SpecURLs = nil
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s\n got %+v\nexpected %+v", page, actual, expected)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"openapi-2.json", "openapi-3.yaml", "callback-responses.yaml"} {
		source, err := os.ReadFile("../testdata/golden/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(source))
	}
	f.Fuzz(func(t *testing.T, source string) {
		if p, err := Read(t.Context(), []byte(source), nil); err == nil && !strings.HasPrefix(p.Content, "OpenAPI") {
			t.Fatalf("got %q", p.Content)
		}
	})
}

func FuzzReadScript(f *testing.F) {
	f.Add(
		`var a = "/a"; f({url: a, urls: [{url: location.origin + '/b', name: "\u0062"}], s: JSON.parse('{"openapi":"3.0","paths":{}}')}) // end`,
	)
	f.Fuzz(func(t *testing.T, script string) {
		var v Viewer
		v.ReadScript(script)
		if len(v.SpecURLs) > maxViewerURLs || v.InlineSpec != nil && !IsSpec(v.InlineSpec) {
			t.Fatalf("got %+v", v)
		}
	})
}
