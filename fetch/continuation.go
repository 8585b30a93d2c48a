package fetch

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/fetch/cache"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// A continuation is a request with a nonzero Offset. It reads the next part of the copy that an earlier request
// returned.

const (
	// continuationTTL is the time after a copy's validation during which a continuation may use it, even if it has
	// expired.
	continuationTTL   = time.Hour
	maxTrackedOffsets = 4096
)

// findContinuedCopy returns the copy from any of sources that r continues, or nil. r's URL may be that copy's final
// URL.
func (s *store) findContinuedCopy(r resolvedRequest, sources []source) *cache.Entry {
	if r.Offset == 0 || r.Fresh {
		return nil
	}
	var newest *cache.Entry
	for _, pageSource := range sources {
		key := r.getCacheKey(pageSource, r.link.URL)
		stored, _ := s.findCopy(r, pageSource)
		candidates := []*cache.Entry{stored, s.cache.GetFromMemory(getContinuationKey(key))}
		if stored == nil || stored.FinalKey == key { // otherwise r's URL redirects, so it is not a final URL
			candidates = append(candidates, s.cache.GetByFinalKey(key))
		}
		if stored == nil && r.Project != "" {
			candidates = append(candidates, s.cache.GetByFinalKey(r.getProjectKey(key)))
		}
		for _, entry := range candidates {
			if r.isCompatibleWith(entry) && r.isVisible(entry) && time.Since(entry.ValidatedAt) < continuationTTL {
				newest = chooseNewer(newest, entry)
			}
		}
	}
	return newest
}

// RevalidateContinuation checks expired, a Result with IsExpired set, against the site. Call it when request has reached
// the end of that copy, since the page may have grown. It returns the current page if the text before request.Offset
// is unchanged, and otherwise expired with a caveat.
func (s *Service) RevalidateContinuation(
	ctx context.Context, options Options, request Request, expired Result,
) (Result, error) {
	offset := request.Offset
	request.Offset = 0
	current, err := s.Fetch(ctx, options, request)
	var caveat string
	switch {
	case errcode.CodeOf(err) == errcode.AddressRefused:
		return Result{}, err
	case err != nil:
		caveat = fmt.Sprintf("this is the end of a stored copy, and the page could not be checked for appended text: %v", err)
	case !strings.HasPrefix(current.Page.Content, textutil.TakePrefix(expired.Page.Content, offset)):
		caveat = "this is the end of a stored copy, and the page has changed since; read it again from the start"
	default:
		current.Caveats = slices.Concat(expired.Caveats, slices.DeleteFunc(current.Caveats, func(caveat string) bool {
			return slices.Contains(expired.Caveats, caveat)
		}))
		return current, nil
	}
	expired.Caveats = append(slices.Clip(expired.Caveats), caveat)
	return expired, nil
}

// getChangeTime returns when the text of stored, which may be nil, was last edited, given that current replaces it.
// Appending text is not an edit, because it moves no offset. The zero time means that no edit is known.
func getChangeTime(stored *cache.Entry, current *page.Page) time.Time {
	switch {
	case stored == nil || stored.NeedsBrowser:
		return time.Time{}
	case !strings.HasPrefix(current.Content, stored.Page.Content):
		return time.Now().Round(0)
	}
	return stored.ChangedAt
}

// offsetTracker records the content digest for each returned nextOffset. A continuation has no version ID, so a
// changed page is detected by comparing digests.
type offsetTracker struct {
	mu      sync.Mutex
	records *simplelru.LRU[offsetKey, offsetRecord]
}

// offsetKey identifies a character offset in a page.
type offsetKey struct {
	pageHash uint64 // of the page's Method and URL
	isRaw    bool
	offset   int
}

func newOffsetKey(p *page.Page, isRaw bool, offset int) offsetKey {
	return offsetKey{maphash.Comparable(contentSeed, [2]string{string(p.Method), p.URL}), isRaw, offset}
}

type offsetRecord struct {
	contentDigest contentDigest // digest of the page for which the offset was last returned
	returnedAt    time.Time
	changedAt     time.Time // when the same offset was last returned for different content
}

// contentDigest identifies a page's Content.
type contentDigest struct {
	length int
	hash   uint64
}

var contentSeed = maphash.MakeSeed()

func getContentDigest(p *page.Page) contentDigest {
	return page.Derive(p, func(p *page.Page) contentDigest {
		return contentDigest{length: len(p.Content), hash: maphash.String(contentSeed, p.Content)}
	})
}

// isPrefixOf reports whether p's Content starts with the content that d identifies.
func (d contentDigest) isPrefixOf(p *page.Page) bool {
	return d == getContentDigest(p) ||
		d.length < len(p.Content) && d.hash == maphash.String(contentSeed, p.Content[:d.length])
}

func newOffsetTracker() *offsetTracker {
	records, _ := simplelru.NewLRU[offsetKey, offsetRecord](maxTrackedOffsets, nil) // NewLRU fails only for size 0
	return &offsetTracker{records: records}
}

// RecordNextOffset records that the reply to request, made from result, returned nextOffset.
func (s *Service) RecordNextOffset(request Request, result Result, nextOffset int) {
	if nextOffset > 0 {
		s.offsetTracker.recordOffset(result.Page, request.Raw, nextOffset)
	}
}

func (t *offsetTracker) recordOffset(p *page.Page, isRaw bool, offset int) {
	key := newOffsetKey(p, isRaw, offset)
	record := offsetRecord{contentDigest: getContentDigest(p), returnedAt: time.Now()}
	t.mu.Lock()
	defer t.mu.Unlock()
	previous, _ := t.records.Get(key)
	record.changedAt = previous.changedAt
	if time.Since(previous.returnedAt) < continuationTTL && !previous.contentDigest.isPrefixOf(p) {
		record.changedAt = record.returnedAt
	}
	t.records.Add(key, record)
}

// getCaveats returns a caveat if r is a continuation that may have started on content other than p, which is
// result's page or a line range of it.
func (t *offsetTracker) getCaveats(r resolvedRequest, result readResult, p *page.Page) []string {
	if r.Offset == 0 {
		return nil
	}
	t.mu.Lock()
	record, isTracked := t.records.Get(newOffsetKey(p, r.Raw, r.Offset))
	t.mu.Unlock()
	changedAt := result.entry.ChangedAt
	if isTracked {
		changedAt = record.changedAt
	}
	switch {
	case isTracked && !record.contentDigest.isPrefixOf(p):
		return []string{"the page has changed since the part before this one was read, so text may be skipped or " +
			"repeated; read it again from the start"}
	case time.Since(changedAt) < continuationTTL:
		return []string{"the page changed " + textutil.FormatDuration(time.Since(changedAt)) +
			" ago; if you began reading it before then, start again"}
	case !isTracked && !result.isCached:
		return []string{"the previous copy is no longer cached, so the page was read again; if it has changed, " +
			"offsets have moved"}
	}
	return nil
}
