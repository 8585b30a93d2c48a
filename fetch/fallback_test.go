package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/fetch/load"
	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const (
	shellHTML    = `<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>`
	botCheckHTML = `<!doctype html><title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>`
)

var articleHTML = "<!doctype html><title>Notes</title><article><p>" +
	strings.Repeat("The content that was requested. ", 20) + "</p></article>"

func newTestService(t *testing.T) (*Service, Options) {
	s := NewService(t.TempDir(), func() int64 { return 0 })
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowRanges: []string{testkit.PublicIP}}})
	testkit.RequireNoError(t, err)
	t.Cleanup(s.Close)
	return s, Options{Guard: g}
}

// stubResponse is the fixed response of a test site or a stub browser.
type stubResponse struct {
	status int
	html   string
	err    error
}

func (s stubResponse) newBrowser(renderCount *atomic.Int64) load.RenderFunc {
	return func(_ context.Context, r headless.Request) (headless.RenderResult, error) {
		renderCount.Add(1)
		return headless.RenderResult{URL: r.URL, Status: s.status, HTML: []byte(s.html)}, s.err
	}
}

func (s stubResponse) startSite(t *testing.T, requestCount *atomic.Int64) string {
	return testkit.ServeSite(t, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		w.Header().Set("Cache-Control", "max-age=600")
		w.WriteHeader(s.status)
		_, _ = io.WriteString(w, s.html)
	})
}

func TestFetchFallbackOrder(t *testing.T) {
	t.Parallel()
	s, options := newTestService(t)
	var (
		article       = stubResponse{status: 200, html: articleHTML}
		forbidden     = stubResponse{status: 403, html: articleHTML}
		notFound      = stubResponse{status: 404, html: articleHTML}
		shell         = stubResponse{status: 200, html: shellHTML}
		botCheck      = stubResponse{status: 403, html: botCheckHTML}
		botCheck200   = stubResponse{status: 200, html: botCheckHTML}
		noBrowser     = stubResponse{err: headless.ErrNoBrowser}
		notHTML       = stubResponse{err: headless.ErrNotPage}
		crash         = stubResponse{err: errcode.Errorf(errcode.BackendFailed, "it crashed")}
		invalidConfig = stubResponse{err: errcode.Errorf(errcode.InvalidConfig, "no such file")}
		auto          = Request{}
		never         = Request{Render: api.RenderNever}
		always        = Request{Render: api.RenderAlways}
	)
	for name, c := range map[string]struct {
		site, browser stubResponse
		request       Request
		renderCount   int64
		expected      string // the method or error code, then a substring of the caveats or the hint
	}{
		"article":                     {article, article, auto, 0, "http"},
		"error page":                  {forbidden, article, auto, 0, "http_status"},
		"shell":                       {shell, article, auto, 1, "headless"},
		"shell, never":                {shell, article, never, 0, "http JavaScript"},
		"shell, raw":                  {shell, article, Request{Raw: true}, 0, "http"},
		"shell, empty after render":   {shell, shell, auto, 1, "headless no text"},
		"shell, no browser":           {shell, noBrowser, auto, 1, "http install browser"},
		"shell, browser crash":        {shell, crash, auto, 1, "backend_failed"},
		"shell, invalid browser path": {shell, invalidConfig, auto, 1, "invalid_config"},
		"shell, rendered 404":         {shell, notFound, auto, 1, "http_status"},
		"bot check passed":            {botCheck, article, auto, 1, "headless"},
		"bot check with status 200":   {botCheck200, article, auto, 1, "headless"},
		"bot check, rendered 404":     {botCheck, stubResponse{status: 404}, auto, 1, "http_status"},
		"bot check not passed":        {botCheck, botCheck, auto, 1, "blocked"},
		"bot check, never":            {botCheck, article, never, 0, "blocked render always"},
		"bot check, no browser":       {botCheck, noBrowser, auto, 1, "blocked install browser"},
		"always":                      {article, article, always, 1, "headless"},
		"always, no browser":          {article, noBrowser, always, 1, "no_backend install browser"},
		"always, not HTML":            {article, notHTML, always, 1, "http"},
	} {
		var requestCount, renderCount atomic.Int64
		c.request.URL = c.site.startSite(t, &requestCount)
		options.Browser = c.browser.newBrowser(&renderCount)
		result, err := s.Fetch(t.Context(), options, c.request)
		var outcome, detail string
		if err == nil {
			outcome = string(result.Page.Method)
			detail = fmt.Sprint(result.Caveats, result.Page.Caveats)
		} else {
			outcome = string(errcode.CodeOf(err))
			detail = errcode.AsError(err).Hint
		}
		maxRequests := int64(1)
		if c.site.status == 403 || c.site.html == botCheckHTML {
			maxRequests = 2 // includes the retry with webagentd's User-Agent
		}
		expectedOutcome, expectedDetail, _ := strings.Cut(c.expected, " ")
		if outcome != expectedOutcome || !strings.Contains(detail, expectedDetail) {
			t.Errorf("%s: got %s, %s (%v), expected %s", name, outcome, detail, err, c.expected)
		}
		if renderCount.Load() != c.renderCount || requestCount.Load() > maxRequests {
			t.Errorf("%s: %d requests and %d renders", name, requestCount.Load(), renderCount.Load())
		}
	}
}

func TestRenderAutoReusesUnrenderedCopy(t *testing.T) {
	t.Parallel()
	s, options := newTestService(t)
	for html, needsBrowser := range map[string]bool{articleHTML: false, shellHTML: true} {
		var requestCount, renderCount atomic.Int64
		site := stubResponse{status: 200, html: html}.startSite(t, &requestCount)
		options.Browser = stubResponse{status: 200, html: articleHTML}.newBrowser(&renderCount)
		firstResult, err := s.Fetch(t.Context(), options, Request{URL: site, Render: api.RenderNever})
		testkit.RequireNoError(t, err)
		secondResult, err := s.Fetch(t.Context(), options, Request{URL: site})
		testkit.RequireNoError(t, err)
		if firstResult.NeedsBrowser != needsBrowser || secondResult.NeedsBrowser || secondResult.Cached == needsBrowser ||
			requestCount.Load() != 1 {
			t.Errorf("got %+v, then %+v, after %d requests", firstResult, secondResult, requestCount.Load())
		}
	}
}
