package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"webagentd/guard"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// startTerminatingProxy starts an upstream proxy that responds to the request in each tunnel without dialling the
// target. requests receives one line per request, with the CONNECT target and the Cookie header.
func startTerminatingProxy(t *testing.T) (proxyURL string, requests *testkit.Buffer) {
	requests = new(testkit.Buffer)
	proxyURL = testkit.ServeEndpoint(t, func(w http.ResponseWriter, connect *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			return
		}
		fmt.Fprintf(requests, "%s cookie=%s\n", connect.Host, request.Header.Get("Cookie"))
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\npage")
	})
	return proxyURL, requests
}

func TestGuardSendsSavedHeadersOverHTTPOnlyToAllowListedAddress(t *testing.T) {
	t.Parallel()
	const publicIP, cookie = "93.184.216.34", "session=s3cr3t-Value-1"
	dns := testkit.NewDNS(t)
	proxyURL, requests := startTerminatingProxy(t)
	h := testkit.Start(t, formatProxyConfig(proxyURL, "", ""), formatNetworkConfig(`"dnsServers": [%q]`, dns.Addr))
	dns.SetSequence("failing.test", nil, []string{publicIP})
	dns.SetSequence("rebinding.test", []string{testkit.PublicIP}, []string{publicIP})
	dns.Set("mixed.test", publicIP, testkit.PublicIP)
	for _, origin := range []string{"http://failing.test", "http://rebinding.test", "http://mixed.test"} {
		saveHeaders(t, h, "Cookie: "+cookie, origin)
	}

	testkit.MustCall(h, api.Fetch, newUncachedFetch("http://failing.test/"))
	assertContainsAll(t, h.Run("fetch", "http://rebinding.test/").Stderr, "saved headers go over plain HTTP only")
	testkit.MustCall(h, api.Fetch, newUncachedFetch("http://mixed.test/"))

	expected := publicIP + ":80 cookie=\n" + testkit.PublicIP + ":80 cookie=" + cookie + "\n"
	if requests.String() != expected {
		t.Errorf("the proxy received:\n%sexpected:\n%s", requests, expected)
	}
}

func TestGuardLogMasksSessionValues(t *testing.T) {
	t.Parallel()
	const savedValue, renewedValue = "Saved9f8e7d6c5b", "Renewed1a2b3c4d"
	otherSite := testkit.ServeSite(t, http.RedirectHandler("http://"+savedValue+".test/", http.StatusFound).ServeHTTP)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: renewedValue})
			http.Redirect(w, r, "/s/"+savedValue+"/"+renewedValue, http.StatusFound)
		default:
			// savedValue spans the offset at which the log truncates a path.
			http.Redirect(w, r, otherSite+"/"+strings.Repeat("x", 285)+savedValue+"/end", http.StatusFound)
		}
	})
	h := testkit.Start(t)
	saveHeaders(t, h, "Cookie: session="+savedValue, site)
	testkit.MustFail(h, api.Fetch, newUncachedFetch(site), api.DNSFailed)

	logText, err := os.ReadFile(guard.BuildLogPath(h.Paths.State))
	testkit.RequireNoError(t, err)
	assertContainsAll(t, string(logText), site+"/s/***", otherSite, "***.test")
	assertContainsNone(t, strings.ToLower(string(logText)), "saved9f", "renewed1a")
}
