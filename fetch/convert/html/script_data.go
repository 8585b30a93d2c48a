package html

import (
	"cmp"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// minScriptDataRatio is the minimum ratio of script data to visible text at which the script data is used.
const minScriptDataRatio = 2

// applyScriptData replaces the content of result with the script data of d if that text is at least minScriptDataRatio
// times visibleSize, and reports whether it did.
func applyScriptData(d *dom.Document, result *Result, visibleSize dom.TextSize) bool {
	scriptData := content.CollectScriptData(d)
	minLength := max(dom.SentenceChars, minScriptDataRatio*visibleSize.CharCount)
	if scriptData.TextBytes < minLength {
		return false
	}
	authorCount := 0
	for _, e := range scriptData.Entries {
		if e.Author != "" {
			authorCount++
		}
	}
	isThread := authorCount > 1 || authorCount == 1 && d.IsDiscussion
	r := &render.Renderer{Writer: &markdown.Writer{}, Doc: d}
	for _, e := range scriptData.Entries {
		r.Separate(markdown.ParagraphBreak)
		if isThread {
			r.WritePost(e.Header(), func() { r.WriteEntry(e) })
		} else {
			r.WriteEntry(e)
		}
	}
	if r.Len() < minLength {
		return false
	}
	result.Page = *r.BuildPage(result.Page)
	result.Title = textutil.Truncate(cmp.Or(result.Title, scriptData.Entries[0].Title), dom.MaxTitleChars)
	result.applyOpeningPost(scriptData.Entries[0].Post)
	if isThread {
		result.Genre = page.Thread
	}
	return true
}
