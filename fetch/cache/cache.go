// Package cache stores pages and their full-text index in one SQLite file, with the most recently used pages in memory.
// Callers choose the keys and check an entry's freshness and visibility. A corrupt file is replaced, and an entry that
// cannot be read is a miss.
package cache

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/ipc/api"
)

const (
	// maxPendingBytes limits the size of the entries queued for writing. Further entries are stored in memory only.
	maxPendingBytes = 48 << 20
	// maxPendingDeletions limits the deletions that are retried while the file cannot be written.
	maxPendingDeletions = 4096
	// minFlushInterval is the minimum time between two background writes, so that a burst of entries shares one
	// transaction. The first entry after a pause is written immediately.
	minFlushInterval = 100 * time.Millisecond
	// idleTimeout is the time after the last access at which the cache closes its file and frees its memory.
	idleTimeout = time.Minute
)

// Cache is safe for concurrent use. It opens its file lazily.
type Cache struct {
	sizeLimit func() int64

	diskMu   sync.Mutex // locked before mu
	diskFile diskFile

	mu            sync.Mutex
	memoryCache   *memoryCache
	pendingWrites map[Key]*Entry // queued writes; a nil entry is a deletion
	pendingBytes  int
	accessTimes   map[Key]int64 // Unix nanoseconds of each access since the last write
	storedKeys    keySet        // detects a miss without disk access; nil while the file is closed
	hasFormatOne  bool
	lastAccess    time.Time // zero while idle

	lastPolicyKeys atomic.Pointer[policyKeySet]

	flushSignal chan struct{}
	indexSignal chan struct{} // signals that a search left entries unindexed
	stopSignal  chan struct{}
	workerDone  chan struct{}
}

// New returns a cache in dir whose file is limited to limit() bytes. While limit returns 0, it writes no file.
func New(dir string, limit func() int64) *Cache {
	c := &Cache{
		sizeLimit:     limit,
		diskFile:      diskFile{path: filepath.Join(dir, "pages.db")},
		memoryCache:   newMemoryCache(),
		indexSignal:   make(chan struct{}, 1),
		pendingWrites: map[Key]*Entry{},
		accessTimes:   map[Key]int64{},
		flushSignal:   make(chan struct{}, 1),
		stopSignal:    make(chan struct{}),
		workerDone:    make(chan struct{}),
	}
	go c.runWorker()
	return c
}

// Close writes the queued entries and closes the file.
func (c *Cache) Close() {
	close(c.stopSignal)
	<-c.workerDone
}

// Get returns the entry under key, fresh or not, or nil.
func (c *Cache) Get(key Key) *Entry {
	if entry, isDefinitive := c.getWithoutDisk(key); isDefinitive {
		return entry
	}
	c.diskMu.Lock()
	defer c.diskMu.Unlock()
	if entry, isDefinitive := c.getWithoutDisk(key); isDefinitive {
		return entry
	}
	var entry *Entry
	_ = c.withStore(func(s *store) (err error) {
		entry, err = loadEntry(s.db, key)
		return err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if pendingEntry, isPending := c.pendingWrites[key]; isPending {
		return pendingEntry
	}
	if entry != nil {
		c.memoryCache.put(key, entry)
		c.accessTimes[key] = time.Now().UnixNano()
	}
	return entry
}

// getWithoutDisk returns the in-memory entry for key. isDefinitive is false if the file may contain key.
func (c *Cache) getWithoutDisk(key Key) (entry *Entry, isDefinitive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.recordAccess()
	if entry, isCached := c.memoryCache.Get(key); isCached {
		c.accessTimes[key] = now.UnixNano()
		return entry, true
	}
	if entry, isPending := c.pendingWrites[key]; isPending {
		return entry, true
	}
	return nil, c.storedKeys != nil && !c.storedKeys.mayContain(key)
}

// GetByFinalKey returns the newest entry whose FinalKey is finalKey, or nil.
func (c *Cache) GetByFinalKey(finalKey Key) *Entry {
	c.mu.Lock()
	key, isCached := c.memoryCache.findByFinalKey(finalKey)
	c.mu.Unlock()
	if !isCached {
		_ = c.withFlushedStore(func(s *store) (err error) {
			key, isCached, err = s.findByFinalKey(finalKey)
			return err
		})
	}
	if !isCached {
		return nil
	}
	return c.Get(key)
}

// ListByFinalKeys returns the keys of the stored entries whose FinalKey is one of finalKeys.
func (c *Cache) ListByFinalKeys(finalKeys []Key) (keys []Key) {
	if c.hasData() && c.mayContainFinalKey(finalKeys) {
		_ = c.withFlushedStore(func(s *store) (err error) {
			condition, args := buildKeyCondition("landing", finalKeys)
			keys, err = s.queryKeys(`SELECT key FROM pages WHERE `+condition, args...)
			return err
		})
	}
	return keys
}

// mayContainFinalKey reports, without disk access, whether an entry's FinalKey may be one of finalKeys.
func (c *Cache) mayContainFinalKey(finalKeys []Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recordAccess()
	return c.storedKeys == nil || len(c.pendingWrites) > 0 || slices.ContainsFunc(finalKeys, c.storedKeys.mayContain)
}

// Put stores entry under key in memory immediately, and writes it to the file in the background.
func (c *Cache) Put(key Key, entry *Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.memoryCache.put(key, entry)
	if c.pendingBytes+entry.estimateSize() > maxPendingBytes {
		entry = nil // queue a deletion, so that no older copy remains on disk
	}
	c.enqueueWrite(key, entry)
}

// PutInMemory stores entry in memory only, where no search finds it, until it is evicted or the cache goes idle. A nil
// entry removes key.
func (c *Cache) PutInMemory(key Key, entry *Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recordAccess()
	if entry == nil {
		c.memoryCache.Remove(key)
	} else {
		c.memoryCache.put(key, entry)
	}
}

// GetFromMemory returns the entry that PutInMemory stored under key, or nil.
func (c *Cache) GetFromMemory(key Key) *Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, _ := c.memoryCache.Get(key)
	return entry
}

// Delete removes the entry under key.
func (c *Cache) Delete(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.memoryCache.Remove(key)
	c.enqueueWrite(key, nil)
}

func (c *Cache) enqueueWrite(key Key, entry *Entry) {
	c.pendingBytes += entry.estimateSize() - c.pendingWrites[key].estimateSize()
	c.pendingWrites[key] = entry
	c.recordAccess()
	sendSignal(c.flushSignal)
}

// Clear removes all entries and the file.
func (c *Cache) Clear() error {
	c.diskMu.Lock()
	defer c.diskMu.Unlock()
	c.mu.Lock()
	c.memoryCache = newMemoryCache()
	c.pendingBytes = 0
	c.storedKeys = nil
	clear(c.pendingWrites)
	clear(c.accessTimes)
	c.mu.Unlock()
	return c.diskFile.remove()
}

// Trim evicts entries until the file is within the current size limit.
func (c *Cache) Trim() {
	if c.hasData() {
		_ = c.withFlushedStore(func(s *store) error { return s.writeBatch(nil, nil) })
	}
}

// Status returns the cache's path, size and last error. The caller counts hits and misses.
func (c *Cache) Status() api.CacheStatus {
	status := api.CacheStatus{Path: c.diskFile.path, MaxBytes: c.sizeLimit()}
	var err error
	if c.hasData() {
		err = c.withFlushedStore(func(s *store) (err error) {
			status.Pages, err = s.countPages()
			return err
		})
	}
	c.diskMu.Lock()
	defer c.diskMu.Unlock()
	status.Bytes = c.diskFile.fileSize()
	status.Problem = c.diskFile.describeProblem()
	if err != nil {
		status.Problem = err.Error()
	}
	return status
}

// hasData reports whether the cache may have entries, without creating the file.
func (c *Cache) hasData() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.storedKeys != nil || len(c.pendingWrites) > 0 || c.diskFile.fileSize() > 0
}

// withFlushedStore writes the queued entries and then calls fn with the store.
func (c *Cache) withFlushedStore(fn func(*store) error) error {
	c.diskMu.Lock()
	defer c.diskMu.Unlock()
	c.flushPendingWrites()
	return c.withStore(fn)
}

// withStore calls fn with the open store. c.diskMu must be locked.
func (c *Cache) withStore(fn func(*store) error) error {
	return c.diskFile.withStore(c.sizeLimit(), fn, func(summary storeSummary) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.storedKeys = summary.keys
		c.hasFormatOne = summary.hasFormatOne
		c.recordAccess()
	})
}

// flushPendingWrites writes the queued entries and access times. c.diskMu must be locked.
func (c *Cache) flushPendingWrites() {
	c.mu.Lock()
	batch := maps.Clone(c.pendingWrites)
	accessTimes := c.accessTimes
	c.accessTimes = map[Key]int64{}
	c.mu.Unlock()
	if len(batch) == 0 && len(accessTimes) == 0 {
		return
	}
	err := c.withStore(func(s *store) error { return s.writeBatch(batch, accessTimes) })
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.diskFile.recordWriteResult(err)
	for key, entry := range batch {
		if entry != nil && c.storedKeys != nil {
			c.storedKeys.add(key)
			c.storedKeys.add(entry.FinalKey)
		}
		if c.pendingWrites[key] != entry {
			continue
		}
		c.pendingBytes -= entry.estimateSize()
		delete(c.pendingWrites, key)
		if err != nil && len(c.pendingWrites) < maxPendingDeletions {
			c.pendingWrites[key] = nil // retry as a deletion, so that an older copy in the file is not served
		}
	}
}
