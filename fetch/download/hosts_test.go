package download

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"webagentd/guard"
	"webagentd/internal/test/testkit"
)

func TestCooldownScope(t *testing.T) {
	newRequest := func(path, token string) *http.Request {
		req := httptest.NewRequest(http.MethodGet, "https://api.example"+path, nil)
		req.Header.Set("Authorization", token)
		return req
	}
	resourceLimit := http.Header{"X-Ratelimit-Reset": {"60"}, "X-Ratelimit-Remaining": {"0"},
		"X-Ratelimit-Resource": {"search"}}
	remainingQuota := http.Header{"X-Ratelimit-Reset": {"3000"}, "X-Ratelimit-Remaining": {"59"}}
	for name, c := range map[string]struct {
		status                                  int
		header                                  http.Header
		sameResource, otherResource, otherToken bool
	}{
		"outage":                   {503, http.Header{"Retry-After": {"60"}}, true, true, true},
		"rate limit":               {429, http.Header{"Retry-After": {"60"}}, true, true, false},
		"resource rate limit":      {429, resourceLimit, true, false, false},
		"quota remains":            {429, remainingQuota, false, false, false},
		"outage with only a reset": {503, http.Header{"X-Ratelimit-Reset": {"3000"}}, false, false, false},
	} {
		var limiter hostLimiter
		limiter.recordRetryAfter(newRequest("/search/issues", ""), Response{Status: c.status, Header: c.header})
		for req, expected := range map[*http.Request]bool{
			newRequest("/search/code", ""):         c.sameResource,
			newRequest("/repos/o/r", ""):           c.otherResource,
			newRequest("/search/code", "Bearer t"): c.otherToken,
		} {
			actual := limiter.getCooldownResponse(req) //nolint:bodyclose // it has no body
			if (actual != nil) != expected || expected && actual.StatusCode != c.status {
				t.Errorf("%s: %s with %v got %v, expected cooldown = %t", name, req.URL.Path, req.Header, actual, expected)
			}
		}
	}
}

func TestClearOutageIgnoresBackgroundWork(t *testing.T) {
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowHosts: []string{"127.0.0.1:3000"}}})
	testkit.RequireNoError(t, err)
	req := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:3000/", nil)
	for ctx, expected := range map[context.Context]bool{t.Context(): false, WithBackgroundPriority(t.Context()): true} {
		var s Service
		s.hostLimiter.recordRetryAfter(req, Response{Status: 503, Header: http.Header{"Retry-After": {"60"}}})
		s.ClearOutage(ctx, g, req.URL)
		if actual := s.hostLimiter.getCooldownResponse(req) != nil; actual != expected { //nolint:bodyclose // it has no body
			t.Errorf("%v: cooldown = %t, expected %t", ctx, actual, expected)
		}
	}
}
