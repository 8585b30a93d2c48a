// Package socket restricts the daemon's Unix socket to one user and one daemon. The server and the client both use it.
package socket

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/tailscale/peercred"

	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

// maxPathBytes is the size of sockaddr_un's path on this system, minus the terminating NUL.
const maxPathBytes = len(syscall.RawSockaddrUnix{}.Path) - 1

// GetPeerPID returns the process at the other end of conn, and fails unless it runs as this user.
func GetPeerPID(conn net.Conn) (pid int, err error) {
	credentials, err := peercred.Get(conn)
	if err != nil {
		return 0, fmt.Errorf("identifying the socket's peer: %w", err)
	}
	if uid, _ := credentials.UserID(); uid != strconv.Itoa(os.Geteuid()) {
		return 0, fmt.Errorf("the socket's peer is another user (uid %s)", uid)
	}
	pid, _ = credentials.PID()
	return pid, nil
}

// Dial connects to the socket at path if this user owns both the file and the listening process. Requests contain API
// keys, which must not be sent to another user.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	if err := checkLength(path); err != nil {
		return nil, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if err := checkOwner(path, info); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	if _, err := GetPeerPID(conn); err != nil {
		conn.Close()
		return nil, newSocketError("%s: %w", path, err)
	}
	return conn, nil
}

// Probe returns nil if this user listens on the socket at path.
func Probe(ctx context.Context, path string) error {
	conn, err := Dial(ctx, path)
	if err != nil {
		return err
	}
	return conn.Close()
}

func checkOwner(path string, info fs.FileInfo) error {
	if uid := int(info.Sys().(*syscall.Stat_t).Uid); uid != os.Geteuid() {
		return newSocketError("%s is owned by another user (uid %d)", path, uid)
	}
	return nil
}

func checkLength(path string) error {
	if len(path) > maxPathBytes {
		return newSocketError("the socket path %s is too long: %d bytes, and the system allows %d", path, len(path), maxPathBytes)
	}
	return nil
}

func newSocketError(format string, args ...any) error {
	return api.Errorf(api.ConnectFailed, format, args...).
		WithHint("set %s to a private directory with a short path", paths.HomeVariable)
}
