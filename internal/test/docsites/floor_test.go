package docsites

import (
	"slices"
	"testing"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/model"
	"webagentd/internal/research/rank"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// TestExploreQuality asserts lower bounds on three small sites. A failure indicates a ranking regression, or weights
// that need `scripts/bench/run answers -fit`.
func TestExploreQuality(t *testing.T) {
	sites := map[string]*Site{}
	for _, p := range Packages {
		if p.Site == "flask" || p.Site == "git" || p.Site == "pytest" {
			sites[p.Site] = p.Open(t, "/", t.TempDir())
		}
	}
	t.Run("lexical", func(t *testing.T) { assertQuality(t, sites, rank.Ranker{}, 29, 46) })
	t.Run("with terms", func(t *testing.T) { assertTermsQuality(t, sites) })
	t.Run("with the model", func(t *testing.T) {
		pool := model.NewPool(t.TempDir(), model.DefaultRelease)
		defer pool.Close()
		scorer := pool.Scorer(testkit.RequireModel(t))
		if err := scorer.CheckAvailable(); err != nil {
			t.Skip(err)
		}
		assertQuality(t, sites, rank.Ranker{Scorer: scorer}, 36, 48)
	})
}

func assertTermsQuality(t *testing.T, sites map[string]*Site) {
	const minHitsAt2000Chars = 48
	var answerableCount, hitCountAt2000Chars int
	for _, q := range slices.Concat(LoadQuestions(t, "first"), LoadQuestions(t, "second")) {
		if sites[q.Set] != nil && !q.IsUnanswerable() {
			reply, err := sites[q.Set].NewExplorer().Explore(t.Context(), api.ExploreRequest{Query: q.Question, Terms: q.Terms})
			testkit.RequireNoError(t, err)
			answerableCount++
			testkit.CountIf(&hitCountAt2000Chars, q.IsAnsweredBy(textutil.TakePrefix(JoinFindings(reply), 2000)))
		}
	}
	if hitCountAt2000Chars < minHitsAt2000Chars {
		t.Errorf("%d of %d answers are in 2,000 characters; expected at least %d", hitCountAt2000Chars, answerableCount,
			minHitsAt2000Chars)
	}
}

func assertQuality(t *testing.T, sites map[string]*Site, ranker rank.Ranker, minHitsAt1000Chars, minHitsAt4000Chars int) {
	var answerableCount, hitCountAt1000Chars, hitCountAt4000Chars, notGoodCount, unanswerableCount, unanswerableNotGoodCount, chars int
	for _, q := range slices.Concat(LoadQuestions(t, "first"), LoadQuestions(t, "second")) {
		if sites[q.Set] == nil {
			continue
		}
		explorer := sites[q.Set].NewExplorer()
		explorer.Ranker = ranker
		reply, err := explorer.Explore(t.Context(), api.ExploreRequest{Query: q.Question})
		testkit.RequireNoError(t, err)
		if q.IsUnanswerable() {
			unanswerableCount++
			testkit.CountIf(&unanswerableNotGoodCount, reply.Evidence != api.EvidenceGood)
			continue
		}
		text := JoinFindings(reply)
		answerableCount++
		chars += len(text)
		testkit.CountIf(&hitCountAt1000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 1000)))
		testkit.CountIf(&hitCountAt4000Chars, q.IsAnsweredBy(textutil.TakePrefix(text, 4000)))
		testkit.CountIf(&notGoodCount, reply.Evidence != api.EvidenceGood)
	}
	t.Logf(
		"of %d answers, %d are in 1,000 characters, %d in 4,000, and %d are not `good`; %d of %d "+
			"unanswerable questions are not `good`; a reply has %d characters",
		answerableCount,
		hitCountAt1000Chars,
		hitCountAt4000Chars,
		notGoodCount,
		unanswerableNotGoodCount,
		unanswerableCount,
		chars/answerableCount,
	)
	if hitCountAt1000Chars < minHitsAt1000Chars || hitCountAt4000Chars < minHitsAt4000Chars || notGoodCount > 15 ||
		unanswerableNotGoodCount < 14 ||
		chars/answerableCount > 3600 {
		t.Error("one of the logged counts is outside its limit")
	}
}
