package load

import (
	"net/http"
	"time"

	"webagentd/fetch/download"
	"webagentd/fetch/freshness"
	"webagentd/fetch/page"
	"webagentd/headless"
)

// newResult returns the Result for p, with the caching rules of resp.
func newResult(p *page.Page, resp download.Response) Result {
	header := resp.Header
	if header == nil {
		header = http.Header{}
	}
	return Result{
		Page:        p,
		URL:         resp.URL,
		Header:      header,
		MaxLifetime: freshness.MaxLifetime,
		NoStore:     freshness.Parse(header).NoStore,
	}
}

// newRenderedResult returns the Result for p, which expires no later than any data response in rendered.
func newRenderedResult(p *page.Page, rendered headless.RenderResult) Result {
	result := newResult(p.Freeze(), getResponse(rendered))
	result.Header = stripValidators(result.Header) // the validators cover the shell, not the data that its scripts load
	result.limitLifetime(freshness.DefaultLifetime)
	if rendered.HasLiveConnection || rendered.IsIncomplete {
		result.limitLifetime(0)
	}
	for _, data := range rendered.DataResponses {
		policy := freshness.Parse(data.Header)
		isStaticFile := data.Method == http.MethodGet && data.Header.Get("Last-Modified") != ""
		if policy.HasLifetime || !isStaticFile {
			result.limitLifetime(policy.Lifetime)
		}
	}
	for _, redirect := range rendered.Redirects {
		result.limitByRedirect(redirect.Status, redirect.Header)
	}
	return result
}

func (r *Result) limitLifetime(lifetime time.Duration) { r.MaxLifetime = min(r.MaxLifetime, lifetime) }

// limitByRedirect applies the caching rules of a redirect, given by its status and header, that led to r.
func (r *Result) limitByRedirect(status int, header http.Header) {
	policy := freshness.Parse(header)
	switch {
	case policy.HasLifetime:
		r.limitLifetime(policy.Lifetime)
	case status == http.StatusOK: // a refresh to another URL
		r.limitLifetime(freshness.DefaultLifetime)
	case status != http.StatusMovedPermanently && status != http.StatusPermanentRedirect:
		r.limitLifetime(0) // a temporary redirect is cacheable only with an explicit lifetime
	}
	r.NoStoreRedirect = r.NoStoreRedirect || policy.NoStore
}

// stripValidators returns a copy of header without ETag and Last-Modified.
func stripValidators(header http.Header) http.Header {
	header = header.Clone()
	header.Del("ETag")
	header.Del("Last-Modified")
	return header
}
