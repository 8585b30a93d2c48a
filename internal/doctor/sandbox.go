package doctor

import (
	"context"

	"webagentd/config"
	"webagentd/internal/sandbox"
	"webagentd/ipc/api"
)

// checkSandbox sets up the sandbox of `run` without a command. A failure is a warning, since only `run` needs it.
func (s Dependencies) checkSandbox(context.Context) []checkResult {
	const name = "sandbox"
	warning, err := sandbox.Probe(sandbox.Options{
		Paths: s.Paths, UserConfigFiles: config.ListUserFiles(s.Paths), SecretFiles: config.ListSecretFiles(s.Paths),
	})
	switch {
	case err != nil:
		return newResultList(newErrorResult(name, name, api.CheckWarning, err))
	case warning != "":
		return newResultList(newResult(name, api.CheckWarning, "%s", warning))
	}
	return newResultList(newResult(name, api.CheckOK, "`webagentd run` can confine a command"))
}
