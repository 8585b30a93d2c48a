package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestInvalidSettingsCommandsWriteNothing(t *testing.T) {
	t.Parallel()
	const misplacedKey = "Zx81Lq9fSECRET"
	h := testkit.NewHome(t)
	configPath := filepath.Join(h.Paths.Config, "config.json")
	originalContent := readCompactFile(t, configPath)
	for commandLine, expected := range map[string]string{
		"set search.provider":                  "give a value",
		"set search.provider exa brave":        "takes one value",
		"set search.provider=exa brave":        "PATH=VALUE",
		"set --scope machine cache.maxMB 1":    "user or project",
		"set --add search.priorty exa":         "did you mean",
		"unset --all search.provider":          "--all alone",
		"settings":                             "needs a terminal",
		"trust":                                "no project file",
		"key set " + misplacedKey:              "not a service",
		"key " + misplacedKey:                  "expected set, list",
		"key set exa":                          "no value",
		"key set https://*.corp.example":       "wildcards",
		"key remove exa":                       "not saved",
		"key remove https://wiki.corp.example": "no headers",
		"key import exa":                       "not set in this shell",
	} {
		output := h.Run(strings.Fields(commandLine)...)
		if output.Status == 0 || !strings.Contains(output.Stderr, expected) || strings.Contains(output.Stderr, misplacedKey) {
			t.Errorf("%s: got %+v, expected a failure with %q", commandLine, output, expected)
		}
	}
	if actual := readCompactFile(t, configPath); actual != originalContent {
		t.Errorf("the config changed to %s", actual)
	}
	assertContainsAll(t, h.MustRun("key", "list"), "no keys are saved")
}

func TestProjectFlagSelectsProjectScope(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, `{"backends": {"search": {"fallback": "exa", "keyHeader": "K"}}}`)
	h.MustRun("unset", "--project", h.Project, "search.fallback")
	h.MustRun("unset", "--project", h.Project, "search.keyHeader")
	assertContainsAll(t, readCompactFile(t, projectConfigPath(h)), `"cleared":["search.fallback","search.keyHeader"]`)

	h.MustRun("set", "--project", h.Project, "--remove", "cleared", "search.fallback")
	assertContainsAll(t, readCompactFile(t, projectConfigPath(h)), `"cleared":["search.keyHeader"]`)
	assertContainsAll(t, readCompactFile(t, filepath.Join(h.Paths.Config, "config.json")), `"fallback":"exa"`)
}

func TestSchemaAndCompletionListSettings(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	publishedSchema, err := os.ReadFile(filepath.Join(testkit.FindRepositoryRoot(), "config/config.schema.json"))
	testkit.RequireNoError(t, err)
	if h.MustRun("show", "--schema") != string(publishedSchema) {
		t.Error("show --schema differs from config/config.schema.json")
	}
	assertContainsAll(t, h.MustRun("__complete", "set", ""), "search.provider\n", "network.allowHosts\n")
	assertContainsAll(t, h.MustRun("__complete", "set", "search.provider", ""), "hedged\n", "brave\n")
}
