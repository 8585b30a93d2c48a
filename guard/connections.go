package guard

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"webagentd/internal/base/errcode"
)

// MaxTunnels is the maximum number of concurrent tunnels and plain-HTTP requests in the proxy.
const MaxTunnels = 8192

// proxyConnection is one tunnel or plain-HTTP request, from its authorization until it closes.
type proxyConnection struct {
	auth        *authorization
	target      dialTarget
	guard       *Guard // the Guard that allowed the connection
	caller      Caller
	reloadCount uint64 // connectionSet.reloadCount before guard was looked up
	ctx         context.Context
	cancel      func()                     // cancels ctx; for a plain-HTTP request, it also resets the client's connection
	addr        atomic.Pointer[netip.Addr] // nil until connected
	tunnel      atomic.Pointer[tunnel]
	isRemoved   atomic.Bool
}

// newTunnelConnection returns a connection to t for auth. Its context has no parent, so it need not be cancelled.
func newTunnelConnection(auth *authorization, t dialTarget) *proxyConnection {
	ctx, cancel := context.WithCancel(context.Background())
	return &proxyConnection{auth: auth, target: t, ctx: ctx, cancel: cancel}
}

func (pc *proxyConnection) abort() {
	pc.cancel()
	if t := pc.tunnel.Load(); t != nil {
		t.abort()
	}
}

// connectionSet is the set of a Proxy's open connections, limited to MaxTunnels. It is safe for concurrent use.
type connectionSet struct {
	tunnelCount     atomic.Int64
	reloadCount     atomic.Uint64
	pendingRemovals sync.WaitGroup

	mu              sync.Mutex
	openConnections map[*proxyConnection]struct{}
	isClosed        bool
}

// openConnection registers pc and sets its guard and caller. method and userAgent are logged if it fails. On success,
// the caller must remove pc from p.connections.
func (p *Proxy) openConnection(pc *proxyConnection, method, userAgent string) error {
	auth := pc.auth
	pc.reloadCount = p.connections.reloadCount.Load()
	// Register before looking up the policy, so that a session that closes in between aborts this connection.
	err := p.connections.add(pc)
	if err == nil {
		pc.guard, pc.caller, err = p.getPolicy(auth, userAgent)
		if err == nil {
			return nil
		}
		p.connections.remove(pc)
	}
	if auth.session == nil { // most clients show only the status code of a CONNECT response, so log the reason
		p.options.Log.recordRequest(auth.newCaller(userAgent), LogEntry{Method: method}, pc.target, netip.Addr{}, err)
	}
	return err
}

// recordDialResult stores addr as the remote address of pc, or reports the dial error err to its session or sandbox.
func (p *Proxy) recordDialResult(pc *proxyConnection, addr netip.Addr, err error) {
	if pc.auth.session != nil {
		pc.auth.session.recordResult(pc.target, err)
	}
	if refusal, isRefusal := errors.AsType[*RefusedError](err); isRefusal && pc.auth.sandbox != nil {
		pc.auth.sandbox.options.OnRefusal(pc.target.String(), refusal)
	}
	if err == nil {
		pc.addr.Store(&addr)
		if pc.reloadCount != p.connections.reloadCount.Load() {
			p.recheckConnection(pc)
		}
	}
}

// Recheck closes each tunnel and request that the current policy of its project refuses. It must be called after a
// config reload.
func (p *Proxy) Recheck() {
	p.connections.reloadCount.Add(1)
	for _, pc := range p.connections.list() {
		p.recheckConnection(pc)
	}
}

func (p *Proxy) recheckConnection(pc *proxyConnection) {
	addr := pc.addr.Load()
	if addr == nil || pc.auth.session != nil {
		return // recordDialResult rechecks after the dial, and a browser session's policy is fixed
	}
	if isSandboxAddr(*addr) {
		return
	}
	currentGuard, _, err := p.getPolicy(pc.auth, "")
	if err == nil {
		err = currentGuard.checkOpenConnection(pc.target, *addr, pc.guard)
	}
	if err != nil && pc.ctx.Err() == nil && !pc.isRemoved.Load() {
		pc.guard.log.recordRequest(pc.caller, LogEntry{Method: "CLOSE"}, pc.target, *addr, err)
		pc.abort()
	}
}

// checkOpenConnection returns an error if g refuses the open connection to t at addr, which previousGuard allowed.
func (g *Guard) checkOpenConnection(t dialTarget, addr netip.Addr, previousGuard *Guard) error {
	if err := g.checkName(t); err != nil {
		return err
	}
	if proxy := g.selectProxy(t); proxy != nil && proxy.String() != previousGuard.selectProxy(t).String() {
		return newRefusal(t, addr, "traffic now goes through %s", proxy)
	}
	if previousGuard.proxyResolvesName(t) && !g.proxyResolvesName(t) && !t.addr.IsValid() {
		return newRefusal(t, addr, "trustProxyDns is now off")
	}
	if !addr.IsValid() {
		return nil
	}
	return g.checkAddress(t, addr)
}

func (set *connectionSet) add(pc *proxyConnection) error {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.isClosed {
		return errcode.Errorf(errcode.Busy, "the daemon is stopping").WithHint("any webagentd command starts it again")
	}
	if len(set.openConnections) >= MaxTunnels {
		return errcode.Errorf(errcode.Busy, "the guard proxy has reached its limit of %d open tunnels and requests", MaxTunnels).
			WithHint("close unused connections, then try again")
	}
	if set.openConnections == nil {
		set.openConnections = map[*proxyConnection]struct{}{}
	}
	set.openConnections[pc] = struct{}{}
	set.pendingRemovals.Add(1)
	return nil
}

func (set *connectionSet) remove(pc *proxyConnection) {
	pc.isRemoved.Store(true)
	set.mu.Lock()
	delete(set.openConnections, pc)
	set.mu.Unlock()
	set.pendingRemovals.Done()
}

func (set *connectionSet) list() []*proxyConnection {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.Collect(maps.Keys(set.openConnections))
}

func (set *connectionSet) close() {
	set.mu.Lock()
	set.isClosed = true
	set.mu.Unlock()
	for _, pc := range set.list() {
		pc.abort()
	}
	set.pendingRemovals.Wait()
}
