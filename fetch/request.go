package fetch

import (
	"context"
	"net/url"
	"time"

	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/fetch/reader"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// timeoutGranularity rounds a request's timeout, so that requests sent with the same timeout can share one read.
const timeoutGranularity = 100 * time.Millisecond

// Options are the settings that apply to one request.
type Options struct {
	Guard   *guard.Guard
	Browser load.RenderFunc // nil if the browser is off
	// Firecrawl, if set, reads every public page. The site is contacted directly only if Firecrawl.HasFallback is set.
	Firecrawl *reader.Firecrawl
	// APIKeysByVariable maps environment variable names to the readers' API keys.
	APIKeysByVariable map[string]string
	// Credentials maps origins to the saved headers that the project may use.
	Credentials map[string]secret.Credential
	// Project is the only project that may recall the private pages that the request reads.
	Project string
	// Transient stores the request's pages in memory only.
	Transient bool
	// RequestBudget, if set, limits the downloads and renders of several requests together. It does not apply to readers.
	RequestBudget *download.RequestBudget
	// OnLoad, if set, is called synchronously when the site returns, confirms or deletes a page. It is not called for
	// a cache hit, a reader, Firecrawl, a raw request or an unrendered app shell.
	OnLoad func(context.Context, LoadEvent)
}

// Request specifies one page.
type Request struct {
	URL    string // in any form that weburl.ParseLink accepts
	Render api.Render
	Raw    bool
	Fresh  bool
	// Offset is the character offset at which the caller continues reading. If it is not 0, the copy that the caller
	// started on is preferred, even if it has expired.
	Offset int
	// PrefixChars, if positive, is the number of characters that the caller needs from the start of the page. The result
	// may then be a longer page with IsPrefix set.
	PrefixChars int
	// Anonymous omits saved headers. Set it for a URL that the caller did not supply.
	Anonymous bool
	// CheckRedirect, if set, is called before a download follows a redirect. Its error ends the fetch.
	CheckRedirect func(target *url.URL) error
}

// resolvedRequest is a validated Request with its Options and the values derived from them.
type resolvedRequest struct {
	Options
	Request
	link          weburl.Link
	credential    secret.Credential // the saved headers for link's origin
	prefixChannel chan *page.Page   // nil unless PrefixChars is positive
	timeout       time.Duration
	deadline      time.Time // stored here because the context of a shared read has no deadline
}

// resolveRequest validates request. ctx must have a deadline.
func (s *Service) resolveRequest(ctx context.Context, options Options, request Request) (resolvedRequest, error) {
	link, err := s.links.parseLink(request.URL)
	if err != nil {
		return resolvedRequest{}, err
	}
	r := resolvedRequest{Options: options, Request: request, link: link}
	r.deadline, _ = ctx.Deadline()
	r.timeout = max(time.Until(r.deadline), timeoutGranularity).Round(timeoutGranularity)
	if r.PrefixChars > 0 {
		r.prefixChannel = make(chan *page.Page, 1)
	}
	if !r.Anonymous {
		r.credential = options.GetCredential(ctx, link.URL)
	}
	r.Render, err = r.resolveRenderMode()
	return r, err
}

// resolveRenderMode validates r.Render and returns the effective mode: auto becomes never if no browser would be used.
func (r resolvedRequest) resolveRenderMode() (api.Render, error) {
	switch r.Render {
	case "", api.RenderAuto:
		if r.newLoadRequest().AllowsAutoRender() {
			return api.RenderAuto, nil
		}
		return api.RenderNever, nil
	case api.RenderNever:
		return api.RenderNever, nil
	case api.RenderAlways:
		if r.Browser == nil && r.Firecrawl == nil {
			return "", load.ErrBrowserDisabled
		}
		return api.RenderAlways, nil
	}
	return "", errcode.Errorf(errcode.InvalidRequest, "render is %q", textutil.Truncate(string(r.Render), 40)).
		WithHint("use auto, never or always")
}

// usesReaders reports whether an API reader may serve r. It is false for a raw or always-rendered request.
func (r resolvedRequest) usesReaders() bool { return !r.Raw && r.Render != api.RenderAlways }

func (r resolvedRequest) newLoadRequest() load.Request {
	return load.Request{
		URL:           r.link.URL,
		GuessedHTTPS:  r.link.GuessedHTTPS,
		Fragment:      r.link.Fragment,
		Guard:         r.Guard,
		Credential:    r.credential,
		Browser:       r.Browser,
		Render:        r.Render,
		Raw:           r.Raw,
		NoCache:       r.Fresh,
		Timeout:       r.timeout,
		Deadline:      r.deadline,
		RequestBudget: r.RequestBudget,
		CheckRedirect: r.CheckRedirect,
	}
}
