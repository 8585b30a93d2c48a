package rank

import (
	"cmp"
	"math"
	"slices"
)

const (
	idfExponent     = 0.55 // less than BM25's 1, because a question's informal words often have a high IDF
	titleTermFactor = 0.3  // multiplies the local weight of a term in the title or the site name
)

// computeIDF returns the non-negative BM25 inverse document frequency of a term. frequency is the number of texts that
// contain the term, and total is the collection size.
func computeIDF(frequency, total int) float64 {
	return math.Log(1 + (float64(max(total-frequency, 0))+0.5)/(float64(frequency)+0.5))
}

// computeTermWeights weights each query term by its IDF in documents. A term that they lack, even as a synonym, gets 0.
func computeTermWeights(documents ...*MatchedDocument) []float64 {
	weights := make([]float64, len(documents[0].terms))
	for t, term := range documents[0].terms {
		var exactCount, synonymCount, passageCount int
		for _, m := range documents {
			exactCount += m.stemPostings[t].computeFrequency()
			synonymCount += m.synonymPostings[t].computeFrequency()
			passageCount += len(m.passages)
		}
		if frequency := cmp.Or(exactCount, synonymCount); frequency > 0 {
			weights[t] = term.weight * math.Pow(computeIDF(frequency, passageCount), idfExponent)
		}
	}
	return weights
}

// setSiteNameMatches sets the siteNameMatch of each of documents. It is 1 only for those whose site name has the most query
// words, so that a vendor's name does not match all its products.
func setSiteNameMatches(documents []*MatchedDocument) {
	counts := make([]float32, len(documents))
	for i, m := range documents {
		for t, term := range m.terms {
			counts[i] += boolToFloat(m.inSiteName[t] && term.isWord())
		}
	}
	maxCount := slices.Max(counts)
	for i, m := range documents {
		m.siteNameMatch = boolToFloat(maxCount > 0 && counts[i] == maxCount)
	}
}

// computeLocalWeights weights each query term by its IDF in m alone.
func (m *MatchedDocument) computeLocalWeights() []float64 {
	weights := computeTermWeights(m)
	for t := range weights {
		if m.inTitle[t] || m.inSiteName[t] {
			weights[t] *= titleTermFactor
		}
	}
	return normalizeLength(weights)
}

// normalizeLength scales weights in place to Euclidean length 1, so that features do not grow with the query's length.
func normalizeLength(weights []float64) []float64 {
	length := 0.0
	for _, weight := range weights {
		length = math.Hypot(length, weight)
	}
	for t := range weights {
		weights[t] /= cmp.Or(length, 1)
	}
	return weights
}

// normalizeSum scales values in place to sum to 1, unless all are 0.
func normalizeSum(values []float64) []float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	for i := range values {
		values[i] /= cmp.Or(sum, 1)
	}
	return values
}

// computeSynonymWeight returns the IDF of term t and its synonyms together, relative to the IDF of t alone.
func (m *MatchedDocument) computeSynonymWeight(t int) float32 {
	exactCount := m.stemPostings[t].computeFrequency()
	synonymCount := m.synonymPostings[t].computeFrequency()
	return float32(
		computeIDF(exactCount+synonymCount, len(m.passages)) / computeIDF(cmp.Or(exactCount, synonymCount), len(m.passages)),
	)
}
