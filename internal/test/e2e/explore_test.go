package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

const (
	exploreQuestion = "How do I rotate the signing key?"
	exploreAnswer   = "Rotate the signing key with the keyring command, and then restart every node:"
	exploreCode     = "```sh\nkeyring roll --all\n```"
)

// buildExploreManual returns a long page that contains exploreAnswer far beyond the default maxChars.
func buildExploreManual() string {
	var html strings.Builder
	html.WriteString(`<!doctype html><title>Gizmo manual</title><main><h1>Gizmo manual</h1>`)
	for i := range 20 {
		fmt.Fprintf(&html, `<h2 id="part-%d">Part %d</h2><p>Chapter %d begins. %s</p>`, i, i, i, browserPageText)
	}
	return html.String() + `<h2 id="security">Security</h2><p>Nodes trust each other.</p><h3 id="keys">Keys</h3><p>` + exploreAnswer +
		`</p><pre><code class="language-sh">keyring roll --all</code></pre><h2 id="end">The end</h2><p>Thanks for reading.</p></main>`
}

// exploreFixture is a daemon, a site that serves the manual, and a search provider that returns resultURLs.
type exploreFixture struct {
	*testkit.Home
	site      *browserSite
	manualURL string
	searchLog testkit.Buffer // the provider's queries

	mu         sync.Mutex
	resultURLs []string // the provider's results; if nil, the provider responds with an error
}

func startExploreFixture(t *testing.T, objects ...string) *exploreFixture {
	r := &exploreFixture{site: newBrowserSite(t)}
	r.manualURL = r.site.handle("/manual",
		newResponseHandler(http.StatusOK, buildExploreManual(), "Content-Type", "text/html", "Cache-Control", "max-age=600"))
	r.setResults(r.manualURL)
	provider := testkit.ServeEndpoint(t, r.serveSearch)
	r.Home = testkit.Start(
		t,
		append(objects, fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, provider))...)
	return r
}

func (r *exploreFixture) setResults(urls ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resultURLs = urls
}

func (r *exploreFixture) serveSearch(w http.ResponseWriter, request *http.Request) {
	fmt.Fprintf(&r.searchLog, "q=%s time_range=%s\n", request.FormValue("q"), request.FormValue("time_range"))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resultURLs == nil {
		http.Error(w, "down", http.StatusInternalServerError)
		return
	}
	var results []map[string]string
	for _, url := range r.resultURLs {
		results = append(results,
			map[string]string{"url": url, "title": "A result", "content": "SNIPPET on how to rotate the signing key"})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
}

func (r *exploreFixture) explore(query string) (reply *api.ExploreReply, caveats string) {
	reply = testkit.MustCall(r.Home, api.Explore, api.ExploreRequest{Query: query})
	return reply, strings.Join(reply.Caveats, "\n")
}

func (r *exploreFixture) assertAnswer(t *testing.T, reply *api.ExploreReply) {
	t.Helper()
	expected := api.Finding{
		Text:    exploreAnswer + "\n\n" + exploreCode,
		URL:     r.manualURL + "#keys",
		Title:   "Gizmo manual",
		Section: "Security > Keys",
		Method:  api.MethodHTTP,
	}
	if !slices.Equal(reply.Findings, []api.Finding{expected}) || len(reply.Sources) != 1 || reply.Sources[0].URL != r.manualURL {
		t.Errorf("expected only the manual's answer, got %+v", reply)
	}
}

func TestExploreCitesOnlyReadPages(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"backends": {"headless": {"provider": "off"}}}`)
	blockedURL := r.site.handle("/wall",
		newResponseHandler(http.StatusForbidden, "<title>Just a moment...</title>", "Content-Type", "text/html",
			"Cf-Mitigated", "challenge"))
	stalledURL := r.site.handle("/stalled", hangUntilCancelled)
	r.setResults(blockedURL, r.site.url+"/gone", "http://"+testkit.ListenForbidden(t)+"/", stalledURL, r.manualURL)

	var mu sync.Mutex
	var progressLog string
	ctx := client.WithProgress(context.Background(), func(message string) {
		mu.Lock()
		defer mu.Unlock()
		progressLog += message + "\n"
	})
	reply, err := client.Call(ctx, r.Client, api.Explore, api.ExploreRequest{Query: exploreQuestion})
	testkit.RequireNoError(t, err)
	r.assertAnswer(t, reply)
	assertContainsAll(t, strings.Join(reply.Caveats, "\n"), blockedURL, "/gone")
	assertContainsAll(t, progressLog, "Searching for "+exploreQuestion, "Reading "+r.manualURL)

	r.setResults(r.site.url + "/gone")
	status, body := r.SendRaw(http.MethodPost, "/v1/explore", `{"query": "where is the signing key?"}`)
	assertContainsAll(t, fmt.Sprint(status, body), "200", `"findings":[]`, `"sources":[]`, "no usable evidence")
	assertContainsNone(t, body, "SNIPPET")
}

func TestExploreReadsLinksAfterSearchError(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	r.setResults()
	testkit.MustFail(r.Home, api.Explore, api.ExploreRequest{Query: exploreQuestion}, api.BackendFailed)

	reply, caveats := r.explore("Summarise " + r.manualURL + "?utm_source=chat")
	assertContainsAll(t, reply.Findings[0].Text+caveats, "Chapter 0 begins.", "offset=")
	if len(reply.Trace.Queries) > 0 || reply.Findings[0].URL != r.manualURL {
		t.Errorf("a request to read returned %+v", reply)
	}
	reply, _ = r.explore("read " + r.manualURL + "#end")
	if actual := reply.Findings[0]; actual.Text != "## The end\n\nThanks for reading." || actual.URL != r.manualURL+"#end" {
		t.Errorf("a link to a section returned %+v", actual)
	}

	reply, caveats = r.explore(exploreQuestion + " See " + r.manualURL + " and " + r.site.url + "/gone.")
	r.assertAnswer(t, reply)
	assertContainsAll(t, caveats, "search failed", "The link "+r.site.url+"/gone could not be read")
	assertContainsNone(t, caveats, "recall")

	reply, caveats = r.explore(exploreQuestion)
	r.assertAnswer(t, reply)
	assertContainsAll(t, caveats, "recall")
}

func TestExploreRendersRelevantAppShell(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t,
		fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, testkit.RequireProgram(t, "chromium-headless-shell")))
	r.setResults(r.site.handleHTML("/app",
		buildScriptPage(`show("Rotate the signing key from the settings page, under the heading Security.")`)))
	reply := testkit.MustCall(r.Home, api.Explore,
		api.ExploreRequest{Query: exploreQuestion, Common: api.Common{Timeout: testkit.Timeout.Seconds()}})
	if len(reply.Findings) == 0 || reply.Findings[0].Method != api.MethodHeadless {
		t.Fatalf("got %+v", reply)
	}
	assertContainsAll(t, reply.Findings[0].Text, "from the settings page")
}

func TestExploreCommandAndItsModes(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"presentation": {"defaultMode": "verbose", "tools": {"web_explore": {"mode": "compact"}}}}`)
	defaultOutput := r.MustRun("explore", exploreQuestion)
	assertContainsInOrder(t, defaultOutput, "[1] Gizmo manual > Security > Keys", r.manualURL+"#keys (http)",
		exploreAnswer, exploreCode)
	assertContainsNone(t, defaultOutput, "1 search")
	if actual := r.MustRun("explore", "--mode", "compact", exploreQuestion); actual != "1 finding from 1 source.\n" {
		t.Errorf("compact is %q", actual)
	}
	previewOutput := r.MustRun("explore", "--mode", "preview", exploreQuestion)
	assertContainsAll(t, previewOutput, exploreAnswer, "1 search (searxng), 1 read (1 http)")
	assertContainsNone(t, previewOutput, "Sources:")
	assertContainsAll(t, r.MustRun("explore", "--mode", "verbose", exploreQuestion), exploreAnswer, "Sources:",
		"searxng: ", r.manualURL+": ok")
	assertContainsAll(t, r.MustRun("explore", "--json", exploreQuestion), `"mode":"compact"`)

	for _, invalidArguments := range [][]string{{"explore"}, {"explore", "--mode", "loud", "x"}, {"recall", "--count", "99", "x"}} {
		if output := r.Run(invalidArguments...); output.Status != 2 {
			t.Errorf("%q returned %+v", invalidArguments, output)
		}
	}
	testkit.MustFail(r.Home, api.Explore, api.ExploreRequest{Query: " "}, api.InvalidRequest)
	testkit.MustFail(r.Home, api.Explore, api.ExploreRequest{Query: "x", MaxChars: new(-1)}, api.InvalidRequest)
}

func TestSearchReadsItsTopResults(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	r.setResults(r.manualURL, r.site.url+"/gone", r.site.handleHTML("/unread", buildArticleHTML("Never asked for.")))
	reply := testkit.MustCall(r.Home, api.Search, api.SearchRequest{Query: exploreQuestion, Read: 2})
	assertContainsAll(t, reply.Results[0].Content, "### Keys", exploreAnswer, exploreCode)
	for _, snippetResult := range reply.Results[1:] {
		if !strings.HasPrefix(snippetResult.Content, "SNIPPET") || snippetResult.Method != "" {
			t.Errorf("expected a snippet, got %+v", snippetResult)
		}
	}
	assertContainsAll(t, strings.Join(reply.Caveats, "\n"), "Result 2 keeps its snippet")
	assertContainsNone(t, r.site.formatRequests(), "/unread")
	assertContainsAll(t,
		testkit.MustCall(r.Home, api.Search, api.SearchRequest{Query: exploreQuestion}).Results[0].Content, "SNIPPET")
}

func TestRecallFindsPassagesWithoutTheNetwork(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	assertContainsAll(t, r.MustRun("recall", "signing", "keys"), "No results")
	r.MustRun("fetch", r.manualURL, r.site.handleHTML("/other", buildArticleHTML("A note on nothing much.")))
	requests := r.site.formatRequests()
	output := r.MustRun("recall", `rotating "signing" keys OR (`)
	assertContainsAll(t, output, "1. Gizmo manual", r.manualURL, exploreAnswer)
	assertContainsNone(t, output, "/other")
	if r.site.formatRequests() != requests {
		t.Errorf("recall made requests:\n%s", r.site.formatRequests())
	}
}

func TestNoSecretInAURLReachesAProvider(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	question := exploreQuestion + " postgres://admin:SEKRET@db/app " + strings.TrimPrefix(r.manualURL,
		"http://") + "?token=SEKRET"
	output := r.MustRun("explore", "--mode", "verbose", question) + r.MustRun("search", "--json", "--read", "1", question)
	assertContainsAll(t, output+r.searchLog.String(), exploreAnswer, "postgres://db/app", "was not sent to the provider")
	assertContainsNone(t, output+r.searchLog.String()+r.Log(), "SEKRET")
}

func TestExplorePassesItsFiltersToTheSearch(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	r.setResults("https://excluded.example/keys", r.manualURL)
	output := r.MustRun("explore", "--mode", "verbose", "--freshness", "week", "--exclude-site", "excluded.example",
		exploreQuestion)
	assertContainsAll(t, output+r.searchLog.String(), exploreAnswer, "time_range=week")
	assertContainsNone(t, output, "excluded.example")
	testkit.MustFail(r.Home, api.Explore, api.ExploreRequest{Query: r.manualURL, Freshness: "soon"}, api.InvalidRequest)
}

func TestModelRanksForEveryCommand(t *testing.T) {
	t.Parallel()
	const question, answer = "why does my laptop get so hot", "Overheating of a notebook computer is mostly caused by dust in its fan."
	r := startExploreFixture(t, fmt.Sprintf(`{"ranking": {"model": %q}}`, testkit.RequireModel(t)))
	notes := r.site.handle("/notes.md",
		newResponseHandler(http.StatusOK, strings.Repeat("## Sheep\n\n"+browserPageText+"\n\n", 6)+
			"## Bags\n\nPut the laptop in its bag, away from hot drinks.\n\n## Dust\n\n"+answer, "Content-Type", "text/markdown"))
	r.setResults(notes)
	for _, command := range [][]string{{"explore"}, {"fetch", notes, "--query"}, {"search", "--read", "1"}, {"recall"}} {
		assertContainsAll(t, r.MustRun(append(command, question, "--timeout", "60")...), answer)
	}
}
