package provider

import (
	"context"

	"webagentd/internal/base/backend"
)

var contextDevSpec = Spec{
	Name:         "context",
	Endpoint:     "https://api.context.dev/v1/web/search",
	KeyVariables: []string{"CONTEXT_DEV_API_KEY"},
	syntax:       querySyntax{maxChars: 500},
	fetchPage:    fetchContextDevPage,
}

// contextDevMinResults is the lowest numResults that all versions of the API documentation allow.
const contextDevMinResults = 10

var contextDevPeriods = map[string]string{
	"day": "last_24_hours", "week": "last_week", "month": "last_month", "year": "last_year",
}

func fetchContextDevPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	includedDomains, excludedDomains := req.listFilterDomains()
	r, err := c.postJSON(ctx, c.buildBearerHeader(), jsonObject{
		"query": req.Text, "numResults": max(req.Count, contextDevMinResults), "freshness": contextDevPeriods[req.Freshness],
		"includeDomains": includedDomains, "excludeDomains": excludedDomains,
	})
	if err != nil {
		return resultPage{}, err
	}
	var body struct {
		ErrorCode string `json:"error_code"`
	}
	// Exhausted credits have status 401, like an invalid key.
	if unmarshalLenient(r.body, &body) == nil && body.ErrorCode == "USAGE_EXCEEDED" {
		return resultPage{}, r.newFailure(backend.QuotaExceeded)
	}
	return r.parseResultsField()
}
