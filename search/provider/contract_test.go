package provider_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/search/provider"
	"webagentd/upstream"
)

const testAPIKey = "sk-0123456789"

// wireFormat describes a service's requests and responses. The responses are written from each service's documentation.
type wireFormat struct {
	keyHeader           string   // the header that must contain the key, as "Name: value"
	envelope            string   // a response body, with %s for its results
	resultTemplate      string   // one result, formatted from its title, URL and snippet
	weekParameter       string   // expected in a request with freshness "week"
	siteParameters      []string // expected in a request that includes go.dev and excludes tip.go.dev
	secondPageParameter string   // expected in a request for the second page; "" if there is no pagination
}

const (
	descriptionResult = `{"title":%q,"url":%q,"description":%q}`
	contentResult     = `{"title":%q,"url":%q,"content":%q}`
	linkResult        = `{"title":%q,"link":%q,"snippet":%q}`
)

var siteOperators = []string{"gophers site:go.dev -site:tip.go.dev"}

var wireFormats = map[string]wireFormat{
	"brave": {
		"X-Subscription-Token: " + testAPIKey,
		`{"type":"search","web":{"results":[%s]}}`,
		descriptionResult,
		"freshness=pw",
		siteOperators,
		"",
	},
	"brightdata": {
		"Authorization: Bearer " + testAPIKey,
		`{"organic":[%s]}`,
		`{"title":%q,"link":%q,"description":%q}`,
		"tbs=qdr:w",
		siteOperators,
		"start=10",
	},
	"exa": {
		"X-Api-Key: " + testAPIKey,
		`{"results":[%s]}`,
		`{"title":%q,"url":%q,"highlights":[%q]}`,
		`"startPublishedDate":"2`,
		[]string{`"includeDomains":["go.dev"]`, `"highlights":true`},
		"",
	},
	"google-serp": {
		"X-Api-Key: " + testAPIKey,
		`{"status":0,"organic":[%s]}`,
		linkResult,
		`"tbs":"qdr:w"`,
		siteOperators,
		`"page":2`,
	},
	"scavio": {
		"Authorization: Bearer " + testAPIKey,
		`{"organic_results":[%s]}`,
		linkResult,
		`"time_period":"last_week"`,
		siteOperators,
		`"start":10`,
	},
	"scrapeless": {
		"X-Api-Token: " + testAPIKey,
		`{"organic_results":[%s]}`,
		linkResult,
		`"tbs":"qdr:w"`,
		siteOperators,
		`"start":10`,
	},
	"searxng": {"X-Api-Key: " + testAPIKey, `{"results":[%s]}`, contentResult, "time_range=week", siteOperators, "pageno=2"},
	"serper":  {"X-Api-Key: " + testAPIKey, `{"organic":[%s]}`, linkResult, `"tbs":"qdr:w"`, siteOperators, `"page":2`},
	"tavily": {
		"Authorization: Bearer " + testAPIKey,
		`{"results":[%s]}`,
		contentResult,
		`"time_range":"week"`,
		[]string{`"include_domains":["go.dev"]`, `"exclude_domains":["tip.go.dev"]`},
		"",
	},
	"youcom": {
		"X-Api-Key: " + testAPIKey,
		`{"results":{"web":[%s]}}`,
		descriptionResult,
		`"freshness":"week"`,
		[]string{`"include_domains":["go.dev"]`},
		"",
	},
	"degoog": {
		"Authorization: Bearer " + testAPIKey,
		`{"results":[%s]}`,
		`{"title":%q,"url":%q,"snippet":%q}`,
		"time=week",
		siteOperators,
		"page=2",
	},
	"keenable": {
		"X-Api-Key: " + testAPIKey,
		`{"results":[%s]}`,
		`{"title":%q,"url":%q,"snippet":%q,"description":"meta"}`,
		`"published_after":"2`,
		[]string{`"site":"go.dev"`},
		"",
	},
	"context": {
		"Authorization: Bearer " + testAPIKey,
		`{"results":[%s]}`,
		`{"title":%q,"url":%q,"highlights":{"code":"NOT_REQUESTED"},"description":%q}`,
		`"freshness":"last_week"`,
		[]string{`"includeDomains":["go.dev"]`, `"excludeDomains":["tip.go.dev"]`},
		"",
	},
	"parallel-ai": {"X-Api-Key: " + testAPIKey, `{"results":[%s]}`, `{"title":%q,"url":%q,"excerpts":[%q]}`,
		`"after_date":"2`, []string{`"include_domains":["go.dev"]`, `"search_queries":["gophers"]`}, ""},
	"firecrawl": {
		"Authorization: Bearer " + testAPIKey,
		`{"success":true,"data":{"web":[%s]}}`,
		descriptionResult,
		`"tbs":"qdr:w"`,
		[]string{`"includeDomains":["go.dev"]`},
		"",
	},
	"duckduckgo": {
		"Sec-Fetch-Mode: navigate",
		`<div id="links">%s<div class="result--no-result"></div><form><input type="hidden" ` +
			`name="s" value="10"><input type="hidden" name="vqd" value="4-1"></form></div>`,
		`<div class="result"><a class="result__a" href=%[2]q>%[1]s</a><a class="result__snippet">%[3]s</a></div>`,
		"df=w",
		siteOperators,
		"",
	},
}

func (w wireFormat) buildResponse(urls ...string) string {
	results := make([]string, len(urls))
	for i, rawURL := range urls {
		results[i] = fmt.Sprintf(w.resultTemplate, "Title", rawURL, "A  snippet\n")
	}
	return fmt.Sprintf(w.envelope, strings.Join(results, ","))
}

func newHit(title, rawURL, snippet string) provider.Hit {
	return provider.Hit{Title: title, URL: rawURL, Snippet: snippet}
}

func generateURLs(firstIndex, count int) (urls []string) {
	for i := range count {
		urls = append(urls, fmt.Sprint("https://example.com/", firstIndex+i))
	}
	return urls
}

// searchOutcome is the result of one search against a loopback server.
type searchOutcome struct {
	provider.ResultSet
	failure  *backend.Failure
	requests []string // each request with its headers, URL-unescaped
}

func (e searchOutcome) hitURLs() (urls []string) {
	for _, hit := range e.Hits {
		urls = append(urls, hit.URL)
	}
	return urls
}

func (e searchOutcome) failureKind() backend.Kind {
	if e.failure == nil {
		return ""
	}
	return e.failure.Kind
}

var sampleQuery = provider.Query{Text: "gophers", Count: 5}

// runSearch sends q to a server that uses handlers in order, and repeats the last one.
func runSearch(ctx context.Context, t *testing.T, name string, q provider.Query, handlers ...http.HandlerFunc) searchOutcome {
	t.Helper()
	return runSearchWithKey(ctx, t, provider.LookupSpec(name), testAPIKey, q, handlers...)
}

func runSearchWithKey(
	ctx context.Context, t *testing.T, spec *provider.Spec, key string, q provider.Query, handlers ...http.HandlerFunc,
) searchOutcome {
	t.Helper()
	var mu sync.Mutex
	var requests []string
	endpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		var requestDump strings.Builder
		fmt.Fprintln(&requestDump, r.Method, r.URL)
		_ = r.Header.Write(&requestDump)
		_, _ = io.Copy(&requestDump, r.Body)
		text, _ := url.QueryUnescape(requestDump.String())
		mu.Lock()
		handler := handlers[min(len(requests), len(handlers)-1)]
		requests = append(requests, text)
		mu.Unlock()
		handler(w, r)
	})
	route, err := upstream.New(upstream.Options{})
	testkit.RequireNoError(t, err)
	defer route.CloseIdleConnections()
	resultSet, err := spec.Search(ctx, provider.Client{HTTPClient: route, Endpoint: endpoint + "/api/request", Key: key}, q)
	mu.Lock()
	defer mu.Unlock()
	return searchOutcome{resultSet, backend.Classify(err), slices.Clone(requests)}
}

func respondWith(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func respondOK(body string) http.HandlerFunc { return respondWith(http.StatusOK, body) }

func assertContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

func forEachProvider(t *testing.T, test func(t *testing.T, name string, w wireFormat)) {
	t.Parallel()
	for _, spec := range provider.ListSpecs() {
		t.Run(spec.Name, func(t *testing.T) {
			w, isDefined := wireFormats[spec.Name]
			if !isDefined {
				t.Fatal("add its entry to wireFormats")
			}
			test(t, spec.Name, w)
		})
	}
}

func TestClientsSendEveryKeyVariable(t *testing.T) {
	for _, spec := range provider.ListSpecs() {
		for _, variable := range spec.KeyVariables {
			if !slices.Contains(api.KeyVariables, variable) {
				t.Errorf("add %s to api.KeyVariables", variable)
			}
		}
	}
}

func TestContractResults(t *testing.T) {
	forEachProvider(t, func(t *testing.T, name string, w wireFormat) {
		actual := runSearch(t.Context(), t, name, sampleQuery,
			respondOK(w.buildResponse("https://b.example/x?a=1", "javascript:alert(1)", "https://a.example")))
		expected := []provider.Hit{
			newHit("Title", "https://b.example/x?a=1", "A snippet"),
			newHit("Title", "https://a.example", "A snippet"),
		}
		if !slices.Equal(actual.Hits, expected) || len(actual.Caveats) > 0 || len(actual.requests) != 1 {
			t.Fatalf("got %+v", actual)
		}
		assertContainsAll(t, actual.requests[0], "gophers", w.keyHeader)
		if line, _, _ := strings.Cut(actual.requests[0], "\n"); strings.Contains(line, testAPIKey) {
			t.Errorf("the key is in the URL: %s", line)
		}
		actual = runSearch(t.Context(), t, name, sampleQuery, respondOK(w.buildResponse()))
		if actual.failure != nil || len(actual.Hits) > 0 {
			t.Errorf("an empty result returned %+v", actual)
		}
	})
}

// A service may add fields, change their types, or return some malformed results. Only those results are lost.
func TestContractSchemaChanges(t *testing.T) {
	const (
		newFields      = `"addedObject":{"a":[1]},"addedList":[{}],"addedNull":null,"notices":{},"`
		invalidResults = `7,null,"text",[],{},{"url":5,"link":{}},{"title":"No URL"},`
	)
	forEachProvider(t, func(t *testing.T, name string, w wireFormat) {
		body := strings.ReplaceAll(w.buildResponse("https://a.example/"), `{"`, `{`+newFields)
		if name == provider.DuckDuckGo {
			body = `<aside class="added"><a class="result__a">No URL</a><a class="result__a" href="%zz">Invalid</a></aside>` + body
		} else {
			listStart := strings.LastIndex(body[:strings.Index(body, `"title"`)], `[{"addedObject`) + 1
			body = body[:listStart] + invalidResults + body[listStart:]
		}
		actual := runSearch(t.Context(), t, name, sampleQuery, respondOK(body))
		if !slices.Equal(actual.Hits, []provider.Hit{newHit("Title", "https://a.example/", "A snippet")}) {
			t.Errorf("%s returned %+v (%v)", body, actual.Hits, actual.failure)
		}
	})
}

func TestContractFilters(t *testing.T) {
	forEachProvider(t, func(t *testing.T, name string, w wireFormat) {
		q := provider.Query{
			Text:         "gophers",
			Count:        5,
			Freshness:    "week",
			Sites:        []provider.Site{{Host: "go.dev"}},
			ExcludeSites: []provider.Site{{Host: "tip.go.dev"}},
		}
		actual := runSearch(t.Context(), t, name, q, respondOK(w.buildResponse("https://go.dev/a", "https://notgo.dev/",
			"https://go.dev.example.com/", "https://tip.go.dev/", "https://go.dev@example.com/", "https://PKG.go.dev/b")))
		if !slices.Equal(actual.hitURLs(), []string{"https://go.dev/a", "https://PKG.go.dev/b"}) || len(actual.Caveats) != 1 {
			t.Errorf("got %+v", actual)
		}
		assertContainsAll(t, actual.requests[0], append([]string{w.weekParameter}, w.siteParameters...)...)
	})
}

func TestContractPaging(t *testing.T) {
	forEachProvider(t, func(t *testing.T, name string, w wireFormat) {
		firstPage := respondOK(w.buildResponse(generateURLs(0, 10)...))
		secondPage := respondOK(w.buildResponse(generateURLs(10, 10)...))
		onePageQuery := provider.Query{Text: "q", Count: 10}
		twoPageQuery := provider.Query{Text: "q", Count: 15}
		if actual := runSearch(t.Context(), t, name, onePageQuery, firstPage); len(actual.requests) != 1 {
			t.Errorf("a count within a page took %d requests", len(actual.requests))
		}
		actual := runSearch(t.Context(), t, name, twoPageQuery, respondOK(w.buildResponse(generateURLs(0, 9)...)))
		if len(actual.requests) != 1 {
			t.Errorf("a short first page took %d requests", len(actual.requests))
		}
		actual = runSearch(t.Context(), t, name, twoPageQuery, firstPage, secondPage)
		if w.secondPageParameter == "" {
			if len(actual.requests) != 1 {
				t.Errorf("a provider without pagination sent %d requests", len(actual.requests))
			}
			if name == provider.DuckDuckGo {
				assertContainsAll(t, fmt.Sprint(actual.Caveats), "first page")
			} else if name != "keenable" { // keenable's API has no parameter for the result count
				assertContainsAll(t, actual.requests[0], "15")
			}
			return
		}
		if !slices.Equal(actual.hitURLs(), generateURLs(0, 20)) || len(actual.requests) != 2 {
			t.Fatalf("got %+v", actual)
		}
		assertContainsAll(t, actual.requests[1], w.secondPageParameter)
		actual = runSearch(t.Context(), t, name, twoPageQuery, firstPage, respondWith(http.StatusTooManyRequests, ""))
		if len(actual.Hits) != 10 || len(actual.Caveats) != 1 || actual.SecondPageFailure.Kind != backend.RateLimited {
			t.Errorf("a failed second page returned %+v", actual)
		}
	})
}

func TestContractFailures(t *testing.T) {
	const vendorText = "Upgrade now! Your key is " + testAPIKey
	errorText, _ := json.Marshal(map[string]string{"error": vendorText})
	forEachProvider(t, func(t *testing.T, name string, w wireFormat) {
		adjustKind := func(kind backend.Kind) backend.Kind {
			if name == provider.DuckDuckGo {
				return backend.Blocked
			}
			return kind
		}
		for caseName, c := range map[string]struct {
			handler  http.HandlerFunc
			expected backend.Kind
		}{
			"429":            {respondWith(429, string(errorText), "Retry-After", "42"), backend.RateLimited},
			"401":            {respondWith(401, string(errorText)), adjustKind(backend.InvalidKey)},
			"402":            {respondWith(402, string(errorText)), adjustKind(backend.QuotaExceeded)},
			"400":            {respondWith(400, string(errorText)), adjustKind(backend.BadRequest)},
			"404":            {respondWith(404, string(errorText)), backend.BadResponse},
			"410":            {respondWith(410, string(errorText)), backend.BadResponse},
			"503":            {respondWith(503, "<html>"+vendorText), backend.Unavailable},
			"redirect":       {respondWith(307, "", "Location", "http://"+testkit.ListenForbidden(t)), backend.BadResponse},
			"truncated JSON": {respondOK(`{"results":[{"ti`), backend.BadResponse},
			"other JSON":     {respondOK(`{"hello":1}`), backend.BadResponse},
			"wrong types":    {respondOK(`{"results":7,"organic":"x","organic_results":{},"web":{"results":1}}`), backend.BadResponse},
			"error in 200":   {respondOK(string(errorText)), backend.BadResponse},
			"web page":       {respondOK("<html><body>" + vendorText), backend.BadResponse},
			"no body":        {respondOK(""), backend.BadResponse},
			"no URLs":        {respondOK(w.buildResponse("ftp://example.com/")), backend.BadResponse},
			"disconnect":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, backend.Unavailable},
			"short body":     {respondWith(200, "{", "Content-Length", "100"), backend.Unavailable},
		} {
			actual := runSearch(t.Context(), t, name, sampleQuery, c.handler)
			if actual.failureKind() != c.expected {
				t.Errorf("%s: got %q (%v), expected %s", caseName, actual.failureKind(), actual.failure, c.expected)
			} else if text := actual.failure.Reason + actual.failure.Hint; strings.Contains(text, testAPIKey) || strings.Contains(text, "Upgrade") {
				t.Errorf("%s: the error includes the vendor's text: %s", caseName, text)
			} else if c.expected == backend.RateLimited && actual.failure.RetryAfter != 42*time.Second {
				t.Errorf("the retry delay is %s", actual.failure.RetryAfter)
			}
		}
	})
}

func TestContractTimeout(t *testing.T) {
	forEachProvider(t, func(t *testing.T, name string, _ wireFormat) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		actual := runSearch(ctx, t, name, sampleQuery, func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
		if actual.failureKind() != backend.Timeout {
			t.Errorf("got %q (%v)", actual.failureKind(), actual.failure)
		}
	})
}

func TestCompressedResponseSizeLimit(t *testing.T) {
	t.Parallel()
	for padding, expected := range map[int]backend.Kind{0: "", provider.MaxResponseBytes: backend.BadResponse} {
		actual := runSearch(t.Context(), t, "tavily", sampleQuery, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			gzipWriter, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			defer gzipWriter.Close()
			_, _ = io.WriteString(gzipWriter,
				wireFormats["tavily"].buildResponse("https://example.com/")+strings.Repeat(" ", padding))
		})
		if actual.failureKind() != expected || (len(actual.Hits) == 1) != (expected == "") {
			t.Errorf("with %d bytes of padding: %+v", padding, actual)
		}
	}
}
