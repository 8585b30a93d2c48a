package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/model"
	"webagentd/ipc/api"
)

func newSettingsFormCommand(a *app) *cobra.Command {
	var shouldApply bool
	command := &cobra.Command{
		Use:   "settings",
		Short: "Change settings in an interactive menu",
		Long: `Shows the search, fetch, browser, network, ranking, cache and display settings in one menu. Enter edits the
selected setting, s saves, and Esc quits without saving. Tab switches between your user settings and the project's.
Only values that differ from the effective ones are written, and a secret is never written to a config file.`,
		Example: "  webagentd settings\n  webagentd settings --scope project",
		Args:    cobra.NoArgs,
	}
	scope := addScopeFlag(command)
	command.Flags().BoolVar(&shouldApply, "apply", false,
		"read a request body of /v1/settings/edit from stdin instead, for a front end with its own form")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if shouldApply {
			return a.applyEditBody(os.Stdin)
		}
		if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
			return api.Errorf(api.InvalidRequest, "the settings menu needs a terminal").
				WithHint("use `webagentd set` and `webagentd unset`")
		}
		return a.runSettingsMenu(command.Context(), scope())
	}
	return command
}

// applyEditBody applies the api.EditRequest that body contains as JSON.
func (a *app) applyEditBody(body io.Reader) error {
	var request api.EditRequest
	decoder := json.NewDecoder(io.LimitReader(body, api.MaxRequestBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return api.Errorf(api.InvalidRequest, "reading the edit from stdin: %w", err)
	}
	return a.editSettings(request)
}

// runSettingsMenu shows the menu for initialScope, or for the user scope if that is empty.
func (a *app) runSettingsMenu(ctx context.Context, initialScope api.Scope) error {
	dirs, err := paths.Find()
	if err != nil {
		return err
	}
	rowsByScope := map[api.Scope]menuRows{}
	for _, scope := range []api.Scope{api.ScopeUser, api.ScopeProject} {
		reply, err := callWithProgress(ctx, a, api.SettingsForm, api.FormRequest{Common: a.buildCommonFields(), Scope: scope})
		if err != nil {
			return err
		}
		rowsByScope[scope] = newMenuRows(reply.Fields, buildModelDownloadField(dirs))
	}
	menu := newSettingsMenu(rowsByScope, initialScope, a.applyEdit)
	_, err = tea.NewProgram(menu, tea.WithContext(ctx), tea.WithOutput(os.Stderr)).Run()
	if err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	if menu.reply == nil {
		a.printNotef("nothing was saved")
		return nil
	}
	if err := a.printEdit(menu.reply); err != nil || !menu.getCurrentRows().isModelDownloadRequested() {
		return err
	}
	return a.installModel(ctx)
}

// buildModelDownloadField returns the menu entry that downloads the default ranking model, or nil if that model is
// installed under dirs.
func buildModelDownloadField(dirs paths.Paths) *api.FormField {
	if !isModelMissing(dirs, "") {
		return nil
	}
	return &api.FormField{
		Path:  modelDownloadPath,
		Title: "Download the model",
		Value: "no",
		Help: "Downloads the default ranking model (" + textutil.FormatByteSize(
			model.DefaultRelease.Size(),
		) + ") after saving.",
		Choices: []api.Choice{{Value: "no", Label: "no"}, {Value: "yes", Label: "yes"}},
	}
}
