// Package upstream connects directly or through the user's proxy. It applies no policy: Route.Do is for endpoints that
// the user configured, and every other URL must go through package guard.
package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// The environment variables for the proxy's credentials, used if the config has none.
const (
	UsernameVariable = "PI_WEB_AGENT_PROXY_USERNAME"
	PasswordVariable = "PI_WEB_AGENT_PROXY_PASSWORD"
)

// Options configure a Route. The zero value connects directly and trusts the system's certificates.
type Options struct {
	ProxyURL           string // if empty, the proxy variables are used
	Username, Password string
	NoProxy            []string // hosts that bypass the proxy, in the syntax of NO_PROXY
	RootCertificates   string   // additional root certificates, PEM-encoded
	Variables          api.Variables
}

// Route is one egress configuration with its connection pool. It is safe for concurrent use.
type Route struct {
	proxies     map[string]*Proxy // maps the scheme of a target URL to its proxy
	bypassRules bypassList
	tlsConfig   *tls.Config
	key         string
	pool        *Pool
}

// New returns a Route configured by o, without opening a connection. Errors have the code invalid_config.
func New(o Options) (*Route, error) {
	r := &Route{tlsConfig: &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}}
	if err := r.addRootCertificates(o.RootCertificates); err != nil {
		return nil, err
	}
	if err := r.selectProxies(o); err != nil {
		return nil, err
	}
	if len(r.proxies) > 0 {
		r.bypassRules = append(r.bypassRules, parseBypassList(strings.Join(o.NoProxy, ","))...)
	}
	sum := sha256.Sum256(fmt.Appendf([]byte(o.RootCertificates), "%q %q %q", r.proxies["http"].formatWithCredentials(),
		r.proxies["https"].formatWithCredentials(), r.bypassRules))
	r.key = hex.EncodeToString(sum[:12])
	r.pool = r.newPool(r.dialByName, true)
	return r, nil
}

// addRootCertificates makes r trust the PEM certificates in roots in addition to the system's.
func (r *Route) addRootCertificates(roots string) (err error) {
	if roots == "" {
		return nil
	}
	if r.tlsConfig.RootCAs, err = x509.SystemCertPool(); err != nil {
		return errcode.Errorf(errcode.InvalidConfig, "reading the system's certificates: %w", err)
	}
	if !r.tlsConfig.RootCAs.AppendCertsFromPEM([]byte(roots)) {
		return errcode.Errorf(errcode.InvalidConfig, "caFile contains no certificate").
			WithHint("set backends.network.caFile to a PEM file of root certificates, or unset it")
	}
	return nil
}

func (r *Route) selectProxies(o Options) error {
	var user *url.Userinfo
	if name := cmp.Or(o.Username, o.Variables[UsernameVariable]); name != "" {
		user = url.UserPassword(name, cmp.Or(o.Password, o.Variables[PasswordVariable]))
	}
	if o.ProxyURL != "" {
		address, err := ParseProxy(o.ProxyURL)
		if err != nil {
			return errcode.Errorf(errcode.InvalidConfig, "backends.proxy.url: %w", err).
				WithHint("correct it, or run: webagentd unset backends.proxy.url")
		}
		proxy := newProxy(address, user, r.tlsConfig)
		r.proxies = map[string]*Proxy{"http": proxy, "https": proxy}
		return nil
	}
	r.proxies = map[string]*Proxy{}
	for _, scheme := range []string{"http", "https"} {
		name := findProxyVariable(o.Variables, scheme)
		if name == "" {
			continue
		}
		address, err := parseProxy(o.Variables[name])
		if err != nil {
			return errcode.Errorf(errcode.InvalidConfig, "%s: %w", name, err).
				WithHint("correct or unset the variable, or set backends.proxy.url, which overrides it")
		}
		r.proxies[scheme] = newProxy(address, cmp.Or(address.User, user), r.tlsConfig)
		r.bypassRules = parseBypassList(cmp.Or(o.Variables["no_proxy"], o.Variables["NO_PROXY"]))
	}
	return nil
}

// Key returns a digest of the proxy configuration, including credentials. It is stable across restarts.
func (r *Route) Key() string { return r.key }

// HasCustomCA reports whether r trusts root certificates in addition to the system's.
func (r *Route) HasCustomCA() bool { return r.tlsConfig.RootCAs != nil }

// SelectProxy returns the proxy for requests to scheme, host and port, or nil for a direct connection.
func (r *Route) SelectProxy(scheme, host, port string) *Proxy {
	if r.bypassRules.matches(host, port) {
		return nil
	}
	return r.proxies[scheme]
}

// Do sends req to a configured endpoint without following redirects. Errors are *errcode.Error (proxy_failed,
// dns_failed, connect_failed, timeout), and contain only the host and port of req.URL.
func (r *Route) Do(req *http.Request) (*http.Response, error) {
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req = req.Clone(req.Context())
		req.SetBasicAuth(user.Username(), password)
	}
	var resp *http.Response
	var err error
	if r.SelectProxy(req.URL.Scheme, req.URL.Hostname(), GetPort(req.URL)).Forwards(req.URL.Scheme) {
		resp, err = r.pool.Forward(req)
	} else {
		resp, _, err = r.pool.Send(req)
	}
	if errors.As(err, new(*RejectionError)) && isLocalHost(req.URL.Hostname()) {
		return nil, r.ExplainLocalTarget(req.URL.Hostname(), err)
	}
	return resp, err
}

// CloseIdleConnections closes the idle connections of r, which remains usable.
func (r *Route) CloseIdleConnections() { r.pool.CloseIdleConnections() }

func (r *Route) dialByName(ctx context.Context, scheme, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, DialTimeout)
	defer cancel()
	host, port, _ := net.SplitHostPort(address) // http.Transport always passes a valid host:port
	if proxy := r.SelectProxy(scheme, host, port); proxy != nil {
		return proxy.DialTunnel(ctx, address)
	}
	return DialDirect(ctx, address)
}

// DialDirect connects to address, a host:port, without a proxy.
func DialDirect(ctx context.Context, address string) (net.Conn, error) {
	// One keep-alive probe per minute prevents NAT mappings from expiring. Using the system's default Interval and
	// Count saves two system calls.
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: time.Minute, Interval: -1, Count: -1}}
	return dialer.DialContext(ctx, "tcp", address)
}

// GetPort returns the port of u, or the default port of its scheme.
func GetPort(u *url.URL) string {
	if port := u.Port(); port != "" {
		return port
	}
	switch u.Scheme {
	case "https":
		return "443"
	case "socks5":
		return "1080"
	}
	return "80"
}
