package engine

import (
	"unsafe"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

const maxMemoryMB = 512

const memoryProtection, memoryFlags = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_ANON | unix.MAP_PRIVATE

// linearMemory is the heap of one PDFium instance at a time. It is mapped once and committed on use. wazero's default
// allocator grows by copying, and so peaks at several times its limit.
type linearMemory []byte

func reserveLinearMemory() (linearMemory, error) {
	return unix.Mmap(-1, 0, maxMemoryMB<<20, memoryProtection, memoryFlags)
}

func (m linearMemory) Allocate(_, _ uint64) experimental.LinearMemory {
	adviseHugePages(m)
	return m
}

func (m linearMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m)) {
		return nil
	}
	return m[:size]
}

// Free replaces m with a new mapping of zero pages, which releases its physical memory and erases its content.
func (m linearMemory) Free() {
	address := unsafe.Pointer(&m[0])
	if _, err := unix.MmapPtr(-1, 0, address, uintptr(len(m)), memoryProtection, memoryFlags|unix.MAP_FIXED); err != nil {
		panic(err) // the next instance must not receive this content
	}
}
