package walk

import (
	"cmp"
	"math"
	"slices"
)

// These weights scale the components of a candidate's score, relative to its best label.
const (
	synonymWeight   = 0.6
	allLabelsWeight = 0.4
	textWeight      = 1.0
	parentWeight    = 0.25 // multiplies the score of the best page that links to the candidate

	// averageLabelCount parameterizes the length normalization in mergeLabels.
	averageLabelCount = 20
)

// rankUnvisited scores the unvisited candidates, and returns them best first.
func (r *urlRanker) rankUnvisited() (unvisited []*candidate) {
	labelIDFs := r.computeIDFs((*candidate).mergeLabels)
	textIDFs := r.computeIDFs(func(c *candidate) termMatch { return c.textMatch })
	for _, c := range r.candidates {
		if c.isVisited {
			continue
		}
		c.score = 0
		for _, label := range c.labelMatches {
			c.score = max(c.score, label.score(labelIDFs))
		}
		c.score += allLabelsWeight*c.mergeLabels().score(labelIDFs) + textWeight*c.textMatch.score(textIDFs)
		if c.parent != nil {
			c.score += parentWeight * c.parent.score
		}
		unvisited = append(unvisited, c)
	}
	slices.SortStableFunc(unvisited, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	return unvisited
}

func (c *candidate) mergeLabels() termMatch {
	merged := termMatch{weight: math.Pow(1+float64(len(c.labelMatches))/averageLabelCount, -0.5)}
	for _, label := range c.labelMatches {
		merged = merged.union(label)
	}
	return merged
}

// computeIDFs returns each term's weight times its inverse document frequency in the result of field over all
// candidates.
func (r *urlRanker) computeIDFs(field func(*candidate) termMatch) []float64 {
	frequencies := make([]float64, len(r.termWeights))
	for _, c := range r.candidates {
		match := field(c)
		for i := range frequencies {
			frequencies[i] += match.getTermFrequency(i)
		}
	}
	idfs := make([]float64, len(r.termWeights))
	for i, weight := range r.termWeights {
		idfs[i] = weight * math.Log(1+float64(len(r.candidates))/(frequencies[i]+1))
	}
	return idfs
}

// getTermFrequency returns 1 if m has the question's term at index i, synonymWeight if it has a related one, and else 0.
func (m termMatch) getTermFrequency(i int) float64 {
	return max(float64(m.exactTerms>>i&1), synonymWeight*float64(m.relatedTerms>>i&1))
}

func (m termMatch) score(idfs []float64) (sum float64) {
	for i, idf := range idfs {
		sum += idf * m.getTermFrequency(i)
	}
	return sum * m.weight
}
