package e2e

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// buildArticleHTML returns an HTML page whose main content contains text.
func buildArticleHTML(text string) string {
	return `<!doctype html><html><head><title>Field notes</title></head><body>` +
		`<nav><a href="/">Home</a></nav><article><h1>Field notes</h1><p>` +
		text + `</p><p>` + strings.Repeat("The tide comes in twice a day, and the birds follow it up the shore. ", 6) +
		`</p></article></body></html>`
}

func mustFetch(h *testkit.Home, url string) *api.FetchReply {
	return testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url})
}

func mustFailFetch(h *testkit.Home, url string, code api.Code) api.Error {
	return *testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: url}, code)
}

// startCountingSite serves handler and counts its requests.
func startCountingSite(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int64) {
	var requestCount atomic.Int64
	return testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		handler(w, r)
	}), &requestCount
}

// newResponseHandler returns a handler that responds with status, body and header, a list of alternating names and values.
func newResponseHandler(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func newCompressor(coding string, w io.Writer) io.WriteCloser {
	switch coding {
	case "br":
		return brotli.NewWriterLevel(w, 1)
	case "zstd":
		encoder, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return encoder
	case "zlib":
		return zlib.NewWriter(w)
	case "flate":
		encoder, _ := flate.NewWriter(w, flate.BestSpeed)
		return encoder
	}
	encoder, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	return encoder
}

func compressText(coding, text string) string {
	var compressedData bytes.Buffer
	w := newCompressor(coding, &compressedData)
	_, _ = io.WriteString(w, text)
	w.Close()
	return compressedData.String()
}

func TestFetchDecompresses(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	page := buildArticleHTML("Curlews nest here.")
	for name, encodedResponse := range map[string][2]string{
		"gzip":                 {"gzip", compressText("gzip", page)},
		"gzip in two members":  {"gzip", compressText("gzip", page[:9]) + compressText("gzip", page[9:])},
		"gzip, then a comment": {"gzip", compressText("gzip", page) + "<!-- served from cache -->"},
		"brotli":               {"br", compressText("br", page)},
		"zstd":                 {"zstd", compressText("zstd", page)},
		"deflate":              {"deflate", compressText("zlib", page)},
		"bare deflate":         {"Deflate", compressText("flate", page)},
		"two layers":           {"gzip, br", compressText("br", compressText("gzip", page))},
		"falsely named gzip":   {"gzip", page},
		"not a coding":         {"utf-8", page},
	} {
		site := testkit.ServeSite(t,
			newResponseHandler(200, encodedResponse[1], "Content-Type", "text/html", "Content-Encoding", encodedResponse[0]))
		if reply := mustFetch(h, site); !strings.Contains(reply.Content, "Curlews nest here.") ||
			reply.Title != "Field notes" || reply.Method != api.MethodHTTP {
			t.Errorf("%s: got %+v", name, reply)
		}
	}

	longText := strings.Repeat("a line of a long log\n", 110_000) + "the end"
	site := testkit.ServeSite(t, newResponseHandler(200, compressText("gzip", longText), "Content-Type", "text/plain",
		"Content-Encoding", "gzip"))
	fullPageRequest := api.FetchRequest{URL: site, View: api.View{MaxChars: new(0)}}
	if reply := testkit.MustCall(h, api.Fetch, fullPageRequest); reply.Content != longText {
		t.Errorf("a long page was returned with %d of %d bytes", len(reply.Content), len(longText))
	}

	truncatedBody := compressText("gzip", page)
	site = testkit.ServeSite(t, newResponseHandler(200, truncatedBody[:len(truncatedBody)/2], "Content-Type", "text/html",
		"Content-Encoding", "gzip"))
	assertContainsAll(t, mustFailFetch(h, site, api.UnsupportedContent).Message, "damaged gzip")
}

func TestFetchSendsBrowserHeadersAndPrefersMarkdown(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	const markdown = "# Guide\n\nThe site's own *Markdown*.\n\n## Install\n\nRun it.\n"
	source := buildArticleHTML("The HTML form.")
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		assertContainsAll(t, r.UserAgent()+r.Header.Get("Accept-Language")+r.Header.Get("Accept-Encoding"), "Mozilla/5.0", "en",
			"gzip", "br", "zstd")
		if strings.HasPrefix(r.Header.Get("Accept"), "text/markdown") {
			testkit.NewStaticHandler("text/markdown", markdown)(w, r)
		} else {
			testkit.NewStaticHandler("text/html", source)(w, r)
		}
	})
	if reply := mustFetch(h, site); reply.Content != markdown || reply.Title != "Guide" {
		t.Errorf("got %+v", reply)
	}
	section := mustFetch(h, site+"#install").Content
	assertContainsAll(t, section, "Run it.")
	assertContainsNone(t, section, "own")
	if reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Raw: true}); reply.Content != source {
		t.Errorf("raw returned %q", reply.Content)
	}
}

func TestRedirectCookiesLastForOneFetch(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	mux := http.NewServeMux()
	mux.Handle("/start", newResponseHandler(302, "", "Location", "/refresh", "Set-Cookie", "consent=yes; Path=/"))
	mux.Handle("/refresh", testkit.NewStaticHandler("text/html",
		`<html><head><meta http-equiv="refresh" content="0; url=docs/page"></head><body>Moved</body></html>`))
	mux.HandleFunc("/docs/page", func(w http.ResponseWriter, r *http.Request) {
		text := `Cookies: (` + r.Header.Get("Cookie") + `). See <a href="next">the next page</a>.`
		testkit.NewStaticHandler("text/html", buildArticleHTML(text))(w, r)
	})
	mux.HandleFunc("/hops/{left}", func(w http.ResponseWriter, r *http.Request) {
		nextPath := "/docs/page"
		if remainingHops, _ := strconv.Atoi(r.PathValue("left")); remainingHops > 1 {
			nextPath = fmt.Sprint("/hops/", remainingHops-1)
		}
		http.Redirect(w, r, nextPath, http.StatusPermanentRedirect)
	})
	mux.Handle("/private", newResponseHandler(301, "", "Location", "http://"+testkit.ListenForbidden(t)+"/"))
	mux.Handle("/private-refresh", testkit.NewStaticHandler("text/html",
		`<html><meta http-equiv="refresh" content="0;url=http://`+testkit.ListenForbidden(t)+`/">`))
	mux.Handle("/file", newResponseHandler(307, "", "Location", "file:///etc/passwd"))
	site := testkit.ServeSite(t, mux.ServeHTTP)

	reply := mustFetch(h, site+"/start")
	assertContainsAll(t, reply.Content, "Cookies: (consent=yes)", "("+site+"/docs/next)")
	if reply.URL != site+"/docs/page" {
		t.Errorf("the final URL is %s", reply.URL)
	}
	assertContainsAll(t, mustFetch(h, site+"/hops/20").Content, "Cookies: ()")
	assertContainsAll(t, mustFailFetch(h, site+"/hops/21", api.HTTPStatus).Message, "more than 20")
	for _, path := range []string{"/private", "/private-refresh", "/file"} {
		mustFailFetch(h, site+path, api.AddressRefused)
	}
}

func TestURLPasswordIsSentOnlyToItsOrigin(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	echo := func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprintf(w, "signed in as (%s) with %d characters", user, len(password))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/me", echo)
	mux.Handle("/away", http.RedirectHandler(testkit.ServeSite(t, echo), http.StatusFound))
	site := testkit.ServeSite(t, mux.ServeHTTP)
	signedIn := strings.Replace(site, "//", "//ann:hunter2@", 1)

	reply := mustFetch(h, signedIn+"/me")
	assertContainsAll(t, reply.Content, "(ann) with 7")
	assertContainsNone(t, reply.URL+h.Log(), "hunter2")
	continuation := api.FetchRequest{URL: site + "/me", View: api.View{Offset: 1}}
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, continuation).Content, "() with 0")
	assertContainsAll(t, mustFetch(h, signedIn+"/away").Content, "() with 0")
}

func TestFetchAcceptsPastedURLs(t *testing.T) {
	t.Parallel()
	dns := testkit.NewDNS(t)
	ca := testkit.NewCA(t)
	dns.Set("*", testkit.PublicIP)
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"network": {"dnsServers": [%q], "caFile": %q}}}`, dns.Addr, ca.File))
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "%s%s", r.Host, r.URL.Path) }
	httpPort := strings.TrimPrefix(testkit.ServeSite(t, echo), "http://"+testkit.PublicIP)
	httpsPort := ca.Serve(testkit.PublicIP, echo, "docs.test")
	httpsPort = httpsPort[strings.LastIndex(httpsPort, ":"):]

	for pastedURL, expected := range map[string]string{
		" <http://docs.test" + httpPort + "/a b>\n": "http://docs.test" + httpPort + "/a%20b",
		testkit.PublicIP + httpPort + "/x":          "http://" + testkit.PublicIP + httpPort + "/x",
		"docs.test" + httpsPort + "/x":              "https://docs.test" + httpsPort + "/x",
		"docs.test" + httpPort + "/x":               "http://docs.test" + httpPort + "/x",
		"http://bücher.test" + httpPort + "/ü":      "http://xn--bcher-kva.test" + httpPort + "/%C3%BC",
	} {
		if reply := mustFetch(h, pastedURL); reply.URL != expected {
			t.Errorf("%q was read as %s, expected %s", pastedURL, reply.URL, expected)
		}
	}
	assertContainsAll(t, mustFailFetch(h, "other.test"+httpsPort, api.ConnectFailed).Message, "certificate")
	for _, invalidURL := range []string{"", "ftp://docs.test/", "file:///etc/passwd", "./notes.html", "two words"} {
		mustFailFetch(h, invalidURL, api.InvalidRequest)
	}
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: "docs.test" + httpPort, Render: "maybe"}, api.InvalidRequest)
}

func TestFetchFailuresAreNotContent(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"backends": {"headless": {"provider": "off"}}}`)
	for _, status := range []int{403, 404, 500, 503, 304, 302} {
		site := testkit.ServeSite(t,
			newResponseHandler(status, buildArticleHTML("Something went wrong."), "Content-Type", "text/html"))
		if failure := mustFailFetch(h, site, api.HTTPStatus); !strings.Contains(failure.Message, strconv.Itoa(status)) ||
			failure.Hint == "" {
			t.Errorf("status %d returned %+v", status, failure)
		}
	}
	mustFailFetch(h, testkit.ServeSite(t, newResponseHandler(403, "wait", "Cf-Mitigated", "challenge")), api.Blocked)

	image := "\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\x01", 1000)
	assertContainsAll(t,
		mustFailFetch(h, testkit.ServeSite(t, testkit.NewStaticHandler("text/html", image)), api.UnsupportedContent).Message,
		"image/png", "2008 bytes")

	truncatedBody := testkit.ServeSite(t, newResponseHandler(200, buildArticleHTML("Half a page."), "Content-Length", "9000"))
	assertContainsAll(t, mustFailFetch(h, truncatedBody, api.ConnectFailed).Message, "was lost after")
	mustFailFetch(h, "http://"+testkit.ReserveAddr(t, testkit.PublicIP), api.ConnectFailed)
}

func TestFetchRejectsOversizedBodiesEarly(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	startOversizedSite := func(start string) string {
		return testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
			newResponseHandler(200, start+strings.Repeat("x", 8<<10), "Content-Length", "3000000000")(w, r)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
	}
	assertContainsAll(t, mustFailFetch(h, startOversizedSite("<html>"), api.TooLarge).Message, "32 MB")
	assertContainsAll(t, mustFailFetch(h, startOversizedSite("%PDF-1.7\n"), api.TooLarge).Message, "64 MB")
	assertContainsAll(t, mustFailFetch(h, startOversizedSite("PK\x03\x04"), api.UnsupportedContent).Message, "application/zip",
		"3000000000 bytes")

	// A gzip stream can have any number of members, so repeating member produces an unbounded body.
	member := compressText("gzip", strings.Repeat(" ", 1<<20))
	compressionBombURL := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		newResponseHandler(200, strings.Repeat(member, 33), "Content-Type", "text/html", "Content-Encoding", "gzip")(w, r)
		streamRepeatedly(w, r, member)
	})
	mustFailFetch(h, compressionBombURL, api.TooLarge)
}

// streamRepeatedly writes text repeatedly until the client disconnects.
func streamRepeatedly(w http.ResponseWriter, r *http.Request, text string) {
	for deadline := time.Now().Add(testkit.Timeout); r.Context().Err() == nil &&
		time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		_, _ = io.WriteString(w, text)
		_ = http.NewResponseController(w).Flush()
	}
}

func TestFetchHasOneDeadline(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	for _, handler := range []http.HandlerFunc{
		func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		func(w http.ResponseWriter, r *http.Request) { streamRepeatedly(w, r, "more ") },
	} {
		var openRequestCount atomic.Int64
		site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
			openRequestCount.Add(1)
			defer openRequestCount.Add(-1)
			handler(w, r)
		})
		testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: site, Common: api.Common{Timeout: 0.3}}, api.Timeout)
		testkit.WaitUntil(t, "the download to stop", func() bool { return openRequestCount.Load() == 0 })
	}
}

func TestFetchLimitsRequestsToOneHost(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	releaseSignal := make(chan struct{})
	var openRequestCount atomic.Int64
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if n := openRequestCount.Add(1); n > 6 {
			t.Errorf("%d requests are open at once", n)
		}
		<-releaseSignal
		openRequestCount.Add(-1)
		fmt.Fprint(w, r.URL.Path)
	})
	var clientGroup sync.WaitGroup
	for i := range 12 {
		clientGroup.Go(func() {
			assertContainsAll(t, mustFetch(h, fmt.Sprint(site, "/page", i)).Content, fmt.Sprint("/page", i))
		})
	}
	waitForRequestCount(t, h, 12)
	testkit.WaitUntil(t, "six requests", func() bool { return openRequestCount.Load() >= 6 })
	assertContainsAll(t,
		mustFetch(h, testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "another host"))).Content, "another host")
	close(releaseSignal)
	clientGroup.Wait()
}

// waitForRequestCount waits until the daemon of h has exactly requestCount running or queued requests.
func waitForRequestCount(t *testing.T, h *testkit.Home, requestCount int) {
	t.Helper()
	testkit.WaitUntil(t, fmt.Sprint(requestCount, " running requests"), func() bool {
		runningCount := 0
		for _, client := range testkit.MustCall(h, api.Status, api.Common{}).Clients {
			runningCount += client.Running + client.Waiting
		}
		return runningCount == requestCount
	})
}

func TestFreshClearsAllowListedHostsOutage(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var isRecovered atomic.Bool
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if isRecovered.Swap(true) {
			fmt.Fprint(w, "mended")
		} else {
			newResponseHandler(503, "migrating", "Retry-After", "600")(w, r)
		}
	})
	for range 2 {
		failure := mustFailFetch(h, site, api.HTTPStatus)
		assertContainsAll(t, failure.Message+failure.Hint, "503", "minutes", "fresh")
	}
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: site, Fresh: true}).Content, "mended")
	assertContainsAll(t, mustFetch(h, site+"/other").Content, "mended")
}

func TestFetchRespectsRetryAfter(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site, requestCount := startCountingSite(t, newResponseHandler(429, "slow down", "Retry-After", "600"))
	for _, path := range []string{"/a", "/b"} {
		assertContainsAll(t, mustFailFetch(h, site+path, api.HTTPStatus).Message, "429", "minutes")
	}
	if requestCount.Load() != 1 {
		t.Errorf("a site that sent Retry-After received %d requests", requestCount.Load())
	}

	var refusedAt atomic.Pointer[time.Time]
	shortDelaySite := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if refusedAt.CompareAndSwap(nil, new(time.Now())) {
			newResponseHandler(503, "busy", "Retry-After", "1")(w, r)
		} else {
			fmt.Fprint(w, "waited: ", time.Since(*refusedAt.Load()) >= time.Second)
		}
	})
	assertContainsAll(t, mustFetch(h, shortDelaySite).Content, "waited: true")
}
