package sandbox

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// seccompNotification is struct seccomp_notif.
type seccompNotification struct {
	id                   uint64
	threadID, _          uint32
	number, architecture uint32
	_                    uint64
	args                 [6]uint64
}

// seccompResponse is struct seccomp_notif_resp.
type seccompResponse struct {
	id           uint64
	_            int64
	negatedErrno int32
	flags        uint32
}

// receiveNotification returns the next notification of the seccomp listener listenerFD. It returns false once no
// process uses the seccomp filter.
func receiveNotification(listenerFD int) (notification seccompNotification, exists bool) {
	pollFDs := []unix.PollFd{{Fd: int32(listenerFD), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(pollFDs, -1); err != nil {
			continue // EINTR
		}
		if pollFDs[0].Revents&unix.POLLIN == 0 {
			return notification, false
		}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL,
			uintptr(listenerFD), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&notification)))
		if errno == 0 { // otherwise, a signal interrupted the call
			return notification, true
		}
	}
}

// sendResponse fails the system call of n with err, or continues it if err is nil. listenerFD is the seccomp listener.
func (n *seccompNotification) sendResponse(listenerFD int, err error) {
	response := seccompResponse{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if err != nil {
		errno := unix.EACCES
		errors.As(err, &errno)
		response = seccompResponse{id: n.id, negatedErrno: -int32(errno)}
	}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL,
		uintptr(listenerFD), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&response)))
}

// readMemory fills buffer from the address pointer in the calling process of n.
func (n *seccompNotification) readMemory(pointer uint64, buffer []byte) error {
	local := unix.Iovec{Base: unsafe.SliceData(buffer)}
	local.SetLen(len(buffer))
	remote := unix.RemoteIovec{Base: uintptr(pointer), Len: len(buffer)}
	byteCount, err := unix.ProcessVMReadv(int(n.threadID), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if errors.Is(err, os.ErrPermission) {
		// The memory of another user's execute-only program is unreadable, and its TCP connections must still work.
		return nil
	}
	if err == nil && byteCount < len(buffer) {
		return unix.EFAULT
	}
	return err
}
