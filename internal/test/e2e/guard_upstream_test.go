package e2e

import (
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

var upstreamProxyStarters = map[string]func(testkit.T, testkit.ProxyOptions) *testkit.Proxy{
	"squid":     testkit.StartSquid,
	"tinyproxy": testkit.StartTinyproxy,
}

func formatProxyConfig(url, username, password string) string {
	return fmt.Sprintf(`{"backends": {"proxy": {"url": %q, "username": %q, "password": %q}}}`, url, username, password)
}

// echoRequestDetails responds with the request's Host, Proxy-Authorization, SNI and protocol.
func echoRequestDetails(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "host=%s credentials=%q", r.Host, r.Header.Get("Proxy-Authorization"))
	if r.TLS != nil {
		fmt.Fprintf(w, " sni=%s %s", r.TLS.ServerName, r.Proto)
	}
}

func trimScheme(url string) string { return url[strings.Index(url, "//")+2:] }

func waitForProxyLog(t *testing.T, proxy *testkit.Proxy, text string) {
	t.Helper()
	testkit.WaitUntil(t, "the upstream to log "+text, func() bool { return strings.Contains(proxy.Log(), text) })
}

func TestGuardUpstreamReceivesCheckedAddress(t *testing.T) {
	t.Parallel()
	for name, start := range upstreamProxyStarters {
		for _, o := range []testkit.ProxyOptions{{}, {Username: "me", Password: "secret"}} {
			t.Run(name+"/"+o.Username, func(t *testing.T) {
				t.Parallel()
				proxy := start(t, o)
				dnsServer := testkit.NewDNS(t)
				ca := testkit.NewCA(t)
				dnsServer.Set("site.test", testkit.PublicIP)
				httpURL := testkit.ServeSite(t, echoRequestDetails)
				httpsURL := ca.Serve(testkit.PublicIP, echoRequestDetails, "site.test")
				searxng := testkit.ServeEndpoint(t, testkit.NewStaticHandler("application/json",
					`{"results": [{"url": "https://site.test/", "title": "Hit", "content": "words"}]}`))
				h := testkit.Start(t, formatProxyConfig(proxy.URL, o.Username, o.Password),
					formatNetworkConfig(`"dnsServers": [%q], "caFile": %q`, dnsServer.Addr, ca.File),
					fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, searxng))

				assertContainsAll(t,
					testkit.MustCall(h, api.Fetch, newUncachedFetch(replaceIPWithName(httpsURL, "site.test"))).Content,
					"host=site.test:", `credentials="" sni=site.test HTTP/2`)
				_, body := getThroughProxy(t, getProxyURL(t, h, ""), replaceIPWithName(httpURL, "site.test"))
				assertContainsAll(t, body, "host=site.test:", `credentials=""`)
				tunnelledURL := testkit.ServeSite(t, echoRequestDetails)
				if !openProxyTunnel(t, getProxyURL(t, h, ""), replaceIPWithName(tunnelledURL, "site.test"))() {
					t.Error("the tunnel transferred no data")
				}
				assertContainsAll(t, h.MustRun("search", "words"), "Hit")
				testkit.MustFail(h, api.Fetch, newUncachedFetch("http://"+testkit.ListenForbidden(t)), api.AddressRefused)

				h.MustRun("stop")
				for _, request := range []string{
					"CONNECT " + trimScheme(httpsURL), "CONNECT " + trimScheme(httpURL),
					"CONNECT " + trimScheme(tunnelledURL), searxng + "/search",
				} {
					waitForProxyLog(t, proxy, request)
				}
				if strings.Contains(proxy.Log(), "site.test") {
					t.Errorf("the upstream proxy received the host name:\n%s", proxy.Log())
				}
			})
		}
	}
}

func TestGuardUpstreamFailsClosed(t *testing.T) {
	t.Parallel()
	for name, start := range upstreamProxyStarters {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.ServeSite(t, func(http.ResponseWriter, *http.Request) { t.Error("the site was reached") })
			proxy := start(t, testkit.ProxyOptions{Username: "me", Password: "secret", DefaultPortRules: true})
			h := testkit.Start(t)
			for expected, variables := range map[string]api.Variables{
				"connection refused":   {"ALL_PROXY": testkit.ReserveAddr(t, testkit.EndpointIP)},
				"requires a user name": {"ALL_PROXY": proxy.URL},
				"did not accept the user name": {
					"ALL_PROXY": proxy.URL, "PI_WEB_AGENT_PROXY_USERNAME": "me",
					"PI_WEB_AGENT_PROXY_PASSWORD": "not-the-secret",
				},
				"backends.network.trustProxyDns": {"ALL_PROXY": "me:secret@" + trimScheme(proxy.URL)},
			} {
				command := h.Command("fetch", "--json", site)
				for name, value := range variables {
					command.Env = append(command.Env, name+"="+value)
				}
				output := testkit.Run(t, command).Stdout
				assertContainsAll(t, output, "proxy_failed", expected)
				if strings.Contains(output, "secret") {
					t.Errorf("the password appears in %s", output)
				}
			}
		})
	}
}

func TestGuardTrustedUpstreamReceivesHostNames(t *testing.T) {
	t.Parallel()
	dnsServer := testkit.NewDNS(t)
	forbiddenAddress := testkit.ListenForbidden(t)
	dnsServer.Set("lan.test", testkit.ForbiddenIP)
	squid := testkit.StartSquid(t, testkit.ProxyOptions{
		Hosts:      map[string]string{"inner.test": testkit.PublicIP, "lan.test": testkit.ForbiddenIP},
		Directives: "acl named dstdomain -n .test\nhttp_access deny !named",
	})
	ca := testkit.NewCA(t)
	httpURL := testkit.ServeSite(t, echoRequestDetails)
	httpsURL := ca.Serve(testkit.PublicIP, echoRequestDetails, "inner.test")
	h := testkit.Start(t, formatProxyConfig(squid.URL, "", ""),
		formatNetworkConfig(`"dnsServers": [%q], "caFile": %q`, dnsServer.Addr, ca.File))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, newUncachedFetch(httpsURL), api.ProxyFailed).Hint, "trustProxyDns")
	assertContainsAll(t,
		testkit.MustFail(h, api.Fetch, newUncachedFetch(replaceIPWithName(httpsURL, "inner.test")), api.DNSFailed).Hint,
		"trustProxyDns")

	h.MustRun("set", "backends.network.trustProxyDns", "true")
	for _, site := range []string{httpURL, httpsURL} {
		assertContainsAll(t,
			testkit.MustCall(h, api.Fetch, newUncachedFetch(replaceIPWithName(site, "inner.test"))).Content,
			"host=inner.test:")
	}
	waitForProxyLog(t, squid, "GET "+replaceIPWithName(httpURL, "inner.test"))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, newUncachedFetch(httpURL), api.ProxyFailed).Message, "403")
	for _, host := range []string{
		forbiddenAddress, replaceIPWithName(forbiddenAddress, "lan.test"), replaceIPWithName(forbiddenAddress, "localhost"),
	} {
		testkit.MustFail(h, api.Fetch, newUncachedFetch("http://"+host), api.AddressRefused)
		testkit.MustFail(h, api.Fetch, newUncachedFetch("https://"+host), api.AddressRefused)
	}
}

func TestGuardUpstreamOverTLSAndSOCKS(t *testing.T) {
	t.Parallel()
	ca := testkit.NewCA(t)
	dnsServer := testkit.NewDNS(t)
	tinyproxy := testkit.StartTinyproxy(t, testkit.ProxyOptions{Username: "me", Password: "secret"})
	dnsServer.Set("site.test", testkit.PublicIP)
	tlsListener := tls.NewListener(testkit.Listen(t, testkit.EndpointIP),
		&tls.Config{Certificates: []tls.Certificate{ca.Issue(testkit.EndpointIP)}})
	socks := testkit.Listen(t, testkit.EndpointIP)
	go forwardConnections(tlsListener, func(net.Conn) string { return trimScheme(tinyproxy.URL) })
	go forwardConnections(socks, acceptSOCKSHandshake)
	site := replaceIPWithName(testkit.ServeSite(t, echoRequestDetails), "site.test")
	h := testkit.Start(t, formatProxyConfig("", "me", "secret"),
		formatNetworkConfig(`"dnsServers": [%q], "caFile": %q`, dnsServer.Addr, ca.File))
	for _, url := range []string{"https://" + tlsListener.Addr().String(), "socks5://" + socks.Addr().String()} {
		h.MustRun("set", "backends.proxy.url", url)
		assertContainsAll(t, testkit.MustCall(h, api.Fetch, newUncachedFetch(site)).Content, "host=site.test:")
		if !openProxyTunnel(t, getProxyURL(t, h, ""), site)() {
			t.Errorf("the tunnel through %s transferred no data", url)
		}
	}
	h.MustRun("set", "backends.proxy.username", "other")
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, newUncachedFetch(site), api.ProxyFailed).Message, "did not accept")
}

// forwardConnections relays each connection on listener to the address that handshake returns.
func forwardConnections(listener net.Listener, handshake func(net.Conn) string) {
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		go func() {
			defer client.Close()
			if origin, err := net.Dial("tcp", handshake(client)); err == nil {
				go func() { _, _ = io.Copy(origin, client); origin.Close() }()
				_, _ = io.Copy(client, origin)
			}
		}()
	}
}

// acceptSOCKSHandshake performs the SOCKS5 handshake on conn (RFC 1928 and 1929). It accepts only the credentials
// me:secret and an IPv4 target.
func acceptSOCKSHandshake(conn net.Conn) (target string) {
	readBytes := func(n byte) []byte {
		b := make([]byte, n)
		_, _ = io.ReadFull(conn, b)
		return b
	}
	readBytes(readBytes(2)[1])
	_, _ = conn.Write([]byte{5, 2})
	if user, password := readBytes(readBytes(2)[1]), readBytes(readBytes(1)[0]); string(user) != "me" ||
		string(password) != "secret" {
		_, _ = conn.Write([]byte{1, 1})
		return ""
	}
	_, _ = conn.Write([]byte{1, 0})
	request := readBytes(10)
	if request[3] != 1 {
		return ""
	}
	_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(request[4:8])), binary.BigEndian.Uint16(request[8:])).String()
}

func TestGuardKeepsUpstreamWhenVariablesAreOverwritten(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	tinyproxy := testkit.StartTinyproxy(t, testkit.ProxyOptions{})
	site := testkit.ServeSite(t, echoRequestDetails)
	bypassedURL := testkit.ServeSite(t, echoRequestDetails)
	h.Env = append(h.Env, "http_proxy="+tinyproxy.URL, "NO_PROXY="+trimScheme(bypassedURL))
	h.MustRun("fetch", bypassedURL)
	expectedHint := "webagentd key import http_proxy NO_PROXY; or without them: " +
		"webagentd set backends.proxy.url " + tinyproxy.URL
	for _, args := range [][]string{{"proxy"}, {"run", "--", "echo", "ran"}} {
		if output := h.Run(args...); output.Status != 1 || output.Stdout != "" || !strings.Contains(output.Stderr, expectedHint) {
			t.Errorf("%v returned %+v", args, output)
		}
	}

	// The variables now refer to the guard's proxy, which must not cause a loop or override the saved upstream proxy.
	h.MustRun("key", "import", "http_proxy", "NO_PROXY")
	assertContainsAll(t, runShellScript(t, h, `eval "$(webagentd proxy)"; curl -sS "$1"`, bypassedURL).Stdout, "host=127.0.0.2")
	output := runShellScript(t, h, `eval "$(webagentd proxy)"; webagentd run -- "$0" fetch "$1"`, site)
	assertContainsAll(t, output.Stdout+output.Stderr, "host=127.0.0.2")
	waitForProxyLog(t, tinyproxy, "CONNECT "+trimScheme(site))
	if logOutput := h.MustRun("log"); strings.Contains(logOutput, "CONNECT") ||
		strings.Contains(tinyproxy.Log(), trimScheme(bypassedURL)) {
		t.Errorf("the guard logged:\n%s\nand the upstream:\n%s", logOutput, tinyproxy.Log())
	}
}

func TestGuardAttributesProxyStatusAndHonoursNoProxy(t *testing.T) {
	t.Parallel()
	proxyURL := testkit.ServeEndpoint(t, http.NotFound)
	devServer := replaceIPWithName(testkit.ServeEndpoint(t, testkit.NewStaticHandler("text/plain", "dev server")), "localhost")
	h := testkit.Start(t, formatProxyConfig(proxyURL, "", ""), formatNetworkConfig(`"allowHosts": ["localhost"]`))
	for _, trustProxyDNS := range []string{"false", "true"} {
		h.MustRun("set", "network.trustProxyDns", trustProxyDNS)
		failure := testkit.MustFail(h, api.Fetch, newUncachedFetch(devServer), api.ProxyFailed)
		assertContainsAll(t, failure.Message+failure.Hint, "the proxy "+proxyURL, "404",
			"set --add backends.proxy.noProxy localhost")
	}

	assertContainsAll(t, h.Run("set", "--add", "proxy.noProxy", "http://localhost/").Stderr, "is not a host or range")
	h.MustRun("set", "--add", "backends.proxy.noProxy", "localhost")
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, newUncachedFetch(devServer)).Content, "dev server")
	testkit.MustFail(h, api.Fetch, newUncachedFetch(testkit.ServeSite(t, echoRequestDetails)), api.HTTPStatus)
}
