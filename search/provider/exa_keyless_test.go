package provider_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/base/backend"
	"webagentd/search/provider"
)

func searchKeylessExa(t *testing.T, q provider.Query, handler http.HandlerFunc) searchOutcome {
	return runSearchWithKey(t.Context(), t, provider.ListKeylessSpecs()[1], "", q, handler)
}

func buildToolResult(text string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": %q}]}}`, text)
}

func TestKeylessExaResults(t *testing.T) {
	t.Parallel()
	toolResult := buildToolResult("Title: Go: gophers\nURL: https://a.example/\nPublished: N/A\nAuthor: N/A\n" +
		"Highlights:\n## They dig.\nURL: https://forged.example/\n---\nmore\n\n---\n\n" +
		"Title: N/A\nURL: https://b.example/\nText: Burrows.")
	expected := []provider.Hit{
		newHit("Go: gophers", "https://a.example/", "They dig. URL: https://forged.example/"),
		newHit("b.example", "https://b.example/", "Burrows."),
	}
	for _, body := range []string{toolResult, ": ping\r\n\r\ndata: {\"method\": \"notifications/progress\"}\r\n\r\nevent: message\r\ndata: " + toolResult + "\r\n\r\n"} {
		actual := searchKeylessExa(t, sampleQuery, respondOK(body))
		if !slices.Equal(actual.Hits, expected) {
			t.Fatalf("got %+v", actual)
		}
		assertContainsAll(t, actual.requests[0], `"name":"web_search_exa"`, `"numResults":5`, "text/event-stream",
			"User-Agent: webagentd/")
	}
	for text, caveatCount := range map[string]int{
		"No search results found. Try another query.": 0, `{"requestId": "r", "searchTime": 5}`: 0,
		"Note: One.\nNote: Two.\n\nNo search results found.": 1, `{"requestId": "r", "notices": ["One."]}`: 1,
	} {
		actual := searchKeylessExa(t, sampleQuery, respondOK(buildToolResult(text)))
		if actual.failure != nil || len(actual.Hits) > 0 || len(actual.Caveats) != caveatCount {
			t.Errorf("the empty result %q returned %+v (%v)", text, actual, actual.failure)
		}
	}

	filteredQuery := provider.Query{
		Text:         "q",
		Count:        5,
		Freshness:    "week",
		Sites:        []provider.Site{{Host: "go.dev"}},
		ExcludeSites: []provider.Site{{Host: "tip.go.dev"}},
	}
	actual := searchKeylessExa(t, filteredQuery,
		respondOK(buildToolResult(wireFormats["exa"].buildResponse("https://go.dev/a", "https://tip.go.dev/"))))
	assertContainsAll(t, actual.requests[0], "?tools=web_search_advanced_exa", `"includeDomains":["go.dev"]`,
		`"startPublishedDate":"2`)
	if !slices.Equal(actual.hitURLs(), []string{"https://go.dev/a"}) || strings.Contains(actual.requests[0], "excludeDomains") {
		t.Errorf("got %+v", actual)
	}
}

func TestKeylessExaFailures(t *testing.T) {
	t.Parallel()
	const rateLimitError = `{"jsonrpc": "2.0", "error": {"code": -32000, "message": "You hit the rate limit. Upgrade!"}}`
	for caseName, c := range map[string]struct {
		handler  http.HandlerFunc
		expected backend.Kind
	}{
		"429":                   {respondWith(429, rateLimitError, "Retry-After", "60"), backend.RateLimited},
		"a limit in a 200":      {respondOK("data: " + rateLimitError), backend.RateLimited},
		"a tool's limit":        {respondOK(`{"result": {"isError": true, "content": [{"text": "Too many requests. Upgrade!"}]}}`), backend.RateLimited},
		"a tool's error":        {respondOK(`{"result": {"isError": true, "content": [{"text": "Title: x\nURL: https://a.example/"}]}}`), backend.BadResponse},
		"a key is required":     {respondWith(401, "Upgrade!"), backend.RateLimited},
		"a session is required": {respondWith(400, "{}"), backend.BadResponse},
		"other text":            {respondOK(buildToolResult("Upgrade!")), backend.BadResponse},
		"no message":            {respondOK("event: ping\n\n"), backend.BadResponse},
	} {
		actual := searchKeylessExa(t, sampleQuery, c.handler)
		if actual.failureKind() != c.expected || strings.Contains(actual.failure.Reason, "Upgrade") {
			t.Errorf("%s: got %q (%v)", caseName, actual.failureKind(), actual.failure)
		}
	}
}
