package catalog

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"webagentd/fetch"
	"webagentd/internal/research/site/edition"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

// These limits bound the number and the total text size of the updates that are buffered while an index is being
// crawled.
const (
	maxPendingUpdates     = 1000
	maxPendingUpdateBytes = 32 << 20
)

// A fileCache is the cached state of one index file. Catalog.mu guards it.
type fileCache struct {
	// pendingUpdates are the unwritten updates by page key. They are buffered while a crawl is running or the disk is full.
	pendingUpdates map[string]index.Update
	hasAllPostings bool
	editions       *edition.Set // nil until a search needs it
	// entryCheckedAt is the time of the last successful revalidation of the entry URL.
	entryCheckedAt time.Time
	// unreachableUntil suspends revalidation after a timeout.
	unreachableUntil time.Time
	// rejectedHashes maps a page key to the text hash of a download that confirmLoad rejected. Such a page is due for
	// revalidation, and its hits have a caveat.
	rejectedHashes map[string]int64
}

// RecordLoad applies r to each visible index that contains r.URL, so that no index returns an older copy than fetch
// did. It skips an index for which confirmLoad returns false.
func (v View) RecordLoad(ctx context.Context, r fetch.LoadEvent) {
	if !r.SignedIn {
		v.settings.Credentials, v.settings.CredentialProjects = nil, nil // selects the signed-out index
	}
	requestedKey := scope.ComputePageKey(r.URL)
	for _, s := range v.listVisibleSnapshots() {
		if s.scope.ContainsKey(requestedKey) && r.URL.User == nil && v.confirmLoad(ctx, s, r) {
			v.recordUpdates(s, s.newUpdates(r))
		}
	}
}

// recordUpdates applies updates to the index of s. If that index is foreign, it applies them for the request's project
// only, and reports whether they differ from the index.
func (v View) recordUpdates(s indexSnapshot, updates []index.Update) (isForeignChange bool) {
	if v.isForeign(s.scope, s.info) {
		return v.recordProjectUpdates(s, updates)
	}
	v.catalog.applyUpdates(s.file, updates)
	return false
}

// newUpdates converts r to updates of s. It returns nil for a redirect to a sign-in page.
func (s indexSnapshot) newUpdates(r fetch.LoadEvent) []index.Update {
	requested := index.Update{
		Key:           scope.ComputePageKey(r.URL),
		IsGone:        true,
		CheckedAt:     time.Now(),
		ConnectionLog: r.ConnectionLog,
	}
	if r.Page == nil || r.NoStore && !s.info.IsPrivate {
		return []index.Update{requested}
	}
	finalURL := scope.ParsePageURL(r.Page.URL, nil)
	if finalURL == nil || (scope.Filter{SignedIn: r.SignedIn}).CheckRedirect(r.URL, finalURL) != nil {
		return nil
	}
	finalUpdate := index.Update{
		Key:           scope.ComputePageKey(finalURL),
		Page:          r.Page,
		CheckedAt:     requested.CheckedAt,
		ConnectionLog: r.ConnectionLog,
	}
	if finalUpdate.Key == requested.Key {
		return []index.Update{finalUpdate}
	}
	return []index.Update{requested, finalUpdate}
}

// applyUpdates writes updates to f, or buffers them in f.pendingUpdates if f is not writable.
func (c *Catalog) applyUpdates(f *indexFile, updates []index.Update) {
	c.mu.Lock()
	if f.pendingUpdates == nil {
		f.pendingUpdates = map[string]index.Update{}
	}
	pendingBytes := 0
	for _, pending := range f.pendingUpdates {
		if pending.Page != nil {
			pendingBytes += len(pending.Page.Content)
		}
	}
	for _, update := range updates {
		delete(f.rejectedHashes, update.Key)
		pending, isPending := f.pendingUpdates[update.Key]
		// An update from HTTP 304 validates the file's copy, so it must not replace a pending modification.
		isRedundant := isPending && (pending.CheckedAt.After(update.CheckedAt) || update.Page == nil && !update.IsGone)
		if !isRedundant && (isPending || len(f.pendingUpdates) < maxPendingUpdates && pendingBytes < maxPendingUpdateBytes) {
			f.pendingUpdates[update.Key] = update
		}
	}
	c.mu.Unlock()
	c.flushUpdates(f)
}

// flushUpdates writes f's pending updates, unless it has a job.
func (c *Catalog) flushUpdates(f *indexFile) {
	f.writeMu.Lock()
	defer f.writeMu.Unlock()
	c.mu.Lock()
	updates := slices.Collect(maps.Values(f.pendingUpdates))
	hasJob := f.job != nil
	c.mu.Unlock()
	if hasJob || len(updates) == 0 {
		return
	}
	var info index.Info
	err := f.withIndex(func(x *index.Index) (err error) {
		info, err = x.Apply(updates)
		return err
	})
	if err != nil {
		slog.Warn("cannot update an index", "index", f.path, "error", err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	f.info.Pages = info.Pages
	f.info.ChangeCount = info.ChangeCount
	f.info.ConnectionLog = info.ConnectionLog
	for _, update := range updates {
		if f.pendingUpdates[update.Key].CheckedAt.Equal(update.CheckedAt) {
			delete(f.pendingUpdates, update.Key)
		}
	}
}

// findPendingUpdate returns the update of the page with key that applies to the request and is not in the file of s.
func (v View) findPendingUpdate(s indexSnapshot, key string) (update index.Update, found bool) {
	if update, found := v.catalog.projectUpdates.Get(projectPageKey{s.file.path, v.settings.Project, key}); found {
		return update, true
	}
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	update, found = s.file.pendingUpdates[key]
	return update, found
}

// ensurePostings rebuilds the missing postings of f, unless f has a running job. It reports whether the rebuild failed,
// for example on a full disk.
func (c *Catalog) ensurePostings(f *indexFile) (failed bool) {
	isNeeded := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return f.job == nil && !f.hasAllPostings
	}
	if !isNeeded() {
		return false
	}
	f.writeMu.Lock()
	defer f.writeMu.Unlock()
	if !isNeeded() {
		return false
	}
	err := f.withIndex((*index.Index).RebuildPostings)
	c.mu.Lock()
	defer c.mu.Unlock()
	f.hasAllPostings = err == nil
	return err != nil
}
