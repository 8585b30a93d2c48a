package sandbox

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// groupSignalDetector detects whether a signal was sent to this process or to its process group, which siginfo does not
// indicate. A sentinel process in the same group blocks every signal, so a signal that is pending in the sentinel was
// sent to the group.
type groupSignalDetector struct {
	sentinel       *exec.Cmd // nil if it could not be started
	pendingSignals uint64    // a bit mask of the signals that a previous sentinel received and this process has not handled
}

func newGroupSignalDetector() *groupSignalDetector {
	return &groupSignalDetector{sentinel: startSentinel()}
}

// startSentinel starts cat, which inherits the signal mask and exits when this process closes its input.
func startSentinel() *exec.Cmd {
	sentinel := exec.Command("/bin/cat")
	if _, err := os.Stat(sentinel.Path); err != nil {
		sentinel = exec.Command("cat")
	}
	sentinel.Env = []string{}
	if _, err := sentinel.StdinPipe(); err != nil {
		return nil
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blockedSignals, previous unix.Sigset_t
	blockedSignals.Val[0] = ^blockedSignals.Val[0]
	if unix.PthreadSigmask(unix.SIG_BLOCK, &blockedSignals, &previous) != nil {
		return nil
	}
	err := sentinel.Start()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	if err != nil {
		return nil
	}
	return sentinel
}

func (d *groupSignalDetector) wasSentToGroup(sig syscall.Signal) bool {
	d.recordPendingSignals()
	wasSentToGroup := d.pendingSignals&getSignalBit(sig) != 0
	d.pendingSignals &^= getSignalBit(sig)
	return wasSentToGroup
}

// prepareForStop must be called before this process stops. The SIGCONT that continues the group removes SIGTSTP from
// the sentinel's pending signals, so a SIGTSTP that is handled later would be forwarded and stop the command again.
func (d *groupSignalDetector) prepareForStop() {
	d.recordPendingSignals()
	d.pendingSignals &^= getSignalBit(unix.SIGCONT) // a stop signal discards this process's pending SIGCONT
}

// recordPendingSignals moves the sentinel's pending signals to d.pendingSignals. They cannot be cleared from outside, so it
// replaces the sentinel.
func (d *groupSignalDetector) recordPendingSignals() {
	receivedSignals := d.readPendingSignals()
	if receivedSignals == 0 {
		return
	}
	replacement := startSentinel()
	d.pendingSignals |= receivedSignals | d.readPendingSignals()
	d.close()
	d.sentinel = replacement
}

func getSignalBit(sig syscall.Signal) uint64 { return 1 << (sig - 1) }

func (d *groupSignalDetector) readPendingSignals() uint64 {
	if d.sentinel == nil {
		return 0
	}
	mask := newThreadView(uint32(d.sentinel.Process.Pid)).readStatusField("ShdPnd")
	pending, _ := strconv.ParseUint(mask, 16, 64)
	return pending
}

func (d *groupSignalDetector) close() {
	if d.sentinel != nil {
		_ = d.sentinel.Process.Kill()
		_ = d.sentinel.Wait()
	}
}

// raiseWithDefaultAction sends sig to this thread with the default disposition, which os/signal cannot restore. If
// sig stops the process, it returns once the process continues.
func raiseWithDefaultAction(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var defaultAction, previous kernelSigaction
	swapSigaction(sig, &defaultAction, &previous)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
	swapSigaction(sig, &previous, nil)
}

// kernelSigaction is an opaque struct sigaction. Its zero value is SIG_DFL.
type kernelSigaction [4]uint64

// swapSigaction installs action for sig and stores the old action in previous. It has no effect for SIGKILL and
// SIGSTOP.
func swapSigaction(sig syscall.Signal, action, previous *kernelSigaction) {
	const sigsetBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(sig), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(previous)), sigsetBytes, 0, 0)
}
