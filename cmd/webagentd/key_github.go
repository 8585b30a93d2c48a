package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

const (
	gitHubTokenVariable = "GITHUB_TOKEN"
	gitHubCLITimeout    = 20 * time.Second // gh may block on the system keyring
)

// readGitHubCLIToken returns gh's token for github.com, or "" if gh is not installed or not signed in.
func readGitHubCLIToken() string {
	ctx, cancel := context.WithTimeout(context.Background(), gitHubCLITimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", "github.com").Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

// promptToImportGitHubCLIToken prompts to add gh's token to changes, unless a GitHub token is set or saved in dirs. Without a
// terminal, it prints the command that imports the token.
func (a *app) promptToImportGitHubCLIToken(dirs paths.Paths, changes api.Variables) {
	savedVariables, _ := config.ReadSavedVariables(dirs)
	if savedVariables[gitHubTokenVariable] != "" || os.Getenv(gitHubTokenVariable) != "" {
		return
	}
	token := readGitHubCLIToken()
	switch {
	case token == "":
	case !isTerminal(os.Stdin):
		a.printNotef("gh is signed in to GitHub; to save its token too, run: webagentd key import github")
	case promptYesNo("gh is signed in to GitHub. Save its token, so that agents can read your private repositories?"):
		changes[gitHubTokenVariable] = token
	}
}
