package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"webagentd/internal/test/testkit"
)

const (
	editorsQuestion = "how long does the kettle take to boil water"
	editorsAnswer   = "The kettle takes four minutes to boil a litre of water."
)

// editorsFixture is a test site with a guide page, and a search endpoint that returns that page.
type editorsFixture struct {
	siteURL, configJSON           string
	stallSignal, disconnectSignal chan struct{} // signalled when /stall is requested, and when its client disconnects
}

func newEditorsFixture(t *testing.T) *editorsFixture {
	web := &editorsFixture{stallSignal: make(chan struct{}, 8), disconnectSignal: make(chan struct{}, 8)}
	page := func(title, body string) http.HandlerFunc {
		return testkit.NewStaticHandler("text/html; charset=utf-8",
			"<title>"+title+"</title><main><h1>"+title+"</h1>"+body+"</main>")
	}
	var japanese strings.Builder
	for n := range 300 {
		fmt.Fprintf(&japanese, "<p>第%d段落。やかんで一リットルの水を沸かすには%d分かかります。蓋は閉めてください。</p>", n, n)
	}
	pages := http.NewServeMux()
	pages.Handle("/guide", page("Kettle guide", "<h2>Boiling</h2><p>"+editorsAnswer+"</p><h2>Care</h2>"+
		strings.Repeat("<p>Descale it with vinegar each month, rinse it twice, and leave the lid open until it is dry.</p>", 6)))
	pages.Handle("/japanese", page("やかん", japanese.String()))
	pages.Handle("/red.png", testkit.NewStaticHandler("image/png", encodeRedPNG(t, 8, 8)))
	pages.HandleFunc("/stall", func(_ http.ResponseWriter, r *http.Request) {
		web.stallSignal <- struct{}{}
		<-r.Context().Done()
		web.disconnectSignal <- struct{}{}
	})
	web.siteURL = testkit.ServeSite(t, pages.ServeHTTP)
	searchEndpoint := testkit.ServeEndpoint(t, testkit.NewStaticHandler("application/json",
		`{"results": [{"title": "Kettle guide", "url": "`+web.siteURL+`/guide", "content": "How a kettle boils water"}]}`))
	web.configJSON = `{"backends": {"search": {"provider": "searxng", "baseUrl": "` + searchEndpoint + `"}, "headless": {"provider": "off"}}}`
	return web
}

// lookupHomeEnv returns the value of the variable name in home.Env.
func lookupHomeEnv(home *testkit.Home, name string) (value string) {
	for _, entry := range home.Env {
		if suffix, ok := strings.CutPrefix(entry, name+"="); ok {
			value = suffix
		}
	}
	return value
}

// newUserCommand returns a command that runs program as the home's user, with webagentd on PATH.
func newUserCommand(home *testkit.Home, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = home.Project
	command.Env = append(home.Command().Env, "PATH="+filepath.Dir(testkit.GetBinaryPath())+":"+lookupHomeEnv(home, "PATH"))
	return command
}

func mustRunCommand(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output := testkit.Run(t, command)
	if output.Status != 0 {
		t.Fatalf("%q exited with %d:\n%s%s", command.Args, output.Status, output.Stdout, output.Stderr)
	}
	return output.Stdout
}

// requireNode returns the path of the Node executable that scripts/node-clients installed.
func requireNode(t *testing.T) string {
	t.Helper()
	node := filepath.Join(testkit.FindRepositoryRoot(), ".cache", "node", "bin", "node")
	for _, path := range []string{node, "testdata/node/node_modules/.installed-lock"} {
		if _, err := os.Stat(path); err != nil {
			testkit.SkipOrFailMissing(t, "Node with the test clients (scripts/node-clients)")
		}
	}
	return node
}

func TestRealClients(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"mcp.test.ts", "pi.test.ts"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			node := requireNode(t)
			web := newEditorsFixture(t)
			home := testkit.NewHome(t, web.configJSON, `{"backends": {"headless": {"provider": "local-browser"}}}`)
			command := newUserCommand(home, node, "--test-reporter=tap",
				filepath.Join(testkit.FindRepositoryRoot(), "internal/test/e2e/testdata/node", script))
			command.Env = append(command.Env, "SITE="+web.siteURL, "QUESTION="+editorsQuestion, "ANSWER="+editorsAnswer)
			report := mustRunCommand(t, command)
			assertContainsAll(t, report, "\nok 1 ", "# fail 0", "# cancelled 0", "# skipped 0")
		})
	}
}

func TestExampleProgramsRun(t *testing.T) {
	t.Parallel()
	examples := filepath.Join(testkit.FindRepositoryRoot(), "examples")
	for name, commandLine := range map[string]func(t *testing.T, site string) []string{
		"curl": func(t *testing.T, site string) []string {
			testkit.RequireProgram(t, "curl")
			return []string{examples + "/curl/search-and-read", site + "/guide"}
		},
		"node": func(t *testing.T, _ string) []string {
			return []string{requireNode(t), examples + "/node/explore.mjs", editorsQuestion}
		},
		"go": func(t *testing.T, _ string) []string {
			program := filepath.Join(t.TempDir(), "example")
			mustRunCommand(t, exec.Command("go", "build", "-ldflags=-s -w", "-o", program, examples+"/go"))
			return []string{program, editorsQuestion}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			web := newEditorsFixture(t)
			line := commandLine(t, web.siteURL)
			output := mustRunCommand(t, newUserCommand(testkit.NewHome(t, web.configJSON), line[0], line[1:]...))
			assertContainsAll(t, output, web.siteURL+"/guide", editorsAnswer)
		})
	}
}

func TestOpenAPIDescribesRealTraffic(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	home := testkit.Start(t, web.configJSON)
	_, text := home.SendRaw("GET", "/v1/openapi.json", "")
	// The document's schemas become the definitions of one JSON Schema, so that messages can be validated against them.
	type content struct {
		Content map[string]struct{ Schema *jsonschema.Schema }
	}
	var document struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
		Paths      map[string]map[string]struct {
			RequestBody content
			Responses   map[string]content
		}
	}
	testkit.RequireNoError(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &document))
	validate := func(contentSpec content, body string) error {
		schema := contentSpec.Content["application/json"].Schema
		resolvedSchema, err := (&jsonschema.Schema{AllOf: []*jsonschema.Schema{schema}, Defs: document.Components.Schemas}).Resolve(
			nil,
		)
		testkit.RequireNoError(t, err)
		var value any
		testkit.RequireNoError(t, json.Unmarshal([]byte(body), &value))
		return resolvedSchema.Validate(value)
	}

	question := `{"query": "` + editorsQuestion + `"}`
	guideRequest := `{"url": "` + web.siteURL + `/guide", "maxChars": 0}`
	for _, call := range []struct{ path, body, response string }{
		{"/v1/search", question, "200"}, {"/v1/fetch", guideRequest, "200"}, {"/v1/explore", question, "200"},
		{"/v1/explore/text", question, "200"}, {"/v1/recall", question, "200"}, {"/v1/check", `{"url": "` + web.siteURL + `"}`, "200"},
		{"/v1/health", "", "200"}, {"/v1/status", "", "200"}, {"/v1/engines", "", "200"}, {"/v1/config", "", "200"},
		{"/v1/fetch", `{"url": "` + web.siteURL + `/missing"}`, "default"},
	} {
		method := map[bool]string{true: "GET", false: "POST"}[call.body == ""]
		operation := document.Paths[call.path][strings.ToLower(method)]
		if call.body != "" {
			testkit.RequireNoError(t, validate(operation.RequestBody, call.body))
		}
		_, reply := home.SendRaw(method, call.path, call.body)
		if err := validate(operation.Responses[call.response], reply); err != nil {
			t.Errorf("%s returned %s: %v", call.path, reply, err)
		}
	}
	for _, invalidBody := range []string{`{}`, `{"url": "x", "colour": 1}`, `{"url": "x", "render": "maybe"}`} {
		if validate(document.Paths["/v1/fetch"]["post"].RequestBody, invalidBody) == nil {
			t.Errorf("the description allows the fetch %s", invalidBody)
		}
	}

	manual, err := os.ReadFile(filepath.Join(testkit.FindRepositoryRoot(), "docs", "api.md"))
	testkit.RequireNoError(t, err)
	for path := range document.Paths {
		if !strings.Contains(string(manual), path+"`") {
			t.Errorf("docs/api.md does not mention %s", path)
		}
	}
}
