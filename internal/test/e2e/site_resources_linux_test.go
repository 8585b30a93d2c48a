package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestMissingPostingsAreRebuilt(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 3)
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 4)
	editIndexFiles(t, h, `DELETE FROM segments; DELETE FROM postings; DELETE FROM sections`)
	assertContainsAll(t, h.MustRun("recall", "--site", entry, exploreQuestion), exploreAnswer)
}

// The test uses RLIMIT_FSIZE to simulate a full disk.
func TestPagesCommittedBeforeTheDiskFilledAreFound(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"cache": {"maxMB": 0}}`)
	s := newAllowListedDocsSite(t)
	entry := s.serveManual("/docs/", 30)
	releaseSignal := make(chan struct{})
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/docs/keys.html" {
			<-releaseSignal
		}
		return false
	})
	setFileSizeLimit := func(size uint64) {
		testkit.RequireNoError(t, unix.Prlimit(h.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	testkit.MustCall(h, api.Index, api.IndexRequest{URL: entry})
	testkit.WaitUntil(t, "all pages but one", func() bool { return listIndexes(h, "").Sites[0].Pages == 30 })
	setFileSizeLimit(1)
	close(releaseSignal)
	testkit.WaitUntil(t, "the crawl to fail", func() bool { return listIndexes(h, "").Sites[0].State == api.IndexFailed })
	assertContainsAll(t, h.MustRun("recall", "--site", entry, "valve17"), "ch17.html", "it has 30 pages of at least 31")

	setFileSizeLimit(unix.RLIM_INFINITY)
	assertContainsAll(t, indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexFailed, 30), "cannot write the index")
	indexSite(t, h, api.IndexRequest{URL: entry}, api.IndexDone, 31)
	assertContainsAll(t, h.MustRun("recall", "--site", entry, exploreQuestion), exploreAnswer)
}

func TestConcurrentRecallsOfLargePagesStayUnderTheMemoryLimit(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies memory use")
	}
	t.Parallel()
	const pageCount, pageBytes, recallCount, limit = 12, 7 << 20, 8, 512 << 20
	random := rand.New(rand.NewPCG(1, 2))
	var body strings.Builder
	for i := 0; body.Len() < pageBytes; i++ {
		fmt.Fprintf(&body, "## Section %d\n\nThe valve%d of the pump. %s\n\n", i, random.IntN(1000), browserPageText)
	}
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	var links []string
	for i := range pageCount {
		links = append(links, fmt.Sprintf("part%d Part %[1]d", i))
		s.handle(fmt.Sprint("/docs/part", i), func(w http.ResponseWriter, r *http.Request) {
			testkit.NewStaticHandler("text/markdown", fmt.Sprintf("# Part %d\n\n%s", i, &body))(w, r)
		})
	}
	s.servePage("/docs/", "Manual", "Welcome.", links...)
	indexSite(t, h, api.IndexRequest{URL: s.url + "/docs/"}, api.IndexDone, pageCount+1)
	var wg sync.WaitGroup
	for i := range recallCount {
		wg.Go(func() {
			request := api.RecallRequest{Query: fmt.Sprintf("valve%d pump", i), Sites: []string{s.url + "/docs/"}, Count: 10}
			request.Timeout = 300
			if results := testkit.MustCall(h, api.Recall, request).Results; len(results) != 10 {
				t.Errorf("recall %d returned %d results", i, len(results))
			}
		})
	}
	wg.Wait()
	peakRSS := testkit.Process(h.PID).PeakRSS()
	t.Logf("peak RSS: %d MB; CPU: %s", peakRSS>>20, testkit.Process(h.PID).CPU())
	if peakRSS > limit {
		t.Errorf("the peak RSS was %d MB", peakRSS>>20)
	}
}
