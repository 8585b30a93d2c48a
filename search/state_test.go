package search_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
)

var fallbackOptions = options{Provider: "tavily", Fallback: "exa"}

func TestCooldownFollowsRetryAfter(t *testing.T) {
	for header, cooldown := range map[string]time.Duration{"7": 7 * time.Second, "": time.Minute, "86400": 15 * time.Minute} {
		runWithFixture(t, fallbackOptions, func(f *searchFixture) {
			f.setResponses("tavily", newRateLimitResponse(header), fakeResponse{})
			f.assertNextAttempts("tavily:rate_limited exa:ok")
			time.Sleep(cooldown - time.Millisecond)
			f.assertNextAttempts("tavily:skipped exa:ok")
			time.Sleep(time.Millisecond)
			f.assertNextAttempts("tavily:ok")
		})
	}
}

func TestExhaustedKeyIsSkippedUntilChangedOrProbed(t *testing.T) {
	runWithFixture(t, fallbackOptions, func(f *searchFixture) {
		f.setResponses("tavily", fakeResponse{status: 432}, fakeResponse{})
		f.assertNextAttempts("tavily:no_credit exa:ok")
		time.Sleep(48 * time.Hour)
		f.HedgeAfter = time.Second // an unrelated setting does not end the cooldown
		f.assertNextAttempts("tavily:skipped exa:ok")
		f.Variables["TAVILY_API_KEY"] = "new"
		f.assertNextAttempts("tavily:ok")
		f.Variables["TAVILY_API_KEY"] = "t"
		f.assertNextAttempts("tavily:skipped exa:ok")
		if err := f.service.Probe(f.Context(), f.Options, "tavily"); err != nil {
			f.Fatal(err)
		}
		f.assertNextAttempts("tavily:ok")
	})
}

func TestConsecutiveFailuresStartOutageCooldown(t *testing.T) {
	const expectedAttempts = "tavily:retried tavily:unavailable exa:ok"
	runWithFixture(t, fallbackOptions, func(f *searchFixture) {
		f.setResponses("tavily", unavailableResponse, unavailableResponse, unavailableResponse, unavailableResponse,
			unavailableResponse, fakeResponse{}, unavailableResponse)
		f.assertNextAttempts(expectedAttempts)
		f.assertNextAttempts(expectedAttempts)
		f.assertNextAttempts("tavily:retried tavily:ok")
		for range 3 {
			f.assertNextAttempts(expectedAttempts)
		}
		time.Sleep(29 * time.Second)
		f.assertNextAttempts("tavily:skipped exa:ok")
		time.Sleep(time.Second)
		f.assertNextAttempts(expectedAttempts)

		f.setResponses("tavily", fakeResponse{})
		f.setResponses("exa", newRateLimitResponse("60"))
		reply := f.assertNextAttempts("tavily:skipped tavily:ok exa:rate_limited")
		if strings.Contains(reply.Caveats[0], "tavily") {
			f.Errorf("the caveat names the provider that succeeded: %s", reply.Caveats)
		}
		f.assertNextAttempts("tavily:ok")
	})
}

func TestTimeoutReservesTimeForRetryAndFallback(t *testing.T) {
	runWithFixture(t, fallbackOptions, func(f *searchFixture) {
		f.setResponses("tavily", hangingResponse)
		for range 5 { // these timeouts are below minCountedTimeout
			f.assertAttempts(request{Common: api.Common{Timeout: 0.1}}, "tavily:retried tavily:timeout exa:ok")
		}
		f.assertNextAttempts("tavily:retried tavily:timeout exa:ok")
		f.setResponses("exa", hangingResponse)
		f.assertDuration(search.DefaultTimeout-100*time.Millisecond, "timeout")
	})
}

func TestKeysRotateRoundRobin(t *testing.T) {
	runWithFixture(t, options{Provider: "tavily"}, func(f *searchFixture) {
		f.Variables["TAVILY_API_KEY"] = "a, bad ,c,"
		f.setHandler("tavily", func(c providerCall) fakeResponse {
			if c.key == "bad" {
				return fakeResponse{status: 401}
			}
			return fakeResponse{}
		})
		f.assertNextAttempts("tavily:ok")
		f.assertNextAttempts("tavily:bad_key tavily:ok")
		for range 4 {
			f.assertNextAttempts("tavily:ok")
		}
		var keys []string
		for _, c := range f.calls {
			keys = append(keys, c.key)
		}
		if expected := []string{"a", "bad", "c", "a", "c", "a", "c"}; !slices.Equal(keys, expected) {
			f.Errorf("got %q, expected %q", keys, expected)
		}
	})
}

// searchConcurrently sends req n times concurrently, and returns the number of successes.
func (f *searchFixture) searchConcurrently(n int, req request) (successCount int) {
	var group sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		group.Go(func() { _, errs[i] = f.runSearch(req) })
	}
	group.Wait()
	return len(slices.DeleteFunc(errs, func(err error) bool { return err != nil }))
}

func TestRequestsRespectReportedRateLimit(t *testing.T) {
	for limit, minInterval := range map[string]time.Duration{"1, 2000": time.Second, "50, 0": 20 * time.Millisecond} {
		runWithFixture(t, options{Provider: "brave"}, func(f *searchFixture) {
			f.setResponses("brave",
				fakeResponse{delay: 50 * time.Millisecond, header: map[string][]string{"X-Ratelimit-Limit": {limit}}})
			if successCount := f.searchConcurrently(8, request{}); successCount != 8 {
				f.Errorf("%d of 8 succeeded", successCount)
			}
			for i := 1; i < len(f.calls); i++ {
				if interval := f.calls[i].startOffset - f.calls[i-1].startOffset; interval < minInterval ||
					interval > minInterval*3 {
					f.Errorf("with a limit of %s, two calls are %s apart", limit, interval)
				}
			}
		})
	}
}

func TestFullQueueUsesFallback(t *testing.T) {
	runWithFixture(t, options{Provider: "brave", Fallback: "exa"}, func(f *searchFixture) {
		f.setResponses("brave", fakeResponse{header: map[string][]string{"X-Ratelimit-Limit": {"1, 2000"}}})
		f.assertNextAttempts("brave:ok")
		if successCount := f.searchConcurrently(30, request{}); successCount != 30 {
			f.Errorf("%d of 30 succeeded", successCount)
		}
		f.assertCallCount(31)
		f.assertNextAttempts("brave:ok")
	})
}

func TestIdenticalSearchesShareACall(t *testing.T) {
	runWithFixture(t, options{Provider: "tavily"}, func(f *searchFixture) {
		f.setResponses("tavily", fakeResponse{delay: time.Second})
		sharedRequest := request{Query: "same"}
		cancelledCtx, cancel := context.WithCancel(f.Context())
		go func() { _, _ = f.service.Search(cancelledCtx, f.Options, sharedRequest) }()
		time.Sleep(time.Millisecond)
		time.AfterFunc(time.Millisecond, cancel)
		if successCount := f.searchConcurrently(10, sharedRequest); successCount != 10 {
			f.Errorf("%d of 10 succeeded", successCount)
		}
		f.assertAttempts(sharedRequest, "tavily:cached").Results[0].Title = "changed by its caller"
		reply := f.assertAttempts(request{Query: " same\n", Count: 5}, "tavily:cached")
		if !reply.Cached || reply.Results[0].Title != "Title" {
			f.Errorf("got %+v", reply)
		}
		f.assertCallCount(1)

		f.assertAttempts(request{Query: "same", Freshness: "day"}, "tavily:ok")
		time.Sleep(search.CacheTTL)
		f.assertAttempts(sharedRequest, "tavily:ok")
		f.Variables["TAVILY_API_KEY"] = "another project's"
		f.assertAttempts(sharedRequest, "tavily:ok")
	})
}

func TestFailuresAndIncompleteEmptyResultsAreNotCached(t *testing.T) {
	runWithFixture(t, fallbackOptions, func(f *searchFixture) {
		malformedResponse := fakeResponse{body: "{"}
		f.setResponses("tavily", malformedResponse, malformedResponse, fakeResponse{})
		f.setResponses("exa", malformedResponse, emptyResponse)
		for _, expected := range []string{"backend_failed", "tavily:bad_reply exa:empty", "tavily:ok"} {
			f.assertAttempts(request{Query: "same"}, expected)
		}
	})
}

func TestClientDisconnectCancelsCallWithoutCooldown(t *testing.T) {
	runWithFixture(t, fallbackOptions, func(f *searchFixture) {
		f.setResponses("tavily", hangingResponse)
		for range 4 {
			ctx, cancel := context.WithCancel(f.Context())
			time.AfterFunc(time.Second, cancel)
			_, _ = f.service.Search(ctx, f.Options, request{Query: "q"})
			f.service.Wait()
		}
		f.assertCallCount(4)
		f.setResponses("tavily", fakeResponse{})
		f.assertNextAttempts("tavily:ok")
	})
}

func TestTooManyKeysAreRejected(t *testing.T) {
	runWithFixture(t, options{Provider: "exa"}, func(f *searchFixture) {
		for i := range search.MaxKeys - 1 {
			f.Variables["EXA_API_KEY"] += fmt.Sprint(",", i)
		}
		f.assertNextAttempts("exa:ok")
		f.Variables["EXA_API_KEY"] += ",one-more"
		_, err := f.runSearch(request{})
		if errcode.CodeOf(err) != errcode.NoBackend || !strings.Contains(err.Error(), "at most 64 keys in EXA_API_KEY") {
			f.Errorf("got %v", err)
		}
	})
}

func TestCacheKeyIgnoresUnrelatedVariables(t *testing.T) {
	runWithFixture(t, options{Provider: "exa"}, func(f *searchFixture) {
		f.assertAttempts(request{Query: "q"}, "exa:ok")
		f.Variables["GITHUB_TOKEN"] = "g"
		f.assertAttempts(request{Query: "q"}, "exa:cached")
		f.Variables["EXA_API_KEY"] = "another"
		f.assertAttempts(request{Query: "q"}, "exa:ok")
	})
}

func TestScavioGetsOneRequestPerSecond(t *testing.T) {
	runWithFixture(t, options{Provider: "scavio"}, func(f *searchFixture) {
		f.Variables["SCAVIO_API_KEY"] = "s"
		f.BaseURLs["scavio"] = "http://scavio.test/"
		f.setResponses("scavio", fakeResponse{body: `{"organic_results": []}`})
		if successCount := f.searchConcurrently(3, request{}); successCount != 3 || f.calls[2].startOffset < 2*time.Second {
			f.Errorf("%d of 3 succeeded, with calls %v", successCount, f.calls)
		}
	})
}
