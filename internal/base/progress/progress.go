// Package progress passes a request's progress messages to a listener in its context.
package progress

import (
	"context"
	"fmt"

	"webagentd/internal/base/textutil"
)

type listenerKey struct{}

// WithListener returns a copy of ctx whose progress messages are passed to listener, which must be safe for concurrent use.
func WithListener(ctx context.Context, listener func(message string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// GetListener returns the function that WithListener attached to ctx, or nil.
func GetListener(ctx context.Context) func(message string) {
	listener, _ := ctx.Value(listenerKey{}).(func(string))
	return listener
}

// Report formats one progress message from format and args, and passes it to ctx's listener, if there is one.
func Report(ctx context.Context, format string, args ...any) {
	if listener := GetListener(ctx); listener != nil {
		listener(textutil.SanitizeLine(fmt.Sprintf(format, args...)))
	}
}
