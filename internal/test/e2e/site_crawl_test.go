package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

func TestCrawlStaysInScopeAndReportsSkippedURLs(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	forbiddenAddress := "http://" + testkit.ListenForbidden(t) + "/"
	entry := s.serveManual("/docs/", 2, "../blog/", "/docs-old/", forbiddenAddress, "private/a.html", "private/open.html", "out",
		"inward", "to-private", "moved", "copy.html", "index.html", "keys.html?utm_source=x#top", "keys.html?print=1",
		"keys.md", "print.html Print this book", "api/print.html print()", "_sources/keys.rst.txt", "logo.png", "broken.html",
		"calendar?month=1", "wiki?title=a", "loop/")
	s.handle("/robots.txt",
		testkit.NewStaticHandler("text/plain",
			"User-agent: *\nDisallow: /\n\nUser-agent: webagentd\nDisallow: /docs/private/\nAllow: /docs/private/open"))
	s.handle("/sitemap.xml",
		testkit.NewStaticHandler("text/xml",
			"<urlset><url><loc>"+entry+"orphan.html</loc></url><url><loc>"+s.url+"/blog/post</loc></url></urlset>"))
	for path, to := range map[string]string{"out": "/blog/", "inward": forbiddenAddress, "to-private": "private/b.html", "moved": "new/place.html"} {
		s.handle("/docs/"+path, newResponseHandler(http.StatusFound, "", "Location", to))
	}
	for _, name := range []string{"private/open.html", "new/place.html", "api/print.html", "orphan.html"} {
		s.servePage("/docs/"+name, name, "A page of its own.")
	}
	s.servePage("/docs/copy.html", "Keys", exploreAnswer, "copy2.html")
	s.servePage("/docs/copy2.html", "Keys", exploreAnswer)
	const wikiPages, calendarPages = 26, 12 // the calendar's first two pages, and ten with no new text
	for letter := 'a'; letter <= 'z'; letter++ {
		s.servePage(fmt.Sprintf("/docs/wiki?title=%c", letter), "Wiki", fmt.Sprintf("All about %c.", letter),
			fmt.Sprintf("?title=%c", min(letter+1, 'z')))
	}
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		month, _ := strconv.Atoi(r.FormValue("month"))
		switch {
		case month > 0:
			fmt.Fprint(w,
				formatDocsPage("Calendar", fmt.Sprintf("No events in month %d.", month), fmt.Sprintf("?month=%d", month+1)))
		case strings.HasPrefix(r.URL.Path, "/docs/loop/"):
			fmt.Fprint(w, formatDocsPage("Loop", "You are at "+r.URL.Path, "loop/"))
		default:
			return false
		}
		return true
	})

	caveats := indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 3+4+wikiPages+calendarPages+3)
	assertContainsAll(t, caveats, "robots.txt: "+entry+"private/a.html and 1 more",
		"out of the site: "+entry+"out and 1 more", "Broken links: "+entry+"broken.html", "endless variations", "views: ",
		"duplicates: ", "logo.png")
	seenPaths := map[string]bool{}
	for _, r := range s.takeRequests() {
		if path := r.URL.RequestURI(); seenPaths[path] || !strings.HasPrefix(r.UserAgent(), "webagentd/") {
			t.Errorf("%s was requested twice, or with the user agent %q", path, r.UserAgent())
		}
		seenPaths[r.URL.RequestURI()] = true
		assertContainsNone(t, r.URL.RequestURI(), "blog", "-old", "private/a", "private/b", "print=", "docs/print",
			"_sources", "png", "keys.md", "utm_")
	}
}

func TestCrawlSkipsMarkdownVariantOfDuplicatePage(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	s.servePage("/docs/", "Manual", "Welcome.", "copy.html")
	s.servePage("/docs/copy.html", "Keys", exploreAnswer, "keys.html", "keys.md")
	s.servePage("/docs/keys.html", "Keys", exploreAnswer)
	s.handle("/docs/keys.md", testkit.NewStaticHandler("text/markdown", "# Keys\n\n"+exploreAnswer))
	indexSite(t, h, api.IndexRequest{URL: s.url + "/docs/"}, api.IndexDone, 2)
	assertContainsNone(t, s.takePaths(), "keys.md")
}

func TestEntryPageResolvesScope(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	s.servePage("/next", "Docs", "A directory without a trailing slash.", "/next/a", "/next/b", "/pricing")
	s.servePage("/saurus/intro", "Intro", "A page with no extension.", "/saurus/intro", "/saurus/next")
	s.serveManual("/rtd/en/stable/", 2, "../v1/")
	s.serveManual("/slash/", 2)
	for path, to := range map[string]string{"/rtd/": "/rtd/en/stable/", "/slash": "/slash/", "/away/": "/rtd/"} {
		s.handle(path, newResponseHandler(http.StatusFound, "", "Location", to))
	}
	for entry, expectedRoot := range map[string]string{"/next": "/next/", "/saurus/intro": "/saurus/", "/rtd/": "/rtd/en/stable/", "/slash": "/slash/"} {
		actual := testkit.MustCall(h, api.Index, api.IndexRequest{URL: s.url + entry, Wait: true})
		if actual.URL != s.url+expectedRoot {
			t.Errorf("%s returned %+v", entry, actual)
		}
		s.takeRequests()
		_, caveats := exploreSites(h, "", exploreQuestion, s.url+entry)
		assertContainsAll(t, caveats, "The index of "+s.url+expectedRoot)
		assertContainsNone(t, caveats+s.takePaths(), "has changed", "robots.txt") // a walk would request robots.txt
	}
	assertContainsAll(t, testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.url + "/away/"}, api.InvalidRequest).Message,
		"redirects out of its directory, to "+s.url+"/rtd/")
	testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.url + "/none/"}, api.HTTPStatus)
	testkit.MustFail(h, api.Index, api.IndexRequest{URL: "http://" + testkit.ListenForbidden(t)}, api.AddressRefused)
	testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.url, MaxPages: -1}, api.InvalidRequest)
	s.servePage("/new/", "New", "Text.")
	s.handle("/robots.txt", newResponseHandler(http.StatusInternalServerError, ""))
	assertContainsAll(t, testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.url + "/new/"}, api.HTTPStatus).Message,
		"robots.txt")
	s.handle("/robots.txt", testkit.NewStaticHandler("text/plain", "User-agent: *\nDisallow: /"))
	assertContainsAll(t, testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.url + "/new/"}, api.Blocked).Message,
		"robots.txt forbids")
	if indexList := listIndexes(h, ""); len(indexList.Sites) != 4 {
		t.Errorf("the failures left %+v", indexList)
	}
}

func TestCrawlRateLimits(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	// Only the total duration is asserted, because CPU load can delay a single request.
	assertMinInterval := func(s *docsSite, minInterval time.Duration) {
		requests := s.takeRequests()[1:]
		elapsed := requests[len(requests)-1].receivedAt.Sub(requests[0].receivedAt)
		if elapsed < time.Duration(len(requests)-2)*minInterval {
			t.Errorf("%d requests came within %s", len(requests), elapsed)
		}
	}
	publicSite := newDocsSite(web.ServeSite)
	delayedSite := newAllowListedDocsSite(t)
	throttlingSite := newAllowListedDocsSite(t)
	delayedSite.handle("/robots.txt", testkit.NewStaticHandler("text/plain", "User-agent: *\nCrawl-delay: 0.25"))
	for _, entry := range []string{publicSite.serveManual("/a/", 2), publicSite.serveManual("/b/", 2), delayedSite.serveManual("/", 2)} {
		testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry})
	}
	for _, entry := range []string{publicSite.url + "/a/", publicSite.url + "/b/", delayedSite.url} {
		indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 3)
	}
	assertMinInterval(publicSite, time.Second/8)
	assertMinInterval(delayedSite, time.Second/4)

	var throttledAt atomic.Pointer[time.Time]
	throttlingSite.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isThrottled := r.URL.Path == "/keys.html" && throttledAt.CompareAndSwap(nil, new(time.Now()))
		if isThrottled {
			newResponseHandler(http.StatusTooManyRequests, "", "Retry-After", "1")(w, r)
		}
		return isThrottled
	})
	indexSite(t, h, api.IndexRequest{URL: throttlingSite.serveManual("/", 1)}, api.IndexDone, 2)
	if requests := throttlingSite.takeRequests(); requests[len(requests)-1].receivedAt.Sub(*throttledAt.Load()) < time.Second {
		t.Error("the crawl did not wait for the duration of Retry-After")
	}
}

func TestCrawlPageAndConcurrencyLimits(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/a/", 20)
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{URL: entry, MaxPages: 5}, api.IndexStopped, 5),
		"limit of 5 pages, leaving 16 URLs")
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexStopped, 5)
	findings, caveats := exploreSites(h, "", exploreQuestion, entry)
	assertContainsAll(t, findings+caveats, exploreAnswer, "incomplete: it has 5 pages of at least 21")
	s.takeRequests()
	indexSite(t, h, api.IndexRequest{URL: entry, MaxPages: 100}, api.IndexDone, 21)
	assertContainsNone(t, s.takePaths(), "/a/ch1.html")

	var otherSites []*docsSite
	var blockedCount atomic.Int64
	releaseSignal := make(chan struct{})
	for range 3 {
		otherSite := newAllowListedDocsSite(t)
		otherSite.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasPrefix(r.URL.Path, "/ch") {
				blockedCount.Add(1)
				select {
				case <-releaseSignal:
				case <-r.Context().Done():
				}
			}
			return false
		})
		testkit.MustCall(h, api.Index, api.IndexRequest{URL: otherSite.serveManual("/", 20)})
		otherSites = append(otherSites, otherSite)
	}
	testkit.WaitUntil(t, "each crawl to fill its slots", func() bool { return blockedCount.Load() == 12 })
	testkit.MustFail(h, api.Index, api.IndexRequest{URL: s.serveManual("/b/", 2)}, api.Busy)
	assertContainsAll(t, mustFetch(h, otherSites[0].url+"/keys.html").Content, exploreAnswer)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	var progressLine string
	_, _ = client.Call(client.WithProgress(ctx, func(message string) {
		progressLine = message
		if strings.Contains(progressLine, " of 21 pages") {
			cancel()
		}
	}), h.Client, api.Index, api.IndexRequest{URL: otherSites[0].url, Wait: true})
	assertContainsAll(t, progressLine, "[#---", "1 of 21 pages found")
	if blockedCount.Load() != 12 {
		t.Errorf("three crawls have %d requests open", blockedCount.Load())
	}
	testkit.MustCall(h, api.RemoveIndex, api.RemoveIndexRequest{URL: otherSites[0].url})

	// Denying a host ends its crawls.
	h.MustRun("set", "backends.network.denyHosts", testkit.PublicIP)
	otherSites[1].takeRequests()
	close(releaseSignal)
	testkit.WaitUntil(t, "the crawls to end", func() bool {
		return testkit.MustCall(h, api.Status, api.Common{}).Guard.Refused > 0 && listIndexes(h, "").Running == 0
	})
	h.MustRun("unset", "backends.network.denyHosts")
	if paths := otherSites[1].takePaths(); paths != " " {
		t.Errorf("the denied host received requests for%s", paths)
	}
	if actual := testkit.MustCall(h, api.Index, api.IndexRequest{URL: otherSites[1].url}); actual.State != api.IndexFailed {
		t.Errorf("the first call after a failure got %+v", actual)
	}
	indexSite(t, h, api.IndexRequest{URL: otherSites[1].url}, api.IndexDone, 21)
}

func TestCrawlRendersSinglePageApp(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	s := newAllowListedDocsSite(t)
	s.handle("/docs/", testkit.NewStaticHandler("text/html",
		buildScriptPage(`fetch(location.hash.slice(2).split("?")[0] + "_.txt").then((r) => r.text()).then((text) => {
		show(text);
		root.insertAdjacentHTML("afterbegin", '<nav><a href="#/">Home</a> <a href="#/keys">Signing keys</a> <a href="#/keys?id=more">More</a></nav>');
	})`)))
	s.handle("/docs/_.txt", testkit.NewStaticHandler("text/plain", "Welcome."))
	s.handle("/docs/keys_.txt", testkit.NewStaticHandler("text/plain", exploreAnswer))
	walkFindings, _ := exploreSites(h, "", exploreQuestion, s.url+"/docs/")
	indexSite(t, h, api.IndexRequest{URL: s.url + "/docs/#/"}, api.IndexDone, 2)
	indexFindings, _ := exploreSites(h, "", exploreQuestion, s.url+"/docs/")
	for _, findings := range []string{walkFindings, indexFindings} {
		assertContainsAll(t, findings, s.url+"/docs/#/keys "+exploreAnswer)
	}
	h.MustRun("set", "backends.headless.provider", "off")
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{URL: s.url + "/docs/", Refresh: true}, api.IndexFailed, 2),
		"JavaScript")
}

// serveMenuSite serves an entry page without links that loads the file script, whose content is menu.
func serveMenuSite(t *testing.T, script, menu string) (entry string) {
	s := newAllowListedDocsSite(t)
	s.handle("/docs/",
		testkit.NewStaticHandler("text/html", formatDocsPage("Gizmo", "Welcome.")+`<script src="`+script+`"></script>`))
	s.handle("/docs/"+script, testkit.NewStaticHandler("text/javascript", menu))
	s.servePage("/docs/keys.html", "Keys", exploreAnswer)
	return s.url + "/docs/"
}

func assertWalkAndCrawlFindAnswer(t *testing.T, h *testkit.Home, entry string) {
	t.Helper()
	walkFindings, _ := exploreSites(h, "", exploreQuestion, entry)
	assertContainsAll(t, walkFindings, exploreAnswer)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 2)
}

func TestDoxygenMenusNeedNoBrowser(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	h.MustRun("set", "backends.headless.provider", "off")
	assertWalkAndCrawlFindAnswer(t, h,
		serveMenuSite(t, "menudata.js", `var menudata={children:[{text:"Signing keys",url:"keys.html#index_a"}]}`))
	assertWalkAndCrawlFindAnswer(t, h,
		serveMenuSite(t, "navtreedata.js", `var NAVTREE = [ [ "Signing keys", "keys.html", null ] ];`))

	s := newAllowListedDocsSite(t)
	s.servePage("/", "Gizmo", "Welcome.", "api/index.html API")
	s.servePage("/api/index.html", "Gizmo's API", "Its classes.", "https://www.doxygen.org/index.html Doxygen")
	s.handle("/api/menudata.js",
		testkit.NewStaticHandler("text/javascript", `var menudata={children:[{text:"Classes",url:"annotated.html"}]}`))
	s.servePage("/api/annotated.html", "Classes", exploreAnswer)
	indexSite(t, h, api.IndexRequest{URL: s.url + "/"}, api.IndexDone, 3)
}

func TestWalkAndCrawlFollowScriptedMenu(t *testing.T) {
	t.Parallel()
	const menu = `document.querySelector("nav").innerHTML = '<a href="keys.html">Signing keys</a>'`
	assertWalkAndCrawlFindAnswer(t, startBrowserHome(t, "chromium-headless-shell"), serveMenuSite(t, "menu.js", menu))
}
