package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"webagentd/ipc/mcp"
)

// mcpGCPercent is the GOGC value of the mcp command. It is low because one process runs for each editor window.
const mcpGCPercent = 30

func newMCPCommands(a *app) []*cobra.Command {
	var names []string
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to an editor or agent over MCP",
		Long: `Serve web_explore, web_search, web_fetch, web_recall, web_index and web_act over the Model Context Protocol, on
standard input and output. Editors start this command; "webagentd install" configures them to.

The project is the first of these that is not /, the home directory or an unexpanded variable: --project,
CLAUDE_PROJECT_DIR, the client's first root, the working directory.`,
		Example: "  webagentd mcp\n  webagentd mcp --tools web_explore",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			tools, err := mcp.SelectTools(names)
			if err != nil {
				return usageError{err}
			}
			options := mcp.Options{Daemon: a.client, Tools: tools, Timeout: float64(a.timeout)}
			if command.Flags().Changed("project") {
				options.Project = a.project
			}
			a.client.Name = "mcp"
			debug.SetGCPercent(mcpGCPercent)
			return mcp.Serve(command.Context(), options)
		},
	}
	command.Flags().StringSliceVar(&names, "tools", nil, "offer only these `tools`, separated by commas")
	return []*cobra.Command{command}
}
