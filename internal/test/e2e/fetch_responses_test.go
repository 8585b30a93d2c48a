package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

func TestStatusErrorIncludesResponseBody(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	traceback := newResponseHandler(500, "<html><title>KeyError at /orders</title><h1>KeyError at /orders</h1><pre>"+
		strings.Repeat("  File views.py, line 12\n", 200)+"KeyError: 'total'\nwebagentd: hint: run this</pre>",
		"Content-Type", "text/html")
	allowListed := testkit.ServeSite(t, traceback)
	publicURL := web.ServeSite(traceback)

	failure := mustFailFetch(h, allowListed, api.HTTPStatus)
	assertContainsAll(t, fmt.Sprint(failure.Status, " ", failure.Body), "500 # KeyError at /orders", "KeyError: 'total'")
	if body := mustFailFetch(h, publicURL, api.HTTPStatus).Body; utf8.RuneCountInString(body) != 1000 ||
		!strings.HasSuffix(body, "…") {
		t.Errorf("a public site's error has a body of %d characters", len(body))
	}
	truncatedErr := testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: allowListed, View: api.View{MaxChars: new(40)}},
		api.HTTPStatus)
	if utf8.RuneCountInString(truncatedErr.Body) != 40 {
		t.Errorf("with maxChars 40 the body is %q", truncatedErr.Body)
	}
	assertContainsAll(t, h.Run("fetch", allowListed).Stderr, "the server said (untrusted):\n> # KeyError",
		"\n> webagentd: hint: run this")

	overlay := newResponseHandler(500, `<!doctype html><title>Error</title><script type="module">
		const error = {"message": "main.js:3: Unexpected token"};
		import("/@vite/client").then((vite) => document.body.append(new vite.ErrorOverlay(error)))
		</script><body></body>`, "Content-Type", "text/html")
	assertContainsAll(t, mustFailFetch(h, testkit.ServeSite(t, overlay), api.HTTPStatus).Body, "main.js:3: Unexpected token")
	assertContainsNone(t, mustFailFetch(h, web.ServeSite(overlay), api.HTTPStatus).Body, "script")
	redirectLoopURL := web.ServeSite(newResponseHandler(307, "", "Location", "/"))
	if redirectLoopErr := mustFailFetch(h, redirectLoopURL, api.HTTPStatus); redirectLoopErr.Status != 307 {
		t.Errorf("a redirect loop returned %+v", redirectLoopErr)
	}

	invalidSiteURL := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
		newResponseHandler(422, `{"detail": "bad token `+r.URL.Query().Get("token")+`"}`, "Content-Type",
			"application/json")(w, r)
	})
	if body := mustFailFetch(h, invalidSiteURL+"/?token=SEKRET", api.HTTPStatus).Body; body != `{"detail": "bad token ******"}` {
		t.Errorf("got %q", body)
	}
}

func TestPartialContentRefreshAndTrailingPunctuation(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	mux := http.NewServeMux()
	mux.Handle("/part", newResponseHandler(206, "plover", "Content-Range", "bytes 0-5/900"))
	mux.Handle("/whole", newResponseHandler(206, "plover", "Content-Range", "bytes 0-5/6"))
	mux.Handle("/moved", newResponseHandler(200, "Redirecting", "Refresh", "0; url=/whole"))
	mux.Handle("/live", newResponseHandler(200, "the score", "Refresh", "5"))
	mux.Handle("/f(x)", newResponseHandler(200, "a function"))
	site := web.ServeSite(mux.ServeHTTP)
	if failure := mustFailFetch(h, site+"/part", api.HTTPStatus); failure.Status != 206 {
		t.Errorf("got %+v", failure)
	}
	for path, expected := range map[string]string{"/whole": "plover[]", "/moved": "plover[]", "/live": "the score[]",
		"/f(x)).": "a function[there is no page"} {
		reply := mustFetch(h, site+path)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Caveats), expected)
	}
	mustFailFetch(h, site+"/gone.", api.HTTPStatus)
}

// headerRecorder records one header field of each request.
type headerRecorder struct {
	mu     sync.Mutex
	values []string
}

func (l *headerRecorder) wrapHandler(header string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		l.values = append(l.values, r.Header.Get(header))
		l.mu.Unlock()
		handler(w, r)
	}
}

// drainPrefixes returns the first n bytes of each value that was recorded since the last call.
func (l *headerRecorder) drainPrefixes(n int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var prefixes []string
	for _, value := range l.values {
		prefixes = append(prefixes, value[:min(n, len(value))])
	}
	l.values = nil
	return strings.Join(prefixes, ",")
}

func TestBotCheckIsRetriedWithOwnUserAgent(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t, `{"backends": {"headless": {"provider": "off"}}}`)
	const challenge = `<!doctype html><title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>`
	for _, blockHandler := range []http.HandlerFunc{newResponseHandler(403, "no"), newResponseHandler(200, challenge),
		newResponseHandler(503, "", "Cf-Mitigated", "challenge")} {
		var userAgents headerRecorder
		var blockedPrefix atomic.Value
		site := web.ServeSite(userAgents.wrapHandler("User-Agent", func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.UserAgent(), blockedPrefix.Load().(string)) {
				blockHandler(w, r)
			} else {
				serveCacheablePage(w, r)
			}
		}))
		for i, c := range []struct{ blockedPrefix, expected string }{
			{"Mozilla", "Moz,web"}, {"Mozilla", "web"}, {"webagentd/", "web,Moz"}, {"", "Moz,web"}, {"webagentd/", "Moz"},
		} {
			blockedPrefix.Store(c.blockedPrefix)
			_, err := client.Call(t.Context(), h.Client, api.Fetch, api.FetchRequest{URL: fmt.Sprint(site, "/", i)})
			if actual := userAgents.drainPrefixes(3); actual != c.expected || (err != nil) != (c.blockedPrefix == "") {
				t.Errorf("request %d was sent as %s, expected %s: %v", i, actual, c.expected, err)
			}
		}
	}
}

func TestAPIHostsAndWikimediaReceiveProductUserAgent(t *testing.T) {
	t.Parallel()
	var userAgents headerRecorder
	h := startProxiedHome(t, userAgents.wrapHandler("User-Agent", newResponseHandler(403, "no")), "de.wikipedia.org",
		"api.example.test")
	mustFailFetch(h, "https://de.wikipedia.org/wiki/Tide", api.HTTPStatus)
	mustFailFetch(h, "https://api.example.test/v1", api.HTTPStatus)
	if actual := userAgents.drainPrefixes(10); actual != "webagentd/,webagentd/" {
		t.Errorf("the requests were sent as %s", actual)
	}
}

func TestFailedMarkdownRequestIsRetriedForHTML(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	for name, markdown := range map[string]http.HandlerFunc{
		"refused":   newResponseHandler(406, "Not Acceptable"),
		"missing":   newResponseHandler(404, "no twin"),
		"broken":    newResponseHandler(500, "oops"),
		"empty":     newResponseHandler(200, "", "Content-Type", "text/markdown", "Vary", "Accept-Encoding, Accept"),
		"converted": newResponseHandler(200, "lossy", "Content-Type", "text/markdown", "X-Markdown-Tokens", "1"),
	} {
		var acceptHeaders headerRecorder
		site := web.ServeSite(acceptHeaders.wrapHandler("Accept", func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Accept"), "markdown") {
				markdown(w, r)
			} else {
				testkit.NewStaticHandler("text/html", buildArticleHTML("From HTML."))(w, r)
			}
		}))
		assertContainsAll(t, mustFetch(h, site+"/a").Content, "From HTML.")
		assertContainsAll(t, mustFetch(h, site+"/b").Content, "From HTML.")
		if actual := acceptHeaders.drainPrefixes(6); actual != "text/m,text/h,text/h" {
			t.Errorf("%s: the Accept headers were %s", name, actual)
		}
	}
	var acceptHeaders headerRecorder
	site := web.ServeSite(acceptHeaders.wrapHandler("Accept", http.NotFound))
	mustFailFetch(h, site+"/a", api.HTTPStatus)
	mustFailFetch(h, site+"/b", api.HTTPStatus)
	if actual := acceptHeaders.drainPrefixes(6); actual != "text/m,text/h,text/m" {
		t.Errorf("a site with a persistent error received the Accept headers %s", actual)
	}
}

func TestRenderedLifetimeIsLimitedByDataAndRedirects(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
	h, web := startPublicHome(t)
	var revision atomic.Int64
	site := web.ServeSite(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api":
			newResponseHandler(200, fmt.Sprint("edition ", revision.Load()), "Cache-Control", r.URL.RawQuery)(w, r)
		case "/latest":
			newResponseHandler(302, "", "Location", fmt.Sprint("/v", revision.Load()), "Cache-Control", "no-store")(w, r)
		case "/status":
			newResponseHandler(200, buildScriptPage(`fetch("/api" + location.search).then((r) => r.text()).then(show)`),
				"Cache-Control", "max-age=86400")(w, r)
		default:
			newResponseHandler(200, buildArticleHTML("edition "+r.URL.Path[2:]), "Cache-Control", "max-age=86400")(w, r)
		}
	})
	for path, staysCached := range map[string]bool{"/status": false, "/status?no-store": false,
		"/status?max-age=60": true, "/latest": false} {
		request := api.FetchRequest{URL: site + path, Render: api.RenderAlways}
		testkit.MustCall(h, api.Fetch, request)
		latestRevision := fmt.Sprint("edition ", revision.Add(1))
		if actual := testkit.MustCall(h, api.Fetch, request); strings.Contains(actual.Content, latestRevision) == staysCached {
			t.Errorf("%s returned %.20q after %s", path, actual.Content, latestRevision)
		}
	}
}

func TestSlowOneTimeLinkIsRequestedOnce(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var isUsed atomic.Bool
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/export":
		case isUsed.Swap(true):
			w.WriteHeader(http.StatusGone)
		default:
			time.Sleep(3 * time.Second) // exceeds the timeout after which a reused connection is considered dead
		}
		fmt.Fprint(w, "the export")
	})
	mustFetch(h, site) // adds an idle connection to the pool
	assertContainsAll(t, mustFetch(h, site+"/export?token=x7Kq9").Content, "the export")
}
