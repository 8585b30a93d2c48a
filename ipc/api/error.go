package api

import "webagentd/internal/base/errcode"

// Error is an API error: a Code, a Message that describes the failure, and a Hint that suggests a fix.
type Error = errcode.Error

// Code classifies an Error. Its Status method returns the corresponding HTTP status.
type Code = errcode.Code

// The failure codes. docs/troubleshooting.md explains each.
const (
	InvalidRequest     = errcode.InvalidRequest
	InvalidConfig      = errcode.InvalidConfig
	UntrustedProject   = errcode.UntrustedProject
	AddressRefused     = errcode.AddressRefused
	DNSFailed          = errcode.DNSFailed
	ProxyFailed        = errcode.ProxyFailed
	ConnectFailed      = errcode.ConnectFailed
	Timeout            = errcode.Timeout
	HTTPStatus         = errcode.HTTPStatus
	Blocked            = errcode.Blocked
	TooLarge           = errcode.TooLarge
	UnsupportedContent = errcode.UnsupportedContent
	NoBackend          = errcode.NoBackend
	BackendFailed      = errcode.BackendFailed
	Busy               = errcode.Busy
	Internal           = errcode.Internal
)

// ErrorReply is the body of every failed request.
type ErrorReply struct {
	Error *Error `json:"error"`
}

// Errorf returns an Error with code, whose message is format with args. It supports %w.
func Errorf(code Code, format string, args ...any) *Error {
	return errcode.Errorf(code, format, args...)
}

// AsError returns the outermost Error in err's chain. A context error becomes Timeout, and any other error Internal.
func AsError(err error) *Error { return errcode.AsError(err) }

// CodeOf returns err's code, or "" if err is nil.
func CodeOf(err error) Code { return errcode.CodeOf(err) }
