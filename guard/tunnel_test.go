package guard

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/test/testkit"
)

func (w *rawClient) expectReset() {
	w.t.Helper()
	if _, err := io.ReadAll(w.reader); !errors.Is(err, syscall.ECONNRESET) {
		w.t.Errorf("the connection ended with %v, not a reset", err)
	}
}

func TestTunnelPreservesEarlyDataAndHalfClose(t *testing.T) {
	p := startProxy(t, "")
	site := startTCPServer(t, func(conn *net.TCPConn) {
		request, _ := io.ReadAll(conn)
		_, _ = conn.Write(bytes.ToUpper(request))
	})
	requestHead := p.formatRequestHead("CONNECT", site)
	for name, openTunnel := range map[string]func() *rawClient{
		"at once": func() *rawClient { return p.sendRaw(requestHead + "\r\nearly") },
		"a long head": func() *rawClient {
			return p.sendRaw(requestHead + "X-Long: " + strings.Repeat("x", 5000) + "\r\n\r\nearly")
		},
		"bare line feeds": func() *rawClient { return p.sendRaw(strings.ReplaceAll(requestHead, "\r", "") + "\nearly") },
		"after a challenge": func() *rawClient {
			w := p.sendRaw("CONNECT " + site + " HTTP/1.1\r\nHost: x\r\n\r\n")
			readAll(t, w.expectStatus(http.StatusProxyAuthRequired).body)
			return w.send(requestHead + "\r\nearly")
		},
	} {
		w := openTunnel()
		testkit.RequireNoError(t, w.CloseWrite())
		w.expectStatus(http.StatusOK)
		if actual := readAll(t, w.reader); actual != "EARLY" {
			t.Errorf("%s: got %q", name, actual)
		}
	}
	testkit.WaitUntil(t, "the tunnels to end", func() bool { return p.TunnelCount() == 0 })
}

func TestClientCanWriteAfterOriginHalfClose(t *testing.T) {
	receivedData := make(chan string, 1)
	w := startProxy(t, "").openTunnel(startTCPServer(t, func(conn *net.TCPConn) {
		_ = conn.CloseWrite()
		text, _ := io.ReadAll(conn)
		receivedData <- string(text)
	}))
	readAll(t, w.reader)
	w.send("late").Close()
	if actual := <-receivedData; actual != "late" {
		t.Errorf("the server received %q", actual)
	}
}

func TestBlockedTunnelDoesNotAffectOthers(t *testing.T) {
	p := startProxy(t, "")
	site := startTCPServer(t, serveEcho)
	blockedTunnel := p.openTunnel(site)
	go func() { _, _ = io.CopyN(blockedTunnel, rand.NewChaCha8([32]byte{}), 256<<20) }()
	var clients sync.WaitGroup
	for seed := range byte(4) {
		w := p.openTunnel(site)
		payload := make([]byte, 6<<20)
		testkit.RequireNoError(t, w.SetReadBuffer(128<<10))
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(payload)
		clients.Go(func() {
			_, _ = w.Write(payload)
			_ = w.CloseWrite()
		})
		clients.Go(func() {
			time.Sleep(100 * time.Millisecond) // the socket buffers fill during this delay
			if actual, err := io.ReadAll(w.reader); !bytes.Equal(actual, payload) {
				t.Errorf("got %d bytes that are not the %d sent: %v", len(actual), len(payload), err)
			}
		})
	}
	clients.Wait()
}

func TestTunnelPropagatesReset(t *testing.T) {
	startProxy(t, "").openTunnel(startTCPServer(t, func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		resetConn(conn)
	})).send("x").expectReset()
}

// halfPipe is a non-TCP connection that supports CloseWrite.
type halfPipe struct {
	net.Conn
	writeConn net.Conn
}

func newHalfPipePair() (halfPipe, halfPipe) {
	aIn, bOut := net.Pipe()
	bIn, aOut := net.Pipe()
	return halfPipe{aIn, aOut}, halfPipe{bIn, bOut}
}

func (h halfPipe) Write(p []byte) (int, error) { return h.writeConn.Write(p) }
func (h halfPipe) CloseWrite() error           { return h.writeConn.Close() }
func (h halfPipe) Close() error                { return errors.Join(h.Conn.Close(), h.writeConn.Close()) }

func TestHalfClosedTunnelStaysOpenWhileActive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, clientSide := newHalfPipePair()
		originSide, site := newHalfPipePair()
		start := time.Now()
		closeSignal := make(chan struct{})
		startRelay(new(relayLoop), clientSide, originSide, func() { close(closeSignal) })
		testkit.RequireNoError(t, client.CloseWrite())
		go func() {
			for range 3 {
				time.Sleep(halfClosedTimeout / 2)
				_, _ = site.Write([]byte("x"))
			}
		}()
		actual := readAll(t, client)
		<-closeSignal
		if elapsed := time.Since(start); actual != "xxx" || elapsed != 5*halfClosedTimeout/2 {
			t.Errorf("got %q in %v", actual, elapsed)
		}
	})
}
