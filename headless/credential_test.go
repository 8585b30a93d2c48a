package headless

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"webagentd/internal/test/testkit"
)

const testSecret = "SEKRET-4471"

// recordingSite is a server that records, for each path, whether a request contained testSecret.
type recordingSite struct {
	url            *url.URL
	handlers       map[string]http.HandlerFunc
	mu             sync.Mutex
	receivedSecret map[string]bool
}

func newRecordingSite(t *testing.T) *recordingSite {
	site := &recordingSite{handlers: map[string]http.HandlerFunc{}, receivedSecret: map[string]bool{}}
	var err error
	site.url, err = url.Parse(testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		site.mu.Lock()
		site.receivedSecret[r.URL.Path] = site.receivedSecret[r.URL.Path] ||
			strings.Contains(fmt.Sprint(r.Header), testSecret)
		page := site.handlers[r.URL.Path]
		site.mu.Unlock()
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if page != nil {
			page(w, r)
		}
	}))
	testkit.RequireNoError(t, err)
	return site
}

func (r *recordingSite) handlePath(path string, page http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handlers[path] = page
}

func (r *recordingSite) assertReceivedSecret(t *testing.T, expected bool, paths ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range paths {
		if actual, wasRequested := r.receivedSecret[path]; !wasRequested || actual != expected {
			t.Errorf("%s: requested: %t, with the secret: %t, expected %t", path, wasRequested, actual, expected)
		}
	}
}

func TestCredentialIsSentOnlyToItsOrigin(t *testing.T) {
	browser, g := newTestBrowser(t, 0)
	// The origins differ only in port, so they share cookies and a renderer process.
	originSite, otherSite := newRecordingSite(t), newRecordingSite(t)
	expandURLs := strings.NewReplacer("$OWN", originSite.url.String(), "$OTHER", otherSite.url.String()).Replace
	newHTMLHandler := func(text string) http.HandlerFunc { return testkit.NewStaticHandler("text/html", expandURLs(text)) }
	newScriptHandler := func(text string) http.HandlerFunc {
		return testkit.NewStaticHandler("text/javascript", expandURLs(text))
	}
	newRedirectHandler := func(to string) http.HandlerFunc {
		return http.RedirectHandler(expandURLs(to), http.StatusFound).ServeHTTP
	}
	credential := &Credential{
		Origin: originSite.url,
		Header: http.Header{"Authorization": {"Bearer " + testSecret}, "Cookie": {"session=" + testSecret}},
	}
	renderPath := func(site *recordingSite, path string) RenderResult {
		rendered, err := browser.Render(t.Context(), Request{
			URL: site.url.JoinPath(
				path,
			),
			Guard:      g,
			Program:    testkit.RequireProgram(t, "chromium-headless-shell"),
			Credential: credential,
		})
		testkit.RequireNoError(t, err)
		return rendered
	}

	originSite.handlePath("/start", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"session=" + testSecret, "minted=x" + testSecret + "; HttpOnly", "csrf=token"}
		newRedirectHandler("/page")(w, r)
	})
	originSite.handlePath(
		"/page",
		newHTMLHandler(`<main></main><script src="$OTHER/library.js"></script><script src=/app.js></script>
		<script type=module src=/module.js></script><iframe src=/frame></iframe><iframe src="$OTHER/frame"></iframe>
		<iframe sandbox=allow-scripts srcdoc="<script>fetch('$OWN/by-sandbox')</script>"></iframe>`),
	)
	originSite.handlePath("/app.js", newScriptHandler(`
		const added = Object.assign(document.createElement("script"), {src: "$OTHER/tracker.js"});
		document.head.append(added);
		const reports = new Promise((done) => { let left = 4; onmessage = () => --left || done() });
		Promise.all([fetch("/echo").then((r) => r.text()), get("/by-library"), fetch("/away"), fetch("$OTHER/back"),
			fetch("$OTHER/direct", {credentials: "include", mode: "no-cors"}), reports])
		.then(([echo]) => document.querySelector("main").textContent = echo + " Scripts see: " + document.cookie)`))
	originSite.handlePath("/module.js", newScriptHandler(`import "/imported.js"`))
	originSite.handlePath("/imported.js", newScriptHandler(``))
	originSite.handlePath("/echo",
		func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "Sent: %s.", r.Header.Get("Cookie")) })
	originSite.handlePath("/frame", newHTMLHandler(`<script>fetch("/by-own-frame").then(() => top.postMessage(1, "*"))</script>`))
	originSite.handlePath("/nested",
		newHTMLHandler(`<script>fetch("/by-nested-frame").then(() => top.postMessage(1, "*"))</script>`))
	originSite.handlePath("/away", newRedirectHandler("$OTHER/return"))
	otherSite.handlePath("/return", newRedirectHandler("$OWN/after-detour"))
	otherSite.handlePath("/back", newRedirectHandler("$OWN/by-redirect"))
	otherSite.handlePath("/library.js",
		newScriptHandler(`window.get = (url) => Promise.resolve().then(() => fetch(url)); fetch("/by-script")`))
	otherSite.handlePath("/tracker.js",
		newScriptHandler(`setTimeout(() => fetch("/by-added-script").then(() => postMessage(1, "*")))`))
	otherSite.handlePath("/worker.js", newScriptHandler(`fetch("$OWN/by-worker").then(() => postMessage(1))`))
	otherSite.handlePath("/frame", newHTMLHandler(`<iframe src="$OWN/nested"></iframe><script>
		fetch("$OWN/by-frame").then(() => new Worker("/worker.js").onmessage = () => location = "$OWN/by-moving-frame")</script>`))
	originSite.handlePath("/by-moving-frame", newHTMLHandler(`<script>top.postMessage(1, "*")</script>`))
	rendered := renderPath(originSite, "/start")
	// The cookies that the site issued are masked. document.cookie contains only the csrf cookie, which is not a
	// credential.
	expectedText := regexp.MustCompile(`Sent: (session=)?\*+; (minted=)?\*+; csrf=token. Scripts see: csrf=token<`)
	if page := string(rendered.HTML); !expectedText.MatchString(page) {
		t.Errorf("the page is %s", page)
	}
	originSite.assertReceivedSecret(t, true, "/start", "/page", "/app.js", "/module.js", "/imported.js", "/frame",
		"/by-own-frame", "/by-library", "/away")
	originSite.assertReceivedSecret(t, false, "/after-detour", "/by-redirect", "/by-script", "/by-added-script",
		"/by-frame", "/by-worker", "/by-sandbox", "/nested", "/by-nested-frame", "/by-moving-frame")

	for _, path := range []string{"/landed", "/came-back"} {
		originSite.handlePath(
			path,
			newHTMLHandler(
				`<main></main><script>fetch("`+path+`/call").then(() => document.querySelector("main").textContent = "Here is the whole text.")</script>`,
			),
		)
	}
	otherSite.handlePath("/link", newRedirectHandler("$OWN/landed"))
	renderPath(otherSite, "/link")
	originSite.handlePath("/leave", newHTMLHandler(`<script>location = "$OTHER/stop"</script>`))
	otherSite.handlePath("/stop", newHTMLHandler(`<meta http-equiv=refresh content="0; url=$OWN/came-back">`))
	renderPath(originSite, "/leave")
	originSite.assertReceivedSecret(t, false, "/landed", "/landed/call", "/came-back", "/came-back/call")
	otherSite.assertReceivedSecret(t, false, "/library.js", "/tracker.js", "/frame", "/worker.js", "/return", "/back",
		"/direct", "/link", "/stop")
}
