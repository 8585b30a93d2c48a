package excerpt

import (
	"strings"

	"webagentd/fetch/page"
)

// SpanPrefix is the start of a part of a page.
type SpanPrefix struct {
	Text        string
	Section     int // the index of the section in which Text starts
	Offset      int // the character offset of Text, for api.View.Offset
	IsTruncated bool
}

// ReadSpanPrefix returns as much of within as fits in limit characters.
func ReadSpanPrefix(p *page.Page, within page.Span, limit int) SpanPrefix {
	l := getLayout(p)
	prefix := SpanPrefix{Section: l.SectionAt(within.Start), Offset: l.countSpanChars(span{0, within.Start})}
	end := within.Start + len(strings.TrimRight(l.Text[within.Start:within.End], "\n"))
	prefix.IsTruncated = l.countSpanChars(span{within.Start, end}) > limit
	fence := ""
	if prefix.IsTruncated {
		end, fence = l.findTruncationOffset(within.Start, limit)
	}
	prefix.Text = strings.TrimRight(l.Text[within.Start:end], "\n") + fence
	return prefix
}
