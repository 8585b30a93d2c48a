// Package pi embeds the extension for the Pi coding agent.
package pi

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"

	"webagentd/ipc/api"
)

//go:embed webagentd.ts
var extensionSource []byte

// RenderExtension returns the extension's source, configured to start executable. home is the value of WEBAGENTD_HOME, or
// empty.
func RenderExtension(executable, home string) []byte {
	configJSON, _ := json.Marshal(map[string]any{ // marshaling strings cannot fail
		"executable": executable, "home": home, "variables": api.VariableNames(), "variablePrefix": api.VariablePrefix,
	})
	const declaration = "const installConfig: InstallConfig = "
	sourcePrefix, rest, _ := bytes.Cut(extensionSource, []byte(declaration))
	_, sourceSuffix, _ := bytes.Cut(rest, []byte("\n"))
	return slices.Concat(sourcePrefix, []byte(declaration), configJSON, []byte(";\n"), sourceSuffix)
}
