package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestCrawlFollowsAScriptedMenuBesideStaticLinks(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	s := newAllowListedDocsSite(t)
	s.handle("/docs/",
		testkit.NewStaticHandler("text/html", formatDocsPage("Gizmo", "Welcome.", "a.html A")+`<script src="menu.js"></script>`))
	s.handle("/docs/menu.js", testkit.NewStaticHandler(
		"text/javascript",
		`document.querySelector("nav").innerHTML = ["a", "b", "c", "d"].map((n) => '<a href="' + n + '.html">' + n + '</a>').join(" ")`,
	))
	for _, name := range []string{"a", "b", "c", "d"} {
		s.servePage("/docs/"+name+".html", name, "The page "+name+".")
	}
	entry := s.url + "/docs/"
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	for _, r := range s.takeRequests() {
		assertContainsAll(t, r.URL.Path+" "+r.UserAgent(), "webagentd/")
	}

	h.MustRun("set", "backends.headless.provider", "off")
	indexSite(t, h, api.IndexRequest{URL: entry, Refresh: true}, api.IndexDone, 5)
	h.MustRun("index", "--remove", entry)
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 2),
		"may be incomplete: the site's scripts may add a menu")
}

func newSitemapHandler(urls ...string) http.HandlerFunc {
	return testkit.NewStaticHandler("text/xml",
		"<urlset><url><loc>"+strings.Join(urls, "</loc></url><url><loc>")+"</loc></url></urlset>")
}

func TestSitemapWithForeignHostIsRebased(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	otherOrigin := "http://" + testkit.ListenForbidden(t)
	for _, files := range []map[string]http.HandlerFunc{
		{"/sitemap.xml": newSitemapHandler(otherOrigin+"/docs/a.html", otherOrigin+"/docs/b.html", otherOrigin+"/blog/")},
		{"/docs/sitemap.xml": newSitemapHandler(otherOrigin+"/a.html", otherOrigin+"/b.html")},
		{
			"/robots.txt": testkit.NewStaticHandler("text/plain", "Sitemap: "+otherOrigin+"/all.xml"),
			"/all.xml":    newSitemapHandler(otherOrigin+"/docs/a.html", otherOrigin+"/docs/b.html"),
		},
	} {
		s := newAllowListedDocsSite(t)
		for _, name := range []string{"", "a.html", "b.html"} {
			s.servePage("/docs/"+name, "Page "+name, "Text.")
		}
		for path, handler := range files {
			s.handle(path, handler)
		}
		request := api.IndexRequest{URL: s.url + "/docs/", Refresh: true}
		assertContainsNone(t, indexSite(t, h, request, api.IndexDone, 3), "incomplete")

		// If the sitemap returns an error, the pages that only it lists are retained.
		for path := range files {
			if path != "/robots.txt" {
				s.handle(path, newResponseHandler(http.StatusBadGateway, ""))
			}
		}
		indexSite(t, h, request, api.IndexDone, 3)
	}
}

func TestIncompleteCrawlHasCaveat(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 1)
	s.handle("/docs/sitemap.xml", newSitemapHandler(entry, entry+"a", entry+"b", entry+"c"))
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 2),
		"incomplete: 3 of the 4 pages in the site's sitemap")
	assertContainsAll(t, h.MustRun("recall", "--site", entry, exploreQuestion), "may lack pages")

	var siblings []string
	for i := range 15 {
		siblings = append(siblings, fmt.Sprintf("../topic%d/ Topic %[1]d", i))
	}
	caveats := indexSite(t, h, api.IndexRequest{URL: s.serveManual("/manual/start/", 1, siblings...)}, api.IndexDone, 2)
	assertContainsAll(t, caveats, "links to 15 more pages under "+s.url+"/manual/")
}

// serveEditions serves on s a five-page manual in each of dirs, with the timeout from secondsByDir, and an entry page
// at /docs/ that links to them in order. All editions except the last have a title that matches timeoutQuestion.
func serveEditions(s *docsSite, dirs []string, secondsByDir map[string]int) (entry string) {
	var links []string
	for _, dir := range dirs {
		var pages []string
		for _, name := range []string{"install", "usage", "faq"} {
			s.servePage("/docs/"+dir+name+".html", name, "About "+name+" in "+dir)
			pages = append(pages, name+".html "+name)
		}
		pages = append(pages, "timeout.html Timeouts")
		title := "Default request timeout"
		text := "KeepAliveTimeout: " + formatTimeoutText(secondsByDir[dir])
		if dir == dirs[len(dirs)-1] {
			title = "Limits"
		}
		s.servePage("/docs/"+dir+"timeout.html", title, text)
		s.servePage("/docs/"+dir, "Gizmo manual", "Welcome to "+dir, pages...)
		if dir == "" {
			links = append(links, pages...)
		} else {
			links = append(links, dir+" Edition")
		}
	}
	s.servePage("/docs/", "Gizmo manual", "Welcome.", links...)
	return s.url + "/docs/"
}

func TestIndexPrefersTheCurrentOrPinnedVersion(t *testing.T) {
	t.Parallel()
	seconds := map[string]int{"1.0/": 10, "2.0/": 20, "next/": 99, "3.0/": 30, "": 30}
	for _, currentVersionDir := range []string{"3.0/", ""} {
		h := testkit.Start(t)
		s := newAllowListedDocsSite(t)
		entry := serveEditions(s, []string{"1.0/", "2.0/", "next/", currentVersionDir}, seconds)
		s.servePage("/docs/next/faq.html", "faq", "The flywheel spins up in advance.")
		testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry, MaxPages: 9, Wait: true})
		assertContainsAll(t, h.MustRun("recall", "--site", entry, timeoutQuestion), formatTimeoutText(30))

		testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry, MaxPages: 100, Wait: true})
		assertOnly := func(question string, expectedSeconds int) (output string) {
			t.Helper()
			output = h.MustRun("explore", "--site", entry, question) + h.MustRun("recall", "--site", entry, question)
			if strings.Count(output, "request timeout is") != 2 ||
				strings.Count(output, formatTimeoutText(expectedSeconds)) != 2 {
				t.Errorf("%q: expected only %d seconds in:\n%s", question, expectedSeconds, output)
			}
			return output
		}
		assertOnly(timeoutQuestion, 30)
		assertOnly("Gizmo 1.0: "+timeoutQuestion, 10)
		assertContainsAll(t, h.MustRun("explore", "--site", entry, "When does the flywheel spin up?"), "version next)",
			`unreleased version "next"`)
		testkit.WriteFile(t, filepath.Join(h.Project, "requirements.txt"), "gizmo==2.0.4\n")
		assertContainsAll(t, assertOnly(timeoutQuestion, 20), "requirements.txt pins")
	}
}

func TestIndexPrefersTheLanguageOfTheQuestion(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveEditions(s, []string{"fr/", "de/", "ja/", "en/"}, map[string]int{"fr/": 1, "de/": 2, "ja/": 3, "en/": 4})
	for _, maxPages := range []int{6, 100} {
		testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry, MaxPages: maxPages, Wait: true})
		recallOutput := h.MustRun("recall", "--site", entry, "KeepAliveTimeout")
		assertContainsAll(t, recallOutput, "/en/timeout.html")
		assertContainsNone(t, recallOutput, "/fr/", "/de/", "/ja/")
	}
	for question, language := range map[string]string{"Was ist der KeepAliveTimeout?": "de", "KeepAliveTimeout とは": "ja"} {
		findings, _ := exploreSites(h, "", question, entry)
		assertContainsAll(t, findings, "/"+language+"/timeout.html")
		assertContainsNone(t, findings, "/fr/", "/en/timeout")
	}
}
