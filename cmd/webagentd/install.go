package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/internal/install"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// packagingCommands is empty unless the packaging build tag is set.
var packagingCommands []*cobra.Command

func newInstallCommands(a *app) []*cobra.Command {
	installCommand := newInstallerCommand(a, (*installer).installTargets, &cobra.Command{
		Use:   "install [TARGET...]",
		Short: "Install the user service, and register the tools with editors and agents",
		Long: `Without a target, install detects the editors, agents and service manager on this machine, shows the changes, and
asks for confirmation. With targets, it applies the changes immediately.
It is safe to repeat, and preserves the rest of each client's config file. It also offers to download the ranking
model, but only at an interactive prompt and never with --yes.

Targets: ` + strings.Join(install.TargetNames, ", "),
		Example: "  webagentd install\n  webagentd install claude zed\n  webagentd install service --dry-run",
	})
	installCommand.AddCommand(newInstallBrowserCommand(a), newInstallModelCommand(a))
	uninstallCommand := newInstallerCommand(a, (*installer).uninstallTargets, &cobra.Command{
		Use:   "uninstall [TARGET...]",
		Short: "Remove the user service, and the registrations with editors and agents",
		Long: `Without a target, uninstall lists every registration and asks for confirmation. With targets, it removes them.
It does not delete the executable, the settings, the keys or the cache.

Targets: ` + strings.Join(install.TargetNames, ", "),
		Example: "  webagentd uninstall\n  webagentd uninstall cursor",
	})
	return append([]*cobra.Command{installCommand, uninstallCommand}, packagingCommands...)
}

// installer is the state of one install or uninstall command.
type installer struct {
	*app
	dryRun, skipConfirmation bool
	planner                  *install.Planner
}

func newInstallerCommand(a *app, run func(*installer, context.Context, []string) error, command *cobra.Command) *cobra.Command {
	i := &installer{app: a}
	command.ValidArgs = install.TargetNames
	command.Flags().BoolVarP(&i.dryRun, "dry-run", "n", false, "print what would change, and change nothing")
	command.Flags().BoolVarP(&i.skipConfirmation, "yes", "y", false, "skip the confirmation prompts")
	command.Args = func(_ *cobra.Command, names []string) error {
		for _, name := range names {
			if !slices.Contains(install.TargetNames, name) {
				return fmt.Errorf("%q is not one of %s", name, strings.Join(install.TargetNames, ", "))
			}
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, names []string) error {
		dirs, err := paths.Find()
		if err != nil {
			return err
		}
		if i.planner, err = install.NewPlanner(dirs, i.stopDaemon); err != nil {
			return err
		}
		return run(i, command.Context(), names)
	}
	return command
}

func (i *installer) stopDaemon(ctx context.Context) error {
	if _, err := i.client.Stop(ctx); !errors.Is(err, client.ErrNotRunning) {
		return err
	}
	return nil
}

func (i *installer) installTargets(ctx context.Context, names []string) error {
	needsConfirmation := len(names) == 0
	if needsConfirmation {
		names = i.planner.DetectTargets(ctx)
		if len(names) == 0 {
			return api.Errorf(api.InvalidRequest, "found no editor, agent or service manager").
				WithHint("to install anyway, name a target: webagentd install %s", strings.Join(install.TargetNames, "|"))
		}
	}
	plans := i.planner.PlanInstall(ctx, names)
	isConfirmed, err := i.applyPlans(ctx, plans, needsConfirmation)
	installsService := func(plan install.Plan) bool { return plan.Target == install.ServiceTarget && plan.Err == nil }
	if isConfirmed && slices.ContainsFunc(plans, installsService) {
		if err := i.promptToSaveVariables(); err != nil {
			return err
		}
	}
	if isConfirmed && needsConfirmation {
		return cmp.Or(i.promptToInstallModel(ctx), err)
	}
	return err
}

func (i *installer) uninstallTargets(ctx context.Context, names []string) error {
	needsConfirmation := len(names) == 0
	if needsConfirmation {
		names = i.planner.ListInstalled()
		if len(names) == 0 {
			return i.printReply([]install.Plan{}, func() string { return "webagentd is not registered with anything" })
		}
	}
	_, err := i.applyPlans(ctx, i.planner.PlanUninstall(ctx, names), needsConfirmation)
	return err
}

// applyPlans applies plans and prints the result of each. A failed plan does not stop the others.
func (i *installer) applyPlans(ctx context.Context, plans []install.Plan, needsConfirmation bool) (isConfirmed bool, err error) {
	hasChanges := slices.ContainsFunc(plans, func(plan install.Plan) bool { return len(plan.Changes) > 0 })
	if hasChanges && needsConfirmation && !i.skipConfirmation && !i.dryRun {
		if err := i.printReply(plans, func() string { return install.FormatPlans(plans, false) }); err != nil {
			return false, err
		}
		if !promptYesNo("Go ahead?") {
			return false, api.Errorf(api.InvalidRequest, "nothing was changed").
				WithHint("to skip the confirmation, name the targets or give --yes")
		}
	}
	if !i.dryRun {
		for n := range plans {
			plans[n].Apply(ctx)
		}
	}
	if err := i.printReply(plans, func() string { return install.FormatPlans(plans, i.dryRun) }); err != nil {
		return true, err
	}
	for _, plan := range plans {
		if plan.Err != nil {
			i.printNotef("%s: %s", plan.Target, plan.Err.Message)
			err = exitCode(1)
			if plan.Err.Hint != "" {
				i.printNotef("hint: %s", plan.Err.Hint)
			}
		}
	}
	return true, err
}

// promptToSaveVariables prompts to save this shell's variables for the service. It prints their names but not their values.
func (i *installer) promptToSaveVariables() error {
	unsavedVariables := config.FindUnsavedVariables(i.planner.Paths, os.Environ())
	if len(unsavedVariables) == 0 {
		return nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(unsavedVariables)), ", ")
	file := config.BuildCredentialsPath(i.planner.Paths)
	if i.dryRun {
		i.printNotef("would offer to save %s to %s", names, file)
		return nil
	}
	if !i.skipConfirmation &&
		!promptYesNo(fmt.Sprintf("The service does not inherit this shell's %s.\nSave to %s?", names, file)) {
		i.printNotef("did not save %s; to do it later, run: webagentd key import", names)
		return nil
	}
	if err := config.SaveVariables(i.planner.Paths, unsavedVariables); err != nil {
		return err
	}
	i.printNotef("saved %s to %s", names, file)
	return nil
}

// promptYesNo prints prompt and reports whether the user entered "y" or "yes". It returns false at EOF.
func promptYesNo(prompt string) bool {
	fmt.Fprint(os.Stderr, prompt+" [y/N] ")
	var input string
	if _, err := fmt.Fscanln(os.Stdin, &input); errors.Is(err, io.EOF) || !isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr) // the terminal did not echo a newline
	}
	return strings.EqualFold(input, "y") || strings.EqualFold(input, "yes")
}
