package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// indexSite sends request to h, waits for the crawl, asserts that its status has state and pages, and returns its
// caveats.
func indexSite(t *testing.T, h *testkit.Home, request api.IndexRequest, state api.IndexState, pages int) (caveats string) {
	t.Helper()
	request.Wait = true
	status := testkit.MustCall(h, api.Index, request)
	if status.State != state || status.Pages != pages {
		t.Fatalf("expected %s with %d pages, got %+v", state, pages, status)
	}
	return strings.Join(status.Caveats, "\n")
}

func listIndexes(h *testkit.Home, project string) *api.IndexesReply {
	return testkit.MustCall(h, api.Indexes, api.Common{Project: project})
}

// waitForIndex waits until h's only index has the state done. It starts no crawl.
func waitForIndex(t *testing.T, h *testkit.Home) (status api.IndexStatus) {
	t.Helper()
	testkit.WaitUntil(t, "the crawl to end", func() bool {
		status = listIndexes(h, "").Sites[0]
		return status.State == api.IndexDone
	})
	return status
}

func TestIndexWorksOfflineAndAfterCacheClear(t *testing.T) {
	t.Parallel()
	provider, queries := newLoggingProvider(t)
	h := testkit.Start(t, provider)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/v2/", 5, "../v1/ Older")
	olderEntry := s.serveManual("/v1/", 2)
	s.servePage("/v1/keys.html", "Keys", "Rotate the signing key by hand, as version one requires.")
	assertContainsAll(t, h.MustRun("index", entry), entry+": done, 6 pages")
	assertContainsAll(t, h.MustRun("index", olderEntry+"keys.html", "--refresh"), olderEntry+": done, 1 page")
	s.takeRequests()
	s.intercept(
		func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
	) // aborting every request simulates an unreachable site

	h.MustRun("cache", "clear")
	h.MustRun("set", "cache.maxMB", "0")
	h.MustRun("set", "backends.network.denyHosts", "unrelated.example")
	h.Signal(syscall.SIGKILL)
	h.Serve()
	for _, site := range []string{entry, entry + "ch1.html", entry + "ch1", trimScheme(s.url) + "/v2", testkit.PublicIP + "/v2"} {
		findings, caveats := exploreSites(h, "", exploreQuestion, site)
		assertContainsAll(t, site+findings+caveats, entry+"keys.html "+exploreAnswer, "The index of "+entry+" is ", " old.")
		assertContainsNone(t, findings, "by hand")
	}
	findings, caveats := exploreSites(h, "", exploreQuestion+" "+olderEntry)
	assertContainsAll(t, findings+caveats, "by hand")
	_, caveats = exploreSites(h, "", "how long do emperor penguins incubate?", entry)
	assertContainsAll(t, caveats, "no usable evidence", "The index of")
	recallOutput := h.MustRun("recall", "--site", entry, "signing key")
	assertContainsAll(t, recallOutput, exploreAnswer, "The index of "+entry)
	assertContainsNone(t, recallOutput, "by hand")
	assertContainsAll(t, h.MustRun("index", entry), "done, 6 pages")
	if sentQueries := queries(); sentQueries != "" {
		t.Errorf("the provider received the queries %s", sentQueries)
	}
	s.intercept(nil)

	findings, caveats = exploreSites(h, "", "In Gizmo, how do I rotate the signing key?")
	assertContainsAll(t, findings+caveats+queries(), exploreAnswer, "The index of "+entry, "Gizmo")
	findings, _ = exploreSites(h, "", "In Vault, how do I rotate the signing key?")
	assertContainsNone(t, findings, exploreAnswer)
	assertContainsAll(t, mustFailFetch(h, entry+"security/key.html", api.HTTPStatus).Hint, entry+"keys.html")

	assertContainsAll(t, h.MustRun("index", "--list"), entry+": done, 6 pages", olderEntry)
	assertContainsAll(t, h.MustRun("status"), entry+": done, 6 pages")
	assertContainsAll(t, h.Run("doctor").Stdout, "sites 2, pages 7")
	assertContainsAll(t, h.MustRun("index", "--remove", entry), "removed the index of "+entry)
	assertContainsNone(t, h.MustRun("index", "--list")+h.Run("recall", "--site", entry, "signing key").Stdout, entry)
	testkit.MustFail(h, api.RemoveIndex, api.RemoveIndexRequest{URL: entry}, api.InvalidRequest)
}

func TestKilledCrawlResumesWithoutRefetching(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 30)
	var isBlocking atomic.Bool
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isBlocking.Load() && r.URL.Path == "/docs/keys.html" {
			<-r.Context().Done()
		}
		return false
	})
	for _, refresh := range []bool{false, true} {
		isBlocking.Store(true)
		testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry, Refresh: refresh})
		testkit.WaitUntil(t, "all but one page", func() bool { return listIndexes(h, "").Sites[0].Pages == 30 })
		h.Signal(syscall.SIGKILL)
		isBlocking.Store(false)
		s.takeRequests()
		h.Serve()
		if status := waitForIndex(t, h); status.Pages != 31 {
			t.Fatalf("got %+v", status)
		}
		assertContainsNone(t, s.takePaths(), "/docs/ch", "/docs/ ")
		oldFindings, _ := exploreSites(h, "", "valve17", entry)
		newFindings, _ := exploreSites(h, "", exploreQuestion, entry)
		assertContainsAll(t, oldFindings+newFindings, "ch17.html", exploreAnswer)
	}
}

func TestRefreshIsConditionalAndAtomic(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 30)
	refresh := api.IndexRequest{URL: entry, Refresh: true}
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 31)
	explore := func(question string) string {
		findings, _ := exploreSites(h, "", question, entry)
		return findings
	}

	for name, brokenHandler := range map[string]http.HandlerFunc{
		"every page returns a server error": newResponseHandler(http.StatusInternalServerError, "down"),
		"every page is not found":           http.NotFound,
		"under maintenance":                 testkit.NewStaticHandler("text/html", formatDocsPage("Gizmo", "We are tidying up.")),
		"sign-in is required":               newResponseHandler(http.StatusForbidden, "no"),
	} {
		for _, workingPaths := range []string{"", "/robots.txt /docs/"} {
			s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if strings.Contains(workingPaths+" ", r.URL.Path+" ") {
					return false
				}
				brokenHandler(w, r)
				return true
			})
			assertContainsAll(t, name+indexSite(t, h, refresh, api.IndexFailed, 31), "The previous index is intact")
			assertContainsAll(t, name+h.MustRun("recall", "--site", entry, exploreQuestion), exploreAnswer)
			if workingPaths == "" {
				findings, caveats := exploreSites(h, "", exploreQuestion, entry)
				assertContainsAll(t, name+findings+caveats, exploreAnswer, "it could not be checked")
			}
		}
	}
	assertContainsAll(t, h.Run("doctor").Stdout, "The refresh failed")
	if output := h.Run("index", entry); output.Status != 1 {
		t.Errorf("a failure ended with %+v", output)
	}

	s.intercept(nil)
	s.servePage("/docs/ch1.html", "Chapter 1", "It is now about the gasket.", "new.html New")
	s.servePage("/docs/new.html", "New", "The flywheel is new.")
	s.handle("/docs/ch2.html", nil)
	s.handle("/docs/ch3.html", newResponseHandler(http.StatusBadGateway, ""))
	s.takeRequests()
	assertContainsAll(t, indexSite(t, h, refresh, api.IndexDone, 31), "dropped: "+entry+"ch2.html",
		"earlier copy stays: "+entry+"ch3.html")
	for _, r := range s.takeRequests() {
		if strings.HasPrefix(r.URL.Path, "/docs/ch") && r.Header.Get("If-None-Match") == "" {
			t.Errorf("%s was requested without its validator", r.URL)
		}
	}
	assertContainsAll(t, explore("gasket")+explore("flywheel")+explore("valve3")+explore("valve4"), "gasket", "flywheel",
		"valve3", "valve4")
	assertContainsNone(t, explore("valve1")+explore("valve2"), "valve1 ", "valve2 ")
	if files, _ := os.ReadDir(listIndexes(h, "").Path); len(files) != 1 {
		t.Errorf("the index directory contains %v", files)
	}
}

func TestIndexVisibilityFollowsCredentialsAndPolicy(t *testing.T) {
	t.Parallel()
	provider, _ := newLoggingProvider(t)
	h := testkit.Start(t, provider)
	s := newAllowListedDocsSite(t)
	otherProject := testkit.TempDir(t)
	entry := s.serveManual("/docs/", 3, "logout Sign out", "file?signature=0123456789abcdef0123456789abcdef Download")
	s.servePage("/docs/ch1.html", "Chapter 1", "You sent "+savedToken)
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		isUnauthorized := r.Header.Get("Authorization") != "Bearer "+savedToken
		if isUnauthorized {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return isUnauthorized
	})
	ownProject := api.Common{Project: h.Project}
	assertContainsAll(t, testkit.MustFail(h, api.Index, api.IndexRequest{Common: ownProject, URL: entry}, api.HTTPStatus).Hint,
		"webagentd key set "+s.url)
	assertContainsAll(t,
		testkit.MustFail(h, api.Index, api.IndexRequest{URL: strings.Replace(entry, "//", "//me:hunter2@", 1)},
			api.InvalidRequest).Hint, "webagentd key set "+s.url)
	saveHeaders(t, h, "Authorization: Bearer "+savedToken, s.url, "--project", h.Project)
	walkFindings, _ := exploreSites(h, h.Project, exploreQuestion, entry)
	indexSite(t, h, api.IndexRequest{Common: ownProject, URL: entry}, api.IndexDone, 4)
	echoFindings, _ := exploreSites(h, h.Project, "what was sent, you sent", entry)
	assertContainsAll(t, walkFindings+echoFindings, exploreAnswer, "You sent")
	files, _ := filepath.Glob(filepath.Join(listIndexes(h, "").Path, "*"))
	storedBytes, err := os.ReadFile(files[0])
	testkit.RequireNoError(t, err)
	assertContainsNone(t, s.takePaths()+echoFindings+strings.ToLower(string(storedBytes)), "logout ", savedToken, "sekret",
		"0123456789abcdef")

	collectReplies := func(project string) string {
		common := api.Common{Project: project}
		_, exploreBody := h.SendRaw("POST", "/v1/explore",
			fmt.Sprintf(`{"project": %q, "query": "Gizmo signing key", "sites": [%q]}`, project, entry))
		_, namedSiteBody := h.SendRaw("POST", "/v1/explore",
			fmt.Sprintf(`{"project": %q, "query": "Gizmo signing key"}`, project))
		_, missingPageBody := h.SendRaw("POST", "/v1/fetch", fmt.Sprintf(`{"project": %q, "url": %q}`, project, entry+"key.html"))
		recallOutput := testkit.MustCall(h, api.Recall,
			api.RecallRequest{Common: common, Query: "signing key", Sites: []string{entry}})
		return fmt.Sprint(exploreBody, namedSiteBody, missingPageBody, recallOutput, listIndexes(h, project).Sites,
			testkit.MustCall(h, api.Status, common).Indexes)
	}
	assertContainsAll(t, collectReplies(h.Project), "keyring", "keys.html", "done")
	assertContainsNone(t, collectReplies(otherProject), "keyring", "keys.html", "done")
	testkit.MustFail(h, api.RemoveIndex, api.RemoveIndexRequest{Common: api.Common{Project: otherProject}, URL: entry},
		api.InvalidRequest)

	h.MustRun("set", "backends.network.denyHosts", testkit.PublicIP)
	assertContainsNone(t, collectReplies(h.Project), "keyring", "keys.html", "done")
	assertContainsAll(t, h.MustRun("index", "--list"), "this project cannot access: 1")
	h.MustRun("index", "--remove", entry)
}

func TestUnreadableIndexIsReportedAndUnmodified(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 2)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 3)
	files, _ := filepath.Glob(filepath.Join(listIndexes(h, "").Path, "*"))
	newerFormat, err := os.ReadFile(files[0])
	testkit.RequireNoError(t, err)
	const userVersion = 63 // the offset of the last byte of user_version in SQLite's header
	newerFormat[userVersion] = 99
	newerFormatPath := filepath.Join(filepath.Dir(files[0]), "later.db")
	testkit.WriteFile(t, newerFormatPath, string(newerFormat))
	testkit.WriteFile(t, files[0], strings.Repeat("damaged ", 1000))

	findings, caveats := exploreSites(h, "", exploreQuestion, entry)
	assertContainsAll(t, findings+caveats, exploreAnswer, "The index of "+entry+" cannot be read")
	h.Signal(syscall.SIGTERM)
	h.Serve()
	assertContainsAll(t, h.Run("doctor").Stdout, files[0], "delete the file", "later release", "upgrade webagentd")
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 3)
	if currentContent, _ := os.ReadFile(newerFormatPath); string(currentContent) != string(newerFormat) {
		t.Error("a later release's file has changed")
	}
}

func TestIndexThroughMCP(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 400)
	agent := connectMCP(t, h.Command("mcp"))
	links := agent.mustCall("web_fetch", fmt.Sprintf(`{"url": %q, "links": true}`, entry))
	assertContainsAll(t, links, "[Chapter 1]("+entry+"ch1.html)", "more links")
	if len(links) > 8192 {
		t.Errorf("the links took %d bytes", len(links))
	}
	testkit.WaitUntil(t, "the crawl to end", func() bool {
		return strings.Contains(agent.mustCall("web_index", fmt.Sprintf(`{"url": %q, "maxPages": 500}`, entry)),
			"done, 401 pages")
	})
	assertContainsAll(t, agent.mustCall("web_index", `{}`), entry+": done")
	for _, tool := range []string{"web_explore", "web_recall"} {
		assertContainsAll(t, agent.mustCall(tool, fmt.Sprintf(`{"query": %q, "sites": [%q]}`, exploreQuestion, entry)),
			exploreAnswer, "The index of")
	}
}
