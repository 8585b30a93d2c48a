package provider

import "context"

var scavioSpec = Spec{
	Name:              "scavio",
	Endpoint:          "https://api.scavio.dev/api/v2/google",
	KeyVariables:      []string{"SCAVIO_API_KEY"},
	RequestsPerSecond: 1, // the default in Scavio's SDK
	syntax:            querySyntax{maxChars: 500, supportsOperators: true},
	pageSize:          googlePageSize,
	stripMarkup:       stripHighlighting,
	fetchPage:         fetchScavioPage,
}

func fetchScavioPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	fields := jsonObject{"query": req.Text, "start": req.offset, "resolve_ai_overview": false}
	if req.Freshness != "" {
		fields["time_period"] = "last_" + req.Freshness
	}
	r, err := c.postJSON(ctx, c.buildBearerHeader(), fields)
	if err != nil {
		return resultPage{}, err
	}
	return r.parseOrganicResults()
}
