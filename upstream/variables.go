package upstream

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"webagentd/ipc/api"
)

// findProxyVariable returns the name of the variable that sets the proxy for scheme, in curl's order of precedence, or
// "".
func findProxyVariable(variables api.Variables, scheme string) string {
	for _, name := range []string{scheme + "_proxy", strings.ToUpper(scheme) + "_PROXY", "all_proxy", "ALL_PROXY"} {
		if variables[name] != "" {
			return name
		}
	}
	return ""
}

// RefersToLocalPort reports whether proxyURL refers to port on this machine.
func RefersToLocalPort(proxyURL string, port uint16) bool {
	if proxyURL == "" || port == 0 {
		return false
	}
	u, err := parseProxy(proxyURL)
	return err == nil && u.Port() == strconv.Itoa(int(port)) && isLocalHost(u.Hostname())
}

// IsLocal reports whether the proxy runs on this machine.
func (p *Proxy) IsLocal() bool {
	host, _, _ := net.SplitHostPort(p.address) // newProxy always stores a valid host:port
	return isLocalHost(host)
}

func isLocalHost(host string) bool {
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
	}
	return addr.IsLoopback() || addr.IsUnspecified()
}

// bypassList is a parsed NO_PROXY value. Package httpproxy is not used, because it always exempts loopback addresses.
type bypassList []bypassRule

type bypassRule struct {
	domain  string // also matches subdomains; "*" matches every host
	network netip.Prefix
	port    string // empty matches any port
}

func (b bypassRule) String() string { return b.domain + " " + b.network.String() + " " + b.port }

func parseBypassList(text string) bypassList {
	var list bypassList
	for entry := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), ",", " ")) {
		var b bypassRule
		if host, port, err := net.SplitHostPort(entry); err == nil {
			entry = host
			b.port = port
		}
		if network, err := netip.ParsePrefix(entry); err == nil {
			b.network = network
		} else if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
			b.network = netip.PrefixFrom(addr, addr.BitLen())
		} else {
			b.domain = strings.Trim(strings.TrimPrefix(entry, "*."), ".")
		}
		list = append(list, b)
	}
	return list
}

// ValidateNoProxy returns an error for the first of entries that is not a host, address or range with an optional port.
func ValidateNoProxy(entries []string) error {
	domainPattern := regexp.MustCompile(`^(\*|[a-z0-9_-]+(\.[a-z0-9_-]+)*)$`)
	for _, entry := range entries {
		rules := parseBypassList(entry)
		isValid := len(rules) == 1 && (rules[0].network.IsValid() || domainPattern.MatchString(rules[0].domain))
		if isValid && rules[0].port != "" {
			_, err := strconv.ParseUint(rules[0].port, 10, 16)
			isValid = err == nil
		}
		if !isValid {
			return fmt.Errorf("%q is not a host or range, such as localhost, corp.example:8443 or 10.0.0.0/8", entry)
		}
	}
	return nil
}

func (list bypassList) matches(host, port string) bool {
	if len(list) == 0 {
		return false
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	addr, _ := netip.ParseAddr(host) // for a host name, addr is zero and matches no network
	for _, b := range list {
		matchesDomain := !addr.IsValid() && b.domain != "" && (host == b.domain || strings.HasSuffix(host, "."+b.domain))
		if (matchesDomain || b.domain == "*" || b.network.Contains(addr.Unmap())) && (b.port == "" || b.port == port) {
			return true
		}
	}
	return false
}
