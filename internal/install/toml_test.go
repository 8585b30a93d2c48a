package install

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTOMLInstallThenUninstallRestoresTheFile(t *testing.T) {
	fragments := []string{
		"# a comment\n", "\n", "[mcp_servers]\n", "[mcp_servers.webagentd2]\ncommand = \"other\" # why\n",
		"[tui]\nkeys = [\n  [\"a\"],\n]\n", "[profiles.\"a b\"]\nnote = \"\"\"\n[not a table]\n\"\"\"\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		originalText := strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(fragments), rapid.ID).Draw(t, "pieces"), "")
		command := rapid.String().Draw(t, "command")
		servers := tomlServers("mcp_servers")
		installedText, err := servers.writeEntry([]byte(originalText),
			serverEntry{"command": command, "env": map[string]any{"A": "b"}})
		if entry, _ := servers.readEntry(installedText); err != nil || entry["command"] != command {
			t.Fatalf("installed %q, %v", installedText, err)
		}
		if restoredText, err := servers.writeEntry(installedText, nil); err != nil || string(restoredText) != originalText {
			t.Fatalf("restored %q, %v", restoredText, err)
		}
	})
}
