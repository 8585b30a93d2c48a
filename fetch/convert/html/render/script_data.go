package render

import (
	"strings"

	"golang.org/x/net/html"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// WriteEntry writes the script data entry e, whose text may be HTML, Markdown or plain text.
func (r *Renderer) WriteEntry(e content.DataEntry) {
	if dom.ContainsAny(e.Text, "</p>", "<p>", "<br", "</div>", "</li>", "</h2>", "</pre>", "</a>") &&
		!strings.Contains(e.Text, "\n```") {
		r.writeNestedHTML(e.Text)
		return
	}
	if e.IsMarkdown {
		r.WriteMarkdown(e.Text, r.Doc.URLs.FormatTarget)
		return
	}
	r.WriteLines(html.UnescapeString(e.Text), markdown.Plaintext)
}
