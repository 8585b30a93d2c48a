package fetch

import (
	"context"
	"net/url"

	"webagentd/fetch/cache"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// LoadEvent is the current state of a page, as Options.OnLoad receives it.
type LoadEvent struct {
	URL           *url.URL   // the requested URL
	Page          *page.Page // nil if the site reports that the page is gone
	SignedIn      bool       // the request had saved headers
	NoStore       bool
	ConnectionLog guard.ConnectionLog // empty if Page is nil
}

// notifyLoad calls r.OnLoad if loaded or err shows the current state of the page.
func (r resolvedRequest) notifyLoad(ctx context.Context, loaded load.Result, err error) {
	isCurrentPage := err == nil && loaded.Header != nil && !loaded.NeedsBrowser
	if r.OnLoad == nil || r.Raw || !isCurrentPage && !load.IsGone(err) {
		return
	}
	r.OnLoad(ctx, LoadEvent{
		URL:           r.link.URL,
		Page:          loaded.Page,
		SignedIn:      r.credential != nil,
		NoStore:       loaded.NoStore,
		ConnectionLog: loaded.ConnectionLog,
	})
}

// Invalidate deletes the downloaded and rendered copies of u that options can see and whose content differs from
// current. If current is nil, it deletes all of them. A caller that loads u without the cache calls it afterwards.
func (s *Service) Invalidate(ctx context.Context, options Options, u *url.URL, current *page.Page) {
	r := resolvedRequest{Options: options, credential: options.GetCredential(ctx, u)}
	s.store.deleteLoadedCopies(r, u, func(_ cache.Key, entry *cache.Entry) bool {
		return current == nil || entry.Page.Content != current.Content
	})
}

// deleteLoadedCopies deletes each cached copy of the page at u for which isOutdated returns true. It covers downloaded,
// rendered and raw copies, under u itself or under a URL that redirects to u.
func (s *store) deleteLoadedCopies(r resolvedRequest, u *url.URL, isOutdated func(cache.Key, *cache.Entry) bool) {
	r.link = weburl.Link{URL: u}
	var keys, finalKeys []cache.Key
	for _, method := range []api.Method{api.MethodHTTP, api.MethodHeadless} {
		for _, raw := range []bool{false, true} {
			r.Raw = raw
			pageSource := source{method: method, identity: r.getCredentialID()}
			_, key := s.findCopy(r, pageSource)
			keys = append(keys, key)
			finalKeys = append(finalKeys, r.getCacheKey(pageSource, u))
		}
	}
	for _, key := range append(keys, s.cache.ListByFinalKeys(finalKeys)...) {
		if entry := s.cache.Get(key); r.isVisible(entry) && isOutdated(key, entry) {
			s.cache.Delete(key)
		}
	}
}
