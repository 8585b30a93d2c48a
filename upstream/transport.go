package upstream

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// defaultHedgeDelay is how long a request waits on a reused connection before it is also sent on a new one.
const defaultHedgeDelay = 2500 * time.Millisecond

// hedgingTransport is an http.Transport that recovers from pooled connections that broke without an error, as after a
// network change or suspend. A broken connection is indistinguishable from a slow server, so both attempts run and the
// first response is used.
type hedgingTransport struct {
	template         *http.Transport // only cloned, never used for requests
	currentTransport atomic.Pointer[http.Transport]
	hedgeDelay       time.Duration
}

func newHedgingTransport(template *http.Transport) *hedgingTransport {
	t := &hedgingTransport{template: template, hedgeDelay: defaultHedgeDelay}
	t.currentTransport.Store(template.Clone())
	return t
}

func (t *hedgingTransport) CloseIdleConnections() { t.currentTransport.Load().CloseIdleConnections() }

type atMostOnceKey struct{}

// WithAtMostOnce returns a copy of ctx whose requests are not resent if the server may have received them, regardless
// of their method.
func WithAtMostOnce(ctx context.Context) context.Context {
	return context.WithValue(ctx, atMostOnceKey{}, true)
}

// sendRequest sends req, and returns the response with the connection that was used last.
func (t *hedgingTransport) sendRequest(req *http.Request) (*http.Response, net.Conn, error) {
	pooledTransport := t.currentTransport.Load()
	ctx, cancel := context.WithCancel(req.Context())
	hedge := &hedgedRequest{transport: t, request: req, cancelFirstRequest: cancel}
	trace := &httptrace.ClientTrace{GotConn: hedge.scheduleHedge}
	resp, err := pooledTransport.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if !hedge.finish(err == nil) {
		return releaseOnClose(resp, cancel), hedge.firstConn, err
	}
	cancel()
	if err == nil {
		resp.Body.Close()
	}
	if hedge.err != nil {
		return nil, hedge.firstConn, hedge.err
	}
	// The other pooled connections used the same network path, so discard them too.
	release := hedge.cancelHedge
	if t.currentTransport.CompareAndSwap(pooledTransport, hedge.freshTransport) {
		pooledTransport.CloseIdleConnections()
	} else {
		release = hedge.discardAttempt
	}
	return releaseOnClose(hedge.response, release), hedge.conn, nil
}

// releaseOnClose calls release when the body of resp is closed, or immediately if resp is nil.
func releaseOnClose(resp *http.Response, release func()) *http.Response {
	// An upgraded connection no longer belongs to the transport.
	if resp == nil || resp.StatusCode == http.StatusSwitchingProtocols {
		release()
	} else {
		resp.Body = &releasingBody{resp.Body, release}
	}
	return resp
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b *releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
