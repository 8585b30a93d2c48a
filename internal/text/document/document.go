// Package document finds the structure of a page's text: its sections, blocks and passages.
package document

import (
	"slices"
	"sort"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// TermLevel is the level of a section that a definition's term opens: below every heading.
const TermLevel = 7

// maxTitleChars is the length to which a heading is truncated in a path or an outline.
const maxTitleChars = 100

// maxHeadingBytes is the length of a heading's source, with link targets, from which its title is read.
const maxHeadingBytes = 2000

// Document is the structure of a page. It is read-only, and references the page's text but not the page.
type Document struct {
	Text string
	// Sections are in page order. The first is the whole page, and has no heading.
	Sections []Section
	// IsTruncated is true if the page has more than MaxBlocks blocks, so that its later sections are unknown.
	IsTruncated bool

	// URL, Anchors, PageTitle and Genre are copied from the page.
	URL       string
	Anchors   []page.Anchor
	PageTitle string
	Genre     page.Genre
	// AcceptedOffsets contains the offset of each accepted answer of a thread.
	AcceptedOffsets []int

	origin     string // scheme and host, with a trailing slash
	isVerbatim bool
	blocks     []textBlock
}

// Section is a heading or a definition's term with its content. Offsets are in bytes.
type Section struct {
	Level                 int
	Parent                int
	Start, BodyStart, End int // BodyStart is the end of the heading

	hasKnownEnd bool // End is from the page's blocks, so other definitions may be nested in the section
	inContainer bool // the section or an ancestor starts in a list item or quote
}

// Parse returns the structure of p.
func Parse(p *page.Page) *Document {
	d := &Document{
		Text: p.Content, URL: p.URL, Anchors: p.Anchors, PageTitle: p.Title, Genre: p.Genre, AcceptedOffsets: p.AcceptedOffsets,
		Sections: []Section{{End: len(p.Content)}}, isVerbatim: p.Genre == page.Verbatim,
	}
	if parts := strings.SplitN(p.URL, "/", 4); len(parts) > 2 {
		d.origin = strings.Join(parts[:3], "/") + "/"
	}
	if d.isVerbatim {
		d.blocks = splitPlainText(d.Text)
	} else {
		d.blocks = convertBlocks(p, markdown.LoadBlocks(p))
	}
	d.IsTruncated = len(d.blocks) > MaxBlocks
	for i, b := range d.blocks {
		switch lastSection := &d.Sections[len(d.Sections)-1]; {
		case b.kind == headingKind:
			d.openSection(b, b.level)
		case b.kind == termKind && i > 0 && d.blocks[i-1].kind == termKind && b.sectionEnd == 0 && b.end <= lastSection.End:
			lastSection.BodyStart = b.end // b is a further term of the same definition
		case b.kind == termKind:
			d.openSection(b, TermLevel)
		}
	}
	return d
}

// openSection appends the section of level that b starts, and ends the open sections that cannot contain it.
func (d *Document) openSection(b textBlock, level int) {
	parentIndex := len(d.Sections) - 1
	for parentIndex > 0 && !d.Sections[parentIndex].canContain(b, level) {
		closedSection := &d.Sections[parentIndex]
		closedSection.End = min(closedSection.End, b.start)
		parentIndex = closedSection.Parent
	}
	parent := d.Sections[parentIndex]
	s := Section{
		Level: level, Parent: parentIndex, Start: b.start, BodyStart: b.end, End: parent.End,
		hasKnownEnd: b.sectionEnd > 0, inContainer: parent.inContainer || b.kind == headingKind && b.sectionEnd > 0,
	}
	if s.hasKnownEnd {
		s.End = min(max(b.sectionEnd, b.end), s.End)
	}
	d.Sections = append(d.Sections, s)
}

// canContain reports whether the open section s can be the parent of the section of level that b starts.
func (s Section) canContain(b textBlock, level int) bool {
	switch {
	case s.End < b.end:
		return false
	case s.Level < level:
		return true
	case level == TermLevel:
		return s.hasKnownEnd || b.sectionEnd > 0
	}
	// A heading in a list item or quote ends only the sections that are in the same container.
	return b.sectionEnd > 0 && (!s.inContainer || s.End > b.sectionEnd)
}

// Title returns the heading of section as plain text on one line.
func (d *Document) Title(section int) string {
	s := d.Sections[section]
	text := d.readHeadingSource(section)
	if s.Level == TermLevel {
		return textutil.Truncate(joinTermNames(text), maxTitleChars)
	}
	text, _, isUnderlined := strings.Cut(text, "\n")
	if _, title, found := strings.Cut(text, "#"); found && !isUnderlined && !d.isVerbatim {
		text = strings.TrimSuffix(strings.TrimLeft(title, "#"), " "+strings.Repeat("#", s.Level))
	} else if s.hasKnownEnd {
		text = strings.TrimLeft(text, "> ")
		text = text[markdown.MeasureListMarker(text):]
	}
	return textutil.Truncate(markdown.ToHeadingText(text), maxTitleChars)
}

// Heading returns the heading of section as Markdown for an excerpt: on one line, and of bounded length.
func (d *Document) Heading(section int) string {
	s := d.Sections[section]
	if s.Level < TermLevel {
		return strings.Repeat("#", s.Level) + " " + d.Title(section)
	}
	source := strings.TrimSpace(markdown.RemoveLinks(d.readHeadingSource(section), markdown.MatchAnyLink))
	if len(source) <= maxTitleChars && !strings.Contains(source, "\n") {
		return source
	}
	title := d.Title(section)
	if strings.HasPrefix(source, "`") && !strings.Contains(title, "`") {
		return "`" + title + "`"
	}
	return "**" + title + "**"
}

// readHeadingSource returns the first maxHeadingBytes of the heading of section.
func (d *Document) readHeadingSource(section int) string {
	s := d.Sections[section]
	return textutil.TakePrefix(d.Text[s.Start:s.BodyStart], maxHeadingBytes)
}

// joinTermNames joins the lines of terms without their list markers, except those that repeat an earlier term with other arguments.
func joinTermNames(terms string) string {
	var distinctNames []string
	for line := range strings.Lines(terms) {
		line = strings.TrimLeft(line, "> ")
		name := strings.TrimRight(markdown.ToPlainText(line[markdown.MeasureListMarker(line):]), "; ")
		if name != "" && !slices.ContainsFunc(distinctNames, func(previousName string) bool {
			rest, hasPrefix := strings.CutPrefix(name, previousName)
			return hasPrefix && strings.IndexAny(rest, " =(") == 0
		}) {
			distinctNames = append(distinctNames, name)
		}
	}
	return strings.Join(distinctNames, ", ")
}

// Path returns the titles of section and its ancestors, outermost first.
func (d *Document) Path(section int) []string {
	if section == 0 {
		return nil
	}
	return append(d.Path(d.Sections[section].Parent), d.Title(section))
}

// SectionAt returns the index of the innermost section that contains offset.
func (d *Document) SectionAt(offset int) int {
	section := sort.Search(len(d.Sections), func(i int) bool { return d.Sections[i].Start > offset }) - 1
	for section > 0 && d.Sections[section].End <= offset {
		section = d.Sections[section].Parent
	}
	return section
}

// FollowsSubsection reports whether offset, in section, is after a nested section. An excerpt must then repeat the
// heading of section, or the text would seem to belong to the nested one.
func (d *Document) FollowsSubsection(section, offset int) bool {
	return section > 0 && section+1 < len(d.Sections) && d.Sections[section+1].Start < offset
}

// CodeAt returns the start and the fence of the code block that a cut at offset would split, or offset and "".
func (d *Document) CodeAt(offset int) (start int, fence string) {
	i := sort.Search(len(d.blocks), func(i int) bool { return d.blocks[i].end > offset })
	if i == len(d.blocks) || d.blocks[i].kind != Code || d.blocks[i].start >= offset {
		return offset, ""
	}
	opening, _, _ := strings.Cut(d.Text[d.blocks[i].start:], "\n")
	opening = opening[max(strings.IndexAny(opening, "`~"), 0):] // after the prefixes of its containers
	return d.blocks[i].start, markdown.ParseOpeningFence(opening).Delimiter
}

// RestrictToSpans returns a copy of d that has passages only in the blocks that overlap spans. It returns d if spans is
// empty.
func (d *Document) RestrictToSpans(spans []page.Span) *Document {
	if len(spans) == 0 {
		return d
	}
	restrictedDocument := *d
	restrictedDocument.blocks = nil
	for _, b := range d.blocks {
		if slices.ContainsFunc(spans, func(s page.Span) bool { return s.Start < b.end && b.start < s.End }) {
			restrictedDocument.blocks = append(restrictedDocument.blocks, b)
		}
	}
	return &restrictedDocument
}

// IsSameOrigin reports whether target has the page's scheme and host.
func (d *Document) IsSameOrigin(target string) bool {
	return d.origin != "" && strings.HasPrefix(target, d.origin)
}
