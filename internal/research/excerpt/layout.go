package excerpt

import (
	"slices"
	"sort"
	"sync"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
	"webagentd/ipc/api"
)

// A pageLayout caches a page's structure, so that a request's cost depends on the size of its result and not of the
// page.
type pageLayout struct {
	*document.Document
	anchors         []page.Anchor // in page order
	charCount       int
	checkpoints     []checkpoint                  // one entry per checkpointIntervalBytes of text
	sectionsByLevel [document.TermLevel + 1][]int // for each level, the sections of that level or above

	isPrefix      bool                       // true if Text is only the start of the document
	defaultResult func() (viewResult, error) // the cached result for an empty api.View
}

// A checkpoint is one position in the text, in bytes and in characters.
type checkpoint struct{ byteOffset, charOffset int }

const checkpointIntervalBytes = 512

// A span is a byte range of the text.
type span struct{ start, end int }

func getLayout(p *page.Page) *pageLayout { return page.Derive(p, newLayout) }

func newLayout(p *page.Page) *pageLayout {
	l := &pageLayout{Document: document.Parse(p), anchors: slices.Clone(p.Anchors), checkpoints: []checkpoint{{}}}
	l.isPrefix = p.IsPrefix
	l.anchors = slices.DeleteFunc(l.anchors, func(a page.Anchor) bool { return a.Offset < 0 || a.Offset >= len(l.Text) })
	slices.SortStableFunc(l.anchors, func(a, b page.Anchor) int { return a.Offset - b.Offset })
	seenIDs := make(map[string]bool, len(l.anchors))
	l.anchors = slices.DeleteFunc(
		l.anchors,
		func(a page.Anchor) (isDuplicate bool) { // a fragment resolves to the first anchor with its ID
			isDuplicate = seenIDs[a.ID]
			seenIDs[a.ID] = true
			return isDuplicate
		},
	)
	for start := 0; start < len(l.Text); {
		end := min(start+checkpointIntervalBytes, len(l.Text))
		for end < len(l.Text) && end < start+checkpointIntervalBytes+utf8.UTFMax && !utf8.RuneStart(l.Text[end]) {
			end++
		}
		l.charCount += countChars(l.Text[start:end])
		l.checkpoints = append(l.checkpoints, checkpoint{end, l.charCount})
		start = end
	}
	for i, s := range l.Sections {
		for level := s.Level; i > 0 && level <= document.TermLevel; level++ {
			l.sectionsByLevel[level] = append(l.sectionsByLevel[level], i)
		}
	}
	l.defaultResult = sync.OnceValues(
		func() (viewResult, error) { return l.readSpan(span{0, len(l.Text)}, 0, api.DefaultMaxChars) },
	)
	return l
}

// toCharOffset converts byteOffset to a character offset.
func (l *pageLayout) toCharOffset(byteOffset int) int {
	if l.charCount == len(l.Text) {
		return byteOffset
	}
	m := l.checkpoints[sort.Search(len(l.checkpoints), func(i int) bool { return l.checkpoints[i].byteOffset > byteOffset })-1]
	return m.charOffset + countChars(l.Text[m.byteOffset:byteOffset])
}

// advanceOffset returns the byte offset count characters after the byte offset from, or the end of the text.
func (l *pageLayout) advanceOffset(from, count int) int {
	target := l.toCharOffset(from) + count
	m := l.checkpoints[sort.Search(len(l.checkpoints), func(i int) bool { return l.checkpoints[i].charOffset > target })-1]
	return m.byteOffset + len(textutil.TakePrefix(l.Text[m.byteOffset:], target-m.charOffset))
}

func (l *pageLayout) countSpanChars(s span) int {
	return l.toCharOffset(s.end) - l.toCharOffset(s.start)
}

func (l *pageLayout) sectionSpan(section int) span {
	return span{l.Sections[section].Start, l.Sections[section].End}
}

// findHeadings returns the sections of at most level that start within s.
func (l *pageLayout) findHeadings(s span, level int) []int {
	sections := l.sectionsByLevel[level]
	from := func(offset int) int {
		return sort.Search(len(sections), func(i int) bool { return l.Sections[sections[i]].Start >= offset })
	}
	return sections[from(s.start):from(s.end)]
}
