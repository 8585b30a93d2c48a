package provider

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"webagentd/internal/base/backend"
)

// googleSERPSpec describes any vendor that accepts Serper's request format, such as SerpBase.
var googleSERPSpec = Spec{
	Name:         GoogleSERP,
	KeyVariables: []string{"PI_WEB_AGENT_GOOGLE_SERP_API_KEY"},
	syntax:       googleSyntax,
	pageSize:     googlePageSize,
	fetchPage:    fetchGoogleSERPPage,
}

func fetchGoogleSERPPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	fields := jsonObject{"q": req.Text, "num": req.Count, "tbs": req.formatPeriod("qdr:")}
	if req.offset > 0 {
		fields["page"] = 2
	}
	r, err := c.postJSON(ctx, headerMap{cmp.Or(c.KeyHeader, "X-API-Key"): c.Key}, fields)
	if err != nil {
		return resultPage{}, err
	}
	if !r.isSuccess() && r.errorTextContains("pattern not allowed") {
		// This is a restriction of the account, not an invalid query.
		return resultPage{}, backend.Failf(backend.BadResponse, "this account may not use quotes or operators in a query")
	}
	var body struct {
		Status, StatusCode, SearchParameters any
		Organic                              rawResultList
	}
	// A status in the body takes precedence over the HTTP status, so the body is always decoded.
	err = httpResponse{status: 200, body: r.body}.decodeBody(&body)
	if failure := cmp.Or(classifyEnvelopeStatus(r, body.Status), classifyEnvelopeStatus(r, body.StatusCode)); failure != nil {
		return resultPage{}, failure
	}
	if !r.isSuccess() {
		return resultPage{}, r.classifyFailure()
	}
	if err != nil {
		return resultPage{}, err
	}
	return r.parseGooglePage(body.Organic, body.Status != nil || body.SearchParameters != nil)
}

// classifyEnvelopeStatus classifies the status field of r's body. It returns nil if status is absent, 0, 2xx or a word
// such as "ok".
func classifyEnvelopeStatus(r httpResponse, status any) *backend.Failure {
	text := strings.ToLower(fmt.Sprint(status))
	code, err := strconv.Atoi(text)
	if err != nil {
		if text == "false" || strings.HasPrefix(text, "err") || strings.HasPrefix(text, "fail") {
			return r.classifyFailure()
		}
		return nil
	}
	r.status = code
	if code == 0 || r.isSuccess() {
		return nil
	}
	switch code { // SerpBase's codes
	case 1000:
		return r.newFailure(backend.BadRequest)
	case 1001, 1003:
		return r.newFailure(backend.InvalidKey)
	case 1020:
		return r.newFailure(backend.QuotaExceeded)
	case 1029:
		return r.newFailure(backend.RateLimited)
	case 1500, 1502, 1503, 1504:
		return r.newFailure(backend.Unavailable)
	default:
		return r.classifyFailure()
	}
}
