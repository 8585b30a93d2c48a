package rank

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/research/model"
	"webagentd/internal/text/document"
)

// fakeScorer returns a high similarity for the passages that contain answer.
type fakeScorer struct {
	answer      string
	err         error
	scoredCount int
}

func (*fakeScorer) IsReady(string) bool { return true }

func (s *fakeScorer) Score(_ context.Context, _ string, passages []string) (scores []model.Similarity, err error) {
	for _, passage := range passages {
		cosine := 0.1 + 0.6*float64(boolToFloat(strings.Contains(passage, s.answer)))
		scores = append(scores, model.Similarity{Pooled: cosine, Tokens: []float32{float32(cosine), float32(cosine / 2)}})
	}
	s.scoredCount += len(passages)
	return scores, s.err
}

func matchContent(question, content string) *MatchedDocument {
	return Match(Query{Text: question}, document.Parse(&page.Page{Content: content}), 7000)
}

func TestRerankFindsPassageWithoutSharedWords(t *testing.T) {
	const answer = "Pass the hush flag, and nothing more is shown."
	m := matchContent("muzzle chatty daemons", buildFillerSections(5)+"## Options\n\n"+answer+"\n\n"+buildFillerSections(5))
	if actual := selectExcerpts(1000, m); len(actual) > 0 {
		t.Fatalf("the lexical ranking selected %+v", actual)
	}
	scorer := &fakeScorer{answer: "hush flag"}
	ranker := Ranker{Scorer: scorer}
	ranking := ranker.Rank(t.Context(), m)
	if actual := ranking.Select(1000); len(actual) != 1 || actual[0].Text != answer || !ranking.HasSemanticAnswer() {
		t.Errorf("got %+v", actual)
	}
	read := scorer.scoredCount
	ranker.Rank(t.Context(), m)
	if scorer.scoredCount != read {
		t.Errorf("%d passages were scored twice", scorer.scoredCount-read)
	}
}

func TestTokenZScoreIgnoresCommonToken(t *testing.T) {
	m := &MatchedDocument{
		similarities: map[int]model.Similarity{0: {Tokens: []float32{0.9, 0.2}}, 1: {Tokens: []float32{0.9, 0.6}}},
	}
	shortlist := []Candidate{{Source: m, passage: 0}, {Source: m, passage: 1}}
	addTokenZScores(shortlist)
	for i, expected := range []float64{-0.2 / 0.22 / 2, 0.2 / 0.22 / 2} {
		if actual := float64(shortlist[i].Features[tokenZScore]); !(math.Abs(actual-expected) < 1e-4) {
			t.Errorf("passage %d has the z-score %v, expected %v", i, actual, expected)
		}
	}
}

func TestRerankBoostsNeighborInSameSection(t *testing.T) {
	neighbor := strings.Repeat("The default is off, and a restart is required. ", 4) + "That is all."
	buildSection := func(flag string) string {
		return "## Option\n\n" + strings.Repeat(
			"Pass the "+flag+" flag, and the output changes. ",
			5,
		) + "\n\n" + neighbor + "\n\n"
	}
	content := buildSection("hush") + buildSection("spin") + buildFillerSections(5)
	ranking := Ranker{Scorer: &fakeScorer{answer: "hush flag"}}.Rank(t.Context(), matchContent("muzzle daemons", content))
	var zScores []float32
	for _, c := range ranking.Candidates {
		if c.Text() == neighbor {
			zScores = append(zScores, c.Features[previousTokenZScore])
		}
	}
	if len(zScores) != 2 || zScores[0] <= 0 || zScores[1] != 0 {
		t.Errorf("the neighbors have the previousTokenZScore %v, expected a positive one and then 0", zScores)
	}
}

func TestRerankCorrectsConfidentLexicalRanking(t *testing.T) {
	const answer = "A failed request is sent again three times under this policy."
	m := matchContent("retry policy",
		buildFillerSections(100)+"## Retry policy\n\nThe retry policy has its own chapter.\n\n## Failures\n\n"+answer)
	if lexical := (Ranker{}).RankLexical(m); lexical.Confidence < 0.9 {
		t.Fatalf("the lexical confidence is only %v", lexical.Confidence)
	}
	scorer := &fakeScorer{answer: "sent again"}
	ranking := Ranker{Scorer: scorer}.Rank(t.Context(), m)
	if scorer.scoredCount != minShortlistSize || !ranking.HasSemanticAnswer() {
		t.Errorf("the Scorer received %d passages, expected %d with the answer", scorer.scoredCount, minShortlistSize)
	}
}

func TestRerankScoresMorePassagesOfAmbiguousRanking(t *testing.T) {
	scorer := &fakeScorer{}
	Ranker{Scorer: scorer}.Rank(t.Context(), matchContent("sheep", buildFillerSections(100)))
	if scorer.scoredCount != maxShortlistSize {
		t.Errorf("the Scorer received %d passages, expected %d", scorer.scoredCount, maxShortlistSize)
	}
}

func TestRerankBoostsDefinitionThatSemanticMatchMentions(t *testing.T) {
	const guide = "## Guide\n\nCall `hush`, and nothing more is shown.\n\n"
	const definitions = "## spin\n\nTakes no arguments.\n\n## hush\n\nTakes no arguments.\n\n"
	// The guide is in the shortlist, but not among the lexical candidates whose mentions are counted.
	content := buildFillerSections(maxMentionCandidates+2) + guide + definitions
	m := matchContent("muzzle chatty daemons", content)
	computeOdds := func(ranking *Ranking) float64 {
		probabilities := map[string]float64{}
		for _, c := range ranking.Candidates {
			probabilities[m.getSectionName(c.section())] = c.Probability
		}
		return probabilities["hush"] / probabilities["spin"]
	}
	lexicalOdds := computeOdds(Ranker{}.RankLexical(m))
	semanticOdds := computeOdds(Ranker{Scorer: &fakeScorer{answer: "nothing more"}}.Rank(t.Context(), m))
	if lexicalOdds > 1.1 || semanticOdds < 2 {
		t.Errorf("the odds of the mentioned definition are %v without the Scorer and %v with it", lexicalOdds, semanticOdds)
	}
}

func TestScorerErrorAddsCaveat(t *testing.T) {
	for err, caveats := range map[error]int{model.ErrDisabled: 0, errors.New("the file is damaged"): 1} {
		ranking := Ranker{Scorer: &fakeScorer{err: err}}.Rank(t.Context(), matchContent("sheep", buildFillerSections(5)))
		if len(ranking.Caveats()) != caveats || len(ranking.Select(1000)) == 0 {
			t.Errorf("the error %v produced the caveats %q", err, ranking.Caveats())
		}
	}
}
