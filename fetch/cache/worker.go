package cache

import (
	"runtime/debug"
	"time"
)

// recordAccess sets c.lastAccess, and signals runWorker to start its idle timer. c.mu must be locked.
func (c *Cache) recordAccess() time.Time {
	if c.lastAccess.IsZero() {
		sendSignal(c.flushSignal)
	}
	c.lastAccess = time.Now()
	return c.lastAccess
}

func sendSignal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// runWorker writes and indexes in the background. No timer runs while the cache is idle.
func (c *Cache) runWorker() {
	defer close(c.workerDone)
	var idleTimer, flushIntervalTimer <-chan time.Time
	flushSignal := c.flushSignal // nil while flushIntervalTimer runs
	for {
		select {
		case <-flushIntervalTimer:
			flushSignal = c.flushSignal
		case <-flushSignal:
			c.diskMu.Lock()
			c.flushPendingWrites()
			c.diskMu.Unlock()
			flushSignal = nil
			flushIntervalTimer = time.After(minFlushInterval)
			if idleTimer == nil {
				idleTimer = time.After(idleTimeout)
			}
		case <-c.indexSignal:
			if didIndex, _ := c.indexBatch(); didIndex {
				sendSignal(c.indexSignal)
			}
		case <-idleTimer:
			idleTimer = nil
			if wait := c.runIdleStep(); wait > 0 {
				idleTimer = time.After(wait)
			}
		case <-c.stopSignal:
			c.diskMu.Lock()
			defer c.diskMu.Unlock()
			c.flushPendingWrites()
			c.diskFile.close()
			return
		}
	}
}

// runIdleStep indexes a batch or releases resources once the cache is idle. It returns the delay until its next call,
// or 0 if there is none.
func (c *Cache) runIdleStep() time.Duration {
	c.mu.Lock()
	wait := idleTimeout - time.Since(c.lastAccess)
	c.mu.Unlock()
	if wait > 0 {
		return wait
	}
	if c.hasData() && c.reduceBacklog() {
		return time.Millisecond
	}
	c.releaseResources()
	debug.FreeOSMemory()
	return 0
}

// releaseResources flushes, and then closes the file and empties the memory cache if the entries are on disk.
func (c *Cache) releaseResources() {
	c.diskMu.Lock()
	defer c.diskMu.Unlock()
	c.flushPendingWrites()
	onDisk := c.diskFile.isPersistent()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastAccess = time.Time{}
	if onDisk {
		c.diskFile.close()
		c.memoryCache = newMemoryCache()
		c.storedKeys = nil
	}
}
