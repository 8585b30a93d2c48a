package provider

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"webagentd/internal/base/backend"
)

var braveSpec = Spec{
	Name:              "brave",
	Endpoint:          "https://api.search.brave.com/res/v1/web/search",
	KeyVariables:      []string{"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY", "PI_WEB_AGENT_BRAVE_API_KEY"},
	RequestsPerSecond: 1, // the limit of the smallest plan
	ReportsRateLimit:  true,
	syntax:            querySyntax{maxChars: 400, maxWords: 50, supportsOperators: true},
	stripMarkup:       stripHighlighting,
	fetchPage:         fetchBravePage,
}

func fetchBravePage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	r, err := c.sendGet(ctx, appendQuery(c.Endpoint, map[string]string{
		"q": req.Text, "count": strconv.Itoa(req.Count), "freshness": req.formatPeriod("p"), "result_filter": "web",
	}), headerMap{"X-Subscription-Token": c.Key})
	if err != nil {
		return resultPage{}, err
	}
	if c.OnRateLimit != nil && r.status < 500 {
		c.OnRateLimit(parseBraveRateLimit(r))
	}
	if !r.isSuccess() {
		return resultPage{}, classifyBraveError(r)
	}
	var body struct {
		Type  string
		Query any
		Web   struct{ Results rawResultList }
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.buildPage(body.Web.Results, body.Type == "search" || body.Query != nil)
}

func classifyBraveError(r httpResponse) *backend.Failure {
	switch {
	case r.errorTextContains("subscription_token_invalid"):
		return r.newFailure(backend.InvalidKey)
	case r.errorTextContains("quota_limited", "usage_limit_exceeded", "option_not_in_plan"):
		return r.newFailure(backend.QuotaExceeded)
	default:
		return r.classifyFailure()
	}
}

// parseBraveRateLimit returns the key's requests per second, from the first value of X-RateLimit-Limit or else from the
// body of a 429 response. It returns 0 if r has neither.
func parseBraveRateLimit(r httpResponse) int {
	firstValue, _, _ := strings.Cut(r.header.Get("X-RateLimit-Limit"), ",")
	if limit, err := strconv.Atoi(strings.TrimSpace(firstValue)); err == nil {
		return limit
	}
	var body struct {
		Error struct {
			Meta struct {
				RateLimit int `json:"rate_limit"`
			}
		}
	}
	if r.isSuccess() || json.Unmarshal(r.body, &body) != nil {
		return 0
	}
	return body.Error.Meta.RateLimit
}
