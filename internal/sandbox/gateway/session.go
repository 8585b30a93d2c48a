package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"webagentd/guard"
)

const (
	acceptRetryDelay  = 50 * time.Millisecond
	eventWriteTimeout = 5 * time.Second
)

// session serves the sockets of one attached sandbox.
type session struct {
	conn     *net.UnixConn
	files    map[SocketRole][]*os.File
	closers  []io.Closer
	policy   *guard.Sandbox
	loopback guard.SandboxLoopback // nil if the sandbox shares the host's loopback interface
	closed   chan struct{}
	workers  sync.WaitGroup
	// waitForHandshakes, if set, waits for connections that are established but not yet accepted.
	waitForHandshakes func()

	mu               sync.Mutex // serializes writes to conn
	reportedRefusals map[Refusal]bool
}

func newSession(conn *net.UnixConn) *session {
	return &session{
		conn: conn, files: map[SocketRole][]*os.File{}, reportedRefusals: map[Refusal]bool{}, closed: make(chan struct{}),
	}
}

func (s *session) readRequest() (*Request, error) {
	fds, err := ReceiveDescriptors(s.conn)
	if err != nil {
		return nil, err
	}
	var request Request
	err = json.NewDecoder(s.conn).Decode(&request)
	if err == nil && len(request.Roles) != len(fds) {
		err = fmt.Errorf("the sandbox sent %d descriptors for %d roles", len(fds), len(request.Roles))
	}
	if err != nil {
		CloseDescriptors(fds)
		return nil, err
	}
	for i, role := range request.Roles {
		file := os.NewFile(uintptr(fds[i]), string(role))
		s.files[role] = append(s.files[role], file)
		s.closers = append(s.closers, file)
	}
	return &request, nil
}

// getFile returns the first descriptor with role, or nil.
func (s *session) getFile(role SocketRole) *os.File {
	if files := s.files[role]; len(files) > 0 {
		return files[0]
	}
	return nil
}

// openListener returns a listener for file, which is closed with the session.
func (s *session) openListener(file *os.File) (net.Listener, error) {
	if file == nil {
		return nil, errors.New("the sandbox did not send a required listener")
	}
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, listener)
	return listener, nil
}

// start serves every socket of request, and sends the Attached event.
func (s *session) start(request *Request, options Options) error {
	s.mu.Lock() // no other event may precede Attached
	defer s.mu.Unlock()
	proxyListener, err := s.openListener(s.getFile(RoleProxy))
	if err != nil {
		return err
	}
	apiListener, err := s.openListener(s.getFile(RoleAPI))
	if err != nil {
		return err
	}
	loopback, err := s.openLoopback(getPort(proxyListener))
	if err != nil {
		return err
	}
	s.loopback = loopback
	s.policy, err = options.Proxy.NewSandbox(guard.SandboxOptions{
		Project: request.Project, Client: request.Command, OnlyHosts: request.OnlyHosts, Token: request.Token,
		ProxyAddress: proxyListener.Addr().String(), Loopback: loopback, OnRefusal: s.reportRefusal,
		CheckSettings: func() error { return CheckWatchedPaths(request.WatchedPaths, s.getFile(RolePathEvents)) },
	})
	if err != nil {
		return err
	}
	s.workers.Go(func() { s.policy.ServeProxy(proxyListener) })
	s.workers.Go(func() { options.ServeAPI(apiListener, request, s.policy) })
	if loopback != nil {
		if err := s.servePublishedPorts(); err != nil {
			return err
		}
	}
	if err := s.serveDirectConnections(request.AssignedNames); err != nil {
		return err
	}
	return json.NewEncoder(s.conn).Encode(Event{Attached: true})
}

func (s *session) servePublishedPorts() error {
	for _, file := range s.files[RolePublished] {
		listener, err := s.openListener(file)
		if err != nil {
			return err
		}
		forward := func(client net.Conn) {
			tunnel, err := s.policy.DialPublished(getPort(listener))
			if err != nil {
				client.Close()
				return
			}
			tunnel.Start(client.(*net.TCPConn))
		}
		s.workers.Go(func() { acceptConnections(listener, func(client net.Conn) { go forward(client) }) })
	}
	return nil
}

func (s *session) sendEvent(event Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(eventWriteTimeout))
	err := json.NewEncoder(s.conn).Encode(event)
	if err != nil {
		s.conn.Close() // the stream may end in a partial event, so the client must attach again
	}
	return err
}

func (s *session) close() {
	// The client waits for EOF before it exits, and closing sockets can take several milliseconds.
	s.conn.Close()
	close(s.closed)
	if s.waitForHandshakes != nil {
		s.waitForHandshakes()
	}
	if s.policy != nil {
		s.policy.Close()
	}
	for _, closer := range s.closers {
		closer.Close()
	}
	s.workers.Wait()
}

// acceptConnections calls handle for each connection, until listener is closed.
func acceptConnections(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptRetryDelay) // the error is temporary, such as EMFILE
		default:
			handle(conn)
		}
	}
}

func getPort(listener net.Listener) uint16 {
	addr, _ := listener.Addr().(*net.TCPAddr)
	return addr.AddrPort().Port()
}
