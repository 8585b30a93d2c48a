package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"webagentd/guard"
	"webagentd/internal/test/testkit"
)

func TestLogRecordsSearchesAndStoredReadsByClient(t *testing.T) {
	t.Parallel()
	const savedToken, vendorToken = "saved_7Hq2LmX9", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	site := testkit.ServeSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "<title>Kettles</title><p>A kettle is descaled with citric acid every three months.</p>")
	})
	searxng := testkit.ServeEndpoint(t, testkit.NewStaticHandler("application/json",
		`{"results": [{"url": "https://site.test/", "title": "Hit", "content": "words"}]}`))
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, searxng))
	saveHeaders(t, h, "Authorization: Bearer "+savedToken, "https://wiki.test")
	agent := connectMCP(t, h.Command("mcp")) // this MCP client has the name "test"

	h.MustRun("fetch", site+"/page?key="+savedToken)
	agent.mustCall("web_fetch", fmt.Sprintf(`{"url": %q}`, site+"/page?key="+savedToken))
	for range 2 {
		agent.mustCall("web_search", fmt.Sprintf(`{"query": "descale %s kettle %s"}`, savedToken, vendorToken))
	}
	h.MustRun("set", "search.baseUrl", "http://"+testkit.ReserveAddr(t, testkit.EndpointIP))
	h.Run("search", "unreachable provider")
	h.MustRun("index", site+"/docs/")
	agent.mustCall("web_explore", fmt.Sprintf(`{"query": "how is a kettle descaled", "sites": [%q]}`, site+"/docs/"))
	agent.mustCall("web_recall", `{"query": "kettle descaled"}`)

	agentLog := h.MustRun("log", "--client", "TEST")
	assertContainsAll(t, agentLog, "READ "+site+"/page  from cache  [test, "+h.Project+"]", "READ "+site+"/docs/  from index",
		"from recall", `allowed  SEARCH searxng "descale kettle"    [test`, `SEARCH searxng "descale kettle"  from cache`)
	assertContainsNone(t, agentLog, "[cli")
	assertContainsAll(t, h.MustRun("log", "--client", "cli"), `failed   SEARCH searxng "unreachable provider"`)
	logText, err := os.ReadFile(guard.BuildLogPath(h.Paths.State))
	testkit.RequireNoError(t, err)
	assertContainsNone(t, string(logText), savedToken, vendorToken)
}

func TestLogFiltersByTimeAndSummarizesByHost(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "TZ=UTC")
	// The first three entries have only the fields of version 0.2.0.
	const line = `{"time": "2020-01-0%dT12:00:00Z", "verdict": %q, "method": "CONNECT", "host": %q, ` +
		`"port": 443, "client": %q}` + "\n"
	testkit.WriteFile(t, guard.BuildLogPath(h.Paths.State), fmt.Sprintf(line, 1, "allowed", "a.test", "git/2.39")+
		fmt.Sprintf(line, 2, "refused", "b.test", "sh (git/2.39)")+fmt.Sprintf(line, 3, "failed", "b.test", "github")+
		`{"time": "2020-01-04T12:00:00Z", "verdict": "allowed", "method": "SEARCH", "provider": "exa", "client": "pi"}`+"\n")

	for flags, expectedCount := range map[string]int{
		"--since=2020-01-02": 3, "--since=2020-01-02T12:00:01Z --until=2020-01-04": 1, "--since=90m": 0, "--until=7d": 4,
		"--client=git": 2, "--client=sh --refused": 1, "--host=b.test": 2, "--host=*.test:80": 0, "--host=*.test": 3,
		"--since=yesterday": 0, "--until=today": 4, "--until=0:00": 4, "--project=/deleted": 0,
	} {
		output := h.MustRun(append([]string{"log"}, strings.Fields(flags)...)...)
		if strings.Count(output, "\n") != expectedCount {
			t.Errorf("%s: expected %d entries, got:\n%s", flags, expectedCount, output)
		}
	}
	assertContainsAll(t, h.Run("log", "--since", "soon").Stderr, "expected an age such as")
	assertContainsAll(t, h.MustRun("log", "--by-host"), `HOST        ALLOWED  REFUSED  FAILED  LAST                 CLIENTS
b.test      0        1        1       2020-01-03 12:00:00  github, sh (git/2.39)
a.test      1        0        0       2020-01-01 12:00:00  git/2.39
search:exa  1        0        0       2020-01-04 12:00:00  pi
`)
	assertContainsAll(t, h.MustRun("log", "--by-host", "--json"), `{"host":"a.test","allowed":1,"refused":0,"failed":0,`)
}

func TestLogRecordsReadsThatSendNoRequest(t *testing.T) {
	t.Parallel()
	releaseSignal := make(chan struct{})
	site := testkit.ServeSite(t, func(w http.ResponseWriter, _ *http.Request) {
		<-releaseSignal
		fmt.Fprint(w, "a slow page")
	})
	h := testkit.Start(t)
	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd/config.json"), formatNetworkConfig(`"denyHosts": ["github.com"]`))
	testkit.WriteFile(t, filepath.Join(h.Project, "package.json"), `{"dependencies": {"kettle": "1.0.0"}}`)
	testkit.WriteFile(t, filepath.Join(h.Project, "node_modules/kettle/package.json"), `{"name": "kettle", "version": "1.0.0"}`)
	testkit.WriteFile(t, filepath.Join(h.Project, "node_modules/kettle/README.md"), "# Kettle\n\nDescale it with citric acid.\n")

	var clientGroup sync.WaitGroup
	for range 2 {
		clientGroup.Go(func() { h.Run("fetch", site) })
	}
	testkit.WaitUntil(t, "both fetches to run", func() bool { return strings.Count(h.MustRun("status"), "running 1") >= 2 })
	close(releaseSignal)
	clientGroup.Wait()
	h.MustRun("fetch", "npm:kettle/README.md")
	h.MustRun("explore", "--package", "kettle", "descale with citric acid")
	h.Run("fetch", "https://github.com/owner/repo/issues/1")

	// A subdirectory selects the project that it belongs to.
	output := h.MustRun("log", "--project", filepath.Join(h.Project, "node_modules"))
	assertContainsAll(t, output, "READ "+site, "refused  READ https://github.com/owner/repo/issues/1")
	if entryCount := strings.Count(output, "READ npm:kettle@1.0.0/README.md  from package"); entryCount != 2 {
		t.Errorf("expected 2 package reads, got:\n%s", output)
	}
	assertContainsAll(t, h.MustRun("log", "--by-host"), "\nnpm:kettle@1.0.0  2 ")
}
