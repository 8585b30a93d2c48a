package guard

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/elazarl/goproxy"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/upstream"
)

const (
	// DefaultUser is the default user name in a proxy URL. Any other name is accepted, and is logged as the client
	// name.
	DefaultUser = "webagentd"

	readHeaderTimeout = 10 * time.Second
	clientIdleTimeout = 2 * time.Minute
	maxHeaderBytes    = 256 << 10
	maxClientChars    = 60
)

// ProxyOptions configure a Proxy.
type ProxyOptions struct {
	// StateFile persists the port and the token secret. If it is empty, they are valid only for this Proxy.
	StateFile string
	// GetGuard returns the current policy of project. It is called for every request except those of browser sessions.
	GetGuard func(project string) (*Guard, error)
	// Log records requests that are rejected before a Guard is selected.
	Log *Log
}

// Proxy is the guard as a forward proxy on a loopback port. A client's token selects its policy.
type Proxy struct {
	options     ProxyOptions
	plainProxy  *goproxy.ProxyHttpServer
	server      *http.Server
	connections connectionSet
	relayLoop   relayLoop
	sessions    sync.Map // maps a token to its *ProxySession
	// the most recently verified project token, to skip the HMAC on repeated requests
	lastAuth   atomic.Pointer[authorization]
	serveGroup sync.WaitGroup

	mu          sync.Mutex // guards starting and stopping the listener
	state       atomic.Pointer[proxyState]
	isListening bool
}

// NewProxy returns a Proxy configured by options. It starts listening on first use, or on Resume.
func NewProxy(options ProxyOptions) *Proxy {
	p := &Proxy{options: options, plainProxy: newPlainProxy()}
	p.server = p.newServer(p.authenticate)
	return p
}

// newServer returns a proxy server. authenticate maps a Proxy-Authorization header to its authorization, or to nil.
func (p *Proxy) newServer(authenticate func(header string) *authorization) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p.serveRequest(w, r, authenticate(r.Header.Get("Proxy-Authorization")))
		}),
		ReadHeaderTimeout: readHeaderTimeout,
		IdleTimeout:       clientIdleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			ctx, cancel := context.WithCancel(upstream.WithAtMostOnce(ctx))
			return context.WithValue(ctx, clientConnKey{}, &clientConn{conn: conn.(*net.TCPConn), cancel: cancel})
		},
	}
}

// Resume listens on the port in StateFile, if there is one, so that previously issued proxy URLs remain valid.
func (p *Proxy) Resume() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.resume()
}

func (p *Proxy) resume() error {
	if p.isListening || p.options.StateFile == "" {
		return nil
	}
	state, err := loadProxyState(p.options.StateFile)
	if state == nil {
		return err
	}
	// Store the state even if the port is in use, so that a proxy variable with this port is not treated as an upstream
	// proxy.
	p.state.Store(state)
	listener, err := state.listen()
	if err == nil {
		p.start(listener)
	}
	return err
}

// ensureListening starts the listener if necessary, on a new port if the saved one is unavailable.
func (p *Proxy) ensureListening() (*proxyState, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.resume(); err != nil {
		slog.Warn("the guard proxy moves to a new port; earlier addresses no longer work", "error", err)
	}
	if p.isListening {
		return p.state.Load(), nil
	}
	state, listener, err := newProxyState()
	if err != nil {
		return nil, errcode.Errorf(errcode.Internal, "the guard proxy cannot listen: %w", err).
			WithHint("check that the loopback interface is up")
	}
	if p.options.StateFile != "" {
		if err := state.save(p.options.StateFile); err != nil {
			listener.Close()
			return nil, errcode.Errorf(errcode.Internal, "saving the guard proxy's address: %w", err).
				WithHint("make that directory writable")
		}
	}
	p.state.Store(state)
	p.start(listener)
	return state, nil
}

func (p *Proxy) start(listener net.Listener) {
	p.isListening = true
	p.serveGroup.Go(func() { _ = p.server.Serve(listener) }) // Serve returns on Close
}

// Port returns the proxy's port, or 0 if none has been assigned.
func (p *Proxy) Port() uint16 {
	if state := p.state.Load(); state != nil {
		return state.Port
	}
	return 0
}

// URL returns the proxy URL, with a token that selects the policy of project.
func (p *Proxy) URL(project string) (*url.URL, error) {
	state, err := p.ensureListening()
	if err != nil {
		return nil, err
	}
	return &url.URL{
		Scheme: "http",
		User:   url.UserPassword(DefaultUser, state.createToken(project)),
		Host:   state.getAddress().String(),
	}, nil
}

// TunnelCount returns the number of open tunnels.
func (p *Proxy) TunnelCount() int64 { return p.connections.tunnelCount.Load() }

// Close stops listening, aborts every tunnel and request, and waits for them to finish.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.server.Close()
	p.connections.close()
	p.serveGroup.Wait()
	p.relayLoop.close()
}

// clientConn is a client's connection to the proxy. Its requests are sequential and share its context, which saves
// the allocation of a context for each request.
type clientConn struct {
	conn    *net.TCPConn
	cancel  context.CancelFunc // cancels the context of the current request
	request *forwardedRequest  // the current plain-HTTP request, or nil
}

type clientConnKey struct{}

func getClientConn(r *http.Request) *clientConn {
	return r.Context().Value(clientConnKey{}).(*clientConn)
}

// abort cancels the current request, and resets the connection to unblock a write to a client that is not reading.
func (c *clientConn) abort() {
	resetConn(c.conn)
	c.cancel()
}

// authorization is a verified Proxy-Authorization header: a browser session, or else a project.
type authorization struct {
	header  string
	user    string
	project string
	session *ProxySession
	sandbox *Sandbox // set together with project for a confined command
}

func (p *Proxy) serveRequest(w http.ResponseWriter, r *http.Request, auth *authorization) {
	if auth == nil {
		w.Header().Set("Proxy-Authenticate", `Basic realm="webagentd"`)
		http.Error(w, "webagentd: this proxy needs a token\nwebagentd: hint: \"webagentd proxy\" prints its "+
			"address with one", http.StatusProxyAuthRequired)
		return
	}
	switch {
	case r.Method == http.MethodConnect:
		if earlyData, err := hijackConnection(w); err == nil {
			p.serveTunnel(r, auth, earlyData)
		}
	case r.URL.Host == primeHost && auth.session != nil:
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,">`)
	default:
		if err := p.servePlainHTTP(w, r, auth); err != nil {
			status, text := describeError(err)
			http.Error(w, text, status)
		}
	}
}

// authenticate returns the authorization in header, a Proxy-Authorization value, or nil if its token is invalid.
func (p *Proxy) authenticate(header string) *authorization {
	if lastAuth := p.lastAuth.Load(); lastAuth != nil &&
		subtle.ConstantTimeCompare([]byte(header), []byte(lastAuth.header)) == 1 {
		return lastAuth
	}
	user, token := parseBasicAuth(header)
	if session, isValid := p.sessions.Load(token); isValid {
		return &authorization{session: session.(*ProxySession)}
	}
	project, isValid := p.state.Load().verifyToken(token)
	if !isValid {
		return nil
	}
	auth := &authorization{header: header, user: user, project: project}
	p.lastAuth.Store(auth)
	return auth
}

// parseBasicAuth returns empty strings unless header is a valid Basic authorization.
func parseBasicAuth(header string) (user, password string) {
	scheme, encoded, _ := strings.Cut(header, " ")
	credentials, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return "", ""
	}
	user, password, _ = strings.Cut(string(credentials), ":")
	return user, password
}

// getPolicy returns the current Guard for auth, and the Caller to log, whose client name includes userAgent.
func (p *Proxy) getPolicy(auth *authorization, userAgent string) (*Guard, Caller, error) {
	if auth.session != nil {
		return auth.session.getPolicy()
	}
	guard, err := p.options.GetGuard(auth.project)
	if err == nil && auth.sandbox != nil {
		guard, err = auth.sandbox.Restrict(guard)
	}
	return guard, auth.newCaller(userAgent), err
}

func (auth *authorization) newCaller(userAgent string) Caller {
	return Caller{Project: auth.project, Client: formatClientName(auth.user, userAgent)}
}

// formatClientName combines user, which `run` sets to the command's name, with the product in userAgent.
func formatClientName(user, userAgent string) string {
	product, _, _ := strings.Cut(userAgent, " ")
	return joinClientName(user, product)
}

// joinClientName returns "user (name)". It returns only user if name is empty, and only name if user is DefaultUser or
// the product in name.
func joinClientName(user, name string) string {
	program, _, _ := strings.Cut(name, "/")
	if name == "" {
		name = user
	} else if user != DefaultUser && user != program {
		name = user + " (" + name + ")"
	}
	return textutil.Truncate(name, maxClientChars)
}

// describeError returns the HTTP status and body for err.
func describeError(err error) (status int, text string) {
	codedErr := errcode.AsError(err)
	text = "webagentd: " + codedErr.Message
	if codedErr.Hint != "" {
		text += "\nwebagentd: hint: " + codedErr.Hint
	}
	return codedErr.Code.Status(), text
}
