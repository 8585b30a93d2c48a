package main

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/guard"
	"webagentd/internal/base/paths"
	"webagentd/internal/sandbox"
	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/search"
)

// sandboxFlagNames are the flags that configure a new sandbox.
var sandboxFlagNames = []string{"only-host", "publish", "allow-socket", "allow-env"}

type runFlags struct {
	noSandbox        bool
	onlyHosts        []string
	publishedPorts   []string
	allowedSockets   []string
	allowedVariables []string
}

func newRunCommand(a *app) *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a command whose only network access is through the guard",
		Long: `Run a command in a sandbox where every connection goes through the guard, under this project's policy.
The command cannot change that policy or read your keys, saved or in the environment. Your other files are not restricted.

The exit status is the command's. If the guard refused any host, one line on stderr says how to allow it.`,
		Example: `  webagentd run -- npm install
  webagentd run --only-host github.com -- git clone git@github.com:golang/example
  webagentd run --publish 5173 -- npm run dev`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return flags.runCommand(command.Context(), a, args) },
	}
	set := command.Flags()
	set.SetInterspersed(false)
	set.BoolVar(&flags.noSandbox, "no-sandbox", false, "only set the proxy variables, which a program can ignore")
	set.StringSliceVar(&flags.onlyHosts, "only-host", nil, "refuse every host but this `HOST` (repeatable)")
	set.StringSliceVar(&flags.publishedPorts, "publish", nil,
		"forward this `PORT` of the host's localhost to the command (repeatable)")
	set.StringArrayVar(&flags.allowedSockets, "allow-socket", nil, "keep the Unix socket at `PATH` reachable (repeatable)")
	set.StringSliceVar(&flags.allowedVariables, "allow-env", nil, "keep the key in the environment variable `NAME` (repeatable)")
	for _, name := range sandboxFlagNames {
		command.MarkFlagsMutuallyExclusive("no-sandbox", name)
	}
	return command
}

func (f *runFlags) runCommand(ctx context.Context, a *app, args []string) error {
	options, err := f.parseOptions()
	if err != nil {
		return err
	}
	program, err := exec.LookPath(args[0])
	if err != nil {
		return api.Errorf(api.InvalidRequest, "%w", err).
			WithHint("check the command's name; for a pipeline or a shell built-in, use: webagentd run -- sh -c '...'")
	}
	proxy, err := callWithProgress(ctx, a, api.Proxy, a.buildCommonFields())
	if err != nil {
		return err
	}
	switch {
	case proxy.Sandboxed && len(f.onlyHosts)+len(f.publishedPorts)+len(f.allowedSockets)+len(f.allowedVariables) > 0:
		return newUsageErrorf("this shell is already in a sandbox; pass --%s to the outer run",
			strings.Join(sandboxFlagNames, ", --"))
	case proxy.Sandboxed:
		return execProgram(program, args, os.Environ())
	case f.noSandbox:
		proxyURL, err := withClientName(proxy.URL, filepath.Base(args[0]))
		if err != nil {
			return err
		}
		return execProgram(program, args, overrideEnvironment(os.Environ(), formatProxyEnvironment(proxyURL)))
	}
	options.Program = program
	options.Args = args
	options.Environment = func(proxyURL string) []string {
		environment := removeKeys(os.Environ(), f.allowedVariables)
		return overrideEnvironment(environment, append(formatProxyEnvironment(proxyURL), sandbox.EnvironmentVariable+"=1"))
	}
	return runSandboxed(ctx, a, options, proxy)
}

// parseOptions validates the flags in f and converts them to sandbox options.
func (f *runFlags) parseOptions() (options sandbox.Options, err error) {
	if err := (guard.Policy{Layers: []guard.HostLists{{OnlyHosts: f.onlyHosts}}}).Validate(); err != nil {
		return options, newUsageErrorf("--only-host: %w", err)
	}
	if f.onlyHosts != nil && len(f.onlyHosts) == 0 {
		return options, newUsageErrorf("--only-host needs a host")
	}
	options.Request.OnlyHosts = f.onlyHosts
	for _, text := range f.publishedPorts {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return options, newUsageErrorf("--publish: %q is not a port from 1 to 65535", text)
		}
		if !slices.Contains(options.PublishedPorts, uint16(port)) {
			options.PublishedPorts = append(options.PublishedPorts, uint16(port))
		}
	}
	if len(options.PublishedPorts) > gateway.MaxPublishedPorts {
		return options, newUsageErrorf("--publish takes at most %d ports", gateway.MaxPublishedPorts)
	}
	for _, path := range f.allowedSockets {
		if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeSocket == 0 {
			return options, newUsageErrorf("--allow-socket: %s is not a Unix socket", path)
		}
		absolutePath, err := filepath.Abs(path)
		if err != nil {
			return options, err
		}
		options.AllowedSockets = append(options.AllowedSockets, absolutePath)
	}
	if index := slices.IndexFunc(f.allowedVariables, func(name string) bool { return strings.Contains(name, "=") }); index >= 0 {
		name, _, _ := strings.Cut(f.allowedVariables[index], "=")
		return options, newUsageErrorf("--allow-env takes only a name; set %s in the environment of `webagentd run`", name)
	}
	if agentSocket := os.Getenv("SSH_AUTH_SOCK"); filepath.IsAbs(agentSocket) {
		options.AllowedSockets = append(options.AllowedSockets, agentSocket)
	}
	return options, nil
}

// runSandboxed completes options from proxy, runs the command and exits with its status. It returns only if the command
// did not start.
func runSandboxed(ctx context.Context, a *app, options sandbox.Options, proxy *api.ProxyReply) error {
	filePaths, err := paths.Find()
	if err != nil {
		return err
	}
	proxyURL, err := url.Parse(proxy.URL)
	if err != nil {
		return err
	}
	proxyPort, _ := strconv.ParseUint(proxyURL.Port(), 10, 16)
	options.ProxyPort = uint16(proxyPort)
	options.Paths = filePaths
	options.UserConfigFiles = config.ListUserFiles(filePaths)
	options.ProjectConfigFiles = config.ListProjectFiles(proxy.Project)
	options.SecretFiles = config.ListSecretFiles(filePaths)
	options.Request.Project = proxy.Project
	options.Request.Directory = a.project
	options.Request.Command = filepath.Base(options.Args[0])
	options.Request.Variables = api.VariablesIn(os.Environ())
	options.Warn = func(message string) { a.printNotef("%s", message) }
	options.StartDaemon = func(ctx context.Context) error {
		defer a.client.Close()
		_, err := client.Call(ctx, a.client, api.Proxy, api.Common{})
		return err
	}
	a.client.Close()

	result, err := sandbox.Run(ctx, options)
	if err != nil {
		return err
	}
	if len(result.Refusals) > 0 {
		a.printNotef("%s", sandbox.SummarizeRefusals(result.Refusals))
	}
	if result.ConfigError != nil {
		a.outputJSON = false // stdout belongs to the command
		a.reportError(result.ConfigError)
	}
	sandbox.Exit(result.Status)
	return nil
}

// execProgram replaces this process with program, and returns only on failure.
func execProgram(program string, args, environment []string) error {
	err := syscall.Exec(program, args, environment)
	return api.Errorf(api.InvalidRequest, "running %s: %w", program, err)
}

// withClientName sets the user name of proxyURL to name, which identifies the client in the log.
func withClientName(proxyURL, name string) (string, error) {
	address, err := url.Parse(proxyURL)
	if err != nil {
		return "", err
	}
	if url.QueryEscape(name) == name { // some clients do not percent-decode the user name
		token, _ := address.User.Password()
		address.User = url.UserPassword(name, token)
	}
	return address.String(), nil
}

// removeKeys removes from environment the variables that contain a key of the daemon, except those in allowedNames. The
// daemon still uses the removed keys for the command's requests.
func removeKeys(environment, allowedNames []string) []string {
	return slices.DeleteFunc(environment, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		hasSecret := api.IsKey(name) || name == search.SearXNGVariable && config.MaskVariable(name, value) != value
		return hasSecret && !slices.Contains(allowedNames, name)
	})
}

// overrideEnvironment returns environment with the NAME=value entries of overrides replacing those of the same name.
func overrideEnvironment(environment, overrides []string) []string {
	for _, override := range overrides {
		prefix := override[:strings.IndexByte(override, '=')+1]
		environment = slices.DeleteFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	}
	return append(environment, overrides...)
}
