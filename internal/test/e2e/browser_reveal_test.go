package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// buildArticlePage returns a complete page that has body between two paragraphs.
func buildArticlePage(body string) string {
	return `<!doctype html><title>Tides</title><main><h1>Tides</h1><p>` + browserPageText + `</p>` + body + `<p>The closing words come last.</p></main>`
}

// browserCase is a render test. The content of page must have each entry of expected once and in order. caveat lists
// substrings of the only expected caveat, separated by "…".
type browserCase struct {
	page     string
	expected []string
	caveat   string
}

func runBrowserCases(t *testing.T, h *testkit.Home, site *browserSite, cases map[string]browserCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply := mustRender(t, h, site.handleHTML("/"+strings.ReplaceAll(name, " ", "-"), c.page))
			assertContainsInOrder(t, reply.Content, c.expected...)
			for _, text := range c.expected {
				if n := strings.Count(reply.Content, text); n != 1 {
					t.Errorf("%q occurs %d times in:\n%s", text, n, reply.Content)
				}
			}
			assertContainsAll(t, strings.Join(reply.Caveats, "\n"), strings.Split(c.caveat, "…")...)
			if expectedCount := min(len(c.caveat), 1); len(reply.Caveats) != expectedCount {
				t.Errorf("expected %d caveats, got %q", expectedCount, reply.Caveats)
			}
		})
	}
}

func TestBrowserOpensTabsAndPanels(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/text", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "Run %s install.", r.URL.RawQuery) })
	site.handle("/forbidden",
		func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a click sent %s %s", r.Method, r.URL) })
	tabs := []string{
		"Node",
		"Run npm install.",
		"Python",
		"Run pip install.",
		"Rust",
		"Run cargo install.",
		"closing words",
	}
	panelTexts := []string{"The first answer.", "The second answer.", "closing words"}
	const tools = `const tools = {Node: "npm", Python: "pip", Rust: "cargo"};`
	runBrowserCases(t, h, site, map[string]browserCase{
		"own panels that are emptied": {
			expected: tabs,
			page: buildArticlePage(`<div role=tablist id=row></div><div id=panels></div><script>` + tools + `
			for (const [name, tool] of Object.entries(tools)) {
				row.insertAdjacentHTML("beforeend", "<button role=tab aria-controls=" + tool + ">" + name + "</button>");
				panels.insertAdjacentHTML("beforeend", "<div role=tabpanel id=" + tool + "></div>");
				row.lastChild.onmousedown = () => choose(tool);
			}
			function choose(tool) {
				for (const p of panels.children) p.innerHTML = (p.hidden = p.id != tool) ? "" : "<pre>Run " + tool + " install.</pre>";
				for (const b of row.children) b.ariaSelected = b.getAttribute("aria-controls") == tool;
			}
			choose("npm")</script>`),
		},
		"one panel that is fetched": {
			expected: tabs,
			page: buildArticlePage(`<ul role=tablist><li><a role=tab href=#a aria-selected=true>Node</a>
			<li><a role=tab href=#b>Python</a><li><a role=tab href=#c>Rust</a></ul><div role=tabpanel id=p><p>Run npm install.</div><script>` + tools + `
			onclick = (e) => fetch("/text?" + tools[e.target.textContent]).then((r) => r.text()).then((text) => p.innerHTML = "<p>" + text)</script>`),
		},
		"tabs without roles that are re-rendered": {
			expected: tabs,
			page: buildArticlePage(`<div id=box></div><script>` + tools + `
			const draw = (chosen) => box.innerHTML = "<div class=tabs>" + Object.keys(tools).map((name) =>
				"<button class='" + (name == chosen ? "active" : "") + "' onclick='setTimeout(draw, 50, this.textContent)'>" + name + "</button>").join("") +
				"</div><div><p>Run " + tools[chosen] + " install.</p></div>";
			draw("Node")</script>`),
		},
		"an accordion": {expected: panelTexts, page: buildArticlePage(`<div id=box></div><script>
			const draw = (open) => box.innerHTML = ["first", "second"].map((n) => "<h3><button aria-expanded=" + (n == open) +
				" onclick='draw(this.name)' name=" + n + ">Question " + n + "</button></h3>" + (n == open ? "<p>The " + n + " answer.</p>" : "")).join("");
			draw()</script>`)},
		"details within details": {
			expected: panelTexts,
			page: buildArticlePage(`<details id=d><summary>Why?</summary></details><script>
			d.ontoggle = () => {
				d.insertAdjacentHTML("beforeend", "<p>The first answer.</p><details id=e><summary>How?</summary></details>");
				e.ontoggle = () => e.append("The second answer.");
			}</script>`),
		},
		"tabs in a shadow root in a frame": {
			expected: tabs[:4],
			page: buildArticlePage(`<div id=reader></div><iframe width=600 height=400 srcdoc="<div id=host></div><script>
			const root = host.attachShadow({mode: 'open'});
			root.innerHTML = '<div role=tablist><b role=tab>Node</b><b role=tab>Python</b></div><p role=tabpanel>Run npm install.</p>';
			root.firstChild.lastChild.onclick = () => root.lastChild.textContent = 'Run pip install.'</script>"></iframe>`),
		},
		"a short hidden answer": {
			expected: panelTexts[1:],
			page: buildArticlePage(`<button aria-expanded=false aria-controls=a
			onclick="fetch('/forbidden')">Why?</button><div id=a hidden><p>The second answer.</div>`),
		},
		"controls with side effects": {
			expected: []string{"Run npm install."},
			caveat:   `not read…"Post", "Leave", "Submit"`,
			page: buildArticlePage(`
			<div role=tablist><button role=tab aria-selected=true>Node</button>
			<button role=tab onclick="fetch('/forbidden', {method: 'POST'})">Post</button>
			<button role=tab onclick="location = '/forbidden'">Leave</button><a role=tab href=/forbidden>Link</a>
			<button role=tab form=f>Submit</button></div><div role=tabpanel><p>Run npm install.</div><form id=f action=/forbidden></form>
			<button onclick="fetch('/forbidden')">Delete</button><button aria-haspopup=menu aria-expanded=false onclick="fetch('/forbidden')">Menu</button>`),
		},
	})
	t.Run("with a credential", func(t *testing.T) {
		url := site.handleHTML("/private", buildArticlePage(
			`<div role=tablist onclick="fetch('/forbidden')"><button role=tab aria-selected=true>Node</button>
			<button role=tab>Python</button></div><div role=tabpanel><p>Run npm install.</div>`,
		))
		assertContainsAll(t, fmt.Sprint(mustRender(t, h, url+"?access_token=SEKRET").Caveats), "credential", `"Python"`)
	})
}

func TestBrowserScrollsThroughLists(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/next", testkit.NewStaticHandler("text/plain", "ok"))
	var rows []string
	for i := range 40 {
		rows = append(rows, fmt.Sprintf("Entry %d of the log.", i))
	}
	const entries = `const entry = (i) => "Entry " + i + " of the log.";
		let n = 0; const more = (end = 40) => { for (const stop = Math.min(n + 15, end); n < stop; n++) list.insertAdjacentHTML("beforeend", "<p style='height: 150px'>" + entry(n)) };`
	const scrollContainer = `<div id=box style="height: 500px; overflow: auto"><div id=list style="height: 2000px; position: relative"></div></div>`
	runBrowserCases(t, h, site, map[string]browserCase{
		"a sentinel above a tall footer": {
			expected: rows,
			page: buildArticlePage(
				`<div id=list></div><div id=end></div><div style="height: 3000px"></div><script>` + entries + `
			more(); new IntersectionObserver(([e]) => e.isIntersecting && fetch("/next").then(() => more())).observe(end)</script>`,
			),
		},
		"a notice while it loads": {
			expected: rows,
			page: buildArticlePage(`<div id=list></div><div id=end></div><script>` + entries + `more();
			new IntersectionObserver(([e]) => { if (e.isIntersecting && n < 40) { end.innerHTML = "<p>Loading…"; setTimeout(() => { end.innerHTML = ""; more() }, 150) } }).observe(end)</script>`),
		},
		"a debounced listener": {
			expected: rows,
			page: buildArticlePage(`<div id=list></div><script>` + entries + `more(); let timer;
			addEventListener("scroll", () => { clearTimeout(timer); timer = setTimeout(() => innerHeight + scrollY > document.body.offsetHeight - 50 && more(), 100) })</script>`),
		},
		"an endless feed": {
			expected: rows,
			caveat:   "only its start was read",
			page: buildArticlePage(`<div id=list></div><script>` + entries + `
			more(); onscroll = () => more(Infinity)</script>`),
		},
		"a lazy section": {
			expected: []string{"The late part.", "closing words"},
			page: buildArticlePage(`<div style="height: 3000px"></div><div id=late></div>
			<div style="height: 3000px"></div><script>new IntersectionObserver(([e]) => e.isIntersecting && (late.innerHTML = "<p>The late part.")).observe(late)</script>`),
		},
		"rows that are replaced": {
			expected: rows,
			page: buildArticlePage(scrollContainer + `<script>` + entries + `(box.onscroll = () => {
			const first = Math.floor(box.scrollTop / 50), shown = Array.from({length: Math.min(12, 40 - first)}, (_, i) => first + i);
			list.innerHTML = "<table style='position: absolute; border-spacing: 0; top: " + first * 50 + "px'>" +
				shown.map((i) => "<tr style='height: 50px'><td>" + i + "<td>" + entry(i)).join("") + "</table>";
			})()</script>`),
		},
		"rows that are recycled": {expected: rows, page: buildArticlePage(scrollContainer + `<script>` + entries + `
			list.innerHTML = "<p style='position: absolute; margin: 0; height: 50px'>-</p>".repeat(12);
			const draw = () => { for (let first = Math.min(Math.floor(box.scrollTop / 50), 28), i = first; i < first + 12; i++) {
				list.children[i % 12].firstChild.data = entry(i); list.children[i % 12].style.transform = "translateY(" + i * 50 + "px)" } };
			box.addEventListener("scroll", () => requestAnimationFrame(draw)); draw()</script>`)},
		"a button for more": {caveat: `not pressed: "Load more"`, page: buildArticlePage(`<button>Load more</button>`)},
		"a canvas": {expected: []string{"Drawing", "Height, Noon"}, page: buildArticlePage(`<canvas id=c></canvas>
			<script>for (const label of ["Height", "Noon", "Height"]) c.getContext("2d").fillText(label, 9, 9)</script>`)},
	})
	t.Run("the next article", func(t *testing.T) {
		url := site.handleHTML("/news", buildArticlePage(`<div style="height: 3000px"></div><script>onscroll = () =>
			document.querySelector("main").insertAdjacentHTML("beforeend", "<article><h1>Gulls</h1><p>Another story, which nobody has asked for, follows.</article>")</script>`))
		assertContainsNone(t, mustRender(t, h, url).Content, "Another story")
	})
}

func TestBrowserReportsFailedDataRequests(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	forbiddenAddress := "http://" + testkit.ListenForbidden(t)
	site.handle("/api/orders", newResponseHandler(http.StatusInternalServerError, "no"))
	site.handle("/api/events", newResponseHandler(http.StatusInternalServerError, "no"))
	site.handle("/api/me", newResponseHandler(http.StatusUnauthorized, "no"))
	for _, path := range []string{"/api/fees", "/api/poll"} {
		site.handle(path, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	}
	buildOrdersPage := func(script string) string {
		return `<!doctype html><title>Orders</title><main><h1>Orders</h1><p>You have 0 orders.</p></main><script>` + script + `</script>`
	}
	trackers := strings.ReplaceAll(
		`fetch("$X/g/collect?v=2", {method: "POST"}).catch(() => {}); fetch("$X/p?id=1", {mode: "no-cors"}).catch(() => {});
		navigator.sendBeacon("$X/b"); fetch("/api/events", {method: "POST"}); document.head.append(Object.assign(document.createElement("script"), {src: "$X/t.js"}));`,
		"$X",
		forbiddenAddress,
	)
	runBrowserCases(t, h, site, map[string]browserCase{
		"a refused call": {
			page:   buildOrdersPage(`fetch("` + forbiddenAddress + `/orders?key=SEKRET").catch(() => {})`),
			caveat: "may be wrong…GET " + forbiddenAddress + "/orders (refused",
		},
		"a refused call of a whole page": {
			caveat: forbiddenAddress + "/graphql",
			page: buildArticlePage(
				`<script>fetch("` + forbiddenAddress + `/graphql", {method: "POST"}).catch(() => {})</script>`,
			),
		},
		"a failed call": {
			page:   buildArticlePage(`<script>const x = new XMLHttpRequest; x.open("GET", "/api/orders"); x.send()</script>`),
			caveat: "/api/orders (HTTP 500",
		},
		"a request with no response": {
			page:   buildArticlePage(`<script>fetch("/api/fees")</script>`),
			caveat: "unanswered…/api/fees",
		},
		"trackers of a short page": {page: buildOrdersPage(trackers)},
		"failed requests that do not affect a complete page": {
			page: buildArticlePage(`<script>` + trackers + `fetch("/api/me"); fetch("/versions.json"); fetch("/api/poll");
			fetch("` + forbiddenAddress + `/2/httpapi", {method: "POST"}).catch(() => {})</script>`),
		},
	})
	t.Run("a blank page", func(t *testing.T) {
		site.handle("/app.js", testkit.NewStaticHandler("text/javascript", "\nfunction draw(user) { return user.name }\ndraw()"))
		request := newRenderRequest(site.handleHTML("/blank",
			`<div id=root></div><script src="`+forbiddenAddress+`/library.js"></script><script src=/app.js></script>`))
		request.Render = api.RenderAuto
		assertContainsAll(t, fmt.Sprint(testkit.MustCall(h, api.Fetch, request).Caveats), "Uncaught TypeError",
			"reading 'name'", "/app.js:2:", forbiddenAddress+"/library.js (refused")
	})
}
