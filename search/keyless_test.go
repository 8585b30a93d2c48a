package search_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

func TestKeylessFallbackOrder(t *testing.T) {
	malformedResponse := fakeResponse{body: "<html>Hello"}
	duckDuckGoSelected := options{Provider: "duckduckgo"}
	for name, c := range map[string]struct {
		options   options
		providers responsesByProvider
		request   request
		expected  string
	}{
		"an unknown page":                  {providers: responsesByProvider{"duckduckgo": malformedResponse}, expected: "duckduckgo:bad_reply tavily:ok"},
		"a redirect":                       {providers: responsesByProvider{"duckduckgo": {status: 302}}, expected: "duckduckgo:bad_reply tavily:ok"},
		"an outage":                        {providers: responsesByProvider{"duckduckgo": unavailableResponse}, expected: "duckduckgo:retried duckduckgo:unavailable tavily:ok"},
		"a closed connection":              {providers: responsesByProvider{"duckduckgo": {err: errcode.Errorf(errcode.ConnectFailed, "%w", io.EOF)}}, expected: "duckduckgo:retried duckduckgo:unavailable tavily:ok"},
		"two timeouts":                     {providers: responsesByProvider{"duckduckgo": hangingResponse, "tavily": hangingResponse}, expected: "duckduckgo:timeout tavily:retried tavily:timeout exa:ok"},
		"a bot challenge and a rate limit": {providers: responsesByProvider{"duckduckgo": botChallengeResponse, "tavily": newRateLimitResponse("9")}, expected: "duckduckgo:blocked tavily:rate_limited exa:ok"},
		"all providers fail":               {providers: responsesByProvider{"duckduckgo": botChallengeResponse, "tavily": unavailableResponse, "exa": unavailableResponse}, expected: "blocked"},

		"an empty page is final":          {providers: responsesByProvider{"duckduckgo": {body: `<div class="no-results"></div>`}}, expected: "duckduckgo:empty"},
		"an empty Tavily result is final": {providers: responsesByProvider{"duckduckgo": malformedResponse, "tavily": emptyResponse}, expected: "duckduckgo:bad_reply tavily:empty"},
		"a broken proxy stops":            {providers: responsesByProvider{"duckduckgo": {err: errcode.Errorf(errcode.ProxyFailed, "down")}}, expected: "proxy_failed"},
		"a bad request falls back":        {providers: responsesByProvider{"duckduckgo": malformedResponse, "tavily": {status: 400}}, expected: "duckduckgo:bad_reply tavily:bad_request exa:ok"},

		"the user's fallback comes first":            {options: options{Fallback: "brave"}, providers: responsesByProvider{"duckduckgo": malformedResponse}, expected: "duckduckgo:bad_reply brave:ok"},
		"selected: a malformed page has no fallback": {options: duckDuckGoSelected, providers: responsesByProvider{"duckduckgo": malformedResponse}, expected: "backend_failed"},
		"selected: the only fallback is Tavily":      {options: duckDuckGoSelected, providers: responsesByProvider{"duckduckgo": botChallengeResponse, "tavily": unavailableResponse}, expected: "blocked"},
		"a request's plan":                           {providers: responsesByProvider{"duckduckgo": malformedResponse}, request: request{Engine: "auto"}, expected: "duckduckgo:bad_reply tavily:ok"},
		"a plan with the user's list":                {options: options{Priority: []string{"duckduckgo"}}, providers: responsesByProvider{"duckduckgo": malformedResponse}, request: request{Engine: "auto"}, expected: "backend_failed"},
		"another engine":                             {providers: responsesByProvider{"brave": malformedResponse}, request: request{Engine: "brave"}, expected: "backend_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, disableValue := range []string{"", "1"} {
				runWithFixture(t, c.options, func(f *searchFixture) {
					f.Variables = api.Variables{"PI_WEB_AGENT_DISABLE_KEYLESS_FALLBACK": disableValue}
					if _, isConfigured := c.providers["brave"]; isConfigured || c.options.Fallback != "" {
						f.Variables["BRAVE_API_KEY"] = "b"
					}
					for name, response := range c.providers {
						f.setResponses(name, response)
					}
					if disableValue == "" {
						f.assertAttempts(c.request, c.expected)
						return
					}
					_, _ = f.runSearch(c.request)
					if calls := fmt.Sprint(f.calls); strings.Contains(calls, "tavily") || strings.Contains(calls, "exa") {
						f.Errorf("with the fallback off: %s", calls)
					}
				})
			}
		})
	}
}

func TestDuckDuckGoRequestsAreSequential(t *testing.T) {
	for _, latency := range []time.Duration{100 * time.Millisecond, 1400 * time.Millisecond} {
		runWithFixture(t, options{}, func(f *searchFixture) {
			f.setResponses("duckduckgo", fakeResponse{delay: latency})
			if successCount := f.searchConcurrently(12, request{}); successCount != 12 {
				f.Errorf("%d of 12 succeeded", successCount)
			}
			callTimes := f.listCallTimes("duckduckgo")
			for i := 1; i < len(callTimes); i++ {
				if callTimes[i]-callTimes[i-1] < max(latency, time.Second) {
					f.Errorf("duckduckgo was called at %v", callTimes)
				}
			}
			if len(callTimes) < 4 || len(f.calls) != 12 {
				f.Errorf("the calls were %v", f.calls)
			}
		})
	}
}

func TestDuckDuckGoPerMinuteLimit(t *testing.T) {
	runWithFixture(t, options{Provider: "duckduckgo"}, func(f *searchFixture) {
		for range 100 {
			f.assertNextAttempts("duckduckgo:ok")
		}
		callTimes := f.listCallTimes("duckduckgo")
		for i := 30; i < len(callTimes); i++ {
			if interval := callTimes[i] - callTimes[i-30]; interval <= time.Minute || interval > 91*time.Second {
				f.Fatalf("31 calls took %s", interval)
			}
		}
	})
}

func TestSearchRequeuesWhenFallbacksFail(t *testing.T) {
	runWithFixture(t, options{}, func(f *searchFixture) {
		f.setResponses("tavily", newRateLimitResponse("600"))
		f.setResponses("exa", newRateLimitResponse("600"))
		if successCount := f.searchConcurrently(8, request{}); successCount != 8 {
			f.Errorf("%d of 8 succeeded", successCount)
		}
	})
}

func TestBotChallengeStartsExponentialBackoff(t *testing.T) {
	runWithFixture(t, options{}, func(f *searchFixture) {
		f.setResponses("duckduckgo",
			fakeResponse{delay: time.Second, status: botChallengeResponse.status, body: botChallengeResponse.body})
		f.searchConcurrently(4, request{})
		callTimes := f.listCallTimes("duckduckgo")
		if len(callTimes) != 2 || time.Since(f.startTime) != callTimes[1]+time.Second {
			f.Fatalf("duckduckgo was called at %v, and the searches took %s", callTimes, time.Since(f.startTime))
		}
		waitForCooldown := func(minutes int, expectedAttempts string) {
			time.Sleep(time.Duration(minutes)*time.Minute - time.Second)
			f.assertNextAttempts("duckduckgo:skipped tavily:ok")
			time.Sleep(time.Second)
			f.assertNextAttempts(expectedAttempts)
		}
		for _, minutes := range []int{2, 4, 8, 16, 32, 60} {
			waitForCooldown(minutes, "duckduckgo:blocked tavily:ok")
		}
		f.setResponses("duckduckgo", fakeResponse{}, botChallengeResponse, botChallengeResponse, fakeResponse{})
		waitForCooldown(60, "duckduckgo:ok")
		f.assertNextAttempts("duckduckgo:blocked tavily:ok")
		waitForCooldown(2, "duckduckgo:ok")
	})
}

func (f *searchFixture) listCallTimes(provider string) (callTimes []time.Duration) {
	for _, c := range f.calls {
		if c.provider == provider {
			callTimes = append(callTimes, c.startOffset)
		}
	}
	return callTimes
}
