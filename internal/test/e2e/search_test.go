package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/search"
)

const searchAPIKey = "sk-never-shown"

// searchFixture is a daemon whose providers are paths of one loopback server.
type searchFixture struct {
	*testkit.Home
	t               *testing.T
	mu              sync.Mutex
	calledProviders []string
}

// startSearchFixture sets keys for tavily, brave, serper and exa. A provider that is not in handlers returns one result
// named after it.
func startSearchFixture(
	t *testing.T, settings string, handlers map[string]http.HandlerFunc, extraConfigs ...string,
) *searchFixture {
	fixture := &searchFixture{t: t}
	baseURL := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		name := strings.Split(r.URL.Path, "/")[1]
		fixture.mu.Lock()
		fixture.calledProviders = append(fixture.calledProviders, name)
		fixture.mu.Unlock()
		if handler := handlers[name]; handler != nil {
			handler(w, r)
		} else if name == "duckduckgo" {
			fmt.Fprint(w, `<a class="result__a" href="https://duckduckgo.example/">Ducks</a>`+
				`<a class="result__snippet">They <b>quack</b>.</a>`)
		} else {
			list := fmt.Sprintf(`[{"title":"From %s","url":"https://%[1]s.example/","content":"A snippet."}]`, name)
			fmt.Fprintf(w, `{"results":%s,"organic":%[1]s,"web":{"results":%[1]s}}`, list)
		}
	})
	endpoints := map[string]string{}
	for _, name := range search.ListProviders() {
		if name != "searxng" && name != "degoog" {
			endpoints[name] = baseURL + "/" + name
		}
	}
	encoded, _ := json.Marshal(endpoints)
	const section = `{"backends": {"search": %s}}`
	fixture.Home = testkit.NewHome(
		t,
		append(extraConfigs, fmt.Sprintf(section, `{"baseUrls": `+string(encoded)+`}`), fmt.Sprintf(section, settings))...)
	for _, name := range []string{"TAVILY_API_KEY", "BRAVE_API_KEY", "SERPER_API_KEY", "EXA_API_KEY"} {
		fixture.Env = append(fixture.Env, name+"="+searchAPIKey)
	}
	fixture.Serve()
	t.Cleanup(func() { assertContainsNone(t, fixture.Log(), searchAPIKey) })
	return fixture
}

// assertCalls compares the providers that were called since the last assertion with expected.
func (r *searchFixture) assertCalls(expected string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if actual := strings.Join(r.calledProviders, " "); actual != expected {
		r.t.Errorf("called %q, expected %q", actual, expected)
	}
	r.calledProviders = nil
}

func (r *searchFixture) assertFailure(request api.SearchRequest, code api.Code, parts ...string) {
	r.t.Helper()
	assertContainsAll(r.t, testkit.MustFail(r.Home, api.Search, request, code).Message, parts...)
}

func newProviderErrorHandler(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangUntilCancelled(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // the server detects a disconnect only after the body is read
	<-r.Context().Done()
}

func formatSearchAttempts(reply *api.SearchReply) string {
	var attempts []string
	for _, attempt := range reply.Attempts {
		attempts = append(attempts, attempt.Provider+":"+attempt.Outcome)
	}
	return strings.Join(attempts, " ")
}

func TestSearchFailureTable(t *testing.T) {
	t.Parallel()
	const singleAttempt, retriedAttempt = "tavily exa", "tavily tavily exa"
	cases := map[string]struct {
		handler       http.HandlerFunc
		expectedCalls []string // one entry per consecutive search
	}{
		"rate limit": {newProviderErrorHandler(429, `{"error":"Buy now"}`, "Retry-After", "600"), []string{singleAttempt, "exa"}},
		"no credit":  {newProviderErrorHandler(432, `{"error":"Buy now"}`), []string{singleAttempt, "exa"}},
		"bad key":    {newProviderErrorHandler(401, `{"error":"`+searchAPIKey+`"}`), []string{singleAttempt, "exa"}},
		"5xx":        {newProviderErrorHandler(503, ""), []string{retriedAttempt, retriedAttempt, retriedAttempt, "exa"}},
		"dropped": {
			newProviderErrorHandler(200, "{", "Content-Length", "9"),
			[]string{retriedAttempt, retriedAttempt, retriedAttempt, "exa"},
		},
		"bot check": {newProviderErrorHandler(403, "<html>"), []string{singleAttempt, singleAttempt}},
		"malformed": {newProviderErrorHandler(200, "{"), []string{singleAttempt, singleAttempt, singleAttempt, singleAttempt}},
	}
	// Each case uses its name as the key, which selects the handler and gives it a separate cooldown.
	fixture := startSearchFixture(t, `{"provider": "tavily", "fallback": "exa"}`,
		map[string]http.HandlerFunc{"tavily": func(w http.ResponseWriter, r *http.Request) {
			cases[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")].handler(w, r)
		}})
	for name, testCase := range cases {
		fixture.Client.Close()
		fixture.Client = &client.Client{Home: fixture.Paths.Home, NoStart: true, Variables: api.Variables{"TAVILY_API_KEY": name}}
		for i, calls := range testCase.expectedCalls {
			reply := testkit.MustCall(fixture.Home, api.Search, api.SearchRequest{Query: fmt.Sprint(name, i)})
			fixture.assertCalls(calls)
			text := fmt.Sprint(reply)
			assertContainsAll(t, text, "https://exa.example/", "no answer from tavily")
			assertContainsNone(t, text, "Buy now", searchAPIKey)
		}
	}
}

func TestSearchFallsBackAfter400AndStopsAtBrokenProxy(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{"provider": "auto"}`,
		map[string]http.HandlerFunc{"tavily": newProviderErrorHandler(400, "{}")})
	assertContainsAll(t,
		formatSearchAttempts(testkit.MustCall(fixture.Home, api.Search, api.SearchRequest{Query: "q"})),
		"tavily:bad_request brave:ok")
	fixture.assertFailure(api.SearchRequest{Query: "q", Engine: "tavily"}, api.InvalidRequest, "tavily", "400")
	fixture.assertCalls("tavily brave tavily")
	for _, invalidRequest := range []api.SearchRequest{
		{Query: " \n"}, {Query: strings.Repeat("x", api.MaxQueryChars+1)}, {Query: "q", Count: 21}, {Query: "q", Count: -1}, {Query: "q", Read: -1},
		{Query: "q", Freshness: "hour"}, {Query: "q", Sites: []string{"a b"}}, {Query: "q", Engine: "bing"},
	} {
		fixture.assertFailure(invalidRequest, api.InvalidRequest)
	}
	fixture.assertCalls("")

	fixture = startSearchFixture(t, `{"provider": "auto"}`, nil,
		`{"backends": {"proxy": {"url": "http://`+testkit.ReserveAddr(t, testkit.EndpointIP)+`"}}}`)
	fixture.assertFailure(api.SearchRequest{Query: "q"}, api.ProxyFailed, "proxy")
	fixture.assertCalls("")
}

func TestSearchFallsBackWhenTheProxyWorksAndTheProviderIsDown(t *testing.T) {
	t.Parallel()
	proxy := testkit.StartTinyproxy(t, testkit.ProxyOptions{})
	fixture := startSearchFixture(t,
		`{"provider": "auto", "baseUrls": {"tavily": "https://`+testkit.ReserveAddr(t, testkit.EndpointIP)+`/"}}`, nil,
		`{"backends": {"proxy": {"url": "`+proxy.URL+`"}}}`)
	assertContainsAll(t,
		formatSearchAttempts(testkit.MustCall(fixture.Home, api.Search, api.SearchRequest{Query: "q"})),
		"tavily:unavailable brave:ok")
}

func TestDoctorEndsNoCreditCooldown(t *testing.T) {
	t.Parallel()
	var hasCredit atomic.Bool
	fixture := startSearchFixture(t, `{}`, map[string]http.HandlerFunc{"exa": func(w http.ResponseWriter, _ *http.Request) {
		if !hasCredit.Load() {
			w.WriteHeader(http.StatusPaymentRequired)
		}
		fmt.Fprint(w, `{"results":[]}`)
	}}, `{"backends": {"headless": {"provider": "off"}}}`)
	request := api.SearchRequest{Query: "q", Engine: "exa"}
	fixture.assertFailure(request, api.BackendFailed, "no credit")
	hasCredit.Store(true)
	fixture.assertFailure(request, api.NoBackend, "webagentd doctor")
	fixture.Run("doctor")
	assertContainsAll(t, formatSearchAttempts(testkit.MustCall(fixture.Home, api.Search, request)), "exa:empty")
}

func TestSearchTimesOut(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{"provider": "tavily"}`, map[string]http.HandlerFunc{"tavily": hangUntilCancelled})
	fixture.assertFailure(api.SearchRequest{Query: "q", Common: api.Common{Timeout: 0.5}}, api.Timeout)
}

func TestSearchPlans(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t,
		`{"priority": ["tavily", "brave"], "hedgeAfterMs": 20, "fanout": {"providers": ["serper", "exa"]}}`,
		map[string]http.HandlerFunc{"tavily": func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "auto") {
				fmt.Fprint(w, `{"results":[]}`)
				return
			}
			hangUntilCancelled(w, r)
		}})
	for engine, expected := range map[string]string{
		"exa": "exa:ok", "auto": "tavily:empty brave:ok", "hedged": "tavily:cancelled brave:ok", "race": "tavily:cancelled brave:ok", "parallel": "serper:ok exa:ok",
	} {
		reply := testkit.MustCall(fixture.Home, api.Search, api.SearchRequest{Query: engine, Engine: engine})
		if actual := formatSearchAttempts(reply); actual != expected || len(reply.Results) != strings.Count(expected, ":ok") {
			t.Errorf("%s: got %s and %+v, expected %s", engine, actual, reply.Results, expected)
		}
	}
}

func TestSearchKeylessFallbackAndCooldownReport(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{}`, map[string]http.HandlerFunc{
		"duckduckgo": newProviderErrorHandler(202, `<form id="challenge-form"></form>`),
		"brave":      newProviderErrorHandler(429, "{}", "Retry-After", "600"),
		"tavily": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" || r.Header.Get("X-Tavily-Access-Mode") != "keyless" {
				t.Errorf("Tavily received %v", r.Header)
			}
			fmt.Fprint(w, `{"results":[{"title":"Free","url":"https://free.example/"}]}`)
		},
	})
	output := fixture.Run("search", "--verbose", "gophers")
	assertContainsAll(t, output.Stdout, "1. Free\n   https://free.example/\n")
	assertContainsAll(t, output.Stderr, "duckduckgo: blocked", "tavily: ok", "keyless")
	fixture.assertCalls("duckduckgo duckduckgo tavily")

	for _, code := range []api.Code{api.BackendFailed, api.NoBackend} {
		fixture.assertFailure(api.SearchRequest{Query: "q", Engine: "brave"}, code, "brave: rate limit", "until 2")
	}
	fixture.assertCalls("brave")
	assertContainsAll(t, strings.Join(strings.Fields(fixture.MustRun("engines")), " "), "brave resting rate limit",
		"youcom unconfigured lacks a key in YDC_API_KEY", "duckduckgo resting, in use blocked", "default: duckduckgo")
}

func TestSearchFallsBackToKeylessExa(t *testing.T) {
	t.Parallel()
	h := startSearchFixture(t, `{}`, map[string]http.HandlerFunc{
		"duckduckgo": newProviderErrorHandler(202, `<form id="challenge-form"></form>`),
		"tavily":     newProviderErrorHandler(429, `{"error": {"code": "daily_cap_reached"}}`, "Retry-After", "800"),
		"exa": func(w http.ResponseWriter, r *http.Request) {
			assertContainsNone(t, fmt.Sprint(r.Header), searchAPIKey)
			fmt.Fprint(w, "event: message\n"+`data: {"result": {"content": [{"text": "Title: Free\n`+
				`URL: https://free.example/\nHighlights:\nA passage."}]}}`+"\n\n")
		},
	})
	var group sync.WaitGroup
	for i := range 3 {
		group.Go(func() {
			reply, err := client.Call(t.Context(), h.Client, api.Search,
				api.SearchRequest{Common: api.Common{Timeout: 60}, Query: fmt.Sprint("q", i)})
			assertContainsAll(t, fmt.Sprint(reply, err), "https://free.example/ A passage.", "went to exa's keyless service")
		})
	}
	group.Wait()
	// DuckDuckGo is called once in each request format.
	if calls := strings.Count(fmt.Sprint(h.calledProviders), "duckduckgo"); calls != 2 {
		t.Errorf("DuckDuckGo was called %d times", calls)
	}
	assertContainsAll(t, strings.Join(strings.Fields(h.MustRun("engines")), " "), "duckduckgo resting", "bot check")
}

func TestSearchCommandPrintsResultsAndAttempts(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{"provider": "duckduckgo"}`, nil)
	const expectedOutput = "1. Ducks\n   https://duckduckgo.example/\n   They quack.\n"
	if actual := fixture.MustRun("search", "what", "ducks", "say"); actual != expectedOutput {
		t.Errorf("got %q", actual)
	}
	assertContainsAll(t, fixture.MustRun("search", "--json", "what ducks say"), `"providers":["duckduckgo"]`,
		`"caveats":[]`, `"cached":true`)
	fixture.assertCalls("duckduckgo")
	assertContainsAll(t, fixture.MustRun("search", "ducks", "--exclude-site", "duckduckgo.example"), "No results.")
	for expected, args := range map[int][]string{2: {"search", "q", "--count", "50"}, 1: {"search", "q", "--engine", "exa"}} {
		output := fixture.Run(args...)
		if output.Status != expected || output.Stdout != "" || !strings.Contains(output.Stderr, "hint:") {
			t.Errorf("%q returned %+v", args, output)
		}
	}
}

func TestSearchHubRoutes(t *testing.T) {
	t.Parallel()
	for settings, expected := range map[string]struct{ provider, listedEngines string }{`{}`: {"tavily", `"brave":true`}, `{"provider": "exa"}`: {"exa", `"brave":false`}} {
		fixture := startSearchFixture(t, settings, nil)
		_, body := fixture.SendRaw(http.MethodPost, "/tools/web/websearch/search",
			`{"query":"q","count":50,"fallback":false,"timeout":30}`)
		assertContainsAll(t, body,
			fmt.Sprintf(`[{"title":"From %s","url":"https://%[1]s.example/","content":"A snippet.","score":1}]`,
				expected.provider))
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			_, body = fixture.SendRaw(method, "/tools/web/websearch/list_engines", "")
			assertContainsAll(t, body, `"exa":true`, `"scavio":false`, expected.listedEngines)
		}
	}
}

func TestSearchRealSearx(t *testing.T) {
	t.Parallel()
	pages := []testkit.SearxPage{{URL: "https://css.example/", Title: "Cascade", Content: "The important flag wins."}}
	for i := range 15 {
		pages = append(
			pages,
			testkit.SearxPage{URL: fmt.Sprintf("https://site%d.example/", i), Title: "Gophers", Content: "Gophers dig burrows."},
		)
	}
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": "%s/",
		"options": {"categories": ["general"], "language": "en", "safesearch": 0}}}}`, testkit.StartSearx(t, pages)))
	for _, c := range []struct {
		request       api.SearchRequest
		expectedCount int
	}{
		{api.SearchRequest{Query: "gophers"}, 5},
		{api.SearchRequest{Query: "gophers", Count: 20}, 15},
		{api.SearchRequest{Query: "gophers", Sites: []string{"site3.example"}}, 1},
		{api.SearchRequest{Query: "!!g !important <3 :fr"}, 1},
		{api.SearchRequest{Query: "zebras"}, 0},
	} {
		if reply := testkit.MustCall(h, api.Search, c.request); len(reply.Results) != c.expectedCount {
			t.Errorf("%+v returned %+v", c.request, reply)
		}
	}
}
