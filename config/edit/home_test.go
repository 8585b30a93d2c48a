package edit

import (
	"log/slog"
	"strings"
	"testing"

	"webagentd/config"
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
	review, err := config.Load(h.Paths, h.Project).Review()
	testkit.RequireNoError(h, err)
	testkit.RequireNoError(h, review.Decide(h.Paths, decision))
}

func (h *testHome) loadSettings() *config.Settings {
	h.Helper()
	settings, err := config.Load(h.Paths, h.Project).Settings(nil)
	testkit.RequireNoError(h, err)
	return settings
}

// formatEffectiveSettings formats the settings that come from a file, with the values that `webagentd show` prints.
func (h *testHome) formatEffectiveSettings() string {
	var lines []string
	for _, setting := range config.Load(h.Paths, h.Project).Describe(nil).Settings {
		if setting.Source != api.ScopeDefault {
			lines = append(lines, format.ShortenPath(setting.Path)+"="+setting.Text())
		}
	}
	return strings.Join(lines, " ")
}

func (h *testHome) newStore(env api.Variables) *config.Store {
	store := config.NewStore(h.Paths, env, slog.New(slog.DiscardHandler))
	h.Cleanup(store.Close)
	return store
}
