package provider

import (
	"context"
	"encoding/json"
	"net/http"

	"webagentd/internal/base/backend"
)

// tavilySpec describes Tavily's search API, whose keyless free tier is used when the key is empty.
var tavilySpec = Spec{
	Name:         "tavily",
	Endpoint:     "https://api.tavily.com/search",
	KeyVariables: []string{"TAVILY_API_KEY"},
	syntax:       querySyntax{maxChars: 399},
	stripMarkup:  stripMarkdown,
	fetchPage:    fetchTavilyPage,
}

// Tavily's non-standard HTTP statuses.
const (
	tavilyStatusPlanLimit     = 432
	tavilyStatusSpendingLimit = 433
)

func fetchTavilyPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	authHeaders := c.buildBearerHeader()
	if c.Key == "" {
		authHeaders = headerMap{"X-Tavily-Access-Mode": "keyless"}
	}
	includedDomains, excludedDomains := req.listFilterDomains()
	r, err := c.postJSON(ctx, authHeaders, jsonObject{
		"query": req.Text, "max_results": req.Count, "search_depth": "basic", "time_range": req.Freshness,
		"include_domains": includedDomains, "exclude_domains": excludedDomains,
	})
	if err != nil {
		return resultPage{}, err
	}
	if !r.isSuccess() {
		return resultPage{}, classifyTavilyError(r)
	}
	var body struct {
		Query   string
		Results rawResultList
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.buildPage(body.Results, body.Query != "")
}

func classifyTavilyError(r httpResponse) *backend.Failure {
	failure := r.classifyFailure()
	switch r.status {
	case tavilyStatusPlanLimit, tavilyStatusSpendingLimit:
		failure = r.newFailure(backend.QuotaExceeded)
	case http.StatusTooManyRequests:
		failure = r.newFailure(backend.RateLimited)
		var body struct {
			Error struct {
				Seconds float64 `json:"retry_after_seconds"`
			}
		}
		if failure.RetryAfter == 0 && json.Unmarshal(r.body, &body) == nil && body.Error.Seconds > 0 {
			failure.RetryAfter = backend.ParseDelay(body.Error.Seconds)
		}
	}
	return failure
}
