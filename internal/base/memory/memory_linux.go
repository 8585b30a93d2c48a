package memory

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// UnmapCleanPages removes the unmodified pages of the process's read-only file mappings, such as its executable, from
// its resident set. They stay in the kernel's page cache, so each later access costs a minor page fault.
func UnmapCleanPages() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without the file, nothing is unmapped
	for _, addresses := range findCleanMappings(string(mappings)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, addresses.start, addresses.end-addresses.start, unix.MADV_DONTNEED)
	}
}

type addressRange struct{ start, end uintptr }

// findCleanMappings returns the read-only file mappings in smaps that have no modified page. The kernel maps their
// pages in again from the page cache on the next access.
func findCleanMappings(smaps string) (ranges []addressRange) {
	var current addressRange
	var isReadOnlyFile bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			isReadOnlyFile = err == nil && !strings.Contains(fields[1], "w") && fields[4] != "0"
		case len(fields) == 3 && (fields[0] == "Anonymous:" || fields[0] == "Swap:"):
			isReadOnlyFile = isReadOnlyFile && fields[1] == "0"
			if isReadOnlyFile && fields[0] == "Swap:" { // Swap follows Anonymous in smaps
				ranges = append(ranges, current)
			}
		}
	}
	return ranges
}
