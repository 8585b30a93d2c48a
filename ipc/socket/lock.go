package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrRunning reports that another daemon is listening on the socket.
var ErrRunning = errors.New("a daemon is already running")

const lockRetryInterval = 10 * time.Millisecond

// DirectoryLock is the exclusive lock on a socket path. Only its holder removes or binds the socket, which prevents a race
// between daemons that start together.
type DirectoryLock struct {
	path string
	lock *flock.Flock
}

// newDirLock returns a lock on the directory of path. It uses no lock file, because temporary file cleaners delete old
// files while a daemon runs.
func newDirLock(path string) *flock.Flock {
	return flock.New(filepath.Dir(path), flock.SetFlag(os.O_RDONLY))
}

// Acquire locks the socket at path. It waits for a daemon that is starting or stopping, and returns ErrRunning if one
// accepts a connection. If isInherited is set, the service manager accepts connections, so only the lock is checked.
func Acquire(ctx context.Context, path string, isInherited bool) (*DirectoryLock, error) {
	if err := checkLength(path); err != nil {
		return nil, err
	}
	if err := createPrivateDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	lock := newDirLock(path)
	for {
		// Probe before locking, since a service manager listens without the lock.
		if !isInherited && Probe(ctx, path) == nil {
			return nil, ErrRunning
		}
		isAcquired, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
		}
		if isAcquired {
			return &DirectoryLock{path: path, lock: lock}, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("another daemon has locked %s and does not respond: %w", lock.Path(), ctx.Err())
		case <-time.After(lockRetryInterval):
		}
	}
}

// IsLocked reports whether any daemon, including one that is stopping, has locked the socket at path.
func IsLocked(path string) bool {
	lock := newDirLock(path)
	defer lock.Close()
	isUnlocked, err := lock.TryRLock()
	return err == nil && !isUnlocked
}

func createPrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return newSocketError("creating the socket's directory: %w", err)
	}
	// Check the owner of a symlink as well as of its target, since the symlink's owner could retarget it later.
	for _, stat := range []func(string) (fs.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(dir)
		if err != nil {
			return err
		}
		if err := checkOwner(dir, info); err != nil {
			return err
		}
		if info.Mode()&fs.ModeSticky != 0 {
			return newSocketError("%s is shared with other users", dir)
		}
	}
	return os.Chmod(dir, 0o700)
}

// Listen binds the socket, and replaces a stale socket file. Closing the listener removes the file.
func (c *DirectoryLock) Listen() (net.Listener, error) {
	if err := os.Remove(c.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: c.path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	socketInfo, err := os.Lstat(c.path)
	if err == nil {
		err = os.Chmod(c.path, 0o600)
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return &boundListener{UnixListener: listener, path: c.path, socketInfo: socketInfo}, nil
}

// Release unlocks the socket's directory, so that another daemon can bind the socket.
func (c *DirectoryLock) Release() { c.lock.Close() }

type boundListener struct {
	*net.UnixListener
	path       string
	socketInfo fs.FileInfo
}

// Close closes the listener, and removes the socket file unless the service manager has replaced it.
func (l *boundListener) Close() error {
	if currentInfo, err := os.Lstat(l.path); err == nil && os.SameFile(currentInfo, l.socketInfo) {
		os.Remove(l.path)
	}
	return l.UnixListener.Close()
}
