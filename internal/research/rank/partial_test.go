package rank

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDecodeWeightsRejectsUnknownAndMissingNames(t *testing.T) {
	for expected, replacement := range map[string][2]string{
		`unknown weight "inTitel"`:   {`"inTitle"`, `"inTitel"`},
		`lacks the weight "inTitle"`: {`"inTitle"`, `"inPage"`},
		`unknown table "extra"`:      {`"hinted":`, `"extra": {}, "hinted":`},
	} {
		_, err := decodeWeights(bytes.Replace(weightsFile, []byte(replacement[0]), []byte(replacement[1]), 1))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got the error %v, expected %q", err, expected)
		}
	}
}

func TestFindMissingLiterals(t *testing.T) {
	const text = "A `ValueError` is raised. Add py\\_typed to setup.py, call `update(x)`, or pass --force-all.\n" +
		"ERROR: could not\nserialize access."
	for question, expected := range map[string][]string{
		"ValueError: Chunk too big":                           {"ValueError: Chunk too big"},
		"does it ship py.typed?":                              {"py.typed"},
		`what does "slow start" mean for --force and maxIdle`: {"slow start", "maxIdle"},
		"ERROR: could not serialize access on my replica":     nil,
		"QuerySet.update() and `py_typed`, e.g. in 3.11":      nil,
		"what's the user's default":                           nil,
	} {
		if actual := FindMissingLiterals(question, text); !slices.Equal(actual, expected) {
			t.Errorf("FindMissingLiterals(%q) = %q, expected %q", question, actual, expected)
		}
	}
}

func FuzzFindMissingLiterals(f *testing.F) {
	f.Add("KeyError: 'a' in `b.c()` --d", "text")
	f.Fuzz(func(t *testing.T, question, text string) {
		for _, missing := range FindMissingLiterals(question, text) {
			if strings.TrimSpace(normalizeText(missing)) == "" {
				t.Errorf("%q has the empty literal %q", question, missing)
			}
		}
	})
}

// buildList returns count list items of which only the third is about gizmos.
func buildList(count int) (list string) {
	for i := range count {
		subject := fmt.Sprint("flock ", i)
		if i == 2 {
			subject = "gizmo"
		}
		list += fmt.Sprintf(
			"- The %s is moved to another meadow whenever the grass there has grown tall enough again.\n", subject)
	}
	return list
}

func TestSelectCompletesOrMarksList(t *testing.T) {
	shortListExcerpts := selectExcerpts(7000, matchContent("gizmo", buildList(12)))
	if len(shortListExcerpts) != 1 || strings.Count(shortListExcerpts[0].Text, "- The") != 12 ||
		shortListExcerpts[0].Truncation != (Truncation{}) {
		t.Errorf("a short list returned %+v", shortListExcerpts)
	}
	longListExcerpts := selectExcerpts(7000, matchContent("gizmo", buildList(100)))
	omitted := fmt.Sprint(100-strings.Count(longListExcerpts[0].Text, "- The"), " list items")
	if len(longListExcerpts) != 1 ||
		longListExcerpts[0].Truncation != (Truncation{AtStart: true, AtEnd: true, OmittedUnits: omitted}) {
		t.Errorf("a long list returned %+v", longListExcerpts)
	}
}

func TestSelectMarksCutCode(t *testing.T) {
	lines := strings.Repeat("total += step(1)\n", 400)
	actual := selectExcerpts(7000, matchContent("needle", "```go\n"+lines+"needle := find()\n"+lines+"```"))
	omitted := fmt.Sprint(800-strings.Count(actual[0].Text, "total"), " code lines")
	if len(actual) != 1 || actual[0].Truncation != (Truncation{AtStart: true, AtEnd: true, OmittedUnits: omitted}) {
		t.Errorf("got %+v", actual)
	}
}

func TestSelectIncludesParentItems(t *testing.T) {
	indent := func(text, prefix string) string {
		return prefix + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+prefix) + "\n"
	}
	unrelatedItems := strings.ReplaceAll(buildList(30), "gizmo", "herd")
	content := "- `HostConfig`: the options of a container that depend on the machine on which it is started.\n" +
		indent(unrelatedItems, "  ") + "  - `PortBindings`: maps the container's ports to ports of the machine.\n"
	actual := strings.Join(selectTexts("PortBindings", 7000, content), "\n")
	if !strings.Contains(actual, "HostConfig") || !strings.Contains(actual, "PortBindings") ||
		strings.Contains(actual, "flock 9") {
		t.Errorf("got %q", actual)
	}
}

func TestSelectOmitsPadding(t *testing.T) {
	const row = "| other %d | something else entirely, which takes up a whole row of this rather wide table |\n"
	table := "| Name | Default |\n| --- | --- |\n" + fmt.Sprintf(row, 1) +
		strings.Replace(fmt.Sprintf(row, 2), "other", "gizmo", 1) +
		fmt.Sprintf(row, 3)
	parameters := "`send(url, body)`\n\nSends the gizmo request to the server, and waits " +
		"until all of the response has arrived.\n\n" +
		"- **url** (*str*)\n- **body** (*bytes*)\n"
	listing := "## Source\n\n```\n" + strings.Repeat("total = total + step(total)\n", 100) +
		"gizmo.request()\n```\n\n## Guide\n\nA gizmo request is sent once."
	for content, unexpected := range map[string]string{table: "other 3", parameters: "bytes", listing: "gizmo.request"} {
		actual := strings.Join(selectTexts("gizmo request", 7000, buildFillerSections(10)+"## Usage\n\n"+content), "\n")
		if !strings.Contains(actual, "gizmo") || strings.Contains(actual, unexpected) {
			t.Errorf("expected no %q in %q", unexpected, actual)
		}
	}
}

func TestEnumerationReturnsSectionOrRemainder(t *testing.T) {
	content := "## Breaking changes\n\n"
	for i := range 20 {
		content += fmt.Sprintf("### Option %d\n\nThe option number %d now takes an object in place of a list of names.\n\n", i, i)
	}
	ranking := Ranker{}.RankLexical(matchContent("What are the breaking changes?", content+buildFillerSections(10)))
	if whole := ranking.Select(7000); len(whole) != 20 || ranking.FindOmittedParts(whole) != nil {
		t.Errorf("7000 characters returned %d excerpts", len(whole))
	}
	partial := ranking.Select(1000)
	remainder := ranking.FindOmittedParts(partial)
	if remainder == nil || remainder.PartCount != 20 || remainder.IncompleteCount != 20-len(partial) {
		t.Fatalf("%d excerpts have the remainder %+v", len(partial), remainder)
	}
	next := ranking.SuggestSections(partial, 10)[0]
	if next.Source.Document.Title(next.Section) != fmt.Sprint("Option ", len(partial)) {
		t.Errorf("after %d excerpts, the next section is %d", len(partial), next.Section)
	}
}
