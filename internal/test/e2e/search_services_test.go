package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"webagentd/config"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// startRecordingProvider starts an endpoint that responds with body, and returns its URL and a log of its requests.
func startRecordingProvider(t *testing.T, body string) (endpoint string, requests *testkit.Buffer) {
	requests = &testkit.Buffer{}
	return testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		requestBody, _ := io.ReadAll(r.Body)
		fmt.Fprintf(requests, "%s %s %s\n", r.Method, r.URL, requestBody)
		testkit.NewStaticHandler("application/json", body)(w, r)
	}), requests
}

func TestSecretsAreRemovedFromQueryOnEveryRoute(t *testing.T) {
	t.Parallel()
	const apiKey, cookie, password = "0c1f7a52-exa-key", "s3ss10n-of-alice", "(Tr0ub4dor&3)"
	vendorToken := "ghp_" + strings.Repeat("aB3", 12)
	endpoint, requests := startRecordingProvider(t, `{"results": []}`)
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"provider": "exa", "baseUrls": {"exa": %q}}}}`, endpoint))
	saveKey(t, h, "exa", apiKey)
	saveKey(t, h, "proxy", password)
	saveHeaders := h.Command("key", "set", "https://wiki.test", "--project", testkit.TempDir(t))
	saveHeaders.Stdin = strings.NewReader("Cookie: theme=dark; session=" + cookie)
	testkit.Run(t, saveHeaders)

	query := fmt.Sprintf("dark mode rejects %s and %s or %s with %s", apiKey, cookie, password, vendorToken)
	reply := testkit.MustCall(h, api.Search, api.SearchRequest{Query: query})
	assertContainsAll(t, fmt.Sprint(reply.Caveats), "was not sent to the provider")
	testkit.MustCall(h, api.HubSearch, api.HubSearchRequest{Query: "hub " + query})
	h.Run("explore", "why "+query)
	testkit.MustFail(h, api.Search, api.SearchRequest{Query: vendorToken}, api.InvalidRequest)
	testkit.MustFail(h, api.Search, api.SearchRequest{Query: "q", Sites: []string{"a.test/" + cookie}}, api.InvalidRequest)
	assertContainsAll(t, requests.String(), `"dark mode rejects and or with"`, `"hub dark mode`, `"why dark mode`)
	assertContainsNone(t, requests.String(), apiKey, cookie, "Tr0ub4dor", vendorToken)
}

func TestSearchResolvesGoogleRedirectsThroughGuard(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "search.test", "www.google.com")
	site.handle("search.test/scavio", newJSONHandler(`{"organic_results": [
		{"title": "FAQ", "link": "https://www.google.com/goto?url=CAES", "displayed_link": "https://go.dev › doc"}]}`))
	site.handle("www.google.com/goto", func(w http.ResponseWriter, r *http.Request) {
		assertContainsNone(t, fmt.Sprint(r.Header), searchAPIKey)
		http.Redirect(w, r, "https://go.dev/doc/faq", http.StatusFound)
	})
	h.MustRun("set", "search.provider=scavio", "search.baseUrls.scavio=https://search.test/scavio")
	saveKey(t, h, "scavio", searchAPIKey)
	assertContainsAll(t, h.MustRun("search", "gophers", "--site", "go.dev"), "1. FAQ\n   https://go.dev/doc/faq")

	h.MustRun("set", "network.denyHosts", "www.google.com")
	output := h.Run("search", "burrows", "--site", "go.dev")
	assertContainsAll(t, output.Stdout+output.Stderr, "1. go.dev: FAQ", "could not be resolved")
	assertCallCount(t, site, "www.google.com", 1)
}

func TestSearchRetriesDuckDuckGoWithGET(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{}`,
		map[string]http.HandlerFunc{"duckduckgo": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				newProviderErrorHandler(http.StatusAccepted, `<form id="challenge-form"></form>`)(w, r)
				return
			}
			fmt.Fprintf(w, `<a class="result-link" href="https://lite.example/">%s</a>`, r.URL.Query().Get("q"))
		}})
	assertContainsAll(t, fixture.MustRun("search", "--timeout", "60", "first"), "1. first")
	fixture.assertCalls("duckduckgo duckduckgo")
	assertContainsAll(t, fixture.MustRun("search", "--timeout", "60", "second"), "1. second")
	fixture.assertCalls("duckduckgo")
}

func TestEveryKeyVariableReachesItsProvider(t *testing.T) {
	t.Parallel()
	var requests testkit.Buffer
	endpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(&requests)
		fmt.Fprint(w, `{"results": []}`)
	})
	h := testkit.Start(t)
	for _, spec := range provider.ListSpecs() {
		if len(spec.KeyVariables) == 0 {
			continue
		}
		h.WriteConfig(testkit.BuildConfig(t, fmt.Sprintf(`{"backends": {"search": {"provider": %q, "baseUrls": {%[1]q: %q}}}}`,
			spec.Name, endpoint)))
		config.AwaitRecheck()
		for _, variable := range spec.KeyVariables {
			command := h.Command("search", "query")
			command.Env = append(slices.Clone(h.Env), variable+"=key-from-"+variable)
			testkit.Run(t, command)
			assertContainsAll(t, requests.String(), "key-from-"+variable)
		}
	}
}
