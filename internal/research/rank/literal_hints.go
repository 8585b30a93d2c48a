package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
)

// maxLiteralHintWords is the maximum word count of a hint that is matched literally. A longer hint is a paraphrase.
const maxLiteralHintWords = 4

// parseLiteralHints returns a literal for each of hints that has at most maxLiteralHintWords words.
func parseLiteralHints(hints []string) (literals []literal) {
	for _, hint := range hints {
		if len(strings.Fields(hint)) <= maxLiteralHintWords {
			literals = append(literals, newIdentifierLiteral(hint))
		}
	}
	return literals
}

// FindMissingHints returns the hints, other than paraphrases, that no document contains.
func (r *Ranking) FindMissingHints() []string {
	if len(r.documents) == 0 {
		return nil
	}
	return r.findMissingLiterals(parseLiteralHints(r.query().Hints))
}

// FindMissingErrorMessages returns the query's error messages that no document contains.
func (r *Ranking) FindMissingErrorMessages() []string {
	if len(r.documents) == 0 {
		return nil
	}
	return r.findMissingLiterals(parseErrorMessages(r.query().Text))
}

// findMissingLiterals returns the texts of the entries of literals that no document contains. It modifies literals.
func (r *Ranking) findMissingLiterals(literals []literal) []string {
	for _, m := range r.documents {
		if len(literals) > 0 {
			literals = removeOccurringLiterals(literals, m.Document.PageTitle+"\n"+m.Document.Text)
		}
	}
	return formatLiterals(literals)
}

// codeWordPattern matches a flag, or a word with an underscore, a dot or a change of case.
var codeWordPattern = textutil.LazyRegexp(`^-|[_.]|[a-z][A-Z]`)

// expandHint returns hint with patterns for its last flag or identifier, such as "--soft" for "git reset --soft", since
// a reference entry omits the command or module. isIdentifier is false if hint has no such word.
func expandHint(hint literal) (widenedHint literal, isIdentifier bool) {
	const minMemberBytes = 4
	for _, word := range slices.Backward(strings.Fields(hint.text)) {
		if codeWordPattern().MatchString(word) {
			name := newIdentifierLiteral(word).patterns[0]
			if member := name[strings.LastIndexByte(name, '.')+1:]; len(member) >= minMemberBytes {
				name = member
			}
			return literal{hint.text, append(slices.Clip(hint.patterns), name)}, true
		}
	}
	return hint, false
}

// A normalizedCandidate is a candidate with the texts that are searched for hints, after normalizeText.
type normalizedCandidate struct {
	*Candidate
	body, heading, ancestorHeadings string
}

// addLiteralHintFeatures sets the features of candidates that depend on the occurrences of hints. The candidates must
// have the probabilities of the text ranking.
func addLiteralHintFeatures(candidates []*Candidate, hints []literal) {
	if len(hints) == 0 {
		return
	}
	normalized := make([]normalizedCandidate, len(candidates))
	for i, c := range candidates {
		m := c.Source
		p := m.passages[c.passage]
		ancestorHeadings := normalizeText(m.Document.PageTitle)
		for section := p.SectionIndex; section != 0; {
			section = m.Document.Sections[section].Parent
			ancestorHeadings += "\n" + m.getNormalizedHeading(section)
		}
		body := normalizeText(m.Document.Text[p.Start:p.End])
		normalized[i] = normalizedCandidate{c, body, m.getNormalizedHeading(p.SectionIndex), ancestorHeadings}
	}
	slices.SortStableFunc(normalized, func(a, b normalizedCandidate) int { return cmp.Compare(a.passage, b.passage) })
	for index, hint := range hints {
		addHintOccurrences(normalized, hint, index)
	}
	const posteriorScale = 100
	for _, c := range candidates {
		c.Features[hintPosterior] = log1p(posteriorScale * c.Features[hintPosterior])
	}
}

// addHintOccurrences adds hint, which has the given index in the query, to the features of candidates. The candidates
// must be sorted by passage index.
func addHintOccurrences(candidates []normalizedCandidate, hint literal, index int) {
	hint, isIdentifier := expandHint(hint)
	name := normalizeName(hint.text)
	hasOccurred := map[*MatchedDocument]bool{}
	var matchingCandidates []*Candidate
	for _, c := range candidates {
		setIf := func(name feature, condition bool) { c.Features[name] = max(c.Features[name], boolToFloat(condition)) }
		inBody := hint.occursIn(c.body)
		inHeading := hint.occursIn(c.heading)
		isSectionStart := c.Features[startsSection] > 0 || c.passage == 0
		namesSection := name != "" && name == c.Source.getSectionName(c.section())
		namesPage := name != "" && name == c.Source.pageName
		startsDefinition := namesSection && isSectionStart || namesPage && c.passage <= 1

		setIf(hintsInPassage, inBody)
		setIf(hintsInHeading, inHeading)
		setIf(hintsInAncestorHeading, hint.occursIn(c.ancestorHeadings))
		setIf(identifierHintInPassage, inBody && isIdentifier)
		setIf(firstHintOccurrence, inBody && !hasOccurred[c.Source])
		setIf(definesHint, namesSection || namesPage)
		setIf(startsHintDefinition, startsDefinition)
		setIf(hasFirstHint, index == 0 && (inBody || inHeading))
		setIf(startsFirstHintDefinition, index == 0 && (startsDefinition || inHeading && isSectionStart))

		hasOccurred[c.Source] = hasOccurred[c.Source] || inBody
		if inBody || inHeading {
			matchingCandidates = append(matchingCandidates, c.Candidate)
		}
	}
	fractions := make([]float64, len(matchingCandidates))
	for i, c := range matchingCandidates {
		fractions[i] = math.Sqrt(c.Probability + lowProbabilityFloor)
	}
	for i, fraction := range normalizeSum(fractions) {
		matchingCandidates[i].Features[hintPosterior] += float32(fraction) / float32(index+1)
	}
}
