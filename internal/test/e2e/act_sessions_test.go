package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestActRefusesHostsThatAreNotPermitted(t *testing.T) {
	t.Parallel()
	h := startBrowserHomeWithDNS(t)
	site := newBrowserSite(t)
	otherURL := strings.Replace(site.url, testkit.PublicIP, "other.test", 1)
	site.handleHTML("/outside", `<p>The page on the other host.`)
	site.handleHTML("/inside", `<p>The second page of the app.`)
	site.handle("/redirect", http.RedirectHandler(otherURL+"/outside", http.StatusFound).ServeHTTP)
	site.handle("/export", newResponseHandler(http.StatusOK, "a,b", "Content-Disposition", "attachment; filename=rows.csv"))
	session, openReply := openActSession(t, h, site.handleHTML("/", strings.ReplaceAll(`<h1>Links</h1><a href=$OUT>Link</a>
		<a href=/redirect>Redirect</a> <a href=$OUT target=_blank>Tab</a> <form action=$OUT method=post><button>Post</button></form>
		<button onclick="window.open('$OUT')">Window</button> <a href=/export>Export</a> <input type=file aria-label=Upload>
		<iframe src=$OUT></iframe> <a href="file:///etc/passwd">File</a> <a href=/inside target=_blank>Inside</a>`,
		"$OUT", otherURL+"/outside")))
	assertContainsAll(t, fmt.Sprint(openReply.Caveats), "a frame for "+otherURL)
	for target, expected := range map[string]string{
		"Link": "not followed", "Redirect": "not followed", "Tab": "not followed", "Post": "not followed",
		"Window": "pop-up window", "Export": `"rows.csv" was blocked`, "Upload": "file chooser", "File": "local resource",
	} {
		reply := session.runSteps("click|" + target)
		assertContainsAll(t, fmt.Sprint(reply.Caveats, reply.Console), expected)
		assertEqualText(t, reply.URL, site.url+"/")
	}
	assertContainsAll(t, session.runFailingStep("fill|Upload|/etc/passwd"), "no step reads a local file")
	assertContainsAll(t, session.runSteps("click|Inside").Content, "second page")
	for _, url := range []string{otherURL + "/outside", site.url + "/redirect"} {
		assertContainsAll(t, testkit.MustFail(h, api.Act, api.ActRequest{URL: url}, api.AddressRefused).Hint, "headless.actHosts")
	}
	assertContainsAll(t,
		testkit.MustFail(h, api.Act, api.ActRequest{URL: "http://" + testkit.ListenForbidden(t)}, api.AddressRefused).Hint,
		"allowHosts")
	testkit.MustFail(h, api.Act, api.ActRequest{URL: "http://" + testkit.ReserveAddr(t, testkit.PublicIP)}, api.ConnectFailed)
	assertContainsNone(t, site.formatRequests(), "/outside")

	testkit.WriteFile(t, h.Project+"/.webagentd/config.json", `{"backends": {"headless": {"actHosts": ["other.test"]}}}`)
	request := api.ActRequest{Common: api.Common{Project: h.Project}, URL: otherURL + "/outside"}
	testkit.MustFail(h, api.Act, request, api.UntrustedProject)
	h.MustRun("set", "--add", "backends.headless.actHosts", "other.test")
	testkit.WaitUntil(t, "the new setting", func() bool {
		return strings.Contains(h.Run("act", "--project", "/", request.URL).Stdout, "the other host")
	})
	assertContainsAll(t, testkit.MustFail(h, api.Act, api.ActRequest{Session: session.id}, api.InvalidRequest).Message,
		"settings changed")
}

func TestActSessionsAreIsolatedAndCapped(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	url := site.handleHTML("/", buildScriptPage(`show("Stored: " + (document.cookie || localStorage.seen || "nothing") + ".");
		document.cookie = localStorage.seen = "seen=1"`))
	var session *actSession
	for range 8 {
		var openReply *api.ActReply
		session, openReply = openActSession(t, h, url)
		assertContainsAll(t, openReply.Content, "Stored: nothing.")
	}
	testkit.MustFail(h, api.Act, api.ActRequest{URL: url}, api.Busy)
	assertContainsAll(t, mustRender(t, h, url).Content, "Stored: nothing.")
	testkit.MustFail(h, api.Act, api.ActRequest{Common: api.Common{Project: h.Project}, Session: session.id}, api.InvalidRequest)
	assertContainsAll(t, testkit.MustCall(h, api.Act, api.ActRequest{Session: session.id, URL: url}).Content, "Stored: seen=1.")

	firstPart := testkit.MustCall(h, api.Act, api.ActRequest{Session: session.id, MaxChars: new(100)})
	secondPart := testkit.MustCall(h, api.Act, api.ActRequest{Session: session.id, Offset: firstPart.NextOffset})
	assertContainsAll(t, firstPart.Caveats[0], "offset 100")
	assertEqualText(t, firstPart.Content+secondPart.Content, session.runSteps().Content)

	testkit.MustCall(h, api.Act, api.ActRequest{Session: session.id, Close: true})
	testkit.MustFail(h, api.Act, api.ActRequest{Session: session.id}, api.InvalidRequest)
	openActSession(t, h, url)
	processes := waitForBrowserProcesses(t, h, "")
	h.Signal(syscall.SIGKILL)
	waitForExit(t, processes)
}

func TestActOverMCPEndsWithItsClient(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	command := h.Command("mcp")
	mcpClient := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	connection, err := mcpClient.Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	testkit.RequireNoError(t, err)
	agent := &mcpSession{t: t, ClientSession: connection}
	openReply := agent.mustCall("web_act", fmt.Sprintf(`{"url": %q}`, serveSignInApp(site)))
	session := regexp.MustCompile(`Session (\w+)`).FindStringSubmatch(openReply)[1]
	assertContainsAll(t, agent.mustCall("web_act", fmt.Sprintf(`{"session": %q, "steps": [
		{"action": "fill", "target": "e1", "value": 42}, {"action": "fill", "target": "e2", "value": %q},
		{"action": "click", "target": "Sign in"}, {"action": "click", "target": "Checkout"}]}`, session, actPassword)),
		"Cart of 42", "currency is required", "src/Cart.tsx:18:5")
	for steps, expected := range map[string]string{
		`{"action": "click", "target": "e1"}`:     "stale",
		`[{"action": "fill", "text": "hunter2"}]`: "keys action, target, value",
	} {
		text, isError := agent.callTool("web_act", fmt.Sprintf(`{"session": %q, "steps": %s}`, session, steps))
		assertContainsAll(t, fmt.Sprint(isError, " ", text), "true ", expected)
		assertContainsNone(t, text, "hunter2")
	}
	processes := waitForBrowserProcesses(t, h, "")
	testkit.RequireNoError(t, command.Process.Kill())
	connection.Close() // reaps the process
	waitForExit(t, processes)
}

func TestActIsNotRetriedAfterDaemonCrash(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/order", func(http.ResponseWriter, *http.Request) { _ = syscall.Kill(h.PID, syscall.SIGKILL) })
	output := h.Run("act", site.handleHTML("/", `<form method=post action=/order><button>Order</button></form>`),
		"click", "Order")
	assertContainsAll(t, output.Stderr, "steps may have run")
	if orderCount := strings.Count(site.formatRequests(), "\n/order "); orderCount != 1 {
		t.Errorf("the form was submitted %d times", orderCount)
	}
}

func TestActSessionStopsItsScriptsWhenThePolicyChanges(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	var connectionCount atomic.Int32
	site.handle("/events", func(w http.ResponseWriter, r *http.Request) {
		connectionCount.Add(1)
		defer connectionCount.Add(-1)
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	session, _ := openActSession(t, h, site.handleHTML("/", `<p>Live orders<script>new EventSource("/events")</script>`))
	testkit.WaitUntil(t, "the event stream to open", func() bool { return connectionCount.Load() == 1 })

	h.MustRun("set", "--add", "backends.network.denyHosts", testkit.PublicIP)
	testkit.WaitUntil(t, "the event stream to close", func() bool { return connectionCount.Load() == 0 })
	failure := testkit.MustFail(h, api.Act, api.ActRequest{Session: session.id}, api.InvalidRequest)
	assertContainsAll(t, failure.Message, "settings changed")
}
