package rank

import (
	"slices"
	"strings"

	"webagentd/internal/text/document"
)

const (
	// A passage that introduces the next one is grouped with it if the next has at most maxIntroducedBytes, or the
	// introduction has at most maxIntroductionBytes.
	maxIntroducedBytes   = 600
	maxIntroductionBytes = 120
	// maxGroupSize limits a group apart from its enclosing list items, and maxParentDepth limits those.
	maxGroupSize   = 5
	maxParentDepth = 6
)

// listPassageGroup lists, in page order, passage i and the passages that it depends on: its introduction or table header,
// the starts of its enclosing list items, what it introduces, and the end of a sentence that code interrupts.
func (l *passageList) listPassageGroup(i int) []int {
	var group []int
	for member := i; member >= 0; member = l.passages[member].ContextIndex {
		group = append(group, member)
	}
	maxSize := maxGroupSize
	for parent, depth := l.passages[i].ParentIndex, 0; parent >= 0 && depth < maxParentDepth; depth++ {
		if l.passages[parent].SectionIndex == l.passages[i].SectionIndex && !slices.Contains(group, parent) {
			group = append(group, parent)
			maxSize++
		}
		parent = l.passages[parent].ParentIndex
	}
	slices.Sort(group)
	for last := i; len(group) < maxSize && l.areAdjacent(last, last+1) && l.requiresNext(last); last++ {
		group = append(group, last+1)
	}
	return group
}

// requiresNext reports whether passage i is incomplete without passage i+1.
func (l *passageList) requiresNext(i int) bool {
	p := l.passages[i]
	next := l.passages[i+1]
	switch p.Kind {
	case document.TableHeader:
		return true
	case document.Code:
		return l.Document.ContinuesAfterCode(next)
	}
	return (l.Document.IntroducesNext(p, next.Kind) || l.endsWithQuestionMark(i)) &&
		(next.End-next.Start <= maxIntroducedBytes || p.End-p.Start <= maxIntroductionBytes)
}

// isUninformative reports whether group, the passage group of c, has no useful content: at most two words, an
// introduction without its block, a non-matching table row, parameters without descriptions, or only links to ranked
// documents.
func (c *Candidate) isUninformative(group []int) bool {
	m := c.Source
	last := group[len(group)-1]
	switch p := m.passages[last]; {
	case m.passages[c.passage].Kind == document.TableRow: // a row's neighbors are unrelated, so the row itself must match
		f := &c.Features
		return f[inPassage]+f[synonymInPassage]+f[hintsInPassage] == 0 && !c.exceedsCosine(minRelatedCosine) &&
			c.Probability < minCompletionProbability
	case p.Kind != document.Prose:
		return false
	case m.Document.IntroducesNext(p, document.Prose): // selector.addContext adds the introduced block if c reaches minCompletionProbability
		return c.Probability < minCompletionProbability || !m.areAdjacent(last, last+1)
	case m.isBareParameterList(c.passage):
		return true
	}
	return len(group) == 1 && (m.wordCounts[last] <= 2 && c.Features[inPassage] == 0 || c.isOnlyLinks() && c.linksToRanked)
}

// areAdjacent reports whether passage second directly follows passage first in one section.
func (l *passageList) areAdjacent(first, second int) bool {
	return first >= 0 && second < len(l.passages) && l.passages[first].SectionIndex == l.passages[second].SectionIndex &&
		strings.Trim(l.Document.Text[l.passages[first].End:l.passages[second].Start], "> \t\r\n") == ""
}

// Text returns the candidate's passage group, formatted as in a reply.
func (c *Candidate) Text() string {
	var parts []string
	for _, member := range c.Source.listPassageGroup(c.passage) {
		parts = append(parts, c.Source.Document.FormatPassage(c.Source.passages[member]))
	}
	return strings.Join(parts, "\n")
}

// A blockKind is a structure that can span several passages.
type blockKind uint8

const (
	noBlock blockKind = iota
	listBlock
	tableBlock
	codeBlock
	sentenceBlock
)

// findBlockAcross returns the kind of structure that continues from passage i to passage i+1, or noBlock.
func (l *passageList) findBlockAcross(i int) blockKind {
	if !l.areAdjacent(i, i+1) {
		return noBlock
	}
	p := l.passages[i]
	next := l.passages[i+1]
	if _, fence := l.Document.CodeAt(next.Start); fence != "" {
		return codeBlock
	}
	switch {
	case next.Kind == document.TableRow && (p.Kind == document.TableRow || p.Kind == document.TableHeader):
		return tableBlock
	case l.isInList(i) && l.isInList(i+1):
		return listBlock
	case next.IsContinuation && !strings.ContainsAny(l.Document.Text[max(p.End-4, p.Start):p.End], ".?!。！？।"),
		p.Kind == document.Prose && l.Document.IntroducesNext(p, next.Kind):
		return sentenceBlock
	}
	return noBlock
}

func (l *passageList) isInList(i int) bool {
	return l.passages[i].IsItem || l.passages[i].ParentIndex >= 0
}

// findBlockRange returns the first and last passage of the block of kind that contains passage i.
func (l *passageList) findBlockRange(i int, kind blockKind) (first, last int) {
	first, last = i, i
	for l.findBlockAcross(first-1) == kind {
		first--
	}
	for l.findBlockAcross(last) == kind {
		last++
	}
	return first, last
}
