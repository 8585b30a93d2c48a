// Package convert converts a document's bytes to a Page. It never uses the network. formats.go lists the formats.
package convert

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/openapi"
	"webagentd/fetch/convert/pdf"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

// Document is a converted Page, with the interstitial or the API viewer that replaces its content, if there is one.
type Document struct {
	html.Result
	Format Format
	// Viewer is set if the page displays an API spec that it does not contain.
	Viewer *openapi.Viewer
	// HasUnexpandedDirectives is set if the page is Markdown with unexpanded MDX components or include directives.
	HasUnexpandedDirectives bool
}

func newDocument(p *page.Page) Document { return Document{Result: html.Result{Page: *p}} }

// tagCharacterPrefix starts every Unicode tag character in UTF-8.
var tagCharacterPrefix = []byte("\xF3\xA0")

// Converter is safe for concurrent use.
type Converter struct {
	pdf *pdf.Reader
}

// New returns a Converter that caches the PDF reader's compiled code in cacheDir.
func New(cacheDir string) *Converter { return &Converter{pdf: pdf.NewReader(cacheDir)} }

// Close stops the PDF reader's child processes. Call it after the last Convert.
func (c *Converter) Close() { c.pdf.Close() }

// Convert detects the format of source, and converts it.
func (c *Converter) Convert(ctx context.Context, source Source) (Document, error) {
	if limit := SizeLimit(source.Body); len(source.Body) > limit {
		return Document{}, source.NewTooLargeError(limit)
	}
	if isGzip(source.Body) {
		var err error
		if source, err = source.decompressBody(); err != nil {
			return Document{}, err
		}
	}
	in := source.detectType()
	if in.isText && in.decodeText() != nil {
		return Document{}, source.newUnsupportedError(in.mediaType, int64(len(source.Body)))
	}
	format := in.detectFormat()
	if format == nil {
		return Document{}, source.newUnsupportedError(in.mediaType, int64(len(source.Body)))
	}
	doc, err := format.convertOrFallBack(ctx, in, c)
	if err != nil {
		return Document{}, err
	}
	if in.isText {
		doc.Caveats = doc.Caveats.With(page.CaveatCharset, in.listCharsetCaveats(doc.Content)...)
	}
	// Non-HTML converters remove tag characters before the Markdown writer receives them, so the caveat is added here.
	if doc.Format != HTML && !in.Raw && bytes.Contains(in.text, tagCharacterPrefix) &&
		markdown.ContainsSentence(markdown.DecodeTagCharacters(string(in.text))) {
		doc.Caveats = markdown.AppendHiddenTextCaveat(doc.Caveats)
	}
	doc.Method = cmp.Or(doc.Method, api.MethodHTTP)
	if source.URL != nil {
		doc.URL = source.URL.String()
		doc.Genre = cmp.Or(doc.Genre, page.InferGenre(doc.URL))
	}
	if doc.Interstitial == html.NoInterstitial && strings.TrimSpace(doc.Content) == "" {
		doc.Caveats = doc.Caveats.With(page.CaveatEmpty, "the page contains no text")
	}
	return doc, nil
}

// File converts source, a local file, with cacheDir as for New. It uses no browser, so an interstitial is an error or a
// caveat.
func File(ctx context.Context, source Source, cacheDir string) (*page.Page, error) {
	c := New(cacheDir)
	defer c.Close()
	doc, err := c.Convert(ctx, source)
	switch {
	case err != nil:
		return nil, err
	case doc.Interstitial.ReplacesContent():
		return nil, errcode.Errorf(errcode.Blocked, "%s contains %s instead of a page", source.displayName(), doc.Interstitial.Description()).
			WithHint("save the page again once its content shows")
	case doc.Viewer != nil && !doc.Viewer.IsRendered:
		doc.Caveats = doc.Caveats.With(page.CaveatNotLoaded, formatViewerCaveat(doc.Viewer))
	case doc.Interstitial == html.AppShell:
		doc.Caveats = doc.Caveats.With(page.CaveatNotLoaded,
			"this page builds its content with JavaScript, so most of it is probably missing")
	}
	return &doc.Page, nil
}
