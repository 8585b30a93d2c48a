package sandbox

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// groupSignalDetector treats a terminal signal as sent to the process group if that group is in the foreground.
type groupSignalDetector struct{}

func newGroupSignalDetector() *groupSignalDetector { return &groupSignalDetector{} }

func (*groupSignalDetector) close() {}

func (*groupSignalDetector) prepareForStop() {}

func (*groupSignalDetector) wasSentToGroup(sig syscall.Signal) bool {
	if sig != unix.SIGINT && sig != unix.SIGQUIT && sig != unix.SIGTSTP && sig != unix.SIGWINCH {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foregroundGroup, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foregroundGroup == unix.Getpgrp()
}

// raiseWithDefaultAction stops or terminates this process with sig. It does nothing if the Go runtime would handle sig.
func raiseWithDefaultAction(sig syscall.Signal) {
	const deliveryTimeout = time.Second
	switch sig {
	case unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU:
		_ = unix.Kill(unix.Getpid(), unix.SIGSTOP)
	case unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGKILL:
		signal.Reset(sig)
		_ = unix.Kill(unix.Getpid(), sig)
		time.Sleep(deliveryTimeout)
	}
}
