package render

import (
	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// writeEmbed writes the URL of the embedded content n, or its inline document if n is a frame with srcdoc.
func (r *Renderer) writeEmbed(n *dom.Node) {
	r.addAnchor(n.ID)
	r.Separate(markdown.ParagraphBreak)
	defer r.Separate(markdown.ParagraphBreak)
	if inlineDocument := n.Attribute("srcdoc"); inlineDocument != "" {
		if !r.Doc.IsFragment {
			r.writeNestedHTML(inlineDocument)
		}
		return
	}
	label := "Embedded page"
	switch n.Tag {
	case atom.Script:
		label = "Embedded by a script"
	case atom.Object, atom.Embed:
		label = "Embedded file"
	case atom.Video:
		label = "Video"
	case atom.Audio:
		label = "Audio"
	}
	title := textutil.Truncate(markdown.CleanLine(n.FirstAttribute("title", "aria-label")), dom.MaxNameChars)
	if title != "" {
		label += ": " + title
	}
	r.writeMedia(label, r.Doc.URLs.Resolve(dom.EmbedSource(n)))
}

// writeNestedHTML writes markup, which the page contains as a string.
func (r *Renderer) writeNestedHTML(markup string) {
	outerDocument := r.Doc
	innerDocument, err := dom.Parse([]byte(markup), outerDocument.URLs.Base, dom.MaxNodes-len(outerDocument.Nodes))
	if err != nil {
		return
	}
	innerDocument.IsFragment = true
	r.Doc = innerDocument
	content.RemovePostControls(innerDocument.Body)
	r.writeChildren(innerDocument.Body)
	r.Doc = outerDocument
}
