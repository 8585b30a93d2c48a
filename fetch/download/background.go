package download

import (
	"context"
	"runtime"
)

// largeBackgroundBodyBytes is the minimum body size for collectAfterLargeBody. The parse tree of that much HTML
// occupies about 15 MB of heap.
const largeBackgroundBodyBytes = 1 << 20

type backgroundKey struct{}

// WithBackgroundPriority marks ctx's downloads as background work. Together they use at most half of the processing
// slots, so that they never block an interactive request.
func WithBackgroundPriority(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

func isBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

// acquireBackgroundSlot waits for a slot if ctx is marked by WithBackgroundPriority.
func (s *Service) acquireBackgroundSlot(ctx context.Context) (release func(), err error) {
	if !isBackground(ctx) {
		return func() {}, nil
	}
	return s.backgroundSlots.release, s.backgroundSlots.acquire(ctx)
}

// collectAfterLargeBody runs the garbage collector if ctx has background priority and byteCount, the size of a body that
// has been processed, is at least largeBackgroundBodyBytes. A collection during processing counts the parse tree as
// live, and the heap would otherwise grow to a multiple of that size before the next one.
func collectAfterLargeBody(ctx context.Context, byteCount int) {
	if isBackground(ctx) && byteCount >= largeBackgroundBodyBytes {
		runtime.GC()
	}
}
