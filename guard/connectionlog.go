package guard

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"webagentd/internal/base/digest"
	"webagentd/internal/base/sliceutil"
	"webagentd/upstream"
)

// Endpoint is the host, port and IP address of one request. It is stored as JSON.
type Endpoint struct {
	Host string     `json:"Host"`
	Port uint16     `json:"Port"`
	Addr netip.Addr `json:"Addr,omitzero"` // zero if only an upstream proxy resolved Host
}

// NewEndpoint returns the host and port of u as an Endpoint with a zero Addr.
func NewEndpoint(u *url.URL) Endpoint {
	t, _ := parseURLTarget(u) // on error the host is empty, which every policy refuses
	return Endpoint{Host: t.name, Port: t.port}
}

// ConnectionLog lists the connected and the refused endpoints of the requests for one page. It is stored with the page,
// so that they can be checked against another policy.
type ConnectionLog struct {
	Connected []Endpoint `json:"Reached,omitempty"`
	Refused   []Endpoint `json:"Refused,omitempty"`
}

// ConnectionRecorder records the endpoints of requests. It is safe for concurrent use.
type ConnectionRecorder struct {
	mu          sync.Mutex
	connections ConnectionLog
}

// WithRecorder returns a copy of ctx and a recorder of the requests that use that copy, including those of a
// ProxySession that is bound to it.
func WithRecorder(ctx context.Context) (context.Context, *ConnectionRecorder) {
	caller := getCaller(ctx)
	caller.recorder = new(ConnectionRecorder)
	return WithCaller(ctx, caller), caller.recorder
}

// Snapshot returns a copy of the recorded endpoints.
func (t *ConnectionRecorder) Snapshot() ConnectionLog {
	t.mu.Lock()
	defer t.mu.Unlock()
	return ConnectionLog{Connected: slices.Clone(t.connections.Connected), Refused: slices.Clone(t.connections.Refused)}
}

// Merge records the endpoints in connections.Connected.
func (t *ConnectionRecorder) Merge(connections ConnectionLog) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, endpoint := range connections.Connected {
		t.connections.Connected = sliceutil.AppendUnique(t.connections.Connected, endpoint)
	}
}

// MergeConnectionLog records the endpoints in connections.Connected on the recorder in ctx, if there is one.
func MergeConnectionLog(ctx context.Context, connections ConnectionLog) {
	if recorder := getCaller(ctx).recorder; recorder != nil {
		recorder.Merge(connections)
	}
}

// recordResult appends destination and addr to Connected if err is nil, and to Refused if err is a *RefusedError. The
// receiver may be nil.
func (t *ConnectionRecorder) recordResult(destination dialTarget, addr netip.Addr, err error) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		t.connections.Refused = sliceutil.AppendUnique(t.connections.Refused,
			Endpoint{destination.name, destination.port, refusal.Addr})
	} else if err == nil {
		t.connections.Connected = sliceutil.AppendUnique(t.connections.Connected,
			Endpoint{destination.name, destination.port, addr})
	}
}

// RouteKey returns a digest of the settings that determine which server a name resolves to: the proxy, the DNS servers
// and the root certificates. Cached pages are shared only between guards with equal keys. The key is stored, so its
// format must not change.
func (g *Guard) RouteKey() string { return g.routeKey }

func computeRouteKey(route *upstream.Route, r *compiledPolicy) string {
	keyParts := []string{route.Key(), strconv.FormatBool(r.trustProxyDNS)}
	for _, server := range r.dnsServers {
		keyParts = append(keyParts, server.String())
	}
	sum := digest.Of(keyParts...)
	return hex.EncodeToString(sum[:keyDigestBytes])
}

// AllowsAllConnected reports whether g's policy allows every endpoint in r.Connected. It does not use the network.
func (g *Guard) AllowsAllConnected(r ConnectionLog) bool {
	return !slices.ContainsFunc(r.Connected, func(c Endpoint) bool { return !g.allowsEndpoint(c) })
}

// AllowsAnyRefused reports whether g's policy allows any endpoint in r.Refused.
func (g *Guard) AllowsAnyRefused(r ConnectionLog) bool {
	return slices.ContainsFunc(r.Refused, g.allowsEndpoint)
}

func (g *Guard) allowsEndpoint(c Endpoint) bool {
	h, err := parseHost(c.Host)
	t := dialTarget{parsedHost: h, port: c.Port}
	addr := cmp.Or(c.Addr, h.addr)
	if isSandboxAddr(addr) {
		return g.sandbox != nil && addr == g.sandbox.loopbackAddr
	}
	if g.sandbox.servesTarget(t) {
		return false // c was recorded outside the sandbox, for a different server on the same port
	}
	return err == nil && g.checkName(t) == nil && (!addr.IsValid() || g.checkAddress(t, addr) == nil)
}
