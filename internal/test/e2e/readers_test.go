package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// startProxiedHome starts a daemon whose upstream proxy sends every connection to handler, which serves hosts. They count as
// public: no address is allow-listed, and only the proxy resolves their names.
func startProxiedHome(t *testing.T, handler http.HandlerFunc, hosts ...string) *testkit.Home {
	ca := testkit.NewCA(t)
	dns := testkit.NewDNS(t)
	origin := strings.TrimPrefix(ca.Serve(testkit.PublicIP, handler, hosts...), "https://")
	proxy := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) { newTunnelHandler(w, origin) })
	return testkit.Start(t, fmt.Sprintf(`{"backends": {"proxy": {"url": %q}, "network": {"allowRanges": [],
		"trustProxyDns": true, "caFile": %q, "dnsServers": [%q]},
		"headless": {"provider": "off"}}}`,
		proxy, ca.File, dns.Addr))
}

// startProxiedSite calls startProxiedHome for hosts, with a site whose handler paths begin with the host name.
func startProxiedSite(t *testing.T, hosts ...string) (*testkit.Home, *browserSite) {
	site := newBrowserSite(t)
	return startProxiedHome(t, func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = r.Host + r.URL.Path
		site.serve(w, r)
	}, hosts...), site
}

func newJSONHandler(format string, args ...any) http.HandlerFunc {
	return testkit.NewStaticHandler("application/json", fmt.Sprintf(format, args...))
}

// assertCallCount asserts that site received expected requests whose path starts with prefix.
func assertCallCount(t *testing.T, site *browserSite, prefix string, expected int) {
	t.Helper()
	if actual := strings.Count("\n"+site.formatRequests(), "\n"+prefix); actual != expected {
		t.Errorf("%d calls to %s, expected %d:\n%s", actual, prefix, expected, site.formatRequests())
	}
}

// setClientKey makes h's later requests send key as the variable name.
func setClientKey(h *testkit.Home, name, key string) {
	h.Client.Close()
	h.Client = &client.Client{Name: "test", Home: h.Paths.Home, NoStart: true, Variables: api.Variables{name: key}}
}

func readRecordedFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(testkit.RequireSharedPath(t, "reference/responses/"+name))
	testkit.RequireNoError(t, err)
	return data
}

// replayRecording returns a handler that replays response n of the named recording.
func replayRecording(t *testing.T, name string, n int) http.HandlerFunc {
	data := readRecordedFile(t, name)
	if data[0] != '[' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	var exchanges []struct {
		Status  int
		Headers map[string]string
		Body    json.RawMessage
	}
	testkit.RequireNoError(t, json.Unmarshal(data, &exchanges))
	var header []string
	for name, value := range exchanges[n].Headers {
		header = append(header, name, value)
	}
	return newResponseHandler(exchanges[n].Status, string(exchanges[n].Body), header...)
}

// fetchFullPage fetches url with fresh, asserts its method, and returns its URL, title, content and caveats as text.
func fetchFullPage(t *testing.T, h *testkit.Home, method api.Method, url string) string {
	t.Helper()
	request := api.FetchRequest{URL: url, Fresh: true, View: api.View{MaxChars: new(0)}}
	request.Timeout = 5 * testkit.Timeout.Seconds()
	reply, err := client.Call(t.Context(), h.Client, api.Fetch, request)
	if err != nil || reply.Method != method {
		t.Fatalf("%s: expected method %s, got %v and %+v", url, method, err, reply)
	}
	return fmt.Sprintf("url: %s\ntitle: %s\n%s\ncaveats: %s", reply.URL, reply.Title, reply.Content, reply.Caveats)
}
