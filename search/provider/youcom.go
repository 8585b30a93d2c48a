package provider

import (
	"context"
	"encoding/json"
)

var youComSpec = Spec{
	Name:              "youcom",
	Endpoint:          "https://ydc-index.io/v1/search",
	KeyVariables:      []string{"YDC_API_KEY"},
	RequestsPerSecond: 10,
	fetchPage:         fetchYouComPage,
}

func fetchYouComPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	includedDomains, excludedDomains := req.listIncludeOrExcludeDomains()
	r, err := c.postJSON(ctx, headerMap{"X-API-Key": c.Key}, jsonObject{
		"query": req.Text, "count": req.Count, "freshness": req.Freshness,
		"include_domains": includedDomains, "exclude_domains": excludedDomains,
	})
	if err != nil {
		return resultPage{}, err
	}
	var body struct{ Results map[string]json.RawMessage }
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	if body.Results == nil {
		return resultPage{}, r.classifyFailure()
	}
	var list rawResultList
	if webResults, hasWebResults := body.Results["web"]; hasWebResults && json.Unmarshal(webResults, &list) != nil {
		return resultPage{}, r.classifyFailure()
	}
	return r.buildPage(list, true)
}
