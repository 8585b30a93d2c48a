package guard

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"webagentd/internal/base/panics"
)

// rejectionTimeout is the timeout for writing an error response and discarding the client's remaining data.
const rejectionTimeout = 500 * time.Millisecond

// serveTunnel handles the CONNECT request r under the policy of auth, and takes ownership of its connection. earlyData
// contains the bytes that were read after the request head. goproxy's tunnel is not used, because it needs six
// descriptors while idle and converts a reset to EOF.
func (p *Proxy) serveTunnel(r *http.Request, auth *authorization, earlyData []byte) {
	conn := getClientConn(r).conn
	tunnel, err := p.dialTunnel(auth, r.RequestURI, http.MethodConnect, r.UserAgent())
	if err != nil {
		rejectTunnel(conn, err)
		return
	}
	tunnel.start(conn, "HTTP/1.1 200 Connection established\r\n\r\n", earlyData)
}

// startTunnel writes response to client and earlyData to origin, then relays pc in the background and calls onClose
// when it closes.
func (p *Proxy) startTunnel(pc *proxyConnection, client, origin halfCloser, response string, earlyData []byte, onClose func()) {
	p.connections.tunnelCount.Add(1)
	// Write errors are ignored, because the relay then fails too.
	if response != "" {
		_, _ = io.WriteString(client, response)
	}
	if len(earlyData) > 0 {
		_, _ = origin.Write(earlyData)
	}
	pc.tunnel.Store(startRelay(&p.relayLoop, client, origin, func() {
		p.connections.tunnelCount.Add(-1)
		onClose()
	}))
	if pc.ctx.Err() != nil {
		pc.abort() // pc.ctx was cancelled before pc.tunnel was set, so the tunnel is still open
	}
}

// hijackConnection takes ownership of the connection of w, and returns the bytes buffered after the request head.
func hijackConnection(w http.ResponseWriter) (earlyData []byte, err error) {
	_, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	return buffered.Peek(buffered.Reader.Buffered())
}

// dialTunnel connects to address, a host:port, under the policy of auth, and logs the attempt as method.
func (p *Proxy) dialTunnel(auth *authorization, address, method, userAgent string) (*PendingTunnel, error) {
	scheme := "https"
	if strings.HasSuffix(address, ":80") {
		scheme = "http"
	}
	t, err := parseAddressTarget(scheme, address)
	if err != nil {
		return nil, err
	}
	// The context of a CONNECT request is not used, because it is cancelled when the client half-closes.
	pc := newTunnelConnection(auth, t)
	if err := p.openConnection(pc, method, userAgent); err != nil {
		return nil, err
	}
	origin, err := panics.Call(func() (net.Conn, error) {
		origin, addr, err := pc.guard.dial(pc.ctx, t)
		pc.guard.log.recordRequest(pc.caller, LogEntry{Method: method}, t, addr, err)
		p.recordDialResult(pc, addr, err)
		return origin, err
	})
	if err != nil {
		p.connections.remove(pc)
		return nil, err
	}
	return &PendingTunnel{p, pc, origin.(halfCloser)}, nil
}

// rejectTunnel writes the error response for err to conn, and closes conn.
func rejectTunnel(conn *net.TCPConn, err error) {
	defer conn.Close()
	resp := newErrorResponse(err)
	defer resp.Body.Close()
	resp.Close = true
	var reply bytes.Buffer
	_ = resp.Write(&reply)
	// Closing with unread data would reset the connection, and the client could lose the response.
	_ = conn.SetDeadline(time.Now().Add(rejectionTimeout))
	_, _ = reply.WriteTo(conn)
	_ = conn.CloseWrite()
	_, _ = io.CopyN(io.Discard, conn, maxHeaderBytes)
}
