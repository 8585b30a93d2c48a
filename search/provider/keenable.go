package provider

import (
	"context"
	"time"
)

var keenableSpec = Spec{
	Name:         "keenable",
	Endpoint:     "https://api.keenable.ai/v1/search",
	KeyVariables: []string{"KEENABLE_API_KEY"},
	stripMarkup:  stripMarkdown,
	fetchPage:    fetchKeenablePage,
}

// fetchKeenablePage sends req through c with no result count and at most one domain, which are the API's limits.
func fetchKeenablePage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	fields := jsonObject{
		"query": req.Text, "mode": "pro", "snippet_max_length": MaxSnippetChars,
		"published_after": req.formatStartDate(time.DateOnly),
	}
	if includedDomains, _ := req.listFilterDomains(); len(includedDomains) == 1 {
		fields["site"] = includedDomains[0]
	}
	r, err := c.postJSON(ctx, headerMap{"X-API-Key": c.Key, "X-Keenable-Title": "webagentd"}, fields)
	if err != nil {
		return resultPage{}, err
	}
	return r.parseResultsField()
}
