package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/guard"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func formatNetworkConfig(format string, args ...any) string {
	return `{"backends": {"network": {` + fmt.Sprintf(format, args...) + `}}}`
}

// replaceIPWithName replaces the test IP address in address, a URL or host:port, with name.
func replaceIPWithName(address, name string) string {
	return strings.NewReplacer(testkit.PublicIP, name, testkit.ForbiddenIP, name, testkit.EndpointIP, name).
		Replace(address)
}

func newUncachedFetch(url string) api.FetchRequest {
	return api.FetchRequest{URL: url, Fresh: true, Render: api.RenderNever}
}

func getProxyURL(t *testing.T, h *testkit.Home, project string) *url.URL {
	address, err := url.Parse(testkit.MustCall(h, api.Proxy, api.Common{Project: project}).URL)
	testkit.RequireNoError(t, err)
	return address
}

// getThroughProxy sends a GET for url through proxy, on a new connection.
func getThroughProxy(t *testing.T, proxy *url.URL, url string) (status int, body string) {
	t.Helper()
	resp, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}}).Get(url)
	testkit.RequireNoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	testkit.RequireNoError(t, err)
	return resp.StatusCode, string(text)
}

func TestGuardCheckReturnsVerdictWithoutConnecting(t *testing.T) {
	t.Parallel()
	dnsServer := testkit.NewDNS(t)
	forbiddenAddress := testkit.ListenForbidden(t)
	dnsServer.Set("open.test", testkit.ForbiddenIP)
	dnsServer.Set("mixed.test", testkit.PublicIP, testkit.ForbiddenIP)
	h := testkit.Start(t, formatNetworkConfig(`"dnsServers": [%q], "allowHosts": ["open.test"]`, dnsServer.Addr))

	assertContainsAll(t, h.MustRun("check", "http://"+replaceIPWithName(forbiddenAddress, "open.test")), "allow: ",
		"allowHosts", "addresses: 127.0.0.3")
	refusalOutput := h.Run("check", "http://"+replaceIPWithName(forbiddenAddress, "mixed.test"))
	assertContainsAll(t, fmt.Sprint("status ", refusalOutput.Status, refusalOutput.Stdout), "status 1",
		"refuse: mixed.test: 127.0.0.3 is a loopback address", "allowRanges", "127.0.0.2 127.0.0.3")
	_, reply := h.SendRaw("POST", "/v1/check", `{"url": "file:///etc/passwd"}`)
	assertContainsAll(t, reply, `"verdict":"invalid"`, `"addresses":[]`)
	testkit.MustFail(h, api.Check, api.CheckRequest{URL: "http://absent.test/"}, api.DNSFailed)
}

func TestGuardBlocksDNSRebindingAndRedirects(t *testing.T) {
	t.Parallel()
	dnsServer := testkit.NewDNS(t)
	forbiddenAddress := testkit.ListenForbidden(t)
	h := testkit.Start(t, formatNetworkConfig(`"dnsServers": [%q]`, dnsServer.Addr))
	proxy := getProxyURL(t, h, "")

	// The site uses the same port as the forbidden listener, so they differ only in IP address.
	siteListener, err := net.Listen("tcp", replaceIPWithName(forbiddenAddress, testkit.PublicIP))
	testkit.RequireNoError(t, err)
	site := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://"+forbiddenAddress, http.StatusFound)
		}
		_, _ = io.WriteString(w, "the public site")
	})}
	go func() { _ = site.Serve(siteListener) }()
	defer site.Close()

	dnsServer.Set("mixed.test", testkit.PublicIP, testkit.ForbiddenIP)
	for _, name := range []string{"fetch.test", "port.test"} {
		dnsServer.SetSequence(name, []string{testkit.PublicIP}, []string{testkit.ForbiddenIP})
	}
	formatURL := func(name string) string { return "http://" + replaceIPWithName(forbiddenAddress, name) }
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, newUncachedFetch(formatURL("fetch.test"))).Content, "the public site")
	_, body := getThroughProxy(t, proxy, formatURL("port.test"))
	assertContainsAll(t, body, "the public site")
	for _, url := range []string{
		formatURL("fetch.test"), formatURL("port.test"), formatURL("mixed.test"), formatURL(testkit.PublicIP) + "/away",
	} {
		testkit.MustFail(h, api.Fetch, newUncachedFetch(url), api.AddressRefused)
		if status, body := getThroughProxy(t, proxy, url); status != http.StatusForbidden {
			t.Errorf("%s through the port: %d %s", url, status, body)
		}
	}
}

func TestGuardTokenSelectsProjectPolicy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"),
		formatNetworkConfig(`"denyHosts": [%q]`, testkit.PublicIP))
	_, body := getThroughProxy(t, getProxyURL(t, h, h.Project), site)
	assertContainsAll(t, body, "denyHosts")
	if _, body := getThroughProxy(t, getProxyURL(t, h, testkit.TempDir(t)), site); body != "page" {
		t.Errorf("another project got %q", body)
	}

	proxy := getProxyURL(t, h, h.Project)
	testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"),
		formatNetworkConfig(`"allowHosts": ["localhost"]`))
	testkit.WaitUntil(t, "the token to wait for trust", func() bool {
		status, body := getThroughProxy(t, proxy, site)
		return status == http.StatusForbidden && strings.Contains(body, "webagentd trust")
	})
	assertContainsAll(t, h.MustRun("log", "--refused", "-n", "1"), "config.json")
}

func TestGuardLogRecordsRequestsWithoutSecrets(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	forbiddenAddress := testkit.ListenForbidden(t)
	var followedOutput testkit.Buffer
	follower := h.Command("log", "-f", "--refused")
	follower.Stdout = &followedOutput
	testkit.RequireNoError(t, follower.Start())
	defer func() {
		_ = follower.Process.Kill()
		_ = follower.Wait()
	}()

	h.MustRun("fetch", strings.Replace(site, "//", "//me:secret@", 1)+"/doc;secret?key=secret#secret")
	proxy := getProxyURL(t, h, "/other")
	getThroughProxy(t, proxy, "http://"+forbiddenAddress+"/admin?key=secret")

	var entries []guard.LogEntry
	for line := range strings.Lines(h.MustRun("log", "--json")) {
		var entry guard.LogEntry
		testkit.RequireNoError(t, json.Unmarshal([]byte(line), &entry))
		entries = append(entries, entry)
	}
	assertContainsAll(t, fmt.Sprintf("%+v", entries), "Verdict:allowed Method:GET URL:"+site+"/doc Host:127.0.0.2",
		"Address:127.0.0.2 Status:200 Reason: Project:"+h.Project+" Client:cli", "Verdict:refused",
		"Reason:127.0.0.3 is a loopback address Project:/other Client:Go-http-client/1.1")
	testkit.WaitUntil(t, "log -f to show the refusal",
		func() bool { return strings.Contains(followedOutput.String(), forbiddenAddress+"/admin") })
	for _, output := range []string{
		followedOutput.String(), h.MustRun("log", "-n", "1"), h.MustRun("log", "--project", h.Project),
	} {
		if strings.Count(output, "\n") != 1 {
			t.Errorf("expected one entry, got:\n%s", output)
		}
	}
	file, err := os.ReadFile(guard.BuildLogPath(h.Paths.State))
	testkit.RequireNoError(t, err)
	if token, _ := proxy.User.Password(); strings.Contains(string(file), "secret") ||
		strings.Contains(string(file), token) {
		t.Errorf("the log contains a secret:\n%s", file)
	}
	if actual := testkit.MustCall(h, api.Status, api.Common{}).Guard; actual != (api.GuardStatus{Allowed: 1, Refused: 1}) {
		t.Errorf("status counts %+v", actual)
	}
}
