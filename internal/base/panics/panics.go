// Package panics converts a panic into an error, so that it fails one request and not the daemon.
package panics

import (
	"log/slog"
	"runtime/debug"

	"webagentd/internal/base/errcode"
)

// Call runs work and converts a panic to an error. Use it in every goroutine that processes untrusted input.
func Call[T any](work func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = errcode.Errorf(errcode.Internal, "internal error while handling this request").
				WithHint("other requests are unaffected; the daemon's log has the details")
		}
	}()
	return work()
}
