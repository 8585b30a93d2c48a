package reader

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"webagentd/fetch/convert"
	"webagentd/fetch/page"
	"webagentd/internal/base/backend"
	"webagentd/internal/test/testkit"
)

// fixture is one URL with the API responses that its reader requests. It is an http.RoundTripper that serves them.
type fixture struct {
	URL string
	// Responses starts with the primary response, without which the reader has no page.
	Responses []stubResponse
}

// stubResponse is the response to requests whose host and path match the pattern Request. Its body is JSON or Text.
type stubResponse struct {
	Request string
	Status  int // 200 if zero
	JSON    json.RawMessage
	Text    string
}

// loadFixtures returns the fixtures in testdata by name.
func loadFixtures(t *testing.T) map[string]fixture {
	paths, err := filepath.Glob("testdata/*.json")
	testkit.RequireNoError(t, err)
	fixtures := map[string]fixture{}
	for _, file := range paths {
		data, err := os.ReadFile(file)
		testkit.RequireNoError(t, err)
		var f fixture
		testkit.RequireNoError(t, json.Unmarshal(data, &f))
		fixtures[strings.TrimSuffix(filepath.Base(file), ".json")] = f
	}
	return fixtures
}

func (f fixture) RoundTrip(request *http.Request) (*http.Response, error) {
	stub := stubResponse{Status: http.StatusNotFound}
	for _, candidate := range f.Responses {
		if matches, _ := path.Match(candidate.Request, request.URL.Host+request.URL.Path); matches {
			stub = candidate
		}
	}
	body := io.MultiReader(bytes.NewReader(stub.JSON), strings.NewReader(stub.Text))
	return &http.Response{StatusCode: cmp.Or(stub.Status, http.StatusOK), Body: io.NopCloser(body)}, nil
}

// read runs the reader for f.URL against f.Responses, on a fake clock.
func (f fixture) read(t *testing.T) (result *page.Page, err error) {
	u, err := url.Parse(f.URL)
	testkit.RequireNoError(t, err)
	synctest.Test(t, func(t *testing.T) { result, err = FindSite(u).Read(t.Context(), newTestEnv(f), u) })
	return result, err
}

func newTestEnv(transport http.RoundTripper) Env {
	convertFile := func(ctx context.Context, body []byte, from *url.URL) (*page.Page, error) {
		source := convert.Source{Body: body, URL: from, ContentType: "text/plain; charset=utf-8", InRepository: true}
		return convert.File(ctx, source, "")
	}
	return Env{Transport: transport, Cooldowns: new(backend.Tracker[backend.Health]), Batches: new(Batches),
		Convert: convertFile}
}
