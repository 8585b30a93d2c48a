// Package testkit runs the built program and loopback servers for the tests, the demo, the stress run and the
// benchmarks.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// T is the subset of testing.TB that fixtures need. RunProgram provides one to a main package.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Timeout is the limit on waiting for an event that is normally immediate. It is long to tolerate a loaded machine.
const Timeout = 2 * time.Minute

// RequireNoError ends the test if err is not nil.
func RequireNoError(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// WaitUntil polls until condition returns true. After Timeout it fails t with description.
func WaitUntil(t T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", description)
		}
	}
}

// TempDir returns a directory that is removed at cleanup. Unlike testing's, its path is short enough for a socket.
func TempDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "wad")
	RequireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	RequireNoError(t, err)
	return dir
}

// WriteFile writes content to path with mode 0600, and creates its parent directories.
func WriteFile(t T, path, content string) {
	t.Helper()
	RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	RequireNoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// FindRepositoryRoot returns the repository's root directory.
func FindRepositoryRoot() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// RequireSharedPath returns path within the data directory beside the checkout, and skips the test if it is absent.
func RequireSharedPath(t T, path string) string {
	t.Helper()
	path = filepath.Join(FindRepositoryRoot(), "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the external data at %s", path)
	}
	return path
}

// RequireProgram returns the path of the first of names that is installed, or calls SkipOrFailMissing.
func RequireProgram(t T, names ...string) string {
	t.Helper()
	for _, name := range names {
		for _, candidate := range []string{name, "/usr/sbin/" + name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path
			}
		}
	}
	SkipOrFailMissing(t, names[0])
	return ""
}

// SkipOrFailMissing skips the test because program is not installed, or fails it when CI=true.
func SkipOrFailMissing(t T, program string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", program)
	}
	t.Skipf("%s is not installed", program)
}

// CountIf increments counter if condition is true.
func CountIf(counter *int, condition bool) {
	if condition {
		*counter++
	}
}
