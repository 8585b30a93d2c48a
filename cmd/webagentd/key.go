package main

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func newKeyCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "key",
		Short: "Save, list and remove API keys, and the headers that sign in to your sites",
		Long: `Stores keys and other variables in the credentials file, which only you can read. NAME is a variable such as
EXA_API_KEY or HTTPS_PROXY, or one of these services:

` + formatNameLines(config.ListServiceNames()) + `

If NAME is a site's URL, it saves "Name: value" lines, such as Authorization or Cookie, as headers for that exact
origin. Agents can then read the site, but not the headers. --project limits them to one project.`,
		Example: `  webagentd key set brave
  pass show exa | webagentd key set EXA_API_KEY
  webagentd key import
  webagentd key set https://wiki.corp.example`,
		RunE: a.withPaths(func(dirs paths.Paths, args []string) error {
			if len(args) == 0 {
				return a.listKeys(dirs, nil)
			}
			if _, err := config.ResolveVariableName(args[0]); err != nil {
				return newUsageErrorf("expected set, list, remove or import")
			}
			return a.setKey(dirs, args)
		}),
	}
	names := cobra.FixedCompletions(config.ListServiceNames(), cobra.ShellCompDirectiveNoFileComp)
	command.AddCommand(&cobra.Command{
		Use: "set NAME", Short: "Save a key or a site's headers, from a hidden prompt or from stdin",
		Long: `Saves a secret from a hidden prompt or from stdin. NAME is a variable such as EXA_API_KEY, or a service such as
brave; "webagentd key --help" lists the services.

If NAME is a site's URL, enter one header on each line, such as "Cookie: session=VALUE" or "Authorization: Bearer
TOKEN". They replace the headers that were saved for that origin. --project limits them to one project.`,
		Example: `  webagentd key set tavily
  webagentd key set TAVILY_API_KEY < key.txt
  webagentd key set localhost:3000 --project . < headers.txt`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: names, RunE: a.withPaths(a.setKey),
	}, &cobra.Command{
		Use: "list", Short: "List what is saved, with secrets masked", Aliases: []string{"ls"},
		Example: "  webagentd key list",
		Args:    cobra.NoArgs, RunE: a.withPaths(a.listKeys),
	}, &cobra.Command{
		Use: "remove NAME...", Short: "Remove saved keys, or a site's saved headers", Aliases: []string{"rm", "unset"},
		Example: "  webagentd key remove brave\n  webagentd key remove https://wiki.corp.example",
		Args:    cobra.MinimumNArgs(1), ValidArgsFunction: names, RunE: a.withPaths(a.removeKeys),
	}, &cobra.Command{
		Use: "import [NAME...]", Short: "Save the keys and other webagentd variables of this shell, or only the named ones",
		Example: "  webagentd key import\n  webagentd key import HTTPS_PROXY\n  webagentd key import github",
		Long: `Saves the keys and other variables that webagentd reads from this shell's environment to the credentials file.
If GITHUB_TOKEN is not set and the gh command is signed in, it offers to save gh's token; "key import github" saves
that token without asking.`,
		ValidArgsFunction: names, RunE: a.withPaths(a.importKeys),
	})
	return command
}

// withPaths adapts run, which needs the user's directories but no daemon, to a cobra RunE function.
func (a *app) withPaths(run func(paths.Paths, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		dirs, err := paths.Find()
		if err != nil {
			return err
		}
		return run(dirs, args)
	}
}

func (a *app) setKey(dirs paths.Paths, args []string) error {
	if len(args) > 1 || strings.Contains(args[0], "=") && !strings.Contains(args[0], "://") {
		return newUsageErrorf(
			"give the key on stdin or at the prompt: on the command line, other users and the shell's history can see it",
		)
	}
	if isSiteArgument(args[0]) {
		return a.setHeaders(dirs, args[0])
	}
	name, err := config.ResolveVariableName(args[0])
	if err != nil {
		return err
	}
	value, err := readSecret(name)
	if err != nil {
		return err
	}
	if value == "" {
		return api.Errorf(api.InvalidRequest, "no value was given for %s", name).
			WithHint("to remove it: webagentd key remove %s", name)
	}
	return a.saveKeys(dirs, api.Variables{name: value})
}

func (a *app) listKeys(dirs paths.Paths, _ []string) error {
	savedVariables, problems := config.ReadSavedVariables(dirs)
	for _, problem := range problems {
		a.printNotef("%s", problem.Message)
	}
	if slices.ContainsFunc(problems, func(p api.Problem) bool { return !p.Warning }) {
		return api.Errorf(api.InvalidConfig, "the credentials file is invalid").WithHint("edit the file, or set that key again")
	}
	variables := api.List[api.Variable]{}
	for _, name := range slices.Sorted(maps.Keys(savedVariables)) {
		variables = append(variables,
			api.Variable{Name: name, Value: config.MaskVariable(name, savedVariables[name]), Source: "credentials"})
	}
	sites, err := config.ReadSavedHeaders(dirs)
	if err != nil {
		return err
	}
	headers := api.List[string]{}
	for _, site := range sites {
		headers = append(headers, describeHeaders(site))
	}
	return a.printReply(
		map[string]any{"file": config.BuildCredentialsPath(dirs), "variables": variables, "headers": headers},
		func() string {
			if len(variables)+len(headers) == 0 {
				return "no keys are saved in " + config.BuildCredentialsPath(dirs)
			}
			return strings.TrimSpace(strings.TrimSpace(present.FormatVariables(variables)) + "\n" + strings.Join(headers, "\n"))
		})
}

func (a *app) removeKeys(dirs paths.Paths, args []string) error {
	savedVariables, problems := config.ReadSavedVariables(dirs)
	removals := api.Variables{}
	for _, input := range args {
		if isSiteArgument(input) {
			if err := a.removeHeaders(dirs, input); err != nil {
				return err
			}
			continue
		}
		names, err := resolveVariableAliases(input)
		if err != nil {
			return err
		}
		// If the credentials file has a syntax error, the key may be on a line that was not parsed.
		names = slices.DeleteFunc(names, func(name string) bool {
			return savedVariables[name] == "" && (savedVariables != nil || problems == nil)
		})
		if len(names) == 0 {
			return api.Errorf(api.InvalidRequest, "%s is not saved", input).WithHint("see: webagentd key list")
		}
		for _, name := range names {
			removals[name] = ""
		}
	}
	if len(removals) == 0 {
		return nil
	}
	return a.saveKeys(dirs, removals)
}

// resolveVariableAliases returns all environment variable names for the key that input identifies.
func resolveVariableAliases(input string) ([]string, error) {
	name, err := config.ResolveVariableName(input)
	return slices.Clone(config.ListAliases(name)), err
}

func (a *app) importKeys(dirs paths.Paths, args []string) error {
	if len(args) == 0 {
		changes := config.FindUnsavedVariables(dirs, os.Environ())
		a.promptToImportGitHubCLIToken(dirs, changes)
		return a.saveKeys(dirs, changes)
	}
	var environ []string
	for _, input := range args {
		names, err := resolveVariableAliases(input)
		if err != nil {
			return err
		}
		if names[0] == gitHubTokenVariable && os.Getenv(gitHubTokenVariable) == "" {
			token := readGitHubCLIToken()
			if token == "" {
				return api.Errorf(api.InvalidRequest, "GITHUB_TOKEN is not set in this shell, and gh returned no token").
					WithHint("sign in with `gh auth login`, or run `webagentd key set github`")
			}
			environ = append(environ, gitHubTokenVariable+"="+token)
			continue
		}
		if !slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" }) {
			return api.Errorf(api.InvalidRequest, "%s is not set in this shell", strings.Join(names, " or "))
		}
		for _, name := range names {
			environ = append(environ, name+"="+os.Getenv(name))
		}
	}
	return a.saveKeys(dirs, config.FindUnsavedVariables(dirs, environ))
}

// saveKeys writes changes to the credentials file and prints them, masked. An empty value removes the variable.
func (a *app) saveKeys(dirs paths.Paths, changes api.Variables) error {
	reply := &api.EditReply{File: config.BuildCredentialsPath(dirs), Trust: api.TrustNotNeeded}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if changes[name] == "" {
			reply.Changes = append(reply.Changes, "removed "+name)
		} else {
			reply.Changes = append(reply.Changes, name+" = "+config.MaskVariable(name, changes[name]))
		}
		for _, alias := range config.ListAliases(name) {
			if shellValue := os.Getenv(alias); shellValue != "" && shellValue != cmp.Or(changes[alias], changes[name]) {
				reply.Notes = append(reply.Notes, "this shell sets "+alias+", which takes precedence for commands run in it")
			}
		}
	}
	if len(changes) > 0 {
		if err := config.SaveVariables(dirs, changes); err != nil {
			return err
		}
	}
	return a.printEdit(reply)
}

func (a *app) printEdit(reply *api.EditReply) error {
	reply.Text = present.FormatEdit(reply)
	return a.printReply(reply, func() string { return reply.Text })
}

// formatNameLines returns names as indented lines of help text, with namesPerLine names on each.
func formatNameLines(names []string) string {
	const namesPerLine = 9
	var lines []string
	for chunk := range slices.Chunk(names, namesPerLine) {
		lines = append(lines, "  "+strings.Join(chunk, " "))
	}
	return strings.Join(lines, "\n")
}
