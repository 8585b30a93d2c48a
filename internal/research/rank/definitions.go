package rank

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
)

// conjunctionPattern matches the start of a question's second clause, such as ", and how many".
var conjunctionPattern = textutil.LazyRegexp(
	`(?i)\S,? and (?:how|what|why|when|where|which|is|are|does|can|the (?:default|maximum))\b`,
)

// HasSeveralParts reports whether question has two interrogative clauses, or is an enumeration query.
func HasSeveralParts(question string) bool {
	return conjunctionPattern().MatchString(question) || IsEnumerationQuery(question)
}

// listRequestedNames returns the normalizeName of each name whose definition the reply should include: the identifiers
// in the query's text if there are several, and the relevant hints of a query with several parts.
func (r *Ranking) listRequestedNames() (names []string) {
	query := r.query()
	literals := parseLiterals(query.Text)
	if len(literals) < 2 || QuotesError(query.Text) {
		literals = nil
	}
	if HasSeveralParts(query.Text) && !r.HasIrrelevantHints() {
		literals = append(literals, parseLiteralHints(query.Hints)...)
	}
	for _, l := range literals {
		if name := normalizeName(l.text); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// findDefinition returns the most probable candidate in a section or page whose title is name, or nil.
func (r *Ranking) findDefinition(name string) *Candidate {
	for i := range r.Candidates {
		c := &r.Candidates[i]
		if c.Source.getSectionName(c.section()) == name || c.Source.pageName == name && c.passage == 0 {
			return c
		}
	}
	return nil
}

// listDefinitions returns the result of findDefinition for each requested name that has one.
func (r *Ranking) listDefinitions() (definitions []*Candidate) {
	for _, name := range r.listRequestedNames() {
		if c := r.findDefinition(name); c != nil {
			definitions = append(definitions, c)
		}
	}
	return definitions
}

// ListUndefinedNames returns the requested names that no document has a section for.
func (r *Ranking) ListUndefinedNames() []string {
	if len(r.documents) == 0 {
		return nil
	}
	return slices.DeleteFunc(r.listRequestedNames(), func(name string) bool { return r.findDefinition(name) != nil })
}

// addDefinitionLinkVotes adds 1 to votes for the first link among the top candidates whose label is an undefined name.
func (r *Ranking) addDefinitionLinkVotes(votes map[string]float64) {
	undefined := r.ListUndefinedNames()
	for i := 0; i < min(len(r.Candidates), maxLinkCandidates) && len(undefined) > 0; i++ {
		for _, m := range r.Candidates[i].listMentions() {
			url, _, _ := strings.Cut(m.target, "#")
			if index := slices.Index(undefined, m.name); index >= 0 && votes[url] > 0 {
				votes[url]++
				undefined = slices.Delete(undefined, index, index+1)
			}
		}
	}
}

// addSummary selects the first passages of section in source, except tables, until they have at least minChars.
func (s *selector) addSummary(source *selection, section, minChars int) {
	first, end := source.findPassageRange(source.Document.Sections[section])
	for i := first; i < end && minChars > 0; i++ {
		p := source.passages[i]
		if p.Kind == document.TableHeader || p.Kind == document.TableRow {
			continue
		}
		if !s.addPassages(source, s.remainingChars, i) {
			return
		}
		minChars -= p.End - p.Start
	}
}

var defaultWordPattern = textutil.LazyRegexp(`(?i)\bdefaults?\b`)

// addDefaultValue selects the first prose passage of section in source that matches defaultWordPattern.
func (s *selector) addDefaultValue(source *selection, section int) {
	first, end := source.findPassageRange(source.Document.Sections[section])
	index := slices.IndexFunc(source.passages[first:end], func(p document.Passage) bool {
		return p.Kind == document.Prose && defaultWordPattern().MatchString(source.Document.Text[p.Start:p.End])
	})
	if index >= 0 {
		s.addPassages(source, maxContextChars, first+index)
	}
}

// findRequestedSiblings returns the adjacent definitions that an exhaustive query enumerates, such as the values of an
// option. At least two of them must define requested names, or if there are not two such definitions, contain top candidates.
func (r *Ranking) findRequestedSiblings() (source *MatchedDocument, siblings []int) {
	if !r.hasExhaustiveQuery() {
		return nil, nil
	}
	var members []SectionRef
	for _, c := range r.listDefinitions() {
		members = append(members, c.sectionRef())
	}
	const fallbackDepth = 3
	if len(members) < 2 {
		members = nil
		for i := range min(len(r.Candidates), fallbackDepth) {
			members = append(members, r.Candidates[i].sectionRef())
		}
	}
	for _, member := range members {
		siblings = member.Source.listAdjacentDefinitions(member.Section)
		if slices.ContainsFunc(members, func(other SectionRef) bool {
			return other != member && other.Source == member.Source && slices.Contains(siblings, other.Section)
		}) {
			return member.Source, siblings
		}
	}
	return nil, nil
}

// listAdjacentDefinitions returns the run of sibling definitions that contains section, or nil if section is not a
// definition. Definitions that are list items form a run of their own.
func (l *passageList) listAdjacentDefinitions(section int) []int {
	d := l.Document
	if d.Sections[section].Level != document.TermLevel {
		return nil
	}
	isListItem := func(i int) bool { return strings.HasPrefix(strings.TrimLeft(d.Text[d.Sections[i].Start:], " "), "- ") }
	isInRun := func(i int) bool {
		return d.Sections[i].Level == document.TermLevel && isListItem(i) == isListItem(section)
	}
	siblings := l.listChildSections(d.Sections[section].Parent)
	first := slices.Index(siblings, section)
	end := first
	for first > 0 && isInRun(siblings[first-1]) {
		first--
	}
	for end < len(siblings) && isInRun(siblings[end]) {
		end++
	}
	return siblings[first:end]
}

// findSiblingRemainder returns the OmittedParts for the entries of siblings, in source, that have no excerpt, or nil.
func findSiblingRemainder(source *MatchedDocument, siblings []int, excerpts []Excerpt) *OmittedParts {
	sections := source.Document.Sections
	remainder := &OmittedParts{SectionRef: SectionRef{source, sections[siblings[0]].Parent}, PartCount: len(siblings)}
	for _, i := range siblings {
		isInSibling := func(e Excerpt) bool {
			return e.Source == source && e.Start >= sections[i].Start && e.End <= sections[i].End
		}
		if !slices.ContainsFunc(excerpts, isInSibling) {
			remainder.incompleteSections = append(remainder.incompleteSections, SectionRef{source, i})
			remainder.IncompleteCount++
		}
	}
	if remainder.IncompleteCount == 0 {
		return nil
	}
	return remainder
}
