package jsonedit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const lockTimeout = 20 * time.Second

// Rewrite atomically replaces file with the result of change, under a lock that excludes other processes. If file does
// not exist, change receives nil, and the file is created with mode in directories with mode 0700. The mode of an
// existing file is preserved, and a symlink is followed.
func Rewrite(file string, mode fs.FileMode, change func(old []byte) ([]byte, error)) (changed bool, err error) {
	file = ResolveSymlinks(file)
	unlock, err := lockFile(file)
	if err != nil {
		return false, err
	}
	defer unlock()
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	updated, err := change(old)
	if err != nil || bytes.Equal(old, updated) {
		return false, err
	}
	err = renameio.WriteFile(file, updated, mode, renameio.WithTempDir(filepath.Dir(file)))
	return err == nil, err
}

// ResolveSymlinks returns the path that a write to file would modify, even if that path does not exist yet.
func ResolveSymlinks(file string) string {
	remainingLinks := 40
	return followSymlinks(file, &remainingLinks)
}

func followSymlinks(file string, remainingLinks *int) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	dir := filepath.Dir(file)
	if dir == file {
		return file
	}
	dir = followSymlinks(dir, remainingLinks)
	file = filepath.Join(dir, filepath.Base(file))
	link, err := os.Readlink(file)
	if err != nil || *remainingLinks == 0 {
		return file
	}
	*remainingLinks--
	if !filepath.IsAbs(link) {
		link = filepath.Join(dir, link)
	}
	return followSymlinks(link, remainingLinks)
}

// lockFile acquires a lock file next to file. unlock releases and deletes it.
func lockFile(file string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	name := filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".lock")
	for {
		fileLock := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW))
		if _, err := fileLock.TryLockContext(ctx, time.Millisecond); err != nil {
			return nil, fmt.Errorf("waiting for other edits of %s: %w", file, err)
		}
		// The previous holder may have deleted the lock file after it was opened here.
		lockedInfo, _ := fileLock.Stat()
		if currentInfo, err := os.Lstat(name); err == nil && os.SameFile(lockedInfo, currentInfo) {
			return func() {
				os.Remove(name)
				fileLock.Close()
			}, nil
		}
		fileLock.Close()
	}
}
