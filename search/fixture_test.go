package search_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
)

// providerCall is one request that a fake provider received.
type providerCall struct {
	provider, key string
	startOffset   time.Duration // the time from searchFixture.startTime to the request
}

// fakeResponse is a fake provider's response to a call. The zero value responds immediately with three results.
type fakeResponse struct {
	delay  time.Duration
	status int
	header http.Header
	body   string
	err    error
}

var (
	hangingResponse      = fakeResponse{delay: time.Hour}
	unavailableResponse  = fakeResponse{status: http.StatusServiceUnavailable}
	emptyResponse        = newResultsResponse()
	botChallengeResponse = fakeResponse{status: http.StatusAccepted, body: `<form id="challenge-form"></form>`}
)

// newResultsResponse returns a response in the JSON shape of every provider. Each of results is a URL, optionally
// followed by a space and a snippet.
func newResultsResponse(results ...string) fakeResponse {
	list := []map[string]string{}
	for _, result := range results {
		resultURL, snippet, _ := strings.Cut(result, " ")
		list = append(list, map[string]string{"title": "Title", "url": resultURL, "content": snippet})
	}
	body, _ := json.Marshal(map[string]any{"results": list, "organic": list, "web": map[string]any{"results": list}})
	return fakeResponse{body: string(body)}
}

func newRateLimitResponse(seconds string) fakeResponse {
	return fakeResponse{status: http.StatusTooManyRequests, header: http.Header{"Retry-After": {seconds}}}
}

// searchFixture is a search.Route with in-memory providers, so that cooldowns and timeouts run in virtual time.
type searchFixture struct {
	*testing.T
	search.Options
	service    search.Service
	startTime  time.Time
	queryCount int

	mu       sync.Mutex
	handlers map[string]func(providerCall) fakeResponse
	calls    []providerCall
}

// newFixture sets keys for tavily, brave, serper and exa, which is also their order of priority.
func newFixture(t *testing.T, options search.Options) *searchFixture {
	f := &searchFixture{T: t, Options: options, startTime: time.Now(), handlers: map[string]func(providerCall) fakeResponse{}}
	f.Route = f
	f.BaseURLs = map[string]string{}
	f.Variables = api.Variables{"TAVILY_API_KEY": "t", "BRAVE_API_KEY": "b", "SERPER_API_KEY": "s", "EXA_API_KEY": "e"}
	for _, name := range []string{"tavily", "brave", "serper", "exa", "duckduckgo"} {
		f.BaseURLs[name] = "http://" + name + ".test/"
	}
	return f
}

func runWithFixture(t *testing.T, options search.Options, test func(f *searchFixture)) {
	synctest.Test(t, func(t *testing.T) { test(newFixture(t, options)) })
}

func (f *searchFixture) Key() string { return "fixture" }

func (f *searchFixture) Do(req *http.Request) (*http.Response, error) {
	name := strings.TrimSuffix(req.URL.Host, ".test")
	key := cmp.Or(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "),
		req.Header.Get("X-Subscription-Token"), req.Header.Get("X-API-Key"))
	f.mu.Lock()
	c := providerCall{provider: name, key: key, startOffset: time.Since(f.startTime)}
	f.calls = append(f.calls, c)
	var r fakeResponse
	if handler := f.handlers[name]; handler != nil {
		r = handler(c)
	}
	f.mu.Unlock()
	if err := cmp.Or(backend.Sleep(req.Context(), r.delay), r.err); err != nil {
		return nil, err
	}
	if r.status == 0 && r.body == "" {
		r.body = buildDefaultResults(name)
		if name == "exa" && key == "" {
			r.body = `{"result": {"content": [{"type": "text", "text": "Title: Title\nURL: https://exa1.example/"}]}}`
		}
	}
	return &http.Response{
		StatusCode: cmp.Or(r.status, http.StatusOK),
		Header:     r.header,
		Body:       io.NopCloser(strings.NewReader(r.body)),
	}, nil
}

func buildDefaultResults(name string) string {
	if name == "duckduckgo" {
		return `<a class="result__a" href="https://duckduckgo1.example/">Title</a>`
	}
	return newResultsResponse("https://"+name+"1.example/", "https://"+name+"2.example/", "https://"+name+"3.example/").body
}

// setResponses makes the provider name return responses in order, and then repeat the last one.
func (f *searchFixture) setResponses(name string, responses ...fakeResponse) {
	f.setHandler(name, func(providerCall) fakeResponse {
		nextResponse := responses[0]
		if len(responses) > 1 {
			responses = responses[1:]
		}
		return nextResponse
	})
}

func (f *searchFixture) setHandler(name string, handler func(providerCall) fakeResponse) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handlers[name] = handler
}

// runSearch sends req. An empty req.Query is replaced with a unique one.
func (f *searchFixture) runSearch(req api.SearchRequest) (*api.SearchReply, error) {
	f.mu.Lock()
	f.queryCount++
	req.Query = cmp.Or(req.Query, fmt.Sprint("query ", f.queryCount))
	f.mu.Unlock()
	return f.service.Search(f.Context(), f.Options, req)
}

// assertAttempts sends req and compares its attempts, such as "tavily:retried brave:ok", or its error code with
// expected.
func (f *searchFixture) assertAttempts(req api.SearchRequest, expected string) *api.SearchReply {
	f.Helper()
	reply, err := f.runSearch(req)
	actual := []string{string(errcode.CodeOf(err))}
	if err == nil {
		actual = nil
		for _, attempt := range reply.Attempts {
			actual = append(actual, attempt.Provider+":"+attempt.Outcome)
		}
	}
	if strings.Join(actual, " ") != expected {
		f.Fatalf("after %s got %s (%v), expected %s", time.Since(f.startTime), actual, err, expected)
	}
	return reply
}

func (f *searchFixture) assertNextAttempts(expected string) *api.SearchReply {
	f.Helper()
	return f.assertAttempts(api.SearchRequest{}, expected)
}

// assertDuration calls assertNextAttempts with expected, and checks that the search takes d of virtual time.
func (f *searchFixture) assertDuration(d time.Duration, expected string) {
	f.Helper()
	startTime := time.Now()
	f.assertNextAttempts(expected)
	if elapsed := time.Since(startTime); elapsed != d {
		f.Errorf("the search took %s, expected %s", elapsed, d)
	}
}

func (f *searchFixture) assertCallCount(expected int) {
	f.Helper()
	if len(f.calls) != expected {
		f.Errorf("expected %d calls, got %+v", expected, f.calls)
	}
}
