package install

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"webagentd/ipc/pi"
)

// piExtension is the target that writes the webagentd extension to Pi's extensions directory, from which Pi loads it
// automatically.
type piExtension struct{ *Planner }

func (p piExtension) agentDir() string { return p.resolveDir("PI_CODING_AGENT_DIR", ".pi", "agent") }
func (p piExtension) extensionPath() string {
	return filepath.Join(p.agentDir(), "extensions", "webagentd.ts")
}

func (p piExtension) isDetected(context.Context) bool {
	return pathExists(p.agentDir()) || isOnPath("pi")
}
func (p piExtension) isInstalled() bool { return pathExists(p.extensionPath()) }

func (p piExtension) planInstall(context.Context) Plan {
	plan := Plan{Changes: planWriteFile(p.extensionPath(), pi.RenderExtension(p.executable.path, p.Paths.Home), 0o644, "")}
	settings, _ := os.ReadFile(filepath.Join(p.agentDir(), "settings.json"))
	if bytes.Contains(settings, []byte("pi-web-agent")) {
		plan.Notes = append(plan.Notes, "pi-web-agent offers the same tool and command; remove it with "+
			"`pi remove` (`pi list` shows its name). Its settings still apply")
	}
	return plan
}

func (p piExtension) planUninstall(context.Context) Plan {
	return Plan{Changes: planRemoveFile(p.extensionPath())}
}
