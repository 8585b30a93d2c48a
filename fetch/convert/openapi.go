package convert

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/openapi"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

func isOpenAPI(in *input) bool {
	declaredType, name := in.parseDeclaredTypeAndName()
	return !bytes.HasPrefix(bytes.TrimSpace(in.getHead()), []byte("<")) && !strings.HasSuffix(declaredType, "markdown") &&
		!isMarkdownName(name) &&
		openapi.IsSpec(in.text)
}

func convertOpenAPI(ctx context.Context, in *input, _ *Converter) (Document, error) {
	p, err := openapi.Read(ctx, in.text, in.URL)
	if err != nil {
		return Document{}, err
	}
	return newDocument(p), nil
}

// estimateSpecWeight returns the weight of body if it may be a spec, or else 0.
func estimateSpecWeight(body []byte) int {
	const bytesPerValue = 16
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) || !openapi.MayBeSpec(body) {
		return 0
	}
	return bytesPerValue * openapi.EstimateValueCount(body)
}

// expandInlineSpec returns doc with the text of doc.Viewer.InlineSpec, if it has one. URLs are resolved against pageURL.
func expandInlineSpec(ctx context.Context, doc Document, pageURL *url.URL) Document {
	if doc.Viewer == nil || doc.Viewer.InlineSpec == nil {
		return doc
	}
	spec, err := openapi.Read(ctx, doc.Viewer.InlineSpec, pageURL)
	if err != nil { // the browser may still render the spec
		doc.Viewer = nil
		return doc
	}
	return doc.WithSpec(spec, "")
}

// maxShellNoticeBytes is the maximum text length of an app shell that contains only a notice such as "Loading".
const maxShellNoticeBytes = 200

// WithSpec returns d, a viewer page, with origin and spec appended to its text. origin is a line of inline Markdown.
func (d Document) WithSpec(spec *page.Page, origin string) Document {
	var w markdown.Writer
	if d.Viewer.IsRendered || d.Content == "" || d.Interstitial == html.AppShell && len(d.Content) < maxShellNoticeBytes {
		d.Title = cmp.Or(spec.Title, d.Title)
	} else {
		w.WritePage(&d.Page)
	}
	w.WriteParagraph(func() { w.WriteMarkup(origin) })
	w.WritePage(spec)
	d.Definitions = nil
	d.Genre = spec.Genre
	d.Caveats = slices.Concat(d.Caveats, spec.Caveats.Without(page.CaveatHiddenText)) // BuildPage adds CaveatHiddenText
	d.Page = *w.BuildPage(d.Page)
	d.Interstitial = html.NoInterstitial
	d.Viewer = nil
	return d
}

// formatViewerCaveat returns a caveat with the URL of the spec that v would load.
func formatViewerCaveat(v *openapi.Viewer) string {
	const maxURLChars = 300
	return "this page shows an API spec that is not in the file; it loads " +
		textutil.SanitizeLine(textutil.Truncate(slices.Concat(v.ConfigURLs, v.SpecURLs)[0], maxURLChars))
}
