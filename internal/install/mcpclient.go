package install

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"webagentd/internal/base/paths"
	"webagentd/internal/install/service"
)

// mcpClient is an editor or agent that starts `webagentd mcp`.
type mcpClient struct {
	planner     *Planner
	executables []string // the client is detected if one of these is on PATH, or if markerPath exists
	markerPath  string

	config        clientConfig
	legacyConfigs []clientConfig // earlier locations of the webagentd entry; install moves it to config
	defaultEntry  serverEntry    // a new entry, without the executable's path and the environment

	addCommand, removeCommand []string // the client's own commands, if it has them
	environmentKey            string   // "env" if empty
	obsoleteArguments         []any    // consecutive arguments to remove from an existing entry
}

func (c mcpClient) isDetected(context.Context) bool {
	return pathExists(c.markerPath) || isOnPath(c.executables...)
}

func (c mcpClient) isInstalled() bool {
	return c.config.hasEntry() || slices.ContainsFunc(c.legacyConfigs, clientConfig.hasEntry)
}

func (c mcpClient) hasCommand() bool { return c.addCommand != nil && isOnPath(c.addCommand[0]) }

func (c mcpClient) planInstall(context.Context) Plan {
	_, currentEntry, err := c.config.readEntry()
	if err != nil {
		return newFailedPlan(err)
	}
	if currentEntry == nil && c.hasCommand() {
		return Plan{Changes: []Change{c.planAddCommand()}}
	}
	// An existing entry is edited in the file, because addCommand would drop the user's additions, such as --tools.
	baseEntry := currentEntry
	summaryPrefix := "update " + serverName + " in "
	if currentEntry == nil {
		baseEntry = c.findLegacyEntry()
		summaryPrefix = "add " + serverName + " to "
	}
	var plan Plan
	if entry := c.buildEntry(baseEntry); !reflect.DeepEqual(currentEntry, entry) {
		change, err := c.config.planWrite(summaryPrefix, entry)
		if err != nil {
			return newFailedPlan(err)
		}
		// The detail shows a new entry, because the environment of the user's entry may contain keys.
		exampleText, _ := c.config.format.writeEntry(nil, c.buildEntry(nil))
		change.Detail = string(exampleText)
		plan.Changes = append(plan.Changes, change)
	}
	return appendRemovals(plan, c.legacyConfigs...)
}

func (c mcpClient) planUninstall(context.Context) Plan {
	if _, _, err := c.config.readEntry(); err != nil {
		return newFailedPlan(err)
	}
	if c.hasCommand() {
		return Plan{Changes: []Change{c.planRemoveCommand()}}
	}
	return appendRemovals(appendRemovals(Plan{}, c.config), c.legacyConfigs...)
}

// appendRemovals adds to plan the removal of the webagentd entry from each of configs that has one.
func appendRemovals(plan Plan, configs ...clientConfig) Plan {
	for _, config := range configs {
		if !config.hasEntry() {
			continue
		}
		change, err := config.planWrite("remove "+serverName+" from ", nil)
		if err != nil {
			return newFailedPlan(err)
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan
}

// findLegacyEntry returns the webagentd entry from the first of c.legacyConfigs that has one, or nil.
func (c mcpClient) findLegacyEntry() serverEntry {
	for _, config := range c.legacyConfigs {
		if _, entry, _ := config.readEntry(); entry != nil {
			return entry
		}
	}
	return nil
}

// buildEntry returns c.defaultEntry overridden by baseEntry, with this executable as its command and this daemon's
// directories in its environment.
func (c mcpClient) buildEntry(baseEntry serverEntry) serverEntry {
	entry := maps.Clone(c.defaultEntry)
	maps.Copy(entry, baseEntry)
	if argv, isList := entry["command"].([]any); isList && len(argv) > 0 {
		entry["command"] = append([]any{c.planner.executable.path}, argv[1:]...)
	} else {
		entry["command"] = c.planner.executable.path
	}
	if arguments, isList := baseEntry["args"].([]any); isList && c.obsoleteArguments != nil {
		entry["args"] = removeSubslice(arguments, c.obsoleteArguments)
	}
	environmentKey := cmp.Or(c.environmentKey, "env")
	baseEnvironment, _ := baseEntry[environmentKey].(map[string]any)
	environment := map[string]any{}
	maps.Copy(environment, baseEnvironment)
	delete(environment, paths.HomeVariable)
	for _, variable := range c.planner.Paths.Variables {
		name, value, _ := strings.Cut(variable, "=")
		environment[name] = value
	}
	if len(environment) > 0 || baseEnvironment != nil {
		entry[environmentKey] = environment
	}
	return entry
}

// removeSubslice returns list without the first occurrence of subslice.
func removeSubslice(list, subslice []any) []any {
	for i := 0; i+len(subslice) <= len(list); i++ {
		if reflect.DeepEqual(list[i:i+len(subslice)], subslice) {
			return append(slices.Clone(list[:i]), list[i+len(subslice):]...)
		}
	}
	return list
}

func (c mcpClient) planAddCommand() Change {
	argv := slices.Clone(c.addCommand)
	for _, variable := range c.planner.Paths.Variables {
		argv = append(argv, "--env", variable)
	}
	argv = append(argv, "--", c.planner.executable.path, "mcp")
	return Change{Summary: "run " + strings.Join(argv, " "), apply: func(ctx context.Context) error {
		err := runCommand(ctx, argv)
		if err != nil && runCommand(ctx, c.removeCommand) == nil { // the client had an entry outside c.config
			return runCommand(ctx, argv)
		}
		return err
	}}
}

func (c mcpClient) planRemoveCommand() Change {
	return Change{Summary: "run " + strings.Join(c.removeCommand, " "), apply: func(ctx context.Context) error {
		err := runCommand(ctx, c.removeCommand)
		if !c.isInstalled() { // some clients fail when there is no entry to remove
			return nil
		}
		return err
	}}
}

func runCommand(ctx context.Context, argv []string) error {
	return service.RunCommand(exec.CommandContext(ctx, argv[0], argv[1:]...))
}
