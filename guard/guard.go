// Package guard checks the destination of an untrusted URL against a network policy, and dials only checked addresses.
// Guard is a policy with its connection pool, Proxy is a forward proxy that applies policies to other programs, and Log
// records the verdicts of both.
package guard

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/upstream"
)

// Options configure a Guard. Every field is optional.
type Options struct {
	Policy       Policy
	Route        *upstream.Route // nil means no upstream proxy
	Log          *Log
	GetProxyPort func() uint16 // returns the port of the daemon's Proxy, which is always refused
}

// Guard applies one network policy. It is safe for concurrent use.
type Guard struct {
	compiledPolicy *compiledPolicy
	route          *upstream.Route
	pool           *upstream.Pool
	// allowListedPool sends plain-HTTP requests with saved headers. It dials only allow-listed addresses.
	allowListedPool *upstream.Pool
	// sandboxPool connects to servers inside a sandbox. It is separate because pool may have connections to the same
	// port of the host.
	sandboxPool           *upstream.Pool
	listInterfacePrefixes func() []netip.Prefix
	resolver              lookupFunc
	log                   *Log
	getProxyPort          func() uint16
	sandbox               *Sandbox // nil unless Sandbox.Restrict returned this guard

	policyKey, routeKey string
	policy              Policy
}

// New returns a Guard configured by o, without opening a connection. Errors have the code invalid_config.
func New(o Options) (*Guard, error) {
	compiled, err := o.Policy.compile()
	if err != nil {
		return nil, errcode.Errorf(errcode.InvalidConfig, "backends.network: %w", err).WithHint("run: webagentd doctor")
	}
	if o.Route == nil {
		if o.Route, err = upstream.New(upstream.Options{}); err != nil {
			return nil, err
		}
	}
	if o.GetProxyPort == nil {
		o.GetProxyPort = func() uint16 { return 0 }
	}
	g := &Guard{
		compiledPolicy: compiled,
		route:          o.Route,
		resolver:       newResolver(compiled.dnsServers),
		log:            o.Log,
		getProxyPort:   o.GetProxyPort,
		policyKey:      computePolicyKey(o.Route.Key(), *compiled),
		routeKey:       computeRouteKey(o.Route, compiled),
		policy:         o.Policy,
	}
	g.listInterfacePrefixes = systemInterfaces.listPrefixes
	g.createPools()
	return g, nil
}

func (g *Guard) createPools() {
	g.pool = g.route.NewPool(g.newPoolDialer(g.resolveAndCheck))
	g.allowListedPool = g.route.NewPool(g.newPoolDialer(g.resolveAllowListed))
}

// Key returns a digest of the network policy and the upstream proxy settings. It is stable across restarts.
func (g *Guard) Key() string { return g.policyKey }

// Route returns the upstream route of g, which is also used for user-configured endpoints.
func (g *Guard) Route() *upstream.Route { return g.route }

// HasCustomCA reports whether g trusts root certificates in addition to the system's.
func (g *Guard) HasCustomCA() bool { return g.route.HasCustomCA() }

// CloseIdleConnections closes the idle connections of g and its Route. Both remain usable.
func (g *Guard) CloseIdleConnections() {
	g.pool.CloseIdleConnections()
	g.allowListedPool.CloseIdleConnections()
	g.route.CloseIdleConnections()
}

// RoundTrip checks req against the policy and sends it, without following redirects or decompressing. Errors are
// *errcode.Error.
func (g *Guard) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	t, err := parseURLTarget(req.URL)
	if err == nil {
		resp, _, err = g.sendAndLog(req, t, getCaller(req.Context()))
	}
	if err != nil && req.Body != nil {
		req.Body.Close()
	}
	return resp, err
}

// sendAndLog sends req to t and logs the result for caller. The returned address is zero if only the upstream proxy
// resolved t.
func (g *Guard) sendAndLog(req *http.Request, t dialTarget, caller Caller) (*http.Response, netip.Addr, error) {
	resp, addr, err := g.sendRequest(req, t)
	entry := LogEntry{Method: req.Method, URL: formatLogURL(t, req.URL, caller.buildRequestMask(req.Header))}
	if err == nil {
		entry.Status = resp.StatusCode
	}
	g.log.recordRequest(caller, entry, t, addr, err)
	return resp, addr, err
}

func (g *Guard) sendRequest(req *http.Request, t dialTarget) (resp *http.Response, addr netip.Addr, err error) {
	pool := g.pool
	resolve := g.resolveAndCheck
	if t.scheme == "http" && hasSavedHeaders(req.Context()) {
		pool = g.allowListedPool
		resolve = g.resolveAllowListed
	} else if g.sandbox.servesTarget(t) {
		pool = g.sandboxPool
	}
	if req.URL.Hostname() != t.name {
		req = withCanonicalHost(req, t)
	}
	// A request to localhost is tunnelled, because only CONNECT distinguishes the proxy's status code from the server's.
	if g.proxyResolvesName(t) && g.selectProxy(t).Forwards(t.scheme) && !t.isLocalMachine() && !t.addr.IsUnspecified() {
		addrs, err := resolve(req.Context(), t)
		if err != nil {
			return nil, addr, err
		}
		resp, err = g.pool.Forward(req)
		return resp, getFirstAddr(addrs), err
	}
	resp, conn, err := pool.Send(req)
	if conn != nil {
		addr = getRemoteAddr(conn)
	}
	return resp, addr, err
}

// withCanonicalHost returns a copy of req with the host in t, so that no proxy or server parses the host differently.
func withCanonicalHost(req *http.Request, t dialTarget) *http.Request {
	req = req.Clone(req.Context())
	req.URL.Host = t.formatAuthority()
	req.Host = req.URL.Host
	return req
}

// formatAuthority returns t as host:port, without the port if it is the default of t.scheme.
func (t dialTarget) formatAuthority() string {
	if t.scheme == "https" {
		return strings.TrimSuffix(t.String(), ":443")
	}
	return strings.TrimSuffix(t.String(), ":80")
}

func (g *Guard) newPoolDialer(resolve targetResolver) upstream.Dialer {
	return func(ctx context.Context, scheme, address string) (net.Conn, error) {
		t, err := parseAddressTarget(scheme, address)
		if err != nil {
			return nil, err
		}
		conn, addr, err := g.dialResolved(ctx, t, resolve)
		if err != nil {
			return nil, err
		}
		return &checkedConn{Conn: conn, remoteAddr: net.TCPAddrFromAddrPort(netip.AddrPortFrom(addr, t.port))}, nil
	}
}

// checkedConn reports the checked address as its RemoteAddr, even if the socket connects to the upstream proxy.
type checkedConn struct {
	net.Conn
	remoteAddr *net.TCPAddr
}

func (c *checkedConn) RemoteAddr() net.Addr { return c.remoteAddr }
func (c *checkedConn) NetConn() net.Conn    { return c.Conn }
func (c *checkedConn) CloseWrite() error    { return c.Conn.(halfCloser).CloseWrite() }

func getRemoteAddr(conn net.Conn) netip.Addr {
	remoteAddr, _ := conn.RemoteAddr().(*net.TCPAddr)
	return remoteAddr.AddrPort().Addr()
}

func getFirstAddr(addrs []netip.Addr) netip.Addr {
	if len(addrs) == 0 {
		return netip.Addr{}
	}
	return addrs[0]
}
