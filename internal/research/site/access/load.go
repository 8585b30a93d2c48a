package access

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"webagentd/fetch/download"
	"webagentd/fetch/freshness"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/research/site/robots"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

// Request is the parameters of LoadPage, which uses the crawler's user agent and bypasses the page cache.
type Request struct {
	URL    *url.URL
	Render api.Render // api.RenderAuto if empty
	// Validators make the request conditional.
	Validators download.Validators
	// Conversions, CheckRedirect and BeforeRender are optional. See load.Request.
	Conversions   *load.ConversionCache
	CheckRedirect func(target *url.URL) error
	BeforeRender  func(ctx context.Context, downloaded *page.Page) (release func(), err error)
}

// Response is a loaded page.
type Response struct {
	URL                *url.URL   // the final URL, after redirects
	Page               *page.Page // nil if the status was 304
	ETag, LastModified string     // empty for a rendered page, whose content they do not validate
	ConnectionLog      guard.ConnectionLog
	// NeedsBrowser is true if Page is a JavaScript app shell that was not rendered.
	NeedsBrowser bool
	// NoStore is true if Cache-Control forbids sharing a stored copy: no-store, or private on a URL with a query.
	NoStore bool
}

func (a Settings) newLoadRequest(ctx context.Context, u *url.URL, checkRedirect func(*url.URL) error) load.Request {
	return load.Request{
		URL: u, Guard: a.Guard, Credential: a.GetCredential(ctx, u), Browser: a.Browser, AsCrawler: true,
		RequestBudget: a.RequestBudget, CheckRedirect: checkRedirect,
	}
}

// LoadPage loads r.URL. It invalidates the page cache's entry if the response differs from it.
func (a Settings) LoadPage(ctx context.Context, r Request) (Response, error) {
	request := a.newLoadRequest(ctx, r.URL, r.CheckRedirect)
	request.Render = r.Render
	request.Conversions = r.Conversions
	request.BeforeRender = r.BeforeRender
	request.StoredCopy.Validators = r.Validators
	request.NoCache = r.Validators.URL != ""
	if r.Render == "" && scope.GetHashRoute(r.URL) != "" && a.Browser != nil {
		request.Render = api.RenderAlways
	}
	result, err := a.Fetcher.Loader().Load(ctx, request)
	if r.Render == "" && (load.IsGone(err) || err == nil && result.Page != nil && !result.NeedsBrowser) {
		a.Fetcher.Invalidate(ctx, a.Options, r.URL, result.Page)
	}
	if err != nil {
		return Response{}, err
	}
	finalURL := result.URL.String()
	if secrets := request.Credential.Secrets(); len(secrets) > 0 && secret.NewMask(secrets...).Apply(finalURL) != finalURL {
		return Response{}, &scope.SkipError{Reason: scope.SkipSecret, URL: r.URL}
	}
	validators := result.Validators()
	if result.NotModified {
		validators = r.Validators
	}
	if result.Page != nil && result.Page.Method == api.MethodHeadless {
		result.URL = cmp.Or(scope.ParsePageURL(finalURL, nil), result.URL) // a script may have added a fragment
	}
	return Response{
		URL: result.URL, Page: result.Page, ETag: validators.ETag, LastModified: validators.LastModified,
		ConnectionLog: result.ConnectionLog, NeedsBrowser: result.NeedsBrowser,
		NoStore: result.NoStore || r.URL.RawQuery != "" && freshness.Parse(result.Header).Private,
	}, nil
}

// LoadFile downloads u without converting it.
func (a Settings) LoadFile(ctx context.Context, u *url.URL, checkRedirect func(*url.URL) error) ([]byte, error) {
	file, err := a.Fetcher.Loader().LoadFile(ctx, a.newLoadRequest(ctx, u, checkRedirect))
	return file.Body, err
}

// LoadRobots downloads and parses the robots.txt of u's origin. It returns an error for a network failure, HTTP 429 or
// 5xx, which RFC 9309 treats as disallowing every URL.
func (a Settings) LoadRobots(ctx context.Context, u *url.URL, checkRedirect func(*url.URL) error) (*robots.Rules, error) {
	body, err := a.LoadFile(ctx, u.ResolveReference(&url.URL{Path: "/robots.txt"}), checkRedirect)
	switch status := download.GetStatus(err); {
	case err == nil:
		return robots.Parse(body, download.CrawlerName), nil
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return nil, errcode.Errorf(errcode.HTTPStatus, "robots.txt cannot be read, which forbids crawling: %w", err).
			WithHint("try again later")
	case errcode.CodeOf(err) == errcode.HTTPStatus, errcode.CodeOf(err) == errcode.Blocked:
		return new(robots.Rules), nil
	}
	return nil, err
}
