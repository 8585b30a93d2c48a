package html

import (
	"net/url"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// WriteFragment writes all visible content of source to w. It is for HTML that has no boilerplate, such as a post, a
// feed entry or a chapter. It returns too_large if source exceeds the limits.
func WriteFragment(w *markdown.Writer, source []byte, options render.FragmentOptions) error {
	d, err := dom.Parse(source, options.Base, dom.MaxNodes)
	if err != nil {
		return err
	}
	r := &render.Renderer{Writer: w, Options: options, Doc: d}
	w.WriteParagraph(func() { r.WriteSelection(content.Selection{Root: d.Body}) })
	w.OmitHiddenText(content.FindHiddenSentence([]*dom.Node{d.Body}))
	return nil
}

// ConvertFragment converts the HTML fragment source to a page. It resolves links against base, and adds headingOffset
// to each heading level.
func ConvertFragment(source []byte, base *url.URL, headingOffset int) (page.Page, error) {
	var w markdown.Writer
	var err error
	w.WriteNested(headingOffset, func() { err = WriteFragment(&w, source, render.FragmentOptions{Base: base}) })
	return *w.BuildPage(page.Page{}), err
}
