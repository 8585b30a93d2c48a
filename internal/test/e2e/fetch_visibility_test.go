package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// startPublicHome starts a daemon that treats the returned web's sites as public hosts.
func startPublicHome(t *testing.T, objects ...string) (*testkit.Home, *testkit.PublicWeb) {
	web := testkit.NewPublicWeb(t)
	return testkit.Start(t, append([]string{web.Config}, objects...)...), web
}

func recallInProject(h *testkit.Home, project, query string) string {
	return fmt.Sprintf("%+v", testkit.MustCall(h, api.Recall,
		api.RecallRequest{Common: api.Common{Project: project}, Query: query}).Results)
}

func fetchInProject(h *testkit.Home, project, url string) *api.FetchReply {
	return testkit.MustCall(h, api.Fetch, api.FetchRequest{Common: api.Common{Project: project}, URL: url})
}

// readCacheFile returns the contents of pages.db.
func readCacheFile(t *testing.T, h *testkit.Home) string {
	storedBytes, err := os.ReadFile(getCacheStatus(h).Path)
	testkit.RequireNoError(t, err)
	return string(storedBytes)
}

func TestViewsAreIndependentOfRequestOrder(t *testing.T) {
	t.Parallel()
	h := startProxiedHome(t, newResponseHandler(200,
		"# Tides\n\nHigh water.\n\n## Neap\n\nThe weakest tide.\n\n## Spring\n\nThe strongest tide.\n"),
		"github.com", "raw.githubusercontent.com")
	h.MustRun("set", "backends.network.trustProxyDns", "true")
	h.MustRun("set", "backends.network.dnsServers", "127.0.0.1:9")
	mustFetch(h, "https://github.com/o/r/blob/main/a.md")
	assertCached(t, mustFetch(h, "https://github.com/o/r/blob/main/a.md"), true)
	views := []api.FetchRequest{
		{}, {URL: "#L2-L3"}, {URL: "#L7"}, {URL: "#neap"}, {View: api.View{Outline: true}},
		{View: api.View{Section: "Spring"}},
		{View: api.View{Find: "tide"}}, {URL: "#L9-L11", View: api.View{Query: "strongest tide"}},
		{View: api.View{Query: "weakest tide"}},
	}
	files := 0
	newFile := func() string {
		files++
		return fmt.Sprintf("https://github.com/o/r/blob/main/%d.md", files)
	}
	formatView := func(file string, view api.FetchRequest) string {
		view.URL = file + view.URL
		reply := testkit.MustCall(h, api.Fetch, view)
		return fmt.Sprint(reply.Content, reply.TotalChars, reply.Caveats)
	}
	var baselines []string
	for _, view := range views {
		baselines = append(baselines, formatView(newFile(), view))
	}
	rapid.Check(t, func(t *rapid.T) {
		file := newFile()
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(views)-1), 2, 4).Draw(t, "views") {
			if actual := formatView(file, views[i]); actual != baselines[i] {
				t.Fatalf("%+v returned %q, and alone %q", views[i], actual, baselines[i])
			}
		}
	})
}

func TestContinuationReportsChangedPage(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	var revision atomic.Int64
	site := web.ServeSite(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat(fmt.Sprintf("edition %d\n", revision.Load()), 2000))
	})
	getContinuationCaveats := func(url string, offset int) string {
		return fmt.Sprint(testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: api.View{Offset: offset}}).Caveats)
	}
	for path, otherView := range map[string]api.View{"/same-offset": {}, "/other-offset": {MaxChars: new(100)}} {
		firstReply := mustFetch(h, site+path)
		refresh := api.FetchRequest{URL: site + path, View: otherView, Fresh: true}
		testkit.MustCall(h, api.Fetch, refresh)
		assertContainsNone(t, getContinuationCaveats(site+path, firstReply.NextOffset), "changed")
		revision.Add(1)
		testkit.MustCall(h, api.Fetch, refresh)
		assertContainsAll(t, getContinuationCaveats(site+path, firstReply.NextOffset), "changed")
		assertContainsAll(t, getContinuationCaveats(site+path, 55), "changed")
	}
	secondReply := testkit.MustCall(h, api.Fetch,
		api.FetchRequest{URL: site + "/other-offset", View: api.View{MaxChars: new(500)}})
	assertContainsNone(t, getContinuationCaveats(secondReply.URL, secondReply.NextOffset), "changed")
}

func TestRedirectLifetimeFollowsStatusAndCacheControl(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	for name, c := range map[string]struct {
		status       int
		cacheControl string
		isCached     bool
	}{
		"found": {302, "", false}, "temporary": {307, "", false}, "no-store": {301, "no-store", false},
		"permanent": {301, "", true}, "stated": {302, "max-age=600", true},
	} {
		var version atomic.Int64
		site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/latest" {
				newResponseHandler(c.status, "", "Location", fmt.Sprint("/v", version.Add(1)), "Cache-Control",
					c.cacheControl)(w, r)
			} else {
				newResponseHandler(200, "sandpiper "+r.URL.Path, "Cache-Control", "max-age=31536000")(w, r)
			}
		})
		mustFetch(h, site+"/latest")
		if actual := mustFetch(h, site+"/latest").Content; actual == "sandpiper /v1" != c.isCached {
			t.Errorf("%s: the second fetch returned %q", name, actual)
		}
		assertContainsAll(t, recallInProject(h, "", "sandpiper"), site+"/v")
		h.MustRun("cache", "clear")
	}
}

func TestRevalidationPreservesHeadersThat304Omits(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	var requestCount atomic.Int64
	site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else {
			newResponseHandler(200, "text", "ETag", `"1"`, "Expires", "Mon, 02 Jan 2006 15:04:05 GMT")(w, r)
		}
	})
	for range 3 {
		mustFetch(h, site)
	}
	if requestCount.Load() != 3 {
		t.Errorf("an expired page was checked %d times in 3 fetches", requestCount.Load())
	}
}

func TestMustRevalidatePreventsStaleCopy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	for _, rule := range []string{"max-age=0, must-revalidate", "no-cache"} {
		var isDown atomic.Bool
		site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
			if isDown.Swap(true) {
				panic(http.ErrAbortHandler)
			}
			newResponseHandler(200, "the balance", "Cache-Control", rule, "Connection", "close")(w, r)
		})
		mustFetch(h, site)
		mustFailFetch(h, site, api.ConnectFailed)
	}
}

func TestPageReadWithSecretIsPrivate(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	otherProject := testkit.TempDir(t)
	site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/download":
			http.Redirect(w, r, "/file?X-Amz-Signature=SEKRET", http.StatusFound)
		case "/mine":
			newResponseHandler(200, "payroll of one user", "Cache-Control", "private, max-age=600")(w, r)
		default:
			testkit.NewStaticHandler("text/html",
				buildArticleHTML(`The payroll is <a href="`+r.URL.RequestURI()+`&p=2">continued</a> for SEKRET.`))(w, r)
		}
	})
	const report = "/report?access_token=SEKRET"
	reply := fetchInProject(h, h.Project, site+report)
	assertContainsAll(t, reply.URL+reply.Content, "/report?access_token=REDACTED", "The payroll is")
	assertCached(t, fetchInProject(h, otherProject, site+report), true)
	fetchInProject(h, h.Project, site+"/mine?u=7")
	assertContainsAll(t, recallInProject(h, h.Project, "payroll"), "/report?", "/mine?")
	assertContainsNone(t, recallInProject(h, otherProject, "payroll")+recallInProject(h, "", "payroll"), "payroll")

	continuation := api.FetchRequest{Common: api.Common{Project: h.Project}, URL: reply.URL, View: api.View{Offset: 4}}
	assertCached(t, testkit.MustCall(h, api.Fetch, continuation), true)
	continuation.Project = otherProject
	assertCached(t, testkit.MustCall(h, api.Fetch, continuation), false)
	h.MustRun("cache", "clear")

	signedReply := mustFetch(h, site+"/download")
	if signedReply.URL != site+"/download" {
		t.Errorf("a page behind a signed redirect has the URL %s", signedReply.URL)
	}
	reply = fetchInProject(h, h.Project, site+report)
	assertContainsNone(t, strings.ToUpper(fmt.Sprint(reply, signedReply)+recallInProject(h, h.Project, "payroll")+readCacheFile(t,
		h)+h.Log()+h.MustRun("log")), "SEKRET")
}

func TestPolicyChangeHidesOnlyRefusedPages(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	publicURL := web.ServeSite(serveCacheablePage)
	privateURL := testkit.ServeSite(t, serveCacheablePage)
	mustFetch(h, publicURL)
	mustFetch(h, privateURL)
	h.MustRun("set", "backends.network.allowHosts", "localhost:3000")
	assertContainsAll(t, recallInProject(h, "", "kept text"), publicURL, privateURL)
	assertCached(t, mustFetch(h, publicURL), true)

	h.MustRun("unset", "backends.network.allowRanges")
	assertContainsAll(t, recallInProject(h, "", "kept text"), publicURL)
	assertContainsNone(t, recallInProject(h, "", "kept text"), privateURL)
	mustFailFetch(h, privateURL, api.AddressRefused)
	h.MustRun("set", "backends.network.allowRanges", testkit.PublicIP+"/32")
	assertCached(t, mustFetch(h, privateURL), true)
}

func TestTransientProjectDoesNotReplaceSharedCopy(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"), `{"cache": {"maxMB": 0}}`)
	h.MustRun("trust", "--yes")
	var revision atomic.Int64
	site := web.ServeSite(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "plover edition ", revision.Add(1)) })
	mustFetch(h, site)
	testkit.MustCall(h, api.Fetch, api.FetchRequest{Common: api.Common{Project: h.Project}, URL: site, Fresh: true})
	assertContainsAll(t, fetchInProject(h, h.Project, site).Content, "edition 2")
	assertContainsAll(t, recallInProject(h, "", "plover"), "edition 1")
	assertContainsNone(t, readCacheFile(t, h), "edition 2")
}

func TestPrivatePageBehindSignInLinkIsProjectScoped(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	otherProject := testkit.TempDir(t)
	site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/enter":
			newResponseHandler(302, "", "Location", "/home", "Set-Cookie", "who=ada", "Cache-Control", "no-store")(w, r)
		case r.Header.Get("Cookie") == "":
			newResponseHandler(401, "who?")(w, r)
		default:
			newResponseHandler(200, "payroll of one user", "Cache-Control", "private, max-age=600")(w, r)
		}
	})
	fetchInProject(h, h.Project, site+"/enter?t=x7Kq")
	assertContainsAll(t, recallInProject(h, h.Project, "payroll"), "one user")
	assertContainsNone(t, recallInProject(h, otherProject, "payroll"), "one user")
	for _, view := range []api.View{{Offset: 3}, {}} {
		testkit.MustFail(h, api.Fetch,
			api.FetchRequest{Common: api.Common{Project: otherProject}, URL: site + "/home", View: view}, api.HTTPStatus)
	}
}

func TestOnlyNotFoundNoticeDeletesCopy(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	for _, c := range []struct {
		notice               string
		isRetained, isServed bool
	}{
		{"<title>Hotel Wi-Fi</title><p>Enter your room number.<form><button>Connect</button></form>", true, true},
		{"<title>Shop</title><h1>Down for maintenance</h1><p>We will be back soon.", true, false},
		{"<title>Page not found</title><h1>Page not found</h1><p>The page does not exist.", false, false},
	} {
		var wasRead atomic.Bool
		site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
			if wasRead.Swap(true) {
				testkit.NewStaticHandler("text/html", c.notice)(w, r)
			} else {
				newResponseHandler(200, "the curlew's call", "Cache-Control", "max-age=0")(w, r)
			}
		})
		mustFetch(h, site)
		output := h.Run("fetch", site)
		isServed := strings.Contains(output.Stdout, "curlew") && strings.Contains(output.Stdout, "stale copy")
		isRetained := strings.Contains(recallInProject(h, "", "curlew"), site)
		if isRetained != c.isRetained || isServed != c.isServed ||
			isServed != (output.Status == 0) {
			t.Errorf("after %s the copy is retained: %t, and fetch returned %+v", c.notice, isRetained, output)
		}
	}
}
