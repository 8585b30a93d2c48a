package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/jsonedit"
)

const maxSymlinkDepth = 40

// applyMounts creates the mounts in spec, and adds the API listener to sockets. It runs in the init process.
func applyMounts(spec mountSpec, sockets *socketSet) error {
	workingDirectory, _ := unix.Getwd()
	scratchDirectory := filepath.Dir(spec.APISocket)
	if err := pinPaths(spec.PinnedPaths, scratchDirectory); err != nil {
		return err
	}
	for _, overlay := range spec.Overlays {
		if err := applyOverlay(overlay, spec.isHidden); err != nil {
			return fmt.Errorf("covering %s: %w", overlay.Directory, err)
		}
	}
	if err := sockets.addAPIListener(spec.APISocket); err != nil {
		return err
	}
	for path, content := range spec.ReplacedFiles {
		if err := replaceFile(path, content, scratchDirectory); err != nil {
			return fmt.Errorf("replacing %s: %w", path, err)
		}
	}
	for _, path := range spec.MaskedPaths {
		if err := unix.Mount(os.DevNull, path, "", unix.MS_BIND, ""); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
	}
	if err := makeReadOnly(spec); err != nil {
		return err
	}
	// The working directory refers to the original directory even after a mount covers it, so it is resolved again.
	isCovered := func(o overlay) bool { return fileutil.IsWithin(workingDirectory, o.Directory) }
	isReadOnly := func(path string) bool { return fileutil.IsWithin(workingDirectory, path) }
	if slices.ContainsFunc(spec.Overlays, isCovered) || slices.ContainsFunc(spec.ReadOnlyPaths, isReadOnly) {
		return os.Chdir(workingDirectory)
	}
	return nil
}

func makeReadOnly(spec mountSpec) error {
	for _, path := range spec.ReadOnlyPaths {
		err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
		if errors.Is(err, unix.ENOENT) {
			continue // an overlay hides it
		}
		if err := errors.Join(err, remountReadOnly(path)); err != nil {
			return fmt.Errorf("making %s read-only: %w", path, err)
		}
	}
	for _, overlay := range spec.Overlays {
		if !overlay.IsReadOnly {
			continue
		}
		if err := remountReadOnly(overlay.Directory); err != nil {
			return fmt.Errorf("making %s read-only: %w", overlay.Directory, err)
		}
	}
	return nil
}

// pinPaths prevents renaming or removing paths, their parents and the symbolic links that they traverse. The kernel
// refuses both operations for a mount point anywhere in the namespace. The mounts are created on a second copy of the
// tree, under scratchDirectory, so that rename(2) between the original directories does not fail with EXDEV.
func pinPaths(paths []string, scratchDirectory string) error {
	// The copy is mounted on scratchDirectory, and then covered with that directory again.
	treeCopy, err := unix.OpenTree(unix.AT_FDCWD, "/", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return fmt.Errorf("copying the mount tree: %w", err)
	}
	defer unix.Close(treeCopy)
	originalFD, err := cloneMount(unix.AT_FDCWD, scratchDirectory)
	if err != nil {
		return fmt.Errorf("copying %s: %w", scratchDirectory, err)
	}
	defer unix.Close(originalFD)
	if err := attachMount(treeCopy, unix.AT_FDCWD, scratchDirectory); err != nil {
		return fmt.Errorf("attaching the copy of the mount tree: %w", err)
	}
	for _, component := range listComponents(paths) {
		if err := bindMountOntoItself(treeCopy, strings.TrimPrefix(component, "/")); err != nil {
			return fmt.Errorf("pinning %s: %w", component, err)
		}
	}
	return attachMount(originalFD, unix.AT_FDCWD, scratchDirectory)
}

// listComponents returns the distinct directory entries that paths traverse and that this user can replace, sorted.
func listComponents(paths []string) (components []string) {
	for _, path := range paths {
		components = appendComponents(components, path, maxSymlinkDepth)
	}
	slices.Sort(components)
	return slices.Compact(components)
}

// isWritable reports whether this user can write to directory, possibly after changing its mode.
func isWritable(directory string) bool {
	var status unix.Stat_t
	err := unix.Access(directory, unix.W_OK)
	return err == nil || errors.Is(err, unix.EACCES) && unix.Stat(directory, &status) == nil && int(status.Uid) == os.Geteuid()
}

// appendComponents appends to components each directory entry that path traverses and that this user can replace. It
// follows at most depth symbolic links.
func appendComponents(components []string, path string, depth int) []string {
	for ; path != "/" && path != "." && depth > 0; path = filepath.Dir(path) {
		parent := jsonedit.ResolveSymlinks(filepath.Dir(path))
		entry := filepath.Join(parent, filepath.Base(path))
		if _, err := os.Lstat(entry); err == nil && isWritable(parent) {
			components = append(components, entry)
		}
		if target, err := os.Readlink(entry); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(parent, target)
			}
			components = appendComponents(components, target, depth-1)
		}
	}
	return components
}

func bindMountOntoItself(directory int, path string) error {
	mount, err := cloneMount(directory, path)
	if err != nil {
		return err
	}
	defer unix.Close(mount)
	return attachMount(mount, directory, path)
}

// cloneMount returns a detached recursive bind mount of path, which is not followed if it is a symbolic link.
func cloneMount(directory int, path string) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	return unix.OpenTree(directory, path, flags)
}

func attachMount(mount, directory int, path string) error {
	return unix.MoveMount(mount, "", directory, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// applyOverlay mounts o. A file in o.VisiblePaths for which isHidden returns true is created empty instead: a mount on
// the original file would be removed when a process outside the sandbox replaces it.
func applyOverlay(o overlay, isHidden func(path string) bool) error {
	originalFD, err := unix.Open(o.Directory, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(originalFD)
	var status unix.Stat_t
	if err := unix.Fstat(originalFD, &status); err != nil {
		return err
	}
	mode := "mode=" + strconv.FormatUint(uint64(status.Mode&0o7777), 8)
	if err := unix.Mount("tmpfs", o.Directory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, mode); err != nil {
		return err
	}
	for _, relative := range o.VisiblePaths {
		path := filepath.Join(o.Directory, relative)
		if isHidden(path) {
			err = createMountPoint(path, false)
		} else {
			err = exposeEntry(originalFD, relative, path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("exposing %s: %w", relative, err)
		}
	}
	return nil
}

// exposeEntry bind-mounts relative at path, or recreates it there if it is a symlink. relative is resolved against
// originalFD, the file descriptor of the overmounted directory.
func exposeEntry(originalFD int, relative, path string) error {
	source := formatDescriptorPath(originalFD) + "/" + relative
	info, err := os.Lstat(source)
	if err != nil {
		return nil //nolint:nilerr // the entry is inaccessible, such as another user's FUSE mount
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(source)
		return errors.Join(err, os.Symlink(target, path))
	}
	if err := createMountPoint(path, info.IsDir()); err != nil {
		return err
	}
	return unix.Mount(source, path, "", unix.MS_BIND|unix.MS_REC, "")
}

func createMountPoint(path string, isDirectory bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if isDirectory {
		return os.Mkdir(path, 0o755)
	}
	return unix.Mknod(path, unix.S_IFREG|0o644, 0)
}

// replaceFile mounts a read-only file with content on path. The source file is created in scratchDirectory, which is
// later made read-only.
func replaceFile(path string, content []byte, scratchDirectory string) error {
	if _, err := os.Lstat(path); err != nil {
		// /etc/resolv.conf is often a symbolic link into a directory that an overlay hides.
		if !isRuntimePath(path) || createMountPoint(path, false) != nil {
			return nil
		}
	}
	file, err := os.CreateTemp(scratchDirectory, ".mount-")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return errors.Join(unix.Mount(file.Name(), path, "", unix.MS_BIND, ""), remountReadOnly(path))
}

// remountReadOnly makes the mount at path read-only. In a user namespace, the remount must repeat the locked flags.
func remountReadOnly(path string) error {
	var status unix.Statfs_t
	if err := unix.Statfs(path, &status); err != nil {
		return err
	}
	lockedFlags := uintptr(status.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|lockedFlags, "")
}
