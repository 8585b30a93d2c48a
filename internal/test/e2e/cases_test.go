package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// pageCase is the want.json of a directory under testdata/cases: an input and its expected result. The
// directory's other files are served under their names.
type pageCase struct {
	Description string `json:"why"`
	caseReply
	Path          string         // the URL path of Input; the default is its file name
	Replies       []caseReply    // matched in order, before the embedded caseReply
	URL           string         // the requested path; the default is Path
	Request       map[string]any // additional fields of the fetch request
	NeedsBrowser  bool           `json:"browser"`
	HasGoldenFile bool           `json:"golden"` // the whole reply must equal the file reply.golden

	// These are checked against the title, the content and each caveat after "CAVEAT", or else against "ERROR code:"
	// and the error's other fields. In a pattern, a dot matches a line feed.
	Contains    []string
	NotContains []string `json:"lacks"`
	Matches     []string
	NotMatches  []string `json:"lacksMatch"`
}

// caseReply is the response to requests for RequestPath whose Accept header contains Accept. An empty value matches
// every request.
type caseReply struct {
	RequestPath string `json:"on"`
	Accept      string
	Input       string // the name of the file that contains the response body
	Body        string // the response body, if Input is empty
	ContentType string
	Status      int
	Headers     map[string]string
	DelayMS     int
}

func TestCasesProduceExpectedReplies(t *testing.T) {
	t.Parallel()
	runCases(t, testkit.Start(t), api.RenderNever)
}

func TestCasesProduceExpectedRepliesInBrowser(t *testing.T) {
	t.Parallel()
	runCases(t, startBrowserHome(t, "chromium-headless-shell"), api.RenderAuto)
}

func runCases(t *testing.T, h *testkit.Home, render api.Render) {
	files, err := filepath.Glob("testdata/cases/*/want.json")
	testkit.RequireNoError(t, err)
	for _, file := range files {
		c := readCase(t, file)
		dir := filepath.Dir(file)
		if c.NeedsBrowser == (render == api.RenderNever) {
			continue
		}
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			request := map[string]any{"maxChars": 0, "render": render, "timeout": testkit.Timeout.Seconds()}
			origin := testkit.ServeSite(t, c.newHandler(dir))
			request["url"] = origin + cmp.Or(c.URL, c.RequestPath)
			maps.Copy(request, c.Request)
			actual := fetchAsText(t, h, request)
			c.checkReply(t, actual)
			if c.HasGoldenFile {
				golden.Assert(t, filepath.Join(dir, "reply.golden"), strings.ReplaceAll(actual, origin, "http://site.test")+"\n")
			}
		})
	}
}

func readCase(t *testing.T, file string) (c pageCase) {
	source, err := os.Open(file)
	testkit.RequireNoError(t, err)
	defer source.Close()
	decoder := json.NewDecoder(source)
	decoder.DisallowUnknownFields() // otherwise a misspelled assertion key would be ignored
	testkit.RequireNoError(t, decoder.Decode(&c))
	c.RequestPath = "/" + cmp.Or(c.Path, c.Input)
	return c
}

func (c pageCase) newHandler(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, reply := range append(c.Replies[:len(c.Replies):len(c.Replies)], c.caseReply) {
			if (reply.RequestPath == "" || reply.RequestPath == r.URL.Path) &&
				strings.Contains(r.Header.Get("Accept"), reply.Accept) {
				reply.writeResponse(w, dir)
				return
			}
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}
}

func (reply caseReply) writeResponse(w http.ResponseWriter, dir string) {
	body := []byte(reply.Body)
	if reply.Input != "" {
		var err error
		if body, err = os.ReadFile(filepath.Join(dir, reply.Input)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	time.Sleep(time.Duration(reply.DelayMS) * time.Millisecond)
	w.Header().Set("Content-Type", reply.ContentType)
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = w.Write(body)
}

func fetchAsText(t *testing.T, h *testkit.Home, request map[string]any) string {
	body, err := json.Marshal(request)
	testkit.RequireNoError(t, err)
	_, text := h.SendRaw(http.MethodPost, "/v1/fetch", string(body))
	var reply struct {
		Title, Content string
		Caveats        []string
		Error          map[string]any
	}
	testkit.RequireNoError(t, json.Unmarshal([]byte(text), &reply))
	if reply.Error != nil {
		return fmt.Sprintf("ERROR %v: %v", reply.Error["code"], reply.Error)
	}
	return strings.Join(append([]string{reply.Title + "\n" + reply.Content}, reply.Caveats...), "\nCAVEAT ")
}

func (c pageCase) checkReply(t *testing.T, actual string) {
	assertContainsAll(t, actual, c.Contains...)
	assertContainsNone(t, actual, c.NotContains...)
	for shouldMatch, patterns := range map[bool][]string{true: c.Matches, false: c.NotMatches} {
		for _, pattern := range patterns {
			if regexp.MustCompile("(?s)"+pattern).MatchString(actual) != shouldMatch {
				t.Errorf("expected a match of /%s/ to be %v in:\n%s", pattern, shouldMatch, actual)
			}
		}
	}
	if t.Failed() {
		t.Log(c.Description)
	}
}
