package rank

import (
	"fmt"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/text/document"
)

// selectWithHints returns the ranking of content for question and hints, its excerpts within limit, and their text.
func selectWithHints(content string, limit int, question string, hints ...string) (*Ranking, []Excerpt, string) {
	d := document.Parse(&page.Page{Content: buildFillerSections(20) + content + buildFillerSections(20)})
	ranking := Ranker{}.RankLexical(Match(Query{Text: question, Hints: hints}, d, limit))
	excerpts := ranking.Select(limit)
	var text strings.Builder
	for _, e := range SortByRelevance(excerpts) {
		text.WriteString(e.Text + "\n")
	}
	return ranking, excerpts, text.String()
}

func TestSelectIncludesDefinitionOfEachRequestedName(t *testing.T) {
	content := "## retry_delay\n\nIt is 4 seconds unless set.\n\n## queue_depth\n\n" +
		strings.Repeat("Jobs beyond it are rejected with an error. ", 4) + "\n\n- The default is 100 unless set.\n\n"
	for i := range 40 {
		content += fmt.Sprintf("## Gizmo defaults %d\n\nThe defaults of retry_delay and queue_depth suit gizmo "+
			"number %d, and how many jobs wait depends on them.\n\n", i, i)
	}
	for question, hints := range map[string][]string{
		"gizmo defaults of retry_delay and queue_depth":            nil,
		"what is the gizmo default delay, and how many jobs wait?": {"retry_delay", "queue_depth"},
	} {
		_, _, text := selectWithHints(content, 1000, question, hints...)
		if !strings.Contains(text, "4 seconds") || !strings.Contains(text, "100 unless") {
			t.Errorf("%q returned:\n%s", question, text)
		}
	}
}

func TestExhaustiveQueryIncludesOrCountsSiblingDefinitions(t *testing.T) {
	content := "## Arguments\n\nThe removal option of a gizmo has these values.\n\n"
	for _, name := range []string{"CASCADE", "PROTECT", "NULLIFY", "IGNORE", "ARCHIVE"} {
		content += "**" + name + "**\n\nValue " + strings.ToLower(name[:3]) + " applies to each row in turn.\n\n"
	}
	content = strings.Replace(content, "Value cas", "The usual gizmo removal option", 1)
	const question = "what are all the removal options of a gizmo?"
	ranking, excerpts, text := selectWithHints(content, 7000, question, "CASCADE", "PROTECT")
	if !strings.Contains(text, "Value ign") || !strings.Contains(text, "Value arc") || ranking.FindOmittedParts(excerpts) != nil {
		t.Errorf("got:\n%s", text)
	}
	ranking, excerpts, text = selectWithHints(content, 260, question, "CASCADE", "PROTECT")
	if remainder := ranking.FindOmittedParts(excerpts); remainder == nil || remainder.PartCount != 5 {
		t.Errorf("the remainder is %+v for:\n%s", remainder, text)
	}
}

func TestExhaustiveQueryIncludesWholeBestSection(t *testing.T) {
	content := "## Section seven\n\nThe gizmo journal modes control its journal.\n\n" +
		strings.Repeat("This sentence only makes the section longer than the context of a passage. ", 12) +
		"\n\nPERSIST overwrites the header.\n\n"
	if _, _, text := selectWithHints(content, 7000, "what are all the gizmo journal modes?"); !strings.Contains(text, "PERSIST") {
		t.Errorf("got:\n%s", text)
	}
}

func TestExcerptThatEndsBeforeItsSectionIsMarked(t *testing.T) {
	content := "## Keys\n\nRotate the signing key each spring.\n\n" + strings.Repeat("Unrelated words follow here. ", 60) + "\n\n"
	_, excerpts, text := selectWithHints(content, 200, "rotate signing key")
	if len(excerpts) != 1 || !excerpts[0].Truncation.AtEnd {
		t.Errorf("the end of %q is not marked", text)
	}
}

func TestLabeledPartsOfASectionStayInPageOrder(t *testing.T) {
	content := "## Force encryption\n\n### Description:\n\nClients must use encryption.\n\n" +
		"### Solution:\n\nForce encryption with a permanent redirect.\n\n"
	_, _, text := selectWithHints(content, 7000, "force encryption with a redirect")
	if !strings.HasPrefix(text, "Clients must") {
		t.Errorf("got:\n%s", text)
	}
}

func TestErrorLiteralEndsWithItsSentence(t *testing.T) {
	for question, expected := range map[string]string{
		"Git says fatal: refusing to merge histories. How do I fix it?": "fatal: refusing to merge histories",
		"It logs AH01630: client denied by server. What is the fix?":    "AH01630: client denied by server",
		"ValueError: no module a.b found":                               "ValueError: no module a.b found",
	} {
		if actual := FindMissingLiterals(question, ""); len(actual) != 1 || actual[0] != expected {
			t.Errorf("%q has the literals %q", question, actual)
		}
	}
}
