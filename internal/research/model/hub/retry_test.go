package hub

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/research/model"
	"webagentd/internal/test/testkit"
	"webagentd/upstream"
)

func TestInstallRetriesAndResumes(t *testing.T) {
	const content = "0123456789abcdefghij"
	respondWithStatus := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
		}
	}
	truncateResponse := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = io.WriteString(w, content[:8])
	}
	ignoreRange := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }
	for name, test := range map[string]struct {
		firstResponses []http.HandlerFunc
		expectedRanges []string
		expectedError  string
	}{
		"rate limit":      {[]http.HandlerFunc{respondWithStatus(429), respondWithStatus(408)}, []string{"", "", ""}, ""},
		"reset":           {[]http.HandlerFunc{truncateResponse, respondWithStatus(503)}, []string{"", "bytes=8-", "bytes=8-"}, ""},
		"range ignored":   {[]http.HandlerFunc{truncateResponse, ignoreRange}, []string{"", "bytes=8-"}, ""},
		"permanent error": {[]http.HandlerFunc{respondWithStatus(403)}, []string{""}, "HTTP 403"},
		"retry limit":     {slices.Repeat([]http.HandlerFunc{respondWithStatus(429)}, 9), make([]string, 6), "HTTP 429"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var ranges []string
			endpoint := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				index := len(ranges)
				ranges = append(ranges, r.Header.Get("Range"))
				if index < len(test.firstResponses) {
					test.firstResponses[index](w, r)
					return
				}
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
			})
			route, err := upstream.New(upstream.Options{})
			testkit.RequireNoError(t, err)
			defer route.CloseIdleConnections()
			file := model.File{
				Name:   "weights",
				Size:   int64(len(content)),
				SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))),
			}
			release := model.Release{Name: "owner/name", Revision: "abc", Files: []model.File{file}}

			_, err = Source{Endpoint: endpoint, Route: route}.Install(t.Context(), release, filepath.Join(t.TempDir(), "model"))

			if (err == nil) != (test.expectedError == "") || !strings.Contains(fmt.Sprint(err), test.expectedError) {
				t.Errorf("got error %v, expected %q", err, test.expectedError)
			}
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(ranges, test.expectedRanges) {
				t.Errorf("got requests with ranges %q, expected %q", ranges, test.expectedRanges)
			}
		})
	}
}
