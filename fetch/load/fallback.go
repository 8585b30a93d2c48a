package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/download"
	"webagentd/fetch/freshness"
	"webagentd/fetch/page"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

// minShellBytes is the content length from which an app shell is returned when rendering it fails.
const minShellBytes = 200

// ErrBrowserDisabled is the error for a request that needs the browser while it is disabled.
var ErrBrowserDisabled = errcode.Errorf(errcode.NoBackend, "the browser is switched off").
	WithHint("set backends.headless.provider to local-browser, or omit render")

// AllowsAutoRender reports whether the browser may be used after a download that is not sufficient.
func (r Request) AllowsAutoRender() bool {
	return (r.Render == "" || r.Render == api.RenderAuto) && r.Browser != nil && !r.Raw
}

// downloadThenRender downloads t.URL, and falls back to the browser for an app shell, unloaded parts or a bot check.
func (t *loadTask) downloadThenRender(ctx context.Context) (Result, error) {
	downloaded, err := t.downloadUnlessStored(ctx)
	switch {
	case err == nil && downloaded.NeedsBrowser:
		return t.renderShell(ctx, downloaded)
	case err == nil && downloaded.HasUnopenedParts:
		return t.renderUnopenedParts(ctx, downloaded), nil
	case t.foundShellWith404:
		return t.renderAfterError(ctx, err, "the response is a single-page app, which may have a route for this URL")
	case errors.Is(err, upstream.ErrIncompleteChain) && t.Guard.HasCustomCA(): // with a custom CA, the browser uses the same TLS client
		return Result{}, errcode.AsError(err).
			WithHint("its owner should serve the full chain; until then, add the missing intermediate to your caFile")
	case errors.Is(err, upstream.ErrIncompleteChain):
		return t.renderAfterError(ctx, err,
			"its owner should serve the full chain; a browser can download the missing intermediate")
	case NeedsBrowser(err) && !t.AsCrawler:
		return t.renderAfterError(ctx, err, "look for the same content on another site; a browser might pass the check")
	}
	return downloaded, err
}

// renderThenDownload renders t.URL, and falls back to a download if it is not an HTML page.
func (t *loadTask) renderThenDownload(ctx context.Context) (Result, error) {
	if t.Browser == nil {
		return Result{}, ErrBrowserDisabled
	}
	result, err := t.renderPage(ctx, nil, 0)
	if errors.Is(err, headless.ErrNotPage) {
		return t.downloadPage(ctx, t.newDownloadOptions())
	}
	return result, err
}

// downloadUnlessStored downloads t.URL, unless t.StoredCopy is fresh and only has to be rendered.
func (t *loadTask) downloadUnlessStored(ctx context.Context) (Result, error) {
	if !t.StoredCopy.IsFresh || !t.StoredCopy.NeedsBrowser && !t.StoredCopy.HasUnopenedParts {
		return t.downloadPage(ctx, t.newDownloadOptions())
	}
	result := Result{URL: t.URL, MaxLifetime: freshness.MaxLifetime}
	result.setStoredCopy(t.StoredCopy)
	return result, nil
}

func (r *Result) setStoredCopy(stored StoredCopy) {
	r.NotModified = true
	r.Page = stored.Page
	r.NeedsBrowser = stored.NeedsBrowser
	r.HasUnopenedParts = stored.HasUnopenedParts
}

// downloadPage downloads and converts options.url. For an API viewer, it also downloads the spec.
func (t *loadTask) downloadPage(ctx context.Context, options downloadOptions) (Result, error) {
	progress.Report(ctx, "reading %s", options.url.Host)
	doc, err := t.downloadDocument(ctx, options)
	if err != nil {
		t.foundShellWith404 = isShellWith404(doc)
		return Result{}, err
	}
	var result Result
	switch {
	case doc.Status == http.StatusNotModified:
		result = newResult(nil, doc.Response)
		result.setStoredCopy(t.StoredCopy)
	case doc.converted.Viewer != nil:
		result = t.loadViewerSpec(ctx, doc)
	default:
		p := doc.converted.Page // a copy, so that the result does not retain the converter's other output
		result = newResult(p.Freeze(), doc.Response)
		result.NeedsBrowser = doc.converted.Interstitial == html.AppShell
		result.HasUnopenedParts = doc.converted.HasUnopenedParts
	}
	for _, redirect := range doc.redirects {
		result.limitByRedirect(redirect.Status, redirect.Header)
	}
	result.Caveats = doc.caveats
	return result, nil
}

// isShellWith404 reports whether doc is an app shell with status 404, which static hosts return for an app's routes.
func isShellWith404(doc downloadedDocument) bool {
	return doc.Status == http.StatusNotFound && doc.converted.Interstitial == html.AppShell
}

// renderShell renders shell, a downloaded app shell. If the browser is unavailable, it returns shell with a caveat.
func (t *loadTask) renderShell(ctx context.Context, shell Result) (Result, error) {
	var renderErr error
	if t.AllowsAutoRender() {
		var rendered Result
		if rendered, renderErr = t.renderPage(ctx, shell.Page, 0); renderErr == nil {
			return chooseRenderedOrShell(rendered, shell), nil
		}
		if !isShellBetterThanError(shell, renderErr) {
			return Result{}, renderErr
		}
	}
	shell.Caveats = append(slices.Clip(shell.Caveats), t.FormatShellCaveat(renderErr))
	return shell, nil
}

// renderUnopenedParts renders downloaded, a page that is complete except for parts that only a browser loads. It
// returns downloaded, whose caveat lists those parts, unless the browser produces more text in time.
func (t *loadTask) renderUnopenedParts(ctx context.Context, downloaded Result) Result {
	if !t.AllowsAutoRender() {
		return downloaded
	}
	timeout := optionalRenderTimeout
	if t.Timeout > 0 {
		timeout = min(timeout, t.Timeout/2)
	}
	rendered, err := t.renderPage(ctx, downloaded.Page, timeout)
	if errors.Is(err, download.ErrBudgetExhausted) || isRenderSkipped(err) {
		return downloaded // HasUnopenedParts remains set, so a later request retries
	}
	if err != nil || len(rendered.Page.Content) <= len(downloaded.Page.Content) {
		downloaded.HasUnopenedParts = false
		return downloaded
	}
	rendered.NoStore = rendered.NoStore || downloaded.NoStore
	rendered.Caveats = downloaded.Caveats
	return rendered
}

// renderAfterError renders t.URL after downloadErr. Unless that returns a page or a definitive error, it returns
// downloadErr with hint and the reason for the render failure.
func (t *loadTask) renderAfterError(ctx context.Context, downloadErr error, hint string) (Result, error) {
	var renderErr error
	if t.AllowsAutoRender() {
		var rendered Result
		if rendered, renderErr = t.renderPage(ctx, nil, 0); renderErr == nil || isDefinitiveError(renderErr) {
			return rendered, renderErr
		}
	}
	reason := t.describeRenderFailure(renderErr)
	if renderErr == nil && t.Browser != nil {
		reason = "this request did not allow a browser; fetch it with render always"
	}
	return Result{}, errcode.AsError(downloadErr).WithHint("%s, but %s", hint, reason)
}

// chooseRenderedOrShell returns rendered, unless the page's scripts removed most of the text in shell.
func chooseRenderedOrShell(rendered, shell Result) Result {
	if len(shell.Page.Content) < max(minShellBytes, 2*len(rendered.Page.Content)) {
		rendered.NoStore = rendered.NoStore || shell.NoStore
		return rendered
	}
	shell.NeedsBrowser = false
	// A problem that the browser reported may be why the text disappeared.
	if otherCaveats := rendered.Page.Caveats.Without(page.CaveatEmptyRender); len(otherCaveats) > 0 {
		p := *shell.Page
		p.Caveats = slices.Concat(p.Caveats, otherCaveats)
		shell.Page = p.Freeze()
		shell.limitLifetime(rendered.MaxLifetime)
	}
	return shell
}

func isShellBetterThanError(shell Result, renderErr error) bool {
	if errors.Is(renderErr, headless.ErrNoBrowser) || isRenderSkipped(renderErr) {
		return true
	}
	return !isDefinitiveError(renderErr) && len(shell.Page.Content) >= minShellBytes
}

// isDefinitiveError reports whether renderErr concerns the page or the settings, as opposed to a browser failure.
func isDefinitiveError(renderErr error) bool {
	switch errcode.CodeOf(renderErr) {
	case errcode.Blocked, errcode.HTTPStatus, errcode.AddressRefused, errcode.ProxyFailed, errcode.InvalidConfig:
		return !isRenderSkipped(renderErr)
	}
	return false
}

// FormatShellCaveat returns the caveat for an unrendered app shell. renderErr is nil if the browser was not used.
func (r Request) FormatShellCaveat(renderErr error) string {
	return "this page builds its content with JavaScript, so most of it is probably missing: " +
		r.describeRenderFailure(renderErr)
}

func (r Request) describeRenderFailure(renderErr error) string {
	switch {
	case errors.Is(renderErr, headless.ErrNoBrowser):
		return fmt.Sprintf("%v; %s", renderErr, errcode.AsError(renderErr).Hint)
	case renderErr != nil:
		return fmt.Sprintf("the browser could not render it: %v", renderErr)
	case r.Browser == nil:
		return "the browser is switched off by backends.headless.provider"
	}
	return "fetch it with render always to use the browser"
}
