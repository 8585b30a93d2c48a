package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"

	"webagentd/guard"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

// Options configure a Server.
type Options struct {
	SocketPath string
	Proxy      *guard.Proxy
	// ServeAPI serves the daemon's routes to one sandbox, until listener is closed.
	ServeAPI func(listener net.Listener, request *Request, policy *guard.Sandbox)
}

// Server accepts sandboxes on the control socket.
type Server struct {
	options  Options
	ctx      context.Context
	cancel   context.CancelFunc
	sessions sync.WaitGroup

	mu       sync.Mutex
	listener *net.UnixListener
}

// NewServer returns a Server configured by options. It does not listen until Listen is called.
func NewServer(options Options) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{options: options, ctx: ctx, cancel: cancel}
}

// Listen binds the control socket, unless it is already bound. The caller must hold the daemon's socket lock.
func (s *Server) Listen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		return nil
	}
	_ = os.Remove(s.options.SocketPath) // the socket file of a killed daemon may still exist
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.options.SocketPath, Net: "unix"})
	if err != nil {
		return err
	}
	s.listener = listener
	s.sessions.Go(func() {
		acceptConnections(listener, func(conn net.Conn) {
			s.sessions.Go(func() { s.serve(conn.(*net.UnixConn)) })
		})
	})
	return nil
}

// Close detaches every sandbox. Their sockets remain open, and they attach to the next daemon.
func (s *Server) Close() {
	s.cancel()
	s.mu.Lock()
	if s.listener != nil {
		s.listener.Close()
	}
	s.mu.Unlock()
	s.sessions.Wait()
}

func (s *Server) serve(conn *net.UnixConn) {
	defer conn.Close()
	stop := context.AfterFunc(s.ctx, func() { conn.Close() })
	defer stop()
	if _, err := socket.GetPeerPID(conn); err != nil {
		return
	}
	session := newSession(conn)
	defer session.close()
	request, err := session.readRequest()
	if err == nil {
		err = session.start(request, s.options)
	}
	if errors.Is(err, io.EOF) {
		return
	}
	if err != nil {
		_ = json.NewEncoder(conn).Encode(Event{Error: api.AsError(err)})
		return
	}
	_, _ = io.Copy(io.Discard, conn) // blocks until the client detaches
}
