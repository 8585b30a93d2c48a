package hub

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/research/model"
	"webagentd/internal/test/testkit"
	"webagentd/upstream"
)

// fakeHub serves a release of two files under a path prefix, and redirects each download as the real hub does.
type fakeHub struct {
	Source
	release model.Release
	dir     string

	mu             sync.Mutex
	contentByName  map[string]string
	requestedNames []string
}

var testWeights = strings.Repeat("w", 3<<20)

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{release: model.Release{Name: "owner/name", Revision: "abc"}, dir: filepath.Join(t.TempDir(), "models", "name")}
	h.contentByName = map[string]string{"config": "{}", "weights": testWeights}
	for _, name := range []string{"config", "weights"} {
		content := h.contentByName[name]
		h.release.Files = append(h.release.Files,
			model.File{Name: name, Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	}
	h.Endpoint = testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		dir, name := path.Split(r.URL.Path)
		switch content, found := h.contentByName[name]; {
		case dir == "/mirror/owner/name/resolve/abc/":
			http.Redirect(w, r, "/blobs/"+name, http.StatusFound)
		case dir == "/blobs/" && found:
			h.requestedNames = append(h.requestedNames, name)
			_, _ = io.WriteString(w, content)
		default:
			http.NotFound(w, r)
		}
	}) + "/mirror/"
	var err error
	h.Route, err = upstream.New(upstream.Options{})
	testkit.RequireNoError(t, err)
	t.Cleanup(h.Route.CloseIdleConnections)
	return h
}

func (h *fakeHub) mustInstall(t *testing.T, expectedSent ...string) {
	t.Helper()
	h.requestedNames = nil
	downloaded, err := h.Install(t.Context(), h.release, h.dir)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil || downloaded != (len(expectedSent) > 0) || !slices.Equal(h.requestedNames, expectedSent) {
		t.Fatalf("got %v, %v after downloading %v; expected %v", downloaded, err, h.requestedNames, expectedSent)
	}
	if content, _ := os.ReadFile(filepath.Join(h.dir, "weights")); string(content) != testWeights {
		t.Fatal("the weights are not the published ones")
	}
}

func TestInstallDownloadsMissingAndCorruptFiles(t *testing.T) {
	h := newFakeHub(t)
	h.mustInstall(t, "config", "weights")
	h.mustInstall(t)
	testkit.WriteFile(t, filepath.Join(h.dir, "weights"), "x"+testWeights[1:])
	h.mustInstall(t, "weights")
}

func TestFailedDownloadInstallsNothing(t *testing.T) {
	for _, c := range []struct {
		contentByName, expected string
		code                    errcode.Code
	}{
		{testWeights[1:] + "x", "SHA-256", errcode.BackendFailed},
		{testWeights + "w", "SHA-256", errcode.BackendFailed},
		{"<html>Sign in", "the file has 13 of its 3145728 bytes", errcode.BackendFailed},
		{"", "HTTP 404", errcode.HTTPStatus},
	} {
		h := newFakeHub(t)
		h.contentByName["weights"] = c.contentByName
		if c.contentByName == "" {
			delete(h.contentByName, "weights")
		}
		_, err := h.Install(t.Context(), h.release, h.dir)
		if errcode.CodeOf(err) != c.code ||
			!strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
		if remainingFiles, _ := filepath.Glob(h.dir + "*/*"); !slices.Equal(remainingFiles, []string{h.dir + ".new/config"}) {
			t.Errorf("the files %v remain", remainingFiles)
		}
		h.mu.Lock()
		h.contentByName["weights"] = testWeights
		h.mu.Unlock()
		h.mustInstall(t, "weights")
	}
}

func TestInstallReportsProgress(t *testing.T) {
	h := newFakeHub(t)
	var progressLines []string
	_, err := h.Install(
		progress.WithListener(t.Context(), func(line string) { progressLines = append(progressLines, line) }),
		h.release, h.dir)
	testkit.RequireNoError(t, err)
	progressText := strings.Join(progressLines, "\n")
	if !strings.Contains(progressText, "#----------------] 1 of 3 MB") || !strings.HasSuffix(progressText, "#] 3 of 3 MB") ||
		len(progressLines) > 6 {
		t.Errorf("the progress output is:\n%s", progressText)
	}
}

func TestInvalidEndpointError(t *testing.T) {
	for _, endpoint := range []string{"mirror.example", "file:///etc", "http://"} {
		_, err := Source{Endpoint: endpoint}.Install(t.Context(), model.Release{}, t.TempDir())
		if errcode.CodeOf(err) != errcode.InvalidConfig || !strings.Contains(err.Error(), EndpointVariable) {
			t.Errorf("%s: got %v", endpoint, err)
		}
	}
}
