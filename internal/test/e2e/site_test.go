package e2e

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// A docsSite serves pages by path and query, with ETags, and records its requests.
type docsSite struct {
	url string

	mu          sync.Mutex
	handlers    map[string]http.HandlerFunc
	interceptor func(http.ResponseWriter, *http.Request) (isHandled bool)
	requests    []docsRequest
}

type docsRequest struct {
	*http.Request
	receivedAt time.Time
}

// newDocsSite returns a docsSite. serve starts a server for its handler, and returns the base URL.
func newDocsSite(serve func(http.HandlerFunc) string) *docsSite {
	s := &docsSite{handlers: map[string]http.HandlerFunc{}}
	s.url = serve(s.ServeHTTP)
	return s
}

func newAllowListedDocsSite(t *testing.T) *docsSite {
	return newDocsSite(func(handler http.HandlerFunc) string { return testkit.ServeSite(t, handler) })
}

func (s *docsSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, docsRequest{r, time.Now()})
	page := s.handlers[r.URL.RequestURI()]
	interceptor := s.interceptor
	s.mu.Unlock()
	switch {
	case interceptor != nil && interceptor(w, r):
	case page == nil:
		http.NotFound(w, r)
	default:
		page(w, r)
	}
}

func (s *docsSite) handle(path string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handler
}

func (s *docsSite) intercept(interceptor func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptor = interceptor
}

// servePage serves an HTML page with title and text at path. Each element of links is a navigation link in the form
// "target" or "target text".
func (s *docsSite) servePage(path, title, text string, links ...string) {
	html := formatDocsPage(title, text, links...)
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(html))))
		w.Header().Set("Content-Type", "text/html")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(html))
	})
}

func formatDocsPage(title, text string, links ...string) string {
	var nav strings.Builder
	for _, link := range links {
		target, label, _ := strings.Cut(link, " ")
		fmt.Fprintf(&nav, `<li><a href="%s">%s</a>`, target, label)
	}
	return fmt.Sprintf(`<!doctype html><title>%s</title><nav><ul>%s</ul></nav><main><h1>%[1]s</h1><p>%[3]s</p><p>%s</p></main>`,
		title, &nav, text, browserPageText)
}

// serveManual serves count chapters in dir, of which keys.html contains exploreAnswer, and a table of contents that
// also has extraLinks.
func (s *docsSite) serveManual(dir string, count int, extraLinks ...string) (entry string) {
	var links []string
	for i := 1; i < count; i++ {
		s.servePage(fmt.Sprintf("%sch%d.html", dir, i), fmt.Sprint("Chapter ", i),
			fmt.Sprintf("This chapter is about the valve%d of a pump.", i))
		links = append(links, fmt.Sprintf("ch%d.html Chapter %[1]d", i))
	}
	s.servePage(dir+"keys.html", "Keys", exploreAnswer)
	s.servePage(dir, "Gizmo manual", "Welcome.", slices.Concat(links, []string{"keys.html Signing keys"}, extraLinks)...)
	return s.url + dir
}

// takeRequests returns the requests since its last call.
func (s *docsSite) takeRequests() (requests []docsRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests = s.requests
	s.requests = nil
	return requests
}

// takePaths returns the paths of takeRequests, with a space on each side of each.
func (s *docsSite) takePaths() string {
	paths := " "
	for _, r := range s.takeRequests() {
		paths += r.URL.RequestURI() + " "
	}
	return paths
}

// exploreSites calls explore on h with project, question and sites, and returns the findings with their URLs, and the
// caveats.
func exploreSites(h *testkit.Home, project, question string, sites ...string) (findings, caveats string) {
	reply := testkit.MustCall(h, api.Explore,
		api.ExploreRequest{Common: api.Common{Project: project}, Query: question, Sites: sites})
	for _, f := range reply.Findings {
		findings += f.URL + " " + f.Text + "\n"
	}
	return findings, strings.Join(reply.Caveats, "\n")
}

// newLoggingProvider starts a search provider that returns urls, and records its queries.
func newLoggingProvider(t *testing.T, urls ...string) (config string, queries func() string) {
	var log testkit.Buffer
	endpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&log, r.FormValue("q"))
		var results []string
		for _, url := range urls {
			results = append(results,
				fmt.Sprintf(`{"url": %q, "title": "Signing keys", "content": "Rotate the signing key."}`, url))
		}
		testkit.NewStaticHandler("application/json", `{"results": [`+strings.Join(results, ",")+`]}`)(w, r)
	})
	return fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, endpoint), log.String
}

func TestPrivateSiteIsWalkedWithoutAProvider(t *testing.T) {
	t.Parallel()
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 100, "../blog/keys.html Rotate the signing key", "hidden.html Rotate signing keys",
		"away.html Signing key rotation")
	s.handle("/robots.txt", testkit.NewStaticHandler("text/plain", "User-agent: *\nDisallow: /docs/hidden"))
	s.handle("/docs/away.html", newResponseHandler(http.StatusFound, "", "Location", "/elsewhere.html"))
	s.servePage("/elsewhere.html", "Keys", "Rotate the signing key by hand, which is wrong.")
	provider, queries := newLoggingProvider(t)
	h := testkit.Start(t, provider)
	for name, explore := range map[string]func() (string, string){
		"a URL in sites":          func() (string, string) { return exploreSites(h, "", exploreQuestion, entry) },
		"a domain and a path":     func() (string, string) { return exploreSites(h, "", exploreQuestion, trimScheme(s.url)+"/docs/") },
		"a page of it":            func() (string, string) { return exploreSites(h, "", exploreQuestion, entry+"index.html") },
		"its address in the text": func() (string, string) { return exploreSites(h, "", exploreQuestion+" "+entry) },
	} {
		s.handle("/docs/index.html", newResponseHandler(http.StatusFound, "", "Location", "/docs/"))
		findings, _ := explore()
		paths := s.takePaths()
		assertContainsAll(t, name+findings, entry+"keys.html "+exploreAnswer)
		assertContainsNone(t, name+findings+paths, "by hand", "/blog/", "hidden.html")
		if requestCount := len(strings.Fields(paths)); requestCount > 20 {
			t.Errorf("%s: an easy question took %d requests:%s", name, requestCount, paths)
		}
	}
	_, caveats := exploreSites(h, "", "how long do emperor penguins incubate?", entry)
	if requestCount := len(s.takeRequests()); requestCount < 30 || requestCount > 40 {
		t.Errorf("a question with no answer took %d requests", requestCount)
	}
	assertContainsAll(t, caveats, "were not read; index the site")
	if queries() != "" {
		t.Errorf("the provider received the queries %s", queries())
	}
}

func TestWalkBudgetCountsRedirectsAndRetries(t *testing.T) {
	t.Parallel()
	for name, interceptor := range map[string]func(w http.ResponseWriter, r *http.Request) bool{
		"chains of redirects": func(w http.ResponseWriter, r *http.Request) bool {
			if len(r.URL.RawQuery) < 4 {
				http.Redirect(w, r, r.URL.Path+"?x"+r.URL.RawQuery, http.StatusFound)
			} else {
				fmt.Fprint(w, formatDocsPage(r.URL.Path, "This is "+r.URL.Path))
			}
			return true
		},
		"retries": func(w http.ResponseWriter, r *http.Request) bool {
			w.WriteHeader(http.StatusForbidden)
			return true
		},
	} {
		h := testkit.Start(t)
		s := newAllowListedDocsSite(t)
		entry := s.serveManual("/docs/", 100)
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			return strings.HasPrefix(r.URL.Path, "/docs/ch") && interceptor(w, r)
		})
		_, caveats := exploreSites(h, "", "how long do emperor penguins incubate?", entry)
		if requestCount := len(s.takeRequests()); requestCount < 30 || requestCount > 40 {
			t.Errorf("with %s, a walk took %d requests", name, requestCount)
		}
		assertContainsAll(t, caveats, "were not read; index the site")
	}
}

func TestWalkUsesEachSitemapFormat(t *testing.T) {
	t.Parallel()
	inventory := func(lines string) string {
		compressedData := bytes.NewBufferString("# Sphinx inventory version 2\n#\n#\n#\n")
		w := zlib.NewWriter(compressedData)
		fmt.Fprint(w, lines)
		w.Close()
		return compressedData.String()
	}
	const page = "/docs/x/7.html" // no page links to it, so only a sitemap describes it
	h := testkit.Start(t)
	for name, files := range map[string]map[string]string{
		"llms.txt":          {"/llms.txt": "# Gizmo\n\n## Docs\n\n- [Seven](" + page + "): signing keys, and how to rotate them\n"},
		"a sitemap":         {"/robots.txt": "Sitemap: /all.xml", "/all.xml": "<sitemapindex><sitemap><loc>/one.xml</loc></sitemap></sitemapindex>", "/one.xml": "<urlset><url><loc>/docs/rotate-signing-key</loc></url></urlset>"},
		"Sphinx":            {"/docs/objects.inv": inventory("rotate_signing_key py:function 1 x/7.html#$ -\n")},
		"Sphinx's words":    {"/docs/objects.inv": inventory("x/7 std:doc -1 x/7.html Seven\n"), "/docs/searchindex.js": `Search.setIndex({"docnames":["x/7"],"terms":{"rotat":0,"sign":[0],"kei":0}})`},
		"MkDocs":            {"/docs/search/search_index.json": `{"docs": [{"location": "x/7.html#a", "title": "Seven", "text": "Rotate the signing key."}]}`},
		"a contents page":   {"/docs/toc.html": formatDocsPage("Contents", `<a href="x/7.html">Seven</a>: signing keys and their rotation`)},
		"a Markdown answer": {"/docs/toc.html": "# Contents\n\n- [Rotating signing keys](x/7.html)\n"},
	} {
		s := newAllowListedDocsSite(t)
		entry := s.serveManual("/docs/", 100, "toc.html Table of contents")
		s.servePage("/docs/keys.html", "Keys", "Nothing here.")
		s.servePage(page, "Seven", exploreAnswer)
		s.servePage("/docs/rotate-signing-key", "Seven", exploreAnswer)
		for path, body := range files {
			s.handle(path, testkit.NewStaticHandler("", body))
		}
		findings, caveats := exploreSites(h, "", exploreQuestion, entry)
		assertContainsAll(t, name+": "+findings+caveats, exploreAnswer)
	}
}

func TestPublicSiteIsSearchedWithSiteFilter(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	s := newDocsSite(web.ServeSite)
	otherSite := newDocsSite(web.ServeSite)
	s.serveManual("/docs/", 3)
	s.servePage("/docs/keys.html", "Keys", "Nothing here.")
	s.servePage("/docs/unlinked.html", "Keys", exploreAnswer)
	otherSite.servePage("/docs/keys.html", "Keys", "Rotate the signing key by hand, which is wrong.")
	provider, queries := newLoggingProvider(t, otherSite.url+"/docs/keys.html", s.url+"/docs/unlinked.html")
	h := testkit.Start(t, web.Config, provider)

	assertContainsAll(t, h.MustRun("explore", "--site", s.url+"/docs/", exploreQuestion), exploreAnswer)
	assertContainsAll(t, queries(), "site:"+trimScheme(s.url)+"/docs")
	if paths := otherSite.takePaths(); paths != " " {
		t.Errorf("another site received requests for%s", paths)
	}
	// A link to a single page does not restrict the search to its site.
	s.servePage("/docs/ch1.html", "Chapter 1", "Text.", "ch2.html Next", "keys.html Keys")
	s.handle("/short", newResponseHandler(http.StatusFound, "", "Location", "/docs/ch1.html"))
	for _, link := range []string{"/docs/ch1.html", "/short"} {
		findings, _ := exploreSites(h, "", exploreQuestion+" "+s.url+link)
		assertContainsAll(t, link+findings, "by hand")
	}
}

func TestWalkSendsNoCredentialAfterCrossOriginRedirect(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	redirectingSite := newAllowListedDocsSite(t)
	wiki := newAllowListedDocsSite(t)
	redirectingSite.handle("/", newResponseHandler(http.StatusFound, "", "Location", wiki.serveManual("/", 3)))
	saveHeaders(t, h, "Authorization: Bearer "+savedToken, wiki.url)
	findings, caveats := exploreSites(h, "", exploreQuestion, redirectingSite.url)
	assertContainsAll(t, findings+caveats, exploreAnswer, "redirects to "+wiki.url)
	for _, r := range wiki.takeRequests() {
		assertContainsNone(t, r.URL.Path+r.Header.Get("Authorization"), savedToken)
	}
}

func TestInvalidOrRefusedSiteIsAnError(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	testkit.MustFail(h, api.Explore,
		api.ExploreRequest{Query: exploreQuestion, Sites: []string{"http://" + testkit.ListenForbidden(t) + "/docs/"}},
		api.AddressRefused)
	assertContainsAll(t,
		testkit.MustFail(h, api.Explore, api.ExploreRequest{Query: exploreQuestion, Sites: []string{"not a site"}},
			api.InvalidRequest).Message, `"not a site"`)
	testkit.MustFail(h, api.Recall, api.RecallRequest{Query: exploreQuestion, Sites: []string{"file:///etc"}}, api.InvalidRequest)
}

func TestFetchListsLinksAndSuggestsTheNearestPages(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	html := formatDocsPage("Guide", `See <a href="/api#pool">the pool</a>.`, "user/configuration.html Settings",
		"install.html Install", "mailto:a@b.test Write")
	s.handle("/docs/", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Accept"), "text/markdown") {
			testkit.NewStaticHandler("text/markdown", "# Guide\n\nIt has no navigation.")(w, r)
		} else {
			testkit.NewStaticHandler("text/html", html)(w, r)
		}
	})
	s.handle("/docs/plain", testkit.NewStaticHandler("text/html", html))
	expected := []api.Link{
		{Text: "Settings", URL: s.url + "/docs/user/configuration.html"},
		{Text: "Install", URL: s.url + "/docs/install.html"},
		{Text: "the pool", URL: s.url + "/api#pool"},
	}
	assertContainsNone(t, mustFailFetch(h, s.url+"/docs/config.html", api.HTTPStatus).Hint, s.url)
	for _, path := range []string{"/docs/", "/docs/plain"} {
		actual := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: s.url + path, Links: true}).Links
		if !slices.Equal(actual, expected) {
			t.Errorf("%s has the links %v", path, actual)
		}
	}
	if actual := mustFetch(h, s.url+"/docs/plain").Links; len(actual) > 0 {
		t.Errorf("without Links, got %v", actual)
	}
	matchingLinks := h.MustRun("fetch", "--links", "--find", "install", s.url+"/docs/plain")
	assertContainsAll(t, matchingLinks, "[Install]("+s.url+"/docs/install.html)")
	assertContainsAll(t, matchingLinks, `No matches for "install" in the page's text.`)
	assertContainsNone(t, matchingLinks, "configuration.html")

	otherSiteURL := testkit.ServeSite(t, testkit.NewStaticHandler("text/html", html))
	for range 300 { // repeated reads of one page do not evict another site's links
		mustFetch(h, otherSiteURL)
	}
	hint := mustFailFetch(h, s.url+"/docs/config.html", api.HTTPStatus).Hint
	assertContainsAll(t, hint, expected[0].URL)
	assertContainsNone(t, hint, "install.html")
	assertContainsNone(t, mustFailFetch(h, s.url+"/docs/zebra.html", api.HTTPStatus).Hint, s.url)
}

func TestWalkLogsCacheHits(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	entry := newDocsSite(web.ServeSite).serveManual("/docs/", 2)
	provider, _ := newLoggingProvider(t)
	h := testkit.Start(t, web.Config, provider)
	mustFetch(h, entry+"keys.html")
	exploreSites(h, "", exploreQuestion, entry)
	assertContainsAll(t, h.MustRun("log"), "READ "+entry+"keys.html  from cache")
}
