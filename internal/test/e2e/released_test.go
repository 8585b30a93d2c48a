package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// Nothing listens at these origins, so every page from them comes from the cache or an index.
const (
	releasedSite     = "http://127.0.0.2:81"
	releasedDocsSite = "http://127.0.0.2:83"
)

// startReleasedHome starts a daemon on a copy of the files that the version release stored. Each release has only one
// test, because only one daemon can listen on its stored proxy port.
func startReleasedHome(t *testing.T, release string) *testkit.Home {
	h := testkit.NewHome(t)
	testkit.RequireNoError(t, os.Remove(filepath.Join(h.Paths.Config, "config.json")))
	testkit.RequireNoError(t, os.CopyFS(h.Paths.Home, os.DirFS(filepath.Join("testdata/released", release, "home"))))
	testkit.RequireNoError(t, filepath.WalkDir(h.Paths.Home, func(path string, _ fs.DirEntry, err error) error {
		if databasePath, isCompressed := strings.CutSuffix(path, ".gz"); isCompressed {
			testkit.WriteFile(t, databasePath, string(testkit.Gunzip(t, path)))
			return os.Remove(path)
		}
		return err
	}))
	h.Serve()
	return h
}

func TestFilesFromFirstReleaseAreReadable(t *testing.T) {
	t.Parallel()
	h := startReleasedHome(t, "0.1.0")
	checkReleasedSettings(t, h, "0.1.0", "/tmp/webagentd-released-project")
	checkReleasedPages(t, h)
}

func TestFilesAndCallsFromSecondReleaseWork(t *testing.T) {
	t.Parallel()
	h := startReleasedHome(t, "0.2.0")
	checkReleasedSettings(t, h, "0.2.0", "/tmp/webagentd-released-project-0.2.0")
	assertContainsAll(t, h.MustRun("key", "list"), releasedSite+" gets Authorization")
	checkPagesWithoutBlocks(t, h)
	checkReleasedIndexes(t, h)
	checkReleasedRoutes(t, h)
}

func checkPagesWithoutBlocks(t *testing.T, h *testkit.Home) {
	const reference = releasedSite + "/reference"
	assertContainsInOrder(t, h.MustRun("fetch", "--outline", reference), "one page of several", "Options", "#options", "Limits")
	assertContainsAll(t, h.MustRun("fetch", "--section", "Limits", reference), "| size | 8 MB |")
	definition := mustFetch(h, reference+"#timeout").Content
	assertContainsAll(t, definition, "the plover waits", "The default is 30.")
	assertContainsNone(t, definition, "retries")
	assertContainsAll(t, fmt.Sprint(mustFetch(h, releasedSite+"/empty").Caveats), "holds no text")
	assertContainsAll(t, mustFetch(h, releasedSite+"/payroll").Content, "Fridays")
	for word, path := range map[string]string{"plover": "/reference", "payroll": "/payroll"} {
		assertContainsAll(t, recallInProject(h, "", word), path)
	}
}

func checkReleasedIndexes(t *testing.T, h *testkit.Home) {
	assertContainsAll(t, h.MustRun("index", "--list"), releasedSite+"/wiki/: done, 2 pages",
		releasedDocsSite+"/docs/: done, 3 pages")
	assertContainsAll(t, h.MustRun("explore", "--site", releasedDocsSite+"/docs/", "when is an idle connection closed"),
		"/docs/pool#idle", "after 90 seconds")
	assertContainsAll(t, h.MustRun("explore", "--site", releasedSite+"/wiki/", "days of annual leave"), "27 days")
	assertContainsAll(t, h.MustRun("recall", "--site", releasedDocsSite+"/docs/", "godwit"), "/docs/errors")
}

// checkReleasedRoutes sends requests as the 0.2.0 manual specifies them, without the current request types.
func checkReleasedRoutes(t *testing.T, h *testkit.Home) {
	const fetchBody = `{"url": "` + releasedSite +
		`/reference", "maxChars": 200, "offset": 0, "raw": false, "render": "never",
		"fresh": false, "links": true, "screenshot": false, "console": false, "timeout": 30}`
	const exploreBody = `{"query": "what does E42 mean", "sites": ["` + releasedDocsSite +
		`/docs/"], "excludeSites": [], "maxChars": 2000}`
	const indexBody = `{"url": "` + releasedDocsSite + `/docs/"}`
	for _, call := range []struct{ route, body, fields string }{
		{"POST /v1/fetch", fetchBody, "url title content totalChars nextOffset method cached caveats links"},
		{"POST /v1/fetch/text", fetchBody, "model"},
		{"POST /v1/explore", exploreBody, "evidence findings sources caveats trace mode"},
		{"POST /v1/explore/text", exploreBody, "model transcript verbose"},
		{"POST /v1/recall", `{"query": "plover", "count": 3, "sites": []}`, "results caveats"},
		{"POST /v1/check", `{"url": "` + releasedSite + `"}`, "verdict reason addresses"},
		{"POST /v1/index", indexBody, "url state pages queued bytes ageSeconds caveats"},
		{"GET /v1/index", "", "sites"},
		{"GET /v1/proxy", "", "url"},
		{"GET /v1/health", "", "version build pid"},
		{"GET /v1/config", "", "text"},
		{"GET /v1/engines", "", "engines"},
		{"GET /v1/status", "", "clients cache"},
		{"GET /v1/cache", "", "pages bytes"},
		{"GET /v1/openapi.json", "", "paths"},
		{"POST /v1/index/remove", indexBody, "url pages"},
		{"POST /v1/cache/clear", "{}", "pages"},
	} {
		method, path, _ := strings.Cut(call.route, " ")
		status, body := h.SendRaw(method, path, call.body)
		var reply map[string]any
		testkit.RequireNoError(t, json.Unmarshal([]byte(body), &reply))
		for field := range strings.FieldsSeq(call.fields) {
			if _, hasField := reply[field]; status != http.StatusOK || !hasField {
				t.Errorf("%s: expected the field %q, got status %d and %.300s", call.route, field, status, body)
			}
		}
	}
}

func checkReleasedPages(t *testing.T, h *testkit.Home) {
	h.MustRun("set", "backends.network.allowHosts", "localhost:5173")
	if pages := getCacheStatus(h).Pages; pages != 7 {
		t.Errorf("%d of 7 pages remain", pages)
	}
	for word, path := range map[string]string{"plover": "/guide", "dunlin": "/v1", "godwit": "/app"} {
		assertContainsAll(t, recallInProject(h, "", word), path)
	}
	assertContainsNone(t, recallInProject(h, "", "payroll")+recallInProject(h, h.Project, "payroll"), "payroll")
	assertContainsNone(t, strings.ToUpper(readCacheFile(t, h)), "SEKRET")

	for url, expected := range map[string]string{
		releasedSite + "/guide":                      "The plover follows the tide.",
		releasedSite + "/report?access_token=SEKRET": "The payroll of the survey.",
		releasedSite + "/mine?u=7":                   "The payroll of one user.",
		"http://me:hunter2@127.0.0.2:81/basic":       "The payroll behind a password.",
	} {
		assertContainsAll(t, mustFetch(h, url).Content, expected)
	}
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: releasedSite + "/guide", Raw: true}).Content,
		"<h1>Notes</h1>")
	for path, expected := range map[string]string{"/latest": "The dunlin", "/app": "All systems operational"} {
		reply := mustFetch(h, releasedSite+path)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Caveats), expected, "stale copy")
	}

	h.MustRun("unset", "backends.network.allowRanges")
	assertContainsNone(t, recallInProject(h, "", "plover"), "plover")
	mustFailFetch(h, releasedSite+"/guide", api.AddressRefused)
}

// checkReleasedSettings checks the key, settings, trust decision and proxy URL that release stored. The trust decision
// applies only to projectDir.
func checkReleasedSettings(t *testing.T, h *testkit.Home, release, projectDir string) {
	project, err := os.ReadFile("testdata/released/" + release + "/project/.webagentd/config.json")
	testkit.RequireNoError(t, err)
	testkit.WriteFile(t, projectDir+"/.webagentd/config.json", string(project))
	t.Cleanup(func() { os.RemoveAll(projectDir) })

	assertContainsAll(t, h.MustRun("key", "list"), "BRAVE_API_KEY")
	assertContainsAll(t, h.MustRun("cache"), " of 64 MB")
	assertContainsAll(t, h.MustRun("check", "--project", projectDir, "http://localhost:3000"), "allowHosts")
	proxy, err := os.ReadFile("testdata/released/" + release + "/proxy-reply.json")
	testkit.RequireNoError(t, err)
	var storedProxyReply api.ProxyReply
	testkit.RequireNoError(t, json.Unmarshal(proxy, &storedProxyReply))
	assertContainsAll(t, h.MustRun("proxy", "--project", projectDir), storedProxyReply.URL)
}
