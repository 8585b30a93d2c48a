package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
)

const loopbackIndex = 1

// The packet marks that the firewall rules match.
const (
	markDirect   = 1 // the daemon's connections to servers inside, which are never intercepted
	markApproved = 2 // a SYN that the daemon injects once the guard has connected to its destination
)

// setUpLoopback enables the loopback interface, and adds to sockets the proxy listener on proxyPort and the sockets
// with which the daemon connects to servers inside the sandbox.
func setUpLoopback(proxyPort uint16, sockets *socketSet) error {
	link := unix.IfInfomsg{Index: loopbackIndex, Flags: unix.IFF_UP, Change: unix.IFF_UP}
	if err := sendRouteRequest(unix.RTM_SETLINK, link); err != nil {
		return fmt.Errorf("bringing the loopback interface up: %w", err)
	}
	// Allow the command to bind any port. If /proc/sys is read-only, ports below 1024 remain privileged.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	if _, err := sockets.addListener(gateway.RoleProxy, "tcp4", formatLoopbackAddress(proxyPort)); err != nil {
		return err
	}
	if _, err := sockets.addSocket(gateway.RoleSockDiag, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_SOCK_DIAG); err != nil {
		return err
	}
	for _, family := range getAddressFamilies() {
		if _, err := sockets.addMarkedListener(gateway.RoleFactoryListener, family, markDirect); err != nil {
			return err
		}
		client, err := sockets.addSocket(gateway.RoleFactoryClient, family, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		if err := unix.SetsockoptInt(client, unix.SOL_SOCKET, unix.SO_MARK, markDirect); err != nil {
			return err
		}
	}
	return nil
}

// getAddressFamilies returns AF_INET, and AF_INET6 unless IPv6 is disabled on the loopback interface.
func getAddressFamilies() []int {
	if readSysctl("net.ipv6.conf.lo.disable_ipv6") == "0" {
		return []int{unix.AF_INET, unix.AF_INET6}
	}
	return []int{unix.AF_INET}
}

// setUpInterception creates the firewall and the routes that redirect direct connections to the daemon, and adds the
// DNS, NFLOG and raw sockets to sockets.
func setUpInterception(sockets *socketSet) error {
	families := getAddressFamilies()
	wildcardFamily := families[len(families)-1] // an IPv6 wildcard socket also accepts IPv4
	if err := addDNSSocket(sockets, wildcardFamily); err != nil {
		return fmt.Errorf("creating the DNS socket: %w", err)
	}
	listener, err := sockets.addMarkedListener(gateway.RoleTransparent, wildcardFamily, 0)
	if err != nil {
		return err
	}
	if err := unix.SetsockoptInt(listener.fd, unix.SOL_IP, unix.IP_TRANSPARENT, 1); err != nil {
		return err
	}
	if err := addSYNLog(sockets); err != nil {
		return fmt.Errorf("binding the NFLOG group: %w", err)
	}
	if err := installFirewall(listener.port); err != nil {
		return fmt.Errorf("installing the firewall: %w", err)
	}
	for _, family := range families {
		if err := addRawSocket(sockets, family); err != nil {
			return fmt.Errorf("creating a raw socket: %w", err)
		}
		if err := addLocalDefaultRoute(family); err != nil {
			return fmt.Errorf("adding the default route: %w", err)
		}
	}
	// getaddrinfo with AI_ADDRCONFIG returns no IPv4 result unless the host has an address besides 127.0.0.1.
	return addLoopbackAddress(gateway.NamePrefix.Addr().Next())
}

func (s *socketSet) addSocket(role gateway.SocketRole, family, socketType, protocol int) (int, error) {
	fd, err := unix.Socket(family, socketType|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, protocol)
	if err != nil {
		return 0, fmt.Errorf("creating the %s socket: %w", role, err)
	}
	s.add(role, fd)
	return fd, nil
}

type tcpListener struct {
	fd   int
	port uint16
}

// addMarkedListener adds a listener with role on an ephemeral port of the wildcard address of family. Accepted sockets
// inherit mark.
func (s *socketSet) addMarkedListener(role gateway.SocketRole, family, mark int) (tcpListener, error) {
	const backlog = 4096
	fd, err := s.addSocket(role, family, unix.SOCK_STREAM, 0)
	if err != nil {
		return tcpListener{}, err
	}
	if err := errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_MARK, mark), unix.Listen(fd, backlog)); err != nil {
		return tcpListener{}, fmt.Errorf("listening on the %s socket: %w", role, err)
	}
	address, err := unix.Getsockname(fd)
	listener := tcpListener{fd: fd}
	switch address := address.(type) {
	case *unix.SockaddrInet4:
		listener.port = uint16(address.Port)
	case *unix.SockaddrInet6:
		listener.port = uint16(address.Port)
	}
	return listener, err
}

// addDNSSocket adds to sockets a UDP socket on port 53 of the wildcard address of family, so that queries to any DNS
// server address are answered.
func addDNSSocket(sockets *socketSet, family int) error {
	const dnsPort = 53
	fd, err := sockets.addSocket(gateway.RoleDNS, family, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	// A response's source address is the query's destination, which is not assigned to an interface and so requires
	// IP_FREEBIND.
	err = errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_PKTINFO, 1),
		unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_FREEBIND, 1),
	)
	if family == unix.AF_INET {
		return errors.Join(err, unix.Bind(fd, &unix.SockaddrInet4{Port: dnsPort}))
	}
	return errors.Join(err,
		unix.SetsockoptInt(fd, unix.SOL_IPV6, unix.IPV6_RECVPKTINFO, 1),
		unix.Bind(fd, &unix.SockaddrInet6{Port: dnsPort}),
	)
}

func addRawSocket(sockets *socketSet, family int) error {
	role := gateway.RoleRawIPv4
	if family == unix.AF_INET6 {
		role = gateway.RoleRawIPv6
	}
	fd, err := sockets.addSocket(role, family, unix.SOCK_RAW, unix.IPPROTO_RAW)
	if err != nil {
		return err
	}
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_MARK, markApproved)
}

// addLocalDefaultRoute routes every address of family to the loopback interface.
func addLocalDefaultRoute(family int) error {
	route := unix.RtMsg{
		Family: uint8(family), Table: unix.RT_TABLE_MAIN, Protocol: unix.RTPROT_BOOT, Scope: unix.RT_SCOPE_HOST,
		Type: unix.RTN_LOCAL,
	}
	outputInterface := netlink.Attribute{Type: unix.RTA_OIF, Data: binary.NativeEndian.AppendUint32(nil, loopbackIndex)}
	return sendRouteRequest(unix.RTM_NEWROUTE, route, outputInterface)
}

func addLoopbackAddress(addr netip.Addr) error {
	header := unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 8 * net.IPv4len, Index: loopbackIndex}
	return sendRouteRequest(unix.RTM_NEWADDR, header, netlink.Attribute{Type: unix.IFA_LOCAL, Data: addr.AsSlice()})
}

// sendRouteRequest sends one rtnetlink message, which is the struct header followed by attributes.
func sendRouteRequest(messageType netlink.HeaderType, header any, attributes ...netlink.Attribute) error {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	return sendNetlinkRequest(conn, messageType, header, attributes)
}

func sendNetlinkRequest(
	conn *netlink.Conn, messageType netlink.HeaderType, header any, attributes []netlink.Attribute,
) error {
	data, err := binary.Append(nil, binary.NativeEndian, header)
	if err != nil {
		return err
	}
	encodedAttributes, err := netlink.MarshalAttributes(attributes)
	if err != nil {
		return err
	}
	_, err = conn.Execute(netlink.Message{
		Header: netlink.Header{Type: messageType, Flags: netlink.Request | netlink.Acknowledge | netlink.Create},
		Data:   append(data, encodedAttributes...),
	})
	return err
}
