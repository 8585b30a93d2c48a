package backend_test

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/upstream"
)

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resetTime := time.Now().Add(90 * time.Second)
		for _, c := range []struct {
			name, value string
			expected    time.Duration
		}{
			{"Retry-After", "30", 30 * time.Second},
			{"Retry-After", "1.5", 1500 * time.Millisecond},
			{"Retry-After", "0", time.Second},
			{"Retry-After", resetTime.UTC().Format(http.TimeFormat), 90 * time.Second},
			{"Retry-After", "1e30", 24 * time.Hour},
			{"Retry-After", "NaN", 0},
			{"Retry-After", "-5", 0},
			{"X-RateLimit-Reset", "2, 1204364", 2 * time.Second},
			{"X-RateLimit-Reset", strconv.FormatInt(resetTime.Unix(), 10), 90 * time.Second},
		} {
			header := http.Header{}
			header.Set(c.name, c.value)
			if actual := backend.ParseRetryAfter(header); actual != c.expected {
				t.Errorf("%s: %s produced %s, expected %s", c.name, c.value, actual, c.expected)
			}
		}
	})
}

func TestClassifyNetworkErrors(t *testing.T) {
	for err, expected := range map[error]backend.Kind{
		errcode.Errorf(errcode.ProxyFailed, "refused"):                                     backend.Refused,
		errcode.Errorf(errcode.AddressRefused, "private"):                                  backend.Refused,
		errcode.Errorf(errcode.ProxyFailed, "%w", &upstream.RejectionError{Reason: "502"}): backend.Unavailable,
		errcode.Errorf(errcode.DNSFailed, "no such host"):                                  backend.Unavailable,
		context.DeadlineExceeded:                                                           backend.Timeout,
	} {
		actual := backend.Classify(err)
		if actual.Kind != expected || expected == backend.Refused && actual.Code() != errcode.CodeOf(err) {
			t.Errorf("%v: got %s and %s, expected %s", err, actual.Kind, actual.Code(), expected)
		}
	}
}

func TestLateResponseDoesNotShortenCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var health backend.Health
		health.Record(&backend.Failure{Kind: backend.RateLimited, RetryAfter: time.Minute})
		health.Record(&backend.Failure{Kind: backend.RateLimited, RetryAfter: time.Second})
		health.Record(nil)
		if cooldown := health.Cooldown(); cooldown == nil || time.Until(cooldown.Until) != time.Minute {
			t.Errorf("the cooldown is %v", cooldown)
		}
	})
}

func TestTrackerEvictsLeastRecentlyUsed(t *testing.T) {
	var tracker backend.Tracker[int]
	*tracker.GetOrCreate("busy") = 1
	*tracker.GetOrCreate("idle") = 1
	for i := range 2000 {
		tracker.GetOrCreate("key", strconv.Itoa(i))
		tracker.GetOrCreate("busy")
	}
	if busy, idle := *tracker.GetOrCreate("busy"), *tracker.GetOrCreate("idle"); busy != 1 || idle != 0 {
		t.Errorf("busy is %d and idle is %d", busy, idle)
	}
}

func TestTryRunsRetryConcurrentlyWithSlowCall(t *testing.T) {
	for expected, delays := range map[int32][2]time.Duration{1: {8 * time.Second, time.Hour}, 2: {time.Hour, time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
			defer cancel()
			var calls atomic.Int32
			actual, failure := backend.Try(ctx, func(ctx context.Context) (int32, error) {
				call := calls.Add(1)
				return call, backend.Sleep(ctx, delays[call-1])
			}, nil)
			if actual != expected || failure != nil {
				t.Errorf("call %d answered (%v), expected call %d", actual, failure, expected)
			}
		})
	}
}
