package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestSandboxedCrawlDoesNotResumeOutsideItsSandbox(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	s := newAllowListedDocsSite(t)
	// The daemon resumes crawls in the order of their URLs, so it has skipped /a/ when the crawl of /b/ is done.
	sandboxedEntry := s.serveManual("/a/", 3)
	unconfinedEntry := s.serveManual("/b/", 3)
	var stalledCount atomic.Int32
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if path.Base(r.URL.Path) == "keys.html" && stalledCount.Add(1) <= 2 {
			<-r.Context().Done()
		}
		return false
	})
	h.MustRun("index", "--no-wait", unconfinedEntry)
	shell := h.startShell("--only-host", testkit.PublicIP)
	assertContainsAll(t, shell.evaluate("webagentd index --no-wait %s", sandboxedEntry), "/a/: running")
	testkit.WaitUntil(t, "both crawls to commit all but one page", func() bool {
		sites := listIndexes(h.Home, "").Sites
		return stalledCount.Load() == 2 && sites[0].Pages == 3 && sites[1].Pages == 3
	})
	h.MustRun("stop")

	testkit.WaitUntil(t, "the unconfined crawl to resume and end", func() bool {
		return strings.Contains(h.MustRun("index", "--list"), "/b/: done, 4 pages")
	})
	assertContainsAll(t, h.MustRun("index", "--list"), "/a/: stopped, 3 pages")
	assertContainsAll(t, h.runScript("webagentd index "+sandboxedEntry), "/a/: done, 4 pages")
}

func TestSandboxedCrawlEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 2)
	// Each page links to a new one, so that only the end of the command can end the crawl.
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		var number int
		if _, err := fmt.Sscanf(r.URL.Path, "/docs/ch%d.html", &number); err != nil {
			return false
		}
		fmt.Fprint(w, formatDocsPage(r.URL.Path, "Valves.", fmt.Sprintf("ch%d.html Next", number+1)))
		return true
	})
	h.runScript("webagentd index --no-wait --max-pages 100000 " + entry)
	var status api.IndexStatus
	testkit.WaitUntil(t, "the crawl to end", func() bool {
		status = listIndexes(h.Home, "").Sites[0]
		return status.State != api.IndexRunning
	})
	assertContainsAll(t, strings.Join(status.Caveats, "\n"), "the sandboxed command has exited", "to continue")
}
