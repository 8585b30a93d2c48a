package fetch

import (
	"context"
	"unicode/utf8"

	"webagentd/fetch/cache"
	"webagentd/fetch/page"
)

// allowsPrefix reports whether r may be answered with a prefix of its page. stored is the cached copy, or nil. If
// there is one, a continuation of the prefix could receive that older copy.
func (r resolvedRequest) allowsPrefix(stored *cache.Entry) bool {
	return r.prefixChannel != nil && stored == nil && r.link.Fragment == "" && r.Offset == 0 && !r.Raw
}

// sendPrefix passes prefix to readOrReturnPrefix if it is longer than r.PrefixChars.
func (r resolvedRequest) sendPrefix(prefix *page.Page) {
	if utf8.RuneCountInString(prefix.Content) > r.PrefixChars {
		select {
		case r.prefixChannel <- prefix:
		default:
		}
	}
}

// readOrReturnPrefix returns the result of read, or a prefix from r.prefixes if one arrives first. In that case read
// continues until r.deadline or until s is closed, so that later requests share it or find its page in the cache.
func (s *store) readOrReturnPrefix(
	ctx context.Context, r resolvedRequest, read func(context.Context) (readResult, error),
) (readResult, error) {
	readCtx, cancel := context.WithDeadline(context.WithoutCancel(ctx), r.deadline)
	detachFromRequest := context.AfterFunc(ctx, cancel)
	detachFromStore := context.AfterFunc(s.lifetimeCtx, cancel)
	var result readResult
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		defer detachFromStore()
		result, err = read(readCtx)
	}()
	defer detachFromRequest()
	select {
	case prefix := <-r.prefixChannel:
		return readResult{entry: &cache.Entry{Page: prefix}}, nil
	case <-done:
		return result, err
	}
}
