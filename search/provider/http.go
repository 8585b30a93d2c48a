package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/httpbody"
	"webagentd/internal/base/version"
)

// MaxResponseBytes is the maximum size of a response body after decompression.
const MaxResponseBytes = 4 << 20

// headerMap contains the service-specific headers of a request.
type headerMap map[string]string

// httpResponse is an HTTP response with its body fully read.
type httpResponse struct {
	status int
	header http.Header
	body   []byte
}

// buildBearerHeader returns the Authorization header for c.Key, or no header if c.Key is empty.
func (c Client) buildBearerHeader() headerMap {
	if c.Key == "" {
		return nil
	}
	return headerMap{"Authorization": "Bearer " + c.Key}
}

func (c Client) sendGet(ctx context.Context, rawURL string, h headerMap) (httpResponse, error) {
	return c.sendRequest(ctx, http.MethodGet, rawURL, h, "", nil)
}

func (c Client) postForm(ctx context.Context, rawURL string, h headerMap, form url.Values) (httpResponse, error) {
	const contentType = "application/x-www-form-urlencoded; charset=utf-8" // DuckDuckGo may block a form whose Content-Type has no charset
	return c.sendRequest(ctx, http.MethodPost, rawURL, h, contentType, strings.NewReader(form.Encode()))
}

// jsonObject is a JSON object in a request body.
type jsonObject map[string]any

// postJSON posts the non-empty fields of body to c.Endpoint.
func (c Client) postJSON(ctx context.Context, h headerMap, body jsonObject) (httpResponse, error) {
	encoded, err := json.Marshal(body.omitEmpty())
	if err != nil {
		return httpResponse{}, err
	}
	return c.sendRequest(ctx, http.MethodPost, c.Endpoint, h, "application/json", bytes.NewReader(encoded))
}

func (o jsonObject) omitEmpty() jsonObject {
	maps.DeleteFunc(o, func(_ string, value any) bool {
		list, isList := value.([]string)
		return isList && len(list) == 0 || value == "" || value == 0
	})
	return o
}

func (c Client) sendRequest(
	ctx context.Context, method, rawURL string, h headerMap, contentType string, body io.Reader,
) (httpResponse, error) {
	req, err := http.NewRequestWithContext(ctx, method, rawURL, body)
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return httpResponse{}, newEndpointError()
	}
	headers := headerMap{
		"User-Agent":      version.UserAgent(),
		"Accept":          "application/json",
		"Accept-Encoding": "gzip",
		"Content-Type":    contentType,
	}
	maps.Copy(headers, h)
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return httpResponse{}, backend.Failf(backend.InvalidKey,
				"the key or search.keyHeader contains characters that are invalid in an HTTP header")
		}
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := c.HTTPClient.Do(req) //nolint:bodyclose // read closes it
	if err != nil {
		return httpResponse{}, err
	}
	return readResponse(ctx, resp)
}

// newEndpointError reports an invalid endpoint. It omits the URL, which may contain a password.
func newEndpointError() error {
	return backend.Failf(backend.Unconfigured, "its endpoint is not an http or https URL")
}

func readResponse(ctx context.Context, resp *http.Response) (httpResponse, error) {
	body, err := httpbody.Read(ctx, resp, MaxResponseBytes)
	switch {
	case err == nil:
		return httpResponse{status: resp.StatusCode, header: resp.Header, body: body}, nil
	case errors.Is(err, httpbody.ErrTooLarge):
		return httpResponse{}, backend.Failf(backend.BadResponse, "the response is larger than %d MB", MaxResponseBytes>>20)
	case ctx.Err() != nil:
		return httpResponse{}, ctx.Err()
	}
	return httpResponse{}, backend.Failf(backend.Unavailable, "the response body was truncated or malformed")
}

// appendQuery appends the non-empty parameters to the query string of endpoint.
func appendQuery(endpoint string, parameters map[string]string) string {
	separator := "?"
	if strings.Contains(endpoint, "?") {
		separator = "&"
	}
	return endpoint + separator + buildForm(parameters).Encode()
}

// buildForm returns the non-empty fields as form values.
func buildForm(fields map[string]string) url.Values {
	values := url.Values{}
	for name, value := range fields {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}
