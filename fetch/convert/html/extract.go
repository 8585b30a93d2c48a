// Package html finds the main content of an HTML page and writes it as Markdown. It never uses the network.
//
// A page passes through four subpackages: dom parses it and hides what is invisible, content selects the main text or
// the posts of a thread, render writes that as Markdown, and interstitial recognizes a page that replaces the content.
package html

import (
	"cmp"
	"net/url"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/convert/html/interstitial"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// outputSizePercent is the expected size of the Markdown, as a percentage of the page's text without white space.
const outputSizePercent = 150

// Result is a page's main content, with its classification.
type Result struct {
	page.Page
	Interstitial     interstitial.Kind
	HasUnopenedParts bool   // some content loads only after a click, a scroll or a later request
	RefreshURL       string // the target of a meta refresh that is a redirect
}

// Extract returns the main content of source, which is UTF-8. Links are made absolute against base, which may be nil.
// It fails only for a page that exceeds the limits, with too_large.
func Extract(source []byte, base *url.URL) (Result, error) {
	d, err := dom.Parse(source, base, dom.MaxNodes)
	if err != nil {
		return Result{}, err
	}
	return ExtractParsed(d), nil
}

// ExtractParsed returns the main content of d, and marks the other nodes of d as removed.
func ExtractParsed(d *dom.Document) Result {
	result, _ := extractDocument(d)
	return result
}

// extractDocument returns the result for d, and the subtrees that its content was written from.
func extractDocument(d *dom.Document) (result Result, roots []*dom.Node) {
	headline := content.FindHeadline(d)
	result = Result{Page: content.ReadMetadata(d, headline), RefreshURL: content.FindRefreshTarget(d)}
	result.Links = collectLinks(d)
	if nextPageURL := content.FindNextPage(d); nextPageURL != "" {
		result.Caveats = result.Caveats.With(page.CaveatPagination, "this is one page of several; the next is "+nextPageURL)
	}
	pageSize := d.Body.TextSize
	r := &render.Renderer{Writer: &markdown.Writer{}, Doc: d, Headline: headline}
	r.Grow(pageSize.CharCount * outputSizePercent / 100)

	var contentSize dom.TextSize
	if posts := content.FindPosts(d, headline); posts != nil {
		result.Genre = page.Thread
		contentSize = r.WritePosts(posts)
		result.applyOpeningPost(posts[0])
		roots = content.ListPostBodies(posts)
	} else {
		if content.IsDocumentationPage(d) {
			result.Genre = page.Documentation
		}
		selection := content.SelectMainContent(d, headline, result.Page)
		contentSize = selection.Root.TextSize
		r.WriteSelection(selection)
		caveat := cmp.Or(content.FormatUnopenedCaveat(d, selection.Root), content.FormatDeferredCaveat(d, selection.Root))
		if caveat != "" {
			result.Caveats = result.Caveats.With(page.CaveatUnopened, caveat)
			result.HasUnopenedParts = true
		}
		roots = append([]*dom.Node{selection.Root}, selection.Footnotes...)
	}
	r.OmitHiddenText(content.FindHiddenSentence(roots))
	result.Page = *r.BuildPage(result.Page)
	if content.HasUncertainText(roots) {
		result.Caveats = result.Caveats.With(page.CaveatInaccurate, "some of this text may be invisible to a reader")
	}

	if contentSize.ProseCharCount < dom.ShortTextChars && applyScriptData(d, &result, contentSize) {
		return result, nil
	}
	result.Interstitial = interstitial.Detect(d, headline, contentSize, pageSize)
	if result.Interstitial == interstitial.NoInterstitial {
		result.checkCoverage(d, roots, contentSize)
	}
	return result, roots
}

// checkCoverage adds a caveat if the subtrees in roots, whose total size is contentSize, omit much of the text of d.
func (r *Result) checkCoverage(d *dom.Document, roots []*dom.Node, contentSize dom.TextSize) {
	if caveat := content.FormatCoverageCaveat(d, roots); caveat != "" {
		r.Caveats = r.Caveats.With(page.CaveatPartial, caveat)
	}
	if content.HasHiddenBody(d, contentSize) {
		r.Caveats = r.Caveats.With(page.CaveatNotLoaded, "most of this page's text is in a hidden element, which was left out; "+
			"a script may reveal it, so try rendering the page")
	}
}

// applyOpeningPost sets the author and date of r from openingPost.
func (r *Result) applyOpeningPost(openingPost content.Post) {
	if openingPost.Author != "" {
		r.Author = openingPost.Author
	}
	if r.Date == "" {
		r.Date = openingPost.Date
	}
}
