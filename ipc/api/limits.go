package api

import "webagentd/internal/base/weburl"

// Limits on the size and the timeout of a request.
const (
	MaxRequestBytes   = 1 << 20
	MaxQueryChars     = 8000
	MaxURLChars       = weburl.MaxChars
	MaxTimeoutSeconds = 600
)

// RequestTooLarge returns the error for a request that exceeds MaxRequestBytes.
func RequestTooLarge() *Error {
	return Errorf(TooLarge, "the request is larger than %d bytes", MaxRequestBytes)
}
