package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "WEBAGENTD_TEST_ISOLATED"

// runIsolated re-executes this program in a new network namespace, and calls run there.
func runIsolated(run func() int) int {
	if os.Getenv(isolatedVariable) != "" {
		if err := enableLoopback(); err != nil {
			fmt.Fprintln(os.Stderr, "raising loopback:", err)
			return 1
		}
		return run()
	}
	child := exec.Command("/proc/self/exe", os.Args[1:]...)
	child.Args[0] = os.Args[0]
	child.Stdin = os.Stdin
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	child.Env = append(os.Environ(), isolatedVariable+"=1")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: syscall.SIGTERM}
	// Creating a network namespace requires root. A user namespace would change Chromium's sandbox and the file owners.
	if child.Start() != nil {
		return run()
	}
	signal.Ignore(os.Interrupt) // the child also receives SIGINT, and this process cleans up after it exits
	_ = child.Wait()
	return child.ProcessState.ExitCode()
}

func enableLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
