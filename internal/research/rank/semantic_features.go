package rank

import "math"

// cosineScale scales the Scorer's cosines to the range of the other features.
const cosineScale = 5

// addSemanticFeatures sets the features of shortlist that depend on the Scorer's similarities.
func addSemanticFeatures(shortlist []Candidate) {
	for i := range shortlist {
		c := &shortlist[i]
		c.IsReranked = true
		s := c.Source.similarities[c.passage]
		mean, minimum := s.ComputeTokenStats()
		c.Features[lexicalScore] = float32(c.score - math.Log(c.Source.PriorOdds))
		c.Features[lexicalRank] = log1p(float32(i))
		c.Features[similarity] = float32(cosineScale * s.Pooled)
		c.Features[meanTokenSimilarity] = cosineScale * mean
		c.Features[minTokenSimilarity] = cosineScale * minimum
	}
	addTokenZScores(shortlist)
	for i := range shortlist {
		shortlist[i].addContextFeatures(shortlist)
	}
}

// addTokenZScores sets tokenZScore and maxTokenZScore. A token that all of shortlist matches equally, such as the
// site's subject, has the z-score 0.
func addTokenZScores(shortlist []Candidate) {
	const minDeviation = 0.02 // added to the standard deviation, so that noise is not amplified
	getTokenCosines := func(c *Candidate) []float32 { return c.Source.similarities[c.passage].Tokens }
	tokenCount := len(getTokenCosines(&shortlist[0]))
	candidateCount := float64(len(shortlist))
	for t := range tokenCount {
		var mean, meanSquare float64
		for i := range shortlist {
			cosine := float64(getTokenCosines(&shortlist[i])[t])
			mean += cosine / candidateCount
			meanSquare += cosine * cosine / candidateCount
		}
		deviation := math.Sqrt(max(meanSquare-mean*mean, 0)) + minDeviation
		for i := range shortlist {
			c := &shortlist[i]
			zScore := float32((float64(getTokenCosines(c)[t]) - mean) / deviation)
			c.Features[tokenZScore] += zScore / float32(tokenCount)
			c.Features[maxTokenZScore] = max(c.Features[maxTokenZScore], zScore)
		}
	}
}

// addContextFeatures sets the features of c that are computed from the other candidates of shortlist.
func (c *Candidate) addContextFeatures(shortlist []Candidate) {
	f := &c.Features
	f[sectionMaxSimilarity] = f[similarity]
	f[pageMaxSimilarity] = f[similarity]
	var higherCount float32
	for i := range shortlist {
		other := &shortlist[i]
		higherCount += boolToFloat(other.Features[similarity] > f[similarity])
		if other.Source != c.Source {
			continue
		}
		f[pageMaxSimilarity] = max(f[pageMaxSimilarity], other.Features[similarity])
		if other.section() != c.section() {
			continue
		}
		f[sectionMaxSimilarity] = max(f[sectionMaxSimilarity], other.Features[similarity])
		switch other.passage {
		case c.passage - 1:
			f[previousTokenZScore] = max(other.Features[tokenZScore], 0)
		case c.passage + 1:
			f[nextTokenZScore] = max(other.Features[tokenZScore], 0)
		}
	}
	f[semanticRank] = log1p(higherCount)
}
