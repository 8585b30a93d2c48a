// Package backend implements the failure handling for external services: classification, retries and cooldowns. Search
// providers, Firecrawl and GitHub share it.
package backend

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/upstream"
)

// Kind classifies a failure, and determines retry, fallback and cooldown. Its value is the outcome that a reply shows.
type Kind string

// These constants are the values of Kind.
const (
	RateLimited   Kind = "rate_limited"   // cooldown for the Retry-After duration
	QuotaExceeded Kind = "no_credit"      // cooldown until it is reset
	InvalidKey    Kind = "bad_key"        // cooldown until it is reset
	Unconfigured  Kind = "not_configured" // cooldown until it is reset
	Timeout       Kind = "timeout"        // retried once
	Unavailable   Kind = "unavailable"    // a 5xx or a dropped connection; retried once
	Blocked       Kind = "blocked"        // a bot challenge or block page
	BadResponse   Kind = "bad_reply"      // a malformed or unexpected response
	BadRequest    Kind = "bad_request"    // the service rejected the request as invalid
	Refused       Kind = "refused"        // a refused address or a broken proxy; there is no fallback
)

// IsTransient reports whether an immediate retry may succeed.
func (k Kind) IsTransient() bool { return k == Timeout || k == Unavailable }

// IsKeySpecific reports whether k depends on the key that was used, so that another key may succeed.
func (k Kind) IsKeySpecific() bool { return k == RateLimited || k == QuotaExceeded || k == InvalidKey }

// Failure is a classified failure. Reason and Hint never contain the vendor's text, which may include a key or an
// advertisement.
type Failure struct {
	Kind       Kind
	Reason     string
	Hint       string
	Status     int           // the HTTP status; 0 if there was no response
	RetryAfter time.Duration // the Retry-After of a rate limit; 0 if it has none
	// NetworkErr is the error that prevented any response, or nil.
	NetworkErr *errcode.Error
}

// Failf returns a Failure of the given kind with a formatted Reason.
func Failf(kind Kind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Reason: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Reason }

// Code returns the API error code for a request that fails with f.
func (f *Failure) Code() errcode.Code {
	switch f.Kind {
	case Refused:
		return f.NetworkErr.Code
	case BadRequest:
		return errcode.InvalidRequest
	case Timeout:
		return errcode.Timeout
	case Blocked:
		return errcode.Blocked
	default:
		return errcode.BackendFailed
	}
}

// ToAPIError converts f to an API error whose message starts with service.
func (f *Failure) ToAPIError(service string) *errcode.Error {
	return errcode.Errorf(f.Code(), "%s: %w", service, f).WithHint("%s", f.Hint)
}

// Classify returns the Failure in err's chain, or else classifies err as a network error. It returns nil for nil.
func Classify(err error) *Failure {
	if err == nil {
		return nil
	}
	if classified, ok := errors.AsType[*Failure](err); ok {
		return classified
	}
	cause := errcode.AsError(err)
	failure := &Failure{Kind: Unavailable, Reason: cause.Message, Hint: cause.Hint, NetworkErr: cause}
	switch cause.Code {
	case errcode.AddressRefused, errcode.ProxyFailed, errcode.InvalidConfig:
		// A rejection by a working proxy concerns only this service, so fallback is allowed.
		if _, isRejection := errors.AsType[*upstream.RejectionError](err); !isRejection {
			failure.Kind = Refused
		}
	case errcode.Timeout:
		failure.Kind = Timeout
		failure.Reason = "the request timed out"
	}
	return failure
}

// NewStatusFailure classifies a response by its status and header, and returns nil for 2xx. If the body indicates a
// more specific kind, use NewResponseFailure.
func NewStatusFailure(status int, header http.Header) *Failure {
	kind := BadResponse
	switch {
	case status >= 200 && status < 300:
		return nil
	case status == http.StatusTooManyRequests:
		kind = RateLimited
	case status == http.StatusPaymentRequired:
		kind = QuotaExceeded
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		kind = InvalidKey
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		kind = BadRequest
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		kind = Timeout
	case status >= 500 && status < 600:
		kind = Unavailable
	}
	return NewResponseFailure(kind, status, header)
}

// NewResponseFailure returns a Failure of the given kind for a response with status and header.
func NewResponseFailure(kind Kind, status int, header http.Header) *Failure {
	failure := Failf(kind, "%s (status %d)", kind.description(), status)
	failure.Status = status
	if kind == RateLimited {
		failure.RetryAfter = ParseRetryAfter(header)
	}
	return failure
}

func (k Kind) description() string {
	switch k {
	case RateLimited:
		return "rate limit reached"
	case QuotaExceeded:
		return "no credit or quota left"
	case InvalidKey:
		return "the key was rejected"
	case Timeout:
		return "the service timed out"
	case Unavailable:
		return "the service is unavailable"
	case Blocked:
		return "blocked by a bot check"
	case BadRequest:
		return "the request was rejected as invalid"
	default:
		return "unexpected response"
	}
}

// ParseRetryAfter returns the delay that header requests in Retry-After, else in X-RateLimit-Reset, or 0 if it has neither.
// X-RateLimit-Reset is ignored while X-RateLimit-Remaining is not 0. The minimum delay is one second.
func ParseRetryAfter(header http.Header) time.Duration {
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), time.Second)
	}
	reset, _, _ := strings.Cut(header.Get("X-RateLimit-Reset"), ",") // Brave lists the shortest window first
	if remaining, _, _ := strings.Cut(header.Get("X-RateLimit-Remaining"), ","); remaining != "" && remaining != "0" {
		reset = ""
	}
	for _, value := range []string{header.Get("Retry-After"), reset} {
		if seconds, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && seconds >= 0 {
			return ParseDelay(seconds)
		}
	}
	return 0
}

// ParseDelay converts value, which is either a number of seconds or a Unix time, to a delay between one second and one
// day.
func ParseDelay(value float64) time.Duration {
	const minUnixTime, secondsPerDay = 9e8, 24 * 60 * 60
	if value > minUnixTime {
		value -= float64(time.Now().Unix())
	}
	return time.Duration(min(max(value, 1), secondsPerDay) * float64(time.Second))
}
