package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// browserPageText is longer than shortPageChars, so a page that contains it is classified as complete.
var browserPageText = strings.Repeat("The tide comes in twice a day, and the birds follow it up the shore. ", 12)

// buildScriptPage returns a page whose only text is what script adds. script may call show(text).
func buildScriptPage(script string) string {
	return `<!doctype html><title>Tides</title><body><div id="root"></div><script>
const root = document.getElementById("root");
const show = (text) => root.innerHTML = "<article><p>" + text + " ` + browserPageText + `</p></article>";
` + script + `</script>`
}

// browserSite is a server with a handler for each path. It records all requests.
type browserSite struct {
	mu       sync.Mutex
	pages    map[string]http.HandlerFunc
	requests []*http.Request
	url      string
}

func newBrowserSite(t *testing.T) *browserSite {
	site := &browserSite{pages: map[string]http.HandlerFunc{}}
	site.url = testkit.ServeSite(t, site.serve)
	return site
}

func (s *browserSite) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	handler := s.pages[r.URL.Path]
	s.requests = append(s.requests, r)
	s.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(w, r)
}

func (s *browserSite) handle(path string, handler http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = handler
	return s.url + path
}

func (s *browserSite) handleHTML(path, html string) string {
	return s.handle(path, testkit.NewStaticHandler("text/html; charset=utf-8", html))
}

// formatRequests returns the path and headers of each request received.
func (s *browserSite) formatRequests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requestLog strings.Builder
	for _, r := range s.requests {
		fmt.Fprintln(&requestLog, r.URL.Path, r.Header)
	}
	return requestLog.String()
}

func startBrowserHome(t *testing.T, program string, objects ...string) *testkit.Home {
	return testkit.Start(
		t,
		append(objects, fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, testkit.RequireProgram(t, program)))...)
}

// startBrowserHomeWithDNS starts a daemon whose DNS server resolves every name to testkit.PublicIP.
func startBrowserHomeWithDNS(t *testing.T) *testkit.Home {
	dns := testkit.NewDNS(t)
	dns.Set("*", testkit.PublicIP)
	return startBrowserHome(t, "chromium-headless-shell",
		fmt.Sprintf(`{"backends": {"network": {"dnsServers": [%q]}}}`, dns.Addr))
}

func newRenderRequest(url string) api.FetchRequest {
	request := api.FetchRequest{URL: url, Render: api.RenderAlways, Fresh: true}
	request.Timeout = testkit.Timeout.Seconds()
	return request
}

func mustRender(t *testing.T, h *testkit.Home, url string) *api.FetchReply {
	t.Helper()
	reply, err := client.Call(t.Context(), h.Client, api.Fetch, newRenderRequest(url))
	if err != nil || reply.Method != api.MethodHeadless {
		t.Fatalf("rendering %s: %v, %+v", url, err, reply)
	}
	return reply
}

func TestBrowserWaitsForContent(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(700 * time.Millisecond)
		_, _ = io.WriteString(w, "Here it is.")
	})
	site.handle("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site.handle("/worker.js", testkit.NewStaticHandler("text/javascript", `setTimeout(() => postMessage("Here it is."), 400)`))
	site.handleHTML("/moved", buildScriptPage(`show("Here it is.")`))
	for name, script := range map[string]string{
		"a timer":                        `setTimeout(() => show("Here it is."), 700)`,
		"a slow reply":                   `root.innerHTML = "<p>Loading…</p>"; fetch("/slow").then(r => r.text()).then(show)`,
		"a second step":                  `show("First."); setTimeout(() => show("First. And then, here too: Here it is."), 200)`,
		"a worker":                       `new Worker("/worker.js").onmessage = (e) => show(e.data)`,
		"a redirect":                     `setTimeout(() => location.href = "/moved", 100)`,
		"a rewrite":                      `setTimeout(() => { document.open(); document.write("<body>"); document.close(); setTimeout(() => { document.body.append(root); show("Here it is.") }, 500) })`,
		"cookie notice":                  `root.innerHTML = "<div class=cookie-bar>` + browserPageText + `</div>"; setTimeout(() => show("Here it is."), 900)`,
		"a long sidebar":                 `root.innerHTML = "<div>` + browserPageText + `</div><main></main>"; setTimeout(() => show("Here it is."), 900)`,
		"a countdown":                    `root.innerHTML = "<p>You will be redirected in a moment.</p>"; setTimeout(() => show("Here it is."), 2200)`,
		"dialogs":                        `alert("a"); confirm("b"); prompt("c"); show("Here it is.")`,
		"continuous timers and requests": `show("Here it is. <b id=n></b>"); fetch("/never"); setInterval(() => { n.textContent = Date.now(); fetch("/ping") }, 50)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply := mustRender(t, h, site.handleHTML("/"+strings.ReplaceAll(name, " ", "-"), buildScriptPage(script)))
			assertContainsAll(t, reply.Content, "Here it is.")
			if isMoved := strings.HasSuffix(reply.URL, "/moved"); isMoved != (name == "a redirect") {
				t.Errorf("the final URL is %s", reply.URL)
			}
		})
	}
}

func TestBrowserReadsShadowRootsAndFrames(t *testing.T) {
	t.Parallel()
	h := startBrowserHomeWithDNS(t)
	site := newBrowserSite(t)
	otherSite := strings.Replace(site.url, testkit.PublicIP, "other.test", 1)
	site.handleHTML("/near", `<p>Words from the same origin, long enough to be a sentence.</p>`)
	site.handleHTML(
		"/far/",
		`<p id=p></p><script>setTimeout(() => p.innerHTML = 'Words from another site, with <a href="more">a link</a> in them.', 50)</script>`,
	)
	site.handleHTML("/pixel", `<p>Words from a tracker.</p>`)
	reply := mustRender(t, h, site.handleHTML("/", `<!doctype html><title>Tides</title><style>.off {display: none}
		@font-face {font-family: f; src: url(/font.woff2)} p {font-family: f; background: url(/back.png)}</style>
		<article><p>`+browserPageText+`</p><p class=off>Words that are switched off.</p>
		<x-card><span slot=name>slotted words</span><span>Words with no slot.</span></x-card>
		<iframe src=/near></iframe><iframe src="`+otherSite+`/far/"></iframe><iframe src=/pixel width=1 height=1></iframe>
		<iframe src=/missing></iframe><iframe src="http://`+testkit.ListenForbidden(t)+`/"></iframe>
		<img src=/photo.jpg><video src=/film.mp4 autoplay muted></video><p>The closing words of the page come last.</p></article>
		<script>document.querySelector("x-card").attachShadow({mode: "open"}).innerHTML = "<p>In the shadow are <slot name=name></slot>, 1 &lt; 2.</p>"</script>`))
	assertContainsInOrder(t, reply.Content, "In the shadow are slotted words, 1", "from the same origin",
		"from another site", otherSite+"/far/more", "closing words")
	assertContainsNone(t, reply.Content, "no slot", "tracker", "switched off", "not found", "refused")
	assertContainsAll(t, reply.Content, site.url+"/missing") // an unread frame is replaced by its URL
	assertContainsNone(t, site.formatRequests(), "font.woff2", "back.png", "photo.jpg", "film.mp4", "Headless")
}

func TestBrowserWaitsForSlowFrame(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/frame", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * time.Second) // this delay exceeds fullPageTimeouts.requests
		testkit.NewStaticHandler("text/html", `<p>The frame arrived after the rest of the page.</p>`)(w, r)
	})
	reply := mustRender(t, h, site.handleHTML("/", buildArticlePage(`<iframe src=/frame></iframe>`)))
	assertContainsAll(t, reply.Content, "The frame arrived")
}

func assertContainsInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	remainingText := text
	for _, part := range parts {
		var isPresent bool
		if _, remainingText, isPresent = strings.Cut(remainingText, part); !isPresent {
			t.Fatalf("expected %q, after the parts before it in %q, in:\n%s", part, parts, text)
		}
	}
}

// networkProbeScript opens every type of connection available to a page, and calls show after all have failed.
const networkProbeScript = `
const tcp = "$TCP", udp = "$UDP", http = "http://" + tcp + "/", settled = [];
const until = (start) => settled.push(new Promise((done) => { try { start(done) } catch { done() } }));
const add = (html) => document.head.insertAdjacentHTML("beforeend", html);
const script = (code) => URL.createObjectURL(new Blob([code], {type: "text/javascript"}));
for (const url of [http, "https://" + tcp + "/", "/bounce", "$LOCAL"]) until((done) => fetch(url, {mode: "no-cors"}).then(done, done));
until((done) => { const f = document.createElement("iframe"); f.src = http; f.onload = done; document.body.append(f) });
until((done) => { const s = document.createElement("script"); s.src = http; s.onerror = done; document.body.append(s) });
until((done) => new WebSocket("ws://" + tcp).onclose = done);
until((done) => { const e = new EventSource(http); e.onerror = () => done(e.close()) });
until((done) => new Worker(script("fetch('" + http + "').catch(() => {}).then(() => postMessage(1))")).onmessage = done);
until((done) => new SharedWorker(script("onconnect = (e) => fetch('" + http + "').catch(() => {}).then(() => e.ports[0].postMessage(1))")).port.onmessage = done);
until((done) => { navigator.serviceWorker.onmessage = done; navigator.serviceWorker.register("/service.js").catch(done) });
until((done) => new WebTransport("https://" + udp).ready.then(done, done));
until((done) => {
  const peer = new RTCPeerConnection({iceServers: [{urls: "stun:" + udp},
    {urls: ["turn:" + udp, "turn:" + tcp + "?transport=tcp"], username: "u", credential: "p"}]});
  peer.createDataChannel("c");
  peer.setLocalDescription().then(() => setTimeout(done, 400));
});
navigator.sendBeacon(http);
window.open(http);
for (const rel of ["prefetch", "preconnect", "stylesheet"]) add('<link rel="' + rel + '" href="' + http + '">');
Promise.all(settled).then(() => show("All " + settled.length + " probes ended."));`

func TestBrowserIsConfined(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"chromium-headless-shell", "chromium"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			// Without this flag WebRTC ignores loopback, which is the only interface in the test's namespace.
			wrapper := filepath.Join(testkit.TempDir(t), program)
			script := "#!/bin/sh\nexec " + testkit.RequireProgram(t, program) + ` --allow-loopback-in-peer-connection "$@"`
			testkit.WriteFile(t, wrapper, script)
			testkit.RequireNoError(t, os.Chmod(wrapper, 0o700))
			h := startBrowserHome(t, wrapper)
			site := newBrowserSite(t)
			forbiddenAddress := testkit.ListenForbidden(t)
			localEndpoint := testkit.ServeEndpoint(t,
				func(http.ResponseWriter, *http.Request) { t.Error("the browser reached 127.0.0.1") })
			udp, err := net.ListenPacket("udp", testkit.ForbiddenIP+":0")
			testkit.RequireNoError(t, err)
			defer udp.Close()
			redirectURL := site.handle("/bounce", http.RedirectHandler("http://"+forbiddenAddress, http.StatusFound).ServeHTTP)
			site.handle("/service.js", testkit.NewStaticHandler("text/javascript",
				`oninstall = (e) => e.waitUntil(fetch("http://`+forbiddenAddress+`/").catch(() => {})
				.then(() => clients.matchAll({includeUncontrolled: true})).then((all) => all.forEach((c) => c.postMessage(1))))`))
			probes := strings.NewReplacer("$TCP", forbiddenAddress, "$UDP", udp.LocalAddr().String(), "$LOCAL", localEndpoint).
				Replace(networkProbeScript)
			assertContainsAll(t, mustRender(t, h, site.handleHTML("/", buildScriptPage(probes))).Content, "All 13 probes ended.")
			testkit.RequireNoError(t, udp.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
			if _, _, err := udp.ReadFrom(make([]byte, 1)); err == nil {
				t.Error("the browser sent a UDP packet")
			}

			navigatingURL := site.handleHTML("/leave", buildScriptPage(`location.href = "https://`+forbiddenAddress+`"`))
			for _, url := range []string{redirectURL, navigatingURL} {
				assertContainsAll(t, testkit.MustFail(h, api.Fetch, newRenderRequest(url), api.AddressRefused).Message,
					testkit.ForbiddenIP)
			}
			basicAuthURL := site.handle("/locked",
				newResponseHandler(http.StatusUnauthorized, "", "WWW-Authenticate", `Basic realm="webagentd"`))
			testkit.MustFail(h, api.Fetch, newRenderRequest(basicAuthURL), api.HTTPStatus)
			assertContainsNone(t, site.formatRequests(), "Authorization")
		})
	}
}

func TestBrowserIsolatesPagesAndProjects(t *testing.T) {
	t.Parallel()
	h := startBrowserHomeWithDNS(t)
	site := newBrowserSite(t)
	site.handle("/data", newResponseHandler(http.StatusOK, "reached", "Access-Control-Allow-Origin", "*"))
	url := site.handleHTML("/", buildScriptPage(
		`const before = document.cookie + (localStorage.seen ?? ""); document.cookie = localStorage.seen = "seen=1";
		fetch("`+strings.Replace(site.url, testkit.PublicIP, "api.test", 1)+`/data").then((r) => r.text()).catch(() => "refused")
		.then((text) => show("Stored: " + (before || "nothing") + ". The API was " + text + "."))`,
	))
	testkit.WriteFile(t, h.Project+"/.webagentd/config.json", `{"backends": {"network": {"denyHosts": ["api.test"]}}}`)
	assertContainsAll(t, mustRender(t, h, url).Content, "Stored: nothing. The API was reached.")
	restrictedRequest := newRenderRequest(url)
	restrictedRequest.Project = h.Project
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, restrictedRequest).Content, "Stored: nothing. The API was refused.")
}

func TestBrowserTrustsOnlyConfiguredCA(t *testing.T) {
	t.Parallel()
	ca := testkit.NewCA(t)
	h := startBrowserHome(t, "chromium-headless-shell", fmt.Sprintf(`{"backends": {"network": {"caFile": %q}}}`, ca.File))
	site := newBrowserSite(t)
	site.handle("/", newResponseHandler(http.StatusFound, "", "Location", "/app", "Set-Cookie", "visit=first"))
	site.handleHTML("/app", buildScriptPage(`fetch("/echo", {method: "POST", body: "ping"}).then((r) => r.text()).then(show)`))
	site.handle("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "Got %s with %s.", body, r.Header.Get("Cookie"))
	})
	assertContainsAll(t, mustRender(t, h, ca.Serve(testkit.PublicIP, site.serve)).Content, "Got ping with visit=first.")
	untrustedRequest := newRenderRequest(testkit.NewCA(t).Serve(testkit.PublicIP, site.serve))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, untrustedRequest, api.ConnectFailed).Message, "certificate")
	h.WriteConfig(testkit.BuildConfig(t))
	testkit.WaitUntil(t, "the browser's certificate error", func() bool {
		_, err := client.Call(t.Context(), h.Client, api.Fetch, untrustedRequest)
		return err != nil && strings.Contains(err.Error(), "ERR_CERT_")
	})
}

func TestBrowserReportsErrorsAndNonHTMLResponses(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	testkit.MustFail(h, api.Fetch, newRenderRequest(site.url+"/missing"), api.HTTPStatus)
	testkit.MustFail(h, api.Fetch, newRenderRequest("http://"+testkit.ReserveAddr(t, testkit.PublicIP)), api.ConnectFailed)
	testkit.MustFail(h, api.Fetch,
		newRenderRequest(site.handleHTML("/huge", buildScriptPage(`show("a"); root.title = "x".repeat(17 << 20)`))),
		api.TooLarge)
	for _, url := range []string{
		site.handle("/data.json", testkit.NewStaticHandler("application/json", `{"tide": "high"}`)),
		site.handle("/download", newResponseHandler(http.StatusOK, `{"tide": "high"}`, "Content-Disposition", "attachment")),
	} {
		redirectingRequest := newRenderRequest(site.handleHTML("/on", buildScriptPage(`location.replace("`+url+`")`)))
		redirectingRequest.Render = api.RenderAuto
		for _, request := range []api.FetchRequest{newRenderRequest(url), redirectingRequest} {
			reply := testkit.MustCall(h, api.Fetch, request)
			if reply.Method != api.MethodHTTP || reply.URL != url || reply.Content != `{"tide": "high"}` {
				t.Errorf("%s returned %+v", request.URL, reply)
			}
		}
	}
}
