package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"webagentd/internal/base/cpu"
	"webagentd/internal/base/memory"
)

const (
	// ballastBytes is the size of an allocation that is never written, and so uses no physical memory. It counts as live
	// heap, so that the garbage collector does not run after every few pages while the real heap is small. A higher GOGC
	// would do that too, but would multiply the peak of a large crawl.
	ballastBytes = 16 << 20
	// softMemoryLimit is the default GOMEMLIMIT in bytes. Near it, the garbage collector runs more often.
	softMemoryLimit = 384 << 20
	// heapReleaseDelay is the idle time after which free heap memory is returned to the system.
	heapReleaseDelay = 2 * time.Second
	// unmapDelay is the idle time after which the executable's pages are unmapped. It exceeds the idle timeouts of the
	// page cache, the browser and pooled connections, whose buffers are then free and whose code would map pages again.
	unmapDelay = 95 * time.Second
	// finalReleaseDelay is the idle time after which both are repeated. It exceeds the lifetime of cached search replies,
	// links and sitemaps.
	finalReleaseDelay = 6 * time.Minute
)

// configureRuntime applies softMemoryLimit unless GOMEMLIMIT is set, and allocates ballastBytes until d is closed.
func (d *Daemon) configureRuntime() {
	runtime.MemProfileRate = 0 // the heap profile is unused, and its table occupies 1 MB
	cpu.ResetThreads()
	ballast := make([]byte, ballastBytes)
	d.registerCleanup(func() { runtime.KeepAlive(ballast) })
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
}

// memoryReleaser returns memory to the system when the daemon is idle. The runtime would retain it for minutes.
type memoryReleaser struct {
	heapTimer, unmapTimer, finalTimer *time.Timer
}

// newMemoryReleaser returns a memoryReleaser whose timers are stopped.
func newMemoryReleaser() *memoryReleaser {
	r := &memoryReleaser{
		heapTimer:  time.AfterFunc(heapReleaseDelay, releaseHeap),
		unmapTimer: time.AfterFunc(unmapDelay, releaseHeapAndCode),
		finalTimer: time.AfterFunc(finalReleaseDelay, releaseHeapAndCode),
	}
	r.stop()
	return r
}

func releaseHeap() {
	cpu.ResetThreads()
	runtime.GC() // sync.Pool buffers are freed only by the second collection
	debug.FreeOSMemory()
}

func releaseHeapAndCode() {
	releaseHeap()
	memory.UnmapCleanPages()
}

// scheduleRelease restarts the timers of r.
func (r *memoryReleaser) scheduleRelease() {
	r.heapTimer.Reset(heapReleaseDelay)
	r.unmapTimer.Reset(unmapDelay)
	r.finalTimer.Reset(finalReleaseDelay)
}

func (r *memoryReleaser) stop() {
	r.heapTimer.Stop()
	r.unmapTimer.Stop()
	r.finalTimer.Stop()
}
