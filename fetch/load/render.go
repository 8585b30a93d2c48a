package load

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"webagentd/fetch/convert"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/download"
	"webagentd/fetch/page"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

const (
	// minRouteBytes is the content length above which a rendered route is not treated as a "not found" view.
	minRouteBytes = 120
	// optionalRenderTimeout bounds the render of a page whose download is already usable.
	optionalRenderTimeout = 12 * time.Second
	// renderRequestCost is the number of requests that one render subtracts from a RequestBudget.
	renderRequestCost = 3
)

// renderSkippedError wraps the error of Request.BeforeRender.
type renderSkippedError struct{ error }

func (e renderSkippedError) Unwrap() error { return e.error }

func isRenderSkipped(err error) bool { return errors.As(err, new(renderSkippedError)) }

// renderPage loads t.URL in the browser. downloaded is passed to t.BeforeRender. A timeout of 0 adds no limit to ctx.
func (t *loadTask) renderPage(ctx context.Context, downloaded *page.Page, timeout time.Duration) (Result, error) {
	if t.BeforeRender != nil {
		release, err := t.BeforeRender(ctx, downloaded)
		if err != nil {
			return Result{}, renderSkippedError{err}
		}
		defer release()
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	rendered, err := t.runBrowser(ctx)
	if errors.Is(err, headless.ErrNotPage) && rendered.URL != nil {
		options, err := t.newFileOptions(rendered.URL)
		if err != nil {
			return Result{}, err
		}
		return t.downloadPage(ctx, options)
	}
	if err != nil {
		return Result{}, err
	}
	p, err := t.convertRendered(ctx, rendered)
	if err != nil {
		return Result{}, err
	}
	return newRenderedResult(p, rendered), nil
}

// runBrowser calls t.Browser within t.RequestBudget and the host's limits.
func (t *loadTask) runBrowser(ctx context.Context) (rendered headless.RenderResult, err error) {
	if err := t.RequestBudget.Consume(renderRequestCost); err != nil {
		return rendered, err
	}
	request := headless.Request{
		URL: t.URL, Guard: t.Guard, SoftDeadline: t.Deadline, Fragment: t.Fragment, IsCrawler: t.AsCrawler,
		Console: t.captureOptions.Console, Screenshot: t.captureOptions.Screenshot,
	}
	if credential := t.authenticator.Credential(); credential != nil {
		mask := t.newRedactor().RedactText
		request.Credential = &headless.Credential{Origin: t.URL, Header: http.Header(credential), Mask: mask}
	}
	err = t.loader.downloadService.RunWithHostSlot(ctx, t.Guard, t.URL, func() (_ download.Response, err error) {
		rendered, err = t.Browser(ctx, request)
		return getResponse(rendered), err
	})
	return rendered, err
}

func getResponse(rendered headless.RenderResult) download.Response {
	return download.Response{URL: rendered.URL, Status: rendered.Status, Header: rendered.Header}
}

// convertRendered converts rendered.HTML. An interstitial or an error status is an error.
func (t *loadTask) convertRendered(ctx context.Context, rendered headless.RenderResult) (*page.Page, error) {
	resp := getResponse(rendered)
	doc, err := t.loader.Convert(ctx, convert.Source{
		Body:        rendered.HTML,
		ContentType: "text/html; charset=utf-8",
		URL:         weburl.StripUserinfo(rendered.URL),
		Raw:         t.Raw && resp.IsSuccess(),
	})
	if err != nil && resp.IsSuccess() {
		return nil, err
	}
	if t.isAppRoute(ctx, rendered, doc) {
		rendered.Status = http.StatusOK
		rendered.Caveats = rendered.Caveats.With(page.CaveatRender,
			"the server answered HTTP 404, as static hosts do for an app's own routes; this is what the app showed")
		return t.convertRendered(ctx, rendered)
	}
	if failure := t.checkRendered(resp, doc.Interstitial); failure != nil {
		return nil, t.attachBody(ctx, failure, rendered.URL, doc)
	}
	p := doc.Page
	p.Method = api.MethodHeadless
	// rendered.Caveats lists the parts that the browser could not open.
	p.Caveats = p.Caveats.Without(page.CaveatUnopened).Merge(rendered.Caveats)
	if doc.Interstitial == html.AppShell {
		p.Caveats = p.Caveats.With(page.CaveatEmptyRender, "the page shows little or no text even in the browser")
	}
	return &p, nil
}

// checkRendered returns the error for a rendered page with resp and interstitial, or nil if the page is content.
func (t *loadTask) checkRendered(resp download.Response, interstitial html.InterstitialKind) *errcode.Error {
	isBotCheck := interstitial == html.BotChallenge || isChallenge(resp)
	// A caller that captures a screenshot or the console may be developing the sign-in form itself.
	isInterstitial := interstitial.ReplacesContent() && t.captureOptions == CaptureOptions{}
	switch {
	case isBotCheck && (resp.IsSuccess() || isBotCheckStatus(resp.Status)), isInterstitial && resp.IsSuccess():
		return newInterstitialError(resp, interstitial, browserClient)
	case !resp.IsSuccess():
		return resp.StatusError()
	}
	return nil
}

// isAppRoute reports whether rendered has status 404 only because a static host serves an app's shell with that status,
// and the app then rendered doc. It may download t.URL, to compare doc with the unrendered text.
func (t *loadTask) isAppRoute(ctx context.Context, rendered headless.RenderResult, doc convert.Document) bool {
	if rendered.Status != http.StatusNotFound || doc.Interstitial != html.NoInterstitial || len(doc.Content) < minRouteBytes {
		return false
	}
	if wasDownloaded := t.AllowsAutoRender() && t.captureOptions == (CaptureOptions{}); wasDownloaded {
		return t.foundShellWith404
	}
	options := t.newDownloadOptions()
	options.isRaw = false
	options.validators = download.Validators{}
	// The error for status 404 is ignored, since downloaded contains the response body.
	downloaded, _ := t.downloadDocument(ctx, options)
	return isShellWith404(downloaded)
}

// newFileOptions returns the options for an unconditional download of target, a file that the browser navigated to, or
// of t.URL if target is nil.
func (t *loadTask) newFileOptions(target *url.URL) (options downloadOptions, err error) {
	options = t.newDownloadOptions()
	options.validators = download.Validators{}
	if target != nil {
		options.guessedHTTPS = false
		options.authenticator = nil // another origin's script may have chosen target
		options.url, err = resolveRedirect(t.URL, target.String(), t.CheckRedirect)
	}
	return options, err
}
