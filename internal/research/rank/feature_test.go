package rank

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"webagentd/fetch/page"
	"webagentd/internal/text/document"
)

// TestFeaturesRaiseProbability ranks pairs of pages that differ in one feature, which must raise the odds by at least a
// sixth.
func TestFeaturesRaiseProbability(t *testing.T) {
	const question, line = "rotate signing key", "We rotate the signing key in spring, when the weather is fine and the nodes are quiet."
	const padding = "Sheep graze near the hedge until dusk falls over the valley, and rain rarely bothers them.\n\n"
	longPadding := strings.Repeat(padding, 8)
	text := func(content string) page.Page { return page.Page{Content: content} }
	for name, pair := range map[string][2]page.Page{
		"prose, not code":     {text(longPadding + line), text(longPadding + "```\n" + line + "\n```")},
		"prose, not a link":   {text(line), text("[" + line + "](https://a.example/b)")},
		"not back matter":     {text("## Weather\n\n" + line), text("## References\n\n" + line)},
		"not release notes":   {{Title: "Field notes", Content: line}, {Title: "Release notes", Content: line}},
		"not a history":       {{Title: "Field notes — Gizmo", Content: line}, {Title: "Changes — Gizmo", Content: line}},
		"words in the title":  {{Title: "Signing keys", Content: line}, {Title: "Spring work", Content: line}},
		"words in a heading":  {text("## Signing keys\n\n" + line), text("## Spring work\n\n" + line)},
		"opens its section":   {text("## A\n\n" + padding + "## B\n\n" + line), text("## A\n\n## B\n\n" + padding + line)},
		"early in the page":   {text(line + "\n\n" + longPadding), text(longPadding + line)},
		"words stand near":    {text("The signing key we rotate. " + padding), text("The signing " + strings.TrimSpace(padding) + " key, we rotate.")},
		"words are in order":  {text(strings.Replace(line, "the signing", "signing", 1)), text(strings.Replace(line, "rotate the signing key", "key signing rotate", 1))},
		"says what to do":     {text("You can" + line[2:]), text(line)},
		"the very words":      {text(line), text(strings.Replace(line, "rotate the signing key", "rotated the signed keys", 1))},
		"stands by itself":    {text("Ops" + line[2:]), text("They" + line[2:])},
		"leads to an example": {text(line + "\n\n```\nroll\n```\n\n" + padding), text(line + "\n\n" + padding + "```\nroll\n```")},
	} {
		higherRanked := Match(Query{Text: question}, document.Parse(&pair[0]), 7000)
		lowerRanked := Match(Query{Text: question}, document.Parse(&pair[1]), 7000)
		ranking := Ranker{}.RankLexical(lowerRanked, higherRanked)
		getMaxProbability := func(m *MatchedDocument) float64 {
			return ranking.Candidates[slices.IndexFunc(ranking.Candidates, func(c Candidate) bool { return c.Source == m })].Probability
		}
		if odds := getMaxProbability(higherRanked) / getMaxProbability(lowerRanked); odds < 7.0/6 {
			t.Errorf("%s multiplies the odds by %.2f", name, odds)
		}
	}
}

func TestSearchRankRaisesProbability(t *testing.T) {
	first, tenth := matchContent("gizmo", "A gizmo is a tool."), matchContent("gizmo", "A gizmo is a tool.")
	tenth.SearchRank = 9
	ranking := (Ranker{}).RankLexical(tenth, first)
	if ranking.SumDocumentProbability(first) < 2*ranking.SumDocumentProbability(tenth) {
		t.Errorf("the first result has the probability %.2f", ranking.SumDocumentProbability(first))
	}
}

func TestReferenceBoostsDefinition(t *testing.T) {
	const reference = "`unlink(path)`\n\nTakes one entry off the disk.\n\n`rmtree(path)`\n\nTakes all entries off the disk."
	guide := matchContent("wipe a folder from disk", "To wipe a folder from disk, call `shutil.rmtree()`.")
	definitions := matchContent("wipe a folder from disk", reference)
	if best := (Ranker{}).RankLexical(guide, definitions).FilterDocument(definitions).Candidates[0].Text(); !strings.Contains(
		best,
		"all entries",
	) {
		t.Errorf("the best definition is %q", best)
	}
}

func TestLinkBoostsTargetSection(t *testing.T) {
	const question, reference = "wipe a folder from disk", "## One\n\nTakes one entry off the disk.\n\n## Two\n\nTakes all entries off the disk."
	for id, expected := range map[string]string{"a": "one entry", "b": "all entries"} {
		guide := Match(Query{Text: question}, document.Parse(&page.Page{
			URL:     "https://a.example/guide",
			Content: "To wipe a folder from disk, see [this call](https://a.example/api#" + id + ").",
		}), 7000)
		definitions := Match(Query{Text: question}, document.Parse(&page.Page{
			URL:     "https://a.example/api",
			Content: reference,
			Anchors: []page.Anchor{{ID: "a"}, {ID: "b", Offset: strings.Index(reference, "## Two")}},
		}), 7000)
		if best := (Ranker{}).RankLexical(guide, definitions).FilterDocument(definitions).Candidates[0].Text(); !strings.Contains(
			best,
			expected,
		) {
			t.Errorf("#%s leads to %q", id, best)
		}
	}
}

func TestWeightsFileRoundTrips(t *testing.T) {
	if file, err := DefaultWeights().Encode(); err != nil || !bytes.Equal(file, weightsFile) {
		t.Errorf("weights.json names a feature that is gone, or was edited: run scripts/bench/run answers -fit (%v)", err)
	}
}

func TestSelectIncludesErrorContext(t *testing.T) {
	const section = "If the first updater commits, the second is rolled back with the " +
		"message\n\n```\nERROR: could not serialize access\n```\n\n" +
		"because it cannot change rows that were changed after it began, and that is so whatever the rows were.\n\n" +
		"An application that sees this should abort and try the whole thing again from the very beginning."
	actual := selectTexts(
		"could not serialize access",
		7000,
		buildFillerSections(30)+"## Levels\n\n"+section+"\n\n"+buildFillerSections(30),
	)
	if !slices.Equal(actual, []string{section}) {
		t.Errorf("got %q", actual)
	}
}

func TestSelectStopsAtLowDensity(t *testing.T) {
	var weakSections strings.Builder
	for i := range 200 {
		fmt.Fprintf(&weakSections,
			"## E%d\n\nCode %d means that a key of kind %d was not found in store %d, which is rare.\n\n", i, i, i, i)
	}
	actual := selectTexts("rotate the signing key", 7000, weakSections.String(),
		buildFillerSections(20)+"## Keys\n\nRotate the signing key with the keyring command.")
	if text := strings.Join(actual, "\n"); len(text) > 1000 || !strings.Contains(text, "keyring") {
		t.Errorf("got %d characters: %q", len(text), actual)
	}
}

func TestSelectRespectsLimit(t *testing.T) {
	blocks := []string{
		"## Gizmo keys",
		"**--key**",
		"A gizmo has a key:",
		"```\nkey gizmo\n```",
		"- key one",
		"| key | 鍵 |",
		"| --- | --- |",
		buildFillerSections(1),
		"is it a gizmo?",
	}
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(rapid.SampledFrom(blocks)).Draw(t, "blocks"), "\n\n")
		genre := rapid.SampledFrom([]page.Genre{"", page.Thread, page.Verbatim}).Draw(t, "genre")
		limit := rapid.IntRange(1, 600).Draw(t, "limit")
		ranking := Ranker{}.RankLexical(
			Match(Query{Text: "gizmo key"}, document.Parse(&page.Page{Content: content, Genre: genre}), limit),
		)
		size := 0
		for _, e := range ranking.Select(limit) {
			size += utf8.RuneCountInString(e.Text)
		}
		if size > limit || !(ranking.Confidence >= 0 && ranking.Confidence <= 1) {
			t.Fatalf("%d characters, with confidence %v", size, ranking.Confidence)
		}
	})
}

func TestProtocolVersionIsOneTerm(t *testing.T) {
	ranking := Ranker{}.RankLexical(matchContent("enable HTTP/2", "Pass 2 values to enable HTTP authentication."))
	if !slices.Equal(ranking.MissingWords, []string{"HTTP/2"}) {
		t.Errorf("missing are %q", ranking.MissingWords)
	}
}

func TestSelectKeepsPassageGroupWhole(t *testing.T) {
	const example = "```\nroll --all --now\n```"
	for name, group := range map[string]string{
		"in a quote":         "> To rotate the signing key, run this:\n>\n> ```\n> roll --all --now\n> ```",
		"cut in two by code": "For example,\n\n" + example + "\n\nwill rotate the signing key of each node that is up at that moment.",
	} {
		// The first passage is the most probable, so addContext does not extend this one.
		page := "## Rotate the signing key\n\nRotate the signing key each spring.\n\n" + buildFillerSections(20) +
			"## Nodes\n\n" + group + "\n\n" + buildFillerSections(20)
		if actual := selectTexts("rotate signing key", 7000, page); !slices.Contains(actual, group) {
			t.Errorf("%s: got %q", name, actual)
		}
	}
}

func TestPassageGroupAcrossCodeIsBounded(t *testing.T) {
	const example = "```\nroll --all --now\n```\n\n"
	for text, expected := range map[string]string{
		strings.Repeat(example+"or, on the next machine in the row,\n\n", 500): "next machine",
		example + "and, once every machine in the row has said that it has the new key, " +
			"these will follow:\n\n- The first step.": "these will follow",
	} {
		m := matchContent("steps", "Run\n\n"+text)
		if last := (&Candidate{Source: m, passage: len(m.passages) - 1}).Text(); !strings.Contains(last, expected) ||
			len(last) > 400 {
			t.Errorf("expected %q in a short group, got %d bytes: %.120q", expected, len(last), last)
		}
	}
}

func TestSelectSkipsUninformativeGroups(t *testing.T) {
	for _, uninformative := range []string{"None", "The ways to rotate a signing key are these:", "- [Rotate the signing key](#top)"} {
		const answer = "Rotate the signing key each spring, with the roll command."
		p := &page.Page{URL: "https://a.example/", Anchors: []page.Anchor{{ID: "top"}}}
		p.Content = "## Rotate the signing key\n\n" + answer + "\n\n## Signing key calls\n\n" + uninformative + "\n\n" + buildFillerSections(
			20,
		)
		actual := selectExcerpts(7000, Match(Query{Text: "rotate signing key"}, document.Parse(p), 7000))
		if len(actual) != 1 ||
			actual[0].Text != answer {
			t.Errorf("with %q, got %d excerpts", uninformative, len(actual))
		}
	}
}

func TestSortByRelevance(t *testing.T) {
	sparseDocument := &MatchedDocument{}
	denseDocument := &MatchedDocument{}
	longText := strings.Repeat("x", 1000)
	excerpts := []Excerpt{
		{
			SectionRef:  SectionRef{Source: sparseDocument},
			Text:        longText,
			Probability: 0.01,
		},
		{SectionRef: SectionRef{Source: sparseDocument}, Text: longText, Probability: 0.4},
		{SectionRef: SectionRef{Source: denseDocument}, Text: longText[:300], Probability: 0.3},
		{SectionRef: SectionRef{Source: &MatchedDocument{}}, Text: longText[:100], Probability: 0.05},
	}
	if actual := SortByRelevance(excerpts); !slices.Equal(actual, []Excerpt{excerpts[2], excerpts[0], excerpts[1], excerpts[3]}) {
		t.Errorf("the probabilities are %v, %v, %v, %v",
			actual[0].Probability, actual[1].Probability, actual[2].Probability, actual[3].Probability)
	}
}
