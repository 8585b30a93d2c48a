package e2e

import (
	"os"
	"os/exec"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestStartFailureInReadOnlySandboxNamesTheFix(t *testing.T) {
	t.Parallel()
	unshare := testkit.RequireProgram(t, "unshare")
	if exec.Command(unshare, "-m", "true").Run() != nil {
		t.Skip("creating a mount namespace requires root")
	}
	home := testkit.NewHome(t)
	testkit.RequireNoError(t, os.MkdirAll(home.Paths.State, 0o700))
	runInSandbox := func(readOnlyDir string) testkit.Output {
		script := `mount --bind -o ro "$0" "$0" && exec "$@"`
		command := home.Command("status")
		command.Path = unshare
		command.Args = append([]string{unshare, "-m", "sh", "-c", script, readOnlyDir}, command.Args...)
		return testkit.Run(t, command)
	}

	for _, dir := range []string{home.Paths.Home, home.Paths.State} {
		assertContainsAll(t, runInSandbox(dir).Stderr, "read-only file system", "outside the sandbox",
			"webagentd install service")
	}

	home.MustRun("status")
	if output := runInSandbox(home.Paths.Home); output.Status != 0 {
		t.Errorf("the sandboxed client did not use the daemon that was started outside: %+v", output)
	}
}
