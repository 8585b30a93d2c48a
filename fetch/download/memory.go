package download

import (
	"context"
	"slices"

	"webagentd/internal/base/cpu"
)

const (
	// smallBodyBytes is the upper bound of the smallest processing size class. Few pages exceed it.
	smallBodyBytes = 2 << 20
	// unmeteredBytes is the size up to which a body is received without a slot, so that a server cannot occupy one
	// without sending data.
	unmeteredBytes = 512 << 10
)

// memoryPool bounds the total memory of all downloads. It has a few slots per size class, in ascending order of size,
// so large bodies wait only for other large bodies.
type memoryPool []sizeClass

type sizeClass struct {
	maxBytes int
	slots    *semaphore
}

func newSizeClass(maxBytes, slotCount int) sizeClass {
	return sizeClass{maxBytes: maxBytes, slots: newSemaphore(slotCount)}
}

// newReceivePool returns the pool for bodies of up to maxBytes that are being received, which may take a long time.
func newReceivePool(maxBytes int) memoryPool {
	return memoryPool{newSizeClass(8<<20, 8), newSizeClass(maxBytes, 2)}
}

// newProcessPool returns the pool for decompressing and parsing bodies of up to maxBytes, which uses a multiple of
// their size.
func newProcessPool(maxBytes int) memoryPool {
	return memoryPool{newSizeClass(smallBodyBytes, min(max(cpu.Cores, 2), 6)), newSizeClass(maxBytes, 1)}
}

// tryPreempt reports whether a stalled transfer must end, because any size class has a waiter.
func (p memoryPool) tryPreempt() bool {
	return slices.ContainsFunc(p, func(class sizeClass) bool { return class.slots.tryPreempt() })
}

// findClass returns the smallest class that fits size bytes, or the largest class if none does.
func (p memoryPool) findClass(size int) sizeClass {
	for _, class := range p {
		if size <= class.maxBytes {
			return class
		}
	}
	return p[len(p)-1]
}

// Reservation is one download's slot in a memory pool. It starts empty.
type Reservation struct {
	pool         memoryPool
	currentClass sizeClass
}

// NewReservation returns an empty reservation of processing memory, for a body that ReadBody did not read.
func (s *Service) NewReservation() *Reservation { return &Reservation{pool: s.processPool} }

// Reserve waits for a slot that fits size bytes. It releases a smaller slot before it waits, so the caller must not
// yet use much memory.
func (r *Reservation) Reserve(ctx context.Context, size int) error {
	if !r.hasCapacity(size) {
		r.Release()
	}
	return r.growToSize(ctx, size)
}

// growToSize is like Reserve for size bytes, but retains the current slot while it waits. Reservations never shrink, so
// waiters cannot deadlock.
func (r *Reservation) growToSize(ctx context.Context, size int) error {
	if r.hasCapacity(size) {
		return nil
	}
	class := r.pool.findClass(size)
	if err := class.slots.acquire(ctx); err != nil {
		return err
	}
	r.Release()
	r.currentClass = class
	return nil
}

func (r *Reservation) hasCapacity(size int) bool {
	return r.currentClass.slots != nil && r.pool.findClass(size).maxBytes <= r.currentClass.maxBytes
}

// Release frees the slot, if r has one.
func (r *Reservation) Release() {
	if r.currentClass.slots != nil {
		r.currentClass.slots.release()
		r.currentClass = sizeClass{}
	}
}
