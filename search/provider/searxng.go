package provider

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
)

var searXNGSpec = Spec{
	Name:          SearXNG,
	KeyVariables:  []string{"SEARXNG_API_KEY"}, // for a reverse proxy in front of the instance
	IsKeyOptional: true,
	syntax:        querySyntax{supportsOperators: true, isCommand: isSearXNGCommand},
	pageSize:      10,
	fetchPage:     fetchSearXNGPage,
}

// SearXNGOptions are optional search parameters of a SearXNG instance.
type SearXNGOptions struct {
	Categories []string
	Language   string
	SafeSearch *int // nil uses the instance's default
}

// isSearXNGCommand reports whether word selects engines (!go, ?go), redirects to another site (!!g), or sets the
// language (:fr) or the timeout (<3).
func isSearXNGCommand(word string) bool {
	return word[0] == '!' || len(word) > 1 && strings.Contains("?:<", word[:1])
}

func fetchSearXNGPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	results, failedEngines, err := sendSearXNGRequest(ctx, c, req)
	// Not every engine behind the instance supports site:, so an empty result is retried without operators.
	if err == nil && len(results.hits) == 0 && req.Text != req.textWithoutOperators {
		req.Text = req.textWithoutOperators
		results, failedEngines, err = sendSearXNGRequest(ctx, c, req)
	}
	if err != nil {
		return resultPage{}, err
	}
	return reportFailedEngines(results, SearXNG, failedEngines,
		"see the instance's /stats page, or enable more engines in its settings.yml")
}

// reportFailedEngines adds a caveat to results if a metasearch service has failedEngines. If results is also empty,
// it returns a failure with hint instead.
func reportFailedEngines(results resultPage, service string, failedEngines []string, hint string) (resultPage, error) {
	if len(failedEngines) == 0 {
		return results, nil
	}
	names := textutil.Truncate(textutil.SanitizeLine(strings.Join(failedEngines, ", ")), 200)
	if len(results.hits) == 0 {
		reason := "it returned no results, and its engines failed: " + names
		return resultPage{}, &backend.Failure{Kind: backend.BadResponse, Reason: reason, Hint: hint}
	}
	results.caveats = append(results.caveats, "results may be incomplete: engines behind "+service+" failed: "+names)
	return results, nil
}

// sendSearXNGRequest sends req through c, and returns its results and the names of the failed engines. It uses POST and
// browser headers, because SearXNG's limiter allows only four requests per hour with format=json in the URL.
func sendSearXNGRequest(ctx context.Context, c Client, req pageRequest) (results resultPage, failedEngines []string, err error) {
	rawURL, err := url.JoinPath(c.Endpoint, "search")
	if err != nil {
		return resultPage{}, nil, newEndpointError()
	}
	fields := buildForm(map[string]string{
		"q": req.Text, "format": "json", "time_range": req.Freshness,
		"categories": strings.Join(c.SearXNG.Categories, ","), "language": c.SearXNG.Language,
	})
	if safeSearchLevel := c.SearXNG.SafeSearch; safeSearchLevel != nil {
		fields.Set("safesearch", strconv.Itoa(*safeSearchLevel))
	}
	if req.offset > 0 {
		fields.Set("pageno", "2")
	}
	r, err := c.postForm(ctx, rawURL, headerMap{
		"X-API-Key":       c.Key,
		"User-Agent":      "Mozilla/5.0 (compatible; webagentd/" + version.Current + ")",
		"Accept":          "application/json, text/html;q=0.9",
		"Accept-Language": "en-US,en;q=0.5",
		"Sec-Fetch-Dest":  "document",
		"Sec-Fetch-Mode":  "navigate",
		"Sec-Fetch-Site":  "none", // SearXNG's limiter requires these headers
	}, fields)
	if err != nil {
		return resultPage{}, nil, err
	}
	if failure := classifySearXNGError(r, c.Key != ""); failure != nil {
		return resultPage{}, nil, failure
	}
	var body struct {
		Results      rawResultList
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, nil, err
	}
	results, err = r.buildPage(body.Results, false)
	return results, listEngineNames(body.Unresponsive), err
}

func classifySearXNGError(r httpResponse, hasKey bool) *backend.Failure {
	const endpointHint = "check that the endpoint is the instance's base URL, with its scheme and sub-path but without /search"
	switch {
	case r.status == http.StatusForbidden && (r.isHTML() || !hasKey), r.isSuccess() && r.isHTML():
		return &backend.Failure{Kind: backend.BadResponse,
			Reason: fmt.Sprintf("its JSON format appears to be disabled (status %d, and no JSON)", r.status),
			Hint:   "add json to search.formats in the instance's settings.yml"}
	case r.status/100 == 3:
		return &backend.Failure{Kind: backend.BadResponse, Reason: fmt.Sprintf("it redirected the search (status %d)", r.status),
			Hint: endpointHint + "; if its limiter is on, add this machine to pass_ip"}
	case r.status == http.StatusNotFound:
		return &backend.Failure{
			Kind:   backend.BadResponse,
			Reason: "there is no search page at its endpoint (status 404)",
			Hint:   endpointHint,
		}
	default:
		return nil
	}
}

func listEngineNames(unresponsiveEngines [][]string) []string {
	var names []string
	for _, engine := range unresponsiveEngines {
		if len(engine) > 0 {
			names = append(names, engine[0])
		}
	}
	return names
}
