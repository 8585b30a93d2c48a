package reader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/page"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

// Firecrawl reads pages through a Firecrawl server. The caller must first check the page's URL with the guard.
type Firecrawl struct {
	BaseURL, Key    string
	Formats         []string // markdown if empty
	OnlyMainContent bool
	Raw             bool // return the page's source
	HTTPClient      *upstream.Route
	Cooldowns       *backend.Tracker[backend.Health]
	HasFallback     bool // the caller can load the page directly, so Read sends nothing during an outage's cooldown
}

// AllowsFallback reports whether the page may be loaded directly after err, an error of Firecrawl.Read. It is false for
// the site's own error status, a refused address or a proxy failure.
func AllowsFallback(err error) bool {
	failure, ok := errors.AsType[*backend.Failure](err)
	return ok && failure.Kind != backend.Refused
}

// Identity returns a digest of every setting that affects a page. Cache keys contain it, so it must never change.
func (f Firecrawl) Identity() string {
	settings := []string{f.BaseURL, f.Key, fmt.Sprint(f.getFormats(), f.OnlyMainContent, f.Raw)}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

func (f Firecrawl) getHealth() *backend.Health {
	return f.Cooldowns.GetOrCreate("firecrawl", f.BaseURL, f.Key)
}

// ResetCooldown ends any cooldown, so that the next Read contacts the server.
func (f Firecrawl) ResetCooldown() { f.getHealth().Reset() }

// Read scrapes the page at u, with the retry and the cooldowns of package backend.
func (f Firecrawl) Read(ctx context.Context, u *url.URL) (*page.Page, error) {
	if f.BaseURL == "" {
		return nil, errcode.Errorf(errcode.NoBackend, "firecrawl: %w",
			backend.Failf(backend.Unconfigured, "it has no base URL")).
			WithHint("set backends.fetch.baseUrl, such as https://api.firecrawl.dev")
	}
	health := f.getHealth()
	if cooldown := health.Cooldown(); cooldown != nil && (f.HasFallback || !cooldown.IsSoft()) {
		return nil, errcode.Errorf(errcode.NoBackend, "firecrawl: %w; %s", cooldown.Cause, cooldown.DescribeEnd()).
			WithHint("%s", getFirecrawlHint(cooldown.Cause))
	}
	target := stripUserAndFragment(u)
	scrape := func(ctx context.Context) (*scrapeData, error) { return f.scrapePage(ctx, target.String()) }
	data, failure := backend.Try(ctx, scrape, nil)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	health.Record(failure)
	if failure != nil {
		return nil, failure.ToAPIError("firecrawl").WithHint("%s", getFirecrawlHint(failure))
	}
	return data.toPage(target, f.Raw)
}

func getFirecrawlHint(failure *backend.Failure) string {
	if failure.Kind == backend.InvalidKey {
		return "check backends.fetch.apiKey or PI_WEB_AGENT_FIRECRAWL_API_KEY"
	}
	return cmp.Or(failure.Hint, `with backends.fetch.fallback set to "http", the page is read directly when Firecrawl fails`)
}

func (f Firecrawl) getFormats() []string {
	switch {
	case f.Raw:
		return []string{"rawHtml"}
	case len(f.Formats) == 0:
		return []string{"markdown"}
	}
	return f.Formats
}

// scrapeData is the data field of a scrape response.
type scrapeData struct {
	Markdown, HTML, RawHTML string
	Metadata                struct {
		Title, Language, Author, URL metadataString
		StatusCode                   json.Number
	}
}

// metadataString is a metadata value. If the page repeats a tag, Firecrawl returns a list, and this is its first item.
type metadataString string

func (s *metadataString) UnmarshalJSON(data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	text, _ := value.(string)
	*s = metadataString(textutil.SanitizeLine(text))
	return err
}

// toPage returns d as the page at requestURL, or as its source if raw is set.
func (d *scrapeData) toPage(requestURL *url.URL, raw bool) (*page.Page, error) {
	metadata := d.Metadata
	if status, _ := metadata.StatusCode.Int64(); status >= http.StatusBadRequest {
		resp := bufferedResponse{status: int(status), body: []byte(d.Markdown)}
		return nil, newStatusError(resp, "%s responded to Firecrawl with HTTP %d %s",
			requestURL.Host, status, http.StatusText(resp.status)).WithHint("check the URL")
	}
	finalURL, err := url.Parse(string(metadata.URL))
	if err != nil || finalURL.Scheme != "http" && finalURL.Scheme != "https" {
		finalURL = requestURL
	}
	result, err := d.convertContent(finalURL, raw)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(result.Content) == "" {
		return nil, backend.Failf(backend.BadResponse, "it found no text on this page").ToAPIError("firecrawl").
			WithHint("backends.fetch.options.formats must include markdown or html")
	}
	result.URL = finalURL.String()
	result.Method = api.MethodFirecrawl
	result.Title = cmp.Or(string(metadata.Title), result.Title)
	result.Author = cmp.Or(string(metadata.Author), result.Author)
	result.Language = cmp.Or(string(metadata.Language), result.Language)
	return result, nil
}

// convertContent returns d's source if raw is set, and otherwise its Markdown or the main content of its HTML.
func (d *scrapeData) convertContent(base *url.URL, raw bool) (*page.Page, error) {
	source := cmp.Or(d.RawHTML, d.HTML)
	switch {
	case raw && source != "":
		return &page.Page{Content: textutil.Sanitize(source), Genre: page.Verbatim}, nil
	case d.Markdown == "" && source != "":
		extracted, err := html.Extract([]byte(cmp.Or(d.HTML, source)), base)
		return &extracted.Page, err
	}
	var w markdown.Writer
	w.WriteMarkdown(d.Markdown, nil)
	return w.BuildPage(page.Page{}), nil
}
