package install

import (
	"os"
	"path/filepath"
	"slices"

	"webagentd/internal/base/jsonedit"
)

// This file describes each MCP client. The logic that they share is in mcpclient.go.

func (m *Planner) newClaudeClient() mcpClient {
	return mcpClient{
		planner:       m,
		executables:   []string{"claude"},
		markerPath:    m.resolveDir("CLAUDE_CONFIG_DIR", ".claude"),
		config:        newJSONConfig(filepath.Join(m.resolveDir("CLAUDE_CONFIG_DIR"), ".claude.json"), "mcpServers"),
		defaultEntry:  serverEntry{"type": "stdio", "args": []string{"mcp"}},
		addCommand:    []string{"claude", "mcp", "add", "--transport", "stdio", "--scope", "user", serverName},
		removeCommand: []string{"claude", "mcp", "remove", "--scope", "user", serverName},
	}
}

func (m *Planner) newCodexClient() mcpClient {
	dir := m.resolveDir("CODEX_HOME", ".codex")
	return mcpClient{
		planner:       m,
		executables:   []string{"codex"},
		markerPath:    dir,
		config:        clientConfig{path: filepath.Join(dir, "config.toml"), format: tomlServers("mcp_servers")},
		defaultEntry:  serverEntry{"args": []string{"mcp"}},
		addCommand:    []string{"codex", "mcp", "add", serverName},
		removeCommand: []string{"codex", "mcp", "remove", serverName},
	}
}

func (m *Planner) newCursorClient() mcpClient {
	dir := filepath.Join(m.homeDir, ".cursor")
	return mcpClient{
		planner:     m,
		executables: []string{"cursor", "cursor-agent"},
		markerPath:  dir,
		config:      newJSONConfig(filepath.Join(dir, "mcp.json"), "mcpServers"),
		// Cursor may start servers in the home directory.
		defaultEntry: serverEntry{"type": "stdio", "args": []string{"mcp", "--project", "${workspaceFolder}"}},
	}
}

// newVSCodeClient uses the file that VS Code's Copilot harness shares with Copilot CLI. The profile's mcp.json
// belongs to the deprecated Local harness.
func (m *Planner) newVSCodeClient() mcpClient {
	profileDir := filepath.Join(m.configDir, "Code", "User")
	return mcpClient{
		planner:       m,
		executables:   []string{"code"},
		markerPath:    profileDir,
		config:        newJSONConfig(filepath.Join(m.resolveDir("COPILOT_HOME", ".copilot"), "mcp-config.json"), "mcpServers"),
		legacyConfigs: []clientConfig{newJSONConfig(filepath.Join(profileDir, "mcp.json"), "servers")},
		defaultEntry:  serverEntry{"type": "stdio", "args": []string{"mcp"}, "tools": []string{"*"}},
		// Release 0.1.0 wrote these arguments. VS Code does not start a server with a variable that it cannot resolve.
		obsoleteArguments: []any{"--project", "${workspaceFolder}"},
	}
}

func (m *Planner) newZedClient() mcpClient {
	dir := filepath.Join(m.homeDir, ".config", "zed") // Zed uses this path on macOS too
	if xdgDir := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "zed"); filepath.IsAbs(xdgDir) && pathExists(xdgDir) {
		dir = xdgDir
	}
	return mcpClient{
		planner:      m,
		executables:  []string{"zeditor"}, // "zed" is also the name of the ZFS event daemon
		markerPath:   dir,
		config:       newJSONConfig(filepath.Join(dir, "settings.json"), "context_servers"),
		defaultEntry: serverEntry{"args": []string{"mcp"}},
	}
}

func (m *Planner) newGeminiClient() mcpClient {
	settingsPath := filepath.Join(m.resolveDir("GEMINI_CLI_HOME"), ".gemini", "settings.json")
	return mcpClient{
		planner:      m,
		executables:  []string{"gemini"},
		markerPath:   settingsPath, // the directory is shared with Antigravity
		config:       newJSONConfig(settingsPath, "mcpServers"),
		defaultEntry: serverEntry{"args": []string{"mcp"}},
	}
}

func (m *Planner) newAntigravityClient() mcpClient {
	dir := filepath.Join(m.homeDir, ".gemini", "config")
	return mcpClient{
		planner:      m,
		executables:  []string{"agy"},
		markerPath:   dir,
		config:       newJSONConfig(filepath.Join(dir, "mcp_config.json"), "mcpServers"),
		defaultEntry: serverEntry{"args": []string{"mcp"}},
	}
}

// newOpenCodeClient uses mcp.servers if the file already has that OpenCode 2 layout. Otherwise it uses mcp, which
// both versions read.
func (m *Planner) newOpenCodeClient() mcpClient {
	dir := filepath.Join(m.resolveDir("XDG_CONFIG_HOME", ".config"), "opencode") // OpenCode uses this path on macOS too
	jsonPath := filepath.Join(dir, "opencode.json")
	jsoncPath := filepath.Join(dir, "opencode.jsonc")
	jsonConfigs := listOpenCodeConfigs(jsonPath)
	jsoncConfigs := listOpenCodeConfigs(jsoncPath)
	configs := slices.Concat(jsonConfigs, jsoncConfigs)
	// OpenCode reads both files, and opencode.jsonc takes precedence.
	if pathExists(jsoncPath) && !slices.ContainsFunc(jsonConfigs, clientConfig.hasEntry) {
		configs = jsoncConfigs
	}
	return mcpClient{
		planner:        m,
		executables:    []string{"opencode"},
		markerPath:     dir,
		config:         configs[0],
		legacyConfigs:  configs[1:],
		defaultEntry:   serverEntry{"type": "local", "command": []any{serverName, "mcp"}},
		environmentKey: "environment",
	}
}

// listOpenCodeConfigs returns the server lists that the file at path can have, the preferred one first.
func listOpenCodeConfigs(path string) []clientConfig {
	configs := []clientConfig{newJSONConfig(path, "mcp")}
	text, _ := os.ReadFile(path) // mcpClient reports an unreadable file
	document, err := jsonedit.Parse(text)
	if err != nil || document.Get("mcp", "servers") == nil {
		return configs
	}
	return slices.Insert(configs, 0, newJSONConfig(path, "mcp", "servers"))
}
