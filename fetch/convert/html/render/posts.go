package render

import (
	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// WritePosts writes each of posts under a heading with its author and date, and returns their total text size.
func (r *Renderer) WritePosts(posts []content.Post) (totalSize dom.TextSize) {
	earlierTexts := map[string]bool{}
	for _, p := range posts {
		content.RemovePostControls(p.Body)
		content.TruncateRepeatedQuotes(p.Body, earlierTexts)
		linkFootnotes(r.Doc, p.Body)
		r.Separate(markdown.ParagraphBreak)
		r.addAnchor(p.Container.ID)
		writeBody := func() { r.writePostBody(p) }
		if len(posts) > 1 || p.Author != "" {
			r.WritePost(p.Header(), writeBody)
		} else {
			r.WriteNested(markdown.PostLevel, writeBody)
		}
		totalSize.CharCount += p.Body.CharCount
		totalSize.ProseCharCount += p.Body.ProseCharCount
	}
	return totalSize
}

func (r *Renderer) writePostBody(p content.Post) {
	if dom.IsCodeBlock(p.Body) {
		r.writeNode(p.Body)
	} else {
		r.writeChildren(p.Body)
	}
	for _, block := range p.ContinuationBlocks {
		r.writeNode(block)
	}
	r.Separate(markdown.ParagraphBreak)
	for _, comment := range p.Comments {
		r.writeComment(comment)
	}
}

func (r *Renderer) writeComment(p content.Post) {
	r.WriteListItem("", func() {
		if p.Author != "" {
			r.writeText(p.Author + ": ")
		}
		r.writeChildren(p.Body)
	})
}
