package catalog

import (
	"errors"
	"fmt"
	"time"

	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/site/index"
	"webagentd/ipc/api"
)

// List returns the status of each visible index, and counts the others.
func (v View) List() *api.IndexesReply {
	c := v.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := &api.IndexesReply{Bytes: c.measureDiskUsage(), MaxBytes: c.limits.MaxBytes, Path: c.dir, Running: c.countJobs()}
	for _, f := range c.scanDirectory() {
		switch {
		case errors.Is(f.loadErr, sqlitedb.ErrNewerFormat):
			reply.Problems = append(reply.Problems, f.describeLoadError("upgrade webagentd"))
		case f.loadErr != nil:
			reply.Problems = append(reply.Problems, f.describeLoadError("delete the file, and index the site again"))
		case v.canAccess(f.scope, f.info):
			v.migrateIdentity(f)
			reply.Sites = append(reply.Sites, f.buildStatus())
		default:
			reply.Hidden++
		}
	}
	return reply
}

func (f *indexFile) describeLoadError(hint string) api.Problem {
	return api.Problem{Message: fmt.Sprintf("the index %s cannot be read: %v", f.path, f.loadErr), Hint: hint}
}

// buildStatus returns f's status. Catalog.mu must be held.
func (f *indexFile) buildStatus() api.IndexStatus {
	info := f.info
	state, caveats := describeState(info)
	if f.job != nil {
		info = f.job.progress
		state = api.IndexRunning
		caveats = f.job.listCaveats(f.info.Pages)
	}
	return api.IndexStatus{
		URL: info.URL, State: state, Pages: info.Pages, Queued: info.Queued, Bytes: getFileSize(f.path),
		AgeSeconds: int64(max(time.Since(f.info.OldestCheckTime()), 0).Seconds()), Caveats: append(caveats, info.Caveats...),
	}
}

// describeState returns the API state and its caveats for info, which is from an index without a running job.
func describeState(info index.Info) (state api.IndexState, caveats []string) {
	state = info.State
	switch {
	case state == api.IndexRunning && info.Problem == "":
		state = api.IndexStopped
		caveats = []string{"The crawl was interrupted; index the site again to resume it."}
	case state == api.IndexFailed:
		caveats = []string{"The crawl failed: " + info.Problem, "Index the site again to continue from where it stopped."}
	case info.Problem != "":
		state = api.IndexFailed
		caveats = []string{"The refresh failed: " + info.Problem, "The previous index is intact, and is still used."}
	case state == api.IndexStopped:
		caveats = []string{
			fmt.Sprintf("Stopped at the limit of %s, leaving %d URLs unread; a higher maxPages continues the crawl.",
				textutil.FormatCount(info.MaxPages, "page"), info.Queued),
		}
	}
	if info.AutoRefreshProblem != "" {
		caveats = append(caveats, "The last background refresh failed: "+info.AutoRefreshProblem)
	}
	if info.ChangeCount > 0 {
		caveats = append(caveats, "The site has changed since the crawl; a refresh finds any new pages.")
	}
	return state, caveats
}

// listCaveats returns the caveats of the running crawl j. previousPageCount is the page count of the index that a refresh
// replaces.
func (j *crawlJob) listCaveats(previousPageCount int) (caveats []string) {
	if j.isRefresh {
		caveats = append(caveats,
			fmt.Sprintf("This is a refresh; the previous %d pages are used until it is done.", previousPageCount))
	}
	if delay := j.client.CrawlDelay(); delay >= time.Second {
		caveats = append(caveats,
			fmt.Sprintf("The site's robots.txt requires %s between requests.", textutil.FormatDuration(delay)))
	}
	if remaining := j.client.RemainingPause(); remaining > time.Second {
		caveats = append(caveats,
			fmt.Sprintf("The site sent Retry-After; the crawl continues in %s.", textutil.FormatDuration(remaining)))
	}
	return caveats
}
