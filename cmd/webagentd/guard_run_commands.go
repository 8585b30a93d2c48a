package main

import (
	"strings"

	"github.com/spf13/cobra"

	"webagentd/internal/base/paths"
	"webagentd/internal/sandbox"
	"webagentd/ipc/api"
)

const (
	reasonReadOnlySettings = "a confined command cannot change settings"
	reasonNoInstallation   = "a confined command cannot install or remove programs and services"
)

// sandboxRefusalReasons maps each command that does not work inside a sandbox to the reason. A key also applies to the
// command's subcommands.
var sandboxRefusalReasons = map[string]string{
	"cache clear": "the cache is shared with other projects",
	"doctor":      "the files and services that it checks are hidden",
	"install":     reasonNoInstallation,
	"key":         "saved keys are hidden, although the daemon still uses them",
	"log":         "the log contains other projects' activity",
	"serve":       "the daemon is already running outside the sandbox",
	"set":         reasonReadOnlySettings,
	"settings":    reasonReadOnlySettings,
	"stop":        "the daemon runs outside the sandbox, and serves other clients too",
	"trust":       "a confined command cannot make trust decisions",
	"uninstall":   reasonNoInstallation,
	"unset":       reasonReadOnlySettings,
}

// checkSandboxAllows returns an error if this process is in a sandbox and command is in sandboxRefusalReasons.
func checkSandboxAllows(command *cobra.Command) error {
	var reason string
	for ancestor := command; ancestor.HasParent() && reason == ""; ancestor = ancestor.Parent() {
		reason = sandboxRefusalReasons[strings.TrimPrefix(ancestor.CommandPath(), command.Root().Name()+" ")]
	}
	if reason == "" {
		return nil
	}
	if daemonPaths, err := paths.Find(); err == nil && sandbox.IsInside(daemonPaths) {
		return api.Errorf(api.InvalidRequest, "`%s` is not available inside a sandbox: %s", command.CommandPath(), reason).
			WithHint("run this command outside `webagentd run`")
	}
	return nil
}
