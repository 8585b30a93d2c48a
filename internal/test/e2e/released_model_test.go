package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
)

// The repository contains no model weights, so the fixture lists the installed files with their checksums.
func TestModelFromSecondReleaseIsUsed(t *testing.T) {
	t.Parallel()
	requireModelKernels(t)
	modelDir := testkit.RequireModel(t)
	h := testkit.NewHome(t)
	checksums, err := os.ReadFile("testdata/released/0.2.0/model.sha256")
	testkit.RequireNoError(t, err)
	for line := range strings.Lines(string(checksums)) {
		path := filepath.Join(h.Paths.Home, strings.Fields(line)[1])
		testkit.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.RequireNoError(t, os.Symlink(filepath.Join(modelDir, filepath.Base(path)), path))
	}
	verifyCommand := exec.Command(testkit.RequireProgram(t, "sha256sum"), "--check")
	verifyCommand.Dir = h.Paths.Home
	verifyCommand.Stdin = strings.NewReader(string(checksums))
	mustRunCommand(t, verifyCommand)

	h.Serve()
	assertContainsAll(t, h.MustRun("install", "model"), "up to date")
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/html", string(samples.GenerateArticle("maxAttempts", 50))))
	assertContainsAll(t, h.MustRun("fetch", site, "--query", samples.Question), samples.FormatAnswer("maxAttempts"))
	if !testkit.Process(h.PID).HasMapping(".int8") {
		t.Error("the query did not load the model")
	}
}
