package reader

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
)

// unsupportedTTL is how long an API version or a request option that a server rejected is not sent to it again.
const unsupportedTTL = time.Hour

var retryDelayPattern = textutil.LazyRegexp(`(?i)retry after (\d+) ?s`)

type scrapeResponse struct {
	Success     *bool
	Error, Code string
	Details     []struct {
		Code string
		Keys []string
	}
	Data *scrapeData
}

// getFeatureHealth returns the record of whether the server supports feature, an API version or one of its options. It has a
// cooldown while the feature is known to be unsupported.
func (f Firecrawl) getFeatureHealth(feature string) *backend.Health {
	return f.Cooldowns.GetOrCreate("firecrawl feature", f.BaseURL, f.Key, feature)
}

func (f Firecrawl) markUnsupported(feature string) {
	f.getFeatureHealth(feature).Pause(backend.Failf(backend.BadResponse, "%s is not supported", feature), unsupportedTTL)
}

// scrapePage requests pageURL with API v2, or v1 on a server without v2. It starts with the version that last succeeded.
func (f Firecrawl) scrapePage(ctx context.Context, pageURL string) (*scrapeData, error) {
	preferred, alternative := "v2", "v1"
	if f.getFeatureHealth(preferred).Cooldown() != nil {
		preferred, alternative = alternative, preferred
	}
	resp, err := f.postScrape(ctx, preferred, pageURL)
	if err == nil && isRouteMissing(resp) {
		resp, err = f.postScrape(ctx, alternative, pageURL)
		if err == nil && !isRouteMissing(resp) {
			f.markUnsupported(preferred)
			f.getFeatureHealth(alternative).Reset()
		}
	}
	if err != nil {
		return nil, err
	}
	return parseScrapeResponse(resp)
}

func isRouteMissing(resp bufferedResponse) bool {
	return resp.status == http.StatusNotFound || resp.status == http.StatusMethodNotAllowed ||
		resp.status == http.StatusGone
}

// postScrape sends a scrape request to apiVersion. If the server rejects options as unknown, it retries without them.
func (f Firecrawl) postScrape(ctx context.Context, apiVersion, pageURL string) (bufferedResponse, error) {
	options := map[string]any{"onlyMainContent": f.OnlyMainContent}
	if apiVersion == "v2" { // by default, the hosted v2 returns copies up to two days old and skips certificate verification
		options["maxAge"] = 0
		options["skipTlsVerification"] = false
	}
	maps.DeleteFunc(options, func(name string, _ any) bool { return f.getFeatureHealth(apiVersion+" "+name).Cooldown() != nil })
	for { // each retry removes at least one option, so the loop terminates
		body := map[string]any{"url": pageURL, "formats": f.getFormats()}
		maps.Copy(body, options)
		resp, err := f.postJSON(ctx, apiVersion+"/scrape", body)
		optionCount := len(options)
		for _, name := range findUnrecognizedKeys(resp) {
			if _, wasSent := options[name]; wasSent {
				delete(options, name)
				f.markUnsupported(apiVersion + " " + name)
			}
		}
		if len(options) == optionCount {
			return resp, err
		}
	}
}

// findUnrecognizedKeys returns the request keys that resp, if it is a 400, reports as unknown.
func findUnrecognizedKeys(resp bufferedResponse) []string {
	if resp.status != http.StatusBadRequest {
		return nil
	}
	var body scrapeResponse
	_, _ = unmarshalLenient(resp.body, &body) // a malformed body lists no keys
	var keys []string
	for _, detail := range body.Details {
		if detail.Code == "unrecognized_keys" {
			keys = append(keys, detail.Keys...)
		}
	}
	return keys
}

func (f Firecrawl) postJSON(ctx context.Context, path string, body map[string]any) (bufferedResponse, error) {
	encoded, _ := json.Marshal(body) // body contains only strings, numbers and booleans
	endpoint, joinErr := url.JoinPath(f.BaseURL, path)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(encoded))
	if joinErr != nil || err != nil {
		return bufferedResponse{}, backend.Failf(backend.Unconfigured, "its base URL is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", version.UserAgent())
	if f.Key != "" {
		request.Header.Set("Authorization", "Bearer "+f.Key)
	}
	httpResponse, err := f.HTTPClient.Do(request) //nolint:bodyclose // readResponse closes it
	if err != nil {
		return bufferedResponse{}, err
	}
	resp, err := readResponse(request, httpResponse)
	if errcode.CodeOf(err) == errcode.TooLarge {
		return bufferedResponse{}, backend.Failf(backend.BadResponse, "%v", err)
	}
	return resp, err
}

// parseScrapeResponse returns resp's data, or a *backend.Failure.
func parseScrapeResponse(resp bufferedResponse) (*scrapeData, error) {
	var body scrapeResponse
	_, decodeErr := unmarshalLenient(resp.body, &body)
	failure := backend.NewStatusFailure(resp.status, resp.header)
	switch {
	case resp.status == http.StatusForbidden && strings.Contains(strings.ToLower(body.Error), "site"):
		return nil, backend.Failf(backend.Blocked,
			"it does not scrape this site (status 403)") // this 403 does not mean an invalid key
	case resp.status == http.StatusInternalServerError && strings.HasPrefix(body.Code, "SCRAPE_"):
		return nil, backend.Failf(backend.BadResponse,
			"it could not read this page (status 500)") // this 500 concerns one page, and is not an outage
	case failure != nil && failure.Kind == backend.BadRequest:
		// The caller's request is valid, so this must not become invalid_request.
		return nil, backend.Failf(backend.BadResponse, "it rejected the scrape request (status %d)", resp.status)
	case failure != nil:
		if match := retryDelayPattern().FindStringSubmatch(body.Error); match != nil && failure.RetryAfter == 0 {
			seconds, _ := strconv.ParseFloat(match[1], 64)
			failure.RetryAfter = backend.ParseDelay(seconds)
		}
		return nil, failure
	case body.Success != nil && !*body.Success:
		return nil, backend.Failf(backend.BadResponse, "it could not read this page")
	case decodeErr != nil || body.Data == nil:
		return nil, backend.Failf(backend.BadResponse, "its response is malformed")
	}
	return body.Data, nil
}
