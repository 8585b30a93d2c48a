//go:build packaging

package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"webagentd/internal/base/version"
	"webagentd/internal/install/service"
)

// The packaging build tag excludes the man page generator and its libraries from the released program.
func init() { packagingCommands = []*cobra.Command{newPackageFilesCommand()} }

func newPackageFilesCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "package-files DIR",
		Short:  "Write the systemd units and man pages for a release",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			units := filepath.Join(args[0], "systemd")
			manual := filepath.Join(args[0], "man")
			for _, dir := range []string{units, manual} {
				if err := os.MkdirAll(dir, 0o755); err != nil {
					return err
				}
			}
			for _, unit := range service.ListPackagedUnits(units) {
				if err := os.WriteFile(unit.Path, []byte(unit.Content), 0o644); err != nil {
					return err
				}
			}
			command.Root().DisableAutoGenTag = true
			return doc.GenManTree(command.Root(),
				&doc.GenManHeader{Source: "webagentd " + version.Current, Manual: "User Commands"}, manual)
		},
	}
}
