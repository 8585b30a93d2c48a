package daemon

import (
	"context"
	"errors"
	"net/url"

	"webagentd/fetch"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/ipc/api"
)

// These constants are the activity log's sources for a result that required no network request.
const (
	sourceCache   = "cache"
	sourceIndex   = "index"
	sourceRecall  = "recall" // the cache or an index
	sourcePackage = "package"
	sourceShared  = "shared" // a concurrent download of another request
)

// recordSearchAttempt logs attempt if its provider received query or its cached results were reused.
func (d *Daemon) recordSearchAttempt(ctx context.Context, query string, attempt api.Attempt) {
	activity := guard.Activity{Method: guard.MethodSearch, Provider: attempt.Provider, Query: query}
	switch attempt.Outcome {
	case api.OutcomeSkipped:
		return
	case api.OutcomeCached:
		activity.Source = sourceCache
	case api.OutcomeOK, api.OutcomeEmpty:
	default:
		activity.ErrorCode = attempt.Outcome
	}
	d.guardLog.RecordActivity(ctx, activity)
}

// recordPageRead logs result if it came from the cache, a reader, the browser or Firecrawl. The guard logs a direct
// download itself.
func (d *Daemon) recordPageRead(ctx context.Context, result fetch.Result) {
	switch {
	case result.Page == nil:
	case result.Cached:
		d.guardLog.RecordActivity(ctx, guard.Activity{
			Method: guard.MethodRead, Source: sourceCache,
			URL: result.Page.URL, ParsedURL: page.Derive(result.Page, parsePageURL).URL,
		})
	case result.Page.Method != api.MethodHTTP:
		d.recordRead(ctx, result.Page.URL, string(result.Page.Method))
	}
}

// parsedPageURL is the type under which page.Derive caches a page's parsed URL. URL is nil if parsing failed.
type parsedPageURL struct{ URL *url.URL }

func parsePageURL(p *page.Page) parsedPageURL {
	u, _ := weburl.Parse(p.URL, nil)
	return parsedPageURL{u}
}

// recordUntrackedRead logs a read of url for which the guard logged no request: it shared another request's download,
// or failed with err before sending one.
func (d *Daemon) recordUntrackedRead(ctx context.Context, url string, result fetch.Result, err error) {
	switch code := errcode.CodeOf(err); {
	case err == nil && !result.Cached && result.Page.Method == api.MethodHTTP:
		d.recordRead(ctx, result.Page.URL, sourceShared)
	case err != nil && code != errcode.InvalidRequest && !errors.Is(ctx.Err(), context.Canceled):
		d.guardLog.RecordActivity(ctx, guard.Activity{Method: guard.MethodRead, URL: url, ErrorCode: string(code)})
	}
}

// recordStoredReads logs the cached pages, indexed pages and package files in reply, of an explore or a recall.
func (d *Daemon) recordStoredReads(ctx context.Context, reply any) {
	switch reply := reply.(type) {
	case *api.ExploreReply:
		sourceByOutcome := map[string]string{api.ReadIndexed: sourceIndex, api.ReadRecalled: sourceCache}
		for _, read := range reply.Trace.Reads {
			if source := sourceByOutcome[read.Outcome]; source != "" {
				d.recordRead(ctx, read.URL, source)
			} else if pkgurl.HasScheme(read.URL) {
				d.recordRead(ctx, read.URL, sourcePackage)
			}
		}
	case *api.RecallReply:
		for _, result := range reply.Results {
			d.recordRead(ctx, result.URL, sourceRecall)
		}
	}
}

func (d *Daemon) recordRead(ctx context.Context, url, source string) {
	d.guardLog.RecordActivity(ctx, guard.Activity{Method: guard.MethodRead, URL: url, Source: source})
}
