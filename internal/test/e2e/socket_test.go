package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestInvalidRequestErrors(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	for _, c := range []struct {
		method, path, body string
		status             int
		expected           string
	}{
		{"POST", "/v1/fetch", `{"url": "x", "max_chars": 5}`, 400, `unknown field "max_chars" this route accepts project, timeout, url, query, terms, maxChars`},
		{"POST", "/v1/fetch", `{"url": "x", "maxChars": "5"}`, 400, "maxChars must be a whole number, not string"},
		{"POST", "/v1/search", `{"query": "x", "sites": "a"}`, 400, "sites must be a list"},
		{"POST", "/v1/search", `["x"]`, 400, "the request must be an object"},
		{"POST", "/v1/search", `{"query": "x"`, 400, "not valid JSON"},
		{"POST", "/v1/search", `{"query": "x"} {}`, 400, "data after the JSON object"},
		{"POST", "/v1/search", strings.Repeat("[", 100_000), 400, "not valid JSON"},
		{"POST", "/v1/search", `{"query": "x", "project": "relative"}`, 400, "absolute directory"},
		{"POST", "/v1/search?project=relative", `{"query": "x"}`, 400, "absolute directory"},
		{"POST", "/v1/search?count=3", `{"query": "x"}`, 400, `unknown field "count" the query string accepts`},
		{"POST", "/v1/search", `{"query": "x", "timeout": 30000}`, 400, "timeout counts seconds"},
		{"POST", "/v1/search", `{"query": "` + strings.Repeat("x", api.MaxRequestBytes) + `"}`, 413, "larger than"},
		{"GET", "/v1/status?projct=/", "", 400, `unknown field "projct"`},
		{"GET", "/v1/status?timeout=NaN", "", 400, "timeout must be"},
		{"GET", "/v1/search", "", 405, "use POST"},
		{"GET", "/v2/search", "", 404, "POST /v1/search"},
	} {
		status, body := h.SendRaw(c.method, c.path, c.body)
		var reply api.ErrorReply
		if err := json.Unmarshal([]byte(body), &reply); err != nil || status != c.status {
			t.Errorf("%s %s %.60s: status %d, body %s", c.method, c.path, c.body, status, body)
			continue
		}
		assertContainsAll(t, reply.Error.Message+" "+reply.Error.Hint, c.expected)
	}
}

func TestQueueOverflowReturnsBusyToOneClient(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	stalledURL, _, release := serveBlockingSite(t)
	const concurrentRequests, admittedCount = 200, 160
	codes := make(chan api.Code, concurrentRequests)
	for range concurrentRequests {
		go func() {
			_, err := h.Client.Fetch(t.Context(), api.FetchRequest{Common: api.Common{Timeout: 120}, URL: stalledURL})
			codes <- api.CodeOf(err)
		}()
	}
	for range concurrentRequests - admittedCount {
		if code := <-codes; code != api.Busy {
			t.Fatalf("got %q while the site stalls, expected busy", code)
		}
	}
	assertContainsAll(t,
		h.MustRun("fetch", testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "another client's page"))),
		"another client's page")
	assertContainsAll(t, h.MustRun("status"), "running 32, waiting 128")
	release()
	for range admittedCount {
		if code := <-codes; code != "" {
			t.Errorf("a queued request failed with %s", code)
		}
	}
}

func TestClientDisconnectCancelsRequest(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	ctx, disconnect := context.WithCancel(t.Context())
	cancelSignal := make(chan struct{})
	site := testkit.ServeSite(t, func(_ http.ResponseWriter, r *http.Request) {
		disconnect()
		<-r.Context().Done()
		close(cancelSignal)
	})
	_, err := h.Client.Fetch(ctx, api.FetchRequest{Common: api.Common{Timeout: api.MaxTimeoutSeconds}, URL: site})
	if err == nil {
		t.Fatal("the fetch succeeded")
	}
	testkit.WaitUntil(t, "the download to stop", func() bool {
		select {
		case <-cancelSignal:
			return true
		default:
			return false
		}
	})
}

func TestStatusMatchesMetrics(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: "http://" + testkit.ListenForbidden(t)}, api.AddressRefused)
	assertContainsAll(t, h.MustRun("status"), fmt.Sprintf("pid %d", h.PID), "refused 1", "duckduckgo", "cli (pid ")
	assertContainsAll(t, string(*testkit.MustCall(h, api.Metrics, api.Common{})),
		"webagentd_guard_refused_total 1\n", `webagentd_provider_calls_total{provider="duckduckgo"} 0`, "go_goroutines")
	_, body := h.SendRaw("GET", "/v1/status", "")
	assertContainsAll(t, body, `"problems":[]`)
}
