package load

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"webagentd/fetch/convert"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/openapi"
	"webagentd/fetch/download"
	"webagentd/fetch/freshness"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/markdown"
)

const (
	// maxViewerConfigs limits the scripts and configuration files that are downloaded to locate a spec.
	maxViewerConfigs = 4
	maxSpecURLChars  = 300
)

// loadViewerSpec returns viewerDoc, the page of an API viewer such as Swagger UI, with the spec that it displays. If
// the spec cannot be loaded, it returns the page as downloaded, with a caveat.
func (t *loadTask) loadViewerSpec(ctx context.Context, viewerDoc downloadedDocument) Result {
	l := &specLoader{task: t, baseURL: viewerDoc.URL}
	if weburl.IsSameOrigin(viewerDoc.URL, t.URL) {
		l.authenticator = t.authenticator
	}
	doc, err := l.loadSpec(ctx, viewerDoc.converted)
	if err != nil {
		doc = viewerDoc.converted
		caveat := fmt.Sprintf("the API spec that this page shows could not be read: %v", err)
		doc.Caveats = doc.Caveats.With(page.CaveatNotLoaded, caveat)
	}
	result := newResult(new(doc.Page).Freeze(), viewerDoc.Response)
	result.NeedsBrowser = doc.Interstitial == html.AppShell
	result.Header = stripValidators(result.Header) // the validators do not cover the spec
	for _, resp := range l.responses {
		policy := freshness.Parse(resp.Header)
		result.limitLifetime(policy.ResolveLifetime(ctx, t.Guard, resp.URL))
		result.NoStore = result.NoStore || policy.NoStore
	}
	if err != nil {
		result.limitLifetime(0)
	}
	return result
}

// specLoader downloads the configuration files and the spec of an API viewer.
type specLoader struct {
	task          *loadTask
	authenticator *download.Authenticator
	baseURL       *url.URL
	responses     []download.Response
}

func (l *specLoader) loadSpec(ctx context.Context, viewerDoc convert.Document) (_ convert.Document, err error) {
	if deadline, ok := ctx.Deadline(); ok { // reserve a third of the time for the browser
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	if viewerDoc.Viewer.BaseHref != "" {
		if l.baseURL, err = download.ResolveRedirect(l.baseURL, viewerDoc.Viewer.BaseHref); err != nil {
			return viewerDoc, err
		}
	}
	viewer, err := l.resolveConfigs(ctx, *viewerDoc.Viewer)
	if err != nil {
		return viewerDoc, err
	}
	spec, err := l.convertSpec(ctx, viewer)
	if err != nil {
		return viewerDoc, err
	}
	if viewer.InlineSpec != nil {
		return viewerDoc.WithSpec(&spec.Page, ""), nil
	}
	if len(viewer.SpecURLs) > 1 {
		var otherURLs []string
		for _, reference := range viewer.SpecURLs[1:] {
			otherURLs = append(otherURLs, l.formatURL(reference))
		}
		caveat := "the page also offers other specs, which can be fetched: " + strings.Join(otherURLs, ", ")
		spec.Caveats = spec.Caveats.With(page.CaveatPartial, caveat)
	}
	var origin markdown.Writer
	origin.WriteText("Spec: "+l.formatURL(viewer.SpecURLs[0]), markdown.Plaintext)
	return viewerDoc.WithSpec(&spec.Page, origin.String()), nil
}

// convertSpec returns viewer's inline spec, or else downloads its first one.
func (l *specLoader) convertSpec(ctx context.Context, viewer openapi.Viewer) (spec convert.Document, err error) {
	name := "its script"
	switch {
	case viewer.InlineSpec != nil:
		source := convert.Source{Body: viewer.InlineSpec, ContentType: "text/plain; charset=utf-8", Name: "spec"}
		spec, err = l.task.loader.Convert(ctx, source)
	case len(viewer.SpecURLs) > 0:
		name = l.formatURL(viewer.SpecURLs[0])
		var doc downloadedDocument
		doc, err = l.downloadReference(ctx, viewer.SpecURLs[0], downloadOptions{})
		spec = doc.converted
	default:
		err = errcode.Errorf(errcode.UnsupportedContent, "its URL is computed by a script")
	}
	if err == nil && spec.Format != convert.OpenAPI {
		err = errcode.Errorf(errcode.UnsupportedContent, "%s is not an OpenAPI spec", name)
	}
	return spec, err
}

// resolveConfigs downloads the scripts and configuration files in viewer.Settings. The specs that one of them lists
// replace those found earlier, which are often only Swagger UI's demo.
func (l *specLoader) resolveConfigs(ctx context.Context, viewer openapi.Viewer) (openapi.Viewer, error) {
	for range maxViewerConfigs {
		if len(viewer.ConfigURLs) == 0 {
			return viewer, nil
		}
		doc, err := l.downloadReference(ctx, viewer.ConfigURLs[0], downloadOptions{skipConversion: true})
		if err != nil {
			return viewer, err
		}
		var configured openapi.Viewer
		configured.ReadScript(string(doc.body))
		if configured.IsEmpty() {
			viewer.ConfigURLs = viewer.ConfigURLs[1:]
		} else {
			viewer = configured
		}
	}
	if len(viewer.ConfigURLs) > 0 {
		return openapi.Viewer{}, nil
	}
	return viewer, nil
}

// downloadReference completes options for reference, a URL relative to l.baseURL, and downloads it.
func (l *specLoader) downloadReference(
	ctx context.Context,
	reference string,
	options downloadOptions,
) (_ downloadedDocument, err error) {
	if options.url, err = download.ResolveRedirect(l.baseURL, reference); err != nil {
		return downloadedDocument{}, err
	}
	options.noCache = l.task.NoCache
	options.authenticator = l.authenticator
	progress.Report(ctx, "reading the API spec from %s", options.url.Host)
	doc, err := l.task.downloadDocument(ctx, options)
	if err == nil {
		l.responses = append(l.responses, doc.Response)
	}
	return doc, err
}

// formatURL returns reference as an absolute URL on one line, for a message.
func (l *specLoader) formatURL(reference string) string {
	if resolved, err := weburl.Parse(reference, l.baseURL); err == nil {
		reference = weburl.StripUserinfo(resolved).String()
	}
	return textutil.SanitizeLine(textutil.Truncate(reference, maxSpecURLChars))
}
