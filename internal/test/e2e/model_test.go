package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/research/model"
	"webagentd/internal/research/model/kernel"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func getModelDoctorCheck(t *testing.T, h *testkit.Home) string {
	t.Helper()
	for _, check := range testkit.MustCall(h, api.Doctor, api.Common{}).Checks {
		if check.Name == "ranking model" {
			return fmt.Sprint(check.Status, ": ", check.Message, "; ", check.Fix)
		}
	}
	t.Fatal("doctor has no check for the model")
	return ""
}

var noSearchResults = testkit.NewStaticHandler("application/json", `{"results": []}`)

// configureFastDoctor disables the browser and selects engine as the provider, so that doctor runs quickly.
func configureFastDoctor(h *testkit.Home, engine string) {
	h.MustRun("set", "headless.provider=off", "search.provider=searxng", "search.baseUrl="+engine)
}

func requireModelKernels(t *testing.T) {
	if len(kernel.ListSupportedSets()) == 0 {
		t.Skip("this processor cannot run the ranking model")
	}
}

func TestInstallModel(t *testing.T) {
	t.Parallel()
	requireModelKernels(t)
	modelDir := testkit.RequireModel(t)
	var downloadCount atomic.Int32
	h := startProxiedHome(t, func(w http.ResponseWriter, r *http.Request) {
		dir, name := path.Split(r.URL.Path)
		switch {
		case r.Host == "huggingface.co" && dir == "/"+model.DefaultRelease.Name+"/resolve/"+model.DefaultRelease.Revision+"/":
			http.Redirect(w, r, "https://files.example/"+name, http.StatusFound)
		case dir == "/engine/":
			noSearchResults(w, r)
		case r.Host == "files.example":
			downloadCount.Add(1)
			http.ServeFile(w, r, filepath.Join(modelDir, name))
		default:
			http.NotFound(w, r)
		}
	}, "huggingface.co", "files.example")
	configureFastDoctor(h, "https://files.example/engine")
	dir := model.DefaultRelease.Dir(h.Paths.Cache)

	assertContainsAll(t, getModelDoctorCheck(t, h), "info: not installed", "webagentd install model")
	assertContainsAll(t, h.MustRun("install", "model"), "Installed", dir)
	assertContainsAll(t, h.MustRun("install", "model"), "up to date")
	h.MustRun("cache", "clear")
	assertContainsAll(t, getModelDoctorCheck(t, h), "ok ("+dir)

	testkit.RequireNoError(t, os.Truncate(filepath.Join(dir, "tokenizer.json"), 1000))
	assertContainsAll(t, getModelDoctorCheck(t, h), "failed", "tokenizer.json is damaged", "install model")
	h.MustRun("set", "ranking.model", "off")
	assertContainsAll(t, h.MustRun("install", "model"), "Installed", "not used while ranking.model")
	if n := downloadCount.Load(); n != 4 {
		t.Errorf("three files and one repair took %d downloads", n)
	}
}

func TestModelIsDownloadedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	requireModelKernels(t)
	var requestCount atomic.Int32
	mirror := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		_, _ = io.WriteString(w, "<html>Sign in to this network")
	})
	h := newInstallHome(t)
	h.Env = append(h.Env, "HF_ENDPOINT="+mirror)
	testkit.WriteFile(t, filepath.Join(h.userDir, ".cursor", "mcp.json"), "{}")
	for _, args := range [][]string{{"--dry-run"}, {"--yes"}, {}} {
		assertContainsAll(t, h.runWithInput("n\n", append([]string{"install"}, args...)...).Stderr,
			"run: webagentd install model")
	}
	assertContainsNone(t, h.runWithInput("y\n", "install", "cursor").Stderr, "model")
	if n := requestCount.Load(); n != 0 {
		t.Fatalf("install sent %d requests without confirmation", n)
	}
	output := h.runWithInput("y\n", "install")
	assertContainsAll(t, output.Stderr, "Download it (87.1 MB)?",
		"config.json from "+strings.TrimPrefix(mirror, "http://")+" is damaged")
	if output.Status != 1 {
		t.Errorf("the command exited with %d", output.Status)
	}
	h.MustRun("set", "ranking.model", "off")
	assertContainsNone(t, h.runWithInput("y\n", "install").Stderr, "model")
}

func TestProjectCannotSetModel(t *testing.T) {
	t.Parallel()
	requireModelKernels(t)
	h := testkit.Start(t, `{"ranking": {"model": "mine"}}`)
	configureFastDoctor(h, testkit.ServeEndpoint(t, noSearchResults))
	userModelConfig := filepath.Join(h.Paths.Config, "mine", "config.json")
	assertContainsAll(t, getModelDoctorCheck(t, h), "failed", userModelConfig, "no such file",
		"ranking.model must name a directory")

	assertContainsAll(t, h.Run("set", "ranking.model", "/theirs", "--scope", "project").Stderr, "a project can never choose")
	testkit.WriteFile(t, projectConfigPath(h), `{"ranking": {"model": "/theirs"}}`)
	h.MustRun("trust", "--yes")
	assertContainsAll(t, h.Run("doctor").Stdout, userModelConfig, "ignored ranking.model")

	h.MustRun("set", "ranking.model", "OFF")
	assertContainsAll(t, getModelDoctorCheck(t, h), "info: off")
}
