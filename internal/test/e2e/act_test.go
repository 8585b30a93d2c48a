package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// actSession sends act requests for one session.
type actSession struct {
	t    *testing.T
	home *testkit.Home
	id   string
}

// openActSession opens url in a new session, and returns the first reply.
func openActSession(t *testing.T, h *testkit.Home, url string) (*actSession, *api.ActReply) {
	t.Helper()
	reply := testkit.MustCall(h, api.Act, api.ActRequest{URL: url})
	return &actSession{t: t, home: h, id: reply.Session}, reply
}

// parseSteps parses specs, each of the form "action|target|value".
func parseSteps(specs ...string) (steps []api.Step) {
	for _, spec := range specs {
		fields := strings.SplitN(spec+"||", "|", 4)
		steps = append(steps, api.Step{Action: api.Action(fields[0]), Target: fields[1], Value: fields[2]})
	}
	return steps
}

// runSteps runs specs in one request, asserts that they all succeed, and returns the reply.
func (s *actSession) runSteps(specs ...string) *api.ActReply {
	s.t.Helper()
	reply := testkit.MustCall(s.home, api.Act, api.ActRequest{Session: s.id, Steps: parseSteps(specs...)})
	if reply.FailedStep != 0 {
		s.t.Fatalf("%q failed: %q\n%s", specs, reply.Caveats, reply.Content)
	}
	return reply
}

// runFailingStep runs spec with a short timeout, asserts that it fails, and returns its caveat.
func (s *actSession) runFailingStep(spec string) string {
	s.t.Helper()
	request := api.ActRequest{Common: api.Common{Timeout: 4}, Session: s.id, Steps: parseSteps(spec)}
	reply := testkit.MustCall(s.home, api.Act, request)
	if reply.FailedStep != 1 {
		s.t.Fatalf("%q did not fail: %+v", spec, reply)
	}
	return reply.Caveats[0]
}

func assertEqualText(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("got:\n%s\nexpected:\n%s", actual, expected)
	}
}

const actProfileForm = `<!doctype html><title>Profile</title><h1>Profile</h1><form id=form>
<p><label>Name <input name=name value=Old required></label>
<p><label for=role>Role:</label> <select id=role name=role><option>Viewer<option disabled>Root<option value=a>Admin</select>
<p><input type=date name=start aria-label=Start> <textarea name=bio placeholder=Bio></textarea>
<p><label><input type=checkbox name=mail style="display: none"> Send mail</label>
<div style="height: 3000px"></div><p><button>Save</button></form><p id=result>Not saved.</p>
<script>const untrusted = new Set;
onclick = () => { form.bio.required = true; form.bio.checkValidity(); form.bio.required = false };
for (const type of ["click", "input", "change", "keydown"]) addEventListener(type, (e) => e.isTrusted || untrusted.add(e.target.name));
form.onsubmit = (e) => { e.preventDefault(); fetch("/save", {method: "POST", body: new URLSearchParams(new FormData(form))})
	.then((r) => r.text()).then((text) => setTimeout(() => result.textContent = text + " Untrusted: " + [...untrusted], 200)) }</script>`

func TestActFillsFormAndReportsOnlyChanges(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/save", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "Saved %s.", strings.ReplaceAll(string(body), "&", " "))
	})
	session, openReply := openActSession(t, h, site.handleHTML("/", actProfileForm))
	assertEqualText(t, openReply.Title+"\n"+openReply.Content, `Profile
# Profile

[e1 textbox "Name" = "Old"]

[e2 select "Role:" = "Viewer" of "Viewer", "Root", "Admin"]

[e3 date "Start"] [e4 textbox "Bio"]

[e5 checkbox "Send mail"]

[e6 button "Save"]

Not saved.`)
	assertEqualText(t, fmt.Sprint(session.runSteps("fill|e1|", "click|Save").Console),
		"[shown briefly: Name is invalid: Please fill out this field.]")
	reply := session.runSteps("fill|name|Zoë", "select|Role|Admin", "fill|Start|2027-01-08", "fill|Bio|Hi",
		"click|Send mail", "click|e6")
	assertEqualText(t, reply.Content, `+ [e1 textbox "Name" = "Zoë"]
+ [e2 select "Role:" = "Admin" of "Viewer", "Root", "Admin"]
+ [e3 date "Start" = "2027-01-08"] [e4 textbox "Bio" = "Hi"]
+ [e5 checkbox "Send mail" checked]
- Not saved.
+ Saved name=Zo%C3%AB role=a start=2027-01-08 bio=Hi mail=on. Untrusted: start`)
	assertContainsAll(t, session.runSteps("fill|Name|Al", "press|Name|Enter").Content, "Saved name=Al ")
	if reply := session.runSteps("press||Shift+Tab"); !reply.Diff || reply.Content != "" {
		t.Errorf("expected no change, got %+v", reply)
	}
	assertContainsAll(t, session.runSteps().Content, "# Profile", "Saved name=Al ")
	if cache := testkit.MustCall(h, api.Cache, api.Common{}); cache.Pages != 0 {
		t.Errorf("the cache has %d pages", cache.Pages)
	}
}

func TestActPreservesReferencesAndRefusesWrongTargets(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	// As with index keys in React, deleting a row reuses its elements for the next one.
	session, openReply := openActSession(t, h,
		site.handleHTML("/", `<!doctype html><h1>Fruit in stock at the market this morning</h1>
		<ul id=list></ul><button>Delete all</button> <button disabled>Undo</button>
		<p style="position: relative"><button>Pay</button><b id=banner style="position: absolute; inset: 0">Cookies</b></p>
		<script>const items = ["Apple", "Pear", "Plum", "Fig"];
		list.innerHTML = "<li><span></span> <button>Remove</button>".repeat(4);
		const draw = () => [...list.children].forEach((row, i) => {
			row.lastChild.onclick = () => draw(items.splice(i, 1));
			i < items.length ? row.firstChild.textContent = items[i] : row.remove() });
		draw()</script>`))
	assertContainsAll(t, openReply.Content, `- Apple [e1 button "Remove"]`, `- Pear [e2 button "Remove"]`)
	assertEqualText(t, session.runSteps("click|e1", "click|e2").Content, "- - Apple Remove\n- - Pear Remove")
	for spec, expected := range map[string]string{
		"click|e1":     "stale",
		"click|e99":    "no control has had this reference",
		"click|Remove": `2 controls have this label, so use a reference: [e3 button "Remove"] in the row "Plum", [e4 `,
		"click|Delete": `the nearest controls are [e5 button "Delete all"], `,
		"click|Undo":   "is disabled",
		"click|Pay":    `is covered by b#banner "Cookies"`,
		"fill|e5|x":    "is not a text field",
		"wait|Mango":   "did not appear",
	} {
		assertContainsAll(t, session.runFailingStep(spec), expected)
	}
	reply := testkit.MustCall(h, api.Act,
		api.ActRequest{Session: session.id, Steps: parseSteps("click|e3", "click|e3", "click|e4")})
	assertContainsAll(t, fmt.Sprint(reply.FailedStep, reply.Caveats, reply.Content), "2 [step 2",
		"later steps were not run", "Plum")
	assertContainsNone(t, reply.Content, "Fig")
	for spec, expected := range map[string]string{"eval|x": `"eval"`, "click": "needs a target", "press||Hyper": "not a key"} {
		request := api.ActRequest{Session: session.id, Steps: parseSteps("click|e4", spec)}
		assertContainsAll(t, testkit.MustFail(h, api.Act, request, api.InvalidRequest).Message, "step 2", expected)
	}
	assertContainsAll(t, session.runSteps().Content, "Fig")
}

func TestActHandlesWidgetsFramesAndDialogs(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handleHTML("/frame",
		`<div style="height: 900px"></div><button onclick="this.after('Clicked in the frame.')">Inner</button>`)
	session, _ := openActSession(t, h, site.handleHTML("/", `<!doctype html><h1>Widgets</h1><p id=log></p>
		<div role=combobox aria-label=Size onclick="setTimeout(() => sizes.hidden = false, 50)" id=size>Small</div>
		<ul id=sizes role=listbox hidden onclick="size.textContent = event.target.textContent; this.hidden = true"><li role=option>Large</ul>
		<input aria-label=Drop> <div id=host></div><span id=plain>Plain text</span><div contenteditable aria-label=Note>Old note</div>
		<button onclick="log.textContent = 'Confirmed: ' + confirm('Really?')">Drop</button>
		<button onclick="log.textContent = 'Named ' + prompt('Name?')">Rename</button>
		<button onclick="toast.textContent = 'Copied it.'; setTimeout(() => toast.textContent = '', 100)">Copy</button>
		<p id=toast role=status></p><button onclick="setTimeout(() => this.remove(), 1500)">Expire</button>
		<div style="height: 2000px"></div><iframe src=/frame></iframe><script>
		host.attachShadow({mode: "open"}).innerHTML = "<button>Shadow</button>";
		for (const element of [host, plain]) element.addEventListener("click", () => log.textContent = "Clicked " + element.id)</script>`))
	for _, c := range []struct{ step, expected string }{
		{"select|Size|Large", `combobox "Size" = "Large"`},
		{"click|Shadow", "Clicked host"},
		{"click|Plain text", "Clicked plain"},
		{"fill|Note|New note", `textbox "Note" = "New note"]`},
		{"click|Drop", "Confirmed: true[confirm dialog (accepted): Really?]"},
		{"click|Drop|dismiss", "Confirmed: false"},
		{"click|Rename|Ada", "Named Ada"},
		{"click|Copy", "shown briefly: Copied it."},
		{"click|Inner", "Clicked in the frame."},
	} {
		reply := session.runSteps(c.step)
		assertContainsAll(t, reply.Content+fmt.Sprint(reply.Console), c.expected)
	}
	assertContainsAll(t, session.runSteps("click|Expire", "wait|Expire|gone").Content, "- Expire")
}

func TestActWaitsForColdDevServer(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/main.js", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(11 * time.Second) // this delay exceeds blankPageTimeouts.requests
		testkit.NewStaticHandler("text/javascript", `document.body.innerHTML = "<button>Compiled</button>"`)(w, r)
	})
	_, compiledReply := openActSession(t, h, site.handleHTML("/", `<body><script type=module src=/main.js></script>`))
	assertContainsAll(t, compiledReply.Content, "Compiled")
	_, blankReply := openActSession(t, h, site.handleHTML("/blank", `<body>`))
	assertContainsAll(t, fmt.Sprint(blankReply.Caveats), "no text and no controls")
}
