package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"webagentd/internal/test/testkit"
)

const (
	nobodyID = 65534
	// sharedTempDirectory is readable by every user, and Codex refuses a home under /tmp.
	sharedTempDirectory = "/var/tmp"

	codexConfig = `default_permissions = "bench"
[features]
network_proxy = true
[permissions.bench]
extends = ":workspace"
[permissions.bench.network]
enabled = true
allow_local_binding = true
[permissions.bench.network.domains]
"` + testkit.PublicIP + `" = "allow"
`
	runtimeConfig = `{"network": {"allowedDomains": ["` + testkit.PublicIP + `"], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}`
)

// installPeers installs the peers with npm, unless they are already installed. It must first run before the benchmark
// enters its network namespace.
func installPeers() (directory string) {
	directory = filepath.Join(sharedTempDirectory, fmt.Sprint("webagentd-bench-peers-", os.Getuid()))
	if _, err := os.Stat(filepath.Join(directory, "node_modules/.bin/srt")); err == nil {
		return directory
	}
	install := exec.Command("npm", "install", "--prefix", directory, "--no-audit", "--no-fund",
		"@openai/codex@0.182.0", "@anthropic-ai/sandbox-runtime@0.0.78")
	install.Stderr = os.Stderr
	if err := install.Run(); err != nil {
		log.Fatal("installing the peers: ", err)
	}
	return directory
}

// sandboxWrapper is a program that runs a command in a sandbox.
type sandboxWrapper struct {
	t      testkit.T
	home   string
	prefix []string        // the command line, up to the wrapped command
	daemon testkit.Process // 0 if the wrapper has no daemon

	process      testkit.Process // the wrapper process that runs the worker
	workerInput  io.Writer
	workerOutput *bufio.Reader
}

func newWrappers(t testkit.T, peerDirectory string) []*sandboxWrapper {
	home, err := os.MkdirTemp(sharedTempDirectory, "webagentd-bench-")
	testkit.RequireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	executable, err := os.ReadFile("/proc/self/exe")
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, os.WriteFile(filepath.Join(home, "worker"), executable, 0o755))
	testkit.RequireNoError(t, os.Mkdir(filepath.Join(home, "project"), 0o755))
	testkit.WriteFile(t, filepath.Join(home, "webagentd/config.json"), testkit.BuildConfig(t))
	testkit.WriteFile(t, filepath.Join(home, ".codex/config.toml"), codexConfig)
	testkit.WriteFile(t, filepath.Join(home, ".srt-settings.json"), runtimeConfig)
	if os.Geteuid() == 0 {
		testkit.RequireNoError(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error {
			return os.Chown(path, nobodyID, nobodyID)
		}))
	}
	// Use the native executable, since npm's launcher would add a Node process to Codex's measurements.
	codex, _ := filepath.Glob(filepath.Join(peerDirectory, "node_modules/@openai/codex-linux-*/vendor/*/bin/codex"))
	if len(codex) == 0 {
		t.Fatalf("no Codex executable in %s", peerDirectory)
	}
	webagentdWrapper := &sandboxWrapper{t: t, home: home, prefix: []string{testkit.GetBinaryPath(), "run", "--"}}
	serve := webagentdWrapper.newCommand(testkit.GetBinaryPath(), "serve")
	serve.Stderr = nil
	testkit.RequireNoError(t, serve.Start())
	t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	})
	webagentdWrapper.daemon = testkit.Process(serve.Process.Pid)
	testkit.WaitUntil(t, "the daemon's socket", func() bool {
		_, err := os.Stat(filepath.Join(home, "webagentd/webagentd.sock"))
		return err == nil
	})
	return []*sandboxWrapper{
		webagentdWrapper,
		{t: t, home: home, prefix: []string{codex[0], "sandbox", "--"}},
		{t: t, home: home, prefix: []string{filepath.Join(peerDirectory, "node_modules/.bin/srt"), "--"}},
	}
}

func (w *sandboxWrapper) newCommand(args ...string) *exec.Cmd {
	command := exec.Command(args[0], args[1:]...)
	command.Dir = filepath.Join(w.home, "project")
	command.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + w.home, "WEBAGENTD_HOME=" + w.home + "/webagentd"}
	command.Stderr = os.Stderr
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyID, Gid: nobodyID}}
	}
	return command
}

// measureTrue returns the CPU time of wrapping `true`, including the daemon's share.
func (w *sandboxWrapper) measureTrue() time.Duration {
	const teardownDelay = 100 * time.Millisecond
	command := w.newCommand(append(slices.Clone(w.prefix), "true")...)
	daemonBefore := w.daemon.CPU()
	testkit.RequireNoError(w.t, command.Run())
	time.Sleep(teardownDelay)
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime() + w.daemon.CPU() - daemonBefore
}

// startWorker starts a worker for origin in a sandbox. It returns the memory of the wrapper's processes plus the growth
// of the daemon's anonymous memory.
func (w *sandboxWrapper) startWorker(origin string) (pss, rss int64) {
	time.Sleep(idleDelay)
	daemonBefore := w.daemon.AnonymousRSS()
	command := w.newCommand(append(slices.Clone(w.prefix), filepath.Join(w.home, "worker"), "-worker", origin)...)
	input, err := command.StdinPipe()
	testkit.RequireNoError(w.t, err)
	output, err := command.StdoutPipe()
	testkit.RequireNoError(w.t, err)
	testkit.RequireNoError(w.t, command.Start())
	w.t.Cleanup(func() {
		input.Close()
		_ = command.Wait()
	})
	w.process = testkit.Process(command.Process.Pid)
	w.workerInput = input
	w.workerOutput = bufio.NewReader(output)
	w.measureWorkload(workloadNone)
	time.Sleep(idleDelay)
	for _, process := range w.listProcesses() {
		pss += process.PSS()
		rss += process.RSS()
	}
	daemonGrowth := max(0, w.daemon.AnonymousRSS()-daemonBefore)
	return pss + daemonGrowth, rss + daemonGrowth
}

// listProcesses returns the wrapper and its descendants, except the worker.
func (w *sandboxWrapper) listProcesses() []testkit.Process {
	return slices.DeleteFunc(append(w.process.Descendants(), w.process), func(process testkit.Process) bool {
		return strings.HasPrefix(process.CommandLine(), filepath.Join(w.home, "worker"))
	})
}

// measureWorkload returns the CPU time that the wrapper and the daemon spend while the worker runs workload.
func (w *sandboxWrapper) measureWorkload(workload string) time.Duration {
	const teardownDelay = 100 * time.Millisecond
	startCPU := w.sumCPU()
	fmt.Fprintln(w.workerInput, workload)
	_, err := w.workerOutput.ReadString('\n')
	testkit.RequireNoError(w.t, err)
	time.Sleep(teardownDelay)
	return w.sumCPU() - startCPU
}

// sumCPU returns the CPU time of the wrapper's processes and the daemon. It includes exited threads and children, since
// the peers start one for each connection.
func (w *sandboxWrapper) sumCPU() (total time.Duration) {
	processes := w.listProcesses()
	if w.daemon != 0 {
		processes = append(processes, w.daemon)
	}
	for _, process := range processes {
		total += readProcessCPU(int(process))
	}
	return total
}

// readProcessCPU returns the CPU clock of pid, plus the time of the children that it has waited for.
func readProcessCPU(pid int) time.Duration {
	const schedulerClock, tick = 2, 10 * time.Millisecond
	const childUserField, childSystemField = 13, 14 // counted from the field after the command name
	var clock unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &clock)
	total := time.Duration(clock.Nano())
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > childSystemField {
		for _, field := range fields[childUserField : childSystemField+1] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
