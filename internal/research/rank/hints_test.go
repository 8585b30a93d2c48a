package rank

import (
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/text/document"
)

const hintManual = "## Quiet mode\n\nThe server writes fewer log messages in quiet mode.\n\n" +
	"## max_upload_size\n\nThe `max_upload_size` setting limits the body of a request to the server. " +
	"A larger upload fails with `UploadTooLarge`.\n\n" +
	"## UploadTooLarge\n\nThe server raises `UploadTooLarge` for a request above `max_upload_size`.\n\n" +
	"## -d, --delete\n\nRemoves the listed branches from the mirror.\n\n" +
	"## --list\n\nPrints the branches of the mirror.\n\n"

func rankHintManual(question string, hints ...string) *Ranking {
	d := document.Parse(&page.Page{Content: buildFillerSections(30) + hintManual + buildFillerSections(30)})
	return Ranker{}.RankLexical(Match(Query{Text: question, Hints: hints}, d, 7000))
}

func TestIrrelevantHintsKeepRankingAndConfidence(t *testing.T) {
	for _, question := range []string{"make the server write fewer log messages", "server request timeout"} {
		plainRanking := rankHintManual(question)
		hintedRanking := rankHintManual(question, "--delete", "--list")
		if hintedRanking.Candidates[0].Text() != plainRanking.Candidates[0].Text() ||
			hintedRanking.Confidence > plainRanking.Confidence+0.1 {
			t.Errorf("%q: hints changed the confidence from %.2f to %.2f, with the top passage %q",
				question, plainRanking.Confidence, hintedRanking.Confidence, hintedRanking.Candidates[0].Text())
		}
	}
}

func TestHintRelevanceSeparatesSubjects(t *testing.T) {
	const question = "limit the size of a request body"
	relevant := rankHintManual(question, "max_upload_size").HintRelevance
	irrelevant := rankHintManual(question, "--delete").HintRelevance
	if relevant < 0.8 || irrelevant > 0.2 {
		t.Errorf("the relevances are %.2f and %.2f; expected at least 0.8 and at most 0.2", relevant, irrelevant)
	}
}

func TestHintWithCommandMatchesItsFlag(t *testing.T) {
	best := rankHintManual("get rid of branches on the mirror", "gizmo push --delete").Candidates[0]
	if !strings.HasPrefix(best.Text(), "Removes") || best.Features[startsFirstHintDefinition] != 1 {
		t.Errorf("the top passage is %q", best.Text())
	}
}
