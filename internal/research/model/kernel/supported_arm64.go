package kernel

import "golang.org/x/sys/cpu"

// ListSupportedSets lists the sets that this processor can run, fastest first.
func ListSupportedSets() []*Set {
	if !cpu.ARM64.HasASIMDDP {
		return nil
	}
	return []*Set{&setNEON}
}
