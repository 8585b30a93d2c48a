package engine

import "golang.org/x/sys/unix"

// adviseHugePages requests transparent huge pages for memory, which avoids about 1,000 page faults per instance.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // fails if the kernel has no support for them
}
