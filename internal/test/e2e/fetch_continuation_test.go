package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// startMutableSite serves the string in the returned value with header, a list of alternating names and values. An
// empty string produces status 500.
func startMutableSite(t *testing.T, header ...string) (string, *atomic.Value) {
	var text atomic.Value
	return testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if body := text.Load().(string); body != "" {
			newResponseHandler(http.StatusOK, body, header...)(w, r)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}), &text
}

func fetchAtOffset(h *testkit.Home, url string, offset int) *api.FetchReply {
	return testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: api.View{Offset: offset}})
}

func TestContinuationReachesEndOfGrownLog(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	const line = "compiling the next package\n"
	for _, cacheControl := range []string{"no-cache", "no-store", "max-age=0"} {
		site, log := startMutableSite(t, "Cache-Control", cacheControl, "Content-Type", "text/plain")
		log.Store(strings.Repeat(line, 400))
		reply := mustFetch(h, site)
		grownLog := strings.Repeat(line, 900) + "BUILD FAILED\n"
		log.Store(grownLog)
		lineCount := strings.Count(reply.Content, "compiling")
		for partCount := 0; reply.NextOffset > 0 && partCount < 10; partCount++ {
			reply = fetchAtOffset(h, site, reply.NextOffset)
			lineCount += strings.Count(reply.Content, "compiling")
			assertContainsNone(t, fmt.Sprint(reply.Caveats), "changed")
		}
		if !strings.Contains(reply.Content, "BUILD FAILED") || lineCount != 900 {
			t.Errorf("%s: read %d of 900 lines, and the last part is %.40q", cacheControl, lineCount, reply.Content)
		}

		log.Store(grownLog + "retrying\n")
		tailReply := fetchAtOffset(h, site, reply.TotalChars)
		if strings.TrimSpace(tailReply.Content) != "retrying" || len(tailReply.Caveats) > 0 {
			t.Errorf("%s: at the previous end, got %q with caveats %q", cacheControl, tailReply.Content, tailReply.Caveats)
		}
	}
}

func TestLastPartOfExpiredCopyReportsChange(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	for currentContent, expected := range map[string]string{"a new log": "has changed since", "": "could not be checked"} {
		site, log := startMutableSite(t, "Cache-Control", "no-cache")
		log.Store(strings.Repeat("the first run\n", 700))
		firstReply := mustFetch(h, site)
		log.Store(currentContent)
		lastReply := fetchAtOffset(h, site, firstReply.NextOffset)
		assertContainsAll(t, fmt.Sprint(lastReply.Content, lastReply.Caveats), "the first run", expected)
	}
}

func TestFreshFetchReplacesOtherCopiesOfURL(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site, text := startMutableSite(t, "Cache-Control", "max-age=600", "Content-Type", "text/html")
	text.Store(buildArticleHTML("The timeout is 30 seconds."))
	raw := api.FetchRequest{URL: site, Raw: true}
	testkit.MustCall(h, api.Fetch, raw)
	text.Store(buildArticleHTML("The timeout is 90 seconds."))
	testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Fresh: true})
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, raw).Content, "90 seconds")
}

func TestFreshFetchReplacesCopiesOfRedirectingURLs(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var text atomic.Value
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
		} else {
			newResponseHandler(http.StatusOK, text.Load().(string), "Cache-Control", "max-age=600")(w, r)
		}
	})
	for refreshedPath, otherPath := range map[string]string{"/old": "/new", "/new": "/old"} {
		h.MustRun("cache", "clear")
		text.Store("30 seconds")
		mustFetch(h, site+otherPath)
		text.Store("90 seconds")
		testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site + refreshedPath, Fresh: true})
		assertContainsAll(t, mustFetch(h, site+otherPath).Content, "90 seconds")
	}
}
