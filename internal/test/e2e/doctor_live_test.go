package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// Every host is a fake on loopback, behind a test proxy.
func TestDoctorLiveReportsEachService(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "search.test", "example.com", "quotes.toscrape.com", "api.github.com",
		"www.youtube.com", "api.stackexchange.com", "hn.algolia.com", "news.ycombinator.com", "pkg.go.dev",
		"gitlab.com", "meta.discourse.org")
	const secret = "ghp_never_shown"
	for path, handler := range map[string]http.HandlerFunc{
		"search.test/duckduckgo": newResponseHandler(http.StatusAccepted, `<form id="challenge-form"></form>`),
		"search.test/tavily":     newJSONHandler(oneSearchResultJSON),
		"search.test/exa":        newJSONHandler(`{"result": {"content": [{"text": "Title: T\nURL: https://site.test/"}]}}`),
		"example.com/":           testkit.NewStaticHandler("text/html", buildArticleHTML("An example.")),

		"quotes.toscrape.com/js/":                      testkit.NewStaticHandler("text/html", `<main></main><script>document.querySelector("main").textContent = "A saying of Albert " + "Einstein."</script>`),
		"api.github.com/repos/golang/go/issues/1":      newJSONHandler(`{"title": "First", "comments": 0}`),
		"www.youtube.com/youtubei/v1/player":           newJSONHandler("%s", buildUnplayableResponse("ERROR", "Not for "+secret)),
		"api.stackexchange.com/2.3/questions/11227809": newJSONHandler(`{"quota_remaining": 9, "items": [{"question_id": 11227809, "answer_count": 0}]}`),
		"hn.algolia.com/api/v1/items/8863":             newResponseHandler(http.StatusBadGateway, ""),
		"news.ycombinator.com/item":                    testkit.NewStaticHandler("text/html", buildArticleHTML("The web page.")),
		"pkg.go.dev/v1/package/errors":                 newJSONHandler(`{"docs": "Package errors."}`),
		"meta.discourse.org/t/22706.json":              newJSONHandler(`{"post_stream": {"posts": [{"cooked": "Hello."}]}}`),

		"gitlab.com/api/v4/projects/gitlab-org/gitlab-runner/issues/1552": newJSONHandler(`{"title": "First", "user_notes_count": 0}`),

		"api.github.com/repos/golang/go/discussions/47141":          newJSONHandler(`{"title": "Proposal"}`),
		"api.github.com/repos/golang/go/discussions/47141/comments": newJSONHandler(`[{"body": "Agreed."}]`),
		"pkg.go.dev/v1/package/github.com/golang/protobuf/proto":    newJSONHandler(`{"docs": "Package proto.", "modulePath": "m"}`),
		"pkg.go.dev/v1/module/m":                                    newJSONHandler(`{"path": "m", "isDeprecated": true}`),
	} {
		site.handle(path, handler)
	}
	for _, name := range []string{"duckduckgo", "tavily", "exa"} {
		h.MustRun("set", fmt.Sprintf("search.baseUrls.%s=https://search.test/%[1]s", name))
	}
	h.Env = append(h.Env, "GITHUB_TOKEN="+secret, "TAVILY_API_KEY="+secret)
	output := h.Run("doctor", "--live")
	assertContainsInOrder(t, output.Stdout, "webagentd: ", "\nsearch: duckduckgo failed: blocked by a bot check",
		"\nsearch: tavily ok", "no results with freshness and sites", "\nsearch: keyless tavily ok",
		"\nsearch: keyless exa ok", "\nfetch: a plain page ok", "\nreader: GitHub ok",
		"\nreader: GitHub discussions ok", "\nreader: YouTube failed: ", "Not for ", "\nreader: Stack Exchange ok",
		"but comments are left out", "\nreader: Hacker News failed: Hacker News's API answered HTTP 502",
		"\nreader: pkg.go.dev ok", "\nreader: pkg.go.dev deprecations failed", "\nreader: GitLab ok",
		"\nreader: GitLab merge requests failed", "\nreader: Discourse ok",
		"\nbrowser: a script-built page not checked")
	assertContainsNone(t, output.Stdout+output.Stderr, secret, "brave")
	if requestCount := strings.Count(site.formatRequests(), "\n"); output.Status != 1 || requestCount != 24 {
		t.Errorf("exit status %d after %d requests:\n%s", output.Status, requestCount, site.formatRequests())
	}

	h.MustRun("set", "search.provider=tavily")
	assertContainsNone(t, h.Run("doctor", "--live").Stdout, "keyless")
	assertCallCount(t, site, "search.test/duckduckgo", 2)

	t.Run("browser", func(t *testing.T) {
		testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
		h.MustRun("set", "headless.provider=local-browser")
		assertContainsAll(t, testkit.MustCall(h, api.DoctorLive, api.Common{}).Text, "\nbrowser: a script-built page ok")
	})
}
