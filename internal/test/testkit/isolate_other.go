//go:build !linux

package testkit

func runIsolated(run func() int) int { return run() }
