package provider_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/test/testkit"
	"webagentd/search/provider"
)

var expectedRecordings = map[string]struct {
	hitCount       int
	firstURLPrefix string
	caveatCount    int
	kind           backend.Kind
	retryDelay     time.Duration
}{
	"brave/error-422-bad-key.json": {kind: backend.InvalidKey},
	"brave/web-ok-2024.body.json":  {hitCount: 1, firstURLPrefix: "https://en.wikipedia.org/wiki/Blu_Tack"},
	"brave/web-ok-2025.body.json":  {hitCount: 10, firstURLPrefix: "https://thehackernews.com/2024/11/"},
	"duckduckgo/html-2023-twenty-results.html": {
		hitCount:       20,
		firstURLPrefix: "https://www.sfchronicle.com/projects/real-estate/",
	},
	"duckduckgo/html-ad-wrapped-links.html": {hitCount: 10, firstURLPrefix: "https://www.rtings.com/keyboard/"},
	"duckduckgo/html-anomaly.html":          {kind: backend.Blocked},
	"duckduckgo/html-direct-links.html":     {hitCount: 10, firstURLPrefix: "https://rust-lang.org/"},
	"duckduckgo/html-vietnamese.html":       {hitCount: 10, firstURLPrefix: "https://thoitiet.vn/ha-noi/"},
	"duckduckgo/lite-anomaly.html":          {kind: backend.Blocked},
	"duckduckgo/lite-direct-links.html":     {hitCount: 10, firstURLPrefix: "https://v2.tauri.app/"},
	"duckduckgo/lite-wrapped-links.html":    {hitCount: 10, firstURLPrefix: "https://rust-lang.org/"},
	"exa/error-401-bad-key.json":            {kind: backend.InvalidKey},
	"exa/search-domain-filter.json":         {hitCount: 5, firstURLPrefix: "https://www.ruby-lang.org/en/news/"},
	"exa/search-highlights.json":            {hitCount: 3, firstURLPrefix: "https://www.ruby-lang.org/en/"},
	"exa/search-no-contents.json":           {hitCount: 10, firstURLPrefix: "https://www.geeksforgeeks.org/ruby/"},
	"searxng/search-partial.body.json": {
		hitCount:       4,
		firstURLPrefix: "https://coffee.stackexchange.com/",
		caveatCount:    1,
	},
	"serper/search-ok.body.json":         {hitCount: 10, firstURLPrefix: "https://www.youtube.com/watch?v="},
	"tavily/error-401-bad-key.json":      {kind: backend.InvalidKey},
	"tavily/error-429-keyless-cap.json":  {kind: backend.RateLimited, retryDelay: 824 * time.Second},
	"tavily/search-include-domains.json": {hitCount: 5, firstURLPrefix: "https://arxiv.org/abs/"},
	"tavily/search-ok.json":              {hitCount: 5, firstURLPrefix: "https://medium.com/"},
	"youcom/error-403-bad-key.json":      {kind: backend.InvalidKey},
	"youcom/error-422.json":              {kind: backend.BadRequest},
	"youcom/search-ok.json":              {hitCount: 1, firstURLPrefix: "https://www.scamadviser.com/"},
}

func TestEveryRecording(t *testing.T) {
	t.Parallel()
	root := testkit.RequireSharedPath(t, "reference/responses")
	recordingCount := 0
	for _, spec := range provider.ListSpecs() {
		paths, _ := filepath.Glob(filepath.Join(root, spec.Name, "*"))
		for _, path := range paths {
			if strings.Contains(path, "scrape-") { // a Firecrawl fetch, not a search
				continue
			}
			recordingCount++
			name := spec.Name + "/" + filepath.Base(path)
			t.Run(name, func(t *testing.T) {
				checkRecording(t, name, runSearch(t.Context(), t, spec.Name, sampleQuery, newReplayHandler(t, path)))
			})
		}
	}
	if recordingCount != len(expectedRecordings) {
		t.Errorf("found %d recordings, expected %d", recordingCount, len(expectedRecordings))
	}
}

func checkRecording(t *testing.T, name string, actual searchOutcome) {
	expected := expectedRecordings[name]
	if actual.failureKind() != expected.kind || len(actual.Hits) != expected.hitCount ||
		len(actual.Caveats) != expected.caveatCount ||
		actual.failure != nil && actual.failure.RetryAfter != expected.retryDelay {
		t.Fatalf("got %d hits, caveats %q and %#v; expected %+v", len(actual.Hits), actual.Caveats, actual.failure, expected)
	}
	if expected.hitCount > 0 && !strings.HasPrefix(actual.Hits[0].URL, expected.firstURLPrefix) {
		t.Errorf("the first result is %s", actual.Hits[0].URL)
	}
	hasEmptySnippets := slices.Contains(
		[]string{"exa/search-no-contents.json", "exa/search-domain-filter.json", "searxng/search-partial.body.json"},
		name)
	for _, hit := range actual.Hits {
		if hit.Snippet == "" && !hasEmptySnippets {
			t.Errorf("%s has no snippet", hit.URL)
		}
		for _, markup := range []string{"<b>", "<strong>", "&#x", "&amp;", "&quot;", "\n", "## ", "```", "duckduckgo.com/"} {
			if strings.Contains(hit.Title+hit.URL+hit.Snippet, markup) {
				t.Errorf("the markup %q remains in %q", markup, hit)
			}
		}
	}
}

// newReplayHandler serves the recording at path. A recording with only a body is served with status 200, where a bot
// challenge is hardest to detect.
func newReplayHandler(t *testing.T, path string) http.HandlerFunc {
	data, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	if strings.HasSuffix(path, ".html") || strings.HasSuffix(path, ".body.json") {
		return respondOK(string(data))
	}
	var recordedResponse struct {
		Status  int
		Headers map[string]string
		Body    json.RawMessage
	}
	testkit.RequireNoError(t, json.Unmarshal(data, &recordedResponse))
	var headers []string
	for name, value := range recordedResponse.Headers {
		headers = append(headers, name, value)
	}
	return respondWith(recordedResponse.Status, string(recordedResponse.Body), headers...)
}
