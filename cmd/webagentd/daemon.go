package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/version"
	"webagentd/internal/daemon"
	"webagentd/internal/install/service"
	"webagentd/internal/present"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/ipc/socket"
)

func newDaemonCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newServeCommand(), newStatusCommand(a), newStopCommand(a), newVersionCommand(a)}
}

func newServeCommand() *cobra.Command {
	var onDemand bool
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the daemon in the foreground",
		Long:    "Run the daemon in the foreground. After SIGTERM or Ctrl-C it finishes running requests; a second signal cancels them.",
		Example: "  webagentd serve\n  WEBAGENTD_HOME=/tmp/trial webagentd serve",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			filePaths, err := paths.Find()
			if err != nil {
				return err
			}
			owner := api.OwnerUser
			if onDemand {
				owner = api.OwnerClient
				closeInheritedFiles()
			} else if os.Getenv("NOTIFY_SOCKET") != "" || os.Getenv("XPC_SERVICE_NAME") == service.LaunchdLabel {
				owner = api.OwnerService
			}
			log := slog.New(slog.NewTextHandler(os.Stderr, nil))
			slog.SetDefault(log)
			err = daemon.Serve(command.Context(), filePaths, owner, log)
			if !errors.Is(err, socket.ErrRunning) {
				return err
			}
			if onDemand {
				return nil
			}
			stopCommand := "stop"
			if service.IsInstalled(filePaths) {
				stopCommand = "uninstall service"
			}
			return api.Errorf(api.Busy, "%w at %s", err, filePaths.Socket).WithHint("to stop it, run: webagentd %s", stopCommand)
		},
	}
	command.Flags().
		BoolVar(&onDemand, "on-demand", false, "mark the daemon as started by a client, so that a newer client may replace it")
	command.Flags().Lookup("on-demand").Hidden = true
	return command
}

// closeInheritedFiles closes each file descriptor without close-on-exec, such as a pipe or lock inherited from the
// client's shell. The Go runtime sets close-on-exec on its own descriptors.
func closeInheritedFiles() {
	descriptors, _ := os.ReadDir("/dev/fd")
	for _, entry := range descriptors {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err == nil && fd > unix.Stderr && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

func newStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the state of the daemon: its clients, providers, cache, browser and guard",
		Example: "  webagentd status\n  webagentd status --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return callAndPrint(command.Context(), a, api.Status, a.buildCommonFields(), present.FormatStatus)
		},
	}
}

func newStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the daemon after its running requests finish",
		Example: "  webagentd stop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if a.timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(float64(a.timeout)*float64(time.Second)),
					api.Errorf(api.Timeout, "the daemon has not stopped yet").
						WithHint("it exits when its running requests finish"))
				defer cancel()
			}
			stoppedDaemon, err := a.client.Stop(ctx)
			if errors.Is(err, client.ErrNotRunning) {
				return a.printReply(struct{}{}, func() string { return "the daemon is not running" })
			}
			if err != nil {
				return err
			}
			return a.printReply(stoppedDaemon,
				func() string { return fmt.Sprintf("stopped the daemon (pid %d)", stoppedDaemon.PID) })
		},
	}
}

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  webagentd version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			buildInfo := map[string]string{
				"version": version.Current,
				"go":      runtime.Version(),
				"os":      runtime.GOOS,
				"arch":    runtime.GOARCH,
			}
			return a.printReply(buildInfo, func() string { return "webagentd " + version.Current })
		},
	}
}
