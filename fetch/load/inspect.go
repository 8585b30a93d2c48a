package load

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"webagentd/fetch/convert"
	"webagentd/fetch/convert/picture"
	"webagentd/fetch/page"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

var errRenderNever = errcode.Errorf(errcode.InvalidRequest,
	"a web page's screenshot and console need the browser, and render is never").WithHint("leave out render")

// CaptureOptions selects what Inspect returns in addition to a page's text.
type CaptureOptions struct{ Screenshot, Console bool }

// Inspect loads request.URL, with the screenshot in the page's Images. console is nil unless capture.Console is set and
// the URL is an HTML page. An image or a PDF is loaded without the browser.
func (l *Loader) Inspect(ctx context.Context, request Request, capture CaptureOptions) (_ *page.Page, console []string, _ error) {
	t := l.newTask(request)
	t.captureOptions = capture
	p, console, err := t.inspectPage(ctx)
	redactor := t.newRedactor()
	if err != nil {
		return nil, nil, redactor.RedactError(err)
	}
	for i, line := range console {
		console[i] = redactor.RedactText(line)
	}
	return redactor.RedactPage(p).Freeze(), console, nil
}

func (t *loadTask) inspectPage(ctx context.Context) (*page.Page, []string, error) {
	var rendered headless.RenderResult
	var err error
	switch {
	case t.Render == api.RenderNever:
		err = errRenderNever
	case t.Browser == nil:
		err = ErrBrowserDisabled
	default:
		rendered, err = t.runBrowser(ctx)
	}
	switch {
	case err == nil:
		p, err := t.convertWithScreenshot(ctx, rendered)
		return p, rendered.Console, err
	case errors.Is(err, headless.ErrNotPage):
		p, err := t.inspectFile(ctx, rendered.URL)
		return p, nil, err
	case t.captureOptions.Screenshot && (errors.Is(err, errRenderNever) || errcode.CodeOf(err) == errcode.NoBackend):
		p, fileErr := t.inspectFile(ctx, nil)
		if fileErr != nil || p.Images != nil {
			return p, nil, fileErr
		}
	}
	return nil, nil, err
}

func (t *loadTask) convertWithScreenshot(ctx context.Context, rendered headless.RenderResult) (*page.Page, error) {
	p, err := t.convertRendered(ctx, rendered)
	if err != nil || rendered.Screenshot == nil {
		return p, err
	}
	resized, err := picture.ResizeToLimits(rendered.Screenshot)
	p.Images = []api.Image{resized.Image}
	return p, err
}

// inspectFile loads a document that is not an HTML page. target is as for newFileOptions.
func (t *loadTask) inspectFile(ctx context.Context, target *url.URL) (*page.Page, error) {
	options, err := t.newFileOptions(target)
	if err != nil {
		return nil, err
	}
	options.skipConversion = true
	options.noCache = true
	file, err := t.downloadDocument(ctx, options)
	if err != nil {
		return nil, err
	}
	source := convert.Source{
		Body: file.body, ContentType: file.Header.Get("Content-Type"), URL: weburl.StripUserinfo(file.URL), Raw: t.Raw,
	}
	if t.captureOptions.Screenshot {
		source.RenderPage = parsePageNumber(t.Fragment)
	}
	doc, err := t.loader.Convert(ctx, source)
	if err != nil {
		return nil, err
	}
	p := &doc.Page
	p.Caveats = slices.Concat(page.NewCaveats(page.CaveatTransport, file.caveats...), p.Caveats)
	if t.captureOptions.Screenshot && p.Images == nil {
		p.Caveats = p.Caveats.With(page.CaveatNotApplicable,
			"this is neither a web page nor a PDF, so it has no screenshot")
	}
	if t.captureOptions.Console {
		p.Caveats = p.Caveats.With(page.CaveatNotApplicable, "this is not a web page, so it has no console")
	}
	return p, nil
}

// parsePageNumber returns the page parameter of a PDF fragment such as page=3&zoom=100. It returns 1 if fragment has
// none, and -1 if it is not a positive integer.
func parsePageNumber(fragment string) int {
	parameters, _ := url.ParseQuery(fragment) // malformed parameters are skipped
	if !parameters.Has("page") {
		return 1
	}
	if number, err := strconv.Atoi(parameters.Get("page")); err == nil && number > 0 {
		return number
	}
	return -1
}
