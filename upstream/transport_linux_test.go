package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"webagentd/internal/test/testkit"
)

// flakyServer echoes the request body, and can make its existing connections unresponsive.
type flakyServer struct {
	t              *testing.T
	url            string
	route          *Route
	beforeResponse func(*http.Request) (status int) // called before each response

	requestCount      atomic.Int32
	mu                sync.Mutex
	conns             []net.Conn
	unresponsiveAddrs sync.Map // the set of client addresses that get no response
}

const testHedgeDelay = 100 * time.Millisecond

func runForEachProtocol(t *testing.T, test func(*testing.T, *flakyServer)) {
	for _, protocol := range []string{"plain", "http/1.1", "h2"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			ca := testkit.NewCA(t)
			s := &flakyServer{t: t, route: newRoute(t, Options{RootCertificates: ca.PEM})}
			s.route.pool.httpTransport.hedgeDelay = testHedgeDelay
			s.route.pool.httpsTransport.hedgeDelay = testHedgeDelay
			server := &httptest.Server{
				Listener: testkit.Listen(t,
					testkit.EndpointIP), Config: &http.Server{Handler: s, ConnState: s.trackConnection},
				TLS: &tls.Config{
					Certificates: []tls.Certificate{ca.Issue(testkit.EndpointIP)},
					NextProtos:   []string{protocol},
				},
			}
			if protocol == "plain" {
				server.Start()
			} else {
				server.StartTLS()
			}
			t.Cleanup(func() { server.Config.Close() })
			s.url = server.URL
			s.fillPool()
			test(t, s)
		})
	}
}

func (s *flakyServer) trackConnection(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tlsConn, ok := conn.(*tls.Conn); ok {
		conn = tlsConn.NetConn()
	}
	if state == http.StateNew {
		s.conns = append(s.conns, conn)
	}
}

func (s *flakyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.requestCount.Add(1)
	if _, isUnresponsive := s.unresponsiveAddrs.Load(r.RemoteAddr); isUnresponsive {
		<-r.Context().Done()
		return
	}
	s.mu.Lock()
	beforeResponse := s.beforeResponse
	s.mu.Unlock()
	if beforeResponse != nil {
		w.WriteHeader(beforeResponse(r))
	}
	_, _ = w.Write(body)
}

func (s *flakyServer) setBeforeResponse(beforeResponse func(*http.Request) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beforeResponse = beforeResponse
	s.requestCount.Store(0)
}

// fillPool creates three idle HTTP/1.1 connections, or one HTTP/2 connection.
func (s *flakyServer) fillPool() {
	s.setBeforeResponse(func(*http.Request) int {
		testkit.WaitUntil(s.t, "three requests", func() bool { return s.requestCount.Load() >= 3 })
		return http.StatusOK
	})
	var clients sync.WaitGroup
	for range 3 {
		clients.Go(func() { s.assertEcho(s.t.Context(), http.MethodPost, "warm") })
	}
	clients.Wait()
	s.setBeforeResponse(nil)
}

func (s *flakyServer) assertEcho(ctx context.Context, method, body string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	req, _ := http.NewRequestWithContext(ctx, method, s.url, strings.NewReader(body))
	resp, err := s.route.Do(req)
	if err != nil {
		s.t.Errorf("%s: %v", method, err)
		return
	}
	defer resp.Body.Close()
	if actual, err := io.ReadAll(resp.Body); string(actual) != body || resp.StatusCode != http.StatusOK {
		s.t.Errorf("%s: got %s, %q, %v", method, resp.Status, actual, err)
	}
}

func (s *flakyServer) forEachConn(do func(net.Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		do(conn)
	}
}

// This simulates a local proxy or VPN that acknowledges data that it can no longer deliver.
func TestUnresponsiveConnectionIsReplaced(t *testing.T) {
	runForEachProtocol(t, func(t *testing.T, s *flakyServer) {
		s.forEachConn(func(conn net.Conn) { s.unresponsiveAddrs.Store(conn.RemoteAddr().String(), true) })
		s.assertEcho(t.Context(), http.MethodGet, "")
		s.assertEcho(t.Context(), http.MethodPost, "a dead connection would never answer this")
	})
}

func TestUndeliveredRequestIsResent(t *testing.T) {
	dropAllFilter := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	runForEachProtocol(t, func(t *testing.T, s *flakyServer) {
		s.forEachConn(func(conn net.Conn) {
			raw, _ := conn.(*net.TCPConn).SyscallConn()
			var err error
			_ = raw.Control(func(fd uintptr) {
				err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, dropAllFilter)
			})
			if errors.Is(err, unix.EPERM) && os.Geteuid() != 0 {
				t.Skip("this kernel lets only root filter a TCP socket")
			}
			testkit.RequireNoError(t, err)
		})
		s.assertEcho(t.Context(), http.MethodPost, "query")
		if s.requestCount.Load() != 1 {
			t.Errorf("the server received %d requests", s.requestCount.Load())
		}
	})
}

func TestSlowServerResponseIsUsed(t *testing.T) {
	runForEachProtocol(t, func(t *testing.T, s *flakyServer) {
		respondSlowly := func(*http.Request) int {
			if s.requestCount.Load() > 1 {
				return http.StatusTooManyRequests
			}
			time.Sleep(4 * testHedgeDelay)
			return http.StatusOK
		}
		s.setBeforeResponse(respondSlowly)
		s.assertEcho(t.Context(), http.MethodGet, "")
		for method, ctx := range map[string]context.Context{
			http.MethodPost: t.Context(), http.MethodGet: WithAtMostOnce(t.Context()),
		} {
			s.setBeforeResponse(respondSlowly)
			s.assertEcho(ctx, method, "")
			if s.requestCount.Load() != 1 {
				t.Errorf("the server received the %s %d times", method, s.requestCount.Load())
			}
		}
	})
}
