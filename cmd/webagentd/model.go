package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/model"
	"webagentd/ipc/api"
)

func newInstallModelCommand(a *app) *cobra.Command {
	downloadSize := textutil.FormatByteSize(model.DefaultRelease.Size())
	return &cobra.Command{
		Use:   "model",
		Short: "Download the model that ranks passages by meaning",
		Long: `Downloads ` + model.DefaultRelease.Name + ` (` + downloadSize + `, Apache-2.0) from the Hugging Face hub into the
cache directory, through the configured proxy, and checks it against pinned hashes. HF_ENDPOINT selects a mirror.
The model runs on this machine. Run this again to repair a damaged copy.`,
		Example: "  webagentd install model",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.installModel(command.Context()) },
	}
}

func (a *app) installModel(ctx context.Context) error {
	return callAndPrint(ctx, a, api.InstallModel, a.buildCommonFields(), func(reply *api.InstallModelReply) string {
		result := fmt.Sprintf("The ranking model %s at %s is up to date.", reply.Name, reply.Path)
		if reply.Downloaded {
			result = fmt.Sprintf("Installed the ranking model %s at %s.", reply.Name, reply.Path)
		}
		return strings.Join(append([]string{result}, reply.Caveats...), "\n")
	})
}

// promptToInstallModel prompts to download the ranking model. It requires interactive confirmation, so --yes does not start a
// download.
func (i *installer) promptToInstallModel(ctx context.Context) error {
	settings, err := config.Load(i.planner.Paths, "").Settings(nil)
	if err != nil {
		return nil // invalid settings also prevent the download, and doctor reports them
	}
	if !isModelMissing(i.planner.Paths, settings.Ranking.Model) {
		return nil
	}
	size := textutil.FormatByteSize(model.DefaultRelease.Size())
	canPrompt := !i.skipConfirmation && !i.dryRun && !i.outputJSON
	const prompt = "A small model finds more answers, by ranking passages by meaning on this machine.\nDownload it (%s)?"
	if canPrompt && promptYesNo(fmt.Sprintf(prompt, size)) {
		return i.installModel(ctx)
	}
	i.printNotef("to rank passages by meaning (a download of %s), run: webagentd install model", size)
	return nil
}

// isModelMissing reports whether modelSetting, a value of ranking.model, selects the default model and that model is
// not installed under dirs.
func isModelMissing(dirs paths.Paths, modelSetting string) bool {
	scorer := model.NewPool(dirs.Cache, model.DefaultRelease).Scorer(modelSetting)
	return errors.Is(scorer.CheckAvailable(), model.ErrNotInstalled)
}
