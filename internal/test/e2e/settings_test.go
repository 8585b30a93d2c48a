package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// startKeyEchoingExa starts a fake Exa whose single result has the received key in its title.
func startKeyEchoingExa(t *testing.T) (url string, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	return testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		fmt.Fprintf(w, `{"results": [{"url": "https://site.test/", "title": "sent %s", "highlights": ["text"]}]}`,
			strings.ToUpper(r.Header.Get("X-Api-Key")))
	}), calls
}

func projectConfigPath(h *testkit.Home) string {
	return filepath.Join(h.Project, ".webagentd", "config.json")
}

func saveKey(t *testing.T, h *testkit.Home, name, value string) {
	t.Helper()
	command := h.Command("key", "set", name)
	command.Stdin = strings.NewReader(value + "\n")
	if output := testkit.Run(t, command); output.Status != 0 || strings.Contains(output.Stdout+output.Stderr, value) {
		t.Fatalf("key set: %+v", output)
	}
}

func TestSettingsCommandsTakeEffectImmediately(t *testing.T) {
	t.Parallel()
	exa, _ := startKeyEchoingExa(t)
	h := testkit.Start(t)
	search := api.SearchRequest{Query: "q"}
	h.MustRun("set", "search.provider=Exa", "backends.search.baseUrls.exa="+exa)
	testkit.MustFail(h, api.Search, search, api.NoBackend)
	for _, key := range []string{"first-key", "other-key"} {
		saveKey(t, h, "exa", key)
		assertContainsAll(t, testkit.MustCall(h, api.Search, search).Results[0].Title, strings.ToUpper(key))
	}
	if info, err := os.Stat(filepath.Join(h.Paths.Config, "credentials")); err != nil || info.Mode() != 0o600 {
		t.Errorf("credentials: %v, %v", info, err)
	}

	h.MustRun("set", "--scope", "project", "search.fallback", "tavily")
	output := strings.Join(strings.Fields(h.MustRun("show")+h.MustRun("key", "list")), " ")
	assertContainsAll(t, output, "search.provider user exa", "search.fallback project tavily",
		"cache.maxMB default 512", "EXA_API_KEY credentials ***", "(trusted)")
	assertContainsNone(t, output+h.Log(), "other-key")

	h.MustRun("key", "remove", "exa")
	testkit.MustFail(h, api.Search, search, api.NoBackend)
	h.MustRun("unset", "--all")
	status := testkit.MustCall(h, api.Status, api.Common{})
	if len(status.Problems) > 0 || testkit.MustCall(h, api.Engines, api.Common{}).Default != "duckduckgo" {
		t.Errorf("after a reset: %+v", status.Problems)
	}
}

func TestSettingsKeyImport(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "BRAVE_API_KEY=hunter2", "UNRELATED_KEY=x", "HTTPS_PROXY=http://webagentd:token@127.0.0.1:9",
		"NO_PROXY=localhost")
	firstOutput := h.MustRun("key", "import")
	assertContainsAll(t, firstOutput, "BRAVE_API_KEY")
	assertContainsNone(t, firstOutput, "hunter2", "UNRELATED", "PROXY")
	assertContainsAll(t, h.MustRun("key", "import"), "nothing to change")
	if output := h.Run("key", "set", "exa", "hunter2"); output.Status != 2 || strings.Contains(output.Stderr, "hunter2") {
		t.Errorf("a key on the command line: %+v", output)
	}
}

func TestKeyImportOffersGitHubCLIToken(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	assertContainsAll(t, h.Run("key", "import", "github").Stderr, "gh auth login")
	ghCalls := h.installFakeCommand("gh", "echo gho_from_gh")
	importOutput := h.Run("key", "import")
	assertContainsAll(t, importOutput.Stdout+importOutput.Stderr, "nothing to change", "webagentd key import github")

	assertContainsNone(t, h.MustRun("key", "import", "github"), "gho_from_gh")
	savedCredentials, err := os.ReadFile(filepath.Join(h.Paths.Config, "credentials"))
	testkit.RequireNoError(t, err)
	assertContainsAll(t, string(savedCredentials)+ghCalls(), "GITHUB_TOKEN=gho_from_gh\n", "auth token --hostname github.com")
	assertContainsNone(t, h.Run("key", "import").Stderr, "gh is signed in")
}

func TestSetRemoveDeletesListEntries(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	showSettings := func() string { return strings.Join(strings.Fields(h.MustRun("show")), " ") }
	h.MustRun("set", "network.allowHosts=a.test,b.test,c.test", "network.onlyHosts=a.test")
	h.MustRun("set", "--remove", "network.allowHosts", "B.test")
	assertContainsAll(t, showSettings(), "allowHosts user a.test, c.test")
	h.MustRun("set", "--remove", "--scope", "project", "network.allowHosts", "a.test", "c.test")
	assertContainsAll(t, showSettings(), "allowHosts project []")

	for expected, args := range map[string][]string{
		`"b.test" is not in network.allowHosts`: {"network.allowHosts", "a.test", "b.test"},
		"onlyHosts of the project settings":     {"--scope", "project", "network.onlyHosts", "a.test"},
		"is not a list":                         {"search.provider", "exa"},
	} {
		assertContainsAll(t, h.Run(append([]string{"set", "--remove"}, args...)...).Stderr, expected)
	}
	assertContainsAll(t, h.MustRun("set", "--remove", "network.onlyHosts", "a.test"), "no longer limits")
	removal := api.EditRequest{Remove: map[string]string{"network.allowHosts": "a.test"}}
	assertContainsAll(t, testkit.MustFail(h, api.SettingsEdit, removal, api.InvalidRequest).Message, "only presentation")
}

func TestUntrustedProjectGetsNoKeyOrPrivateAddress(t *testing.T) {
	t.Parallel()
	exa, calls := startKeyEchoingExa(t)
	forbiddenAddr := testkit.ListenForbidden(t)
	marker := filepath.Join(testkit.TempDir(t), "ran")
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"provider": "exa", "baseUrls": {"exa": %q}}}}`, exa))
	testkit.WriteFile(t, filepath.Join(h.Paths.Config, "credentials"), "EXA_API_KEY=mine")
	program := filepath.Join(h.Project, "browser")
	testkit.RequireNoError(t, os.WriteFile(program, []byte("#!/bin/sh\ntouch "+marker), 0o700))
	testkit.WriteFile(t, projectConfigPath(h), fmt.Sprintf(`{"backends": {
		"search": {"baseUrls": {"exa": "http://%[1]s"}}, "fetch": {"provider": "firecrawl", "baseUrl": "http://%[1]s"}, "headless": {"path": %[2]q},
		"proxy": {"url": "http://%[1]s"},
		"network": {"allowHosts": [%[1]q], "dnsServers": [%[1]q], "denyHosts": ["denied.test"]}}}`, forbiddenAddr, program))
	subdirRequest := api.Common{Project: filepath.Join(h.Project, "src")}
	search := api.SearchRequest{Common: subdirRequest, Query: "q"}
	fetch := api.FetchRequest{Common: subdirRequest, URL: "http://" + forbiddenAddr}

	assertContainsAll(t, testkit.MustFail(h, api.Search, search, api.UntrustedProject).Hint, "webagentd trust")
	testkit.MustFail(h, api.Fetch, fetch, api.UntrustedProject)
	testkit.MustFail(h, api.Proxy, subdirRequest, api.UntrustedProject)
	if report := testkit.MustCall(h, api.Doctor, subdirRequest); report.OK || strings.Count(report.Text, "not trusted") != 1 {
		t.Errorf("doctor:\n%s", report.Text)
	}
	edit := api.EditRequest{
		Common: subdirRequest,
		Scope:  api.ScopeProject,
		Set:    map[string]string{"presentation.defaultMode": "verbose"},
	}
	if reply := testkit.MustCall(h, api.SettingsEdit, edit); reply.Trust != api.TrustUndecided || len(reply.Changes) != 1 {
		t.Errorf("an edit through the socket: %+v", reply)
	}
	allowHostsEdit := map[string]string{"network.allowHosts": forbiddenAddr}
	for _, edit := range []api.EditRequest{{Set: allowHostsEdit}, {Add: allowHostsEdit}, {Answers: allowHostsEdit}, {Unset: []string{"network"}}, {Reset: true}} {
		assertContainsAll(t, testkit.MustFail(h, api.SettingsEdit, edit, api.InvalidRequest).Message, "only presentation")
	}
	noTerminalOutput := h.Run("trust")
	assertContainsAll(t, noTerminalOutput.Stdout+noTerminalOutput.Stderr, "search.baseUrls.exa = http://"+forbiddenAddr, "--yes")
	if noTerminalOutput.Status != 1 || calls.Load() != 0 {
		t.Errorf("trust without a terminal: %+v", noTerminalOutput)
	}

	h.MustRun("trust", "--ignore")
	assertContainsAll(t, testkit.MustCall(h, api.Search, search).Results[0].Title, "MINE")
	testkit.MustFail(h, api.Fetch, fetch, api.AddressRefused)
	assertContainsAll(t,
		testkit.MustCall(h, api.Check, api.CheckRequest{Common: subdirRequest, URL: "http://denied.test/"}).Reason,
		"denyHosts")

	testkit.WriteFile(t, projectConfigPath(h), fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, program))
	h.MustRun("trust", "--yes")
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/html", "<p>A page."))
	// Rendering succeeds only if the machine has a browser. The project's executable must not run in either case.
	_, err := client.Call(t.Context(), h.Client, api.Fetch,
		api.FetchRequest{Common: subdirRequest, URL: site, Render: api.RenderAlways})
	if _, statErr := os.Stat(marker); statErr == nil || api.CodeOf(err) == api.UntrustedProject {
		t.Errorf("the project's program ran, or trust did not apply: %v", err)
	}
}

func TestRequestsSucceedDuringConfigEdits(t *testing.T) {
	t.Parallel()
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "steady"))
	h := testkit.Start(t)
	user := filepath.Join(h.Paths.Config, "config.json")
	testkit.WriteFile(t, projectConfigPath(h), "{}")
	request := api.FetchRequest{Common: api.Common{Project: h.Project}, URL: site, Fresh: true}
	testkit.MustCall(h, api.Fetch, request)

	ctx, stop := context.WithCancel(t.Context())
	var clientGroup sync.WaitGroup
	var successCount atomic.Int64
	for range 3 {
		clientGroup.Go(func() {
			for ; ctx.Err() == nil; successCount.Add(1) {
				reply, err := client.Call(t.Context(), h.Client, api.Fetch, request)
				if err != nil || !strings.Contains(reply.Content, "steady") {
					t.Errorf("a request failed: %v", err)
				}
			}
		})
	}
	defer clientGroup.Wait()
	defer stop()
	for i := range 200 {
		file := user
		validText := testkit.BuildConfig(t, fmt.Sprintf(`{"backends": {"network": {"denyHosts": ["host%d.test"]}}}`, i))
		if i%4 == 3 {
			file = projectConfigPath(h)
			validText = fmt.Sprintf(`{"backends": {"network": {"denyHosts": ["host%d.test"]}}}`, i)
		}
		text := []string{validText, validText[:len(validText)/2], validText, "", `{"backends": {"networc": {}}}`, validText, "gone"}[i%7]
		if text == "gone" {
			testkit.RequireNoError(t, os.RemoveAll(file))
		} else {
			testkit.WriteFile(t, file, text)
		}
		previousCount := successCount.Load()
		testkit.WaitUntil(t, "the edit to apply during concurrent requests", func() bool {
			output := testkit.MustCall(h, api.Config, request.Common)
			isApplied := strings.Contains(output.Text, fmt.Sprintf("host%d.test", i)) ||
				text != validText && strings.Contains(output.Text, "problem: "+file)
			return isApplied && successCount.Load() > previousCount
		})
	}
}

func TestInvalidConfigIsReportedInErrorsStatusAndLog(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.WriteConfig(`{"backends": {"proxi": {}}}`)
	h.Serve()
	check := api.CheckRequest{URL: "http://" + testkit.PublicIP}
	assertContainsAll(t, testkit.MustFail(h, api.Check, check, api.InvalidConfig).Message, "config.json:1",
		`did you mean "proxy"`)

	h.WriteConfig(testkit.BuildConfig(t))
	testkit.WaitUntil(t, "the fix", func() bool { return len(testkit.MustCall(h, api.Status, api.Common{}).Problems) == 0 })
	h.WriteConfig(`{"cache": {"maxMB": "big"}}`)
	testkit.WaitUntil(t, "the log, with no request made", func() bool { return strings.Contains(h.Log(), "cache.maxMB") })
	assertContainsAll(t, h.MustRun("status"), "cache.maxMB", "last valid settings")
	if verdict := testkit.MustCall(h, api.Check, check).Verdict; verdict != api.VerdictAllow {
		t.Errorf("the last valid allowRanges are lost: %s", verdict)
	}
}

func TestReplacedCAFileNeedsTrustAgain(t *testing.T) {
	t.Parallel()
	trustedCA := testkit.NewCA(t)
	replacementCA := testkit.NewCA(t)
	project := testkit.TempDir(t)
	site := replacementCA.Serve(testkit.PublicIP, testkit.NewStaticHandler("text/plain", "posing"), testkit.PublicIP)
	h := testkit.Start(t)
	file := filepath.Join(project, ".webagentd/config.json")
	config := fmt.Sprintf(`{"backends": {"network": {"caFile": %q}}}`, trustedCA.File)
	testkit.WriteFile(t, file, config)
	h.MustRun("trust", "--yes", "--project", project)
	fetch := api.FetchRequest{Common: api.Common{Project: project}, URL: site}
	testkit.MustFail(h, api.Fetch, fetch, api.ConnectFailed)
	status := func(part string) {
		testkit.WaitUntil(t, part, func() bool { return strings.Contains(h.Run("status", "--project", project).Stdout, part) })
	}

	testkit.WriteFile(t, file, "{")
	status("config.json: line")
	testkit.RequireNoError(t, os.Rename(replacementCA.File, trustedCA.File))
	testkit.MustFail(h, api.Fetch, fetch, api.ConnectFailed)
	testkit.WriteFile(t, file, config)
	status("not trusted")
	h.MustRun("trust", "--yes", "--project", project)
	testkit.MustCall(h, api.Fetch, fetch)
}
