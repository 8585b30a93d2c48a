package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// serveCacheablePage serves a page with a ten-minute max-age that contains its own path.
func serveCacheablePage(w http.ResponseWriter, r *http.Request) {
	newResponseHandler(200, "kept text of "+r.URL.Path, "Cache-Control", "max-age=600")(w, r)
}

func assertCached(t *testing.T, reply *api.FetchReply, expected bool) {
	t.Helper()
	if reply.Cached != expected {
		t.Errorf("cached is %v, expected %v: %+v", reply.Cached, expected, reply)
	}
}

func getCacheStatus(h *testkit.Home) *api.CacheStatus {
	return testkit.MustCall(h, api.Cache, api.Common{})
}

func TestSharedDownloadContinuesAfterClientCancels(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	releaseSignal := make(chan struct{})
	site, requestCount := startCountingSite(t, func(w http.ResponseWriter, r *http.Request) {
		<-releaseSignal
		serveCacheablePage(w, r)
	})
	ctx, cancel := context.WithCancel(t.Context())
	var clientGroup sync.WaitGroup
	clientGroup.Go(func() { _, _ = client.Call(ctx, h.Client, api.Fetch, api.FetchRequest{URL: site}) })
	testkit.WaitUntil(t, "the download", func() bool { return requestCount.Load() == 1 })
	for i := range 9 {
		clientGroup.Go(func() { assertContainsAll(t, mustFetch(h, fmt.Sprint(site, "/#part", i)).Content, "kept text") })
	}
	waitForRequestCount(t, h, 10)
	cancel()
	waitForRequestCount(t, h, 9)
	close(releaseSignal)
	clientGroup.Wait()
	if requestCount.Load() != 1 {
		t.Errorf("ten clients caused %d downloads", requestCount.Load())
	}
}

func TestCacheFollowsCacheControl(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	const lastModified = "Mon, 02 Jan 2006 15:04:05 GMT"
	for name, c := range map[string]struct {
		header           []string
		expectedRequests int64 // the expected request count after two fetches
		expectCached     bool  // the expected Cached field of the second fetch
	}{
		"max-age":             {[]string{"Cache-Control", "private, max-age=600"}, 1, true},
		"expires":             {[]string{"Expires", "Fri, 01 Jan 2100 00:00:00 GMT"}, 1, true},
		"aged out":            {[]string{"Cache-Control", "max-age=600", "Age", "600"}, 2, false},
		"etag":                {[]string{"Cache-Control", "no-cache", "ETag", `"1"`}, 2, true},
		"last-modified":       {[]string{"Cache-Control", "max-age=0", "Last-Modified", lastModified}, 2, true},
		"no-store":            {[]string{"Cache-Control", "max-age=600, no-store", "ETag", `"1"`}, 2, false},
		"dev server":          {nil, 2, false},
		"dev server, an etag": {[]string{"ETag", `"1"`}, 2, true},
	} {
		site, requestCount := startCountingSite(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") == `"1"` || r.Header.Get("If-Modified-Since") == lastModified {
				w.WriteHeader(http.StatusNotModified)
			} else {
				newResponseHandler(200, "the page for "+name, c.header...)(w, r)
			}
		})
		assertCached(t, mustFetch(h, site), false)
		if secondReply := mustFetch(h, site); secondReply.Cached != c.expectCached || requestCount.Load() != c.expectedRequests ||
			secondReply.Content != "the page for "+name {
			t.Errorf("%s: after %d requests got %+v", name, requestCount.Load(), secondReply)
		}
		assertCached(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Fresh: true}), false)
	}
	storedBytes, err := os.ReadFile(getCacheStatus(h).Path)
	testkit.RequireNoError(t, err)
	if !bytes.Contains(storedBytes, []byte("the page for max-age")) ||
		bytes.Contains(storedBytes, []byte("the page for no-store")) {
		t.Error("the cache file must contain exactly the storable pages")
	}
}

func TestContinuationUsesSameCopy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var revision atomic.Int64
	mux := http.NewServeMux()
	mux.Handle("/old", http.RedirectHandler("/new", http.StatusMovedPermanently))
	mux.Handle("/moved", http.RedirectHandler("/?no-store", http.StatusFound))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", r.URL.RawQuery)
		fmt.Fprint(w, strings.Repeat(fmt.Sprintf("edition %d\n", revision.Add(1)), 2000))
	})
	site := testkit.ServeSite(t, mux.ServeHTTP)
	fetchNextPart := func(url string, firstReply *api.FetchReply) *api.FetchReply {
		return testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: api.View{Offset: firstReply.NextOffset}})
	}

	firstReply := mustFetch(h, site+"/old")
	assertContainsAll(t, fetchNextPart(site+"/old", firstReply).Content, "edition 1\n")
	assertContainsAll(t, fetchNextPart(firstReply.URL, firstReply).Content, "edition 1\n")
	assertContainsAll(t, mustFetch(h, firstReply.URL).Content, "edition 2\n")
	firstReply = mustFetch(h, site+"/old")
	assertContainsAll(t, fetchNextPart(firstReply.URL, firstReply).Content, "edition 3\n")

	firstReply = mustFetch(h, site+"/moved")
	assertContainsAll(t, fetchNextPart(site+"/moved", firstReply).Content, "edition 4\n")
	assertContainsAll(t, fetchNextPart(firstReply.URL, firstReply).Content, "edition 4\n")
	assertContainsAll(t, mustFetch(h, firstReply.URL).Content, "edition 5\n")

	h.MustRun("cache", "clear")
	assertContainsAll(t, fmt.Sprint(fetchNextPart(firstReply.URL, firstReply).Caveats), "read it again")
	if recallResults := testkit.MustCall(h, api.Recall, api.RecallRequest{Query: "edition"}).Results; len(recallResults) > 0 ||
		getCacheStatus(h).Pages > 0 {
		t.Errorf("a no-store page was stored, and recall found %v", recallResults)
	}
}

func TestStaleCopyIsServedOnlyIfSiteIsUnreachable(t *testing.T) {
	t.Parallel()
	dns := testkit.NewDNS(t)
	dns.Set("docs.test", testkit.PublicIP)
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"network": {"dnsServers": [%q]}}}`, dns.Addr))
	var status atomic.Int64
	site := strings.Replace(testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch status := int(status.Load()); status {
		case 0:
			panic(http.ErrAbortHandler)
		case 1:
			<-r.Context().Done()
		default:
			newResponseHandler(status, "the old text", "Cache-Control", "max-age=0", "Connection", "close")(w, r)
		}
	}), testkit.PublicIP, "docs.test", 1)
	populateCache := func() {
		status.Store(200)
		mustFetch(h, site)
	}
	assertStale := func(reply *api.FetchReply) {
		t.Helper()
		assertCached(t, reply, true)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Caveats), "the old text", "stale copy from ", " ago")
	}

	populateCache()
	status.Store(500)
	mustFailFetch(h, site, api.HTTPStatus)
	status.Store(0)
	assertStale(mustFetch(h, site))
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: site, Fresh: true}, api.ConnectFailed)
	status.Store(1)
	assertStale(testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Common: api.Common{Timeout: 0.3}}))

	status.Store(404)
	mustFailFetch(h, site, api.HTTPStatus)
	status.Store(0)
	mustFailFetch(h, site, api.ConnectFailed)

	populateCache()
	dns.Set("docs.test", testkit.ForbiddenIP)
	mustFailFetch(h, site, api.AddressRefused)
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: site, View: api.View{Offset: 4}}, api.AddressRefused)
	dns.Set("docs.test", testkit.PublicIP)
	status.Store(0)
	mustFailFetch(h, site, api.ConnectFailed)
}

func TestCacheEnforcesEachRequestsPolicy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site, requestCount := startCountingSite(t, serveCacheablePage)
	mustFetch(h, site)
	countRecalled := func(project string) int {
		return len(testkit.MustCall(h, api.Recall,
			api.RecallRequest{Common: api.Common{Project: project}, Query: "kept text"}).Results)
	}

	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"),
		`{"backends": {"network": {"denyHosts": ["`+testkit.PublicIP+`"]}}}`)
	for _, view := range []api.View{{}, {Offset: 2}} {
		testkit.MustFail(h, api.Fetch, api.FetchRequest{Common: api.Common{Project: h.Project}, URL: site, View: view},
			api.AddressRefused)
	}
	if restrictedCount, unrestrictedCount := countRecalled(h.Project), countRecalled(""); restrictedCount != 0 ||
		unrestrictedCount != 1 {
		t.Errorf("recall found %d pages under the restricted policy and %d under the unrestricted one", restrictedCount,
			unrestrictedCount)
	}
	assertCached(t, testkit.MustCall(h, api.Fetch,
		api.FetchRequest{Common: api.Common{Project: testkit.TempDir(t)}, URL: site}), true)

	h.WriteConfig(testkit.BuildConfig(t, `{"backends": {"network": {"allowRanges": []}}}`))
	testkit.WaitUntil(t, "the restricted policy", func() bool {
		_, err := client.Call(t.Context(), h.Client, api.Fetch, api.FetchRequest{URL: site})
		return api.CodeOf(err) == api.AddressRefused
	})
	if countRecalled("") != 0 || requestCount.Load() != 1 {
		t.Errorf("after restricting the policy, recall found %d pages and the site received %d requests",
			countRecalled(""), requestCount.Load())
	}
}

func TestCacheRecoversFromKillAndCorruptFile(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, serveCacheablePage)
	mustFetch(h, site)
	path := getCacheStatus(h).Path
	for _, privatePath := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(privatePath); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", privatePath, info, err)
		}
	}
	h.Signal(syscall.SIGKILL)
	h.Serve()
	assertCached(t, mustFetch(h, site), true)

	h.Signal(syscall.SIGTERM)
	testkit.WriteFile(t, path, strings.Repeat("not a database ", 1000))
	h.Serve()
	assertCached(t, mustFetch(h, site), false)
	assertContainsAll(t, h.MustRun("cache"), "pages: 1\n", " of 512 MB", path, "hits: 0 of 1")
	assertContainsAll(t, h.MustRun("cache", "clear"), "pages: 1")
	assertContainsAll(t, h.MustRun("cache", "--json"), `"pages":0,"bytes":0`)
	assertCached(t, mustFetch(h, site), false)
}

func TestCacheAppliesSizeLimit(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, newResponseHandler(200, strings.Repeat("sandpiper ", 30_000), "Cache-Control", "max-age=600"))
	for i := range 6 {
		mustFetch(h, fmt.Sprint(site, "/", i))
	}
	status := getCacheStatus(h)
	if status.Pages != 6 || status.Bytes < 1<<20 {
		t.Fatalf("got %+v", status)
	}
	getFileSize := func() int64 {
		info, err := os.Stat(status.Path)
		if err != nil {
			return 0
		}
		return info.Size()
	}
	h.WriteConfig(testkit.BuildConfig(t, `{"cache": {"maxMB": 1}}`))
	testkit.WaitUntil(t, "the file to shrink", func() bool { return getFileSize() > 0 && getFileSize() <= 1<<20 })
	h.WriteConfig(testkit.BuildConfig(t, `{"cache": {"maxMB": 0}}`))
	testkit.WaitUntil(t, "the file to be removed", func() bool { return getFileSize() == 0 })

	mustFetch(h, site+"/later")
	assertCached(t, mustFetch(h, site+"/later"), true)
	recallResults := testkit.MustCall(h, api.Recall, api.RecallRequest{Query: "sandpipers"}).Results
	if len(recallResults) != 1 || getFileSize() != 0 {
		t.Errorf("with no disk, recall found %d pages and the file has %d bytes", len(recallResults), getFileSize())
	}
}
