package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
	"webagentd/internal/text/markdown"
)

// A selection is the selected passages of one document.
type selection struct {
	*MatchedDocument
	probabilities    []float64 // indexed by passage
	isSelected       []bool    // indexed by passage
	hasPassage       []bool    // whether one of each section's own passages is selected
	hasHeading       []bool    // whether each section's heading is counted against the limit
	requestedSection int       // the section that the query requests in full, or -1
}

func newSelection(m *MatchedDocument) *selection {
	return &selection{
		MatchedDocument:  m,
		probabilities:    make([]float64, len(m.passages)),
		isSelected:       make([]bool, len(m.passages)),
		hasPassage:       make([]bool, len(m.sectionSizes)),
		hasHeading:       make([]bool, len(m.sectionSizes)),
		requestedSection: -1,
	}
}

// computeSectionCost returns the characters that the first passage of section adds: a gap, and the headings not yet
// counted.
func (s *selection) computeSectionCost(section int) int {
	if s.hasPassage[section] {
		return 0
	}
	cost := gapChars
	for ; section != 0 && !s.hasHeading[section]; section = s.Document.Sections[section].Parent {
		cost += utf8.RuneCountInString(s.Document.Heading(section)) + len("\n\n")
	}
	return cost
}

func (s *selection) markSectionUsed(section int) {
	s.hasPassage[section] = true
	for ; section != 0; section = s.Document.Sections[section].Parent {
		s.hasHeading[section] = true
	}
}

// computePassageCost returns the characters that selecting passage i adds. Next to a selected passage, the page's own
// separator replaces a gap.
func (s *selection) computePassageCost(i int) int {
	p := s.passages[i]
	cost := utf8.RuneCountInString(s.formatRange(i, i)) + gapChars
	if s.Document.StartsSection(p) {
		cost -= gapChars
	}
	if s.areAdjacent(i-1, i) && s.isSelected[i-1] {
		cost += p.Start - s.passages[i-1].End - gapChars
	} else if s.Document.FollowsSubsection(p.SectionIndex, p.Start) {
		cost += utf8.RuneCountInString(s.Document.Heading(p.SectionIndex)) + gapChars + len("\n\n")
	}
	if s.areAdjacent(i, i+1) && s.isSelected[i+1] {
		cost += s.passages[i+1].Start - p.End - gapChars
	}
	return cost
}

// formatRange returns the passages from first to last inclusive, formatted as in a reply.
func (s *selection) formatRange(first, last int) string {
	const maxLanguageChars = 20
	d := s.Document
	var text strings.Builder
	if start, fence := d.CodeAt(s.passages[first].Start); fence != "" {
		openingLine, _, _ := strings.Cut(d.Text[start:], "\n")
		text.WriteString(textutil.TakePrefix(openingLine, len(fence)+maxLanguageChars) + "\n")
	}
	for i := first; i <= last; i++ {
		if i > first {
			text.WriteString(d.Text[s.passages[i-1].End:s.passages[i].Start])
		}
		text.WriteString(d.FormatPassage(s.passages[i]))
	}
	if _, fence := d.CodeAt(s.passages[last].End); fence != "" {
		text.WriteString("\n" + fence)
	}
	return text.String()
}

// buildExcerpts returns one excerpt for each run of adjacent selected passages.
func (s *selection) buildExcerpts() []Excerpt {
	var excerpts []Excerpt
	for first := 0; first < len(s.isSelected); first++ {
		if !s.isSelected[first] {
			continue
		}
		last := first
		for s.areAdjacent(last, last+1) && s.isSelected[last+1] {
			last++
		}
		e := s.buildExcerpt(first, last)
		e.Truncation = s.describeTruncation(first, last)
		previous := len(excerpts) - 1
		if previous >= 0 && excerpts[previous].Section == e.Section && excerpts[previous].Truncation.AtEnd {
			e.Truncation.AtStart = false // the previous excerpt marks this gap
		}
		excerpts = append(excerpts, e)
		first = last
	}
	return excerpts
}

func (s *selection) buildExcerpt(first, last int) Excerpt {
	section := s.passages[first].SectionIndex
	e := Excerpt{
		SectionRef: SectionRef{s.MatchedDocument, section}, sortSection: section,
		Start: s.passages[first].Start, End: s.passages[last].End, Text: s.formatRange(first, last),
	}
	if section > 0 && strings.HasSuffix(s.getNormalizedHeading(section), ":") {
		e.sortSection = s.Document.Sections[section].Parent // a label such as "Solution:" is part of its parent
	}
	if s.requestedSection >= 0 {
		if requested := s.Document.Sections[s.requestedSection]; e.Start >= requested.Start && e.End <= requested.End {
			e.sortSection = s.requestedSection
		}
	}
	for _, probability := range s.probabilities[first : last+1] {
		e.Probability += probability
	}
	return e
}

// truncatePassage returns passage i alone, cut to limit characters, for a limit too small for it and its headings.
func (s *selection) truncatePassage(i, limit int) Excerpt {
	e := s.buildExcerpt(i, i)
	e.Text = textutil.Truncate(e.Text, limit)
	e.IsTruncated = true
	return e
}

// A Truncation records that an excerpt starts or ends inside a list, table, code block or sentence. AtEnd is also
// set if the rest of the section is omitted.
type Truncation struct {
	AtStart, AtEnd bool
	// OmittedUnits is the count of the block's unselected units, such as "4 list items". It may be empty.
	OmittedUnits string
}

// omitsRestOfSection reports whether passage i is followed by other passages in its section, and none is selected.
func (s *selection) omitsRestOfSection(i int) bool {
	end := i + 1
	for s.areAdjacent(end-1, end) {
		end++
	}
	return end > i+1 && !slices.Contains(s.isSelected[i+1:end], true)
}

// omitsIntroducedSection reports whether passage i ends with a colon, and the first passage after it is not selected.
func (s *selection) omitsIntroducedSection(i int) bool {
	p := s.passages[i]
	isIntroduction := p.Kind == document.Prose && s.Document.IntroducesNext(p, document.Prose)
	return isIntroduction && i+1 < len(s.passages) && !s.isSelected[i+1]
}

// removeDanglingLabels deselects each short label, such as "History", that is selected without the passage after it.
func (s *selection) removeDanglingLabels() {
	const maxLabelWords = 3
	for i, isSelected := range s.isSelected {
		p := s.passages[i]
		if !isSelected || p.Kind != document.Prose || p.IsItem || s.wordCounts[i] > maxLabelWords {
			continue
		}
		text := s.Document.Text[p.Start:p.End]
		isLabel := strings.HasSuffix(text, "**") && strings.HasPrefix(text, "**") || strings.HasPrefix(text, "> [!")
		if isLabel && !strings.ContainsAny(text, ".0123456789") && s.probabilities[i] < minCompletionProbability &&
			s.areAdjacent(i, i+1) && !s.isSelected[i+1] {
			s.isSelected[i] = false
		}
	}
}

// describeTruncation returns the Truncation of the excerpt from passage first to last inclusive.
func (s *selection) describeTruncation(first, last int) Truncation {
	before := s.findBlockAcross(first - 1)
	after := s.findBlockAcross(last)
	truncation := Truncation{
		AtStart: before != noBlock && before != sentenceBlock,
		AtEnd:   after != noBlock || s.omitsRestOfSection(last) || s.omitsIntroducedSection(last),
	}
	kind := after
	member := last
	if after == noBlock || after == sentenceBlock {
		kind = before
		member = first
	}
	if kind == noBlock || kind == sentenceBlock {
		return truncation
	}
	blockFirst, blockLast := s.findBlockRange(member, kind)
	if slices.Contains(s.isSelected[min(last, blockLast)+1:blockLast+1], true) {
		return truncation // Omitted is set only on the block's last excerpt
	}
	count := 0
	for i := blockFirst; i <= blockLast; i++ {
		if !s.isSelected[i] {
			count += s.countUnits(i, kind)
		}
	}
	if count > 0 {
		truncation.OmittedUnits = textutil.FormatCount(count, blockUnits[kind])
	}
	return truncation
}

var blockUnits = map[blockKind]string{listBlock: "list item", tableBlock: "table row", codeBlock: "code line"}

// countUnits returns the number of list items, table rows or code lines in passage i.
func (s *selection) countUnits(i int, kind blockKind) (count int) {
	p := s.passages[i]
	if kind == listBlock && p.Kind != document.Prose {
		return 0
	}
	for line := range strings.Lines(s.Document.Text[p.Start:p.End]) {
		line = strings.TrimLeft(line, " ")
		if kind == listBlock && markdown.MeasureListMarker(line) > 0 ||
			kind != listBlock && markdown.ParseOpeningFence(line).Delimiter == "" {
			count++
		}
	}
	return count
}
