package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const (
	timeoutQuestion = "What is the default request timeout?"
	oneDay          = 24 * time.Hour
)

func formatTimeoutText(seconds int) string {
	return fmt.Sprintf("The default request timeout is %d seconds.", seconds)
}

// serveTimeoutManual serves on s a five-page manual in dir, whose timeout.html contains formatTimeoutText(seconds).
func serveTimeoutManual(s *docsSite, dir string, seconds int) (entry string) {
	s.servePage(dir+"timeout.html", "Timeouts", formatTimeoutText(seconds))
	return s.serveManual(dir, 3, "timeout.html Timeouts")
}

// editIndexFiles runs statements on each index file while h's daemon is stopped.
func editIndexFiles(t *testing.T, h *testkit.Home, statements string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(listIndexes(h, "").Path, "*.db"))
	testkit.RequireNoError(t, err)
	h.Signal(syscall.SIGTERM)
	for _, path := range paths {
		db, err := sqlitedb.Open(path)
		testkit.RequireNoError(t, err)
		_, err = db.Exec(statements)
		testkit.RequireNoError(t, err)
		testkit.RequireNoError(t, db.Close())
	}
	h.Serve()
}

// setIndexAge sets the timestamp of each index and page in h to age before now.
func setIndexAge(t *testing.T, h *testkit.Home, age time.Duration) {
	t.Helper()
	timestamp := time.Now().Add(-age)
	editIndexFiles(t, h, fmt.Sprintf(`UPDATE pages SET checked_at = %d;
		UPDATE info SET json = json_set(CAST(json AS TEXT), '$.started', '%s')`, timestamp.UnixMilli(), timestamp.Format(time.RFC3339)))
}

func respondToAll(handler http.HandlerFunc) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		handler(w, r)
		return true
	}
}

func TestIndexAndCacheShareTheNewestCopy(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	s := newDocsSite(web.ServeSite)
	entry := serveTimeoutManual(s, "/docs/", 30)
	pageURL := entry + "timeout.html"
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	s.takeRequests()
	findings, _ := exploreSites(h, "", timeoutQuestion, entry)
	assertContainsAll(t, findings, formatTimeoutText(30))
	if paths := s.takePaths(); paths != " " {
		t.Errorf("a new index of a public site requested%s", paths)
	}

	s.servePage("/docs/timeout.html", "Timeouts", formatTimeoutText(90)+" The flywheel is new.")
	h.MustRun("fetch", "--fresh", pageURL)
	h.MustRun("cache", "clear")
	findings, _ = exploreSites(h, "", timeoutQuestion, entry)
	for _, text := range []string{findings, h.MustRun("recall", "--site", entry, "flywheel")} {
		assertContainsAll(t, text, formatTimeoutText(90))
		assertContainsNone(t, text, formatTimeoutText(30))
	}

	assertContainsAll(t, mustFetch(h, pageURL).Content, formatTimeoutText(90)) // also caches the page for five minutes
	s.servePage("/docs/timeout.html", "Timeouts", formatTimeoutText(120))
	indexSite(t, h, api.IndexRequest{URL: entry, Refresh: true}, api.IndexDone, 5)
	assertContainsAll(t, mustFetch(h, pageURL).Content, formatTimeoutText(120))

	s.handle("/docs/timeout.html", nil)
	h.Run("fetch", "--fresh", pageURL)
	assertContainsNone(t, h.Run("recall", "--site", entry, timeoutQuestion).Stdout, "request timeout is")
}

func TestPageFetchedDuringARefreshIsNotReplacedByAnOlderCopy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveTimeoutManual(s, "/docs/", 30)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	releaseSignal := make(chan struct{})
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/docs/keys.html" {
			<-releaseSignal
		}
		return false
	})
	testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry, Refresh: true})
	testkit.WaitUntil(t, "all pages but one", func() bool { return listIndexes(h, "").Sites[0].Pages == 4 })
	s.servePage("/docs/timeout.html", "Timeouts", formatTimeoutText(90))
	h.MustRun("fetch", "--fresh", entry+"timeout.html")
	assertContainsAll(t, h.MustRun("recall", "--site", entry, timeoutQuestion), formatTimeoutText(90))
	close(releaseSignal)
	waitForIndex(t, h)
	assertContainsAll(t, h.MustRun("recall", "--site", entry, timeoutQuestion), formatTimeoutText(90))
}

func TestCitedPagesAreRevalidatedAfterADay(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	s := newDocsSite(web.ServeSite)
	entry := serveTimeoutManual(s, "/docs/", 30)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	setIndexAge(t, h, 3*oneDay)

	s.intercept(respondToAll(newResponseHandler(http.StatusServiceUnavailable, "")))
	findings, caveats := exploreSites(h, "", timeoutQuestion, entry)
	assertContainsAll(t, findings+caveats, formatTimeoutText(30),
		"timeout.html: this copy is from 3 days ago; it could not be checked")

	s.intercept(nil)
	s.takeRequests()
	_, caveats = exploreSites(h, "", exploreQuestion, entry)
	assertContainsNone(t, caveats, "this copy")
	requests := s.takeRequests()
	for _, r := range requests {
		if r.Header.Get("If-None-Match") == "" || strings.HasPrefix(r.URL.Path, "/docs/ch") {
			t.Errorf("%s was requested unconditionally, or without being cited", r.URL)
		}
	}
	exploreSites(h, "", exploreQuestion, entry)
	if paths := s.takePaths(); len(requests) == 0 || paths != " " {
		t.Errorf("the first question sent %d requests, and the second requested%s", len(requests), paths)
	}

	s.servePage("/docs/timeout.html", "Timeouts", formatTimeoutText(90))
	findings, _ = exploreSites(h, "", timeoutQuestion, entry)
	assertContainsAll(t, findings, formatTimeoutText(90))
	assertContainsNone(t, findings, formatTimeoutText(30))
}

func TestAnotherSiteOnAnIndexedLocalPortIsNotAnsweredFromTheIndex(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveTimeoutManual(s, "/", 30)
	projectA := h.Project
	projectB := testkit.TempDir(t)
	indexSite(t, h, api.IndexRequest{Common: api.Common{Project: projectA}, URL: entry}, api.IndexDone, 5)

	s.handle("/timeout.html", nil)
	s.servePage("/", "Widget", "Welcome.", "limits.html Request timeout", "queues.html Queues")
	s.servePage("/limits.html", "Limits", formatTimeoutText(5))
	s.servePage("/queues.html", "Queues", "Drain a queue with the flush command.")
	for question, expected := range map[string]string{timeoutQuestion: formatTimeoutText(5), "How do I drain a queue?": "flush command"} {
		findings, _ := exploreSites(h, projectB, question, entry)
		assertContainsAll(t, findings, expected)
		assertContainsNone(t, findings, formatTimeoutText(30))
	}

	s.intercept(respondToAll(testkit.NewStaticHandler("text/html", formatDocsPage("Widget", "One page for every route."))))
	findings, caveats := exploreSites(h, projectB, exploreQuestion, entry)
	assertContainsAll(t, caveats, "was not used, because another project created it")
	assertContainsNone(t, findings, exploreAnswer)

	s.intercept(nil)
	serveTimeoutManual(s, "/", 30)
	findings, _ = exploreSites(h, projectA, timeoutQuestion, entry)
	assertContainsAll(t, findings, formatTimeoutText(30))
}

func TestAnotherProjectsServerOnTheSamePortDoesNotModifyTheIndex(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveTimeoutManual(s, "/", 30)
	projectA := api.Common{Project: h.Project}
	projectB := api.Common{Project: testkit.TempDir(t)}
	indexSite(t, h, api.IndexRequest{Common: projectA, URL: entry}, api.IndexDone, 5)
	assertRecalls := func(project api.Common, seconds int) {
		t.Helper()
		output := h.MustRun("recall", "--project", project.Project, "--site", entry, timeoutQuestion)
		assertContainsAll(t, output, formatTimeoutText(seconds))
	}

	s.servePage("/timeout.html", "Timeouts", formatTimeoutText(5))
	testkit.MustCall(h, api.Fetch, api.FetchRequest{Common: projectB, URL: entry + "timeout.html"})
	findings, _ := exploreSites(h, projectB.Project, timeoutQuestion, entry)
	assertContainsAll(t, findings, formatTimeoutText(5))
	assertRecalls(projectB, 5)
	assertRecalls(projectA, 30)

	s.servePage("/", "Widget", "Welcome.", "timeout.html Timeouts")
	for _, isRefresh := range []bool{false, true} {
		indexSite(t, h, api.IndexRequest{Common: projectB, URL: entry, Refresh: isRefresh}, api.IndexDone, 2)
	}
	assertRecalls(projectB, 5)
	h.MustRun("index", "--project", projectB.Project, "--remove", entry)
	assertRecalls(projectA, 30)
}

func TestIndexInUseIsRefreshedInTheBackgroundAfterAWeek(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 8)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 9)
	serveTimeoutManual(s, "/docs/", 30)
	s.serveManual("/docs/", 8, "timeout.html Timeouts")
	var inFlight, overlapCount atomic.Int64
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/docs/ch") {
			overlapCount.Add(inFlight.Add(1) - 1)
			time.Sleep(10 * time.Millisecond)
			inFlight.Add(-1)
		}
		return false
	})
	setIndexAge(t, h, 8*oneDay)
	if status := listIndexes(h, "").Sites[0]; status.State != api.IndexDone || status.AgeSeconds < int64(8*oneDay/time.Second) {
		t.Errorf("an unused index has the status %+v", status)
	}
	assertContainsAll(t, h.MustRun("recall", "--site", entry, exploreQuestion), exploreAnswer, "is 8 days old")
	testkit.WaitUntil(t, "the refresh", func() bool {
		status := listIndexes(h, "").Sites[0]
		return status.State == api.IndexDone && status.Pages == 10
	})
	if overlapCount.Load() > 0 {
		t.Error("the background refresh sent requests in parallel")
	}

	// A failed background refresh adds a caveat, does not change the state, and is not retried immediately.
	s.intercept(respondToAll(newResponseHandler(http.StatusInternalServerError, "")))
	setIndexAge(t, h, 8*oneDay)
	h.MustRun("recall", "--site", entry, exploreQuestion)
	testkit.WaitUntil(t, "the refresh to fail", func() bool {
		return strings.Contains(fmt.Sprint(listIndexes(h, "").Sites[0].Caveats), "background refresh failed")
	})
	s.takeRequests()
	h.MustRun("recall", "--site", entry, exploreQuestion)
	indexSite(t, h, api.IndexRequest{Common: api.Common{Project: h.Project}, URL: entry}, api.IndexDone, 10)
	assertContainsNone(t, s.takePaths(), "robots.txt")
}

func TestIndexFollowsItsEntryToANewVersion(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	oldEntry := serveTimeoutManual(s, "/docs/4.2/", 30)
	newEntry := serveTimeoutManual(s, "/docs/5.0/", 90)
	entry := s.url + "/docs/"
	s.handle("/docs/", newResponseHandler(http.StatusFound, "", "Location", oldEntry))
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)

	s.handle("/docs/", newResponseHandler(http.StatusFound, "", "Location", newEntry))
	findings, caveats := exploreSites(h, "", timeoutQuestion, entry)
	assertContainsAll(t, findings+caveats, formatTimeoutText(90), "now redirects to "+newEntry)
	assertContainsNone(t, findings, formatTimeoutText(30))
	assertContainsAll(t, h.MustRun("index", "--refresh", entry), newEntry+": done, 5 pages")
	recallOutput := h.MustRun("recall", "--site", entry, timeoutQuestion)
	assertContainsAll(t, recallOutput, formatTimeoutText(90))
	assertContainsNone(t, recallOutput+h.MustRun("index", "--list"), "4.2")

	// A refresh of the versioned URL ignores the redirect of /docs/.
	s.handle("/docs/", newResponseHandler(http.StatusFound, "", "Location", oldEntry))
	assertContainsAll(t, h.MustRun("index", "--refresh", newEntry), newEntry+": done, 5 pages")
}

func TestRetainedPageKeepsItsTimestamp(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveTimeoutManual(s, "/docs/", 30)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	setIndexAge(t, h, 5*oneDay)
	s.handle("/docs/timeout.html", newResponseHandler(http.StatusServiceUnavailable, ""))
	assertContainsAll(t, h.MustRun("index", "--refresh", entry), "5 days old", "earlier copy stays")
	assertContainsAll(t, h.MustRun("recall", "--site", entry, timeoutQuestion), formatTimeoutText(30),
		"this copy is from 5 days ago")
	assertContainsNone(t, h.MustRun("recall", "--site", entry, "--count", "1", exploreQuestion), "this copy is from")
}

func TestRefreshRestoresTemporarilyMissingPage(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 3)
	s.servePage("/docs/ch1.html", "Chapter 1", "Text.", "timeout.html Timeouts")
	refresh := api.IndexRequest{URL: entry, Refresh: true}
	for _, pageExists := range []bool{true, false, true} {
		s.handle("/docs/timeout.html", nil)
		expectedPages := 4
		if pageExists {
			s.servePage("/docs/timeout.html", "Timeouts", formatTimeoutText(30))
			expectedPages++
		}
		indexSite(t, h, refresh, api.IndexDone, expectedPages)
	}
}

func TestExploreSeesEachEditOnServerWithoutValidators(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := serveTimeoutManual(s, "/docs/", 30)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 5)
	for _, seconds := range []int{30, 45, 45, 30, 60} {
		html := formatDocsPage("Timeouts", formatTimeoutText(seconds))
		s.handle("/docs/timeout.html", testkit.NewStaticHandler("text/html", html))
		findings, _ := exploreSites(h, "", timeoutQuestion, entry)
		assertContainsAll(t, findings, formatTimeoutText(seconds))
	}
}
