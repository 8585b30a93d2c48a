package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/config/edit"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

func newSettingsCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newShowCommand(a),
		newSetCommand(a),
		newUnsetCommand(a),
		newSettingsFormCommand(a),
		newKeyCommand(a),
		newTrustCommand(a),
		newDoctorCommand(a),
	}
}

func newShowCommand(a *app) *cobra.Command {
	var schema bool
	command := &cobra.Command{
		Use:     "show",
		Short:   "Show the effective settings and the source of each",
		Example: "  webagentd show\n  webagentd show --schema > ~/.config/webagentd/config.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !schema {
				return callAndPrint(command.Context(), a, api.Config, a.buildCommonFields(),
					func(reply *api.ConfigReply) string { return reply.Text })
			}
			text, err := config.GenerateSchema()
			if err == nil {
				_, err = os.Stdout.Write(text)
			}
			return err
		},
	}
	command.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of the config files instead")
	return command
}

func newDoctorCommand(a *app) *cobra.Command {
	var isLive bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the network and each backend in use",
		Long: `Checks the settings, the proxy, DNS, each search provider in use, Firecrawl, the browser, the sandbox, the
indexes, the model, the cache and the service, and suggests a fix for each failure. It sends one small request to each
backend in use, which a paid provider bills. The exit status is 1 if a check fails.

With --live it checks the real services instead: two searches on each usable provider, one well-known URL for each
reader, and a page that needs JavaScript. That report contains no secrets, and can be pasted into a bug report.`,
		Example: "  webagentd doctor\n  webagentd doctor --live\n  webagentd doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			endpoint := api.Doctor
			if isLive {
				endpoint = api.DoctorLive
			}
			reply, err := callWithProgress(command.Context(), a, endpoint, a.buildCommonFields())
			if err != nil {
				return err
			}
			if err := a.printReply(reply, func() string { return reply.Text }); err != nil || reply.OK {
				return err
			}
			return exitCode(1)
		},
	}
	command.Flags().BoolVar(&isLive, "live", false, "test the providers, the readers and the browser against the real services")
	return command
}

func newSetCommand(a *app) *cobra.Command {
	var shouldAdd, shouldRemove bool
	command := &cobra.Command{
		Use:   "set PATH VALUE...",
		Short: "Change a setting",
		Long: `Changes a setting in the user's or the project's file, and keeps its comments. A list takes several values.
PATH=VALUE pairs change several settings at once. Secrets are saved with "webagentd key set" instead.`,
		Example: `  webagentd set search.provider=searxng search.baseUrl=http://localhost:8080
  webagentd set search.priority tavily brave
  webagentd set --add network.allowHosts localhost:3000
  webagentd set --remove network.allowHosts localhost:3000
  webagentd set --scope project presentation.defaultMode verbose`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSetting,
	}
	scope := addScopeFlag(command)
	command.Flags().BoolVar(&shouldAdd, "add", false, "add to a list instead of replacing it")
	command.Flags().BoolVar(&shouldRemove, "remove", false, "remove entries from a list")
	command.MarkFlagsMutuallyExclusive("add", "remove")
	command.RunE = func(_ *cobra.Command, args []string) error {
		values, err := parseAssignments(args)
		if err != nil {
			return err
		}
		switch {
		case shouldAdd:
			return a.editSettings(api.EditRequest{Scope: scope(), Add: values})
		case shouldRemove:
			return a.editSettings(api.EditRequest{Scope: scope(), Remove: values})
		}
		return a.editSettings(api.EditRequest{Scope: scope(), Set: values})
	}
	listPathsInHelp(command)
	return command
}

// parseAssignments parses args as either PATH VALUE... or PATH=VALUE..., and returns the values by path.
func parseAssignments(args []string) (map[string]string, error) {
	if !strings.Contains(args[0], "=") {
		if len(args) == 1 {
			return nil, newUsageErrorf("give a value for %s", args[0])
		}
		if len(args) > 2 && !edit.IsList(args[0]) {
			return nil, newUsageErrorf("%s takes one value; to change several settings, write PATH=VALUE for each", args[0])
		}
		return map[string]string{args[0]: strings.Join(args[1:], ",")}, nil
	}
	values := map[string]string{}
	for _, arg := range args {
		path, value, isPair := strings.Cut(arg, "=")
		if !isPair {
			return nil, newUsageErrorf("give either PATH VALUE, or only PATH=VALUE pairs")
		}
		values[path] = value
	}
	return values, nil
}

// listPathsInHelp appends the list of settings to command's help. The list is built lazily, to reduce start-up time.
func listPathsInHelp(command *cobra.Command) {
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		command.Long += "\n\nSettings (\"backends.\" may be omitted):\n  " + strings.Join(edit.ListUsageLines(), "\n  ")
		command.Parent().HelpFunc()(command, args)
	})
}

func newUnsetCommand(a *app) *cobra.Command {
	var resetAll bool
	command := &cobra.Command{
		Use:   "unset PATH...",
		Short: "Remove a setting, or reset a whole scope",
		Long: `Removes settings or whole sections from the user's or the project's file. If the project inherits the
setting from the user's file, unset adds its path to the project's backends.cleared list, so that it no longer applies.`,
		Example: `  webagentd unset search.fallback
  webagentd unset --scope project proxy
  webagentd unset --scope project --all`,
		ValidArgsFunction: func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return completeSetting(command, nil, prefix)
		},
	}
	scope := addScopeFlag(command)
	command.Flags().BoolVar(&resetAll, "all", false, "reset the scope: remove every setting in its file")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if resetAll == (len(args) > 0) {
			return newUsageErrorf("name the settings to remove, or give --all alone")
		}
		return a.editSettings(api.EditRequest{Scope: scope(), Unset: args, Reset: resetAll})
	}
	return command
}

func completeSetting(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return edit.ListChoices(args[0]), cobra.ShellCompDirectiveNoFileComp
	}
	return edit.ListPaths(), cobra.ShellCompDirectiveNoFileComp
}

// scopeValue is the pflag.Value of --scope.
type scopeValue api.Scope

func (s *scopeValue) String() string { return string(*s) }
func (s *scopeValue) Type() string   { return "scope" }

func (s *scopeValue) Set(text string) error {
	if scope := api.Scope(text); scope != api.ScopeUser && scope != api.ScopeProject {
		return errors.New("expected user or project")
	}
	*s = scopeValue(text)
	return nil
}

// addScopeFlag adds --scope to command. The returned function returns the flag's value, or "" if it is not set.
func addScopeFlag(command *cobra.Command) func() api.Scope {
	var scope scopeValue
	command.Flags().Var(&scope, "scope", "the file to change: user or project (default: user, or project with --project)")
	_ = command.RegisterFlagCompletionFunc("scope",
		cobra.FixedCompletions([]string{"user", "project"}, cobra.ShellCompDirectiveNoFileComp))
	return func() api.Scope {
		if scope == "" && command.Flags().Changed("project") {
			return api.ScopeProject
		}
		return api.Scope(scope)
	}
}

// editSettings applies request and prints the result.
func (a *app) editSettings(request api.EditRequest) error {
	reply, err := a.applyEdit(request)
	if err != nil {
		return err
	}
	return a.printEdit(reply)
}

// applyEdit applies request in this process, because only a command, never the daemon, may transfer a project's trust
// to an edited file.
func (a *app) applyEdit(request api.EditRequest) (*api.EditReply, error) {
	dirs, err := paths.Find()
	if err != nil {
		return nil, err
	}
	request.Project = cmp.Or(request.Project, a.project)
	return edit.Apply(dirs, edit.AuthorUser, request)
}
