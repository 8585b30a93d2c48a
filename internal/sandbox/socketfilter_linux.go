package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
)

// roleSocketEvents is the seccomp notification descriptor. The supervisor keeps it, and does not send it to the daemon.
const roleSocketEvents gateway.SocketRole = "socketEvents"

// socketFilter fails each call in the sandbox that connects or sends to a pathname Unix socket that the sandbox did not
// bind. Mounts hide only the sockets that exist at the start, and a Landlock rule would forbid the mounts of a nested
// sandbox.
//
// The kernel reads the address again after the check, so a second thread can change it in between. Connecting in the
// supervisor would prevent that, but would change SO_PEERCRED and bypass the Landlock rules of a nested sandbox.
type socketFilter struct {
	listenerFD     int
	ownSockets     socketRegistry
	allowedSockets []string
	onRefusal      func(path string)
}

// startSocketFilter handles the sandbox's socket calls in the background, if the init process sent a notification
// descriptor. It allows allowedSockets, and calls onRefusal with the path of each refused socket.
func (p *initProcess) startSocketFilter(allowedSockets []string, onRefusal func(path string)) {
	listenerFD, exists := p.sockets.remove(roleSocketEvents)
	if !exists {
		return
	}
	// On Linux 6.6 and later, this flag wakes the other thread on the same processor, which reduces latency.
	_ = unix.IoctlSetInt(listenerFD, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	filter := &socketFilter{listenerFD: listenerFD, onRefusal: onRefusal}
	filter.allowedSockets = slices.Concat(allowedSockets, identitySockets)
	filter.ownSockets.files = map[fileIdentity]bool{}
	filter.ownSockets.addBoundSocket(p.sockets.fds[slices.Index(p.sockets.roles, gateway.RoleAPI)])
	go filter.serve()
}

// serve responds to notifications until no process uses the seccomp filter.
func (f *socketFilter) serve() {
	for {
		notification, exists := receiveNotification(f.listenerFD)
		if !exists {
			return
		}
		call, err := notification.readSocketCall()
		if len(call.paths) == 0 {
			notification.sendResponse(f.listenerFD, err)
			continue
		}
		// Resolving the path can block, as on a network file system.
		go func() {
			notification.sendResponse(f.listenerFD, f.handleCall(newThreadView(notification.threadID), call))
		}()
	}
}

// handleCall returns an error unless thread may make call. It records the socket of a bind call.
func (f *socketFilter) handleCall(thread threadView, call socketCall) error {
	if call.kind == callBind {
		if socket, err := thread.duplicateDescriptor(call.fd); err == nil {
			f.ownSockets.addUnboundSocket(socket)
		}
		return nil
	}
	for _, path := range call.paths {
		if err := f.checkPath(thread, thread.makeAbsolute(path)); err != nil {
			return err
		}
	}
	return nil
}

// checkPath returns an error unless thread may connect to the absolute path. It reports a refusal to f.onRefusal.
func (f *socketFilter) checkPath(thread threadView, path string) error {
	file, err := thread.openPath(path)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	err = f.checkFile(file)
	if errors.Is(err, errOutsideSocket) {
		f.onRefusal(filepath.Clean(path))
		return unix.EACCES // after ECONNREFUSED, a client such as tmux would delete the socket as stale
	}
	return err
}

var errOutsideSocket = errors.New("the socket belongs to a process outside the sandbox")

// checkFile returns an error unless the sandbox may connect to the file with the O_PATH descriptor fd.
func (f *socketFilter) checkFile(fd int) error {
	identity, err := getFileIdentity(fd, "")
	switch {
	case err != nil:
		return err
	case identity.fileType == unix.S_IFCHR: // a mount for mountSpec.MaskedPaths replaced the socket with /dev/null
		return errOutsideSocket
	case f.ownSockets.containsFile(identity) || containsFile(f.allowedSockets, identity):
		return nil
	}
	// A stale socket file must fail as it does outside, so that its server can replace it.
	if err := probeSocketFile(fd); err != nil {
		return err
	}
	if f.ownSockets.containsFile(identity) { // bind(2) creates the file before it completes
		return nil
	}
	return errOutsideSocket
}

// probeSocketFile returns nil if a socket is bound to the file with the O_PATH descriptor fd, and otherwise the error
// of connect(2). It uses a datagram socket, so the other process receives neither a connection nor data.
func probeSocketFile(fd int) error {
	probe, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(probe)
	err = unix.Connect(probe, &unix.SockaddrUnix{Name: formatDescriptorPath(fd)})
	if errors.Is(err, unix.EPROTOTYPE) {
		return nil
	}
	return err
}

// containsFile reports whether the file with identity is one of paths, or an entry of a directory in paths.
func containsFile(paths []string, identity fileIdentity) bool {
	isSameFile := func(path string) bool {
		candidateIdentity, err := getFileIdentity(unix.AT_FDCWD, path)
		return err == nil && candidateIdentity == identity
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		entries, _ := os.ReadDir(path)
		isSameEntry := func(entry os.DirEntry) bool { return isSameFile(filepath.Join(path, entry.Name())) }
		return isSameFile(path) || slices.ContainsFunc(entries, isSameEntry)
	})
}
