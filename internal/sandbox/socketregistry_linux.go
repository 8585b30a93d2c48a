package sandbox

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// requestSocketFile is the ioctl SIOCUNIXFILE, which returns an O_PATH descriptor for the file of a Unix socket.
	requestSocketFile = unix.SIOCPROTOPRIVATE
	// maxUnboundSockets limits the descriptors that remain open after failed bind calls.
	maxUnboundSockets = 256
	// bindCheckDelay is the time after which the descriptor of a bind call is closed, if the call has completed.
	bindCheckDelay = 20 * time.Millisecond
)

// fileIdentity identifies a file. It includes the creation time, because file systems reuse inode numbers.
type fileIdentity struct {
	device, inode uint64
	creationTime  unix.StatxTimestamp
	fileType      uint16
}

// getFileIdentity returns the identity of path, which is relative to the descriptor fd. If path is empty, it returns
// the identity of fd.
func getFileIdentity(fd int, path string) (fileIdentity, error) {
	var status unix.Statx_t
	err := unix.Statx(fd, path, unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_BTIME, &status)
	device := unix.Mkdev(status.Dev_major, status.Dev_minor)
	return fileIdentity{device, status.Ino, status.Btime, status.Mode & unix.S_IFMT}, err
}

// socketRegistry records the socket files that the sandbox's processes have bound, in any nested namespace. Seccomp
// reports a bind call before it runs, so the registry keeps a duplicate of the socket until its file exists.
type socketRegistry struct {
	mutex          sync.Mutex
	files          map[fileIdentity]bool
	unboundSockets []int
}

// addUnboundSocket takes ownership of the descriptor socket, and records its file once it is bound.
func (r *socketRegistry) addUnboundSocket(socket int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recordCompletedBinds()
	if len(r.unboundSockets) == maxUnboundSockets {
		unix.Close(r.unboundSockets[0])
		r.unboundSockets = r.unboundSockets[1:]
	}
	r.unboundSockets = append(r.unboundSockets, socket)
	time.AfterFunc(bindCheckDelay, func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.recordCompletedBinds()
	})
}

// containsFile reports whether the sandbox has bound the file with identity.
func (r *socketRegistry) containsFile(identity fileIdentity) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recordCompletedBinds()
	return r.files[identity]
}

// recordCompletedBinds records and closes each of r.unboundSockets that is now bound. The caller must lock r.mutex.
func (r *socketRegistry) recordCompletedBinds() {
	r.unboundSockets = slices.DeleteFunc(r.unboundSockets, func(socket int) bool {
		if !r.addBoundSocket(socket) {
			return false
		}
		unix.Close(socket)
		return true
	})
}

// addBoundSocket records the file of the descriptor socket, and reports whether it has one. It does not lock r.mutex.
func (r *socketRegistry) addBoundSocket(socket int) bool {
	file, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), requestSocketFile, 0)
	if errno != 0 {
		return false
	}
	defer unix.Close(int(file))
	identity, err := getFileIdentity(int(file), "")
	if err == nil {
		r.files[identity] = true
	}
	return err == nil
}
