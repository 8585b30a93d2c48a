package explore

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/internal/base/errcode"
)

// A host is skipped for skipDuration after it has blocked maxConsecutiveBlocks reads in a row.
const (
	maxConsecutiveBlocks = 3
	skipDuration         = time.Hour
	maxTrackedHosts      = 1000
)

// BlockedHosts tracks the hosts that block every read, so that other results are read instead. It is safe for
// concurrent use. The zero value is ready to use, and a nil pointer tracks nothing.
type BlockedHosts struct {
	mu            sync.Mutex
	historyByHost *simplelru.LRU[blockKey, blockHistory]
}

// A blockKey includes the route, since a host may block one proxy and accept another.
type blockKey struct{ route, host string }

type blockHistory struct {
	consecutiveCount int
	lastBlockedAt    time.Time
}

// lock locks b.mu, and creates b.historyByHost on first use.
func (b *BlockedHosts) lock() {
	b.mu.Lock()
	if b.historyByHost == nil {
		b.historyByHost, _ = simplelru.NewLRU[blockKey, blockHistory](maxTrackedHosts, nil) // fails only for a size of 0
	}
}

func (b *BlockedHosts) shouldSkip(route, url string) bool {
	if b == nil {
		return false
	}
	b.lock()
	defer b.mu.Unlock()
	history, _ := b.historyByHost.Get(blockKey{route, extractHost(url)})
	return history.consecutiveCount >= maxConsecutiveBlocks && time.Since(history.lastBlockedAt) < skipDuration
}

// recordReads counts the blocked reads among sources for route, and resets the hosts that served a page. A read with
// NeedsBrowser counts only if rendering also failed.
func (b *BlockedHosts) recordReads(route string, sources []*source) {
	if b == nil {
		return
	}
	b.lock()
	defer b.mu.Unlock()
	for _, s := range sources {
		if errcode.CodeOf(s.err) == errcode.Blocked && (!s.NeedsBrowser || s.isRendered && !s.isPending) {
			key := blockKey{route, extractHost(s.url)}
			history, _ := b.historyByHost.Get(key)
			b.historyByHost.Add(key, blockHistory{history.consecutiveCount + 1, time.Now()})
		}
	}
	for _, s := range sources {
		if s.Page != nil {
			b.historyByHost.Remove(blockKey{route, extractHost(s.url)})
		}
	}
}
