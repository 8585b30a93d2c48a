package excerpt

import (
	"fmt"
	"strconv"
	"strings"

	"webagentd/internal/base/errcode"
)

// maxFooterChars limits the list of remaining headings after truncated content.
const maxFooterChars = 900

// readSpan returns the text of within from offset on. If that exceeds limit, the content is exactly the characters from
// offset to nextOffset, followed by a note with that offset. A span that starts inside code gets an opening fence.
func (l *pageLayout) readSpan(within span, offset, limit int) (viewResult, error) {
	_, fence := l.CodeAt(within.start)
	if fence == "" || offset > 0 || limit <= 2*len(fence) {
		return l.readFromOffset(within, offset, limit)
	}
	first, err := l.readFromOffset(within, 0, limit-len(fence+"\n"))
	first.content = fence + "\n" + first.content
	return first, err
}

func (l *pageLayout) readFromOffset(within span, offset, limit int) (viewResult, error) {
	total := l.countSpanChars(within)
	if offset > total {
		return viewResult{}, newOffsetError(offset, total)
	}
	start := l.advanceOffset(within.start, offset)
	if total-offset <= limit {
		return viewResult{content: l.Text[start:within.end]}, nil
	}
	formatNote := newTruncationNoteFormatter(limit, total, l.isPrefix)
	maxChars := limit - countChars(formatNote(total))
	remainingChars := len(l.findHeadings(span{l.advanceOffset(start, maxChars/2), within.end}, maxHeadingLevel))
	if remainingChars > 0 && limit >= 400 {
		maxChars -= min(len(remainingLabel)+50*remainingChars, limit/4, maxFooterChars)
	}
	end, fence := l.findTruncationOffset(start, maxChars)
	next := offset + l.countSpanChars(span{start, end})
	footer := fence + formatNote(next)
	if list := l.listHeadings(span{end, within.end}, limit-(next-offset)-countChars(footer)-len(remainingLabel)); list != "" {
		footer += remainingLabel + list
	}
	return viewResult{content: l.Text[start:end] + trimRepeatedNewlines(l.Text[start:end], footer), nextOffset: next}, nil
}

const remainingLabel = "\nRemaining headings (get one with section=\"…\"):\n"

func newOffsetError(offset, total int) error {
	return errcode.Errorf(errcode.InvalidRequest, "offset %d is past the end: there are %d characters", offset, total).
		WithHint("send an earlier reply's nextOffset with the same request, or start again at 0 if the page has changed")
}

// newTruncationNoteFormatter returns a formatter of the truncation note for a text of total characters. It selects the longest
// note that uses a minor part of limit. isPrefix is set if the document is longer than total.
func newTruncationNoteFormatter(limit, total int, isPrefix bool) func(next int) string {
	length := strconv.Itoa(total)
	if isPrefix {
		length = "more than " + length
	}
	return func(next int) string {
		switch {
		case limit >= 400:
			const format = "\n\n[Cut at %d of %s characters. Repeat with offset=%d to read on, or ask with query=\"…\".]"
			return fmt.Sprintf(format, next, length, next)
		case limit >= 60:
			return fmt.Sprintf("\n\n[Cut: offset=%d]", next)
		case limit >= 2:
			return "…"
		}
		return ""
	}
}

// trimRepeatedNewlines removes as many leading newlines from footer as text ends with.
func trimRepeatedNewlines(text, footer string) string {
	for strings.HasSuffix(text, "\n") && strings.HasPrefix(footer, "\n") {
		text = text[:len(text)-1]
		footer = footer[1:]
	}
	return footer
}

// findTruncationOffset returns the best end offset within remainingChars of start. If that is inside a code block,
// fence is its closing line, which counts against remainingChars.
func (l *pageLayout) findTruncationOffset(start, remainingChars int) (end int, fence string) {
	end = l.findBoundary(start, l.advanceOffset(start, remainingChars))
	midpoint := start + (end-start)/2
	if code, openFence := l.CodeAt(end); openFence != "" && code > midpoint {
		end = code
	} else if openFence != "" && remainingChars > 2*len(openFence)+2 {
		end = l.findBoundary(start, l.advanceOffset(start, remainingChars-len(openFence)-1))
		if _, isFenceOpen := l.CodeAt(end); isFenceOpen == openFence {
			return end, "\n" + openFence
		}
	}
	// Do not end directly after a heading.
	if s := l.Sections[l.SectionAt(end-1)]; s.Start > midpoint && strings.TrimSpace(l.Text[min(s.BodyStart, end):end]) == "" {
		end = s.Start
	}
	return end, ""
}

// findBoundary moves end back to just after a paragraph, line, sentence or word, if one ends in the last quarter from
// start.
func (l *pageLayout) findBoundary(start, end int) int {
	from := end - (end-start)/4
	for _, separator := range [...]string{"\n\n", "\n", ". ", "。", " "} {
		if i := strings.LastIndex(l.Text[from:end], separator); i >= 0 {
			return from + i + len(separator)
		}
	}
	return end
}
