package doctor

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

const (
	proxyCheckName = "proxy"
	dnsCheckName   = "dns"

	// probeHost is a public domain that is reserved for documentation.
	probeHost    = "example.com"
	probeTimeout = 4 * time.Second
)

func buildProbeURL(host string) *url.URL { return &url.URL{Scheme: "https", Host: host, Path: "/"} }

func (s Dependencies) findProxy() *upstream.Proxy {
	route := s.Guard.Route()
	return cmp.Or(route.SelectProxy("https", probeHost, "443"), route.SelectProxy("http", probeHost, "80"))
}

func (s Dependencies) checkNetworkSettings(context.Context) []checkResult {
	network := s.Settings.Network
	allowListText := cmp.Or(strings.Join(slices.Concat(network.AllowRanges, network.AllowHosts), ", "), "none")
	trustStatus := "off"
	if network.TrustProxyDNS {
		trustStatus = "on"
		if s.findProxy() == nil {
			trustStatus = "on, which does nothing without a proxy"
		}
	}
	return []checkResult{
		newResult("network allow list", api.CheckInfo, "%s", allowListText),
		newResult("network trustProxyDns", api.CheckInfo, "%s", trustStatus),
	}
}

func (s Dependencies) checkProxy(ctx context.Context) []checkResult {
	proxy := s.findProxy()
	if proxy == nil {
		return newResultList(newResult(proxyCheckName, api.CheckInfo, "none"))
	}
	target, byName := s.resolveProxyTarget(ctx)
	err := probeTunnel(ctx, proxy, cmp.Or(target, strings.SplitN(proxy.String(), "://", 2)[1]))
	isRejected := errors.As(err, new(*upstream.RejectionError))
	switch {
	case err == nil, isRejected && target == "":
		return newResultList(newResult(proxyCheckName, api.CheckOK, "%s ok", proxy))
	case isRejected && !byName && probeTunnel(ctx, proxy, probeHost+":443") == nil:
		return newResultList(newResult(proxyCheckName, api.CheckFailed,
			"failed: %s accepts host names but refuses IP addresses, so no page can be read", proxy).
			withFix("if you trust it to block private addresses: webagentd set network.trustProxyDns true"))
	case isRejected, errors.Is(err, context.DeadlineExceeded):
		// The proxy may work but be unable to reach probeHost.
		return newResultList(newErrorResult(proxyCheckName, "", api.CheckWarning, err))
	}
	return newResultList(newErrorResult(proxyCheckName, "", api.CheckFailed, err))
}

// resolveProxyTarget returns the CONNECT target of a fetch of probeHost, or "" if the guard refuses that host.
// checkProxy then tunnels to the proxy's own address, which verifies that it is reachable and accepts the credentials.
func (s Dependencies) resolveProxyTarget(ctx context.Context) (target string, byName bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	verdict, err := s.Guard.Evaluate(ctx, buildProbeURL(probeHost))
	switch {
	case err != nil:
		return "", false
	case s.Settings.Network.TrustProxyDNS || len(verdict.Addresses) == 0:
		return probeHost + ":443", true
	}
	return netip.AddrPortFrom(slices.MinFunc(verdict.Addresses, netip.Addr.Compare), 443).
			String(),
		false // netip.Addr.Compare orders IPv4 before IPv6
}

func probeTunnel(ctx context.Context, proxy *upstream.Proxy, target string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := proxy.DialTunnel(ctx, target)
	if err == nil {
		conn.Close()
	}
	return err
}

func (s Dependencies) checkDNS(ctx context.Context) []checkResult {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	addrs, err := s.Guard.Lookup(ctx, probeHost)
	if err != nil {
		return newResultList(s.describeLookupFailure(err))
	}
	fakeIP := netip.MustParsePrefix("198.18.0.0/15")
	for _, addr := range addrs {
		refusal := s.checkAddress(ctx, addr)
		switch isFakeIP := fakeIP.Contains(addr); {
		case isFakeIP && refusal != nil:
			return newResultList(newResult(dnsCheckName, api.CheckFailed,
				"failed: %s resolves to %s, a fake-IP address, which the guard refuses", probeHost, addr).
				withFix("a proxy app in fake-IP mode resolves every name to such an address; "+
					"if you run one: webagentd set --add network.allowRanges %s", fakeIP))
		case isFakeIP:
			return newResultList(newResult(dnsCheckName, api.CheckOK, "ok (fake-IP mode, which allowRanges permits)"))
		case refusal != nil:
			return newResultList(newResult(dnsCheckName, api.CheckWarning,
				"warning: the public name %s resolves to %s, which is not a public address", probeHost, addr).
				withFix("a captive portal or a DNS filter may be responding; " +
					"sign in to it, or name another server in network.dnsServers"))
		}
	}
	return newResultList(newResult(dnsCheckName, api.CheckOK, "ok"))
}

// checkAddress checks addr against allowRanges only, ignoring denyHosts and onlyHosts.
func (s Dependencies) checkAddress(ctx context.Context, addr netip.Addr) error {
	rangesGuard, err := guard.New(
		guard.Options{Policy: guard.Policy{AllowRanges: s.Settings.Network.AllowRanges}, Route: s.Guard.Route()},
	)
	if err != nil {
		return err
	}
	return rangesGuard.CheckURL(ctx, buildProbeURL(netip.AddrPortFrom(addr, 443).String()))
}

// describeLookupFailure returns the result for the DNS error err. It is only a warning if the machine may be
// intentionally offline.
func (s Dependencies) describeLookupFailure(err error) checkResult {
	network := s.Settings.Network
	dnsFailure := errcode.Errorf(errcode.DNSFailed, "%s", errcode.AsError(err).Message)
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	switch {
	case s.findProxy() != nil && network.TrustProxyDNS:
		return newResult(dnsCheckName, api.CheckOK, "ok (the proxy resolves names)")
	case len(network.DNSServers) > 0 && (dnsErr == nil || !dnsErr.IsNotFound):
		return newErrorResult(dnsCheckName, "", api.CheckFailed,
			dnsFailure.WithHint("check network.dnsServers, or unset it to use the system's resolver"))
	case s.findProxy() != nil:
		return newErrorResult(dnsCheckName, "", api.CheckWarning,
			dnsFailure.WithHint("if only your proxy can resolve names: webagentd set network.trustProxyDns true"))
	}
	return newErrorResult(dnsCheckName, "", api.CheckWarning,
		dnsFailure.WithHint("check that this machine is online; if it needs a proxy: webagentd set proxy.url URL"))
}
