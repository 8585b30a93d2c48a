package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"webagentd/internal/test/testkit"
)

// runLoopbackCheck runs the check command, which opens no connection, on an address that any valid settings refuse.
func runLoopbackCheck(h *testkit.Home) string {
	output := h.Run("check", "--json", "http://"+testkit.ForbiddenIP)
	return output.Stdout + output.Stderr
}

func TestEmptiedConfigDoesNotFallBackToDefaults(t *testing.T) {
	t.Parallel()
	const denyHostsConfig = `{"backends": {"network": {"denyHosts": ["example.test"]}}}`
	for name, c := range map[string]struct{ file, text, emptyContent string }{
		"user":        {"config.json", denyHostsConfig, "{}"},
		"credentials": {"credentials", "HTTPS_PROXY=127.0.0.1:9\n", "# none"},
		"project":     {".webagentd/config.json", denyHostsConfig, "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.NewHome(t)
			file := filepath.Join(h.Paths.Config, c.file)
			if name == "project" {
				file = filepath.Join(h.Project, c.file)
			}
			assertAfterRestart := func(expected ...string) {
				t.Helper()
				assertContainsAll(t, runLoopbackCheck(h), expected...)
				h.MustRun("stop")
			}
			for _, step := range []struct{ text, expected string }{
				{"", "loopback"}, {c.text, "loopback"},
				{"", "is empty, but it previously had settings"}, {" \r\n", "invalid_config"},
				{c.emptyContent, "loopback"}, {"", "loopback"},
			} {
				testkit.WriteFile(t, file, step.text)
				assertAfterRestart(step.expected)
			}

			target := filepath.Join(testkit.TempDir(t), "dotfile")
			testkit.RequireNoError(t, os.Remove(file))
			testkit.RequireNoError(t, os.Symlink(target, file))
			assertAfterRestart("invalid_config", target+", which does not exist")
			testkit.WriteFile(t, target, c.text)
			assertAfterRestart("loopback")
		})
	}
}

func TestDanglingConfigDirectoryIsInvalid(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	testkit.RequireNoError(t, os.Symlink(filepath.Join(h.Project, "unmounted"), filepath.Join(h.Project, ".webagentd")))
	assertContainsAll(t, runLoopbackCheck(h), "invalid_config", "unmounted, which does not exist")
}
