package provider

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"webagentd/internal/base/backend"
)

var scrapelessSpec = Spec{
	Name:         "scrapeless",
	Endpoint:     "https://api.scrapeless.com/api/v1/scraper/request",
	KeyVariables: []string{"SCRAPELESS_API_KEY"},
	syntax:       googleSyntax,
	pageSize:     googlePageSize,
	stripMarkup:  stripHighlighting,
	fetchPage:    fetchScrapelessPage,
}

const scrapelessPollInterval = time.Second

func fetchScrapelessPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	authHeaders := headerMap{"x-api-token": c.Key, "X-API-Key": c.Key} // the vendor's documentation and SDK use different headers
	r, err := c.postJSON(ctx, authHeaders, jsonObject{
		"actor": "scraper.google.search",
		"input": jsonObject{"q": req.Text, "start": req.offset, "tbs": req.formatPeriod("qdr:")}.omitEmpty(),
	})
	if err == nil && r.status == http.StatusCreated {
		r, err = pollScrapelessTask(ctx, c, authHeaders, r)
	}
	if err != nil {
		return resultPage{}, err
	}
	return r.parseOrganicResults()
}

// pollScrapelessTask polls the result URL of the pending task in r until the task completes or ctx is done.
func pollScrapelessTask(ctx context.Context, c Client, authHeaders headerMap, r httpResponse) (httpResponse, error) {
	var task struct{ TaskID string }
	if err := r.decodeBody(&task); err != nil || task.TaskID == "" {
		return r, err
	}
	rawURL, err := url.JoinPath(c.Endpoint, "../result", url.PathEscape(task.TaskID))
	for err == nil && r.status == http.StatusCreated {
		if err = backend.Sleep(ctx, scrapelessPollInterval); err == nil {
			r, err = c.sendGet(ctx, rawURL, authHeaders)
		}
	}
	return r, err
}
