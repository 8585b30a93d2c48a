package service

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/base/paths"
)

func TestLaunchAgent(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	// This fake launchctl tracks only whether the agent is loaded.
	const launchctlScript = "#!/bin/sh\ncase $1 in print) [ -s \"$0.log\" ];; *) echo \"$*\" >>\"$0.log\";; esac\n"
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	requireNoError(os.WriteFile(filepath.Join(dir, "launchctl"), []byte(launchctlScript), 0o700))
	manager, err := newLaunchd(paths.ForHome(filepath.Join(dir, "R&D")))
	requireNoError(err)

	const executable = "/Applications/<Tools> & more/webagentd"
	agent := manager.BuildFiles(executable)[0]
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	requireNoError(xml.Unmarshal([]byte(agent.Content), &plist))
	if !slices.Equal(plist.Arguments, []string{executable, "serve"}) {
		t.Errorf("the agent runs %q", plist.Arguments)
	}

	if !strings.Contains(agent.Content, "<key>ProcessType</key><string>Interactive</string>") {
		t.Errorf("launchd would throttle this agent:\n%s", agent.Content)
	}

	requireNoError(os.MkdirAll(filepath.Dir(agent.Path), 0o700))
	requireNoError(os.WriteFile(agent.Path, []byte(agent.Content), 0o600))
	if otherManager, _ := newLaunchd(paths.Paths{}); !manager.IsInstalled() || otherManager.IsInstalled() {
		t.Error("IsInstalled must be true for the agent's home and false for any other")
	}
	requireNoError(manager.start(t.Context()))
	requireNoError(manager.start(t.Context()))
	requireNoError(manager.Disable(t.Context()))
	calls, _ := os.ReadFile(filepath.Join(dir, "launchctl.log"))
	expected := fmt.Sprintf("bootstrap gui/%[1]d %[2]s\nkickstart gui/%[1]d/webagentd\nbootout gui/%[1]d/webagentd\n",
		os.Getuid(), agent.Path)
	if string(calls) != expected {
		t.Errorf("launchctl ran with\n%s", calls)
	}
}

func TestActivateRetriesUntilAgentIsUnloaded(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	const launchctlScript = "#!/bin/sh\n[ $1 = bootstrap ] || exit 0\n[ -e \"$0.gone\" ] && exit 0\n" +
		": >\"$0.gone\"; echo 'Bootstrap failed: 5: Input/output error'; exit 5\n"
	if err := os.WriteFile(filepath.Join(dir, "launchctl"), []byte(launchctlScript), 0o700); err != nil {
		t.Fatal(err)
	}
	manager, _ := newLaunchd(paths.ForHome(dir))
	if err := manager.Activate(t.Context()); err != nil {
		t.Error(err)
	}
}
