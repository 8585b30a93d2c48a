package e2e

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const stackMethod api.Method = "stackexchange"

// fakeStackAPI serves the Stack Exchange API. Question N has the answers N1 and N2, of which the lower-scored is
// accepted.
type fakeStackAPI struct {
	mu          sync.Mutex
	calls       []string
	extraFields string // JSON fields that are added to every response
}

func startStackHome(t *testing.T) (*testkit.Home, *fakeStackAPI) {
	s := &fakeStackAPI{}
	return startProxiedHome(t, s.serve, "api.stackexchange.com", "stackoverflow.com", "unix.stackexchange.com", "search.test"), s
}

// resetCalls returns the calls since the last reset, and sets extraFields for later responses.
func (s *fakeStackAPI) resetCalls(extraFields string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	s.extraFields = extraFields
	return calls
}

func (s *fakeStackAPI) serve(w http.ResponseWriter, r *http.Request) {
	switch r.Host {
	case "unix.stackexchange.com":
		testkit.NewStaticHandler("text/html", buildArticleHTML("From the web page."))(w, r)
	case "stackoverflow.com":
		newResponseHandler(http.StatusForbidden, "<title>Just a moment...</title>", "Cf-Mitigated", "challenge")(w, r)
	case "search.test": // returns three threads, whose IDs start with the query's last digit
		const result = `{"url": "https://stackoverflow.com/questions/%[1]s%[2]d/why",
			"title": "Why does gizmo fail with an error?"}`
		n := r.FormValue("q")[len(r.FormValue("q"))-1:]
		newJSONHandler(`{"results": [%s, %s, %s]}`, fmt.Sprintf(result, n, 3), fmt.Sprintf(result, n, 4),
			fmt.Sprintf(result, n, 5))(w, r)
	default:
		s.serveAPI(w, r)
	}
}

func (s *fakeStackAPI) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, r.URL.RequestURI()+" "+r.UserAgent())
	parts := strings.Split(r.URL.Path, "/")
	var items []string
	for id := range strings.SplitSeq(parts[3], ";") {
		switch kind := parts[len(parts)-1]; {
		case id == "404":
		case parts[2] == "answers":
			items = append(items, fmt.Sprintf(`{"answer_id": %s, "question_id": %s}`, id, id[:len(id)-1]))
		case kind == "answers":
			items = append(items, fmt.Sprintf(`{"question_id": %[1]s, "answer_id": %[1]s1, "score": 90,
				"body": "<p>Upgrade the sprocket.</p>", "content_license": "CC BY-SA 3.0"},
				{"question_id": %[1]s, "answer_id": %[1]s2, "score": 7, "is_accepted": true,
					"creation_date": 1700000000, "last_edit_date": 1750000000,
				"owner": {"display_name": "Bo", "link": "https://stackoverflow.com/users/2/bo"},
				"body": "<h1>Fix</h1><p>When the gizmo fails with error %[1]s, close the valve:</p>`+
				`<pre class=\"lang-go\"><code>if a &lt; b {\n\tvalve.Close()\n}\n</code></pre>"}`, id))
		case kind == "comments" && strings.HasSuffix(id, "2"):
			items = append(items, fmt.Sprintf(`{"post_id": %s, "score": 4, "creation_date": 1760000000,
				"owner": {"display_name": "Cy"}, "body": "Use <code>Shut</code> since v2."}`, id))
		case kind != "comments":
			items = append(items, fmt.Sprintf(`{"question_id": %[1]s,
				"title": "Why does &quot;gizmo&quot; fail with error %[1]s?",
				"body": "<p>It fails. <a href=\"/q/9\">See</a></p>",
				"link": "https://stackoverflow.com/questions/%[1]s/why", "tags": ["go"], "score": 12, "answer_count": 2,
					"creation_date": 1600000000,
				"content_license": "CC BY-SA 4.0", "owner": {"display_name": "Ren&#233;e",
					"link": "https://stackoverflow.com/users/1/renee"}}`, id))
		}
	}
	body := fmt.Sprintf(`{%s "items": [%s]}`, s.extraFields, strings.Join(items, ","))
	w.Header().Set("Content-Encoding", "gzip")
	if r.FormValue("key") == "expired" {
		body = `{"error_id": 400, "error_name": "bad_parameter", "error_message": "key doesn't match a known application"}`
	}
	if strings.Contains(body, "error_id") {
		w.WriteHeader(http.StatusBadRequest)
	}
	gzipWriter := gzip.NewWriter(w)
	defer gzipWriter.Close()
	fmt.Fprint(gzipWriter, body)
}

func TestStackExchangeReadsQuestionWithAnswers(t *testing.T) {
	t.Parallel()
	h, stackAPI := startStackHome(t)
	assertContainsInOrder(t, fetchFullPage(t, h, stackMethod, "https://stackoverflow.com/q/5"),
		"url: https://stackoverflow.com/questions/5/why", `title: Why does "gizmo" fail`,
		"[stackoverflow.com](https://stackoverflow.com/questions/5)", "CC BY-SA 4.0",
		"## Renée asked · 2020-09-13 · score 12", "[See](https://stackoverflow.com/q/9)",
		"## Bo answered · 2023-11-14 · edited: 2025-06-15 · score 7 · accepted answer", "### Fix",
		"```go\nif a < b {\n\tvalve.Close()\n}\n```",
		"- Cy commented (2025-10-09, score 4): Use `Shut` since v2.", "score 90", "Upgrade the sprocket.",
		"[Renée](https://stackoverflow.com/users/1/renee)", "[Bo](https://stackoverflow.com/users/2/bo)",
		"a deleted user · CC BY-SA 3.0", "caveats: []")
	assertContainsInOrder(t, fmt.Sprint(stackAPI.resetCalls("")), "/2.3/questions/5?", "filter=withbody", "site=stackoverflow",
		" webagentd/", "/questions/5/answers?", "/posts/5;52;51/comments?")

	answer := mustFetch(h, "https://stackoverflow.com/q/5#51")
	assertContainsAll(t, answer.Content, "Upgrade the sprocket.")
	if !answer.Cached || strings.Contains(answer.Content, "It fails.") {
		t.Errorf("a link to an answer returned %+v", answer)
	}
	assertContainsAll(t, fetchFullPage(t, h, stackMethod, "https://stackoverflow.com/a/61/2"), "error 6?", `section "61"`)
	assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://unix.stackexchange.com/questions/404"),
		"From the web page.", "no such question")
	assertContainsAll(t, fmt.Sprint(stackAPI.resetCalls("")), "site=unix")
}

func TestStackExchangeBatchesExploreReads(t *testing.T) {
	t.Parallel()
	h, stackAPI := startStackHome(t)
	h.MustRun("set", "search.provider=searxng", "search.baseUrl=https://search.test")
	// A scheduling delay longer than the batch window splits the batch, so there are three attempts.
	var calls []string
	for attempt := range 3 {
		reply := testkit.MustCall(h, api.Explore, api.ExploreRequest{Common: api.Common{Timeout: 60},
			Query: fmt.Sprint("gizmo fails with error ", attempt+1)})
		assertContainsAll(t, fmt.Sprintf("%+v", reply), "valve")
		calls = stackAPI.resetCalls("")
		if len(calls) == 3 && strings.Count(calls[0], ";") >= 1 {
			return
		}
	}
	t.Errorf("the calls were %q", calls)
}

func TestStackExchangeRespectsBackoffAndQuota(t *testing.T) {
	t.Parallel()
	h, stackAPI := startStackHome(t)
	const variable, question = "WEBSEARCH_STACKEXCHANGE_KEY", "https://stackoverflow.com/q/5"
	stackAPI.resetCalls(`"backoff": 1, "quota_remaining": 100,`)
	start := time.Now()
	assertContainsAll(t, fetchFullPage(t, h, stackMethod, question), "valve", "comments are left out")
	stackAPI.resetCalls("")
	fetchFullPage(t, h, stackMethod, question)
	if time.Since(start) < time.Second {
		t.Errorf("a one-second backoff ended after %s", time.Since(start))
	}

	stackAPI.resetCalls(`"error_id": 502,
		"error_message": "too many requests from this IP, more requests available in 1830 seconds",`)
	blockedErr := mustFailFetch(h, "https://stackoverflow.com/q/7", api.Blocked)
	assertContainsAll(t, blockedErr.Message+blockedErr.Hint, "quota is exhausted for the next 30 minutes",
		"key set stackexchange", "web.archive.org")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://unix.stackexchange.com/q/8"), "From the web page.",
		"quota is exhausted")
	if calls := stackAPI.resetCalls(""); len(calls) != 1 {
		t.Errorf("with no quota left, the calls were %q", calls)
	}

	setClientKey(h, variable, "s3cret((")
	assertContainsAll(t, fetchFullPage(t, h, stackMethod, question), "valve", "caveats: []")
	assertContainsAll(t, fmt.Sprint(stackAPI.resetCalls(`"backoff": 600,`)), "&key=s3cret%28%28")
	assertContainsNone(t, fmt.Sprint(testkit.MustCall(h, api.Config, api.Common{}))+h.Log()+h.MustRun("log"), "s3cret")
	fetchFullPage(t, h, stackMethod, question)
	assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://unix.stackexchange.com/q/8"), "asked for a wait of")
}

func TestStackExchangeRetriesWithoutRejectedKey(t *testing.T) {
	t.Parallel()
	h, _ := startStackHome(t)
	saveKey(t, h, "stackexchange", "expired")
	assertContainsAll(t, fetchFullPage(t, h, stackMethod, "https://stackoverflow.com/q/5"), "valve",
		"rejected WEBSEARCH_STACKEXCHANGE_KEY")
}
