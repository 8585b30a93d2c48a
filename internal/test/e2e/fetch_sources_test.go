package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const appShellHTML = `<!doctype html><title>App</title><div id="root"></div><script>
root.innerHTML = "<main><h1>App</h1><p>" +
	"Written by a script, long after the download ended. ".repeat(8) + "</p></main>"</script>`

func TestFetchRendersOnlyWhenNecessary(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
	h := testkit.Start(t)
	mux := http.NewServeMux()
	mux.Handle("/article", testkit.NewStaticHandler("text/html", buildArticleHTML("Plain text.")))
	mux.Handle("/app", newResponseHandler(200, appShellHTML, "Content-Type", "text/html", "Cache-Control", "max-age=600"))
	mux.Handle("/data", testkit.NewStaticHandler("application/json", `{"a": 1}`))
	mux.Handle("/tabs", newResponseHandler(200,
		buildArticlePage(`<div role=tablist><button role=tab aria-selected=true aria-controls=a>Node</button>
		<button role=tab aria-controls=b onclick="b.hidden = false; b.innerHTML = '<p>Run pip install.'">Python</button></div>
		<div role=tabpanel id=a><p>Run npm install.</div><div role=tabpanel id=b hidden></div>`), "Content-Type",
		"text/html", "Cache-Control", "max-age=600"))
	site := testkit.ServeSite(t, mux.ServeHTTP)
	fetchAndAssertMethod := func(path string, render api.Render, expected api.Method) *api.FetchReply {
		t.Helper()
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site + path, Render: render})
		if reply.Method != expected {
			t.Errorf("%s with render %s was read by %s", path, render, reply.Method)
		}
		return reply
	}

	fetchAndAssertMethod("/article", api.RenderAuto, api.MethodHTTP)
	assertContainsAll(t, fmt.Sprint(fetchAndAssertMethod("/app", api.RenderNever, api.MethodHTTP).Caveats), "JavaScript")
	assertContainsAll(t, fetchAndAssertMethod("/app", api.RenderAuto, api.MethodHeadless).Content, "Written by a script")
	assertContainsNone(t, fetchAndAssertMethod("/app", api.RenderNever, api.MethodHTTP).Content, "Written by a script")
	assertCached(t, fetchAndAssertMethod("/app", api.RenderAuto, api.MethodHeadless), true)
	assertContainsAll(t, fmt.Sprint(fetchAndAssertMethod("/tabs", api.RenderNever, api.MethodHTTP).Caveats), "Python")
	assertCached(t, fetchAndAssertMethod("/tabs", api.RenderNever, api.MethodHTTP), true)
	assertContainsAll(t, fetchAndAssertMethod("/tabs", api.RenderAuto, api.MethodHeadless).Content, "Run pip install.")
	assertCached(t, fetchAndAssertMethod("/tabs", api.RenderAuto, api.MethodHeadless), true)
	assertContainsAll(t, fetchAndAssertMethod("/article", api.RenderAlways, api.MethodHeadless).Content, "Plain text.")
	assertContainsAll(t, fetchAndAssertMethod("/data", api.RenderAlways, api.MethodHTTP).Content, `{"a": 1}`)
}

// startFirecrawlHome starts a daemon whose Firecrawl server responds with the returned status, or stalls while that is
// 0.
func startFirecrawlHome(t *testing.T, web *testkit.PublicWeb, fallback string) (*testkit.Home, *atomic.Int64) {
	var status atomic.Int64
	status.Store(http.StatusOK)
	server := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if status.Load() == 0 {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(int(status.Load()))
		fmt.Fprintf(w, `{"success": true, "data": {"markdown": "scraped for %s", "metadata": {"statusCode": 200}}}`,
			r.Header.Get("Authorization"))
	})
	return testkit.Start(t, web.Config,
		fmt.Sprintf(`{"backends": {"fetch": {"provider": "firecrawl", "baseUrl": %q %s}}}`, server, fallback)), &status
}

func TestFirecrawlWithoutFallbackNeverContactsSite(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	h, status := startFirecrawlHome(t, web, "")
	var requestCount atomic.Int64
	site := web.ServeSite(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) })
	for _, render := range []api.Render{api.RenderAuto, api.RenderAlways} {
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Render: render})
		if reply.Method != api.MethodFirecrawl {
			t.Errorf("got %+v", reply)
		}
	}
	mustFailFetch(h, "http://"+testkit.ListenForbidden(t), api.AddressRefused)
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: site, Screenshot: true, Render: api.RenderNever}, api.NoBackend)
	status.Store(http.StatusBadGateway)
	mustFailFetch(h, site+"/other", api.BackendFailed)
	if requestCount.Load() != 0 {
		t.Errorf("the site received %d requests", requestCount.Load())
	}
}

func TestFirecrawlReceivesNoPrivateHostOrSecret(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	h, _ := startFirecrawlHome(t, web, "")
	for _, url := range []string{testkit.ServeSite(t, serveCacheablePage), web.ServeSite(serveCacheablePage) + "/report?token=SEKRET"} {
		if reply := mustFetch(h, url); reply.Method != api.MethodHTTP || len(reply.Caveats) > 0 {
			t.Errorf("%s returned %+v", url, reply)
		}
	}
	for _, url := range []string{"http://wiki/plans", "http://wiki.corp/plans", "http://db.prod.internal./plans"} {
		mustFailFetch(h, url, api.HTTPStatus) // from the proxy, which has no such site
	}
}

func TestFirecrawlFailureFallsBackToDownload(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	h, status := startFirecrawlHome(t, web, `, "fallback": "http"`)
	site := web.ServeSite(serveCacheablePage)
	for _, failureStatus := range []int64{http.StatusBadRequest, http.StatusServiceUnavailable, 0} {
		status.Store(failureStatus)
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site + "/a", Common: api.Common{Timeout: 4}})
		assertContainsAll(t, fmt.Sprint(reply.Method, reply.Content, reply.Caveats), "http", "kept text", "Firecrawl failed")
	}
	status.Store(http.StatusOK)
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site + "/a", View: api.View{Offset: 5}}).Content,
		"text of /a")
	assertContainsAll(t, mustFetch(h, site+"/a").Content, "scraped")
}

func TestCachedPagesAreScopedToAPIKey(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	h, _ := startFirecrawlHome(t, web, "")
	site := web.ServeSite(serveCacheablePage)
	h.Client.Variables["PI_WEB_AGENT_FIRECRAWL_API_KEY"] = "first"
	mustFetch(h, site)
	recall := api.RecallRequest{Query: "scraped"}
	if recallResults := testkit.MustCall(h, api.Recall, recall).Results; len(recallResults) != 1 {
		t.Errorf("with the same key, recall found %+v", recallResults)
	}
	otherKeyCommand := h.Command("recall", "scraped")
	otherKeyCommand.Env = append(otherKeyCommand.Env, "PI_WEB_AGENT_FIRECRAWL_API_KEY=second")
	assertContainsNone(t, testkit.Run(t, otherKeyCommand).Stdout, "first")
	otherKeyCommand = h.Command("fetch", "--offset", "1", site)
	otherKeyCommand.Env = append(otherKeyCommand.Env, "PI_WEB_AGENT_FIRECRAWL_API_KEY=second")
	assertContainsAll(t, testkit.Run(t, otherKeyCommand).Stdout, "Bearer second")
}

func TestReadersFollowRedirectPolicyAndCacheRules(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	h := startProxiedHome(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case isDown.Load():
			panic(http.ErrAbortHandler)
		case r.Host == "short.test":
			http.Redirect(w, r, "https://github.com/o/r/blob/main/notes.txt", http.StatusFound)
		default:
			fmt.Fprintf(w, "one\ntwo from %s\n", r.Host)
		}
	}, "short.test", "github.com", "raw.githubusercontent.com")
	const file = "https://github.com/o/r/blob/main/notes.txt"

	reply := mustFetch(h, "https://short.test/x#L2")
	assertContainsAll(t, string(reply.Method)+reply.Content, "github", "two from raw.")
	assertContainsNone(t, reply.Content, "one")
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: file, Raw: true}).Content, "two from raw.")
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: "https://github.com/o/r", Raw: true}).Content,
		"two from github.com")

	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"),
		`{"backends": {"network": {"denyHosts": ["github.com"]}}}`)
	testkit.MustFail(h, api.Fetch, api.FetchRequest{Common: api.Common{Project: h.Project}, URL: file}, api.AddressRefused)

	h.MustRun("set", "network.allowHosts", "github.com") // an allow-listed host's pages are never fresh
	testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: file, Fresh: true})
	isDown.Store(true)
	reply = mustFetch(h, file)
	assertContainsAll(t, fmt.Sprint(reply.Content, reply.Caveats), "two from raw.", "stale copy")
}

func TestFetchReadsSavedPagesFromNginx(t *testing.T) {
	t.Parallel()
	pages := testkit.LoadSavedPages(t, 12)
	site := testkit.ServeSavedPages(t)
	h := testkit.Start(t, testkit.SavedPagesConfig)
	for _, page := range pages {
		reply := mustFetch(h, site+"/gzip"+page.Path)
		if reply.Title == "" || reply.TotalChars < 100 || strings.Contains(reply.Content, "</div>") {
			t.Errorf("%s returned %+v", page.Path, reply)
		}
		assertCached(t, mustFetch(h, site+"/gzip"+page.Path), true)
	}
}
