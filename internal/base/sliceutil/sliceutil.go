// Package sliceutil contains the slice functions that package slices lacks.
package sliceutil

import "slices"

// AppendUnique appends each of elements to list, unless list already contains it. Each search is linear in len(list).
func AppendUnique[S ~[]E, E comparable](list S, elements ...E) S {
	for _, element := range elements {
		if !slices.Contains(list, element) {
			list = append(list, element)
		}
	}
	return list
}

// Resize returns a slice of length elements with unspecified values. It reuses buffer if its capacity is sufficient.
func Resize[T any](buffer []T, length int) []T {
	if cap(buffer) < length {
		return make([]T, length)
	}
	return buffer[:length]
}
