package main

import (
	"os"

	"github.com/spf13/cobra"

	"webagentd/fetch/convert/pdf"
)

func newPDFCommands(*app) []*cobra.Command {
	return []*cobra.Command{{
		Use:    pdf.Command + " CACHE",
		Short:  "Convert PDFs for the parent process",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return pdf.Serve(os.Stdin, os.Stdout, args[0])
		},
	}}
}
