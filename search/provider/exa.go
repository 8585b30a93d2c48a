package provider

import (
	"context"
	"time"
)

var exaSpec = Spec{
	Name:         "exa",
	Endpoint:     "https://api.exa.ai/search",
	KeyVariables: []string{"EXA_API_KEY"},
	stripMarkup:  stripMarkdown,
	fetchPage:    fetchExaPage,
}

func fetchExaPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	includedDomains, excludedDomains := req.listIncludeOrExcludeDomains()
	r, err := c.postJSON(ctx, headerMap{"x-api-key": c.Key}, jsonObject{
		"query":              req.Text,
		"numResults":         req.Count,
		"type":               "auto",
		"startPublishedDate": req.formatStartDate(time.RFC3339),
		"includeDomains":     includedDomains,
		"excludeDomains":     excludedDomains,
		"contents":           jsonObject{"highlights": true}, // without highlights, results have no snippets
	})
	if err != nil {
		return resultPage{}, err
	}
	return parseExaJSON(r, req.Query)
}

// parseExaJSON parses r, the response to q from the search API or from the MCP server's advanced tool. The tool omits
// "results" when there are none.
func parseExaJSON(r httpResponse, q Query) (resultPage, error) {
	var body struct {
		RequestID, SearchTime any
		Results               rawResultList
		Notices               []any
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	results, err := r.buildPage(body.Results, body.RequestID != nil || body.SearchTime != nil)
	if len(body.Notices) > 0 {
		results.caveats = append(results.caveats, describeExaNotices(q))
	}
	return results, err
}

// describeExaNotices returns the caveat for a response with notices, which report a relaxed restriction or a similar
// change to q. The vendor's text is not included.
func describeExaNotices(q Query) string {
	const caveat = "exa reported that it relaxed or changed the search"
	if q.Freshness != "" {
		return caveat + ", so results may be older than freshness allows"
	}
	return caveat + ", so results may not match every term"
}
