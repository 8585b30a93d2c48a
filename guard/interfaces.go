package guard

import (
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// interfaceCacheTTL limits how often the network interfaces are listed.
	interfaceCacheTTL = 10 * time.Millisecond
	// lanPrefixBits is the prefix length of an IPv6 subnet. It is also applied to DHCPv6 addresses, which are reported
	// as /128.
	lanPrefixBits = 64
)

// interfaceCache caches the addresses of the local network interfaces.
type interfaceCache struct {
	mu        sync.Mutex
	prefixes  []netip.Prefix
	updatedAt time.Time
	isFailing bool
}

var systemInterfaces interfaceCache

// listPrefixes returns each interface address with its prefix length. If the system call fails, it returns the
// previous result.
func (c *interfaceCache) listPrefixes() []netip.Prefix {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.updatedAt) < interfaceCacheTTL {
		return c.prefixes
	}
	addrs, err := net.InterfaceAddrs()
	c.updatedAt = time.Now()
	if err != nil {
		if !c.isFailing {
			slog.Warn("cannot list the network interfaces", "error", err)
		}
		c.isFailing = true
		return c.prefixes
	}
	c.isFailing = false
	c.prefixes = nil
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			c.prefixes = append(c.prefixes, prefix)
		}
	}
	return c.prefixes
}

// classifyAddress returns the AddressClass of addr, using the IANA ranges and the current local interface addresses.
func (g *Guard) classifyAddress(addr netip.Addr) AddressClass {
	if class := classifyByRange(addr); class != Public {
		return class
	}
	addr = unwrapIPv4(addr)
	prefixes := g.listInterfacePrefixes()
	if slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Addr() == addr }) {
		return LocalInterface
	}
	isOnLink := func(prefix netip.Prefix) bool {
		return netip.PrefixFrom(prefix.Addr(), min(prefix.Bits(), lanPrefixBits)).Contains(addr)
	}
	if addr.Is6() && slices.ContainsFunc(prefixes, isOnLink) {
		return OnLink
	}
	return Public
}
