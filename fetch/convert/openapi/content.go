package openapi

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxMarkupCacheEntries is the maximum number of entries in specConverter.markupCache.
const maxMarkupCacheEntries = 10_000

type styledText struct {
	text  string
	style markdown.Style
}

// formatText returns text as escaped inline Markdown.
func (s *specConverter) formatText(text string) string {
	return s.formatStyled(styledText{text, markdown.Plaintext})
}

// formatCode returns text as a code span.
func (s *specConverter) formatCode(text string) string {
	return s.formatStyled(styledText{text, markdown.Monospace})
}

func (s *specConverter) formatStyled(key styledText) string {
	markup, isCached := s.markupCache[key]
	if !isCached {
		var w markdown.Writer
		markup = w.Capture(func() { w.WriteText(key.text, key.style) })
		if len(s.markupCache) < maxMarkupCacheEntries {
			s.markupCache[key] = markup
		}
	}
	return markup
}

// joinAnnotations returns label followed by the non-empty annotations in parentheses, as inline Markdown.
func joinAnnotations(label string, annotations ...string) string {
	joined := strings.Join(slices.DeleteFunc(annotations, func(annotation string) bool { return annotation == "" }), ", ")
	if label == "" || joined == "" {
		return label + joined
	}
	return label + " (" + joined + ")"
}

// listItem is an item of a nested list. The list is stored as a flat slice, with the nesting in depth.
type listItem struct {
	depth       int
	label       string // inline Markdown
	description string // Markdown from the spec
}

func (item listItem) estimateSize() int {
	return 2*item.depth + len("- : \n") + len(item.label) + len(item.description)
}

// labeledList is a list below a bold label, which may be empty.
type labeledList struct {
	label string
	items []listItem
}

// checkLimits sets s.err if s.ctx is done or s.writer exceeds page.MaxBytes, and reports whether writing continues.
func (s *specConverter) checkLimits() bool {
	if s.err == nil {
		s.err = cmp.Or(s.ctx.Err(), page.CheckSize(s.writer.Len()))
	}
	return s.err == nil
}

func (s *specConverter) writeHeading(level int, title string, anchors ...string) {
	if s.checkLimits() {
		s.writer.AddAnchor(anchors...)
		s.writer.WriteHeading(level, func() { s.writer.WriteText(title, markdown.Plaintext) })
	}
}

// writeParagraph writes markup, which is inline Markdown, after label in bold. It writes nothing if markup is empty.
func (s *specConverter) writeParagraph(label, markup string) {
	if markup != "" && s.checkLimits() {
		s.writer.WriteParagraph(func() {
			s.writeLabel(label)
			s.writer.WriteMarkup(markup)
		})
	}
}

func (s *specConverter) writeLabel(label string) {
	if label != "" {
		s.writer.WriteText(label+":", markdown.Bold)
		s.writer.Separate(markdown.Space)
	}
}

func (s *specConverter) writeLists(lists ...labeledList) {
	for _, list := range lists {
		if len(list.items) > 0 {
			s.writer.WriteParagraph(func() { s.writeLabel(list.label) })
			s.writer.WriteParagraph(func() { s.writeItems(list.items) })
		}
	}
}

func (s *specConverter) writeItems(items []listItem) {
	for len(items) > 0 && s.checkLimits() {
		item, end := items[0], 1
		for end < len(items) && items[end].depth > item.depth {
			end++
		}
		s.writer.WriteListItem("", func() {
			s.writer.WriteMarkup(item.label)
			if item.label != "" && strings.TrimSpace(item.description) != "" {
				s.writer.WriteMarkup(":")
				s.writer.Separate(markdown.Space)
			}
			s.writeDescriptionInline(item.description)
			s.writer.Separate(markdown.LineBreak)
			s.writeItems(items[1:end])
		})
		items = items[end:]
	}
}

func (s *specConverter) writeDescription(description string) {
	if description != "" && s.checkLimits() {
		s.writer.WriteParagraph(func() { s.writeDescriptionInline(description) })
	}
}

// writeDescriptionInline writes description, which is Markdown, with its first paragraph on the current line. Its
// headings become bold labels, so that the outline lists only operations.
func (s *specConverter) writeDescriptionInline(description string) {
	description = strings.TrimSpace(s.cleanDescription(description))
	if isSimpleLine(description) {
		s.writer.WriteMarkup(description)
		return
	}
	if isPlainProse(description) {
		s.writePlainProse(description)
		return
	}
	writtenBytes := 0
	for i, block := range markdown.Parse(description) {
		text := description[block.Start:block.End]
		switch {
		case i == 0 && block.Kind == page.Paragraph && isSimpleParagraph(text):
			s.writePlainProse(text)
		case block.Kind == page.Heading:
			s.writer.WriteMarkdown(description[writtenBytes:block.Start], nil)
			title, _, _ := strings.Cut(text, "\n")
			s.writer.WriteParagraph(func() { s.writeLabel(markdown.ToPlainText(strings.Trim(title, "#>: "))) })
		default:
			continue
		}
		writtenBytes = int(block.End)
	}
	s.writer.WriteMarkdown(description[writtenBytes:], nil)
}

// writePlainProse writes text, which consists of paragraphs, with its first line on the current line.
func (s *specConverter) writePlainProse(text string) {
	for line := range strings.Lines(text) {
		if line == "\n" {
			s.writer.SeparateBlock()
			continue
		}
		s.writer.WriteMarkup(strings.TrimSpace(line))
		s.writer.Separate(markdown.LineBreak)
	}
	if strings.Contains(text, "\n\n") {
		s.writer.SeparateBlock()
	}
}

// isPlainProse reports whether each line of text is empty or starts with a letter, so that it has only paragraphs.
func isPlainProse(text string) bool {
	for line := range strings.Lines(text) {
		if first, _ := utf8.DecodeRuneInString(line); first != '\n' && !unicode.IsLetter(first) {
			return false
		}
	}
	return true
}

// cleanDescription removes comments, invisible characters and inline image data from description.
func (s *specConverter) cleanDescription(description string) string {
	s.writer.OmitHiddenText(markdown.DecodeTagCharacters(description))
	description = textutil.Sanitize(description)
	if !strings.Contains(description, "<!--") && !strings.Contains(description, "data:") {
		return description
	}
	rewrite := markdown.RewriteOptions{MapTarget: markdown.RemoveDataURL, DropComments: true, OnComment: s.writer.OmitHiddenText}
	return rewrite.Apply(description)
}

// isSimpleLine reports whether text is one line that cannot start any block but a paragraph.
func isSimpleLine(text string) bool {
	return text == "" || !strings.Contains(text, "\n") && !strings.ContainsAny(text[:1], "#<>|") &&
		markdown.MeasureListMarker(text) == 0 && markdown.ParseOpeningFence(text).Delimiter == ""
}

func isSimpleParagraph(text string) bool {
	for line := range strings.Lines(text) {
		if !isSimpleLine(strings.TrimSpace(line)) {
			return false
		}
	}
	return true
}
