package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// tmuxSession is an 80x24 terminal that runs a shell script.
type tmuxSession struct {
	t    *testing.T
	home *testkit.Home
	tmux string
}

// startTmuxSession runs script, in which $0 is the webagentd binary.
func startTmuxSession(t *testing.T, h *testkit.Home, script string) *tmuxSession {
	session := &tmuxSession{t: t, home: h, tmux: testkit.RequireProgram(t, "tmux")}
	session.runTmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script+"; cat", testkit.GetBinaryPath())
	t.Cleanup(func() { session.runTmux("kill-server") })
	return session
}

func (s *tmuxSession) runTmux(args ...string) string {
	socketPath := filepath.Join(s.home.Paths.Home, "tmux")
	command := exec.Command(s.tmux, append([]string{"-u", "-f", "/dev/null", "-S", socketPath}, args...)...)
	command.Env = s.home.Env
	command.Dir = s.home.Project
	return testkit.Run(s.t, command).Stdout
}

// waitAndSend waits until the screen shows text, sends keys, and returns the screen with its white space collapsed.
func (s *tmuxSession) waitAndSend(text string, keys ...string) (screen string) {
	s.t.Helper()
	defer func() {
		if !strings.Contains(screen, text) {
			s.t.Logf("the screen is:\n%s", s.runTmux("capture-pane", "-p"))
		}
	}()
	testkit.WaitUntil(s.t, text, func() bool {
		screen = strings.Join(strings.Fields(strings.ReplaceAll(s.runTmux("capture-pane", "-p"), "┃", "")), " ")
		return strings.Contains(screen, text)
	})
	s.runTmux(append([]string{"send-keys"}, keys...)...)
	return screen
}

func repeatKey(key string, count int, next ...string) []string {
	return append(slices.Repeat([]string{key}, count), next...)
}

func readCompactFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	return strings.Join(strings.Fields(string(text)), "")
}

func TestSettingsMenuEditsProjectScope(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t,
		`{"backends": {"proxy": {"url": "127.0.0.1:9", "password": "stored"}, "network": {"denyHosts": ["user.test"]}}}`)
	terminal := startTmuxSession(t, h, `"$0" key set exa && "$0" settings`)
	terminal.waitAndSend("(hidden)", "hunter2", "Enter")
	assertContainsAll(t, terminal.waitAndSend("user settings", "Tab"), "Denied hosts user.test", "Ranking model")
	assertContainsNone(t, terminal.waitAndSend("project settings", "Enter"), "user.test", "Ranking model")
	terminal.waitAndSend("> duckduckgo", repeatKey("Up", 10, "Enter", "Down", "Enter")...)
	terminal.waitAndSend("SearXNG URL For example", "http://me:hunter2@127.0.0.1:9", "Enter")
	terminal.waitAndSend("writes no secret", "C-u", "http://127.0.0.1:9", "Enter", "Down", "Down", "Enter")
	terminal.waitAndSend("> off", "Down", "Enter", "Down", "Enter")
	assertContainsNone(t, terminal.waitAndSend("Fanout providers Select", "x", "Enter", "Tab"), "brave")
	terminal.waitAndSend("before switching the scope", repeatKey("Down", 4, "Enter")...)
	terminal.waitAndSend("Proxy URL The upstream", append([]string{"C-u", "Enter"}, repeatKey("Down", 3, "Enter")...)...)
	terminal.waitAndSend("private hosts For example", "localhost:3000", "Enter", "Down", "Down", "Enter")
	terminal.waitAndSend("Denied hosts These hosts", "project.test", "Enter", "Down", "Down", "Down", "Enter")
	terminal.waitAndSend("certificates The path", "absent.pem", "Enter", "s")
	terminal.waitAndSend("Not saved", "Enter")
	terminal.waitAndSend("certificates The path", "C-u", "Enter", "s")
	assertContainsNone(t, terminal.waitAndSend("saved "+projectConfigPath(h), "Enter"), "hunter2")

	expected := `{"backends":{"search":{"provider":"searxng",` +
		`"baseUrl":"http://127.0.0.1:9","fanout":{"mode":"on","providers":["exa"]}},` +
		`"network":{"allowHosts":["localhost:3000"],"denyHosts":["project.test"]},"cleared":["proxy.url"]}}`
	trust := testkit.MustCall(h, api.Config, api.Common{Project: h.Project}).Trust
	if actual := readCompactFile(t, projectConfigPath(h)); actual != expected || trust != api.TrustGranted {
		t.Errorf("\n     got %s, %s\nexpected %s, trusted", actual, trust, expected)
	}
}

func TestSettingsMenuDiscardsAndSavesUserScope(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, `{"backends": {"network": {"caFile": "ca.pem"}}}`)
	testkit.RequireNoError(t, os.Rename(testkit.NewCA(t).File, filepath.Join(h.Paths.Config, "ca.pem")))
	configFile := filepath.Join(h.Paths.Config, "config.json")
	originalContent := readCompactFile(t, configFile)
	h.Env = append(h.Env, "HF_ENDPOINT="+testkit.ServeEndpoint(t, newProviderErrorHandler(404, "")))
	terminal := startTmuxSession(t, h, `"$0" settings; read x; "$0" settings`)
	disableModel := func() {
		terminal.waitAndSend("user settings", repeatKey("Up", 5, "Enter")...)
		terminal.waitAndSend("Ranking model Leave it empty", "off", "Enter")
	}

	disableModel()
	terminal.waitAndSend("Ranking model * off", "q")
	terminal.waitAndSend("unsaved changes", "Escape")
	terminal.waitAndSend("nothing was saved", "Enter")
	if actual := readCompactFile(t, configFile); actual != originalContent {
		t.Errorf("discarding changed the file to %s", actual)
	}

	disableModel()
	terminal.waitAndSend("Ranking model * off", "Down", "Enter")
	terminal.waitAndSend("> no", "Down", "Enter", "s")
	terminal.waitAndSend("downloading the model")
	expected := strings.TrimSuffix(originalContent, "}") + `,"ranking":{"model":"off"}}`
	if actual := readCompactFile(t, configFile); actual != expected {
		t.Errorf("\n     got %s\nexpected %s", actual, expected)
	}
}
