package provider

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"webagentd/internal/base/backend"
)

// degoogSpec describes Degoog, a self-hosted metasearch engine.
var degoogSpec = Spec{
	Name:          Degoog,
	KeyVariables:  []string{"PI_WEB_AGENT_DEGOOG_API_KEY"},
	IsKeyOptional: true,
	syntax:        querySyntax{supportsOperators: true},
	pageSize:      10,
	fetchPage:     fetchDegoogPage,
}

// degoogEngineStatus is the outcome of one upstream engine of a Degoog instance.
type degoogEngineStatus struct {
	Name, Status, ErrorReason string
	ResultCount               int
}

func (e degoogEngineStatus) hasFailed() bool {
	return e.Status != "" && e.Status != "ok" || e.ErrorReason != "" && e.ResultCount == 0
}

func fetchDegoogPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	searchURL, err := buildDegoogURL(c.Endpoint)
	if err != nil {
		return resultPage{}, newEndpointError()
	}
	parameters := map[string]string{"q": req.Text, "time": req.Freshness}
	if req.offset > 0 {
		parameters["page"] = "2"
	}
	r, err := c.sendGet(ctx, appendQuery(searchURL, parameters), c.buildBearerHeader())
	if err != nil {
		return resultPage{}, err
	}
	if r.status == http.StatusNotFound {
		failure := r.newFailure(backend.BadResponse)
		failure.Hint = "check that the endpoint is the base URL of the Degoog instance"
		return resultPage{}, failure
	}
	var body struct {
		Results       rawResultList
		EngineTimings []degoogEngineStatus
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	results, err := r.buildPage(body.Results, false)
	if err != nil {
		return resultPage{}, err
	}
	var failedEngines []string
	for _, engine := range body.EngineTimings {
		if engine.hasFailed() {
			failedEngines = append(failedEngines, engine.Name)
		}
	}
	return reportFailedEngines(results, Degoog, failedEngines, "check the engines in the instance's settings")
}

// buildDegoogURL returns the URL of the search API. endpoint is the instance's base URL, which may end in /search
// or /api/search, as pi-web-agent allows.
func buildDegoogURL(endpoint string) (string, error) {
	u, err := url.Parse(endpoint)
	if err != nil {
		return "", err
	}
	basePath, hadSuffix := strings.CutSuffix(strings.TrimRight(u.Path, "/"), "/search")
	if hadSuffix {
		basePath = strings.TrimSuffix(basePath, "/api")
	}
	searchURL := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: basePath + "/api/search"}
	return searchURL.String(), nil
}
