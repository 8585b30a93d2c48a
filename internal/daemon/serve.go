package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/activation"
	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/fsnotify/fsnotify"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/version"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

// drainTimeout exceeds every request timeout, so it only affects a client that does not read its reply.
const drainTimeout = (api.MaxTimeoutSeconds + 30) * time.Second

// Serve runs the daemon on filePaths.Socket until a signal or a stop request. It returns socket.ErrRunning if another
// daemon is listening there.
func Serve(ctx context.Context, filePaths paths.Paths, owner api.Owner, log *slog.Logger) error {
	// Read these before waiting for the lock, because meanwhile the executable may be replaced and the client may exit.
	executable, _ := os.Executable()
	build := api.BuildAt(executable)
	sandbox := findNetworkNamespace()
	if owner == api.OwnerClient && isNetworkDenied() {
		return errcode.Errorf(
			errcode.ConnectFailed,
			"a sandbox denies network access to this process, so a daemon started here could serve no client; "+
				"run `webagentd status` outside the sandbox, or `webagentd install service`",
		)
	}
	listener, err := getInheritedListener()
	if err != nil {
		return err
	}
	waitContext, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	socketLock, err := socket.Acquire(waitContext, filePaths.Socket, listener != nil)
	if err != nil {
		return err
	}
	defer socketLock.Release()

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores SIGHUP
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	if listener != nil {
		owner = api.OwnerService
	} else if listener, err = socketLock.Listen(); err != nil {
		return fmt.Errorf("listening on %s: %w", filePaths.Socket, err)
	}

	d := newDaemon(filePaths, owner, log)
	d.buildID = build
	defer d.close()
	d.requestStop = sync.OnceFunc(func() {
		d.server.DisableKeepAlives()
		listener.Close()
		close(d.stopSignal)
	})
	defer d.requestStop()
	if owner == api.OwnerClient {
		d.server.AdmitClient = func(pid int) bool {
			if !sandbox.isIsolatedFrom(pid) {
				return true
			}
			log.Info(
				"stopping, because this daemon has no network access and a client outside its sandbox can start one that has",
				"client", pid)
			d.requestStop()
			return false
		}
	}
	ctx, cancelRequests := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer cancelRequests()
	watchers.Go(func() { d.stopOnSignal(ctx, signals, cancelRequests) })
	watchers.Go(func() { d.stopOnSocketRemoval(ctx) })

	log.Info("serving", "socket", filePaths.Socket, "version", version.Current, "pid", os.Getpid(), "owner", owner)
	_, _ = systemd.SdNotify(false, systemd.SdNotifyReady) // a no-op outside systemd
	err = d.server.Serve(listener)
	_, _ = systemd.SdNotify(false, systemd.SdNotifyStopping)
	drainContext, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	d.server.Drain(drainContext)
	log.Info("stopped", "pid", os.Getpid())
	return err
}

// getInheritedListener returns the listener that systemd passed by socket activation, or nil.
func getInheritedListener() (net.Listener, error) {
	listeners, err := activation.Listeners()
	if err != nil || len(listeners) == 0 {
		return nil, err
	}
	if _, ok := listeners[0].(*net.UnixListener); !ok || len(listeners) > 1 {
		return nil, errcode.Errorf(errcode.InvalidConfig, "socket activation must pass exactly one Unix stream socket")
	}
	return listeners[0], nil
}

// stopOnSignal starts a graceful shutdown at the first signal, and calls cancelRequests at the second.
func (d *Daemon) stopOnSignal(ctx context.Context, signals <-chan os.Signal, cancelRequests func()) {
	defer d.requestStop()
	for _, respond := range []func(){d.requestStop, cancelRequests} {
		select {
		case <-signals:
			respond()
		case <-ctx.Done():
			return
		}
	}
}

// stopOnSocketRemoval stops the daemon when its socket is deleted, so that it releases the lock for a successor.
func (d *Daemon) stopOnSocketRemoval(ctx context.Context) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return
	}
	defer watcher.Close()
	if watcher.Add(filepath.Dir(d.paths.Socket)) != nil {
		return
	}
	for {
		if _, err := os.Lstat(d.paths.Socket); os.IsNotExist(err) {
			d.requestStop()
			return
		}
		select {
		case <-watcher.Events:
		case <-watcher.Errors:
		case <-ctx.Done():
			return
		}
	}
}
