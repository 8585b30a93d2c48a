package upstream

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func newRoute(t *testing.T, o Options) *Route {
	t.Helper()
	r, err := New(o)
	testkit.RequireNoError(t, err)
	t.Cleanup(r.CloseIdleConnections)
	return r
}

func sendGet(ctx context.Context, r *Route, url string) (status int, err error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	resp, err := r.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

// startRawServer starts a server that reads one request per connection, writes respond(request line) and closes.
func startRawServer(t *testing.T, respond func(line string) string) (addr string) {
	listener := testkit.Listen(t, testkit.EndpointIP)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				_, _ = io.WriteString(conn, respond(req.Method+" "+req.RequestURI))
			}
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestParseProxy(t *testing.T) {
	for raw, expected := range map[string]string{
		"proxy.corp:3128": "http://proxy.corp:3128", "HTTPS://[::1]:8443/": "https://[::1]:8443/",
		" socks5h://localhost ": "socks5://localhost",
	} {
		if actual, err := ParseProxy(raw); err != nil || actual.String() != expected {
			t.Errorf("%q returned %v, %v", raw, actual, err)
		}
	}
	for raw, expected := range map[string]string{
		"http://me:secret@proxy": "backends.proxy.password", "me:secret@proxy:1": "backends.proxy.username",
		"http://me:1/secret@proxy": "not a proxy URL",
		"http://me:secret%@proxy":  "not a proxy URL", "socks4://proxy": "socks5://", "proxy:99999": "port",
		"http://": "not a proxy URL", "$(id):1": "not a proxy URL",
	} {
		if _, err := ParseProxy(raw); err == nil || !strings.Contains(err.Error(), expected) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%q returned %v, expected %q", raw, err, expected)
		}
	}
}

func TestProxySelection(t *testing.T) {
	variables := api.Variables{
		"HTTPS_PROXY": "upper:1", "https_proxy": "https://me:pw@lower", "ALL_PROXY": "socks5://all",
		"NO_PROXY": "Corp.test, .dot.test *.star.test,port.test:8443,10.0.0.0/8,::1,0.1",
	}
	const lowerCaseProxy = "https://lower:443"
	variablesRoute := newRoute(t, Options{Variables: variables})
	configuredRoute := newRoute(t, Options{ProxyURL: "config:2", Variables: variables})
	for target, expected := range map[string]string{
		"corp.test:443": "", "a.corp.test.:443": "", "a.dot.test:443": "", "a.star.test:443": "", "port.test:8443": "",
		"10.1.2.3:443": "", "[::1]:443": "",
		"notcorp.test:443": lowerCaseProxy, "port.test:443": lowerCaseProxy, "127.0.0.1:443": lowerCaseProxy,
		"localhost:443": lowerCaseProxy,
	} {
		host, port, _ := net.SplitHostPort(target)
		if actual := variablesRoute.SelectProxy("https", host, port).String(); actual != expected {
			t.Errorf("the proxy for %s is %q, expected %q", target, actual, expected)
		}
		if actual := configuredRoute.SelectProxy("https", host, port).String(); actual != "http://config:2" {
			t.Errorf("the proxy for %s is %q despite the config", target, actual)
		}
	}
	if actual := variablesRoute.SelectProxy("http", "a.test", "80").String(); actual != "socks5://all:1080" {
		t.Errorf("the proxy for http is %q", actual)
	}
}

func TestInvalidOptionsAreRejected(t *testing.T) {
	for _, o := range []Options{
		{ProxyURL: "ftp://proxy"}, {Variables: api.Variables{"ALL_PROXY": "socks4://proxy"}}, {RootCertificates: "not PEM"},
	} {
		if _, err := New(o); errcode.CodeOf(err) != errcode.InvalidConfig {
			t.Errorf("%+v returned %v", o, err)
		}
	}
}

func TestTunnelPreservesDataAfterConnectResponse(t *testing.T) {
	addr := startRawServer(t, func(string) string { return "HTTP/1.0 200 OK\r\nVia: test\r\n\r\nSSH-2.0" })
	conn, err := newRoute(t, Options{ProxyURL: addr}).SelectProxy("https", "", "").DialTunnel(t.Context(), "site.test:22")
	testkit.RequireNoError(t, err)
	defer conn.Close()
	if actual, err := io.ReadAll(conn); string(actual) != "SSH-2.0" {
		t.Errorf("got %q, %v", actual, err)
	}
}

func TestTunnelStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	addr := startRawServer(t, func(string) string { cancel(); <-t.Context().Done(); return "" })
	_, err := newRoute(t, Options{ProxyURL: addr}).SelectProxy("https", "", "").DialTunnel(ctx, "site.test:443")
	if errcode.CodeOf(err) != errcode.ProxyFailed {
		t.Errorf("got %v", err)
	}
}

func TestErrorsNameCauseWithoutSecrets(t *testing.T) {
	ca := testkit.NewCA(t)
	site := testkit.ListenForbidden(t)
	startStatusServer := func(text string) string {
		return startRawServer(t, func(string) string { return "HTTP/1.1 " + text + "\r\nContent-Length: 0\r\n\r\n" })
	}
	echoServer := startRawServer(t, func(line string) string { return line + "\r\n\r\n" })
	untrustedServer := ca.Serve(testkit.EndpointIP, testkit.NewStaticHandler("text/plain", ""))
	for _, c := range []struct {
		proxy, url string
		code       errcode.Code
		text       string
	}{
		{"", "http://" + testkit.ReserveAddr(t, testkit.EndpointIP), errcode.ConnectFailed, "connection refused"},
		{"", "http://" + echoServer, errcode.ConnectFailed, "not valid HTTP"},
		{"", untrustedServer, errcode.ConnectFailed, "caFile"},
		{untrustedServer, "https://" + site, errcode.ProxyFailed, "caFile"},
		{untrustedServer, "http://" + site, errcode.ProxyFailed, "caFile"},
		{testkit.ReserveAddr(t, testkit.EndpointIP), "http://" + site, errcode.ProxyFailed, "connection refused"},
		{echoServer, "http://" + site, errcode.ProxyFailed, "no valid HTTP response"},
		{echoServer, "https://" + site, errcode.ProxyFailed, "no valid HTTP response"},
		{startStatusServer("407 x"), "http://" + site, errcode.ProxyFailed, "407"},
		{startStatusServer("407 x"), "https://" + site, errcode.ProxyFailed, "407"},
		{startStatusServer("403 x"), "https://" + site, errcode.ProxyFailed, "403 Forbidden"},
		{startStatusServer("503 x"), "https://" + site, errcode.ProxyFailed, "backends.proxy.noProxy"},
	} {
		_, err := sendGet(t.Context(), newRoute(t, Options{ProxyURL: c.proxy, Username: "me", Password: "secret"}),
			c.url+"/?key=secret")
		if errcode.CodeOf(err) != c.code {
			t.Fatalf("%+v returned %v", c, err)
		}
		if text := err.Error() + errcode.AsError(err).Hint; !strings.Contains(text, c.text) ||
			strings.Contains(text, "secret") {
			t.Errorf("%+v returned %q", c, text)
		}
	}
}

func TestRejectedLocalEndpointSuggestsNoProxy(t *testing.T) {
	proxy := startRawServer(t,
		func(string) string { return "HTTP/1.1 503 x\r\nX-Squid-Error: 1\r\nContent-Length: 0\r\n\r\n" })
	endpoint := testkit.ServeEndpoint(t, testkit.NewStaticHandler("text/plain", ""))
	_, err := sendGet(t.Context(), newRoute(t, Options{Variables: api.Variables{"http_proxy": proxy}}), endpoint)
	if errcode.CodeOf(err) != errcode.ProxyFailed ||
		!strings.HasSuffix(errcode.AsError(err).Hint, "noProxy "+testkit.EndpointIP) {
		t.Errorf("got %#v", err)
	}
	routeWithNoProxy := newRoute(t,
		Options{Variables: api.Variables{"http_proxy": proxy}, NoProxy: []string{testkit.EndpointIP}})
	if status, err := sendGet(t.Context(), routeWithNoProxy, endpoint); status != http.StatusOK {
		t.Errorf("following the hint returned %d, %v", status, err)
	}
}

func TestDoVerifiesHostnameAndIgnoresRedirects(t *testing.T) {
	ca := testkit.NewCA(t)
	route := newRoute(t, Options{RootCertificates: ca.PEM})
	redirectHandler := http.RedirectHandler("http://"+testkit.ListenForbidden(t), http.StatusFound).ServeHTTP
	if status, err := sendGet(t.Context(), route, ca.Serve(testkit.EndpointIP, redirectHandler)); status != http.StatusFound {
		t.Errorf("got %d, %v", status, err)
	}
	_, err := sendGet(t.Context(), route, ca.Serve(testkit.EndpointIP, redirectHandler, "other.test"))
	if errcode.CodeOf(err) != errcode.ConnectFailed {
		t.Errorf("another host's certificate returned %v", err)
	}
}
