package guard

import (
	"net/netip"
	"sync"
)

// AddressClass is the category of an IP address. Its text completes "ADDRESS is a ... address" in error messages.
type AddressClass string

// The values of AddressClass. An address of any class except Public is refused unless allowHosts or allowRanges matches
// it.
const (
	Public             AddressClass = "public"
	Unspecified        AddressClass = "this-host"
	Loopback           AddressClass = "loopback"
	Private            AddressClass = "private"
	SharedAddressSpace AddressClass = "shared (CGNAT)"
	LinkLocal          AddressClass = "link-local"
	Benchmarking       AddressClass = "benchmarking"
	Documentation      AddressClass = "documentation"
	Multicast          AddressClass = "multicast"
	Transition         AddressClass = "transition (6to4 or Teredo)"
	Reserved           AddressClass = "reserved"
	CloudPlatform      AddressClass = "cloud platform"
	LocalInterface     AddressClass = "local interface"
	OnLink             AddressClass = "local network (on-link)"
)

type classRange struct {
	prefix netip.Prefix
	class  AddressClass
}

// classRanges returns the prefixes in IANA's special-purpose address registries, in match order.
var classRanges = sync.OnceValue(func() (ranges []classRange) {
	addRanges := func(class AddressClass, prefixes ...string) {
		for _, prefix := range prefixes {
			ranges = append(ranges, classRange{netip.MustParsePrefix(prefix), class})
		}
	}
	addRanges(Loopback, "127.0.0.0/8", "::1/128")
	addRanges(Unspecified, "0.0.0.0/8", "::/128")
	addRanges(Private, "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10")
	addRanges(SharedAddressSpace, "100.64.0.0/10")
	addRanges(LinkLocal, "169.254.0.0/16", "fe80::/10")
	addRanges(CloudPlatform, "168.63.129.16/32") // Azure's WireServer, DNS and health probe address
	addRanges(Benchmarking, "198.18.0.0/15")
	addRanges(Documentation, "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20")
	addRanges(Multicast, "224.0.0.0/4", "ff00::/8")
	addRanges(Transition, "192.88.99.0/24", "2001::/32", "2002::/16")
	addRanges(Reserved, "192.0.0.0/24", "240.0.0.0/4", "2001::/23")
	addRanges(Public, "0.0.0.0/0", "2000::/3")
	return ranges
})

// classifyByRange returns the class of addr, or of the IPv4 address that addr embeds.
func classifyByRange(addr netip.Addr) AddressClass {
	addr = unwrapIPv4(addr)
	for _, r := range classRanges() {
		if r.prefix.Contains(addr) {
			return r.class
		}
	}
	return Reserved // addr is an IPv6 address outside 2000::/3, or has a zone
}

// unwrapIPv4 returns the IPv4 address embedded in an IPv4-mapped or NAT64 addr, and any other addr unchanged.
func unwrapIPv4(addr netip.Addr) netip.Addr {
	if b := addr.As16(); [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return addr.Unmap()
}
