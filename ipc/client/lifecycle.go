package client

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/internal/install/service"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

const (
	startPollInterval = time.Millisecond
	// startTimeout is long because a new daemon waits for the previous daemon's running requests.
	startTimeout = 2 * time.Minute
	maxLogBytes  = 1 << 20
)

// Stop requests a graceful shutdown, and waits until the daemon has exited.
func (c *Client) Stop(ctx context.Context) (*api.HealthReply, error) {
	if err := c.initialize(); err != nil {
		return nil, err
	}
	if !socket.IsLocked(c.paths.Socket) { // a request would make the service manager start a daemon
		return nil, c.newNotRunningError()
	}
	ctx, cancel := c.withTimeout(ctx, api.MaxTimeoutSeconds*time.Second+replyGracePeriod)
	defer cancel()
	stoppedDaemon, err := callWithRetry(ctx, c, api.Stop, api.Common{}, false)
	if err != nil {
		return nil, err
	}
	// Either condition is sufficient: a new daemon may lock the socket immediately, and a zombie process retains its
	// PID.
	err = waitUntil(ctx, func() bool { return !socket.IsLocked(c.paths.Socket) || syscall.Kill(stoppedDaemon.PID, 0) != nil })
	if err != nil {
		return nil, api.AsError(err)
	}
	return stoppedDaemon, nil
}

// waitUntil polls isDone at an increasing interval until it returns true or ctx is done.
func waitUntil(ctx context.Context, isDone func() bool) error {
	for startTime := time.Now(); !isDone(); {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(max(startPollInterval, time.Since(startTime)/20)):
		}
	}
	return nil
}

// startDaemon starts a daemon. It returns when one is listening, or when the new process has exited because another
// daemon is running.
func (c *Client) startDaemon(ctx context.Context) error {
	if c.startLock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer c.startLock.Release(1)
	isListening := func() bool { return !isDaemonAbsent(socket.Probe(ctx, c.paths.Socket)) }
	if isListening() {
		return nil
	}
	waitContext, cancel := c.withTimeout(ctx, startTimeout)
	defer cancel()
	waitContext, cancelWait := context.WithCancelCause(waitContext)
	defer cancelWait(nil)
	isManaged, err := service.Start(waitContext, c.paths)
	hint := "to reinstall the service, run: webagentd install service"
	if err == nil && !isManaged {
		hint = "to see the cause, run: webagentd serve"
		err = c.spawnDaemon(cancelWait)
	}
	if !isManaged && isWriteDenied(err) {
		hint = "if an editor's sandbox forbids this write, run `webagentd status` outside the sandbox to start the daemon, " +
			"or run: webagentd install service"
	}
	if err != nil {
		return api.Errorf(api.ConnectFailed, "cannot start the daemon: %w", err).WithHint("%s", hint)
	}
	if err := waitUntil(waitContext, isListening); !errors.Is(err, errAnotherDaemonStarted) {
		return err
	}
	return nil
}

// isWriteDenied reports whether err is what a sandbox returns for a forbidden write: EROFS on Linux, EPERM on macOS.
func isWriteDenied(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

var errAnotherDaemonStarted = errors.New("another daemon started first")

// spawnDaemon starts a detached daemon without this process's terminal, pipes or API keys, and calls onExit when it
// exits.
func (c *Client) spawnDaemon(onExit func(error)) error {
	log, err := c.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	daemon := exec.Command(cmp.Or(c.Executable, "webagentd"), "serve", "--on-demand")
	daemon.Dir = "/"
	daemon.Stdout = log
	daemon.Stderr = log
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return api.IsVariable(name) && name != api.BrowserPathVariable || name == "NOTIFY_SOCKET"
	})
	if c.paths.Home != "" {
		daemon.Env = append(daemon.Env, paths.HomeVariable+"="+c.paths.Home)
	}
	if err := daemon.Start(); err != nil {
		return err
	}
	go func() {
		// A daemon that was killed is retried. One that exited with an error has logged the cause.
		if daemon.Wait() == nil || !daemon.ProcessState.Exited() {
			onExit(errAnotherDaemonStarted)
			return
		}
		onExit(api.Errorf(api.ConnectFailed, "the daemon could not start: %s", readLastError(c.paths.Log())).
			WithHint("its log is %s", c.paths.Log()))
	}()
	return nil
}

func (c *Client) openLog() (*os.File, error) {
	if err := os.MkdirAll(c.paths.State, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(c.paths.Log()); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(c.paths.Log(), c.paths.Log()+".1") // another client may have renamed the file
	}
	return os.OpenFile(c.paths.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func readLastError(logPath string) string {
	log, _ := os.ReadFile(logPath)
	for _, line := range slices.Backward(strings.Split(string(log), "\n")) {
		if message, ok := strings.CutPrefix(line, "webagentd: "); ok && !strings.HasPrefix(message, "hint: ") {
			return textutil.SanitizeLine(message)
		}
	}
	return "it exited immediately"
}
