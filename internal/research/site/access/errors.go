package access

import (
	"errors"
	"net/http"

	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/research/site/scope"
)

// GetSkipReason returns the reason of the *scope.SkipError in err's chain, or scope.NotSkipped.
func GetSkipReason(err error) scope.SkipReason {
	if skip, ok := errors.AsType[*scope.SkipError](err); ok {
		return skip.Reason
	}
	return scope.NotSkipped
}

// IsSignInRequired reports whether err is HTTP 401 or 403, a sign-in form, or a redirect to a sign-in page.
func IsSignInRequired(err error) bool {
	return load.RequiresSignIn(err) || download.GetStatus(err) == http.StatusForbidden ||
		GetSkipReason(err) == scope.SkipSignIn
}

// IsTransientError reports whether err is retryable: HTTP 408, 429 or 5xx, or a DNS, connection, proxy or timeout
// error. It includes a *guard.RefusedError, so that the URLs of a denied host remain queued when the crawl ends.
func IsTransientError(err error) bool {
	if status := download.GetStatus(err); status != 0 {
		return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
			status == http.StatusRequestTimeout
	}
	switch errcode.CodeOf(err) {
	case errcode.DNSFailed, errcode.ConnectFailed, errcode.ProxyFailed, errcode.Timeout, errcode.Blocked, errcode.Busy,
		errcode.BackendFailed:
		return true
	}
	return errors.As(err, new(*guard.RefusedError))
}
