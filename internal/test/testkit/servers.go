package testkit

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// Three loopback addresses simulate the parts of the network.
const (
	EndpointIP  = "127.0.0.1" // the address of providers and proxies, which the user configures
	PublicIP    = "127.0.0.2" // the address of sites, which BuildConfig allows
	ForbiddenIP = "127.0.0.3" // simulates the user's LAN, which the guard must refuse
)

// Serve serves handler on the loopback address ip, and returns its URL without a trailing slash.
func Serve(t T, ip string, handler http.Handler) string {
	t.Helper()
	listener := Listen(t, ip)
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		cancel()
		server.Close()
	})
	return "http://" + listener.Addr().String()
}

// ServeSite serves handler as a public site.
func ServeSite(t T, handler http.HandlerFunc) string { return Serve(t, PublicIP, handler) }

// ServeEndpoint serves handler as a service that the user configures.
func ServeEndpoint(t T, handler http.HandlerFunc) string { return Serve(t, EndpointIP, handler) }

// NewStaticHandler returns a handler that responds to every request with contentType and body.
func NewStaticHandler(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// ListenForbidden returns the host:port of a listener that fails the test if anything connects to it.
func ListenForbidden(t T) string {
	t.Helper()
	listener := Listen(t, ForbiddenIP)
	var connectionCount atomic.Int64
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connectionCount.Add(1)
			conn.Close()
		}
	}()
	t.Cleanup(func() {
		if n := connectionCount.Load(); n > 0 {
			t.Errorf("the forbidden listener was reached %d times", n)
		}
	})
	return listener.Addr().String()
}

// StartServer runs command in its own process group until t ends, and waits for it to listen on addr.
func StartServer(t T, addr string, command *exec.Cmd) {
	t.Helper()
	var output Buffer
	if command.Stdout == nil {
		command.Stdout, command.Stderr = &output, &output
	}
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setpgid = true
	exitSignal := startProcess(t, command)
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		<-exitSignal
	})
	waitForListener(t, "tcp", addr, exitSignal, &output)
}

// startProcess starts command and returns a channel that closes when it has exited.
func startProcess(t T, command *exec.Cmd) <-chan struct{} {
	t.Helper()
	command.WaitDelay = Timeout
	RequireNoError(t, command.Start())
	exitSignal := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exitSignal)
	}()
	return exitSignal
}

func waitForListener(t T, network, addr string, exitSignal <-chan struct{}, output fmt.Stringer) {
	t.Helper()
	WaitUntil(t, "a listener on "+addr, func() bool {
		select {
		case <-exitSignal:
			t.Fatalf("the server for %s exited:\n%s", addr, output)
		default:
		}
		conn, err := net.Dial(network, addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

// StartNginx serves the directory root with nginx as a public site, and returns its URL and PID. directives are added
// to the server block.
func StartNginx(t T, root, directives string) (url string, pid int) {
	t.Helper()
	program := RequireProgram(t, "nginx")
	dir := TempDir(t)
	addr := ReserveAddr(t, PublicIP)
	WriteFile(t, filepath.Join(dir, "nginx.conf"), fmt.Sprintf(`daemon off; master_process off; pid nginx.pid;
events { worker_connections 8192; }
http {
  access_log off; types { text/html html; text/markdown md; text/plain txt; application/pdf pdf; application/json json; }
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen %s backlog=4096; root %q; keepalive_requests 1000000; %s }
}`, addr, root, directives))
	command := exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	StartServer(t, addr, command)
	return "http://" + addr, command.Process.Pid
}
