package guard

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// halfClosedTimeout is the idle timeout of a half-closed tunnel. TCP does not distinguish a peer that has exited from
// one that has only finished sending.
const halfClosedTimeout = time.Minute

// halfCloser is a connection that supports half-close, such as a TCP connection, a TLS connection or the body of a 101
// response.
type halfCloser interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// tunnel relays bytes between two connections, through a relayLoop if both are TCP and otherwise with two goroutines.
type tunnel struct {
	upstream, downstream relayDirection

	mu              sync.Mutex
	halfClosedTimer *time.Timer // nil while both directions are open
	hasFailed       bool
	isClosed        bool
	onClose         func()
}

type relayDirection struct {
	tunnel              *tunnel
	source, destination halfCloser
	registration        loopRegistration
}

// startRelay copies in both directions in the background, until both reach EOF or the tunnel is aborted. It then closes
// client and origin and calls onClose.
func startRelay(loop *relayLoop, client, origin halfCloser, onClose func()) *tunnel {
	t := &tunnel{onClose: onClose}
	t.upstream = relayDirection{tunnel: t, source: client, destination: origin}
	t.downstream = relayDirection{tunnel: t, source: origin, destination: client}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range []*relayDirection{&t.upstream, &t.downstream} {
		if !loop.register(d) {
			go d.copyUntilEOF()
		}
	}
	return t
}

func (d *relayDirection) copyUntilEOF() {
	_, err := io.CopyBuffer(d, struct{ io.Reader }{d.source},
		make([]byte, 16<<10)) // the buffer has the maximum size of a TLS record
	d.finish(err)
}

func (d *relayDirection) Write(p []byte) (int, error) {
	d.tunnel.resetHalfClosedTimer()
	return d.destination.Write(p)
}

// finish propagates the end of d, and reports whether the tunnel is now closed. err is nil at EOF.
func (d *relayDirection) finish(err error) (isClosed bool) {
	t := d.tunnel
	// After a write error, the other direction may still deliver a final response such as a 413.
	opErr, _ := errors.AsType[*net.OpError](err)
	writeFailed := opErr != nil && opErr.Op == "write"

	t.mu.Lock()
	t.hasFailed = t.hasFailed || err != nil
	hasFailed := t.hasFailed
	isLast := t.halfClosedTimer != nil || t.isClosed || err != nil && !writeFailed
	if !isLast {
		t.halfClosedTimer = time.AfterFunc(halfClosedTimeout, func() { d.closeAfterTimeout(hasFailed) })
	}
	t.mu.Unlock()

	switch {
	case isLast && hasFailed:
		t.abort()
	case isLast:
		t.close(func(conn halfCloser) { conn.Close() })
	case !hasFailed:
		_ = d.destination.CloseWrite() // if this fails, the other direction reports the error
	}
	return isLast
}

// closeAfterTimeout closes a tunnel in which only d has finished. Unless hasFailed is set, d.destination is closed
// without a reset, which would discard unread data.
func (d *relayDirection) closeAfterTimeout(hasFailed bool) {
	d.tunnel.close(func(conn halfCloser) {
		if conn == d.destination && !hasFailed {
			conn.Close()
		} else {
			resetConn(conn)
		}
	})
}

func (t *tunnel) resetHalfClosedTimer() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halfClosedTimer != nil && !t.isClosed {
		t.halfClosedTimer.Reset(halfClosedTimeout)
	}
}

func (t *tunnel) abort() { t.close(resetConn) }

func (t *tunnel) close(closeStream func(halfCloser)) {
	t.mu.Lock()
	alreadyClosed := t.isClosed
	t.isClosed = true
	if t.halfClosedTimer != nil {
		t.halfClosedTimer.Stop()
	}
	t.mu.Unlock()
	if alreadyClosed {
		return
	}
	for _, d := range []*relayDirection{&t.upstream, &t.downstream} {
		d.registration.unregister()
		closeStream(d.source)
	}
	t.onClose()
}

// resetConn closes conn with a TCP reset, so that the peer receives an error instead of EOF.
func resetConn(conn halfCloser) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	conn.Close()
}
