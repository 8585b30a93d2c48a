package gateway

import (
	"bytes"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"webagentd/guard"
)

const (
	// MaxSYNBytes is the number of bytes that NFLOG copies from a SYN packet. It includes the data of a TCP Fast Open
	// request.
	MaxSYNBytes = 4096
	// handshakeTimeout is the timeout for the client's TCP handshake after the destination has been dialled.
	handshakeTimeout = 5 * time.Second

	nfgenmsgBytes = 4
	nfulaPayload  = 9 // NFULA_PAYLOAD
)

// interceptor handles the TCP connections that a command opens without the proxy. The sandbox's firewall drops each
// SYN and copies it to synLog. The interceptor dials the destination through the guard, and then injects either the
// same SYN, which the firewall redirects to the transparent listener, or a reset. So connect succeeds only if the
// policy allows the destination and the destination accepts.
type interceptor struct {
	policy           *guard.Sandbox
	names            *nameTable
	rawIPv4, rawIPv6 *os.File

	mu           sync.Mutex
	pendingFlows map[flowKey]*pendingFlow
}

// pendingFlow is a connection whose handshake is not complete.
type pendingFlow struct {
	syn         tcpSegment           // the most recent transmission
	tunnel      *guard.PendingTunnel // nil while the destination is being dialled
	expiryTimer *time.Timer
}

// serveDirectConnections starts the interceptor and a DNS server that is initialized with assignedNames. It does
// nothing if the sandbox sent no NFLOG socket.
func (s *session) serveDirectConnections(assignedNames []string) error {
	if s.getFile(RoleSYNLog) == nil {
		return nil
	}
	listener, err := s.openListener(s.getFile(RoleTransparent))
	if err != nil {
		return err
	}
	packetConn, err := net.FilePacketConn(s.getFile(RoleDNS))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, packetConn)
	dnsConn, isUDP := packetConn.(*net.UDPConn)
	if !isUDP {
		return errors.New("the sandbox's DNS socket is not a UDP socket")
	}
	i := &interceptor{
		policy:       s.policy,
		names:        newNameTable(assignedNames, func(name string) error { return s.sendEvent(Event{AssignedName: name}) }),
		rawIPv4:      s.getFile(RoleRawIPv4),
		rawIPv6:      s.getFile(RoleRawIPv6),
		pendingFlows: map[flowKey]*pendingFlow{},
	}
	s.waitForHandshakes = i.waitForHandshakes
	s.workers.Go(func() { i.names.serve(dnsConn) })
	s.workers.Go(func() { acceptConnections(listener, i.startTunnel) })
	s.workers.Go(func() {
		i.readSYNs(s.getFile(RoleSYNLog))
		i.abortPendingFlows()
	})
	return nil
}

// readSYNs handles each packet on the NFLOG socket synLog, until it is closed.
func (i *interceptor) readSYNs(synLog *os.File) {
	buffer := make([]byte, 2*MaxSYNBytes)
	for {
		length, err := synLog.Read(buffer)
		if errors.Is(err, unix.ENOBUFS) {
			continue // the clients retransmit the SYNs that were dropped
		}
		if err != nil {
			return
		}
		for _, packet := range parseLoggedPackets(buffer[:length]) {
			if syn, isTCP := parseTCPPacket(bytes.Clone(packet)); isTCP {
				i.handleSYN(syn)
			}
		}
	}
}

// parseLoggedPackets returns the packets in datagram, which came from an NFLOG socket.
func parseLoggedPackets(datagram []byte) (packets [][]byte) {
	messages, _ := syscall.ParseNetlinkMessage(datagram)
	for _, message := range messages {
		attributes, _ := netlink.UnmarshalAttributes(message.Data[min(nfgenmsgBytes, len(message.Data)):])
		for _, attribute := range attributes {
			if attribute.Type == nfulaPayload {
				packets = append(packets, attribute.Data)
			}
		}
	}
	return packets
}

func (i *interceptor) handleSYN(syn tcpSegment) {
	i.mu.Lock()
	defer i.mu.Unlock()
	flow := i.pendingFlows[syn.flowKey]
	switch {
	case flow != nil:
		flow.syn = syn
		if flow.tunnel != nil {
			i.injectSegment(syn)
		}
	case len(i.pendingFlows) < guard.MaxTunnels:
		flow = &pendingFlow{syn: syn}
		i.pendingFlows[syn.flowKey] = flow
		go i.dialDestination(syn.flowKey, flow)
	}
}

func (i *interceptor) dialDestination(key flowKey, flow *pendingFlow) {
	host := i.names.getHost(key.destination.Addr())
	tunnel, err := i.policy.Dial(net.JoinHostPort(host, strconv.Itoa(int(key.destination.Port()))))
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case err != nil:
		delete(i.pendingFlows, key)
		i.injectSegment(newReset(flow.syn))
	case i.pendingFlows[key] != flow: // the session has closed
		tunnel.Abort()
	default:
		flow.tunnel = tunnel
		flow.expiryTimer = time.AfterFunc(handshakeTimeout, func() {
			if tunnel := i.removeTunnel(key); tunnel != nil {
				tunnel.Abort()
			}
		})
		i.injectSegment(flow.syn)
	}
}

// injectSegment sends segment inside the sandbox. If that fails, the client retransmits its SYN.
func (i *interceptor) injectSegment(segment tcpSegment) {
	rawSocket := i.rawIPv4
	if segment.destination.Addr().Is6() {
		rawSocket = i.rawIPv6
	}
	_ = withDescriptor(rawSocket, func(fd int) error {
		destination := netip.AddrPortFrom(segment.destination.Addr(), 0)
		return unix.Sendto(fd, segment.marshalPacket(), unix.MSG_DONTWAIT, toSockaddr(destination))
	})
}

// removeTunnel removes the flow with key and returns its tunnel. It returns nil if there is no such flow with a tunnel.
func (i *interceptor) removeTunnel(key flowKey) *guard.PendingTunnel {
	i.mu.Lock()
	defer i.mu.Unlock()
	flow := i.pendingFlows[key]
	if flow == nil || flow.tunnel == nil {
		return nil
	}
	flow.expiryTimer.Stop()
	delete(i.pendingFlows, key)
	return flow.tunnel
}

// startTunnel starts relaying between client, a connection from the transparent listener, and its destination.
func (i *interceptor) startTunnel(client net.Conn) {
	tunnel := i.removeTunnel(flowKey{source: toAddrPort(client.RemoteAddr()), destination: toAddrPort(client.LocalAddr())})
	if tunnel == nil {
		client.Close()
		return
	}
	tunnel.Start(client.(*net.TCPConn))
}

// waitForHandshakes waits until every approved connection has been accepted, since a command may write to one and
// exit before that.
func (i *interceptor) waitForHandshakes() {
	const timeout, pollInterval = time.Second, time.Millisecond
	isApproved := func(flow *pendingFlow) bool { return flow.tunnel != nil }
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		i.mu.Lock()
		flows := slices.Collect(maps.Values(i.pendingFlows))
		hasApproved := slices.ContainsFunc(flows, isApproved)
		i.mu.Unlock()
		if !hasApproved {
			return
		}
	}
}

func (i *interceptor) abortPendingFlows() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, flow := range i.pendingFlows {
		if flow.tunnel != nil {
			flow.expiryTimer.Stop()
			flow.tunnel.Abort()
		}
	}
	clear(i.pendingFlows)
}

func toAddrPort(addr net.Addr) netip.AddrPort {
	tcpAddr, _ := addr.(*net.TCPAddr)
	address := tcpAddr.AddrPort()
	return netip.AddrPortFrom(address.Addr().Unmap().WithZone(""), address.Port())
}
