package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// forwardedSignals are the signals that the supervisor forwards to the command.
var forwardedSignals = []syscall.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH,
	unix.SIGTSTP, unix.SIGCONT,
}

// signalForwarder delivers each signal to the command exactly once. The command shares the supervisor's process
// group, so a signal sent to the group, such as Ctrl-C, has already reached it.
type signalForwarder struct {
	pid     int // the process ID of the command
	signals chan os.Signal
	done    chan struct{}

	mutex    sync.Mutex // guards detector
	detector *groupSignalDetector
}

func startSignalForwarder(pid int) *signalForwarder {
	f := &signalForwarder{pid: pid, signals: make(chan os.Signal, 32), done: make(chan struct{})}
	for _, sig := range forwardedSignals {
		if !signal.Ignored(sig) { // an ignored signal, such as SIGHUP under nohup, must remain ignored in the command
			signal.Notify(f.signals, sig)
		}
	}
	f.detector = newGroupSignalDetector()
	go func() {
		defer close(f.done)
		defer f.detector.close()
		for receivedSignals := range f.signals {
			if receivedSignals == nil {
				return
			}
			f.forwardSignal(receivedSignals.(syscall.Signal))
		}
	}()
	return f
}

func (f *signalForwarder) forwardSignal(sig syscall.Signal) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.detector.wasSentToGroup(sig) || !isInOwnProcessGroup(f.pid) {
		_ = unix.Kill(f.pid, sig)
	}
}

// suspendProcess stops this process with sig, and returns once it continues.
func (f *signalForwarder) suspendProcess(sig syscall.Signal) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.detector.prepareForStop()
	raiseWithDefaultAction(sig)
}

// stop stops forwarding. The handlers remain installed, so that a late signal cannot change the exit status.
func (f *signalForwarder) stop() {
	f.signals <- nil
	<-f.done
}

func isInOwnProcessGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}

// waitForExit waits until the command has exited. When the command stops, this process stops with the same signal, so
// that the shell's job control detects it.
func (f *signalForwarder) waitForExit() (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(f.pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err == nil && status.Stopped():
			f.suspendProcess(status.StopSignal())
		default:
			return status, err
		}
	}
}

// Exit terminates this process with the exit code or the signal in status.
func Exit(status syscall.WaitStatus) {
	if !status.Signaled() {
		os.Exit(status.ExitStatus())
	}
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // a core file of the supervisor would replace the command's
	raiseWithDefaultAction(status.Signal())
	os.Exit(128 + int(status.Signal()))
}
