package fetch

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestCopyFromOtherReleaseIsConvertedAgain(t *testing.T) {
	t.Parallel()
	s, options := newTestService(t)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		if r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
		} else {
			fmt.Fprint(w, "current conversion")
		}
	})
	request := Request{URL: site}
	_, err := s.Fetch(t.Context(), options, request)
	testkit.RequireNoError(t, err)
	r, err := s.resolveRequest(t.Context(), options, request)
	testkit.RequireNoError(t, err)
	stored, key := s.store.findCopy(r, source{method: api.MethodHTTP})
	for release, expected := range map[string]string{stored.ProgramVersion: "stored conversion", "": "current conversion"} {
		entry := *stored
		entry.ProgramVersion = release
		entry.Page = &page.Page{URL: stored.Page.URL, Content: "stored conversion"}
		s.store.cache.Put(key, &entry)
		result, err := s.Fetch(t.Context(), options, request)
		testkit.RequireNoError(t, err)
		if result.Page.Content != expected {
			t.Errorf("release %q: content = %q, expected %q", release, result.Page.Content, expected)
		}
	}
}

func TestInvalidateDeletesOnlyOutdatedCopies(t *testing.T) {
	t.Parallel()
	s, options := newTestService(t)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "30 seconds")
	})
	u, err := url.Parse(site + "/")
	testkit.RequireNoError(t, err)
	_, err = s.Fetch(t.Context(), options, Request{URL: site})
	testkit.RequireNoError(t, err)
	for current, expectsHit := range map[*page.Page]bool{{Content: "30 seconds"}: true, {Content: "90 seconds"}: false,
		nil: false} {
		s.Invalidate(t.Context(), options, u, current)
		result, err := s.Fetch(t.Context(), options, Request{URL: site})
		if err != nil || result.Cached != expectsHit {
			t.Errorf("after Invalidate(%+v): cached = %t, %v, expected %t", current, result.Cached, err, expectsHit)
		}
	}
}
