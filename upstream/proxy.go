package upstream

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	socks "golang.org/x/net/proxy"
)

const maxProxyReplyBytes = 32 << 10

// Proxy is the user's upstream proxy: HTTP, HTTPS or SOCKS5.
type Proxy struct {
	scheme      string
	address     string // host:port
	credentials *url.Userinfo
	tlsConfig   *tls.Config
}

// ParseProxy parses raw, the configured proxy URL. The scheme defaults to http. Errors do not include raw, which may
// contain a password.
func ParseProxy(raw string) (*url.URL, error) {
	u, err := parseProxy(raw)
	if err == nil && u.User != nil {
		return nil, fmt.Errorf("credentials inside the URL are never sent; move them to backends.proxy.username and "+
			"backends.proxy.password, or to %s and %s",
			UsernameVariable, PasswordVariable)
	}
	return u, err
}

func parseProxy(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Host, "!$&'()*+,;=<>\" ") ||
		strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("not a proxy URL such as http://127.0.0.1:7890")
	}
	if u.Scheme == "socks5h" {
		u.Scheme = "socks5" // trustProxyDns, not the scheme, selects remote name resolution
	}
	if u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "socks5" {
		return nil, fmt.Errorf("a proxy URL starts with http://, https:// or socks5://, not %s://", u.Scheme)
	}
	if port, err := strconv.ParseUint(GetPort(u), 10, 16); err != nil || port == 0 {
		return nil, errors.New("the proxy's port must be from 1 to 65535")
	}
	return u, nil
}

func newProxy(u *url.URL, user *url.Userinfo, config *tls.Config) *Proxy {
	config = config.Clone()
	config.ServerName = u.Hostname()
	return &Proxy{scheme: u.Scheme, address: net.JoinHostPort(u.Hostname(), GetPort(u)), credentials: user, tlsConfig: config}
}

// String returns the proxy URL without credentials, or "" if p is nil.
func (p *Proxy) String() string {
	if p == nil {
		return ""
	}
	return p.scheme + "://" + p.address
}

// HasCredentials reports whether p has a user name and password.
func (p *Proxy) HasCredentials() bool { return p != nil && p.credentials != nil }

func (p *Proxy) formatWithCredentials() string {
	if p == nil {
		return ""
	}
	return p.String() + " " + p.credentials.String()
}

// Forwards reports whether a request with scheme is sent to p in absolute form rather than through a tunnel.
func (p *Proxy) Forwards(scheme string) bool {
	return p != nil && p.scheme != "socks5" && scheme == "http"
}

// DialTunnel opens a connection to target, a host:port, through the proxy. Errors are proxy_failed.
func (p *Proxy) DialTunnel(ctx context.Context, target string) (net.Conn, error) {
	conn, err := p.dial(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	if p.scheme == "socks5" {
		err = p.handshakeSOCKS(conn, target)
	} else {
		err = p.handshakeHTTP(conn, target)
	}
	if !stop() {
		return nil, p.newProxyError("did not respond", ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *Proxy) dial(ctx context.Context) (conn net.Conn, err error) {
	if p.scheme == "https" {
		conn, err = (&tls.Dialer{Config: p.tlsConfig}).DialContext(ctx, "tcp", p.address)
	} else {
		conn, err = DialDirect(ctx, p.address)
	}
	if err != nil {
		return nil, p.newProxyError("cannot be reached", err)
	}
	return conn, nil
}

func (p *Proxy) handshakeHTTP(conn net.Conn, target string) error {
	req := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: target},
		Host:   target,
		Header: http.Header{"User-Agent": {"webagentd"}},
	}
	if p.credentials != nil {
		password, _ := p.credentials.Password()
		req.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(p.credentials.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return p.newProxyError("closed the connection", err)
	}
	head, err := readResponseHead(conn)
	if err != nil {
		return p.newProxyError("sent no valid HTTP response", err)
	}
	resp, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), req)
	if err != nil {
		return p.newProxyError("sent no valid HTTP response", errors.New("its reply is malformed"))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return p.newRejectionError(target, resp.StatusCode)
	}
	return nil
}

// readResponseHead reads conn up to a blank line, one byte at a time, because the following bytes belong to the tunnel.
func readResponseHead(conn io.Reader) ([]byte, error) {
	head := make([]byte, 0, 128)
	for len(head) < maxProxyReplyBytes {
		head = append(head, 0)
		if _, err := io.ReadFull(conn, head[len(head)-1:]); err != nil {
			return nil, err
		}
		if bytes.HasSuffix(head, []byte("\n\r\n")) || bytes.HasSuffix(head, []byte("\n\n")) {
			return head, nil
		}
	}
	return nil, errors.New("its reply is too long")
}

func (p *Proxy) handshakeSOCKS(conn net.Conn, target string) error {
	var auth *socks.Auth
	if p.credentials != nil {
		password, _ := p.credentials.Password()
		auth = &socks.Auth{User: p.credentials.Username(), Password: password}
	}
	dialer, err := socks.SOCKS5("tcp", p.address, auth, existingConnDialer{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", target)
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "authentication"): // the SOCKS library returns untyped errors
		return p.newAuthenticationError("SOCKS5")
	default:
		return p.newProxyError("did not connect to "+target, &RejectionError{Reason: findRootCause(err).Error()})
	}
}

// existingConnDialer supplies an open connection to the SOCKS library, so that the tunnel remains a *net.TCPConn.
type existingConnDialer struct{ conn net.Conn }

func (c existingConnDialer) Dial(_, _ string) (net.Conn, error) { return c.conn, nil }
