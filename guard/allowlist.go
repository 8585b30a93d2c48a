package guard

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
)

// IsAllowListed reports whether the host of u has a non-public address that allowHosts or allowRanges allows. If the
// DNS lookup fails, only allowHosts is checked. A later lookup may return other addresses, so a request with saved
// headers must also use WithSavedHeaders.
func (g *Guard) IsAllowListed(ctx context.Context, u *url.URL) bool {
	isAllowListed, _ := g.lookupAllowListed(ctx, u)
	return isAllowListed
}

// MayBeAllowListed is like IsAllowListed, but returns true if the DNS lookup of u fails. Use it to decide whether u may
// be sent to a third party.
func (g *Guard) MayBeAllowListed(ctx context.Context, u *url.URL) bool {
	isAllowListed, err := g.lookupAllowListed(ctx, u)
	return isAllowListed || err != nil
}

func (g *Guard) lookupAllowListed(ctx context.Context, u *url.URL) (bool, error) {
	t, err := parseURLTarget(u)
	if err != nil {
		return false, err
	}
	if g.sandbox.servesTarget(t) {
		return true, nil
	}
	if !g.matchesAllowHosts(t) && len(g.compiledPolicy.allowRanges) == 0 {
		return false, nil
	}
	addrs, err := g.resolveTarget(ctx, t)
	if len(addrs) == 0 {
		return g.matchesAllowHosts(t), err
	}
	return len(g.filterAllowListed(t, addrs)) > 0, nil
}

// filterAllowListed returns those addrs of t that are not public and that the policy allows. A name that resolves
// to a fake-IP address counts as public.
func (g *Guard) filterAllowListed(t dialTarget, addrs []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(addrs), func(addr netip.Addr) bool {
		class := g.classifyAddress(addr)
		return class == Public || class == Benchmarking && !t.addr.IsValid() || !g.isAllowListed(t, addr)
	})
}

type savedHeadersKey struct{}

// WithSavedHeaders returns a copy of ctx whose requests contain the user's saved headers. Guard.RoundTrip sends such a
// request over plain HTTP only on a connection to an allow-listed address.
func WithSavedHeaders(ctx context.Context) context.Context {
	return context.WithValue(ctx, savedHeadersKey{}, true)
}

func hasSavedHeaders(ctx context.Context) bool { return ctx.Value(savedHeadersKey{}) != nil }

// resolveAllowListed is like resolveAndCheck, but returns only the allow-listed addresses of t. It is used for
// plain-HTTP requests with saved headers.
func (g *Guard) resolveAllowListed(ctx context.Context, t dialTarget) ([]netip.Addr, error) {
	addrs, err := g.resolveAndCheck(ctx, t)
	if err != nil || len(addrs) == 0 && g.matchesAllowHosts(t) {
		return addrs, err
	}
	if isSandboxAddr(getFirstAddr(addrs)) {
		return nil, newRefusal(t, addrs[0], "saved headers are not sent to a server inside the sandbox").
			WithHint("start that server outside the sandbox, or on a port that has no saved headers")
	}
	allowListedAddrs := g.filterAllowListed(t, addrs)
	proxyMayResolveToPublic := g.proxyResolvesName(t) && len(allowListedAddrs) < len(addrs)
	if len(allowListedAddrs) == 0 || proxyMayResolveToPublic {
		const reason = "saved headers go over plain HTTP only to an allow-listed private address"
		return nil, newRefusal(t, getFirstAddr(addrs), reason).
			WithHint("use https, or check why %s now resolves to another address", t.name)
	}
	return allowListedAddrs, nil
}
