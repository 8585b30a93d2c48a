package cache

import (
	"math"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxMemoryBytes limits the total size of the entries in memory. The most recent entry is retained regardless of its
// size, so that reading a large page by offset is fast.
const maxMemoryBytes = 8 << 20

// memoryCache is an LRU cache of entries, bounded by their total size.
type memoryCache struct {
	*simplelru.LRU[Key, *Entry]
	totalBytes int
}

func newMemoryCache() *memoryCache {
	m := new(memoryCache)
	m.LRU, _ = simplelru.NewLRU(math.MaxInt,
		func(_ Key, evicted *Entry) { m.totalBytes -= evicted.estimateSize() }) // NewLRU fails only for size 0
	return m
}

// findByFinalKey returns the key of the newest entry whose FinalKey is finalKey.
func (m *memoryCache) findByFinalKey(finalKey Key) (key Key, found bool) {
	var newest time.Time
	keys := m.Keys()
	for i, entry := range m.Values() {
		if entry.FinalKey == finalKey && (!found || entry.ValidatedAt.After(newest)) {
			key = keys[i]
			newest = entry.ValidatedAt
			found = true
		}
	}
	return key, found
}

func (m *memoryCache) put(key Key, entry *Entry) {
	m.Remove(key)
	m.Add(key, entry)
	m.totalBytes += entry.estimateSize()
	// The new entry is not counted, so that one large page does not evict all others.
	for m.totalBytes-entry.estimateSize() > maxMemoryBytes {
		m.RemoveOldest()
	}
}
