package guard

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/upstream"
)

// trustedLookupTimeout is the local DNS timeout with trustProxyDns. It is short because the local resolver may be
// unreachable on such a network.
const trustedLookupTimeout = 2 * time.Second

// RefusedError is the cause of every address_refused error.
type RefusedError struct {
	Host   string
	Addr   netip.Addr // zero if the host was refused by name
	Reason string
	Rule   Rule // empty if no setting allows the target
}

func (e *RefusedError) Error() string { return "refused " + e.Host + ": " + e.Reason }

// Rule is the setting or flag that must change for a refused target to be allowed.
type Rule string

// The rules of a RefusedError.
const (
	RuleAllowHosts   Rule = "allowHosts"
	RuleDenyHosts    Rule = "denyHosts"
	RuleOnlyHosts    Rule = "onlyHosts"
	RuleOnlyHostFlag Rule = "--only-host"
)

// newRefusal returns an address_refused error with no Rule for t at addr. format and args produce the reason.
func newRefusal(t dialTarget, addr netip.Addr, format string, args ...any) *errcode.Error {
	return newRuleRefusal("", t, addr, format, args...)
}

func newRuleRefusal(rule Rule, t dialTarget, addr netip.Addr, format string, args ...any) *errcode.Error {
	refusal := &RefusedError{Host: t.name, Addr: addr, Reason: fmt.Sprintf(format, args...), Rule: rule}
	return errcode.Errorf(errcode.AddressRefused, "%w", refusal)
}

// Verdict is the result of checking a URL against the policy.
type Verdict struct {
	Addresses []netip.Addr // all resolved addresses of the host
	Reason    string       // the reason that the URL is allowed
}

// CheckURL returns nil if the policy allows u. It resolves the host but never connects. A recorder in ctx records u in
// ConnectionLog.Connected.
func (g *Guard) CheckURL(ctx context.Context, u *url.URL) error {
	_, err := g.Evaluate(ctx, u)
	return err
}

// Evaluate is like CheckURL, but also returns the resolved addresses of u and the reason. The addresses are also
// returned with a refusal.
func (g *Guard) Evaluate(ctx context.Context, u *url.URL) (Verdict, error) {
	t, err := parseURLTarget(u)
	if err != nil {
		return Verdict{}, err
	}
	addrs, err := g.resolveAndCheck(ctx, t)
	if err != nil {
		return Verdict{Addresses: addrs}, err
	}
	getCaller(ctx).recorder.recordResult(t, getFirstAddr(addrs), nil)
	return Verdict{Addresses: addrs, Reason: g.explainAllowed(t, addrs)}, nil
}

func (g *Guard) explainAllowed(t dialTarget, addrs []netip.Addr) string {
	if len(addrs) == 0 {
		return "this machine cannot resolve " + t.name + ", and trustProxyDns lets the proxy resolve it"
	}
	if isSandboxAddr(addrs[0]) {
		return t.String() + " is a server inside this sandbox"
	}
	i := slices.IndexFunc(addrs, func(addr netip.Addr) bool { return g.classifyAddress(addr) != Public })
	if i < 0 {
		return "every address of " + t.name + " is public"
	}
	setting := "allowRanges"
	if g.matchesAllowHosts(t) {
		setting = "allowHosts"
	}
	return fmt.Sprintf("%s is a %s address that %s allows", addrs[i], g.classifyAddress(addrs[i]), setting)
}

// resolveAndCheck applies the whole policy to t and returns its addresses. They are empty only if a trusted proxy
// resolves the name.
func (g *Guard) resolveAndCheck(ctx context.Context, t dialTarget) ([]netip.Addr, error) {
	if g.sandbox.servesTarget(t) {
		return []netip.Addr{g.sandbox.loopbackAddr}, nil
	}
	if err := g.checkName(t); err != nil {
		return nil, err
	}
	addrs, err := g.resolveTarget(ctx, t)
	if err != nil {
		return nil, err
	}
	for _, addr := range addrs {
		if err := g.checkAddress(t, addr); err != nil {
			return addrs, err
		}
	}
	return addrs, nil
}

func (g *Guard) resolveTarget(ctx context.Context, t dialTarget) ([]netip.Addr, error) {
	switch {
	case t.addr.IsValid():
		return []netip.Addr{t.addr.Unmap()}, nil
	case t.isLocalhost():
		// If only one loopback address is allow-listed, the name resolves to that address.
		isRefused := func(addr netip.Addr) bool { return !g.isAllowListed(t, addr) }
		if allowedAddrs := slices.DeleteFunc(getLoopbackAddresses(), isRefused); len(allowedAddrs) > 0 {
			return allowedAddrs, nil
		}
		return getLoopbackAddresses(), nil
	case g.proxyResolvesName(t):
		lookupCtx, cancel := context.WithTimeout(ctx, trustedLookupTimeout)
		defer cancel()
		addrs, err := g.Lookup(lookupCtx, t.name) // on failure, the proxy resolves the name
		if ctx.Err() != nil {
			return nil, upstream.ExplainError(t.name, ctx.Err())
		}
		if errcode.CodeOf(err) == errcode.Busy { // the lookup failed before a DNS query was sent
			return nil, err
		}
		return addrs, nil
	}
	addrs, err := g.Lookup(ctx, t.name)
	if errcode.CodeOf(err) == errcode.DNSFailed && g.selectProxy(t) != nil {
		return nil, errcode.AsError(err).WithHint("check the name's spelling; if only your proxy can resolve it, set " +
			"backends.network.trustProxyDns to true")
	}
	return addrs, err
}

func getLoopbackAddresses() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

func (g *Guard) checkName(t dialTarget) error {
	key := t.key()
	if g.compiledPolicy.denyPatterns.matchesHost(key, t.port) {
		return newDenyHostsRefusal(t, t.addr, "it")
	}
	if !g.sandbox.allowsName(t) {
		return newRuleRefusal(RuleOnlyHostFlag, t, t.addr, "it is not among this run's --only-host flags").
			WithHint("if it should be reached, run the command again with --only-host %s", textutil.QuoteShellWord(key))
	}
	for _, onlyHosts := range g.compiledPolicy.onlyHostLayers {
		if !onlyHosts.matchesHost(key, t.port) {
			return newRuleRefusal(RuleOnlyHosts, t, t.addr, "it is not in onlyHosts").
				WithHint("if it should be reached, add %s to backends.network.onlyHosts in each config that has that list", key)
		}
	}
	return nil
}

func newDenyHostsRefusal(t dialTarget, addr netip.Addr, subject string) error {
	return newRuleRefusal(RuleDenyHosts, t, addr, "%s is in denyHosts", subject).
		WithHint("if it should be reached, remove it from backends.network.denyHosts")
}

func (g *Guard) checkAddress(t dialTarget, addr netip.Addr) error {
	class := g.classifyAddress(addr)
	switch {
	case (class == Loopback || class == Unspecified) && t.port == g.getProxyPort():
		return newRefusal(t, addr, "%s is the guard's own proxy port", netip.AddrPortFrom(addr, t.port)).
			WithHint("no setting allows this port")
	case len(g.compiledPolicy.denyPatterns) > 0 && g.compiledPolicy.denyPatterns.matchesHost(unwrapIPv4(addr).String(), t.port):
		return newDenyHostsRefusal(t, addr, "its address "+addr.String())
	case class == Public || g.isAllowListed(t, addr):
		return nil
	}
	refusal := newRuleRefusal(RuleAllowHosts, t, addr, "%s is a %s address", addr, class)
	if class == Benchmarking {
		return refusal.WithHint(
			"proxy apps in fake-IP mode (Clash, Surge, sing-box) answer every name from 198.18.0.0/15; " +
				"if you run one, add 198.18.0.0/15 to backends.network.allowRanges in your user config",
		)
	}
	unwrappedAddr := unwrapIPv4(addr).WithZone("")
	return refusal.WithHint(
		"if this host is yours, allow it with `webagentd set --add backends.network.allowHosts %s`, "+
			"or add %s to backends.network.allowRanges",
		quoteHostArgument(t.String()),
		netip.PrefixFrom(unwrappedAddr, unwrappedAddr.BitLen()),
	)
}

// quoteHostArgument quotes host for a shell command in a hint. A page can supply a name that contains $( or a
// semicolon.
func quoteHostArgument(host string) string {
	if host[0] == '-' {
		return "-- " + textutil.QuoteShellWord(host)
	}
	return textutil.QuoteShellWord(host)
}

func (g *Guard) isAllowListed(t dialTarget, addr netip.Addr) bool {
	addr = unwrapIPv4(addr)
	return g.matchesAllowHosts(t) ||
		slices.ContainsFunc(g.compiledPolicy.allowRanges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// matchesAllowHosts reports whether allowHosts matches t. The entry localhost also matches 127.0.0.1 and ::1, which
// development servers redirect to, but not other names that resolve to them.
func (g *Guard) matchesAllowHosts(t dialTarget) bool {
	return g.compiledPolicy.allowPatterns.matchesHost(t.key(), t.port) ||
		slices.Contains(getLoopbackAddresses(), t.addr.Unmap()) && g.compiledPolicy.allowPatterns.matchesHost("localhost", t.port)
}
