package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const oneSearchResultJSON = `{"results": [{"url": "https://site.test/", "title": "A result", "content": "text"}]}`

func startDoctorHome(t *testing.T, addresses []string, objects ...string) *testkit.Home {
	return testkit.Start(t, append([]string{buildDoctorConfig(t, addresses)}, objects...)...)
}

// buildDoctorConfig returns a config with a working SearXNG, no browser, and a DNS server that resolves every name to
// addresses.
func buildDoctorConfig(t *testing.T, addresses []string) string {
	dns := testkit.NewDNS(t)
	if addresses != nil {
		dns.Set("*", addresses...)
	}
	return fmt.Sprintf(
		`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}, `+
			`"headless": {"provider": "off"}, "network": {"dnsServers": [%q]}}}`,
		testkit.ServeEndpoint(t, testkit.NewStaticHandler("application/json", oneSearchResultJSON)), dns.Addr)
}

func assertDoctorReport(t *testing.T, h *testkit.Home, expectedFailureCount int, parts ...string) {
	t.Helper()
	report := testkit.MustCall(h, api.Doctor, api.Common{})
	assertContainsAll(t, "\n"+report.Text, parts...)
	failureCount := 0
	for _, check := range report.Checks {
		if check.Status == api.CheckFailed {
			failureCount++
			if check.Fix == "" {
				t.Errorf("the check %s has no fix", check.Name)
			}
		}
	}
	if failureCount != expectedFailureCount || report.OK != (expectedFailureCount == 0) {
		t.Errorf("expected %d failures in:\n%s", expectedFailureCount, report.Text)
	}
}

func TestDoctorPassesWithValidSetup(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
	duckDuckGo := testkit.ServeEndpoint(t, testkit.NewStaticHandler("text/html",
		`<div id="links"><div class="result web-result"><h2><a `+
			`class="result__a" href="https://site.test/">A result</a></h2></div></div>`))
	firecrawl := testkit.ServeEndpoint(t,
		testkit.NewStaticHandler("application/json", `{"success": true, "data": {"markdown": "A page"}}`))
	h := startDoctorHome(t, []string{testkit.PublicIP}, fmt.Sprintf(`{"backends": {"search": {
		"fallback": "duckduckgo", "baseUrls": {"duckduckgo": %q}},
		"fetch": {"provider": "firecrawl", "baseUrl": %q, "fallback": "http"},
		"headless": {"provider": "local-browser"}}}`, duckDuckGo, firecrawl))
	assertContainsAll(t, "\n"+h.MustRun("doctor"), "\nbackend config: ok", "\nsearch backend: searxng ok",
		"\nsearch fallback: duckduckgo ok", "\nfetch backend: firecrawl ok", "\nfetch fallback: http",
		"\nheadless backend: local-browser ok (/", "\nnetwork allow list: 127.0.0.2/32", "\nnetwork trustProxyDns: off",
		"\nproxy: none", "\ndns: ok", "\ncache: ok", "\nservice: ", "\nunused providers: ", "brave, ", " (not set up; ")
}

func TestDoctorReportsEachProblemOnce(t *testing.T) {
	t.Parallel()
	closedAddr := testkit.ReserveAddr(t, testkit.EndpointIP)
	jsonDisabledURL := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<html><h1>Forbidden</h1></html>")
	})
	// This fake proxy responds in place of the targets, and opens no connections.
	hostNamesOnlyProxy := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			testkit.NewStaticHandler("application/json", oneSearchResultJSON)(w, r)
		} else if strings.HasPrefix(r.Host, "127.") {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	// With no proxy, doctor only checks the fake-IP addresses and does not connect to them.
	publicAddresses := []string{testkit.PublicIP}
	fakeIP := []string{"198.18.0.7"}
	for _, c := range []struct {
		name         string
		addresses    []string
		backends     string
		failureCount int
		expected     []string
	}{
		{"JSON off", publicAddresses, fmt.Sprintf(`"search": {"baseUrl": %q}`, jsonDisabledURL), 1, []string{"\nsearch backend: searxng failed", "search.formats"}},
		{"no key", publicAddresses, `"search": {"provider": "brave"}`, 1, []string{"\nsearch backend: brave failed", "BRAVE_API_KEY"}},
		{"an unreachable fallback", publicAddresses, `"search": {"fallback": "duckduckgo"}`, 0, []string{"\nsearch fallback: duckduckgo warning"}},
		{"a plan", publicAddresses, `"search": {"provider": "hedged"}`, 0, []string{"\nsearch backend: hedged (searxng, duckduckgo)", "searxng ok"}},
		{"a plan without a usable provider", publicAddresses, `"search": {"provider": "auto", "priority": ["exa"]}`, 1, []string{"\nsearch backend: exa failed"}},
		{"a dropped option", publicAddresses, `"search": {"options": {"safesearch": 9}}`, 0, []string{"\nbackend config: warning", "safesearch", "searxng ok"}},
		{"a bad file", publicAddresses, `"network": {"allowRanges": ["x"]}`, 1, []string{"\nbackend config: failed", "allowRanges", "not checked"}},
		{"no CA file", publicAddresses, `"network": {"caFile": "absent.pem"}`, 1, []string{"\nbackend config: failed", "absent.pem"}},
		{"a missing browser", publicAddresses, `"headless": {"provider": "local-browser", "path": "/absent/chrome"}`, 1, []string{"local-browser failed", "/absent/chrome"}},
		{"fake-IP", fakeIP, ``, 1, []string{"\ndns: failed", "fake-IP", "allowRanges 198.18.0.0/15"}},
		{"fake-IP, allowed", fakeIP, `"network": {"allowRanges": ["198.18.0.0/15"], "onlyHosts": ["a.test"]}`, 0, []string{"\ndns: ok (fake-IP"}},
		{"DNS without the internet", nil, ``, 0, []string{"\ndns: warning"}},
		{"an unreachable DNS server", nil, fmt.Sprintf(`"network": {"dnsServers": [%q]}`, closedAddr), 1, []string{"\ndns: failed", "dnsServers"}},
		{"an unreachable proxy", publicAddresses, fmt.Sprintf(`"proxy": {"url": %q}, "search": {"fallback": "duckduckgo"}, "fetch": {"provider": "firecrawl", "baseUrl": %q}`, closedAddr, jsonDisabledURL),
			1, []string{"\nproxy: failed", "searxng not checked", "duckduckgo not checked", "firecrawl not checked"}},
		{"a proxy that refuses addresses", publicAddresses, fmt.Sprintf(`"proxy": {"url": %q}`, hostNamesOnlyProxy), 1, []string{"\nproxy: failed", "trustProxyDns true"}},
		{"the same proxy with trustProxyDns", nil, fmt.Sprintf(`"proxy": {"url": %q}, "network": {"trustProxyDns": true}`, hostNamesOnlyProxy), 0, []string{hostNamesOnlyProxy + " ok", "the proxy resolves names"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			assertDoctorReport(
				t,
				startDoctorHome(t, c.addresses, `{"backends": {`+c.backends+`}}`),
				c.failureCount,
				c.expected...)
		})
	}
}

func TestDoctorThroughARealProxy(t *testing.T) {
	t.Parallel()
	proxy := testkit.StartTinyproxy(t, testkit.ProxyOptions{Username: "me", Password: "hunter2"})
	h := startDoctorHome(t, nil, fmt.Sprintf(`{"backends": {"proxy": {"url": %q, "username": "me"}}}`, proxy.URL))
	output := h.Run("doctor", "--json")
	var report api.DoctorReply
	if err := json.Unmarshal([]byte(output.Stdout), &report); err != nil || report.OK || output.Status != 1 {
		t.Errorf("without the password: %+v", output)
	}
	saveKey(t, h, "proxy", "hunter2")
	assertDoctorReport(t, h, 0, "\nproxy: "+proxy.URL+" ok", "searxng ok")
}

func TestDoctorEndsCooldown(t *testing.T) {
	t.Parallel()
	var hasCredit atomic.Bool
	exa := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		if !hasCredit.Load() {
			w.WriteHeader(http.StatusPaymentRequired)
			return
		}
		testkit.NewStaticHandler("application/json", oneSearchResultJSON)(w, r)
	})
	h := startDoctorHome(t, nil, fmt.Sprintf(`{"backends": {"search": {"priority": ["exa"], "baseUrls": {"exa": %q}}}}`, exa))
	saveKey(t, h, "exa", "hunter2")
	search := api.SearchRequest{Query: "q", Engine: "exa"}
	assertDoctorReport(t, h, 0, "exa (ready)")
	testkit.MustFail(h, api.Search, search, api.BackendFailed)
	hasCredit.Store(true)
	testkit.MustFail(h, api.Search, search, api.NoBackend)
	assertDoctorReport(t, h, 0, "exa ok")
	testkit.MustCall(h, api.Search, search)
}

func TestDoctorOnAnInstalledService(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t, buildDoctorConfig(t, nil))
	h.installFakeCommand("systemctl", "")
	h.MustRun("install", "service")

	h.installFakeCommand("systemctl", `echo "Failed to connect to bus" >&2; exit 1`)
	assertContainsAll(t, h.MustRun("doctor"), "service: warning: it is installed, but systemd does not respond",
		"Failed to connect to bus", "uninstall service")

	h.installFakeCommand("systemctl",
		`[ "$2" != start ] || { NOTIFY_SOCKET=/nowhere `+testkit.GetBinaryPath()+` serve >/dev/null 2>&1 & }`)
	assertContainsAll(t, h.MustRun("doctor"),
		"service: warning: it is installed, but this daemon was not started by systemd", "webagentd stop")
	h.MustRun("stop")
	assertContainsAll(t, h.MustRun("doctor"), "service: ok")
}

func TestDoctorFailsPlanWithoutUsableProviders(t *testing.T) {
	t.Parallel()
	for _, providerList := range []string{"bing", "exa"} {
		h := startDoctorHome(t, nil, `{"backends": {"search": {"provider": "auto"}}}`)
		h.Env = append(h.Env, "WEBSEARCH_PRIORITY="+providerList)
		h.MustRun("key", "import", "WEBSEARCH_PRIORITY")
		assertDoctorReport(t, h, 1, "\nsearch backend: auto failed", "WEBSEARCH_PRIORITY")
	}
}
