// Package service runs the daemon under the user's service manager: systemd on Linux, launchd on macOS.
package service

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
)

// File is the path and content of a service definition.
type File struct {
	Path    string
	Content string
}

// Manager controls the service for one daemon's directories.
type Manager interface {
	// Name returns the manager's name, for messages.
	Name() string
	// BuildFiles returns the definitions of a service that runs executable. It returns none if a package provides them.
	BuildFiles(executable string) []File
	// IsInstalled reports whether a service is installed for this daemon. It only reads files, so it is fast.
	IsInstalled() bool
	// CheckReachable returns nil if the manager is running for this user.
	CheckReachable(ctx context.Context) error
	// IsActive reports whether the service is loaded, so that the manager can start the daemon.
	IsActive(ctx context.Context) bool
	// Enable makes the service start from the next login. The result of BuildFiles must have been written. The manager need not be
	// running.
	Enable(ctx context.Context) error
	// Activate loads the service immediately.
	Activate(ctx context.Context) error
	// Disable stops the service and reverts Enable. It does not remove the service's files.
	Disable(ctx context.Context) error

	start(ctx context.Context) error
}

// NewManager returns this operating system's Manager for the daemon in dirs.
func NewManager(dirs paths.Paths) (Manager, error) {
	if runtime.GOOS == "darwin" {
		return newLaunchd(dirs)
	}
	return newSystemd(dirs)
}

// IsInstalled reports whether a service is installed for the daemon in dirs.
func IsInstalled(dirs paths.Paths) bool {
	manager, err := NewManager(dirs)
	return err == nil && manager.IsInstalled()
}

// Start starts the daemon in dirs through its service manager. isManaged is false if no service is installed, or if the
// manager is not running or has no such unit, as in a container that shares the home directory. The caller must then
// start the daemon.
func Start(ctx context.Context, dirs paths.Paths) (isManaged bool, err error) {
	manager, err := NewManager(dirs)
	if err != nil || !manager.IsInstalled() {
		return false, nil
	}
	if err = manager.start(ctx); err != nil && (isUnknownUnitError(err) || manager.CheckReachable(ctx) != nil) {
		return false, ctx.Err()
	}
	return true, err
}

// RunCommand runs command. Its error includes the command line and the output.
func RunCommand(command *exec.Cmd) error {
	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	if message := textutil.SanitizeLine(string(output)); message != "" {
		err = fmt.Errorf("%s (%w)", message, err)
	}
	return fmt.Errorf("%s: %w", strings.Join(command.Args, " "), err)
}
