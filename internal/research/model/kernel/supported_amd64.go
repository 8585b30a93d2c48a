package kernel

import "golang.org/x/sys/cpu"

// ListSupportedSets lists the sets that this processor can run, fastest first.
func ListSupportedSets() []*Set {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	var sets []*Set
	if x.HasAVX512VNNI && x.HasAVX512DQ {
		sets = append(sets, &setAVX512)
	}
	if x.HasAVXVNNI {
		sets = append(sets, &setAVXVNNI)
	}
	return append(sets, &setAVX2)
}
