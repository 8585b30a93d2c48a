package guard

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Policy contains the exceptions to the default policy, which allows only public addresses.
type Policy struct {
	AllowRanges   []string // CIDR ranges, or bare addresses
	AllowHosts    []string // host or host:port
	DNSServers    []string // each is an address or address:port; if empty, the system resolver is used
	Layers        []HostLists
	TrustProxyDNS bool // if true, the upstream proxy receives host names instead of checked addresses
}

// HostLists contains the denyHosts and onlyHosts of one settings layer. A host must be allowed by every layer.
type HostLists struct{ DenyHosts, OnlyHosts []string }

// Validate returns an error for the first invalid entry of p.
func (p Policy) Validate() error {
	_, err := p.compile()
	return err
}

// compiledPolicy is a Policy in parsed form.
type compiledPolicy struct {
	allowRanges                 []netip.Prefix
	allowPatterns, denyPatterns hostPatternList
	onlyHostLayers              []hostPatternList
	dnsServers                  []netip.AddrPort
	trustProxyDNS               bool
}

func (p Policy) compile() (*compiledPolicy, error) {
	var errs []error
	r := &compiledPolicy{
		allowRanges:   parseEach(p.AllowRanges, parseRange, &errs),
		allowPatterns: parseEach(p.AllowHosts, parseExactPattern, &errs),
		dnsServers:    parseEach(p.DNSServers, parseDNSServer, &errs),
		trustProxyDNS: p.TrustProxyDNS,
	}
	for _, layer := range p.Layers {
		r.denyPatterns = append(r.denyPatterns, parseEach(layer.DenyHosts, parsePattern, &errs)...)
		if len(layer.OnlyHosts) > 0 {
			r.onlyHostLayers = append(r.onlyHostLayers, parseEach(layer.OnlyHosts, parsePattern, &errs))
		}
	}
	if len(errs) > 0 {
		return nil, errs[0]
	}
	if coversAllAddresses(r.allowRanges, netip.IPv4Unspecified()) || coversAllAddresses(r.allowRanges, netip.IPv6Unspecified()) {
		return nil, errors.New("these ranges cover every address, which would disable the guard; list only the ranges " +
			"that you need")
	}
	return r, nil
}

func parseEach[T any](entries []string, parse func(string) (T, error), errs *[]error) []T {
	values := make([]T, len(entries))
	for i, entry := range entries {
		var err error
		if values[i], err = parse(strings.TrimSpace(entry)); err != nil {
			*errs = append(*errs, fmt.Errorf("%q %w", entry, err))
		}
	}
	return values
}

func parseRange(entry string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(entry)
	if addr, addrErr := netip.ParseAddr(entry); addrErr == nil && addr.Zone() == "" {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	if err != nil {
		return prefix, errors.New("is not an address or a CIDR range such as 10.0.0.0/24")
	}
	const ipv4EmbeddingBits = 96
	if ipv4 := unwrapIPv4(prefix.Addr()); ipv4 != prefix.Addr() && prefix.Bits() >= ipv4EmbeddingBits {
		prefix = netip.PrefixFrom(ipv4, prefix.Bits()-ipv4EmbeddingBits)
	}
	return prefix.Masked(), nil
}

// coversAllAddresses reports whether ranges cover every address from nextAddr to the last one of its family.
func coversAllAddresses(ranges []netip.Prefix, nextAddr netip.Addr) bool {
	for _, prefix := range slices.SortedFunc(slices.Values(ranges), netip.Prefix.Compare) {
		if prefix.Contains(nextAddr) {
			nextAddr = getLastAddress(prefix).Next()
			if !nextAddr.IsValid() {
				return true
			}
		}
	}
	return false
}

func getLastAddress(prefix netip.Prefix) netip.Addr {
	b := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(b)*8; bit++ {
		b[bit/8] |= 0x80 >> (bit % 8)
	}
	lastAddr, _ := netip.AddrFromSlice(b)
	return lastAddr
}

func parseDNSServer(entry string) (netip.AddrPort, error) {
	if addr, err := netip.ParseAddr(entry); err == nil {
		return netip.AddrPortFrom(addr, 53), nil
	}
	server, err := netip.ParseAddrPort(entry)
	if err != nil || server.Port() == 0 {
		return server, errors.New("is not a DNS server's address, such as 1.1.1.1 or 127.0.0.1:5353")
	}
	return server, nil
}

// hostPattern is an entry of a host list.
type hostPattern struct {
	key        string // the result of parsedHost.key; for a wildcard, the suffix with its leading dot
	isWildcard bool
	port       uint16 // 0 matches any port
}

type hostPatternList []hostPattern

func parsePattern(entry string) (hostPattern, error) {
	var p hostPattern
	errInvalid := errors.New("is not a host, such as example.com, *.example.com or localhost:3000")
	if name, port, err := net.SplitHostPort(entry); err == nil {
		if p.port, err = parsePort(port); err != nil {
			return p, errInvalid
		}
		entry = name
	} else if strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, "]") {
		entry = entry[1 : len(entry)-1]
	}
	if entry == "*" {
		p.isWildcard = true
		return p, nil
	}
	entry, p.isWildcard = strings.CutPrefix(entry, "*.")
	h, err := parseHost(entry)
	if err != nil || strings.ContainsAny(h.name, "*,") || h.name[0] == '.' || p.isWildcard && h.addr.IsValid() {
		return p, errInvalid
	}
	p.key = h.key()
	if p.isWildcard {
		p.key = "." + p.key
	}
	return p, nil
}

func parseExactPattern(entry string) (hostPattern, error) {
	p, err := parsePattern(entry)
	if err != nil || p.isWildcard {
		return p, errors.New("is not one host or host:port, such as localhost:3000")
	}
	return p, nil
}

func (list hostPatternList) matchesHost(key string, port uint16) bool {
	return slices.ContainsFunc(list, func(p hostPattern) bool {
		return (p.port == 0 || p.port == port) && (p.key == key || p.isWildcard && strings.HasSuffix(key, p.key))
	})
}
