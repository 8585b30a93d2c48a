package textutil

import (
	"regexp"
	"sync"
)

// LazyRegexp returns a function that compiles expression on its first call. Every command runs all package
// initializers, so a package-level regexp.MustCompile would add to the start-up time.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
