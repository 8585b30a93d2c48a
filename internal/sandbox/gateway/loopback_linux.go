package gateway

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"webagentd/guard"
)

const (
	loopbackDialTimeout = 5 * time.Second

	// Layout of struct inet_diag_req_v2 and struct inet_diag_msg.
	diagRequestBytes        = 56
	diagRequestStatesOffset = 4
	diagRequestPortOffset   = 8
	diagReplyPortOffset     = 4
	diagReplyAddressOffset  = 8
	diagReplyBytes          = 72
)

// namespaceLoopback finds and dials the servers inside a sandbox's network namespace.
type namespaceLoopback struct {
	proxyPort                uint16 // the port of the sandbox's proxy listener, which is never dialled
	ipv4Factory, ipv6Factory *socketFactory

	mu       sync.Mutex // serializes the use of sockDiag and buffer
	sockDiag *os.File
	buffer   []byte
}

// openLoopback returns the sandbox's loopback interface, excluding proxyPort, or nil if the sandbox sent no sockets for
// it.
func (s *session) openLoopback(proxyPort uint16) (guard.SandboxLoopback, error) {
	listeners := s.files[RoleFactoryListener]
	clients := s.files[RoleFactoryClient]
	if s.getFile(RoleSockDiag) == nil || len(listeners) != len(clients) {
		return nil, nil
	}
	l := &namespaceLoopback{proxyPort: proxyPort, sockDiag: s.getFile(RoleSockDiag)}
	for i, file := range listeners {
		listener, err := s.openListener(file)
		if err != nil {
			return nil, err
		}
		factory := &socketFactory{listener: listener.(*net.TCPListener), client: clients[i]}
		if toAddrPort(listener.Addr()).Addr().Is4() {
			l.ipv4Factory = factory
		} else {
			l.ipv6Factory = factory
		}
	}
	return l, nil
}

// IsListening reports whether a server in the sandbox accepts connections to port on a loopback address.
func (l *namespaceLoopback) IsListening(port uint16) bool { return l.findListener(port).IsValid() }

// findListener returns the loopback address at which a server listens on port, or the zero Addr.
func (l *namespaceLoopback) findListener(port uint16) (listenerAddr netip.Addr) {
	if port == l.proxyPort {
		return listenerAddr
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = withDescriptor(l.sockDiag, func(fd int) error {
		listenerAddr = l.queryListener(fd, unix.AF_INET, port)
		if !listenerAddr.IsValid() {
			listenerAddr = l.queryListener(fd, unix.AF_INET6, port)
		}
		return nil
	})
	return listenerAddr
}

// queryListener returns the loopback address of a listener on port in family, using the sock_diag socket fd.
func (l *namespaceLoopback) queryListener(fd int, family byte, port uint16) (listenerAddr netip.Addr) {
	request := make([]byte, unix.NLMSG_HDRLEN+diagRequestBytes)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	body := request[unix.NLMSG_HDRLEN:]
	copy(body, []byte{family, unix.IPPROTO_TCP})
	binary.NativeEndian.PutUint32(body[diagRequestStatesOffset:], 1<<unix.BPF_TCP_LISTEN)
	binary.BigEndian.PutUint16(body[diagRequestPortOffset:], port)
	if _, err := unix.Write(fd, request); err != nil {
		return listenerAddr
	}
	if l.buffer == nil {
		l.buffer = make([]byte, 8<<10)
	}
	// The kernel produces the reply during these calls, so EAGAIN marks its end.
	for {
		length, err := unix.Read(fd, l.buffer)
		if err != nil {
			return listenerAddr
		}
		messages, _ := syscall.ParseNetlinkMessage(l.buffer[:length])
		for _, message := range messages {
			if addr := parseListenerAddress(message.Data, port); addr.IsLoopback() {
				listenerAddr = addr
			}
		}
	}
}

// parseListenerAddress returns the address to dial for reply, an inet_diag_msg, if it describes a listener on port.
func parseListenerAddress(reply []byte, port uint16) netip.Addr {
	if len(reply) < diagReplyBytes || binary.BigEndian.Uint16(reply[diagReplyPortOffset:]) != port {
		return netip.Addr{}
	}
	addr := netip.AddrFrom16([16]byte(reply[diagReplyAddressOffset:])).Unmap()
	if reply[0] == unix.AF_INET {
		addr = netip.AddrFrom4([4]byte(reply[diagReplyAddressOffset:]))
	}
	if addr.IsUnspecified() {
		return getLoopbackAddr(addr)
	}
	return addr
}

// getLoopbackAddr returns the loopback address of addr's family.
func getLoopbackAddr(addr netip.Addr) netip.Addr {
	if addr.Is4() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.IPv6Loopback()
}

// Dial connects to the server that listens on port inside the sandbox.
func (l *namespaceLoopback) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	addr := l.findListener(port)
	factory := l.ipv4Factory
	if addr.Is6() {
		factory = l.ipv6Factory
	}
	if !addr.IsValid() || factory == nil {
		return nil, unix.ECONNREFUSED
	}
	conn, err := factory.createSocket()
	if err != nil {
		return nil, err
	}
	_ = conn.SetWriteDeadline(time.Now().Add(loopbackDialTimeout))
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	if err := reconnectSocket(conn, netip.AddrPortFrom(addr, port)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, conn.SetWriteDeadline(time.Time{})
}

// socketFactory creates TCP sockets in a sandbox's network namespace, which a multithreaded process cannot enter. An
// accepted socket belongs to its listener's namespace, and can be disconnected with AF_UNSPEC and then connected to
// another address.
type socketFactory struct {
	mu       sync.Mutex
	listener *net.TCPListener
	client   *os.File // connects to listener for each new socket
}

func (f *socketFactory) createSocket() (*net.TCPConn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	deadline := time.Now().Add(loopbackDialTimeout)
	if err := errors.Join(f.listener.SetDeadline(deadline), f.client.SetWriteDeadline(deadline)); err != nil {
		return nil, err
	}
	address := toAddrPort(f.listener.Addr())
	if err := reconnectSocket(f.client, netip.AddrPortFrom(getLoopbackAddr(address.Addr()), address.Port())); err != nil {
		return nil, err
	}
	conn, err := f.listener.AcceptTCP()
	if err != nil {
		return nil, err
	}
	// Disconnect now: the client's next reconnect would send this socket a reset.
	return conn, withDescriptor(conn, disconnectSocket)
}

// reconnectSocket disconnects the non-blocking TCP socket conn and connects it to address.
func reconnectSocket(conn syscall.Conn, address netip.AddrPort) error {
	if err := withDescriptor(conn, disconnectSocket); err != nil {
		return err
	}
	rawConn, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var connectErr error
	err = rawConn.Write(func(fd uintptr) (done bool) {
		connectErr = unix.Connect(int(fd), toSockaddr(address))
		return !errors.Is(connectErr, unix.EINPROGRESS) && !errors.Is(connectErr, unix.EALREADY)
	})
	if err != nil {
		return err
	}
	return connectErr
}

// disconnectSocket disconnects the socket fd with AF_UNSPEC, and clears the resulting SO_ERROR.
func disconnectSocket(fd int) error {
	address := unix.RawSockaddr{Family: unix.AF_UNSPEC}
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address)), unsafe.Sizeof(address))
	if errno != 0 {
		return errno
	}
	_, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	return err
}
