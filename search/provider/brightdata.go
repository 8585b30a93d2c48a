package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"webagentd/internal/base/backend"
)

var brightDataSpec = Spec{
	Name:         BrightData,
	Endpoint:     "https://api.brightdata.com/request",
	KeyVariables: []string{"BRIGHTDATA_API_KEY", "BRIGHTDATA_API_TOKEN"},
	syntax:       googleSyntax,
	pageSize:     googlePageSize,
	stripMarkup:  stripHighlighting,
	fetchPage:    fetchBrightDataPage,
}

func fetchBrightDataPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	googleParameters := map[string]string{"q": req.Text, "brd_json": "1", "tbs": req.formatPeriod("qdr:")}
	if req.offset > 0 {
		googleParameters["start"] = strconv.Itoa(req.offset)
	}
	r, err := c.postJSON(ctx, c.buildBearerHeader(), jsonObject{
		"zone": cmp.Or(c.Zone, "mcp_unlocker"), "url": appendQuery("https://www.google.com/search", googleParameters),
		"format": "raw", "data_format": "parsed_light",
	})
	if err != nil {
		return resultPage{}, err
	}
	r = unwrapBrightDataResponse(r)
	if failure := classifyBrightDataError(r); failure != nil {
		return resultPage{}, failure
	}
	var body struct {
		General, Input any
		Organic        rawResultList
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.parseGooglePage(body.Organic, body.General != nil || body.Input != nil)
}

// unwrapBrightDataResponse returns the response inside r's {"status_code", "headers", "body"} wrapper, or r if it has
// no wrapper.
func unwrapBrightDataResponse(r httpResponse) httpResponse {
	var wrapper struct {
		Status  int `json:"status_code"`
		Headers map[string]string
		Body    json.RawMessage
	}
	if r.decodeBody(&wrapper) != nil || wrapper.Status == 0 {
		return r
	}
	innerResponse := httpResponse{status: wrapper.Status, header: r.header.Clone(), body: wrapper.Body}
	for name, value := range wrapper.Headers {
		innerResponse.header.Set(name, value)
	}
	var text string
	if json.Unmarshal(wrapper.Body, &text) == nil {
		innerResponse.body = []byte(text)
	}
	return innerResponse
}

func classifyBrightDataError(r httpResponse) *backend.Failure {
	code := r.header.Get("x-brd-err-code")
	errorText := cmp.Or(r.header.Get("x-brd-err-msg"), r.header.Get("x-brd-error"), code)
	isEmpty := len(bytes.TrimSpace(r.body)) == 0
	const hint = "check that BRIGHTDATA_ZONE names a zone of an active account"
	switch {
	case code == "client_10100":
		return r.newFailure(backend.QuotaExceeded)
	case r.status == http.StatusUnprocessableEntity, r.status == http.StatusBadRequest && r.errorTextContains("zone"):
		return &backend.Failure{Kind: backend.Unconfigured, Reason: "the zone is unknown", Hint: hint}
	case r.status == http.StatusProxyAuthRequired:
		return r.newFailure(backend.InvalidKey)
	case errorText != "" && (isEmpty || !r.isSuccess()):
		r.body = []byte(errorText)
		return r.classifyFailure()
	case r.isSuccess() && isEmpty:
		return &backend.Failure{
			Kind:   backend.BadResponse,
			Reason: "the response body is empty, which indicates a wrong zone or a suspended account",
			Hint:   hint,
		}
	default:
		return nil
	}
}
