package e2e

import (
	"regexp"
	"testing"

	"webagentd/internal/base/version"
	"webagentd/internal/test/testkit"
)

func TestUsageErrorExitsWithTwoWithoutDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	for _, args := range [][]string{
		{"serch"}, {"search"}, {"fetch"}, {"explore"}, {"status", "extra"}, {"status", "--nope"},
		{"status", "--timeout", "soon"}, {"status", "--project", "/no/such/folder"}, {"completion", "tcsh"},
	} {
		output := h.Run(args...)
		if output.Status != 2 || output.Stdout != "" {
			t.Errorf("%q: got %+v", args, output)
		}
		assertContainsAll(t, output.Stderr, "webagentd: hint: see: webagentd")
	}
	if !isSocketRemoved(h) {
		t.Error("a daemon was started")
	}
}

func TestFailureExitsWithOneAndPrintsHint(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	forbiddenAddress := "http://" + testkit.ListenForbidden(t)
	output := h.Run("fetch", forbiddenAddress)
	if output.Status != 1 || output.Stdout != "" {
		t.Errorf("got %+v", output)
	}
	assertContainsAll(t, output.Stderr, "webagentd: hint: ", "allowRanges")
	assertContainsAll(t, h.Run("fetch", "--json", forbiddenAddress).Stdout, `{"error":{"code":"address_refused"`)
}

func TestEveryCommandHelpHasExample(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	listedCommands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(h.MustRun("--help"), -1)
	if len(listedCommands) < 20 {
		t.Fatalf("help lists only %d commands", len(listedCommands))
	}
	for _, match := range listedCommands {
		if name := match[1]; name != "help" {
			assertContainsAll(t, h.MustRun(name, "--help"), "Examples:", "webagentd "+name)
		}
	}
	assertContainsAll(t, h.MustRun("version"), version.Current)
	assertContainsAll(t, h.MustRun("completion", "bash"), "__start_webagentd")
}
