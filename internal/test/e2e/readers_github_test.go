package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func startGitHubHome(t *testing.T) (*testkit.Home, *browserSite) {
	return startProxiedSite(t, "github.com", "api.github.com", "raw.githubusercontent.com", "gist.githubusercontent.com")
}

func TestGitHubReadsRecordedResponses(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	for path, handler := range map[string]http.HandlerFunc{
		"/repos/o/old":                  replayRecording(t, "github/repository-renamed.json", 0),
		"/repositories/1000":            replayRecording(t, "github/repository-renamed.json", 1),
		"/repos/o/r":                    replayRecording(t, "github/repository.json", 0),
		"/repos/o/r/contents/":          replayRecording(t, "github/contents.json", 0),
		"/repos/o/r/pulls/31":           replayRecording(t, "github/pull.json", 0),
		"/repos/o/r/pulls/31/comments":  replayRecording(t, "github/pull-review-comments.json", 0),
		"/repos/o/r/issues/31/comments": replayRecording(t, "github/issue-comments.json", 0),
		"/repos/o/r/releases/latest":    replayRecording(t, "github/release-latest.json", 0),
		"/repos/o/r/releases/tags/a/v1": replayRecording(t, "github/release-latest.json", 0),
		"/gists/5339374":                replayRecording(t, "github/gist.json", 0),

		"/repos/o/r/issues/31": newJSONHandler(`{"pull_request": {}}`),
		"/repos/o/r/pulls/31/reviews": newJSONHandler(`[{"state": "APPROVED", "user": null,
			"submitted_at": "2012-05-02T00:00:00Z"}]`),
		"/repos/o/r/pulls/31/files": newJSONHandler(`[{"filename": "a.py", "status": "added", "additions": 1,
			"patch": "+import os"}]`),
		"/repos/o/r/releases": newJSONHandler(`[{"tag_name": "v2", "prerelease": true, "body": "# New"},
			{"tag_name": "v1"}]`),
		"/repos/o/r/readme": newJSONHandler(`{"name": "README.md", "content": %q}`,
			base64.StdEncoding.EncodeToString([]byte("# Hello\nSee [the guide](docs/guide.md)."))+"\n"),
	} {
		site.handle("api.github.com"+path, handler)
	}
	pull := []string{
		"title: Title edited by PyGithub", "merged on 2012-05-27", "Body edited by PyGithub",
		"Thank you for the suggestion",
		"ghost reviewed (approved)", "Good to hear", "user2 (member) commented at codegen/templates/GithubObject.py:73",
		"Review comment created", "Test Case Dissmiss Review", "a.py (added, +1 -0)", "caveats: []",
	}
	release := []string{"release Test", "v1.0", "Body",
		"[fact](https://github.com/user1/RepoTest/releases/download/v1.0/fact)"}
	for url, expected := range map[string][]string{
		"github.com/o/r.git": {
			"title: octokit-fixture-org/hello-world", "Stars: 42", "### Hello",
			"(https://github.com/o/r/blob/master/docs/guide.md)", "[README.md](",
		},
		"github.com/o/old":                 {"url: https://github.com/octokit-fixture-org/rename-repository-newname"},
		"github.com/o/r/pull/31":           pull,
		"github.com/o/r/issues/31":         pull,
		"github.com/o/r/pull/31/files":     {"```diff\n+import os\n```", "Thank you for the suggestion"},
		"github.com/o/r/releases/latest":   release,
		"github.com/o/r/releases/tag/a/v1": release,
		"github.com/o/r/releases":          {"## v2", "pre-release", "### New", "## v1"},
		"gist.github.com/user1/5339374":    {"title: Test gist for PyGithub", "## bar.txt", "Bar -> baz"},
	} {
		assertContainsInOrder(t, fetchFullPage(t, h, api.MethodGitHub, "https://"+url), expected...)
	}
	assertContainsNone(t, site.formatRequests(), "Authorization")
}

func TestGitHubFilesAndDirectories(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	site.handle("raw.githubusercontent.com/o/r/fix/typo/a b.html",
		testkit.NewStaticHandler("text/plain", "<html>\n<p>two\n<p>three\n<p>four\n"))
	site.handle("raw.githubusercontent.com/o/r/main/logo.png",
		testkit.NewStaticHandler("image/png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"))
	site.handle("api.github.com/repos/o/r/git/matching-refs/heads/fix",
		newJSONHandler(`[{"ref": "refs/heads/fix/ty"}, {"ref": "refs/heads/fix/typo"}]`))
	site.handle("api.github.com/repos/o/r/contents/docs", func(w http.ResponseWriter, r *http.Request) {
		newJSONHandler(`[{"name": "[%s].md", "type": "file", "size": 7}, {"name": "img", "type": "dir"}]`,
			r.FormValue("ref"))(w, r)
	})
	const file = "https://github.com/o/r/blob/fix/typo/a%20b.html"
	for fragment, expected := range map[string]string{
		"": "<html>\n<p>two\n<p>three\n<p>four", "#L2-L3": "<p>two\n<p>three", "#L4": "<p>four",
		"#L3C2-L99C4": "<p>three\n<p>four",
	} {
		if actual := mustFetch(h, file+fragment).Content; strings.TrimSpace(actual) != expected {
			t.Errorf("%s returned %q", fragment, actual)
		}
	}
	assertContainsAll(t, mustFailFetch(h, file+"#L9", api.InvalidRequest).Message, "4 lines")
	for _, kind := range []string{"tree", "blob"} {
		assertContainsInOrder(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r/"+kind+"/fix/typo/docs"), "- img/",
			"- [fix/typo].md (7 bytes)")
	}
	assertContainsAll(t, mustFailFetch(h, "https://github.com/o/r/blob/main/logo.png", api.UnsupportedContent).Message,
		"image/png")
	assertContainsAll(t, mustFailFetch(h, "https://github.com/o/r/blob/main/absent", api.HTTPStatus).Hint, "GITHUB_TOKEN")
}

func TestGitHubReadsAllComments(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	site.handle("api.github.com/repos/o/r/issues/7", newJSONHandler(`{"title": "Leak", "state": "closed",
		"state_reason": "not_planned", "body": "%s"}`, "```\\nunclosed"))
	comments := func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		if page < 2 {
			w.Header().Set("Link", fmt.Sprintf(`<https://api.github.com/x>; rel="prev", `+
				`<https://api.github.com/repositories/1/comments?page=%d>; rel="next"`, page+1))
		}
		newJSONHandler(`[{"id": %[1]d, "user": {"login": "user%[1]d"}, "body": "Remark %[1]d."}]`, page)(w, r)
	}
	site.handle("api.github.com/repos/o/r/issues/7/comments", comments)
	site.handle("api.github.com/repositories/1/comments", comments)
	assertContainsInOrder(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r/issues/7"),
		"closed (not planned)", "unclosed\n```", "## user0 commented", "Remark 0.", "Remark 1.", "Remark 2.")
	linkedComment := mustFetch(h, "https://github.com/o/r/issues/7#issuecomment-2").Content
	assertContainsAll(t, linkedComment, "Remark 2.")
}

func TestGitHubTokenIsSentOnlyToGitHubAPIs(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	setClientKey(h, "GITHUB_TOKEN", "ghp_secret")
	site.handle("api.github.com/gists/1", newJSONHandler(`{"comments": 0, "files": {"big": {"truncated": true,
		"raw_url": "https://gist.githubusercontent.com/big"}}}`))
	site.handle("gist.githubusercontent.com/big", testkit.NewStaticHandler("text/plain", "All of it."))
	site.handle("raw.githubusercontent.com/o/r/main/moved",
		http.RedirectHandler("https://gist.githubusercontent.com/big", http.StatusFound).ServeHTTP)
	site.handle("api.github.com/repos/o/r/issues/1",
		newResponseHandler(http.StatusForbidden, `{"message": "API rate limit exceeded"}`, "X-RateLimit-Remaining", "0"))
	site.handleHTML("github.com/o/r/issues/1", buildArticleHTML("From the web page."))
	assertContainsAll(t, fetchFullPage(t, h, api.MethodGitHub, "https://gist.github.com/1"), "All of it.")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r/blob/main/moved"), "All of it.")
	for range 2 {
		assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://github.com/o/r/issues/1"),
			"From the web page.", "rate limit")
	}
	if n := strings.Count(site.formatRequests(), "/repos/o/r/issues/1"); n != 1 {
		t.Errorf("the API received %d requests while it was rate-limited", n)
	}
	for request := range strings.Lines(site.formatRequests()) {
		if isTokenSent := strings.Contains(request, "ghp_secret"); isTokenSent != (strings.HasPrefix(request, "api.") ||
			strings.HasPrefix(request, "raw.")) {
			t.Errorf("token sent: %t, in %s", isTokenSent, request)
		}
	}

	setClientKey(h, "GITHUB_TOKEN", "ghp_expired")
	site.handle("api.github.com/gists/2", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		newJSONHandler(`{"comments": 0, "files": {"a": {"content": "Public."}}}`)(w, r)
	})
	assertContainsAll(t, fetchFullPage(t, h, api.MethodGitHub, "https://gist.github.com/2"), "Public.", "rejected GITHUB_TOKEN")
}

func TestGitHubPagesAndCallCounts(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	const files = `[{"filename": "b.go", "previous_filename": "a.go", "status": "renamed", "additions": 1,
		"patch": "+x := 1"}]`
	const commit = `{"sha": "abcdef0123456789", "commit": {"message": "Fix the leak\n\n# Why\nIt leaked.",
		"author": {"name": "Ann", "date": "2026-01-02T00:00:00Z"}}, "files": ` + files + `}`
	const release = `{"tag_name": "v1", "name": "First", "body": "# Notes", "assets": [{"name": "a.zip", "size": 3,
		"browser_download_url": "https://example.com/a.zip"}]}`
	for path, body := range map[string]string{
		"":                 `{"full_name": "o/r", "stargazers_count": 3, "default_branch": "main"}`,
		"/contents/":       `[{"name": "README.md", "type": "file"}]`,
		"/pulls/1":         `{"title": "Quiet", "state": "open", "comments": 0, "review_comments": 0, "changed_files": 1}`,
		"/pulls/1/reviews": `[]`,
		"/pulls/1/files":   files,

		"/pulls/2": `{"title": "Busy", "merged_at": "2026-02-03T00:00:00Z", "comments": 1,
			"review_comments": 2, "changed_files": 0}`,
		"/issues/2":          `{"pull_request": {}}`,
		"/issues/2/comments": `[{"id": 1, "body": "Thanks.", "created_at": "2026-02-02"}]`,
		"/pulls/2/reviews":   `[{"id": 2, "state": "APPROVED", "user": {"login": "bo"}, "submitted_at": "2026-02-01"}]`,
		"/pulls/2/comments": `[{"id": 4, "in_reply_to_id": 3, "path": "a.go", "line": 7, "body": "Done.",
			"created_at": "2"}, {"id": 3, "path": "a.go", "line": 7, "body": "Why?", "created_at": "1"}]`,

		"/discussions/3": `{"title": "How?", "body": "Like this?", "comments": 2, "category": {"name": "Q&A"},
			"answer_html_url": "https://github.com/o/r/discussions/3#discussioncomment-12"}`,
		"/discussions/3/comments": `[{"id": 11, "body": "No idea.", "child_comment_count": 2, "created_at": "1"},
			{"id": 12, "user": {"login": "cy"}, "body": "Yes.", "created_at": "2"},
			{"id": 13, "parent_id": 11, "body": "Nor I.", "created_at": "3"}]`,

		"/commits/abcdef0": commit,
		"/compare/v1...fix/a": `{"status": "ahead", "total_commits": 260, "commits": [` + commit + `], "files": ` +
			files + `}`,
		"/releases/latest": release,
		"/releases":        "[" + release + "]",
	} {
		site.handle("api.github.com/repos/o/r"+path, newJSONHandler("%s", body))
	}
	site.handle("raw.githubusercontent.com/o/r/HEAD/README.md",
		testkit.NewStaticHandler("text/plain", "# Hello\nSee [the guide](docs/guide.md)."))
	discussion := []string{"Discussion o/r#3", "Category: Q&A", "No idea.", "replied", "Nor I.",
		"## cy commented · 2 · accepted answer", "left out 1 of the replies"}
	callCount := 0
	for path, c := range map[string]struct {
		expectedCalls int
		expected      []string
	}{
		"": {2, []string{"title: o/r", "Stars: 3", "### Hello",
			"(https://github.com/o/r/blob/main/docs/guide.md)"}},
		"/pull/1": {3, []string{"title: Quiet", "b.go (renamed from a.go, +1 -0)", "caveats: []"}},
		"/issues/2": {5, []string{"merged on 2026-02-03", "bo reviewed (approved)", "Thanks.",
			"commented at a.go:7", "Why?", "replied at a.go:7", "Done."}},
		"/discussions/3": {2, discussion},
		"/issues/3":      {3, discussion},
		"/commit/abcdef0": {1, []string{"title: Fix the leak", "o/r@abcdef0123", "Ann · 2026-01-02", `\# Why`,
			"```diff\n+x := 1"}},
		"/compare/v1...fix/a": {1, []string{"260 ahead", "- abcdef0123 Fix the leak · Ann", "+x := 1",
			"only 1 of the 260 commits"}},
		"/releases/latest": {1, []string{"title: o/r release First", "### Notes", "[a.zip](https://example.com/a.zip)"}},
		"/releases":        {1, []string{"## First", "Tag: v1"}},
	} {
		assertContainsInOrder(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r"+path), c.expected...)
		callCount += c.expectedCalls
		assertCallCount(t, site, "api.", callCount)
	}
	site.handleHTML("github.com/o/r/issues/4", buildArticleHTML("Only the web knows."))
	assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://github.com/o/r/issues/4"), "Only the web knows.",
		"has no item with this number")
	assertContainsAll(t, mustFailFetch(h, "https://github.com/o/r/issues/5", api.HTTPStatus).Message, "404", "GITHUB_TOKEN")
}

func TestGitHubETagsPersistAcrossRestart(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	var sent atomic.Int64
	serveWithETag := func(path, body string) {
		site.handle("api.github.com/repos/o/r/issues/"+path, func(w http.ResponseWriter, r *http.Request) {
			etag := fmt.Sprintf(`W/"%d"`, len(body))
			w.Header().Set("ETag", etag)
			if r.Header.Get("If-None-Match") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			sent.Add(1)
			fmt.Fprint(w, body)
		})
	}
	fetchAndAssert := func(expectedSent int64, expected ...string) {
		t.Helper()
		assertContainsInOrder(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r/issues/1"), expected...)
		if actual := sent.Swap(0); actual != expectedSent {
			t.Errorf("%d replies were sent whole, expected %d", actual, expectedSent)
		}
	}
	serveWithETag("1", `{"state": "open"}`)
	serveWithETag("1/comments", `[{"body": "First."}]`)
	fetchAndAssert(2, "open", "First.")
	h.Signal(syscall.SIGTERM)
	h.Serve()
	fetchAndAssert(0, "open", "First.")
	serveWithETag("1/comments", `[{"body": "First, edited."}]`)
	fetchAndAssert(2, "open", "First, edited.")
	serveWithETag("1", `{"state": "closed"}`)
	fetchAndAssert(2, "closed", "First, edited.")
	fetchAndAssert(0, "closed", "First, edited.")
}

func TestGitHubRateLimitsArePerToken(t *testing.T) {
	t.Parallel()
	h, site := startGitHubHome(t)
	site.handleHTML("github.com/o/r/issues/1", buildArticleHTML("From the web page."))
	site.handle("api.github.com/repos/o/r/issues/1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			newResponseHandler(http.StatusTooManyRequests, "{}", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "3000",
				"X-RateLimit-Resource", "core")(w, r)
			return
		}
		fmt.Fprint(w, `{"body": "From the API.", "comments": 0}`)
	})
	site.handle("api.github.com/repos/org/r/issues/1/comments", newJSONHandler(`[{"body": "Public too."}]`))
	site.handle("api.github.com/repos/org/r/issues/1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"message": "Resource protected by organization SAML enforcement.", "body": "Public."}`)
	})
	setClientKey(h, "GITHUB_TOKEN", "ghp_valid")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/org/r/issues/1"), "Public.", "Public too.",
		"rejected GITHUB_TOKEN")
	if n := strings.Count(site.formatRequests(), "ghp_valid"); n != 1 {
		t.Errorf("a refused token was sent %d times", n)
	}

	setClientKey(h, "GITHUB_TOKEN", "")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://github.com/o/r/issues/1"), "From the web page.",
		"GITHUB_TOKEN raises the limit",
		"webagentd key import github", "gh command")
	setClientKey(h, "GITHUB_TOKEN", "ghp_valid")
	assertContainsAll(t, fetchFullPage(t, h, api.MethodGitHub, "https://github.com/o/r/issues/1"), "From the API.", "caveats: []")
}
