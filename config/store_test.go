package config

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func buildFallbackConfig(provider string) string {
	return wrapBackends(`"search": {"fallback": "` + provider + `"}`)
}

func TestInvalidFileKeepsLastValidSettings(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", "")
	store := h.newStore(nil)
	file := BuildUserFilePath(h.Paths)
	const deletedMarker = "(gone)"
	for i, step := range []struct{ text, expected, problem string }{
		{"", "", ""},
		{"{", "invalid_config", "line 2"},
		{"", "invalid_config", "line 2"},
		{deletedMarker, "", ""},
		{buildFallbackConfig("exa"), "exa", ""},
		{buildFallbackConfig("bing"), "exa", "last valid settings stay in use"},
		{"", "exa", "is empty"},
		{deletedMarker, "exa", "is missing"},
		{buildFallbackConfig("brave"), "brave", ""},
		{"{}", "", ""},
	} {
		testkit.WriteFile(t, file+".new", step.text)
		if step.text == deletedMarker {
			testkit.RequireNoError(t, os.Remove(file))
		} else {
			testkit.RequireNoError(t, os.Rename(file+".new", file))
		}
		AwaitRecheck()
		settings, err := store.GetSettings(h.Project, nil)
		actual := string(errcode.CodeOf(err))
		problems := formatProblems(store.ListProblems(h.Project))
		if err == nil {
			actual = settings.Search.Fallback
		}
		assertContainsAll(t, problems, step.problem)
		if actual != step.expected || step.problem == "" && problems != "" {
			t.Errorf("step %d: got %q with %q, expected %q", i, actual, problems, step.expected)
		}
	}
}

func TestCheckPresentFailsDuringSave(t *testing.T) {
	t.Parallel()
	denyHostsConfig := wrapBackends(`"network": {"denyHosts": ["d"]}`)
	h := newTestHome(t, denyHostsConfig, denyHostsConfig)
	store := h.newStore(nil)
	store.Snapshot(h.Project)
	for scope, file := range map[api.Scope]string{api.ScopeUser: BuildUserFilePath(h.Paths), api.ScopeProject: h.ProjectFile()} {
		testkit.WriteFile(t, file, "")
		if err := store.CheckPresent(h.Project, scope); errcode.CodeOf(err) != errcode.InvalidConfig {
			t.Errorf("%s: got %v", scope, err)
		}
		testkit.WriteFile(t, file, denyHostsConfig)
		testkit.RequireNoError(t, store.CheckPresent(h.Project, scope))
	}
}

func TestSubdirectoriesShareLastValidSettings(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", wrapBackends(`"network": {"denyHosts": ["d"]}`))
	store := h.newStore(nil)
	store.Snapshot(h.Project)
	testkit.RequireNoError(t, os.RemoveAll(filepath.Dir(h.ProjectFile())))
	settings, err := store.GetSettings(filepath.Join(h.Project, "new"), nil)
	if err != nil || len(settings.Network.HostListLayers) != 1 || settings.Project != h.Project {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestDeletingUndecidedFileRejectsIt(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", buildFallbackConfig("exa"))
	store := h.newStore(nil)
	_, firstErr := store.GetSettings(h.Project, nil)
	testkit.RequireNoError(t, os.Remove(h.ProjectFile()))
	AwaitRecheck()
	if _, secondErr := store.GetSettings(h.Project, nil); errcode.CodeOf(firstErr) != errcode.UntrustedProject ||
		secondErr != nil {
		t.Errorf("got %v, then %v", firstErr, secondErr)
	}
}

// No request is made between an edit and the listener's call, so only the watcher can detect the edit.
func TestWatcherDetectsEverySaveMethod(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", "")
	store := h.newStore(nil)
	file := BuildUserFilePath(h.Paths)
	dotfile := filepath.Join(testkit.TempDir(t), "dotfile.json")
	store.Snapshot(h.Project)
	var lastNotified atomic.Pointer[Settings]
	store.OnChange(func() {
		if settings, err := store.GetSettings(h.Project, nil); err == nil {
			lastNotified.Store(settings)
		}
	})
	waitUntil := func(description string, condition func(*Settings) bool) {
		testkit.WaitUntil(t, description, func() bool { return lastNotified.Load() != nil && condition(lastNotified.Load()) })
	}
	replaceFile := func(name, text string) {
		testkit.WriteFile(t, name+"~", text)
		testkit.RequireNoError(t, os.Rename(name+"~", name))
	}
	for i, saveFile := range []func(text string){
		func(text string) { testkit.WriteFile(t, file, text) }, // also creates the directory
		func(text string) { testkit.WriteFile(t, file, text) },
		func(text string) { replaceFile(file, text) },
		func(text string) {
			testkit.RequireNoError(t, os.RemoveAll(h.Paths.Config))
			testkit.WriteFile(t, file, text)
		},
		func(text string) {
			testkit.WriteFile(t, dotfile, text)
			testkit.RequireNoError(t, os.Remove(file))
			testkit.RequireNoError(t, os.Symlink(dotfile, file))
		},
		func(text string) { replaceFile(dotfile, text) },
		func(text string) { testkit.WriteFile(t, dotfile, text) },
	} {
		saveFile(fmt.Sprintf(`{"cache": {"maxMB": %d}}`, i))
		waitUntil(fmt.Sprint("save ", i), func(s *Settings) bool { return s.Cache.MaxMB == i })
	}
	replaceFile(BuildCredentialsPath(h.Paths), "EXA_API_KEY=k")
	waitUntil("the credentials", func(s *Settings) bool { return s.Variables["EXA_API_KEY"] == "k" })
	replaceFile(h.ProjectFile(), buildFallbackConfig("exa"))
	h.saveDecision(api.TrustGranted)
	waitUntil("the project", func(s *Settings) bool { return s.Search.Fallback == "exa" })
}

func TestIdleProjectsAreEvicted(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", "{}")
	store := h.newStore(nil)
	for i := range maxDirs + 10 {
		store.Snapshot(filepath.Join(h.Project, fmt.Sprint(i)))
	}
	store.mu.Lock()
	if store.snapshotsByDir.Len() != maxDirs {
		t.Errorf("%d directories are cached", store.snapshotsByDir.Len())
	}
	for _, v := range store.snapshotsByDir.Values() {
		v.usedAt = time.Now().Add(-evictionTimeout)
	}
	store.mu.Unlock()
	if watchedFiles, hasProjects := store.reload(); hasProjects || len(watchedFiles) != 3 {
		t.Errorf("still watching %v", watchedFiles)
	}
}

func BenchmarkGetSettings(b *testing.B) {
	h := newTestHome(b, buildFallbackConfig("exa"), `{"presentation": {"defaultMode": "verbose"}}`)
	store := h.newStore(nil)
	for name, request := range map[string]api.Variables{"plain": nil, "variables": {"EXA_API_KEY": "k", "HTTPS_PROXY": "p:1"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = store.GetSettings(h.Project, request)
			}
		})
	}
	b.Run("recheck", func(b *testing.B) {
		files := newSourceSet(h.Paths, nil)
		for b.Loop() {
			files.refreshAll(h.Project)
		}
	})
}
