package sandbox

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
)

// initArgument is the first argument of the init process. The second is the descriptor of its control socket.
const initArgument = "__sandbox-init"

// initProcess is the supervisor's handle for the init process, which executes the command.
type initProcess struct {
	pid        int
	conn       *net.UnixConn
	sockets    socketSet
	warning    string
	proxyToken string // the proxy password, if the proxy listener needs one
	tempDir    string // removed by close

	watchedPaths []gateway.WatchedPath
	pathEvents   *os.File // the inotify descriptor for watchedPaths; nil on macOS
}

// commandSpec is the command that the init process executes.
type commandSpec struct {
	Program     string
	Args        []string
	Environment []string
}

// spawn starts the init process by running program with args, sends it spec, and waits for its report.
func (p *initProcess) spawn(program string, args []string, attributes *syscall.SysProcAttr, spec any) error {
	// The child's descriptor is not renumbered, so that it cannot replace a descriptor that `run` inherited.
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	unix.CloseOnExec(fds[0])
	args = append(args, initArgument, strconv.Itoa(fds[1]))
	p.pid, err = syscall.ForkExec(program, args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes,
	})
	unix.Close(fds[1])
	if err != nil {
		unix.Close(fds[0])
		return explainStartError(err)
	}
	if err := p.exchangeSpec(fds[0], spec); err != nil {
		p.abort()
		return err
	}
	return nil
}

func (p *initProcess) exchangeSpec(fd int, spec any) (err error) {
	if p.conn, err = openUnixConn(fd); err != nil {
		return err
	}
	// gob preserves arguments and variables that are not valid UTF-8, which JSON would replace.
	if err := gob.NewEncoder(p.conn).Encode(spec); err != nil {
		return fmt.Errorf("the sandbox's init process exited: %w", err)
	}
	fds, err := gateway.ReceiveDescriptors(p.conn)
	if err != nil {
		return fmt.Errorf("the sandbox's init process exited: %w", err)
	}
	report, err := readReport(p.conn)
	if err != nil {
		gateway.CloseDescriptors(fds)
		return err
	}
	for i, role := range report.Roles {
		p.sockets.add(role, fds[i])
	}
	p.warning = report.Warning
	return nil
}

// openUnixConn takes ownership of the socket fd.
func openUnixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "sandbox init")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// startCommand signals the init process to execute the command. The control socket reaches EOF when the exec succeeds.
func (p *initProcess) startCommand() error {
	if _, err := p.conn.Write([]byte{1}); err != nil {
		return err
	}
	if _, err := readReport(p.conn); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// checkWatchedPaths returns an error if a directory on the path to a config file has been moved or replaced.
func (p *initProcess) checkWatchedPaths() error {
	return gateway.CheckWatchedPaths(p.watchedPaths, p.pathEvents)
}

// abort kills the init process and reaps it.
func (p *initProcess) abort() {
	_ = unix.Kill(p.pid, unix.SIGKILL)
	_, _ = syscall.Wait4(p.pid, nil, 0, nil)
}

func (p *initProcess) close() {
	if p.conn != nil {
		p.conn.Close()
	}
	gateway.CloseDescriptors(p.sockets.fds)
	if p.pathEvents != nil {
		p.pathEvents.Close()
	}
	if p.tempDir != "" {
		os.RemoveAll(p.tempDir)
	}
}

// init runs runInit if os.Args contains initArgument. That must happen on the main thread, which has the parent-death
// signal, and only package initialization is guaranteed to run on it.
func init() {
	if len(os.Args) != 3 || os.Args[1] != initArgument {
		return
	}
	fd, err := strconv.Atoi(os.Args[2])
	if err != nil {
		os.Exit(2)
	}
	conn, err := openUnixConn(fd)
	if err != nil {
		os.Exit(2)
	}
	runInit(conn)
	os.Exit(1)
}

// runInit reads an initSpec from conn, sets up the sandbox and executes the command. It returns only on failure.
func runInit(conn *net.UnixConn) {
	var spec initSpec
	if gob.NewDecoder(conn).Decode(&spec) != nil {
		return
	}
	// Seccomp filters apply to one thread. After this call, the runtime clones new threads from one without them.
	runtime.LockOSThread()
	var sockets socketSet
	warning, setupErr := setUpSandbox(&spec, &sockets)
	report := initReport{Roles: sockets.roles, Warning: warning}
	if setupErr != nil {
		report = initReport{Error: api.AsError(setupErr)}
	}
	// On this thread, sendmsg(2) would wait for the supervisor, which needs one of these descriptors to respond.
	sendResult := make(chan error)
	go func() { sendResult <- gateway.SendDescriptors(conn, sockets.fds) }()
	encoder := json.NewEncoder(conn)
	if errors.Join(setupErr, <-sendResult, encoder.Encode(report)) != nil {
		return
	}
	gateway.CloseDescriptors(sockets.fds)
	if _, err := io.ReadFull(conn, make([]byte, 1)); err != nil {
		return
	}
	err := executeCommand(&spec, conn)
	_ = encoder.Encode(initReport{Error: api.Errorf(api.InvalidRequest, "running %s: %w", spec.Command.Program, err)})
}
