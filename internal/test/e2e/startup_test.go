package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"webagentd/internal/test/testkit"
)

// Every command runs the initializers of all packages, which take about half of a cached fetch's time. The test counts
// allocations instead of time, since they do not depend on machine load.
func TestPackageInitAllocations(t *testing.T) {
	t.Parallel()
	const maxOwnAllocations, maxAllocations = 150, 9800
	command := testkit.NewHome(t).Command("--version")
	command.Env = append(command.Env, "GODEBUG=inittrace=1",
		"PATH=") // PATH is empty, because one library's initializer searches it
	trace := testkit.Run(t, command).Stderr
	totalAllocations := 0
	for _, line := range regexp.MustCompile(`(?m)^init (webagentd/|main )?.* (\d+) allocs$`).FindAllStringSubmatch(trace, -1) {
		allocations, _ := strconv.Atoi(line[2])
		totalAllocations += allocations
		if line[1] != "" && allocations > maxOwnAllocations {
			t.Errorf("use sync.OnceValue for what this package builds: %s", line[0])
		}
	}
	if totalAllocations == 0 || totalAllocations > maxAllocations {
		t.Errorf("package initializers perform %d allocations before main, and the limit is %d:\n%s", totalAllocations,
			maxAllocations, trace)
	}
}
