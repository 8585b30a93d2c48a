package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
)

// apiKeys are the daemon's secrets by variable name. None may appear in its output.
var apiKeys = map[string]string{
	"BRAVE_API_KEY":  "stress-brave-7f3a9c51",
	"TAVILY_API_KEY": "stress-tavily-b82d04e6",
	"GITHUB_TOKEN":   "stress-github-19c7aa30",
}

const faultyIP = "127.0.0.4"

// testNetwork contains the URLs of the test servers. Clients receive it as JSON.
type testNetwork struct {
	SiteURLs        []string // sites without injected faults
	FaultyURL       string
	StallingURL     string // a separate host, or other requests would time out in its queue
	ForbiddenURL    string
	ProvidersURL    string
	ProxyURL        string // an upstream proxy, through which ChangingSiteURL is a public host
	ChangingSiteURL string
	WikiURL         string
	ManualURLs      []string // sites for the crawls
	RegistryURL     string   // an npm registry
	ModelSetting    string   // the value of ranking.model

	manualRevisions [manualCount]atomic.Int64
}

// formatTopicMarker returns a word that occurs only in topic n's page and search results, to detect mixed-up replies.
func formatTopicMarker(n int) string { return fmt.Sprintf("zq%dqz", n) }

func newTestNetwork(t testkit.T) *testNetwork {
	w := &testNetwork{ForbiddenURL: "http://" + testkit.ListenForbidden(t), ModelSetting: findModel(t)}
	for range 8 {
		w.SiteURLs = append(w.SiteURLs,
			testkit.ServeSite(t, func(out http.ResponseWriter, r *http.Request) { w.servePage(t, out, r) }))
	}
	for i := range manualCount {
		w.ManualURLs = append(w.ManualURLs, testkit.ServeSite(t, w.newManualHandler(&w.manualRevisions[i]))+"/manual/")
	}
	w.RegistryURL = testkit.ServeSite(t, newRegistryHandler(t))
	faults := w.newFaultHandler(t)
	w.FaultyURL = testkit.Serve(t, faultyIP, faults)
	w.StallingURL = testkit.Serve(t, faultyIP, faults)
	web := testkit.NewPublicWeb(t)
	w.ProxyURL = web.Proxy
	w.ChangingSiteURL = web.ServeSite(serveChanging)
	w.WikiURL = testkit.ServeSite(t, serveWiki)
	w.ProvidersURL = testkit.ServeEndpoint(t, w.serveProvider)
	return w
}

func (w *testNetwork) buildPageURL(kind string, n int) string {
	return fmt.Sprintf("%s/%s/%d", w.SiteURLs[n%len(w.SiteURLs)], kind, n)
}

func (w *testNetwork) servePage(t testkit.T, out http.ResponseWriter, r *http.Request) {
	var kind string
	var n int
	if _, err := fmt.Sscan(strings.ReplaceAll(r.URL.Path, "/", " "), &kind, &n); err != nil {
		http.NotFound(out, r)
		return
	}
	out.Header().Set("Cache-Control", []string{"max-age=3600", "no-store", "max-age=1"}[n%3])
	if serveDocument(t, out, kind, n) {
		return
	}
	switch kind {
	case "form":
		testkit.NewStaticHandler("text/html", formPage)(out, r)
	case "app":
		testkit.NewStaticHandler("text/html", fmt.Sprintf(`<title>App</title><div id="root"></div><script>
			fetch(%q).catch(() => {}); root.innerHTML = %q</script>`, w.ForbiddenURL, renderArticle(n, 3)))(out, r)
	default:
		testkit.NewStaticHandler(
			"text/html",
			"<title>Guide</title><nav><a href=/>Home</a></nav>"+renderArticle(n, 1+n%200),
		)(
			out,
			r,
		)
	}
}

func renderArticle(n, sections int) string {
	var page strings.Builder
	fmt.Fprintf(&page, "<main><h1>Guide</h1><p>%s</p>", samples.FormatAnswer(formatTopicMarker(n)))
	for i := range sections {
		fmt.Fprintf(&page, `<h2>Part %d</h2><p>Step %[1]d moves the queue's oldest entry to the journal, and then waits
			until the journal has been written to disk before it tells the caller.</p><pre>step(%[1]d)</pre>`, i)
	}
	return page.String() + "</main>"
}

func (w *testNetwork) newFaultHandler(t testkit.T) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/stall/", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/slow/", func(out http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			_, _ = io.WriteString(out, "<p>more ")
			out.(http.Flusher).Flush()
		}
	})
	mux.HandleFunc("/reset/", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, renderArticle(0, 50))
		resetConnection(out)
	})
	bomb := newGzipBomb(t)
	mux.HandleFunc("/bomb/", func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Encoding", "gzip")
		out.Header().Set("Content-Type", "text/html")
		_, _ = out.Write(bomb)
	})
	mux.Handle("/private/", http.RedirectHandler(w.ForbiddenURL, http.StatusFound))
	return mux
}

func resetConnection(out http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(out).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	}
}

// newGzipBomb returns a gzip stream that decompresses to 1 GB.
func newGzipBomb(t testkit.T) []byte {
	var member bytes.Buffer
	compressor := gzip.NewWriter(&member)
	_, err := compressor.Write(bytes.Repeat([]byte("<p>a"), 1<<20))
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, compressor.Close())
	return bytes.Repeat(member.Bytes(), 256)
}

// serveProvider writes to out a response of the emulated SearXNG, Brave or Tavily API. During one second in seven, half
// of a provider's requests fail.
func (w *testNetwork) serveProvider(out http.ResponseWriter, r *http.Request) {
	name := strings.Split(r.URL.Path, "/")[1]
	var body struct{ Query string }
	if name == "tavily" {
		_ = json.NewDecoder(r.Body).Decode(&body)
	}
	query := body.Query + r.FormValue("q")
	if (time.Now().Unix()+int64(len(name)))%7 == 0 && rand.N(2) == 0 {
		serveRandomFailure(out, r)
		return
	}
	var n int
	_, digits, _ := strings.Cut(query, "zq")
	_, _ = fmt.Sscanf(digits, "%d", &n)
	var results []map[string]string
	for _, link := range []string{w.buildPageURL("page", n), fmt.Sprintf("%s/stall/%d", w.StallingURL, n), w.ForbiddenURL} {
		snippet := "About " + formatTopicMarker(n)
		results = append(results, map[string]string{"url": link, "title": "Guide", "content": snippet, "description": snippet})
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).
		Encode(map[string]any{"type": "search", "results": results, "web": map[string]any{"results": results}})
}

func serveRandomFailure(out http.ResponseWriter, r *http.Request) {
	quoted := "rejected " + r.Header.Get("Authorization") + r.Header.Get("X-Subscription-Token")
	switch rand.N(5) {
	case 0:
		out.Header().Set("Retry-After", "1")
		http.Error(out, fmt.Sprintf(`{"error": %q}`, quoted), http.StatusTooManyRequests)
	case 1:
		http.Error(out, fmt.Sprintf(`{"error": %q}`, quoted), http.StatusBadGateway)
	case 2:
		_, _ = io.WriteString(out, "<html>"+quoted)
	case 3:
		resetConnection(out)
	default:
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
}

// buildConfig returns a valid user config. The search plan and network policy vary with iteration.
func (w *testNetwork) buildConfig(t testkit.T, iteration int) string {
	return testkit.BuildConfig(t, fmt.Sprintf(`{"cache": {"maxMB": 64}, "backends": {
		"search": {"provider": %q, "priority": ["brave", "tavily", "searxng"], "fanout": {"providers": ["brave", "tavily", "searxng"]},
			"baseUrls": {"brave": "%[2]s/brave", "tavily": "%[2]s/tavily", "searxng": "%[2]s/searxng"}},
		"network": {"trustProxyDns": true, "allowRanges": [%q, %q], "denyHosts": ["unused%d.example"]}}}`,
		[]string{"hedged", "auto", "race", "parallel"}[iteration%4], w.ProvidersURL, testkit.PublicIP, faultyIP, iteration/8%3),
		fmt.Sprintf(`{"ranking": {"model": %q}}`, w.ModelSetting))
}
