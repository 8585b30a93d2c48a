package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/ipc/api"
)

func newGuardCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newCheckCommand(a), newProxyCommand(a), newRunCommand(a), newLogCommand(a)}
}

func newCheckCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check URL",
		Short: "Print the guard's verdict on a URL, without connecting",
		Long: "Print the guard's verdict on a URL: allow, refuse or invalid. It resolves the host and " +
			"never connects.\nThe exit status is 0 only for allow.",
		Example: "  webagentd check https://go.dev/doc/\n  webagentd check http://localhost:3000",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			reply, err := callWithProgress(command.Context(), a, api.Check,
				api.CheckRequest{Common: a.buildCommonFields(), URL: args[0]})
			if err != nil {
				return err
			}
			if err := a.printReply(reply, func() string { return formatVerdict(reply) }); err != nil ||
				reply.Verdict == api.VerdictAllow {
				return err
			}
			return exitCode(1)
		},
	}
}

func formatVerdict(reply *api.CheckReply) string {
	text := reply.Verdict + ": " + strings.TrimPrefix(reply.Reason, "refused ")
	if len(reply.Addresses) > 0 {
		text += "\naddresses: " + strings.Join(reply.Addresses, " ")
	}
	return text
}

func newProxyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "proxy",
		Short: "Print the shell exports that route other tools through the guard",
		Long: `Print the shell exports that route curl, git, npm, pip or an agent through the guard's proxy, under this
project's policy. The URL contains a token, so treat it as a password. It stays valid when the daemon restarts.`,
		Example: "  eval \"$(webagentd proxy)\"\n  webagentd proxy --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return callAndPrint(command.Context(), a, api.Proxy, a.buildCommonFields(), func(reply *api.ProxyReply) string {
				var exports strings.Builder
				for _, entry := range formatProxyEnvironment(reply.URL) {
					name, value, _ := strings.Cut(entry, "=")
					// the token is base64url, so no value contains a quote
					fmt.Fprintf(&exports, "export %s='%s'\n", name, value)
				}
				return exports.String()
			})
		},
	}
}

func formatProxyEnvironment(proxyURL string) []string {
	var entries []string
	for _, name := range api.ProxyVariables {
		if strings.EqualFold(name, "NO_PROXY") {
			entries = append(entries, name+"=") // a NO_PROXY entry would bypass the guard
		} else {
			entries = append(entries, name+"="+proxyURL)
		}
	}
	return append(entries, "NODE_USE_ENV_PROXY=1") // Node's fetch ignores the proxy variables unless this is set
}
