package cpu

import (
	"runtime"
	"testing"
	"time"
)

func TestAcquireLimitsJobsAndAddsThreads(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	ResetThreads()
	defaultThreads := runtime.GOMAXPROCS(0)
	for range Cores - 1 {
		defer Acquire(1)()
	}
	if threads := runtime.GOMAXPROCS(0); threads != defaultThreads {
		t.Errorf("with a core free, there are %d threads, not %d", threads, defaultThreads)
	}
	releaseLast := Acquire(1)
	if threads := runtime.GOMAXPROCS(0); threads <= Cores {
		t.Errorf("with %d cores taken, there are %d threads", Cores, threads)
	}
	Acquire(largeJobBytes + 1)()

	started := make(chan func())
	go func() { started <- Acquire(1) }()
	select {
	case <-started:
		t.Fatal("a job started with no core free")
	case <-time.After(20 * time.Millisecond):
	}
	releaseLast()
	(<-started)()
	ResetThreads()
	if runtime.GOMAXPROCS(0) != defaultThreads {
		t.Errorf("%d threads remain, not %d", runtime.GOMAXPROCS(0), defaultThreads)
	}
}
