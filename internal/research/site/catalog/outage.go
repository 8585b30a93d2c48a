package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

// detectOutage returns an error if entry, checks and probes indicate a site-wide failure, such as an expired session or
// a deployment in progress, or if a probe failed transiently. The responses of checks must then not replace the indexed
// pages. entry may be nil.
func detectOutage(entry *revalidation, checks, probes []*revalidation) error {
	allChecks := slices.Concat(checks, probes)
	hasSucceeded := func(c *revalidation) bool { return c.err == nil }
	if entry != nil && load.IsGone(entry.err) && !slices.ContainsFunc(allChecks, hasSucceeded) {
		return errors.New("the site's entry page is not found")
	}
	changedTexts := map[int64]bool{}
	for _, c := range allChecks {
		if c.err != nil || c.response.Page == nil {
			continue
		}
		if textHash := index.HashText(c.response.Page); textHash != c.meta.TextHash {
			if changedTexts[textHash] {
				return errors.New("the site returns the same page for different URLs, as after a sign-out")
			}
			changedTexts[textHash] = true
		}
	}
	for _, probe := range probes {
		if access.IsSignInRequired(probe.err) {
			return errors.New("the site requires a sign-in")
		}
		if access.IsTransientError(probe.err) {
			return fmt.Errorf("the site returned a different page, and then failed: %w", probe.err)
		}
	}
	return nil
}

// listProbes returns revalidations of the neighbors in s of the first element of checks whose response is a rewrite of
// the stored page. With them, detectOutage can distinguish an edit from a sign-in or maintenance page that is served
// for many URLs.
func listProbes(s indexSnapshot, checks []*revalidation) (probes []*revalidation) {
	var neighbors []index.PageMeta
	for _, check := range checks {
		current := check.response.Page
		if len(neighbors) > 0 || check.meta.Key == "" || current == nil || index.HashText(current) == check.meta.TextHash {
			continue
		}
		_ = s.file.withIndex(func(x *index.Index) error { // after an error there are no probes
			stored, err := x.ReadPage(&check.meta)
			if err == nil && isRewrite(stored, current) {
				neighbors, err = x.ListNeighbors(check.meta.Key)
			}
			return err
		})
	}
	for _, meta := range neighbors {
		isChecked := slices.ContainsFunc(checks, func(c *revalidation) bool { return c.meta.Key == meta.Key })
		if u, err := url.Parse(meta.URL); err == nil && !isChecked {
			probes = append(probes, &revalidation{url: u, meta: meta})
		}
	}
	return probes
}

// isRewrite reports whether current contains fewer than half of the non-empty lines of stored, including the title.
func isRewrite(stored, current *page.Page) bool {
	currentLines := map[string]bool{}
	for line := range strings.Lines(current.Title + "\n" + current.Content) {
		currentLines[strings.TrimSpace(line)] = true
	}
	var storedCount, retainedCount int
	for line := range strings.Lines(stored.Title + "\n" + stored.Content) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		storedCount++
		if currentLines[line] {
			retainedCount++
		}
	}
	return retainedCount*2 < storedCount
}

// confirmLoad reports whether event.Page may replace the page that s stores for event.URL. If it is a rewrite,
// confirmLoad sends the requests of listProbes, and records a rejected page in the file's rejectedHashes.
func (v View) confirmLoad(ctx context.Context, s indexSnapshot, event fetch.LoadEvent) bool {
	if event.Page == nil || v.isForeign(s.scope, s.info) {
		return true
	}
	var meta *index.PageMeta
	err := s.file.withIndex(func(x *index.Index) (err error) {
		meta, err = x.FindPage(scope.ComputePageKey(event.URL))
		return err
	})
	if err != nil || meta == nil {
		return true
	}
	checks := []*revalidation{{url: event.URL, meta: *meta, response: access.Response{Page: event.Page}}}
	probes := listProbes(s, checks)
	if len(probes) == 0 {
		return true
	}
	textHash := index.HashText(event.Page)
	if !v.catalog.isRejectedForOtherPage(s.file, meta.Key, textHash) {
		ctx, cancel := context.WithTimeout(ctx, revalidationTimeout)
		defer cancel()
		v.runChecks(ctx, s, probes, false)
		if detectOutage(nil, checks, probes) == nil {
			return true
		}
	}
	v.catalog.recordRejection(s.file, meta.Key, textHash)
	return false
}

// isRejectedForOtherPage reports whether f.rejectedHashes contains textHash under a page key other than key.
func (c *Catalog) isRejectedForOtherPage(f *indexFile, key string, textHash int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for otherKey, rejectedHash := range f.rejectedHashes {
		if otherKey != key && rejectedHash == textHash {
			return true
		}
	}
	return false
}

func (c *Catalog) recordRejection(f *indexFile, key string, textHash int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.rejectedHashes == nil {
		f.rejectedHashes = map[string]int64{}
	}
	f.rejectedHashes[key] = textHash
}

// hasRejection reports whether the latest download of the page with key was not written to f.
func (c *Catalog) hasRejection(f *indexFile, key string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, found := f.rejectedHashes[key]
	return found
}
