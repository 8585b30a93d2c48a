package rank

import (
	"slices"

	"webagentd/internal/text/terms"
)

// Coverage is the fraction of a query's words, from 0 to 1, that a document contains. Unlike a score, it can be
// compared with a fixed threshold.
type Coverage struct {
	PageFraction    float64  // the coverage of the whole document
	PassageFraction float64  // the coverage of the best passage with its neighbors and headings
	MissingWords    []string // the query words that the document lacks, including their synonyms
}

// These are the thresholds of Coverage.IsUnrelated and Coverage.IsWeak.
const (
	minRelatedPageCoverage = 0.35
	maxWeakPageCoverage    = 0.5
	minPassageCoverage     = 0.45
)

// IsUnrelated reports whether c.PageFraction is so low that the document is off-topic.
func (c Coverage) IsUnrelated() bool { return c.PageFraction < minRelatedPageCoverage }

// IsWeak reports whether c.PageFraction or c.PassageFraction is too low for any passage to be a probable answer.
func (c Coverage) IsWeak() bool {
	return c.PageFraction <= maxWeakPageCoverage || c.PassageFraction < minPassageCoverage
}

// maxExpectedWords is the number of query words that have full weight in a Coverage. Further words have weight 0.25.
const maxExpectedWords = 8

// usageVerbStems are the stems of verbs that only mean "use" in a query such as "how do I add jitter?". A document can
// answer that query without the verb, so its absence does not lower a Coverage.
var usageVerbStems = terms.NewLazySet("add appli configur enabl implement set specifi")

// IsUnrelated reports whether the document is unrelated to both the query's text and its hints.
func (m *MatchedDocument) IsUnrelated() bool {
	return m.ComputeCoverage().IsUnrelated() && (m.hintMatch == nil || m.hintMatch.ComputeCoverage().IsUnrelated())
}

// ComputeCoverage measures the document against the query's text.
func (m *MatchedDocument) ComputeCoverage() Coverage {
	var result Coverage
	var totalWeight float64
	passageWeights := make([]float64, len(m.passages))
	distribution := m.newTermDistribution()
	for t, term := range m.terms {
		switch strength := m.computeTermStrength(t); {
		case strength > 0 && (term.isWord() || term.isSymbol):
			totalWeight += term.weight
			result.PageFraction += term.weight * strength
			m.fillDistribution(t, distribution)
			for i := range passageWeights {
				if m.occursNear(distribution, i) {
					passageWeights[i] += term.weight * strength
					result.PassageFraction = max(result.PassageFraction, passageWeights[i])
				}
			}
		case !term.isWord(), usageVerbStems()[term.stem] && !term.isName:
		case term.isUnspaced(): // about half of all character bigrams span two words
			totalWeight += term.weight / 3
		case m.synonymPostings[t].computeFrequency() > 0:
			totalWeight += term.weight
			result.PageFraction += term.weight / 2
		default:
			totalWeight += term.weight
			if term.weight == 1 {
				result.MissingWords = append(result.MissingWords, term.text)
			}
		}
	}
	totalWeight = min(totalWeight, maxExpectedWords+(totalWeight-maxExpectedWords)/4)
	if totalWeight > 0 {
		result.PageFraction = min(result.PageFraction/totalWeight, 1)
		result.PassageFraction = min(result.PassageFraction/totalWeight, 1)
	}
	return result
}

// computeTermStrength is 1 if the document contains term t, and less if it contains only a spelling variant.
func (m *MatchedDocument) computeTermStrength(t int) float64 {
	strength := boolToFloat(m.inTitle[t])
	for _, p := range slices.Concat(m.stemPostings[t].bodyPostings, m.stemPostings[t].headingPostings) {
		strength = max(strength, p.strength)
	}
	if strength > 0 && !m.terms[t].isASCII() {
		return 1
	}
	return float64(strength)
}

// occursNear reports whether the term of d is in passage i, its neighbors, its headings or the title.
func (m *MatchedDocument) occursNear(d *termDistribution, i int) bool {
	section := m.passages[i].SectionIndex
	for neighbor := max(i-1, 0); neighbor <= i+1 && neighbor < len(m.passages); neighbor++ {
		if m.passages[neighbor].SectionIndex == section && d.strength[neighbor] > 0 {
			return true
		}
	}
	return d.title+d.heading[section]+d.ancestorHeading[section] > 0
}
