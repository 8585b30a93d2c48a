//go:build !amd64 && !arm64

package kernel

// ListSupportedSets returns nil, since this architecture has no assembly kernels and pure Go is thirty times slower.
func ListSupportedSets() []*Set { return nil }
