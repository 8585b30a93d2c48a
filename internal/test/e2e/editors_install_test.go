package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// installHome is a test home whose PATH contains only binDir.
type installHome struct {
	*testkit.Home
	t               *testing.T
	userDir, binDir string
}

func newInstallHome(t *testing.T, config ...string) *installHome {
	if runtime.GOOS != "linux" {
		t.Skip("these tests use the clients' Linux paths")
	}
	h := &installHome{Home: testkit.NewHome(t, config...), t: t, binDir: testkit.TempDir(t)}
	h.userDir = lookupHomeEnv(h.Home, "HOME")
	h.Env = append(h.Env, "PATH="+h.binDir, "XDG_RUNTIME_DIR="+testkit.TempDir(t))
	return h
}

// installFakeCommand writes script to h.binDir as name. calls returns the arguments of each invocation.
func (h *installHome) installFakeCommand(name, script string) (calls func() string) {
	path := filepath.Join(h.binDir, name)
	testkit.WriteFile(h.t, path, "#!/bin/sh\necho \"$*\" >>\"$0.log\"\n"+script+"\n")
	testkit.RequireNoError(h.t, os.Chmod(path, 0o700))
	return func() string {
		log, _ := os.ReadFile(path + ".log")
		return string(log)
	}
}

// readAllFiles returns the content of every file under userDir, by relative path.
func (h *installHome) readAllFiles() map[string]string {
	files := map[string]string{}
	homeFS := os.DirFS(h.userDir)
	testkit.RequireNoError(h.t, fs.WalkDir(homeFS, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := fs.ReadFile(homeFS, path)
			files[path] = string(content)
		}
		return err
	}))
	return files
}

func (h *installHome) runWithInput(input string, args ...string) testkit.Output {
	command := h.Command(args...)
	command.Stdin = strings.NewReader(input)
	return testkit.Run(h.t, command)
}

func (h *installHome) assertFiles(step string, expected map[string]string) {
	h.t.Helper()
	if actual := h.readAllFiles(); !maps.Equal(actual, expected) {
		h.t.Fatalf("%s, the files are\n%q\nexpected\n%q", step, actual, expected)
	}
}

func TestInstallIsConfirmedIdempotentAndReversible(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	originalContent := map[string]string{
		".claude.json":                    "{\n  \"numStartups\": 3\n}\n",
		".claude/settings.json":           "{}",
		".codex/config.toml":              "# mine\nmodel = \"x\"\n\n[mcp_servers.other]\ncommand = \"other\" # why\n",
		".cursor/mcp.json":                "{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"other\"}\r\n\t}\r\n}\r\n",
		".config/Code/User/mcp.json":      "{\n    /* none yet */\n    \"inputs\": []\n}\n",
		".config/zed/settings.json":       "// Zed settings\n{\n  \"theme\": \"One Dark\", // mine\n}\n",
		".copilot/mcp-config.json":        "{\n  /* none yet */\n  \"other\": 1\n}\n",
		".gemini/config/mcp_config.json":  "{\n  \"mcpServers\": {\n    \"other\": {}\n  }\n}\n",
		".gemini/settings.json":           "{\n  \"ui\": {\"theme\": \"GitHub\"}\n}\n",
		".config/opencode/opencode.jsonc": "{\n  \"model\": \"x\" // mine\n}\n",
		".pi/agent/settings.json":         `{"packages": ["npm:pi-web-agent"]}`,
	}
	for path, content := range originalContent {
		testkit.WriteFile(t, filepath.Join(h.userDir, path), content)
	}

	assertContainsAll(t, h.MustRun("install", "--dry-run"),
		"would add webagentd to "+h.userDir+"/.config/zed/settings.json", "context_servers", "pi remove")
	for _, input := range []string{"n\n", ""} {
		output := h.runWithInput(input, "install")
		assertContainsAll(t, output.Stdout+output.Stderr, ".cursor/mcp.json", "Go ahead?", "--yes")
		if output.Status != 1 {
			t.Errorf("exit status %d after the answer %q", output.Status, input)
		}
	}
	h.assertFiles("without consent", originalContent)

	assertContainsAll(t, h.runWithInput("y\n", "install").Stdout, "done: ")
	installedFiles := h.readAllFiles()
	for path, parts := range map[string][]string{
		".claude.json":                      {"numStartups", `"mcpServers"`, `"stdio"`},
		".codex/config.toml":                {"# mine", "# why", "[mcp_servers.webagentd]"},
		".cursor/mcp.json":                  {`"other"`, "${workspaceFolder}"},
		".copilot/mcp-config.json":          {"/* none yet */", `"mcpServers"`, `"stdio"`},
		".gemini/config/mcp_config.json":    {`"other"`, `"mcp"`},
		".config/zed/settings.json":         {"// Zed settings", "// mine", `"context_servers"`},
		".gemini/settings.json":             {"GitHub", `"mcpServers"`},
		".config/opencode/opencode.jsonc":   {"// mine", `"local"`, `"environment"`, `"mcp"`},
		".pi/agent/extensions/webagentd.ts": {"web_explore", "EXA_API_KEY"},
	} {
		assertContainsAll(t, installedFiles[path], append(parts, testkit.GetBinaryPath(), h.Paths.Home)...)
	}

	assertContainsNone(t, installedFiles[".copilot/mcp-config.json"], "workspaceFolder")
	assertContainsNone(t, installedFiles[".config/Code/User/mcp.json"], "webagentd")
	assertContainsNone(t, h.MustRun("install"), "done", "would")
	h.assertFiles("after a second install", installedFiles)
	h.MustRun("uninstall", "--dry-run")
	h.assertFiles("after a dry uninstall", installedFiles)
	h.MustRun("uninstall", "--yes")
	h.assertFiles("after uninstall", originalContent)
}

func TestInstallUpdatePreservesUserFields(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	dotfile := filepath.Join(h.userDir, "dotfiles/mcp.json")
	testkit.WriteFile(t, dotfile, `{"mcpServers": {"webagentd": {"command": "/old/webagentd",
		"args": ["mcp", "--tools", "web_explore"], /* narrow */ "env": {"EXA_API_KEY": "secret"}}}}`)
	testkit.RequireNoError(t, os.Mkdir(h.userDir+"/.cursor", 0o700))
	testkit.RequireNoError(t, os.Symlink(dotfile, h.userDir+"/.cursor/mcp.json"))
	testkit.WriteFile(t, h.userDir+"/.codex/config.toml",
		"[mcp_servers.webagentd]\ncommand = \"/old/webagentd\"\ntool_timeout_sec = 90\n\n# next\n[tui]\nanimations = false\n")

	assertContainsNone(t, h.MustRun("install", "cursor", "--dry-run"), "secret")
	h.MustRun("install", "cursor", "codex")
	files := h.readAllFiles()
	assertContainsAll(t, files["dotfiles/mcp.json"], testkit.GetBinaryPath(), `"--tools"`, "/* narrow */", `"secret"`)
	assertContainsAll(t, files[".codex/config.toml"], testkit.GetBinaryPath(), "tool_timeout_sec = 90",
		"# next\n[tui]\nanimations = false\n")
	assertContainsNone(t, files["dotfiles/mcp.json"]+files[".codex/config.toml"], "/old/")
}

func TestInstallMovesLegacyVSCodeEntry(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	h.Env = append(h.Env, "COPILOT_HOME="+h.userDir+"/copilot")
	const legacyFile, file = ".config/Code/User/mcp.json", "copilot/mcp-config.json"
	const legacyText = `{"servers": {"other": {}, "webagentd": {"type": "stdio", "command": "/old/webagentd",
		"args": ["mcp", "--project", "${workspaceFolder}", "--tools", "web_fetch"]}}}`
	testkit.WriteFile(t, filepath.Join(h.userDir, legacyFile), legacyText)
	h.MustRun("install", "vscode")
	assertContainsAll(t, strings.Join(strings.Fields(h.readAllFiles()[file]), ""), `["mcp","--tools","web_fetch"]`,
		testkit.GetBinaryPath())
	assertContainsAll(t, h.readAllFiles()[legacyFile], `"other"`)
	assertContainsNone(t, h.readAllFiles()[legacyFile], "webagentd")
	assertContainsAll(t, h.MustRun("install", "vscode"), "nothing to change")

	testkit.WriteFile(t, filepath.Join(h.userDir, legacyFile), legacyText)
	h.MustRun("uninstall", "--yes")
	assertContainsNone(t, h.readAllFiles()[file]+h.readAllFiles()[legacyFile], "webagentd")
}

func TestInstallFollowsOpenCode2Layout(t *testing.T) {
	t.Parallel()
	const file = ".config/opencode/opencode.json"
	const entry = `"webagentd": {"type": "local", "command": ["/old/webagentd", "mcp"]}`
	for name, members := range map[string]string{
		"no entry":        `"servers": {"other": {}}`,
		"converted entry": `"servers": {"other": {}, ` + entry + `}`,
		"duplicate entry": `"servers": {"other": {}, ` + entry + `}, ` + entry,
	} {
		h := newInstallHome(t)
		testkit.WriteFile(t, filepath.Join(h.userDir, file), `{"mcp": {`+members+`}}`)
		h.MustRun("install", "opencode")
		var parsedConfig struct {
			MCP map[string]map[string]struct{ Command []string }
		}
		testkit.RequireNoError(t, json.Unmarshal([]byte(h.readAllFiles()[file]), &parsedConfig))
		if command := parsedConfig.MCP["servers"]["webagentd"].Command; len(parsedConfig.MCP) != 1 ||
			command[0] != testkit.GetBinaryPath() {
			t.Errorf("%s: after install: %s", name, h.readAllFiles()[file])
		}
		h.MustRun("uninstall", "opencode")
		h.assertFiles("after uninstall", map[string]string{file: `{"mcp": {"servers": {"other": {}}}}` + "\n"})
	}
}

func TestInstallDetectsAntigravityWithoutGemini(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	h.installFakeCommand("agy", "")
	testkit.WriteFile(t, h.userDir+"/.gemini/antigravity-cli/settings.json", "{}")
	output := h.MustRun("install", "--dry-run")
	assertContainsAll(t, output, "antigravity would add webagentd to "+h.userDir+"/.gemini/config/mcp_config.json")
	assertContainsNone(t, output, ".gemini/settings.json")
}

func TestInstallSkipsUneditableFiles(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	uneditableFiles := map[string]string{
		".cursor/mcp.json":   "{\n  \"mcpServers\": {",
		".codex/config.toml": "mcp_servers = { other = { command = \"other\" } }\n",
	}
	for path, content := range uneditableFiles {
		testkit.WriteFile(t, filepath.Join(h.userDir, path), content)
	}
	output := h.Run("install", "cursor", "codex", "zed")
	assertContainsAll(t, output.Stderr, ".cursor/mcp.json: line 3", ".codex/config.toml", "not changed")
	if output.Status != 1 {
		t.Errorf("exit status %d", output.Status)
	}
	const zed = ".config/zed/settings.json"
	uneditableFiles[zed] = h.readAllFiles()[zed]
	assertContainsAll(t, uneditableFiles[zed], "context_servers")
	h.assertFiles("after a failure", uneditableFiles)
	if output := h.Run("install", "emacs"); output.Status != 2 {
		t.Errorf("exit status %d for an unknown client", output.Status)
	}
}

func TestInstallUsesClientCommand(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	claude := h.installFakeCommand("claude", "")
	codex := h.installFakeCommand("codex", `echo "the disk is full" >&2; exit 1`)
	h.MustRun("install", "--dry-run")
	if calls := claude() + codex(); calls != "" {
		t.Errorf("a dry run ran %s", calls)
	}
	assertContainsAll(t, h.Run("install", "claude", "codex").Stderr, "codex: ", "the disk is full")
	h.MustRun("uninstall", "claude")
	expectedArguments := "webagentd --env WEBAGENTD_HOME=" + h.Paths.Home + " -- " + testkit.GetBinaryPath() + " mcp\n"
	assertContainsAll(t, claude(), "mcp add --transport stdio --scope user "+expectedArguments,
		"mcp remove --scope user webagentd\n")
	assertContainsAll(t, codex(), "mcp add "+expectedArguments)
	h.assertFiles("with the clients' commands on PATH", nil)
}

func TestInstallCopiesGoRunExecutable(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	temporaryPath := filepath.Join(testkit.TempDir(t), "go-build123")
	testkit.RequireNoError(t, os.Link(testkit.GetBinaryPath(), temporaryPath))
	mustRunCommand(t, newUserCommand(h.Home, temporaryPath, "install", "zed"))
	copiedPath := h.userDir + "/.local/bin/webagentd"
	assertContainsAll(t, h.readAllFiles()[".config/zed/settings.json"], copiedPath)
	assertContainsAll(t, mustRunCommand(t, newUserCommand(h.Home, copiedPath, "version")), "webagentd ")
}

func TestInstallRecordsXDGDirectories(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	// The enable step fails, so that install does not connect to the real user's daemon socket.
	systemctl := h.installFakeCommand("systemctl", `[ "$2" != enable ]`)
	h.Env = append(h.Env, "WEBAGENTD_HOME=", "XDG_CONFIG_HOME="+h.userDir+"/dotfiles", "XDG_CACHE_HOME="+h.userDir+"/.cache/")
	h.Run("install", "codex", "service")
	assertContainsAll(t, systemctl(), "link --force "+h.userDir+"/dotfiles/systemd/user/webagentd.socket")
	for _, path := range []string{".codex/config.toml", "dotfiles/systemd/user/webagentd.service"} {
		assertContainsAll(t, h.readAllFiles()[path], "XDG_CONFIG_HOME", h.userDir+"/dotfiles")
		assertContainsNone(t, h.readAllFiles()[path], "XDG_CACHE_HOME")
	}
	assertContainsAll(t, h.MustRun("install", "codex"), "nothing to change")
}
