//go:build !linux

package memory

// UnmapCleanPages does nothing outside Linux.
func UnmapCleanPages() {}
