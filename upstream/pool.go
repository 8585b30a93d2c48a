package upstream

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/internal/base/errcode"
)

// DialTimeout is the timeout for establishing a connection, and separately for its TLS handshake.
const DialTimeout = 15 * time.Second

const (
	idleTimeout            = 90 * time.Second
	maxIdleConnections     = 256
	maxResponseHeaderBytes = 256 << 10
)

// Dialer connects to address, a host:port, for requests with scheme.
type Dialer func(ctx context.Context, scheme, address string) (net.Conn, error)

// Pool sends requests over the connections of one Dialer. A reused connection is not dialled again, so a Pool must
// never be shared between policies.
type Pool struct {
	route                                           *Route
	httpTransport, httpsTransport, forwardTransport *hedgingTransport
}

// NewPool returns a Pool that connects with dial, uses the TLS configuration of r, and does not decompress bodies.
func (r *Route) NewPool(dial Dialer) *Pool { return r.newPool(dial, false) }

func (r *Route) newPool(dial Dialer, decompress bool) *Pool {
	newTemplate := func(scheme string, dial Dialer) *http.Transport {
		return &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				return dial(ctx, scheme, address)
			},
			TLSClientConfig:     r.tlsConfig.Clone(),
			TLSHandshakeTimeout: DialTimeout,
			ForceAttemptHTTP2:   scheme == "https",
			// The ping detects a broken idle connection.
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: idleTimeout / 3},
			DisableCompression:     !decompress,
			IdleConnTimeout:        idleTimeout,
			MaxIdleConns:           maxIdleConnections,
			MaxIdleConnsPerHost:    maxIdleConnections,
			MaxResponseHeaderBytes: maxResponseHeaderBytes,
		}
	}
	p := &Pool{
		route:          r,
		httpTransport:  newHedgingTransport(newTemplate("http", dial)),
		httpsTransport: newHedgingTransport(newTemplate("https", dial)),
	}
	if proxy := r.proxies["http"]; proxy.Forwards("http") {
		forwardTemplate := newTemplate("http", func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, DialTimeout)
			defer cancel()
			return proxy.dial(ctx)
		})
		// Always http: proxy.dial adds TLS itself, so that a failed handshake is reported as the proxy's.
		forwardTemplate.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.address, User: proxy.credentials})
		p.forwardTransport = newHedgingTransport(forwardTemplate)
	}
	return p
}

// Send sends req over a connection from the Dialer. conn is that connection, or nil if there was none. Errors are
// *errcode.Error.
func (p *Pool) Send(req *http.Request) (resp *http.Response, conn net.Conn, err error) {
	transport := p.httpTransport
	if req.URL.Scheme == "https" {
		transport = p.httpsTransport
	}
	resp, conn, err = transport.sendRequest(req)
	if err != nil {
		return nil, conn, ExplainError(req.URL.Host, err)
	}
	return resp, conn, nil
}

// Forward sends the plain-HTTP req to the proxy by host name, without using the Dialer. Proxy.Forwards must be true.
// Errors are *errcode.Error.
func (p *Pool) Forward(req *http.Request) (*http.Response, error) {
	proxy := p.route.proxies["http"]
	resp, _, err := p.forwardTransport.sendRequest(req)
	if err != nil {
		if codedErr := ExplainError(req.URL.Host, err); codedErr.Code != errcode.ConnectFailed {
			return nil, codedErr
		}
		return nil, proxy.newProxyError("sent no valid HTTP response", err)
	}
	if isProxyError(resp) {
		resp.Body.Close()
		return nil, proxy.newRejectionError(req.URL.Host, resp.StatusCode)
	}
	return resp, nil
}

// isProxyError reports whether the status code or a header of resp identifies it as a proxy's error page.
func isProxyError(resp *http.Response) bool {
	return resp.StatusCode == http.StatusProxyAuthRequired || resp.StatusCode >= 400 &&
		(resp.Header.Get("X-Squid-Error") != "" || strings.HasPrefix(resp.Header.Get("Server"), "tinyproxy") ||
			strings.Contains(resp.Header.Get("Proxy-Status"), "error="))
}

// CloseIdleConnections closes the connections that no request is using.
func (p *Pool) CloseIdleConnections() {
	p.httpTransport.CloseIdleConnections()
	p.httpsTransport.CloseIdleConnections()
	if p.forwardTransport != nil {
		p.forwardTransport.CloseIdleConnections()
	}
}
