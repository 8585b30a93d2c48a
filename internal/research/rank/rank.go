// Package rank scores the passages of documents for a query, and selects the best within a character limit.
//
// Match finds the query's terms in one document. Ranker.RankLexical computes the features of every passage of all
// documents (feature.go) and gives each passage a probability of containing the answer. Ranker.Rerank rescores the
// best with a Scorer. Ranking.Select adds passage groups by probability per character.
package rank

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"webagentd/internal/base/cpu"
)

// A Ranker ranks passages. The zero value ranks lexically, with DefaultWeights.
type Ranker struct {
	Scorer  Scorer
	Weights *Weights
}

// A Ranking is the most probable passages of some documents.
type Ranking struct {
	// Candidates are in descending order of probability.
	Candidates []Candidate
	// Confidence is the probability that the documents answer the query. It is computed from Signals.
	Confidence float64
	Signals    Signals
	// HintRelevance is the probability that the query's hints are about the subject of its text. It is computed from
	// RelevanceSignals, and is 0 for a query without hints.
	HintRelevance    float64
	RelevanceSignals Signals
	// MissingWords lists the query's words that no document contains, even as a synonym.
	MissingWords []string
	// IsUnansweredPost is true if the best candidate is a post that asks the same question.
	IsUnansweredPost bool

	documents   []*MatchedDocument
	scorerError error
	// textRanking and hintRanking are the inputs of mixRankings. They are nil for a query without hints.
	textRanking, hintRanking *Ranking
}

// A Candidate is a passage that may contain the answer.
type Candidate struct {
	Source   *MatchedDocument
	Features Features
	// Probability is conditional on the documents containing the answer, so a ranking's probabilities sum to 1.
	Probability float64
	// IsReranked is true if the Scorer has scored the passage.
	IsReranked bool

	passage       int
	linksToRanked bool    // the passage links to one of the ranking's documents
	matchesHints  bool    // a term of the query's hints is in or near the passage
	score         float64 // the unnormalized log-odds that the passage contains the answer
}

// PassageIndex returns the index of the candidate's passage in its document.
func (c *Candidate) PassageIndex() int { return c.passage }

func (c *Candidate) section() int { return c.Source.passages[c.passage].SectionIndex }

// A passageKey identifies a passage across rankings of the same documents.
type passageKey struct {
	passages *passageList
	index    int
}

func (c *Candidate) key() passageKey { return passageKey{c.Source.passageList, c.passage} }

// maxCandidatesPerDocument limits the candidates from one document. It exceeds the passage count of any reply.
const maxCandidatesPerDocument = 200

func (r Ranker) getWeights() *Weights {
	if r.Weights != nil {
		return r.Weights
	}
	return DefaultWeights()
}

// Rank ranks documents with RankLexical and then Rerank.
func (r Ranker) Rank(ctx context.Context, documents ...*MatchedDocument) *Ranking {
	return r.Rerank(ctx, r.RankLexical(documents...))
}

// RankLexical ranks documents that were matched with the same Query, without the Scorer.
func (r Ranker) RankLexical(documents ...*MatchedDocument) *Ranking {
	if len(documents) == 0 {
		return &Ranking{}
	}
	byteCount := 0
	for _, m := range documents {
		byteCount += len(m.Document.Text)
	}
	defer cpu.Acquire(byteCount)()
	if documents[0].hintMatch == nil {
		return r.rankDocuments(documents, nil)
	}
	hintRanking := r.rankDocuments(collectHintMatches(documents), nil)
	return r.mixRankings(r.rankDocuments(documents, hintRanking.indexCandidates(maxLiteralHintCandidates)), hintRanking)
}

// rankDocuments ranks the best passages of each of documents, and also those in requiredPassages.
func (r Ranker) rankDocuments(documents []*MatchedDocument, requiredPassages map[passageKey]int) *Ranking {
	ranking := &Ranking{documents: documents}
	termWeights := normalizeLength(computeTermWeights(documents...))
	setSiteNameMatches(documents)
	stage := r.getWeights().Lexical
	perDocument := make([][]Candidate, len(documents))
	for i, m := range documents {
		perDocument[i] = m.scorePassages(termWeights, stage.Passage, requiredPassages)
	}
	ranking.Candidates = slices.Concat(perDocument...)
	ranking.applySoftmax()
	ranking.updateMentionFeatures(stage.Passage)
	ranking.computeProbabilities(stage)
	return ranking
}

// The features of more than largePassageCount passages take tens of megabytes, so largeDocumentMutex serializes them.
const largePassageCount = 50_000

var largeDocumentMutex sync.Mutex

// scorePassages scores m's passages with termWeights and the feature weights, and returns the best
// maxCandidatesPerDocument, the boosted thread passages and those in requiredPassages.
func (m *MatchedDocument) scorePassages(termWeights, weights []float64, requiredPassages map[passageKey]int) []Candidate {
	if len(m.passages) > largePassageCount {
		largeDocumentMutex.Lock()
		defer largeDocumentMutex.Unlock()
	}
	features := m.computeFeatures(termWeights)
	scores := make([]float64, len(features))
	order := make([]int, 0, len(features))
	for i := range features {
		if !m.isLabel(i) {
			scores[i] = m.computeScore(&features[i], weights)
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	candidates := make([]Candidate, 0, min(len(order), maxCandidatesPerDocument))
	for rank, i := range order {
		_, isIncluded := requiredPassages[passageKey{m.passageList, i}]
		if rank < maxCandidatesPerDocument || m.thread.boosts[i] > 0 || isIncluded {
			candidates = append(candidates, Candidate{Source: m, Features: features[i], passage: i, score: scores[i]})
		}
	}
	return candidates
}

func (m *MatchedDocument) computeScore(features *Features, weights []float64) float64 {
	return features.Dot(weights) + math.Log(m.PriorOdds)
}

// computeProbabilities converts the candidates' scores to sorted probabilities, and computes the confidence with
// stage's weights.
func (r *Ranking) computeProbabilities(stage Stage) {
	r.applySoftmax()
	r.estimateConfidence(stage.Confidence)
	if r.boostAnswers() {
		r.normalizeAndSort()
	}
}

func (r *Ranking) applySoftmax() {
	logTotal := computeLogSumExp(r.Candidates)
	for i := range r.Candidates {
		r.Candidates[i].Probability = math.Exp(r.Candidates[i].score - logTotal)
	}
	r.normalizeAndSort()
}

// computeLogSumExp returns the logarithm of the total odds of candidates.
func computeLogSumExp(candidates []Candidate) float64 {
	maxScore := math.Inf(-1)
	for i := range candidates {
		maxScore = max(maxScore, candidates[i].score)
	}
	sum := 0.0
	for i := range candidates {
		sum += math.Exp(candidates[i].score - maxScore)
	}
	return maxScore + math.Log(sum)
}

// normalizeAndSort scales the probabilities to sum to 1, and sorts the candidates by them.
func (r *Ranking) normalizeAndSort() {
	sum := 0.0
	for i := range r.Candidates {
		sum += r.Candidates[i].Probability
	}
	order := make([]int, len(r.Candidates)) // sorts indexes, since swapping a Candidate copies all its features
	for i := range order {
		order[i] = i
		r.Candidates[i].Probability /= sum
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(r.Candidates[b].Probability, r.Candidates[a].Probability), a-b)
	})
	sorted := make([]Candidate, len(order))
	for i, index := range order {
		sorted[i] = r.Candidates[index]
	}
	r.Candidates = sorted
}

// SumDocumentProbability returns the probability that m contains the answer, if any document does.
func (r *Ranking) SumDocumentProbability(m *MatchedDocument) (sum float64) {
	for i := range r.Candidates {
		if r.Candidates[i].Source == m {
			sum += r.Candidates[i].Probability
		}
	}
	return sum
}

// FilterDocument returns the ranking of m's candidates alone.
func (r *Ranking) FilterDocument(m *MatchedDocument) *Ranking {
	filtered := &Ranking{documents: []*MatchedDocument{m}}
	for i := range r.Candidates {
		if r.Candidates[i].Source == m && r.Candidates[i].Probability > 0 {
			filtered.Candidates = append(filtered.Candidates, r.Candidates[i])
		}
	}
	filtered.normalizeAndSort()
	return filtered
}
