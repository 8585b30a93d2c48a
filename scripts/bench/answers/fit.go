package main

import (
	"context"
	"math"
	"slices"

	"webagentd/internal/research/rank"
	"webagentd/internal/test/testkit"
)

// A trainingSet contains the samples for one rank.Stage.
type trainingSet struct {
	rankings    []rankingSample
	confidences []logisticSample
}

// A trainingData contains the samples for all stages. They are computed once with the committed weights, which
// determine the sampled passages and the features that depend on an earlier score.
type trainingData struct {
	lexical, semantic, hinted trainingSet
	hintRelevance             []logisticSample
}

// add adds the samples of e. If scorer is nil it adds none for the semantic stage.
func (d *trainingData) add(e *example, scorer rank.Scorer) {
	ranker := rank.Ranker{Scorer: scorer}
	rankings := e.rankSubsets(ranker.RankLexical)
	switch {
	case e.hasWrongHints:
		d.addRelevanceSamples(e, rankings.subsets)
	case e.hasHints:
		d.addRelevanceSamples(e, rankings.subsets)
		d.hinted.add(e, rankings, false)
	default:
		d.lexical.add(e, rankings, false)
		if scorer != nil {
			d.semantic.add(e, e.rankSubsets(func(documents ...*rank.MatchedDocument) *rank.Ranking {
				return ranker.RerankSemantic(context.Background(), ranker.RankLexical(documents...))
			}), true)
		}
	}
}

// exampleRankings are the rankings of an example's documents and of each of its subsets.
type exampleRankings struct {
	fullRanking *rank.Ranking
	subsets     []*rank.Ranking
}

func (e *example) rankSubsets(rankDocuments func(...*rank.MatchedDocument) *rank.Ranking) exampleRankings {
	rankings := exampleRankings{fullRanking: rankDocuments(e.documents...)}
	for _, subset := range e.subsets {
		ranking := rankings.fullRanking
		if !slices.Equal(subset, e.documents) {
			ranking = rankDocuments(subset...)
		}
		rankings.subsets = append(rankings.subsets, ranking)
	}
	return rankings
}

// findGoldRank returns the index of the first gold candidate of ranking, or -1.
func (e *example) findGoldRank(ranking *rank.Ranking) int {
	for i := range ranking.Candidates {
		if e.isGold(&ranking.Candidates[i]) {
			return i
		}
	}
	return -1
}

// addRelevanceSamples labels rankings by whether the hints of e are its own. A ranking with its own hints and without
// the answer is skipped, since those hints can appear irrelevant.
func (d *trainingData) addRelevanceSamples(e *example, rankings []*rank.Ranking) {
	for _, ranking := range rankings {
		if e.hasWrongHints && !e.IsUnanswerable() || e.findGoldRank(ranking) >= 0 {
			d.hintRelevance = append(d.hintRelevance, logisticSample{ranking.RelevanceSignals, !e.hasWrongHints, e.fold})
		}
	}
}

func (s *trainingSet) add(e *example, rankings exampleRankings, onlyReranked bool) {
	// An answer below maxGoldRank gives no confidence sample: the labels miss many answers, so one may rank above it.
	const maxGoldRank = 11
	if sample := sampleCandidates(e, rankings.fullRanking.Candidates, onlyReranked); slices.Contains(sample.isGold, true) {
		s.rankings = append(s.rankings, sample)
	}
	for _, ranking := range rankings.subsets {
		if goldRank := e.findGoldRank(ranking); goldRank <= maxGoldRank {
			s.confidences = append(s.confidences, logisticSample{ranking.Signals, goldRank >= 0, e.fold})
		}
	}
}

// sampleCandidates returns the top and the gold entries of candidates, and a systematic sample of the rest.
func sampleCandidates(e *example, candidates []rank.Candidate, onlyReranked bool) rankingSample {
	const topCount, samplingInterval = 150, 24
	sample := rankingSample{fold: e.fold}
	for i := range candidates {
		c := &candidates[i]
		isSampled := i >= topCount && !e.isGold(c)
		if onlyReranked && !c.IsReranked || isSampled && i%samplingInterval != 0 {
			continue
		}
		logWeight := 0.0
		if isSampled {
			logWeight = math.Log(samplingInterval)
		}
		sample.features = append(sample.features, c.Features)
		sample.logWeights = append(sample.logWeights, logWeight)
		sample.isGold = append(sample.isGold, e.isGold(c))
	}
	return sample
}

// These are the ridge penalties. A later stage penalizes the features that an earlier stage's score already includes.
const (
	lexicalPenalty  = 0.5
	defaultPenalty  = 1.5
	semanticPenalty = 8
	hintedPenalty   = 40
	priorPenalty    = 20
)

// These offsets are added to the fitted log-odds of the confidence. The samples overstate failure, since the labels
// miss some answers.
const (
	lexicalLogOddsOffset = 0.3
	hintedLogOddsOffset  = 0.65
)

// lexicalPriors are weights for which the questions have too little data: manuals seldom quote an error as web pages
// do, few questions equal a heading, and a source listing repeats labeled text in its docstrings.
var lexicalPriors = map[string]float64{"longPhrase": 2.5, "headingEqualsQuery": 4, "isCodeListing": -2.5}

// fit returns the weights for all samples outside excludedFold. A stage without samples retains its weights from
// weights.json.
func (d *trainingData) fit(t testkit.T, excludedFold int) *rank.Weights {
	names := rank.ListFeatureNames()
	newPenalties := func(inherited float64, firstOwnFeature string) []float64 {
		penalties := slices.Repeat([]float64{defaultPenalty}, len(names))
		for i := range slices.Index(names, firstOwnFeature) {
			penalties[i] = inherited
		}
		return penalties
	}
	priors := make([]float64, len(names))
	penalties := slices.Repeat([]float64{lexicalPenalty}, len(names))
	for name, weight := range lexicalPriors {
		priors[slices.Index(names, name)] = weight
		penalties[slices.Index(names, name)] = priorPenalty
	}
	zeros := make([]float64, len(names))
	weights := *rank.DefaultWeights()
	weights.Lexical = d.lexical.fit(t, excludedFold, priors, penalties)
	weights.Hinted = d.hinted.fit(t, excludedFold, zeros, newPenalties(hintedPenalty, "textLogProbability"))
	weights.HintRelevance = fitLogistic(t, d.hintRelevance, excludedFold)
	intercept := slices.Index(rank.ListSignalNames(), "intercept")
	weights.Lexical.Confidence[intercept] += lexicalLogOddsOffset
	weights.Hinted.Confidence[intercept] += hintedLogOddsOffset
	if len(d.semantic.rankings) > 0 {
		weights.Semantic = d.semantic.fit(t, excludedFold, zeros, newPenalties(semanticPenalty, "lexicalScore"))
	}
	return &weights
}

func (s *trainingSet) fit(t testkit.T, excludedFold int, priors, penalties []float64) rank.Stage {
	rankings := slices.DeleteFunc(slices.Clone(s.rankings), func(r rankingSample) bool { return r.fold == excludedFold })
	return rank.Stage{
		Passage:    fitSoftmax(t, rankings, priors, penalties),
		Confidence: fitLogistic(t, s.confidences, excludedFold),
	}
}
