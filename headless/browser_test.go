package headless

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/version"
	"webagentd/internal/test/testkit"
)

func newTestBrowser(t *testing.T, idleTimeout time.Duration) (*Browser, *guard.Guard) {
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowRanges: []string{testkit.PublicIP}}})
	testkit.RequireNoError(t, err)
	t.Cleanup(g.CloseIdleConnections)
	proxy := guard.NewProxy(guard.ProxyOptions{})
	t.Cleanup(proxy.Close)
	browser := New(Options{Proxy: proxy, CacheDir: t.TempDir(), IdleTimeout: idleTimeout})
	t.Cleanup(browser.Close)
	return browser, g
}

func TestRenderReturnsPartialPageAtSoftDeadline(t *testing.T) {
	browser, g := newTestBrowser(t, 0)
	pageURL, err := url.Parse(
		testkit.ServeSite(
			t,
			testkit.NewStaticHandler("text/html",
				`<p id=p><script>setInterval(() => p.append("More and more text. "), 10)</script>`),
		),
	)
	testkit.RequireNoError(t, err)
	request := Request{
		URL:          pageURL,
		Guard:        g,
		Program:      testkit.RequireProgram(t, "chromium-headless-shell"),
		SoftDeadline: time.Now().Add(1500 * time.Millisecond),
	}
	if rendered, err := browser.Render(t.Context(), request); err != nil || !rendered.IsIncomplete || len(rendered.Caveats) != 1 {
		t.Errorf("error is %v, Caveats is %q, IsIncomplete is %t", err, rendered.Caveats, rendered.IsIncomplete)
	}
}

// TestIdleBrowserExitsAndRemovesProfile is not an end-to-end test, because the daemon has no setting for
// Options.IdleTimeout.
func TestIdleBrowserExitsAndRemovesProfile(t *testing.T) {
	existingGoroutines := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, existingGoroutines) })
	program := testkit.RequireProgram(t, "chromium-headless-shell")
	browser, g := newTestBrowser(t, 50*time.Millisecond)
	cacheDir := browser.options.CacheDir
	pageURL, err := url.Parse(testkit.ServeSite(t, testkit.NewStaticHandler("text/html", "<p>The tide comes in twice a day.")))
	testkit.RequireNoError(t, err)
	for range 2 {
		_, err := browser.Render(t.Context(), Request{URL: pageURL, Guard: g, Program: program})
		testkit.RequireNoError(t, err)
		testkit.WaitUntil(t, "the idle browser to exit", func() bool {
			profiles, _ := filepath.Glob(filepath.Join(cacheDir, "profiles", "*"))
			return !browser.Status().Running && profiles == nil && testkit.Process(os.Getpid()).Children() == nil
		})
	}
	_, err = browser.Render(t.Context(), Request{URL: &url.URL{Scheme: "file", Path: cacheDir}, Guard: g})
	if errcode.CodeOf(err) != errcode.InvalidRequest {
		t.Errorf("rendering a file URL returned %v, expected InvalidRequest", err)
	}
}

func TestCrawlerRequestsCarryProductUserAgent(t *testing.T) {
	browser, g := newTestBrowser(t, 0)
	pageURL, err := url.Parse(testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), version.UserAgent()) {
			t.Errorf("%s was requested with User-Agent %q", r.URL, r.UserAgent())
		}
		testkit.NewStaticHandler("text/html", `<p>The tide comes in twice a day.<script src=/app.js></script>`)(w, r)
	}))
	testkit.RequireNoError(t, err)
	program := testkit.RequireProgram(t, "chromium-headless-shell")
	_, err = browser.Render(t.Context(), Request{URL: pageURL, Guard: g, Program: program, IsCrawler: true})
	testkit.RequireNoError(t, err)
}

func TestFindPrefersAHeadlessShell(t *testing.T) {
	dir, cacheDir := t.TempDir(), t.TempDir()
	t.Setenv("PATH", dir)
	systemBrowsers, err := findExecutables("", cacheDir) // browsers at absolute paths, which PATH does not affect
	if systemBrowsers == nil && !errors.Is(err, ErrNoBrowser) {
		t.Errorf("findExecutables returned %v, expected ErrNoBrowser", err)
	}
	expected := []string{
		getInstalledPath(cacheDir),
		filepath.Join(dir, "chromium-headless-shell"),
		filepath.Join(dir, "brave-browser"),
	}
	for _, program := range expected {
		testkit.WriteFile(t, program, "")
		testkit.RequireNoError(t, os.Chmod(program, 0o700))
	}
	if actual, err := findExecutables("", cacheDir); !slices.Equal(actual, append(expected, systemBrowsers...)) {
		t.Errorf("found %v, %v", actual, err)
	}
}
