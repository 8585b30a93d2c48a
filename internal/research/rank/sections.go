package rank

import (
	"cmp"
	"slices"

	"webagentd/internal/base/textutil"
)

// A SectionRef identifies a section of one of a ranking's documents.
type SectionRef struct {
	Source  *MatchedDocument
	Section int
}

func (c *Candidate) sectionRef() SectionRef { return SectionRef{c.Source, c.section()} }

var enumerationPattern = textutil.LazyRegexp(`(?i)\b(?:what|which) (?:are|were) (?:all|the)\b|^\W*(?:list|enumerate)\b|` +
	`\b(?:(?:full|complete) list|(?:list|name|give me) all|breaking changes|what(?:'s| is) new|what (?:has )?changed)\b|` +
	`\b(?:what|which) (?:\S+ ){1,4}(?:are (?:there|available|supported|allowed)|exist)\b`)

// IsEnumerationQuery reports whether question requests all members of a set, such as "what are the breaking changes".
func IsEnumerationQuery(question string) bool { return enumerationPattern().MatchString(question) }

var exhaustivePattern = textutil.LazyRegexp(`(?i)\b(?:all|every|list|enumerate)\b`)

// hasEnumerationQuery reports whether r has documents, and its query satisfies IsEnumerationQuery.
func (r *Ranking) hasEnumerationQuery() bool {
	return len(r.documents) > 0 && r.documents[0].isEnumeration
}

// hasExhaustiveQuery reports whether the query of r is an enumeration query that explicitly requests every member.
func (r *Ranking) hasExhaustiveQuery() bool {
	return r.hasEnumerationQuery() && exhaustivePattern().MatchString(r.query().Text)
}

var quantifierPattern = textutil.LazyRegexp(`(?i)(^\W*(?:list|name)|\b(?:what|which) (?:are|were)|\bgive me) all\b`)

// removeQuantifier returns question without the "all" that requests an enumeration, which is not part of its subject.
func removeQuantifier(question string) string {
	return quantifierPattern().ReplaceAllString(question, "$1")
}

// maxSectionCandidates is the number of top candidates whose sections can be requested in full.
const maxSectionCandidates = 5

// findRequestedSection returns the section that the query requests in full, if there is one.
func (r *Ranking) findRequestedSection() (requested SectionRef, found bool) {
	switch {
	case len(r.Candidates) == 0:
	case r.hasEnumerationQuery():
		return r.findEnumeratedSection()
	case howToPattern().MatchString(r.query().Text):
		return r.findProcedure()
	}
	return SectionRef{}, false
}

// listTopCandidates returns the first maxSectionCandidates candidates, except improbable ones and those in threads.
func (r *Ranking) listTopCandidates() (topCandidates []*Candidate) {
	for i := range min(len(r.Candidates), maxSectionCandidates) {
		c := &r.Candidates[i]
		if c.Probability >= r.Candidates[0].Probability/maxSectionCandidates && c.Source.thread.questionEnd == 0 {
			topCandidates = append(topCandidates, c)
		}
	}
	return topCandidates
}

var (
	howToPattern = textutil.LazyRegexp(`(?i)\bhow (?:do|can|should|to)\b|\bsteps\b`)
	// procedurePattern matches the announcement of a procedure, such as "in two parts" or "follow these steps".
	procedurePattern = textutil.LazyRegexp(`(?i)\bin (?:two|three|four|five|\d) (?:parts|steps|stages)\b|` +
		`\b(?:these|following) (?:\w+ )?steps\b`)
)

// findProcedure returns the section of a top candidate if that has no subsections and its text matches procedurePattern.
func (r *Ranking) findProcedure() (procedure SectionRef, found bool) {
	const maxProcedureBytes = 10_000
	for _, c := range r.listTopCandidates() {
		d := c.Source.Document
		section := d.Sections[c.section()]
		text := d.Text[section.BodyStart:section.End]
		if len(text) <= maxProcedureBytes && len(c.Source.listChildSections(c.section())) == 0 &&
			procedurePattern().MatchString(text) {
			return c.sectionRef(), true
		}
	}
	return SectionRef{}, false
}

// findEnumeratedSection returns the ancestor of a top candidate whose heading or page title has the highest precision
// for the query's terms. An exhaustive query falls back to the most probable section, unless that is an example.
func (r *Ranking) findEnumeratedSection() (requested SectionRef, found bool) {
	const minScore = 0.3
	weights := normalizeSum(computeTermWeights(r.documents...))
	bestScore := float32(minScore)
	for _, c := range r.listTopCandidates() {
		scores, titleScore := c.Source.computeHeadingPrecisions(weights)
		scores[0] = titleScore
		for section := c.section(); ; section = c.Source.Document.Sections[section].Parent {
			score := scores[section]
			if section == 0 || c.Source.isWholePage(section) {
				score /= 2 // the title matches most queries about its page
			} else if score > 0 {
				score += c.Source.computeTitleOnlyWeight(section, weights) / 2
			}
			if score > bestScore {
				requested = SectionRef{c.Source, section}
				found = true
				bestScore = score
			}
			if section == 0 {
				break
			}
		}
	}
	if !found && r.hasExhaustiveQuery() {
		if sections := r.rankSections(); len(sections) > 0 && sections[0].Section > 0 && !sections[0].isExample() {
			return sections[0], true
		}
	}
	return requested, found
}

// isExample reports whether more than minCodeFraction of the section is code blocks.
func (ref SectionRef) isExample() bool {
	const minCodeFraction = 0.5
	return ref.Source.computeCodeFraction(ref.Section) > minCodeFraction
}

func (l *passageList) isWholePage(section int) bool {
	return section == 1 && l.Document.Sections[section].End == len(l.Document.Text)
}

// computeTitleOnlyWeight sums weights over the terms that are in the page's title but not in section's heading.
func (m *MatchedDocument) computeTitleOnlyWeight(section int, weights []float64) (sum float32) {
	for t, weight := range weights {
		if m.inTitle[t] && findStrength(m.stemPostings[t].headingPostings, section) == 0 {
			sum += float32(weight)
		}
	}
	return sum
}

// OmittedParts is the part of a requested section that a selection lacks.
type OmittedParts struct {
	SectionRef
	// PartCount is the number of the section's subsections, or of its passages if it has no subsections.
	PartCount int
	// IncompleteCount is the number of those parts that are not completely selected.
	IncompleteCount int

	incompleteSections []SectionRef
}

// FindOmittedParts returns the parts of the requested section that excerpts lack. It returns nil if the query requests
// no section, or if excerpts contain the whole section.
func (r *Ranking) FindOmittedParts(excerpts []Excerpt) *OmittedParts {
	if len(r.Candidates) == 0 {
		return nil
	}
	if source, siblings := r.findRequestedSiblings(); source != nil {
		return findSiblingRemainder(source, siblings, excerpts)
	}
	requested, found := r.findRequestedSection()
	if !found {
		return nil
	}
	m := requested.Source
	countMissing := func(section int) (missing, total int) {
		first, end := m.findPassageRange(m.Document.Sections[section])
		for _, p := range m.passages[first:end] {
			if !slices.ContainsFunc(
				excerpts,
				func(e Excerpt) bool { return e.Source == m && e.Start <= p.Start && p.End <= e.End },
			) {
				missing++
			}
		}
		return missing, end - first
	}
	remainder := &OmittedParts{SectionRef: requested}
	remainder.IncompleteCount, remainder.PartCount = countMissing(requested.Section)
	if remainder.IncompleteCount == 0 {
		return nil
	}
	children := m.listChildSections(requested.Section)
	for len(children) == 1 {
		children = m.listChildSections(children[0])
	}
	for _, child := range children {
		if missing, _ := countMissing(child); missing > 0 {
			remainder.incompleteSections = append(remainder.incompleteSections, SectionRef{m, child})
		}
	}
	if len(remainder.incompleteSections) > 0 {
		remainder.IncompleteCount = len(remainder.incompleteSections)
		remainder.PartCount = len(children)
	}
	return remainder
}

func (l *passageList) listChildSections(parent int) (children []int) {
	sections := l.Document.Sections
	for i := parent + 1; i < len(sections) && sections[i].Start < sections[parent].End; i++ {
		if sections[i].Parent == parent {
			children = append(children, i)
		}
	}
	return children
}

// SuggestSections returns up to count sections to read after excerpts: the incomplete parts of a requested section,
// the sections in which a block was cut, the siblings between selected sections, and the next most probable sections.
func (r *Ranking) SuggestSections(excerpts []Excerpt, count int) []SectionRef {
	var suggestions []SectionRef
	addUpTo := func(maxCount int, refs []SectionRef) {
		for _, ref := range refs {
			if len(suggestions) < maxCount && !slices.Contains(suggestions, ref) {
				suggestions = append(suggestions, ref)
			}
		}
	}
	if remainder := r.FindOmittedParts(excerpts); remainder != nil {
		addUpTo(count, append(remainder.incompleteSections, remainder.SectionRef))
	}
	isSelected := map[SectionRef]bool{}
	var truncatedSections []SectionRef
	for _, e := range excerpts {
		isSelected[e.SectionRef] = true
		if e.Truncation.OmittedUnits != "" && e.Probability >= minCompletionProbability {
			truncatedSections = append(truncatedSections, e.SectionRef)
		}
	}
	addUpTo(count, truncatedSections)
	isExcluded := func(ref SectionRef) bool { return isSelected[ref] }
	nextBest := slices.DeleteFunc(r.rankSections(), isExcluded)
	const siblingCount = 3
	addUpTo(count-siblingCount, nextBest)
	addUpTo(count, slices.DeleteFunc(findSkippedSiblings(excerpts), isExcluded))
	addUpTo(count, nextBest)
	return suggestions
}

// rankSections returns the sections of the best matching candidates, in descending order of total probability.
func (r *Ranking) rankSections() (sections []SectionRef) {
	const depth, minSectionProbability = 150, 0.00005
	probabilities := map[SectionRef]float64{}
	for i := range min(len(r.Candidates), depth) {
		c := &r.Candidates[i]
		if !c.matchesQuery() || c.isOnlyLinks() || c.Features[isBackMatter] > 0 || c.Probability < minSectionProbability {
			continue
		}
		if probabilities[c.sectionRef()] == 0 {
			sections = append(sections, c.sectionRef())
		}
		probabilities[c.sectionRef()] += c.Probability
	}
	slices.SortStableFunc(sections, func(a, b SectionRef) int { return cmp.Compare(probabilities[b], probabilities[a]) })
	return sections
}

// findSkippedSiblings returns the sibling sections between two sections of excerpts that are at most maxSkipped apart.
func findSkippedSiblings(excerpts []Excerpt) (skippedSections []SectionRef) {
	const maxSkipped = 3
	for _, e := range excerpts {
		if e.Section == 0 {
			continue
		}
		siblings := e.Source.listChildSections(e.Source.Document.Sections[e.Section].Parent)
		nextSiblings := siblings[slices.Index(siblings, e.Section)+1:]
		nextSiblings = nextSiblings[:min(len(nextSiblings), maxSkipped+1)]
		nextSelected := slices.IndexFunc(nextSiblings, func(section int) bool {
			return slices.ContainsFunc(excerpts,
				func(other Excerpt) bool { return other.SectionRef == SectionRef{e.Source, section} })
		})
		for _, section := range nextSiblings[:max(nextSelected, 0)] {
			skippedSections = append(skippedSections, SectionRef{e.Source, section})
		}
	}
	return skippedSections
}
