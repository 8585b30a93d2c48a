// Command webagentd provides coding agents with web search, page fetching and a filtering network proxy.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/ipc/api"
)

func main() {
	a := &app{}
	command, err := newRootCommand(a).ExecuteContextC(context.Background())
	os.Exit(a.reportExitStatus(command, err))
}

// newRootCommand returns the command tree for a. It sets no cobra templates, because text/template disables the
// linker's removal of unused methods and adds 5 MB.
func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "webagentd",
		Short: "Web search and page reading for coding agents, with a network policy",
		Long: `webagentd is one daemon per user that provides coding agents with web search, page reading and a proxy that
blocks private addresses. Every command that needs the daemon starts it.`,
		Example: `  webagentd explore "how do I cancel an HTTP request in Go?"
  webagentd fetch https://pkg.go.dev/context --query "cause of a cancellation"
  webagentd install`,
		Version:           version.Current,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.initializeClient,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.outputJSON, "json", false, "print the API's reply as JSON")
	flags.StringVar(&a.project, "project", "", "the project `directory` (default: the working directory)")
	flags.Var(&a.timeout, "timeout", "request timeout, such as 20 or 1m30s")

	for _, group := range []struct {
		title    string
		commands [][]*cobra.Command
	}{
		{"Search and read", [][]*cobra.Command{newExploreCommands(a), newSearchCommands(a), newFetchCommands(a), {newActCommand(a)},
			newIndexCommands(a)}},
		{"Network policy (the guard)", [][]*cobra.Command{newGuardCommands(a)}},
		{"Settings", [][]*cobra.Command{newSettingsCommands(a)}},
		{"The daemon and its installation", [][]*cobra.Command{newDaemonCommands(a), newCacheCommands(a), newInstallCommands(a), newMCPCommands(a), newPDFCommands(a)}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, commands := range group.commands {
			for _, command := range commands {
				command.GroupID = group.title
				root.AddCommand(command)
			}
		}
	}
	root.SetHelpCommandGroupID("The daemon and its installation")
	root.SetCompletionCommandGroupID("The daemon and its installation")
	configureCompletionCommand(root)
	return root
}

// configureCompletionCommand adds an example to root's completion command, and makes an unknown shell name an error.
func configureCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(webagentd completion bash)\n  webagentd completion fish > ~/.config/fish/completions/webagentd.fish"
	completion.RunE = func(*cobra.Command, []string) error {
		return newUsageErrorf("name a shell: bash, zsh, fish or powershell")
	}
}

// usageError is a command-line error that a command detects after flag parsing.
type usageError struct{ error }

func newUsageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode is the error of a command that has already printed its failure. Its value is the exit status.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// reportExitStatus prints err, and returns 0 if err is nil, 2 for incorrect usage of command and 1 otherwise.
func (a *app) reportExitStatus(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if _, isUsageError := errors.AsType[usageError](err); isUsageError || !a.isClientInitialized {
		a.reportError(api.Errorf(api.InvalidRequest, "%w", err).WithHint("see: %s --help", command.CommandPath()))
		return 2
	}
	a.reportError(err)
	return 1
}

// reportError writes err and its hint to stderr, and with --json the API's error body to stdout.
func (a *app) reportError(err error) {
	apiErr := api.AsError(err)
	if a.outputJSON {
		_ = a.printJSON(api.ErrorReply{Error: apiErr})
	}
	a.printNotef("%s", apiErr.Message)
	if apiErr.Hint != "" {
		a.printNotef("hint: %s", apiErr.Hint)
	}
	if apiErr.Body != "" && !a.outputJSON {
		a.printNotef("the server said (untrusted):")
		// The "> " prefix distinguishes the lines of the server's response body from this program's output.
		fmt.Fprintln(os.Stderr, "> "+strings.ReplaceAll(textutil.Sanitize(apiErr.Body), "\n", "\n> "))
	}
}

// printNotef writes format and args to stderr as one diagnostic line.
func (a *app) printNotef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "webagentd: "+textutil.Sanitize(fmt.Sprintf(format, args...)))
}
