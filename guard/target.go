package guard

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/upstream"
)

// maxQuotedChars is the maximum length of an invalid host or port in an error message.
const maxQuotedChars = 80

// parsedHost is a host name or IP address in canonical form.
type parsedHost struct {
	name string     // lower-case ASCII or an address, without brackets
	addr netip.Addr // valid if the host is an address
}

// parseHost parses raw, a host without brackets or port, by the WHATWG URL rules.
func parseHost(raw string) (parsedHost, error) {
	if isCanonicalName(raw) {
		return parsedHost{name: raw}, nil
	}
	if addr, err := netip.ParseAddr(raw); err == nil && addr.Is4() {
		return parsedHost{name: raw, addr: addr}, nil
	}
	return parseWHATWGHost(raw)
}

// isCanonicalName reports whether the WHATWG parser would return s unchanged. It is a fast path.
func isCanonicalName(s string) bool {
	lastLabel := s[strings.LastIndexByte(s, '.')+1:]
	if lastLabel == "" || lastLabel[0] < 'a' || len(s) > weburl.MaxHostBytes || strings.Contains(s, "xn--") {
		return false
	}
	return !strings.ContainsFunc(s,
		func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' })
}

func parseWHATWGHost(raw string) (parsedHost, error) {
	if raw == "" || strings.ContainsAny(raw, "/\\?#@[] \t\r\n") {
		return parsedHost{}, weburl.NewInvalidError("%q is not a host", textutil.Truncate(raw, maxQuotedChars))
	}
	u, err := weburl.Parse("http://"+net.JoinHostPort(raw, "80"), nil)
	if err != nil {
		return parsedHost{}, err
	}
	addr, _ := netip.ParseAddr(u.Hostname()) // addr is zero if the host is a name
	return parsedHost{name: u.Hostname(), addr: addr}, nil
}

// key returns the form that host lists are matched against: no trailing dot, and embedded IPv4 unwrapped.
func (h parsedHost) key() string {
	if h.addr.Is6() {
		return unwrapIPv4(h.addr).String()
	}
	return strings.TrimRight(h.name, ".")
}

func (h parsedHost) isLocalhost() bool {
	return weburl.IsLocalhostName(h.key())
}

// isLocalMachine reports whether h is a localhost name, 127.0.0.1 or ::1.
func (h parsedHost) isLocalMachine() bool {
	return h.isLocalhost() || slices.Contains(getLoopbackAddresses(), h.addr.Unmap())
}

// dialTarget is the destination of a request or tunnel.
type dialTarget struct {
	parsedHost
	scheme string // selects the upstream proxy
	port   uint16
}

func parseURLTarget(u *url.URL) (dialTarget, error) {
	if u.Scheme != "http" && u.Scheme != "https" {
		return dialTarget{}, weburl.NewInvalidError("only http and https are allowed")
	}
	return newTarget(u.Scheme, u.Hostname(), upstream.GetPort(u))
}

func parseAddressTarget(scheme, address string) (dialTarget, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return dialTarget{}, weburl.NewInvalidError("%q is not a host and port", textutil.Truncate(address, maxQuotedChars))
	}
	return newTarget(scheme, name, port)
}

func newTarget(scheme, name, port string) (dialTarget, error) {
	portNumber, err := parsePort(port)
	if err != nil {
		return dialTarget{}, err
	}
	h, err := parseHost(name)
	return dialTarget{parsedHost: h, scheme: scheme, port: portNumber}, err
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, weburl.NewInvalidError("port %q is not a number from 1 to 65535", textutil.Truncate(text, maxQuotedChars))
	}
	return uint16(port), nil
}

func (t dialTarget) formatPort() string { return strconv.Itoa(int(t.port)) }
func (t dialTarget) String() string     { return net.JoinHostPort(t.name, t.formatPort()) }
