package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"webagentd/ipc/api"
)

func newInstallBrowserCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "browser",
		Short: "Download a headless browser, for pages that need JavaScript",
		Long: `Downloads the current stable headless shell from Chrome for Testing into the cache directory, over HTTPS and
through the configured proxy. Run it again to update. It is not needed if Chrome, Chromium, Edge or Brave is installed.`,
		Example: "  webagentd install browser",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return callAndPrint(command.Context(), a, api.InstallBrowser, a.buildCommonFields(),
				func(reply *api.InstallBrowserReply) string {
					if !reply.Downloaded {
						return fmt.Sprintf("The headless shell %s at %s is up to date.", reply.Version, reply.Path)
					}
					return fmt.Sprintf("Installed the headless shell %s at %s.", reply.Version, reply.Path)
				})
		},
	}
}
