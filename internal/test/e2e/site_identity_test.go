package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func countIndexFiles(t *testing.T, h *testkit.Home) int {
	t.Helper()
	files, err := os.ReadDir(listIndexes(h, "").Path)
	testkit.RequireNoError(t, err)
	return len(files)
}

func TestRefreshWithAnExpiredSessionKeepsTheIndex(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/", 20)
	s.servePage("/login", "Welcome back", "Use your company account.")
	s.servePage("/gate", "Welcome back", "Use your company account.", "ch1.html 1", "ch2.html 2", "ch3.html 3")
	redirectToGate := newResponseHandler(http.StatusFound, "", "Location", "/gate")
	saveHeaders(t, h, "Cookie: session="+savedToken, s.url)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 21)
	redirectToLogin := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.Path), http.StatusFound)
	}
	for name, c := range map[string]struct {
		protectedHandler, entryHandler http.HandlerFunc
	}{
		"redirect to a sign-in page":      {protectedHandler: redirectToLogin},
		"redirect to another page":        {protectedHandler: redirectToGate},
		"entry redirects to another page": {protectedHandler: redirectToGate, entryHandler: redirectToGate},
		"sign-in page in place":           {protectedHandler: testkit.NewStaticHandler("text/html", formatDocsPage("Welcome back", "Use your company account."))},
		"entry redirects too":             {protectedHandler: redirectToLogin, entryHandler: redirectToLogin},
		"entry hides its links": {
			protectedHandler: redirectToLogin,
			entryHandler:     testkit.NewStaticHandler("text/html", formatDocsPage("Gizmo manual", "Welcome.", "ch1.html 1", "ch2.html 2", "ch3.html 3")),
		},
	} {
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			switch path := r.URL.Path; {
			case path == "/" && c.entryHandler != nil:
				c.entryHandler(w, r)
			case strings.HasSuffix(path, ".html") && !strings.Contains("/ch1.html /ch2.html /ch3.html", path):
				c.protectedHandler(w, r)
			default:
				return false
			}
			return true
		})
		assertContainsAll(t, name+indexSite(t, h, api.IndexRequest{URL: entry, Refresh: true}, api.IndexFailed, 21),
			"The previous index is intact", "sign-")
		findings, caveats := exploreSites(h, "", exploreQuestion, entry)
		assertContainsAll(t, name+findings+caveats, exploreAnswer, "it could not be checked")
		assertContainsNone(t, name+findings+caveats, "company account")
	}
}

func TestIndexBelongsToTheSavedEntryAndNotToItsValue(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 3)
	for _, value := range []string{"first-9fK2xQ7p", "second-4hT8wL1m"} {
		saveHeaders(t, h, "Cookie: session="+value, s.url)
		s.takeRequests()
		indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 4)
	}
	if paths, fileCount := s.takePaths(), countIndexFiles(t, h); paths != " " || fileCount != 1 {
		t.Errorf("after renewing the cookie there are %d files, and the site received requests for%s", fileCount, paths)
	}
	h.MustRun("key", "unset", s.url)
	if reply := listIndexes(h, ""); reply.Hidden != 1 {
		t.Errorf("without the saved entry, got %+v", reply)
	}
	h.MustRun("index", "--remove", entry)
	if fileCount := countIndexFiles(t, h); fileCount != 0 {
		t.Errorf("%d files remain", fileCount)
	}
}

func TestSignedInAndSignedOutIndexesAreSeparate(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	projectA := api.Common{Project: testkit.TempDir(t)}
	projectB := api.Common{Project: h.Project}
	entry := s.serveManual("/docs/", 3, "payroll.html Payroll")
	s.handle("/docs/payroll.html", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		testkit.NewStaticHandler("text/html", formatDocsPage("Payroll", "The payroll runs on Friday."))(w, r)
	})
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{Common: projectA, URL: entry}, api.IndexDone, 4),
		"Require a sign-in: "+entry+"payroll.html")
	saveHeaders(t, h, "Cookie: session="+savedToken, s.url, "--project", h.Project)
	indexSite(t, h, api.IndexRequest{Common: projectB, URL: entry}, api.IndexDone, 5)
	indexSite(t, h, api.IndexRequest{Common: projectB, URL: entry, Refresh: true}, api.IndexDone, 5)
	if sites := listIndexes(h, projectA.Project).Sites; len(sites) != 1 || sites[0].Pages != 4 {
		t.Errorf("project A has %+v", sites)
	}
	findings, _ := exploreSites(h, projectA.Project, "When does the payroll run?", entry)
	assertContainsNone(t, findings, "Friday")
}

func TestNoStorePagesAreNotSharedThroughAnIndex(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	ownProject := api.Common{Project: h.Project}
	otherProject := api.Common{Project: testkit.TempDir(t)}
	recall := func(common api.Common, entry string) string {
		return h.Run("recall", "--project", common.Project, "--site", entry, "payroll Friday").Stdout
	}
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/wiki/") || strings.HasSuffix(r.URL.Path, "/me.html") {
			w.Header().Set("Cache-Control", "no-store, private")
		}
		return false
	})
	for _, dir := range []string{"/docs/", "/wiki/"} {
		s.serveManual(dir, 2, "me.html Mine")
		s.servePage(dir+"me.html", "Mine", "The payroll runs on Friday.")
	}
	docs := s.url + "/docs/"
	wiki := s.url + "/wiki/"
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{Common: ownProject, URL: docs}, api.IndexDone, 3),
		"no-store or private: "+docs+"me.html")
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{Common: ownProject, URL: wiki}, api.IndexDone, 4),
		"only this project sees")
	assertContainsAll(t, recall(ownProject, wiki), "runs on Friday")
	assertContainsNone(t, recall(ownProject, docs)+recall(otherProject, docs)+recall(otherProject, wiki), "runs on Friday")
	walkFindings, _ := exploreSites(h, ownProject.Project, "When does the payroll run?", docs)
	assertContainsAll(t, walkFindings, "runs on Friday")
}

// testdata/site-index-1/README.md describes how the fixtures were generated.
func TestFormat1IndexesAreMigrated(t *testing.T) {
	t.Parallel()
	const host = "127.0.0.2:8581"
	const origin = "http://" + host
	h := testkit.NewHome(t)
	for _, name := range []string{"public.db", "wiki.db"} {
		content := testkit.Gunzip(t, filepath.Join("testdata/site-index-1", name+".gz"))
		testkit.WriteFile(t, filepath.Join(h.Paths.State, "sites", name), string(content))
	}
	h.Serve()
	assertContainsAll(t, h.MustRun("index", "--list"), origin+"/public/: done, 3 pages", "cannot access: 1")
	for _, value := range []string{"first-9fK2xQ7p", "second-4hT8wL1m"} {
		saveHeaders(t, h, "Cookie: session="+value, origin)
		assertContainsAll(t, h.MustRun("index", "--list"), origin+"/wiki/: done, 2 pages")
	}
	findings, caveats := exploreSites(h, "", "When does the payroll run?", origin+"/wiki/")
	assertContainsAll(t, findings+caveats, "last Friday", "it could not be checked")
	h.MustRun("key", "unset", origin)
	assertContainsAll(t, h.MustRun("recall", "--site", origin+"/public/", "plover tide"), "The plover follows the tide")
	assertContainsAll(t, h.MustRun("recall", "--site", origin+"/public/", "dunlin worms"), "The dunlin probes the mud")

	// Format 1 stores no links, so the refresh must request plover.html unconditionally to discover knot.html.
	s := newDocsSite(func(handler http.HandlerFunc) string {
		listener, err := net.Listen("tcp", host)
		testkit.RequireNoError(t, err)
		server := &http.Server{Handler: handler}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { server.Close() })
		return origin
	})
	s.servePage("/public/", "Birds", "Welcome.", "plover.html Plover", "dunlin.html Dunlin")
	s.handle("/public/plover.html", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		testkit.NewStaticHandler("text/html", formatDocsPage("Plover", "The plover follows the tide.", "knot.html Knot"))(w, r)
	})
	s.servePage("/public/knot.html", "Knot", "The knot flies far.")
	s.handle("/public/dunlin.html", newResponseHandler(http.StatusBadGateway, ""))
	indexSite(t, h, api.IndexRequest{URL: origin + "/public/", Refresh: true}, api.IndexDone, 4)
	assertContainsAll(t, h.MustRun("recall", "--site", origin+"/public/", "dunlin worms"), "The dunlin probes the mud",
		"this copy is from")
}

func TestSignInPageWithStatus200DoesNotReplaceAnIndexedPage(t *testing.T) {
	t.Parallel()
	signInPage := testkit.NewStaticHandler("text/html", formatDocsPage("Welcome back", "Use your company account."))
	redirectToGate := newResponseHandler(http.StatusFound, "", "Location", "/docs/gate")
	for name, c := range map[string]struct{ requestedHandler, otherHandler http.HandlerFunc }{
		"for every URL":               {signInPage, signInPage},
		"after a redirect":            {redirectToGate, redirectToGate},
		"while other pages get a 401": {signInPage, newResponseHandler(http.StatusUnauthorized, "")},
		"while other pages fail":      {signInPage, newResponseHandler(http.StatusBadGateway, "")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.Start(t)
			s := newAllowListedDocsSite(t)
			entry := s.serveManual("/docs/", 4)
			indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
			s.handle("/docs/gate", signInPage)
			s.handle("/docs/keys.html", c.requestedHandler)
			for chapter := 1; chapter <= 3; chapter++ {
				s.handle(fmt.Sprintf("/docs/ch%d.html", chapter), c.otherHandler)
			}
			findings, caveats := exploreSites(h, "", exploreQuestion, entry)
			assertContainsAll(t, findings+caveats, exploreAnswer, "it could not be checked")
			assertContainsAll(t, mustFetch(h, entry+"keys.html").Content, "company account")
			recallOutput := h.MustRun("recall", "--site", entry, exploreQuestion)
			assertContainsAll(t, recallOutput, exploreAnswer, "may be a sign-in or maintenance page")

			s.serveManual("/docs/", 4)
			s.servePage("/docs/keys.html", "Certificates", "The signing key now rotates automatically.")
			h.MustRun("fetch", "--fresh", entry+"keys.html")
			recallOutput = h.MustRun("recall", "--site", entry, exploreQuestion)
			assertContainsAll(t, recallOutput, "rotates automatically")
			assertContainsNone(t, recallOutput, exploreAnswer, "maintenance page")
		})
	}
}

func TestSignInPageIsDetectedRegardlessOfCrawlOrder(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	s.serveManual("/staff/", 3)
	s.servePage("/", "Gizmo manual", "Welcome.", "staff/ch1.html 1", "staff/ch2.html 2")
	// This chain of links makes the crawl store keys.html last, directly after a public page.
	s.servePage("/staff/ch2.html", "Chapter 2", "Valves.", "/about.html About")
	s.servePage("/about.html", "About", "Gizmo makes pumps.", "/contact.html Contact")
	s.servePage("/contact.html", "Contact", "Write to us.", "/staff/keys.html Keys")
	indexSite(t, h, api.IndexRequest{URL: s.url}, api.IndexDone, 6)
	for _, name := range []string{"ch1", "ch2", "keys"} {
		s.servePage("/staff/"+name+".html", "Welcome back", "Use your company account.")
	}
	findings, caveats := exploreSites(h, "", exploreQuestion, s.url)
	assertContainsAll(t, findings+caveats, exploreAnswer, "as after a sign-out")
}
