package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// binaryVariable names a built webagentd to use instead of building one.
const binaryVariable = "WEBAGENTD_TEST_BINARY"

// coverageVariable is the directory for the coverage data of webagentd. If it is set, Main builds with -cover.
const coverageVariable = "WEBAGENTD_TEST_COVERDIR"

// GetBinaryPath returns the path of the webagentd program under test. It is valid inside Main and RunProgram.
func GetBinaryPath() string { return os.Getenv(binaryVariable) }

// Main builds webagentd, calls run, and exits with its status. If the system allows it, run executes in a network
// namespace that has only loopback. Call Main from TestMain.
func Main(run func() int) {
	os.Exit(func() int {
		if GetBinaryPath() == "" {
			dir, err := buildBinary()
			defer os.RemoveAll(dir)
			if err != nil {
				fmt.Fprintln(os.Stderr, "building webagentd:", err)
				return 1
			}
		}
		return runIsolated(run)
	}())
}

func buildBinary() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "webagentd-build"); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "webagentd")
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary)
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		command.Args = append(command.Args, "-race")
		// With race instrumentation, these single-threaded passes take nearly a minute to compile PDFium.
		for _, pass := range []string{"ssa", "frontend", "backend/..."} {
			command.Args = append(command.Args,
				"-gcflags=github.com/tetratelabs/wazero/internal/engine/wazevo/"+pass+"=-race=false")
		}
	} else {
		command.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if os.Getenv(coverageVariable) != "" {
		command.Args = append(command.Args, "-cover")
	}
	command.Args = append(command.Args, "./cmd/webagentd")
	command.Dir = FindRepositoryRoot()
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		return dir, err
	}
	os.Setenv(binaryVariable, binary)
	return dir, os.Chmod(dir, 0o755) // some tests run the binary as another user
}

// RunProgram is like Main, for a main package. It calls run with a T, and runs the cleanups after a return, a failure
// or SIGINT.
func RunProgram(run func(t T)) {
	Main(func() int {
		p := &programT{}
		interruptSignal := make(chan os.Signal, 1)
		signal.Notify(interruptSignal, os.Interrupt, syscall.SIGTERM)
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // ignore SIGPIPE, so that the cleanups run when stdout is closed
		go func() { p.Fatalf("%v", <-interruptSignal) }()
		run(p)
		return p.finish()
	})
}

type programT struct {
	mu        sync.Mutex
	cleanups  []func()
	hasFailed atomic.Bool
}

func (*programT) Helper() {}

func (p *programT) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

func (p *programT) Errorf(format string, args ...any) {
	p.hasFailed.Store(true)
	fmt.Fprintf(os.Stderr, "FAIL: "+format+"\n", args...)
}

func (p *programT) Fatalf(format string, args ...any) {
	p.Errorf(format, args...)
	os.Exit(p.finish())
}

func (p *programT) Skipf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "skipped: "+format+"\n", args...)
	os.Exit(p.finish())
}

func (p *programT) finish() int {
	for cleanup := p.popCleanup(); cleanup != nil; cleanup = p.popCleanup() {
		cleanup()
	}
	if p.hasFailed.Load() {
		return 1
	}
	return 0
}

func (p *programT) popCleanup() (cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lastIndex := len(p.cleanups) - 1; lastIndex >= 0 {
		cleanup = p.cleanups[lastIndex]
		p.cleanups = p.cleanups[:lastIndex]
	}
	return cleanup
}
