package model

import (
	"math"
	"slices"

	"webagentd/internal/research/model/kernel"
)

// Similarity contains cosine similarities between a passage and a question.
type Similarity struct {
	// Pooled is the cosine of the mean-pooled vectors: typically under 0.2 for unrelated texts, and over 0.5 for
	// related ones.
	Pooled float64
	// Tokens has, for each token of the question, the highest similarity to a token of the passage. A low value shows a
	// part of the question that the passage does not cover.
	Tokens []float32
}

// ComputeTokenStats returns the mean and the minimum of Tokens.
func (s Similarity) ComputeTokenStats() (mean, minimum float32) {
	if len(s.Tokens) == 0 {
		return 0, 0
	}
	for _, cosine := range s.Tokens {
		mean += cosine / float32(len(s.Tokens))
	}
	return mean, slices.Min(s.Tokens)
}

// questionEmbedding contains the embeddings of a question.
type questionEmbedding struct {
	meanVector   []float32     // the mean-pooled vector, normalized to length 1
	tokenVectors kernel.Matrix // one normalized column per token
	tokenCount   int
}

// copyQuestionEmbedding copies the embeddings of the last encoded text, whose length is tokens.
func (p *forwardPass) copyQuestionEmbedding(tokens int) *questionEmbedding {
	q := &questionEmbedding{meanVector: p.poolMean(tokens), tokenCount: tokens}
	p.normalizeRows(tokens)
	q.tokenVectors.Reshape(p.HiddenSize, roundUp(tokens, kernel.ColumnMultiple))
	q.tokenVectors.Transpose(p.hiddenStates)
	return q
}

// computeSimilarity compares q with the last encoded passage, whose length is tokens.
func (p *forwardPass) computeSimilarity(q *questionEmbedding, tokens int) Similarity {
	s := Similarity{Pooled: float64(computeDotProduct(q.meanVector, p.poolMean(tokens)))}
	p.normalizeRows(tokens)
	cosines := &p.attentionScores
	cosines.Reshape(p.hiddenStates.Rows, q.tokenVectors.Columns)
	p.kernels.MultiplyMatrices(*cosines, p.hiddenStates, q.tokenVectors)
	s.Tokens = slices.Clone(cosines.Row(0)[1 : q.tokenCount-1]) // omits the tokens [CLS] and [SEP]
	for i := 1; i < tokens; i++ {
		for j, cosine := range cosines.Row(i)[1 : q.tokenCount-1] {
			s.Tokens[j] = max(s.Tokens[j], cosine)
		}
	}
	return s
}

func (p *forwardPass) poolMean(tokens int) []float32 {
	sum := make([]float32, p.HiddenSize)
	for i := range tokens {
		for j, x := range p.hiddenStates.Row(i) {
			sum[j] += x
		}
	}
	normalizeVector(sum)
	return sum
}

func (p *forwardPass) normalizeRows(tokens int) {
	for i := range tokens {
		normalizeVector(p.hiddenStates.Row(i))
	}
}

func normalizeVector(vector []float32) {
	scale := float32(1 / math.Sqrt(float64(computeDotProduct(vector, vector))+1e-12))
	for i := range vector {
		vector[i] *= scale
	}
}

func computeDotProduct(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
