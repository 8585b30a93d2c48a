package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Process reads a process's statistics from Linux's /proc. They are zero for a process that has exited.
type Process int

func (p Process) readFile(name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	return string(text)
}

func (p Process) listThreads() []string {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p))
	var names []string
	for _, entry := range entries {
		names = append(names, filepath.Join("task", entry.Name()))
	}
	return names
}

// readField returns the number after label in /proc/PID/file.
func (p Process) readField(file, label string) int64 {
	_, rest, _ := strings.Cut(p.readFile(file), label)
	var value int64
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// CPU returns the CPU time of p, including its exited threads, with nanosecond precision.
func (p Process) CPU() time.Duration {
	const schedulerClockType = 2
	clockID := ^int32(p)<<3 | schedulerClockType // the value that clock_getcpuclockid(3) returns for p
	var cpuTime unix.Timespec
	_ = unix.ClockGettime(clockID, &cpuTime)
	return time.Duration(cpuTime.Nano())
}

// TreeCPU returns the CPU time of p and all its descendants, including those that have exited.
func (p Process) TreeCPU() (sum time.Duration) {
	for _, process := range append(p.Descendants(), p) {
		sum += process.CPU() + process.readReapedChildrenCPU()
	}
	return sum
}

// readReapedChildrenCPU returns cutime plus cstime from /proc/PID/stat.
func (p Process) readReapedChildrenCPU() time.Duration {
	const clockTick = 10 * time.Millisecond
	const cutimeIndex = 13 // among the fields after the command name, which may contain spaces
	stat := p.readFile("stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) == 0 {
		return 0
	}
	userTicks, _ := strconv.Atoi(fields[cutimeIndex])
	systemTicks, _ := strconv.Atoi(fields[cutimeIndex+1])
	return time.Duration(userTicks+systemTicks) * clockTick
}

// WakeupCount returns the number of voluntary context switches of p's threads.
func (p Process) WakeupCount() (sum int64) {
	for _, thread := range p.listThreads() {
		sum += p.readField(thread+"/status", "\nvoluntary_ctxt_switches:")
	}
	return sum
}

// RSS returns p's resident set size in bytes.
func (p Process) RSS() int64 { return p.readField("status", "VmRSS:") << 10 }

// AnonymousRSS returns RSS without file mappings, such as the executable, which processes share.
func (p Process) AnonymousRSS() int64 { return p.readField("status", "RssAnon:") << 10 }

// PeakRSS returns p's maximum resident set size in bytes.
func (p Process) PeakRSS() int64 { return p.readField("status", "VmHWM:") << 10 }

// PSS returns p's proportional set size in bytes, which divides shared pages among their processes.
func (p Process) PSS() int64 { return p.readField("smaps_rollup", "\nPss:") << 10 }

// HasMapping reports whether p has mapped a file whose path contains name.
func (p Process) HasMapping(name string) bool { return strings.Contains(p.readFile("maps"), name) }

// DescriptorCount returns the number of p's open file descriptors.
func (p Process) DescriptorCount() int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p))
	return len(entries)
}

// IsAlive reports whether p exists and is not a zombie.
func (p Process) IsAlive() bool { return p.readFile("cmdline") != "" }

// CommandLine returns p's arguments, joined by spaces.
func (p Process) CommandLine() string { return strings.ReplaceAll(p.readFile("cmdline"), "\x00", " ") }

// Environment returns p's initial environment.
func (p Process) Environment() []string { return strings.Split(p.readFile("environ"), "\x00") }

// Children returns p's child processes.
func (p Process) Children() (children []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && Process(Process(pid).readField("status", "PPid:")) == p {
			children = append(children, Process(pid))
		}
	}
	return children
}

// Descendants returns p's child processes, recursively.
func (p Process) Descendants() (descendants []Process) {
	for _, child := range p.Children() {
		descendants = append(append(descendants, child), child.Descendants()...)
	}
	return descendants
}
