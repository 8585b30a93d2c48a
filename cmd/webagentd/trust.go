package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

func newTrustCommand(a *app) *cobra.Command {
	var shouldAccept, shouldIgnore, shouldRevoke bool
	command := &cobra.Command{
		Use:   "trust",
		Short: "Review a project's config file, and accept or ignore its settings",
		Long: `A project's file may set presentation, denyHosts and onlyHosts without your trust. Other settings could send your
keys to another server or allow private addresses, so the project's requests fail until you decide. The decision
covers exactly the settings shown, and a change to them needs a new one. An agent must not make this decision for you.`,
		Example: "  webagentd trust\n  webagentd trust --ignore\n  webagentd trust --yes --project ~/src/app",
		Args:    cobra.NoArgs,
		RunE: a.withPaths(func(dirs paths.Paths, _ []string) error {
			switch {
			case shouldAccept:
				return a.decideTrust(dirs, api.TrustGranted)
			case shouldIgnore:
				return a.decideTrust(dirs, api.TrustIgnored)
			case shouldRevoke:
				return a.decideTrust(dirs, api.TrustUndecided)
			}
			return a.decideTrust(dirs, "")
		}),
	}
	command.Flags().BoolVarP(&shouldAccept, "yes", "y", false, "accept without asking; needed when there is no terminal")
	command.Flags().BoolVar(&shouldIgnore, "ignore", false, "run the project's requests without these settings")
	command.Flags().BoolVar(&shouldRevoke, "revoke", false, "revoke an earlier decision")
	command.MarkFlagsMutuallyExclusive("yes", "ignore", "revoke")
	return command
}

// decideTrust prints the project's changes and stores decision. If decision is empty, it prompts for one.
func (a *app) decideTrust(dirs paths.Paths, decision api.Trust) error {
	review, err := config.Load(dirs, a.project).Review()
	if err != nil {
		return err
	}
	if review.Trust == api.TrustNotNeeded {
		return a.printReply(review,
			func() string { return textutil.SanitizeLine(review.File) + " sets nothing that needs your trust" })
	}
	needsPrompt := decision == "" && review.Trust != api.TrustGranted
	// Before a prompt, print the changes to stderr, so that they are visible even if stdout is redirected.
	if needsPrompt && (a.outputJSON || isTerminal(os.Stdin)) {
		fmt.Fprint(os.Stderr, describeReview(review))
	} else if !a.outputJSON {
		fmt.Print(describeReview(review))
	}
	if needsPrompt {
		if decision, err = promptTrust(); err != nil {
			return err
		}
	}
	if decision != "" {
		if err := review.Decide(dirs, decision); err != nil {
			return err
		}
	}
	return a.printReply(review, func() string {
		return map[api.Trust]string{
			api.TrustGranted:   "trusted: these settings apply, and a change to them needs a new decision",
			api.TrustIgnored:   "ignored: the project's requests run without these settings",
			api.TrustUndecided: "undecided: the project's requests fail until you decide",
		}[review.Trust]
	})
}

func describeReview(review *config.Review) string {
	var builder strings.Builder
	fmt.Fprintf(&builder, "%s changes these settings:\n\n", textutil.SanitizeLine(review.File))
	for _, change := range review.Changes {
		line := change.Path + " = " + change.NewValue
		if change.NewValue == "" {
			line = "drops " + change.Path + " = " + change.OldValue
		} else if change.OldValue != "" && change.OldValue != change.NewValue {
			line += " (instead of " + change.OldValue + ")"
		}
		fmt.Fprintf(&builder, "  %s\n", textutil.SanitizeLine(line))
		if change.Risk != "" {
			fmt.Fprintf(&builder, "      ! %s\n", change.Risk)
		}
	}
	return builder.String() + "\n"
}

func promptTrust() (api.Trust, error) {
	undecidedErr := api.Errorf(api.UntrustedProject, "nothing was decided")
	if !isTerminal(os.Stdin) {
		return "", undecidedErr.WithHint("there is no terminal for a prompt: the user can give --yes " +
			"to accept these settings, or --ignore to continue without them")
	}
	fmt.Fprint(os.Stderr, "Trust them? [y]es, [i]gnore them, or [N]o: ")
	input, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	switch strings.ToLower(strings.TrimSpace(input)) {
	case "y", "yes":
		return api.TrustGranted, nil
	case "i", "ignore":
		return api.TrustIgnored, nil
	}
	return "", undecidedErr.WithHint("to continue without these settings: webagentd trust --ignore")
}
