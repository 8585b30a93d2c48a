package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A signal is one measure of a whole ranking. The confidence is the logistic function of the dot product of the
// signals and fitted weights. A "mean" is over the best maxEvidenceCandidates candidates, weighted by their probabilities.
type signal int

const (
	intercept       signal = iota
	meanCoverage           // the fraction of the query in and around the passage
	meanWindow             // the mean square of the feature windowCoverage
	meanPhrase             // the mean of the features phrasePair and longPhrase
	meanHeading            // the mean of the feature inHeading, capped at 1
	meanExactForm          // the mean of the feature exactFormCoverage
	rarestCovered          // the term with the highest IDF is in or near the passage
	namesUncovered         // the fraction of the query's names that are not in or near the passage
	wordsMissing           // the fraction of the query that no document contains
	nameMissing            // one of the query's names is in no document
	literalsMissing        // the fraction of the query's literals that none of the best passages contains
	queryLength            // logarithm of the number of terms
	topProbability         // the total probability of the best passages

	// Set only after reranking.
	maxSimilarity
	meanSimilarity
	meanOfMeanTokenSimilarity
	meanOfMinTokenSimilarity

	// Set only for a query with hints.
	textConfidence   // logit of the confidence for the query's text
	hintConfidence   // logit of the confidence for its hints
	meanDefinesHint  // the mean of the feature definesHint
	hintWordsMissing // the signal wordsMissing of the hint ranking
	meanHintCoverage // the mean of the feature hintCoverage
	meanLiteralHints // the mean of the features hintsInPassage and hintsInHeading

	// These compare the text ranking with the hint ranking; see compareRankings.
	logAgreement          // log of the Bhattacharyya coefficient of the two rankings
	textCoverageAtHints   // the text's neighborCoverage, weighted by the hint probabilities
	textCoverageNearHints // the text's neighborCoverage, weighted by the square roots of the hint probabilities
	hintCoverageAtText    // the hints' neighborCoverage, weighted by the text probabilities
	textCoverageAtText    // the text's neighborCoverage, weighted by the text probabilities

	signalCount
)

// Signals are the measures of one ranking, in the order of ListSignalNames.
type Signals [signalCount]float32

// Predict returns the logistic function of the dot product of s and weights.
func (s *Signals) Predict(weights []float64) float64 {
	return 1 / (1 + math.Exp(-computeDotProduct(s[:], weights)))
}

// ListSignalNames lists the signals by their keys in weights.json.
func ListSignalNames() []string { return listNames(signalCount) }

const (
	// minCollectionSize is the lower bound of the passage count in the IDF, so that a short page does not make its
	// terms frequent.
	minCollectionSize = 200
	// maxEvidenceCandidates is the number of candidates from which the signals are computed.
	maxEvidenceCandidates = 8
	// If meanCoverage is below minTextCoverage, only the hints match. Such hints, and irrelevant ones, raise the
	// confidence to at most maxHintOnlyConfidence.
	minTextCoverage       = 0.2
	maxHintOnlyConfidence = 0.4
)

// estimateConfidence sets r.Signals, r.MissingWords and r.IsUnansweredPost, and computes r.Confidence from the signals
// and weights.
func (r *Ranking) estimateConfidence(weights []float64) {
	r.Signals = Signals{intercept: 1}
	r.Confidence = 0
	expected := r.computeExpectedTerms()
	r.IsUnansweredPost = len(r.Candidates) > 0 && r.Candidates[0].isInQuestionPost() &&
		r.Candidates[0].Features[coverage] > 0.5
	topCandidates := r.findEvidenceCandidates()
	if !slices.ContainsFunc(topCandidates, (*Candidate).matchesQuery) {
		return
	}
	var total float64
	for _, c := range topCandidates {
		total += c.Probability
	}
	r.Signals[topProbability] = float32(total)
	r.Signals[literalsMissing] = computeMissingLiteralFraction(r.query().Text, topCandidates)
	for _, c := range topCandidates {
		r.Signals.addCandidate(c, float32(c.Probability/cmp.Or(total, 1)), expected)
	}
	if r.hintRanking != nil {
		r.addHintSignals()
	}
	r.Confidence = r.Signals.Predict(weights)
	if r.hintRanking != nil {
		r.discountHintConfidence()
	}
}

// discountHintConfidence prevents a match with the hints alone from raising r.Confidence. The fitted confidence assumes
// relevant hints, so it is averaged with the text's own confidence by r.HintRelevance.
func (r *Ranking) discountHintConfidence() {
	textOnly := r.textRanking.Confidence
	r.Confidence = r.HintRelevance*r.Confidence + (1-r.HintRelevance)*textOnly
	if r.HasIrrelevantHints() || r.Signals[meanCoverage] < minTextCoverage {
		r.Confidence = min(r.Confidence, max(textOnly, maxHintOnlyConfidence))
	}
}

// findEvidenceCandidates returns the best maxEvidenceCandidates candidates, except bare links and unanswered questions.
func (r *Ranking) findEvidenceCandidates() (topCandidates []*Candidate) {
	for i := 0; i < len(r.Candidates) && len(topCandidates) < maxEvidenceCandidates; i++ {
		c := &r.Candidates[i]
		isQuestion := c.isInQuestionPost() || c.Source.endsWithQuestionMark(c.passage)
		if !c.isOnlyLinks() && (!isQuestion || c.Source.thread.hasAcceptedAnswer) {
			topCandidates = append(topCandidates, c)
		}
	}
	return topCandidates
}

// addCandidate adds c to the signals that are means, with weight.
func (s *Signals) addCandidate(c *Candidate, weight float32, expected []expectedTerm) {
	f := &c.Features
	window := f[windowCoverage] * (1 - s[wordsMissing])
	s[meanWindow] += weight * window * window
	s[meanPhrase] += weight * min(f[phrasePair]+2*f[longPhrase], 1)
	s[meanHeading] += weight * min(f[inHeading], 1)
	s[meanExactForm] += weight * f[exactFormCoverage]
	s[meanDefinesHint] += weight * f[definesHint]
	s[meanHintCoverage] += weight * f[hintCoverage]
	s[meanLiteralHints] += weight * (f[hintsInPassage] + f[hintsInHeading])
	s[meanSimilarity] += weight * f[similarity]
	s[meanOfMeanTokenSimilarity] += weight * f[meanTokenSimilarity]
	s[meanOfMinTokenSimilarity] += weight * f[minTokenSimilarity]
	s[maxSimilarity] = max(s[maxSimilarity], f[similarity])
	for _, term := range expected {
		strength := c.Source.computeTermStrengthNear(term.index, c.passage)
		s[meanCoverage] += weight * term.fraction * strength
		s[rarestCovered] += weight * boolToFloat(term.hasMaxIDF) * strength
		s[namesUncovered] += weight * term.nameFraction * (1 - strength)
	}
}

// computeMissingLiteralFraction returns the fraction of question's literals that are not in candidates' passages,
// headings or titles.
func computeMissingLiteralFraction(question string, candidates []*Candidate) float32 {
	literals := parseLiterals(question)
	total := len(literals)
	if total == 0 {
		return 0
	}
	for _, c := range candidates {
		d := c.Source.Document
		literals = removeOccurringLiterals(literals, d.PageTitle+"\n"+strings.Join(d.Path(c.section()), "\n")+"\n"+c.Text())
	}
	return float32(len(literals)) / float32(total)
}

// An expectedTerm is a word or name of the query that an answer is expected to contain.
type expectedTerm struct {
	index        int
	fraction     float32 // the term's IDF weight divided by that of all expected terms
	nameFraction float32 // the term's IDF weight divided by that of all names; 0 for other terms
	hasMaxIDF    bool
}

// unspacedMissingDiscount divides the weight of an absent character bigram: about half of them span two words.
const unspacedMissingDiscount = 6

// computeExpectedTerms weights the query's words and names by IDF, in which an absent term is the rarest. It also
// sets r.MissingWords and the signals that depend on no candidate.
func (r *Ranking) computeExpectedTerms() []expectedTerm {
	var expected []expectedTerm
	var weights, nameWeights []float64
	var missing []int
	r.MissingWords = nil
	quotesError := QuotesError(r.query().Text)
	for t, term := range r.documents[0].terms {
		isName := term.isName && !quotesError // an error message often contains identifiers from the caller's code
		if !term.isWord() && !isName {
			continue
		}
		var exactCount, synonymCount, passageCount int
		for _, m := range r.documents {
			exactCount += max(m.stemPostings[t].computeFrequency(), int(boolToFloat(m.inTitle[t] || m.inSiteName[t])))
			synonymCount += m.synonymPostings[t].computeFrequency()
			passageCount += len(m.passages)
		}
		weight := term.weight * computeIDF(cmp.Or(exactCount, synonymCount), max(passageCount, minCollectionSize))
		switch {
		case exactCount > 0, synonymCount > 0 && !isName:
		case term.isUnspaced():
			weight /= unspacedMissingDiscount
		default:
			missing = append(missing, len(expected))
			r.Signals[nameMissing] = max(r.Signals[nameMissing], boolToFloat(isName))
			if term.weight > genericWordWeight {
				r.MissingWords = append(r.MissingWords, term.text)
			}
		}
		expected = append(expected, expectedTerm{index: t})
		weights = append(weights, weight)
		nameWeights = append(nameWeights, weight*float64(boolToFloat(isName)))
	}
	if len(expected) == 0 {
		return nil
	}
	r.MissingWords = removeWordParts(r.MissingWords)
	normalizeSum(weights)
	normalizeSum(nameWeights)
	for i := range expected {
		expected[i].fraction = float32(weights[i])
		expected[i].nameFraction = float32(nameWeights[i])
	}
	expected[slices.Index(weights, slices.Max(weights))].hasMaxIDF = true
	for _, i := range missing {
		r.Signals[wordsMissing] += expected[i].fraction
	}
	r.Signals[queryLength] = log1p(float32(len(expected)))
	return expected
}

// removeWordParts returns words without those that are part of another, such as "Jet" beside "JetStream".
func removeWordParts(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.ContainsFunc(words, func(other string) bool { return other != word && strings.Contains(other, word) })
	})
}

// computeTermStrengthNear returns the strength of term t in passage i, its neighbors, its headings, the title or the site's
// name. It is below 1 for a spelling variant or a synonym, and those do not count for a name.
func (m *MatchedDocument) computeTermStrengthNear(t, i int) float32 {
	strength := max(boolToFloat(m.inTitle[t] || m.inSiteName[t]), m.computeStrengthNear(m.stemPostings[t], i))
	if m.terms[t].isName {
		return boolToFloat(strength == 1)
	}
	if strength > 0 && !m.terms[t].isASCII() {
		return 1
	}
	return max(strength, m.computeStrengthNear(m.synonymPostings[t], i)/2)
}

// isASCII reports whether t.stem is ASCII. Other terms are not stemmed, so their variants count as exact matches.
func (t queryTerm) isASCII() bool { return utf8.RuneCountInString(t.stem) == len(t.stem) }

// computeStrengthNear returns the maximum strength of p's postings in passage i, its neighbors and its headings.
func (m *MatchedDocument) computeStrengthNear(p postingList, i int) (strength float32) {
	section := m.passages[i].SectionIndex
	for neighbor := max(i-1, 0); neighbor <= i+1 && neighbor < len(m.passages); neighbor++ {
		if m.passages[neighbor].SectionIndex == section {
			strength = max(strength, findStrength(p.bodyPostings, neighbor))
		}
	}
	for ; section != 0; section = m.Document.Sections[section].Parent {
		strength = max(strength, findStrength(p.headingPostings, section))
	}
	return strength
}

func findStrength(postings []posting, index int) float32 {
	i, found := slices.BinarySearchFunc(postings, index, func(p posting, index int) int { return int(p.index) - index })
	if !found {
		return 0
	}
	return postings[i].strength
}

// matchesQuery reports whether a term of the query or its hints is in or near c's passage, or c's cosine exceeds
// minRelatedCosine.
func (c *Candidate) matchesQuery() bool {
	return c.Features[neighborCoverage] > 0 || c.matchesHints || c.exceedsCosine(minRelatedCosine)
}

// TopProbability returns the total probability of the candidates from which r.Confidence is computed.
func (r *Ranking) TopProbability() float64 { return float64(r.Signals[topProbability]) }

// HasNames reports whether the query contains an identifier, a flag or a proper name.
func (r *Ranking) HasNames() bool {
	return len(r.documents) > 0 && slices.ContainsFunc(r.documents[0].terms, func(t queryTerm) bool { return t.isName })
}
