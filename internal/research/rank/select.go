package rank

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"webagentd/internal/text/document"
	"webagentd/ipc/api"
)

// GapMarker marks omitted text.
const GapMarker = "[…]"

const (
	gapChars = 7 // the length of GapMarker with its paragraph separators

	// groupOverheadChars estimates the size of a group's headings and gaps, which lowers the density of very short
	// groups.
	groupOverheadChars = 80
	// maxSkippedGroups is the number of groups that may fail to fit near the limit before the selection ends.
	maxSkippedGroups = 5

	// The selection ends when the next group's probability per character is below a threshold that grows with the
	// selected characters. It is typicalMinDensity at typicalChars, or at that fraction of a limit above the default.
	typicalReplyChars  = 4400
	hintedTypicalChars = 2150 // replaces typicalChars if Ranking.isConfirmedByHints
	typicalMinDensity  = 3.2e-5
	densityExponent    = 5
	// A passage is selected only if its probability is at least minProbability, and at least minProbabilityRatio of the
	// best passage's.
	minProbability      = 0.001
	minProbabilityRatio = 0.0025

	// A group with the probability minCompletionProbability gets the rest of its list or code block if that has at most
	// maxCompletionChars. maxContextChars limits a passage that is added to complete another.
	minCompletionProbability = 0.2
	maxContextChars          = 450
	maxCompletionChars       = 1200

	// The best group, and any other with the probability minAdjacentTextProbability, gets up to maxAdjacentTextChars of the
	// adjacent text.
	minAdjacentTextProbability = 0.4
	maxAdjacentTextChars       = 300
	// maxFilledGapChars is the maximum size of a passage that is selected because both its neighbors are.
	maxFilledGapChars = 200
	// longCodeChars is the size from which a code block is selected only if no prose is nearly as probable.
	longCodeChars = 800
)

// An Excerpt is a contiguous part of a section. Text is verbatim, except that cross-reference targets are removed and a
// partial code block is fenced.
type Excerpt struct {
	SectionRef
	Start, End  int // the byte range in the document's text
	Text        string
	Probability float64 // the sum of its passages' probabilities
	// IsTruncated is true if the limit was too small for the excerpt's headings. Its text may be shortened.
	IsTruncated bool
	// Truncation marks omitted text in the excerpt's section.
	Truncation Truncation

	sortSection int // the section by which SortByRelevance groups it: Section or an ancestor
}

// Select returns the best passages in page order, document by document. With their headings and gap marks they have
// at most limit characters.
func (r *Ranking) Select(limit int) []Excerpt {
	s := selector{maxChars: limit, remainingChars: limit - gapChars, typicalChars: typicalReplyChars, shingles: shingleIndex{}}
	if r.isConfirmedByHints() {
		s.typicalChars = hintedTypicalChars
	}
	selections := map[*MatchedDocument]*selection{}
	for _, m := range r.documents {
		selections[m] = newSelection(m)
	}
	diversified := r.diversify()
	for i := range diversified.Candidates {
		c := &diversified.Candidates[i]
		selections[c.Source].probabilities[c.passage] = c.Probability
	}
	groups := diversified.listGroups(selections)
	if len(groups) == 0 {
		return nil
	}
	if best := groups[0]; !s.addPassages(best.source, s.remainingChars, best.memberPassages...) &&
		!s.addPassages(best.source, s.remainingChars, best.passage) {
		return []Excerpt{best.source.truncatePassage(best.passage, limit)}
	}
	s.addRequestedParts(r, selections)
	if r.hasEnumerationQuery() {
		s.addEnumeration(groups[0])
	}
	s.addGroups(groups[1:])
	for i, group := range groups {
		if group.source.isSelected[group.passage] && (i == 0 || group.probability >= minAdjacentTextProbability) {
			s.addContext(group.source, group.passage)
		}
		if group.source.isSelected[group.passage] && group.probability >= minCompletionProbability {
			s.completeBlock(group)
		}
	}
	var excerpts []Excerpt
	for _, m := range r.documents {
		s.completeIntroductions(selections[m])
		s.fillGaps(selections[m])
		selections[m].removeDanglingLabels()
		excerpts = append(excerpts, selections[m].buildExcerpts()...)
	}
	return excerpts
}

// addRequestedParts adds to selections what the query of r requests explicitly: the definitions of its names, and
// either the start of each requested sibling or a whole section.
func (s *selector) addRequestedParts(r *Ranking, selections map[*MatchedDocument]*selection) {
	const minDefinitionChars, minSiblingChars = 150, 40
	if source, siblings := r.findRequestedSiblings(); source != nil {
		selections[source].requestedSection = source.Document.Sections[siblings[0]].Parent
		for _, section := range siblings {
			s.addSummary(selections[source], section, minSiblingChars)
		}
		return
	}
	for _, c := range r.listDefinitions() {
		s.addSummary(selections[c.Source], c.section(), minDefinitionChars)
		s.addPassages(selections[c.Source], maxContextChars, c.Source.listPassageGroup(c.passage)...)
		if defaultWordPattern().MatchString(r.query().Text) {
			s.addDefaultValue(selections[c.Source], c.section())
		}
	}
	if requested, found := r.findRequestedSection(); found {
		s.addSection(selections[requested.Source], requested.Section)
	}
}

// A scoredGroup is a candidate's passage group.
type scoredGroup struct {
	source         *selection
	passage        int
	memberPassages []int
	probability    float64
	density        float64 // the probability divided by the character count
	isRequired     bool
}

// listGroups returns the matching candidates' groups with their entries of selections: the most probable group, the
// best of each required document, and then the rest by density.
func (r *Ranking) listGroups(selections map[*MatchedDocument]*selection) []scoredGroup {
	var groups []scoredGroup
	hasGroup := map[*MatchedDocument]bool{}
	for i := range r.Candidates {
		c := &r.Candidates[i]
		if !c.matchesQuery() && c.Source.thread.boosts[c.passage] == 0 {
			continue
		}
		isRequiredByDocument := c.Source.IsRequired && !hasGroup[c.Source]
		isRequired := len(groups) == 0 || isRequiredByDocument
		isImprobable := c.Probability < max(minProbability, minProbabilityRatio*r.Candidates[0].Probability)
		if !isRequired && isImprobable || !isRequiredByDocument && r.isReplaceableCode(c) {
			continue
		}
		group := scoredGroup{
			source:         selections[c.Source],
			passage:        c.passage,
			memberPassages: c.Source.listPassageGroup(c.passage),
			isRequired:     isRequired,
		}
		if !isRequired && c.isUninformative(group.memberPassages) {
			continue
		}
		size := groupOverheadChars
		for _, member := range group.memberPassages {
			group.probability += group.source.probabilities[member]
			size += utf8.RuneCountInString(group.source.formatRange(member, member))
		}
		group.density = group.probability / float64(size)
		groups = append(groups, group)
		hasGroup[c.Source] = true
	}
	slices.SortStableFunc(groups, func(a, b scoredGroup) int {
		if a.isRequired || b.isRequired {
			return cmp.Compare(boolToFloat(b.isRequired), boolToFloat(a.isRequired))
		}
		return cmp.Compare(b.density, a.density)
	})
	return groups
}

// isReplaceableCode reports whether c is a long code block, and a candidate that is not code has at least a tenth of
// its probability.
func (r *Ranking) isReplaceableCode(c *Candidate) bool {
	p := c.Source.passages[c.passage]
	return p.Kind == document.Code && p.End-p.Start > longCodeChars &&
		slices.ContainsFunc(r.Candidates, func(other Candidate) bool {
			return other.Probability > c.Probability/10 && other.Features[isCode] == 0 && other.matchesQuery()
		})
}

// A selector adds passages to selections within a character limit.
type selector struct {
	maxChars, remainingChars int
	typicalChars             float64
	shingles                 shingleIndex
}

// computeMinDensity returns the density below which no further group is added.
func (s *selector) computeMinDensity() float64 {
	typicalChars := s.typicalChars * max(float64(s.maxChars)/api.DefaultMaxChars, 1)
	return typicalMinDensity * math.Pow(float64(s.maxChars-s.remainingChars)/typicalChars, densityExponent)
}

// addGroups adds groups in order, except near-duplicates, until their density is below the result of computeMinDensity.
func (s *selector) addGroups(groups []scoredGroup) {
	skippedCount := 0
	for _, g := range groups {
		if skippedCount == maxSkippedGroups || !g.isRequired && g.density < s.computeMinDensity() {
			return
		}
		isDuplicate := !g.isRequired && !g.source.isSelected[g.passage] &&
			s.shingles.isDuplicate(g.source, g.source.formatRange(g.passage, g.passage))
		isAdded := !isDuplicate && s.addPassages(g.source, s.remainingChars, g.memberPassages...)
		if !isAdded && s.remainingChars < s.maxChars/10 {
			skippedCount++
		}
	}
}

// addContext selects, in source, the start of the paragraph and of the definition that contain passage i, and up to
// maxAdjacentTextChars after it. A table row gets no context, since adjacent rows are unrelated.
func (s *selector) addContext(source *selection, i int) {
	p := source.passages[i]
	if p.Kind == document.TableRow {
		return
	}
	reservedChars := s.remainingChars - min(maxAdjacentTextChars, s.maxChars/4)
	addGroup := func(passage int) bool {
		return source.isBareParameterList(passage) ||
			s.addPassages(source, max(s.remainingChars-reservedChars, 0), source.listPassageGroup(passage)...)
	}
	if source.areAdjacent(i-1, i) && (p.IsContinuation || document.StartsWithBackReference(source.Document.Text[p.Start:])) {
		addGroup(i - 1)
	}
	if source.Document.Sections[p.SectionIndex].Level == document.TermLevel {
		first := i
		for source.areAdjacent(first-1, first) {
			first--
		}
		addGroup(first)
	}
	if source.areAdjacent(i, i+1) && source.passages[i+1].ContextIndex == i {
		s.addPassages(source, s.maxChars/3, i+1) // the code block that passage i introduces may exceed maxAdjacentTextChars
	}
	for next := i + 1; source.areAdjacent(next-1, next) && source.passages[next].Start-p.End < maxContextChars; next++ {
		if !addGroup(next) {
			return
		}
	}
}

// completeBlock adds the rest of the code block or list in which group ends, if that costs at most maxCompletionChars.
func (s *selector) completeBlock(group scoredGroup) {
	for _, kind := range []blockKind{codeBlock, listBlock} {
		first, last := group.source.findBlockRange(group.memberPassages[len(group.memberPassages)-1], kind)
		var members []int
		for i := first; i <= last && len(members) < maxCompletionChars; i++ {
			members = append(members, i)
		}
		if !slices.ContainsFunc(members, group.source.isBareParameterList) {
			s.addPassages(group.source, maxCompletionChars, members...)
		}
	}
}

// addEnumeration adds the list or table in which group ends from its start, as far as it fits.
func (s *selector) addEnumeration(group scoredGroup) {
	for _, kind := range []blockKind{listBlock, tableBlock} {
		first, last := group.source.findBlockRange(group.memberPassages[len(group.memberPassages)-1], kind)
		s.addPrefix(group.source, first, last+1)
	}
}

// addSection adds section and its subsections from their start, as far as they fit.
func (s *selector) addSection(source *selection, section int) {
	source.requestedSection = section
	first, end := source.findPassageRange(source.Document.Sections[section])
	s.addPrefix(source, first, end)
}

// addPrefix adds the passages from first up to end, until one does not fit.
func (s *selector) addPrefix(source *selection, first, end int) {
	for i := first; i < end; i++ {
		if !s.addPassages(source, s.remainingChars, source.listPassageGroup(i)...) {
			return
		}
	}
}

// completeIntroductions selects each passage of source that a selected passage introduces, if it has at most
// maxContextChars.
func (s *selector) completeIntroductions(source *selection) {
	for i, isSelected := range slices.Clone(source.isSelected) {
		if isSelected && source.findBlockAcross(i) == sentenceBlock {
			s.addPassages(source, maxContextChars, i+1)
		}
	}
}

// addPassages selects passages of one section, if together they cost at most maxCost characters.
func (s *selector) addPassages(source *selection, maxCost int, passages ...int) bool {
	var addedPassages []int
	section := source.passages[passages[0]].SectionIndex
	cost := source.computeSectionCost(section)
	for _, i := range passages {
		if !source.isSelected[i] {
			cost += source.computePassageCost(i)
			source.isSelected[i] = true
			addedPassages = append(addedPassages, i)
		}
	}
	if cost > min(maxCost, s.remainingChars) {
		for _, i := range addedPassages {
			source.isSelected[i] = false
		}
		return false
	}
	s.remainingChars -= cost
	source.markSectionUsed(section)
	for _, i := range addedPassages {
		s.shingles.add(source, source.formatRange(i, i))
	}
	return true
}

// fillGaps selects each passage of source that is between two selected ones and has at most maxFilledGapChars, except
// table rows.
func (s *selector) fillGaps(source *selection) {
	for i := 1; i+1 < len(source.isSelected); i++ {
		isGap := source.isSelected[i-1] && !source.isSelected[i] && source.isSelected[i+1]
		if isGap && source.areAdjacent(i-1, i) && source.areAdjacent(i, i+1) && source.passages[i].Kind != document.TableRow {
			s.addPassages(source, maxFilledGapChars, i)
		}
	}
}
