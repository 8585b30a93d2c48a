// Command sandbox benchmarks `webagentd run` against `codex sandbox` and sandbox-runtime, as a non-root user. It
// requires Linux, nginx and npm, and bubblewrap, socat and ripgrep for the peers.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

const (
	tunnelCount = 200
	pageBytes   = 1 << 10
	bulkBytes   = 256 << 20
	// idleDelay is the time for a wrapper to finish starting and release unused memory before its memory is measured.
	idleDelay = 4 * time.Second
)

func main() {
	roundCount := flag.Int("rounds", 9, "rounds of each workload; the median counts")
	workerOrigin := flag.String("worker", "", "run as the client inside a sandbox, against this origin")
	flag.Parse()
	if *workerOrigin != "" {
		runWorker(*workerOrigin)
		return
	}
	peerDirectory := installPeers()
	testkit.RunProgram(func(t testkit.T) {
		origin := startOrigin(t)
		wrappers := newWrappers(t, peerDirectory)
		measure.PrintTableHeader("Wrapping a command", "Cost", "webagentd", "codex sandbox", "sandbox-runtime",
			"Better peer / webagentd")
		printTimes("CPU to wrap `true`", measureRounds(*roundCount, wrappers, (*sandboxWrapper).measureTrue))

		var pssSizes, rssSizes []int64
		for _, w := range wrappers {
			pss, rss := w.startWorker(origin)
			pssSizes = append(pssSizes, pss)
			rssSizes = append(rssSizes, rss)
		}
		printSizes("added memory, PSS", pssSizes)
		printSizes("added memory, RSS", rssSizes)
		printTimes(
			"CPU for a new tunnel with one GET",
			measureRounds(*roundCount, wrappers, func(w *sandboxWrapper) time.Duration {
				return w.measureWorkload(workloadTunnels) / tunnelCount
			}),
		)
		printTimes("CPU to carry 256 MB", measureRounds(*roundCount, wrappers, func(w *sandboxWrapper) time.Duration {
			return w.measureWorkload(workloadBulk)
		}))
		directTimes := measureRounds(*roundCount, wrappers[:1], func(w *sandboxWrapper) time.Duration {
			return w.measureWorkload(workloadDirect) / tunnelCount
		})
		measure.PrintRow("CPU for a direct connection with one GET", directTimes[0], "", "", "")
	})
}

// measureRounds calls sample roundCount times for each of wrappers and returns the medians. The calls are interleaved,
// so that system load affects all wrappers equally.
func measureRounds(
	roundCount int,
	wrappers []*sandboxWrapper,
	sample func(*sandboxWrapper) time.Duration,
) (medians []time.Duration) {
	samples := make([][]time.Duration, len(wrappers))
	for range roundCount {
		for i, w := range wrappers {
			samples[i] = append(samples[i], sample(w))
		}
	}
	for _, wrapperSamples := range samples {
		medians = append(medians, measure.Median(wrapperSamples))
	}
	return medians
}

func printTimes(name string, times []time.Duration) {
	measure.PrintRow(name, times[0], times[1], times[2], measure.FormatRatio(min(times[1], times[2]), times[0]))
}

func printSizes(name string, sizes []int64) {
	ratio := measure.FormatRatio(min(sizes[1], sizes[2]), sizes[0])
	measure.PrintRow(name, measure.FormatMB(sizes[0]), measure.FormatMB(sizes[1]), measure.FormatMB(sizes[2]), ratio)
}

func startOrigin(t testkit.T) (address string) {
	root := testkit.TempDir(t)
	testkit.WriteFile(t, filepath.Join(root, "page.txt"), fmt.Sprintf("%*s", pageBytes, ""))
	testkit.WriteFile(t, filepath.Join(root, "bulk.txt"), "")
	testkit.RequireNoError(t, os.Truncate(filepath.Join(root, "bulk.txt"), bulkBytes))
	url, _ := testkit.StartNginx(t, root, "output_buffers 2 256k;")
	return strings.TrimPrefix(url, "http://")
}
