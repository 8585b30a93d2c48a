package guard

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/internal/base/errcode"
)

const (
	primeHost          = "prime.webagentd.invalid"
	maxSessionFailures = 512
)

// ProxySession authorizes one browser context to use the Proxy. It refuses every request until Bind, so it can be created in
// advance.
type ProxySession struct {
	proxy *Proxy
	addr  string
	token string

	mu         sync.Mutex
	guard      *Guard
	caller     Caller
	isClosed   bool
	dialErrors *simplelru.LRU[string, error] // the last dial error for each host and each host:port
}

// NewSession returns a new ProxySession, which the caller must Close.
func (p *Proxy) NewSession() (*ProxySession, error) {
	state, err := p.ensureListening()
	if err != nil {
		return nil, err
	}
	session := &ProxySession{proxy: p, addr: state.getAddress().String(), token: rand.Text()}
	session.dialErrors, _ = simplelru.NewLRU[string, error](maxSessionFailures, nil) // fails only for a size of 0
	p.sessions.Store(session.token, session)
	return session, nil
}

// Addr returns the proxy's host:port.
func (p *ProxySession) Addr() string { return p.addr }

// Credentials returns the user name and password for the proxy's 407 challenge.
func (p *ProxySession) Credentials() (user, password string) { return DefaultUser, p.token }

// PrimeURL returns a URL that the proxy serves itself, even before Bind. Loading it caches the credentials in the
// browser.
func (p *ProxySession) PrimeURL() string { return "http://" + primeHost + "/" }

// Bind applies the policy g, and logs requests for the Caller in ctx. Close is called when ctx is done.
func (p *ProxySession) Bind(ctx context.Context, g *Guard) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.guard = g
	p.caller = getCaller(ctx)
	p.caller.Client = strings.TrimSpace(p.caller.Client + " (browser)")
	context.AfterFunc(ctx, p.Close)
}

// LastError returns the error of the last connection attempt to host, a host name or host:port, or nil if it succeeded.
// It is needed because a browser cannot distinguish the guard's error page from a site's.
func (p *ProxySession) LastError(host string) error {
	if t, err := parseAddressTarget("", host); err == nil {
		host = t.String()
	} else if h, err := parseHost(host); err == nil {
		host = h.name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	dialErr, _ := p.dialErrors.Peek(host)
	return dialErr
}

// Close aborts the session's tunnels and requests, and revokes its token.
func (p *ProxySession) Close() {
	p.proxy.sessions.Delete(p.token)
	p.mu.Lock()
	alreadyClosed := p.isClosed
	p.isClosed = true
	p.mu.Unlock()
	if alreadyClosed {
		return
	}
	for _, pc := range p.proxy.connections.list() {
		if pc.auth.session == p {
			pc.abort()
		}
	}
}

func (p *ProxySession) getPolicy() (*Guard, Caller, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.guard == nil || p.isClosed {
		return nil, Caller{}, errcode.Errorf(errcode.AddressRefused, "this browser context is not reading a page")
	}
	return p.guard, p.caller, nil
}

// recordResult stores err as the result of the last attempt to reach t. It ignores requests that the browser cancelled.
func (p *ProxySession) recordResult(t dialTarget, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range []string{t.name, t.String()} {
		if err == nil {
			p.dialErrors.Remove(key)
		} else {
			p.dialErrors.Add(key, err)
		}
	}
}
