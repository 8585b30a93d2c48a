package guard

import (
	"cmp"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/http/httpguts"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
)

var hopByHopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade",
}

// newPlainProxy configures goproxy for plain HTTP. goproxy's constructor would use HTTP_PROXY and bypass the guard, so
// this server has no transport or dialer: each request supplies its RoundTripper.
func newPlainProxy() *goproxy.ProxyHttpServer {
	proxy := &goproxy.ProxyHttpServer{KeepAcceptEncoding: true, Logger: log.New(io.Discard, "", 0)}
	proxy.OnRequest().DoFunc(func(r *http.Request, ctx *goproxy.ProxyCtx) (*http.Request, *http.Response) {
		ctx.RoundTripper = getClientConn(r).request
		return r, nil
	})
	return proxy
}

// forwardedRequest is the state of one plain-HTTP request in goproxy.
type forwardedRequest struct {
	proxy              *Proxy
	connection         *proxyConnection
	client             *clientConn
	responseController *http.ResponseController
	handshakeResponse  *http.Response // a non-101 response to a WebSocket handshake
}

func (p *Proxy) servePlainHTTP(w http.ResponseWriter, r *http.Request, auth *authorization) error {
	if !r.URL.IsAbs() {
		return errcode.Errorf(errcode.InvalidRequest, "this is a proxy, so the request target must be an absolute URL").
			WithHint("configure this address as your tool's HTTP proxy")
	}
	t, err := parseURLTarget(r.URL)
	if err != nil {
		return err
	}
	client := getClientConn(r)
	pc := &proxyConnection{auth: auth, target: t, ctx: r.Context(), cancel: client.abort}
	if err := p.openConnection(pc, r.Method, r.UserAgent()); err != nil {
		return err
	}
	defer p.connections.remove(pc)

	pr := &forwardedRequest{proxy: p, connection: pc, client: client, responseController: http.NewResponseController(w)}
	if r.Body != http.NoBody {
		// An origin may respond before it has read the request body. EnableFullDuplex cannot fail for HTTP/1.
		_ = pr.responseController.EnableFullDuplex()
	}
	sanitizeRequest(r)
	client.request = pr
	defer func() { client.request = nil }()
	if isWebSocket(r.Header) { // goproxy would close both directions of a WebSocket when one reaches EOF
		resp := pr.sendToOrigin(r)
		if resp.StatusCode == http.StatusSwitchingProtocols {
			return pr.relayWebSocket(w, resp)
		}
		pr.handshakeResponse = resp
	}
	p.plainProxy.ServeHTTP(w, r)
	return nil
}

// relayWebSocket writes the 101 response resp to the client of w, and relays frames until the connection closes.
func (pr *forwardedRequest) relayWebSocket(w http.ResponseWriter, resp *http.Response) error {
	earlyData, err := hijackConnection(w)
	if err != nil {
		resp.Body.Close()
		return err
	}
	var headers strings.Builder
	_ = resp.Header.Write(&headers)
	done := make(chan struct{})
	pr.proxy.startTunnel(pr.connection, pr.client.conn, resp.Body.(halfCloser),
		"HTTP/1.1 101 Switching Protocols\r\n"+headers.String()+"\r\n", earlyData, func() { close(done) })
	<-done
	return nil
}

// sanitizeRequest removes the hop-by-hop headers of r and escapes invalid bytes in its path.
func sanitizeRequest(r *http.Request) {
	removeHopByHopHeaders(r.Header, isWebSocket(r.Header))
	if _, isSet := r.Header["User-Agent"]; !isSet {
		r.Header["User-Agent"] = nil // prevents net/http from adding its default User-Agent
	}
	if r.URL.RawPath != "" {
		r.URL.RawPath = weburl.EscapeInvalidBytes(r.URL.RawPath)
	}
	r.Close = false
}

// RoundTrip sends r and returns the response for the client. It never returns an error, which goproxy would convert to
// status 500.
func (pr *forwardedRequest) RoundTrip(r *http.Request, _ *goproxy.ProxyCtx) (*http.Response, error) {
	resp := pr.handshakeResponse
	if resp == nil {
		resp = pr.sendToOrigin(r)
	}
	if _, isSet := resp.Header["Content-Type"]; !isSet {
		resp.Header["Content-Type"] = nil // disables content type sniffing in net/http
	}
	resp.Body = &relayedBody{ReadCloser: resp.Body, request: pr, isStreamed: resp.ContentLength < 0}
	return resp, nil
}

// sendToOrigin sends r and returns the origin's response, or an error response if the request failed.
func (pr *forwardedRequest) sendToOrigin(r *http.Request) *http.Response {
	pc := pr.connection
	resp, addr, err := pc.guard.sendAndLog(r, pc.target, pc.caller)
	pr.proxy.recordDialResult(pc, addr, err)
	if err != nil {
		return newErrorResponse(err)
	}
	_, isSwitched := resp.Body.(halfCloser)
	isUpgraded := isSwitched && isWebSocket(r.Header) && isWebSocket(resp.Header)
	// A client would attribute a 407 to this proxy and discard its token.
	if resp.StatusCode == http.StatusProxyAuthRequired || resp.StatusCode < http.StatusOK && !isUpgraded {
		resp.Body.Close()
		return newErrorResponse(errcode.Errorf(errcode.HTTPStatus,
			"%s responded with status %d, which a proxy cannot forward", pc.target.formatAuthority(), resp.StatusCode))
	}
	removeHopByHopHeaders(resp.Header, isUpgraded)
	return resp
}

func newErrorResponse(err error) *http.Response {
	status, text := describeError(err)
	return &http.Response{
		StatusCode: status, ProtoMajor: 1, ProtoMinor: 1,
		Header:        http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}},
		Body:          io.NopCloser(strings.NewReader(text + "\n")),
		ContentLength: int64(len(text) + 1),
	}
}

func isWebSocket(h http.Header) bool {
	return httpguts.HeaderValuesContainsToken(h["Upgrade"], "websocket") &&
		httpguts.HeaderValuesContainsToken(h["Connection"], "upgrade")
}

func removeHopByHopHeaders(h http.Header, keepWebSocket bool) {
	for _, value := range h["Connection"] {
		for name := range strings.SplitSeq(value, ",") {
			h.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range hopByHopHeaders {
		delete(h, name)
	}
	if keepWebSocket {
		h["Connection"] = []string{"Upgrade"}
		h["Upgrade"] = []string{"websocket"}
	}
}

// relayedBody implements io.WriterTo for goproxy's io.Copy, which would otherwise buffer a stream and terminate a
// truncated body as if it were complete.
type relayedBody struct {
	io.ReadCloser
	request    *forwardedRequest
	isStreamed bool // true if the content length is unknown, in which case the headers are flushed before the first read
}

type bodyBuffer [64 << 10]byte

var bodyBuffers = sync.Pool{New: func() any { return new(bodyBuffer) }}

func (b *relayedBody) WriteTo(w io.Writer) (writtenBytes int64, err error) {
	buffer := bodyBuffers.Get().(*bodyBuffer)
	defer bodyBuffers.Put(buffer)
	conn := b.request.client.conn
	responseController := b.request.responseController
	if b.isStreamed {
		err = responseController.Flush()
	}
	for err == nil {
		n, readErr := b.Read(buffer[:])
		n, err = w.Write(buffer[:n])
		writtenBytes += int64(n)
		if readErr == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated body
			return writtenBytes, err
		}
		err = cmp.Or(err, responseController.Flush(), readErr)
	}
	resetConn(conn)
	return writtenBytes, err
}
