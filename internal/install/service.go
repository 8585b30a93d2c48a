package install

import (
	"context"
	"fmt"
	"slices"

	"webagentd/internal/install/service"
)

// userService is the target that runs the daemon under the user's service manager.
type userService struct{ *Planner }

func (s userService) listFiles() []service.File { return s.manager.BuildFiles(s.executable.path) }

func (s userService) isDetected(ctx context.Context) bool {
	return s.manager.CheckReachable(ctx) == nil
}

func (s userService) isInstalled() bool {
	return s.manager.IsInstalled() ||
		slices.ContainsFunc(s.listFiles(), func(file service.File) bool { return pathExists(file.Path) })
}

func (s userService) planInstall(ctx context.Context) (plan Plan) {
	for _, file := range s.listFiles() {
		plan.Changes = append(plan.Changes, planWriteFile(file.Path, []byte(file.Content), 0o644, file.Content)...)
	}
	if len(plan.Changes) == 0 && s.manager.IsInstalled() && s.manager.IsActive(ctx) {
		return plan
	}
	plan.Changes = append(plan.Changes, Change{Summary: "enable the service with " + s.manager.Name(), apply: s.enable})
	if !s.isDetected(ctx) {
		plan.Notes = append(plan.Notes, fmt.Sprintf(
			"%s is not running for this user. The service starts when it is; until then, clients start the daemon",
			s.manager.Name()))
	}
	return plan
}

func (s userService) enable(ctx context.Context) error {
	if err := s.manager.Enable(ctx); err != nil || !s.isDetected(ctx) {
		return err
	}
	if err := s.stopDaemon(ctx); err != nil { // a running daemon has locked the socket
		return err
	}
	return s.manager.Activate(ctx)
}

func (s userService) planUninstall(context.Context) (plan Plan) {
	if !s.isInstalled() {
		return plan
	}
	plan.Changes = []Change{{Summary: "stop and disable the service with " + s.manager.Name(), apply: s.manager.Disable}}
	for _, file := range s.listFiles() {
		plan.Changes = append(plan.Changes, planRemoveFile(file.Path)...)
	}
	return plan
}
