// Package errcode defines the program's error type and codes. ipc/api exports them to clients under the same names.
package errcode

import (
	"context"
	"errors"
	"fmt"
	"net/http"
)

// Code classifies an Error.
type Code string

// These constants are the values of Code. docs/troubleshooting.md explains each.
const (
	InvalidRequest     Code = "invalid_request"
	InvalidConfig      Code = "invalid_config"
	UntrustedProject   Code = "untrusted_project"
	AddressRefused     Code = "address_refused"
	DNSFailed          Code = "dns_failed"
	ProxyFailed        Code = "proxy_failed"
	ConnectFailed      Code = "connect_failed"
	Timeout            Code = "timeout"
	HTTPStatus         Code = "http_status"
	Blocked            Code = "blocked"
	TooLarge           Code = "too_large"
	UnsupportedContent Code = "unsupported_content"
	NoBackend          Code = "no_backend"
	BackendFailed      Code = "backend_failed"
	Busy               Code = "busy"
	Internal           Code = "internal"
)

// Status returns the HTTP status that corresponds to c.
func (c Code) Status() int {
	switch c {
	case InvalidRequest:
		return http.StatusBadRequest
	case UntrustedProject, AddressRefused:
		return http.StatusForbidden
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case UnsupportedContent:
		return http.StatusUnsupportedMediaType
	case Busy:
		return http.StatusTooManyRequests
	case InvalidConfig, Internal:
		return http.StatusInternalServerError
	case NoBackend:
		return http.StatusServiceUnavailable
	case Timeout:
		return http.StatusGatewayTimeout
	default:
		return http.StatusBadGateway
	}
}

// PublicBodyChars limits the response body that an Error includes from a public site. Allow-listed hosts have a higher
// limit.
const PublicBodyChars = 1000

// Error is an error with a code, a message and a hint that suggests a fix.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Status and Body are set if a site returned an error response. Body is untrusted text.
	Status int    `json:"status,omitempty" jsonschema:"the HTTP status of the site's response"`
	Body   string `json:"body,omitempty" jsonschema:"the start of the site's reply, as Markdown; untrusted"`

	cause error
}

// Errorf returns an Error with code, whose message is format with args. It supports %w.
func Errorf(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// WithHint returns a copy of e whose Hint is format with args.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// AsError returns the outermost Error in err's chain. A context error becomes Timeout, and any other error Internal.
func AsError(err error) *Error {
	if typedErr, ok := errors.AsType[*Error](err); ok {
		return typedErr
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &Error{
			Code:    Timeout,
			Message: "the request timed out",
			Hint:    "try again, or set a longer timeout",
			cause:   err,
		}
	}
	return &Error{Code: Internal, Message: err.Error(), cause: err}
}

// CodeOf returns err's code, or "" if err is nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return AsError(err).Code
}
