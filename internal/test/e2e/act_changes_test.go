package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

func TestActWaitsForDelayedEffects(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/socket", websocket.Handler(func(connection *websocket.Conn) {
		var message string
		for websocket.Message.Receive(connection, &message) == nil {
			time.Sleep(200 * time.Millisecond)
			_ = websocket.Message.Send(connection, "The socket replied.") // the test's assertion detects a failed send
		}
	}).ServeHTTP)
	site.handleHTML("/frame", `<button onclick="setTimeout(() => this.after('The frame timer fired.'), 300)">Inner</button>`)
	session, _ := openActSession(t, h, site.handleHTML("/", `<!doctype html><h1>Delayed effects</h1><p id=log></p>
		<button id=send disabled onclick="socket.send(1)">Socket</button> <button onclick="worker.postMessage(1)">Worker</button>
		<button onclick="setTimeout(() => log.remove(), 9000)">Later</button>
		<iframe src=/frame></iframe><iframe sandbox srcdoc="<label><input type=checkbox> Agree</label>"></iframe><script>
		const socket = new WebSocket("ws://" + location.host + "/socket");
		socket.onopen = () => send.disabled = false;
		const worker = new Worker(URL.createObjectURL(new Blob(
			["onmessage = () => setTimeout(() => postMessage('The worker replied.'), 200)"])));
		socket.onmessage = worker.onmessage = (event) => log.textContent = event.data</script>`))
	for _, c := range []struct{ step, expected string }{
		{"click|Socket", "+ The socket replied."},
		{"click|Worker", "+ The worker replied."},
		{"click|Inner", "The frame timer fired."},
		{"click|Agree", `checkbox "Agree" checked`},
		{"click|Later", "a timer of the page fires in"},
	} {
		reply := session.runSteps(c.step)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Caveats), c.expected)
	}
}

func TestActReportsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	session, openReply := openActSession(t, h, newBrowserSite(t).handleHTML("/", `<!doctype html>
		<style>#hint {display: none} #help:focus ~ #hint {display: block}</style>
		<table><thead><tr><th>Name<th>Stock<tbody id=rows><tr><td>Apple<td>1<tr><td>Pear<td>2<tr><td>Plum<td>3</table>
		<p><button onclick="rows.prepend(rows.lastChild)">Rotate</button> <button onclick="rows.innerHTML = ''">Clear</button>
		<p><textarea aria-label=Notes></textarea><p><input aria-label=Code maxlength=3>
		<p><label><input type=checkbox onclick="return false"> Locked</label>
		<div><button id=help>Help</button><p id=hint>Only a style rule shows this hint.</div>
		<p>41 orders <progress value=0.4></progress><ol start=7><li>Seventh</ol>
		<div role=grid aria-rowcount=500><div role=row>First row</div></div>`))
	assertContainsAll(t, openReply.Content, "(progress: 40%)", "7. Seventh", "(1 of 500 rows are rendered)")
	padding := strings.Repeat("x", 400)
	for _, c := range []struct{ step, expected string }{
		{"click|Rotate", "  | --- | --- |\n+ | Plum | 3 |\n- | Plum | 3 |"},
		{"click|Clear", "+ | (no rows) |"},
		{"click|Help", "  Help\n+ Only a style rule shows this hint."},
		{"fill|Notes|a\n b", `= "a\n b"]`},
		{"fill|Notes|" + padding + "1" + padding, `+ [e3 textbox "Notes"`},
		{"fill|Notes|" + padding + "2" + padding, `+ [e3 textbox "Notes"`},
	} {
		assertContainsAll(t, session.runSteps(c.step).Content, c.expected)
	}
	assertContainsAll(t, session.runFailingStep("fill|Code|1234"), "maxlength 3")
	assertContainsAll(t, session.runFailingStep("fill|Locked|true"), "its state did not change")
	assertContainsAll(t, session.runFailingStep("wait|1 orders|100ms"), "did not appear")
}

func TestActReferencesFollowCardsAndNumberedRows(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	// Removing an item reuses its elements for the next item.
	for _, itemHTML := range []string{"<div><h3></h3><button>Remove</button></div>", "<li><i></i> <h3></h3><button>Remove</button>"} {
		session, _ := openActSession(t, h, site.handleHTML("/", `<!doctype html><div id=list></div><script>
			const items = ["Apple", "Pear", "Plum", "Fig"];
			list.innerHTML = "`+itemHTML+`".repeat(4);
			const draw = () => [...list.children].forEach((item, i) => {
				item.querySelector("i")?.replaceChildren(i + 1);
				item.lastChild.onclick = () => draw(items.splice(i, 1));
				i < items.length ? item.querySelector("h3").textContent = items[i] : item.remove() });
			draw()</script>`))
		session.runSteps("click|e3")
		assertContainsAll(t, session.runFailingStep("click|e3"), "stale")
		assertContainsAll(t, session.runSteps().Content, "Fig")
	}
}

func TestActPreservesSiteWideReferencesAcrossPages(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	const page = `<header><button>Log out</button></header><main><header><button>Delete</button></header><a href=/2>Next</a></main>`
	site.handleHTML("/2", page)
	session, _ := openActSession(t, h, site.handleHTML("/1", page))
	assertEqualText(t, session.runSteps("click|Next").Content, `+ [e4 button "Delete"]`)
}

func TestActReportsContentThatFadesOrSlides(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	session, openReply := openActSession(t, h,
		newBrowserSite(t).handleHTML("/", `<!doctype html><style>div {transition: 50ms}</style>
		<div id=notice style="opacity: 0; pointer-events: none">Order failed <button>Retry</button></div>
		<div id=drawer style="position: fixed; bottom: 0; left: 0; transform: translateX(-100%)"><a href=/cart>Cart</a></div>
		<p><button onclick="notice.style.opacity = 1 - notice.style.opacity">Toggle</button>
		<button onclick="drawer.style.transform = 'none'">Menu</button> <button onclick="location.reload()">Reload</button>
		<p style="white-space: pre-wrap">First&#10;Second<p><span>5</span><span style="margin-left: 8px">3</span>`))
	assertContainsNone(t, openReply.Content, "Order failed", "Retry", "Cart", "First Second", "53")
	for _, c := range []struct{ step, expected string }{
		{"click|Toggle", "+ Order failed"},
		{"click|Toggle", "- Order failed"},
		{"click|Menu", `link "Cart"`},
		{"click|Reload", "the page was reloaded"},
	} {
		reply := session.runSteps(c.step)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Console), c.expected)
	}
}
