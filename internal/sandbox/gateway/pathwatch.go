package gateway

import (
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// WatchedPath is a directory entry on the path to a config file or trust record, with its inode at the start of a run.
// A mount point cannot be renamed in its own mount namespace, but a confined command can create another namespace.
type WatchedPath struct {
	Path   []byte `json:"path"` // not a string, which JSON restricts to UTF-8
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
}

// NewWatchedPath returns path with its current inode. It does not follow a final symbolic link.
func NewWatchedPath(path string) (WatchedPath, error) {
	var status unix.Stat_t
	err := unix.Lstat(path, &status)
	device := uint64(status.Dev) //nolint:unconvert // int32 on macOS
	return WatchedPath{Path: []byte(path), Device: device, Inode: status.Ino}, err
}

func (w WatchedPath) isReplaced() bool {
	current, err := NewWatchedPath(string(w.Path))
	return err != nil || current.Device != w.Device || current.Inode != w.Inode
}

// CheckWatchedPaths returns an invalid_config error if one of paths has been moved or replaced. events is an inotify
// descriptor for paths that is never read, so it remains readable after a path is moved back. events may be nil.
// Call CheckWatchedPaths after reading the settings, since a path can be replaced at any time.
func CheckWatchedPaths(paths []WatchedPath, events *os.File) error {
	hasEvents, err := hasUnreadData(events)
	if err != nil { // the daemon closes events when the run ends
		return api.Errorf(api.InvalidConfig, "the sandboxed command has exited")
	}
	subject := "a directory that contains the config or the project"
	if index := slices.IndexFunc(paths, WatchedPath.isReplaced); index >= 0 {
		subject = textutil.SanitizeLine(string(paths[index].Path))
	} else if !hasEvents {
		return nil
	}
	return api.Errorf(api.InvalidConfig, "%s was moved or replaced during this run, so the sandbox has no network access", subject).
		WithHint("if you did not do that, the command may have: review its content and `webagentd show` before you run it again")
}

// hasUnreadData reports whether file has unread data. file may be nil.
func hasUnreadData(file *os.File) (bool, error) {
	if file == nil {
		return false, nil
	}
	const requestUnreadBytes = 0x541b // FIONREAD on Linux
	var byteCount int
	err := withDescriptor(file, func(fd int) (err error) {
		byteCount, err = unix.IoctlGetInt(fd, requestUnreadBytes)
		return err
	})
	return byteCount > 0, err
}

// withDescriptor calls use with the descriptor of conn, which cannot be closed during the call.
func withDescriptor(conn syscall.Conn, callback func(fd int) error) error {
	rawConn, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var callbackErr error
	if err := rawConn.Control(func(fd uintptr) { callbackErr = callback(int(fd)) }); err != nil {
		return err
	}
	return callbackErr
}
