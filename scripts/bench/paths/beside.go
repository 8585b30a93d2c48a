package main

import (
	"path/filepath"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

const (
	warmUpRounds = 2
	// batchCount is the number of batches whose median is reported. A virtual machine's stall counts as CPU time of the
	// running process, and would distort a single total.
	batchCount = 5
)

// compareBuilds prints the CPU time of each feature on this build, relative to r.otherBinary.
func (r *benchmarkEnv) compareBuilds() {
	if r.otherBinary == "" {
		return
	}
	site := r.serveSamples(baseScale)
	title := "CPU time of all processes, relative to " + filepath.Base(r.otherBinary)
	measure.PrintTableHeader(title, "Feature", "This build, through the socket", "Socket", "MCP", "Its daemon alone",
		"Command", "Its daemon alone")
	for _, f := range r.listFeatures() {
		r.compareFeature(scalableFeature{featureRequest: f}, func(h *testkit.Home) { h.MustRun("explore", benchmarkQuestion) })
	}
	for _, f := range newScalableFeatures(site) {
		r.compareFeature(f, func(h *testkit.Home) { site.prepareHome(r.t, h) })
	}
}

// compareFeature prints the row of f, if r.rowPattern matches it. It starts new daemons and calls prepareHome for each, so
// that the background work of other rows is not counted.
func (r *benchmarkEnv) compareFeature(f scalableFeature, prepareHome func(*testkit.Home)) {
	if !r.rowPattern.MatchString(f.name) {
		return
	}
	own := r.startBuild(testkit.GetBinaryPath(), f)
	defer own.stopProcesses()
	other := r.startBuild(r.otherBinary, f)
	defer other.stopProcesses()
	prepareHome(own.home)
	prepareHome(other.home)
	r.verifyFeature(own, f)
	if f.checkReply(other) != nil {
		measure.PrintRow(f.name, "unsupported by the other build")
		return
	}
	ownCalls := own.buildCalls(f.featureRequest, f.expectsFailure)
	otherCalls := other.buildCalls(f.featureRequest, f.expectsFailure)
	cells := []any{f.name}
	for i := range ownCalls {
		measure.TimeInterleaved(warmUpRounds, ownCalls[i], otherCalls[i])
		var ownTimes []time.Duration
		var totalRatios, daemonRatios []float64
		for range batchCount {
			readOwnCPU := own.startCPUMeter()
			readOtherCPU := other.startCPUMeter()
			roundCount := runAlternately(r.comparisonDuration/batchCount, ownCalls[i], otherCalls[i])
			ownCPU := readOwnCPU()
			otherCPU := readOtherCPU()
			ownTimes = append(ownTimes, ownCPU.total/time.Duration(roundCount))
			totalRatios = append(totalRatios, float64(ownCPU.total)/float64(otherCPU.total))
			daemonRatios = append(daemonRatios, float64(ownCPU.daemon)/float64(otherCPU.daemon))
		}
		totalRatio := measure.FormatRatio(measure.Median(totalRatios), 1)
		if i == socketIndex {
			cells = append(cells, measure.Median(ownTimes), totalRatio)
		} else {
			cells = append(cells, totalRatio, measure.FormatRatio(measure.Median(daemonRatios), 1))
		}
	}
	measure.PrintRow(cells...)
}

// runAlternately calls ownCall and otherCall in turn for at least minDuration, and returns the number of rounds.
func runAlternately(minDuration time.Duration, ownCall, otherCall func()) (roundCount int) {
	for start := time.Now(); roundCount == 0 || time.Since(start) < minDuration; roundCount++ {
		ownCall()
		otherCall()
	}
	return roundCount
}

// startBuild starts binary as a daemon with the config that f requires.
func (r *benchmarkEnv) startBuild(binary string, f scalableFeature) *daemonClients {
	config := browserConfig
	if f.usesModel {
		config = r.buildModelConfig()
	}
	h := r.newHome(config)
	h.Binary = binary
	h.Serve()
	return r.connect(h)
}
