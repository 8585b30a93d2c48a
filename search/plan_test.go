package search_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
)

type (
	options             = search.Options
	request             = api.SearchRequest
	responsesByProvider = map[string]fakeResponse
)

func TestProviderSelection(t *testing.T) {
	const slowDelay = 100 * time.Millisecond
	badKey := fakeResponse{status: 401}
	oneHost := newResultsResponse("https://a.example/1", "https://www.a.example/2", "https://a.example/3")
	newFanoutOptions := func(mode string, set ...string) options {
		return options{Provider: "brave", FanoutMode: mode, FanoutProviders: set}
	}
	for name, c := range map[string]struct {
		options   options
		variables api.Variables
		providers responsesByProvider
		request   request
		expected  string
	}{
		"the default is DuckDuckGo, whatever keys there are": {expected: "duckduckgo:ok"},
		"an engine overrides the default":                    {request: request{Engine: " EXA "}, expected: "exa:ok"},
		"a single provider's failure is returned":            {options: options{Provider: "brave"}, providers: responsesByProvider{"brave": unavailableResponse}, expected: "backend_failed"},
		"an empty result is final":                           {options: options{Provider: "brave", Fallback: "exa"}, providers: responsesByProvider{"brave": emptyResponse}, request: request{Fallback: true}, expected: "brave:empty"},
		"a configured fallback":                              {options: options{Provider: "brave", Fallback: "exa"}, providers: responsesByProvider{"brave": badKey}, expected: "brave:bad_key exa:ok"},
		"a missing key falls back":                           {options: options{Provider: "scavio", Fallback: "exa"}, expected: "scavio:skipped exa:ok"},
		"a missing key with no fallback":                     {options: options{Provider: "scavio"}, expected: "no_backend"},
		"a request's fallback skips the failed provider": {providers: responsesByProvider{"tavily": badKey, "brave": emptyResponse},
			request: request{Engine: "tavily", Fallback: true}, expected: "tavily:bad_key brave:empty serper:ok"},
		"a request's fallback uses only permitted providers": {options: options{Provider: "brave"}, providers: responsesByProvider{"brave": badKey}, request: request{Fallback: true}, expected: "backend_failed"},

		"a bot challenge falls back to keyless Tavily":            {providers: responsesByProvider{"duckduckgo": botChallengeResponse}, expected: "duckduckgo:blocked tavily:ok"},
		"the keyless fallback can be disabled":                    {variables: api.Variables{"PI_WEB_AGENT_DISABLE_KEYLESS_FALLBACK": "1"}, providers: responsesByProvider{"duckduckgo": botChallengeResponse}, expected: "blocked"},
		"another selected provider disables the keyless fallback": {options: options{Provider: "brave", Priority: []string{"duckduckgo"}}, providers: responsesByProvider{"duckduckgo": botChallengeResponse}, request: request{Engine: "duckduckgo"}, expected: "blocked"},
		"an outage of a selected DuckDuckGo has no fallback":      {options: options{Provider: "duckduckgo"}, providers: responsesByProvider{"duckduckgo": unavailableResponse}, expected: "backend_failed"},
		"the code is blocked if Tavily also fails":                {options: options{Provider: "duckduckgo"}, providers: responsesByProvider{"duckduckgo": botChallengeResponse, "tavily": newRateLimitResponse("9")}, expected: "blocked"},
		"a configured plan has no keyless fallback":               {options: options{Provider: "auto", Priority: []string{"duckduckgo"}}, providers: responsesByProvider{"duckduckgo": botChallengeResponse}, expected: "blocked"},

		"auto tries DuckDuckGo last": {options: options{Provider: "auto"}, providers: responsesByProvider{"tavily": badKey, "brave": emptyResponse, "serper": emptyResponse, "exa": emptyResponse},
			expected: "tavily:bad_key brave:empty serper:empty exa:empty duckduckgo:ok"},
		"priority limits the set and overrides the variable": {options: options{Provider: "auto", Priority: []string{"youcom", "exa"}},
			variables: api.Variables{"WEBSEARCH_PRIORITY": "brave"}, providers: responsesByProvider{"exa": emptyResponse}, expected: "youcom:skipped exa:empty"},
		"WEBSEARCH_PRIORITY sets the order": {options: options{Provider: "auto"}, variables: api.Variables{"WEBSEARCH_PRIORITY": "bing, Serper,brave"}, providers: responsesByProvider{"serper": emptyResponse}, expected: "serper:empty brave:ok"},

		"a misspelled priority list is an error": {options: options{Provider: "auto"}, variables: api.Variables{"WEBSEARCH_PRIORITY": "bravo"}, expected: "invalid_config"},
		"a misspelled fanout list is an error":   {options: newFanoutOptions("on"), variables: api.Variables{"WEBSEARCH_PARALLEL_ENGINES": "exa tavily"}, expected: "invalid_config"},
		"an unused invalid list is ignored":      {variables: api.Variables{"WEBSEARCH_PRIORITY": "bing"}, expected: "duckduckgo:ok"},

		"race returns the first non-empty result": {options: options{Provider: "race"}, providers: responsesByProvider{"tavily": hangingResponse, "brave": {delay: slowDelay}}, expected: "tavily:cancelled brave:ok"},
		"race continues in pairs": {options: options{Provider: "race"}, providers: responsesByProvider{"tavily": badKey, "brave": emptyResponse, "serper": {delay: slowDelay}, "exa": hangingResponse},
			expected: "tavily:bad_key brave:empty serper:ok exa:cancelled"},
		"race waits for the second of a pair": {options: options{Provider: "race"}, providers: responsesByProvider{"tavily": badKey, "brave": {delay: slowDelay}}, expected: "tavily:bad_key brave:ok"},

		"parallel queries every usable provider":               {options: options{Provider: "parallel"}, expected: "tavily:ok brave:ok serper:ok exa:ok duckduckgo:ok"},
		"the fanout set includes the primary and the fallback": {options: options{Provider: "brave", Fallback: "exa", FanoutMode: "on", FanoutProviders: []string{"serper"}}, expected: "brave:ok serper:ok exa:ok"},
		"parallel continues with auto after an empty fanout":   {options: options{Provider: "parallel"}, variables: api.Variables{"WEBSEARCH_PARALLEL_ENGINES": "tavily,exa"}, providers: responsesByProvider{"tavily": badKey, "exa": emptyResponse}, expected: "tavily:bad_key exa:empty brave:ok"},
		"an engine turns fanout off":                           {options: newFanoutOptions("on", "exa"), request: request{Engine: "exa"}, expected: "exa:ok"},
		"fanout auto with enough results":                      {options: newFanoutOptions("auto", "exa"), expected: "brave:ok"},
		"fanout auto with too few results":                     {options: newFanoutOptions("auto", "exa"), providers: responsesByProvider{"brave": newResultsResponse("https://a.example/", "https://b.example/")}, expected: "brave:ok exa:ok"},
		"fanout auto with one host":                            {options: newFanoutOptions("auto", "exa"), providers: responsesByProvider{"brave": oneHost}, expected: "brave:ok exa:ok"},
		"fanout auto with one host and a site filter":          {options: newFanoutOptions("auto", "exa"), providers: responsesByProvider{"brave": oneHost}, request: request{Sites: []string{"a.example"}}, expected: "brave:ok"},
		"fanout auto after a failure":                          {options: newFanoutOptions("auto", "exa"), providers: responsesByProvider{"brave": badKey}, expected: "brave:bad_key exa:ok"},

		"a key does not permit an engine":             {options: options{Provider: "brave"}, request: request{Engine: "exa"}, expected: "invalid_request"},
		"a disabled fanout does not permit an engine": {options: newFanoutOptions("off", "exa"), request: request{Engine: "exa"}, expected: "invalid_request"},
		"priority permits an engine":                  {options: options{Provider: "brave", Priority: []string{"exa"}}, request: request{Engine: "exa"}, expected: "exa:ok"},
		"a plan uses only permitted providers":        {options: options{Provider: "brave", Fallback: "exa"}, request: request{Engine: "parallel"}, expected: "brave:ok exa:ok"},
		"a variable does not permit an engine":        {options: options{Provider: "brave"}, variables: api.Variables{"WEBSEARCH_PRIORITY": "exa"}, request: request{Engine: "auto"}, expected: "brave:ok"},
		"an unknown engine":                           {request: request{Engine: "bing"}, expected: "invalid_request"},

		"a fetch key does not enable Firecrawl search": {options: options{Provider: "parallel"}, variables: api.Variables{"PI_WEB_AGENT_FIRECRAWL_API_KEY": "f"},
			request: request{Engine: "firecrawl"}, expected: "no_backend"},
		"baseUrl is Degoog's when it is selected":       {options: options{Provider: "degoog", BaseURL: "http://degoog.test/search"}, expected: "degoog:ok"},
		"baseUrl is SearXNG's beside a hosted provider": {options: options{Provider: "brave", Fallback: "searxng", BaseURL: "http://searxng.test"}, request: request{Engine: "searxng"}, expected: "searxng:ok"},
		"google-serp's URL is not used for SearXNG":     {options: options{Provider: "google-serp", Fallback: "searxng", BaseURL: "http://serper.test"}, request: request{Engine: "searxng"}, expected: "no_backend"},
		"google-serp does not use Serper's key":         {options: options{Provider: "google-serp", BaseURL: "http://serper.test"}, expected: "no_backend"},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, c.options, func(f *searchFixture) {
				for name, value := range c.variables {
					f.Variables[name] = value
				}
				for name, response := range c.providers {
					f.setResponses(name, response)
				}
				f.assertAttempts(c.request, c.expected)
			})
		})
	}
}

func TestHedgeDelayAdaptsToLatency(t *testing.T) {
	runWithFixture(t, options{Provider: "hedged"}, func(f *searchFixture) {
		f.setResponses("tavily", hangingResponse)
		f.assertDuration(search.MaxHedgeDelay, "tavily:cancelled brave:ok")
		f.setResponses("tavily", fakeResponse{delay: 400 * time.Millisecond})
		for range 20 {
			f.assertNextAttempts("tavily:ok")
		}
		f.setResponses("tavily", hangingResponse)
		f.assertDuration(600*time.Millisecond, "tavily:cancelled brave:ok")

		f.setResponses("tavily", fakeResponse{delay: time.Second}) // tavily's latency increases for all later calls
		for range 30 {
			_, _ = f.runSearch(request{})
		}
		f.assertNextAttempts("tavily:ok")
	})
}

func TestHedgingKeepsFirstCallRunning(t *testing.T) {
	runWithFixture(t, options{Provider: "hedged", HedgeAfter: time.Second}, func(f *searchFixture) {
		f.setResponses("tavily", fakeResponse{delay: 2500 * time.Millisecond}, emptyResponse)
		f.setResponses("brave", hangingResponse, fakeResponse{})
		f.setResponses("serper", hangingResponse)
		f.assertDuration(2500*time.Millisecond, "tavily:ok brave:cancelled serper:cancelled")
		f.assertDuration(0, "tavily:empty brave:ok")
	})
}

func TestFanoutTimeoutLimitsHangingProvider(t *testing.T) {
	runWithFixture(t, options{Provider: "parallel", FanoutProviders: []string{"tavily", "brave"}}, func(f *searchFixture) {
		f.setResponses("tavily", hangingResponse)
		for range 3 {
			f.assertDuration(search.FanoutTimeout, "tavily:timeout brave:ok")
		}
		f.assertDuration(0, "tavily:skipped brave:ok")
	})
}

func TestResultsAreMergedAndRanked(t *testing.T) {
	runWithFixture(t, options{Provider: "parallel", FanoutProviders: []string{"tavily", "brave"}}, func(f *searchFixture) {
		f.setResponses("tavily", newResultsResponse("https://one.example/ cats",
			"http://www.both.example/page/?utm_source=x#top the longer snippet", "https://three.example/ cats"))
		f.setResponses("brave",
			newResultsResponse("https://two.example/ gopher burrows", "https://two.example", "https://both.example/page short"))
		reply := f.assertAttempts(request{Query: "gopher burrow", Count: 3}, "tavily:ok brave:ok")
		var actual []string
		for _, result := range reply.Results {
			actual = append(actual, result.URL+" "+result.Content+" "+strings.Join(result.Providers, "+"))
			if result.Score <= 0 || result.Score > 1 {
				f.Errorf("the score is %v", result.Score)
			}
		}
		expected := []string{
			"https://both.example/page the longer snippet tavily+brave",
			"https://two.example gopher burrows brave",
			"https://one.example/ cats tavily",
		}
		if !slices.Equal(actual, expected) {
			f.Errorf("got %q", actual)
		}
	})
}

func TestPlanInvariantsUnderRandomFailures(outer *testing.T) {
	names := []string{"tavily", "brave", "serper", "exa"}
	name := rapid.SampledFrom(names)
	engine := rapid.SampledFrom(slices.Concat(names, search.ListPlans()))
	responseGenerator := rapid.SampledFrom([]fakeResponse{
		{},
		{delay: 3 * time.Second},
		hangingResponse,
		unavailableResponse,
		emptyResponse,
		newRateLimitResponse("20"),
		{status: 401},
		{status: 400},
		{body: "{"},
	})
	rapid.Check(outer, func(t *rapid.T) {
		o := options{
			Provider: engine.Draw(t, "provider"),
			Fallback: name.Draw(t, "fallback"),
			Priority: rapid.SliceOfN(name, 1, 3).Draw(t, "priority"),
			FanoutMode: rapid.SampledFrom([]string{"off", "on", "auto"}).
				Draw(t, "fanout"),
			FanoutProviders: rapid.SliceOfN(name, 1, 3).Draw(t, "set"),
		}
		configuredNames := slices.Concat([]string{o.Provider, o.Fallback}, o.Priority, o.FanoutProviders)
		responses := rapid.SliceOfN(rapid.SliceOfN(responseGenerator, 1, 6), len(names), len(names)).Draw(t, "responses")
		req := request{Fallback: rapid.Bool().Draw(t, "fallback")}
		runWithFixture(outer, o, func(f *searchFixture) {
			for i, name := range names {
				f.setResponses(name, responses[i]...)
			}
			for range 5 {
				startTime := time.Now()
				f.calls = nil
				reply, err := f.runSearch(req)
				if time.Since(startTime) > search.DefaultTimeout || errcode.CodeOf(err) == errcode.Internal {
					t.Errorf("after %s: %v", time.Since(startTime), err)
				}
				callCounts := map[string]int{}
				for _, c := range f.calls {
					isListed := err != nil ||
						slices.ContainsFunc(reply.Attempts, func(a api.Attempt) bool { return a.Provider == c.provider })
					callCounts[c.provider]++
					if callCounts[c.provider] > 2 || !isListed || !slices.Contains(configuredNames, c.provider) {
						t.Errorf("calls %+v returned %+v", f.calls, reply)
					}
				}
			}
		})
	})
}

func TestFanoutTimeoutAppliesToSparseResults(t *testing.T) {
	runWithFixture(t, options{Provider: "brave", FanoutMode: "auto", FanoutProviders: []string{"exa"}}, func(f *searchFixture) {
		f.setResponses("brave", newResultsResponse("https://a.example/"))
		f.setResponses("exa", hangingResponse)
		f.assertDuration(search.FanoutTimeout, "brave:ok exa:timeout")
	})
	runWithFixture(t, options{Provider: "parallel", FanoutProviders: []string{"tavily", "brave"}}, func(f *searchFixture) {
		f.setResponses("tavily", hangingResponse)
		f.setResponses("brave", emptyResponse)
		f.assertDuration(search.FanoutTimeout, "tavily:timeout brave:empty serper:ok")
	})
}
