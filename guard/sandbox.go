package guard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"webagentd/internal/base/errcode"
)

const (
	// sandboxZonePrefix is the prefix of the IPv6 zone that identifies the loopback interface of one sandbox.
	sandboxZonePrefix = "sandbox-"
	// maxDerivedGuards is the maximum number of guards that a Sandbox caches across policy reloads.
	maxDerivedGuards = 8
)

// SandboxLoopback connects to the servers that listen inside a sandbox.
type SandboxLoopback interface {
	IsListening(port uint16) bool
	Dial(ctx context.Context, port uint16) (net.Conn, error)
}

// SandboxOptions configure a Sandbox.
type SandboxOptions struct {
	Project   string
	Client    string   // the command's name, for the log
	OnlyHosts []string // if not empty, every other host is refused
	// ProxyAddress is the host:port of the proxy listener inside the sandbox.
	ProxyAddress string
	// Token is the proxy password. It is empty if only the sandbox can reach its proxy listener.
	Token string
	// Loopback is nil if the sandbox shares the host's loopback interface.
	Loopback SandboxLoopback
	// CheckSettings returns an error if the command may have replaced the files that the project's policy is read from.
	CheckSettings func() error
	// OnRefusal is called with the host:port of each connection that the policy refuses.
	OnRefusal func(endpoint string, refusal *RefusedError)
}

// Sandbox applies one project's policy to the connections of one confined command.
type Sandbox struct {
	proxy     *Proxy
	options   SandboxOptions
	auth      *authorization
	server    *http.Server
	onlyHosts hostPatternList
	// loopbackAddr represents the sandbox's loopback interface in the log and in a ConnectionLog. Its zone is unique,
	// so no other policy allows a page that was served inside the sandbox.
	loopbackAddr netip.Addr

	mu            sync.Mutex
	derivedGuards map[*Guard]*Guard // maps a project's Guard to the result of Restrict
}

// NewSandbox returns a Sandbox configured by options. The caller must Close it.
func (p *Proxy) NewSandbox(options SandboxOptions) (*Sandbox, error) {
	var errs []error
	s := &Sandbox{
		proxy:         p,
		options:       options,
		onlyHosts:     parseEach(options.OnlyHosts, parsePattern, &errs),
		loopbackAddr:  netip.IPv6Loopback().WithZone(sandboxZonePrefix + strings.ToLower(rand.Text()[:12])),
		derivedGuards: map[*Guard]*Guard{},
	}
	if len(errs) > 0 {
		return nil, errcode.Errorf(errcode.InvalidRequest, "--only-host: %w", errs[0])
	}
	s.auth = &authorization{user: options.Client, project: options.Project, sandbox: s}
	s.server = p.newServer(s.authenticate)
	return s, nil
}

// ServeProxy serves the HTTP proxy protocol on listener until Close.
func (s *Sandbox) ServeProxy(listener net.Listener) { _ = s.server.Serve(listener) }

// FormatClientName returns the log's name for program, a client of the daemon's API inside the sandbox.
func (s *Sandbox) FormatClientName(program string) string {
	return joinClientName(s.options.Client, program)
}

// ProxyURL returns the proxy URL for the confined command.
func (s *Sandbox) ProxyURL() string {
	address := url.URL{Scheme: "http", Host: s.options.ProxyAddress}
	if s.options.Token != "" {
		address.User = url.UserPassword(DefaultUser, s.options.Token)
	}
	return address.String()
}

func (s *Sandbox) authenticate(header string) *authorization {
	if s.options.Token == "" {
		return s.auth
	}
	if _, token := parseBasicAuth(header); subtle.ConstantTimeCompare([]byte(token), []byte(s.options.Token)) == 1 {
		return s.auth
	}
	return nil
}

// Close stops the proxy listener and aborts the sandbox's dials and plain-HTTP requests. A tunnel remains open until
// its client closes it, so that data sent just before the command exits is delivered.
func (s *Sandbox) Close() {
	s.server.Close()
	for _, pc := range s.proxy.connections.list() {
		if pc.auth.sandbox == s && pc.addr.Load() == nil {
			pc.cancel()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discardGuards()
}

// Restrict returns the guard for the sandbox's requests: base, narrowed by OnlyHosts, with the sandbox's own servers
// taking precedence on localhost. It returns the error of CheckSettings, so base must be looked up before the call.
func (s *Sandbox) Restrict(base *Guard) (*Guard, error) {
	if err := s.options.CheckSettings(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if derivedGuard := s.derivedGuards[base]; derivedGuard != nil {
		return derivedGuard, nil
	}
	if len(s.derivedGuards) >= maxDerivedGuards {
		s.discardGuards()
	}
	derivedGuard := *base
	derivedGuard.sandbox = s
	derivedGuard.policyKey = base.policyKey + " " + s.loopbackAddr.Zone()
	derivedGuard.createPools()
	derivedGuard.sandboxPool = derivedGuard.route.NewPool(derivedGuard.newPoolDialer(derivedGuard.resolveAndCheck))
	s.derivedGuards[base] = &derivedGuard
	return &derivedGuard, nil
}

func (s *Sandbox) discardGuards() {
	for _, derivedGuard := range s.derivedGuards {
		derivedGuard.sandboxPool.CloseIdleConnections()
		derivedGuard.pool.CloseIdleConnections()
		derivedGuard.allowListedPool.CloseIdleConnections()
	}
	clear(s.derivedGuards)
}

// servesTarget reports whether t is a server that listens inside the sandbox. s may be nil.
func (s *Sandbox) servesTarget(t dialTarget) bool {
	if s == nil || s.options.Loopback == nil {
		return false
	}
	return (t.isLocalMachine() || t.addr.IsUnspecified()) && s.options.Loopback.IsListening(t.port)
}

// allowsName reports whether OnlyHosts is empty or matches t. s may be nil.
func (s *Sandbox) allowsName(t dialTarget) bool {
	return s == nil || len(s.onlyHosts) == 0 || s.onlyHosts.matchesHost(t.key(), t.port)
}

func isSandboxAddr(addr netip.Addr) bool { return strings.HasPrefix(addr.Zone(), sandboxZonePrefix) }

// PendingTunnel is an open connection to a destination, which has no client yet. Call Start or Abort once.
type PendingTunnel struct {
	proxy      *Proxy
	connection *proxyConnection
	origin     halfCloser
}

// Dial checks, logs and opens a connection to address, a host:port, for a client that does not use the proxy.
func (s *Sandbox) Dial(address string) (*PendingTunnel, error) {
	return s.proxy.dialTunnel(s.auth, address, "TCP", "")
}

// DialPublished opens a connection to port inside the sandbox, for a client on the host.
func (s *Sandbox) DialPublished(port uint16) (*PendingTunnel, error) {
	pc := newTunnelConnection(s.auth, dialTarget{})
	if err := s.proxy.connections.add(pc); err != nil {
		return nil, err
	}
	origin, err := s.options.Loopback.Dial(pc.ctx, port)
	if err != nil {
		s.proxy.connections.remove(pc)
		return nil, err
	}
	return &PendingTunnel{s.proxy, pc, origin.(halfCloser)}, nil
}

// Start relays between client and the destination in the background, and takes ownership of client.
func (t *PendingTunnel) Start(client *net.TCPConn) { t.start(client, "", nil) }

func (t *PendingTunnel) start(client *net.TCPConn, response string, earlyData []byte) {
	onClose := func() { t.proxy.connections.remove(t.connection) }
	t.proxy.startTunnel(t.connection, client, t.origin, response, earlyData, onClose)
}

// Abort closes the connection to the destination.
func (t *PendingTunnel) Abort() {
	resetConn(t.origin)
	t.proxy.connections.remove(t.connection)
}
