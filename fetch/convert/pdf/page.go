package pdf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/fetch/convert/pdf/pdftext"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

const (
	maxTitleChars    = 150
	maxPageListChars = 80
)

// buildPage converts document to Markdown. The headings are its bookmarks, or else the detected headings, or else the
// page markers.
func buildPage(document *pdftext.Document) (*page.Page, error) {
	pages := document.Pages
	hasText := func(p pdftext.Page) bool { return p.Status == pdftext.Readable || p.Status == pdftext.Garbled }
	if !slices.ContainsFunc(pages, hasText) {
		return nil, newNoTextError(pages)
	}
	title := cmp.Or(textutil.SanitizeLine(document.Title), findFirstLine(pages))
	var w markdown.Writer
	for i, p := range pages {
		w.AddAnchor(fmt.Sprint("page=", i+1))
		if !p.NeedsHeading {
			w.WriteParagraph(func() { w.WriteText(fmt.Sprintf("[Page %d]", i+1), markdown.Plaintext) })
		} else {
			w.WriteHeading(2, func() { w.WriteText(fmt.Sprint("Page ", i+1), markdown.Plaintext) })
		}
		if p.UsesBookmarks {
			p.Blocks = applyBookmarks(p.Blocks, p.Bookmarks)
		}
		for _, block := range p.Blocks {
			writeBlock(&w, block)
		}
		writeComments(&w, p.Comments)
		w.OmitHiddenText(p.HiddenText)
		if err := page.CheckSize(w.Len()); err != nil {
			return nil, errcode.Errorf(errcode.TooLarge, "the PDF cannot be read: %w", err)
		}
	}
	caveats := listCaveats(pages)
	if document.HasXFAForm {
		caveats = caveats.With(page.CaveatPartial, "the PDF is an XFA form, whose fields and values are not read")
	}
	isPrefix := len(pages) < document.PageCount
	if isPrefix {
		caveats = caveats.With(page.CaveatPartial, fmt.Sprintf(
			"only the first %d of the PDF's %d pages had been read, so totalChars and the listed headings cover only those; "+
				"a request with offset, query, find, section or outline covers every page", len(pages), document.PageCount))
	}
	return w.BuildPage(page.Page{
		Title:    textutil.Truncate(title, maxTitleChars),
		Author:   document.Author,
		Method:   api.MethodPDF,
		Caveats:  caveats,
		IsPrefix: isPrefix,
	}), nil
}

func writeBlock(w *markdown.Writer, block layout.Block) {
	switch block.Kind {
	case layout.Heading:
		w.WriteHeading(block.Level+1, func() { writeText(w, layout.JoinLines(block.Lines)) })
	case layout.Code:
		var code strings.Builder
		for _, line := range block.Lines {
			code.WriteString(line.String() + "\n")
		}
		w.WriteCodeBlock(code.String(), "")
	case layout.Table:
		rows := make([][]markdown.Cell, len(block.Rows))
		for i, row := range block.Rows {
			for _, cell := range row {
				body := func() { writeText(w, cell.Text) }
				rows[i] = append(rows[i], markdown.Cell{WriteBody: body, ColumnSpan: cell.ColSpan, RowSpan: cell.RowSpan})
			}
		}
		w.WriteTable(rows)
	default:
		w.WriteParagraph(func() {
			for _, line := range block.Lines {
				writeText(w, line)
				w.Separate(markdown.LineBreak)
			}
		})
	}
}

func writeText(w *markdown.Writer, text layout.Text) {
	for _, span := range text {
		style := markdown.Plaintext
		if span.IsStruck {
			style = markdown.Strikethrough
		}
		w.WriteLink(span.Link, func() { w.WriteText(span.Text, style) })
	}
}

func writeComments(w *markdown.Writer, comments []pdftext.Comment) {
	w.WriteParagraph(func() {
		for _, comment := range comments {
			label := "Comment"
			if comment.Author != "" {
				label += " by " + comment.Author
			}
			w.WriteListItem("", func() { w.WriteText(label+": "+comment.Text, markdown.Plaintext) })
		}
	})
}

func newNoTextError(pages []pdftext.Page) error {
	switch {
	case listPageNumbers(pages, pdftext.Scanned) != nil:
		return errcode.Errorf(errcode.UnsupportedContent, "the PDF is scanned: its pages are images with no text layer").
			WithHint("webagentd does no OCR; ask for a screenshot of a page, with #page=N at the end of the URL")
	case listPageNumbers(pages, pdftext.Unreadable) != nil:
		return engine.NewCorruptError()
	case slices.ContainsFunc(pages, func(p pdftext.Page) bool { return p.HiddenText != "" }):
		return errcode.Errorf(errcode.UnsupportedContent, "the PDF has no text that is visible to a reader").
			WithHint("ask for a screenshot of a page, with #page=N at the end of the URL")
	default:
		return errcode.Errorf(errcode.UnsupportedContent, "the PDF has no text: its pages are blank, drawn or scanned")
	}
}

// findFirstLine returns the first line of the first block in pages that starts with a line that has letters, or "".
func findFirstLine(pages []pdftext.Page) string {
	for _, p := range pages {
		for _, block := range p.Blocks {
			if len(block.Lines) == 0 {
				continue
			}
			isStruck := func(span layout.Span) bool { return span.IsStruck }
			text := textutil.SanitizeLine(slices.DeleteFunc(slices.Clone(block.Lines[0]), isStruck).String())
			if strings.ContainsFunc(text, unicode.IsLetter) {
				return text
			}
		}
	}
	return ""
}

func listCaveats(pages []pdftext.Page) (caveats page.Caveats) {
	for _, pageStatus := range []struct {
		status pdftext.Status
		text   string
	}{
		{pdftext.Scanned, "some pages are scanned images with no text layer"},
		{pdftext.Garbled, "some text is garbled, because its fonts have no Unicode mapping"},
		{pdftext.Unreadable, "some pages are broken and could not be read"},
	} {
		if numbers := listPageNumbers(pages, pageStatus.status); numbers != nil {
			list := textutil.Truncate(strings.Join(numbers, ", "), maxPageListChars)
			caveats = caveats.With(page.CaveatPartial, pageStatus.text+": page "+list)
		}
	}
	if slices.ContainsFunc(pages, func(p pdftext.Page) bool { return p.HasUnreadAnnotations }) {
		caveats = caveats.With(page.CaveatPartial, "some pages have too many form fields and comments to read them all")
	}
	return caveats
}

func listPageNumbers(pages []pdftext.Page, status pdftext.Status) (numbers []string) {
	for i, p := range pages {
		if p.Status == status {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
	}
	return numbers
}
