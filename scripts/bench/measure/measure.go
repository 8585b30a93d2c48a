// Package measure provides the timing and table functions that all benchmark suites use.
package measure

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

// TimeInterleaved runs the candidates in turn, roundCount times, so that changes in machine load affect all equally. It
// returns the median wall time of each.
func TimeInterleaved(roundCount int, candidates ...func()) []time.Duration {
	samples := make([][]time.Duration, len(candidates))
	for range roundCount {
		for i, run := range candidates {
			start := time.Now()
			run()
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(candidates))
	for i := range samples {
		medians[i] = Median(samples[i])
	}
	return medians
}

// Median returns the median of samples.
func Median[T ~int64 | ~float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// MeasureProcessCPU returns the CPU time that this process uses while work runs, including garbage collection.
func MeasureProcessCPU(work func()) time.Duration {
	readCPUTime := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	startCPU := readCPUTime()
	work()
	return readCPUTime() - startCPU
}

// FormatRatio formats a divided by b.
func FormatRatio[T ~int | ~int64 | ~float64](a, b T) string {
	return fmt.Sprintf("%.2fx", float64(a)/float64(b))
}

// FormatMB formats bytes in megabytes.
func FormatMB(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// RoundDuration rounds duration to three significant digits.
func RoundDuration(duration time.Duration) time.Duration {
	unit := time.Duration(1)
	for duration/unit >= 1000 {
		unit *= 10
	}
	return duration.Round(unit)
}

// PrintTableHeader prints title and the header row of a Markdown table with columns.
func PrintTableHeader(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

// PrintRow prints cells as a table row. Durations and fractions have three significant digits.
func PrintRow(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case time.Duration:
			cell = RoundDuration(value)
		case float64:
			cell = fmt.Sprintf("%.3f", value)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}
