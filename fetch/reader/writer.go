package reader

import (
	"net/url"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// sectionLevel is the heading level of a page's own sections. Text from a site's users is always nested below it.
const sectionLevel = markdown.PostLevel

// pageWriter is a markdown.Writer with helper methods that all readers use.
type pageWriter struct{ markdown.Writer }

// BuildPage is markdown.Writer.BuildPage that also reports hidden text in p's title.
func (w *pageWriter) BuildPage(p page.Page) *page.Page {
	w.OmitHiddenText(markdown.DecodeTagCharacters(p.Title))
	return w.Writer.BuildPage(p)
}

func (w *pageWriter) writeText(text string) { w.WriteText(text, markdown.Plaintext) }

// writeTextParagraph writes text as one paragraph on one line.
func (w *pageWriter) writeTextParagraph(text string) {
	w.WriteParagraph(func() { w.writeText(text) })
}

// writeTextHeading writes title as a heading that each of anchorIDs refers to.
func (w *pageWriter) writeTextHeading(level int, title string, anchorIDs ...string) {
	w.AddAnchor(anchorIDs...)
	w.WriteHeading(level, func() { w.writeText(title) })
}

func (w *pageWriter) writeTextLink(label, target string) {
	w.WriteLink(target, func() { w.writeText(label) })
}

// writeList writes a bullet list in which writeItem writes each of items.
func writeList[T any](w *pageWriter, items []T, writeItem func(T)) {
	w.WriteParagraph(func() {
		for _, item := range items {
			w.WriteListItem("", func() { writeItem(item) })
		}
	})
}

// writePlainText writes text that is not Markdown, such as a commit message, with its line breaks. A paragraph with an
// indented line becomes a code block, which preserves the indentation.
func (w *pageWriter) writePlainText(text string) {
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		paragraph = strings.Trim(paragraph, "\n")
		if lines := "\n" + paragraph; strings.Contains(lines, "\n  ") || strings.Contains(lines, "\n\t") {
			w.WriteCodeBlock(paragraph, "")
		} else {
			w.WriteParagraph(func() { w.WriteLines(paragraph, markdown.Plaintext) })
		}
	}
}

// writeNestedMarkdown writes source, a user's Markdown, with its headings below sectionLevel. mapTarget may be nil.
func (w *pageWriter) writeNestedMarkdown(source string, mapTarget func(string) string) {
	w.WriteNested(sectionLevel, func() { w.WriteMarkdown(source, mapTarget) })
}

// writeReadme writes the content of the README file with this name, as Markdown or as plain text.
func (w *pageWriter) writeReadme(name, content string, mapTarget func(string) string) {
	if markdown.IsFileName(name) {
		w.writeNestedMarkdown(content, mapTarget)
	} else {
		w.writePlainText(content)
	}
}

// writeHTML converts source, a post's HTML, into w with its links resolved against base. On failure it adds a caveat.
func (s *apiSession) writeHTML(w *pageWriter, source string, base *url.URL) {
	if err := html.WriteFragment(&w.Writer, []byte(source), render.FragmentOptions{Base: base}); err != nil {
		s.addCaveat("a post is left out: %v", err)
	}
}

// newLinkResolver returns a function that resolves a link target against root if it starts with a slash, and
// otherwise against fileURL, as GitHub does in a README.
func newLinkResolver(root, fileURL *url.URL) func(target string) string {
	resolve := markdown.NewTargetResolver(fileURL)
	return func(target string) string {
		if strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") {
			target = root.EscapedPath() + target
		}
		return resolve(target)
	}
}
