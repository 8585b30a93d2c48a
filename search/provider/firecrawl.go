package provider

import "context"

var firecrawlSpec = Spec{
	Name:         "firecrawl",
	Endpoint:     "https://api.firecrawl.dev/v2/search",
	KeyVariables: []string{"PI_WEB_AGENT_FIRECRAWL_API_KEY"},
	IsOptIn:      true, // the variable may contain the key of a self-hosted fetch server
	stripMarkup:  stripMarkdown,
	fetchPage:    fetchFirecrawlPage,
}

func fetchFirecrawlPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	includedDomains, excludedDomains := req.listIncludeOrExcludeDomains()
	r, err := c.postJSON(ctx, c.buildBearerHeader(), jsonObject{
		"query": req.Text, "limit": req.Count, "tbs": req.formatPeriod("qdr:"),
		"includeDomains": includedDomains, "excludeDomains": excludedDomains,
	})
	if err != nil {
		return resultPage{}, err
	}
	var body struct {
		Success bool
		Data    struct{ Web rawResultList } // "web" is omitted when there are no results
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.buildPage(body.Data.Web, body.Success)
}
