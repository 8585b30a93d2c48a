package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/base/paths"
)

// LaunchdLabel is the name of the LaunchAgent. launchd passes it to the daemon in XPC_SERVICE_NAME.
const LaunchdLabel = "webagentd"

const (
	unloadTimeout      = 15 * time.Second
	unloadPollInterval = 250 * time.Millisecond
)

// plistTemplate starts the agent at login, and the daemon binds its own socket, because launchd's socket activation
// requires cgo. Without ProcessType Interactive, launchd throttles the job's CPU and I/O.
const plistTemplate = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
	%s
	<key>StandardErrorPath</key><string>%s</string>
	<key>ProcessType</key><string>Interactive</string>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>Umask</key><integer>63</integer>
</dict>
</plist>
`

type launchdManager struct {
	dirs      paths.Paths
	plistPath string
}

func newLaunchd(dirs paths.Paths) (Manager, error) {
	home, err := os.UserHomeDir()
	return launchdManager{dirs: dirs, plistPath: filepath.Join(home, "Library", "LaunchAgents", LaunchdLabel+".plist")}, err
}

func (launchdManager) Name() string { return "launchd" }

func (l launchdManager) BuildFiles(executable string) []File {
	text := fmt.Sprintf(plistTemplate, LaunchdLabel, html.EscapeString(executable), l.formatEnvironment(),
		html.EscapeString(l.dirs.Log()))
	return []File{{l.plistPath, text}}
}

// formatEnvironment returns the plist's environment entry, which also identifies the daemon that the agent runs. An
// empty home selects the default directories.
func (l launchdManager) formatEnvironment() string {
	return fmt.Sprintf("<key>EnvironmentVariables</key><dict><key>%s</key><string>%s</string></dict>",
		paths.HomeVariable, html.EscapeString(l.dirs.Home))
}

func (l launchdManager) IsInstalled() bool {
	text, err := os.ReadFile(l.plistPath)
	return err == nil && strings.Contains(string(text), l.formatEnvironment())
}

func (launchdManager) CheckReachable(ctx context.Context) error {
	return runLaunchctl(ctx, "print", getLoginDomain())
}

// Enable does nothing, because launchd loads every plist in LaunchAgents at login.
func (launchdManager) Enable(context.Context) error { return nil }

func (l launchdManager) Activate(ctx context.Context) error {
	if err := l.Disable(ctx); err != nil { // launchd reads the plist only when it loads the agent
		return err
	}
	// bootout returns before the agent has exited, and bootstrap fails with "Input/output error" until it has.
	for deadline := time.Now().Add(unloadTimeout); ; time.Sleep(unloadPollInterval) {
		if err := l.loadAgent(ctx); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (l launchdManager) Disable(ctx context.Context) error {
	if !l.IsActive(ctx) {
		return nil
	}
	return runLaunchctl(ctx, "bootout", getAgentTarget())
}

func (l launchdManager) start(ctx context.Context) error {
	if !l.IsActive(ctx) {
		return l.loadAgent(ctx)
	}
	return runLaunchctl(ctx, "kickstart", getAgentTarget())
}

func (launchdManager) IsActive(ctx context.Context) bool {
	return runLaunchctl(ctx, "print", getAgentTarget()) == nil
}

func (l launchdManager) loadAgent(ctx context.Context) error {
	if err := os.MkdirAll(l.dirs.State, 0o700); err != nil { // launchd creates the log file in this directory
		return err
	}
	return runLaunchctl(ctx, "bootstrap", getLoginDomain(), l.plistPath)
}

func getLoginDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }
func getAgentTarget() string { return getLoginDomain() + "/" + LaunchdLabel }

func runLaunchctl(ctx context.Context, args ...string) error {
	return RunCommand(exec.CommandContext(ctx, "launchctl", args...))
}
