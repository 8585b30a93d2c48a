package sandbox

import (
	"runtime/debug"
	"time"

	"webagentd/internal/base/memory"
)

// memoryReleaseDelay postpones the memory release, so that a short command does not incur its CPU cost.
const memoryReleaseDelay = 250 * time.Millisecond

// scheduleMemoryRelease returns the memory used during startup to the operating system after memoryReleaseDelay.
func scheduleMemoryRelease() {
	time.AfterFunc(memoryReleaseDelay, func() {
		debug.FreeOSMemory()
		memory.UnmapCleanPages()
	})
}
