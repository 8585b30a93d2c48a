package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// serveMappedScripts adds to site scripts whose second line maps to line 18 of a source file, and returns their tags.
// Each defines a function that has the script's name and throws.
func serveMappedScripts(site *browserSite) (tags string) {
	const sourceMap = `{"version": 3, "sources": ["src/Cart.tsx"], "names": [], "mappings": ";AAiBI"}`
	site.handle("/external.js.map", testkit.NewStaticHandler("application/json", sourceMap))
	for name, mapURL := range map[string]string{
		"inline":   "data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(sourceMap)),
		"external": "external.js.map",
		"missing":  "missing.js.map",
	} {
		script := fmt.Sprintf(
			"console.debug('[vite] connected.');\nfunction %s() { null.%[1]s }\n//# sourceMappingURL=%s", name, mapURL)
		tags += fmt.Sprintf(`<script src="%s?t=1"></script>`,
			site.handle("/"+name+".js", testkit.NewStaticHandler("text/javascript", script)))
	}
	return tags
}

func TestConsoleFollowsSourceMaps(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	url := site.handleHTML("/", buildArticlePage(serveMappedScripts(site)+`<button onclick="inline()">Add</button>
		<script>for (const f of [inline, external, missing]) setTimeout(f)</script>`))
	request := newRenderRequest(url)
	request.Console = true
	console := strings.Join(testkit.MustCall(h, api.Fetch, request).Console, "\n")
	assertContainsAll(t, console, "at inline ("+url+"src/Cart.tsx:18:5)", "at external ("+url+"src/Cart.tsx:18:5)",
		"at missing ("+url+"missing.js:2:", "no source map was loaded")
	assertContainsNone(t, console, "[vite]")

	session, _ := openActSession(t, h, url)
	if console := session.runSteps("click|Add").Console; len(console) != 1 || !strings.Contains(console[0], "Cart.tsx:18:5") {
		t.Errorf("expected only the click's error, got %q", console)
	}
}

func TestConsoleMapsWebpackFrames(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	formatMapComment := func(sources, mappings string) string {
		sourceMap := fmt.Sprintf(`{"version": 3, "sources": [%s], "names": [], "mappings": %q}`, sources, mappings)
		return "\n//# sourceMappingURL=data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(sourceMap))
	}
	// With the eval-source-map devtool, the URL of a Vue component starts with the path of its loader.
	component := "function vue() { null.vue }" + formatMapComment(`"webpack://shop/./src/App.vue"`, "AAWA") +
		"\n//# sourceURL=webpack-internal:///./node_modules/vue-loader/dist/index.js??ruleSet!./src/App.vue?vue&type=script"
	unmappedModule := "function plain() { null.plain }\n//# sourceURL=webpack://shop/./src/cart.js?"
	// Line 1 of the bundle is a library, and its frames exceed the number that a message lists.
	bundle := "function recurse(depth) { depth ? recurse(depth - 1) : null.bundle }\nfunction app() { recurse(4) }" +
		formatMapComment(`"webpack://shop/./node_modules/lib/index.js", "webpack://shop/./src/app.js"`, "AAAA;ACMA")
	site.handle("/main.js",
		testkit.NewStaticHandler("text/javascript", fmt.Sprintf("eval(%q); eval(%q)", component, unmappedModule)))
	site.handle("/bundle.js", testkit.NewStaticHandler("text/javascript", bundle))
	_, reply := openActSession(t, h, site.handleHTML("/", `<button>Go</button><script src=/main.js></script>
		<script src=/bundle.js></script><script>for (const f of [vue, plain, app]) setTimeout(f)</script>`))
	assertContainsAll(t, strings.Join(reply.Console, "\n"),
		"at vue (webpack://shop/./src/App.vue:12:1)\n",
		"at plain (webpack://shop/./src/cart.js:1:25) [position in generated code",
		"(reading 'bundle') at app (webpack://shop/./src/app.js:7:1)")
}

const actPassword = "hunter2-Zq/9"

// serveSignInApp adds to site an app whose Checkout button requires a sign-in and then fails. It returns the app's URL.
func serveSignInApp(site *browserSite) string {
	site.handle("/session", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == actPassword {
			w.Header().Set("Set-Cookie", "user="+r.FormValue("user"))
		}
		http.Redirect(w, r, "/app", http.StatusSeeOther)
	})
	site.handle("/api/checkout", newResponseHandler(http.StatusUnprocessableEntity, `{"error": "currency is required"}`))
	scripts := serveMappedScripts(site)
	return site.handle("/app", func(w http.ResponseWriter, r *http.Request) {
		page := `<form method=post action=/session><input name=user aria-label=User>
			<input name=password type=password aria-label=Password><button>Sign in</button></form>`
		if user, err := r.Cookie("user"); err == nil {
			page = "<h1>Cart of " + user.Value + "</h1>" + scripts +
				`<button onclick="fetch('/api/checkout', {method: 'POST'}).then(external)">Checkout</button>`
		}
		testkit.NewStaticHandler("text/html", page)(w, r)
	})
}

func TestActCommandDiagnosesBugBehindSignIn(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	url := serveSignInApp(site)
	output := h.MustRun("act", url, "fill", "User", "ada", "fill", "Password", actPassword, "press", "Enter")
	assertContainsAll(t, output, "# Cart of ada")
	session := strings.Fields(output)[1]
	assertContainsAll(t, h.MustRun("act", "--session", session, "--steps", `[{"action": "click", "target": "Checkout"}]`),
		"POST "+site.url+`/api/checkout (HTTP 422 Unprocessable Entity): {"error": "currency is required"}`,
		"src/Cart.tsx:18:5", "did not change")
	if failedStepOutput := h.Run("act", "--session", session, "click", "e999"); failedStepOutput.Status != 1 {
		t.Errorf("a failed step returned %+v", failedStepOutput)
	}
	assertContainsAll(t, h.MustRun("act", url, "--close"), "Session closed",
		`button "Sign in"`) // the new session does not have the first one's cookies
	if usageError := h.Run("act", url, "fill", "User"); usageError.Status != 2 {
		t.Errorf("a missing argument returned %+v", usageError)
	}
}

func TestActNeverReturnsPasswords(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/check", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "wrong: "+r.FormValue("password"), http.StatusUnauthorized)
	})
	url := site.handleHTML("/",
		`<form><input type=password id=field name=password aria-label=Password value=Prefilled-77><p id=echo></p>
		<button type=button onclick="field.type = 'text'; echo.textContent = document.title = 'Typed ' + field.value;
			console.log(field.value); alert(field.value); fetch('/check?' + new URLSearchParams(new FormData(form)))">Show</button>
		<button>Send</button></form>`)
	session, openReply := openActSession(t, h, url)
	revealedReply := session.runSteps("fill|Password|"+actPassword, "click|Show")
	assertContainsAll(t, fmt.Sprint(openReply, revealedReply), `password "Password" filled`, "Typed ***", "wrong: ***")
	takeScreenshot := func() []byte {
		return testkit.MustCall(h, api.Act, api.ActRequest{Session: session.id, Screenshot: true}).Images[0].Data
	}
	screenshot := takeScreenshot()
	session.runSteps("fill|Password|"+strings.ToUpper(actPassword), "click|Show")
	if !bytes.Equal(takeScreenshot(), screenshot) {
		t.Error("the screenshots for two passwords differ")
	}
	submitReply := session.runSteps("click|Send")
	assertContainsAll(t, fmt.Sprint(site.requests[len(site.requests)-1].URL),
		"password=HUNTER2") // the page's password field has its real value again after the screenshot
	assertContainsAll(t, h.MustRun("log"), `fill "Password"`)
	guardLog, _ := os.ReadFile(filepath.Join(h.Paths.State, "guard.log"))
	allOutput := fmt.Sprint(openReply, revealedReply, submitReply, h.Log(), h.MustRun("log"), string(guardLog))
	assertContainsNone(t, strings.ToLower(allOutput), "hunter2", "prefilled")
}
