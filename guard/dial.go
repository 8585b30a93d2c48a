package guard

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/upstream"
)

const (
	maxDialAttempts = 8
	// directAttemptDelay and proxiedAttemptDelay are the delays before the next address is dialled in parallel (RFC
	// 8305, Connection Attempt Delay).
	directAttemptDelay  = 250 * time.Millisecond
	proxiedAttemptDelay = 2 * time.Second
)

// selectProxy returns the upstream proxy for t, or nil. A remote proxy is not used for a localhost target, because it
// would connect to its own loopback interface.
func (g *Guard) selectProxy(t dialTarget) *upstream.Proxy {
	proxy := g.route.SelectProxy(t.scheme, t.name, t.formatPort())
	if proxy != nil && t.isLocalMachine() && !proxy.IsLocal() {
		return nil
	}
	return proxy
}

// proxyResolvesName reports whether the upstream proxy receives t's host name instead of a checked address.
func (g *Guard) proxyResolvesName(t dialTarget) bool {
	return g.compiledPolicy.trustProxyDNS && g.selectProxy(t) != nil
}

// dial checks t against the policy and connects to one of the checked addresses. Errors are *errcode.Error.
func (g *Guard) dial(ctx context.Context, t dialTarget) (net.Conn, netip.Addr, error) {
	return g.dialResolved(ctx, t, g.resolveAndCheck)
}

// targetResolver returns the checked addresses that may be dialled for a target.
type targetResolver func(context.Context, dialTarget) ([]netip.Addr, error)

func (g *Guard) dialResolved(ctx context.Context, t dialTarget, resolve targetResolver) (net.Conn, netip.Addr, error) {
	addrs, err := resolve(ctx, t)
	if err != nil {
		return nil, netip.Addr{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, upstream.DialTimeout)
	defer cancel()
	if isSandboxAddr(getFirstAddr(addrs)) {
		conn, err := g.sandbox.options.Loopback.Dial(ctx, t.port)
		if err != nil {
			return nil, addrs[0], upstream.ExplainError(t.formatAuthority(), err)
		}
		return conn, addrs[0], nil
	}
	proxy := g.selectProxy(t)
	if g.proxyResolvesName(t) {
		conn, err := proxy.DialTunnel(ctx, t.String())
		if err != nil {
			return nil, getFirstAddr(addrs), g.explainDialError(t, err)
		}
		return conn, getFirstAddr(addrs), nil
	}
	var result dialResult
	if proxy == nil {
		result = raceDials(ctx, addrs, directAttemptDelay, func(ctx context.Context, addr netip.Addr) (net.Conn, error) {
			return upstream.DialDirect(ctx, netip.AddrPortFrom(addr, t.port).String())
		})
	} else {
		result = raceDials(ctx, addrs, proxiedAttemptDelay, func(ctx context.Context, addr netip.Addr) (net.Conn, error) {
			return proxy.DialTunnel(ctx, netip.AddrPortFrom(addr, t.port).String())
		})
	}
	if result.err != nil {
		return nil, result.addr, g.explainDialError(t, result.err)
	}
	return result.conn, result.addr, nil
}

func (g *Guard) explainDialError(t dialTarget, err error) *errcode.Error {
	dialErr := upstream.ExplainError(t.formatAuthority(), err)
	if !errors.As(err, new(*upstream.RejectionError)) {
		return dialErr
	}
	if t.isLocalMachine() {
		return g.route.ExplainLocalTarget(t.name, dialErr)
	}
	if g.proxyResolvesName(t) {
		return dialErr
	}
	const trustHint = "set backends.network.trustProxyDns to true to send it host names instead"
	if t.scheme == "http" {
		return dialErr.WithHint(
			"the guard sends the proxy a CONNECT request for the checked address, and many proxies allow that " +
				"on port 443 only: use https, or " + trustHint,
		)
	}
	return dialErr.WithHint("the guard sends the proxy the checked IP address; if the site is up and the proxy " +
		"refuses IP addresses, " + trustHint)
}

type dialResult struct {
	conn net.Conn
	addr netip.Addr
	err  error
}

// raceDials dials addrs, alternating IPv6 and IPv4, and starts the next dial after a failure or attemptDelay. It
// returns the first connection, or else the first failure. It stops at a proxy authentication failure, because retries
// can lock the account.
func raceDials(
	ctx context.Context, addrs []netip.Addr, attemptDelay time.Duration,
	dial func(context.Context, netip.Addr) (net.Conn, error),
) dialResult {
	dialAddress := func(ctx context.Context, addr netip.Addr) dialResult {
		conn, err := panics.Call(func() (net.Conn, error) { return dial(ctx, addr) })
		return dialResult{conn, addr, err}
	}
	if len(addrs) == 1 {
		return dialAddress(ctx, addrs[0])
	}
	var dialGroup sync.WaitGroup
	defer dialGroup.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan dialResult)
	done := make(chan struct{})
	defer close(done)

	var firstFailure dialResult
	pendingAddrs := interleaveFamilies(addrs)
	for activeDialCount := 0; activeDialCount > 0 || len(pendingAddrs) > 0; {
		var attemptTimer <-chan time.Time
		if len(pendingAddrs) > 0 {
			addr := pendingAddrs[0]
			pendingAddrs = pendingAddrs[1:]
			activeDialCount++
			attemptTimer = time.After(attemptDelay)
			dialGroup.Go(func() { dialAddress(ctx, addr).sendOrClose(results, done) })
		}
		select {
		case <-attemptTimer:
		case result := <-results:
			activeDialCount--
			if result.err == nil || errors.Is(result.err, upstream.ErrCredentials) {
				return result
			}
			firstFailure = cmp.Or(firstFailure, result)
		}
	}
	return firstFailure
}

func (a dialResult) sendOrClose(results chan<- dialResult, done <-chan struct{}) {
	select {
	case results <- a:
	case <-done:
		if a.err == nil {
			a.conn.Close()
		}
	}
}

// interleaveFamilies returns up to maxDialAttempts of addrs, alternating IPv4 and IPv6. It starts with addrs[0] and
// preserves the order within each family.
func interleaveFamilies(addrs []netip.Addr) []netip.Addr {
	isPreferred := func(addr netip.Addr) bool { return addr.Is4() == addrs[0].Is4() }
	otherFamilyAddrs := slices.DeleteFunc(slices.Clone(addrs), isPreferred)
	var orderedAddrs []netip.Addr
	for _, addr := range addrs {
		if isPreferred(addr) {
			n := min(1, len(otherFamilyAddrs))
			orderedAddrs = append(append(orderedAddrs, addr), otherFamilyAddrs[:n]...)
			otherFamilyAddrs = otherFamilyAddrs[n:]
		}
	}
	orderedAddrs = append(orderedAddrs, otherFamilyAddrs...)
	return orderedAddrs[:min(len(orderedAddrs), maxDialAttempts)]
}
