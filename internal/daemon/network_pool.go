package daemon

import (
	"encoding/binary"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/config"
	"webagentd/guard"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

const (
	guardIdleTimeout = 5 * time.Minute
	maxGuards        = 128
)

// guardPool caches one guard for each network policy in use, so that projects with equal policies share connections,
// and a reload of other settings closes none.
type guardPool struct {
	buildGuard  func(*config.Settings) (*guard.Guard, error)
	beforeSweep func()

	mu         sync.Mutex
	entries    *simplelru.LRU[string, *guardEntry]
	sweepTimer *time.Timer // nil while entries is empty

	// lastSettings and lastEntry cache the last lookup, because the cost of computeNetworkKey grows with the host lists
	// and root certificates.
	lastSettings *config.Settings
	lastEntry    *guardEntry
}

type guardEntry struct {
	guard     *guard.Guard
	isEvicted atomic.Bool

	lastUsedAt   time.Time
	lastSelector settingsSelector // the selector of the most recent request
}

// settingsSelector contains the arguments for looking up a request's settings again.
type settingsSelector struct {
	project   string
	variables api.Variables
}

func newGuardPool(build func(*config.Settings) (*guard.Guard, error), beforeSweep func()) *guardPool {
	p := &guardPool{buildGuard: build, beforeSweep: beforeSweep}
	p.entries, _ = simplelru.NewLRU(maxGuards, p.handleEviction) // NewLRU fails only for size 0
	return p
}

func (p *guardPool) get(settings *config.Settings, selector settingsSelector) (*guardEntry, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if settings != p.lastSettings {
		entry, err := p.getOrCreateEntry(settings)
		if err != nil {
			return nil, err
		}
		p.lastSettings = settings
		p.lastEntry = entry
	}
	p.lastEntry.lastUsedAt = time.Now()
	p.lastEntry.lastSelector = selector
	return p.lastEntry, nil
}

func (p *guardPool) getOrCreateEntry(settings *config.Settings) (*guardEntry, error) {
	key := computeNetworkKey(settings)
	if entry, isCached := p.entries.Get(key); isCached {
		return entry, nil
	}
	built, err := p.buildGuard(settings)
	if err != nil {
		return nil, err
	}
	entry := &guardEntry{guard: built}
	p.entries.Add(key, entry)
	if p.sweepTimer == nil {
		p.sweepTimer = time.AfterFunc(guardIdleTimeout, p.evictIdleGuards)
	}
	return entry, nil
}

// release is called when a request ends. If the guard was evicted meanwhile, it closes the idle connections.
func (e *guardEntry) release() {
	if e.isEvicted.Load() {
		e.guard.CloseIdleConnections()
	}
}

// evictOutdated removes each guard for whose lastSelector getSettings now returns a different policy.
func (p *guardPool) evictOutdated(getSettings func(settingsSelector) (*config.Settings, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range p.entries.Keys() {
		entry, _ := p.entries.Peek(key)
		if settings, err := getSettings(entry.lastSelector); err != nil || computeNetworkKey(settings) != key {
			p.entries.Remove(key)
		}
	}
}

func (p *guardPool) evictIdleGuards() {
	p.beforeSweep()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range p.entries.Keys() {
		if entry, _ := p.entries.Peek(key); time.Since(entry.lastUsedAt) >= guardIdleTimeout {
			p.entries.Remove(key)
		}
	}
	if p.entries.Len() == 0 {
		p.sweepTimer = nil
	} else {
		p.sweepTimer.Reset(guardIdleTimeout)
	}
}

// handleEviction marks entry as evicted and closes its idle connections.
func (p *guardPool) handleEviction(_ string, entry *guardEntry) {
	p.lastSettings, p.lastEntry = nil, nil
	entry.isEvicted.Store(true)
	entry.release()
}

func (p *guardPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries.Purge()
	if p.sweepTimer != nil {
		p.sweepTimer.Stop()
	}
}

// computeNetworkKey returns an unambiguous encoding of the fields of s that a guard is built from. It contains secrets.
func computeNetworkKey(s *config.Settings) string {
	network := &s.Network
	key := appendList(make([]byte, 0, 512), s.Proxy.URL, s.Proxy.Username, s.Proxy.Password, network.RootCertificates,
		strconv.FormatBool(network.TrustProxyDNS), s.Variables[upstream.UsernameVariable],
		s.Variables[upstream.PasswordVariable])
	for _, name := range api.ProxyVariables {
		key = appendList(key, s.Variables[name])
	}
	key = appendList(appendList(appendList(key, network.AllowRanges...), network.AllowHosts...), network.DNSServers...)
	key = appendList(key, s.Proxy.NoProxy...)
	for _, layer := range network.HostListLayers {
		if len(layer.DenyHosts)+len(layer.OnlyHosts) > 0 {
			key = appendList(appendList(key, layer.DenyHosts...), layer.OnlyHosts...)
		}
	}
	return string(key)
}

func appendList(key []byte, list ...string) []byte {
	key = binary.AppendUvarint(key, uint64(len(list)))
	for _, item := range list {
		key = append(binary.AppendUvarint(key, uint64(len(item))), item...)
	}
	return key
}
