package provider_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/search/provider"
)

// The responses in this file are written from the services' documentation and from reports by their users.

func TestServiceSpecificFailures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name       string
		handler    http.HandlerFunc
		expected   backend.Kind
		retryDelay time.Duration
	}{
		{"brave", respondWith(429, `{"error":{"code":"RATE_LIMITED","meta":{"quota_limit":2000}}}`, "X-RateLimit-Reset", "1, 1204364"), backend.RateLimited, time.Second},
		{"brave", respondWith(429, `{"error":{"code":"QUOTA_LIMITED"}}`), backend.QuotaExceeded, 0},
		{"brave", respondWith(422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`), backend.InvalidKey, 0},
		{"brave", respondWith(400, `{"error":{"code":"OPTION_NOT_IN_PLAN"}}`), backend.QuotaExceeded, 0},
		{"brave", respondWith(422, `{"error":{"code":"VALIDATION","meta":{"input":"SUBSCRIPTION_TOKEN_INVALID"}}}`), backend.BadRequest, 0},
		{"brave", respondOK(`{"type":"search","query":{"original":"q"}}`), "", 0},
		{"context", respondWith(401, `{"error_code":"USAGE_EXCEEDED"}`), backend.QuotaExceeded, 0},
		{"youcom", respondWith(429, `{"error":"spend_cap_exceeded"}`), backend.QuotaExceeded, 0},
		{"youcom", respondOK(`{"results":{"news":[]}}`), "", 0},
		{"exa", respondWith(402, `{"tag":"NO_MORE_CREDITS"}`), backend.QuotaExceeded, 0},
		{"exa", respondWith(403, `{"tag":"TEAM_BUDGET_EXCEEDED"}`), backend.QuotaExceeded, 0},
		{"exa", respondWith(403, `<!DOCTYPE html><title>Just a moment...</title>`), backend.Blocked, 0},
		{"exa", respondOK(`{"results":null}`), "", 0},
		{"tavily", respondWith(432, `{"detail":{"error":"limit"}}`), backend.QuotaExceeded, 0},
		{"tavily", respondWith(433, `{"detail":{"error":"limit"}}`), backend.QuotaExceeded, 0},
		{"tavily", respondWith(422, `{"detail":[{"msg":"bad","input":"invalid api key"}]}`), backend.BadRequest, 0},
		{"tavily", respondWith(429, `{"error":{"retry_after_seconds":90}}`), backend.RateLimited, 90 * time.Second},
		{"tavily", respondOK(`{"query":"q"}`), "", 0},
		{"serper", respondWith(403, `{"message":"Unauthorized.","statusCode":403}`), backend.InvalidKey, 0},
		{"serper", respondWith(400, `{"message":"Not enough credits","statusCode":400}`), backend.QuotaExceeded, 0},
		{"serper", respondWith(400, `{"message":"Query pattern not allowed for free accounts","statusCode":400}`), backend.BadResponse, 0},
		{"google-serp", respondOK(`{"status":1000,"error":"x"}`), backend.BadRequest, 0},
		{"google-serp", respondOK(`{"status":1001,"error":"x"}`), backend.InvalidKey, 0},
		{"google-serp", respondOK(`{"status":1020,"error":"x","organic":[]}`), backend.QuotaExceeded, 0},
		{"google-serp", respondWith(400, `{"status":1020,"error":"x"}`), backend.QuotaExceeded, 0},
		{"google-serp", respondOK(`{"status":"1029"}`), backend.RateLimited, 0},
		{"google-serp", respondOK(`{"status":1503}`), backend.Unavailable, 0},
		{"google-serp", respondOK(`{"status":1777}`), backend.BadResponse, 0},
		{"google-serp", respondOK(`{"status":401}`), backend.InvalidKey, 0},
		{"google-serp", respondOK(`{"status":"error","message":"Insufficient credits"}`), backend.QuotaExceeded, 0},
		{"google-serp", respondOK(`{"status":200,"message":"ok","organic":[]}`), "", 0},
		{"google-serp", respondOK(`{"status":0,"no_results":true}`), "", 0},
		{"brightdata", respondWith(502, "", "x-brd-err-code", "client_10100"), backend.QuotaExceeded, 0},
		{"brightdata", respondOK(`{"status_code":502,"headers":{"x-brd-err-code":"client_10100"},"body":""}`), backend.QuotaExceeded, 0},
		{"brightdata", respondOK(`{"status_code":429,"headers":{"retry-after":"7"},"body":""}`), backend.RateLimited, 7 * time.Second},
		{"brightdata", respondOK(`{"status_code":200,"body":"<html>"}`), backend.BadResponse, 0},
		{"brightdata", respondWith(422, "zone not found"), backend.Unconfigured, 0},
		{"brightdata", respondOK(`{"general":{}}`), "", 0},
		{"scrapeless", respondWith(400, `{"code":14,"msg":"insufficient balance"}`), backend.QuotaExceeded, 0},
		{"scrapeless", respondWith(201, `{"message":"task in progress"}`), backend.BadResponse, 0},
		{"scavio", respondWith(402, `{"error":{"message":"x"}}`), backend.QuotaExceeded, 0},
		{"searxng", respondWith(403, "<!doctype html><title>403 Forbidden</title>"), backend.BadResponse, 0},
		{"searxng", respondWith(429, "Too Many Requests"), backend.RateLimited, 0},
		{"searxng", respondOK(`{"results":[],"unresponsive_engines":[["google","Suspendido"]]}`), backend.BadResponse, 0},
		{"degoog", respondOK(`{"results":[],"engineTimings":[{"name":"Brave","status":"timeout"}]}`), backend.BadResponse, 0},
		{"degoog", respondOK(`{"results":[],"engineTimings":[{"name":"Brave","status":"ok","resultCount":0}]}`), "", 0},
		{"firecrawl", respondOK(`{"success":true,"data":{}}`), "", 0},
		{"firecrawl", respondOK(`{"success":false,"error":"Insufficient credits"}`), backend.QuotaExceeded, 0},
		{"duckduckgo", respondWith(418, ""), backend.Blocked, 0},
		{"duckduckgo", respondOK(`<form id="challenge-form"></form>`), backend.Blocked, 0},
		{"duckduckgo", respondOK(`<title>anomaly.js challenge-form</title><input ` +
			`value="anomaly-modal__title"><div class="no-results__message">None</div>`), "", 0},
		{"duckduckgo", respondOK(`<table><tr><td>No more results.</td></tr></table>`), "", 0},
		{"duckduckgo", respondOK(`<div>No  results.</div>`), "", 0},
	} {
		actual := runSearch(t.Context(), t, c.name, sampleQuery, c.handler)
		if actual.failureKind() != c.expected || actual.failure != nil && actual.failure.RetryAfter != c.retryDelay {
			t.Errorf("%s: got %#v, expected %q and a retry delay of %s", c.name, actual.failure, c.expected, c.retryDelay)
		}
	}
}

func TestLinksAndSnippets(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, body string
		expected   provider.Hit
	}{
		{"brave", `{"web":{"results":[{"title":"A &amp; B","url":"https://a.example/",` +
			`"description":"<strong>Vec</strong>&lt;T&gt; or Box<T> isn&#x27;t &amp;lt;b&amp;gt; x&copy=1"}]}}`,
			newHit("A & B", "https://a.example/", "Vec<T> or Box<T> isn't &lt;b&gt; x&copy=1")},
		{"tavily", `{"results":[{"title":"C# docs","url":"https://a.example/","content":"## Intro. # Use ` +
			`**bold** and [links](https://x.example/) with f(**kwargs, **more), 2**8 and a[0](x)"}]}`,
			newHit("C# docs", "https://a.example/", "Intro. Use bold and links with f(**kwargs, **more), 2**8 and a[0](x)")},
		{"searxng", `{"results":[7,{"title":null,"url":"https://a.example/a b","content":"the <b> tag\u001b[31m\u202e"}]}`,
			newHit("a.example", "https://a.example/a%20b", "the <b> tag[31m")},
		{"youcom", `{"results":{"web":[{"url":"https://a.example/","title":"T","snippets":["one","two"]}]}}`, newHit("T", "https://a.example/", "one … two")},
		{"google-serp", `{"organic":[{"title":"T","link":"/url?q=https%3A%2F%2Fa.example%2F&sa=U"}]}`, newHit("T", "https://a.example/", "")},
		{"google-serp", `{"organic":[{"title":"T","link":"https://www.google.com/goto?url=CAES","url":"https://a.example/"}]}`, newHit("T", "https://a.example/", "")},
		{"brightdata", `{"status_code":200,"body":"{\"organic\":[{\"title\":\"T\",\"link\":\"https://a.example/\"}]}"}`, newHit("T", "https://a.example/", "")},
		{"duckduckgo", `<table><tr class="result-sponsored"><td><a class="result-link" href="https://ad.example/">Ad</a></td></tr>
			<tr><td><a class="result-link" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.example%2Fc%252B%252B">T</a></td></tr>
			<tr><td><a class="result-link" href="https://duckduckgo.com/y.js?ad_domain=ad.example">Ad</a></td></tr>
			<tr><td class="result-snippet">Buy</td></tr></table>`, newHit("T", "https://a.example/c%2B%2B", "")},
	} {
		actual := runSearch(t.Context(), t, c.name, sampleQuery, respondOK(c.body))
		if !slices.Equal(actual.Hits, []provider.Hit{c.expected}) {
			t.Errorf("%s: got %q (%v), expected %q", c.name, actual.Hits, actual.failure, c.expected)
		}
	}
}

func TestScrapelessPollsPendingTask(t *testing.T) {
	t.Parallel()
	actual := runSearch(t.Context(), t, "scrapeless", sampleQuery, respondWith(201, `{"taskId":"a/../b"}`),
		respondOK(wireFormats["scrapeless"].buildResponse("https://a.example/")))
	if len(actual.Hits) != 1 {
		t.Fatalf("got %+v", actual)
	}
	assertContainsAll(t, actual.requests[1], "GET /api/result/a/../b", wireFormats["scrapeless"].keyHeader)
}

func TestSearXNGRetriesWithoutSiteOperators(t *testing.T) {
	t.Parallel()
	q := provider.Query{Text: "gophers", Count: 5, Sites: []provider.Site{{Host: "github.com", Path: "/golang"}}}
	w := wireFormats["searxng"]
	actual := runSearch(t.Context(), t, "searxng", q, respondOK(w.buildResponse()),
		respondOK(w.buildResponse("https://github.com/golangci", "https://github.com/golang/go")))
	if !slices.Equal(actual.hitURLs(), []string{"https://github.com/golang/go"}) ||
		strings.Contains(actual.requests[1], "site:") {
		t.Errorf("got %+v", actual)
	}
	assertContainsAll(t, actual.requests[0], "POST /api/request/search\n", "site:github.com/golang", "Accept-Language",
		"Sec-Fetch-Mode: navigate")
}

func TestSearXNGReportsFailedEngines(t *testing.T) {
	t.Parallel()
	actual := runSearch(t.Context(), t, "searxng", sampleQuery,
		respondOK(`{"results":[{"url":"https://a.example/"}],"unresponsive_engines":[["google","timeout"]]}`))
	assertContainsAll(t, strings.Join(append(actual.hitURLs(), actual.Caveats...), " "), "https://a.example/", "failed: google")
}

func TestIncludeAndExcludeDomainsAreExclusive(t *testing.T) {
	t.Parallel()
	q := provider.Query{
		Text:         "q",
		Count:        5,
		Sites:        []provider.Site{{Host: "a.example"}},
		ExcludeSites: []provider.Site{{Host: "b.a.example"}},
	}
	for _, name := range []string{"youcom", "exa", "firecrawl"} {
		actual := runSearch(t.Context(), t, name, q, respondOK(wireFormats[name].buildResponse()))
		if strings.Contains(actual.requests[0], "exclude") {
			t.Errorf("sent %s", actual.requests[0])
		}
	}
}

func TestDuckDuckGoRequestHeaders(t *testing.T) {
	t.Parallel()
	actual := runSearch(t.Context(), t, provider.DuckDuckGo, sampleQuery,
		respondOK(wireFormats[provider.DuckDuckGo].buildResponse()))
	assertContainsAll(t, actual.requests[0], "Chrome/", "x-www-form-urlencoded; charset=utf-8")
}

func TestExaNoticeBecomesCaveat(t *testing.T) {
	t.Parallel()
	const body = `{"notices":[{"code":"X","path":"startPublishedDate",` +
		`"message":"Upgrade!"}],"results":[{"url":"https://a.example/"}]}`
	actual := runSearch(t.Context(), t, "exa", provider.Query{Text: "q", Count: 5, Freshness: "day"}, respondOK(body))
	caveats := strings.Join(actual.Caveats, " ")
	if !strings.Contains(caveats, "freshness") || strings.Contains(caveats, "Upgrade") {
		t.Errorf("got %+v", actual)
	}
}

func TestKeylessParallelAI(t *testing.T) {
	t.Parallel()
	spec := provider.LookupSpec(provider.ParallelAI)
	query := provider.Query{Text: "q", Count: 5, Freshness: "day"}
	toolResult := buildToolResult(wireFormats[provider.ParallelAI].buildResponse("https://a.example/"))
	body := "event: message\ndata: " + toolResult + "\n\n"
	actual := runSearchWithKey(t.Context(), t, spec, "", query, respondOK(body))
	assertContainsAll(t, strings.Join(slices.Concat(actual.hitURLs(), actual.Caveats, actual.requests), " "),
		"https://a.example/", "freshness was not applied", `"name":"web_search"`, `"search_queries":["q"]`)
	refusedOutcome := runSearchWithKey(t.Context(), t, spec, "", query, respondWith(401, ""))
	if refusedOutcome.failureKind() != backend.RateLimited {
		t.Errorf("a refusal of keyless access returned %#v", refusedOutcome.failure)
	}
}
