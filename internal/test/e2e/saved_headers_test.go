package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const savedToken = "tok_9fK2-SEKRET"

func saveHeaders(t *testing.T, h *testkit.Home, lines string, args ...string) testkit.Output {
	command := h.Command(append([]string{"key", "set"}, args...)...)
	command.Stdin = strings.NewReader(lines)
	return testkit.Run(t, command)
}

// serveWiki requires savedToken and echoes it in its pages. Its /go redirects to the URL in the query.
func serveWiki(w http.ResponseWriter, r *http.Request) {
	switch authorization := r.Header.Get("Authorization"); {
	case r.URL.Path == "/go":
		newResponseHandler(302, "", "Location", r.URL.RawQuery, "Set-Cookie", "session=for-"+savedToken)(w, r)
	case authorization != "Bearer "+savedToken:
		newResponseHandler(401, "unknown: "+authorization)(w, r)
	case r.URL.Path == "/app":
		testkit.NewStaticHandler("text/html", buildScriptPage(`fetch("/data").then((r) => r.text()).then(show)`))(w, r)
	default:
		newResponseHandler(200, "The payroll runs on Fridays. You sent "+authorization, "Cache-Control", "max-age=600")(w, r)
	}
}

func TestSavedHeadersSignInAndAreNeverShown(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	otherProject := testkit.TempDir(t)
	wikiURL := testkit.ServeSite(t, serveWiki)
	assertContainsAll(t, mustFailFetch(h, wikiURL+"/pay", api.HTTPStatus).Hint, "webagentd key set "+wikiURL)
	assertContainsAll(t, h.Run("explore", "read "+wikiURL+"/pay").Stdout, "webagentd key set "+wikiURL)

	saveHeaders(t, h, "Authorization: Bearer old_SEKRET_1", wikiURL)
	rejectedErr := mustFailFetch(h, wikiURL+"/pay", api.HTTPStatus)
	assertContainsAll(t, rejectedErr.Hint, "not accepted")
	h.MustRun("key", "remove", wikiURL)

	saveOutput := saveHeaders(t, h, "\ufeffauthorization:  Bearer "+savedToken+"\r\n\r\n", wikiURL+"/any/page?a=1",
		"--project", h.Project)
	subdirectory := filepath.Join(h.Project, "src")
	testkit.RequireNoError(t, os.Mkdir(subdirectory, 0o700))
	reply := fetchInProject(h, subdirectory, wikiURL+"/pay")
	assertContainsAll(t, reply.Content, "The payroll runs on Fridays. You sent ***")
	assertContainsAll(t, recallInProject(h, h.Project, "payroll"), "Fridays")
	for _, project := range []string{otherProject, "", h.Project + "2"} {
		testkit.RequireNoError(t, os.MkdirAll(cmp.Or(project, otherProject), 0o700))
		assertContainsNone(t, recallInProject(h, project, "payroll"), "Fridays")
		for _, view := range []api.View{{}, {Offset: 3}} {
			testkit.MustFail(h, api.Fetch,
				api.FetchRequest{Common: api.Common{Project: project}, URL: wikiURL + "/pay", View: view}, api.HTTPStatus)
		}
	}
	listOutput := h.MustRun("key", "list")
	assertContainsAll(t, listOutput, wikiURL+" gets Authorization in ")
	assertContainsNone(t, fmt.Sprint(rejectedErr, saveOutput, reply, listOutput, h.MustRun("show", "--json"), h.Run("doctor"),
		h.MustRun("log"), h.Log(), readCacheFile(t, h)), "SEKRET")
	if info, err := os.Stat(filepath.Join(h.Paths.Config, "headers.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}

	h.MustRun("key", "remove", wikiURL)
	assertContainsNone(t, recallInProject(h, h.Project, "payroll"), "Fridays")
}

func TestSavedHeadersAreSentOnlyToTheirOrigin(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	assertNoSecret := func(w http.ResponseWriter, r *http.Request) {
		assertContainsNone(t, fmt.Sprint(r.Header), "SEKRET")
		serveWiki(w, r)
	}
	wikiURL := testkit.ServeSite(t, serveWiki)
	otherOrigin := testkit.ServeSite(t, assertNoSecret)
	publicSite := web.ServeSite(assertNoSecret)
	for _, origin := range []string{wikiURL, publicSite} {
		saveHeaders(t, h, "Authorization: Bearer "+savedToken, origin)
	}
	assertContainsAll(t, mustFetch(h, wikiURL+"/go?/pay").Content, "Fridays")
	for _, url := range []string{wikiURL + "/go?" + otherOrigin + "/pay", otherOrigin + "/go?" + wikiURL + "/pay",
		wikiURL + "/go?" + otherOrigin + "/go?" + wikiURL + "/pay"} {
		mustFailFetch(h, url, api.HTTPStatus)
	}
	assertContainsAll(t, mustFailFetch(h, publicSite, api.HTTPStatus).Hint, "only over https")
	assertContainsAll(t, h.MustRun("run", "--", testkit.RequireProgram(t, "curl"), "-s", "--noproxy", "", wikiURL+"/pay"),
		"unknown: ")
}

func TestExploreSendsSavedHeadersOnlyToRequestedSite(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	wikiURL := testkit.ServeSite(t, serveWiki)
	saveHeaders(t, r.Home, "Authorization: Bearer "+savedToken, wikiURL)
	r.setResults(wikiURL+"/pay", r.manualURL)
	const question = "When does the payroll run?"
	searchReply := testkit.MustCall(r.Home, api.Explore, api.ExploreRequest{Query: question})
	assertContainsNone(t, fmt.Sprint(searchReply.Findings), "Fridays")
	assertContainsAll(t, fmt.Sprint(searchReply.Trace.Reads), "401")
	assertContainsAll(t, fmt.Sprint(testkit.MustCall(r.Home, api.Explore,
		api.ExploreRequest{Query: question + " " + wikiURL + "/pay"}).Findings), "Fridays")
}

func TestBrowserUsesSavedHeaders(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
	h := testkit.Start(t)
	wikiURL := testkit.ServeSite(t, serveWiki)
	saveHeaders(t, h, "Authorization: Bearer "+savedToken, wikiURL)
	reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: wikiURL + "/app"})
	assertContainsAll(t, string(reply.Method)+reply.Content, "headless", "Fridays")
	assertContainsNone(t, fmt.Sprint(reply)+readCacheFile(t, h), "SEKRET")
}

func TestInvalidHeaderErrorOmitsValue(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	for lines, expected := range map[string]string{
		"SEKRET":                 "line 1: expected Name: value",
		"A: 1\nBearer SEKRET: x": "line 2: a header name",
		"Host: SEKRET":           "Host cannot be saved",
		"A: SEKRET\na: 2":        "duplicate header",
		"":                       "no header was given",
	} {
		output := saveHeaders(t, h, lines, "https://wiki.example")
		assertContainsAll(t, fmt.Sprint(output.Status, output.Stderr), "1", expected)
		assertContainsNone(t, output.Stderr, "SEKRET")
	}
	testkit.WriteFile(t, filepath.Join(h.Paths.Config, "headers.json"),
		`{"sites": [{"origin": "https://a.example", "projekt": "/a", "headers": {"A": "SEKRET"}}]}`)
	assertContainsNone(t, h.Run("key", "list").Stderr, "SEKRET")
	h.Serve()
	mustFailFetch(h, testkit.ServeSite(t, serveCacheablePage), api.InvalidConfig)
}

func TestFetchErrorOmitsSavedHeader(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	wikiURL := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		newResponseHandler(302, "", "Location", r.Header.Get("X-Key")+"://app")(w, r)
	})
	saveHeaders(t, h, "X-Key: sekret-42", wikiURL)
	assertContainsNone(t, mustFailFetch(h, wikiURL, api.AddressRefused).Message+h.Log(), "sekret")
}

func TestSignInHintSuggestsHTTPSOrigin(t *testing.T) {
	t.Parallel()
	h, web := startPublicHome(t)
	site := web.ServeSite(serveWiki)
	httpsURL := strings.Replace(site, "http:", "https:", 1)
	assertContainsAll(t, mustFailFetch(h, site, api.HTTPStatus).Hint, "webagentd key set "+httpsURL)
	saveHeaders(t, h, "Authorization: Bearer "+savedToken, httpsURL)
	assertContainsAll(t, mustFailFetch(h, site, api.HTTPStatus).Hint, "only over https")
}

func TestSavedHeaderWhitespaceIsNormalized(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	wikiURL := testkit.ServeSite(t, serveWiki)
	saveHeaders(t, h, "Authorization:\u00a0Bearer\u00a0"+savedToken, wikiURL)
	assertContainsAll(t, mustFetch(h, wikiURL+"/pay").Content, "Fridays")
}
