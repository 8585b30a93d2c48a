package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"webagentd/internal/base/paths"
	"webagentd/ipc/socket"
)

const (
	socketUnit  = "webagentd.socket"
	serviceUnit = "webagentd.service"

	// The paths at which the Debian package installs the executable and the units.
	packagedExecutable = "/usr/bin/webagentd"
	packagedDir        = "/usr/lib/systemd/user"
)

const socketUnitTemplate = `[Unit]
Description=Socket of webagentd, the web for coding agents

[Socket]
%s
SocketMode=0600
DirectoryMode=0700
RemoveOnStop=yes

[Install]
WantedBy=sockets.target
`

const serviceUnitTemplate = `[Unit]
Description=webagentd, the web for coding agents
Requires=webagentd.socket
After=webagentd.socket
# Every start counts toward this limit, even after a clean stop, and exceeding it closes the socket.
StartLimitBurst=20

[Service]
Type=notify
ExecStart=%s serve
%sRestart=on-failure
# Only the daemon gets SIGTERM, so that running requests keep their browser.
KillMode=mixed
# An out-of-memory kill of a renderer does not stop the daemon.
OOMPolicy=continue
# In a user unit, every seccomp or mount option implies NoNewPrivileges or a user namespace,
# and either can break Chromium's sandbox. These do not.
UMask=0077
LimitCORE=0
KeyringMode=private
TasksMax=4096
`

type systemdManager struct {
	dirs    paths.Paths
	unitDir string // the user's unit directory
}

func newSystemd(dirs paths.Paths) (Manager, error) {
	config, err := os.UserConfigDir()
	return systemdManager{dirs: dirs, unitDir: filepath.Join(config, "systemd", "user")}, err
}

// ListPackagedUnits returns the units that a package installs for all users, with paths in dir.
func ListPackagedUnits(dir string) []File {
	return systemdManager{unitDir: dir}.buildUnits(packagedExecutable)
}

func (systemdManager) Name() string { return "systemd" }

func (s systemdManager) BuildFiles(executable string) []File {
	hasUnit := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, serviceUnit))
		return err == nil
	}
	// A user unit overrides the packaged one, so an existing user unit must be rewritten.
	if len(s.dirs.Variables) == 0 && executable == packagedExecutable && hasUnit(packagedDir) && !hasUnit(s.unitDir) {
		return nil
	}
	return s.buildUnits(executable)
}

func (s systemdManager) buildUnits(executable string) []File {
	environment := ""
	for _, variable := range s.dirs.Variables {
		environment += "Environment=" + quoteForUnit(variable) + "\n"
	}
	return []File{
		{filepath.Join(s.unitDir, socketUnit), fmt.Sprintf(socketUnitTemplate, s.formatListenLine())},
		{filepath.Join(s.unitDir, serviceUnit), fmt.Sprintf(serviceUnitTemplate, quoteForUnit(executable), environment)},
	}
}

func (s systemdManager) formatListenLine() string {
	if s.dirs.Home == "" {
		return "ListenStream=/tmp/webagentd-%U/webagentd.sock"
	}
	return "ListenStream=" + strings.ReplaceAll(s.dirs.Socket, "%", "%%")
}

// quoteForUnit quotes text as one word of a unit setting, and escapes % specifiers.
func quoteForUnit(text string) string {
	escapedText := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace(text)
	if strings.ContainsAny(text, " \t\n\\\"'") {
		return `"` + escapedText + `"`
	}
	return escapedText
}

// IsInstalled checks the user's socket unit, and then any enabled packaged unit.
func (s systemdManager) IsInstalled() bool {
	const enabledLink = "sockets.target.wants/" + socketUnit
	units := []string{
		filepath.Join(s.unitDir, socketUnit),
		filepath.Join(s.unitDir, enabledLink),
		"/etc/systemd/user/" + enabledLink,
	}
	for _, unit := range units {
		if text, err := os.ReadFile(unit); err == nil {
			return slices.Contains(strings.Split(string(text), "\n"), s.formatListenLine())
		}
	}
	return false
}

func (systemdManager) CheckReachable(ctx context.Context) error {
	return runSystemctl(ctx, "show", "--property=Version")
}

func (systemdManager) IsActive(ctx context.Context) bool {
	return runSystemctl(ctx, "is-active", socketUnit) == nil
}

func (s systemdManager) Enable(ctx context.Context) error {
	if s.CheckReachable(ctx) != nil {
		return runSystemctlOffline(ctx, "enable", socketUnit)
	}
	if s.unitDir != filepath.Join(os.Getenv("HOME"), ".config", "systemd", "user") {
		// The manager does not search s.dir if XDG_CONFIG_HOME is set only in the shell. If this link is needed and
		// fails, enable reports the error.
		_ = runSystemctl(ctx, "link", "--force", filepath.Join(s.unitDir, socketUnit), filepath.Join(s.unitDir, serviceUnit))
	}
	if err := runSystemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	return runSystemctl(ctx, "enable", socketUnit)
}

// Activate restarts the socket unit, because an active one may have an old path or a deleted socket file.
func (systemdManager) Activate(ctx context.Context) error {
	return runSystemctl(ctx, "restart", socketUnit)
}

func (s systemdManager) Disable(ctx context.Context) error {
	if s.CheckReachable(ctx) != nil {
		return runSystemctlOffline(ctx, "disable", socketUnit)
	}
	if err := runSystemctl(ctx, "stop", socketUnit, serviceUnit); isUnknownUnitError(err) {
		return runSystemctlOffline(ctx, "disable", socketUnit)
	} else if err != nil {
		return err
	}
	return runSystemctl(ctx, "disable", socketUnit, serviceUnit)
}

func (s systemdManager) start(ctx context.Context) error {
	// The lock serializes clients, because one client's stop would cancel another's start.
	if err := os.MkdirAll(s.dirs.State, 0o700); err != nil {
		return err
	}
	startLock := flock.New(filepath.Join(s.dirs.State, "start.lock"))
	defer startLock.Close()
	if _, err := startLock.TryLockContext(ctx, 10*time.Millisecond); err != nil || socket.Probe(ctx, s.dirs.Socket) == nil {
		return err
	}
	_ = runSystemctl(ctx, "reset-failed", socketUnit, serviceUnit) // resets the start limit; fails if the units are not loaded
	if s.IsActive(ctx) {
		// The socket file was removed or replaced, and systemd rebinds it only while the service is stopped.
		if err := runSystemctl(ctx, "stop", socketUnit, serviceUnit); err != nil {
			return err
		}
	}
	return runSystemctl(ctx, "start", socketUnit, serviceUnit)
}

// isUnknownUnitError reports whether err is systemctl's failure for a unit that the manager has no file for.
func isUnknownUnitError(err error) bool {
	const exitCodeNotInstalled = 5
	exitErr, ok := errors.AsType[*exec.ExitError](err)
	return ok && exitErr.ExitCode() == exitCodeNotInstalled
}

func runSystemctl(ctx context.Context, args ...string) error {
	return RunCommand(newSystemctlCommand(ctx, args))
}

// runSystemctlOffline runs systemctl with args on the unit symlinks on disk, without contacting the manager.
func runSystemctlOffline(ctx context.Context, args ...string) error {
	command := newSystemctlCommand(ctx, args)
	command.Env = append(command.Environ(), "SYSTEMD_OFFLINE=1")
	return RunCommand(command)
}

func newSystemctlCommand(ctx context.Context, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...)
	if os.Getenv("XDG_RUNTIME_DIR") == "" { // editors remove this variable, and systemctl needs it to find the manager
		command.Env = append(command.Environ(), fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", os.Getuid()))
	}
	return command
}
