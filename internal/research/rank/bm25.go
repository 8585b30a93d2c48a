package rank

import "webagentd/internal/text/terms"

// ScoreBM25 returns the BM25 score of each of texts for query. The texts are the whole collection.
func ScoreBM25(query string, texts []string) []float64 {
	const k1, b = 1.1, 0.75
	matcher := newTermMatcher(query)
	termFrequencies := make([][]float64, len(texts))
	documentFrequencies := make([]int, len(matcher.terms))
	totalBytes := 1
	for i, text := range texts {
		termFrequencies[i] = make([]float64, len(matcher.terms))
		totalBytes += len(text)
		terms.Scan(text, func(w terms.Word) {
			if match := matcher.matchWord(w); match.strength > 0 {
				if termFrequencies[i][match.term] == 0 {
					documentFrequencies[match.term]++
				}
				termFrequencies[i][match.term] += match.strength
			}
		})
	}
	scores := make([]float64, len(texts))
	for i, text := range texts {
		lengthNorm := 1 - b + b*float64(len(text)*len(texts))/float64(totalBytes)
		for t, frequency := range termFrequencies[i] {
			saturated := frequency * (k1 + 1) / (frequency + k1*lengthNorm)
			scores[i] += matcher.terms[t].weight * computeIDF(documentFrequencies[t], len(texts)) * saturated
		}
	}
	return scores
}
