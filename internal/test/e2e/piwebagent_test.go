package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// writePiWebAgentFile writes text as the project's pi-web-agent config, and trusts it.
func writePiWebAgentFile(t *testing.T, h *testkit.Home, text string) {
	t.Helper()
	testkit.WriteFile(t, filepath.Join(h.Project, ".pi/extensions/pi-web-agent/config.json"), text)
	testkit.WaitUntil(t, "the trust command to read the file", func() bool { return h.Run("trust", "--yes").Status == 0 })
}

// The files have the keys that pi-web-agent 1.19.0 writes, plus some that it might add.
func TestPiWebAgentConfigLoadsAndConverts(t *testing.T) {
	t.Parallel()
	const toolResult = `{"result": {"content": [{"text": "{\"results\": [{\"url\": \"https://a.test/\", \"title\": \"From Parallel\"}]}"}]}}`
	endpoint, requests := startRecordingProvider(t, toolResult)
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"baseUrls": {"parallel-ai": %q}}}}`, endpoint))
	writePiWebAgentFile(t, h, `{
		"defaultMode": "verbose",
		"tools": {"web_explore": {"mode": "preview"}},
		"results": {"lengthLimit": "short", "pageStore": "off", "cleared": ["lengthLimit"]},
		"addedLater": true,
		"backends": {
			"cleared": ["search.endpoints.degoog", "headless.executablePath"],
			"search": {"provider": "parallel", "fanout": {"mode": "off", "providers": ["degoog", "keenable", "context", "firecrawl", "parallel"]}},
			"headless": {"provider": "local-browser"},
			"network": {"allowPorts": [8080]},
			"repositories": {"clone": false}
		}
	}`)
	for _, query := range []string{"before", "after"} {
		assertContainsAll(t, h.MustRun("search", query), "From Parallel")
		assertContainsAll(t, requests.String(), `"objective":"`+query)
		assertContainsAll(t, strings.Join(strings.Fields(h.MustRun("show")), " "), "search.provider project parallel-ai",
			"defaultMode project verbose", "web_explore.mode project preview", "keenable, context, firecrawl, parallel-ai")
		if query == "before" {
			assertContainsAll(t, h.MustRun("show"), "ignored results: a pi-web-agent setting")
			assertContainsAll(t, h.MustRun("set", "--scope", "project", "search.keyHeader", "K"), "not copied",
				"results", "backends.repositories")
		}
	}
	if problems := testkit.MustCall(h, api.Config, api.Common{Project: h.Project}).Problems; len(problems) > 0 {
		t.Errorf("the converted file has problems: %+v", problems)
	}
}

func TestPiWebAgentUnsupportedProviderFailsOnlySearches(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{}`, nil)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page text"))
	writePiWebAgentFile(t, fixture.Home,
		`{"backends": {"search": {"provider": "future", "fallback": "duckduckgo", "fanout": {"mode": "on"}}}}`)
	for _, engine := range []string{"", "auto", "tavily"} {
		request := api.SearchRequest{Common: api.Common{Project: fixture.Project}, Query: "q", Engine: engine, Fallback: true}
		fixture.assertFailure(request, api.NoBackend, `"future"`, "does not support")
	}
	assertContainsAll(t, fixture.MustRun("fetch", site), "page text")
	assertContainsAll(t, fixture.Run("doctor").Stdout, "search backend: future failed")
	fixture.assertCalls("")

	writePiWebAgentFile(t, fixture.Home,
		`{"backends": {"search": {"provider": "exa", "fanout": {"mode": "on", "providers": ["future"]}}}}`)
	assertContainsAll(t, fixture.Run("search", "q").Stderr, `no answer from "future"`)
	fixture.assertCalls("exa")
}

func TestPiWebAgentUnsupportedFetchAndBrowserProvidersAreSkipped(t *testing.T) {
	t.Parallel()
	fixture := startSearchFixture(t, `{}`, nil)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page text"))
	writePiWebAgentFile(t, fixture.Home, `{
		"presentation": {"cleared": ["tools.web_explore"]},
		"backends": {
			"search": {"provider": "exa", "fanout": {"mode": "adaptive"}},
			"fetch": {"baseUrl": "http://`+testkit.ListenForbidden(t)+`", "provider": "future-reader"},
			"headless": {"provider": "remote-cdp"}
		}
	}`)
	assertContainsAll(t, fixture.MustRun("fetch", site), "page text")
	fixture.MustRun("search", "q")
	fixture.assertCalls("exa")
	settings := fixture.MustRun("show")
	assertContainsAll(t, settings, "ignored backends.fetch", "future-reader", "ignored backends.headless.provider", "remote-cdp")
	assertContainsNone(t, settings, testkit.ForbiddenIP)

	assertContainsAll(t, fixture.MustRun("set", "--scope", "project", "search.keyHeader", "K"), "not copied", "backends.fetch")
	assertContainsNone(t, fixture.MustRun("show"), "ignored")
}

func TestPiWebAgentTypoInSecuritySettingIsRejected(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	for i, text := range []string{
		`{"backend": {}}`, `{"proxy": {}}`, `{"backends": {"proxi": {}}}`, `{"backends": {"proxy": {"uri": "p:1"}}}`,
		`{"backends": {"network": {"denyHost": []}}}`, `{"backends": {"network": {"blockedDomains": []}}}`,
		`{"backends": {"fetch": {"provider": "firecrawll"}}}`,
	} {
		project := filepath.Join(h.Project, fmt.Sprint(i))
		testkit.WriteFile(t, filepath.Join(project, ".pi/extensions/pi-web-agent/config.json"), text)
		testkit.MustFail(h, api.Engines, api.Common{Project: project}, api.InvalidConfig)
	}
}

func TestBrowserPathVariableNeverComesFromRequest(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/html", "<p>A page."))
	isBrowserStarted := func() bool {
		browser := filepath.Join(testkit.TempDir(t), "browser")
		testkit.RequireNoError(t, os.WriteFile(browser, []byte("#!/bin/sh\n: >\"$0.started\"\n"), 0o700))
		h.Env = append(h.Env, api.BrowserPathVariable+"="+browser)
		h.Run("fetch", "--render", "always", "--fresh", site)
		_, err := os.Stat(browser + ".started")
		return err == nil
	}
	if !isBrowserStarted() {
		t.Error("the daemon ignored the variable of the client that started it")
	}
	if isBrowserStarted() {
		t.Error("the daemon ran a program that a request named")
	}
}
