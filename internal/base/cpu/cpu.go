// Package cpu limits CPU-bound jobs, so that they do not delay short requests. The Go runtime polls the network only
// when a thread is idle, or else every 10 ms. CPU-bound jobs therefore queue for the cores, and when all cores are
// busy, GOMAXPROCS is raised so that extra threads serve other requests.
package cpu

import (
	"os"
	"runtime"
	"sync/atomic"
)

const (
	// extraThreadCount is added to GOMAXPROCS only while all cores are busy, since garbage collection work grows with
	// GOMAXPROCS.
	extraThreadCount = 4
	// largeJobBytes is the text size that occupies a core for about 100 ms.
	largeJobBytes = 2 << 20
)

// Cores is the number of cores that the process may use. Size pools by Cores, since GOMAXPROCS changes.
var Cores = runtime.GOMAXPROCS(0)

var (
	coreSlots     = make(chan struct{}, Cores)
	mayAddThreads atomic.Bool
)

// ResetThreads restores the default GOMAXPROCS and lets Acquire raise it. It does nothing if the user set GOMAXPROCS.
func ResetThreads() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
		mayAddThreads.Store(true)
	}
}

// Acquire waits in FIFO order for a core on which to process byteCount bytes of text. A job above largeJobBytes starts
// immediately without a slot, since it would block all others. Do not block before calling release.
func Acquire(byteCount int) (release func()) {
	if byteCount > largeJobBytes {
		return func() {}
	}
	coreSlots <- struct{}{}
	if len(coreSlots) == cap(coreSlots) && mayAddThreads.CompareAndSwap(true, false) {
		runtime.GOMAXPROCS(Cores + extraThreadCount)
	}
	return func() { <-coreSlots }
}
