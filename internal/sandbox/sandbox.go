// Package sandbox runs a command whose only network access is through the guard. On Linux the command runs in new user,
// network and mount namespaces, and on macOS under a sandbox-exec profile.
//
// There are three processes. The supervisor is `webagentd run`, which remains outside the sandbox. The init process is
// the same executable inside the sandbox: it sets up the sandbox and then executes the command. The daemon serves the
// sandbox's sockets; see package gateway.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"webagentd/internal/base/paths"
	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
)

// EnvironmentVariable is set to 1 in the environment of a confined command.
const EnvironmentVariable = "WEBAGENTD_SANDBOX"

// markerName is the name of a file that exists only inside a sandbox, in the directory of the daemon's socket.
const markerName = ".sandbox"

// IsInside reports whether daemonPaths are those of a sandbox that confines this process. It does not use
// EnvironmentVariable, which editors remove from the environment of their subprocesses.
func IsInside(daemonPaths paths.Paths) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(daemonPaths.Socket), markerName))
	return err == nil
}

const noSandboxHint = "to run with proxy variables only, use: webagentd run --no-sandbox"

// Options describe one confined command.
type Options struct {
	Program string   // the path of the executable
	Args    []string // including the command's name
	// Environment returns the command's environment, given the URL of its proxy.
	Environment func(proxyURL string) []string
	ProxyPort   uint16 // the daemon's proxy port; on Linux, the proxy listener inside the sandbox uses the same port

	Paths paths.Paths
	// UserConfigFiles and ProjectConfigFiles are the files that the daemon may read, in order of precedence.
	UserConfigFiles, ProjectConfigFiles []string
	SecretFiles                         []string // never readable by the command

	PublishedPorts []uint16
	AllowedSockets []string // the host's Unix sockets that remain reachable
	Request        gateway.Request
	// StartDaemon returns once a daemon listens on the control socket.
	StartDaemon func(context.Context) error
	// Warn receives messages for the user.
	Warn func(message string)
}

// Result contains the exit status of a confined command and the destinations that the guard refused.
type Result struct {
	Status   syscall.WaitStatus
	Refusals []gateway.Refusal
	// ConfigError is set if a directory on the path to a config file was moved or replaced during the run.
	ConfigError error
}

// Run runs the command in options in a sandbox and waits for it to exit. It returns an error only if the command did
// not start.
func Run(ctx context.Context, options Options) (*Result, error) {
	// The parent-death signal is sent when the thread that started the child exits.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := createUserConfig(options); err != nil {
		return nil, err
	}
	process, err := startInit(options)
	if err != nil {
		return nil, err
	}
	defer process.close()
	daemon := &daemonLink{options: options, process: process}
	process.startSocketFilter(options.AllowedSockets, func(path string) {
		daemon.addRefusal(gateway.Refusal{Endpoint: path, Rule: ruleAllowSocketFlag})
	})
	if err := daemon.attach(ctx); err != nil {
		process.abort()
		return nil, err
	}
	go daemon.reattachOnExit(ctx)
	if process.warning != "" {
		options.Warn(process.warning)
	}
	signals := startSignalForwarder(process.pid)
	defer signals.stop()
	if err := process.startCommand(); err != nil {
		process.abort()
		return nil, err
	}
	scheduleMemoryRelease()
	status, err := signals.waitForExit()
	return &Result{Status: status, Refusals: daemon.detach(), ConfigError: process.checkWatchedPaths()}, err
}

// Probe sets up a sandbox for options without running a command. It returns a warning if the kernel lacks an optional
// feature.
func Probe(options Options) (warning string, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	options.Environment = func(string) []string { return nil }
	process, err := startInit(options)
	if err != nil {
		return "", err
	}
	defer process.close()
	process.abort()
	return process.warning, nil
}

// createUserConfig creates an empty user config if none of options.UserConfigFiles exists. Otherwise the command could
// create a fallback file, whose directory does not exist and so cannot be made read-only.
func createUserConfig(options Options) error {
	if findFirstExisting(options.UserConfigFiles) != "" {
		return nil
	}
	if err := os.MkdirAll(options.Paths.Config, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(options.UserConfigFiles[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString("{}\n")
	return errors.Join(err, file.Close())
}

// findFirstExisting returns the first of files that exists, or "".
func findFirstExisting(files []string) string {
	for _, file := range files {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

// socketSet contains the descriptors that the daemon serves, and their roles.
type socketSet struct {
	fds   []int
	roles []gateway.SocketRole
}

func (s *socketSet) add(role gateway.SocketRole, fd int) {
	s.fds = append(s.fds, fd)
	s.roles = append(s.roles, role)
}

// remove removes the first descriptor with role and returns it, without closing it.
func (s *socketSet) remove(role gateway.SocketRole) (fd int, exists bool) {
	index := slices.Index(s.roles, role)
	if index < 0 {
		return 0, false
	}
	fd = s.fds[index]
	s.fds = slices.Delete(s.fds, index, index+1)
	s.roles = slices.Delete(s.roles, index, index+1)
	return fd, true
}

// addConn adds a duplicate of the descriptor of conn with role, and closes conn.
func (s *socketSet) addConn(role gateway.SocketRole, conn io.Closer) error {
	defer conn.Close()
	rawConn, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var duplicate int
	controlErr := rawConn.Control(func(fd uintptr) { duplicate, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(controlErr, err); err != nil {
		return err
	}
	s.add(role, duplicate)
	return nil
}

// addListener listens on address of network and adds the socket with role. It returns the TCP port, or 0 for a Unix
// socket.
func (s *socketSet) addListener(role gateway.SocketRole, network, address string) (port uint16, err error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), network, address)
	if err != nil {
		return 0, err
	}
	if unixListener, isUnix := listener.(*net.UnixListener); isUnix {
		unixListener.SetUnlinkOnClose(false)
	}
	tcpAddr, _ := listener.Addr().(*net.TCPAddr)
	return tcpAddr.AddrPort().Port(), s.addConn(role, listener)
}

// addAPIListener listens on socketPath for the daemon's API, and creates the marker file in the same directory.
func (s *socketSet) addAPIListener(socketPath string) error {
	_, err := s.addListener(gateway.RoleAPI, "unix", socketPath)
	return errors.Join(err, os.WriteFile(filepath.Join(filepath.Dir(socketPath), markerName), nil, 0o600))
}

func formatLoopbackAddress(port uint16) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// initReport is the message that the init process sends after setup, and again if the command cannot be executed.
type initReport struct {
	Roles   []gateway.SocketRole `json:"roles,omitempty"`
	Warning string               `json:"warning,omitempty"`
	Error   *api.Error           `json:"error,omitempty"`
}

func readReport(conn io.Reader) (initReport, error) {
	var report initReport
	if err := json.NewDecoder(conn).Decode(&report); err != nil {
		return report, err
	}
	if report.Error != nil {
		return report, report.Error
	}
	return report, nil
}
