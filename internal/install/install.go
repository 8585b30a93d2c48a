// Package install registers webagentd with the user's service manager, editors and agents, and unregisters it.
// It first builds a Plan that lists the changes; nothing changes until Plan.Apply is called.
package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/internal/base/paths"
	"webagentd/internal/install/service"
)

// Planner contains the directories, the executable and the service manager of the current user.
type Planner struct {
	Paths paths.Paths

	stopDaemon func(context.Context) error
	homeDir    string
	configDir  string
	executable executable
	manager    service.Manager
}

// NewPlanner finds the user's directories and this executable. stopDaemon must stop the running daemon, if there is
// one, and wait for it to exit.
func NewPlanner(dirs paths.Paths, stopDaemon func(context.Context) error) (m *Planner, err error) {
	m = &Planner{Paths: dirs, stopDaemon: stopDaemon}
	if m.homeDir, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	if m.configDir, err = os.UserConfigDir(); err != nil {
		return nil, err
	}
	if m.manager, err = service.NewManager(dirs); err != nil {
		return nil, err
	}
	m.executable, err = findExecutable(m.homeDir)
	return m, err
}

// resolveDir returns the value of the environment variable, or defaultPath under the home directory if it is unset.
func (m *Planner) resolveDir(variable string, defaultPath ...string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	return filepath.Join(m.homeDir, filepath.Join(defaultPath...))
}

// installTarget is a client or the user service.
type installTarget interface {
	isDetected(ctx context.Context) bool
	isInstalled() bool
	planInstall(ctx context.Context) Plan
	planUninstall(ctx context.Context) Plan
}

// ServiceTarget is the target name of the user service.
const ServiceTarget = "service"

// TargetNames lists the target names in the order in which they are installed.
var TargetNames = []string{ServiceTarget, "claude", "codex", "cursor", "vscode", "zed", "gemini", "antigravity", "opencode", "pi"}

func (m *Planner) newTarget(name string) installTarget {
	switch name {
	case ServiceTarget:
		return userService{m}
	case "claude":
		return m.newClaudeClient()
	case "codex":
		return m.newCodexClient()
	case "cursor":
		return m.newCursorClient()
	case "vscode":
		return m.newVSCodeClient()
	case "zed":
		return m.newZedClient()
	case "gemini":
		return m.newGeminiClient()
	case "antigravity":
		return m.newAntigravityClient()
	case "opencode":
		return m.newOpenCodeClient()
	case "pi":
		return piExtension{m}
	}
	panic(fmt.Sprintf("%q is not one of %s", name, strings.Join(TargetNames, ", ")))
}

// DetectTargets returns the TargetNames that exist on this machine.
func (m *Planner) DetectTargets(ctx context.Context) []string {
	return slices.DeleteFunc(slices.Clone(TargetNames), func(name string) bool { return !m.newTarget(name).isDetected(ctx) })
}

// ListInstalled returns the TargetNames that webagentd is registered with.
func (m *Planner) ListInstalled() []string {
	return slices.DeleteFunc(slices.Clone(TargetNames), func(name string) bool { return !m.newTarget(name).isInstalled() })
}

// PlanInstall returns the plans that register webagentd with the targets in names.
func (m *Planner) PlanInstall(ctx context.Context, names []string) []Plan {
	return append(m.executable.planCopy(), m.buildPlans(ctx, names, installTarget.planInstall)...)
}

// PlanUninstall returns the plans that unregister webagentd from the targets in names.
func (m *Planner) PlanUninstall(ctx context.Context, names []string) []Plan {
	return m.buildPlans(ctx, names, installTarget.planUninstall)
}

func (m *Planner) buildPlans(
	ctx context.Context, names []string, build func(installTarget, context.Context) Plan,
) (plans []Plan) {
	for _, name := range TargetNames {
		if slices.Contains(names, name) {
			plan := build(m.newTarget(name), ctx)
			plan.Target = name
			plans = append(plans, plan)
		}
	}
	return plans
}
