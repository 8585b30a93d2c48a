package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// serveHTML serves body as an HTML page with title at path, and returns its URL.
func (r *exploreFixture) serveHTML(path, title, body string) string {
	html := "<!doctype html><title>" + title + "</title><main><h1>" + title + "</h1>" + body + "</main>"
	return r.site.handle(path, newResponseHandler(http.StatusOK, html, "Content-Type", "text/html"))
}

func TestExplorePrintsCaveatsBeforeFindings(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	r.setResults(r.serveHTML("/gizmo/3.2/keys.html", "Keys — Gizmo 3.2 documentation", "<p>"+exploreAnswer+"</p>"))
	output := r.MustRun("explore", "How do I rotate the signing key in Gizmo 5.1?")
	assertContainsInOrder(t, output, "Version mismatch", "[1] Keys", exploreAnswer)
}

func TestDefinitionInListItemHasTitleWithoutMarker(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	r.setResults(r.serveHTML("/settings", "Settings", `<h2>Backend</h2><p>These are the keys.</p><ul><li><dl>
		<dt>max_pool_size</dt><dd><p>It is the maximum number of open connections.</p></dd></dl></li></ul>`))
	reply := testkit.MustCall(r.Home, api.Explore, api.ExploreRequest{Query: "max_pool_size open connections"})
	if len(reply.Findings) == 0 || reply.Findings[0].Section != "Backend > max_pool_size" {
		t.Errorf("the findings are %+v; expected the first in the section Backend > max_pool_size", reply.Findings)
	}
}

// formatSections returns count HTML sections. format has one %d verb for the section's number.
func formatSections(count int, format string) string {
	var html strings.Builder
	for i := range count {
		fmt.Fprintf(&html, "<h2>Topic %d</h2><p>"+format+"</p>", i, i)
	}
	return html.String()
}

func TestEnumerationIgnoresItsQuantifier(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	example := r.serveHTML("/example", "A fixture that sees all tests",
		"<p>A fixture with the widest scope sees all tests.</p><pre>"+strings.Repeat("visit(collected_item)\n", 60)+"</pre>")
	guide := r.serveHTML("/guide", "Guide", `<h2>Fixture scopes</h2><p>A fixture has one of these scopes:</p><ul>
		<li>function, which is the default</li><li>module</li><li>session</li></ul>`+formatSections(10, "Chapter %d begins."))
	r.setResults(example, guide)
	reply, _ := r.explore("What are all the fixture scopes?")
	output := r.MustRun("explore", "What are all the fixture scopes?")
	assertContainsAll(t, reply.Findings[0].Text, "function, which is the default", "session")
	assertContainsNone(t, output, "collected_item")
}

func TestProcedureIsReturnedWholeOrReported(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	procedure := "<h2>Relay mail</h2><p>To relay mail through a provider, configure the gateway in two parts.</p>"
	for i := range 12 {
		procedure += fmt.Sprintf("<p>Setting number %d needs a value, which the administrator chooses once and then "+
			"leaves unchanged for as long as the machine is in service.</p>", i)
	}
	procedure += "<p>Finally, run the compile command.</p>"
	r.setResults(r.serveHTML("/relay", "Gateway", formatSections(20, "A provider can relay mail in region %d.")+procedure))
	const question = "How do I configure the gateway to relay mail through a provider?"
	assertContainsInOrder(t, r.MustRun("explore", question), "in two parts", "Setting number 11", "run the compile command")
	assertContainsInOrder(t, r.MustRun("explore", "--max-chars", "900", question), `only part of "Relay mail"`, "in two parts")
}

func TestMissingErrorMessageGetsItsOwnSearch(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	r.setResults(r.serveHTML("/access", "Gizmo access", "<h2>grant_all</h2><p>The gizmo server configuration then admits "+
		"every client, and logs none as denied.</p>"))
	output := r.MustRun("explore", "Gizmo logs GZ01630: client denied by server configuration.", "--term", "grant_all")
	assertContainsInOrder(t, output, `do not contain: "GZ01630: client denied`, "admits every client")
	assertContainsAll(t, r.searchLog.String(), "q=GZ01630 client denied server configuration time_range")
}

func TestDefinitionOfTermIsReturned(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	const summary = "It selects whether the compiler emits code that runs at any address."
	r.setResults(r.serveHTML("/properties", "Properties", formatSections(80, browserPageText+" This is page %d.")+
		"<h2>MOVABLE_CODE</h2><p>New in version 3.</p><p>"+summary+"</p>"))
	const question = "relocation cannot be applied when linking a shared object"
	assertContainsAll(t, r.Run("explore", question).Stdout, "no usable evidence")
	assertContainsInOrder(t, r.MustRun("explore", question, "--term", "MOVABLE_CODE"), "The evidence is thin", summary)
}

func TestIndexPrefersNamedProductAndReportsAmbiguity(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"ranking": {"model": "off"}}`)
	s := newAllowListedDocsSite(t)
	var links []string
	for i := range 24 {
		path := fmt.Sprintf("/docs/acme-product%d/quotas.html", i)
		s.servePage(path, "Quotas", fmt.Sprintf("The maximum request size is %d megabytes.", 100+i))
		links = append(links, path)
	}
	s.servePage("/docs/acme-ledger/quotas.html", "Quotas", "The maximum size of a single request is 7 megabytes.")
	s.servePage("/docs/", "Documentation", "Welcome.", append(links, "/docs/acme-ledger/quotas.html")...)
	root := s.url + "/docs/"
	h.MustRun("index", root)

	request := api.ExploreRequest{Query: "What is the maximum request size in Acme Ledger?", Sites: []string{root}}
	if findings := testkit.MustCall(h, api.Explore, request).Findings; len(findings) == 0 {
		t.Error("the named product has no findings")
	} else {
		assertContainsAll(t, findings[0].Text, "7 megabytes")
	}
	assertContainsAll(t, h.MustRun("explore", "--site", root, "What is the maximum request size?"), api.ThinEvidence)
}

func TestSourceListingsAreReadAfterDocumentation(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	var urls []string
	for i := range 6 {
		listing := "<pre>def rotate_signing_key():\n    # Rotate the signing key.\n    return " + fmt.Sprint(i) + "</pre>"
		urls = append(urls, r.serveHTML(fmt.Sprintf("/_modules/keys%d.html", i), "Source code", listing))
	}
	r.setResults(append(urls, r.manualURL)...)
	reply, _ := r.explore(exploreQuestion)
	if firstReadURL := reply.Trace.Reads[0].URL; firstReadURL != r.manualURL {
		t.Errorf("the first read is %s; expected %s", firstReadURL, r.manualURL)
	}
	assertContainsAll(t, reply.Findings[0].Text, exploreAnswer)
}

func TestFindingsReportMissingNameAndOmittedMembers(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	r.setResults(r.serveHTML("/settings", "Gizmo settings", formatSections(80, browserPageText+" This is page %d.")+
		"<h2>Brokers</h2><p>Kafka can deliver messages.</p>"+
		"<h2>result_backend</h2><p>Configure the result backend that stores task results as one of these:</p>"+
		"<h3>Disk</h3><p>It writes files.</p>"))
	output := r.MustRun("explore", "How do I configure Kafka as the result backend that stores task results for Node.js?",
		"--term", "result_backend", "--max-chars", "150")
	assertContainsInOrder(t, output, `do not mention: "Kafka"`, "one of these:\n\n[…]")
	assertContainsNone(t, output, `"Node.js"`)
}
