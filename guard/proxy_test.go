package guard

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// proxyFixture is a Proxy whose policy allows testkit.PublicIP, with one client's credentials.
type proxyFixture struct {
	*Proxy
	t       *testing.T
	guard   *Guard
	address *url.URL
}

func startProxy(t *testing.T, stateFile string) *proxyFixture {
	p := &proxyFixture{t: t}
	p.Proxy = NewProxy(ProxyOptions{StateFile: stateFile, GetGuard: func(string) (*Guard, error) { return p.guard, nil }})
	var err error
	p.guard, err = New(Options{Policy: Policy{AllowRanges: []string{testkit.PublicIP}}, GetProxyPort: p.Port})
	testkit.RequireNoError(t, err)
	t.Cleanup(p.guard.CloseIdleConnections)
	t.Cleanup(p.Close)
	p.address, err = p.URL("/project")
	testkit.RequireNoError(t, err)
	return p
}

// withCredentials returns a copy of p that authenticates as user with password.
func (p *proxyFixture) withCredentials(user, password string) *proxyFixture {
	clone := *p
	clone.address = &url.URL{Host: p.address.Host, User: url.UserPassword(user, password)}
	return &clone
}

// formatRequestHead returns a request line and headers, without the terminating blank line.
func (p *proxyFixture) formatRequestHead(method, target string) string {
	return fmt.Sprintf("%s %s HTTP/1.1\r\nHost: ignored.test\r\nProxy-Authorization: Basic %s\r\n",
		method, target, base64.StdEncoding.EncodeToString([]byte(p.address.User.String())))
}

type rawClient struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
}

func (p *proxyFixture) sendRaw(text string) *rawClient {
	conn, err := net.Dial("tcp", p.address.Host)
	testkit.RequireNoError(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	testkit.RequireNoError(p.t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
	return (&rawClient{conn.(*net.TCPConn), p.t, bufio.NewReader(conn)}).send(text)
}

func (w *rawClient) send(text string) *rawClient {
	_, err := io.WriteString(w, text)
	testkit.RequireNoError(w.t, err)
	return w
}

type rawResponse struct {
	header http.Header
	body   io.Reader
}

func (w *rawClient) expectStatus(status int) rawResponse {
	w.t.Helper()
	resp, err := http.ReadResponse(w.reader, nil) //nolint:bodyclose // Close would read the tunnel to EOF
	testkit.RequireNoError(w.t, err)
	if resp.StatusCode != status {
		w.t.Fatalf("got %s, expected %d", resp.Status, status)
	}
	return rawResponse{resp.Header, resp.Body}
}

func (p *proxyFixture) sendGet(url string, status int) rawResponse {
	p.t.Helper()
	return p.sendRaw(p.formatRequestHead("GET", url) + "\r\n").expectStatus(status)
}

func (p *proxyFixture) openTunnel(addr string) *rawClient {
	p.t.Helper()
	w := p.sendRaw(p.formatRequestHead("CONNECT", addr) + "\r\n")
	w.expectStatus(http.StatusOK)
	return w
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	text, err := io.ReadAll(r)
	testkit.RequireNoError(t, err)
	return string(text)
}

// startTCPServer calls serve for each connection to a new listener on testkit.PublicIP, and returns its host:port.
func startTCPServer(t *testing.T, serve func(*net.TCPConn)) string {
	listener := testkit.Listen(t, testkit.PublicIP)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn.(*net.TCPConn))
			}()
		}
	}()
	return listener.Addr().String()
}

func serveEcho(conn *net.TCPConn) {
	_, _ = io.Copy(struct{ io.Writer }{conn}, struct{ io.Reader }{conn})
}

func TestProxyRejectsInvalidTokens(t *testing.T) {
	p := startProxy(t, "")
	otherProxy := startProxy(t, "")
	site := startTCPServer(t, func(*net.TCPConn) { t.Error("the site was reached") })
	token, _ := p.address.User.Password()
	otherToken, _ := otherProxy.address.User.Password()
	signature := token[:base64.RawURLEncoding.EncodedLen(signatureBytes)]
	for _, invalidToken := range []string{
		"", "guess", otherToken, signature, signature + base64.RawURLEncoding.EncodeToString([]byte("/other")),
	} {
		client := p.withCredentials(DefaultUser, invalidToken)
		client.sendRaw(client.formatRequestHead("CONNECT", site) + "\r\n").expectStatus(http.StatusProxyAuthRequired)
		actual := client.sendGet("http://"+site, http.StatusProxyAuthRequired).header.Get("Proxy-Authenticate")
		if !strings.HasPrefix(actual, "Basic") {
			t.Errorf("the challenge is %q", actual)
		}
	}
}

func TestProxyAuthenticatesEveryRequest(t *testing.T) {
	p := startProxy(t, "")
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", ""))
	w := p.sendRaw(p.formatRequestHead("GET", site) + "\r\n")
	w.expectStatus(http.StatusOK)
	w.send("GET " + site + " HTTP/1.1\r\nHost: x\r\n\r\n").expectStatus(http.StatusProxyAuthRequired)
}

func TestProxyErrorResponsesNameCause(t *testing.T) {
	p := startProxy(t, "")
	forbiddenAddr := testkit.ListenForbidden(t)
	_, forbiddenPort, _ := net.SplitHostPort(forbiddenAddr)
	for _, c := range []struct {
		target string
		status int
		text   string
	}{
		{forbiddenAddr, 403, "127.0.0.3 is a loopback address"},
		{"0x7f.3:" + forbiddenPort, 403, "allowRanges"},
		{"[::ffff:7f00:3]:" + forbiddenPort, 403, "loopback"},
		{p.address.Host, 403, "own proxy port"},
		{testkit.ReserveAddr(t, testkit.PublicIP), 502, "connection refused"},
		{"127.0.0.256:80", 400, "not a valid URL"},
	} {
		for _, request := range []string{
			p.formatRequestHead("GET", "http://"+c.target+"/") + "\r\n",
			p.formatRequestHead("CONNECT", c.target) + "\r\nearly bytes",
		} {
			if text := readAll(t, p.sendRaw(request).expectStatus(c.status).body); !strings.Contains(text, c.text) {
				t.Errorf("the response to %.30q is %q", request, text)
			}
		}
	}
	p.sendGet("ftp://"+forbiddenAddr+"/", http.StatusBadRequest)
	p.sendGet("/", http.StatusBadRequest)
}

func TestProxyURLRemainsValidAfterRestartUnlessPortIsInUse(t *testing.T) {
	stateFile := filepath.Join(t.TempDir(), "proxy.json")
	site := startTCPServer(t, serveEcho)
	originalProxy := startProxy(t, stateFile)
	originalProxy.Close()
	resumedProxy := NewProxy(originalProxy.options)
	testkit.RequireNoError(t, resumedProxy.Resume())
	originalProxy.openTunnel(site)
	resumedProxy.Close()

	conflictingListener, err := net.Listen("tcp", originalProxy.address.Host)
	testkit.RequireNoError(t, err)
	defer conflictingListener.Close()
	relocatedProxy := startProxy(t, stateFile)
	relocatedProxy.openTunnel(site)
	oldToken, _ := originalProxy.address.User.Password()
	relocatedProxy.withCredentials(DefaultUser, oldToken).sendGet("http://"+site, http.StatusProxyAuthRequired)
}

func TestSessionWorksOnlyWhileBound(t *testing.T) {
	p := startProxy(t, "")
	site := startTCPServer(t, serveEcho)
	forbiddenAddr := testkit.ListenForbidden(t)
	session, err := p.NewSession()
	testkit.RequireNoError(t, err)
	browser := p.withCredentials(session.Credentials())
	browser.sendGet(session.PrimeURL(), http.StatusOK)
	browser.sendGet("http://"+site, http.StatusForbidden)

	ctx, cancel := context.WithCancel(t.Context())
	session.Bind(ctx, p.guard)
	tunnel := browser.openTunnel(site)
	browser.sendGet("http://"+forbiddenAddr, http.StatusForbidden)
	for host, expected := range map[string]errcode.Code{
		testkit.ForbiddenIP: errcode.AddressRefused, forbiddenAddr: errcode.AddressRefused, testkit.ForbiddenIP + ":1": "",
		site: "",
	} {
		if err := session.LastError(host); errcode.CodeOf(err) != expected {
			t.Errorf("%s: expected %q, got %v", host, expected, err)
		}
	}

	cancel()
	tunnel.expectReset()
	browser.sendGet(session.PrimeURL(), http.StatusProxyAuthRequired)
}

func TestConnectionLimitReturns429(t *testing.T) {
	p := startProxy(t, "")
	site := startTCPServer(t, serveEcho)
	var lastConnection *proxyConnection
	for range MaxTunnels {
		pc := newTunnelConnection(&authorization{}, dialTarget{})
		testkit.RequireNoError(t, p.openConnection(pc, http.MethodConnect, ""))
		if lastConnection != nil {
			defer p.connections.remove(lastConnection)
		}
		lastConnection = pc
	}
	p.sendRaw(p.formatRequestHead("CONNECT", site) + "\r\n").expectStatus(http.StatusTooManyRequests)
	p.connections.remove(lastConnection)
	p.openTunnel(site)
}
