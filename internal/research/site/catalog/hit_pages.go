package catalog

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"webagentd/internal/research/site/index"
)

// loadPages sets the Page of each hit in results, and removes the hits whose page was deleted or whose index is no
// longer visible.
func (v View) loadPages(ctx context.Context, results *Results) {
	totalBytes := 0
	for i, hit := range results.Hits {
		if totalBytes+hit.match.ByteCount > pageMemoryBytes {
			results.Hits = results.Hits[:i]
			break
		}
		totalBytes += hit.match.ByteCount
	}
	if v.reserveMemory(ctx, totalBytes) != nil {
		results.Hits = nil
		results.Caveats = append(results.Caveats,
			"The index was not searched, because other requests were reading its large pages; try again.")
		return
	}
	for _, source := range results.Sources {
		if err := v.loadSourcePages(source, results.Hits); err != nil {
			results.addError(ctx, source.searchTarget, err)
		}
	}
	loadedKeys := map[string]bool{}
	results.Hits = slices.DeleteFunc(results.Hits, func(hit Hit) bool {
		isDuplicate := loadedKeys[hit.match.Key] // nested indexes may contain the same page
		loadedKeys[hit.match.Key] = hit.Page != nil || isDuplicate
		return hit.Page == nil || isDuplicate
	})
}

// loadSourcePages sets the Page of each element of hits that is from source, and applies any pending update.
func (v View) loadSourcePages(source Source, hits []Hit) error {
	var indices []int
	err := source.file.withIndex(func(x *index.Index) error {
		for i := range hits {
			if hits[i].file != source.file || hits[i].Page != nil {
				continue
			}
			var err error
			if hits[i].Page, err = x.ReadMatch(&hits[i].match); err != nil {
				return err
			}
			indices = append(indices, i)
		}
		// The Info is read last, so that its connection log covers every page read above, even during a crawl.
		info, err := x.Info()
		if err == nil && !v.canAccess(source.scope, info) {
			err = fs.ErrNotExist
		}
		return err
	})
	for _, i := range indices {
		hit := &hits[i]
		if err != nil || hit.Page == nil {
			hit.Page = nil
			continue
		}
		hit.Sections = hit.match.Sections
		update, isPending := v.findPendingUpdate(source.indexSnapshot, hit.match.Key)
		if isPending && v.settings.Guard.AllowsAllConnected(update.ConnectionLog) {
			hit.applyUpdate(update)
		}
		if hit.Page != nil {
			hit.URL = hit.Page.URL
		}
		if hit.match.CheckedAt.Before(source.info.StartedAt.Truncate(time.Second)) {
			hit.setAgeCaveat("the last refresh could not check it")
		}
		if v.catalog.hasRejection(source.file, hit.match.Key) {
			hit.setAgeCaveat("the site has since returned a different page, which may be a sign-in or maintenance page")
		}
	}
	return err
}

// applyUpdate replaces h.Page if update supersedes it, and reports whether it did. h.Page becomes nil if update.IsGone is
// set.
func (h *Hit) applyUpdate(update index.Update) (changed bool) {
	changed = update.Supersedes(h.Page, h.match.CheckedAt)
	if changed {
		h.Page = update.Page
		h.Sections = nil
	}
	if update.CheckedAt.After(h.match.CheckedAt) {
		h.match.CheckedAt = update.CheckedAt
	}
	return changed
}

// setAgeCaveat adds a caveat to h with the page's age and reason. If reason is empty, it removes that caveat.
func (h *Hit) setAgeCaveat(reason string) {
	h.Caveats = slices.Clip(h.editionCaveats)
	if reason != "" {
		h.Caveats = append(h.Caveats, fmt.Sprintf("this copy is from %s ago; %s", formatAge(h.match.CheckedAt), reason))
	}
}

// reserveMemory acquires size bytes of Catalog.pageMemory until ctx is done. Only a View's first call acquires, because
// a second could deadlock on the first's reservation.
func (v View) reserveMemory(ctx context.Context, size int) (err error) {
	if size <= unmeteredResultBytes {
		return nil
	}
	v.reserveOnce.Do(func() {
		if err = v.catalog.pageMemory.Acquire(ctx, int64(size)); err == nil {
			context.AfterFunc(ctx, func() { v.catalog.pageMemory.Release(int64(size)) })
		}
	})
	return err
}
