package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

const (
	manualCount     = 2
	manualPageCount = 150 // excludes the table of contents page
)

// editedPageInterval is the distance between the page numbers whose text changes with a manual's revision.
const editedPageInterval = 10

func formatRevision(revision int64) string {
	return fmt.Sprintf("This is revision %d of the text.", revision)
}

// newManualHandler serves a manual at revision. Responses are delayed, so that a kill can interrupt a crawl. Each page
// links to two more pages, and to one that redirects to the forbidden address.
func (w *testNetwork) newManualHandler(revision *atomic.Int64) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/manual/private" {
			http.Redirect(out, r, w.ForbiddenURL, http.StatusFound)
			return
		}
		var n int
		_, err := fmt.Sscanf(r.URL.Path, "/manual/%d.html", &n)
		if err != nil && r.URL.Path != "/manual/" || n > manualPageCount {
			http.NotFound(out, r)
			return
		}
		time.Sleep(rand.N(60 * time.Millisecond))
		var pageRevision int64
		if n%editedPageInterval == 0 {
			pageRevision = revision.Load()
		}
		out.Header().Set("ETag", fmt.Sprintf(`"%d"`, pageRevision))
		article := strings.Replace(renderArticle(n, 1+n%20), "</p>", " "+formatRevision(pageRevision)+"</p>", 1)
		const layout = `<title>Guide</title><nav><a href="%d.html">a</a> <a href="%d.html">b</a> <a href="private">c</a></nav>%s`
		page := fmt.Sprintf(layout, 2*n+1, 2*n+2, article)
		http.ServeContent(out, r, "page.html", time.Time{}, strings.NewReader(page))
	}
}

// startCrawls indexes, refreshes and removes sites in a loop, and checks that a completed index has every page. finish
// stops the loop and waits for the last crawls, which must complete however often they were killed.
func (r *stressRun) startCrawls() (finish func()) {
	ctx, stop := context.WithCancel(context.Background())
	var crawlers sync.WaitGroup
	completedCounts := make([]int, manualCount)
	for i := range r.network.ManualURLs {
		crawlers.Go(func() {
			for iteration := 0; ctx.Err() == nil; iteration++ {
				if r.crawlOnce(ctx, i, iteration) {
					completedCounts[i]++
				}
			}
		})
	}
	return func() {
		stop()
		crawlers.Wait()
		for _, site := range r.network.ManualURLs {
			status := testkit.MustCall(r.home, api.Index, api.IndexRequest{URL: site, Wait: true})
			if status.State == api.IndexFailed { // the failure is reported once, and the next call resumes
				status = testkit.MustCall(r.home, api.Index, api.IndexRequest{URL: site, Wait: true})
			}
			if status.State != api.IndexDone || status.Pages != manualPageCount+1 {
				r.t.Errorf("the last crawl ended as %+v", status)
			}
			for n := range manualPageCount + 1 {
				r.checkIndexed(context.Background(), site, n, "")
			}
		}
		fmt.Printf("completed crawls, by site: %v\n", completedCounts)
	}
}

// crawlOnce completes the index of the manual manualIndex. It then edits the manual and refreshes the index if iteration
// is even, and otherwise removes the index. It ignores failed calls, since the daemon may be down or its config invalid.
func (r *stressRun) crawlOnce(ctx context.Context, manualIndex, iteration int) (completed bool) {
	site := r.network.ManualURLs[manualIndex]
	if !r.waitForIndex(ctx, api.IndexRequest{URL: site, Wait: true}) {
		time.Sleep(100 * time.Millisecond)
		return false
	}
	if iteration%2 == 1 {
		_, _ = client.Call(ctx, r.home.Client, api.RemoveIndex, api.RemoveIndexRequest{URL: site})
		return true
	}
	revision := r.network.manualRevisions[manualIndex].Add(1)
	var recall sync.WaitGroup
	recall.Go(func() { r.checkIndexed(ctx, site, rand.N(manualPageCount), "") }) // the index stays usable during a refresh
	refreshed := r.waitForIndex(ctx, api.IndexRequest{URL: site, Wait: true, Refresh: true})
	recall.Wait()
	for n := 0; refreshed && n <= manualPageCount; n += editedPageInterval {
		r.checkIndexed(ctx, site, n, formatRevision(revision))
	}
	return true
}

// waitForIndex sends request, and reports whether the crawl is done. A done index with missing pages fails the run.
func (r *stressRun) waitForIndex(ctx context.Context, request api.IndexRequest) bool {
	status, err := client.Call(ctx, r.home.Client, api.Index, request)
	if err != nil || status.State != api.IndexDone {
		return false
	}
	if status.Pages != manualPageCount+1 {
		r.t.Errorf("a crawl is done with pages missing: %+v", status)
	}
	return true
}

// checkIndexed checks that recall finds page n in the index of site, and that the result contains expected.
func (r *stressRun) checkIndexed(ctx context.Context, site string, n int, expected string) {
	request := api.RecallRequest{Query: formatTopicMarker(n), Sites: []string{site}, Count: 1}
	reply, err := client.Call(ctx, r.home.Client, api.Recall, request)
	if err != nil {
		return
	}
	var content string
	if len(reply.Results) > 0 {
		content = reply.Results[0].Content
	}
	if !strings.Contains(content, formatTopicMarker(n)) || !strings.Contains(content, expected) {
		r.t.Errorf("recall of page %d in %s returned %+v, expected its marker and %q", n, site, reply, expected)
	}
}

func (r *stressRun) checkIndexFiles() {
	files, _ := filepath.Glob(filepath.Join(r.home.Paths.State, "sites", "*"))
	if len(files) != manualCount {
		r.t.Errorf("the indexes of %d sites are in %v", manualCount, files)
	}
	for _, file := range files {
		r.checkDatabase("an index", file)
	}
}
