package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"webagentd/internal/base/weburl"
)

// A Query is a question with the terms that the caller expects in the answer.
type Query struct {
	Text string
	// Hints are the API's terms: names, phrases or a rewording. They may be wrong, so they are ranked separately from
	// Text, and the two rankings are mixed.
	Hints []string
}

// HintText returns the hints as one text.
func (q Query) HintText() string { return strings.Join(q.Hints, "; ") }

// CombinedText returns the text followed by the hints, for a lookup that takes one query.
func (q Query) CombinedText() string { return strings.TrimSpace(q.Text + " " + q.HintText()) }

const (
	// maxLiteralHintCandidates is the number of each ranking's top candidates that are searched for literal hints.
	maxLiteralHintCandidates = 200
	// The floors are added to a probability before its logarithm is taken. They limit the penalty from either ranking.
	lowProbabilityFloor    = 1e-7
	mediumProbabilityFloor = 1e-4
	highProbabilityFloor   = 2e-3
)

// collectHintMatches returns the hintMatch of each of documents, with the document's SearchRank and PriorOdds.
func collectHintMatches(documents []*MatchedDocument) []*MatchedDocument {
	matches := make([]*MatchedDocument, len(documents))
	for i, m := range documents {
		matches[i] = m.hintMatch
		matches[i].SearchRank = m.SearchRank
		matches[i].PriorOdds = m.PriorOdds
	}
	return matches
}

// indexCandidates returns the ranks of the first count candidates, keyed by passage.
func (r *Ranking) indexCandidates(count int) map[passageKey]int {
	ranks := map[passageKey]int{}
	for i := range min(len(r.Candidates), count) {
		ranks[r.Candidates[i].key()] = i
	}
	return ranks
}

// A hintScore is a passage's result in the hint ranking. Its probability is 0 if the passage matches no hint.
type hintScore struct {
	probability, coverage float64
	rank                  int
}

// listHintScores returns the hintScore in hintRanking for each candidate of textRanking.
func listHintScores(textRanking, hintRanking *Ranking) []hintScore {
	ranks := hintRanking.indexCandidates(len(hintRanking.Candidates))
	scores := make([]hintScore, len(textRanking.Candidates))
	for i := range scores {
		scores[i].rank = len(ranks)
		rank, isRanked := ranks[textRanking.Candidates[i].key()]
		if isRanked && hintRanking.Candidates[rank].matchesQuery() {
			c := &hintRanking.Candidates[rank]
			scores[i] = hintScore{c.Probability, float64(c.Features[neighborCoverage]), rank}
		}
	}
	return scores
}

// compareRankings returns the signals from which Ranking.HintRelevance is computed. hintScores has an entry for each
// candidate of textRanking.
func compareRankings(textRanking *Ranking, hintScores []hintScore) Signals {
	s := Signals{intercept: 1, textConfidence: computeLogit(textRanking.Confidence)}
	var agreement, rootSum float64
	for i, hint := range hintScores {
		c := &textRanking.Candidates[i]
		textCoverage := c.Features[neighborCoverage]
		agreement += math.Sqrt(c.Probability * hint.probability)
		rootSum += math.Sqrt(hint.probability)
		s[textCoverageAtHints] += float32(hint.probability) * textCoverage
		s[textCoverageNearHints] += float32(math.Sqrt(hint.probability)) * textCoverage
		s[hintCoverageAtText] += float32(c.Probability * hint.coverage)
		s[textCoverageAtText] += float32(c.Probability) * textCoverage
	}
	s[textCoverageNearHints] /= float32(cmp.Or(rootSum, 1))
	s[logAgreement] = logWithFloor(agreement, highProbabilityFloor)
	return s
}

// mixRankings returns a mixture of two distributions over textRanking's candidates. One assumes that the hints are
// relevant, and scores each passage by both textRanking and hintRanking; its weight is HintRelevance. The other is
// textRanking itself.
func (r Ranker) mixRankings(textRanking, hintRanking *Ranking) *Ranking {
	hintScores := listHintScores(textRanking, hintRanking)
	mixed := &Ranking{
		Candidates: slices.Clone(textRanking.Candidates), RelevanceSignals: compareRankings(textRanking, hintScores),
		documents: textRanking.documents, scorerError: textRanking.scorerError,
		textRanking: textRanking, hintRanking: hintRanking,
	}
	mixed.HintRelevance = mixed.RelevanceSignals.Predict(r.getWeights().HintRelevance)
	addProbabilityFeatures(mixed.Candidates, hintScores)
	var topCandidates []*Candidate
	for i, hint := range hintScores {
		if hint.probability > 0 && min(i, hint.rank) < maxLiteralHintCandidates {
			topCandidates = append(topCandidates, &mixed.Candidates[i])
		}
	}
	addLiteralHintFeatures(topCandidates, parseLiteralHints(textRanking.query().Hints))

	stage := r.getWeights().Hinted
	for i := range mixed.Candidates {
		mixed.Candidates[i].score = mixed.Candidates[i].Features.Dot(stage.Passage)
	}
	logTotal := computeLogSumExp(mixed.Candidates)
	for i := range mixed.Candidates {
		c := &mixed.Candidates[i]
		c.score = math.Log(mixed.HintRelevance*math.Exp(c.score-logTotal) + (1-mixed.HintRelevance)*c.Probability)
	}
	mixed.computeProbabilities(stage)
	return mixed
}

// addProbabilityFeatures sets the features that depend on the two rankings. candidates have the order and the
// probabilities of the text ranking, and hintScores has an entry for each.
func addProbabilityFeatures(candidates []Candidate, hintScores []hintScore) {
	sectionText := map[SectionRef]float64{}
	sectionHint := map[SectionRef]float64{}
	pageHint := map[*MatchedDocument]float64{}
	for i, hint := range hintScores {
		c := &candidates[i]
		sectionText[c.sectionRef()] += c.Probability
		sectionHint[c.sectionRef()] += hint.probability
		pageHint[c.Source] += hint.probability
	}
	for i, hint := range hintScores {
		c := &candidates[i]
		c.matchesHints = hint.probability > 0 && hint.rank < maxLiteralHintCandidates
		f := &c.Features
		f[textLogProbability] = logWithFloor(c.Probability, lowProbabilityFloor)
		f[hintLogProbability] = logWithFloor(hint.probability, lowProbabilityFloor)
		f[flooredTextLogProbability] = logWithFloor(c.Probability, highProbabilityFloor)
		f[flooredHintLogProbability] = logWithFloor(hint.probability, highProbabilityFloor)
		f[summedLogProbability] = logWithFloor(c.Probability+hint.probability, mediumProbabilityFloor)
		f[textLogRank] = log1p(float32(min(i, 2*maxLiteralHintCandidates)))
		f[hintLogRank] = log1p(float32(min(hint.rank, 2*maxLiteralHintCandidates)))
		f[sectionTextLogProbability] = logWithFloor(sectionText[c.sectionRef()], lowProbabilityFloor)
		f[sectionHintLogProbability] = logWithFloor(sectionHint[c.sectionRef()], mediumProbabilityFloor)
		f[pageHintLogProbability] = logWithFloor(pageHint[c.Source], highProbabilityFloor)
		f[hintCoverage] = float32(hint.coverage)
	}
}

// addHintSignals sets the signals that depend on the two inputs of a mixed ranking.
func (r *Ranking) addHintSignals() {
	s := &r.Signals
	copy(s[logAgreement:], r.RelevanceSignals[logAgreement:])
	s[textConfidence] = computeLogit(r.textRanking.Confidence)
	s[hintConfidence] = computeLogit(r.hintRanking.Confidence)
	s[hintWordsMissing] = r.hintRanking.Signals[wordsMissing]
}

// addHintLinkVotes increases votes for each link whose label is a hint that no document defines. The target of such a
// link usually defines the hint.
func (r *Ranking) addHintLinkVotes(votes map[string]float64) {
	const voteScale = 2
	if r.hintRanking == nil || r.HintRelevance < minBonusRelevance {
		return
	}
	var undefined []string
	for _, hint := range r.query().Hints {
		if name := normalizeName(hint); name != "" && r.findDefinitionStart(name) == nil {
			undefined = append(undefined, name)
		}
	}
	for i := range min(len(r.Candidates), maxMentionCandidates) {
		c := &r.Candidates[i]
		for _, m := range c.listMentions() {
			if url := weburl.StripSection(m.target); slices.Contains(undefined, m.name) && votes[url] > 0 {
				votes[url] += voteScale * math.Sqrt(c.Probability)
			}
		}
	}
}

func logWithFloor(probability, floor float64) float32 { return float32(math.Log(probability + floor)) }

func computeLogit(probability float64) float32 {
	const margin = 0.01
	return logWithFloor(probability, margin) - logWithFloor(1-probability, margin)
}

// MatchesHints reports whether one of the top candidates contains a hint literally, or minCoverage of their terms.
func (r *Ranking) MatchesHints() bool {
	const minCoverage = 0.6
	return slices.ContainsFunc(r.Candidates[:min(len(r.Candidates), maxEvidenceCandidates)], func(c Candidate) bool {
		return c.Features[hintsInPassage]+c.Features[hintsInHeading] > 0 || c.Features[hintCoverage] > minCoverage
	})
}

// DefinesIdentifierHint reports whether a document has a section for the query's first hint, and that is a flag or an
// identifier.
func (r *Ranking) DefinesIdentifierHint() bool {
	if r.hintRanking == nil {
		return false
	}
	hint := r.query().Hints[0]
	return codeWordPattern().MatchString(hint) && r.findDefinitionStart(normalizeName(hint)) != nil
}

// isConfirmedByHints reports whether the hints are relevant, match a top candidate and give a high confidence.
func (r *Ranking) isConfirmedByHints() bool {
	const minRelevance, minConfidence = 0.7, 0.8
	return r.HintRelevance >= minRelevance && r.Confidence >= minConfidence && r.MatchesHints()
}

// HasIrrelevantHints reports whether the query has hints and r.HintRelevance is below minRelevance.
func (r *Ranking) HasIrrelevantHints() bool {
	const minRelevance = 0.5
	return r.hintRanking != nil && r.HintRelevance < minRelevance
}

func (r *Ranking) query() Query { return r.documents[0].query }
