package config

import (
	"log/slog"
	"strings"
	"testing"

	"webagentd/config/internal/configtest"
	"webagentd/config/internal/format"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

type testHome struct{ configtest.Home }

func newTestHome(t testing.TB, user, project string) *testHome {
	return &testHome{configtest.NewHome(t, user, project)}
}

var wrapBackends, assertContainsAll = configtest.WrapBackends, configtest.AssertContainsAll

func (h *testHome) saveDecision(decision api.Trust) {
	h.Helper()
	review, err := Load(h.Paths, h.Project).Review()
	testkit.RequireNoError(h, err)
	testkit.RequireNoError(h, review.Decide(h.Paths, decision))
}

func (h *testHome) loadSettings() *Settings {
	h.Helper()
	settings, err := Load(h.Paths, h.Project).Settings(nil)
	testkit.RequireNoError(h, err)
	return settings
}

// formatEffectiveSettings formats the settings that come from a file as "path=value", with short paths and unmasked
// secrets.
func (h *testHome) formatEffectiveSettings() string {
	var lines []string
	m := Load(h.Paths, h.Project).mergedConfig
	for _, setting := range m.ListSettings() {
		if value, isSet := m.Values[setting.Path]; isSet {
			setting.Value = value
		}
		if setting.Source != api.ScopeDefault {
			lines = append(lines, format.ShortenPath(setting.Path)+"="+setting.Text())
		}
	}
	return strings.Join(lines, " ")
}

func (h *testHome) newStore(env api.Variables) *Store {
	store := NewStore(h.Paths, env, slog.New(slog.DiscardHandler))
	h.Cleanup(store.Close)
	return store
}

func formatProblems(problems []api.Problem) string {
	var text strings.Builder
	for _, problem := range problems {
		text.WriteString(problem.Message + " | " + problem.Hint + "\n")
	}
	return text.String()
}
