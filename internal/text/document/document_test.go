package document

import (
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

func listSectionPaths(d *Document) (paths []string) {
	for i := 1; i < len(d.Sections); i++ {
		paths = append(paths, strings.Join(d.Path(i), "/"))
	}
	return paths
}

func TestParseBuildsSectionTree(t *testing.T) {
	const text = "Guide\n=====\n\n## Use [it](https://example.com/a) ##\n\n```sh\n# a comment\n```\n\n- step\n  ~~~\n  # another\n  ~~~\n\n" +
		"**-n**\n\n**--count**\n\nHow many.\n\n**Note**\n\nNot many.\n\n## C#\n\n#hashtag\n"
	expected := []string{"Guide", "Guide/Use it", "Guide/Use it/-n, --count", "Guide/C#"}
	if actual := listSectionPaths(Parse(&page.Page{Content: text})); !slices.Equal(actual, expected) {
		t.Errorf("sections are %q, expected %q", actual, expected)
	}
	if actual := listSectionPaths(Parse(&page.Page{Content: "# a comment\nx = 1\n", Genre: page.Verbatim})); actual != nil {
		t.Errorf("source code has sections %q", actual)
	}
	const paragraph = "A sender that gets no answer in time tries again, up to three times in all.\n"
	plainText := "4. Sending\n\n4.1. Retry limits\n\n   " + paragraph + "Results\n" + paragraph + "\nJane Doe\nLeeds\n"
	expected = []string{"4. Sending", "4. Sending/4.1. Retry limits", "Results"}
	if actual := listSectionPaths(Parse(&page.Page{Content: plainText, Genre: page.Verbatim})); !slices.Equal(actual, expected) {
		t.Errorf("plain text has sections %q, expected %q", actual, expected)
	}
}

func TestBoldSynopsisStartsDefinition(t *testing.T) {
	for line, expected := range map[string]string{
		`**[keep alive](#keep)** [ except \<network> ] [ if-none ]`: "keep alive [ except <network> ] [ if-none ]",
		`**table** {ip | text} size \<size>`:                        "table {ip | text} size <size>",
		`**header**([\<name>]) : text`:                              "header([<name>]) : text",
		`**port** : integer`:                                        "port : integer",
		`**--color**[=*when*]`:                                      "--color[=when]",
		`**--depth**=\<n>`:                                          "--depth=<n>",
		`**loud** (deprecated)`:                                     "loud (deprecated)",

		`**type**: boolean`:                         "quiet",
		`**Default** : none`:                        "quiet",
		`**see also:** [loud]`:                      "quiet",
		`**chmod**(1), **chown**(1)`:                "quiet",
		`**open**(path) fails if there is no file`:  "quiet",
		`**open**(path) fails.`:                     "quiet",
		`**never** [do this](https://a.example/no)`: "quiet",
		`**required** (since version 2)`:            "quiet",
	} {
		d := Parse(&page.Page{Content: "**quiet**\n\nSays less.\n\n" + line + "\n\nMore text."})
		if actual := d.Title(d.SectionAt(len(d.Text) - 1)); actual != expected {
			t.Errorf("the text after %s belongs to %q, expected %q", line, actual, expected)
		}
	}
}

func TestQuotedTermTitleOmitsQuoteMarkers(t *testing.T) {
	const text = "> **mode**\n>\n> How to check."
	d := Parse(&page.Page{Content: text, Definitions: []page.Span{{End: len(text)}}})
	if actual := listSectionPaths(d); !slices.Equal(actual, []string{"mode"}) {
		t.Errorf("sections are %q", actual)
	}
}

func TestDefinitionsNestAndEnd(t *testing.T) {
	const class, method, after = "`class Pool`\n\nHolds workers.\n\n", "`close()`\n\nStops them.", "\n\nPools are slow."
	end := len(class + method)
	d := Parse(&page.Page{Content: class + method + after, Definitions: []page.Span{{Start: len(class), End: end}, {End: end}}})
	if actual, expected := listSectionPaths(d), []string{"class Pool", "class Pool/close()"}; !slices.Equal(actual, expected) {
		t.Errorf("sections are %q, expected %q", actual, expected)
	}
	if section := d.SectionAt(end + 5); section != 0 {
		t.Errorf("text after the definitions belongs to %q", d.Path(section))
	}
}

func TestLongParagraphsSplitAtSentenceBoundaries(t *testing.T) {
	const filler = "This goes on for a while, so that the part can stand alone."
	expected := []string{
		"Sheep graze. " + filler + " Some drivers, e.g. Postgres and the one by J. Smith, call `a. B` first, as Fig. 3 shows. " + filler,
		"Version 1.2 does that too (twice). " + filler + " Does any other driver do the same thing when it starts up, or stops?",
		"Goats climb. " + filler + " " + filler,
	}
	d := Parse(&page.Page{Content: strings.Join(expected, " ")})
	var actual []string
	for _, p := range d.Passages(7000) {
		actual = append(actual, d.Text[p.Start:p.End])
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("passages are %q", actual)
	}
}

func TestHeadingsInContainersEndWithTheirContainer(t *testing.T) {
	const text = "## Setup\n\n1. ### Install\n\n   Run it.\n2. Wait.\n\n> [!NOTE]\n> ## Caution\n>\n> Slow.\n\nDone.\n\n" +
		"<!--\n## Draft\n\n-->\n\n## Use"
	d := Parse(&page.Page{Content: text})
	expected := []string{"Setup", "Setup/Install", "Setup/Caution", "Use"}
	if actual := listSectionPaths(d); !slices.Equal(actual, expected) {
		t.Errorf("sections = %q, expected %q", actual, expected)
	}
	for sentence, expected := range map[string]string{"Run it": "Install", "Wait": "Setup", "Slow": "Caution", "Done": "Setup"} {
		if actual := d.Title(d.SectionAt(strings.Index(text, sentence))); actual != expected {
			t.Errorf("%q is in section %q, expected %q", sentence, actual, expected)
		}
	}
}

func TestPassagesOfNestedItemsHaveParents(t *testing.T) {
	description := strings.Repeat(" word", 20)
	text := "- retry" + description + "\n  - backoff" + description + "\n    - max" + description + "\n- name" + description
	var parents []int
	for _, passage := range Parse(&page.Page{Content: text}).Passages(7000) {
		parents = append(parents, passage.ParentIndex)
		if !passage.IsItem {
			t.Errorf("%q is not an item", text[passage.Start:passage.End])
		}
	}
	if expected := []int{-1, 0, 1, -1}; !slices.Equal(parents, expected) {
		t.Errorf("parents = %v, expected %v", parents, expected)
	}
}
