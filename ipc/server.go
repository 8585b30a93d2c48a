// Package ipc serves the daemon's HTTP routes on its Unix socket. The wire types are in api, and client calls them.
package ipc

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"strings"
	"time"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

// stallTimeout is the timeout for reading a request, and for writing each part of its reply.
const stallTimeout = 30 * time.Second

// Route describes one registered endpoint.
type Route struct {
	Method, Path, Summary string
	Request, Reply        reflect.Type
}

// Server routes requests from this user's processes, with a separate request queue for each process.
type Server struct {
	// Admit, if set before Serve, is called with each client's PID. If it returns false, the connection is closed.
	AdmitClient func(pid int) bool

	httpServer *http.Server
	routes     []Route
	handlers   map[string]http.HandlerFunc // keyed by method and path
	clients    clientRegistry
}

// NewServer returns a server with no routes, which logs to log.
func NewServer(log *slog.Logger) *Server {
	s := &Server{handlers: map[string]http.HandlerFunc{}}
	s.httpServer = &http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		ReadHeaderTimeout: stallTimeout,
		MaxHeaderBytes:    api.MaxRequestBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		BaseContext: func(listener net.Listener) context.Context {
			return context.WithValue(context.Background(), bindingKey{}, listener.(*peerListener).binding)
		},
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, conn.(*peerConn).client)
		},
	}
	return s
}

// Routes lists the endpoints in the order of registration.
func (s *Server) Routes() []Route { return s.routes }

// ListClients returns the status of each connected process.
func (s *Server) ListClients() []api.ClientStatus { return s.clients.listStatuses() }

func (s *Server) registerRoute(route Route, handler http.HandlerFunc) {
	s.routes = append(s.routes, route)
	s.handlers[route.Method+" "+route.Path] = handler
}

// Serve serves requests on listener until it is closed.
func (s *Server) Serve(listener net.Listener) error {
	err := s.httpServer.Serve(&peerListener{Listener: listener, server: s})
	if errors.Is(err, net.ErrClosed) || errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Drain waits for running requests to finish, and closes their connections when ctx ends.
func (s *Server) Drain(ctx context.Context) {
	if s.httpServer.Shutdown(ctx) != nil {
		s.httpServer.Close()
	}
}

// DisableKeepAlives makes each connection end with its current request.
func (s *Server) DisableKeepAlives() { s.httpServer.SetKeepAlivesEnabled(false) }

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(api.HeaderVersion, version.Current)
	if err := checkBoundRoute(r); err != nil {
		writeError(w, err)
		return
	}
	if handler := s.handlers[r.Method+" "+r.URL.Path]; handler != nil {
		handler(w, r)
		return
	}
	var routeNames []string
	for _, route := range s.routes {
		if route.Path == r.URL.Path {
			w.Header().Set("Allow", route.Method)
			apiErr := api.Errorf(api.InvalidRequest, "%s does not accept %s", route.Path, r.Method).
				WithHint("use %s", route.Method)
			writeJSON(w, http.StatusMethodNotAllowed, api.ErrorReply{Error: apiErr})
			return
		}
		routeNames = append(routeNames, route.Method+" "+route.Path)
	}
	apiErr := api.Errorf(api.InvalidRequest, "there is no route %q", textutil.Truncate(r.URL.Path, 100)).
		WithHint("the routes are %s", strings.Join(routeNames, ", "))
	writeJSON(w, http.StatusNotFound, api.ErrorReply{Error: apiErr})
}

// peerListener closes connections from other users.
type peerListener struct {
	net.Listener
	server  *Server
	binding *Binding // nil for the main socket
}

func (l *peerListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		pid, err := socket.GetPeerPID(conn)
		if err != nil {
			l.server.httpServer.ErrorLog.Printf("refused a connection: %v", err)
		} else if l.binding != nil || l.server.AdmitClient == nil || l.server.AdmitClient(pid) {
			return l.server.clients.registerConnection(conn, pid), nil
		}
		conn.Close()
	}
}
