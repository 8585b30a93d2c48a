package config

import (
	"os"
	"path/filepath"
	"testing"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const caFileSetting = `"network": {"caFile": "ca.pem"}`

func (h *testHome) generateRootsPEM() string { return h.ReadFile(testkit.NewCA(h).File) }

func TestTrustCoversCAFileContent(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", wrapBackends(caFileSetting))
	file := filepath.Join(h.Project, "ca.pem")
	originalRoots := h.generateRootsPEM()
	replacementRoots := h.generateRootsPEM()
	testkit.WriteFile(t, file, originalRoots)
	h.saveDecision(api.TrustGranted)
	store := h.newStore(nil)
	assertRoots := func(step, roots string, code errcode.Code) {
		t.Helper()
		AwaitRecheck()
		settings, err := store.GetSettings(h.Project, nil)
		if errcode.CodeOf(err) != code ||
			err == nil && (settings.Network.RootCertificates != roots || settings.Network.CAFile != file) {
			t.Errorf("%s: got %+v, %v", step, settings, err)
		}
	}
	assertRoots("trusted", originalRoots, "")
	testkit.WriteFile(t, h.ProjectFile(), "{")
	testkit.WriteFile(t, file, replacementRoots)
	assertRoots("swapped behind a broken file", originalRoots, "")
	testkit.WriteFile(t, h.ProjectFile(), wrapBackends(caFileSetting))
	assertRoots("swapped", "", errcode.UntrustedProject)
	h.saveDecision(api.TrustGranted)
	assertRoots("trusted again", replacementRoots, "")
	testkit.RequireNoError(t, os.Remove(file))
	assertRoots("gone", replacementRoots, "")
	assertContainsAll(t, formatProblems(store.ListProblems(h.Project)), "caFile: expected a PEM file", file, "last valid")
}

func TestRootsReloadWithCAFile(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, wrapBackends(caFileSetting), wrapBackends(`"cleared": ["network.caFile"]`))
	store := h.newStore(nil)
	roots := h.generateRootsPEM()
	if _, err := store.GetSettings("", nil); errcode.CodeOf(err) != errcode.InvalidConfig {
		t.Errorf("without the file: %v", err)
	}
	testkit.WriteFile(t, filepath.Join(h.Paths.Config, "ca.pem"), roots)
	h.saveDecision(api.TrustGranted)
	for project, expected := range map[string]string{"": roots, h.Project: ""} {
		if settings, err := store.GetSettings(project, nil); err != nil || settings.Network.RootCertificates != expected {
			t.Errorf("in %q: got %+v, %v", project, settings, err)
		}
	}
}
