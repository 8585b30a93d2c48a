package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestReadersFallBackToTheWebPage(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "news.ycombinator.com", "hn.algolia.com", "pkg.go.dev", "gitlab.com", "forum.test",
		"superuser.com", "api.stackexchange.com")
	for page, apiPath := range map[string]string{
		"news.ycombinator.com/item?id=1": "hn.algolia.com/api/v1/items/1",
		"pkg.go.dev/errors":              "pkg.go.dev/v1/package/errors",
		"gitlab.com/g/p/-/issues/1":      "gitlab.com/api/v4/projects/g/p/issues/1",
		"forum.test/t/slug/1":            "forum.test/t/1.json",
		"superuser.com/q/1":              "api.stackexchange.com/2.3/questions/1",
	} {
		path, _, _ := strings.Cut(page, "?")
		site.handleHTML(path, buildArticleHTML("From the web page."))
		for _, c := range []struct {
			handler http.HandlerFunc
			caveat  string
		}{
			{newResponseHandler(http.StatusBadGateway, ""), "answered HTTP 502"},
			{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "could not be read"},
			{newResponseHandler(http.StatusTooManyRequests, ""), "rate-limited"},
			{func(http.ResponseWriter, *http.Request) {
				t.Errorf("%s was requested while it was rate-limited", apiPath)
			},
				"rate-limited"},
		} {
			site.handle(apiPath, c.handler)
			assertContainsAll(t, fetchFullPage(t, h, api.MethodHTTP, "https://"+page), "From the web page.", c.caveat,
				"web page was read instead")
		}
		for request := range strings.Lines(site.formatRequests()) {
			if strings.HasPrefix(request, apiPath) {
				assertContainsAll(t, request, "User-Agent:[webagentd/")
			}
		}
	}
}

func TestHackerNewsReadsStoryWithReplies(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "hn.algolia.com")
	site.handle("hn.algolia.com/api/v1/items/1", newJSONHandler(`{"id": 1, "title": "A gizmo",
		"url": "https://example.com/", "author": "ann", "points": 9, "text": null,
		"created_at": "2026-03-04T05:06:07.000Z", "children": [
		{"id": 2, "author": "bo", "text": "It&#x27;s slow.<p># Try:<p><pre><code>  a &lt; b\n</code></pre>",
			"children": [{"id": 4, "author": "ann", "text": "<p>Fixed.</p>"}]},
		{"id": 3, "author": null, "text": null, "children": [{"id": 5, "author": "cy", "text": "Orphan."}]}]}`))
	assertContainsInOrder(t, fetchFullPage(t, h, "hackernews", "https://news.ycombinator.com/item?id=1"), "title: A gizmo",
		"## ann · 2026-03-04 · 9 points", "(https://example.com/)",
		"## bo\n\nIt's slow.", `\# Try:`, "a < b\n```", "## ann · to bo\n\nFixed.", "## cy · to a deleted comment",
		"caveats: []")
	assertContainsNone(t, mustFetch(h, "https://news.ycombinator.com/item?id=1#4").Content, "slow")
}

func TestDiscourseReadsAllPostsOfTopic(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "forum.test", "shop.test")
	formatPosts := func(ids []string) string {
		var list []string
		for _, id := range ids {
			list = append(list, fmt.Sprintf(`{"id": %[1]s, "post_number": %[1]s, "username": "u%[1]s",
				"accepted_answer": %[2]t, "reply_to_post_number": null,
				"cooked": "<p>Post %[1]s, see <a href=\"/u/ann\">ann</a>.</p>"}`, id, id == "44"))
		}
		return strings.Join(list, ",")
	}
	for topic, postCount := range map[int]int{1: 65, 2: 700} {
		var ids []string
		for id := range postCount {
			ids = append(ids, fmt.Sprint(id+1))
		}
		site.handle(fmt.Sprintf("forum.test/f/t/%d.json", topic), newJSONHandler(`{"title": "Gizmos",
			"post_stream": {"posts": [%s], "stream": [%s]}}`, formatPosts(ids[:20]), strings.Join(ids, ",")))
		site.handle(fmt.Sprintf("forum.test/f/t/%d/posts.json", topic), func(w http.ResponseWriter, r *http.Request) {
			requestedIDs := r.URL.Query()["post_ids[]"]
			slices.Reverse(requestedIDs)
			newJSONHandler(`{"post_stream": {"posts": [%s]}}`, formatPosts(requestedIDs[:min(len(requestedIDs), 20)]))(w, r)
		})
	}
	fullPage := fetchFullPage(t, h, "discourse", "https://forum.test/f/t/gizmos/1")
	assertContainsInOrder(t, fullPage, "title: Gizmos", "## u1 · post 1", "[ann](https://forum.test/u/ann)", "Post 21,",
		"## u44 · post 44 · accepted answer", "Post 65,", "caveats: []")
	if postCount := strings.Count(fullPage, "\n## "); postCount != 65 {
		t.Errorf("there are %d posts", postCount)
	}
	site.handle("forum.test/f/t/2/350.json", newJSONHandler(`{"post_stream": {"posts": [%s, {"id": 351, "post_number": 351,
		"cooked": "<p></p>"}]}}`, formatPosts([]string{"1", "350"})))
	assertContainsInOrder(t, fetchFullPage(t, h, "discourse", "https://forum.test/f/t/2/350"),
		"Post 1,", "Post 350,", "no text: see https://forum.test/f/t/2/351", "Post 700,", "only 602 of the 700 posts",
		`"post_350"`)
	site.handle("forum.test/f/t/1/posts.json", newResponseHandler(http.StatusInternalServerError, ""))
	assertContainsAll(t, fetchFullPage(t, h, "discourse", "https://forum.test/f/t/gizmos/1"), "only 20 of the 65 posts")

	for _, path := range []string{"shop.test/t/shirts/1", "shop.test/t/shirts/2"} {
		site.handleHTML(path, buildArticleHTML("Not a forum."))
		reply := mustFetch(h, "https://"+path)
		assertContainsAll(t, fmt.Sprint(reply.Content, " caveats: ", reply.Caveats), "Not a forum.", "caveats: []")
	}
	assertCallCount(t, site, "shop.test", 3)
}

func TestGitLabReadsFilesAndThreads(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "code.test")
	const project, web = "code.test/api/v4/projects/g/sub/p", "https://code.test/g/sub/p/-"
	site.handle(project+"/repository/files/src/a b.go", func(w http.ResponseWriter, r *http.Request) {
		assertContainsAll(t, r.RequestURI, "/projects/g%2Fsub%2Fp/repository/files/src%2Fa%20b.go?ref=main")
		newJSONHandler(`{"encoding": "base64", "content": %q}`,
			base64.StdEncoding.EncodeToString([]byte("one\ntwo\nthree\n")))(w, r)
	})
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", web+"/blob/main/src/a%20b.go#L2-3"),
		"title: g/sub/p: src/a b.go\ntwo\nthree")
	site.handle(project+"/repository/files/typo/a.go",
		newResponseHandler(http.StatusNotFound, `{"message": "404 Commit Not Found"}`))
	site.handle("code.test/g/sub/p/-/raw/fix/typo/a.go", testkit.NewStaticHandler("text/plain", "package a"))
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", web+"/blob/fix/typo/a.go"), "package a")
	site.handleHTML("code.test/g/sub/p/-/raw/fix/typo/a.go", "<form>Sign in</form>")
	assertContainsAll(t, mustFailFetch(h, web+"/blob/fix/typo/a.go?plain=1", api.HTTPStatus).Message,
		"GitLab's API answered HTTP 404")

	site.handle(project+"/issues/1", newJSONHandler(`{"title": "Leak", "state": "opened", "description": "# It leaks",
		"author": {"username": "ann"}, "labels": ["bug"], "user_notes_count": 2}`))
	site.handle(project+"/issues/1/notes", newResponseHandler(http.StatusUnauthorized, `{"message": "401 Unauthorized"}`))
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", web+"/issues/1"), "### It leaks", "did not return all of the comments")
	site.handle("code.test/api/graphql", func(w http.ResponseWriter, r *http.Request) {
		notes := `"pageInfo": {"hasNextPage": true, "endCursor": "next"}, "nodes": [
			{"system": true, "body": "added a label"},
			{"body": "Me too.", "author": {"username": "bo"}, "position": null}]`
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"after":"next"`) {
			notes = `"nodes": [{"id": "gid://gitlab/Note/77", "body": "Fixed."}]`
		}
		newJSONHandler(`{"data": {"project": {"issue": {"notes": {%s}}}}}`, notes)(w, r)
	})
	issue := fetchFullPage(t, h, "gitlab", web+"/issues/1")
	assertContainsInOrder(t, issue, "title: Leak", "Issue g/sub/p#1", "Opened by: ann", "Labels: bug", "## bo commented",
		"Me too.", "Fixed.", "caveats: []")
	assertContainsNone(t, issue, "added a label")
	assertContainsNone(t, mustFetch(h, web+"/issues/1#note_77").Content, "Me too.")

	site.handle(project+"/merge_requests/2", newJSONHandler(`{"title": "Plug it", "merged_at": "2026-05-06T00:00:00Z",
		"source_branch": "fix", "target_branch": "main"}`))
	site.handle(project+"/merge_requests/2/notes",
		newJSONHandler(`[{"id": 5, "body": "Why?", "position": {"new_path": "a.go", "new_line": 3}}]`))
	site.handle(project+"/merge_requests/2/diffs",
		newJSONHandler(`[{"new_path": "a.go", "diff": "@@ -1 +1,2 @@\n-a\n+b\n+c\n"}]`))
	assertContainsInOrder(t, fetchFullPage(t, h, "gitlab", web+"/merge_requests/2"), "g/sub/p!2", "merged on 2026-05-06",
		"commented at a.go:3", "- a.go (modified, +2 -1)", web+"/merge_requests/2/diffs")
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", web+"/merge_requests/2/diffs"), "```diff\n@@ -1 +1,2 @@\n-a\n")
}

func TestGoDocReadsPackageAndSymbolAnchors(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "pkg.go.dev")
	docs := strings.ReplaceAll(`# package gizmo

Package gizmo wraps an [io.Reader](/io#Reader).

### Limits {#hdr-Limits}

There are few.

## Constants

'''go
const (
	Slow, Fast = 1, 2
)
'''
## Types

'''go
type Client[T any] struct {
	Timeout int
}
'''
A Client calls.

#### Example

'''go
func main() {}
'''
Output:

'''
## not a heading
'''

'''go
func (c *Client[T]) Do() error
'''
Do does it.
`, "'", "`")
	site.handle("pkg.go.dev/v1/package/example.com/m/gizmo", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("module") == "" {
			newResponseHandler(http.StatusBadRequest, `{"code": 400, "candidates": [{"modulePath": "example.com/m"},
				{"modulePath": "example.com/m/gizmo"}]}`)(w, r)
			return
		}
		newJSONHandler(`{"modulePath": %q, "version": %q, "isLatest": false, "goos": "all", "docs": %q}`,
			r.FormValue("module"), r.FormValue("version"), docs)(w, r)
	})
	site.handle("pkg.go.dev/v1/module/example.com/m/gizmo",
		newJSONHandler(`{"readme": {"filepath": "README.md", "contents": "# Install it"}}`))
	const address = "https://pkg.go.dev/example.com/m@v1.2.0/gizmo"
	fullPage := fetchFullPage(t, h, "godoc", address)
	assertContainsInOrder(t, fullPage, "title: example.com/m/gizmo v1.2.0",
		"Module: example.com/m · Version: v1.2.0 · not the latest\n", "(https://pkg.go.dev/io#Reader)", "### Limits\n",
		"### type Client\n", "#### Example\n\n```go\nfunc main() {}\n```", "```\n## not a heading\n```",
		`### func (\*Client) Do`, "caveats: []")
	assertContainsNone(t, fullPage, "README", "### func main")
	for anchor, expected := range map[string]string{"Client.Do": "Do does it.", "Client.Timeout": "Timeout int",
		"Fast": "Slow, Fast", "hdr-Limits": "There are few."} {
		part := mustFetch(h, address+"#"+anchor).Content
		assertContainsAll(t, part, expected)
		assertContainsNone(t, part, "Package gizmo wraps")
	}
	assertContainsAll(t, fetchFullPage(t, h, "godoc", "https://pkg.go.dev/example.com/m/gizmo@v2.0.0"),
		"Module: example.com/m/gizmo · Version: v2.0.0", "## README\n\n### Install it")
}

func TestGitLabUsesASavedHeader(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "code.test", "other.test")
	site.handle("code.test/api/v4/projects/g/p/issues/1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Private-Token") != "glpat-secret" {
			newResponseHandler(http.StatusNotFound, `{"message": "404 Project Not Found"}`)(w, r)
			return
		}
		newJSONHandler(`{"title": "Plans", "description": "For members.", "user_notes_count": 0}`)(w, r)
	})
	const issue = "https://code.test/g/p/-/issues/1"
	mustFailFetch(h, issue, api.HTTPStatus)
	saveKey(t, h, "https://code.test", "Private-Token: glpat-secret")
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", issue), "For members.")

	site.handle("code.test/g/p/issues/1", newResponseHandler(http.StatusFound, "", "Location", issue))
	assertContainsAll(t, fetchFullPage(t, h, "gitlab", "https://code.test/g/p/issues/1"), "For members.")
	site.handle("code.test/out", newResponseHandler(http.StatusFound, "", "Location", "https://other.test/back"))
	site.handle("other.test/back", newResponseHandler(http.StatusFound, "", "Location", issue))
	mustFailFetch(h, "https://code.test/out", api.HTTPStatus)
}

func TestReaderErrorIncludesResponseBody(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "api.github.com")
	site.handle("api.github.com/repos/o/r/commits/abc",
		newResponseHandler(451, `{"message": "Repository access blocked"}`, "Content-Type", "application/json"))
	failure := mustFailFetch(h, "https://github.com/o/r/commit/abc", api.HTTPStatus)
	assertContainsAll(t, fmt.Sprint(failure.Status, " ", failure.Body), "451 ", "Repository access blocked")
}
