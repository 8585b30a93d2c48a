package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
)

// watchPaths sets p.watchedPaths to the current inodes of paths, and p.pathEvents to an inotify descriptor that becomes
// readable when one of them is moved or deleted.
func (p *initProcess) watchPaths(paths []string) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return newWatchError("max_user_instances", err)
	}
	p.pathEvents = os.NewFile(uintptr(fd), "inotify")
	for _, path := range paths {
		mask := uint32(unix.IN_MOVE_SELF | unix.IN_DELETE_SELF | unix.IN_DONT_FOLLOW)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			mask |= unix.IN_ATTRIB // a file with a second hard link can be unlinked and restored without another event
		}
		// inotify requires read permission, so only the inode of an unreadable path is checked.
		if _, err := unix.InotifyAddWatch(fd, path, mask); err != nil && !errors.Is(err, unix.EACCES) {
			return newWatchError("max_user_watches", fmt.Errorf("%s: %w", path, err))
		}
		watched, err := gateway.NewWatchedPath(path)
		if err != nil {
			return fmt.Errorf("watching %s: %w", path, err)
		}
		p.watchedPaths = append(p.watchedPaths, watched)
	}
	return nil
}

// newWatchError adds to err, an inotify failure, a hint to raise the kernel parameter fs.inotify.limitName.
func newWatchError(limitName string, err error) error {
	return api.Errorf(api.Internal, "cannot watch the config's directories with inotify: %w", err).
		WithHint("close programs that watch files, or raise the kernel parameter fs.inotify.%s", limitName)
}
