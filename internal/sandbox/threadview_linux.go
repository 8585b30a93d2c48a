package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// threadView resolves paths and descriptors as a thread in the sandbox does. Its value is the thread's directory in
// /proc.
type threadView string

func newThreadView(threadID uint32) threadView {
	return threadView("/proc/" + strconv.Itoa(int(threadID)))
}

// makeAbsolute returns path relative to the thread's root directory. The result is not cleaned, because ".." may
// follow a symbolic link.
func (v threadView) makeAbsolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	root, _ := os.Readlink(string(v) + "/root")
	workingDirectory, _ := os.Readlink(string(v) + "/cwd")
	return strings.TrimPrefix(workingDirectory, strings.TrimSuffix(root, "/")) + "/" + path
}

// openPath returns an O_PATH descriptor for the absolute path in the thread's mount namespace.
func (v threadView) openPath(path string) (fd int, err error) {
	const flags = unix.O_PATH | unix.O_CLOEXEC
	// Programs use these prefixes to shorten a path to the size of sun_path.
	for prefix, target := range map[string]string{"/proc/self/": "/", "/proc/thread-self/": "/", "/dev/fd/": "/fd/"} {
		if relative, hasPrefix := strings.CutPrefix(path, prefix); hasPrefix {
			return unix.Open(string(v)+target+relative, flags, 0)
		}
	}
	root, err := unix.Open(string(v)+"/root", flags, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(root)
	return unix.Openat2(root, path, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_IN_ROOT})
}

// duplicateDescriptor returns a duplicate, in this process, of the thread's descriptor fd.
func (v threadView) duplicateDescriptor(fd int) (int, error) {
	pid, err := strconv.Atoi(v.readStatusField("Tgid"))
	if err != nil {
		return 0, err
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// readStatusField returns the value of the field name in the thread's status file, or "" if the thread has exited.
func (v threadView) readStatusField(name string) string {
	status, _ := os.ReadFile(string(v) + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// formatDescriptorPath returns the path in /proc of this process's descriptor fd.
func formatDescriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
