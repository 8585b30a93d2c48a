package rank

import (
	"cmp"
	"math"
	"slices"

	"webagentd/internal/text/document"
)

// The probabilities of similar passages are correlated: if the best passage is not the answer, the others on its page
// and for its hint are less likely to be. These constants spread a selection over pages and hints.
const (
	// flatteningExponent is applied to each probability, since the fitted softmax is too peaked on unseen sites.
	flatteningExponent = 0.8
	// pageDiscountExponent divides the probability of a page's nth best passage by n to this power.
	pageDiscountExponent = 0.3

	// These are added to a probability. The last two are divided by the hint's position in the query.
	hintRankingBonus    = 0.2  // multiplied by the passage's probability in the hint ranking
	hintDefinitionBonus = 0.2  // added for the first passage of a hint's definition
	hintOccurrenceBonus = 0.05 // added for the best prose passage that contains a hint

	// errorMessageBonus is added to the probability of the best prose that contains an error message of the query.
	errorMessageBonus = 0.2

	// minBonusRelevance is the HintRelevance below which the hints get no bonus and no link votes.
	minBonusRelevance = 0.1
	// Below minTextConfidence the question matches too little to estimate HintRelevance, so a defined hint is trusted.
	minTextConfidence = 0.15
	// maxBonusCandidates is the number of each ranking's top candidates that can get a bonus other than
	// hintDefinitionBonus.
	maxBonusCandidates = 100
)

// diversify returns a copy of r with the probabilities by which passages are selected.
func (r *Ranking) diversify() *Ranking {
	if len(r.Candidates) == 0 {
		return r
	}
	diversified := *r
	diversified.Candidates = slices.Clone(r.Candidates)
	candidates := diversified.Candidates
	total := 0.0
	for i := range candidates {
		candidates[i].Probability = math.Pow(candidates[i].Probability, flatteningExponent)
		total += candidates[i].Probability
	}
	countByPage := map[*MatchedDocument]float64{}
	for i := range candidates {
		c := &candidates[i]
		c.Probability /= total
		if len(r.documents) > 1 {
			countByPage[c.Source]++
			c.Probability /= math.Pow(countByPage[c.Source], pageDiscountExponent)
		}
	}
	relevance := r.HintRelevance
	if r.Confidence < minTextConfidence && r.DefinesIdentifierHint() {
		relevance = 1
	}
	if relevance >= minBonusRelevance {
		diversified.addHintBonuses(relevance)
	}
	for _, message := range parseErrorMessages(r.query().Text) {
		if c := diversified.findOccurrence(message); c != nil {
			c.Probability += errorMessageBonus
		}
	}
	diversified.normalizeAndSort()
	return &diversified
}

// addHintBonuses adds the bonuses for the query's hints, multiplied by scale, to the probabilities of r.Candidates.
func (r *Ranking) addHintBonuses(scale float64) {
	hintRanks := r.hintRanking.indexCandidates(maxBonusCandidates)
	for i := range r.Candidates {
		c := &r.Candidates[i]
		if rank, isRanked := hintRanks[c.key()]; isRanked && c.matchesHints {
			c.Probability += scale * hintRankingBonus * r.hintRanking.Candidates[rank].Probability
		}
	}
	for index, hint := range parseLiteralHints(r.query().Hints) {
		weight := scale / float64(index+1)
		if c := r.findDefinitionStart(normalizeName(hint.text)); c != nil {
			c.Probability += weight * hintDefinitionBonus
		}
		widenedHint, _ := expandHint(hint)
		if c := r.findOccurrence(widenedHint); c != nil {
			c.Probability += weight * hintOccurrenceBonus
		}
	}
}

// findDefinitionStart returns the first prose candidate with more than minSummaryWords in the section or page whose
// title is name, the normalizeName of a hint. If several have that title, it uses the most probable. It returns nil if
// there is none.
func (r *Ranking) findDefinitionStart(name string) (start *Candidate) {
	const minSummaryWords = 5 // skips notes such as "New in version 3.2"
	var definition *Candidate
	for i := range r.Candidates {
		c := &r.Candidates[i]
		m := c.Source
		if c.Features[definesHint] == 0 || m.passages[c.passage].Kind != document.Prose || name == "" {
			continue
		}
		isInSection := m.getSectionName(c.section()) == name
		if definition == nil && (isInSection || m.pageName == name) {
			definition = c
		}
		if definition == nil || m != definition.Source {
			continue
		}
		isInDefinition := c.section() == definition.section() || m.pageName == name
		if isInDefinition && m.wordCounts[c.passage] > minSummaryWords && (start == nil || c.passage < start.passage) {
			start = c
		}
	}
	return cmp.Or(start, definition)
}

// findOccurrence returns the most probable candidate, other than code, whose passage or heading contains l, or nil.
func (r *Ranking) findOccurrence(l literal) *Candidate {
	for i := range min(len(r.Candidates), maxBonusCandidates) {
		c := &r.Candidates[i]
		if c.Features[isCode] == 0 && l.occursIn(c.normalizeWithHeading()) {
			return c
		}
	}
	return nil
}

// normalizeWithHeading returns the normalizeText of the candidate's heading and passage.
func (c *Candidate) normalizeWithHeading() string {
	p := c.Source.passages[c.passage]
	return c.Source.getNormalizedHeading(p.SectionIndex) + "\n" + normalizeText(c.Source.Document.Text[p.Start:p.End])
}
