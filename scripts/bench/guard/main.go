// Command guard benchmarks the guard's proxy against Smokescreen, Squid and a direct connection, on loopback and with
// logging enabled. It requires Linux, nginx and Squid.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

const (
	clientCount = 8
	idleTunnels = 1000
	pageBytes   = 1 << 10
	bulkBytes   = 250e6
)

type workload struct {
	name      string
	unitCount int // the number of requests, tunnels or gigabytes in one round
	run       func(c *benchmarkTarget)
}

func listWorkloads() []workload {
	return []workload{
		{"plain request, 1 KB", clientCount * 500, func(c *benchmarkTarget) { c.sendPlainRequests(500) }},
		{"new tunnel", clientCount * 250, func(c *benchmarkTarget) { c.openTunnels(250, 0) }},
		{"new tunnel with one request", clientCount * 250, func(c *benchmarkTarget) { c.openTunnels(250, 1) }},
		{
			"1 GB through a tunnel, origin uses write",
			1,
			func(c *benchmarkTarget) { c.download("/bulk.txt", 1e9/bulkBytes) },
		},
		{
			"1 GB through a tunnel, origin uses sendfile",
			1,
			func(c *benchmarkTarget) { c.download("/sendfile", 1e9/bulkBytes) },
		},
	}
}

func main() {
	roundCount := flag.Int("rounds", 7, "rounds of each workload; the median counts")
	nameFilter := flag.String("only", "", "run only the workloads whose name contains this text")
	otherBinary := flag.String("beside", "", "compare with this build of webagentd instead of the other proxies")
	flag.Parse()
	workloads := slices.DeleteFunc(listWorkloads(), func(w workload) bool { return !strings.Contains(w.name, *nameFilter) })
	if *otherBinary != "" {
		testkit.RunProgram(func(t testkit.T) { compareBuilds(t, *otherBinary, workloads, *roundCount) })
		return
	}
	smokescreen := installSmokescreen()
	testkit.RunProgram(func(t testkit.T) {
		origin := startOrigin(t)
		targets := []*benchmarkTarget{
			startGuard(t, origin, testkit.GetBinaryPath()),
			startSmokescreen(t, origin, smokescreen),
			startSquid(t, origin),
			{t: t, origin: origin},
		}
		// Measure memory first, because unused heap from other workloads would mask the tunnels' memory.
		var memory [3]int64
		for i := range memory {
			memory[i] = targets[i].measureIdleMemory(idleTunnels)
		}
		measure.PrintTableHeader("The proxy's own cost", "CPU time for each", "webagentd", "Smokescreen", "Squid",
			"Smokescreen / webagentd")
		var wallTimes [][]time.Duration
		for _, w := range workloads {
			cpuTimes, wall := w.measureTargets(*roundCount, targets)
			measure.PrintRow(w.name, cpuTimes[0], cpuTimes[1], cpuTimes[2], measure.FormatRatio(cpuTimes[1], cpuTimes[0]))
			wallTimes = append(wallTimes, wall)
		}
		measure.PrintRow(
			fmt.Sprintf("memory for %d idle tunnels", idleTunnels),
			measure.FormatMB(memory[0]),
			measure.FormatMB(memory[1]),
			measure.FormatMB(memory[2]),
			measure.FormatRatio(memory[1], memory[0]),
		)
		measure.PrintTableHeader("Throughput", "Wall time for each", "webagentd", "Smokescreen", "Squid", "no proxy")
		for i, wall := range wallTimes {
			measure.PrintRow(workloads[i].name, wall[0], wall[1], wall[2], wall[3])
		}
	})
}

// compareBuilds prints the median CPU time over roundCount rounds of each of workloads, for this build and otherBinary.
func compareBuilds(t testkit.T, otherBinary string, workloads []workload, roundCount int) {
	origin := startOrigin(t)
	targets := []*benchmarkTarget{startGuard(t, origin, testkit.GetBinaryPath()), startGuard(t, origin, otherBinary)}
	measure.PrintTableHeader("The proxy's own cost", "CPU time for each", "This build", filepath.Base(otherBinary), "Ratio")
	for _, w := range workloads {
		cpuTimes, _ := w.measureTargets(roundCount, targets)
		measure.PrintRow(w.name, cpuTimes[0], cpuTimes[1], measure.FormatRatio(cpuTimes[0], cpuTimes[1]))
	}
}

// measureTargets runs w roundCount times, and returns the median CPU time and wall time per unit for each of targets.
func (w workload) measureTargets(roundCount int, targets []*benchmarkTarget) (cpuTimes, wallMedians []time.Duration) {
	samples := make([][]time.Duration, len(targets))
	var runs []func()
	for i, c := range targets {
		runs = append(runs, func() {
			baseline := c.process.CPU()
			w.run(c)
			samples[i] = append(samples[i], c.process.CPU()-baseline)
		})
	}
	wallMedians = measure.TimeInterleaved(roundCount, runs...)
	for i := range targets {
		cpuTimes = append(cpuTimes, measure.Median(samples[i])/time.Duration(w.unitCount))
		wallMedians[i] /= time.Duration(w.unitCount)
	}
	return cpuTimes, wallMedians
}

func startOrigin(t testkit.T) (addr string) {
	root := testkit.TempDir(t)
	testkit.WriteFile(t, filepath.Join(root, "page.txt"), strings.Repeat("x", pageBytes))
	testkit.WriteFile(t, filepath.Join(root, "bulk.txt"), "")
	testkit.RequireNoError(t, os.Truncate(filepath.Join(root, "bulk.txt"), bulkBytes))
	url, _ := testkit.StartNginx(t, root,
		"output_buffers 2 256k; location = /sendfile { sendfile on; try_files /bulk.txt =404; }")
	return strings.TrimPrefix(url, "http://")
}
