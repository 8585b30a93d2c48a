package versions

import (
	"fmt"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

func newChangelogPage(genre page.Genre, format string) *page.Page {
	p := &page.Page{
		URL:     "https://example.com/acme/widget/CHANGELOG",
		Title:   "Changelog",
		Genre:   genre,
		Content: "# Changelog\n\n## Unreleased\n\n",
	}
	for _, version := range strings.Fields("2.1.0 2.0.0 1.10.0 1.9.1 1.9.0 1.2.0") {
		p.Content += fmt.Sprintf(format, version)
	}
	return p
}

func TestChangelogFormats(t *testing.T) {
	for genre, formats := range map[page.Genre][]string{
		"": {
			"## [%s](https://example.com/compare) - 2024-03-01\n\n### Fixed\n\n- all of it\n\n",
			"## v%s\n\n```sh\n# 1.9.5\n```\n\n### Dropped Python 3.12\n\n- all of it\n\n",
			"### Version %s (March 2024)\n\nall of it\n\n",
			"## 2024-03-01, Version %s (Current)\n\nall of it\n\n",
			"%s / 2024-03-01\n==========\n\nFixed\n-----\n\n* all of it\n---\n\n",
			"## @acme/widget@%s\n\nall of it\n\n",
		},
		page.Verbatim: {
			"%s (2024-03-01)\n------------------\n\nFixed\n~~~~~\n\n- like 1.9.5, all of it\n\n",
			"Changes with widget %s    01 Mar 2024\n\n    *) all of it\n\n",
			"%s / 2024-03-01\n\n  * all of it\n\n",
		},
	} {
		for _, format := range formats {
			p := newChangelogPage(genre, format)
			var actual []string
			for _, r := range NewQuestion("what changed in widget between 1.9 and 2.0?", "").SelectChanges(p, false).Releases {
				actual = append(actual, p.Content[r.Start:r.End])
			}
			expected := fmt.Sprintf(format, "2.0.0") + "|" + fmt.Sprintf(format, "1.10.0") + "|" + fmt.Sprintf(format,
				"1.9.1")
			if strings.Join(actual, "|") != expected {
				t.Errorf("%q: got %q", format, actual)
			}
		}
	}
}

func TestSelectChanges(t *testing.T) {
	p := newChangelogPage("", "## %s\n\ntext\n\n")
	for _, c := range []struct {
		question string
		isLinked bool
		expected string
	}{
		{"widget changelog from 1.9.1 to 2.0.0", false, "[2.0.0 1.10.0] true"},
		{"breaking changes, widget 2.0 vs 1.10", false, "[2.0.0] true"},
		{"upgrade widget from 1 to 2", false, "[2.1.0 2.0.0 1.10.0 1.9.1 1.9.0 1.2.0] false"},
		{"widget changes v2.0 -> v3.0", false, "[2.1.0] false"},
		{"widget changes 1.10..2.0", false, "[2.0.0] true"},
		{"what changed between 1.10 and 2.0?", true, "[2.0.0] true"},
		{"what changed between 1.10 and 2.0?", false, ""},
		{"gadget changelog from 1.9.1 to 2.0.0", false, ""},
		{"what changed in widget 2.0?", false, ""},
		{"widget 1.9 on Python 2.0 changes", false, ""},
	} {
		changes := NewQuestion(c.question, "").SelectChanges(p, c.isLinked)
		actual := ""
		var versions []Version
		for _, r := range changes.Releases {
			versions = append(versions, r.Version)
			actual = fmt.Sprint(versions, changes.IsComplete())
		}
		if actual != c.expected {
			t.Errorf("%q: got %q, expected %q", c.question, actual, c.expected)
		}
	}
	manual := newChangelogPage("", "## %s. Getting started\n\ntext\n\n")
	if actual := NewQuestion("widget changes from 1.9 to 2.0", "").SelectChanges(manual, true).Releases; actual != nil {
		t.Errorf("numbered sections were parsed as releases: %v", actual)
	}
}
