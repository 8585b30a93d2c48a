package rank

import (
	"context"
	"errors"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/model"
	"webagentd/internal/text/markdown"
)

// A Scorer measures the semantic similarity of passages to a question.
type Scorer interface {
	// IsReady reports, without loading the model, whether Score is likely to succeed for question.
	IsReady(question string) bool
	// Score returns the Similarity of each of passages to question. The error model.ErrSkipped needs no caveat.
	Score(ctx context.Context, question string, passages []string) ([]model.Similarity, error)
}

const (
	// multiPageShortlistSize is the number of candidates that the Scorer scores in a ranking of several documents.
	multiPageShortlistSize = 48
	// minShortlistSize and maxShortlistSize bound that number for one document.
	minShortlistSize = 24
	maxShortlistSize = 96
	// minShortlistProbability is the lexical probability from which a candidate after minShortlistSize is scored.
	minShortlistProbability = 0.001
	// maxScorerChars is the maximum length of a passage's text for the Scorer.
	maxScorerChars = 420
)

// Rerank returns RerankSemantic's result for lexical, or lexical itself if it is confirmed by its hints. A high
// confidence alone does not skip the Scorer, because a passage can repeat the question's words without answering it.
func (r Ranker) Rerank(ctx context.Context, lexical *Ranking) *Ranking {
	if len(lexical.Candidates) == 0 || lexical.isConfirmedByHints() {
		return lexical
	}
	return r.RerankSemantic(ctx, lexical)
}

// RerankSemantic rescores the shortlist of lexical with r.Scorer, if that is not nil. It preserves
// the shortlist's total probability, and then recounts the mentions and links in the new top candidates.
func (r Ranker) RerankSemantic(ctx context.Context, lexical *Ranking) *Ranking {
	if r.Scorer == nil || len(lexical.Candidates) == 0 || !r.Scorer.IsReady(lexical.query().Text) {
		return lexical
	}
	if lexical.hintRanking != nil {
		return r.mixRankings(r.RerankSemantic(ctx, lexical.textRanking), lexical.hintRanking)
	}
	ranking := *lexical
	ranking.Candidates = slices.Clone(lexical.Candidates)
	shortlist := ranking.getShortlist()
	if err := r.computeSimilarities(ctx, shortlist); err != nil {
		if ctx.Err() == nil && !errors.Is(err, model.ErrSkipped) {
			ranking.scorerError = err
		}
		return &ranking
	}
	addSemanticFeatures(shortlist)
	stage := r.getWeights().Semantic
	lexicalTotal := computeLogSumExp(shortlist)
	for i := range shortlist {
		c := &shortlist[i]
		c.score = c.Source.computeScore(&c.Features, stage.Passage)
	}
	shift := lexicalTotal - computeLogSumExp(shortlist)
	for i := range shortlist {
		shortlist[i].score += shift
	}
	ranking.applySoftmax()
	ranking.updateMentionFeatures(r.getWeights().Lexical.Passage)
	ranking.computeProbabilities(stage)
	return &ranking
}

// getShortlist returns the prefix of r.Candidates that the Scorer scores. For one document, it is longer if the lexical
// probability is spread over many candidates, because the answer is then more likely to have a low rank.
func (r *Ranking) getShortlist() []Candidate {
	if len(r.documents) > 1 {
		return r.Candidates[:min(len(r.Candidates), multiPageShortlistSize)]
	}
	shortlist := r.Candidates[:min(len(r.Candidates), maxShortlistSize)]
	for len(shortlist) > minShortlistSize && shortlist[len(shortlist)-1].Probability < minShortlistProbability {
		shortlist = shortlist[:len(shortlist)-1]
	}
	return shortlist
}

// computeSimilarities calls the Scorer for the candidates in shortlist whose similarity is not cached.
func (r Ranker) computeSimilarities(ctx context.Context, shortlist []Candidate) error {
	var uncached []*Candidate
	var texts []string
	for i := range shortlist {
		c := &shortlist[i]
		if _, isCached := c.Source.similarities[c.passage]; !isCached {
			uncached = append(uncached, c)
			texts = append(texts, c.Source.formatForScorer(c.passage))
		}
	}
	if len(uncached) == 0 {
		return nil
	}
	similarities, err := r.Scorer.Score(ctx, uncached[0].Source.query.Text, texts)
	if err != nil {
		return err
	}
	for i, c := range uncached {
		c.Source.similarities[c.passage] = similarities[i]
	}
	return nil
}

// formatForScorer returns the group of passage i as plain text, after the page's title and the nearest headings.
func (m *MatchedDocument) formatForScorer(i int) string {
	const maxHeadings, maxHeadingChars = 2, 60
	d := m.Document
	path := d.Path(m.passages[i].SectionIndex)
	path = path[max(len(path)-maxHeadings, 0):]
	if title, _, _ := strings.Cut(d.PageTitle, " — "); title != "" && !slices.Contains(path, title) {
		path = slices.Insert(path, 0, title)
	}
	var text strings.Builder
	for _, title := range path {
		text.WriteString(textutil.Truncate(title, maxHeadingChars) + ": ")
	}
	for _, member := range m.listPassageGroup(i) {
		p := m.passages[member]
		source := textutil.TakePrefix(d.Text[p.Start:p.End], 4*maxScorerChars)
		plainText := markdown.ToPlainText(strings.ReplaceAll(source, "```", ""))
		if member < i {
			plainText = textutil.Truncate(plainText, maxScorerChars/2)
		}
		text.WriteString(plainText + " ")
	}
	return textutil.TakePrefix(text.String(), maxScorerChars)
}

const (
	minRelatedCosine = 0.35 // the minimum cosine for selecting a passage that contains no query term
	minTopicCosine   = 0.5  // the minimum cosine for HasSemanticMatch
	minAnswerCosine  = 0.6  // the minimum cosine for HasSemanticAnswer
)

// HasSemanticMatch reports whether the Scorer found a passage on the query's subject.
func (r *Ranking) HasSemanticMatch() bool { return r.anyExceedsCosine(minTopicCosine) }

// HasSemanticAnswer reports whether the Scorer found a passage that probably answers the query.
func (r *Ranking) HasSemanticAnswer() bool { return r.anyExceedsCosine(minAnswerCosine) }

func (r *Ranking) anyExceedsCosine(cosine float64) bool {
	return slices.ContainsFunc(r.Candidates, func(c Candidate) bool { return c.exceedsCosine(cosine) })
}

func (c *Candidate) exceedsCosine(cosine float64) bool {
	return c.IsReranked && c.Source.similarities[c.passage].Pooled > cosine
}

// Caveats returns a caveat if the Scorer failed, so that the ranking is only lexical.
func (r *Ranking) Caveats() []string {
	if r.scorerError == nil {
		return nil
	}
	failure := errcode.AsError(r.scorerError)
	return []string{strings.TrimSuffix("Passages were chosen by words alone: "+failure.Message+"; "+failure.Hint, "; ")}
}
