// Package numeric contains the numeric conversions that Go lacks.
package numeric

// BoolToInt returns 1 if condition is true, and 0 otherwise.
func BoolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
